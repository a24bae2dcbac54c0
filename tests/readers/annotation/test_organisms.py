"""Recognising an organism from its genes, and giving it terms through orthologues."""

import numpy as np
import pandas as pd
import pytest

from reportgen.errors import InputError
from reportgen.organisms import BUILT_IN
from reportgen.readers.annotation.builtin import built_in, gene_column
from reportgen.readers.annotation.identifiers import find_genes, identify
from reportgen.readers.annotation.matching import distinct_names
from reportgen.readers.annotation.recognition import recognise_organism
from reportgen.remarks import Skipped
from tests.readers.annotation.made import GAF, members, read, read_go, write

SYMBOLS = ["TP53", "CD3D", "ACTB", "GAPDH", "MYC", "EGFR", "CDK1", "RPL3"]
RODENT = [symbol.capitalize() for symbol in SYMBOLS[1:]]


def recognised(names, *others):
    return recognise_organism(distinct_names(names), [pd.Series(o, dtype="str") for o in others])


@pytest.fixture(scope="module")
def mouse():
    return read(RODENT)


@pytest.mark.parametrize("organism", BUILT_IN)
@pytest.mark.parametrize("column", ["symbol", "entrez", "ids"])
def test_each_organism_is_told_by_each_kind_of_name(organism, column):
    names = gene_column(organism, column).str.replace(r"\|.*", "", regex=True)
    if column == "symbol":  # without those that give the organism away
        names = names[~names.str.match("ENS|LOC")]
    assert recognised(names[names != ""].sample(2000, random_state=0)) == organism


@pytest.mark.parametrize(
    ("names", "organism"),
    [
        (SYMBOLS, "human"),
        (["7157", "915", "60", "2597.0", "4609"], "human"),
        (["ENSG00000141510.17", "ENSG00000999999"], "human"),
        (["P04637", "P60709;P63261", "sp|P04406|G3P_HUMAN"], "human"),
        (["TP53|7157", "MYC|4609", "?|10357"], "human"),
        (RODENT, "mouse"),
        (["22059", "12500", "11461", "14433"], "mouse"),
        (["ENSMUSG00000059552_Trp53", "ENSMUSG00000029580_Actb"], "mouse"),
        ([*RODENT, "RT1-Ba", "RT1-Da"], "rat"),
        ([*SYMBOLS, "ENSSSCG00000017950"], "pig"),
        ([*SYMBOLS, "SLA-DRB1", "SLA-DQB1"], "pig"),
        ([*SYMBOLS, "ENSOARG00000017950"], ""),
        (["ENSG00000141510", "ENSMUSG00000059552"], ""),
        ([symbol.lower() for symbol in SYMBOLS], ""),
        (["Act5C", "CG1234", "Cdk1", "dl", "RpL3", "Gapdh1", "Egfr"], ""),
        (["ACT1", "CDC28", "RPL3", "TDH3", "PGK1", "YBR160W"], ""),
        ([str(number) for number in range(1, 1001)], ""),
        ([str(number) for number in range(11_000, 23_000)], ""),
        (["1007_s_at", "1053_at"], ""),
    ],
)
def test_what_small_lists_are_taken_for(names, organism):
    assert recognised(names) == organism


def test_identifiers_beside_the_symbols_decide():
    pig = built_in("pig").genes.set_index("symbol").loc[SYMBOLS[:3]]
    assert recognised(SYMBOLS[:3], pig["ids"].str[:18]) == "pig"
    assert recognised(SYMBOLS[:3], ["1", "2", "3"], pig["entrez"]) == "pig"
    assert recognised(SYMBOLS[:3], ["2512", "701", "1812"]) == "human"  # lengths
    assert recognised(["Cdk1", "Egfr"], ["FBgn0004106", "FBgn0003731"]) == ""
    # Someone has put the human orthologue's symbol beside each mouse id.
    assert recognised(SYMBOLS[:2], ["ENSMUSG00000059552", "ENSMUSG00000032094"]) == "human"


