"""The default partitions: FOREL spheres, merged upward, for a stack of clouds at once."""

from dataclasses import dataclass

import numpy as np

from reportgen.analyses.clusters.spheres import (
    along_first_axis,
    evenly,
    fine_clusters,
    measure,
    stacked_squares,
)
from reportgen.arrays import Floats, Ints
from reportgen.parallel import blocks
from reportgen.stats.kernel import kernel

_ANCHORS = 200  # points whose distances give the silhouette
_MOST_SWEEPS = 30  # through the points, moving them between clusters
_CELLS_AT_ONCE = 200_000  # of distances and members: they then stay in the cache
_WINDOW = 128  # points whose distances to the centroids are measured together


@dataclass(frozen=True, eq=False)
class Levels:
    """Partitions of each cloud into 2, 3, ... clusters."""

    labels: Ints  # clouds x levels x points: 0, 1, ... with none unused
    explained: Floats  # clouds x levels: the sum of squares between clusters; NaN for no partition


def smallest_cluster(n_points: int) -> int:
    """Return how many points a cluster needs: 2 in a small study, else 3 or a fiftieth."""
    return 2 if n_points < 20 else max(3, n_points // 50)


def stacks(n_clouds: int, n_points: int) -> list[slice]:
    """Cut so many clouds into the stacks that are partitioned together."""
    cells = n_points * (min(n_points, _ANCHORS) + 50)
    return blocks(n_clouds, int(np.clip(_CELLS_AT_ONCE // cells, 1, 100)))


def merged_levels(clouds: Floats, most: int) -> Levels:
    """Return partitions into 2 to `most` clusters, or as many as the points are enough for.

    Fine clusters are merged pair by pair by Ward's criterion. From `most` clusters down, single
    points move after each merge while that lowers the sum of squares (Hartigan's rule). A level
    with too small a cluster is passed over, and that cluster is the next to be merged. Merging
    can miss the best split in two, so the halves of the first axis are tried as a start too.
    """
    n_clouds, n, _ = clouds.shape
    each, order, smallest = np.arange(n_clouds), along_first_axis(clouds), smallest_cluster(n)
    points = clouds[each[:, None], order] - clouds.mean(axis=1, keepdims=True)
    starts = fine_clusters(points, smallest), (points[..., 0] > 0).astype(np.int64)
    most = min(most, max(2, n // smallest))
    labels = np.zeros((n_clouds, most + 1, n), np.int64)
    explained = np.full((n_clouds, most + 1), -1.0)
    columns, scratch = points.transpose(0, 2, 1).copy(), np.empty((most + 2, _WINDOW))
    for start in starts:
        counts = start.max(axis=1) + 1
        members = 1.0 * (start[:, None] == np.arange(counts.max())[:, None])
        sizes = members.sum(axis=2)
        centroids = members @ points / np.maximum(sizes, 1)[..., None]
        for i in np.flatnonzero(sizes[:, 0]):
            state = start[i], centroids[i], sizes[i, : counts[i]]
            _merge_upward(columns[i], *state, smallest, labels[i], explained[i], scratch)
    as_given = np.take_along_axis(labels[:, 2:], np.argsort(order)[:, None], axis=2)
    return Levels(as_given, np.where(explained < 0, np.nan, explained)[:, 2:])


def silhouettes(clouds: Floats, subjects: Ints, levels: Levels) -> Floats:
    """Return the mean silhouette width, clouds x levels; NaN where there is no partition.

    Pairs of points that share a code in `subjects` (clouds x points) play no part, since they are
    alike for that reason alone. A subject that has a cluster to itself gets the worst width, -1.
    """
    n_clouds, n_levels, n = levels.labels.shape
    each = np.arange(n_clouds)[:, None]
    anchors = along_first_axis(clouds)[:, evenly(n, _ANCHORS)]
    distances = np.sqrt(stacked_squares(clouds, clouds[each, anchors]), dtype=np.float32)

    # One row for each cluster of each level.
    counts = np.arange(n_levels) + 2
    firsts = np.cumsum(counts) - counts
    rows = levels.labels + firsts[:, None]
    members = np.zeros((n_clouds, counts.sum(), n), np.float32)
    np.put_along_axis(members, rows, 1, axis=1)
    own = np.take_along_axis(rows, anchors[:, None], axis=2)
    if np.diff(np.sort(subjects)).all():
        others = members.sum(axis=2, keepdims=True)
        others = others - np.take_along_axis(members, anchors[:, None], axis=2)
    else:
        counted = (subjects[:, :, None] != subjects[each, anchors][:, None]).astype(np.float32)
        others, distances = members @ counted, distances * counted
    means = members @ distances / np.where(others > 0, others, np.nan)
    within = np.take_along_axis(means, own, axis=1)
    np.put_along_axis(means, own, np.nan, axis=1)
    nearest = np.fmin.reduceat(means, firsts, axis=1)
    with np.errstate(invalid="ignore"):
        widths = np.fmax((nearest - within) / np.maximum(nearest, within), -1).mean(axis=2)
    return np.where(np.isnan(levels.explained), np.nan, widths)


@kernel
def _merge_upward(
    columns: Floats,
    labels: Ints,
    centroids: Floats,
    sizes: Floats,
    smallest: int,
    levels: Ints,
    explained: Floats,
    costs: Floats,
) -> None:
    """Put in row k of `levels` the partition into k clusters, if it explains more than is there.

    For a window of points, `costs` holds what each would add to the sum of squares of each other
    cluster. Two more rows hold what it adds to its own, and the least of the others.
    """
    n_axes, n = columns.shape
    own, best = len(costs) - 2, len(costs) - 1
    for k in range(len(sizes), 1, -1):
        # The points are settled once all of them in a row have stayed.
        sweeps, stayed = 0, 0 if k < len(levels) else n
        i = old = new = 0
        while stayed < n and sweeps < _MOST_SWEEPS:
            first = i - i % _WINDOW
            width = _WINDOW if first + _WINDOW < n else n - first
            for j in range(width):
                costs[best, j] = np.inf
            for a in range(k):
                # Numba is slow to compile `in`.
                if i == first or a == old or a == new:  # noqa: SIM109
                    measure(columns, first, width, centroids, a, costs, a)
                    joining = sizes[a] / (sizes[a] + 1)
                    leaving = sizes[a] / (sizes[a] - 1) if sizes[a] > 1 else 0.0
                    for j in range(width):
                        square, held = costs[a, j], costs[own, j]
                        inside = labels[np.uint64(first + j)] == a
                        costs[own, j] = square * leaving if inside else held
                        costs[a, j] = np.inf if inside else square * joining
                for j in range(width):
                    cost, least = costs[a, j], costs[best, j]
                    costs[best, j] = cost if cost < least else least
            for j in range(i - first, width):
                i, stayed = i + 1, stayed + 1
                if costs[best, j] < costs[own, j]:
                    old, new, stayed = labels[i - 1], 0, 0
                    while costs[new, j] > costs[best, j]:
                        new += 1
                    labels[i - 1] = new
                    sizes[old] -= 1
                    sizes[new] += 1
                    for axis in range(n_axes):
                        at = columns[axis, i - 1]
                        centroids[old, axis] -= (at - centroids[old, axis]) / sizes[old]
                        centroids[new, axis] += (at - centroids[new, axis]) / sizes[new]
                    break
            if i == n:
                i, sweeps = 0, sweeps + 1

        small, between = -1, 0.0
        for a in range(k):
            # The last two clusters stand however small one is, so that there is always a partition.
            if 2 < k < len(levels) and sizes[a] < smallest:
                small = a
            for axis in range(n_axes):
                between += sizes[a] * centroids[a, axis] * centroids[a, axis]
        least, gone, into = np.inf, 1, 0
        for a in range(k):
            for b in range(a):
                cost = 0.0
                for axis in range(n_axes):
                    step = centroids[a, axis] - centroids[b, axis]
                    cost += step * step
                cost *= sizes[a] * sizes[b] / (sizes[a] + sizes[b])
                if cost < least and (small < 0 or small == a or small == b):  # noqa: SIM109
                    least, gone, into = cost, a, b

        better = small < 0 and k < len(levels) and between > explained[k]
        if better:
            explained[k] = between
        for point in range(n):
            if better:
                levels[k, point] = labels[point]
            if labels[point] == gone:
                labels[point] = into
            elif labels[point] == k - 1:
                labels[point] = gone
        sizes[into] += sizes[gone]
        for axis in range(n_axes):
            step = centroids[gone, axis] - centroids[into, axis]
            centroids[into, axis] += step * sizes[gone] / sizes[into]
            centroids[gone, axis] = centroids[k - 1, axis]
        sizes[gone] = sizes[k - 1]
