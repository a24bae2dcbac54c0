"""Corrections for multiple testing.

They work on natural logarithms, so that p-values below 1e-308 keep their order.
"""

import numpy as np

from reportgen.arrays import Floats
from reportgen.spec.base import Correction

ALPHA = 0.05  # the level of every test that has no key of its own in the spec
CORRECTION_NAMES: dict[Correction, str] = {
    "BH": "Benjamini-Hochberg",
    "BY": "Benjamini-Yekutieli",
    "storey": "Storey",
    "hommel": "Hommel",
    "bonferroni": "Bonferroni",
}

_STOREY_LAMBDA = 0.5


def adjust(p: Floats, method: Correction = "BH") -> Floats:
    """Return adjusted p-values in the shape of `p`. A NaN stays, and is not counted as a test."""
    p = np.asarray(p, float)
    with np.errstate(divide="ignore"):
        log_p = np.log(p)
    log_adjusted = adjust_log(log_p, method)
    # Through the logarithm and back, a p of exactly 0.05 could come out above 0.05.
    return np.where(log_adjusted == log_p, p, np.exp(log_adjusted))


def adjust_log(log_p: Floats, method: Correction = "BH") -> Floats:
    """Return `adjust`, from and to natural logarithms."""
    flat = np.asarray(log_p, float).ravel()
    order = np.argsort(flat, kind="stable")[: np.count_nonzero(~np.isnan(flat))]
    adjusted = np.full(flat.shape, np.nan)
    if len(order):
        adjusted[order] = np.minimum(_adjust_sorted(flat[order], method), 0.0)
    return adjusted.reshape(np.shape(log_p))


def _adjust_sorted(log_p: Floats, method: Correction) -> Floats:
    m = len(log_p)
    if method == "bonferroni":
        return log_p + np.log(m)
    if method == "hommel":
        return _hommel(log_p)
    ranks = np.arange(1, m + 1)
    step_up = np.minimum.accumulate((log_p + np.log(m / ranks))[::-1])[::-1]
    if method == "BY":
        return step_up + np.log(np.sum(1 / ranks))
    if method == "storey":
        return step_up + np.log(_null_share(log_p))
    return step_up


def _null_share(log_p: Floats) -> float:
    """Estimate the share of true null hypotheses, as Storey, Taylor and Siegmund (2004) do.

    The one added to the count keeps the estimate above zero, and the error rate under control
    with few tests.
    """
    above = np.count_nonzero(log_p >= np.log(_STOREY_LAMBDA))
    return min(1.0, (above + 1) / (len(log_p) * (1 - _STOREY_LAMBDA)))


def _hommel(log_p: Floats) -> Floats:
    """Return Hommel's adjustment of sorted values, by the shortcut of Meijer et al. (2019).

    Let a_j be the largest Simes p among the sets of the j or more largest p-values. The adjusted
    p is the smallest, over j, of max(j * p, a_(j+1)); the first rises with j and the second falls.
    """
    m = len(log_p)
    log_j = np.log(np.arange(1, m + 1))
    simes = np.array([np.min(log_p[m - j :] - log_j[:j]) for j in range(1, m + 1)]) + log_j
    level = np.maximum.accumulate(simes[::-1])[::-1]
    next_level = np.append(level[1:], -np.inf)
    crossing = np.searchsorted(log_j - next_level, -log_p)
    return np.minimum(log_p + log_j[crossing], level[crossing])
