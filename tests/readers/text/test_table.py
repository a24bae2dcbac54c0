"""The table reader finds the same cells however they are saved."""

import bz2
import csv
import datetime
import gzip
import io
import zipfile
from functools import partial

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen.readers.text import delimited, files
from reportgen.readers.text.table import parse_table, read_rows, read_table
from tests.readers.made import matrix_text, read_matrix, refusal, write

PLAIN = "id\tgroup\tage\n01005\tNA\t3\nnan\tb c\t4\n"
CELLS = (["id", "group", "age"], [["01005", "nan"], ["NA", "b c"], ["3", "4"]])
# With the time in them, two workers of a test run could collect different tests.
gzipped = partial(gzip.compress, mtime=0)


def cells_of(table):
    return table.names, [table.text(column).tolist() for column in table.columns]


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.replace("\t", ","),
        PLAIN.replace("\t", ";"),
        PLAIN.replace("\t", " , "),
        PLAIN.replace("b c", '"b c"').replace("\t", "   "),
        PLAIN.replace("b c", "b\u00a0c"),
        PLAIN.replace("b c", '"b\nc"'),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", "\t\t\n"),
        PLAIN.replace("\n", "\n\n \n"),
        PLAIN.replace("3\n", "3\t\n").replace("4\n", "4\t\n"),
        PLAIN.rstrip(),
        PLAIN + "\t\t\n# the end\n",
        "\ufeff" + PLAIN,
        "#" + PLAIN,
        "# made today\n#a\tb\tc\n#1\t1\t1\n" + PLAIN,
        "A study\t\t\n\t\t\n" + PLAIN,
        "Exported by\tsomeone\n\n" + PLAIN,
        "sep=;\n" + PLAIN.replace("\t", ";"),
        gzipped(PLAIN.encode()),
    ],
)
def test_ways_of_saving_give_the_same_cells(tmp_path, content):
    assert cells_of(read_table(write(tmp_path, "t.txt", content))) == CELLS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_short_western_files_keep_their_letters(tmp_path, encoding):
    for word in ["é", "Müller", "contrôle", "5µM", "37°C", "Größe", "“high”", "IFN–g", "€5", "São"]:
        text = f"sample;{word}\r\nS1;{word}\r\nS2;b\r\n"
        table = read_table(write(tmp_path, "t.csv", text.encode(encoding)))
        assert cells_of(table) == (["sample", word], [["S1", "S2"], [word, "b"]])


@pytest.mark.parametrize(("encoding", "word"), [("utf-8", "TNFα"), ("cp1252", "é")])
def test_one_letter_at_the_end_of_a_long_file_settles_its_encoding(tmp_path, encoding, word):
    text = "g\t1.5\t2.5\n" * 50_000 + f"{word}\n"
    assert files.read_text(write(tmp_path, "t", text.encode(encoding))) == text


@pytest.mark.parametrize("text", ["\n" * 50 + PLAIN, PLAIN + "\r\n" * 50])
def test_blank_lines_count_towards_the_limit(tmp_path, monkeypatch, text):
    monkeypatch.setattr(files, "MAX_LINES", 50)
    assert "more than 50 lines" in refusal(read_table, write(tmp_path, "t", text))


@pytest.mark.parametrize("names", [["a"], ["a", "b", "c"]])
def test_rs_short_header_leaves_the_row_names_unnamed(names):
    row = "\t".join(["r", *"x" * len(names)]) + "\n"
    table = parse_table(("\t".join(names) + "\n" + row * 2).encode(), "t")
    assert (table.names, len(table)) == (["", *names], 2)


def test_lines_are_those_of_the_file():
    table = parse_table(b'# note\n\nid,x,y\na,"two\nlines",1\n\n#2,b,2\n', "t")
    assert (table.lines.tolist(), table.text(0).tolist()) == ([4, 7], ["a", "#2"])
    assert table.place(1, 2) == 'line 7, column 3 ("y")'


def test_rows_without_a_header_may_differ_in_length(tmp_path):
    path = write(tmp_path, "t", '!v\na\t"b\nc\td\te\t\n')
    table = read_table(path, header=False, quoted=False, comment="!")
    assert cells_of(table)[1][:3] == [["a", "c"], ['"b', "d"], ["", "e"]]
    assert read_rows(write(tmp_path, "t", "a\t b\t\t\n\nc\n d\te")) == [
        (1, ["a", "b"]),
        (3, ["c"]),
        (4, ["d", "e"]),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows of data"),
        ("a,b\n", "no rows of data"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3: This row has 3 cells"),
        ('a,b\n1,"2\n3,4\n5,6"\n7,8\n', "line 2: A quoted cell runs on"),
        (bz2.compress(PLAIN.encode()), "neither text nor a workbook"),
        (gzipped(PLAIN.encode() * 99)[:-12], "cut short"),
        (b"PK\x03\x04 broken", "not a workbook"),
    ],
)
def test_faults_name_their_place_and_cause(tmp_path, content, message):
    assert message in refusal(read_table, write(tmp_path, "t.csv", content))


