"""The main line of variation: an arch through the centroids of the clusters."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.stats.groups import centroids_of, renumber
from reportgen.stats.rows import squared_distances

_FEWEST_FOR_ARCH = 4  # a parabola fits any three centroids
# Height over span. Between two distant groups, a free parabola swings far out through empty space.
_HIGHEST_ARCH = 0.2
_PIECES = 200


@dataclass(frozen=True, eq=False)
class MainLine:
    """A curve, and the place of each point along it."""

    curve: Floats  # its corners x axes
    position: Floats  # from 0 to 1


def main_line(points: Floats, labels: Ints, typical: Bools) -> MainLine:
    """Fit the other axes of the centroids as parabolas in the first, weighting each by its size.

    A point's position is the length of the curve up to the nearest place on it. Only `typical`
    points shape the curve and set the ends of the scale; others may be moved to its ends.
    """
    shaping = renumber(labels[typical])
    centroids, sizes = centroids_of(points[typical], shaping), np.bincount(shaping)
    along = np.linspace(points[typical, 0].min(), points[typical, 0].max(), _PIECES + 1)
    curve = np.zeros((len(along), points.shape[1]))
    if len(sizes) >= _FEWEST_FOR_ARCH:
        weights = np.sqrt(sizes)[:, None]
        powers, targets = np.vander(centroids[:, 0], 3) * weights, centroids * weights
        bend = np.linalg.lstsq(powers, targets)[0][:1]
        bend /= max(1, np.linalg.norm(bend) * np.ptp(along) / 4 / _HIGHEST_ARCH)
        straight = np.linalg.lstsq(powers[:, 1:], targets - powers[:, :1] @ bend)[0]
        curve = np.vander(along, 3) @ np.vstack([bend, straight])
    curve[:, 0] = along

    steps = np.diff(curve, axis=0)
    lengths, middles = np.linalg.norm(steps, axis=1), curve[:-1] + steps / 2
    piece = squared_distances(points, middles).argmin(axis=1)
    # The first and last pieces run on, so that points beyond the ends keep their order.
    beyond = np.einsum("ij,ij->i", points - curve[piece], steps[piece]) / lengths[piece]
    reached = (np.cumsum(lengths) - lengths)[piece] + beyond
    low, high = reached[typical].min(), reached[typical].max()
    return MainLine(curve, np.clip((reached - low) / (high - low), 0, 1))
