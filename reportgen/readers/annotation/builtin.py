"""The human annotation that ships with the package; `sample_data/derive.py` writes it."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from reportgen.annotation import Release
from reportgen.readers.annotation.matching import Route, find_keys, match_names
from reportgen.readers.annotation.ontology import Ontology, allowed_evidence, propagate
from reportgen.readers.annotation.sources import Sources, incidence
from reportgen.readers.annotation.term_names import spelling_key
from reportgen.resources import shipped
from reportgen.spec.annotation import AnnotationOptions

HUMAN_TAXON = "9606"
_MSIGDB_PAGE = "https://www.gsea-msigdb.org/gsea/msigdb/cards/"
_SAMPLE = 2000  # names are enough to tell the organism


def _read(name: str) -> pa.Table:
    with ParquetFile(shipped("data") / "human" / f"{name}.parquet") as file:
        return file.read(use_threads=False)


def _release(table: pa.Table) -> str:
    return table.schema.metadata[b"release"].decode()


def human_genes() -> pd.DataFrame:
    """Return the catalogue of human genes."""
    return _read("genes").to_pandas(use_threads=False)


def word_spellings() -> dict[str, str]:
    """Return the usual form of the words in pathway names, by their capitals."""
    return {spelling_key(word): word for word in _read("spellings")[0].to_pylist()}


def human_go(n_genes: int, options: AnnotationOptions) -> Sources:
    """Return the three GO sources over `human_genes`."""
    terms, edges, links = _read("go_terms"), _read("go_parents"), _read("go_genes")
    parents = incidence(edges["child"], edges["parent"], (len(terms), len(terms)))
    ontology = Ontology(terms.to_pandas(use_threads=False), parents)
    allowed, remarks = allowed_evidence(links["evidence"].to_pandas(), options.exclude_evidence)
    term, gene = (links[column].to_numpy()[allowed] for column in ("term", "gene"))
    direct = incidence(term, gene, (len(terms), n_genes))
    table, membership, mode = propagate(ontology, direct, options.propagation)
    releases = (
        Release("Gene Ontology", _release(terms), "CC BY 4.0"),
        Release("NCBI Gene and its GO annotation", _release(links), "CC BY 4.0"),
    )
    return Sources(table, membership, releases, mode + remarks)


def human_gene_sets(n_genes: int) -> Sources:
    """Return Hallmark, Reactome and WikiPathways over `human_genes`."""
    sets = _read("gene_sets")
    terms = sets.drop_columns("genes").to_pandas(use_threads=False)
    terms = terms.assign(url=_MSIGDB_PAGE + terms["term_id"], depth=-1)
    members = sets["genes"]
    membership = incidence(
        pc.list_parent_indices(members), pc.list_flatten(members), (len(terms), n_genes)
    )
    release = Release("MSigDB (Hallmark, Reactome, WikiPathways)", _release(sets), "CC BY 4.0")
    return Sources(terms, membership, (release,))


def are_plainly_human(names: pd.Series, genes: pd.DataFrame) -> bool:
    """Tell whether distinct, cleaned and sorted names are human genes beyond doubt.

    Synonyms and symbols in another case are no evidence: other species' symbols look like them.
    """
    sample = names.iloc[:: len(names) // _SAMPLE + 1]
    if sample.empty or sample.str.fullmatch(r"ENS[A-Z]{3,}G\d{11}").mean() > 0.02:
        return False
    if sample.str.match(r"ENSG\d{11}").mean() >= 0.5:
        return True
    routes = match_names(sample, genes)["route"]
    share = routes.isin([Route.SYMBOL, Route.ENTREZ, Route.IDENTIFIER]).mean()
    # Whole-genome tables name up to two thirds of their rows after clones, not genes.
    return bool(share >= 0.5 or share * len(names) >= 10_000) and not are_row_numbers(names, genes)


def are_row_numbers(names: pd.Series, genes: pd.DataFrame) -> bool:
    """Tell numbers that are Entrez ids only by chance: the next numbers up match about as well."""
    numbers = names[names.str.fullmatch(r"\d{1,12}")]
    if len(numbers) <= len(names) / 2:
        return False
    following = (numbers.astype("int64") + 1).astype("str")
    misses, by_chance = (np.sum(find_keys(n, genes["entrez"]) < 0) for n in (numbers, following))
    return bool(misses > 0.7 * by_chance)
