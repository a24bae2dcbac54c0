"""Reading sample tables, and joining them to the matrix by name."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from reportgen.errors import InputError, input_error
from reportgen.levels import fold, match_name
from reportgen.readers.expression.gct import is_cls, read_cls
from reportgen.readers.expression.geo import is_geo, read_geo_samples
from reportgen.readers.expression.matrix import Matrix, SampleSheet
from reportgen.readers.samples.names import is_path, match_samples, natural_key, without_folders
from reportgen.readers.text.files import read_start
from reportgen.readers.text.table import TextTable, name_key, read_table
from reportgen.readers.text.workbook import sheet_names
from reportgen.remarks import Remarks
from reportgen.wording import count, listing

MAX_COLUMNS = 2_000

_NAMES_SHOWN = 50
_MOST_ROWS_TO_TURN = 60
_RUN = re.compile(r"[SED]RR\d+")


@dataclass(frozen=True, eq=False)
class GivenColumn:
    """One column's text for each sample of the matrix, and where it came from."""

    cells: pd.Series  # indexed by sample; "" for an empty cell
    file: str
    lines: pd.Series | None = None  # indexed by sample, where the file has a line for each
    separator: str = ""
    names_samples: bool = False
    declared: pd.CategoricalDtype | None = None  # its levels, where the file states them
    conflict: InputError | None = None  # the rows of one sample differ in it

    def place(self, sample: str) -> str:
        row = f"sample {sample}" if self.lines is None else f"line {self.lines[sample]:.0f}"
        return f'{row}, column "{self.cells.name}"'

    def of(self, samples: pd.Index) -> "GivenColumn":
        return replace(self, cells=self.cells[samples])


@dataclass(frozen=True, eq=False)
class Joined:
    """All that the files say of the matrix's samples."""

    names: dict[str, str]  # from the matrix's name of each sample to the one in the report
    columns: dict[str, GivenColumn]  # indexed by the names in the report
    unlisted: list[str]  # the samples, by those names, that no sample table has
    remarks: Remarks


def read_sample_file(path: Path, sheet: str | None, *, but: str = "") -> list[SampleSheet]:
    """Return each table that the file may hold: any sheet `but` one, either way round."""
    start = read_start(path)
    if is_cls(start):
        return [read_cls(path)]
    if is_geo(start):
        return [read_geo_samples(path)]
    names = [name for name in sheet_names(path) if name != but]
    if sheet is not None or not names:
        return _as_sheets(read_table(path, sheet=sheet))
    found, errors = [], []
    for name in names:
        try:
            found += _as_sheets(read_table(path, sheet=name))
        except InputError as error:
            errors.append(error)
    if not found:
        raise errors[0]
    return found


def name_by_position(sheet: SampleSheet, matrix: Matrix) -> SampleSheet:
    """Give a CLS file's rows the names of the matrix's columns, in the order of that file."""
    if not sheet.by_position:
        return sheet
    if len(sheet.cells) != len(matrix.sample_names):
        cause = (
            f"It has {count(len(sheet.cells), 'label')}, "
            f"but {matrix.file} has {count(len(matrix.sample_names), 'sample')}."
        )
        raise input_error(sheet.file, "", cause, "Give one label for each column of the matrix.")
    names = pd.DataFrame({"sample": matrix.sample_names}, dtype="str")
    cells = pd.concat([names, sheet.cells.drop(columns="sample", errors="ignore")], axis=1)
    return replace(sheet, cells=cells, by_position=False)


def join_samples(matrix: Matrix, files: Sequence[Sequence[SampleSheet]]) -> Joined:
    """Join each file, by the column that names the samples or else by one that it shares."""
    names = matrix.sample_names
    own = matrix.about_samples
    columns = {str(name): _carried(own[name].set_axis(names), matrix.file) for name in own}
    chosen = [
        max((_Key.find(sheet, names) for sheet in sheets), key=lambda key: key.quality)
        for sheets in files
    ]
    renamed: dict[str, str] = {}
    listed: set[str] = set()
    remarks = Remarks()
    for key in sorted(chosen, key=lambda key: key.quality, reverse=True):
        shared = None if key.n_exact else _Key.shared(key.sheet, columns)
        if shared and shared.pairs and (shared.name == key.name or not key.pairs):
            key = shared
        if not key.pairs:
            raise _no_match(key, matrix)
        if key.name in names and key.name not in key.pairs:
            cause = f'Its first row is that of sample "{key.name}".'
            raise input_error(key.sheet.file, "", cause, "Add a header that names the columns.")
        if key is not shared:
            remarks += _account(key, matrix.file)
            renamed = key.better_names() | renamed
        listed |= set(key.pairs)
        columns = _merge(columns, key.columns(names))
    final = [renamed.get(name, name) for name in names]
    final = without_folders(final if len(set(final)) == len(final) else names)
    report_names = dict(zip(names, final, strict=True))
    return Joined(
        names=report_names,
        columns={name: _relabelled(column, final) for name, column in columns.items()},
        unlisted=[report_names[name] for name in names if files and name not in listed],
        remarks=remarks,
    )


