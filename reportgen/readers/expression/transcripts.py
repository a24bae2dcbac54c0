"""From transcripts to genes."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.errors import Fault, InputError
from reportgen.readers.annotation.identifiers import examples
from reportgen.readers.expression.matrix import Matrix
from reportgen.readers.expression.probes import are_probes, find_gene_column, split_map
from reportgen.readers.expression.rows import sum_rows, summed
from reportgen.readers.text.table import TextTable, name_key
from reportgen.remarks import Remarks
from reportgen.wording import count, percent

_TRANSCRIPT = r"ENS[A-Z]*T\d{11}|FBtr\d"
_REFSEQ = r"[NX][MR]_\d"  # also names the probes of arrays and panels
_GENE_ID = r"ENS[A-Z]*G\d{11}|FBgn\d|WBGene\d"


class NoTranscriptMapError(InputError):
    """The rows are transcripts, and nothing says whose."""


@dataclass(frozen=True, eq=False)
class Genes:
    """The gene of each transcript; "" where none is known."""

    ids: pd.Series
    symbols: pd.Series | None
    source: str  # for sentences


@dataclass(frozen=True, eq=False)
class Abundances:
    """What a quantifier gives beside its counts, transcripts x samples."""

    tpm: Floats
    lengths: Floats  # effective


def with_transcripts_summed(matrix: Matrix, table: TextTable | None, column: str | None) -> Matrix:
    """Sum a table of transcripts to genes, if the genes are known and the values are no logs."""
    ids = pd.Series(matrix.row_ids, dtype="str")
    is_headed = re.fullmatch(r"(?i:tx(_?id)?|transcript.?id)|target_id", matrix.id_heading)
    if matrix.mapped or not (is_headed or ids.str.match(_TRANSCRIPT).mean() > 0.5):
        return matrix
    if are_probes(matrix.row_ids) or ids.str.isdecimal().all():  # an array's signals do not add up
        return matrix
    if (matrix.values < 0).any() or not (matrix.values > 100).any():
        return matrix
    genes = find_genes(matrix, table, column)
    return matrix if genes is None else to_genes(matrix, genes, None)


def with_counts_of_genes(
    matrix: Matrix, abundances: Abundances, table: TextTable | None, column: str | None
) -> Matrix:
    """Turn a quantifier's estimates into counts of genes."""
    ids = pd.Series(matrix.row_ids, dtype="str")
    genes = find_genes(matrix, table, column)
    if genes is None and ids.str.match(f"(?:{_TRANSCRIPT}|{_REFSEQ})").mean() > 0.5:
        cause = f"Its rows ({examples(ids)}) are transcripts, and nothing gives their genes."
        fix = (
            "Name the GTF file that they were quantified with, or a table of transcripts and "
            'genes, in [expression]: probes = "tx2gene.tsv"'
        )
        raise NoTranscriptMapError(Fault(matrix.file, "", cause, fix))
    return to_genes(matrix, genes or Genes(ids, None, ""), abundances)


def find_genes(matrix: Matrix, table: TextTable | None, column: str | None) -> Genes | None:
    """Go by the map, or else by a column of the matrix, or by GENCODE's long names."""
    ids = pd.Series(matrix.row_ids, dtype="str")
    if table is not None:
        keys, transcripts, others = split_map(ids, matrix.file, table)
        first = ~transcripts.duplicated()
        rows = pd.Index(transcripts[first]).get_indexer(keys)
        columns = {
            name: pd.Series(cells[first].array.take(rows, allow_fill=True)).fillna("")
            for name, cells in others.items()
        }
        return _among(columns, column, table.file, any_will_do=True)
    about = {str(name): cells for name, cells in matrix.about_rows.items()}
    if genes := _among(about, column, matrix.file, any_will_do=False):
        return replace(genes, source="their own column of genes")
    if ids.str.match(rf"[^|]+\|(?:{_GENE_ID})[^|]*(?:\|[^|]*){{4}}").mean() > 0.5:
        fields = (ids + "|" * 5).str.split("|")
        return Genes(fields.str[1].astype("str"), fields.str[5].astype("str"), "their names")
    return None


