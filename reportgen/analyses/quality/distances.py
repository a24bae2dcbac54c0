"""How far samples lie from one another, in memory that grows only with the matrix.

The distance between two samples is the root mean square difference over the genes that both have.
"""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.parallel import blocks
from reportgen.stats.rows import ROWS_AT_ONCE, row_means

FEWEST_GENES = 30  # with fewer, distances vary too much by chance
_KEPT = 3
_SAMPLES_AT_ONCE = 1_024
_PAIRS_AT_ONCE = 128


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
    level = np.nanmean(values[0])  # taking off any typical value keeps the digits
    for rows in blocks(len(values), ROWS_AT_ONCE):
        centred = values[rows][:, columns] - level
        missing = np.isnan(centred)
        centred[missing] = 0
        present = 1.0 - (missing if missing.any() else missing[:, :1])
        n += present.T @ present
        sums += centred.T @ present
        squares += np.square(centred).T @ present
        products += centred.T @ centred
    n[n < _fewest_shared(values)] = np.nan
    distances = np.sqrt(np.maximum(squares + squares.T - 2 * products, 0) / n)
    spread = squares - sums**2 / n
    spread[spread <= 1e-12 * squares] = np.nan
    return (products - sums * sums.T / n) / np.sqrt(spread * spread.T), distances


def correlate_pairs(values: Floats, first: Ints, second: Ints) -> Floats:
    """Return the correlation of each sample of `first` with its partner in `second`."""
    return _measure_pairs(values, first, second)[0]


def find_neighbours(values: Floats, subjects: Ints) -> Neighbours:
    """Search all pairs, a tile at a time and in single precision; then measure the nearest pair."""
    n_samples = values.shape[1]
    means = row_means(values)[:, None]
    pieces = blocks(n_samples, _SAMPLES_AT_ONCE)
    tiles = [(values[:, piece] - means).astype(np.float32) for piece in pieces]
    anyone = _Nearest(n_samples)
    strangers = _Nearest(n_samples) if subjects.max() + 1 < n_samples else anyone
    for i, rows in enumerate(pieces):
        for j, columns in enumerate(pieces[: i + 1]):
            squares = _mean_squares(tiles[i], tiles[j], _fewest_shared(values))
            if i == j:
                np.fill_diagonal(squares, np.inf)
            anyone.offer(squares, rows, columns)
            if strangers is not anyone:
                squares[subjects[rows, None] == subjects[columns]] = np.inf
                strangers.offer(squares, rows, columns)
    distances = np.sqrt(anyone.squares)
    correlations, exact = _measure_pairs(values, np.arange(n_samples), anyone.samples[:, 0])
    known = np.isfinite(distances[:, 0])
    distances[known, 0] = exact[known]
    correlations[~known] = np.nan
    return Neighbours(anyone.samples, distances, np.sqrt(strangers.squares), correlations)


class _Nearest:
    """The smallest mean squares met so far for each sample, and whose they are."""

    def __init__(self, n_samples: int) -> None:
        self.squares = np.full((n_samples, _KEPT), np.inf)
        self.samples = np.zeros((n_samples, _KEPT), int)

    def offer(self, squares: Floats, rows: slice, columns: slice) -> None:
        self._take(squares.copy(), rows, columns.start)
        if rows != columns:
            self._take(squares.T.copy(), columns, rows.start)

    def _take(self, squares: Floats, rows: slice, first: int) -> None:
        each = np.arange(len(squares))
        found, whose = [self.squares[rows]], [self.samples[rows]]
        for _ in range(_KEPT):
            least = squares.argmin(axis=1)
            found.append(squares[each, least][:, None])
            whose.append(least[:, None] + first)
            squares[each, least] = np.inf
        best = np.argsort(np.hstack(found), axis=1, kind="stable")[:, :_KEPT]
        self.samples[rows] = np.take_along_axis(np.hstack(whose), best, axis=1)
        self.squares[rows] = np.take_along_axis(np.hstack(found), best, axis=1)


def _mean_squares(a: Floats, b: Floats, fewest: float) -> Floats:
    """Return the mean squared difference of each column of `a` from each of `b`, or inf."""
    sums = np.zeros((a.shape[1], b.shape[1]))
    shared: Floats | float = 0.0
    for rows in blocks(len(a), 2 * ROWS_AT_ONCE):
        x, y = a[rows], b[rows]
        has_x, has_y = ~np.isnan(x), ~np.isnan(y)
        if has_x.all() and has_y.all():
            sums += np.square(x).sum(axis=0, dtype=float)[:, None]
            sums += np.square(y).sum(axis=0, dtype=float)
            shared = shared + len(x)
        else:
            x, y = np.nan_to_num(x), np.nan_to_num(y)
            in_x, in_y = has_x.astype(x.dtype), has_y.astype(y.dtype)
            sums += np.square(x).T @ in_y + in_x.T @ np.square(y)
            shared = shared + in_x.T @ in_y
        sums -= 2 * (x.T @ y)
    return np.where(shared >= fewest, np.maximum(sums, 0) / np.maximum(shared, 1), np.inf)


def _measure_pairs(values: Floats, first: Ints, second: Ints) -> tuple[Floats, Floats]:
    correlations, distances = np.zeros((2, len(first)))
    for pairs in blocks(len(first), _PAIRS_AT_ONCE):
        x, y = values[:, first[pairs]], values[:, second[pairs]]
        missing = np.isnan(x + y)
        x[missing] = y[missing] = 0
        n = np.maximum(len(x) - missing.sum(axis=0), 1)
        distances[pairs] = np.sqrt(np.square(x - y).sum(axis=0) / n)
        x, y = ((z - z.sum(axis=0) / n) * ~missing for z in (x, y))
        spread = np.sqrt(np.square(x).sum(axis=0) * np.square(y).sum(axis=0))
        correlations[pairs] = (x * y).sum(axis=0) / np.where(spread > 0, spread, np.nan)
    return correlations, distances


def _fewest_shared(values: Floats) -> float:
    return min(FEWEST_GENES, len(values) / 2)
