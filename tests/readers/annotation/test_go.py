import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from reportgen.errors import InputError
from reportgen.readers.annotation import records
from reportgen.readers.annotation.identifiers import identify
from reportgen.readers.annotation.obo import read_obo
from reportgen.spec.annotation import AnnotationOptions
from tests.naive.annotation import propagate
from tests.readers.annotation.made import (
    GAF,
    GENE2GO,
    GENE_INFO,
    GENES,
    LINKS,
    OBO,
    PROPAGATED,
    lines,
    members,
    read,
    read_go,
    write,
)

RAT_ROWS = lines([10116, 900 + i, "GO:0000003", "IDA", "-", "x", "-", "Process"] for i in range(20))


def test_genes_pass_up_is_a_and_part_of_within_a_namespace(tmp_path):
    annotation = read_go(tmp_path)
    assert members(annotation) == PROPAGATED
    assert annotation.terms["source"].tolist() == ["GO:BP"] * 4 + ["GO:CC"]
    assert annotation.terms["depth"].tolist() == [0, 1, 2, 1, 0]
    assert annotation.terms["term_name"][2] == "5', then 3' phase"
    assert [release.version for release in annotation.releases] == ["2024-01-17", "2024-01-18"]


def test_negated_replaced_obsolete_and_unknown_annotations_are_counted(tmp_path):
    remarks = read_go(tmp_path).remarks
    notes = " ".join(remarks.notes)
    assert "1 annotation qualified with NOT" in notes
    assert "moved 2 annotations" in notes
    assert "1 annotation to obsolete terms (GO:0000007)" in notes
    assert "1 annotation to terms that the ontology does not hold (GO:0000099)" in notes
    assert "29% of the annotations" in remarks.cautions[0]


@pytest.mark.parametrize("associations", [GAF, GENE2GO, GENE2GO.partition("\n")[2]])
def test_gene_info_links_every_kind_of_identifier(tmp_path, associations):
    names = ["13101", "ENSMUSG00000013102.4", "synCc3", "LOCUS13104", "MGI:131050", "Ff6"]
    annotation = read_go(tmp_path, associations, names, genes=write(tmp_path, "i", GENE_INFO))
    assert members(annotation) == PROPAGATED
    assert identify(names, names, annotation, file="m")[0]["gene"].tolist() == list(GENES)


def test_a_table_of_gene_and_go_term_is_propagated_too(tmp_path):
    table = lines((gene, term) for gene, qualifier, term, _ in LINKS if "NOT" not in qualifier)
    assert members(read_go(tmp_path, table)) == PROPAGATED


def test_excluded_evidence_is_left_out(tmp_path):
    assert members(read_go(tmp_path, exclude_evidence="iea"))["GO:0000002"] == {"Aa1", "Ee5"}
    with pytest.raises(InputError, match='"IAE" is not a GO evidence code'):
        read_go(tmp_path, exclude_evidence="IAE")


def test_sources_can_be_chosen(tmp_path):
    assert list(members(read_go(tmp_path, sources="go:cc"))) == ["GO:0000005"]
    assert members(read_go(tmp_path, sources="GO")) == PROPAGATED
    with pytest.raises(InputError, match='Did you mean "GO:BP"'):
        read_go(tmp_path, sources="GOBP")


@pytest.mark.parametrize("most_rows", [10, 1000])
def test_the_taxon_of_the_matrix_is_taken_from_a_mixed_file(tmp_path, monkeypatch, most_rows):
    monkeypatch.setattr(records, "_BLOCK_BYTES", 150)
    monkeypatch.setattr(records, "MAX_RECORDS", most_rows)
    annotation = read_go(tmp_path, GENE2GO + RAT_ROWS, GENES.values())
    assert members(annotation)["GO:0000003"] == {"13101"}
    assert "taxon 10090 is used" in " ".join(annotation.remarks.notes)


def test_a_mixed_file_needs_a_taxon_if_the_matrix_does_not_tell(tmp_path):
    with pytest.raises(InputError, match=r"10090 and 10116.*annotation\.taxon"):
        read_go(tmp_path, GENE2GO + RAT_ROWS)
    with pytest.raises(InputError, match="no rows for taxon 9606"):
        read_go(tmp_path, GENE2GO + RAT_ROWS, taxon=9606)


def test_annotation_of_other_genes_is_refused_with_examples(tmp_path):
    with pytest.raises(InputError, match=r'Only 0 of its 6 genes.*"Aa1".*"YAL001C"'):
        read_go(tmp_path, names=["YAL001C", "YAL002W"])


def test_proteins_of_one_gene_count_once_but_genes_sharing_a_symbol_stay_apart(tmp_path):
    twins = GAF.replace("\tBb2\t", "\tAa1\t")
    assert members(read_go(tmp_path, twins))["GO:0000002"] == {"Aa1", "Aa1 (MGI:131020)", "Ee5"}
    proteins = twins.replace("MGI\tMGI:", "UniProtKB\tP")
    annotation = read_go(tmp_path, proteins)
    assert members(annotation)["GO:0000002"] == {"Aa1", "Ee5"}
    names = ["P131010", "P131020"]
    assert identify(names, names, annotation, file="m")[0]["gene"].tolist() == ["Aa1", "Aa1"]


