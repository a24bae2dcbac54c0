"""A matrix as its file gives it, and how one is found in a table."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from reportgen.arrays import Bools, Floats, Ints
from reportgen.errors import Faults, InputError, input_error
from reportgen.readers.text.files import check_shape
from reportgen.readers.text.numbers import AmbiguousNumberError, Notation, find_notation, parse_rows
from reportgen.readers.text.table import Table, name_key
from reportgen.remarks import Remarks
from reportgen.wording import count, listing, shorten

_NAMES_GENE = r"(ncbi)?entrez(gene)?(id)?|locuslink|geneid|(gene|hugo|hgnc)?symbol|genename|hgncid"
# Headings, as `name_key` gives them, of columns that describe a gene even if they hold numbers.
_DESCRIBES_GENE = re.compile(
    r"(gene|transcript|feature|exon|effective)?(length|start|end|stop|width|strand|(bio)?type)"
    r"|chr|chrom|chromosome(name)?|seqnames|(start|end)position|description|gccontent"
    rf"|{_NAMES_GENE}"
    r"|gweight|gorder|.*detectionp(val(ue)?)?"
    r"|(base)?mean|average|aveexpr|total|log2?(fc|foldchange)|(adj)?pval(ue)?|padj|fdr|qvalue"
)
_HEADS_IDENTIFIERS = re.compile(
    r"|x|id|idref|yorf|orf|uid|index|unnamed0|time|sample.*|hybridizationref"
    r"|.*(gene|probe|symbol|name|feature|entrez|ensembl|transcript|protein|locus|identifier).*"
)
_FAULTS_SHOWN = 5
_ROWS_AT_A_GLANCE = 200

Measure = Literal["counts", "intensity", "linear", "ct"]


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
    values: Floats  # rows x samples; NaN for a gap
    row_ids: list[str]
    sample_names: list[str]
    about_rows: pd.DataFrame = field(default_factory=pd.DataFrame)  # text; may have no columns
    about_samples: pd.DataFrame = field(default_factory=pd.DataFrame)  # likewise
    id_heading: str = ""
    sheet: str = ""
    remarks: Remarks = field(default_factory=Remarks)
    measure: Measure | None = None  # as the format or the headings say; the values may belie it
    log_base: float | None = None  # where the file records that the values are log(1 + x)
    columns: str = ""  # the pattern of the samples' headings, where the file has other blocks
    # The columns of `about_samples` that the file declares to be categories.
    categories: dict[str, pd.CategoricalDtype] = field(default_factory=dict)

    def noting(self, note: str) -> "Matrix":
        return replace(self, remarks=self.remarks + Remarks((note,)))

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


def matrix_from_table(
    table: Table, *, samples: Sequence[int] | None = None, listed: Collection[str] = ()
) -> Matrix:
    """Split a table into identifiers, descriptions and values.

    `samples` are the columns of values, where the format states them. Otherwise a column
    describes the genes if its heading says so or most of its cells are words. Headings that
    are `listed` as samples elsewhere say nothing.
    """
    check_shape(table.file, *sorted((len(table), len(table.names) - 1), reverse=True))
    _check_rows_reach(table, len(table.names) if samples is None else max(samples, default=0) + 1)
    is_stated, id_column = samples is not None, 0
    if samples is None:
        _check_header(table)
        id_column = _find_id_column(table)
        samples = [
            column
            for column, name in enumerate(table.names)
            if column != id_column
            and (name in listed or not _describes_genes(table, column))
            and not (column == 0 and _holds_row_numbers(table))
        ]
    values, samples = _values(table, np.array(samples, int), may_describe=not is_stated)

    others = sorted(set(range(len(table.names))) - {id_column, *samples})
    described = [column for column in others if table.names[column]]
    matrix = Matrix(
        file=table.file,
        values=values,
        row_ids=table.text(id_column).tolist(),
        sample_names=[table.names[column] for column in samples],
        about_rows=text_frame(table, described),
        id_heading=table.names[id_column],
        sheet=table.sheet,
    )
    if described and not is_stated:
        names = listing(sorted(matrix.about_rows.columns))
        return matrix.noting(
            f"{count(len(described), 'column')} of {table.file} held descriptions, "
            f"not expression values: {names}."
        )
    return matrix


def text_frame(table: Table, columns: Sequence[int]) -> pd.DataFrame:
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


def _values(table: Table, columns: Ints, *, may_describe: bool) -> tuple[Floats, list[int]]:
    """Return the values, and those of `columns` that are samples."""
    if not len(columns):
        raise _no_values(table)
    glance = table.take(np.arange(0, len(table), 1 + len(table) // _ROWS_AT_A_GLANCE))
    notation = _notation(glance, columns)
    if may_describe:  # most descriptions show at a glance, and are slow to try as numbers
        values, words = parse_rows(glance.rows, columns, notation)
        if np.isnan(values).all() and words.any():
            raise _no_values(table)
        columns = columns[words.mean(axis=0) < 0.9]
    values, words = parse_rows(table.rows, columns, notation)
    has_values = ~np.isnan(np.fmax.reduce(values, axis=0))
    keep = np.ones(len(columns), bool)
    if words.any():
        n_words = words.sum(axis=0)
        if may_describe:
            keep = n_words <= np.count_nonzero(~np.isnan(values), axis=0)
        keep |= has_values & ~(keep & has_values).any()  # then the words are what is wrong
        _check_no_words(table, columns, words, keep & (n_words > 0))
    is_named = np.array([bool(table.names[column]) for column in columns], bool)
    if (nameless := keep & ~is_named & has_values).any():
        place = f"line {table.header_line}, column {columns[nameless.argmax()] + 1}"
        fix = "Name it. If every name stands one column too far left, insert a cell before them."
        raise input_error(table.file, place, "This column has values but no name.", fix)
    keep &= is_named
    if not keep.any():
        raise _no_values(table)
    return values if keep.all() else values[:, keep], columns[keep].tolist()


def _notation(glance: Table, columns: Ints) -> Notation:
    rows = glance.rows.combine_chunks()
    at = rows.offsets.to_numpy()[:-1, None] + columns[:: 1 + len(columns) // 50]
    try:
        return find_notation(rows.values.take(at.ravel()), glance.separator)
    except AmbiguousNumberError as error:
        cause = f'The mark in numbers such as "{error}" may stand for decimals or for thousands.'
        fix = "Save the numbers with decimal points and no thousands separators."
        raise input_error(glance.file, "", cause, fix) from None


def _no_values(table: Table) -> InputError:
    fix = "Give a table with a row for each gene and a column for each sample."
    return input_error(table.file, "", "It has no columns of expression values.", fix)


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[+-]?\d*[.,]?\d+([eE][+-]?\d+)?|NA|", text))


def _heads_identifiers(name: str) -> bool:
    return bool(_HEADS_IDENTIFIERS.fullmatch(name_key(name)))


def _check_header(table: Table) -> None:
    """Refuse a table whose first row is a gene's; samples may still be named by numbers."""
    first, *rest = table.names
    if rest and all(map(_is_number, rest)) and not _heads_identifiers(first):
        cause = f'The first row ("{shorten(first, 30)}") holds numbers where sample names belong.'
        fix = 'Give one table of all samples, under a header that starts with "gene".'
        raise input_error(table.file, f"line {table.header_line}", cause, fix)


