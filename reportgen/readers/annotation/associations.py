"""Reading which genes belong to which GO terms, from a GAF or NCBI's gene2go."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.errors import input_error
from reportgen.readers.annotation.genes import catalogue, extend, join_lists
from reportgen.readers.annotation.matching import find_keys
from reportgen.readers.annotation.ontology import Ontology, allowed_evidence
from reportgen.readers.annotation.records import Layout, read_records
from reportgen.readers.annotation.sources import incidence
from reportgen.readers.text.files import read_start
from reportgen.remarks import Remarks
from reportgen.wording import count, listing, percent

_TERM = {"term": r"\w+:\w+"}
GAF = Layout(
    name="GAF",
    columns={
        "database": 0,
        "gene": 1,
        "symbol": 2,
        "qualifier": 3,
        "term": 4,
        "evidence": 6,
        "description": 9,
        "synonyms": 10,
        "taxon": 12,
    },
    gene_columns=("gene", "symbol"),
    patterns={**_TERM, "gene": ".+"},
    width=15,
    comment="!",
)
GENE2GO = Layout(
    name="gene2go",
    columns={"taxon": 0, "gene": 1, "term": 2, "evidence": 3, "qualifier": 4},
    gene_columns=("gene",),
    patterns={**_TERM, "gene": r"\d+"},
    width=5,
    comment="#",
)
_NCBI = ("NCBIGene", "NCBI_Gene", "NCBI", "GeneID", "Entrez", "EntrezGene")


@dataclass(frozen=True, eq=False)
class GeneTerms:
    """A file's genes, and its links from them to terms."""

    genes: pd.DataFrame  # a catalogue, but symbols may repeat
    links: pd.DataFrame  # gene (a row of `genes`), term (an id), evidence
    taxon: str = ""
    version: str = ""
    remarks: Remarks = Remarks()


def layout_of(path: Path) -> Layout | None:
    """Tell a GAF and a gene2go from other tables, by their first lines."""
    start = read_start(path)
    if re.match(rb"\s*!|(?:[^\t\n]*\t){4}GO:\d+(?:\t[^\t\n]*){10}", start):
        return GAF
    return GENE2GO if re.match(rb"#tax_id|#Format: tax_id|\d+\t\d+\tGO:\d+\t", start) else None


def read_associations(path: Path, layout: Layout, taxon: int | None, names: pd.Series) -> GeneTerms:
    """Read one organism's annotations, without those that say what a gene does NOT do."""
    records = read_records(path, layout, taxon, names)
    rows = records.table
    genes, gene_rows = _gaf_genes(rows) if layout is GAF else _entrez_genes(rows["gene"])
    negated = rows["qualifier"].str.contains(r"(?i)(?:^|\|)NOT(?:$|[| _])")
    links = rows[["term", "evidence"]].assign(gene=gene_rows)[~negated]
    note = f"{path.name}: left out {count(negated.sum(), 'annotation')} qualified with NOT."
    remarks = records.remarks + Remarks((note,) if negated.any() else ())
    return GeneTerms(genes, links, records.taxon, _release_date(path), remarks)


def _release_date(path: Path) -> str:
    pattern = rb"(?im)^! *(?:date.generated|generated|GOC Validation Date|date): *([\d/-]+)"
    found = re.search(pattern, read_start(path))
    return found[1].decode() if found else ""


def _entrez_genes(ids: pd.Series) -> tuple[pd.DataFrame, np.ndarray]:
    rows, padded = ids.str.zfill(12).factorize(sort=True)
    entrez = padded.str.lstrip("0")
    return catalogue(symbol=entrez, entrez=entrez), rows


