"""Rows that are no genes, and rows that are parts of one."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.errors import input_error
from reportgen.readers.expression.matrix import Matrix
from reportgen.readers.text.table import name_key
from reportgen.wording import count, listing

# Tallies by HTSeq and STAR, Cluster's weights, NanoString's spikes, and a spreadsheet's totals.
SUMMARY_ROW = (
    r"__[a-z_]+|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique"
    r"|N_(?:unmapped|multimapping|noFeature|ambiguous)|EWEIGHT|EORDER"
    r"|(?:POS|NEG)_[A-H](?: ?\([\d.]+\))?|(?i:(?:grand )?totals?|sum):?"
)
# What search engines mark: the heading of the mark's column, and the start of an identifier.
_NOT_PROTEINS = {
    "contaminant": (r"(potential)?contaminant", r"CON__|contam_|Cont_"),
    "reversed decoy": (r"reverse|decoy", r"REV__|rev_sp\|"),
    "protein identified only by a modified site": (r"onlyidentifiedbysite", r"$."),
}


def without_other_rows(matrix: Matrix) -> Matrix:
    """Drop tallies, rows that a search engine marks as false, and rows that hold nothing."""
    ids = pd.Series(matrix.row_ids, dtype="str")
    drop = ids.str.fullmatch(f"(?:{SUMMARY_ROW})").to_numpy(copy=True)
    if drop.any():
        rows = count(int(drop.sum()), "summary row")
        matrix = matrix.noting(f"Dropped {rows} of {matrix.file}: {listing(sorted(ids[drop]))}.")
    if "__no_feature" in ids[drop].tolist():  # HTSeq's files have no headings to say so
        matrix = replace(matrix, measure=matrix.measure or "counts")
    marked = []
    for kind, (heading, prefix) in _NOT_PROTEINS.items():
        found = ids.str.match(f"(?:{prefix})").to_numpy(copy=True)
        for name, cells in matrix.about_rows.items():
            if re.fullmatch(f"(c)?({heading})", name_key(str(name))):  # Perseus writes "C: Reverse"
                found |= cells.str.lower().isin(["+", "true"]).to_numpy()
        if n_new := int((found & ~drop).sum()):
            marked.append(count(n_new, kind, re.sub(r"^(protein\b|.*$)", r"\1s", kind, count=1)))
            drop |= found
    if marked:
        matrix = matrix.noting(f"Dropped the rows that {matrix.file} marks: {listing(marked)}.")
    unnamed = np.flatnonzero(ids == "")  # a row of units, say
    drop[unnamed[np.isnan(matrix.values[unnamed]).all(axis=1)]] = True
    if drop.all():
        raise input_error(matrix.file, "", "It holds no values.", "Check that it is the matrix.")
    return matrix.with_rows(~drop) if drop.any() else matrix


def with_exons_summed(matrix: Matrix) -> Matrix:
    """Sum the counts of rows that give one gene at different places, as `featureCounts -f` does."""
    starts = [
        c for name, c in matrix.about_rows.items() if re.search("start$", name_key(str(name)))
    ]
    ids = pd.Series(matrix.row_ids, dtype="str")
    if not starts or ids.duplicated().mean() < 0.2 or (ids == "").any():
        return matrix
    values = matrix.values
    are_counts = values.min() >= 0 and (
        matrix.measure == "counts" or (values == np.rint(values)).all()
    )
    if not are_counts or starts[0].groupby(ids).nunique().max() < 2:
        return matrix
    genes = summed(matrix, matrix.row_ids)
    return genes.noting(
        f"{matrix.file} has a row for each exon: its {len(ids):,} rows were summed to "
        f"{count(len(genes.row_ids), 'gene')}. A read that spans two exons may count twice."
    )


def summed(matrix: Matrix, genes: Sequence[str]) -> Matrix:
    """Return a row for each of the rows' `genes`, described as the first of its parts is."""
    names = pd.Series(genes, dtype="str")
    first = matrix.with_rows(~names.duplicated().to_numpy())
    ids = names.drop_duplicates().tolist()
    return replace(first, values=sum_rows(matrix.values, names), row_ids=ids)


def sum_rows(values: Floats, genes: pd.Series) -> Floats:
    """Sum the rows of each gene, in the order of first appearance; NaN where all are missing."""
    sums = pd.DataFrame(values).groupby(genes.factorize()[0]).sum(min_count=1)
    return np.array(sums.to_numpy(), order="C")
