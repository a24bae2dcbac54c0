"""Genes that are present in one of two groups only, where a missing value means "not seen"."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.stats.rows import mean_present

_MOST_OF_A_GROUP = 0.75
_LEAST_SEEN = 2


@dataclass(frozen=True, eq=False)
class OneSided:
    """Genes seen in most samples of one group and in none of the other, the surest first."""

    rows: Ints
    in_case: Bools
    p: Floats  # the chance that a gene seen so often is seen on one side only
    false_discovery_rate: Floats


def least_seen(size: int) -> int:
    """Return how many of a group must show a gene."""
    return max(_LEAST_SEEN, int(np.ceil(_MOST_OF_A_GROUP * size)))


def find_one_sided(values: Floats, is_case: Bools) -> OneSided:
    """Find such genes among genes x observations, with the false discovery rate of each.

    Notes
    -----
    With 3 against 3, one gene's pattern has a chance of 1 in 10, which no correction survives. But
    the genes that are seen as often, and on both sides, tell how many one-sided ones chance gives:
    each stands for p / (1 - p) of them. Genes are taken in an order that ignores the labels, least
    p and then highest level first, and the rate at each is those expected, with one more gene
    counted against, over those found (Barber and Candès 2015).

    A sample that detects less counts for less: its odds of detection come from the genes seen on
    both sides, so a group of shallow runs does not pass for a group that lacks genes.
    """
    seen = ~np.isnan(values)
    totals, in_case = seen.sum(axis=1), seen[:, is_case].sum(axis=1)
    mixed = seen[(in_case > 0) & (in_case < totals) & (totals < len(is_case))]
    log_odds = _detection_odds(mixed)
    everywhere = _log_subset_sums(log_odds)
    chance, one_sided = np.zeros(len(everywhere)), np.zeros(len(values), bool)
    for side, there in ((is_case, in_case), (~is_case, totals - in_case)):
        least = least_seen(side.sum())
        sizes = slice(least, side.sum() + 1)
        chance[sizes] += (
            np.exp(_log_subset_sums(log_odds[side])[sizes] - everywhere[sizes]) + 1e-300
        )
        one_sided |= (there == totals) & (there >= least)
    p = chance[totals]
    rows = np.flatnonzero(p > 0)
    rows = rows[np.lexsort((-mean_present(values[rows], axis=1), p[rows]))]
    found, odds = one_sided[rows], p[rows] / np.maximum(1 - p[rows], 1e-9)
    rates = (odds + np.cumsum(odds * ~found)) / np.maximum(np.cumsum(found), 1)
    rates = np.minimum(np.minimum.accumulate(rates[::-1])[::-1], 1)
    rows = rows[found]
    return OneSided(rows, in_case[rows] > 0, p[rows], rates[found])


def _detection_odds(seen: Bools) -> Floats:
    """Return each observation's log odds of detection, from pairs of which just one saw a gene."""
    if not len(seen):
        return np.zeros(seen.shape[1])
    present = seen.astype(np.float32)
    wins = np.log(present.T @ (1 - present) + 1, dtype=float)
    return (wins - wins.T).mean(axis=1)


def _log_subset_sums(log_odds: Floats) -> Floats:
    """Return, for each size from 0, the log of the summed products of odds of its subsets."""
    sums = np.append(0, np.full(len(log_odds), -np.inf))
    for one in log_odds:
        sums[1:] = np.logaddexp(sums[1:], sums[:-1] + one)
    return sums
