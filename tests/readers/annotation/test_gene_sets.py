import pytest

from reportgen.errors import InputError
from reportgen.readers.annotation.identifiers import identify
from tests.readers.annotation.made import GENES, REACTOME, lines, members, read, write

SETS = {"00230": {"Aa1", "Bb2", "Cc3"}, "my set": {"Bb2", "Dd4"}}
PAIRS = [(gene, term) for term, genes in SETS.items() for gene in sorted(genes)]
GMT = "00230\tna\tAa1\tBb2\tCc3\tAa1\nmy set\tna\tBb2\tDd4\n"
FORMS = {
    "sets.gmt": GMT,
    "padded.gmt": '"00230",,Aa1,Bb2,Cc3\r\nmy set,,Bb2,Dd4,\r\n,,,,\r\n',
    "enrichr.txt": "00230\t\tAa1,1.0\tBb2,1.0\tCc3,0.5\t\nmy set\t\tBb2,1.0\tDd4,1.0\t\n",
    "gmt.txt": GMT,
    "pasted.gmt": GMT.replace(" ", "\u00a0").replace("Dd4", "Dd4\0"),
    "sets.gmx": "00230\tmy set\nna\tna\nAa1\tBb2\nBb2\tDd4\nCc3\t\n",
    "undescribed.gmx": "00230\tmy set\n\t\nAa1\tBb2\nBb2\tDd4\nCc3\n",
    "pairs.tsv": lines(PAIRS),
    "reversed.csv": lines((pair[::-1] for pair in PAIRS), ","),
    "headed.csv": "Exported today\n\nPathway;Gene Symbol\n" + lines((p[::-1] for p in PAIRS), ";"),
    "from_r.csv": '"","gene","term"\n' + lines(((i + 1, *p) for i, p in enumerate(PAIRS)), ","),
    "short_header.tsv": "gene\tterm\n" + lines((i + 1, *p) for i, p in enumerate(PAIRS)),
    "scored.tsv": "score\tgs_name\tgene_symbol\n" + lines((0.5, *p[::-1]) for p in PAIRS),
    "folded.tsv": "term\tgenes\n00230\tAa1, Bb2, Cc3\nmy set\tBb2, Dd4\n",
}


def read_sets(folder, name, text, names=tuple(GENES), **options):
    return read(names, gene_sets={"Mine": write(folder, name, text)}, **options)


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_sets(tmp_path, name):
    annotation = read_sets(tmp_path, name, FORMS[name])
    assert members(annotation) == SETS
    assert annotation.terms["term_name"].tolist() == list(SETS)
    assert annotation.gene_sets_only


@pytest.mark.parametrize("header", ["", "gene\tterm_id\tterm_name\n"])
def test_a_third_column_names_the_terms(tmp_path, header):
    table = header + lines((gene, term, f"about {term}") for gene, term in PAIRS)
    names = read_sets(tmp_path, "t.tsv", table).terms["term_name"]
    assert names.tolist() == ["about 00230", "about my set"]


def test_a_cell_may_list_all_go_terms_of_a_gene(tmp_path):
    table = "Aa1\tGO:0000001, GO:0000002\nBb2\tGO:0000002\nCc3\t\n"
    expected = {"GO:0000001": {"Aa1"}, "GO:0000002": {"Aa1", "Bb2"}}
    assert members(read_sets(tmp_path, "t.tsv", table)) == expected


def test_names_and_links_come_from_the_description(tmp_path):
    rows = [
        ("GO:0000001", "a process", "Aa1"),
        ("Cell Cycle", "R-MMU-1", "Aa1"),
        ("KEGG_DNA_REPLICATION", "https://example.org/dna", "Aa1"),
        ("MY_SET", "javascript:void(0)", "Aa1"),
    ]
    terms = read_sets(tmp_path, "t.gmt", lines(rows)).terms
    assert terms[["term_id", "term_name", "url"]].to_numpy().tolist() == [
        ["GO:0000001", "a process", "https://amigo.geneontology.org/amigo/term/GO:0000001"],
        ["KEGG_DNA_REPLICATION", "DNA replication", "https://example.org/dna"],
        ["MY_SET", "MY_SET", ""],
        ["R-MMU-1", "Cell Cycle", "https://reactome.org/content/detail/R-MMU-1"],
    ]


