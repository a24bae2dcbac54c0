"""Folding together terms that name much the same genes."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from reportgen.arrays import Floats, Ints


class Overlaps:
    """Counts the genes that one of some sets shares with each, without a sets x sets matrix."""

    def __init__(self, sets: sparse.csr_array) -> None:
        self.sizes = np.diff(sets.indptr)
        self._sets, by_gene = sets, sets.tocsc()
        self._starts, self._holders = by_gene.indptr, by_gene.indices

    def genes(self, row: int) -> Ints:
        return self._sets.indices[self._sets.indptr[row] : self._sets.indptr[row + 1]]

    def shared(self, row: int) -> Ints:
        genes = self.genes(row)
        times = self._starts[genes + 1] - self._starts[genes]
        places = np.arange(times.sum()) + np.repeat(self._starts[genes + 1] - times.cumsum(), times)
        return np.bincount(self._holders[places], minlength=len(self.sizes))

    def shares(self, row: int, shared: Ints) -> Floats:
        """Return the share of the smaller of the two sets that lies in the other."""
        return shared / np.maximum(np.minimum(self.sizes, self.sizes[row]), 1)

    def likeness(self, row: int, shared: Ints) -> Floats:
        """Return the Jaccard index."""
        return shared / np.maximum(self.sizes + self.sizes[row] - shared, 1)


def assign_leads(n_terms: int, links: Callable[[int], Floats]) -> Ints:
    """Return the lead of each term; a lead is its own.

    Terms stand best first, and `links(a)` gives the strength of the link from a to each term, or 0.
    A term that no earlier lead links to is a lead. Every other term joins the lead with the
    strongest link to it. So each member is linked to its lead directly, and classes cannot grow
    by chains.
    """
    leads, strongest = np.arange(n_terms), np.zeros(n_terms)
    for term in range(n_terms - 1):
        if leads[term] == term:
            strength = links(term)
            later = term + 1 + np.flatnonzero(strength[term + 1 :] > strongest[term + 1 :])
            leads[later], strongest[later] = term, strength[later]
    return leads


def fold_sets(sets: sparse.csr_array, min_shared: float = 0.5) -> Ints:
    """Return the lead of each row of sets x genes, best first, by shared genes alone.

    Two sets are linked where `min_shared` of the smaller lies in the other.
    """
    overlaps = Overlaps(sets)

    def links(row: int) -> Floats:
        shared = overlaps.shared(row)
        return overlaps.likeness(row, shared) * (overlaps.shares(row, shared) >= min_shared)

    return assign_leads(sets.shape[0], links)
