"""A folder or pattern of files that each hold one sample, as quantifiers write them."""

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.errors import SPEC, Fault, InputError, did_you_mean, input_error
from reportgen.readers.expression import headings as words
from reportgen.readers.expression.columns import Glance
from reportgen.readers.expression.header_rows import lacks_header
from reportgen.readers.expression.matrix import (
    Matrix,
    NoMatrixError,
    read_columns,
)
from reportgen.readers.expression.probes import read_probes
from reportgen.readers.expression.rows import SUMMARY_ROW, summed
from reportgen.readers.expression.transcripts import Abundances, with_counts_of_genes
from reportgen.readers.text.files import check_shape
from reportgen.readers.text.table import TextTable, name_key, read_table
from reportgen.remarks import Remarks
from reportgen.spec.expression import ExpressionOptions
from reportgen.spec.folders import QUANTIFIED, sample_files, transcript_map
from reportgen.wording import count, listing, percent

# STAR's three counts, under the headings that the GDC gives them.
_STRANDS = ("unstranded", "stranded_first", "stranded_second")
# The identifier, count, abundance and length of a transcript.
_TRANSCRIPTS = {
    "Salmon": ("Name", "NumReads", "TPM", "EffectiveLength"),
    "kallisto": ("target_id", "est_counts", "tpm", "eff_length"),
    "RSEM": ("transcript_id", "expected_count", "TPM", "effective_length"),
    "StringTie": ("t_name", "cov", "FPKM", "length"),
}
_READ_LENGTH = 75  # turns StringTie's coverage into reads, as in tximport and prepDE.py
_ENDING = re.compile(
    rf"[._-]*({'|'.join(QUANTIFIED)})$"
    r"|([._-]+(htseq|featurecounts?|raw|gene|counts?|quant|salmon|kallisto|out))*(\.[a-z]+)?$",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class _Layout:
    """Which columns to read from a file."""

    id_column: int
    columns: tuple[int, ...]  # the value; or the three strands; or count, abundance and length
    program: str = ""  # where it is one of `_TRANSCRIPTS`


@dataclass(frozen=True, eq=False)
class _File:
    path: Path
    layout: _Layout
    kind: tuple[str, ...]  # its headings, but for those that name the sample
    matrix: Matrix  # its "samples" are the layout's columns


def read_sample_files(
    options: ExpressionOptions, probes: TextTable | None, *, but: Collection[str]
) -> Matrix:
    """Read and merge the files of a folder or pattern, `but` those of some names."""
    label = _label(options.file)
    paths = [path for path in sample_files(options.file) if path.name not in but]
    check_shape(label, 1, len(paths))
    files, passed_over = _read_all(paths, options.columns, label)
    names = _sample_names([file.path for file in files])
    first, values, remarks = _aligned(files)

    def matrix_of(part: Floats) -> Matrix:
        return replace(first, file=label, values=part, sample_names=names, sheet="")

    layout, headings = files[0].layout, first.sample_names
    is_worded = layout.program or any(map(words.names_a_measure_only, headings))
    column = (
        f', from the column "{headings[0]}"' if is_worded and headings != list(_STRANDS) else ""
    )
    notes = [f"Merged {count(len(files), 'file')} of one sample each{column}."]
    if passed_over:
        notes.append(f"Passed over what is no such file: {listing(passed_over)}.")
    remarks = Remarks(tuple(notes)) + remarks
    if layout.program:
        counts, tpm, lengths = values
        if layout.program == "StringTie":
            counts = counts * lengths / _READ_LENGTH
        matrix = replace(matrix_of(counts), measure="counts", remarks=remarks)
        if probes is None and (beside := transcript_map(options.file)):
            probes = read_probes(beside)
        return with_counts_of_genes(matrix, Abundances(tpm, lengths), probes, options.gene_column)
    if len(values) == len(_STRANDS):
        strand, of_strand = _choose_strand(values, first.row_ids)
        return matrix_of(values[strand]).remarking(remarks + of_strand)
    return matrix_of(values[0]).remarking(remarks)


def _label(path: Path) -> str:
    """Name a folder, or a pattern with the folder that it searches, and nothing above that."""
    parts = path.absolute().parts
    first = next((at - 1 for at, part in enumerate(parts) if re.search(r"[*?]", part)), -1)
    return "/".join(parts[first:])


def _read_all(
    paths: list[Path], wanted: Sequence[str], label: str
) -> tuple[list[_File], list[str]]:
    """Return the one-sample files, and the names of the others, such as a sample table."""
    files: list[_File] = []
    others: dict[str, InputError] = {}
    repeats = len({path.name for path in paths}) < len(paths)
    for path in paths:
        name = f"{path.parent.name}/{path.name}" if repeats else path.name
        try:
            files.append(_read_file(path, name, wanted, files[-1] if files else None))
        except NoMatrixError as error:
            others[name] = error
        except InputError as error:
            named = (replace(f, file=name) if f.file == path.name else f for f in error.faults)
            raise InputError(*named) from None
        if files:
            check_shape(label, len(files[-1].matrix.row_ids), len(files))
    if not files:
        cause = "It holds no files of one sample each."
        fix = 'Name the matrix itself, or give a pattern such as "counts/*.txt" for the files.'
        first_reason = next((error.faults for error in others.values()), ())
        raise InputError(Fault(label, "", cause, fix), *first_reason)

    names = [*others, *(file.matrix.file for file in files)]
    for refusal, is_numbered in zip(others.values(), words.are_numbered(names), strict=False):
        if is_numbered:  # like the samples' files, so it is a damaged one
            raise refusal

    usual = Counter(file.kind for file in files).most_common(1)[0][0]
    example = next(file for file in files if file.kind == usual)
    genes = set(example.matrix.row_ids)
    kept = []
    for file in files:
        ids = file.matrix.row_ids
        if file.kind != usual and 2 * len(genes.intersection(ids)) > len(set(ids)):
            cause = f"Its columns are not those of {example.matrix.file}."
            fix = 'Give a pattern that fits only the files of one program, such as "*.counts.txt".'
            raise input_error(file.matrix.file, "", cause, fix)
        kept += [file] if file.kind == usual else []
    return kept, sorted([*others, *(file.matrix.file for file in files if file.kind != usual)])


def _read_file(path: Path, name: str, wanted: Sequence[str], previous: _File | None) -> _File:
    table = read_table(path)
    if lacks_header(table):
        table = _with_headings(read_table(path, header=False))
    table = replace(table, file=name)
    is_alike = previous is not None and tuple(table.names) == previous.kind
    layout = previous.layout if previous and is_alike else _find_layout(table, wanted)
    names = {column: table.names[column] for column in layout.columns}
    # Descriptions are kept once, since each of a thousand files repeats them.
    matrix, read = read_columns(table, names, id_column=layout.id_column)
    if len(read) < len(names) or np.isnan(matrix.values).all():
        raise input_error(name, "", "It holds no values.", "Check that it was written in full.")
    if previous and previous.matrix.row_ids == matrix.row_ids:
        matrix = replace(
            matrix, row_ids=previous.matrix.row_ids, about_rows=previous.matrix.about_rows
        )
    own = {n for n in names.values() if not layout.program and not words.names_a_measure_only(n)}
    return _File(path, layout, tuple("" if n in own else n for n in table.names), matrix)


def _with_headings(table: TextTable) -> TextTable:
    """Name the columns of STAR's and HTSeq's files, which have no header."""
    width = len(table.names)
    if width == 4 and table.text(0)[0] == "N_unmapped":
        return replace(table, names=["gene_id", *_STRANDS])
    between = ["gene_name", *(f"column {n}" for n in range(3, width))][: width - 2]
    return replace(table, names=["gene_id", *between, "value"])


def _find_layout(table: TextTable, wanted: Sequence[str]) -> _Layout:
    id_column, program = 0, ""
    columns: tuple[int, ...] = ()
    for name, headings in _TRANSCRIPTS.items():
        if set(headings) <= set(table.names):
            id_column, *found = map(table.names.index, headings)
            program, columns = name, tuple(found)
    if wanted:
        if len(wanted) > 1 or (column := table.find(wanted[0])) is None:
            cause = f"It must name one column of {table.file}."
            fix = did_you_mean(wanted[0], table.names, f"That has {listing(table.names, 12)}.")
            raise input_error(SPEC, "expression.columns", cause, fix)
        if not program or column != columns[0]:
            return _Layout(id_column, (column,))
    if program:
        return _Layout(id_column, columns, program)
    if set(_STRANDS) <= set(table.names):
        return _Layout(0, tuple(map(table.names.index, _STRANDS)))
    return _Layout(0, (_value_column(table),))


def _value_column(table: TextTable) -> int:
    """Return the only column of values, or the best of several measures."""
    glance = Glance.at(table)
    names = {
        column: table.names[column]
        for column in glance.numeric[:50]
        if column
        and not np.isnan(glance.values[:, column]).all()
        and not words.DESCRIBES_GENE.fullmatch(name_key(table.names[column]))
        and not words.NAMES_GENE.fullmatch(name_key(table.names[column]))
    }
    if len(names) > 1:
        names = {c: n for c, n in names.items() if not words.is_beside_expression(n)}
    ranks = {column: words.preference(name) for column, name in names.items()}
    best = min((rank for rank in ranks.values() if rank is not None), default=None)
    found = [column for column, rank in ranks.items() if rank == best]
    if len(found) != 1:
        cause = f"It has {count(len(found), 'column')} of values, where a sample's file has one."
        fix = "If it is the matrix, name it alone. Else name the column as expression.columns."
        raise NoMatrixError(Fault(table.file, "", cause, fix))
    return found[0]


def _aligned(files: list[_File]) -> tuple[Matrix, Floats, Remarks]:
    """Return the rows that all files have, and their values: columns x rows x files."""
    matrices = [file.matrix for file in files]
    is_in_step = all(matrix.row_ids == matrices[0].row_ids for matrix in matrices)
    # StringTie and Cufflinks give a gene several rows where its transcripts do not overlap.
    if matrices[0].measure == "linear" or not is_in_step:
        matrices = [
            m if len(set(m.row_ids)) == len(m.row_ids) else summed(m, m.row_ids) for m in matrices
        ]
    first = matrices[0]
    if is_in_step:
        return first, np.stack([matrix.values.T for matrix in matrices], axis=2), Remarks()

    rows = np.array([pd.Index(matrix.row_ids).get_indexer(first.row_ids) for matrix in matrices])
    shared = rows.min(axis=0) >= 0
    fullest = max(matrices, key=lambda matrix: len(matrix.row_ids))
    n_lost = len(fullest.row_ids) - int(shared.sum())
    remarks = Remarks()
    if n_lost:
        genes = set(fullest.row_ids)
        poorest = min(matrices, key=lambda matrix: len(genes.intersection(matrix.row_ids)))
        lacking = sorted(genes.difference(poorest.row_ids))
        cause = f"It lacks {count(len(lacking), 'row')} of {fullest.file} ({listing(lacking, 3)})."
        if n_lost > 0.01 * len(genes):
            fix = "It may be cut short. All samples must be quantified with the same annotation."
            raise input_error(poorest.file, "", cause, fix)
        caution = (
            f"Left out {count(n_lost, 'row')} that not all files have. {poorest.file}: {cause}"
        )
        remarks = Remarks(cautions=(caution,))
    parts = [matrix.values[at[shared]].T for matrix, at in zip(matrices, rows, strict=True)]
    return first.with_rows(shared), np.stack(parts, axis=2), remarks


def _choose_strand(values: Floats, ids: list[str]) -> tuple[int, Remarks]:
    """A stranded library has nearly all its reads in one of the two stranded columns."""
    is_gene = ~pd.Series(ids, dtype="str").str.fullmatch(f"(?:{SUMMARY_ROW})").to_numpy()
    _, first, second = np.nansum(values, axis=1, where=is_gene[:, None])
    has_reads = first + second > 0
    shares = first[has_reads] / (first + second)[has_reads]
    kinds = np.where(shares > 0.8, 1, np.where(shares < 0.2, 2, 0))
    if len(set(kinds)) != 1:
        tally = Counter(("unstranded", "forward", "reverse")[kind] for kind in kinds)
        caution = (
            f"The libraries differ in strandedness ({listing(f'{n} {k}' for k, n in tally.items())}"
            "), which may act as a batch. Reads of both strands were counted for all."
        )
        return 0, Remarks(cautions=(caution,) if tally else ())
    strand = int(kinds[0])
    share = float(np.median(shares if strand == 1 else 1 - shares))
    note = (
        f'The libraries are {"stranded" if strand else "unstranded"}, so the column "'
        f'{_STRANDS[strand]}" was read: {percent(share)} of the reads lie on '
        f"{'the strand that it counts' if strand else 'one strand'}."
    )
    return strand, Remarks((note,))


def _sample_names(paths: list[Path]) -> list[str]:
    """Name each sample after its file or, where those are all alike, its folder."""
    paths = [path.absolute() for path in paths]
    common = Path(os.path.commonpath([path.parent for path in paths]))
    parts = [[*p.relative_to(common).parent.parts, p.name.removesuffix(".gz")] for p in paths]
    ways = [[_ENDING.sub("", own[-1], count=1) for own in parts]]
    for depth in range(2, min(map(len, parts)) + 1):
        folders = [own[-depth] for own in parts]
        ways.append([re.sub(r"[._-](quant|salmon|kallisto|out)$", "", name) for name in folders])
    ways.append([" ".join(own) for own in parts])
    whole = [" ".join(path.relative_to(common).parts) for path in paths]
    return next((way for way in ways if all(way) and len(set(way)) == len(way)), whole)
