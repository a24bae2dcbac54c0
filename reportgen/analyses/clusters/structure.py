"""Are there groups at all? Clouds without groups go through the same procedure as the samples."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from reportgen.analyses.clusters.partition import merged_levels, stacks
from reportgen.analyses.clusters.valleys import best_partitions
from reportgen.arrays import Floats, Ints
from reportgen.parallel import Workers
from reportgen.stats.corrections import ALPHA
from reportgen.stats.groups import group_means
from reportgen.stats.tails import drawn_p

_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Structure:
    """The two tests for groups."""

    tightness: Floats  # a statistic of the samples, then of each Gaussian cloud
    gaps: Floats  # a statistic of the samples, then of each flat cloud
    widest_flat_gaps: Floats  # the highest gap score of each flat cloud

    @property
    def tightness_p_value(self) -> float:
        return tail(self.tightness[1:], self.tightness[0])

    @property
    def gaps_p_value(self) -> float:
        return tail(self.gaps[1:], self.gaps[0])

    @property
    def p_value(self) -> float:
        """Return the p-value of the claim that both tests succeed: the larger of the two."""
        return max(self.tightness_p_value, self.gaps_p_value)

    @property
    def verdicts(self) -> tuple[bool, bool]:
        """Say whether the test of tightness succeeds, and whether that of gaps does."""
        return self.tightness_p_value <= ALPHA, self.gaps_p_value <= ALPHA

    @property
    def significant(self) -> bool:
        return all(self.verdicts)

    def one_gap_p_value(self, score: float) -> float:
        """Return the p-value of a single gap, allowing for the search through all of them."""
        return tail(self.widest_flat_gaps, score)


class NullClouds:
    """Draws clouds without groups, each with exactly the variances of some points.

    If the samples come from one Gaussian, with any covariance, then their component scores given
    those variances are a uniformly random rotation (Langsrud 2005), so a test against Gaussian
    clouds is exact however few the samples. A gradient fails to be Gaussian too, so gaps are
    tested against flat clouds: among densities with one mode, these have the widest gaps (Hartigan
    and Hartigan 1985). In both kinds, the samples of one subject are as alike as in the points.
    """

    def __init__(self, points: Floats, subjects: Ints, workers: Workers) -> None:
        self._subjects, self._workers = subjects, workers
        self._spread = np.linalg.norm(points, axis=0)
        self._alike = _subject_correlations(points, subjects)

    def measure(
        self, statistic: Callable[[Floats], Floats], n: int, rng: np.random.Generator, *, flat: bool
    ) -> Floats:
        """Return the rows that `statistic` gives for stacks of `n` clouds in all."""

        def draw(work: tuple[slice, np.random.Generator]) -> Floats:
            stack, stream = work
            shape = stack.stop - stack.start, len(self._subjects), len(self._spread)
            clouds = stream.standard_normal(shape)
            if self._alike.any():
                shared = stream.standard_normal(shape)[:, self._subjects]
                clouds = np.sqrt(self._alike) * shared + np.sqrt(1 - self._alike) * clouds
            clouds = special.ndtr(clouds) if flat else clouds
            axes = np.linalg.qr(clouds - clouds.mean(axis=1, keepdims=True))[0]
            return statistic(axes * self._spread)

        parts = stacks(n, len(self._subjects))
        return np.vstack(self._workers.map(draw, zip(parts, rng.spawn(len(parts)), strict=True)))


def assess_structure(
    points: Floats,
    subjects: Ints,
    *,
    most: int,
    n_clouds: int,
    rng: np.random.Generator,
    workers: Workers,
) -> Structure:
    """Compare the clusters of principal-component scores with those of clouds without groups."""
    null = NullClouds(points, subjects, workers)

    def ours_then_null(statistic: Callable[[Floats], Floats], *, flat: bool) -> Floats:
        return np.vstack(
            [statistic(points[None]), null.measure(statistic, n_clouds, rng, flat=flat)]
        )

    tightness = ours_then_null(partial(_tightness, most=most), flat=False)
    gaps = ours_then_null(partial(gap_statistics, subjects=subjects, most=most), flat=True)
    return Structure(_highest_z(tightness), _highest_z(gaps), gaps[1:, 0])


def gap_statistics(clouds: Floats, subjects: Ints, most: int) -> Floats:
    """Return the highest gap score, and their sum: several small groups show only in the sum."""
    found = best_partitions(clouds, subjects, most)
    return np.array([(each.widest, sum(gap.score for gap in each.gaps)) for each in found])


def _tightness(clouds: Floats, most: int) -> Floats:
    """Return how fully k clusters account for the leading k - 1 axes, by k; NaN for no such level.

    No k clusters can explain more variance than those axes hold, so this is minus the log of the
    shortfall. It orders clouds of equal variances as the cluster index of Liu et al. (2008) does.
    """
    explained = merged_levels(clouds, most).explained
    held = np.sort((clouds[0] ** 2).sum(axis=0))[::-1].cumsum()
    shortfall = 1 - explained / held.take(np.arange(explained.shape[1]), mode="clip")
    return -np.log(np.maximum(shortfall, _ROUNDING))


def _highest_z(statistics: Floats) -> Floats:
    """Return each row's highest z-score. Scaling all rows together keeps them exchangeable."""
    known = np.ma.masked_invalid(statistics)
    z = (known - known.mean(axis=0)) / (known.std(axis=0) + _ROUNDING)
    return z.filled(-np.inf).max(axis=1)


def tail(null: Floats, observed: float) -> float:
    return float(drawn_p(int(np.sum(null >= observed)), len(null)))


def _subject_correlations(points: Floats, subjects: Ints) -> Floats:
    """Return, for each centred column, the correlation between samples of one subject."""
    n, n_subjects = len(points), subjects.max() + 1
    if n_subjects == n:
        return np.zeros(points.shape[1])
    within = ((points - group_means(points.T, subjects).T[subjects]) ** 2).sum(axis=0)
    between = (points**2).sum(axis=0) - within
    within, between = within / (n - n_subjects), between / max(n_subjects - 1, 1)
    # The one-way analysis of variance, with its mean group size for unequal groups.
    size = (n - (np.bincount(subjects) ** 2).sum() / n) / max(n_subjects - 1, 1)
    return np.clip((between - within) / (between + max(size - 1, 0) * within), 0, 1)
