"""The one reader of delimited text and spreadsheets.

It finds the separator and the header, and passes over titles, comments and empty rows. Every cell
stays text: "NA", "nan" and "01005" are not touched. `numbers` turns cells into numbers.
"""

import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Bools, Ints
from reportgen.errors import InputError, input_error
from reportgen.parallel import blocks
from reportgen.readers.text.delimited import (
    HEAD_ROWS,
    ROWS,
    Dialect,
    Row,
    find_separator,
    is_comment,
    lines_of,
    reach,
    split_all,
    split_rows,
)
from reportgen.readers.text.files import read_bytes, read_text
from reportgen.readers.text.workbook import is_workbook, read_sheet


@dataclass(frozen=True, eq=False)
class TextTable:
    """The cells under a header."""

    file: str  # without folders
    names: list[str]  # one for each column; "" where the header gives none
    rows: pa.ChunkedArray  # lists of cells, as written; they may differ in length
    lines: Ints  # each row's line in the file
    header_line: int = 0
    separator: str = ""  # empty for a sheet
    sheet: str = ""
    over_header: tuple[str, ...] = ()  # the row just above the header, such as merged cells

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def columns(self) -> range:
        return range(len(self.names))

    @property
    def widths(self) -> Ints:
        """How many cells each row has."""
        return pc.list_value_length(self.rows).to_numpy()

    def cells(self, column: int) -> pa.ChunkedArray:
        """Return a column's cells as written; "" where a row ends before it."""
        parts = []
        for rows in self.rows.chunks:
            offsets = rows.offsets.to_numpy()
            at = offsets[:-1] + column
            parts.append(rows.values.take(pa.array(at, mask=at >= offsets[1:])))
        return pa.chunked_array(parts, pa.string()).fill_null("")

    def text(self, column: int) -> pd.Series:
        """Return a column's cells, trimmed, with a default index; "" for an empty cell."""
        cells = self.cells(column).cast(pa.large_string()).combine_chunks()
        return pd.Series(tidy(cells), dtype="str", name=self.names[column])

    def find(self, *names: str) -> int | None:
        """Return the column with the first of `names` present, whatever its case or punctuation."""
        keys = list(map(name_key, self.names))
        return next((keys.index(key) for key in map(name_key, names) if key in keys), None)

    def place(self, row: int, column: int | None = None) -> str:
        """Return the place of a row or cell, for a fault."""
        line = int(self.lines[row])
        place = f'sheet "{self.sheet}", row {line}' if self.sheet else f"line {line}"
        if column is None:
            return place
        name = f' ("{self.names[column]}")' if self.names[column] else ""
        return f"{place}, column {column + 1}{name}"

    def take(self, rows: Ints) -> "TextTable":
        """Return the table of some rows, given in ascending order."""
        bounds = np.cumsum([0, *map(len, self.rows.chunks)])
        groups = np.split(rows, np.searchsorted(rows, bounds[1:-1]))
        parts = [
            chunk if len(group) == len(chunk) else chunk.take(group - first)
            for chunk, group, first in zip(self.rows.chunks, groups, bounds, strict=False)
            if len(group)
        ]
        return replace(self, rows=pa.chunked_array(parts, ROWS), lines=self.lines[rows])


def read_table(
    path: Path,
    *,
    header: bool = True,
    separator: str | None = None,
    quoted: bool = True,
    comment: str = "#",
    sheet: str | None = None,
) -> TextTable:
    """Read a table from text, gzipped text or a workbook.

    Parameters
    ----------
    header
        If false, every row is data, `names` are empty, and rows may differ in length.
    separator
        By default, whichever of tab, semicolon, comma and spaces the first rows agree on.
    quoted
        If false, quotation marks are ordinary characters.
    comment
        What starts a line to pass over. A lone header written as "#tax_id ..." is still found.
    sheet
        The sheet of a workbook; by default the largest that is visible.
    """
    if is_workbook(path):
        name, rows = read_sheet(path, sheet)
        return _from_sheet(rows, path.name, name, header=header, comment=comment)
    content = read_bytes(path)
    return parse_table(
        content, path.name, header=header, separator=separator, quoted=quoted, comment=comment
    )


