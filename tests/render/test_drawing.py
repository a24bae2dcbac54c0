import io
import re
from xml.etree import ElementTree

import altair as alt
import numpy as np
import pandas as pd
import pytest
from altair.utils.schemapi import SchemaValidationError
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader

from reportgen.charts import theme
from reportgen.charts.boxes import BoxPanel, box_plots
from reportgen.charts.colors import level_colors, with_palettes
from reportgen.charts.heatmap import average_down
from reportgen.charts.svg import Canvas, fit_apart, text_width, two_lines
from reportgen.render.print_svg import for_print
from reportgen.render.renderer import Renderer
from reportgen.render.worker import draw_chart
from tests.made import frame


def test_long_names_that_start_alike_stay_apart():
    names = [f"a_very_long_sample_name_from_the_sequencer_L{i:02}_R1" for i in range(12)]
    cut = fit_apart(names, 110)
    assert len(set(cut)) == len(names)
    assert max(map(text_width, cut)) <= 110


def test_rows_are_averaged_down_over_the_values_present():
    values = np.array([[1.0, np.nan], [3.0, np.nan], [5.0, 2.0], [np.nan, 4.0]])
    np.testing.assert_array_equal(average_down(values, 2, 0), [[2, np.nan], [5, 3]])


def test_dots_are_printed_as_one_path_for_each_colour():
    canvas = Canvas()
    for x, color in enumerate(["red", "blue", "red"]):
        with canvas.group(tip="a dot", link="#a" if x else ""):
            canvas.circle(x, 7, 2, fill=color)
    paths = ElementTree.fromstring(for_print(canvas.drawing(20).svg)[0])
    assert [(path.get("stroke"), path.get("stroke-width"), path.get("d")) for path in paths] == [
        ("red", "4", "M0 7h.01M2 7h.01"),
        ("blue", "4", "M1 7h.01"),
    ]


@given(st.lists(st.text("ab_ 1", max_size=40), max_size=12), st.integers(45, 150))
def test_cut_labels_fit_and_stay_apart(names, width):
    cut = fit_apart(names, width)
    assert len(set(cut)) == len(set(names))
    assert all(text_width(label) <= width + 0.01 for label in cut)


def test_names_that_differ_in_the_middle_keep_that_part():
    names = [f"2023-04-11_NovaSeq6000_Leukaemia_S{i}_L001_R1_001" for i in range(1, 13)]
    assert [cut.split("…")[1] for cut in fit_apart(names, 110)] == [f"S{i}" for i in range(1, 13)]


def test_no_two_variables_share_a_colour_and_a_subset_keeps_them():
    sizes = {"lineage": 2, "stage": 10, "fusion": 5, "sex": 2}
    table = frame({name: [f"{name}{i % n}" for i in range(10)] for name, n in sizes.items()})
    table = with_palettes(table, ["fusion"])
    colors = [color for name in table for color in level_colors(table[name]).values()]
    assert len(set(colors)) == sum(sizes.values())
    assert level_colors(table[["sex"]].iloc[:1]["sex"]) == level_colors(table["sex"])


def test_the_values_of_a_subject_are_joined_at_their_dots():
    groups = pd.Series(list("abab"), dtype="category")
    panel = BoxPanel("gene", np.array([1.0, 4, 2, 3]), groups, subjects=np.array([0, 1, 1, 0]))
    paths = ElementTree.fromstring(box_plots([panel]).svg).findall(".//{*}path")
    joins, a, b = (re.findall(r"[\d.]+ [\d.]+", path.get("d")) for path in paths)
    assert joins == [a[0], b[1], a[1], b[0]]


def test_right_to_left_labels_are_set_whole_where_they_stood():
    canvas = Canvas()
    canvas.text(40, 20, "علاج", size=10, anchor="end", angle=-90)
    canvas.text(80, 20, "control")
    svg, (label,) = for_print(canvas.drawing(60).svg)
    assert "control" in svg
    assert "علاج" not in svg
    assert (label.text, label.anchor) == ("علاج", "end")
    assert label.matrix == "matrix(0.000,-1.000,1.000,0.000,43.500,20.000)"


def test_a_chart_neither_follows_nor_changes_the_callers_altair_settings(tmp_path, monkeypatch):
    def spec():
        data = theme.rows(pd.DataFrame({"x": [1.0, np.nan]}))
        return theme.chart(alt.Chart(data).mark_point().encode(x="x:Q")).spec

    monkeypatch.chdir(tmp_path)
    plain = spec()
    with alt.data_transformers.enable("json"), alt.theme.enable("dark"):
        assert spec() == plain
    assert list(tmp_path.iterdir()) == []
    assert "<svg" in draw_chart(plain)
    with pytest.raises(SchemaValidationError):
        alt.Scale(type="none of them")


def test_a_long_name_breaks_between_words_and_only_its_second_line_is_cut():
    width = text_width("positive regulation")
    assert two_lines("growth", width) == ["growth"]
    assert two_lines("positive regulation of growth", width) == ["positive regulation", "of growth"]
    first, second = two_lines("positive regulation of " + "very " * 9 + "long growth", width)
    assert first == "positive regulation" and second.endswith("…") and text_width(second) <= width


def test_a_printed_label_is_set_in_one_piece():
    svg = '<svg xmlns="http://www.w3.org/2000/svg"><text y="20">Ribosome</text></svg>'
    with Renderer() as renderer:
        renderer.expect_pdf()
        (page,) = PdfReader(io.BytesIO(renderer.pdf([svg]).result().content)).pages
    assert [operator for _, operator in page.get_contents().operations].count(b"TJ") == 1
    assert page.extract_text().strip() == "Ribosome"
