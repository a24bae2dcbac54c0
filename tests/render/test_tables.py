import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen.document import Export
from reportgen.render.tables import SHEET_ROWS, tsv_chunks, workbook


def through_tsv(data, **options):
    return pd.read_csv(io.BytesIO(b"".join(tsv_chunks(data))), sep="\t", **options)


@pytest.mark.parametrize("text", ["=1+1", "@SUM(A1)", "+cmd|x", "-2+3", " =A1", "--A1", "-Dox"])
def test_what_a_spreadsheet_would_run_gets_an_apostrophe(text):
    read = through_tsv(pd.DataFrame({text: [text]}), dtype=str)
    assert read.columns[0] == read.iloc[0, 0] == "'" + text


@pytest.mark.parametrize(
    "text", ["-/-", "+/-", "+/+ mice", "-", "+", "-1.5", "a=b", '5" disc', "01"]
)
def test_labels_stay_as_typed(text):
    assert through_tsv(pd.DataFrame({"label": [text]}), dtype=str).iloc[0, 0] == text


@given(st.lists(st.floats(allow_infinity=False), min_size=1))
def test_numbers_survive_exactly(numbers):
    read = through_tsv(pd.DataFrame({"id": "x", "value": numbers}), dtype=str)
    np.testing.assert_array_equal(read["value"].astype(float), numbers)


def test_an_empty_table_is_its_header():
    assert b"".join(tsv_chunks(pd.DataFrame(columns=["a", "b"]))) == b"a\tb\n"


def test_tabs_and_gaps_keep_the_columns_in_line():
    data = pd.DataFrame({"a": ["x\ty\nz", None], "b": pd.Categorical([None, "k"])})
    assert b"".join(tsv_chunks(data)) == b"a\tb\nx y z\t\n\tk\n"


def test_workbook_text_is_never_a_formula():
    data = pd.DataFrame({"=name": ["=1+1", "https://example.org"], "p": [0.5, np.nan]})
    sheet = openpyxl.load_workbook(io.BytesIO(workbook([Export("terms", data)])))["terms"]
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [
        (text, "s") for text in ("=name", "=1+1", "https://example.org")
    ]


def test_a_capped_sheet_keeps_the_best_rows_of_every_comparison():
    data = pd.DataFrame(
        {"comparison": ["a"] * 5000 + ["b"] * 10, "rank": [*range(5000), *range(10)]}
    )
    sheet = pd.read_excel(io.BytesIO(workbook([Export("genes", data)])), "genes", engine="openpyxl")
    assert sheet["rank"].tolist() == [*range(SHEET_ROWS - 10), *range(10)]


def test_a_wide_matrix_is_written_as_its_columns_are_one_by_one():
    values = np.random.default_rng(0).normal(size=(7, 150)).round(2)
    values[1, 3] = values[6, 149] = np.nan
    data = pd.DataFrame(values).add_prefix("S")
    data.insert(0, "gene", [f"G{i}" for i in range(7)])

    def lines(table):
        return b"".join(map(bytes, tsv_chunks(table))).decode().splitlines()

    halves = zip(lines(data.iloc[:, :80]), lines(data.iloc[:, 80:]), strict=True)
    assert lines(data) == ["\t".join(pair) for pair in halves]


def test_odd_text_is_mended_in_every_row_that_has_it():
    data = pd.DataFrame({"text": ["plain", '=a"b', None, "\t=c", '=a"b', "-1", "plain"]})
    lines = b"".join(tsv_chunks(data)).decode().splitlines()
    assert lines[1:] == ["plain", '"\'=a""b"', "", "' =c", '"\'=a""b"', "-1", "plain"]
