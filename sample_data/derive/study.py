"""The sample study, and the genes of its array."""

import gzip

import pandas as pd

from sample_data.derive.packages import GENE_DATABASE, ROOT, package_file, query, r_table


def write_table(table: pd.DataFrame, name: str) -> None:
    text = table.to_csv(sep="\t", lineterminator="\n").encode()
    packed = gzip.compress(text, mtime=0) if name.endswith(".gz") else text
    (ROOT / "sample_data" / "leukaemia" / name).write_bytes(packed)


def clinical_table() -> pd.DataFrame:
    """Put the study's own codes into plain words."""
    given = r_table("library(ALL); data(ALL)", "pData(ALL)")
    yes_no = {"TRUE": "yes", "FALSE": "no"}
    columns = {
        "lineage": given["BT"].str[0],
        "stage": given["BT"].where(given["BT"].str.len() == 2),
        "fusion": given["mol.biol"].replace({"NEG": "none", "NUP-98": "other", "p15/p16": "other"}),
        "sex": given["sex"].map({"F": "female", "M": "male"}),
        "age": given["age"],
        "karyotype": given["cyto.normal"].map({"TRUE": "normal", "FALSE": "abnormal"}),
        "ploidy": given["kinet"].map({"dyploid": "diploid", "hyperd.": "hyperdiploid"}),
        "drug_resistance": given["mdr"].map({"POS": "yes", "NEG": "no"}),
        "remission": given["remission"].map({"CR": "yes", "REF": "no"}),
        "relapse": given["relapse"].map(yes_no),
        "transplant": given["transplant"].map(yes_no),
    }
    return pd.DataFrame(columns).rename_axis("sample")


def probe_genes(genes: pd.DataFrame) -> pd.Series:
    """Map probes by their GenBank accession where it names one gene, else by `hgu95All`."""
    accessions = pd.read_csv(
        package_file("AnnotationDbi", "extdata/hgu95av2_ID"), sep="\t", names=["probe", "accession"]
    )
    owners = query(
        GENE_DATABASE, "SELECT DISTINCT accession, gene_id FROM accessions JOIN genes USING (_id)"
    ).drop_duplicates("accession", keep=False)
    symbols = genes.set_index("entrez")["symbol"]
    by_accession = accessions.merge(owners).set_index("probe")["gene_id"].map(symbols)
    listed = r_table('data(hgu95All, package = "annotate")', "unlist(as.list(hgu95All))")["x"]
    return by_accession.combine_first(listed.map(symbols)).rename("gene")


def derive_study(genes: pd.DataFrame) -> pd.Series:
    """Write the study, and return the symbol of each probe of HG-U95Av2."""
    values = r_table("library(ALL); data(ALL)", "round(exprs(ALL), 2)").rename_axis("probe")
    probes = probe_genes(genes).reindex(values.index).dropna()
    write_table(values.loc[probes.index], "expression.tsv.gz")
    write_table(probes.to_frame(), "probes.tsv.gz")
    write_table(clinical_table(), "clinical.tsv")
    return probes
