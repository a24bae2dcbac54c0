"""Finding names of any kind in a catalogue of genes."""

import re
from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Bools, Ints
from reportgen.readers.text.table import tidy

SEVERAL_GENES = r" *(?:///|;) *"
"""What stands between the genes of a probe that measures several."""

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DAY_FIRST = rf"(\d\d?)[-. ]+{_MONTH}(?:[-. ]\d\d+)?"
_MONTH_FIRST = rf"{_MONTH}-(\d\d?)|20\d\d-(\d\d)-(\d\d)(?:[ t]00:00:00)?"
_ANY_DATE = rf"(?i:{_DAY_FIRST}|{_MONTH_FIRST}|\d\d?[/.]\d\d?[/.]\d\d(\d\d)?)"
# The symbols that a spreadsheet reads as days of each month, and those that replaced them.
_DATE_STEMS = {
    "mar": ("MARCH", "MARCHF", "MARC", "MTARC"),
    "sep": ("SEPT", "SEPTIN", "SEP"),
    "dec": ("DEC", "DELEC"),
}
# HGNC renamed these families in 2020. NCBI lists some old symbols as synonyms of two genes.
_RENAMED = {
    r"SEPT(\d+)": r"SEPTIN\1",
    r"MARCH(\d+)": r"MARCHF\1",
    r"MARC(\d)": r"MTARC\1",
    r"([A-Z]AR)S": r"\1S1",
}
_NONE, _SEVERAL = -1, -2


class Route(IntEnum):
    """How a name led to a gene, or why it did not."""

    SYMBOL = 0
    ENTREZ = 1
    IDENTIFIER = 2
    OTHER_CASE = 3
    REPAIRED = 4
    SYNONYM = 5
    SHARED = 6  # the name lists several genes, and stands for the preferred one
    AMBIGUOUS = 7
    DATE = 8
    UNKNOWN = 9


def clean_names(names: Sequence[str] | pd.Series) -> pd.Series:
    """Trim names, and drop Ensembl's versions and suffixes and the ".0" of numbers."""
    cleaned = pd.Series(tidy(_arrow(pd.Series(names, dtype="str").fillna(""))), dtype="str")
    return cleaned.str.replace(
        r"^(?:(ENS[A-Z]*\d{11})(?:\.\d+)?(?:_PAR_Y)?|(\d+)\.0+|-+)$", r"\1\2", regex=True
    )


def distinct_names(names: Sequence[str] | pd.Series) -> pd.Series:
    """Return the cleaned names, sorted, without repeats and blanks."""
    distinct = clean_names(names).drop_duplicates().sort_values(ignore_index=True)
    return distinct[distinct != ""]


def match_names(
    names: Sequence[str] | pd.Series, genes: pd.DataFrame, *, exact: bool = False
) -> pd.DataFrame:
    """Return the cleaned `name`, the catalogue `row` (or -1) and the `route` of each name.

    A name is tried as a symbol, an identifier, a symbol in another case and a synonym; then as a
    damaged symbol, and as a list of names. The first way that knows it decides. With `exact`, only
    the first two are tried.
    """
    cleaned = clean_names(names)
    codes, distinct = cleaned.factorize()
    found = _Search(pd.Series(distinct), genes)
    found.look_up()
    for step in () if exact else (found.look_up_loosely, found.repair, found.split):
        if (found.rows == _NONE).any():
            step()
    rows = np.maximum(found.rows, _NONE)
    return pd.DataFrame({"name": cleaned, "row": rows[codes], "route": found.routes[codes]})


def find_keys(
    names: pd.Series, keys: pd.Series, *, any_case: bool = False, first: bool = False
) -> Ints:
    """Return the row of `keys` that holds each name among its "|"-joined values.

    The row is -1 where none does. Where several do, it is the first if `first`, else -2.
    """
    wanted, lists = _arrow(names), _arrow(keys)
    if any_case:
        wanted, lists = pc.ascii_upper(wanted), pc.ascii_upper(lists)
    distinct = wanted.dictionary_encode()
    lists = pc.split_pattern(lists, "|")
    hits = pc.index_in(lists.flatten(), distinct.dictionary).fill_null(-1).to_numpy()
    owners = pc.list_parent_indices(lists).to_numpy()[hits >= 0]
    earliest = np.full(len(distinct.dictionary), len(keys))
    latest = np.full(len(distinct.dictionary), _NONE)
    np.minimum.at(earliest, hits[hits >= 0], owners)
    np.maximum.at(latest, hits[hits >= 0], owners)
    rows = np.where(latest < 0, _NONE, np.where(first | (earliest == latest), earliest, _SEVERAL))
    return np.where(names == "", _NONE, rows[distinct.indices.to_numpy()])


def is_among(names: pd.Series | pd.Index, others: pd.Series | pd.Index) -> Bools:
    """Return `names.isin(others)`, which pandas computes far more slowly for text."""
    return pc.is_in(_arrow(names), _arrow(others)).to_numpy(zero_copy_only=False)


def _arrow(text: pd.Series) -> pa.Array:
    array = pa.array(text, pa.large_string())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


