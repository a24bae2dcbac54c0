"""Splitting delimited text into cells. `table` decides what they mean.

The standard `csv` module defines the result. Text with no separator inside quotation marks, which
is nearly all of it, is split by Arrow, without a Python string for each cell.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Ints
from reportgen.errors import input_error
from reportgen.parallel import Workers
from reportgen.readers.text.files import MAX_LINE_BYTES, past_limit

Row = tuple[int, list[str]]  # a line number and its cells

HEAD_ROWS = 60  # the layout is judged on so many
ROWS = pa.list_(pa.string())

_PIECE_BYTES = 2**20  # fits the processor's cache, and threads seldom wait for each other
_QUOTE, _LINE_END = b'"\n'
_QUOTE_FIX = 'Close or remove the quotation mark (").'


@dataclass(frozen=True)
class Dialect:
    file: str  # for faults
    separator: str
    quoted: bool


def find_separator(lines: Iterable[str], comment: str) -> str:
    """Return the separator that splits most of the first rows, and most evenly."""
    data = (line for line in lines if line.strip() and not is_comment(line, comment))
    head = [re.sub(r'"[^"]*"', "x", line) for line in islice(data, HEAD_ROWS)]
    tabbed = sum("\t" in line for line in head)
    if 2 * tabbed > len(head) or (tabbed > 1 and "\t" in head[-1]):
        return "\t"
    evenness = {}
    for separator in ";,":
        counts = [line.count(separator) for line in head if separator in line]
        if 2 * len(counts) > len(head):
            evenness[separator] = max(Counter(counts).values()), len(counts)
    spaced = 2 * sum(" " in line.strip() for line in head) > len(head)
    return max(evenness, key=evenness.__getitem__, default=" " if spaced else "\t")


def is_comment(text: str, comment: str) -> bool:
    return bool(comment) and text.startswith(comment)


def reach(cells: Sequence[str]) -> int:
    """Return the position after the last cell that is not empty."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)


def lines_of(content: bytes) -> Iterator[str]:
    return (line.decode() for line in io.BytesIO(content))


def split_rows(lines: Iterable[str], dialect: Dialect, first_line: int) -> Iterator[Row]:
    """Split lines one by one, refusing a quoted cell that has swallowed the rows after it."""
    reader = csv.reader(
        lines,
        delimiter=dialect.separator,
        quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
    )
    line, width = first_line, 0
    try:
        for cells in reader:
            if first_line + reader.line_num > line + 1:
                inside = max(cell.count(dialect.separator) for cell in cells if "\n" in cell)
                if inside >= len(cells) - 1 or len(cells) < width:
                    cause = "A quoted cell runs on into other rows."
                    raise input_error(dialect.file, f"line {line}", cause, _QUOTE_FIX)
            yield line, cells
            line, width = first_line + reader.line_num, len(cells)
    except csv.Error:
        cause = f"A cell is longer than {csv.field_size_limit():,} characters."
        raise input_error(dialect.file, f"line {line}", cause, _QUOTE_FIX) from None


def split_all(
    content: bytes, start: int, dialect: Dialect, first_line: int
) -> tuple[pa.ChunkedArray, Ints]:
    """Return the rows of `content[start:]` as lists of cells, and the line of each."""

    def split(piece: tuple[slice, int]) -> tuple[pa.Array, Ints]:
        text, line = content[piece[0]], piece[1]
        rows = _split_plain(text.removesuffix(b"\n"), dialect)
        if rows is not None:
            return rows, line + np.arange(len(rows))
        lines, cells = zip(*split_rows(lines_of(text), dialect, line), strict=True)
        return pa.array([row or [""] for row in cells], ROWS), np.array(lines)

    parts = Workers(pa.cpu_count()).map(split, _pieces(content, start, dialect, first_line))
    rows, lines = zip(*parts, strict=True)
    return pa.chunked_array(rows, ROWS), np.concatenate(lines)


def _pieces(content: bytes, start: int, dialect: Dialect, line: int) -> Iterator[tuple[slice, int]]:
    """Cut at line ends outside quotation marks; yield each piece with its first line."""
    array = np.frombuffer(content, np.uint8)
    while start < len(content):
        stop = _next_line(content, start + _PIECE_BYTES)
        quotes = np.count_nonzero(array[start:stop] == _QUOTE) if dialect.quoted else 0
        furthest = min(stop + _PIECE_BYTES, len(content))  # a lone mark, as in 5", never closes
        while quotes % 2 and stop < furthest:
            line_start, stop = stop, _next_line(content, stop)
            quotes += content.count(b'"', line_start, stop)
        if stop - start > MAX_LINE_BYTES:
            raise past_limit(dialect.file, MAX_LINE_BYTES, "bytes in one line")
        yield slice(start, stop), line
        line += int(np.count_nonzero(array[start:stop] == _LINE_END))
        start = stop


def _next_line(content: bytes, position: int) -> int:
    return content.find(b"\n", position) + 1 or len(content)


def _split_plain(text: bytes, dialect: Dialect) -> pa.ListArray | None:
    """Split whole lines at every separator; None if quotation marks make that wrong."""
    if dialect.quoted and b'"' in text:
        ends = re.escape(dialect.separator.encode()) + b"\n"
        whole_cells = re.findall(b'"(?<![^%b]")[^"%b]*"(?![^%b])' % (ends, ends, ends), text)
        bare = text.replace(b'"', b"")
        if len(text) - len(bare) != 2 * len(whole_cells):
            return None
        text = bare
    # All lines are split as one, and the rows are then found from where the lines began.
    line = pa.py_buffer(text.replace(b"\n", dialect.separator.encode()))
    whole = pa.StringArray.from_buffers(1, pa.py_buffer(np.array([0, len(text)], np.int32)), line)
    cells = pc.split_pattern(whole, dialect.separator).values
    offsets = np.frombuffer(cells.buffers()[1], np.int32, len(cells))
    starts = offsets + np.arange(len(cells), dtype=np.int32)  # with the separators before them
    line_ends = np.flatnonzero(np.frombuffer(text, np.uint8) == _LINE_END).astype(np.int32)
    rows = np.r_[0, np.searchsorted(starts, line_ends, side="right"), len(cells)]
    return pa.ListArray.from_arrays(rows.astype(np.int32), cells)
