"""The few coordinates in which samples are clustered."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.arrays import Bools, Floats, Ints
from reportgen.stats.components import Components, principal_components
from reportgen.stats.groups import centroids_of
from reportgen.stats.rows import by_rows, squared_distances, sums_of_squares

_KEPT = 30  # components, among which a resample finds its own leading ones
_WITHOUT_SIGNAL = 2  # components used when none stands out from the noise
_LONE_SHARE = 0.4  # of a component: each of three like samples holds at most a third
_LONE_CHANCE = 0.01
_ROUNDING = 1e-9  # all that is left of profiles that differ only in their means
_LEAST_NOISE = 0.05  # of a gene's variance: in a small study, some fit the components by chance
_ROUNDS = 3  # of setting outliers aside: one may hide behind another


@dataclass(frozen=True, eq=False)
class SampleSpace:
    """Principal components of the typical samples, with the outliers projected on them."""

    profiles: Floats  # the genes used x samples, centred both ways
    scores: Floats  # samples x components, more of them than are clustered on
    shares: Floats  # of the variance of the genes used
    n_used: int  # the leading components that are clustered on; 0 if the samples are all alike
    outliers: Bools
    all_genes: bool  # none was left out for varying less

    @property
    def n_genes(self) -> int:
        return len(self.profiles)

    @property
    def points(self) -> Floats:
        return self.scores[:, : self.n_used]

    @property
    def typical_points(self) -> Floats:
        return self.points[~self.outliers]

    def for_everyone(self, labels: Ints) -> Ints:
        """Extend labels of the typical samples: each outlier joins the nearest centroid."""
        centroids = centroids_of(self.typical_points, labels)
        everyone = squared_distances(self.points, centroids).argmin(axis=1)
        everyone[~self.outliers] = labels
        return everyone


class Spaces:
    """Finds the space of any set of a study's samples, from the genes that vary most in it.

    Each sample's mean is taken out first, since it reflects the array or the library. The
    components that stand out from the noise are used. A sample that makes up one of them nearly
    alone is an outlier: genes and components are then chosen again without it.

    The variances of `standardised` genes say nothing, so all are used. Scaling has shrunk the very
    genes that tell samples apart: each is scaled again, by what the components leave of it.
    """

    def __init__(
        self, matrix: Floats, *, n_genes: int, most_components: int, standardised: bool = False
    ) -> None:
        self._matrix, self._means, self._standardised = matrix, matrix.mean(axis=0), standardised
        self._n_genes, self._most = len(matrix) if standardised else n_genes, most_components

    def of(self, columns: Ints) -> SampleSpace:
        outliers = np.zeros(len(columns), bool)
        for rounds_left in range(_ROUNDS, -1, -1):
            profiles = self._matrix[np.ix_(self._most_variable(columns[~outliers]), columns)]
            profiles -= self._means[columns]
            profiles -= profiles.mean(axis=1, keepdims=True, where=~outliers)
            typical, apart = profiles.compress(~outliers, axis=1), profiles[:, outliers]
            found, n_used = self._components(typical)
            if self._standardised and n_used:
                noise = _noise(typical, found.scores[:, :n_used])
                typical /= noise
                apart /= noise
                found, n_used = self._components(typical)
            lone = _lone_samples(found.scores[:, :n_used])
            if not (rounds_left and lone.any()):
                break
            outliers[np.flatnonzero(~outliers)[lone]] = True

        kept = found.scores[:, :_KEPT]
        squares = (kept**2).sum(axis=0)
        scores = np.zeros((len(outliers), _KEPT))
        scores[~outliers] = kept
        scores[outliers] = apart.T @ typical @ kept / np.where(squares > 0, squares, 1)
        all_genes = len(profiles) == len(self._matrix)
        return SampleSpace(profiles, scores, found.shares[:_KEPT], n_used, outliers, all_genes)

    def _components(self, centred: Floats) -> tuple[Components, int]:
        """Return the components, and how many of them to use."""
        rank = min(len(centred), centred.shape[1] - 1)
        found = principal_components(centred, max(rank, _KEPT))
        n_used = min(_above_noise(found.shares[:rank], max(centred.shape)), self._most)
        return found, min(n_used, int(np.sum(np.abs(found.scores).max(axis=0) > _ROUNDING)))

    def _most_variable(self, columns: Ints) -> Ints:
        if self._n_genes >= len(self._matrix):
            return np.arange(len(self._matrix))
        means = self._means[columns]

        def scatter(rows: Floats) -> Floats:
            level = rows.take(columns, axis=1)
            level -= means
            return sums_of_squares(level) - level.sum(axis=1) ** 2 / len(columns)

        return np.sort(np.argsort(-by_rows(self._matrix, scatter), kind="stable")[: self._n_genes])


def _noise(centred: Floats, scores: Floats) -> Floats:
    """Return as a column the SD that is left of each gene beside the components in `scores`."""
    whole = sums_of_squares(centred)
    left = whole - sums_of_squares(centred @ (scores / np.linalg.norm(scores, axis=0)))
    floor = _LEAST_NOISE * np.maximum(whole, whole.mean())
    return np.sqrt(np.maximum(left, floor) / centred.shape[1])[:, None]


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
