"""Labels that put things in groups, and sums and means over the groups."""

import numpy as np
from scipy import sparse

from reportgen.arrays import Floats, Ints


def renumber(labels: Ints) -> Ints:
    """Return the labels as 0, 1, ... in their order, with none unused."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def indicators(codes: Floats | Ints) -> Floats:
    """Return a column of zeros and ones for each code that occurs."""
    return (codes[:, None] == np.unique(codes)).astype(float)


def members_of(labels: Ints) -> Floats:
    """Return groups x points of ones and zeros: a row for each label from 0, used or not."""
    return (labels == np.arange(labels.max() + 1)[:, None]).astype(float)


def centroids_of(points: Floats, labels: Ints) -> Floats:
    """Return the mean row of each of a few groups, from points x axes, none missing."""
    return members_of(labels) @ points / np.bincount(labels)[:, None]


def group_sums(values: Floats, groups: Ints) -> Floats:
    """Return rows x groups: the sum of each row's values in each group of columns."""
    n = len(groups)
    indicator = sparse.csr_array((np.ones(n), (groups, np.arange(n))))
    return (indicator @ values.T).T


def group_means(values: Floats, groups: Ints) -> Floats:
    """Return rows x groups: the mean of the values present, or NaN."""
    present = ~np.isnan(values)
    if present.all():
        return group_sums(values, groups) / np.bincount(groups)
    with np.errstate(invalid="ignore"):
        return group_sums(np.where(present, values, 0), groups) / group_sums(1.0 * present, groups)
