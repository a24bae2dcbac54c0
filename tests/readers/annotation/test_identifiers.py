import pytest

from reportgen.errors import InputError
from reportgen.readers.annotation.identifiers import find_genes, identify, split_shared
from tests.readers.annotation.made import make_study, read, write

PADDING = ["ACTB", "GAPDH", "EGFR", "CDK1", "RPL3", "CD3E"]


def identified(names, annotation):
    genes, remarks = identify([*names, *PADDING], [*names, *PADDING], annotation, file="m.tsv")
    return genes["gene"].tolist()[: len(names)], " ".join(remarks.notes)


@pytest.mark.parametrize(
    ("name", "symbol"),
    [
        (" TP53 ", "TP53"),
        ("tp53", "TP53"),
        ("7157", "TP53"),
        ("7157.0", "TP53"),
        ("ENSG00000141510.17", "TP53"),
        ("ENSG00000002586.20_PAR_Y", "CD99"),
        ("ENSG00000141510.17_TP53", "TP53"),
        ("P04637", "TP53"),
        ("TP53|7157", "TP53"),
        ("TP53 (7157)", "TP53"),
        ("LFS1", "TP53"),
        ("NKX2.1", "NKX2-1"),
        ("HLA.DRA", "HLA-DRA"),
        ("AC012345.1", "AC012345.1"),
        ("MT-CO1", "MT-CO1"),
        ("ND1", "MT-ND1"),
        ("SEPT2", "SEPTIN2"),
        ("QARS", "QARS1"),
        ("2-Sep", "SEPTIN2"),
        ("Sep-02", "SEPTIN2"),
        ("2020-09-02", "SEPTIN2"),
        ("5-Mar", "MARCHF5"),
        ("MIR4640 /// DDR1", "DDR1"),
        ("23412; 648", "BMI1"),
        ("---", ""),
    ],
)
def test_a_name_leads_to_its_gene(human, name, symbol):
    assert identified([name], human)[0] == [symbol]


def test_a_date_is_repaired_only_where_one_gene_fits(human):
    genes, notes = identified(["1-Mar", "2-Sep", "09/03/2021"], human)
    assert genes == ["1-Mar", "SEPTIN2", "09/03/2021"]
    assert "Could not repair 2 rows" in notes
    assert "2-Sep as SEPTIN2" in notes
    assert identified(["1-Mar", "MTARC1"], human)[0] == ["MARCHF1", "MTARC1"]


def test_doubtful_synonyms_stay_unmatched_and_are_named(human):
    genes, notes = identified(["P40", "LFS1", "TP53"], human)
    assert genes == ["P40", "LFS1", "TP53"]
    assert "fits several genes (P40)" in notes
    assert "another row's gene (LFS1)" in notes


def test_a_shared_probe_yields_to_a_row_of_the_gene_itself(human):
    assert identified(["HBA1 /// HBA2", "HBA1"], human)[0] == ["", "HBA1"]
    assert identified(["A /// B", "C /// D", "A"], None)[0] == ["", "C", "A"]


def test_shared_rows_can_be_copied_to_each_gene():
    rows, names = split_shared(["A /// B", "C", "23412; 648", ""])
    assert (rows.tolist(), names) == ([0, 0, 1, 2, 2, 3], ["A", "B", "C", "23412", "648", ""])


def test_fly_symbols_keep_their_case_and_are_never_missing(tmp_path):
    names = ["nan", "dl", "Dl", "l(2)gl", "NA"]
    path = write(tmp_path, "sets.gmt", "set\t\tnan\tDl\tl(2)gl\tNA\nother\t\tdl\n")
    annotation = read(names, gene_sets={"Fly": path})
    terms = annotation.terms_of(identify(names, names, annotation, file="m")[0])
    assert [terms.members(i).tolist() for i in (0, 1)] == [[1], [0, 2, 3, 4]]


def test_mouse_symbols_with_human_annotation_are_refused(human):
    names = [symbol.capitalize() for symbol in PADDING]
    with pytest.raises(InputError, match=r'Only 0 of its 6 names \(0%\).*"Actb".*"ACTB".*fetch'):
        identify(names, names, human, file="m.tsv")


def test_symbols_all_in_lower_case_match_with_a_caution(human):
    names = [symbol.lower() for symbol in PADDING]
    genes, remarks = identify(names, names, human, file="m.tsv")
    assert genes["gene"].tolist() == PADDING
    assert "only if case is ignored" in remarks.cautions[0]


def test_probes_with_no_map_are_refused(human):
    names = [f"{number}_at" for number in range(1000, 1050)]
    with pytest.raises(InputError, match=r'0 of its 50 gene names.*"1006_at".*expression\.probes'):
        identify(names, names, human, file="m.tsv")


def test_the_match_is_reported_by_kind(human):
    notes = identified(["7157", "ENSG00000136997", "nonsense"], human)[1]
    assert "8 of its 9 gene names (89%)" in notes
    assert all(way in notes for way in ("6 by symbol", "1 by Entrez id", "1 by Ensembl id"))


def test_genes_of_interest_are_found_by_any_name(human):
    genes = make_study(["MYC", "TP53", "Novel1"], ids=["p1", "p2", "p3"], annotation=human).genes
    wanted = ["tp53", "LFS1", "4609", "ENSG00000136997.1", "p2", "NOVEL1", "EGFR", ""]
    assert find_genes(wanted, genes, human).tolist() == [1, 1, 0, 0, 1, 2, -1, -1]
    assert find_genes(["tp53", "p1", "4609"], genes, None).tolist() == [1, 0, -1]
    assert find_genes([], genes, human).tolist() == []
