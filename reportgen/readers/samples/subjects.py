"""Finding the column that marks repeated samples of one person, animal or culture."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from reportgen.arrays import Ints
from reportgen.errors import SPEC, Fault, InputError
from reportgen.readers.samples import vocabulary
from reportgen.readers.samples.columns import Cells
from reportgen.readers.samples.files import GivenColumn
from reportgen.readers.samples.labels import is_contact
from reportgen.readers.samples.likeness import Likeness
from reportgen.readers.samples.names import stems_of
from reportgen.readers.samples.partitions import (
    coincide,
    joint,
    n_groups,
    nests,
    varies_within,
    with_missing_apart,
)

IN_NAMES = "name stem"  # stands for a column, where only the samples' names show repeats

_MOST_REPEATS = 12
_MOST_CONDITIONS = 48

# The correlation within labels that it takes, where the table alone leaves a doubt.
_DOUBTFUL = 0.15
_CODED = 0.25
_STRONG = 0.5
_UNMISTAKABLE = 0.7


@dataclass(frozen=True, eq=False)
class Subjects:
    column: str
    codes: Ints
    within: tuple[str, ...] = ()  # the columns in whose groups its numbers start again


class UnclearSubjectError(InputError):
    """A column may mark repeats or subgroups, and a comparison depends on which."""

    def __init__(self, column: str) -> None:
        cause = (
            f'Samples that share a value of "{column}" are more alike than the rest of their '
            "group. They may be repeats from one individual, or independent samples of one kind."
        )
        fix = (
            f'In [samples], set subject = "{column}" if they are repeats, or subject = false if '
            "they are independent."
        )
        super().__init__(Fault(SPEC, "samples", cause, fix))
        self.column = column


def find_subjects(
    columns: Collection[Cells],
    groupings: Mapping[str, Cells],
    compared: Collection[str],
    modelled: Collection[str],
    likeness: Likeness,
) -> Subjects | None:
    """Return the subjects that one of the `columns` marks, but for those `modelled` otherwise.

    Failing those, the samples' names may mark them. `groupings` are the columns that may be part
    of the design, those `compared` among them.
    """
    repeating = [cells for cells in columns if len(cells.levels) > 1 and cells.sizes.max() > 1]
    candidates = [
        _Candidate(cells, repeating, groupings, compared, likeness)
        for cells in repeating
        if cells.name not in modelled
    ]
    plain = [column for column in candidates if column.is_plain()]
    plain.sort(key=_Candidate.rank)
    finest = max((len(cells.levels) for cells in columns if cells.has_accessions), default=0)
    for column in plain:
        # Some submitters register one BioSample for a condition, and its replicates as experiments.
        is_coarse = column.cells.has_accessions and len(column.cells.levels) < finest
        if is_coarse and column.recodes_the_design():
            continue
        if found := column.as_named():
            return found
    rest = [column for column in candidates if column not in plain and column.may_mark_subjects()]
    rest.sort(key=lambda column: (not column.has_codes, -len(column.cells.levels)))
    for column in rest:
        if found := column.as_shown():
            return found
    for column in rest:
        if column.is_doubtful():
            raise UnclearSubjectError(column.cells.name)
    if not compared:
        return None
    stems = _stems(groupings[next(iter(compared))].column.cells.index)
    return _Candidate(stems, repeating, groupings, compared, likeness).as_hinted()


def _stems(names: pd.Index) -> Cells:
    return Cells(IN_NAMES, GivenColumn(pd.Series(stems_of(list(names)), names, dtype="str"), SPEC))


class _Candidate:
    """A column with repeats, and how the groupings lie in it."""

    def __init__(
        self,
        cells: Cells,
        columns: list[Cells],
        groupings: Mapping[str, Cells],
        compared: Collection[str],
        likeness: Likeness,
    ) -> None:
        self.cells, self.compared, self.likeness = cells, compared, likeness
        self.columns = columns
        self.codes = with_missing_apart(cells.codes)
        self.others = {name: other for name, other in groupings.items() if other is not cells}
        self.has_codes = all(re.search(r"\d", level) for level in cells.levels)

    @cached_property
    def _twins(self) -> list[Cells]:
        """The columns that divide the samples just as this one does, itself among them."""
        n_levels = len(self.cells.levels)
        alike = (other for other in self.columns if len(other.levels) == n_levels)
        return [other for other in alike if coincide(other.codes, self.cells.codes)]

    def rank(self) -> tuple[bool, int, bool]:
        """Put the person before the specimen, and a code before a number that may be a date."""
        cells = self.cells
        return (
            not cells.heads_subjects,
            n_groups(self.codes),
            cells.all_numbers or not self.has_codes,
        )

    def is_plain(self) -> bool:
        """Tell whether its heading, its accessions or the personal details beside it settle it."""
        cells = self.cells
        if cells.heads_subjects or cells.has_accessions:
            return True
        if len(cells.levels) < 4 or cells.why_unusable == "date" or not self._is_small():
            return False
        personal = [
            twin
            for twin in self._twins
            if twin.why_unusable == "date"
            or twin.is_headed(vocabulary.PRIVATE)
            or all(map(is_contact, twin.levels))
        ]
        return len(personal) > 1 and len(self._twins) > 2 and not self.recodes_the_design()

    def may_mark_subjects(self) -> bool:
        cells = self.cells
        if len(cells.levels) < 2 or cells.why_unusable not in (None, "identifier"):
            return False
        if cells.control or cells.is_series or cells.is_sex:
            return False
        if cells.is_headed(vocabulary.LIBRARY_TAG) or cells.is_labelled(vocabulary.BASES):
            return False
        if cells.natural_type == "numeric" or cells.is_coarse_scale:
            is_regular = cells.sizes.min() == cells.sizes.max()
            if not (cells.all_whole and (is_regular or cells.why_unusable)):
                return False
        if cells.is_headed(vocabulary.DESIGN, vocabulary.GENOTYPE):
            is_line = self.has_codes and cells.heading.startswith("cell")
            return is_line and self._is_crossed()
        return (self._is_small() or self._is_crossed()) and not self.recodes_the_design()

    def as_named(self) -> Subjects | None:
        """Believe a plain column, unless it only numbers the members of each group."""
        cells, whole = self.cells, Subjects(self.cells.name, self.codes)
        if any(coincide(self.others[name].codes, self.codes) for name in self.compared):
            return None
        varying = self._varying(self.codes)
        if not (cells.is_counter and varying) or self._constant(self.codes):
            return whole
        crossed = (self.others[name] for name in varying)
        is_inborn = any(other.is_sex or other.is_headed(vocabulary.GENOTYPE) for other in crossed)
        if is_inborn or cells.is_headed(vocabulary.ANIMAL):
            return self._as_counted()
        return whole

    def as_shown(self) -> Subjects | None:
        """Go by the layout, and by the expression values where that leaves a doubt."""
        cells, n_levels = self.cells, len(self.cells.levels)
        is_replicate = cells.is_headed(vocabulary.REPLICATE)
        if cells.is_counter and self._varying(self.codes):
            return self._as_counted()
        if n_levels < 3:
            return None
        if self._is_crossed():
            needed = _to_pair(self.codes) if cells.all_numbers else 0
        elif n_levels < 4:
            return None
        elif self._filled(self.codes):
            needed = max(_DOUBTFUL, _to_pair(self.codes))
        elif self._varying(self.codes) or not self.others:
            needed = _STRONG if self.has_codes else np.inf
        else:
            needed = (
                _CODED if self.has_codes or is_replicate or cells.why_unusable else _UNMISTAKABLE
            )
        is_shown = not needed or (needed < 1 and self._likeness(self.codes) >= needed)
        return Subjects(cells.name, self.codes) if is_shown else None

    def as_hinted(self) -> Subjects | None:
        """Go by the values alone: nobody wrote these labels down as a column."""
        if self.cells.sizes.max(initial=0) < 2 or not self.may_mark_subjects():
            return None
        needed = max(_CODED, _to_pair(self.codes)) if self._is_crossed() else _STRONG
        is_shown = n_groups(self.codes) >= 4 and self._likeness(self.codes) >= needed
        return Subjects(self.cells.name, self.codes) if is_shown else None

    def is_doubtful(self) -> bool:
        """Tell equal sets within the compared groups, too alike to be taken as independent."""
        sizes = self.cells.sizes
        is_nested = any(name in self.compared for name in self._constant(self.codes))
        if not is_nested or len(sizes) < 4 or sizes.min() < sizes.max():
            return False
        return self._likeness(self.codes) >= _DOUBTFUL

    def _as_counted(self) -> Subjects | None:
        """Weigh whether number 1 is one individual throughout, or another in each group."""
        restarts = [name for name in self._varying(self.codes) if not self.others[name].is_time]
        readings = dict.fromkeys([(), *((name,) for name in restarts[:4]), tuple(restarts)])
        is_replicate = self.cells.is_headed(vocabulary.REPLICATE)
        found, best = None, 0.0
        for within in readings:
            codes = joint(self.codes, *(self.others[name].codes for name in within))
            if n_groups(codes) == len(codes):
                continue
            if n_groups(codes) < 3:
                needed = np.inf
            elif self._filled(codes):
                needed = _STRONG if is_replicate else _to_pair(codes)
            else:
                needed = _STRONG if self._varying(codes) else _CODED
                needed = needed if n_groups(codes) >= 4 else np.inf
            # A finer reading inherits what is alike in a coarser one, so it must do better.
            if (likeness := self._likeness(codes)) > 1.3 * best:
                found = Subjects(self.cells.name, codes, within) if likeness >= needed else None
                best = likeness
        return found

    def _is_small(self) -> bool:
        return bool(self.cells.sizes.max() <= _MOST_REPEATS)

    def _varying(self, codes: Ints) -> list[str]:
        return [name for name, other in self.others.items() if varies_within(other.codes, codes)]

    def _constant(self, codes: Ints) -> list[str]:
        return [name for name, other in self.others.items() if nests(codes, other.codes)]

    def _filled(self, codes: Ints) -> float:
        """Return the share of labels x conditions that has a sample; 0 if any has several."""
        if np.bincount(codes).max() > _MOST_CONDITIONS:
            return 0.0
        varying = [self.others[name].codes for name in self._varying(codes)]
        shares = [
            len(codes) / (n_groups(codes) * n_groups(conditions))
            for conditions in (varying and [*varying, joint(*varying)])
            if n_groups(codes, conditions) >= 0.95 * len(codes)
        ]
        return max(shares, default=0.0)

    def _is_crossed(self) -> bool:
        """Tell whether nearly each label has one sample under each condition."""
        return self._filled(self.codes) >= 0.75

    def recodes_the_design(self) -> bool:
        """Tell a column that says what one of the design's does, or two of them together."""
        if any(
            twin.name in self.compared or twin.control or twin.is_headed(vocabulary.DESIGN)
            for twin in self._twins
        ):
            return True
        constant = [self.others[name] for name in self._constant(self.codes)]
        coarser = [other.codes for other in constant if other not in self._twins]
        return 1 < len(coarser) <= 3 and n_groups(*coarser) == n_groups(self.codes)

    def _likeness(self, codes: Ints) -> float:
        """Return the correlation within labels that the design does not account for."""
        varying, constant = self._varying(codes), self._constant(codes)
        names = [name for name in self.others if name in (*self.compared, *varying, *constant)]
        cells = np.zeros(len(codes), int)
        for name in sorted(names, key=lambda name: name not in self.compared):
            finer = joint(cells, self.others[name].codes)
            # Each cell must keep several labels, or nothing is left to compare.
            if 2 * n_groups(finer) <= n_groups(finer, codes):
                cells = finer
        return self.likeness.within(codes, cells)


def _to_pair(codes: Ints) -> float:
    """Return the correlation that it takes to pair samples: a few pairs are alike by chance."""
    return max(0.1, 1.2 / int(np.sum(np.bincount(codes) > 1)))
