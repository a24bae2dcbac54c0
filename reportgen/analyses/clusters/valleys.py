"""Evidence that points thin out between neighbouring clusters, and how many clusters to keep."""

from dataclasses import dataclass

import numpy as np

from reportgen.analyses.clusters.partition import merged_levels, silhouettes
from reportgen.analyses.clusters.separability import separations
from reportgen.arrays import Floats, Ints

FEWEST_SUBJECTS = 3  # on each side of a gap: fewer are stray points, not a group
_TAIL = 8  # one point in so many, at the far side of a cluster, is left out of its core
# Peeling a few points off a cluster often raises the silhouette a little. This share of it is about
# one standard error in a study of a hundred samples.
_NEAR_BEST = 0.05
_CLEAR_GAP = 4.0  # a score that about one flat cloud in twenty reaches
DISTINCT = 0.5  # a silhouette that shows "a reasonable structure" (Kaufman and Rousseeuw 1990)


@dataclass(frozen=True)
class Gap:
    """What lies between two neighbouring clusters."""

    first: int
    second: int
    separation: float  # see `separations`
    score: float  # see `gap_scores`
    testable: bool  # both sides have enough subjects


@dataclass(frozen=True, eq=False)
class Partition:
    """Clusters of some points, and the gaps that link them."""

    labels: Ints
    gaps: list[Gap]

    @property
    def testable(self) -> bool:
        return any(gap.testable for gap in self.gaps)

    @property
    def mostly_testable(self) -> bool:
        return 2 * sum(gap.testable for gap in self.gaps) >= len(self.gaps)

    @property
    def widest(self) -> float:
        return max((gap.score for gap in self.gaps), default=0.0)


def best_partitions(clouds: Floats, subjects: Ints, most: int) -> list[Partition]:
    """Return for each cloud of a stack its coarsest level whose silhouette is about the highest.

    A finer level is preferred if its silhouette is higher and all its clusters have clear gaps
    between them. Replicates in twos make a fine level whose gaps mostly cannot be tested: that
    gives way to a coarser one that is distinct too, and can be. `subjects` is clouds x points, or
    one row for all clouds.
    """
    subjects, levels = np.broadcast_to(subjects, clouds.shape[:2]), merged_levels(clouds, most)
    widths = silhouettes(clouds, subjects, levels)
    highest = np.fmax.reduce(widths, axis=1, keepdims=True, initial=-1)
    usual = np.argmax(widths >= highest - _NEAR_BEST * abs(highest), axis=1, keepdims=True)
    beyond = np.arange(widths.shape[1]) - usual
    finer, coarser = (
        widths > np.take_along_axis(widths, usual, 1),
        (beyond < 0) & (widths >= DISTINCT),
    )
    cloud, level = np.nonzero(finer | coarser | (beyond == 0))
    labels = levels.labels[cloud, level]
    best: dict[int, Partition] = {}
    found = map(Partition, labels, find_gaps(clouds[cloud], labels, subjects[cloud]))
    # From coarse to fine, so that each candidate meets the one that it may replace.
    for i, step, candidate in zip(cloud.tolist(), beyond[cloud, level], found, strict=True):
        if step > 0:
            better = all(gap.score >= _CLEAR_GAP for gap in candidate.gaps)
        else:
            better = i not in best or candidate.mostly_testable or not best[i].mostly_testable
        if better:
            best[i] = candidate
    return list(best.values())


def find_gaps(clouds: Floats, labels: Ints, subjects: Ints) -> list[list[Gap]]:
    """Score in each cloud the gaps between neighbours: the least separated pairs that link all.

    Each pair of clusters is seen along the line between their centroids. A subject counts once in
    a cluster, at the mean of its points there.
    """
    members = 1.0 * (labels[:, None] == np.arange(labels.max() + 1)[:, None])
    centroids = members @ clouds / np.maximum(members.sum(axis=2, keepdims=True), 1)
    apart = separations(clouds, members, centroids)
    trees = (_spanning_tree(*tree) for tree in zip(apart.tolist(), labels.max(axis=1), strict=True))
    edges = [(i, *edge) for i, tree in enumerate(trees) for edge in tree]
    cloud, first, second = np.array(edges, np.int64).reshape(-1, 3).T
    along = np.einsum(
        "epa,ea->ep", clouds[cloud], centroids[cloud, second] - centroids[cloud, first]
    )
    sides = [_by_subject(along, members[cloud, side], subjects[cloud]) for side in (first, second)]
    testable = np.isfinite(sides).sum(axis=2).min(axis=0) >= FEWEST_SUBJECTS
    scores = np.zeros(len(edges))
    scores[testable] = gap_scores(*(side[testable] for side in sides))
    gaps: list[list[Gap]] = [[] for _ in clouds]
    for (i, a, b), score, enough in zip(edges, scores.tolist(), testable.tolist(), strict=True):
        gaps[i].append(Gap(a, b, apart[i, a, b], score, enough))
    return gaps


def gap_scores(left: Floats, right: Floats) -> Floats:
    """Return for each row the evidence that a valley is thinner than the clusters on both sides.

    The valley runs from the i-th last value on the left to the i-th first on the right, and each
    core from there to the cluster's outer tail. For each core, the log likelihood ratio compares
    two densities of points with a single one; it is 0 unless the core is the denser. The score is
    the weaker side's ratio, for the best i. A single mode has no valley, however skewed it is, and
    a flat density comes closest to having one. Rows are padded with NaN.
    """
    n_left, n_right = np.isfinite([left, right]).sum(axis=2, keepdims=True)
    values, row = np.sort(np.hstack([left, right])), np.arange(len(left))[:, None]
    fewer, last = np.minimum(n_left, n_right), n_left + n_right - 1
    deepest = fewer // 3 - (fewer == FEWEST_SUBJECTS)
    depth = np.minimum(np.arange(deepest.max(initial=0) + 1), deepest)
    inner = np.array([n_left - 1 - depth, n_left + depth])
    outer = np.array([n_left // _TAIL, last - n_right // _TAIL])
    tie, edges = 1e-6 * (values[row, last] - values[:, :1]), values[row, inner]
    core_steps, core_width = np.abs(outer - inner), np.abs(values[row, outer] - edges) + tie
    valley_steps, valley_width = 2 * depth + 1, edges[1] - edges[0] + tie
    overall = (core_steps + valley_steps) / (core_width + valley_width)
    core, valley = core_steps / core_width / overall, valley_steps / valley_width / overall
    ratio = core_steps * np.log(core) + valley_steps * np.log(valley)
    return np.where(core > 1, ratio, 0).min(axis=0).max(axis=1)


def _by_subject(values: Floats, members: Floats, subjects: Ints) -> Floats:
    """Return rows x subjects: the mean value of the members, or NaN."""
    width = subjects.max(initial=0) + 1
    cells = (subjects + width * np.arange(len(values))[:, None]).ravel()
    sums, counts = (
        np.bincount(cells, weights.ravel(), len(values) * width).reshape(-1, width)
        for weights in (values * members, members)
    )
    return sums / np.where(counts > 0, counts, np.nan)


def _spanning_tree(lengths: list[list[float]], last: int) -> list[tuple[int, int]]:
    """Return the edges of the minimum spanning tree of nodes 0 to `last`, by Prim's algorithm."""
    nearest, edges = {node: (lengths[0][node], 0, node) for node in range(1, last + 1)}, []
    while nearest:
        _, old, new = min(nearest.values())
        del nearest[new]
        nearest = {node: min(way, (lengths[new][node], new, node)) for node, way in nearest.items()}
        edges.append((min(old, new), max(old, new)))
    return edges
