"""Reading a matrix of any format, and putting it in order."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.errors import Fault, InputError, input_error
from reportgen.readers.annotation.matching import clean_names
from reportgen.readers.expression.blocks import match_patterns
from reportgen.readers.expression.columns import (
    find_id_column,
    find_samples,
    holds_row_numbers,
)
from reportgen.readers.expression.gct import is_cls, is_gct, read_gct
from reportgen.readers.expression.geo import is_geo, read_geo_matrix
from reportgen.readers.expression.h5ad import is_hdf5, read_h5ad
from reportgen.readers.expression.header_rows import Headed, join_header_rows
from reportgen.readers.expression.headings import preference
from reportgen.readers.expression.matrix import (
    GIVE_A_FOLDER,
    MIN_SAMPLES,
    Matrix,
    NoMatrixError,
    SampleSheet,
    read_columns,
)
from reportgen.readers.expression.one_sample import read_sample_files
from reportgen.readers.expression.probes import are_probes, share_of_symbols
from reportgen.readers.expression.rows import with_exons_summed, without_other_rows
from reportgen.readers.expression.transcripts import with_transcripts_summed
from reportgen.readers.samples.names import match_samples, natural_key, without_folders
from reportgen.readers.text.files import check_shape, read_start
from reportgen.readers.text.table import TextTable, read_table
from reportgen.readers.text.workbook import is_workbook, sheets_by_size
from reportgen.remarks import Remarks
from reportgen.spec.expression import ExpressionOptions
from reportgen.spec.folders import is_several
from reportgen.wording import count, listing


class SamplesInRowsError(InputError):
    """The matrix looks transposed, and no sample table confirms it."""


@dataclass(eq=False)
class Opened:
    """As much of a matrix as can be read without the sample tables and the probe map."""

    content: TextTable | Matrix | None  # None for a folder or pattern
    remarks: Remarks = Remarks()

    @property
    def sheet(self) -> str:
        return "" if self.content is None else self.content.sheet


def open_matrix(options: ExpressionOptions) -> Opened:
    """Read the file. Its format is told from the content, not the name."""
    path = options.file
    if is_several(path):
        return Opened(None)
    if is_hdf5(path):
        return Opened(read_h5ad(path, options.sheet))
    if is_workbook(path) and options.sheet is None:
        return _open_best_sheet(path, options)
    start = read_start(path)
    if is_gct(start):
        return Opened(read_gct(path))
    if is_geo(start):
        return Opened(read_geo_matrix(path))
    if is_cls(start):
        cause = "This is a CLS file, which holds sample classes and no expression values."
        raise input_error(path.name, "", cause, "Give it as the sample table.")
    return Opened(read_table(path, sheet=options.sheet))


def settle_matrix(
    opened: Opened,
    options: ExpressionOptions,
    sheets: Sequence[SampleSheet],
    probes: TextTable | None,
) -> Matrix:
    """Return the samples' columns, with the genes in rows. This uses `opened` up."""
    sheets = [sheet for sheet in sheets if not sheet.by_position]
    content, opened.content = opened.content, None
    if content is None:
        matrix = read_sample_files(options, probes, but={sheet.file for sheet in sheets})
    elif isinstance(content, TextTable):
        matrix = _from_table(join_header_rows(content), options, sheets)
    else:
        in_rows = _lies_in_rows(
            content.row_ids, content.sample_names, content.file, options, sheets
        )
        matrix = _with_chosen_samples(_transposed(content) if in_rows else content, options.columns)
    del content  # a table's text takes more memory than its values
    pa.default_memory_pool().release_unused()
    check_shape(matrix.file, *matrix.values.shape)
    _check_names(matrix)
    if "duplicates" not in options.model_fields_set:
        matrix = with_exons_summed(matrix)
        matrix = with_transcripts_summed(matrix, probes, options.gene_column)
    return replace(matrix, remarks=opened.remarks + matrix.remarks)