def _gaf_genes(rows: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the genes of a GAF, the most annotated first, and the gene of each row."""
    # UniProt may list several proteins for one gene; the other databases list genes.
    by_symbol = (rows["database"] == "UniProtKB") & (rows["symbol"] != "")
    codes, _ = rows["gene"].mask(by_symbol, rows["symbol"]).factorize(sort=True)
    codes = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes]
    objects = (
        rows.assign(code=codes).drop_duplicates(["code", "gene"]).sort_values(["code", "gene"])
    )
    numeric = objects["gene"].str.fullmatch(r"\d+")
    is_entrez = numeric & objects["database"].isin(_NCBI)
    ids = objects["gene"].mask(numeric, objects["database"] + ":" + objects["gene"])
    objects = objects.assign(
        ids=ids.mask(is_entrez, ""), entrez=objects["gene"].where(is_entrez, "")
    )
    first = objects.drop_duplicates("code").set_index("code")
    more = objects[objects["code"].duplicated()].set_index("code")
    genes = catalogue(
        symbol=first["symbol"].mask(first["symbol"] == "", first["gene"]),
        entrez=first["entrez"],
        ids=first["ids"],
        synonyms=first["synonyms"],
        description=first["description"],
    )
    return _with_names(genes, more), codes


def _with_names(genes: pd.DataFrame, more: pd.DataFrame) -> pd.DataFrame:
    """Add the `ids` and `synonyms` of `more`, which is indexed by rows of `genes`."""
    genes = genes.copy()
    for column in ("ids", "synonyms"):
        names = more[column][more[column] != ""]
        repeated = names.index.duplicated(keep=False)
        joined = pd.concat([names[~repeated], names[repeated].groupby(level=0).agg("|".join)])
        genes[column] = join_lists(
            genes[column], joined.reindex(genes.index).fillna("").astype("str")
        )
    return genes


def merge_genes(genes: pd.DataFrame, others: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Find a file's genes in a catalogue, by identifier or else by symbol, and add the rest.

    Return the catalogue, which has learnt the file's names too, and the row of each file gene.
    """
    rows = np.full(len(others), -1)
    for column in ("entrez", "ids", "symbol"):
        keys = others[column].str.replace(r"\|.*", "", regex=True)
        rows = np.where(rows >= 0, rows, find_keys(keys, genes[column]))
    rows = np.where(rows >= 0, rows, _renamed(genes, others, taken=rows))
    found = others[rows >= 0].set_axis(rows[rows >= 0])
    renamed = (found["symbol"] != genes["symbol"][found.index]) & (
        found["symbol"] != found["entrez"]
    )
    found["ids"] = join_lists(found["ids"], found["symbol"].where(renamed, ""))
    return extend(_with_names(genes, found), others, rows)


def _renamed(genes: pd.DataFrame, others: pd.DataFrame, taken: np.ndarray) -> np.ndarray:
    """Return the free row of `genes`, or -1, that has each symbol as a synonym, and the reverse."""
    rows = np.full(len(others), -1)
    lost = np.flatnonzero(taken < 0)
    there = find_keys(others["symbol"].iloc[lost], genes["synonyms"], any_case=True)
    is_free = (there >= 0) & ~np.isin(there, taken)
    lost, there = lost[is_free], there[is_free]
    is_mutual = find_keys(genes["symbol"].iloc[there], others["synonyms"]) == lost
    rows[lost[is_mutual]] = there[is_mutual]
    return rows


def direct_annotation(
    links: pd.DataFrame, n_genes: int, ontology: Ontology, excluded: tuple[str, ...], file: str
) -> tuple[sparse.csr_array, Remarks]:
    """Return the ontology's terms x genes, with old term ids resolved or dropped, and counted."""
    allowed, remarks = allowed_evidence(links["evidence"], excluded)
    links = links[allowed]
    codes, ids = links["term"].factorize(sort=True)
    uses = np.bincount(codes, minlength=len(ids))
    current = pd.Index([ontology.successors.get(term, term) for term in ids.tolist()], dtype="str")
    terms = pd.Index(ontology.terms["term_id"]).get_indexer(current)
    obsolete = (terms < 0) & np.array([term in ontology.obsolete for term in ids.tolist()], bool)
    unknown = (terms < 0) & ~obsolete
    notes = [
        f"{file}: {action.format(count(uses[which].sum(), 'annotation'))} "
        f"({listing(ids[which], most=3)})."
        for which, action in (
            (current != ids, "moved {} from merged or replaced terms to their successors"),
            (obsolete, "left out {} to obsolete terms"),
            (unknown, "left out {} to terms that the ontology does not hold"),
        )
        if which.any()
    ]
    kept = terms[codes] >= 0
    fix = "Use the full go-basic.obo, of the same date as the annotations or later."
    if not kept.any():
        cause = "None of its annotations is to a current term of the ontology."
        raise input_error(file, "", cause, fix if len(links) else "Exclude fewer evidence codes.")
    lost = 1 - kept.mean()
    caution = (
        f"{percent(lost)} of the annotations in {file} are to obsolete or unknown terms. {fix}"
    )
    direct = incidence(terms[codes][kept], links["gene"][kept], (len(ontology.terms), n_genes))
    return direct, remarks + Remarks(tuple(notes), (caution,) if lost > 0.1 else ())
