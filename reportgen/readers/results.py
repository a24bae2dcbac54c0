"""Reading results made elsewhere, with a matrix or without one."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.annotation import Annotation
from reportgen.errors import input_error
from reportgen.gene_lists import GeneLists, Results, choose_genes, distinct_genes, least_change
from reportgen.readers.annotation.identifiers import examples, find_genes, identify
from reportgen.readers.annotation.loading import read_annotation
from reportgen.readers.results_table import (
    is_results_table,
    program_of,
    read_statistics,
    roles_of,
)
from reportgen.readers.text.table import TextTable, name_key, read_table
from reportgen.remarks import Remarks, Skipped
from reportgen.spec.annotation import AnnotationOptions
from reportgen.spec.comparison import ComparisonOptions
from reportgen.study import Study
from reportgen.wording import count, listing, quoted

_SYMBOL = r".*symbols?|(external)?genenames?"
_WHOLE_P = 0.2  # a table of all genes has p-values above this; one cut to its best has none
_LEAST_IN_MATRIX = 0.1


@dataclass(frozen=True, eq=False)
class ResultsFile:
    """A table of results as it was read, before its genes are known."""

    file: str
    program: str
    has_adjusted: bool  # its own adjusted p-values
    statistics: pd.DataFrame  # the columns of `Results.table`, row for row
    ids: list[str]
    names: list[str]  # symbols, where the file has them beside other identifiers
    others: pd.DataFrame  # its other descriptive columns

    @property
    def is_whole(self) -> bool:
        """Whether it holds the genes that are not significant too."""
        return bool(self.statistics[["p_value", "adjusted_p_value"]].max(axis=None) > _WHOLE_P)


def open_results(path: Path) -> ResultsFile:
    table = read_table(path)
    if not is_results_table(table.names):
        cause = (
            "A table of results needs a column of fold changes and one of p-values. It has "
            f"{listing(map(quoted, table.names), most=12)}."
        )
        fix = 'Head them as DESeq2 does ("log2FoldChange", "pvalue", "padj"), or as edgeR or limma.'
        raise input_error(table.file, "", cause, fix)
    about = _descriptions(table)
    symbols = [key for key in about if re.fullmatch(_SYMBOL, name_key(table.names[key]))]
    ids = about.iloc[:, 0]
    names = about[symbols[0]] if symbols else ids
    statistics, adjusted = read_statistics(table), "adjusted" in roles_of(table.names)
    return ResultsFile(table.file, program_of(table), adjusted, statistics, [*ids], [*names], about)


def annotation_of_results(path: Path, options: AnnotationOptions) -> Annotation | Skipped:
    """Return the annotation for a study that has no matrix, from the genes of its results."""
    opened = open_results(path)
    return read_annotation(options, opened.names, gene_ids=opened.ids, others=opened.others)


def read_results(
    opened: ResultsFile,
    options: ComparisonOptions,
    study: Study | None,
    annotation: Annotation | None,
) -> GeneLists:
    """Draw up the lists by the file's own statistics, against the genes that it tested.

    Of several rows for a gene, the most expressed stands for it, or else the first: the most
    significant would favour the genes that have many.
    """
    file = opened.file
    genes, remarks = identify(opened.ids, opened.names, annotation, file=file, others=opened.others)
    if study:
        genes = _as_the_matrix_names_them(genes, study, annotation, file)
    table = genes.join(opened.statistics)[genes["gene"] != ""]
    tested = table.dropna(subset=["log2_fold_change", "adjusted_p_value"])
    if tested.empty:
        cause = "No gene in it has both a fold change and a p-value."
        raise input_error(file, "", cause, "Check that these columns hold numbers.")
    kept = tested.sort_values("mean_expression", ascending=False, kind="stable")
    kept = kept.drop_duplicates("gene").sort_values("gene", ignore_index=True)
    notes = [f"{file} gives the results of {count(len(kept), 'gene')}."]
    if untested := len(table) - len(tested):
        notes.append(f"Left out of {file}: {count(untested, 'row')} with no test result.")
    if repeats := len(tested) - len(kept):
        notes.append(f"Left out of {file}: {count(repeats, 'further row')} for the same genes.")

    statistics = kept.set_index("gene")[opened.statistics.columns]
    universe, origin = kept[genes.columns], file
    if not opened.is_whole:
        universe, origin = _background_of_a_selection(opened, study), ""
        notes.append(f"{file} holds only the best genes, so the matrix's are their background.")
    aligned = statistics.reindex(universe["gene"])
    least = least_change(options)
    up, down = (choose_genes(aligned, options, side, least) for side in ("up", "down"))
    results = Results(statistics, options, opened.program)
    advice = f"Give {quoted(options.name)} a `case` and a `control`, to say higher than what."
    remarks += Remarks(tuple(notes), advice=() if options.case else (advice,))
    return GeneLists(options.name, universe, up, down, origin, remarks, results)


def _descriptions(table: TextTable) -> pd.DataFrame:
    """Return the columns that are no statistics, by position, without a column of row numbers."""
    columns = {}
    for position, role in enumerate(roles_of(table.names)):
        cells = table.text(position).replace("NA", "")
        numbers = pd.to_numeric(cells, errors="coerce")
        is_measure = (numbers % 1 > 0).mean() > 0.5
        is_count = numbers.notna().all() and numbers.min() <= 1 and numbers.max() <= len(table)
        if not (role or is_measure or is_count):
            columns[position] = cells
    if not columns:
        fix = "Save it with a column of gene names or identifiers."
        raise input_error(table.file, "", "No column names the genes.", fix)
    return pd.DataFrame(columns)


def _as_the_matrix_names_them(
    genes: pd.DataFrame, study: Study, annotation: Annotation | None, file: str
) -> pd.DataFrame:
    by_id, by_name = (
        find_genes(genes[key], study.genes, annotation) for key in ("gene_id", "gene")
    )
    rows = np.where(by_name >= 0, by_name, by_id)
    found = rows >= 0
    if found.sum() < _LEAST_IN_MATRIX * min(len(genes), len(study.genes)):
        cause = (
            f"Only {found.sum():,} of its {count(len(genes), 'row')} are genes of the matrix. It "
            f"has {examples(genes['gene'])}; the matrix has {examples(study.genes['gene'])}."
        )
        raise input_error(file, "", cause, "Use the same organism and identifiers in both.")
    genes = genes.copy()
    for column in ("gene", "annotation_row"):
        genes.loc[found, column] = study.genes[column].array[rows[found]]
    return genes


def _background_of_a_selection(opened: ResultsFile, study: Study | None) -> pd.DataFrame:
    if study is None:
        cause = "It holds only significant genes, which leaves nothing to compare them with."
        fix = "Save the results of all the genes that were tested, or add the matrix."
        raise input_error(opened.file, "", cause, fix)
    if not opened.has_adjusted:
        cause = "It holds only the best genes, so their p-values cannot be adjusted."
        raise input_error(opened.file, "", cause, "Save all genes, or the adjusted p-values too.")
    return distinct_genes(study.genes)
