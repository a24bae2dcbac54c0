"""Genes that tell clusters apart. The clusters came from these genes, so they have no p-values."""

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.stats.groups import members_of
from reportgen.stats.rows import sums_of_squares


def j5(differences: Floats) -> Floats:
    """Return each gene's difference of means over the mean absolute difference of all genes."""
    typical = np.abs(differences).mean(axis=0)
    return differences / np.where(typical > 0, typical, 1)


def jackknife_support(
    low: Floats, high: Floats, *, least: float, left_out: int, n: int, rng: np.random.Generator
) -> Floats:
    """Return the share of `n` resamples in which each gene's J5 reaches `least` with its own sign.

    `low` and `high` are genes x samples. A resample leaves out `left_out` samples, shared between
    the two by their sizes: from each at least one, and otherwise at most a quarter. A side with a
    single sample has nothing to leave out, and the support is then NaN.
    """
    if min(low.shape[1], high.shape[1]) < 2:
        return np.full(len(low), np.nan)

    def resampled_means(side: Floats) -> Floats:
        size = side.shape[1]
        dropped = max(1, min(round(left_out * size / (low.shape[1] + high.shape[1])), size // 4))
        kept = rng.permuted(np.tile(np.arange(size) >= dropped, (n, 1)), axis=1)
        return side @ (kept.T / (size - dropped))

    signs = np.sign(high.mean(axis=1) - low.mean(axis=1))[:, None]
    return (signs * j5(resampled_means(high) - resampled_means(low)) >= least).mean(axis=1)


def marker_effects(matrix: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """Return, as genes x clusters, the difference from all other samples and that in SD units.

    The variance is the gene's own within clusters, averaged with that of the median gene so that
    nearly constant genes do not lead.
    """
    n, sizes = len(labels), np.bincount(labels)
    centred = matrix - matrix.mean(axis=1, keepdims=True)
    means = centred @ members_of(labels).T / sizes
    within = (sums_of_squares(centred) - means**2 @ sizes) / max(n - len(sizes), 1)
    spread = np.sqrt(np.maximum((within + np.median(within)) / 2, 1e-12))
    differences = means * n / (n - sizes)
    return differences, differences / spread[:, None]
