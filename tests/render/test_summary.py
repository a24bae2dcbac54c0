"""The summary, and the brief that is made of it."""

import io

import pytest
from pypdf import PdfReader

from reportgen.charts.svg import Canvas
from reportgen.document import Bullets, Column, Details, Figure, Rank, Report, Section, Table
from reportgen.render.markdown import summary_markdown
from reportgen.render.pages import brief_pages, print_page
from reportgen.render.printed import printed
from reportgen.render.typesetting import lay_out
from reportgen.render.worker import set_pdf
from reportgen.report.summary import brief_figures, summary_section

SENTENCE = " ".join(["finding"] * 40)


def figure(name, rank=Rank.KEY):
    return Figure(name, f"Title of {name}.", "A caption.", Canvas().drawing(330), rank)


def section(name, **fields):
    findings = [f"{name} first {SENTENCE}.", f"{name} second {SENTENCE}.", f"{name} third."]
    return Section(name, name, findings, **{"in_brief": 2, "blocks": [figure(name)], **fields})


def test_cautions_come_first_and_findings_keep_their_words():
    parts = [section("one"), section("two", cautions=["Two samples may be swapped."])]
    cautions, *digests = summary_section(parts).blocks
    assert cautions.items == ["Two samples may be swapped."]
    assert [digest.items for digest in digests] == [part.findings[:2] for part in parts]


@pytest.mark.parametrize("n", [1, 5, 40])
def test_the_brief_keeps_to_two_pages_and_names_every_section(n):
    parts = [section(f"part{i}x", cautions=[f"Caution {i} {SENTENCE}."]) for i in range(n)]
    report = Report("Title", [summary_section(parts), *parts], brief_figures=brief_figures(parts))
    figures = {part.id: part.blocks[0].graphic.svg for part in parts}
    pdf = PdfReader(io.BytesIO(set_pdf(brief_pages(report, figures, "Letter"), 2).content))
    assert len(pdf.pages) <= 2
    for text in ("".join(page.extract_text() for page in pdf.pages), summary_markdown(report)):
        assert all(part.title in text for part in parts)
        assert ("further cautions" in text) == (n == 40)
    assert n == 40 or "Title of part0x" in "".join(page.extract_text() for page in pdf.pages)


def test_a_lesser_section_keeps_its_second_finding_and_one_with_none_takes_no_line():
    parts = [section("one"), section("two", leading=False), section("three", in_brief=0)]
    assert [digest.items for digest in summary_section(parts).blocks] == [
        part.findings[:2] for part in parts[:2]
    ]


def test_a_guide_is_printed_once_and_a_section_with_nothing_to_print_not_at_all():
    parts = [section(name, how_to_read="Thus.") for name in ("one", "two")]
    parts.append(section("three", in_brief=0, blocks=[figure("c", Rank.DETAIL)]))
    assert [part.how_to_read for part in printed(Report("T", parts)).sections] == ["Thus.", ""]


def test_the_brief_shows_what_the_study_is_about_first():
    first = section("first", blocks=[figure("a"), figure("b", Rank.EVIDENCE), figure("c")])
    parts = [section("minor", leading=False), first, section("second")]
    assert [shown.id for shown in brief_figures(parts)] == ["a", "c", "second"]


@pytest.mark.parametrize(("leading", "shown"), [(True, ["a", "b"]), (False, ["a"])])
def test_a_minor_section_prints_only_its_key_blocks(leading, shown):
    columns = [Column("x", "X"), Column("y", "Y", rank=Rank.DETAIL)]
    blocks = [
        Table("a", "A", None, columns, rank=Rank.KEY),
        figure("b", Rank.EVIDENCE),
        Details("c", "C", [figure("d")]),
    ]
    (part,) = printed(Report("T", [section("s", blocks=blocks, leading=leading)])).sections
    assert [block.id for block in part.blocks] == shown
    assert [column.key for column in part.blocks[0].columns] == ["x"]


@pytest.mark.parametrize(("height", "pages"), [(500, 1), (900, 2)])
def test_a_figure_shrinks_a_little_to_fill_a_page_but_never_much(height, pages):
    svgs = {"first": Canvas().drawing(400).svg, "second": Canvas().drawing(height).svg}
    parts = [Section("data", "Data", [], [figure(name) for name in svgs])]
    document = lay_out(print_page(Report("T", parts), svgs, "A4"))
    assert ["second" in page.anchors for page in document.pages].index(True) + 1 == pages


def test_the_summary_keeps_each_caveat_once():
    parts = [section(name, caveat="Names mislead.") for name in ("one", "two")]
    parts.append(section("three", in_brief=0, caveat="Of a section that it leaves out."))
    assert summary_section(parts).blocks[-1].items == ["Names mislead."]


def test_advice_sets_keys_as_code_and_leaves_markup_as_text():
    part = section("one", blocks=[Bullets(["Set `a = <b>` for <i>."], Rank.KEY)])
    page = print_page(Report("T", [summary_section([part]), part]), {}, "A4")
    assert "Set <code>a = &lt;b&gt;</code> for &lt;i&gt;." in page
