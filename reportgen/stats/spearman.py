"""Spearman's correlation between all pairs of incomplete rows, and its permutation p-value."""

from functools import cache

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.parallel import SERIAL, Workers, blocks
from reportgen.stats.kernel import kernel
from reportgen.stats.rows import unit_rows
from reportgen.stats.tails import log_correlation_tails

_ROWS = 256
_MOST_COUNTED = 12  # samples up to which every permutation is counted


def unit_ranks(values: Floats) -> Floats:
    """Return each row's ranks, centred and of unit length. A missing value has the middle one."""
    order, tie_starts, tie_ends = _sort_rows(values)
    present = ~np.isnan(values)
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, (tie_starts + tie_ends) / 2, axis=1)
    return unit_rows(np.where(present, ranks, present.sum(axis=1, keepdims=True) / 2))


def spearman_matrix(values: Floats, workers: Workers = SERIAL) -> Floats:
    """Return rows x rows in float32, each pair ranked anew on the samples that both have.

    A pair in which either row does not vary gets 0.
    """
    unit = unit_ranks(values)
    result = np.empty((len(values), len(values)), np.float32)

    def multiply(block: slice) -> None:
        products = unit[block] @ unit[: block.stop].T
        result[block, : block.stop] = products
        result[: block.stop, block] = products.T

    workers.map(multiply, blocks(len(values), _ROWS))
    present = np.ascontiguousarray(~np.isnan(values))
    if not present.all():
        patterns = np.unique(present, axis=0, return_inverse=True)[1].ravel()
        order, starts, ends = map(np.ascontiguousarray, _sort_rows(values))

        def rank_anew(block: slice) -> None:
            scratch = np.zeros((3, values.shape[1] + 1))
            rows = np.arange(block.start, block.stop)
            _rank_anew(rows, patterns, present, order, starts, ends, scratch, result)

        workers.map(rank_anew, blocks(len(values), _ROWS))
    return result


def spearman_p(correlations: Floats, n_samples: Ints) -> Floats:
    """Return the share of permutations of untied ranks that correlate as strongly, of either sign.

    Up to 12 samples every permutation is counted. Beyond, Student's t stands in for them.
    """
    r = np.minimum(np.abs(correlations, dtype=float), 1)
    p = np.ones(len(r))
    many = n_samples > _MOST_COUNTED
    p[many] = np.exp(log_correlation_tails(r[many], n_samples[many] - 2.0))
    for n in np.unique(n_samples[~many & (n_samples > 1)]).tolist():
        these = n_samples == n
        squares = ((1 - r[these]) * n * (n * n - 1) / 6 + 1e-3).astype(int)
        p[these] = np.minimum(2 * _share_with_at_most(n)[squares], 1)
    return p


@cache
def _share_with_at_most(n: int) -> Floats:
    """Return the distribution function of the sum of squared rank differences, over all orders."""
    most = n * (n * n - 1) // 3
    # ways[used, s]: orders of the ranks in the bit set `used`, on the first places, with sum s.
    ways = np.zeros((2**n, most + 1))
    ways[0, 0] = 1
    sets = np.arange(2**n)
    for place in range(n):
        filled = sets[np.bitwise_count(sets) == place]
        for rank in range(n):
            free, step = filled[filled >> rank & 1 == 0], (place - rank) ** 2
            ways[free | 1 << rank, step:] += ways[free, : most + 1 - step]
    return np.cumsum(ways[-1]) / ways[-1].sum()


def _sort_rows(values: Floats) -> tuple[Ints, Ints, Ints]:
    """Return each row's order (missing last), and where the tie at each place starts and ends."""
    order = np.argsort(values, axis=1)
    ordered = np.take_along_axis(values, order, axis=1)
    places = np.arange(values.shape[1])
    changes = np.ones((len(values), len(places) + 1), bool)
    changes[:, 1:-1] = ordered[:, 1:] != ordered[:, :-1]
    starts = np.maximum.accumulate(np.where(changes[:, :-1], places, 0), axis=1)
    ends = np.where(changes[:, 1:], places + 1, len(places))[:, ::-1]
    return order, starts, np.minimum.accumulate(ends, axis=1)[:, ::-1]


@kernel
def _rank_anew(
    rows: Ints,
    patterns: Ints,
    present: Bools,
    order: Ints,
    starts: Ints,
    ends: Ints,
    scratch: Floats,
    result: Floats,
) -> None:
    """Overwrite the correlations of `rows` with each earlier row that lacks other values."""
    n = order.shape[1]
    for a in rows:
        for b in range(a):
            if patterns[a] == patterns[b]:
                continue
            for side in range(2):
                row = b if side else a
                shared = 0.0  # scratch[2, i] counts the shared samples before place i
                for i in range(n):
                    shared += present[a, order[row, i]] & present[b, order[row, i]]
                    scratch[2, i + 1] = shared
                for i in range(n):
                    rank = scratch[2, starts[row, i]] + scratch[2, ends[row, i]] - shared
                    scratch[side, order[row, i]] = rank * (scratch[2, i + 1] - scratch[2, i])
            ab = aa = bb = 0.0
            for i in range(n):
                ab += scratch[0, i] * scratch[1, i]
                aa += scratch[0, i] * scratch[0, i]
                bb += scratch[1, i] * scratch[1, i]
            result[a, b] = result[b, a] = ab / (aa * bb) ** 0.5 if aa * bb > 0 else 0.0
