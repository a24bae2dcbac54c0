"""Whether the samples that share a label are alike in most genes, as repeats are."""

from functools import cached_property

import numpy as np
from scipy import linalg, special

from reportgen.arrays import Floats, Ints
from reportgen.stats.groups import group_means, indicators

_MOST_GENES = 2_000
_FEWEST_GENES = 20
_MOST_SAMPLES = 240
_SHUFFLES = 200
_SLIGHT = 0.05  # a correlation that decides nothing, and is not worth the shuffles
_CHANCE = 0.02
_LARGEST_LOG = 50


class Likeness:
    """A look at the matrix as read, whatever its scale. `columns` are those of the samples."""

    def __init__(self, values: Floats | None, columns: Ints) -> None:
        self._values, self._columns = values, columns

    @cached_property
    def _logs(self) -> Floats:
        """The highest genes that are never missing, with the samples at one level."""
        if self._values is None:
            return np.empty((0, len(self._columns)))
        glance = self._values[:, self._columns[:: 1 + len(self._columns) // _MOST_SAMPLES]]
        middles = np.median(glance, axis=1)
        rows = np.flatnonzero(np.isfinite(glance).all(axis=1))
        rows = rows[np.argsort(-middles[rows], kind="stable")[:_MOST_GENES]]
        values = self._values[np.ix_(rows, self._columns)]
        values = values[np.isfinite(values).all(axis=1)]
        if values.size and values.max() > _LARGEST_LOG and values.min() >= 0:
            values = np.log2(values[np.median(values, axis=1) > 0] + 1)
        if not values.size:
            return values
        return values - np.median(values - values.mean(axis=1, keepdims=True), axis=0)

    def within(self, labels: Ints, cells: Ints) -> float:
        """Return the median gene's correlation within labels, beyond that within `cells`.

        A subtype shows in a minority of genes, and leaves the median near 0; an individual shows
        in most. It is 0 too where labels shuffled within the cells do as well.
        """
        in_order = np.lexsort((labels, np.bincount(labels)[labels] < 2))
        chosen = in_order[:_MOST_SAMPLES]
        labels, cells = labels[chosen], np.unique(cells[chosen], return_inverse=True)[1]
        if len(self._logs) < _FEWEST_GENES:
            return 0.0
        residuals = _centred(self._logs[:, chosen], cells)
        lengths = np.linalg.norm(residuals, axis=1, keepdims=True)
        varying = lengths[:, 0] > 1e-9
        residuals = residuals[varying] / lengths[varying]
        if len(residuals) < _FEWEST_GENES:
            return 0.0
        found = _median_correlation(residuals, labels, cells)
        return found if found > _SLIGHT and _beats_shuffles(residuals, labels, cells) else 0.0

    def within_large(self, labels: Ints, cells: Ints) -> float:
        """Return the same for a few large groups, all of which a random part of a study holds."""
        some, part = self._part
        return part.within(labels[some], cells[some])

    @cached_property
    def _part(self) -> tuple[Ints, "Likeness"]:
        some = np.sort(np.random.default_rng(0).permutation(len(self._columns))[:_MOST_SAMPLES])
        is_all = len(some) == len(self._columns)
        return some, self if is_all else Likeness(self._values, self._columns[some])


def _centred(rows: Floats, cells: Ints) -> Floats:
    return rows - group_means(rows, cells)[:, cells]


def _beats_shuffles(residuals: Floats, labels: Ints, cells: Ints) -> bool:
    products = residuals.T @ residuals
    first, second = np.nonzero(np.triu(labels[:, None] == labels, 1))
    observed = products[first, second].sum()
    rng, by_cell = np.random.default_rng(0), np.argsort(cells, kind="stable")
    moved, better = np.empty_like(by_cell), 0
    for _ in range(_SHUFFLES):
        moved[by_cell] = np.lexsort((rng.random(len(cells)), cells))
        better += products[moved[first], moved[second]].sum() > observed + 1e-6
    return better <= _CHANCE * _SHUFFLES


def _median_correlation(residuals: Floats, labels: Ints, cells: Ints) -> float:
    """Return the intraclass correlation of an analysis of variance, from the median F."""
    members = _centred(indicators(labels).T, cells)
    basis = linalg.orth(members.T, rcond=1e-9)
    df_between = basis.shape[1]
    df_within = len(cells) - cells.max() - 1 - df_between
    if df_between < 1 or df_within < 1:
        return 0.0
    share = min(np.median(((residuals @ basis) ** 2).sum(axis=1)), 1 - 1e-9)
    f = share / df_between / ((1 - share) / df_within) / special.fdtri(df_between, df_within, 0.5)
    size = (members**2).sum() / df_between
    return max(0.0, float((f - 1) / (f + size - 1)))
