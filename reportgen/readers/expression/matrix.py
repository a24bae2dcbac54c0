"""A matrix as its file gives it, and how its values are read from a table."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from reportgen.arrays import Bools, Floats, Ints
from reportgen.errors import Fault, Faults, InputError, input_error
from reportgen.readers.expression.headings import Measure, log_base_of, measure_of
from reportgen.readers.text.files import check_shape
from reportgen.readers.text.numbers import AmbiguousNumberError, Notation, find_notation, parse_rows
from reportgen.readers.text.table import TextTable
from reportgen.remarks import Remarks
from reportgen.wording import count, shorten

MIN_SAMPLES = 3
GIVE_A_FOLDER = (
    "If each sample has a file of its own, give their folder, or a pattern such as "
    '"counts/*.txt", as the matrix.'
)

_FEATURECOUNTS = ["Geneid", "Chr", "Start", "End", "Strand", "Length"]
_FAULTS_SHOWN = 5
_ROWS_AT_A_GLANCE = 200


class NoMatrixError(InputError):
    """A table holds something else than the values of several samples."""


@dataclass(frozen=True, eq=False)
class SampleSheet:
    """Columns of text about samples, not yet joined to the matrix."""

    file: str
    cells: pd.DataFrame  # default index; "" for an empty cell
    lines: Sequence[int] | None = None  # each row's line, where a row is a line
    separator: str = ""
    by_position: bool = False  # it names no samples, and follows the matrix's columns


@dataclass(frozen=True, eq=False)
class Matrix:
    """Values, in the order of their file."""

    file: str
    values: Floats  # rows x samples; NaN for a missing value, -inf for log(0)
    row_ids: list[str]
    sample_names: list[str]
    about_rows: pd.DataFrame = field(default_factory=pd.DataFrame)  # text; may have no columns
    about_samples: pd.DataFrame = field(default_factory=pd.DataFrame)  # likewise, or categoricals
    id_heading: str = ""
    sheet: str = ""
    remarks: Remarks = field(default_factory=Remarks)
    measure: Measure | None = None  # as the format or the headings say; the values may belie it
    log_base: float | None = None  # where the file or its headings record one
    columns: str = ""  # the pattern of the samples' headings, where the file has other blocks
    mapped: bool = False  # its rows were summed to genes through `expression.probes`

    def noting(self, note: str) -> "Matrix":
        return self.remarking(Remarks((note,)))

    def remarking(self, remarks: Remarks) -> "Matrix":
        return replace(self, remarks=self.remarks + remarks)

    def with_rows(self, keep: Bools) -> "Matrix":
        rows = np.flatnonzero(keep)
        return replace(
            self,
            values=self.values[rows],
            row_ids=[self.row_ids[row] for row in rows],
            about_rows=_take(self.about_rows, keep),
        )

    def with_samples(self, keep: Bools) -> "Matrix":
        return replace(
            self,
            values=self.values[:, keep],
            sample_names=[self.sample_names[column] for column in np.flatnonzero(keep)],
            about_samples=_take(self.about_samples, keep),
        )

    def transposed(self) -> "Matrix":
        return replace(
            self,
            values=self.values.T,
            row_ids=self.sample_names,
            sample_names=self.row_ids,
            about_rows=self.about_samples,
            about_samples=self.about_rows,
            id_heading="",
        )


def read_columns(
    table: TextTable,
    samples: Mapping[int, str],
    *,
    id_column: int = 0,
    required: Collection[int] | None = None,
) -> tuple[Matrix, list[int]]:
    """Read these columns as samples with these names, and the others as descriptions.

    A fault in a column that is not `required` only leaves it out; by default all are. Return the
    columns that were read too.
    """
    columns = np.array(list(samples), int)
    check_shape(table.file, *sorted((len(table), len(columns)), reverse=True))
    is_required = np.isin(columns, columns if required is None else list(required))
    if not is_required.any():
        raise no_values(table)
    _check_rows_reach(table, max(columns[is_required].max(), id_column) + 1)
    reached = columns < table.widths.min()
    values, kept = _values(table, columns[reached], is_required[reached])
    others = sorted(set(table.columns) - {id_column, *kept})
    headings = [table.names[column] for column in kept]
    measure = measure_of(headings)
    matrix = Matrix(
        file=table.file,
        values=values,
        row_ids=table.text(id_column).tolist(),
        sample_names=[samples[column] for column in kept],
        about_rows=text_frame(table, [column for column in others if table.names[column]]),
        id_heading=table.names[id_column],
        sheet=table.sheet,
        measure=measure or ("counts" if table.names[:6] == _FEATURECOUNTS else None),
        log_base=log_base_of(headings),
    )
    return matrix, kept


def matrix_from_table(table: TextTable, samples: Sequence[int]) -> Matrix:
    """Read a table whose format states which columns are the samples."""
    return read_columns(table, {column: table.names[column] for column in samples})[0]


def text_frame(table: TextTable, columns: Sequence[int]) -> pd.DataFrame:
    """Return some columns as text; of several with one name, the first."""
    first = {table.names[column]: column for column in reversed(columns)}
    return pd.DataFrame(
        {table.names[column]: table.text(column) for column in sorted(first.values())}
    )


def are_row_numbers(ids: Sequence[str]) -> bool:
    """Tell whether `ids` count from 0 or 1, in any order."""
    if len(ids) < 3 or not all(map(str.isdecimal, ids)):
        return False
    return set(ids) in ({str(n) for n in range(start, start + len(ids))} for start in (0, 1))


def _take(frame: pd.DataFrame, keep: Bools) -> pd.DataFrame:
    return frame if frame.empty else frame[keep].reset_index(drop=True)


def _values(table: TextTable, columns: Ints, is_required: Bools) -> tuple[Floats, list[int]]:
    """Return the values, and those of `columns` that they are from."""
    glance = table.take(np.arange(0, len(table), 1 + len(table) // _ROWS_AT_A_GLANCE))
    values, words = parse_rows(table.rows, columns, _notation(glance, columns[is_required]))
    has_values, has_words = ~np.isnan(np.fmax.reduce(values, axis=0)), words.any(axis=0)
    if has_words.any() and not has_values.any():
        raise no_values(table)
    # A column that is mostly empty, with a word here and there, is one of marks or remarks.
    _check_no_words(table, columns, words, is_required & has_words & has_values)
    is_named = np.array([bool(table.names[column]) for column in columns], bool)
    if (nameless := is_required & ~is_named & has_values).any():
        place = f"line {table.header_line}, column {columns[nameless.argmax()] + 1}"
        fix = "Name it. If every name stands one column too far left, insert a cell before them."
        raise input_error(table.file, place, "This column has values but no name.", fix)
    keep = is_named & ~has_words
    if not keep.any():
        raise no_values(table)
    return values if keep.all() else values[:, keep], columns[keep].tolist()


def _notation(glance: TextTable, columns: Ints) -> Notation:
    rows = glance.rows.combine_chunks()
    at = rows.offsets.to_numpy()[:-1, None] + columns[:: 1 + len(columns) // 50]
    try:
        return find_notation(rows.values.take(at.ravel()), glance.separator)
    except AmbiguousNumberError as error:
        cause = f'The mark in numbers such as "{error}" may stand for decimals or for thousands.'
        fix = "Save the numbers with decimal points and no thousands separators."
        raise input_error(glance.file, "", cause, fix) from None


def no_values(table: TextTable) -> InputError:
    fix = "Give a table with a row for each gene and a column for each sample."
    return NoMatrixError(Fault(table.file, "", "It has no columns of expression values.", fix))


def is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[+-]?\d*[.,]?\d+([eE][+-]?\d+)?|NA|", text))


def _check_rows_reach(table: TextTable, needed: int) -> None:
    """Rows may end after the last sample, unless the last row alone does: that is a cut."""
    widths = table.widths
    if len(table) > 1 and widths[-1] < min(widths[:-1].min(), len(table.names)):
        needed = len(table.names)
    if (short := widths < needed).any():
        row = int(short.argmax())
        cause = f"This row ends after {widths[row]} of {len(table.names)} cells."
        fix = (
            "The file may be cut short: download or save it again."
            if row == len(table) - 1
            else "Give every row a cell for each column, with NA for a missing value, or remove it."
        )
        raise input_error(table.file, table.place(row, int(widths[row])), cause, fix)


def _check_no_words(table: TextTable, columns: Ints, words: Bools, faulty: Bools) -> None:
    if not faulty.any():
        return
    faults = Faults()
    rows, positions = np.nonzero(words[:, faulty])
    for row, position in zip(rows[:_FAULTS_SHOWN], positions[:_FAULTS_SHOWN], strict=True):
        column = columns[np.flatnonzero(faulty)[position]]
        cause = f'"{shorten(table.text(column)[row], 40)}" is not a number.'
        if len(faults.found) == _FAULTS_SHOWN - 1 and len(rows) > _FAULTS_SHOWN:
            cause += f" The same goes for {count(len(rows) - _FAULTS_SHOWN, 'more cell')}."
        fix = "Correct it, or write NA for a missing value."
        if words[row].all() and len(columns) > 1:
            fix = "Remove this row: what is known of the samples belongs in the sample table."
        faults.add(table.file, table.place(row, column), cause, fix)
    faults.raise_any()
