"""What may be shown of a column that the spec does not name.

Reports are emailed. So every value that is kept is shared by at least three people, and is no date,
path or long number. This is judged from the values, and so holds in any language; a heading can
only vouch that small groups are those of a design.
"""

import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from reportgen.arrays import Bools, Floats, Ints
from reportgen.levels import fold
from reportgen.readers.samples import vocabulary
from reportgen.readers.samples.columns import FEW_VALUES, Cells
from reportgen.readers.samples.labels import is_contact, is_date
from reportgen.readers.samples.names import is_path
from reportgen.readers.samples.partitions import (
    coincide,
    joint,
    n_groups,
    nests,
    varies_within,
    with_missing_apart,
)

FEWEST_PEOPLE = 3
RARE = "other (rare)"
# What was done to a column.
NUMBERED = "labels are replaced by numbers"
POOLED = "rare values are pooled"
DROPPED = "rare values count as missing"
BLURRED = "numbers are shown coarsened, but tested in their true order"

_MOST_SAMPLES_OF_ONE = 12
_MOST_SAMPLES_OF_A_NAME = 24
_LONGEST_ABBREVIATION = 4
_MOST_READINGS = 6


def _may_name_people(cells: Cells, personal: Collection[Cells]) -> bool:
    """Tell whether each level could be one person who gave several samples.

    Small groups could; and so could any that match those of a `personal` column, such as a date.
    """
    n_levels = len(cells.levels)
    if not _has_unexplained_groups(cells):
        return False
    if n_levels > 2 and cells.sizes.max() <= min(2 * n_levels, _MOST_SAMPLES_OF_ONE):
        return True
    twins = (other for other in personal if other is not cells and len(other.levels) == n_levels)
    return any(coincide(other.codes, cells.codes) for other in twins)


def _may_be_names(cells: Cells, traits: Collection[Cells]) -> bool:
    """Tell larger groups that are spelt as names, unless `traits` such as sex differ in them."""
    return (
        _has_unexplained_groups(cells)
        and cells.sizes.max() <= _MOST_SAMPLES_OF_A_NAME
        and all(map(_is_spelt_as_name, cells.levels))
        and not any(varies_within(trait.codes, joint(cells.codes)) for trait in traits)
    )


def _has_unexplained_groups(cells: Cells) -> bool:
    if len(cells.levels) < 2 or cells.sizes.max() < 2:
        return False
    return not (is_of_a_design(cells) or cells.is_headed(vocabulary.HOUSING))


def _is_spelt_as_name(label: str) -> bool:
    """Tell "Berg", "van Berg, A.", "ANNA BERG" and scripts with no case from "liver" or "HeLa"."""
    if any(map(str.isdigit, label)):
        return False
    words = re.findall(r"[^\W_]{2,}", label)
    is_caseless = label.lower() == label.upper()
    in_capitals = label.isupper() and len(label) > _LONGEST_ABBREVIATION
    return bool(words) and (is_caseless or in_capitals or any(map(str.istitle, words)))


def is_of_a_design(cells: Cells) -> bool:
    """Tell levels that are plainly conditions, or that the samples' names show anyway."""
    if cells.control or cells.is_series or all(len(level) == 1 for level in cells.levels):
        return True
    if cells.is_sex or cells.is_headed(vocabulary.DESIGN, vocabulary.GENOTYPE):
        return not cells.why_unusable
    in_names = (fold(label) in fold(name) for name, label in cells.labels.items())
    return not cells.all_numbers and all(in_names)