@pytest.mark.parametrize(
    ("file", "column", "organism"),
    [
        ("experiments/mammary/counts.txt.gz", 0, "mouse"),
        ("experiments/deseq2-results/results.csv.gz", 8, "mouse"),
        ("formats/salmon.merged.gene_counts.head2000.tsv.gz", 1, "zebrafish"),
        ("annotation-human/Homo_sapiens.gene_info.gz", 2, "human"),
        ("experiments/pasilla/counts.tsv.gz", 0, ""),
        ("yeast-spellman/combined.txt.gz", 0, ""),
    ],
)
def test_real_studies_are_recognised(data, file, column, organism):
    separator = "," if ".csv" in file else "\t"
    names = pd.read_csv(data / file, sep=separator, usecols=[column], dtype=str).iloc[:, 0]
    assert recognised(names) == organism


def test_an_unknown_organism_is_told_how_to_get_terms():
    skipped = read(["ACT1", "CDC28", "TDH3"])
    assert isinstance(skipped, Skipped)
    assert "reportgen fetch" in skipped.reason


def test_a_named_organism_wins_but_must_fit():
    assert read(RODENT, organism="Rattus norvegicus").organism == "rat"
    with pytest.raises(InputError, match=r"annotation\.organism"):
        identify(RODENT, RODENT, read(RODENT, organism="human"), file="m")


def test_a_mouse_term_holds_the_orthologues_of_the_human_one(human, mouse):
    pairs = built_in("mouse").orthologues.nonzero()
    theirs, ours = human.genes["symbol"].iloc[pairs[0]], mouse.genes["symbol"].iloc[pairs[1]]
    pairs = list(zip(theirs, ours, strict=True))
    assert {("TP53", "Trp53"), ("HLA-DRA", "H2-Ea"), ("DDX3Y", "Ddx3y")} <= set(pairs)
    assert ("DDX3Y", "Ddx3x") not in pairs
    for term in ("GO:0007049", "HALLMARK_P53_PATHWAY"):
        genes = members(human, term)[term]
        assert members(mouse, term)[term] == {own for gene, own in pairs if gene in genes}


def test_mouse_genes_show_their_own_symbols_and_the_orthologues_are_counted(mouse):
    names = ["22059", "ENSMUSG00000086503.3", "Wap", "Sept2", "Atp5f1a", "Nonesuch"]
    genes, remarks = identify(names, names, mouse, file="m.tsv")
    assert genes["gene"].tolist() == ["Trp53", "Xist", "Wap", "Septin2", "Atp5f1a", "Nonesuch"]
    assert "3 of the 6 genes in m.tsv (50%) have a human orthologue" in " ".join(remarks.notes)
    assert "1 of the 3 genes analysed (33%)" in mouse.methods(genes[:3])
    np.testing.assert_array_equal(find_genes(["TP53", "22059", "xist"], genes, mouse), [0, 0, 1])


def test_the_built_in_genes_link_a_mouse_matrix_to_its_own_gaf(tmp_path):
    gaf = GAF.replace("oldAa1", "Atp5a1").replace("Aa1", "Atp5f1a").replace("\tBb2", "\tTrp53")
    annotation = read_go(tmp_path, gaf, ["ENSMUSG00000025428", "ENSMUSG00000059552"])
    assert members(annotation)["GO:0000002"] == {"Atp5a1", "Trp53", "Ee5"}
    assert annotation.orthology is None


def test_sets_in_a_pigs_own_symbols_are_not_carried_over(tmp_path):
    path = write(tmp_path, "t.gmt", "set\t\tTP53\tMYC\tNEWGENE\n")
    annotation = read([*SYMBOLS, "NEWGENE", "ENSSSCG00000017950"], gene_sets={"Mine": path})
    assert members(annotation) == {"set": {"TP53", "MYC", "NEWGENE"}}
    assert annotation.orthology is None


def test_a_synonym_borrowed_from_human_finds_terms_but_renames_nothing():
    names, zebrafish = (
        ["tp53", "adrbk2"],
        read(["tp53"], organism="zebrafish", sources=["Hallmark"]),
    )
    genes, _ = identify(names, names, zebrafish, file="m")
    assert genes["gene"].tolist() == names
    assert zebrafish.genes["symbol"][genes["annotation_row"]].tolist() == ["tp53", "grk3"]


def test_only_human_has_chromosome_bands(human, mouse):
    assert set(human.drivers["source"]) - set(mouse.drivers["source"]) == {"Position"}
    with pytest.raises(InputError, match='"Position" is not one of the sources'):
        read(RODENT, sources=["Position"])