def _carried(cells: pd.Series, file: str) -> GivenColumn:
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        return GivenColumn(cells, file)
    return GivenColumn(cells.astype(object).fillna("").astype("str"), file, declared=cells.dtype)


@dataclass(frozen=True, eq=False)
class _Key:
    """The column of a sheet by which its rows are found."""

    sheet: SampleSheet
    name: str
    pairs: dict[str, str]  # from a sample of the matrix to its cell in this column

    @classmethod
    def find(cls, sheet: SampleSheet, names: Sequence[str]) -> "_Key":
        present = set(names)
        cells = {str(name): column.tolist() for name, column in sheet.cells.items()}
        if any(present <= set(column) for column in cells.values()):
            cells = {n: c for n, c in cells.items() if present <= set(c) or _heads_samples(n)}
        keys = [
            cls(sheet, name, match_samples(names, column, numbered=_says_sample(name)))
            for name, column in cells.items()
        ]
        return max(keys, key=lambda key: key.quality)

    @classmethod
    def shared(cls, sheet: SampleSheet, known: dict[str, GivenColumn]) -> "_Key | None":
        """Find a key such as PATIENT_ID, or GEO's titles, among the columns already joined."""
        keys = []
        for name, cells in sheet.cells.items():
            given = cells[cells != ""]
            for other in known if not given.duplicated().any() else ():
                if name_key(other) in (name_key(str(name)), "title"):
                    found = known[other].cells[known[other].cells.isin(given)]
                    keys.append(cls(sheet, str(name), found.to_dict()))
        return max(keys, key=lambda key: len(key.pairs), default=None)

    @property
    def n_exact(self) -> int:
        return sum(name == cell for name, cell in self.pairs.items())

    @property
    def quality(self) -> tuple[float, bool, int]:
        """Favour a column headed "sample": row numbers can match numbered samples by chance."""
        headed = _heads_samples(self.name)
        return len(self.pairs) * (1.5 if headed else 1), headed, self.n_exact

    def better_names(self) -> dict[str, str]:
        """Take the table's spelling, unless it is a path or has lost its leading zeros."""
        return {
            name: cell
            for name, cell in self.pairs.items()
            if not (is_path(cell) or (name.isdecimal() and len(name) > len(cell)))
        }

    def columns(self, names: Sequence[str]) -> dict[str, GivenColumn]:
        sheet = self.sheet
        rows = sheet.cells[sheet.cells[self.name].isin(self.pairs.values())].drop_duplicates()
        lines = None if sheet.lines is None else pd.Series(sheet.lines)
        conflicts = self._conflicts(rows)
        if (repeats := rows[self.name].duplicated()).any():
            by_sample = rows.mask(rows == "").groupby(rows[self.name].to_numpy())
            rows = by_sample.transform("first").fillna("")[~repeats]
        row_of = dict(zip(rows[self.name], rows.index, strict=True))
        order = [row_of.get(self.pairs.get(name), -1) for name in names]
        cells = rows.reindex(order, fill_value="").set_axis(names)
        if lines is not None:
            lines = lines.reindex(order).set_axis(names)
        return {
            str(name): GivenColumn(
                column,
                sheet.file,
                lines,
                sheet.separator,
                names_samples=name == self.name,
                conflict=conflicts.get(str(name)),
            )
            for name, column in cells.items()
        }

    def _conflicts(self, rows: pd.DataFrame) -> dict[str, InputError]:
        """Return the columns in which a sample's rows differ, as its runs or files may."""
        sheet, keys = self.sheet, rows[self.name]
        if not keys.duplicated().any():
            return {}
        conflicts, lists_runs = {}, False
        for name, cells in rows.items():
            given = cells[cells != ""]
            differs = given != given.groupby(keys).transform("first")
            if differs.any():
                row = differs.idxmax()
                lists_runs |= is_path(given[row]) or bool(_RUN.fullmatch(given[row]))
                lists_runs |= name_key(str(name)) in ("run", "lane", "unit", "scanname")
                (sample,) = without_folders([keys[row]])
                cause = f'"{sample}" has several rows, and they differ in column "{name}".'
                place = "" if sheet.lines is None else f"line {sheet.lines[row]}"
                fix = "Give each sample one row."
                conflicts[str(name)] = input_error(sheet.file, place, cause, fix)
        if conflicts and not lists_runs:
            raise next(iter(conflicts.values()))
        return conflicts


def _heads_samples(name: str) -> bool:
    return _says_sample(name) or name_key(name) == "id"


def _says_sample(name: str) -> bool:
    return name_key(name) in ("sample", "samples", "sampleid", "samplename")


