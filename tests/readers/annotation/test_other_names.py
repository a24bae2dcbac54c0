"""Rows that their name does not identify: further columns, dates and probes."""

import numpy as np
import pandas as pd
import pytest

from reportgen.readers.annotation.arrays import built_in_probes
from reportgen.readers.annotation.builtin import read_shipped
from reportgen.readers.annotation.identifiers import find_genes, identify
from tests.readers.annotation.made import read

KNOWN = {"TP53": "7157", "MYC": "4609", "ACTB": "60", "EGFR": "1956", "CD3D": "915"}


def identified(human, names, **columns):
    others = pd.DataFrame({"length": "2597", **columns}, index=range(len(KNOWN) + len(names)))
    names = [*KNOWN, *names]
    return identify(names, names, human, file="m", others=others)[0][len(KNOWN) :]


def test_a_row_is_tried_by_each_identifier_that_it_has(human):
    entrez = [*KNOWN.values(), "983", "", "23586", "64757", "54996", ""]
    ensembl = ["ENSG00000141510", *[""] * 5, "ENSG00000135446.3", "", "", "", ""]
    names = ["", "", "RIG1NEW", "1-Mar", "2-Mar", ""]
    genes = identified(human, names, entrez=entrez, ensembl=ensembl)
    assert genes["gene"].tolist() == ["CDK1", "CDK4", "RIG1NEW", "MTARC1", "MTARC2", ""]
    assert genes["gene_id"].tolist()[:2] == ["983", "ENSG00000135446"]
    assert genes["annotation_row"].ge(0).tolist() == [True] * 5 + [False]
    found = find_genes(["RIG1NEW", "DDX58"], genes.reset_index(drop=True), human)
    assert found.tolist() == [2, 2]


def test_numbers_that_are_entrez_ids_by_chance_identify_nothing(human):
    genes = identified(human, ["NONESUCH"], start=["983", "1019", "1", "2", "9", "10"])
    assert genes["annotation_row"].tolist() == [-1]


def test_an_identifier_overrules_a_synonym(human):
    assert identified(human, ["PSK-J3"])["gene"].tolist() == ["CDK4"]
    assert identified(human, ["PSK-J3"], entrez=[*KNOWN.values(), "983"])["gene"].tolist() == [
        "CDK1"
    ]


def test_a_row_that_its_id_links_to_a_named_gene_does_not_displace_it(human):
    genes = identified(human, ["RP11-199F11.2"], entrez=[*KNOWN.values(), "7157"])
    assert genes[["gene", "annotation_row"]].to_numpy().tolist() == [["RP11-199F11.2", -1]]


@pytest.mark.parametrize("annotated", [True, False])
def test_rows_with_one_date_stay_apart(human, annotated):
    names = [*KNOWN, "1-Mar", "1-Mar", "2-Mar"]
    genes, _ = identify(names, names, human if annotated else None, file="m")
    assert genes["gene"].tolist()[-3:] == ["1-Mar (1)", "1-Mar (2)", "2-Mar"]


@pytest.fixture(scope="module")
def probes():
    return read_shipped("genes/probes").to_pandas()


@pytest.mark.parametrize(
    ("array", "probe", "gene", "organism"),
    [
        ("Affymetrix HG-U133A", "201746_at", "TP53", "human"),
        ("Affymetrix HG-U95Av2", "38319_at", "CD3D", "human"),
        ("Affymetrix Mouse 430 2.0", "1426538_a_at", "Trp53", "mouse"),
        ("Illumina HumanWG-6", "ILMN_1343295", "GAPDH", "human"),
        ("Illumina MouseWG-6", "ILMN_2697415", "Cd3d", "mouse"),
    ],
)
def test_common_arrays_need_no_map(probes, array, probe, gene, organism):
    ids = [probe, "AFFX-BioB-5_at", *probes["probe"][probes["array"] == array][::50]]
    names, remarks = built_in_probes(ids, "m")
    assert names[:2] == [gene, ""]
    assert array in remarks.notes[0]
    assert read(names, sources=["Hallmark"]).organism == organism


def test_probes_beyond_a_map_keep_their_ids_and_other_arrays_get_none(probes):
    known = probes["probe"][probes["array"] == "Affymetrix HG-U133A"][-100:].tolist()
    others = [f"{number}_at" for number in range(1552256, 1552456)]
    names, remarks = built_in_probes(known + others, "m")
    assert names[100:] == others
    assert remarks.cautions
    assert built_in_probes(known[:5] + others, "m") is None


def test_the_map_of_u133a_agrees_with_bioconductors(data, human):
    theirs = pd.read_csv(data / "hulver-gse474/GPL96_probe_to_symbol.tsv.gz", sep="\t")
    ids, symbols = theirs.iloc[:, 0].tolist(), theirs.iloc[:, 1].tolist()
    names, _ = built_in_probes(ids, "m")
    current = identify(ids, symbols, human, file="m")[0]["gene"]
    agrees = [
        gene in name.split(" /// ") for gene, name in zip(current, names, strict=True) if name
    ]
    assert len(agrees) > 0.85 * len(ids)
    assert np.mean(agrees) > 0.97
