"""TF, miRNA, CellType and Position: what they hold, and how they are kept apart."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from reportgen.annotation import DRIVERS, driver_clause
from reportgen.readers.annotation.identifiers import identify
from tests.readers.annotation.made import members, read, write

SYMBOLS = ["TP53", "CD3D", "CDK4", "MYC"]


def gene_table(annotation, names):
    return identify(names, names, annotation, file="m")[0]


def test_drivers_change_neither_the_functional_terms_nor_their_background(human):
    genes = gene_table(human, [*SYMBOLS, "LINC02388", "NONESUCH"])
    without = read(SYMBOLS, sources=["GO", "Hallmark", "Reactome", "WikiPathways"])
    terms, plain, drivers = human.terms_of(genes), without.terms_of(genes), human.drivers_of(genes)
    pd.testing.assert_frame_equal(terms.table, plain.table)
    assert terms.annotated.tolist() == plain.annotated.tolist() == [True] * 4 + [False] * 2
    assert set(drivers.sources) == set(DRIVERS)
    assert drivers.annotated.tolist() == terms.annotated.tolist()
    assert set(drivers.membership.indices) == {0, 1, 2, 3}  # though the RNA lies in 12q14 too
    assert without.drivers_of(genes).table.empty


def test_drivers_alone_are_the_terms():
    annotation = read(SYMBOLS, sources=["tf"])
    assert annotation.terms["source"].unique().tolist() == ["TF"]
    assert annotation.drivers.empty


def test_a_file_replaces_a_built_in_source_of_drivers(tmp_path):
    path = write(tmp_path, "sets.gmt", "mine\t\tTP53\tMYC\n")
    annotation = read(SYMBOLS, organism="human", gene_sets={"TF": path}, sources=["TF", "miRNA"])
    assert members(annotation) == {"mine": {"TP53", "MYC"}}
    assert set(annotation.drivers["source"]) == {"miRNA"}


@pytest.fixture(scope="module")
def best_drivers(human):
    """Return a function from a functional term to the drivers that it is strongly enriched in."""
    genes = pd.DataFrame({"annotation_row": np.arange(len(human.genes))})
    drivers = human.drivers_of(genes)

    def best(term):
        row = np.flatnonzero(human.terms["term_id"] == term)
        inside = human.membership[row].toarray()[0].astype(int)
        hits = drivers.membership @ inside
        tested = np.flatnonzero(hits >= 5)
        p = stats.hypergeom.sf(
            hits[tested] - 1, drivers.annotated.sum(), drivers.sizes[tested], inside.sum()
        )
        found = drivers.table.iloc[tested].assign(p=p).sort_values("p")
        return found[found["p"] < 1e-8]

    return best


@pytest.mark.parametrize(
    ("term", "source", "driver"),
    [
        ("REACTOME_DNA_REPLICATION", "TF", "E2F"),
        ("HALLMARK_INTERFERON_ALPHA_RESPONSE", "TF", "IRF"),
        ("HALLMARK_TNFA_SIGNALING_VIA_NFKB", "TF", "NF-κB"),
        ("REACTOME_COLLAGEN_FORMATION", "miRNA", "miR-29"),
        ("HALLMARK_HEME_METABOLISM", "CellType", "red blood cells"),
        ("HALLMARK_COAGULATION", "CellType", "hepatocytes"),
        ("GO:0042611", "Position", "6p"),  # the MHC
    ],
)
def test_textbook_drivers_lead(best_drivers, term, source, driver):
    found = best_drivers(term)
    assert found["driver"][found["source"] == source].iloc[0].startswith(driver)


def test_ribosomes_and_division_mark_no_cell_type(best_drivers):
    for term in ("GO:0022626", "GO:0000278", "GO:0006119"):
        assert "CellType" not in set(best_drivers(term)["source"])


@pytest.mark.parametrize(
    ("rows", "clause"),
    [
        ([], ""),
        ([("TF", "E2F"), ("TF", "E2F"), ("miRNA", "miR-1")], "targets of E2F and miR-1"),
        ([("miRNA", "miR-1"), ("miRNA", "miR-124")], "targets of miR-1 and miR-124"),
        (
            [("Position", "12q14"), ("Position", "12q"), ("Position", "12q13")],
            "genes on chromosome 12q14 and 12q13",
        ),
        ([("TF", "IRF"), ("TF", "IRF/STAT"), ("TF", "ETS")], "targets of IRF/STAT and ETS"),
        (
            [("CellType", "B cells"), ("Position", "6p")],
            "genes on chromosome 6p, and markers of B cells",
        ),
    ],
)
def test_a_clause_names_each_driver_once(rows, clause):
    assert driver_clause(pd.DataFrame(rows, columns=["source", "driver"])) == clause


def test_a_family_of_mouse_genes_does_not_count_one_human_target_many_times():
    names = ["H2-Q2", "H2-Q4", "H2-Q10", "H2-K1", "Casp1", "Casp3"]
    mouse = read(names, organism="mouse")
    genes = gene_table(mouse, names)
    drivers = mouse.drivers_of(genes)
    assert set(genes["gene"][drivers.membership.indices]) == {"Casp1", "Casp3"}
    assert mouse.terms_of(genes).annotated.all()
