"""How far apart clusters lie. The same data made the clusters, so none of this is a test."""

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.stats.groups import centroids_of, members_of
from reportgen.stats.rows import squared_distances


def centroid_tree(centroids: Floats) -> Floats:
    """Return the UPGMA tree on Euclidean distances, as SciPy's linkage matrix.

    Importing SciPy's own would take longer than the whole of this.
    """
    n = len(centroids)
    centred = centroids - centroids.mean(axis=0)
    distances = np.sqrt(squared_distances(centred, centred))
    np.fill_diagonal(distances, np.inf)
    nodes, sizes, tree = np.arange(n), np.ones(n), np.empty((n - 1, 4))
    for merge in range(n - 1):
        a, b = pair = list(divmod(distances.argmin(), n))
        tree[merge] = *sorted(nodes[pair]), distances[a, b], sizes[pair].sum()
        distances[a] = distances[:, a] = np.average(distances[pair], axis=0, weights=sizes[pair])
        distances[b] = distances[:, b] = np.inf
        nodes[a], sizes[a] = n + merge, sizes[pair].sum()
    return tree


def wilks_lambda(points: Floats, labels: Ints) -> float:
    """Return MANOVA's det(within) / det(total); NaN if the points are too few for their axes."""
    if len(points) - (labels.max() + 1) < points.shape[1]:
        return np.nan
    within, total = points - centroids_of(points, labels)[labels], points - points.mean(axis=0)
    return float(np.exp(np.subtract(*(np.linalg.slogdet(x.T @ x)[1] for x in (within, total)))))


def separations(points: Floats, labels: Ints) -> Floats:
    """Return the distances between centroids, each in pooled SDs along the line between the two."""
    centroids, sizes = centroids_of(points, labels), np.bincount(labels)
    along = (points - centroids[labels]) @ centroids.T
    along -= along[np.arange(len(points)), labels][:, None]
    squares = members_of(labels) @ along**2
    spread = np.sqrt((squares + squares.T) / np.maximum(sizes + sizes[:, None] - 2, 1))
    apart = squared_distances(centroids, centroids)
    return np.divide(apart, spread, out=np.full(apart.shape, np.inf), where=spread > 0)
