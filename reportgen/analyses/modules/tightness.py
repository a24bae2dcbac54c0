"""Whether genes move together more tightly than any group of independent genes would.

A gene's profile, centred and of length one, is a point on a sphere. If genes are independent and
normal, the points lie evenly. With M(x) the mean of exp(x r) over the sphere, r being the
correlation with a fixed direction, Markov's inequality bounds the length S of the sum of k points:

    P(S >= s) <= M(t)^k / M(t s)    for any t.

Multiplied by the number of ways to choose k genes, this holds for a group however it was found.
So no search has to be repeated on shuffled data.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import special

from reportgen.arrays import Floats, Ints
from reportgen.parallel import Workers, blocks
from reportgen.stats.rows import ROWS_AT_ONCE

SHUFFLES = 4  # of every gene
_HIGHEST = 0.999  # identical genes count as correlated this much
_MOST_VALUES = 8_000_000
_TILTS = 4
_SCALE_ROUNDS = 5
_SCALE_GENES = 2000


def log_chance(sizes: Ints, correlations: Floats, n_genes: int, n_samples: int) -> Floats:
    """Bound the log chance that any independent, normal genes form so tight a group.

    Each group has a size, of at least 2, and a mean correlation between its genes.
    """
    tilt = _best_tilt(correlations, n_samples)
    log_m = log_mean_exp(tilt, n_samples)
    return _log_bound(sizes, correlations, tilt, log_m, (n_genes, n_samples))


def log_tightness_p(
    profiles: Floats,
    groups: Sequence[Ints],
    centres: Floats,
    rng: np.random.Generator,
    workers: Workers,
) -> Floats:
    """Return each group's log p, corrected for every group of genes that could have been chosen.

    A group is judged by as many of its most central genes as give the best bound. Real values are
    not normal: counts tie, and outliers in one sample make unrelated genes agree. So M is also
    measured, towards each group's centre, on genes with their values shuffled, and the larger
    counts.
    """
    n_genes, n_samples = profiles.shape
    sizes, correlations = np.zeros(len(groups), np.int64), np.zeros(len(groups))
    for i, (genes, centre) in enumerate(zip(groups, centres, strict=True)):
        members = profiles[genes]
        sums = members[np.argsort(-(members @ centre), kind="stable")].cumsum(axis=0)[1:]
        k = np.arange(2, len(genes) + 1)
        mean = (np.vecdot(sums, sums) - k) / (k * (k - 1))
        best = log_chance(k, mean, n_genes, n_samples).argmin()
        sizes[i], correlations[i] = k[best], mean[best]
    # Where the shuffled genes have the heavier tail, a smaller t than the normal one is best.
    tilts = _best_tilt(correlations, n_samples) * 2.0 ** np.arange(1 - _TILTS, 1)[:, None]
    shuffled = _log_mean_exp_shuffled(profiles, centres, tilts[0], rng, workers)
    log_m = np.maximum(log_mean_exp(tilts, n_samples), shuffled)
    return _log_bound(sizes, correlations, tilts, log_m, (n_genes, n_samples)).min(0, initial=0)


def log_mean_exp(x: Floats, n_samples: int) -> Floats:
    """Return log M(x), in a closed form that lies above it by less than 0.2.

    It is the integral of an approximation to a ratio of Bessel functions, which themselves
    underflow with many samples.
    """
    a, b = (n_samples - 1) / 2, (n_samples - 2) / 2
    root = np.hypot(x, a)
    return root - a - b * np.log((b + root) / (b + a))


def _best_tilt(correlations: Floats, n_samples: int) -> Floats:
    """Return about the t that gives the lowest bound for normal genes."""
    r = np.clip(correlations, 0, _HIGHEST)
    return np.sqrt(r) * (n_samples - 1 - r) / (1 - r)


def _log_bound(
    sizes: Ints, correlations: Floats, tilt: Floats, log_m: Floats, shape: tuple[int, int]
) -> Floats:
    n_genes, n_samples = shape
    length = np.sqrt(sizes + sizes * (sizes - 1) * np.clip(correlations, 0, _HIGHEST))
    ways = -np.log(n_genes + 1) - special.betaln(sizes + 1, n_genes - sizes + 1)
    # Each size k gets 1 / (k (k - 1)) of the level, which sums to one.
    ways += np.log(sizes * (sizes - 1.0))
    return ways + sizes * log_m - log_mean_exp(tilt * length, n_samples)


def _log_mean_exp_shuffled(
    profiles: Floats, centres: Floats, tilt: Floats, rng: np.random.Generator, workers: Workers
) -> Floats:
    """Return log M towards each centre for shuffled genes, at `tilt` and its doublings.

    Each sample keeps its own spread, so that one noisy sample makes no module.
    """
    n_genes, n_samples = profiles.shape
    scales = _sample_scales(profiles[:: -(-n_genes // _SCALE_GENES)])
    # Of a large matrix, some of the genes stand for all, and are shuffled more often.
    step = -(-profiles.size // _MOST_VALUES)
    profiles, shuffles = profiles[::step], SHUFFLES * step

    def log_sums(shuffled: Floats, squares: Floats, order: Ints) -> Floats:
        # Reordering the samples of the centres is cheaper than shuffling the genes again.
        weights = scales[order]
        spreads = squares @ np.square(weights) - np.square(shuffled @ weights) / n_samples
        r = (centres[:, order] * weights) @ shuffled.T / np.sqrt(np.maximum(spreads, 1e-12))
        exponents = r * tilt[:, None].astype(r.dtype)
        top = exponents.max(axis=1)
        # The floor keeps the squares above the subnormal numbers, which are slow.
        powers = np.exp(np.maximum(exponents - top[:, None], -10))
        sums = np.empty((_TILTS, len(centres)))
        for doubling in range(_TILTS):
            powers = np.square(powers) if doubling else powers
            sums[doubling] = 2**doubling * top + np.log(powers.sum(axis=1))
        return sums

    parts = []
    for block in blocks(len(profiles), ROWS_AT_ONCE):
        shuffled = rng.permuted(_about_middle(profiles[block]) / scales, axis=1)
        orders = [rng.permutation(n_samples) for _ in range(shuffles)]
        parts += workers.map(partial(log_sums, shuffled, np.square(shuffled)), orders)
    return np.logaddexp.reduce(parts) - np.log(shuffles * len(profiles))


def _about_middle(rows: Floats) -> Floats:
    """Centre the rows on their medians, so that one stray sample does not move the others."""
    n = rows.shape[1]
    return rows - np.sort(rows, axis=1)[:, [(n - 1) // 2, n // 2]].mean(axis=1, keepdims=True)


def _sample_scales(profiles: Floats) -> Floats:
    """Return how noisy each sample is beside the others, whatever the scale of each gene."""
    squares = np.square(_about_middle(profiles))
    variances = np.ones(profiles.shape[1], profiles.dtype)
    for _ in range(_SCALE_ROUNDS):
        variances = (1 / np.maximum(squares @ (1 / variances), 1e-12)) @ squares
        variances = np.maximum(variances / (variances.mean() or 1), 1e-3)
    return np.sqrt(variances)
