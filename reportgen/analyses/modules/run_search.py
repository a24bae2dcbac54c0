"""The enriched terms of thousands of nested runs of genes, fast enough to repeat many times.

One pass along the genes keeps a running count for every term. A run's overlaps are the counts at
its end less those at its start. They are compared with a table of critical counts, and a p-value
is computed only for the few that reach theirs.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from reportgen.arrays import Floats, Ints
from reportgen.stats.hypergeometric import log_tail
from reportgen.stats.kernel import kernel

_SIZE_STEP = 1.04  # sizes within this factor share their critical counts


class Hits(NamedTuple):
    """Pairs of a run and a term."""

    run: Ints
    term: Ints
    overlap: Ints
    log_p: Floats


class RunSearch:
    """Finds every pair of a run and a term whose natural log p is at most `log_ceiling`.

    Parameters
    ----------
    sets
        Terms x genes. All its genes form the background.
    starts, stops
        The runs, as places in an order of the genes. Two runs are nested or apart. Counts take a
        byte if they can, and else two, so a run holds fewer than 65,535 genes.
    """

    def __init__(
        self, sets: sparse.csr_array, starts: Ints, stops: Ints, log_ceiling: float
    ) -> None:
        self._log_ceiling = log_ceiling
        self._n_genes = sets.shape[1]
        self._term_sizes = np.diff(sets.indptr)
        self._run_sizes = stops - starts
        by_gene = sets.tocsc()
        self._first_term = by_gene.indptr.astype(np.uint64)
        self._terms = by_gene.indices.astype(np.uint16 if sets.shape[0] <= 2**16 else np.uint32)

        run_classes, run_class = _size_classes(self._run_sizes)
        term_classes, term_class = _size_classes(self._term_sizes)
        critical = critical_counts(self._n_genes, term_classes, run_classes[:, None], log_ceiling)
        self._type: type[np.unsignedinteger] = (
            np.uint8 if self._run_sizes.max(initial=0) < 255 else np.uint16
        )
        self._critical = np.ascontiguousarray(critical.astype(self._type)[:, term_class])
        self._run_class = run_class
        self._places, self._levels, self._runs = _schedule(starts, stops)

    def find(self, order: Ints) -> Hits:
        """Return the hits when the genes stand in `order`."""
        n_terms = len(self._term_sizes)
        saved = np.empty((self._levels.max(initial=0) + 1, n_terms), self._type)
        room, needed = 0, 2**14
        while needed > room:
            room = needed
            found = np.empty((3, room), np.int32)
            needed = _scan(
                order.astype(np.uint64), self._first_term, self._terms, self._places, self._levels,
                self._runs, self._run_class, self._critical, np.zeros(n_terms, self._type), saved,
                found,
            )  # fmt: skip
        run, term, overlap = found[:, :needed]
        log_p = log_tail(overlap, self._n_genes, self._term_sizes[term], self._run_sizes[run])
        keep = log_p <= self._log_ceiling
        return Hits(run[keep], term[keep], overlap[keep], log_p[keep])


def critical_counts(background: int, term_size: Ints, list_size: Ints, log_ceiling: float) -> Ints:
    """Return the smallest overlap above 0 whose log p is at most `log_ceiling`, by bisection.

    Where none is, it is one more than the largest possible.
    """
    term_size, list_size = np.broadcast_arrays(term_size, list_size)
    fails, passes = np.zeros(term_size.shape, np.int64), np.minimum(term_size, list_size) + 1
    while (todo := passes - fails > 1).any():
        middle = (fails + passes)[todo] // 2
        enough = log_tail(middle, background, term_size[todo], list_size[todo]) <= log_ceiling
        passes[todo] = np.where(enough, middle, passes[todo])
        fails[todo] = np.where(enough, fails[todo], middle)
    return passes


def _size_classes(sizes: Ints) -> tuple[Ints, Ints]:
    """Return the smallest size of each class, which needs the fewest hits, and each one's class."""
    steps = (np.log(np.maximum(sizes, 1)) / np.log(_SIZE_STEP)).astype(np.int64)
    classes = np.unique(steps, return_inverse=True)[1]
    smallest = np.full(classes.max(initial=-1) + 1, sizes.max(initial=0))
    np.minimum.at(smallest, classes, sizes)
    return smallest, classes


def _schedule(starts: Ints, stops: Ints) -> tuple[Ints, Ints, Ints]:
    """Return the steps of a pass: the place, the row of saved counts, and the run to test.

    A run of -1 means that the counts are saved. Runs with one start share a row, which is free
    again after the longest of them.
    """
    runs = np.flatnonzero(stops > starts)
    openings, opening = np.unique(starts[runs], return_inverse=True)
    closings = np.zeros(len(openings), np.int64)
    np.maximum.at(closings, opening, stops[runs])
    levels = np.arange(len(openings)) - np.searchsorted(np.sort(closings), openings, "right")
    places = np.r_[stops[runs], openings].astype(np.int64)
    steps = np.argsort(places, kind="stable")
    tested = np.r_[runs, np.full(len(openings), -1)]
    return places[steps], np.r_[levels[opening], levels][steps], tested[steps]


@kernel
def _scan(
    order: Ints, first_term: Ints, terms: Ints, places: Ints, levels: Ints, runs: Ints,
    run_class: Ints, critical: Ints, counts: Ints, saved: Ints, found: Ints,
) -> int:  # fmt: skip
    """Write (run, term, overlap) to `found` while there is room, and return how many there are."""
    n_found = place = 0
    wrap = counts.dtype.type  # running counts overflow, and their differences are still right
    for step in range(len(places)):
        while place < places[step]:
            gene = order[place]
            for i in range(first_term[gene], first_term[gene + np.uint64(1)]):
                counts[terms[i]] += 1
            place += 1
        level, run = levels[step], runs[step]
        if run < 0:
            for term in range(len(counts)):
                saved[level, term] = counts[term]
            continue
        row = run_class[run]
        # With no branch in it, this loop tests many terms in one instruction.
        reached = False
        for term in range(len(counts)):
            reached |= wrap(counts[term] - saved[level, term]) >= critical[row, term]
        if reached:
            for term in range(len(counts)):
                overlap = wrap(counts[term] - saved[level, term])
                if overlap >= critical[row, term]:
                    if n_found < found.shape[1]:
                        found[0, n_found], found[1, n_found], found[2, n_found] = run, term, overlap
                    n_found += 1
    return n_found
