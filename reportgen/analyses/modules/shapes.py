"""What each group of genes does over the samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Ints

_MOST_STEPS = 1000
_CLOSE = 1e-10


@dataclass(frozen=True, eq=False)
class Shape:
    """One group's main pattern."""

    axis: Floats  # the first principal component, centred and of length one
    genes: Ints  # the most central first
    centrality: Floats  # their correlations with the axis
    mean_correlation: float

    @property
    def explained(self) -> float:
        return float(np.mean(np.square(self.centrality)))


def find_shape(members: Floats, genes: Ints) -> Shape:
    """Find the first component of the genes' profiles, by power iteration.

    That is quick where the component stands out.
    """
    total, n = members.sum(axis=0), len(genes)
    axis = members[0]
    for _ in range(_MOST_STEPS):
        before, axis = axis, members @ axis @ members
        axis /= np.linalg.norm(axis) or 1
        if np.abs(axis - before).max() < _CLOSE:
            break
    axis *= -1 if axis @ total < 0 else 1
    correlations = members @ axis
    order = np.argsort(-np.abs(correlations), kind="stable")
    mean = (total @ total - np.vecdot(members, members).sum()) / (n * (n - 1))
    return Shape(axis, genes[order], correlations[order], float(mean))


def correlations_at_like_level(profiles: Floats, shapes: Sequence[Shape], bins: Ints) -> Floats:
    """Return how well other genes of each group's expression level follow its axis, on average."""
    in_bin = np.eye(bins.max() + 1)[bins]
    sums, sizes = in_bin.T.astype(profiles.dtype) @ profiles, in_bin.sum(axis=0)
    means = np.zeros(len(shapes))
    for i, shape in enumerate(shapes):
        own = in_bin[shape.genes].sum(axis=0)
        totals, others = sums @ shape.axis - shape.centrality @ in_bin[shape.genes], sizes - own
        # A bin that the group fills shows no gene of that level that does not follow it.
        by_bin = np.where(others > 0, totals / np.maximum(others, 1), 1)
        means[i] = (by_bin - totals.sum() / max(others.sum(), 1)) @ own / own.sum()
    return means
