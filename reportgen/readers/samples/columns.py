"""The type of a column of the sample table, and whether it can be analysed at all."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.arrays import Ints
from reportgen.errors import SPEC, did_you_mean, input_error
from reportgen.levels import fold, labels_of, match_level
from reportgen.readers.samples import vocabulary
from reportgen.readers.samples.files import GivenColumn
from reportgen.readers.samples.labels import (
    control_of,
    is_date,
    missing_codes,
    missing_labels,
    spellings,
)
from reportgen.readers.samples.names import is_path, natural_key
from reportgen.readers.samples.vocabulary import words_of
from reportgen.readers.text.numbers import AmbiguousNumberError, find_notation, parse_cells
from reportgen.spec.samples import ColumnType
from reportgen.wording import listing, shorten

MAX_LEVELS = 60
FEW_VALUES = 6  # so many whole values are categories, if they repeat

_LONG_NUMBER = 10_000
_LABELS_AT_A_GLANCE = 50


class Cells:
    """A column's text, read once as labels and as numbers.

    `named` are the levels that the spec names, which are levels whatever they look like. `missing`
    are the spec's codes for a missing value; without it, numbers such as -999 are recognised.
    """

    def __init__(
        self,
        name: str,
        column: GivenColumn,
        named: Collection[str] = (),
        missing: Collection[str] | None = None,
    ) -> None:
        self.name, self.column, self.heading = name, column, words_of(name)
        uses = Counter(column.cells.tolist())
        unknown = {"", "nan"} if column.declared is not None else missing_labels(uses, self.heading)
        stated = {fold(label) for label in missing or ()}
        unknown |= {label for label in uses if stated and fold(label) in stated}
        wanted = {fold(label) for label in named if label}
        self.given = column.cells[~column.cells.isin([u for u in unknown if fold(u) not in wanted])]
        self.ambiguous = ""
        self.numbers, self.words = self._parse(wanted)
        self.codes_for_missing: list[float] = []
        if missing is None and self.words.size <= self.numbers.size / 4:
            found = missing_codes(self.numbers.to_numpy())
            self.codes_for_missing = [code for code in found if f"{code:g}" not in wanted]
            coded = self.numbers.index[self.numbers.isin(self.codes_for_missing)]
            if len(coded):
                self.given, self.numbers = self.given.drop(coded), self.numbers.drop(coded)
        apart = named if column.declared is None else uses
        self.labels = self.given.map(spellings(Counter(self.given.tolist()), self.heading, apart))

    def _parse(self, wanted: set[str]) -> tuple[pd.Series, pd.Series]:
        values, is_word = np.full(len(self.given), np.nan), np.ones(len(self.given), bool)
        texts = self.given.tolist()
        if self.column.declared is None and re.search(r"\d", "".join(texts)):
            cells = pa.array(texts, pa.string())
            try:
                values, is_word = parse_cells(cells, find_notation(cells, self.column.separator))
            except AmbiguousNumberError as error:
                self.ambiguous = str(error)
        # Beside a few doses, "none" is the control.
        if len(np.unique(values)) <= FEW_VALUES and self.is_headed(vocabulary.DOSE):
            wanted = wanted | {"none"}
        for row in np.flatnonzero(np.isnan(values) & ~is_word):
            is_word[row] = fold(texts[row]) in wanted
        return pd.Series(values, self.given.index).dropna(), self.given[is_word]

    def is_headed(self, *patterns: re.Pattern[str]) -> bool:
        return any(pattern.fullmatch(self.heading) for pattern in patterns)

    def is_labelled(self, pattern: re.Pattern[str]) -> bool:
        """Whether all its levels read like `pattern`."""
        return all(pattern.fullmatch(words_of(level)) for level in self.levels)

    @cached_property
    def _factorized(self) -> tuple[Ints, list[str]]:
        known = self.numbers.map("{:z.15g}".format) if self.all_numbers else self.labels
        codes, levels = pd.factorize(known.reindex(self.column.cells.index))
        return codes, list(levels)

    @property
    def codes(self) -> Ints:
        """Each sample's place in `levels`, or -1."""
        return self._factorized[0]

    @property
    def levels(self) -> list[str]:
        """Its different values, in the order of the samples."""
        return self._factorized[1]

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes[self.codes >= 0])

    @cached_property
    def control(self) -> str | None:
        return control_of(self.levels) if len(self.levels) <= MAX_LEVELS else None

    @property
    def has_untreated(self) -> bool:
        """Whether its control is an experimenter's, like a vehicle and unlike "healthy"."""
        return bool(vocabulary.UNTREATED.fullmatch(words_of(self.control or "")))

    @cached_property
    def all_numbers(self) -> bool:
        """Whether it holds numbers alone; "007" is a code, and a lone "-" among them is missing."""
        if not self.words.empty:
            return False
        return self.numbers.nunique() > 1 and not self.given.str.fullmatch(r"0\d+").any()

    @cached_property
    def all_whole(self) -> bool:
        return self.all_numbers and bool((self.numbers == self.numbers.round()).all())

    @cached_property
    def has_stray_words(self) -> bool:
        """Whether it is a measurement but for a few cells, such as ">89"."""
        if not 0 < len(self.words) <= len(self.given) / 4:
            return False
        distinct = self.numbers.nunique()
        return distinct > FEW_VALUES or distinct == len(self.numbers) > 3

    @cached_property
    def is_counter(self) -> bool:
        """Whether its levels only count: 1, 2, 3; r1, r2, r3; or A, B, C."""
        levels = sorted(map(fold, self.levels), key=natural_key)
        if "".join(levels) == "abcdefghijkl"[: len(levels)]:
            return True
        parts = [re.fullmatch(r"(\D*)(\d{1,6})", level) for level in levels]
        counted = [(part[1], int(part[2])) for part in parts if part]
        return bool(counted) and counted == [(counted[0][0], i + 1) for i in range(len(levels))]

    @cached_property
    def is_time(self) -> bool:
        if self.is_headed(vocabulary.TIME):
            return 2 * sum(bool(re.search(r"\d", level)) for level in self.levels) > len(
                self.levels
            )
        later = [words_of(level) for level in self.levels if level != "0"]
        return bool(later) and all(map(vocabulary.TIME_LABEL.fullmatch, later))

    @cached_property
    def is_series(self) -> bool:
        """Whether it holds doses or times, which an experiment sets."""
        if self.is_headed(vocabulary.DOSE, vocabulary.TIME) or self.is_time:
            return True
        # In any language, "Tag 0", "Tag 3", "Tag 7" start from nothing and do not count.
        parts = [re.fullmatch(r"(\D*)(\d{1,4})(\D*)", level) for level in self.levels]
        if self.all_numbers or not 2 < len(parts) <= FEW_VALUES or not all(parts):
            return False
        steps = sorted(int(part[2]) for part in parts if part)
        is_one_unit = len({(part[1], part[3]) for part in parts if part}) == 1
        return is_one_unit and steps[0] == 0 and steps[-1] >= 2 * len(steps) - 2

    @cached_property
    def is_sex(self) -> bool:
        if len(self.levels) == 2 and self.is_labelled(vocabulary.SEX_LABEL):
            return True
        return self.is_headed(vocabulary.SEX)

    @property
    def is_age(self) -> bool:
        return "age" in self.heading.split()

    @cached_property
    def natural_type(self) -> ColumnType:
        """Few whole values that repeat are categories: batch 3 is not thrice batch 1."""
        if self.has_stray_words:
            return "numeric"
        if not self.all_numbers:
            return "categorical"
        if not self.all_whole or len(self.levels) > 0.75 * len(self.numbers):
            return "numeric"
        return "categorical" if len(self.levels) <= FEW_VALUES or self._heads_codes else "numeric"

    @property
    def _heads_codes(self) -> bool:
        places = (vocabulary.BATCH, vocabulary.HOUSING, vocabulary.CODED)
        return self.is_headed(*places, vocabulary.PERSON, vocabulary.ANIMAL)

    @cached_property
    def is_coarse_scale(self) -> bool:
        """Whether its few whole values are spaced as amounts (40, 60, 70), not codes (1, 2, 3)."""
        if not self.all_numbers or self.natural_type == "numeric":
            return False
        if self._heads_codes or self.is_headed(vocabulary.IDENTIFIER):
            return False
        distinct = np.unique(self.numbers)
        is_spaced = len(distinct) > 2 and np.mean(np.diff(distinct) > 1) > 0.5
        return bool(is_spaced and 10 <= distinct[-1] <= 1_000)

    @cached_property
    def why_unusable(self) -> str | None:
        """Why the column is not analysed unless the spec asks for it."""
        if self.column.conflict:
            return "differs between the rows of a sample"
        if len(self.levels) < 2:
            return "constant" if self.levels else "empty"
        is_serial = self.is_headed(vocabulary.DATE) and (self.numbers > _LONG_NUMBER).any()
        if is_serial or (not self.all_numbers and self._mostly(is_date)):
            return "date"
        if self.column.names_samples:
            return "identifier"
        if not self.all_numbers and (self.is_headed(vocabulary.PATH) or self._mostly(is_path)):
            return "path"
        if self.is_headed(vocabulary.PRIVATE) or self.heads_subjects or self.has_accessions:
            return "identifier"
        if self._has_long_numbers():
            return "identifier"
        if self.ambiguous:
            return "numbers with an unclear comma or point"
        if self.natural_type == "numeric":
            return "identifier" if self._numbers_identify() else None
        return self._why_no_groups()

    @cached_property
    def heads_subjects(self) -> bool:
        """Whether it is headed like a person or an animal, and says which, not what kind."""
        return self.is_headed(vocabulary.PERSON, vocabulary.ANIMAL) and not self.control

    @cached_property
    def has_accessions(self) -> bool:
        """Whether it holds an archive's numbers for samples, each of which may have many runs."""
        return bool(self.levels) and self.is_labelled(vocabulary.ONE_SAMPLE)

    def _mostly(self, test: Callable[[str], bool]) -> bool:
        levels = self.levels[:: 1 + len(self.levels) // _LABELS_AT_A_GLANCE]
        return 2 * sum(map(test, levels)) > len(levels)

    def _why_no_groups(self) -> str | None:
        n, distinct, lone = self.sizes.sum(), len(self.sizes), (self.sizes == 1).sum()
        length = np.dot([len(level.split()) for level in self.levels], self.sizes) / n
        if self.is_headed(vocabulary.TEXT) or length > 12 or (length > 3 and lone > n / 2):
            return "free text"
        if distinct == n or (distinct > 3 and lone > n / 2):
            return "identifier"
        if self.is_headed(vocabulary.IDENTIFIER) and distinct > max(FEW_VALUES, n / 4):
            return "identifier"
        return f"over {MAX_LEVELS} levels" if distinct > MAX_LEVELS else None

    def _has_long_numbers(self) -> bool:
        """Tell record numbers, postcodes and dates: unlike amounts, they have one length."""
        sizes = np.abs(self.numbers.to_numpy())
        if 2 * len(sizes) <= len(self.given) or np.median(sizes) < _LONG_NUMBER:
            return False
        if self.is_headed(vocabulary.TECHNICAL) or np.mean(sizes % 100 == 0) > 0.5:
            return False
        lengths = np.log10(np.maximum(sizes, 1)).astype(int)
        return bool(np.bincount(lengths).max() > 0.6 * len(sizes))

    def _numbers_identify(self) -> bool:
        if (self.numbers != self.numbers.round()).any():
            return False
        labels = self.numbers.map("{:.0f}".format)
        in_names = (labels == labels.index.str.lstrip("0")).mean() > 0.5
        n = len(self.numbers)
        counts_rows = self.numbers.nunique() == n == np.ptp(self.numbers) + 1 and not (
            self.is_series or self.is_headed(vocabulary.TECHNICAL)
        )
        is_numbered = self.is_headed(vocabulary.IDENTIFIER, vocabulary.REPLICATE)
        return bool(in_names or counts_rows or is_numbered)

    def as_numbers(self) -> pd.Series:
        """Return the numbers, or name the first cell that is none."""
        if not self.words.empty:
            sample = self.words.index[0]
            cause = f'"{shorten(self.words.iloc[0], 40)}" is not a number.'
            if self.ambiguous:
                cause = f'The mark in "{self.ambiguous}" may stand for decimals or for thousands.'
            fix = (
                "Write a plain number or NA, "
                f'or set types = {{ "{self.name}" = "categorical" }} in [samples].'
            )
            raise input_error(self.column.file, self.column.place(sample), cause, fix)
        return self.numbers.reindex(self.column.cells.index).rename(self.name)

    def as_categories(self, order: Sequence[str] = ()) -> pd.Series:
        """Return the levels: in `order`, else as the file declares them, else by name."""
        if self.all_numbers:
            labels = labels_of(self.as_numbers())
        else:
            present, declared = set(self.labels), self.column.declared
            levels = pd.CategoricalDtype(sorted(present, key=natural_key))
            if declared is not None and present <= set(declared.categories):
                kept = [level for level in declared.categories if level in present]
                levels = pd.CategoricalDtype(kept, declared.ordered)
            labels = self.labels.reindex(self.column.cells.index).astype(levels).rename(self.name)
        return self._in_order(labels, order) if order else labels

    def _in_order(self, labels: pd.Series, order: Sequence[str]) -> pd.Series:
        found = [match_level(labels, label) for label in order]
        levels = list(dict.fromkeys(level for level in found if level is not None))
        if unlisted := [level for level in labels.cat.categories if level not in levels]:
            cause = f'It leaves out {listing(unlisted)}, which "{self.name}" holds.'
            spare = [label for label, level in zip(order, found, strict=True) if level is None]
            fix = did_you_mean(spare[0], unlisted) if spare else ""
            raise input_error(
                SPEC, f"samples.levels.{self.name}", cause, fix or "List every level."
            )
        return labels.cat.reorder_categories(levels, ordered=True)
