"""The type of a clinical column, and whether it can be analysed at all."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.errors import SPEC, did_you_mean, input_error
from reportgen.levels import fold, labels_of, match_level
from reportgen.readers.expression.matrix import are_row_numbers
from reportgen.readers.samples.files import Column
from reportgen.readers.samples.names import natural_key
from reportgen.readers.text.numbers import GAPS, AmbiguousNumberError, find_notation, parse_cells
from reportgen.spec.samples import ColumnType
from reportgen.wording import listing, shorten

MAX_LEVELS = 60

_FEW = 6  # so many whole values are categories, if they repeat
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{4}}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d\d(\d\d)?|(\d\d?[- ])?{_MONTH}[- ]\d{{2,4}}"
    rf"|{_MONTH} \d\d?,? \d{{4}})([t ]\d\d?:\d\d.*)?"
)
# These are matched against a heading's words, joined by single spaces.
HEADS_SUBJECT = re.compile(
    r"(patient|subject|donor|individual|participant|person|pt)"
    r" ?(id|identifier|no|nr|number|code|name|barcode)?"
)
_HEADS_PRIVATE = re.compile(
    r"(first|last|full|sur|family|given) ?name"
    r"|(.* )?(mrn|ssn|initials|phone|e ?mail|address|post ?code|zip)( .*)?"
)
_HEADS_IDENTIFIER = re.compile(
    r"(.* )?(id|identifier|barcode|accession|uuid|no|nr|index|code|name)"
)
_HEADS_TEXT = re.compile(r"(.* )?(notes?|comments?|remarks?)")
_HEADS_DATE = re.compile(r"(.* )?(date|dob|timestamp)( .*)?")
_HEADS_BATCH = re.compile(
    r"(.* )?(batch|plate|run|lane|site|cent(er|re)|cluster|group|chip|slide|cage)( id| no| number)?"
)

_HEADS_SERIES = re.compile(
    r"(.* )?(dos(e|age)|conc(entration)?|time ?(point)?"
    r"|(minute|hour|day|week)s?|temp(erature)?)( .*)?"
)


class Cells:
    """A column's text, read once as labels and as numbers."""

    def __init__(self, name: str, column: Column) -> None:
        self.name, self.column = name, column
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
        self.heading = " ".join(re.findall(r"[^\W_]+", words.casefold()))
        folded = column.cells.map(fold)
        self.given = column.cells[~folded.isin(GAPS) | (column.cells == "Na")]
        self.folded = folded[self.given.index].str.replace(r"(?<=\w)\.$", "", regex=True)
        self.ambiguous = ""
        values, is_word = np.full(len(self.given), np.nan), np.ones(len(self.given), bool)
        if re.search(r"\d", "".join(texts := self.given.tolist())):
            cells = pa.array(texts, pa.string())
            try:
                values, is_word = parse_cells(cells, find_notation(cells, column.separator))
            except AmbiguousNumberError as error:
                self.ambiguous = str(error)
        self.numbers = pd.Series(values, self.given.index).dropna()
        self.words = self.given[is_word]

    @cached_property
    def all_numbers(self) -> bool:
        """Whether it holds numbers alone; "007" is a code, and a lone "-" among them a gap."""
        is_code = self.given.str.fullmatch(r"0\d+").any()
        return self.words.empty and self.numbers.nunique() > 1 and not is_code

    @cached_property
    def has_stray_words(self) -> bool:
        """Whether it is a measurement but for a few cells, such as ">89"."""
        return 0 < len(self.words) <= len(self.given) / 4 and (
            self.numbers.nunique() > _FEW or self.numbers.nunique() == len(self.numbers) > 3
        )

    def natural_type(self) -> ColumnType:
        """Few whole values that repeat are categories: batch 3 is not thrice batch 1."""
        if self.has_stray_words:
            return "numeric"
        if not self.all_numbers:
            return "categorical"
        distinct = np.unique(self.numbers)
        if (distinct != distinct.round()).any() or len(distinct) > 0.75 * len(self.numbers):
            return "numeric"
        return "categorical" if len(distinct) <= _FEW or self._heads_codes else "numeric"

    @property
    def _heads_codes(self) -> bool:
        return bool(_HEADS_BATCH.fullmatch(self.heading) or HEADS_SUBJECT.fullmatch(self.heading))

    @property
    def heads_series(self) -> bool:
        """Whether its heading is that of doses or times, which an experiment sets."""
        return bool(_HEADS_SERIES.fullmatch(self.heading))

    @cached_property
    def is_coarse_scale(self) -> bool:
        """Whether its few whole values are spaced as amounts (40, 60, 70), not codes (1, 2, 3)."""
        if not self.all_numbers or self.natural_type() == "numeric":
            return False
        if self._heads_codes or _HEADS_IDENTIFIER.fullmatch(self.heading):
            return False
        distinct = np.unique(self.numbers)
        is_spaced = len(distinct) > 2 and np.mean(np.diff(distinct) > 1) > 0.5
        return bool(is_spaced and 10 <= distinct[-1] <= 1_000)

    def why_unusable(self) -> str | None:
        """Return why the column is not analysed unless the spec asks for it."""
        n, distinct = len(self.folded), self.folded.nunique()
        if distinct < 2:
            return "constant" if n else "empty"
        is_serial = _HEADS_DATE.fullmatch(self.heading) and (self.numbers > 10_000).any()
        if is_serial or self.folded.map(_DATE.fullmatch).notna().mean() > 0.5:
            return "date"
        is_personal = HEADS_SUBJECT.fullmatch(self.heading) or _HEADS_PRIVATE.fullmatch(
            self.heading
        )
        if self.column.names_samples or is_personal:
            return "identifier"
        if self.ambiguous:
            return "numbers with an unclear comma or point"
        if self.natural_type() == "numeric":
            return "identifier" if self._numbers_identify() else None
        lone = (self.folded.value_counts() == 1).sum()
        length = self.folded.str.split().str.len().mean()
        if _HEADS_TEXT.fullmatch(self.heading) or length > 12 or (length > 3 and lone > n / 2):
            return "free text"
        if distinct == n or (distinct > 3 and lone > n / 2):
            return "identifier"
        if _HEADS_IDENTIFIER.fullmatch(self.heading) and distinct > max(_FEW, n / 4):
            return "identifier"
        return f"over {MAX_LEVELS} levels" if distinct > MAX_LEVELS else None

    def _numbers_identify(self) -> bool:
        if (self.numbers != self.numbers.round()).any():
            return False
        labels = self.numbers.map("{:.0f}".format)
        in_names = (labels == labels.index.str.lstrip("0")).mean() > 0.5
        counts_rows = re.fullmatch(r"column \d+|x|n|row|unnamed 0|", self.heading) and (
            are_row_numbers(labels.tolist())
        )
        return bool(in_names or counts_rows or _HEADS_IDENTIFIER.fullmatch(self.heading))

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
        """Return one level for all spellings of a label, unless `order` lists them apart."""
        if self.all_numbers:
            labels = labels_of(self.as_numbers())
        else:
            spelling: dict[str, str] = {}
            uses = Counter(zip(self.folded, self.given, strict=True))
            for folded, label in sorted(uses, key=lambda pair: (-uses[pair], pair)):
                spelling.setdefault(folded, label)
            chosen = self.given.where(self.given.isin(order), self.folded.map(spelling))
            levels = pd.CategoricalDtype(sorted(set(chosen), key=natural_key))
            labels = chosen.reindex(self.column.cells.index).astype(levels).rename(self.name)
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