def test_a_workbook_gives_its_largest_sheet_or_the_one_named(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Data")
    for row in ([None, "A title"], [], [None, "id", "x", "y"], [None, 7157, 0.1, True]):
        sheet.append(row)
    sheet.append([None, datetime.date(2020, 9, 2), None, "NA"])
    book.save(path := tmp_path / "t.xlsx")
    columns = [["7157", "2020-09-02"], ["0.1", ""], ["TRUE", "NA"]]
    assert cells_of(read_table(path)) == (["id", "x", "y"], columns)
    assert read_table(path, sheet="data").place(0) == 'sheet "Data", row 4'
    assert 'Did you mean "Data"' in refusal(read_table, path, sheet="Datas")


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    book = openpyxl.Workbook()
    for sheet, n_rows in ((book.active, 2), (book.create_sheet("Old"), 9)):
        for row in range(n_rows):
            sheet.append([f"r{row}", "x"])
    book["Old"].sheet_state = "hidden"
    book.save(path := tmp_path / "t.xlsx")
    assert (len(read_table(path)), len(read_table(path, sheet="Old"))) == (1, 8)


def test_a_far_cell_is_named_but_a_far_format_or_another_sheets_cell_is_harmless(tmp_path):
    book = openpyxl.Workbook()
    for line in PLAIN.splitlines():
        book.active.append(line.split("\t"))
    book.active["XFD1048576"].number_format = "0.00"
    notes = book.create_sheet("Notes")
    notes["A1"], notes["A2"], notes["XFD900000"] = "a", "b", " x"
    book.save(path := tmp_path / "t.xlsx")
    assert cells_of(read_table(path)) == CELLS
    assert "cell XFD900000: This cell lies far" in refusal(read_table, path, sheet="Notes")


@given(
    st.lists(st.lists(st.text('ab ,\t"é', max_size=3), min_size=1, max_size=4), min_size=1),
    st.sampled_from(",\t"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL, None]),
    st.sampled_from([4, 2**18]),
)
def test_splitting_as_arrays_agrees_with_the_csv_module(rows, separator, quoting, piece):
    text = io.StringIO()
    if quoting is None:  # marks inside cells, as careless writers leave them
        text.writelines(
            separator.join(f"x{c}" for c in row).replace('\t"', "").replace(',"', "") + "\n"
            for row in rows
        )
    else:
        csv.writer(text, delimiter=separator, quoting=quoting, lineterminator="\n").writerows(rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_PIECE_BYTES", piece)
        dialect = delimited.Dialect("t", separator, quoted=True)
        found, lines = delimited.split_all(text.getvalue().encode(), 0, dialect, 1)
    expected = [
        row or [""] for row in csv.reader(io.StringIO(text.getvalue()), delimiter=separator)
    ]
    assert found.to_pylist() == expected
    assert lines.tolist() == list(range(1, len(rows) + 1))


def test_a_piece_is_never_cut_inside_a_quoted_cell(monkeypatch):
    monkeypatch.setattr(delimited, "_PIECE_BYTES", 9)
    table = parse_table(b"id,x,y\n" + b'a,"bbbbbbb\nc",1\n' * 5, "t")
    assert table.text(1).tolist() == ["bbbbbbb c"] * 5


@pytest.mark.parametrize(
    ("limit", "unit"), [("MAX_ROWS", "rows"), ("MAX_SAMPLES", "samples"), ("MAX_VALUES", "values")]
)
def test_a_matrix_past_a_limit_is_refused(tmp_path, monkeypatch, limit, unit):
    monkeypatch.setattr(files, limit, 3)
    path = write(tmp_path, "m.tsv", matrix_text(genes="abcde"))
    assert f"more than 3 {unit}" in refusal(read_matrix, path)


@pytest.mark.parametrize(
    ("line", "unit"), [(b"0\t" * 99 + b"\n", "values"), (b"0" * 200, "bytes in one line")]
)
def test_compressed_input_is_measured_before_it_is_held(tmp_path, monkeypatch, line, unit):
    for name, value in {"_READ_UNMEASURED": 999, "MAX_LINE_BYTES": 999, "MAX_VALUES": 5000}.items():
        monkeypatch.setattr(files, name, value)
    path = write(tmp_path, "m.gz", gzipped(line * 999)[:-8])  # its end is never reached
    assert f"{unit}, which is the limit" in refusal(files.read_bytes, path)


def test_a_large_file_within_the_limits_is_read_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_READ_UNMEASURED", 10)
    assert files.read_text(write(tmp_path, "m.gz", gzipped(PLAIN.encode()))) == PLAIN


def test_a_workbook_that_declares_an_unknown_encoding_is_damaged(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["id", "x"])
    book.save(whole := tmp_path / "whole.xlsx")
    with zipfile.ZipFile(whole) as old, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as new:
        for name in old.namelist():
            start = b'<?xml version="1.0" encoding="UTF-9"?>' * (name == "xl/workbook.xml")
            new.writestr(name, start + old.read(name))
    assert "damaged" in refusal(read_table, tmp_path / "t.xlsx")
