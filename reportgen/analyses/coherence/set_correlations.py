"""The Pearson correlations within sets of genes: their median, their SD, and each gene's part."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from reportgen.arrays import Floats, Ints
from reportgen.parallel import SERIAL, Workers, blocks

_CELLS_AT_ONCE = 400_000  # so that a batch of sets stays in the processor's cache


@dataclass(frozen=True, eq=False)
class SetCorrelations:
    median: Floats  # of each set's pairs
    sd: Floats  # likewise, with n - 1 below; NaN for a single pair
    # For each entry of the membership matrix: the gene's median correlation with the other members.
    members: Floats


def correlate_sets(
    unit: Floats, membership: sparse.csr_array, workers: Workers = SERIAL
) -> SetCorrelations:
    """Summarise the correlations within each row of `membership`, which has 2 genes or more.

    `unit` is genes x samples, each row centred and of length one. Sets of one size are stacked and
    multiplied together, so the correlations of all genes are held only if `unit` is as large.
    """
    sizes = np.diff(membership.indptr)
    result = SetCorrelations(np.empty(len(sizes)), np.empty(len(sizes)), np.empty(membership.nnz))

    of_all = unit @ unit.T if len(unit) <= unit.shape[1] else None

    def correlations(genes: Ints) -> Floats:
        if of_all is not None:
            return of_all[genes[:, :, None], genes[:, None]]
        stack = unit.take(genes, axis=0)
        return stack @ stack.transpose(0, 2, 1)

    def summarise(size: int) -> None:
        sets = np.flatnonzero(sizes == size)
        upper = np.flatnonzero(~np.tri(size, dtype=bool))
        at_once = max(1, _CELLS_AT_ONCE // (size * max(size, min(unit.shape))))
        for batch in blocks(len(sets), at_once):
            rows = sets[batch]
            entries = membership.indptr[rows, None] + np.arange(size)
            summary = _summarise(correlations(membership.indices[entries]), upper)
            result.median[rows], result.sd[rows], result.members[entries] = summary

    workers.map(summarise, np.unique(sizes)[::-1].tolist())
    return result


def _summarise(squares: Floats, upper: Ints) -> tuple[Floats, Floats, Floats]:
    n_sets, size, _ = squares.shape
    flat = squares.reshape(n_sets, -1)
    pairs = flat.take(upper, axis=1)
    median = _median_in_place(pairs)
    pairs -= pairs.mean(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        sd = np.sqrt(np.vecdot(pairs, pairs) / (len(upper) - 1))
    # Each gene's correlation with itself sorts last, past the size - 1 that count.
    flat[:, :: size + 1] = 2
    squares.sort()
    members = (squares[..., (size - 2) // 2] + squares[..., (size - 1) // 2]) / 2
    return np.clip(median, -1, 1), sd, np.clip(members, -1, 1)


def _median_in_place(rows: Floats) -> Floats:
    """Return each row's median by one partition, which NumPy vectorises; `np.median` asks two."""
    half = rows.shape[1] // 2
    rows.partition(half)
    return (rows[:, : rows.shape[1] - half].max(axis=1) + rows[:, half]) / 2