def _as_sheets(table: TextTable) -> list[SampleSheet]:
    """Return the table as it lies; and turned, if it may have a column for each sample."""
    sheets = []
    may_turn = len(table) <= _MOST_ROWS_TO_TURN and 3 < len(table.names) <= 10 * MAX_COLUMNS
    if len(table.names) > MAX_COLUMNS and not may_turn:
        cause = f"It has {len(table.names):,} columns; a sample table may have {MAX_COLUMNS:,}."
        raise input_error(table.file, "", cause, "Keep only the columns that you need.")
    columns = [table.text(column).tolist() for column in table.columns]
    if len(table.names) <= MAX_COLUMNS:
        cells = _frame(table.names, columns)
        sheets.append(SampleSheet(table.file, cells, table.lines.tolist(), table.separator))
    if may_turn:
        rows = [table.names[1:], *map(list, zip(*columns[1:], strict=True))]
        if not sheets or 3 * sum(map(_describes_samples, rows[1:])) >= len(table):
            cells = _frame([table.names[0], *columns[0]], rows)
            sheets.append(SampleSheet(table.file, cells, None, table.separator))
    return sheets


def _describes_samples(row: list[str]) -> bool:
    """Tell a row of labels from a gene's values, which are numbers and seldom repeat."""
    has_words = any(re.search(r"[^\W\deE]", cell) for cell in row if cell != "NA")
    return has_words or 1 < len(set(row)) <= len(row) / 2


def _frame(headings: Sequence[str], columns: Sequence[list[str]]) -> pd.DataFrame:
    """Number the columns that share a heading and differ, as the protocols of an SDRF do."""
    distinct = dict.fromkeys(
        (heading or f"column {position}", tuple(cells))
        for position, (heading, cells) in enumerate(zip(headings, columns, strict=True), start=1)
        if heading or any(cells)
    )
    uses, seen = Counter(name for name, _ in distinct), Counter[str]()
    named = {}
    for name, cells in distinct:
        seen[name] += 1
        named[name if uses[name] == 1 else f"{name} ({seen[name]})"] = cells
    return pd.DataFrame(named, dtype="str")


def _merge(known: dict[str, GivenColumn], new: dict[str, GivenColumn]) -> dict[str, GivenColumn]:
    """Add columns. One that differs from an earlier one of its name takes that name over."""
    merged = dict(known)
    for name, column in new.items():
        earlier = match_name(name, known)
        if earlier is not None:
            old = merged.pop(earlier)
            differs = (old.cells.map(fold) != column.cells.map(fold)) & (old.cells != "")
            if (differs & (column.cells != "")).any():
                merged[f"{earlier} ({old.file})"] = old
            else:
                cells = column.cells.mask(column.cells == "", old.cells)
                column = replace(column, cells=cells, names_samples=old.names_samples)
        merged[name] = column
    return merged


def _relabelled(column: GivenColumn, names: list[str]) -> GivenColumn:
    lines = None if column.lines is None else column.lines.set_axis(names)
    return replace(column, cells=column.cells.set_axis(names), lines=lines)


def shown(names: Sequence[str], most: int = _NAMES_SHOWN) -> str:
    """List sample names for a sentence, in their natural order."""
    return listing(sorted(without_folders(names), key=natural_key), most)


def _account(key: _Key, matrix_file: str) -> Remarks:
    file, notes = key.sheet.file, []
    loose = sorted((name for name, cell in key.pairs.items() if name != cell), key=natural_key)
    if loose:
        theirs = without_folders([key.pairs[name] for name in loose])
        pairs = (f"{a} as {b}" for a, b in zip(without_folders(loose), theirs, strict=True))
        notes.append(
            f"Matched {count(len(loose), 'sample name')} of {matrix_file} to another spelling in "
            f"{file}: {listing(pairs, most=3)}."
        )
    cells = key.sheet.cells[key.name]
    if repeated := cells[cells.isin(key.pairs.values()) & cells.duplicated()].nunique():
        notes.append(f"{file} has several rows for {count(repeated, 'sample')}; they count once.")
    matched = {"", *key.pairs.values()}
    extra = [name for name in cells.unique() if name not in matched]
    if extra:
        notes.append(
            f"{file} has {count(len(extra), 'sample')} with no values in {matrix_file}: "
            f"{shown(extra)}."
        )
    return Remarks(tuple(notes))


def _no_match(key: _Key, matrix: Matrix) -> InputError:
    cells = key.sheet.cells
    theirs = [name for name in dict.fromkeys(cells[key.name]) if name]
    cause = (
        f"None of its columns names the samples of {matrix.file}. "
        f"The matrix has {shown(matrix.sample_names, 3)}; "
        f'column "{key.name}" here has {shown(theirs, 3) or "none"}.'
    )
    fix = "Give each sample a row, under the name that it has in the matrix."
    if len(match_samples(matrix.sample_names, cells.columns)) > len(matrix.sample_names) / 2:
        fix = "The samples seem to be in its columns: transpose it, so that each has a row."
    return input_error(key.sheet.file, "", cause, fix)
