"""How far apart clusters lie. The same data made the clusters, so none of this is a test."""

import numpy as np

from reportgen.analyses.clusters.spheres import stacked_squares
from reportgen.arrays import Floats, Ints
from reportgen.stats.groups import centroids_of


def wilks_lambda(points: Floats, labels: Ints) -> float:
    """Return MANOVA's det(within) / det(total); NaN if the points are too few for their axes."""
    if len(points) - (labels.max() + 1) < points.shape[1]:
        return np.nan
    within, total = points - centroids_of(points, labels)[labels], points - points.mean(axis=0)
    return float(np.exp(np.subtract(*(np.linalg.slogdet(x.T @ x)[1] for x in (within, total)))))


def separations(clouds: Floats, members: Floats, centroids: Floats) -> Floats:
    """Return the distances between centroids, each in pooled SDs along the line between the two.

    Each argument is a stack, and `members` is clouds x clusters x points.
    """
    sizes, own = members.sum(axis=2, keepdims=True), members.transpose(0, 2, 1)
    along = (clouds - own @ centroids) @ centroids.transpose(0, 2, 1)
    along -= (along * own).sum(axis=2, keepdims=True)
    squares, freedom = members @ along**2, sizes + sizes.transpose(0, 2, 1) - 2
    spread = np.sqrt((squares + squares.transpose(0, 2, 1)) / np.maximum(freedom, 1))
    apart = stacked_squares(centroids, centroids)
    return np.divide(apart, spread, out=np.full(apart.shape, np.inf), where=spread > 0)
