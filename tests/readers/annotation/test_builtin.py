import re
import subprocess

import pandas as pd
import pytest

from reportgen.errors import InputError
from reportgen.resources import shipped
from tests.readers.annotation.made import members, read, write

SYMBOLS = ["TP53", "CD3D", "ACTB", "GAPDH", "MYC", "EGFR", "CDK1", "RPL3"]


def test_the_six_sources_are_there_with_readable_names_and_links(human):
    terms = human.terms.set_index("term_id")
    sources = ["GO:BP", "GO:CC", "GO:MF", "Hallmark", "Reactome", "WikiPathways"]
    assert terms["source"].unique().tolist() == sources
    assert terms["term_name"]["HALLMARK_TNFA_SIGNALING_VIA_NFKB"] == "TNFA signaling via NFKB"
    assert terms["term_name"]["REACTOME_MRNA_SPLICING"] == "mRNA splicing"
    assert terms["url"].str.startswith("https://").all()
    assert terms["term_name"]["WP_EGFEGFR_SIGNALING_PATHWAY"] == "EGF/EGFR signaling pathway"
    assert human.genes["symbol"].is_unique


@pytest.mark.parametrize(("source", "accession"), [("Reactome", "R-HSA-"), ("WikiPathways", "WP")])
def test_pathways_link_to_their_own_accessions(human, source, accession):
    urls = human.terms["url"][human.terms["source"] == source]
    assert urls.str.fullmatch(rf"https://.*/{accession}\d+").all()
    assert urls.is_unique


def test_the_credits_name_what_is_used_and_nothing_else():
    genes = pd.DataFrame({"annotation_row": [0]})
    go, hallmark = (read(SYMBOLS, sources=[name]).methods(genes) for name in ("GO", "Hallmark"))
    for words in (
        "2022-07-01",
        "10.5281/zenodo.6799722",
        "Ashburner et al. 2000",
        "licenses/by/4.0",
    ):
        assert words in go
    assert "MSigDB" not in go
    assert "Liberzon et al. 2015" in hallmark
    assert not re.search("Ontology|Reactome|ortholog", hallmark)


def test_the_shipped_data_is_under_fifteen_megabytes():
    files = [*shipped("sample_data").rglob("*"), *shipped("data").rglob("*")]
    assert sum(file.stat().st_size for file in files) < 15e6


def test_cellular_components_agree_with_bioconductor(human, rscript):
    code = """
        if (!requireNamespace("org.Hs.eg.db", quietly = TRUE)) quit(status = 3)
        if (packageVersion("org.Hs.eg.db") != "3.16.0") quit(status = 3)
        cat(unique(AnnotationDbi::get("GO:0005840", org.Hs.eg.db::org.Hs.egGO2ALLEGS)))
    """
    done = subprocess.run([rscript, "-e", code], capture_output=True, text=True)
    if done.returncode == 3:
        pytest.skip("org.Hs.eg.db 3.16.0 is not installed")
    symbols = human.genes.set_index("entrez")["symbol"]
    assert members(human)["GO:0005840"] == set(symbols[done.stdout.split()])


def test_row_numbers_do_not_pass_for_entrez_ids():
    with pytest.raises(InputError, match="no better than chance"):
        read(map(str, range(1, 1001)), organism="human")


def test_options_apply_to_the_built_in_annotation(human):
    options = [{"propagation": "direct"}, {"propagation": "parents"}, {"exclude_evidence": "IEA"}]
    direct, parents, curated = (read(SYMBOLS, **keys).membership.nnz for keys in options)
    assert direct < parents < curated < human.membership.nnz


def test_gene_sets_add_to_a_named_organism_or_replace_its_source(tmp_path):
    path = write(tmp_path, "sets.gmt", "mine\t\tTP53\t4609\n")
    annotation = read(SYMBOLS, organism="human", gene_sets={"Hallmark": path, "Mine": path})
    sizes = annotation.terms["source"].value_counts()
    assert (sizes["Hallmark"], sizes["Mine"], sizes["Reactome"]) == (1, 1, 1615)
    assert not annotation.gene_sets_only
