"""Whether two terms move together, judged by the genes that they do not share."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from reportgen.arrays import Floats, Ints
from reportgen.parallel import SERIAL, Workers, blocks
from reportgen.stats.rows import sums_of_squares
from reportgen.stats.tails import log_correlation_tails

LEAST_OWN_GENES = 3  # that each term must have apart from the other
_CELLS_AT_ONCE = 4_000_000
_CELLS_A_PAIR = 50  # besides its profile
_NOTHING = 1e-6  # a squared length that is only rounding


@dataclass(frozen=True, eq=False)
class Profiles:
    """The genes of a list, ready to be correlated."""

    residuals: Floats  # genes x observations, of unit length; all 0 for a gene with no values
    df: int  # the dimension of the space that they lie in
    effect_removed: bool  # false if the comparison's effect is unknown, and may still be in them


def profile_correlations(
    sets: sparse.csr_array, profiles: Profiles, workers: Workers = SERIAL
) -> Floats:
    """Return terms x terms: the correlation of the mean profiles of the genes not shared.

    Only the upper triangle is filled; the rest is NaN, as are pairs with too few genes of their
    own. The mean of any large set of listed genes follows whatever the whole list has in common,
    so this is the partial correlation given the mean profile of the listed genes in neither term.
    That is left out where they are fewer than the pair's genes, unless they must stand in for an
    unknown effect.

    For the summed profiles a and b of two terms and s of their shared genes, every product needed
    is one of a·b, a·s, b·s and s·s, which sparse products give for all pairs together.
    """
    residuals, n_terms = profiles.residuals, sets.shape[0]
    measured = residuals.any(axis=1)
    weights = sparse.csr_array(sets.multiply(measured), dtype=float)
    weights.eliminate_zeros()
    sums = weights @ residuals
    products, counts = sums @ sums.T, (weights @ weights.T).toarray()
    sizes = counts.diagonal()
    with_own_sum = weights.multiply(sums @ residuals.T).tocsr()
    with_shared = (with_own_sum @ weights.T).toarray()  # [a, b] is a·s
    total = residuals.sum(axis=0)
    with_total = (weights.multiply(residuals @ total).tocsr() @ weights.T).toarray()  # t·s
    result = np.full((n_terms, n_terms), np.nan)

    by_gene = weights.T.tocsr()

    def fill(block: slice) -> None:
        own = np.minimum.outer(sizes[block], sizes) - counts[block]
        rows, b = np.nonzero(np.triu(own >= LEAST_OWN_GENES, block.start + 1))
        a = rows + block.start
        shared_sums = _shared_genes(weights[block], by_gene, rows, b) @ residuals
        ss = sums_of_squares(shared_sums)
        sa, sb = with_shared[a, b], with_shared[b, a]
        # x = a - s and y = b - s are the genes of one term only.
        xx, yy = products[a, a] - 2 * sa + ss, products[b, b] - 2 * sb + ss
        xy = products[a, b] - sa - sb + ss
        # w = t - x - y - s is the total t of the list without either term.
        ts = with_total[a, b]
        tx, ty = with_total[a, a] - ts, with_total[b, b] - ts
        wx, wy = tx - xx - xy - (sa - ss), ty - xy - yy - (sb - ss)
        ws = ts - sa - sb + ss
        ww = total @ total - (tx + ty + ts) - (wx + wy + ws)
        in_pair = sizes[a] + sizes[b] - counts[a, b]
        few_others = profiles.effect_removed & (2 * in_pair > measured.sum())
        ww[few_others | (ww < _NOTHING)] = np.inf
        xx, yy, xy = xx - wx**2 / ww, yy - wy**2 / ww, xy - wx * wy / ww
        spread = np.where(np.minimum(xx, yy) > _NOTHING, xx * yy, np.nan)
        result[a, b] = np.clip(xy / np.sqrt(spread), -1, 1)

    at_once = _CELLS_AT_ONCE // (n_terms * max(residuals.shape[1], _CELLS_A_PAIR))
    workers.map(fill, blocks(n_terms, max(1, at_once)))
    return result


def _shared_genes(
    some: sparse.csr_array, by_gene: sparse.csr_array, rows: Ints, others: Ints
) -> sparse.csr_array:
    """Return pairs x genes: what each of `rows` of `some` shares with its term in `others`."""
    pair = np.full((some.shape[0], by_gene.shape[1]), -1)
    pair[rows, others] = np.arange(len(rows))
    holders = by_gene[some.indices]
    times = np.diff(holders.indptr)
    owners = np.repeat(np.arange(some.shape[0]), np.diff(some.indptr))
    pairs, genes = pair[np.repeat(owners, times), holders.indices], np.repeat(some.indices, times)
    kept = pairs >= 0
    shape = len(rows), some.shape[1]
    return sparse.csr_array((holders.data[kept], (pairs[kept], genes[kept])), shape)


def correlation_df(profiles: Profiles) -> int:
    """Return the degrees of freedom of the test; below 1 there is none."""
    return profiles.df - 2


def log_correlation_tail(correlations: Floats, df: int) -> Floats:
    """Return the natural log of the chance of a correlation this high between unrelated terms."""
    one_tail = log_correlation_tails(correlations, df) - np.log(2)
    return np.where(correlations > 0, one_tail, np.log1p(-np.exp(one_tail)))
