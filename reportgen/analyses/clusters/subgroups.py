"""Subgroups: a large difference hides smaller ones, so each cluster is searched on its own."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.analyses.clusters.sample_space import SampleSpace, Spaces
from reportgen.analyses.clusters.stability import STABLE, by_default_method, resample, stability
from reportgen.analyses.clusters.structure import NullClouds, gap_statistics, tail
from reportgen.analyses.clusters.valleys import FEWEST_SUBJECTS, Gap, Partition, best_partitions
from reportgen.arrays import Floats, Ints
from reportgen.parallel import Workers
from reportgen.spec.sample_clusters import SampleClusterOptions
from reportgen.stats.corrections import ALPHA
from reportgen.stats.groups import renumber

FEWEST_SEARCHED = 2 * FEWEST_SUBJECTS  # samples
_FIRST_CLOUDS = 8  # then as many again each time, for as long as a gap could still pass


@dataclass(frozen=True, eq=False)
class Split:
    """A cluster or subgroup that falls into subgroups."""

    parent: str
    columns: Ints  # its samples, as columns of the matrix
    space: SampleSpace  # of these, on their own genes
    labels: Ints  # their subgroups, from the largest to the smallest
    adjusted_p_value: float  # of the least clear gap between those
    stability: Floats

    @property
    def names(self) -> list[str]:
        return [f"{self.parent}.{i + 1}" for i in range(len(self.stability))]

    @property
    def target(self) -> str:
        """Its name among what the variables are tested against."""
        return f"subgroups of {self.parent}"


@dataclass(frozen=True, eq=False)
class SubgroupSearch:
    """Looks for clear and stable gaps within a group, and then within what these part.

    A group is tested at `ALPHA` times its share of the samples, and only if the group that holds it
    was split. The chance of any false subgroup, at any depth, is then `ALPHA` (Meinshausen 2008).
    """

    spaces: Spaces
    subjects: Ints  # of all samples
    options: SampleClusterOptions
    workers: Workers

    def within(self, name: str, columns: Ints, rng: np.random.Generator) -> Iterator[Split]:
        """Yield the splits of one group, each before those of its subgroups."""
        if split := self._split(name, columns, rng):
            yield split
            for i, stream in enumerate(rng.spawn(len(split.names))):
                yield from self.within(split.names[i], columns[split.labels == i], stream)

    def _split(self, name: str, columns: Ints, rng: np.random.Generator) -> Split | None:
        if len(columns) < FEWEST_SEARCHED:
            return None
        space, most = self.spaces.of(columns), self.options.max_clusters
        points = space.typical_points
        subjects = renumber(self.subjects[columns][~space.outliers])
        if (
            not space.n_used
            or not (found := best_partitions(points[None], subjects, most)[0]).widest
        ):
            return None
        share = len(columns) / len(self.subjects)
        null = self._widest_flat_gaps(points, subjects, found.widest, ALPHA * share, rng)
        adjusted = {gap: tail(null, gap.score) / share for gap in found.gaps}
        clear = sorted((gap for gap in adjusted if adjusted[gap] <= ALPHA), key=lambda g: g.score)
        if not clear:
            return None
        recluster, n = by_default_method(space, subjects, most), self.options.resamples
        resamples = resample(subjects, recluster, n=n, rng=rng, workers=self.workers)
        while clear:
            pieces = _pieces(found, clear)
            stable = stability(pieces[found.labels], resamples, in_parts=True)
            if (stable >= STABLE).all():
                labels = pieces[space.for_everyone(found.labels)]
                order = np.argsort(-np.bincount(labels), kind="stable")
                p = adjusted[clear[0]]
                return Split(name, columns, space, np.argsort(order)[labels], p, stable[order])
            clear.remove(next(g for g in clear if stable.argmin() in pieces[[g.first, g.second]]))
        return None

    def _widest_flat_gaps(
        self, points: Floats, subjects: Ints, seen: float, level: float, rng: np.random.Generator
    ) -> Floats:
        """Draw enough clouds to test at `level`, but stop once the gap `seen` cannot pass."""
        wanted = max(self.options.null_clouds, int(1 / level) + 1)
        clouds, null = NullClouds(points, subjects, self.workers), np.empty(0)
        statistic = partial(gap_statistics, subjects=subjects, most=self.options.max_clusters)
        while len(null) < wanted and np.sum(null >= seen) + 1 <= level * (wanted + 1):
            more = min(max(len(null), _FIRST_CLOUDS), wanted - len(null))
            null = np.append(null, clouds.measure(statistic, more, rng, flat=True)[:, 0])
        return null


def _pieces(found: Partition, cuts: list[Gap]) -> Ints:
    """Return the piece of each cluster, when neighbours are joined across all other gaps."""
    pieces = np.arange(len(found.gaps) + 1)
    for gap in found.gaps:
        if gap not in cuts:
            pieces[pieces == pieces[gap.second]] = pieces[gap.first]
    return renumber(pieces)