class Disclosure:
    """Counts people warily: by the subjects, and by every column that may name them."""

    def __init__(
        self, columns: Mapping[str, Cells], subjects: pd.Series | None, vouched: Collection[str]
    ) -> None:
        """The `vouched` columns are known not to stand for people."""
        rest = [cells for name, cells in columns.items() if name not in vouched]
        suspects = [cells for cells in rest if cells.heads_subjects and len(cells.levels) > 1]
        people = None if subjects is None else pd.factorize(subjects)[0]
        marker = None if subjects is None else columns.get(str(subjects.name))
        if marker is None or not marker.heads_subjects:
            personal = [cells for cells in rest if cells.why_unusable in ("identifier", "date")]
            suspects += [
                cells
                for cells in rest
                if _may_name_people(cells, personal)
                and (people is None or nests(people, cells.codes))
            ]
        self._suspects = {cells.name: with_missing_apart(cells.codes) for cells in suspects}
        self._staff = {name for name, cells in columns.items() if cells.is_headed(vocabulary.STAFF)}
        thorough = [
            codes
            for codes in self._suspects.values()
            if np.mean(np.bincount(codes)[codes] > 1) > 0.8
        ]
        self._readings = sorted(thorough, key=n_groups)[:_MOST_READINGS]
        if people is not None:
            self._readings.append(people)
        # Spelling is weak evidence: it hides the labels and what goes with them, but no more.
        traits = [cells for cells in columns.values() if cells.is_sex or cells.is_age]
        for names in (cells for cells in rest if _may_be_names(cells, traits)):
            codes = with_missing_apart(names.codes)
            if people is None or nests(people, codes):
                own = (cells.name for cells in rest if nests(codes, cells.codes))
                self._suspects = dict.fromkeys(own, codes) | self._suspects

    def _is_shared(self, name: str, holders: Bools | Ints) -> bool:
        rows = np.flatnonzero(holders) if holders.dtype == bool else holders
        readings = [*self._readings, *([self._suspects[name]] if name in self._suspects else [])]
        return len(rows) >= FEWEST_PEOPLE and all(
            len(np.unique(people[rows])) >= FEWEST_PEOPLE for people in readings
        )

    def shown(self, column: pd.Series, *, keep_groups: bool) -> tuple[pd.Series | None, str]:
        """Return the column as it may be shown, if at all, and what was done to it.

        With `keep_groups`, a model needs its levels, so those that must be hidden are numbered.
        """
        name = str(column.name)
        if column.dtype != "category":
            return self._blurred(name, column)
        hidden = [
            level
            for level in column.dropna().unique()
            if name in self._staff
            or is_date(level)
            or is_path(level)
            or is_contact(level)
            or not self._is_shared(name, (column == level).to_numpy())
        ]
        if not hidden:
            return column, ""
        if keep_groups:
            taken = set(column.cat.categories)
            numbers = (f"#{i}" for i in range(1, 2 * len(taken) + 1) if f"#{i}" not in taken)
            return column.cat.rename_categories(dict(zip(hidden, numbers, strict=False))), NUMBERED
        is_hidden = column.isin(hidden).to_numpy()
        rest = column.cat.remove_categories(hidden).cat.reorder_categories(
            [level for level in column.cat.categories if level not in hidden]
        )
        can_pool = len(hidden) > 1 and not column.cat.ordered and RARE not in rest.cat.categories
        if can_pool and self._is_shared(name, is_hidden):
            rest, change = rest.cat.add_categories(RARE).mask(is_hidden, RARE), POOLED
        else:
            change = DROPPED
        return (rest, change) if rest.nunique() > 1 else (None, "")

    def _blurred(self, name: str, column: pd.Series) -> tuple[pd.Series | None, str]:
        """Give one number to each run of neighbouring values that several people share."""
        values = column.to_numpy()
        known = np.flatnonzero(~np.isnan(values))
        known = known[np.argsort(values[known], kind="stable")]
        distinct, starts, ranks = np.unique(values[known], return_index=True, return_inverse=True)
        # A measurement's least and greatest are never alone, however many people have them.
        at_ends = 2 if len(distinct) > FEW_VALUES else 1
        starts, cuts = np.append(starts, len(known)), [0]
        for end in range(at_ends, len(distinct) - at_ends + 1):
            if self._is_shared(name, known[starts[cuts[-1]] : starts[end]]):
                cuts.append(end)
        while cuts and not self._is_shared(name, known[starts[cuts[-1]] :]):
            cuts.pop()
        if len(cuts) < 2:
            return None, ""
        if len(cuts) == len(distinct):
            return column, ""
        blurred = np.full(len(values), np.nan)
        blurred[known] = _stand_ins(distinct, np.array(cuts))[ranks]
        return pd.Series(blurred, column.index, name=name), BLURRED


def _stand_ins(distinct: Floats, cuts: Ints) -> Floats:
    """Return a number for each value: midway between the middle two of its run, so nobody's own.

    The order within a run is kept, far below any digit shown, so tests by rank lose nothing.
    """
    sizes = np.diff(cuts, append=len(distinct))
    upper = cuts + sizes // 2
    middles = (distinct[np.maximum(upper - 1, cuts)] + distinct[upper]) / 2
    step = max(1e-9 * np.diff(middles).min(), 4 * np.spacing(np.abs(middles).max()))
    return np.repeat(middles, sizes) + step * (np.arange(len(distinct)) - np.repeat(cuts, sizes))
