"""The few coordinates in which samples are clustered."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.arrays import Bools, Floats
from reportgen.stats.components import most_variable, principal_components

_KEPT = 30  # components, among which a resample finds its own leading ones
_WITHOUT_SIGNAL = 2  # components used when none stands out from the noise
_LONE_SHARE = 0.4  # of a component: each of three like samples holds at most a third
_LONE_CHANCE = 0.01
_ROUNDING = 1e-9  # all that is left of profiles that differ only in their means
_ROUNDS = 3  # of setting outliers aside: one may hide behind another


@dataclass(frozen=True, eq=False)
class SampleSpace:
    """Principal components of the typical samples, with the outliers projected on them."""

    scores: Floats  # samples x components, more of them than are clustered on
    shares: Floats  # of the variance of the genes used
    n_used: int  # the leading components that are clustered on; 0 if the samples are all alike
    n_genes: int
    outliers: Bools

    @property
    def points(self) -> Floats:
        return self.scores[:, : self.n_used]


def sample_space(matrix: Floats, *, n_genes: int, most_components: int) -> SampleSpace:
    """Return the leading components of the most variable genes.

    Each sample's mean is taken out first, since it reflects the array or the library. The
    components that stand out from the noise are used. A sample that makes up one of them nearly
    alone is an outlier: genes and components are then chosen again without it.
    """
    level = matrix - matrix.mean(axis=0)
    outliers = np.zeros(matrix.shape[1], bool)
    for rounds_left in range(_ROUNDS, -1, -1):
        genes = level[most_variable(level[:, ~outliers] if outliers.any() else level, n_genes)]
        centred = genes - genes[:, ~outliers].mean(axis=1, keepdims=True)
        typical = centred[:, ~outliers]
        rank = min(len(genes), typical.shape[1] - 1)
        found = principal_components(typical, max(rank, _KEPT))
        n_used = min(_above_noise(found.shares[:rank], max(typical.shape)), most_components)
        n_used = min(n_used, int(np.sum(np.abs(found.scores).max(axis=0) > _ROUNDING)))
        lone = _lone_samples(found.scores[:, :n_used])
        if not (rounds_left and lone.any()):
            break
        outliers[np.flatnonzero(~outliers)[lone]] = True

    kept = found.scores[:, :_KEPT]
    squares = (kept**2).sum(axis=0)
    scores = np.zeros((len(outliers), _KEPT))
    scores[~outliers] = kept
    scores[outliers] = centred[:, outliers].T @ typical @ kept / np.where(squares > 0, squares, 1)
    return SampleSpace(scores, found.shares[:_KEPT], n_used, len(genes), outliers)


def _above_noise(shares: Floats, longer_side: int) -> int:
    """Count the components beyond the largest that independent noise gives.

    That is the upper edge of the Marchenko-Pastur law, with the noise read from the median
    component. The law's median is 1 - ratio / 3, to within 2%.
    """
    ratio = len(shares) / longer_side
    edge = np.median(shares) * (1 + np.sqrt(ratio)) ** 2 / (1 - ratio / 3)
    return int(np.count_nonzero(shares > edge) or np.count_nonzero(shares[:_WITHOUT_SIGNAL]))


def _lone_samples(scores: Floats) -> Bools:
    """Mark the samples that hold far more of a component than any would in a Gaussian cloud."""
    n, n_components = scores.shape
    if n < 5 or not n_components:
        return np.zeros(n, bool)
    # In such a cloud, n / (n - 1) times a sample's share is Beta(1/2, (n - 2) / 2).
    chance = special.betainccinv(0.5, (n - 2) / 2, _LONE_CHANCE / scores.size) * (n - 1) / n
    return (scores**2 > max(chance, _LONE_SHARE) * (scores**2).sum(axis=0)).any(axis=1)