@pytest.mark.parametrize(
    ("obo", "associations", "message"),
    [
        ("<html>Not found</html>", GAF, "not an OBO file"),
        (OBO.replace("name: process", "is_a: GO:0000003"), GAF, "form a circle"),
        (OBO.replace("id: GO:0000001\n", "id: GO:0000011\n"), GAF, "cut short"),
        (OBO, GAF[:-40], "line 10: It has 11 cells"),
        (OBO, GAF.replace("GO:0000005", "nucleus"), 'line 7, column 5: "nucleus" is not a term'),
        (OBO, gzip.compress(GAF.encode())[:-20], "cut short"),
        (OBO, "!gaf-version: 2.2\n", "no rows"),
    ],
    ids=range(7),
)
def test_a_damaged_file_is_refused_with_its_place(tmp_path, obo, associations, message):
    with pytest.raises(InputError, match=message):
        read_go(tmp_path, associations, obo=obo)


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_gzip_byte_order_mark_and_line_ends_change_nothing(tmp_path, line_end):
    obo, gaf = (gzip.compress(t.replace("\n", line_end).encode("utf-8-sig")) for t in (OBO, GAF))
    assert members(read_go(tmp_path, gaf, obo=obo)) == PROPAGATED


@pytest.mark.parametrize(
    "keys",
    [
        {"organism": "fly"},
        {"organism": "human", "directory": "d"},
        {"ontology": "o"},
        {"genes": "g"},
    ],
)
def test_keys_that_do_not_go_together_are_refused(keys):
    with pytest.raises(ValidationError):
        AnnotationOptions(**keys)


@settings(max_examples=15)
@given(seed=st.integers(0, 2**32), mode=st.sampled_from(["direct", "parents", "ancestors"]))
def test_propagation_agrees_with_walking_up_in_any_order(tmp_path_factory, seed, mode):
    rng = np.random.default_rng(seed)
    terms = [f"GO:{i:07}" for i in rng.permutation(15)]
    parents = {t: [p for p in terms[:i] if rng.random() < 0.2] for i, t in enumerate(terms)}
    links = [(rng.choice(terms), str(rng.integers(9**9, 9**9 + 8))) for _ in range(12)]
    stanzas = [
        f"[Term]\nid: {term}\nnamespace: biological_process\n"
        + "".join(f"{rng.choice(['is_a:', 'relationship: part_of'])} {p}\n" for p in parents[term])
        for term in rng.permutation(terms)
    ]
    gene2go = lines([4932, gene, term, "IDA", "-"] for term, gene in links)
    folder = tmp_path_factory.mktemp("go")
    found = read_go(folder, gene2go, [g for _, g in links], "\n".join(stanzas), propagation=mode)
    levels = {"direct": 0, "parents": 1, "ancestors": 99}[mode]
    assert members(found) == propagate(parents, links, levels)


def test_an_ontology_two_thousand_levels_deep_is_propagated(tmp_path):
    obo = "[Term]\nid: X:0\n" + "".join(
        f"[Term]\nid: X:{i + 1}\nis_a: X:{i}\n" for i in range(2000)
    )
    assert members(read_go(tmp_path, "Aa1\tX:2000\n", obo=obo))["X:0"] == {"Aa1"}


def test_yeast_systematic_names_match_through_the_gaf(data):
    with gzip.open(data / "yeast-spellman/combined.txt.gz", "rt") as matrix:
        names = [line.split("\t")[0] for line in matrix][1:]
    annotation = read(
        names,
        ontology=data / "annotation-human/go-basic.obo.gz",
        associations=data / "yeast-spellman/gene_association.sgd.gz",
    )
    genes, remarks = identify(names, names, annotation, file="m")
    assert genes.set_index("gene_id")["gene"]["YBR160W"] == "CDC28"
    assert "CDC28" in members(annotation)["GO:0007049"]
    assert "5,673 of its 6,178" in remarks.notes[0]
    assert "355 annotations qualified with NOT" in " ".join(annotation.remarks.notes)


def test_human_gaf_and_gene2go_give_the_same_terms(data):
    folder = data / "annotation-human"
    gaf, gene2go = (
        read(["TP53", "CD3D"], ontology=folder / "go-basic.obo.gz", associations=folder / name)
        for name in ("human.exported.gaf.gz", "gene2go.exported.gz")
    )
    assert gaf.terms.equals(gene2go.terms)
    assert (gaf.membership != gene2go.membership).nnz == 0


@pytest.mark.parametrize(
    ("name", "gene", "options"),
    [
        ("goa_yeast.gaf.gz", "YAL019W-A", {}),
        ("gene2go.sample.gz", "2683", {}),
        ("test-qualifiers-2.2.gaf", "cox4", {"taxon": 4896}),
    ],
)
def test_upstream_examples_are_read(data, name, gene, options):
    ontology = data / "annotation-human/go-basic.obo.gz"
    annotation = read([gene], ontology=ontology, associations=data / "formats" / name, **options)
    genes, _ = identify([gene], [gene], annotation, file="m")
    assert len(annotation.terms_of(genes).table) >= 3


def test_a_go_slim_is_read(data):
    assert len(read_obo(data / "formats/goslim_generic.obo.gz").terms) == 149
