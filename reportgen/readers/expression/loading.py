"""Reading a matrix of any format, and putting it in order."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from reportgen.errors import Fault, InputError, input_error
from reportgen.readers.annotation import builtin
from reportgen.readers.annotation.matching import clean_names, is_among
from reportgen.readers.expression.gct import is_cls, is_gct, read_gct
from reportgen.readers.expression.geo import is_geo, read_geo_matrix
from reportgen.readers.expression.h5ad import is_hdf5, read_h5ad
from reportgen.readers.expression.matrix import Matrix, SampleSheet, matrix_from_table
from reportgen.readers.expression.probes import are_probes
from reportgen.readers.samples.names import match_samples, natural_key
from reportgen.readers.text.files import check_shape, read_start
from reportgen.readers.text.table import read_table
from reportgen.readers.text.workbook import sheet_names
from reportgen.remarks import Remarks
from reportgen.spec.expression import ExpressionOptions
from reportgen.wording import count, listing

MIN_SAMPLES = 3

# Tallies by HTSeq and STAR, Cluster's weights, and a spreadsheet's totals.
_SUMMARY_ROW = re.compile(
    r"__[a-z_]+|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)|EWEIGHT|EORDER|(?i:(grand )?totals?|sum):?"
)


class SamplesInRowsError(InputError):
    """The matrix looks transposed, and no sample table confirms it."""


def read_matrix(path: Path, sheet: str | None = None, listed: Collection[str] = ()) -> Matrix:
    """Read a matrix as its file has it. The format is told from the content, not the name.

    Columns with the `listed` headings are samples, though they sound like descriptions.
    """
    start = read_start(path)
    if is_hdf5(path):
        return read_h5ad(path, sheet)
    if is_gct(start):
        return read_gct(path)
    if is_geo(start):
        return read_geo_matrix(path)
    if is_cls(start):
        cause = "This is a CLS file, which holds sample classes and no expression values."
        raise input_error(path.name, "", cause, "Give it as the sample table.")
    table = read_table(path, sheet=sheet)
    matrix = matrix_from_table(table, listed=listed)
    if sheet is None and len(sheet_names(path)) > 1:
        return matrix.noting(f'The matrix is the largest sheet of {path.name}, "{table.sheet}".')
    return matrix


def open_matrix(options: ExpressionOptions) -> Matrix:
    """Read as much of the matrix as needs no sample table."""
    return read_matrix(options.file, options.sheet)


def settle_matrix(
    opened: Matrix, options: ExpressionOptions, sheets: Sequence[SampleSheet]
) -> Matrix:
    """Choose the samples' columns and put the genes in rows, with the sample tables' help."""
    if listed := listed_as_samples(list(opened.about_rows.columns), opened, sheets):
        opened = read_matrix(options.file, options.sheet, listed)
    return orient(opened, options, sheets)


def orient(matrix: Matrix, options: ExpressionOptions, sheets: Sequence[SampleSheet]) -> Matrix:
    """Put the genes in rows, going by the spec or else by the names in the sample tables."""
    named = [cells for sheet in sheets if not sheet.by_position for _, cells in sheet.cells.items()]
    # Genes are more than a sample table has rows, so this spares matching them all.
    longest = max(map(len, named), default=0)

    def n_found(names: list[str]) -> int:
        return max(len(match_samples(names, cells.tolist())) for cells in named)

    in_rows = options.samples_in == "rows"
    if options.samples_in is None and len(matrix.row_ids) <= 2 * longest:
        found = n_found(matrix.row_ids)
        if 2 * found >= len(matrix.row_ids):
            by_columns = n_found(matrix.sample_names)
            in_rows = found > by_columns and 2 * by_columns < len(matrix.sample_names)
    if in_rows:
        matrix = matrix.transposed().noting(f"{matrix.file} has its samples in rows.")
    elif options.samples_in is None and _has_genes_in_columns(matrix):
        shown = listing(matrix.sample_names[:3])
        cause = f"It seems to have samples in rows and genes ({shown}) in columns."
        fix = 'Set samples_in = "rows" in [expression]; or "columns", if these are samples.'
        raise SamplesInRowsError(Fault(matrix.file, "", cause, fix))
    check_shape(matrix.file, *matrix.values.shape)
    _check_names(matrix)
    return matrix


def listed_as_samples(
    headings: Sequence[str], matrix: Matrix, sheets: Sequence[SampleSheet]
) -> list[str]:
    """Return those of `headings` that a sample table has in a column of the samples' names."""
    listed: set[str] = set()
    for sheet in sheets if headings else ():
        for _, column in sheet.cells.items():
            if found := match_samples(headings, column.tolist()):
                named = match_samples(matrix.sample_names, column.tolist())
                if 2 * len(named) >= min(len(matrix.sample_names), len(column)):
                    listed.update(found)
    return sorted(listed, key=natural_key)


