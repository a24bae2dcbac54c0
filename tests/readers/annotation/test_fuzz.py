"""Damaged files give a result or an `InputError`, and never another exception."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.errors import InputError
from reportgen.readers.annotation.identifiers import find_genes, identify
from reportgen.readers.gene_lists import read_gene_lists
from reportgen.spec.comparison import ComparisonOptions
from tests.readers.annotation import made, test_gene_lists, test_gene_sets
from tests.readers.annotation.made import GENES, make_study, read_go, write

SPLINTERS = [
    *(text.encode() for text in '\t\n\r ",;|!#:-.[]()\\\0é٣'),
    *(b"", b"\xff", b"NA", b"///", b"2-Sep", b"GO:0000001", b"[Term]\n", b"9" * 30, b"gene"),
]
few = settings(max_examples=15)


@st.composite
def damaged(draw, text):
    content = text.encode()
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(content)))
        stop = start + draw(st.sampled_from([0, 0, 1, 5, 30, 10_000]))
        content = content[:start] + draw(st.sampled_from(SPLINTERS)) + content[stop:]
    return content


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


def assert_sound(annotation):
    assert annotation.membership.shape == (len(annotation.terms), len(annotation.genes))
    assert annotation.genes["symbol"].is_unique
    assert not annotation.terms.isna().any(axis=None)
    annotation.terms_of(make_study(GENES, annotation=annotation).genes.drop_duplicates("gene"))


@few
@given(st.data())
def test_damaged_go_files_are_read_soundly_or_refused(folder, data):
    associations = data.draw(st.sampled_from([made.GAF, made.GENE2GO]))
    texts = [made.OBO, associations, made.GENE_INFO]
    which = data.draw(st.integers(0, 2))
    texts[which] = data.draw(damaged(texts[which]))
    with suppress(InputError):
        assert_sound(read_go(folder, texts[1], obo=texts[0], genes=write(folder, "info", texts[2])))


@few
@given(st.data())
def test_damaged_gene_sets_are_read_soundly_or_refused(folder, data):
    forms = {**test_gene_sets.FORMS, "reactome.txt": made.REACTOME}
    name = data.draw(st.sampled_from(list(forms)))
    with suppress(InputError):
        assert_sound(test_gene_sets.read_sets(folder, name, data.draw(damaged(forms[name]))))


@few
@given(st.sampled_from(list(test_gene_lists.FORMS.values())).flatmap(damaged))
def test_damaged_gene_lists_are_read_soundly_or_refused(folder, text):
    options = ComparisonOptions(name="X", up=write(folder, "up.txt", text))
    with suppress(InputError):
        lists = read_gene_lists(options, make_study(test_gene_lists.MATRIX), None)
        assert len(set(lists.up)) == len(lists.up)


@few
@given(st.lists(st.sampled_from(["TP53", "2-Sep", "HBA1 /// HBA2", "7157.0"]).flatmap(damaged)))
def test_names_are_identified_alike_in_any_order(human, contents):
    names = ["ACTB", *(content.decode(errors="replace") for content in contents)]
    with suppress(InputError):
        genes, remarks = identify(names, names, human, file="m")
        backwards, same_remarks = identify(names[::-1], names[::-1], human, file="m")
        assert genes.equals(backwards[::-1].reset_index(drop=True))
        assert remarks == same_remarks
        assert (find_genes(names, genes, human)[genes["gene"] != ""] >= 0).all()
