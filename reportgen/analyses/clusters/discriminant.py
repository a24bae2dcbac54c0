"""Genes that tell clusters apart. The clusters came from these genes, so they have no p-values."""

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.stats.groups import members_of
from reportgen.stats.rows import by_rows, sums_of_squares


def j5(differences: Floats) -> Floats:
    """Return each gene's difference of means over the mean absolute difference of all genes."""
    typical = np.abs(differences).mean(axis=0)
    return differences / np.where(typical > 0, typical, 1)


def jackknife_support(
    matrix: Floats,
    low: Bools,
    high: Bools,
    *,
    least: float,
    left_out: int,
    n: int,
    rng: np.random.Generator,
) -> Floats:
    """Return the share of `n` resamples in which each gene's J5 reaches `least` with its own sign.

    `low` and `high` mark columns of `matrix`. A resample leaves out `left_out` samples, shared
    between the two by their sizes: from each at least one, and otherwise at most a quarter. A side
    with a single sample has nothing to leave out, and the support is then NaN.
    """
    if min(low.sum(), high.sum()) < 2:
        return np.full(len(matrix), np.nan)
    whole, weights = np.zeros(len(low)), np.zeros((len(low), n))
    for sign, side in ((-1, low), (1, high)):
        size = side.sum()
        dropped = max(1, min(round(left_out * size / (low | high).sum()), size // 4))
        kept = rng.permuted(np.tile(np.arange(size) >= dropped, (n, 1)), axis=1)
        whole[side], weights[side] = sign / size, sign * kept.T / (size - dropped)
    weights, which = np.unique(weights, axis=1, return_inverse=True)
    stays = np.sign(matrix @ whole)[:, None] * j5(matrix @ weights) >= least
    return stays @ np.bincount(which).astype(float) / n


def marker_effects(matrix: Floats, columns: Ints, labels: Ints) -> tuple[Floats, Floats]:
    """Return, as genes x clusters, the difference from the other `columns` and that in SD units.

    The variance is the gene's own within clusters, averaged with that of the median gene so that
    nearly constant genes do not lead.
    """
    n, sizes = len(labels), np.bincount(labels)
    averaging = members_of(labels).T / sizes

    def summary(rows: Floats) -> Floats:
        centred = rows.take(columns, axis=1)
        centred -= centred.mean(axis=1, keepdims=True)
        return np.column_stack([sums_of_squares(centred), centred @ averaging])

    squares, means = np.hsplit(by_rows(matrix, summary), [1])
    within = (squares[:, 0] - means**2 @ sizes) / max(n - len(sizes), 1)
    spread = np.sqrt(np.maximum((within + np.median(within)) / 2, 1e-12))
    differences = means * n / (n - sizes)
    return differences, differences / spread[:, None]
