import pytest

from reportgen.errors import InputError
from reportgen.prepare.matrix import prepare
from reportgen.readers.gene_lists import read_gene_lists
from reportgen.spec.comparison import ComparisonOptions
from reportgen.spec.expression import ExpressionOptions
from tests.readers.annotation.made import make_study, write

MATRIX = ["TP53", "MYC", "ACTB", "GAPDH", "EGFR", "CDK1", "RPL3", "CD3E", "BMI1", "COMMD3"]
FORMS = {
    "plain": "MYC\nTP53\nEGFR\n",
    "windows": "\ufeffMYC \r\n\r\nTP53\r\nEGFR",
    "headed": "Gene Symbol\nMYC\nTP53\nEGFR\n",
    "titled": "My results\n\nID\nMYC\nTP53\nEGFR\n",
    "commented": "# from the paper\nMYC\nTP53\nEGFR\n",
    "one line": "MYC, TP53, EGFR\n",
    "one line with spaces": "MYC TP53 EGFR",
    "wrapped": "MYC, TP53,\nEGFR\n",
    "write.csv": '"","x"\n"1","MYC"\n"2","TP53"\n"3","EGFR"\n',
    "write.table": '"logFC" "P.Value"\n"MYC" 2.1 0.001\n"TP53" 2 0.002\n"EGFR" 1.5 0.003\n',
    "ranked": "1\tMYC\n2\tTP53\n3\tEGFR\n",
    "with counts": "n\tsymbol\n60\tMYC\n2597\tTP53\n983\tEGFR\n",
    "two identifiers": "entrez,symbol,p\n4609,MYC,0.1\n7157,TP53,0.2\n1956,EGFR,0.3\n",
    "other identifiers": "4609.0\nENSG00000141510.2\negfr\nMYC\n",
    "probes": "p1\np0\np4\n",
}


@pytest.fixture(scope="module")
def study(human):
    return make_study(MATRIX, ids=[f"p{i}" for i in range(len(MATRIX))], annotation=human)


@pytest.fixture
def read_lists(tmp_path, study, human):
    def read(each=False, study=study, annotation=human, **texts):
        paths = {key: write(tmp_path, f"{key}.txt", text) for key, text in texts.items()}
        return read_gene_lists(ComparisonOptions(name="X", **paths), study, annotation, each=each)

    return read


def symbols(lists, rows):
    return lists.genes["gene"][rows].tolist()


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_list_in_its_order(read_lists, form):
    lists = read_lists(up=FORMS[form])
    assert symbols(lists, lists.up) == ["MYC", "TP53", "EGFR"]
    assert lists.genes["gene"].tolist() == sorted(MATRIX)
    assert "left out" not in " ".join(lists.remarks.notes + lists.remarks.cautions)


def test_lists_need_no_annotation(read_lists):
    lists = read_lists(down="myc\nTP53\n", study=make_study(MATRIX), annotation=None)
    assert (symbols(lists, lists.up), symbols(lists, lists.down)) == ([], ["MYC", "TP53"])


def test_absent_genes_and_genes_in_both_lists_are_left_out_and_counted(read_lists):
    lists = read_lists(up="MYC\nKRAS\nTP53\nEGFR\n", down="TP53\nACTB\n")
    assert (symbols(lists, lists.up), symbols(lists, lists.down)) == (["MYC", "EGFR"], ["ACTB"])
    assert "left out 1 (25%) not found in the matrix (KRAS)" in " ".join(lists.remarks.notes)
    assert "1 gene in both lists (TP53)" in lists.remarks.cautions[0]


def test_a_cell_with_several_genes_counts_for_one_or_for_each(read_lists):
    for each, expected in [(False, ["BMI1", "MYC"]), (True, ["COMMD3", "BMI1", "MYC"])]:
        lists = read_lists(each, up="23412; 648\n4609\n")
        assert symbols(lists, lists.up) == expected


def test_a_background_keeps_genes_that_the_matrix_lacks(read_lists, study):
    lists = read_lists(up="KRAS\nMYC\n", background="3845\n4609\n4609\nNovel\n")
    prepared = prepare(study, ExpressionOptions(file="m.tsv"))
    lists = lists.among_analysed(prepared)
    assert lists.genes["gene"].tolist() == ["KRAS", "MYC", "Novel"]
    assert lists.up.tolist() == [0, 1]
    assert lists.matrix_rows(prepared).tolist() == [-1, sorted(MATRIX).index("MYC"), -1]


def test_the_default_background_is_the_analysed_genes(read_lists, human):
    study = make_study(MATRIX, annotation=human)
    study.values[MATRIX.index("MYC")] = 0
    prepared = prepare(study, ExpressionOptions(file="m.tsv"))
    lists = read_lists(up=FORMS["plain"], study=study).among_analysed(prepared)
    assert "MYC" not in lists.genes["gene"].tolist()
    assert symbols(lists, lists.up) == ["TP53", "EGFR"]
    assert "1 listed gene that preparation dropped" in lists.remarks.notes[-1]


@pytest.mark.parametrize("text", ["", "gene\n"])
def test_an_empty_list_gets_a_caution(read_lists, text):
    lists = read_lists(up="MYC\n", down=text)
    assert (lists.down.tolist(), lists.remarks.cautions) == ([], ("down.txt lists no genes.",))


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({"up": "\n".join(MATRIX[:6])}, "6 of the 10 genes in the matrix are listed.*background"),
        ({"up": "YAL001C\nYAL002W\n"}, r'Only 0 of its 2 genes.*"YAL001C"'),
        ({"up": "Myc\nEgfr\nActb\nCdk1\nRpl3\n"}, "mouse or rat"),
        ({"up": "up,down\nMYC,ACTB\nTP53,CDK1\n"}, "Columns 1 and 2 both name genes"),
        ({"up": "MYC\n", "down": "MYC\n"}, "same genes"),
        ({"up": "MYC\nTP53\n", "background": "MYC\nTP53\n"}, "2 of the 2 genes in it are listed"),
        ({"up": "MYC\n", "background": ""}, "background.txt"),
    ],
)
def test_unusable_lists_are_refused(read_lists, texts, message):
    with pytest.raises(InputError, match=message):
        read_lists(**texts)
