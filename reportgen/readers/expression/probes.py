"""Which gene each row stands for: by a table of probes, or by what the matrix carries."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.errors import did_you_mean, input_error
from reportgen.levels import match_name
from reportgen.readers.annotation import builtin
from reportgen.readers.annotation.arrays import built_in_probes
from reportgen.readers.annotation.identifiers import examples
from reportgen.readers.annotation.matching import is_among
from reportgen.readers.expression.geo import is_geo, read_geo_platform
from reportgen.readers.expression.gtf import is_gtf, read_gtf
from reportgen.readers.expression.matrix import Matrix
from reportgen.readers.text.files import read_start
from reportgen.readers.text.table import TextTable, name_key, read_table
from reportgen.remarks import Remarks
from reportgen.wording import count, listing, percent

# Headings as `name_key` gives them, best first. Symbols can be shown even without annotation.
_GENE_HEADINGS = (
    r".*symbols?|genesym|.*gene(short)?names?|featurename|geneassignment",
    r"(pg)?genes?|identifier",
    r".*entrez.*|(pr|ncbi)?geneids?|locuslink",
    r"ensembl(gene)?(id)?|ensgene|(platform)?orf",
    r"description|name",
)
_NO_GENE = ["NA", "N/A", "na", "#N/A", "NULL", "null", "NaN", "-", "--", "---", "--Control"]
_PROBE = re.compile(r".*_(at|st)$|AFFX-|ILMN_\d|A_\d\d_P\d|TC\d\d\w+\.(hg|mm)\.")
_UNIPROT = r"(?:(?:sp|tr)\|)?(?:[OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2})\b"


@dataclass(frozen=True, eq=False)
class GeneNames:
    """A name for each row of a matrix; "" for a row with no gene."""

    names: list[str]
    remarks: Remarks


def are_probes(ids: Sequence[str]) -> bool:
    """Tell the probes of Affymetrix, Illumina and Agilent arrays by their form."""
    sample = sorted(ids)[:: 1 + len(ids) // 200]
    return 2 * sum(bool(_PROBE.match(name)) for name in sample) > len(sample)


def read_probes(path: Path) -> TextTable:
    """Read a platform annotation, a CHIP or GTF file, or any table of probes and genes."""
    start = read_start(path)
    if is_gtf(start):
        return read_gtf(path)
    return read_geo_platform(path) if is_geo(start) else read_table(path)


def gene_names(matrix: Matrix, probes: TextTable | None, column: str | None) -> list[GeneNames]:
    """Return the ways to name the matrix's rows, best first; only `column` if that is given."""
    ids = pd.Series(matrix.row_ids, dtype="str")
    if matrix.mapped:
        probes = column = None
    if probes is not None:
        return _mapped(ids, matrix.file, probes, column)
    about = {str(name): cells for name, cells in matrix.about_rows.items()}
    own = GeneNames(matrix.row_ids, Remarks())
    if column is not None and match_name(column, [matrix.id_heading]):
        return [own]
    ways, headings = [], _gene_columns(about, column, matrix.file)
    are_proteins = ids.str.match(_UNIPROT).mean() > 0.5
    if not headings and (are_proteins or are_probes(matrix.row_ids)):
        # Beside other identifiers, such a column may hold homologues or targets.
        headings = [name for name, cells in about.items() if share_of_symbols(_genes(cells)) > 0.5]
    for name in headings:
        genes = _genes(about[name])
        note = f'Genes are named by the column "{name}" of {matrix.file}.'
        if matrix.id_heading != "ID_REF" and not are_probes(matrix.row_ids):
            genes = genes.mask(genes == "", ids)
        if not genes.equals(ids):
            ways.append(GeneNames(genes.tolist(), Remarks((note,))))
    if column is not None:
        return ways or [own]
    if not ways and are_probes(matrix.row_ids):
        known = built_in_probes(_comparable(ids).tolist(), matrix.file)
        ways = [GeneNames(*known)] if known else []
    if ways and not are_proteins and _are_symbols(ids, matrix.id_heading):
        best = pd.Series(ways[0].names, dtype="str")
        if share_of_symbols(best) < share_of_symbols(ids) + 0.3:
            return [own, *ways]
    return [*ways, own]