def without_extras(matrix: Matrix, sheets: Sequence[SampleSheet]) -> Matrix:
    """Drop what is neither gene nor sample: tallies, false proteins and empty spacer columns."""
    matrix = without_other_rows(matrix)
    is_empty = np.isnan(np.fmax.reduce(matrix.values, axis=0, initial=np.nan))
    if is_empty.all():
        raise input_error(matrix.file, "", "It holds no values.", "Check that it is the matrix.")
    if is_empty.any():
        empty = sorted(np.array(matrix.sample_names)[is_empty].tolist(), key=natural_key)
        listed = _listed(sheets, matrix.sample_names)
        if lost := [name for name in empty if name in listed]:
            caution = (
                f"Left out {count(len(lost), 'sample')} of the sample table whose column in "
                f"{matrix.file} is empty: {_shown(lost, 20)}."
            )
            matrix = matrix.remarking(Remarks(cautions=(caution,)))
        matrix = matrix.with_samples(~is_empty).noting(
            f"Dropped {count(len(empty), 'empty column')} of {matrix.file}: {_shown(empty, 20)}."
        )
    if len(matrix.sample_names) < MIN_SAMPLES:
        cause = (
            f"It holds {count(len(matrix.sample_names), 'column')} of values "
            f"({_shown(matrix.sample_names)}), and a report needs at least {MIN_SAMPLES} samples."
        )
        fix = f"{GIVE_A_FOLDER} A gene list belongs in [[comparison]]."
        raise input_error(matrix.file, "", cause, fix)
    return matrix


def _open_best_sheet(path: Path, options: ExpressionOptions) -> Opened:
    """Take a visible sheet that holds samples: one named for its counts, or else the largest."""
    names = sheets_by_size(path)
    largest = read_table(path, sheet=names[0])
    if len(names) == 1:
        return Opened(largest)
    chosen = largest
    of_counts = [n for n in names if preference(n) == 0 and options.scale in (None, "counts")]
    for name in dict.fromkeys([*of_counts, *names]):
        with suppress(InputError):
            table = largest if name == names[0] else read_table(path, sheet=name)
            if 10 * len(table) >= len(largest) and _may_hold_samples(table, options.columns):
                chosen = table
                break
    note = f'The matrix is the sheet "{chosen.sheet}" of {path.name}.'
    return Opened(chosen, Remarks((note,)))


def _may_hold_samples(table: TextTable, patterns: Sequence[str]) -> bool:
    unlisted = partial(_listed, ())
    try:
        glance = join_header_rows(table).glance
        found = find_samples(glance, find_id_column(glance, unlisted), patterns, unlisted)
    except InputError as error:  # any other fault is one of a matrix
        return not (patterns or isinstance(error, NoMatrixError))
    return len(found.choice.names) >= MIN_SAMPLES


def _from_table(
    headed: Headed, options: ExpressionOptions, sheets: Sequence[SampleSheet]
) -> Matrix:
    glance, listed = headed.glance, partial(_listed, sheets)
    table = glance.table
    check_shape(table.file, *sorted((len(table), len(glance.numeric) - 1), reverse=True))
    id_column = table.find(options.gene_column) if options.gene_column else None
    if id_column != 0:
        id_column = find_id_column(glance, listed)
    skipped = {id_column, 0} if id_column and holds_row_numbers(table) else {id_column}
    numeric = {column: table.names[column] for column in glance.numeric if column not in skipped}
    ids = table.text(id_column).tolist()
    if _lies_in_rows(ids, list(numeric.values()), table.file, options, sheets):
        matrix = _transposed(read_columns(table, numeric, id_column=id_column)[0])
        return _with_chosen_samples(matrix, options.columns)

    found = find_samples(glance, id_column, options.columns, listed)
    choice, required = found.choice, found.required
    if "" in choice.names.values() and table.names[id_column] in listed(table.names):
        required = choice.names.keys()  # every heading stands a column too far left
    matrix, columns = read_columns(table, choice.names, id_column=id_column, required=required)
    labels = {name: [cells[c] for c in columns] for name, cells in headed.labels.items()}
    labels = {name: cells for name, cells in labels.items() if 1 < len(set(cells)) < len(cells)}
    matrix = replace(
        matrix, columns=choice.pattern, about_samples=pd.DataFrame(labels, dtype="str")
    )
    if choice.pattern:
        matrix = matrix.noting(f'The samples are the columns "{choice.pattern}" of {table.file}.')
    if others := sorted(matrix.about_rows.columns, key=natural_key):
        matrix = matrix.noting(
            f"{count(len(others), 'column')} of {table.file} held something other than the "
            f"samples' expression: {_shown(others)}."
        )
    if choice.alternatives:
        lines = listing(choice.alternatives, 3, last="or")
        advice = f"{table.file} holds other measures too. For one, add to [expression]: {lines}"
        matrix = matrix.remarking(Remarks(advice=(advice,)))
    return matrix


