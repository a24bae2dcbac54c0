"""Evidence that points thin out between neighbouring clusters, and how many clusters to keep."""

from dataclasses import dataclass

import numpy as np

from reportgen.analyses.clusters.partition import partition
from reportgen.analyses.clusters.separability import separations
from reportgen.arrays import Floats, Ints
from reportgen.stats.groups import centroids_of

FEWEST_SUBJECTS = 3  # on each side of a gap: fewer are stray points, not a group
_TAIL = 8  # one point in so many, at the far side of a cluster, is left out of its core
# Peeling a few points off a cluster often raises the silhouette a little. This share of it is about
# one standard error in a study of a hundred samples.
_NEAR_BEST = 0.05
_CLEAR_GAP = 4.0  # a score that about one flat cloud in twenty reaches


@dataclass(frozen=True)
class Gap:
    """What lies between two neighbouring clusters."""

    first: int
    second: int
    separation: float  # see `separations`
    score: float  # see `gap_score`


def best_labels(points: Floats, subjects: Ints, most: int) -> Ints:
    """Return the labels of the coarsest level whose silhouette is about as high as any.

    A finer level is preferred if its silhouette is higher and all its clusters have clear gaps
    between them.
    """
    found = partition(points, subjects, most)
    widths = found.silhouettes
    coarsest = int(np.argmax(widths >= widths.max() - _NEAR_BEST * abs(widths.max())))
    for labels in found.levels[widths > widths[coarsest]][::-1]:
        if all(gap.score >= _CLEAR_GAP for gap in find_gaps(points, labels, subjects)):
            return labels
    return found.levels[coarsest]


def find_gaps(points: Floats, labels: Ints, subjects: Ints) -> list[Gap]:
    """Score the gaps between neighbours: the least separated pairs that link all clusters.

    Each pair of clusters is seen along the line between their centroids. A subject counts once in
    a cluster, at the mean of its points there.
    """
    centroids, apart = centroids_of(points, labels), separations(points, labels)
    gaps = []
    for first, second in _spanning_tree(apart.tolist()):
        along = points @ (centroids[second] - centroids[first])
        sides = [_by_subject(along[labels == c], subjects[labels == c]) for c in (first, second)]
        gaps.append(Gap(first, second, apart[first, second], gap_score(*sides)))
    return gaps


def gap_score(left: Floats, right: Floats) -> float:
    """Return the evidence that a valley is thinner than the clusters on both of its sides.

    The valley runs from the i-th last value on the left to the i-th first on the right, and each
    core from there to the cluster's outer tail. For each core, the log likelihood ratio compares
    two densities of points with a single one; it is 0 unless the core is the denser. The score is
    the weaker side's ratio, for the best i. A single mode has no valley, however skewed it is, and
    a flat density comes closest to having one.
    """
    fewer = min(len(left), len(right))
    if fewer < FEWEST_SUBJECTS:
        return 0.0
    values = np.sort(np.concatenate([left, right]))
    depth = np.arange(fewer // 3 + (fewer > FEWEST_SUBJECTS))
    inner = np.array([len(left) - 1 - depth, len(left) + depth])
    outer = np.array([[len(left) // _TAIL], [len(values) - 1 - len(right) // _TAIL]])
    tie = 1e-6 * (values[-1] - values[0])
    core_steps, core_width = np.abs(outer - inner), np.abs(values[outer] - values[inner]) + tie
    valley_steps, valley_width = 2 * depth + 1, values[inner[1]] - values[inner[0]] + tie
    overall = (core_steps + valley_steps) / (core_width + valley_width)
    core, valley = core_steps / core_width / overall, valley_steps / valley_width / overall
    ratio = core_steps * np.log(core) + valley_steps * np.log(valley)
    return float(np.where(core > 1, ratio, 0).min(axis=0).max())


def _by_subject(values: Floats, subjects: Ints) -> Floats:
    counts = np.bincount(subjects)
    return np.bincount(subjects, values)[counts > 0] / counts[counts > 0]


def _spanning_tree(lengths: list[list[float]]) -> list[tuple[int, int]]:
    """Return the edges of the minimum spanning tree, by Prim's algorithm."""
    reached, waiting, edges = [0], list(range(1, len(lengths))), []
    while waiting:
        _, old, new = min((lengths[a][b], a, b) for a in reached for b in waiting)
        waiting.remove(new)
        reached.append(new)
        edges.append((min(old, new), max(old, new)))
    return edges
