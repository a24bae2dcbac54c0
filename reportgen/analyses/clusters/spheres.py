"""FOREL spheres, from which the default partitions start.

The test for structure repeats this on hundreds of clouds, so it works on a few coordinates and its
cost is linear in the number of points. A stack of clouds is clouds x points x axes.
"""

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.stats.kernel import kernel

_STARTS = 8  # walks tried for each sphere
_RADIUS_QUANTILE = 0.1  # of the distances between points: the first radius
_RADIUS_GROWTH = 1.2


def fine_clusters(clouds: Floats, smallest: int) -> Ints:
    """Label each point by the nearest centre among FOREL spheres of `smallest` points or more.

    Spheres of one radius walk from a few starts. The fullest is removed, and so on; the radius
    grows whenever none is full enough. Each cloud's labels are 0, 1, ... with none unused.
    """
    n_clouds, n, n_axes = clouds.shape
    each, smallest = np.arange(n_clouds)[:, None], min(smallest, n)
    ordered = clouds[each, along_first_axis(clouds)]
    squares = stacked_squares(ordered[:, evenly(n, 2 * _STARTS)], ordered).reshape(n_clouds, -1)
    rank = int(_RADIUS_QUANTILE * squares.shape[1])
    # The floor lets the radius grow where many points coincide.
    floors = np.maximum(1e-4 * squares.max(axis=1), 1e-18)
    reaches = np.maximum(np.partition(squares, rank)[:, rank], floors)
    centres, scratch = np.zeros((n_clouds, n // smallest + 2, n_axes)), np.empty((1, n))
    work = zip(ordered.transpose(0, 2, 1).copy(), reaches, centres, strict=True)
    found = np.array([_remove_spheres(*cloud, smallest, scratch) for cloud in work])
    squares = stacked_squares(centres[:, : found.max()], clouds)
    squares[np.arange(found.max()) >= found[:, None]] = np.inf
    nearest, used = squares.argmin(axis=1), np.zeros(squares.shape[:2], np.int64)
    used[each, nearest] = 1
    return used.cumsum(axis=1)[each, nearest] - 1


def along_first_axis(clouds: Floats) -> Ints:
    """Return the order in which points are taken, so that their names play no part."""
    return np.argsort(clouds[..., 0], axis=1, kind="stable")


def evenly(n: int, most: int) -> Ints:
    """Return at most `most` positions, evenly spread over `n`."""
    taken = min(n, most)
    return (2 * np.arange(taken) + 1) * n // (2 * taken)


def stacked_squares(first: Floats, second: Floats) -> Floats:
    """Return the squared distances between the points of two stacks, cloud by cloud."""
    # With their squared lengths as further axes, one product gives the whole of it.
    a, b = (np.einsum("cpa,cpa->cp", stack, stack)[..., None] for stack in (first, second))
    left = np.concatenate([-2 * first, a, np.ones_like(a)], axis=2)
    squares = left @ np.concatenate([second, np.ones_like(b), b], axis=2).transpose(0, 2, 1)
    return np.abs(squares, out=squares)


@kernel
def measure(
    columns: Floats, first: int, n: int, centres: Floats, row: int, squares: Floats, into: int
) -> None:
    """Write in row `into` of `squares` how far `n` points from `first` on lie from one centre."""
    for i in range(n):
        squares[into, i] = 0.0
    for axis in range(len(columns)):
        at = centres[row, axis]
        for i in range(n):
            # An unsigned position cannot count from the end, which lets the loop run on vectors.
            step = columns[axis, np.uint64(first + i)] - at
            squares[into, i] += step * step


@kernel
def _remove_spheres(
    columns: Floats, reach: float, centres: Floats, smallest: int, squares: Floats
) -> int:
    """Write the spheres' centres in the order of their removal, and return how many there are.

    `reach` is the squared radius. The points that remain are kept at the front of `columns`, and
    the last row of `centres` is the one that walks.
    """
    n_axes, left = columns.shape
    walker = len(centres) - 1
    found = zero = walker - walker  # a literal 0 would compile `measure` again
    while left >= smallest:
        fullest = 0
        starts = _STARTS if left > _STARTS else left
        for start in range(starts):
            for axis in range(n_axes):
                centres[walker, axis] = columns[axis, (2 * start + 1) * left // (2 * starts)]
            held = 0
            while True:
                measure(columns, zero, left, centres, walker, squares, zero)
                inside = 0
                for i in range(left):
                    inside += squares[0, i] <= reach
                if inside <= held:
                    break
                held = inside
                for axis in range(n_axes):
                    if held > fullest:
                        centres[found, axis] = centres[walker, axis]
                    centres[walker, axis] = 0.0
                for i in range(left):
                    if squares[0, i] <= reach:
                        for axis in range(n_axes):
                            centres[walker, axis] += columns[axis, i]
                for axis in range(n_axes):
                    centres[walker, axis] /= held
                if held > fullest:
                    fullest = held
        if fullest < smallest:
            reach *= _RADIUS_GROWTH * _RADIUS_GROWTH
            continue
        measure(columns, zero, left, centres, found, squares, zero)
        kept = 0
        for i in range(left):
            for axis in range(n_axes):
                columns[axis, kept] = columns[axis, i]
            kept += squares[0, i] > reach
        left = kept
        found += 1
    return found