def _listed(sheets: Sequence[SampleSheet], headings: Sequence[str]) -> dict[str, str]:
    """Return the headings that one column of a sample table lists, each with its name there."""
    known = set(headings)
    columns = [cells.tolist() for sheet in sheets for _, cells in sheet.cells.items()]
    columns = [cells for cells in columns if len(set(cells)) > 1]
    if not columns:
        return {}
    plainest = max(columns, key=lambda cells: len(known.intersection(cells)))
    if 2 * len(known.intersection(plainest)) >= min(len(known), len(plainest)):
        columns = [plainest]  # which spares matching every column loosely
    matches = [(match_samples(headings, cells), len(set(cells))) for cells in columns]
    # A few headings may match by chance, as numbers do.
    sure = (pairs for pairs, n_names in matches if 2 * len(pairs) >= min(len(known), n_names))
    return max(sure, key=len, default={})


def _lies_in_rows(
    ids: list[str],
    headings: list[str],
    file: str,
    options: ExpressionOptions,
    sheets: Sequence[SampleSheet],
) -> bool:
    """Tell whether the rows are samples: by the spec, or else by the names in the sample tables."""
    if options.samples_in is not None:
        return options.samples_in == "rows"
    # Another sheet of the workbook may list the rows because it is about the same genes.
    tables = [sheet for sheet in sheets if sheet.file != file or len(headings) > len(ids)]
    if len(tables) < len(sheets) and _are_genes(headings):
        tables = list(sheets)
    # Genes are more than a sample table has rows, so this spares matching them all.
    if len(ids) <= 2 * max((len(sheet.cells) for sheet in tables), default=0):
        by_rows, by_columns = (len(_listed(tables, names)) for names in (ids, headings))
        if 2 * by_rows >= len(ids) and by_rows > by_columns and 2 * by_columns < len(headings):
            return True
    if len(headings) > len(ids) and _are_genes(headings):
        cause = f"It seems to have samples in rows and genes ({listing(headings[:3])}) in columns."
        fix = 'Set samples_in = "rows" in [expression]; or "columns", if these are samples.'
        raise SamplesInRowsError(Fault(file, "", cause, fix))
    return False


def _are_genes(names: list[str]) -> bool:
    words = clean_names([name for name in names if not name.isdecimal()])
    if 2 * len(words) < len(names) or words.empty:
        return False
    if are_probes(names) or words.str.match(r"ENS[A-Z]*[GT]\d{11}").mean() > 0.5:
        return True
    if words.str.fullmatch(r"[A-Za-z]\d+").mean() > 0.5:  # C1 to C9 are genes too
        return False
    return share_of_symbols(words) > 0.5


def _transposed(matrix: Matrix) -> Matrix:
    return matrix.transposed().noting(f"{matrix.file} has its samples in rows.")


def _with_chosen_samples(matrix: Matrix, patterns: Sequence[str]) -> Matrix:
    if not patterns:
        return matrix
    names = match_patterns(dict(enumerate(matrix.sample_names)), patterns, matrix.file)
    chosen = matrix.with_samples(np.isin(np.arange(len(matrix.sample_names)), list(names)))
    return replace(chosen, sample_names=list(names.values()))


def _shown(names: Sequence[str], most: int = 8) -> str:
    return listing(without_folders(names), most)


def _check_names(matrix: Matrix) -> None:
    if "" in matrix.sample_names:
        raise input_error(matrix.file, "", "A sample has no name.", "Give every sample a name.")
    repeated = [f'"{name}"' for name, n in Counter(matrix.sample_names).items() if n > 1]
    if repeated:
        cause = f"Several samples have one name, once spaces are trimmed: {listing(repeated)}."
        raise input_error(matrix.file, "", cause, "Give every sample a name of its own.")
