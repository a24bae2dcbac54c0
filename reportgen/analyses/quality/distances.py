"""How far samples lie from one another, in memory that grows only with the matrix.

The distance between two samples is the root mean square difference over the genes that both have.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.parallel import SERIAL, Workers, blocks
from reportgen.stats.rows import ROWS_AT_ONCE, row_blocks, row_means

FEWEST_GENES = 30  # with fewer, distances vary too much by chance
_KEPT = 3
_SAMPLES_AT_ONCE = 1_000  # a power of two would make tiles slow to transpose


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Each sample's three nearest others, nearest first. A distance is inf where there is none."""

    samples: Ints  # samples x 3
    distances: Floats  # samples x 3
    to_strangers: Floats  # samples x 3: the distances to the nearest samples of other subjects
    correlations: Floats  # with the nearest sample


def compare_samples(values: Floats, columns: Ints) -> tuple[Floats, Floats]:
    """Return the correlation and the distance of every two of a few `columns`.

    A pair that shares too few genes gets NaN.
    """
    # Entry (i, j) sums over the genes of sample i that sample j has too.
    n, sums, squares, products = np.zeros((4, len(columns), len(columns)))
    level = _level(values)
    for rows in blocks(len(values), ROWS_AT_ONCE):
        centred = values[rows].take(columns, axis=1) - level
        missing = np.isnan(centred)
        centred[missing] = 0
        present = 1.0 - (missing if missing.any() else missing[:, :1])
        n += present.T @ present
        sums += centred.T @ present
        squares += np.square(centred).T @ present
        products += centred.T @ centred
    n[n < _fewest_shared(values)] = np.nan
    distances = np.sqrt(np.maximum(squares + squares.T - 2 * products, 0) / n)
    return _correlations(n, (sums, sums.T), (squares, squares.T), products), distances


def correlate_pairs(values: Floats, first: Ints, second: Ints) -> Floats:
    """Return the correlation of each sample of `first` with its partner in `second`."""
    return _measure_pairs(values, first, second, SERIAL)[0]


def find_neighbours(values: Floats, subjects: Ints, workers: Workers = SERIAL) -> Neighbours:
    """Search all pairs, a tile at a time and in single precision; then measure the nearest pair."""
    n_samples = values.shape[1]
    means = row_means(values)[:, None]
    pieces = blocks(n_samples, _SAMPLES_AT_ONCE)
    anyone = _Nearest(n_samples)
    strangers = _Nearest(n_samples) if subjects.max() + 1 < n_samples else anyone

    def search(tile: tuple[slice, slice]) -> list[tuple[_Nearest, _Offer]]:
        rows, columns = tile
        squares = _mean_squares(values, means, rows, columns)
        if rows == columns:
            np.fill_diagonal(squares, np.inf)
        found = [(anyone, offer) for offer in _offers(squares, rows, columns)]
        if strangers is not anyone:
            squares[subjects[rows, None] == subjects[columns]] = np.inf
            found += [(strangers, offer) for offer in _offers(squares, rows, columns)]
        return found

    tiles = [(rows, columns) for i, rows in enumerate(pieces) for columns in pieces[: i + 1]]
    for nearest, offer in chain.from_iterable(workers.map(search, tiles)):
        nearest.take(offer)
    distances = np.sqrt(anyone.squares)
    partners = anyone.samples[:, 0]
    correlations, exact = _measure_pairs(values, np.arange(n_samples), partners, workers)
    known = np.isfinite(distances[:, 0])
    distances[known, 0] = exact[known]
    correlations[~known] = np.nan
    return Neighbours(anyone.samples, distances, np.sqrt(strangers.squares), correlations)


class _Offer(NamedTuple):
    """The nearest that one tile holds for some samples."""

    to: slice
    squares: Floats
    samples: Ints


class _Nearest:
    """The smallest mean squares met so far for each sample, and whose they are."""

    def __init__(self, n_samples: int) -> None:
        self.squares = np.full((n_samples, _KEPT), np.inf)
        self.samples = np.zeros((n_samples, _KEPT), int)

    def take(self, offer: _Offer) -> None:
        squares = np.hstack([self.squares[offer.to], offer.squares])
        samples = np.hstack([self.samples[offer.to], offer.samples])
        best = np.argsort(squares, axis=1, kind="stable")[:, :_KEPT]
        self.samples[offer.to] = np.take_along_axis(samples, best, axis=1)
        self.squares[offer.to] = np.take_along_axis(squares, best, axis=1)


