"""Genes of like expression level, and enrichment beyond what such strata explain."""

import numpy as np
from scipy.special import gammaln

from reportgen.arrays import Bools, Floats, Ints
from reportgen.stats.groups import renumber
from reportgen.study import Prepared

LEVEL_BINS = 10


def level_bins(prepared: Prepared, rows: Ints, most: int = LEVEL_BINS) -> Ints:
    """Number some genes by their bin of mean expression. Z-scores have no level, and one bin."""
    if prepared.standardised:
        return np.zeros(len(rows), np.int64)
    return renumber(quantile_bins(prepared.filled.mean(axis=1)[rows], most))


def quantile_bins(values: Floats, n_bins: int) -> Ints:
    """Number the values from 0 by bins of about equal size. Equal values share a bin."""
    return np.searchsorted(np.sort(values), values) * n_bins // len(values)


def stratified_tail(in_term: Bools, in_list: Bools, strata: Ints) -> float:
    """Return P(overlap >= that seen) when the list is redrawn within each stratum.

    The overlap is then a sum of independent hypergeometric counts, whose distribution is exact.
    """
    counts = [np.bincount(strata, marks).astype(int) for marks in (in_term, in_list)]
    chances = np.ones(1)
    for total, marked, drawn in zip(np.bincount(strata), *counts, strict=True):
        k = np.arange(min(marked, drawn) + 1)
        cells = np.array([k, marked - k, drawn - k, total - marked - drawn + k])
        log_ways = -gammaln(cells + 1).sum(axis=0)  # -inf where a cell would be negative
        ways = np.exp(log_ways - log_ways.max())
        chances = np.convolve(chances, ways / ways.sum())
    return min(1.0, float(chances[np.count_nonzero(in_term & in_list) :].sum()))
