"""What counts once in a test, when a subject may give several samples."""

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.stats.groups import group_means


class Units:
    """The samples that have a value of one variable, pooled where subject and value are the same.

    So a variable that is constant within subjects has one unit a subject, tumour and normal pairs
    have two, and technical replicates add none. Units are sorted by subject.
    """

    def __init__(self, values: Floats, subjects: Ints) -> None:
        self._known = ~np.isnan(values)
        levels, codes = np.unique(values[self._known], return_inverse=True)
        keys = subjects[self._known] * len(levels) + codes
        _, first, self._unit = np.unique(keys, return_index=True, return_inverse=True)
        self.values = values[self._known][first]
        _, self._subject, self._sizes = np.unique(
            subjects[self._known][first], return_inverse=True, return_counts=True
        )
        self._repeated = self._sizes[self._subject] > 1

    @property
    def n_subjects(self) -> int:
        return len(self._sizes)

    @property
    def vary_within_subjects(self) -> bool:
        return bool(self._repeated.any())

    @property
    def blocks(self) -> Ints:
        """The block of each row of `split`: 0 for the means, then one for each subject."""
        return np.append(np.zeros(self.n_subjects, int), self._subject[self._repeated] + 1)

    def means(self, by_sample: Floats) -> Floats:
        """Average the rows of samples x columns over each unit."""
        return _row_means(by_sample[self._known], self._unit)

    def split(self, by_unit: Floats) -> Floats:
        """Return the subjects' centred means, and below them the units' departures from these.

        The departures are scaled so that every subject has the same weight in sums of products.
        """
        means = _row_means(by_unit, self._subject)
        departures = (by_unit - means[self._subject]) / np.sqrt(self._sizes[self._subject, None])
        return np.vstack([means - means.mean(axis=0), departures[self._repeated]])


def _row_means(rows: Floats, groups: Ints) -> Floats:
    alone = groups.max(initial=-1) + 1 == len(groups)
    return rows[np.argsort(groups)] if alone else group_means(rows.T, groups).T
