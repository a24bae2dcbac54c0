"""From the files that a spec names to a `Study` and its annotation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.annotation import Annotation
from reportgen.arrays import Floats, Ints
from reportgen.errors import Faults, InputError
from reportgen.readers.annotation.identifiers import identify, split_shared
from reportgen.readers.annotation.loading import read_annotation
from reportgen.readers.expression.loading import open_matrix, settle_matrix, without_extras
from reportgen.readers.expression.matrix import Matrix
from reportgen.readers.expression.probes import GeneNames, are_probes, gene_names, read_probes
from reportgen.readers.expression.scale import settle_scale
from reportgen.readers.expression.scale_conversion import convert
from reportgen.readers.samples.files import Joined, join_samples, name_by_position, read_sample_file
from reportgen.readers.samples.loading import describe_samples
from reportgen.readers.text.table import TextTable
from reportgen.remarks import Remarks, Skipped
from reportgen.spec.comparison import ComparisonOptions, Factor, split_formula
from reportgen.spec.expression import ExpressionOptions
from reportgen.spec.root import Spec
from reportgen.spec.samples import SampleOptions
from reportgen.stats.rows import row_blocks
from reportgen.study import Scale, Study

# Finds the annotation, given each row's gene name, identifier and other descriptions.
_Annotate = Callable[[Sequence[str], Sequence[str], pd.DataFrame], Annotation | Skipped]


@dataclass(frozen=True, eq=False)
class Files:
    """A study's files, read and joined, before the spec's choices are applied."""

    matrix: Matrix
    joined: Joined
    probes: TextTable | None

    @property
    def from_array(self) -> bool:
        return self.matrix.id_heading == "ID_REF" or are_probes(self.matrix.row_ids)

    @property
    def scale_hint(self) -> Scale | None:
        """What the file's format or headings say of its numbers."""
        return "log2" if self.matrix.log_base else self.matrix.measure


@dataclass(frozen=True, eq=False)
class _Identified:
    rows: Ints | None  # the matrix's row of each gene, where rows were copied
    genes: pd.DataFrame
    annotation: Annotation | Skipped
    remarks: Remarks


def read_study(spec: Spec) -> tuple[Study, Annotation | Skipped]:
    """Read the matrix, samples, probes and annotation, and raise their faults together."""
    assert spec.expression

    def annotate(
        names: Sequence[str], ids: Sequence[str], others: pd.DataFrame
    ) -> Annotation | Skipped:
        return read_annotation(spec.annotation, names, gene_ids=ids, others=others)

    return _read(spec.expression, spec.samples, spec.comparison, annotate, "expression.scale")


def read_matrix_alone(
    options: ExpressionOptions, annotation: Annotation | Skipped, *, scale_key: str
) -> Study:
    """Read a further matrix, with its genes named by the study's annotation.

    `scale_key` is the key of the spec that sets its scale, for messages.
    """
    return _read(options, SampleOptions(variables=()), (), lambda *_: annotation, scale_key)[0]


def read_files(expression: ExpressionOptions, samples: SampleOptions) -> Files:
    """Read each file on its own, and then join the samples."""
    faults = Faults()
    own_sheet = ""
    with faults.gather():
        opened = open_matrix(expression)
        own_sheet = opened.sheet
    sheets = []
    for path in samples.file:
        with faults.gather():
            but = own_sheet if path == expression.file else ""
            sheets.append(read_sample_file(path, samples.sheet, but=but))
    with faults.gather():
        probes = read_probes(expression.probes) if expression.probes else None
    faults.raise_any()
    tables = [sheet for file in sheets for sheet in file]
    matrix = settle_matrix(opened, expression, tables, probes)
    sheets = [[name_by_position(sheet, matrix) for sheet in file] for file in sheets]
    matrix = without_extras(matrix, tables)
    return Files(matrix, join_samples(matrix, sheets), probes)


def values_of(files: Files, names: Sequence[str]) -> Floats:
    """Return the columns of the samples that have these names in the report.

    They take the place of the matrix's values, which are of no use afterwards.
    """
    position = {name: column for column, name in enumerate(files.joined.names.values())}
    columns = np.array([position[name] for name in names], int)
    values = np.require(files.matrix.values, requirements=["C_CONTIGUOUS", "WRITEABLE"])
    chosen = values.reshape(-1)[: len(values) * len(columns)].reshape(len(values), len(columns))
    for block in row_blocks(values):
        chosen[block] = values[block].take(columns, axis=1)
    return chosen


def _read(
    expression: ExpressionOptions,
    options: SampleOptions,
    comparisons: Sequence[ComparisonOptions],
    annotate: _Annotate,
    scale_key: str,
) -> tuple[Study, Annotation | Skipped]:
    files = read_files(expression, options)
    matrix, faults = files.matrix, Faults()
    values = matrix.values
    with faults.gather():
        samples, of_samples = describe_samples(files.joined, options, comparisons, values)
        values = values_of(files, samples.names)
    with faults.gather():
        scale, of_scale = settle_scale(
            values,
            expression.scale,
            from_array=files.from_array,
            file=matrix.file,
            key=scale_key,
            hint=files.scale_hint,
        )
    with faults.gather():
        found = _identify(files, expression, annotate)
    faults.raise_any()
    if scale == "intensity" and expression.floor:
        scale = "linear"  # the spec says what a zero stands for
    raw = expression.normalise == "auto" and not files.from_array
    converted = convert(values, scale, log_base=matrix.log_base, raw=raw)
    of_scale += Remarks((converted.account,) if converted.account else ())
    study = Study(
        converted.values if found.rows is None else converted.values[found.rows],
        found.genes,
        converted.scale,
        samples,
        matrix.remarks + of_scale + of_samples + found.remarks,
        methods=converted.account,
        compared=tuple(name for name in samples.table if name in _tested_columns(comparisons)),
        lists_only=bool(comparisons) and all(c.up or c.down for c in comparisons),
    )
    return study, found.annotation


def _tested_columns(comparisons: Sequence[ComparisonOptions]) -> set[str | None]:
    names = set()
    for options in comparisons:
        between = options.between.variable if options.between else None
        names |= {options.variable, options.time, between}
        pieces = split_formula(options.formula) if options.formula else ()
        names |= {piece.column for piece in pieces if isinstance(piece, Factor)}
    return names


def _identify(files: Files, options: ExpressionOptions, annotate: _Annotate) -> _Identified:
    """Name the rows in the first way that the annotation accepts."""
    errors = []
    for way in gene_names(files.matrix, files.probes, options.gene_column):
        try:
            return _identify_by(way, files.matrix, options, annotate)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _identify_by(
    way: GeneNames, matrix: Matrix, options: ExpressionOptions, annotate: _Annotate
) -> _Identified:
    names, rows, others = way.names, None, matrix.about_rows
    ids = [row_id or name for row_id, name in zip(matrix.row_ids, names, strict=True)]
    if options.shared_rows == "each":
        rows, names = split_shared(names)
        # The other columns of a row for several genes may describe just one of them.
        ids, others = [ids[row] for row in rows], pd.DataFrame()
    annotation = annotate(names, ids, others)
    known = annotation if isinstance(annotation, Annotation) else None
    genes, remarks = identify(ids, names, known, file=matrix.file, others=others)
    return _Identified(rows, genes, annotation, way.remarks + remarks)
