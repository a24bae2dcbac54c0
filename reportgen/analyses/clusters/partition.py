"""The default partitions of samples: FOREL spheres, merged upward.

The test for structure repeats all of this on hundreds of clouds, so it works on a few coordinates
and its cost is linear in the number of points.
"""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.stats.groups import centroids_of, members_of, renumber
from reportgen.stats.kernel import kernel
from reportgen.stats.rows import squared_distances

_STARTS = 8  # walks tried for each sphere
_RADIUS_QUANTILE = 0.1  # of the distances between points: the first radius
_RADIUS_GROWTH = 1.2
_MOST_SWEEPS = 30  # through the points, moving them between clusters
_ANCHORS = 200  # points whose distances give the radius and the silhouette


@dataclass(frozen=True, eq=False)
class Partitions:
    """Partitions of the same points, from coarse to fine."""

    levels: Ints  # levels x points; each row holds 0, 1, ... with none unused
    silhouettes: Floats  # the mean width at each level


def squares_between(centred: Floats, labels: Ints) -> float:
    """Return the sum of squares that the clusters explain."""
    return float(np.bincount(labels) @ (centroids_of(centred, labels) ** 2).sum(axis=1))


def smallest_cluster(n_points: int) -> int:
    """Return how many points a cluster needs: 2 in a small study, else 3 or a fiftieth."""
    return 2 if n_points < 20 else max(3, n_points // 50)


def fine_clusters(points: Floats, smallest: int) -> Ints:
    """Label each point by the nearest centre among FOREL spheres of `smallest` points or more.

    Spheres of one radius walk from a few starts. The fullest is removed, and so on; the radius
    grows whenever none is full enough.
    """
    ordered = points[np.argsort(points[:, 0], kind="stable")]
    squares = squared_distances(ordered[_spread(len(points), 2 * _STARTS)], ordered).ravel()
    rank = int(_RADIUS_QUANTILE * len(squares))
    # The floor lets the radius grow where many points coincide.
    reach = max(np.partition(squares, rank)[rank], 1e-4 * squares.max(), 1e-18)
    centres = np.zeros((len(points) + 1, points.shape[1]))
    found = _remove_spheres(
        ordered.T.copy(), reach, min(smallest, len(points)), centres, np.empty(len(points))
    )
    return renumber(squared_distances(points, centres[:found]).argmin(axis=1))


def merged_levels(points: Floats, most: int) -> Ints:
    """Return partitions of the rows of `points` into 2 to `most` clusters, as levels x points.

    Fine clusters are merged pair by pair by Ward's criterion. From `most` clusters down, single
    points move after each merge while that lowers the sum of squares (Hartigan's rule). A level
    with too small a cluster is passed over, and that cluster is the next to be merged. Merging
    can miss the best split in two, so the halves of the first axis are tried as a start too.
    """
    # Points move in their order along the first axis, so that their names play no part.
    order, smallest = np.argsort(points[:, 0], kind="stable"), smallest_cluster(len(points))
    points = points[order] - points.mean(axis=0)

    def merge(labels: Ints) -> Ints:
        levels, sizes = np.zeros((most + 1, len(points)), np.int64), np.bincount(labels) * 1.0
        _merge_upward(points, labels, centroids_of(points, labels), sizes, smallest, levels)
        return levels

    levels = merge(fine_clusters(points, smallest))
    halves = merge(renumber((points[:, 0] > 0).astype(np.int64)))[2]
    if squares_between(points, halves) > squares_between(points, levels[2]):
        levels[2] = halves
    filled = levels.any(axis=1)
    return levels[filled if filled.any() else [0]][:, np.argsort(order)]


def partition(points: Floats, subjects: Ints, most: int) -> Partitions:
    """Return the merged levels with their mean silhouette widths.

    Pairs of points that share a code in `subjects` play no part in the silhouette, since they are
    alike for that reason alone. A subject that has a cluster to itself gets the worst width, -1.
    """
    levels = merged_levels(points, most)
    anchors = np.argsort(points[:, 0], kind="stable")[_spread(len(points), _ANCHORS)]
    counted = (subjects[:, None] != subjects[anchors]).astype(float)
    distances = np.sqrt(squared_distances(points, points[anchors]))

    counts = levels.max(axis=1) + 1
    firsts = np.cumsum(counts) - counts
    members = np.vstack([members_of(labels) for labels in levels])
    own = (levels[:, anchors] + firsts[:, None], np.arange(len(anchors)))
    with np.errstate(invalid="ignore"):
        means = (members @ (distances * counted)) / (members @ counted)
        within = means[own]
        means[own] = np.nan
        nearest = np.fmin.reduceat(means, firsts, axis=0)
        widths = (nearest - within) / np.maximum(nearest, within)
    return Partitions(levels, np.nan_to_num(widths, nan=-1).mean(axis=1))


def _spread(n: int, most: int) -> Ints:
    """Return at most `most` positions, evenly spread over `n`."""
    taken = min(n, most)
    return (2 * np.arange(taken) + 1) * n // (2 * taken)


@kernel
def _measure(
    columns: Floats, n: int, centres: Floats, row: int | np.int64, squares: Floats
) -> None:
    """Set the squared distances from one centre to the first `n` points."""
    for i in range(n):
        squares[i] = 0.0
    for axis in range(len(columns)):
        at = centres[row, axis]
        for i in range(n):
            step = columns[axis, i] - at
            squares[i] += step * step


@kernel
def _remove_spheres(
    columns: Floats, reach: float, smallest: int, centres: Floats, squares: Floats
) -> int:
    """Write the spheres' centres in the order of their removal, and return how many there are.

    `reach` is the squared radius. The points that remain are kept at the front of `columns`, and
    the last row of `centres` is the one that walks.
    """
    n_axes, left = columns.shape
    walker, found = left, np.int64(0)  # a literal 0 would compile `_measure` twice
    while left >= smallest:
        fullest = 0
        starts = _STARTS if left > _STARTS else left
        for start in range(starts):
            for axis in range(n_axes):
                centres[walker, axis] = columns[axis, (2 * start + 1) * left // (2 * starts)]
            held = 0
            while True:
                _measure(columns, left, centres, walker, squares)
                inside = 0
                for i in range(left):
                    inside += squares[i] <= reach
                if inside <= held:
                    break
                held = inside
                for axis in range(n_axes):
                    if held > fullest:
                        centres[found, axis] = centres[walker, axis]
                    total = 0.0
                    for i in range(left):
                        total += columns[axis, i] * (squares[i] <= reach)
                    centres[walker, axis] = total / held
                if held > fullest:
                    fullest = held
        if fullest < smallest:
            reach *= _RADIUS_GROWTH * _RADIUS_GROWTH
            continue
        _measure(columns, left, centres, found, squares)
        kept = 0
        for i in range(left):
            for axis in range(n_axes):
                columns[axis, kept] = columns[axis, i]
            kept += squares[i] > reach
        left = kept
        found += 1
    return int(found)


@kernel
def _ward_cost(a: Floats, row_a: int, size_a: float, b: Floats, row_b: int, size_b: float) -> float:
    """Return how much the sum of squares grows when two clusters are merged."""
    square = 0.0
    for axis in range(a.shape[1]):
        step = a[row_a, axis] - b[row_b, axis]
        square += step * step
    return square * size_a * size_b / (size_a + size_b)


@kernel
def _merge_upward(
    points: Floats, labels: Ints, centroids: Floats, sizes: Floats, smallest: int, levels: Ints
) -> None:
    """Fill row k of `levels` with the partition into k clusters, where there is one."""
    n, n_axes = points.shape
    for k in range(len(sizes), 1, -1):
        sweeps, moved = 0, k < len(levels)
        while moved and sweeps < _MOST_SWEEPS:
            sweeps, moved = sweeps + 1, False
            for i in range(n):
                old = new = labels[i]
                if sizes[old] == 1:
                    continue
                # To merge with a weight of -1 is to leave: the cost is minus what that saves.
                least = -_ward_cost(points, i, -1.0, centroids, old, sizes[old])
                for other in range(k):
                    cost = _ward_cost(points, i, 1.0, centroids, other, sizes[other])
                    if other != old and cost < least:
                        least, new = cost, other
                if new != old:
                    labels[i], moved = new, True
                    sizes[old] -= 1
                    sizes[new] += 1
                    for axis in range(n_axes):
                        at = points[i, axis]
                        centroids[old, axis] -= (at - centroids[old, axis]) / sizes[old]
                        centroids[new, axis] += (at - centroids[new, axis]) / sizes[new]

        small = -1
        # The last two clusters stand however small one is, so that there is always a partition.
        if 2 < k < len(levels):
            for a in range(k):
                if sizes[a] < smallest:
                    small = a
        least, gone, into = np.inf, 1, 0
        for a in range(k):
            for b in range(a):
                cost = _ward_cost(centroids, a, sizes[a], centroids, b, sizes[b])
                if cost < least and (small < 0 or small in (a, b)):
                    least, gone, into = cost, a, b

        for i in range(n):
            if small < 0 and k < len(levels):
                levels[k, i] = labels[i]
            if labels[i] == gone:
                labels[i] = into
            elif labels[i] == k - 1:
                labels[i] = gone
        sizes[into] += sizes[gone]
        for axis in range(n_axes):
            step = centroids[gone, axis] - centroids[into, axis]
            centroids[into, axis] += step * sizes[gone] / sizes[into]
            centroids[gone, axis] = centroids[k - 1, axis]
        sizes[gone] = sizes[k - 1]
