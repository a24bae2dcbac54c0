"""How columns divide the samples. A partition gives each sample a group: 0, 1, ..."""

import numpy as np

from reportgen.arrays import Ints


def joint(first: Ints, *others: Ints) -> Ints:
    """Return the groups of samples that agree in all the codes; -1 is a code like any other."""
    groups = np.unique(first, return_inverse=True)[1]
    for other in others:
        groups = np.unique(groups * (other.max() + 2) + other + 1, return_inverse=True)[1]
    return groups


def with_missing_apart(codes: Ints) -> Ints:
    """Give each sample whose code is -1 a group of its own."""
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)


def n_groups(*codes: Ints) -> int:
    return int(joint(*codes).max()) + 1


def nests(fine: Ints, coarse: Ints) -> bool:
    """Tell whether each group of `fine` lies within one of `coarse`."""
    return n_groups(fine, coarse) == n_groups(fine)


def coincide(one: Ints, other: Ints) -> bool:
    return n_groups(one) == n_groups(other) == n_groups(one, other)


def varies_within(column: Ints, groups: Ints) -> bool:
    """Tell whether `column` differs within most of the groups that have several samples."""
    first_samples = np.unique(joint(groups, column), return_index=True)[1]
    n_values = np.bincount(groups[first_samples])[np.bincount(groups) > 1]
    return bool(n_values.size and np.mean(n_values > 1) >= 0.75)