def share_of_symbols(names: pd.Series) -> float:
    """Return the share of symbols. In capitals, most of any vertebrate's are human ones too."""
    some = names[:: 1 + len(names) // 500].str.replace(r" *(;|///).*", "", regex=True)
    return float(is_among(some.str.upper(), builtin.gene_column("human", "symbol")).mean())


def _are_symbols(ids: pd.Series, heading: str) -> bool:
    """Tell whether a matrix's own identifiers are as good as any column beside them."""
    if heading == "ID_REF" or "probe" in name_key(heading) or are_probes(ids.tolist()):
        return False
    is_code = ids.str.match(r"\d|ENS[A-Z]*\d|FBgn|WBGene|[NX][MR]_|LOC\d|$")
    named = bool(re.fullmatch(_GENE_HEADINGS[0], name_key(heading)))
    return named or (is_code.mean() < 0.2 and not name_key(heading).endswith("id"))


def _genes(cells: pd.Series) -> pd.Series:
    """Return a column's genes, with " /// " between the several of one row."""
    if name_key(str(cells.name)) == "geneassignment":  # "accession // symbol // title // ..."
        found = cells.str.findall(r"(?:^|///)[^/]*// *([^/ ]+) *//")
        cells = found.map(lambda symbols: " /// ".join(dict.fromkeys(symbols))).astype("str")
    if cells[:100].str.contains(" GN=", regex=False).mean() > 0.5:  # UniProt's FASTA headers
        cells = cells.str.extract(r" GN=([^ ;]+)")[0].fillna("")
    if cells.name == "IDENTIFIER":  # a GEO DataSet gives an accession where it knows no gene
        cells = cells.mask(cells.str.fullmatch(r"[A-Z]{1,2}_?\d{5,}(\.\d+)?|Hs\.\d+"), "")
    return cells.mask(cells.isin(_NO_GENE), "")


def find_gene_column(columns: dict[str, pd.Series], wanted: str, file: str) -> str:
    """Return the heading that `expression.gene_column` means."""
    if (found := match_name(wanted, columns)) is None:
        fix = did_you_mean(wanted, columns, f"It has {listing(columns) or 'none'} besides.")
        raise input_error(file, "", f'It has no column of genes called "{wanted}".', fix)
    return found


def _gene_columns(columns: dict[str, pd.Series], wanted: str | None, file: str) -> list[str]:
    if wanted is not None:
        return [find_gene_column(columns, wanted, file)]
    return [
        name
        for heading in _GENE_HEADINGS
        for name in columns
        if re.fullmatch(heading, name_key(name))
        and not name_key(name).startswith("unigene")
        and _look_like_genes(_genes(columns[name]), heading is _GENE_HEADINGS[-1])
    ]


def _look_like_genes(cells: pd.Series, in_doubt: bool) -> bool:
    """Tell names from titles such as "tumor protein p53", and from a column of one label."""
    given = cells[cells != ""]
    if len(given) < 0.05 * len(cells) or given.str.contains(r"[^ ;,/|] [^ /|]").mean() > 0.2:
        return False
    return not in_doubt or (given.nunique() > len(cells) / 3 and not are_probes(given.tolist()))


def split_map(
    ids: pd.Series, file: str, table: TextTable
) -> tuple[pd.Series, pd.Series, dict[str, pd.Series]]:
    """Return `ids` and the map's column of them, in comparable forms, and its other columns."""
    keys = _comparable(ids)
    cells = [table.text(column) for column in range(len(table.names))]
    if keys.isin(_comparable(pd.Series(table.names[:2], dtype="str"))).any() and not any(
        map(_is_heading, table.names)
    ):
        rows = zip(table.names, cells, strict=True)  # there is no header
        cells = [pd.concat([pd.Series([first]), rest], ignore_index=True) for first, rest in rows]
        cells = [column.rename(f"column {i + 1}") for i, column in enumerate(cells)]
    matched = [_n_among(keys, column) for column in cells]
    probe_column = int(np.argmax(matched))
    if matched[probe_column] < 0.1 * min(len(ids), len(table)) or not matched[probe_column]:
        cause = (
            f"Only {max(matched):,} of the {count(len(ids), 'row')} of {file} "
            f"({percent(max(matched) / len(ids))}) are in it. The matrix has {examples(ids)}; "
            f"this table has {examples(cells[0])}."
        )
        raise input_error(
            table.file, "", cause, "Use the table of the matrix's own platform or annotation."
        )
    probes = _comparable(cells.pop(probe_column))
    others = {str(column.name): column for column in reversed(cells)}
    return keys, probes, dict(reversed(others.items()))


def _mapped(ids: pd.Series, file: str, table: TextTable, wanted: str | None) -> list[GeneNames]:
    keys, probes, others = split_map(ids, file, table)
    names = _gene_columns(others, wanted, table.file) or list(others)[: len(others) == 1]
    if not names:
        cause = f"None of its other columns ({listing(others) or 'none'}) is plainly one of genes."
        raise input_error(table.file, "", cause, "Name it as gene_column in [expression].")
    return [_through(keys, probes, _genes(others[name]), file, table.file) for name in names[:2]]


def _n_among(keys: pd.Series, cells: pd.Series) -> int:
    return int(is_among(keys, _comparable(cells[cells != ""])).sum())


def _is_heading(name: str) -> bool:
    return any(re.fullmatch(heading, name_key(name)) for heading in _GENE_HEADINGS)


def _comparable(ids: pd.Series) -> pd.Series:
    """Drop versions, GENCODE's long names, R's X before a number, and a spreadsheet's ".0"."""
    return ids.str.replace(
        r"^(ENS[A-Z]*\d{11}|[NX][MR]_\d+)(?:\.\d+)?(?:\|.*)?$|^X(\d+_\w+)$|^(\d+)\.0$",
        r"\1\2\3",
        regex=True,
    )


def _through(
    keys: pd.Series, probes: pd.Series, genes: pd.Series, file: str, probe_file: str
) -> GeneNames:
    pairs = pd.DataFrame({"probe": probes, "gene": genes})[(genes != "") & (probes != "")]
    pairs = pairs.drop_duplicates()
    repeats = pairs["probe"].duplicated(keep=False)
    joined = pairs[repeats].sort_values("gene").groupby("probe")["gene"].agg(" /// ".join)
    gene_of = pd.concat([pairs[~repeats].set_index("probe")["gene"], joined])
    names = gene_of.reindex(keys).fillna("")
    share = float((names != "").mean())
    note = (
        f'The column "{genes.name}" of {probe_file} gives a gene for {(names != "").sum():,} of '
        f"the {count(len(keys), 'row')} of {file} ({percent(share)})."
    )
    if 2 * _n_among(keys, probes) < len(keys):
        caution = f"{note} Most rows are not in that table: it may be another platform's."
        return GeneNames(names.tolist(), Remarks(cautions=(caution,)))
    return GeneNames(names.tolist(), Remarks((note,)))