def parse_table(
    content: bytes,
    file: str,
    *,
    first_line: int = 1,
    header: bool = True,
    separator: str | None = None,
    quoted: bool = True,
    comment: str = "#",
    titled: bool = True,
) -> TextTable:
    """Read a table from UTF-8 text that starts at `first_line` of a file, as `read_table` does.

    Where `titled` is false, the format allows no rows above the header.
    """
    dialect = Dialect(file, separator or find_separator(lines_of(content), comment), quoted)
    if dialect.separator == " ":
        content = re.sub(rb"(?m)^ | $", b"", re.sub(rb"  +", b" ", content))
    head = _head(split_rows(lines_of(content), dialect, first_line), comment)
    above, body = _find_header(head, comment) if header else (None, _data_rows(head, comment))
    if header and head and not titled:
        above, *body = head
    if not body:
        raise _no_rows(file)
    start = sum(map(len, islice(io.BytesIO(content), body[0][0] - first_line)))
    rows, lines = split_all(content, start, dialect, body[0][0])
    table = TextTable(file, [], rows, lines, separator=dialect.separator)
    width = _usual_width(body)
    return _with_header(_only_data(table, width, comment), above, width, _data_rows(head, comment))


def read_rows(path: Path, *, separator: str | None = None, comment: str = "#") -> list[Row]:
    """Read rows of any length, such as a GMT's: trimmed, with no empty cells at the end."""
    rows: Iterable[Row]
    if is_workbook(path):
        rows = enumerate(read_sheet(path, None)[1], start=1)
    else:
        text = read_text(path)
        separator = separator or find_separator(io.StringIO(text), comment)
        rows = split_rows(io.StringIO(text), Dialect(path.name, separator, quoted=True), 1)
    trimmed = ((line, list(map(str.strip, cells[: reach(cells)]))) for line, cells in rows)
    return _data_rows([row for row in trimmed if row[1]], comment)


