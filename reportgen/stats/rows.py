"""Sums, means and distances of the rows of a matrix."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from reportgen.arrays import Floats, Ints
from reportgen.parallel import SERIAL, Workers, blocks

ROWS_AT_ONCE = 1024  # keeps temporary arrays small
_VALUES_AT_ONCE = 2**18


def row_blocks(values: Floats) -> list[slice]:
    """Cut a matrix into blocks of rows, which are shorter where it is very wide."""
    return blocks(len(values), min(ROWS_AT_ONCE, _VALUES_AT_ONCE // max(values[:1].size, 1) + 1))


def each_column(values: Floats) -> Iterator[Floats]:
    """Yield a copy of each column. Copying several at a time reads far less memory."""
    for piece in blocks(values.shape[1], 32):
        yield from values[:, piece].T.copy()


def by_rows(
    values: Floats, summary: Callable[[Floats], Any], workers: Workers = SERIAL
) -> np.ndarray:
    """Summarise each row, a block at a time."""
    return np.concatenate(workers.map(lambda block: summary(values[block]), row_blocks(values)))


def convert_rows(
    values: Floats,
    rows: Ints,
    convert: Callable[[Floats], Floats],
    dtype: DTypeLike,
    workers: Workers = SERIAL,
) -> Floats:
    """Return `convert` of some rows, which keeps their length, with no other large array."""
    result = np.empty((len(rows), values.shape[1]), dtype)

    def fill(block: slice) -> None:
        result[block] = convert(values[rows[block]])

    workers.map(fill, row_blocks(result))
    return result


def mean_present(values: Floats, axis: int) -> Floats:
    """Return the mean of the values present; NaN, and no warning, where there is none."""
    with np.errstate(invalid="ignore"):
        means = values.sum(axis) / values.shape[axis]
        if np.isnan(means).any():
            return np.nansum(values, axis) / np.sum(~np.isnan(values), axis)
    return means


def row_means(values: Floats) -> Floats:
    return by_rows(values, lambda rows: mean_present(rows, axis=1))


def variance_present(rows: Floats) -> Floats:
    """Return each row's variance over the values present; NaN, and no warning, for under two."""
    n = np.sum(~np.isnan(rows), axis=1)
    centred = rows - mean_present(rows, axis=1)[:, None]
    centred[np.isnan(centred)] = 0
    return np.square(centred, out=centred).sum(axis=1) / np.where(n > 1, n - 1, np.nan)


def missing_shares(values: Floats) -> Floats:
    return by_rows(values, lambda rows: np.isnan(rows).mean(axis=1))


def column_totals(values: Floats) -> Floats:
    totals = values.sum(axis=0)
    return values.sum(axis=0, where=~np.isnan(values)) if np.isnan(totals).any() else totals


def sums_of_squares(rows: Floats) -> Floats:
    return np.einsum("ij,ij->i", rows, rows)


def unit_rows(values: Floats) -> Floats:
    """Centre each row and scale it to unit length, so that dot products are correlations.

    A row that does not vary becomes zero.
    """
    means = values.mean(axis=1, keepdims=True)
    centred = values - means
    lengths = np.sqrt(sums_of_squares(centred))[:, None]
    centred /= np.where(lengths > 1e-12 * np.abs(means), lengths, np.inf)
    return centred


def dot_products(few: Floats, many: Floats, workers: Workers = SERIAL) -> Floats:
    """Return `few @ many.T`, shared out by rows of `many`."""
    result = np.empty((len(few), len(many)), np.result_type(few, many))
    pieces = blocks(len(many), 4 * ROWS_AT_ONCE)
    workers.map(lambda piece: np.matmul(few, many[piece].T, out=result[:, piece]), pieces)
    return result


def squared_distances(points: Floats, others: Floats) -> Floats:
    """Return the squared Euclidean distances between the rows of two arrays."""
    squares = points @ (-2 * others.T)
    squares += sums_of_squares(points)[:, None]
    squares += sums_of_squares(others)
    return np.maximum(squares, 0, out=squares)