class _Search:
    """Distinct names, and what has been found for them so far."""

    def __init__(self, names: pd.Series, genes: pd.DataFrame) -> None:
        self.names, self.genes = names, genes
        self.rows = np.full(len(names), _NONE)
        self.routes = np.full(len(names), Route.UNKNOWN, np.int8)

    def open(self, pattern: str = ".+") -> pd.Series:
        """Return the names of this pattern that nothing has been found for."""
        names = self.names[self.rows == _NONE]
        return names[names.str.fullmatch(f"(?:{pattern})")] if len(names) else names

    def settle(self, names: pd.Series, rows: Ints, route: Route) -> None:
        at = names.index.to_numpy()[rows != _NONE]
        self.rows[at] = rows[rows != _NONE]
        self.routes[at] = np.where(self.rows[at] == _SEVERAL, Route.AMBIGUOUS, route)

    def attempt(self, names: pd.Series, column: str, route: Route, **how: bool) -> None:
        if len(names):
            self.settle(names, find_keys(names, self.genes[column], **how), route)

    def look_up(self) -> None:
        self.attempt(self.open(), "symbol", Route.SYMBOL, first=True)
        self.attempt(self.open(r"\d+"), "entrez", Route.ENTREZ, first=True)
        self.attempt(self.open(), "ids", Route.IDENTIFIER, any_case=True, first=True)

    def look_up_loosely(self) -> None:
        renamed = self.open(f"(?i:{'|'.join(_RENAMED)})").str.upper()
        for old, new in _RENAMED.items():
            renamed = renamed.str.replace(f"^{old}$", new, regex=True)
        self.attempt(renamed, "symbol", Route.SYNONYM, any_case=True)
        # Case tells genes apart in the fly (dl, Dl), so a file that mostly spells symbols as the
        # catalogue does is taken at its word first. Numbers are no one's synonym.
        words = r".*\D.*"
        if np.count_nonzero(self.routes == Route.SYMBOL) > len(self.open()):
            self.attempt(self.open(words), "synonyms", Route.SYNONYM)
        self.attempt(self.open(), "symbol", Route.OTHER_CASE, any_case=True)
        self.attempt(self.open(words), "synonyms", Route.SYNONYM, any_case=True)

    def repair(self) -> None:
        """Undo what R does to a dash, and a spreadsheet to a symbol that looks like a date."""
        dashed = self.open(r"[A-Za-z].*\..+").str.replace(".", "-")
        self.attempt(dashed, "symbol", Route.REPAIRED)
        dates = self.open(_ANY_DATE)
        self.routes[dates.index] = Route.DATE
        candidates = dates.map(_symbols_of_date).explode().dropna().astype("str")
        if len(candidates):
            rows = find_keys(candidates, self.genes["symbol"], any_case=True)
            # A gene that is named elsewhere in the file is not the one that was damaged.
            free, labels = ~np.isin(rows, self.rows), candidates.index.to_numpy()
            certain = _is_only(labels, rows >= 0) | _is_only(labels, (rows >= 0) & free)
            self.settle(candidates[certain], rows[certain], Route.REPAIRED)

    def split(self) -> None:
        """Match the parts of `A /// B`, `TP53|7157`, `TP53 (7157)` or `ENSG00000141510_TP53`."""
        names = self.open(r".*(///|[;,|]| \().*|ENS[A-Z]*\d{11}[\d.]*[_: ].+")
        if names.empty:
            return
        parts = names.str.replace(r"^(ENS[A-Z]*\d{11}[\d.]*)[_: ]", r"\1|", regex=True)
        parts = parts.str.split(r"///|[;,|]| \(|\)$", regex=True).explode()
        inner = _Search(clean_names(parts), self.genes)
        inner.look_up()
        inner.look_up_loosely()
        known = pd.DataFrame({"row": inner.rows, "route": inner.routes}, parts.index)
        known = known[known["row"] >= 0]
        # A synonym is weaker evidence than a symbol or an identifier beside it.
        weak = known["route"] == Route.SYNONYM
        by_name = known[weak == weak.groupby(level=0).transform("min")].groupby(level=0)
        best = by_name.min()
        several = (by_name["row"].nunique() > 1) | names[best.index].str.contains(SEVERAL_GENES)
        self.rows[best.index] = best["row"]
        self.routes[best.index] = best["route"].mask(several, Route.SHARED)


def _is_only(labels: Ints, among: Bools) -> Bools:
    return among & (np.bincount(labels[among], minlength=labels.max() + 1)[labels] == 1)


def _symbols_of_date(date: str) -> list[str]:
    if found := re.fullmatch(_DAY_FIRST, date.lower()):
        day, month = found.groups()
    elif found := re.fullmatch(_MONTH_FIRST, date.lower()):
        month, day = filter(None, found.groups())
    else:
        return []  # 03/09/2021 does not say which number is the month
    month = {"03": "mar", "09": "sep", "12": "dec"}.get(month, month)
    if (month, int(day)) == ("sep", 15):
        return ["SEP15", "SELENOF"]
    return [f"{stem}{int(day)}" for stem in _DATE_STEMS.get(month, ())]