def tidy(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Trim cells, compose their accents, and turn control characters and odd spaces to spaces."""
    if not pc.all(pc.ascii_is_printable(cells)).as_py():
        cells = pc.replace_substring_regex(cells, r"\x1b\[[0-9;]*m|[\x{200b}\x{feff}]", "")
        cells = pc.replace_substring_regex(cells, r"[\p{Cc}\p{Z}\x{fffe}\x{ffff}]", " ")
        cells = pa.array(pd.Series(cells, dtype=object).str.normalize("NFC"), pa.string())
    return pc.ascii_trim_whitespace(cells)


def name_key(name: str) -> str:
    """Reduce a column's name to its letters and digits: "Gene Symbol" to "genesymbol"."""
    return re.sub(r"[\W_]", "", name.casefold())


def _head(rows: Iterable[Row], comment: str) -> list[Row]:
    """Return the first rows that are not empty, with the comments among them."""
    head, wanted = [], HEAD_ROWS
    for line, cells in rows:
        if reach(cells):
            head.append((line, cells))
            wanted -= not is_comment(cells[0], comment)
            if not wanted:
                break
    return head


def _data_rows(rows: list[Row], comment: str) -> list[Row]:
    return [row for row in rows if not is_comment(row[1][0], comment)]


def _usual_width(rows: list[Row]) -> int:
    counts = Counter(len(cells) for _, cells in rows)
    return max(counts, key=lambda width: (counts[width], width))


def _find_header(head: list[Row], comment: str) -> tuple[Row | None, list[Row]]:
    """Return the first row that names most of the columns in use, and the rows after it."""
    rows = _data_rows(head, comment)
    if not rows:
        return None, []
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in rows]
    used = _usual_width([(line, cells[: reach(cells)]) for line, cells in rows])
    usual = sorted(filled)[len(filled) // 2]

    occupied = {line for line, _ in rows}

    def names_columns(line: int, cells: list[str]) -> bool:
        named = sum(bool(cell.strip()) for cell in cells[1:]) + 1
        if named > 2 * usual / 3:
            return True
        # R's header is one cell short; a title has spaces in it, or an empty row below it.
        is_short = len(cells) == used - 1 and line + 1 in occupied
        return is_short and bool(re.fullmatch(r"[\w.]+", cells[0]))

    at = next(i for i, row in enumerate(rows) if names_columns(*row))
    commented = [
        row for row in head if row[0] < rows[at][0] and len(row[1]) == len(rows[at][1]) > 1
    ]
    if at == 0 and len(commented) == 1 and all(commented[0][1][:used]):
        line, (first, *rest) = commented[0]
        if not first.startswith(comment + " "):
            return (line, [first.removeprefix(comment), *rest]), rows
    return rows[at], [row for row in head if row[0] > rows[at][0] and _is_data(row, comment)]


def _is_data(row: Row, comment: str) -> bool:
    """Under the header, a full row is data even if it starts like a comment ("#1", "#N/A")."""
    return not is_comment(row[1][0], comment) or reach(row[1]) > 1


def _from_sheet(
    rows: list[list[str]], file: str, sheet: str, *, header: bool, comment: str
) -> TextTable:
    margin = min((next((i for i, c in enumerate(row) if c), len(row)) for row in rows), default=0)
    rows = [row[margin:] for row in rows]
    head = _head(enumerate(rows, start=1), comment)
    above, body = _find_header(head, comment) if header else (None, _data_rows(head, comment))
    if not body:
        raise _no_rows(file)
    rows, width = rows[body[0][0] - 1 :], len(rows[0])
    cells = pa.chunked_array([rows[block] for block in blocks(len(rows), 1024)], ROWS)
    table = TextTable(file, [], cells, body[0][0] + np.arange(len(rows)), sheet=sheet)
    return _with_header(_only_data(table, width, comment), above, width, _data_rows(head, comment))


def _is_blank(rows: pa.ChunkedArray) -> Bools:
    return pc.equal(pc.utf8_trim_whitespace(pc.binary_join(rows, "")), "").to_numpy()


def _only_data(table: TextTable, width: int, comment: str) -> TextTable:
    """Drop empty rows, and comments among the rows."""
    first = pc.utf8_trim_whitespace(table.cells(0))
    unwanted = pc.equal(first, "").to_numpy().copy()
    unwanted[unwanted] = _is_blank(table.take(np.flatnonzero(unwanted)).rows)
    if comment:
        unwanted |= pc.starts_with(first, comment).to_numpy() & (table.widths != width)
    if unwanted.all():
        raise _no_rows(table.file)
    return table.take(np.flatnonzero(~unwanted)) if unwanted.any() else table


def _with_header(table: TextTable, header: Row | None, width: int, head: list[Row]) -> TextTable:
    """Name the columns. `width` is the usual number of cells in a row; `head`, the first rows."""

    def has_cells_from(column: int) -> Bools:
        longer = table.widths > column
        rows = table.take(np.flatnonzero(longer)).rows
        longer[longer] = ~_is_blank(pc.list_slice(rows, column))
        return longer

    if header is None:
        return replace(table, names=[""] * int(table.widths.max()))
    line, cells = header
    names = tidy(pa.array(cells[: reach(cells)], pa.string())).to_pylist()
    if (beyond := has_cells_from(len(names))).any():
        if (too_long := has_cells_from(max(width, len(cells)))).any():
            row = int(too_long.argmax())
            cause = f"This row has {table.widths[row]} cells, where the others have {width}."
            fix = "Remove the extra cells, or put quotation marks around a cell with a separator."
            raise input_error(table.file, table.place(row), cause, fix)
        if len(cells) == width - 1:  # R gives the column of row names no heading
            names.insert(0, "")
        rest = pc.list_slice(table.take(np.flatnonzero(beyond)).rows, len(names))
        names += [""] * max(map(reach, rest.to_pylist()))
    over = tidy(pa.array(dict(head).get(line - 1, []), pa.string())).to_pylist()
    return replace(table, names=names, header_line=line, over_header=tuple(over))


def _no_rows(file: str) -> InputError:
    return input_error(file, "", "It has no rows of data.", "Check that it was saved in full.")
