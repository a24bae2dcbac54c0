"""The genes that carry a term's lean: the leading edge of Subramanian et al. (2005)."""

import numpy as np
from scipy import sparse

from reportgen.arrays import Floats, Ints


def side_scores(scores: Floats, sides: Ints) -> Floats:
    """Return sides x genes, from genes x contrasts. Side 2c is contrast c up, and 2c + 1 down."""
    return scores.T[sides // 2] * (1 - 2 * (sides % 2))[:, None]


def running_sums(ranks: Ints, weights: Floats, starts: Ints, n_genes: int) -> Floats:
    """Return the running sum just after each gene of each set, walking down the ranking.

    It rises at a set's gene by that gene's share of the set's weight, and falls evenly over the
    others. Set i has the genes from `starts[i]` to `starts[i + 1]`, in the order of their ranks.
    """
    sizes = np.diff(starts)
    climbed = np.append(0, np.cumsum(weights))
    before, totals = np.repeat(climbed[starts[:-1]], sizes), np.diff(climbed[starts])
    passed = ranks - (np.arange(len(ranks)) - np.repeat(starts[:-1], sizes))
    risen = (climbed[1:] - before) / np.repeat(np.maximum(totals, 1e-12), sizes)
    return risen - passed / np.repeat(n_genes - sizes, sizes)


def leading_genes(sets: sparse.csr_array, sides: Ints, scores: Floats) -> sparse.csr_array:
    """Return sets x genes: those up to the peak of each set's running sum, the furthest first."""
    n_sets, n_genes = sets.shape
    if not n_sets:
        return sets
    used, side = np.unique(sides, return_inverse=True)
    signed = side_scores(scores, used)
    orders = np.argsort(-signed, axis=1, kind="stable")
    ranks = np.empty_like(orders)
    np.put_along_axis(ranks, orders, np.arange(n_genes), axis=1)

    sizes, starts = np.diff(sets.indptr), sets.indptr[:-1]
    offsets, of_set = (
        np.repeat(np.arange(n_sets) * n_genes, sizes),
        np.repeat(side * n_genes, sizes),
    )
    places = np.sort(offsets + ranks.ravel()[of_set + sets.indices]) - offsets
    genes = orders.ravel()[of_set + places]
    sums = running_sums(places, abs(signed.ravel()[of_set + genes]), sets.indptr, n_genes)
    at_peak = np.flatnonzero(sums == np.repeat(np.maximum.reduceat(sums, starts), sizes))
    whole = sparse.csr_array((np.ones(len(genes), bool), genes, sets.indptr), sets.shape)
    return first_genes(whole, at_peak[np.searchsorted(at_peak, starts)] - starts + 1)


def first_genes(sets: sparse.csr_array, most: Ints | int) -> sparse.csr_array:
    """Return the first `most` genes of each set, in the order of its indices."""
    taken = np.minimum(np.diff(sets.indptr), most)
    starts = np.append(0, np.cumsum(taken))
    places = np.arange(starts[-1]) + np.repeat(sets.indptr[:-1] - starts[:-1], taken)
    return sparse.csr_array((sets.data[places], sets.indices[places], starts), sets.shape)
