"""The human genes and their GO terms."""

from datetime import datetime

import pandas as pd

from reportgen.readers.annotation.genes import in_order_of_preference
from reportgen.readers.annotation.ontology import depths
from reportgen.readers.annotation.sources import incidence
from sample_data.derive.packages import GENE_DATABASE, GO_DATABASE, query, write_parquet


def joined(sql: str) -> pd.Series:
    pairs = query(GENE_DATABASE, sql).set_axis(["_id", "value"], axis=1).drop_duplicates()
    return pairs.sort_values("value").groupby("_id")["value"].agg("|".join)


def gene_catalogue() -> pd.DataFrame:
    genes = query(
        GENE_DATABASE,
        """SELECT _id, symbol, gene_id AS entrez, gene_name AS description, gene_type AS type,
                  _id IN (SELECT _id FROM chromosomes WHERE chromosome = 'MT') AS mitochondrial
           FROM genes JOIN gene_info USING (_id) JOIN genetype USING (_id)
           WHERE gene_type != 'biological-region' OR _id IN (SELECT _id FROM go_bp
               UNION SELECT _id FROM go_mf UNION SELECT _id FROM go_cc)""",
    ).set_index("_id")
    # Where NCBI and Ensembl link a gene differently, NCBI's link is the more specific.
    genes["ids"] = joined(
        """SELECT _id, ensembl_id FROM ncbi2ensembl
           UNION SELECT _id, ensembl_id FROM ensembl2ncbi
               WHERE ensembl_id NOT IN (SELECT ensembl_id FROM ncbi2ensembl)
           UNION SELECT _id, uniprot_id FROM uniprot"""
    )
    genes["synonyms"] = joined(
        """SELECT _id, alias_symbol FROM alias JOIN gene_info USING (_id)
           WHERE alias_symbol != symbol"""
    )
    genes = genes.fillna("")
    # NCBI calls the mitochondrial genes ND1, COX1...; HGNC, Ensembl and MSigDB say MT-ND1, MT-CO1.
    mitochondrial = genes[genes["mitochondrial"] == 1]
    official = mitochondrial["symbol"].replace(
        {"^COX": "CO", "^TRN": "T", "CYTB": "CYB"}, regex=True
    )
    genes.loc[official.index, "symbol"] = "MT-" + official
    genes.loc[official.index, "ids"] = mitochondrial["symbol"] + "|" + mitochondrial["ids"]
    return in_order_of_preference(genes)


def derive_go(genes: pd.DataFrame) -> None:
    aspects = ("bp", "mf", "cc")
    terms = query(
        GO_DATABASE,
        """SELECT _id, 'GO:' || ontology AS source, go_id AS term_id, term AS term_name
           FROM go_term WHERE ontology != 'universal' ORDER BY source, term_id""",
    )
    edges = query(
        GO_DATABASE,
        " UNION ".join(
            f"SELECT _id, _parent_id FROM go_{aspect}_parents"
            " WHERE relationship_type IN ('isa', 'part of')"
            for aspect in aspects
        ),
    ).apply(pd.Index(terms["_id"]).get_indexer)
    edges = edges[(edges >= 0).all(axis=1)].set_axis(["child", "parent"], axis=1)
    links = query(
        GENE_DATABASE,
        " UNION ".join(
            f"SELECT gene_id, go_id, evidence FROM go_{aspect} JOIN genes USING (_id)"
            for aspect in aspects
        ),
    )
    links = pd.DataFrame(
        {
            "term": pd.Index(terms["term_id"]).get_indexer(links["go_id"]).astype("int32"),
            "gene": pd.Index(genes["entrez"]).get_indexer(links["gene_id"]).astype("int32"),
            "evidence": links["evidence"].astype("category"),
        }
    )
    assert (links[["term", "gene"]] >= 0).all(axis=None)
    released = "SELECT value FROM metadata WHERE name = '{}'"
    ontology_date = query(GO_DATABASE, released.format("GOSOURCEDATE")).iat[0, 0]
    gene_date = query(GENE_DATABASE, released.format("EGSOURCEDATE")).iat[0, 0]
    gene_date = datetime.strptime(gene_date, "%Y-%b%d").date().isoformat()
    terms["depth"] = depths(incidence(edges["child"], edges["parent"], (len(terms), len(terms))))
    write_parquet(genes, "human/genes")
    write_parquet(terms.drop(columns="_id"), "human/go_terms", release=ontology_date)
    write_parquet(edges.astype("int32").sort_values(["child", "parent"]), "human/go_parents")
    write_parquet(
        links.sort_values(["term", "gene", "evidence"]), "human/go_genes", release=gene_date
    )


def genes_of_term(aspect: str, term: str) -> set[str]:
    """Return the symbols of a GO term and its descendants."""
    sql = f"SELECT symbol FROM go_{aspect}_all JOIN gene_info USING (_id) WHERE go_id = '{term}'"
    return set(query(GENE_DATABASE, sql)["symbol"])
