"""Reading a catalogue of genes from NCBI's gene_info."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from reportgen.readers.annotation.genes import in_order_of_preference, join_lists
from reportgen.readers.annotation.records import Layout, Records, read_records

GENE_INFO = Layout(
    name="gene_info",
    columns={
        "taxon": 0,
        "gene": 1,
        "symbol": 2,
        "locus": 3,
        "synonyms": 4,
        "xrefs": 5,
        "description": 8,
        "type": 9,
        "official": 10,
    },
    gene_columns=("gene", "symbol", "locus"),
    patterns={"gene": r"\d+"},
    width=11,
    comment="#",
)


def read_gene_info(path: Path, taxon: int | None, names: pd.Series) -> Records:
    """Read one organism's genes; the table of the result is a catalogue."""
    records = read_records(path, GENE_INFO, taxon, names)
    rows = records.table.drop_duplicates("gene")
    rows = rows[rows["symbol"] != "NEWENTRY"]
    rows = rows.mask(rows == "-", "")
    # NCBI's own symbol differs from the naming committee's for a few genes: COX1 for MT-CO1.
    symbols = rows["official"].mask(rows["official"] == "", rows["symbol"])
    # "Ensembl:ENSG..." and "MGI:MGI:1" lose the database's name. "RGD:2004" keeps it, or it would
    # pass for an Entrez id.
    xrefs = rows["xrefs"].str.replace(r"(^|\|)[^|:]+:([^|\d])", r"\1\2", regex=True)
    loci = rows["locus"].str.replace(r"^(?:Dmel|CELE)_", "", regex=True)
    genes = rows.assign(
        symbol=symbols.mask(symbols == "", rows["gene"]),
        entrez=rows["gene"],
        ids=join_lists(xrefs, loci, rows["symbol"].where(rows["symbol"] != symbols, "")),
    )
    return replace(records, table=in_order_of_preference(genes))
