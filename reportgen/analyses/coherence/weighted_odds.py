"""Enrichment in which the members of a term count double, once or half (Montaner et al. 2009).

Counts come as arrays of 3 x terms, one row for each of `WEIGHTS`.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from reportgen.arrays import Floats, Ints
from reportgen.stats.hypergeometric import log_tail

WEIGHTS = np.array([0.5, 1.0, 2.0])
_HALVES = (1, 2, 4)  # the weights as whole numbers


@dataclass(frozen=True, eq=False)
class Odds:
    log_ratio: Floats
    standard_error: Floats


def weight_classes(correlations: Floats) -> Ints:
    """Return the row of `WEIGHTS` for genes with these correlations to their term; NaN weighs 1."""
    return 1 + np.sign(np.nan_to_num(correlations)).astype(np.int8)


def weighted_overlap(hits: Ints) -> Ints:
    """Return twice the summed weight of the hits, which is a whole number."""
    return _HALVES[0] * hits[0] + _HALVES[1] * hits[1] + _HALVES[2] * hits[2]


def weighted_odds(hits: Ints, members: Ints, background: int, list_size: int) -> Odds:
    """Fit the weighted logistic regression of being listed on being a member, in closed form.

    With a and b the weights of the listed and unlisted members, and c and d the numbers of listed
    and unlisted other genes, the slope is ln(ad / bc). Its variance is the sandwich estimate
    (HC0): the sum, over the four cells, of their squared weights over their squared total. A table
    with an empty cell gets one more member and one more other gene, each split between listed and
    unlisted as the background is. The usual half in each cell would call a small term with no hit
    enriched.
    """
    others = list_size - hits.sum(axis=0)
    others = np.stack([others, background - members.sum(axis=0) - others])
    inside = np.stack([hits, members - hits])
    cells = np.concatenate([WEIGHTS @ inside, others])
    squares = np.concatenate([WEIGHTS**2 @ inside, others])
    listed = (list_size + 0.5) / (background + 1)
    added = np.outer([listed, 1 - listed] * 2, (cells == 0).any(axis=0))
    cells, squares = cells + added, squares + added
    a, b, c, d = cells
    return Odds(np.log(a * d / (b * c)), np.sqrt((squares / cells**2).sum(axis=0)))


def log_weighted_tail(hits: Ints, members: Ints, background: int, list_size: int) -> Floats:
    """Return the log chance that a random list has at least this weighted overlap.

    It is exact, and equals the hypergeometric tail where all members weigh the same.
    """
    totals = np.full((2, hits.shape[1]), [[background], [list_size]])
    return np.minimum(_log_reach(weighted_overlap(hits), members, _HALVES, *totals), 0)


def _log_reach(
    needed: Ints, members: Ints, weights: tuple[int, ...], background: Ints, list_size: Ints
) -> Floats:
    """Either the first class gives enough by itself, or it gives less and the others the rest."""
    enough = -(-needed // weights[0])
    log_p = log_tail(enough, background, members[0], list_size)
    if len(weights) == 1:
        return log_p
    others = background - members[0]
    fewest = np.maximum(list_size - others, 0)
    n_cases = np.maximum(np.minimum.reduce([enough - 1, members[0], list_size]) - fewest + 1, 0)
    term = np.repeat(np.arange(len(needed)), n_cases)
    taken = np.arange(len(term)) - (np.cumsum(n_cases) - n_cases - fewest)[term]
    left = list_size[term] - taken
    log_case = (
        _log_choose(members[0, term], taken)
        + _log_choose(others[term], left)
        - _log_choose(background, list_size)[term]
    )
    short = needed[term] - weights[0] * taken
    log_rest = _log_reach(short, members[1:, term], weights[1:], others[term], left)
    np.logaddexp.at(log_p, term, log_case + log_rest)
    return log_p


def _log_choose(n: Ints, k: Ints) -> Floats:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