def _offers(tile: Floats, rows: slice, columns: slice) -> Iterator[_Offer]:
    for side, to, among in [(tile, rows, columns), (tile.T, columns, rows)][
        : 1 + (rows != columns)
    ]:
        left, each = side.copy(), np.arange(len(side))
        squares, samples = np.empty((len(side), _KEPT)), np.empty((len(side), _KEPT), int)
        for i in range(_KEPT):
            least = left.argmin(axis=1)
            squares[:, i], samples[:, i] = left[each, least], among.start + least
            left[each, least] = np.inf
        yield _Offer(to, squares, samples)


def _mean_squares(values: Floats, means: Floats, first: slice, second: slice) -> Floats:
    """Return the mean squared differences between two runs of columns, or inf."""

    def centred(rows: slice, columns: slice) -> tuple[Floats, Floats]:
        piece = values[rows, columns]
        piece = np.subtract(piece, means[rows], out=np.empty(piece.shape, np.float32))
        return piece, np.square(piece).sum(axis=0, dtype=float)

    sums = np.zeros((first.stop - first.start, second.stop - second.start))
    shared: Floats | float = 0.0
    for rows in blocks(len(values), 2 * ROWS_AT_ONCE):
        x, of_x = centred(rows, first)
        y, of_y = (x, of_x) if first == second else centred(rows, second)
        if np.isnan(of_x.sum() + of_y.sum()):
            in_x, in_y = (~np.isnan(x)).astype(x.dtype), (~np.isnan(y)).astype(y.dtype)
            x, y = np.nan_to_num(x), np.nan_to_num(y)
            sums += np.square(x).T @ in_y + in_x.T @ np.square(y)
            shared = shared + in_x.T @ in_y
        else:
            sums += of_x[:, None]
            sums += of_y
            shared = shared + len(x)
        products = x.T @ y
        products *= 2
        sums -= products
    sums /= np.maximum(shared, 1)
    np.maximum(sums, np.where(shared >= _fewest_shared(values), 0, np.inf), out=sums)
    return sums


def _measure_pairs(
    values: Floats, first: Ints, second: Ints, workers: Workers
) -> tuple[Floats, Floats]:
    """Return the correlation and the distance of each pair."""
    level = _level(values)

    def add_up(part: slice) -> Floats:
        totals = np.zeros((7, len(first)))
        for rows in row_blocks(values[part]):
            centred = values[part][rows] - level
            x, y = centred.take(first, axis=1), centred.take(second, axis=1)
            apart = x - y
            totals[0] += len(x)
            if (missing := np.isnan(apart)).any():
                x[missing] = y[missing] = apart[missing] = 0
                totals[0] -= missing.sum(axis=0)
            totals[1:3] += x.sum(axis=0), y.sum(axis=0)
            totals[3:] += [
                np.einsum("ij,ij->j", *z) for z in ((x, x), (y, y), (x, y), (apart, apart))
            ]
        return totals

    parts = workers.map(add_up, blocks(len(values), ROWS_AT_ONCE))
    n, x, y, xx, yy, xy, apart = np.sum(parts, axis=0)
    n = np.maximum(n, 1)
    return _correlations(n, (x, y), (xx, yy), xy), np.sqrt(apart / n)


def _correlations(
    n: Floats, sums: tuple[Floats, Floats], squares: tuple[Floats, Floats], products: Floats
) -> Floats:
    """Return Pearson's r from the sums of both sides; NaN where either does not vary."""
    spreads = np.subtract(squares, np.square(sums) / n)
    spreads[spreads <= 1e-12 * np.array(squares)] = np.nan
    return (products - sums[0] * sums[1] / n) / np.sqrt(spreads[0] * spreads[1])


def _level(values: Floats) -> Floats:
    """Return any typical value: taking it off keeps the digits of sums of squares."""
    return np.nanmean(values[0])


def _fewest_shared(values: Floats) -> float:
    return min(FEWEST_GENES, len(values) / 2)