def _check_rows_reach(table: Table, width: int) -> None:
    if (short := table.widths < width).any():
        row = int(short.argmax())
        cause = f"This row ends after {table.widths[row]} of {width} cells."
        fix = (
            "The file may be cut short: download or save it again."
            if row == len(table) - 1
            else "Give every row a cell for each column, with NA for a gap, or remove the row."
        )
        raise input_error(table.file, table.place(row, int(table.widths[row])), cause, fix)


def _describes_genes(table: Table, column: int) -> bool:
    """Go by the heading, but take no column of fractions for the names of genes."""
    heading = name_key(table.names[column])
    if not re.fullmatch(_NAMES_GENE, heading):
        return bool(_DESCRIBES_GENE.fullmatch(heading))
    top = table.take(np.arange(min(len(table), _ROWS_AT_A_GLANCE))).text(column)
    return bool(top.str.fullmatch(r"-?\d*[.,]\d*[1-9]\d*").mean() <= 0.5)


def _holds_row_numbers(table: Table) -> bool:
    return are_row_numbers(table.text(0).tolist()) and not re.search(
        "gene|entrez|probe|id", name_key(table.names[0])
    )


def _find_id_column(table: Table) -> int:
    """Return the first column, unless it is plainly something else and another names the genes."""

    top = table.take(np.arange(min(len(table), 20)))

    def holds_words(column: int) -> bool:
        return not all(map(_is_number, top.text(column)))

    width = len(table.names)
    if width > 1 and _holds_row_numbers(table):
        second = name_key(table.names[1])
        if holds_words(1) or re.search("gene|entrez|probe", second):
            return 1
    if _heads_identifiers(table.names[0]):
        return 0
    if holds_words(0) and not _DESCRIBES_GENE.fullmatch(name_key(table.names[0])):
        return 0
    headed = (c for c in range(1, width) if _heads_identifiers(table.names[c]) and holds_words(c))
    return next(headed, 0)


def _check_no_words(table: Table, columns: Ints, words: Bools, faulty: Bools) -> None:
    faults = Faults()
    rows, positions = np.nonzero(words[:, faulty])
    for row, position in zip(rows[:_FAULTS_SHOWN], positions[:_FAULTS_SHOWN], strict=True):
        column = columns[np.flatnonzero(faulty)[position]]
        cause = f'"{shorten(table.text(column)[row], 40)}" is not a number.'
        if len(faults.found) == _FAULTS_SHOWN - 1 and len(rows) > _FAULTS_SHOWN:
            cause += f" The same goes for {count(len(rows) - _FAULTS_SHOWN, 'more cell')}."
        fix = "Correct it, or write NA for a gap."
        if words[row].all() and len(columns) > 1:
            fix = "Remove this row: what is known of the samples belongs in the sample table."
        faults.add(table.file, table.place(row, column), cause, fix)
    faults.raise_any()