def test_reactome_is_read_for_the_species_of_the_matrix(tmp_path):
    annotation = read_sets(tmp_path, "reactome.txt", REACTOME, GENES.values())
    assert members(annotation) == {"R-MMU-1": {"13101", "13102"}}


@pytest.mark.parametrize("genes", ["TP53\tMYC", "7157\t4609", "ENSG00000141510.3\tLFS1\tmyc"])
def test_human_sets_and_matrix_may_use_different_identifiers(tmp_path, genes):
    names = ["ENSG00000141510", "ENSG00000136997", "ENSG00000075624"]
    annotation = read_sets(tmp_path, "t.gmt", f"set\t\t{genes}\n", names)
    terms = annotation.terms_of(identify(names, names, annotation, file="m")[0])
    assert terms.table["source"].tolist() == ["Mine"]
    assert terms.members(0).tolist() == [0, 1]
    assert terms.annotated.all()


def test_sets_may_name_the_probes_of_a_mapped_matrix(tmp_path):
    probes = [f"{i}_at" for i in range(6)]
    annotation = read_sets(tmp_path, "t.gmt", "set\t\t0_at\t2_at\n", gene_ids=probes)
    assert members(annotation) == {"set": {"Aa1", "Cc3"}}


def test_entrez_ids_are_not_mistaken_for_numbered_probes(tmp_path):
    names, probes = ["TP53", "MYC", "ACTB"], ["60", "61", "62"]
    annotation = read_sets(tmp_path, "t.gmt", "set\t\t60\t4609\n", names, gene_ids=probes)
    assert members(annotation) == {"set": {"ACTB", "MYC"}}


def test_genes_that_differ_only_in_case_are_not_merged(tmp_path):
    names = ["Dl", "dl"]
    annotation = read_sets(tmp_path, "t.gmt", "a\t\tDl\n", names)
    assert identify(names, names, annotation, file="m")[0]["gene"].tolist() == names


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.gmt", GMT + "my set\t\tEe5\n", "line 3.*another set, in line 2"),
        ("t.gmt", "Aa1\nBb2\n", "no set with genes"),
        ("t.gmt", "", "no set with genes"),
        ("t.gmt", "set\t\tYAL001C\tYAL002W\n", "Only 0 of its 2 genes"),
        ("t.txt", "Aa1\nBb2\n", "two columns"),
    ],
)
def test_unusable_sets_are_refused(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read_sets(tmp_path, name, text)


def test_human_sets_reach_mouse_genes_through_their_orthologues(tmp_path):
    names = ["Actb", "Trp53", "Egfr", "C3", "Rpl3"]
    annotation = read_sets(tmp_path, "t.gmt", "set\t\tACTB\tTP53\tC3\tCDK1\tCXCL8", names)
    assert members(annotation) == {"set": {"Actb", "Trp53", "C3", "Cdk1"}}
    assert "by orthology" in annotation.methods(identify(names, names, annotation, file="m")[0])


def test_wikipathways_own_names_are_taken_apart(tmp_path):
    name = "Glutathione metabolism (50% rule)%WikiPathways_20240910%WP100%Homo sapiens"
    terms = read_sets(tmp_path, "t.gmt", f"{name}\thttps://example.org/WP100_r1\tAa1\n").terms
    assert terms[["term_id", "term_name", "url"]].to_numpy().tolist() == [
        [
            "WP100",
            "Glutathione metabolism (50% rule)",
            "https://www.wikipathways.org/instance/WP100",
        ]
    ]


@pytest.mark.parametrize(
    ("name", "gene", "n_sets"),
    [
        ("genesets-human/ReactomePathways.gmt.gz", "TP53", 2546),
        ("genesets-human/c3.mir.v7.0.symbols.gmt.gz", "TP53", 221),
        ("formats/lm_probes.gmx", "121_at", 3),
    ],
)
def test_upstream_examples_are_read(data, name, gene, n_sets):
    assert len(read([gene], gene_sets={"Mine": data / name}).terms) == n_sets