def without_extras(matrix: Matrix, sheets: Sequence[SampleSheet]) -> Matrix:
    """Drop what is neither gene nor sample: tallies and empty spacer columns."""
    is_summary = np.array([bool(_SUMMARY_ROW.fullmatch(row)) for row in matrix.row_ids], bool)
    if is_summary.any():
        names = listing(sorted(np.array(matrix.row_ids)[is_summary]))
        note = f"Dropped {count(int(is_summary.sum()), 'summary row')} of {matrix.file}: {names}."
        matrix = matrix.with_rows(~is_summary).noting(note)
    if "" in matrix.row_ids:  # a row of units, say
        is_named = np.array(matrix.row_ids) != ""
        matrix = matrix.with_rows(is_named | ~np.isnan(matrix.values).all(axis=1))
    is_empty = np.isnan(np.fmax.reduce(matrix.values, axis=0, initial=np.nan))
    if is_empty.all():
        raise input_error(matrix.file, "", "It holds no values.", "Check that it is the matrix.")
    if is_empty.any():
        empty = sorted(np.array(matrix.sample_names)[is_empty].tolist(), key=natural_key)
        note = (
            f"Dropped {count(len(empty), 'empty column')} of {matrix.file}: {listing(empty, 20)}."
        )
        if lost := listed_as_samples(empty, matrix, sheets):
            caution = (
                f"Left out {count(len(lost), 'sample')} of the sample table whose column in "
                f"{matrix.file} is empty: {listing(lost, 20)}."
            )
            matrix = replace(matrix, remarks=matrix.remarks + Remarks(cautions=(caution,)))
        matrix = matrix.with_samples(~is_empty).noting(note)
    if len(matrix.sample_names) < MIN_SAMPLES:
        cause = (
            f"It holds {count(len(matrix.sample_names), 'column')} of values "
            f"({listing(matrix.sample_names)}), and a report needs at least {MIN_SAMPLES} samples."
        )
        fix = "Give one table with a column for each sample. A gene list belongs in [[comparison]]."
        raise input_error(matrix.file, "", cause, fix)
    return matrix


def _has_genes_in_columns(matrix: Matrix) -> bool:
    names = matrix.sample_names
    if len(names) <= len(matrix.row_ids):
        return False
    words = clean_names([name for name in names if not name.isdecimal()])
    if 2 * len(words) < len(names):
        return False
    if are_probes(names) or words.str.match(r"ENS[A-Z]*[GT]\d{11}").mean() > 0.5:
        return True
    if words.str.fullmatch(r"[A-Za-z]\d+").mean() > 0.5:  # C1 to C9 are genes too
        return False
    # In capitals, most mouse and rat symbols are human ones too.
    return bool(is_among(words.str.upper(), builtin.human_genes()["symbol"]).mean() > 0.5)


def _check_names(matrix: Matrix) -> None:
    if "" in matrix.sample_names:
        raise input_error(matrix.file, "", "A sample has no name.", "Give every sample a name.")
    repeated = [f'"{name}"' for name, n in Counter(matrix.sample_names).items() if n > 1]
    if repeated:
        cause = f"Several samples have one name, once spaces are trimmed: {listing(repeated)}."
        raise input_error(matrix.file, "", cause, "Give every sample a name of its own.")
