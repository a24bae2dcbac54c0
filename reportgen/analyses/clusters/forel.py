"""FOREL as published (Ptitsyn et al. 2006), from the distances alone.

For a set S of m points with centroid c and variance v, the mean of |j - c|² over S:

    v = sum of d(i, j)² over i and j in S / (2 m²)
    |x - c|² = mean of d(x, j)² over j in S - v

So one matrix product moves the spheres from all starts at once.
"""

from typing import Literal

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.stats.rows import squared_distances, unit_rows

Distance = Literal["euclidean", "correlation"]

_ROUNDING = 1e-9  # relative: a point this close to a sphere's surface is inside


def profile_squares(profiles: Floats, distance: Distance) -> Floats:
    """Return the squared distances between rows. For correlation, these are 2 (1 - r)."""
    if distance == "correlation":
        profiles = unit_rows(profiles)
    centred = profiles - profiles.mean(axis=0)
    squares = np.triu(squared_distances(centred, centred), 1)
    return squares + squares.T


def forel(
    squares: Floats,
    *,
    margin: float = 0.2,
    n_radii: int = 20,
    recompute_range: bool = True,
    min_fitness: float = 0.0,
) -> Ints:
    """Return each object's cluster, numbered in the order of removal.

    From every object and at every radius, a sphere moves to the centroid of what it holds until it
    gains no member. The sphere with the highest fitness, 1 / variance, is removed, and the search
    starts again. Objects that no sphere takes end as clusters of their own.

    Parameters
    ----------
    squares
        The symmetric matrix of squared distances.
    margin, n_radii
        The radii are evenly spaced between the smallest and largest distance, after this share of
        that range is cut from each end.
    recompute_range
        Whether the range is that of the objects which remain, or of them all.
    min_fitness
        The search ends when the best sphere is less fit than this.
    """
    labels = np.full(len(squares), -1)
    left, radii = np.arange(len(squares)), None
    while len(left) > 1:
        remaining = squares[np.ix_(left, left)]
        ranked = np.sort(remaining, axis=1)
        if radii is None or recompute_range:
            low, high = np.sqrt([ranked[:, 1].min(), ranked[:, -1].max()])
            radii = low + (high - low) * np.linspace(margin, 1 - margin, n_radii)
        members, variance = _fittest_sphere(remaining, ranked, radii)
        if not members.any() or variance * min_fitness > 1:
            break
        labels[left[members]] = labels.max() + 1
        left = left[~members]
    labels[left] = labels.max() + 1 + np.arange(len(left))
    return labels


def _fittest_sphere(squares: Floats, ranked: Floats, radii: Floats) -> tuple[Bools, float]:
    """Return the members and variance of the best sphere; no members if all hold one object.

    Spheres only gain members, so a walk is given up once its size alone rules it out.
    """
    floors = _least_variances(ranked) * (1 - _ROUNDING)
    best, least = np.zeros(len(squares), bool), np.inf
    for reach in radii**2 * (1 + _ROUNDING):
        largest = np.count_nonzero(floors < least)
        starts = ranked[:, 1] <= reach
        if largest < len(squares):
            starts &= ranked[:, largest] > reach
        spheres = squares[starts] <= reach
        while len(spheres):
            spheres = _distinct(spheres)
            sizes = spheres.sum(axis=1)
            hopeful = floors[sizes - 1] < least
            spheres, sizes = spheres[hopeful], sizes[hopeful]
            held = spheres.any(axis=0)
            means = (spheres[:, held] / sizes[:, None]) @ squares[held]
            variances = np.einsum("ij,ij->i", means, spheres) / (2 * sizes)
            grown = spheres | (means <= (reach + variances)[:, None])
            resting = grown.sum(axis=1) == sizes
            if (variances[resting] < least).any():
                winner = np.where(resting, variances, np.inf).argmin()
                best, least = spheres[winner], variances[winner]
            spheres = grown[~resting]
    return best, float(least)


def _least_variances(ranked: Floats) -> Floats:
    """Return, for sizes 1 to n, a variance that no set of that size or more can go below.

    A member's distances to the rest of a set of m sum to at least its m smallest.
    """
    sums = np.sort(np.cumsum(ranked, axis=1).T, axis=1)
    return np.tril(sums).sum(axis=1) / (2 * np.arange(1, len(ranked) + 1) ** 2)


def _distinct(spheres: Bools) -> Bools:
    packed = np.packbits(spheres, axis=1)
    _, first = np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True)
    return spheres[np.sort(first)]
