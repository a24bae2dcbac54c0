"""Are there groups at all? Clouds without groups go through the same procedure as the samples."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.analyses.clusters.partition import merged_levels, squares_between
from reportgen.analyses.clusters.valleys import best_labels, find_gaps
from reportgen.arrays import Floats, Ints
from reportgen.parallel import Workers
from reportgen.stats.groups import centroids_of, members_of
from reportgen.stats.tails import drawn_p

RESAMPLED_SHARE = 0.8  # of the subjects
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Structure:
    """The two tests for groups."""

    tightness: Floats  # a statistic of the samples, then of each Gaussian cloud
    gaps: Floats  # a statistic of the samples, then of each flat cloud
    widest_flat_gaps: Floats  # the highest gap score of each flat cloud

    @property
    def tightness_p_value(self) -> float:
        return _tail(self.tightness[1:], self.tightness[0])

    @property
    def gaps_p_value(self) -> float:
        return _tail(self.gaps[1:], self.gaps[0])

    @property
    def p_value(self) -> float:
        """Return the p-value of the claim that both tests succeed: the larger of the two."""
        return max(self.tightness_p_value, self.gaps_p_value)

    def one_gap_p_value(self, score: float) -> float:
        """Return the p-value of a single gap, allowing for the search through all of them."""
        return _tail(self.widest_flat_gaps, score)


def assess_structure(
    points: Floats,
    subjects: Ints,
    *,
    most: int,
    n_clouds: int,
    rng: np.random.Generator,
    workers: Workers,
) -> Structure:
    """Compare the clusters of principal-component scores with those of clouds without groups.

    Every cloud has exactly the variances of `points`. If the samples come from one Gaussian, with
    any covariance, then their scores given those variances are a uniformly random rotation
    (Langsrud 2005), so the test of tightness is exact however few the samples. A gradient fails to
    be Gaussian too, so gaps are also tested, against flat clouds: among densities with one
    mode, these have the widest gaps (Hartigan and Hartigan 1985). In both kinds of cloud, the
    samples of one subject are as alike as in `points`.
    """
    spread = np.linalg.norm(points, axis=0)
    alike = _subject_correlations(points, subjects)

    def measure(gaussian: Floats, flat: Floats) -> tuple[Floats, Floats]:
        return _tightness(gaussian, most), _gaps(flat, subjects, most)

    def draw(stream: np.random.Generator) -> tuple[Floats, Floats]:
        shared, own = stream.standard_normal((2, *points.shape))
        normal = np.sqrt(alike) * shared[subjects] + np.sqrt(1 - alike) * own
        return measure(_orthonormal(normal) * spread, _orthonormal(special.ndtr(normal)) * spread)

    measured = [measure(points, points), *workers.map(draw, rng.spawn(n_clouds))]
    tightness, gaps = map(np.array, zip(*measured, strict=True))
    return Structure(_highest_z(tightness), _highest_z(gaps), gaps[1:, 0])


def stability(
    labels: Ints,
    subjects: Ints,
    recluster: Callable[[Ints], Ints],
    *,
    n_resamples: int,
    rng: np.random.Generator,
    workers: Workers,
) -> Floats:
    """Return each cluster's mean Jaccard index with its best match in resamples (Hennig 2007).

    `recluster` labels the points in the rows that it is given: those of four subjects in five. A
    resample that holds none of a cluster's points does not count for that cluster.
    """
    n_subjects = subjects.max() + 1
    members = members_of(labels)

    def draw(stream: np.random.Generator) -> Floats:
        chosen = stream.permutation(n_subjects) < round(RESAMPLED_SHARE * n_subjects)
        rows = np.flatnonzero(chosen[subjects])
        old, new = members[:, rows], members_of(recluster(rows)).T
        both, sizes = old @ new, old.sum(axis=1)
        jaccard = both / (sizes[:, None] + new.sum(axis=0) - both)
        return np.array([jaccard.max(axis=1), sizes > 0])

    total, counted = np.sum(workers.map(draw, rng.spawn(n_resamples)), axis=0)
    return total / np.where(counted > 0, counted, np.nan)


def _tightness(points: Floats, most: int) -> Floats:
    """Return how fully k clusters account for the leading k - 1 axes, by k; NaN for no such level.

    No k clusters can explain more variance than those axes hold, so this is minus the log of the
    shortfall. It orders clouds of equal variances as the cluster index of Liu et al. (2008) does.
    """
    variances = np.sort((points**2).sum(axis=0))[::-1]
    tightness = np.full(most + 1, np.nan)
    for labels in merged_levels(points, most):
        k = labels.max() + 1
        shortfall = 1 - squares_between(points, labels) / variances[: k - 1].sum()
        tightness[k] = -np.log(max(shortfall, _ROUNDING))
    return tightness


def _gaps(points: Floats, subjects: Ints, most: int) -> Floats:
    """Return the highest gap score, and their sum: several small groups show only in the sum."""
    labels = best_labels(points, subjects, most)
    scores = [gap.score for gap in find_gaps(points, labels, subjects)]
    return np.array([max(scores, default=0), sum(scores)])


def _highest_z(statistics: Floats) -> Floats:
    """Return each row's highest z-score. Scaling all rows together keeps them exchangeable."""
    known = np.ma.masked_invalid(statistics)
    z = (known - known.mean(axis=0)) / (known.std(axis=0) + _ROUNDING)
    return z.filled(-np.inf).max(axis=1)


def _tail(null: Floats, observed: float) -> float:
    return float(drawn_p(int(np.sum(null >= observed)), len(null)))


def _orthonormal(cloud: Floats) -> Floats:
    return np.linalg.qr(cloud - cloud.mean(axis=0))[0]


def _subject_correlations(points: Floats, subjects: Ints) -> Floats:
    """Return, for each centred column, the correlation between samples of one subject."""
    n, n_subjects = len(points), subjects.max() + 1
    if n_subjects == n:
        return np.zeros(points.shape[1])
    within = ((points - centroids_of(points, subjects)[subjects]) ** 2).sum(axis=0)
    between = (points**2).sum(axis=0) - within
    within, between = within / (n - n_subjects), between / max(n_subjects - 1, 1)
    # The one-way analysis of variance, with its mean group size for unequal groups.
    size = (n - (np.bincount(subjects) ** 2).sum() / n) / max(n_subjects - 1, 1)
    return np.clip((between - within) / (between + max(size - 1, 0) * within), 0, 1)