def _among(
    columns: dict[str, pd.Series], wanted: str | None, file: str, *, any_will_do: bool
) -> Genes | None:
    """Sum by an identifier where there is one, since two genes may share a symbol."""
    if wanted is not None:
        return Genes(columns[find_gene_column(columns, wanted, file)], None, file)
    columns = {n: c for n, c in columns.items() if c.str.match(_TRANSCRIPT).mean() < 0.5}
    by_form = [name for name, cells in columns.items() if cells.str.match(_GENE_ID).mean() > 0.5]
    by_heading = [name for name in columns if re.fullmatch(r".*gene(stable)?(id)?", name_key(name))]
    symbols = [name for name in columns if re.search("symbol|genename", name_key(name))]
    symbols += [name for name in columns if re.fullmatch(r"column \d+", name)]
    found = [*by_form, *by_heading, *symbols, *(columns if any_will_do else ())]
    if not found:
        return None
    return Genes(
        columns[found[0]], next((columns[s] for s in symbols if s != found[0]), None), file
    )


def to_genes(matrix: Matrix, genes: Genes, abundances: Abundances | None) -> Matrix:
    """Sum the transcripts of each gene, and leave out those that have none."""
    known = (genes.ids != "").to_numpy()
    if not known.any():
        fix = "Use the annotation that the transcripts were quantified with."
        raise InputError(Fault(matrix.file, "", "None of its transcripts has a gene.", fix))
    lost = float(np.nansum(matrix.values[~known]) / max(np.nansum(matrix.values), 1e-9))
    about = pd.DataFrame({} if genes.symbols is None else {"gene_name": genes.symbols})
    parts = replace(matrix, about_rows=about, id_heading="gene_id", mapped=True).with_rows(known)
    ids = genes.ids[known]
    whole = summed(parts, ids.tolist())
    if genes.source:
        whole = whole.noting(
            f"The {count(len(ids), 'transcript')} of {matrix.file} were summed to "
            f"{count(len(whole.row_ids), 'gene')}, by {genes.source}."
        )
    if abundances:
        tpm, lengths = abundances.tpm[known], abundances.lengths[known]
        whole = replace(whole, values=length_scaled_counts(whole.values, tpm, lengths, ids)).noting(
            "The counts were corrected for changes in transcript length between samples, as by "
            "tximport's lengthScaledTPM."
        )
    if known.all():
        return whole
    text = (
        f"Left out {count(int((~known).sum()), 'transcript')} with no gene in {genes.source}, "
        f"and with them {percent(lost)} of the total."
    )
    if lost < 0.1:
        return whole.noting(text)
    return whole.remarking(Remarks(cautions=(f"{text} The annotation may be another release.",)))


def length_scaled_counts(counts: Floats, tpm: Floats, lengths: Floats, genes: pd.Series) -> Floats:
    """Return counts of genes that do not change when a gene merely switches to a longer isoform.

    `counts` are the genes' sums; `tpm` and `lengths` are those of the transcripts of `genes`. A
    gene's TPM is multiplied by its mean length over the samples, and each sample is brought back
    to its number of reads (Soneson, Love and Robinson 2015). A gene's length in a sample is the
    mean of its transcripts', weighted by TPM; where it is not expressed, the geometric mean of its
    lengths in the other samples.
    """
    abundance = sum_rows(tpm, genes)
    weighted = sum_rows(tpm * lengths, genes)
    seen = (abundance > 0) & (weighted > 0)
    length = np.divide(weighted, abundance, out=np.ones_like(abundance), where=seen)
    usual = np.exp(np.log(length).sum(axis=1) / np.maximum(seen.sum(axis=1), 1))
    scaled = abundance * np.where(seen, length, usual[:, None]).mean(axis=1, keepdims=True)
    totals = np.nansum(scaled, axis=0)
    return scaled / np.where(totals > 0, totals, 1) * np.nansum(counts, axis=0)
