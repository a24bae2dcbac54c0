"""Matrices give the right values, or a message that says what is wrong."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

from reportgen.readers.expression.matrix import matrix_from_table
from reportgen.readers.study import read_matrix_alone
from reportgen.readers.text.table import parse_table
from reportgen.remarks import Skipped
from reportgen.spec.expression import ExpressionOptions
from tests.readers.made import (
    GENES,
    NAMES,
    VALUES,
    matrix_text,
    read,
    read_matrix,
    refusal,
    said,
    text_of,
    write,
)

ROWS = [line.split("\t") for line in matrix_text().splitlines()]
HUNDREDS = range(101, 106)
GCT = "#1.2\n3\t4\n" + text_of([row[0], "na", *row[1:]] for row in ROWS)
SERIES = (
    '!Series_title\t"A study"\n'
    + text_of(
        [
            ["!Sample_title", *(f'"patient {n}"' for n in "abcd")],
            ["!Sample_geo_accession", *(f'"GSM{n}"' for n in "1234")],
            ["!Sample_characteristics_ch1", '"sex: F"', '"sex: M"', '"state: ill"', '"sex: F"'],
            ["!Sample_characteristics_ch1", '"state: ill"', '"state: well"', '""', '"state: well"'],
        ]
    )
    + "!series_matrix_table_begin\n"
    + matrix_text([f'"GSM{n}"' for n in "1234"])
    + "!series_matrix_table_end\n"
)
FAMILY = (
    "^PLATFORM = GPL1\n!platform_table_begin\nID\tGene Symbol\ng1\tAa\ng2\tBb\ng3\tCc\n"
    "!platform_table_end\n"
) + "".join(
    f"^SAMPLE = {name}\n!Sample_platform_id = GPL1\n!sample_table_begin\nID_REF\tCALL\tVALUE\n"
    + text_of([gene, "P", value] for gene, value in list(zip(GENES, column, strict=True))[::step])
    + "!sample_table_end\n"
    for name, column, step in zip(NAMES, VALUES.T, (1, -1, 1, -1), strict=True)
)


def values_in(*cells, separator="\t"):
    text = text_of([["gene", *(f"S{i}" for i in range(len(cells)))], ["g", *cells]], separator)
    table = parse_table(text.encode(), "m")
    return matrix_from_table(table, table.columns[1:]).values[0]


@pytest.mark.parametrize(
    "text",
    [
        matrix_text(),
        matrix_text(separator=";").replace(".", ","),
        matrix_text().replace(".", ","),
        matrix_text().replace("gene\t", ""),
        text_of([*row, note] for row, note in zip(ROWS, ["about", "x y", "", "z"], strict=True)),
        text_of([row[0], n, *row[1:]] for row, n in zip(ROWS, ["Length", 5, 6, 7], strict=True)),
        text_of([n, *row] for row, n in zip(ROWS, ["", 0, 1, 2], strict=True)),
        text_of([*row[:2], n, *row[2:]] for row, n in zip(ROWS, ["gap", "", "", ""], strict=True)),
        text_of(row[::-1] for row in ROWS),
        text_of([ROWS[0], ["", *"----"], *ROWS[1:], ["Total", 21, 23.75, 24, 22.625]]),
        matrix_text() + "__no_feature\t900\t900\t900\t900\n",
        GCT,
        SERIES,
        FAMILY,
    ],
)
def test_layouts_give_the_same_matrix(tmp_path, text):
    study = read(tmp_path, text)
    assert_array_equal(study.values, VALUES)
    assert study.genes["gene_id"].tolist() == GENES


@given(
    arrays(float, (4, 3), elements=st.floats(-30, 30) | st.just(np.nan)),
    st.permutations(range(4)),
    st.permutations(range(3)),
    st.sampled_from("\t,; "),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_order_separator_quoting_and_line_ends_change_nothing(
    tmp_path_factory, values, rows, columns, separator, quoting, ending
):
    values[0] = 1.5
    text = io.StringIO(newline="")
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending)
    writer.writerow(["gene id", *(f"S {column}" for column in columns)])
    writer.writerows([f"g{row}", *values[row, columns].tolist()] for row in rows)
    path = write(tmp_path_factory.getbasetemp(), "property.txt", text.getvalue())
    matrix = read_matrix(path)
    in_order = matrix.values[np.argsort(matrix.row_ids)][:, np.argsort(matrix.sample_names)]
    assert_array_equal(in_order, values)


def test_missing_values_are_never_zero():
    missing = ["NA", "null", "#N/A", "[Not Available]", "", "Undetermined", "NaN", "Inf"]
    assert_array_equal(values_in("0", *missing), [0] + [np.nan] * len(missing))


@pytest.mark.parametrize("other", ["NA", "n.d."])
def test_minus_infinity_is_a_value(other):
    assert_array_equal(values_in("-Inf", "-inf", "1", other), [-np.inf, -np.inf, 1, np.nan])


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1,234.5", "2,000", "3"], "\t", [1234.5, 2000, 3]),
        (["1.234,5", "2.000", "3"], ";", [1234.5, 2000, 3]),
        (["1\u00a0234,5", "0,5", "1E-2"], ";", [1234.5, 0.5, 0.01]),
        (["7,695", "7,583"], ";", [7.695, 7.583]),
        ([*HUNDREDS, *(f"1,{n}" for n in HUNDREDS)], "\t", [*range(101, 106), *range(1101, 1106)]),
        ([*HUNDREDS, *(f"1.{n}" for n in HUNDREDS)], ";", [*range(101, 106), *range(1101, 1106)]),
        (["−1.5", " +2 ", "１２"], "\t", [-1.5, 2, 12]),
    ],
)
def test_notations_are_told_by_their_unambiguous_cells(cells, separator, expected):
    assert values_in(*cells, separator=separator).tolist() == expected


@pytest.mark.parametrize("cells", [["1,234", "567"], ["1.234"] * 10 + ["567"]])
def test_an_ambiguous_mark_is_refused(cells):
    assert "decimals or for thousands" in refusal(values_in, *cells)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (matrix_text().replace("5.75", "high"), 'line 3, column 4 ("S3"): "high" is not a number'),
        (matrix_text().replace("5.75", "5,750"), '"5,750" is not a number'),
        (matrix_text()[:-9], "line 4, column 5"),
        (matrix_text().split("\n", 1)[1], "where sample names belong"),
        (matrix_text(["S1", "S2", "S3", "S1 "]), 'spaces are trimmed: "S1"'),
        (matrix_text(["S1", "S2", "", "S4"]), "column 4: This column has values but no name"),
        (matrix_text(["S1", "S2"]), "at least 3 samples"),
        (text_of([*ROWS, ["group", *"aabb"]]), "Remove this row"),
        (GCT.replace("3\t4", "4\t4", 1), "declares 4 rows and 4 samples, but holds 3 and 4"),
        (GCT.replace("3\t4", "2000000\t4", 1), "more than 1,000,000 rows"),
        (SERIES.replace("!series_matrix_table_end\n", ""), "cut short"),
        (SERIES.replace("5.75", "high"), "line 9, column 4"),
        (FAMILY.replace("id = GPL1", "id = GPL2", 1), "several platforms"),
    ],
)
def test_faults_name_their_place_and_cause(tmp_path, text, message):
    assert message in refusal(read, tmp_path, text)


def test_names_stay_text(tmp_path):
    study = read(tmp_path, matrix_text(["01005", "2day", "NA", "S1 "], ["nan", "NA", "1e5"]))
    assert study.samples.names == ["2day", "01005", "NA", "S1"]
    assert study.genes["gene_id"].tolist() == ["nan", "NA", "1e5"]


def test_what_is_dropped_is_named(tmp_path):
    rows = [[*row, cell] for row, cell in zip(ROWS, ["spacer", "", "", ""], strict=True)]
    told = said(read(tmp_path, text_of([*rows, ["__no_feature", 1, 1, 1, 1, ""]])))
    assert "1 summary row of matrix.tsv: __no_feature" in told
    assert "1 empty column of matrix.tsv: spacer" in told


def test_samples_in_rows_are_recognised_from_the_sample_table(tmp_path):
    study = read(tmp_path, text_of(zip(*ROWS, strict=True)), "id\tx\nS4\ta\nS2\tb\nS1\ta\nS3\tb\n")
    assert_array_equal(study.values, VALUES)
    assert "samples in rows" in said(study)


def test_samples_in_rows_with_no_table_get_a_message_and_a_key(tmp_path):
    text = matrix_text(["TP53", "ACTB", "CD3D", "ABL1"], ["a", "b", "c"])
    assert 'samples_in = "rows"' in refusal(read, tmp_path, text)
    assert_array_equal(read(tmp_path, text, expression={"samples_in": "rows"}).values, VALUES.T)


def test_geo_characteristics_go_by_name_and_join_a_sample_table(tmp_path):
    table = "name\tdose\npatient d\t4.5\npatient c\t3.5\npatient b\t2.5\npatient a\t1.5\n"
    found = read(tmp_path, SERIES, table, variables=["state", "sex", "dose"]).samples.table
    assert found["state"].tolist() == ["ill", "well", "ill", "well"]
    assert found["sex"].isna().tolist() == [False, False, True, False]
    assert found["dose"].tolist() == [1.5, 2.5, 3.5, 4.5]


def test_a_series_matrix_can_be_the_sample_table_of_a_count_file(tmp_path):
    names = [f"GSM{n}_run.txt.gz" for n in "4321"]
    found = read(tmp_path, matrix_text(names), SERIES, variables=["state"])
    assert found.samples.table["state"].tolist() == ["ill", "well", "ill", "well"]
    assert_array_equal(found.values, VALUES[:, ::-1])


PROBED = matrix_text(genes=["1_at", "2_at", "3_at"])


@pytest.mark.parametrize(
    "probes",
    [
        "Probe Set ID\tGene Symbol\tGene Title\n2_at\tnan\tx y\n1_at\tAa\tx y\n3_at\t---\t\n",
        "symbol,entrez,probe\nAa,1,1_at\nnan,2,2_at\n",
        "1_at\tAa\n2_at\tnan\n",
        "from\tto\n1_at\tAa\n2_at\tnan\n1_at\tAa\n",
        "ID\tgene_assignment\n1_at\tNM_1 // Aa // t /// NM_2 // Aa // t\n2_at\tX // nan // t\n",
        "^Annotation\n!platform_table_begin\nID\tUniGene symbol\tGene symbol\n"
        "1_at\tZz\tAa\n2_at\tZz\tnan\n!platform_table_end\n",
    ],
)
def test_probe_maps_give_the_same_genes(tmp_path, probes):
    study = read(tmp_path, PROBED, probe_map=probes)
    assert study.genes["gene"].tolist() == ["Aa", "nan", ""]
    assert "a gene for 2 of the 3 rows" in said(study)


def test_a_probe_for_several_genes_is_copied_only_on_request(tmp_path):
    probes = "probe\tgene\n1_at\tAa /// Bb\n2_at\tDd\n2_at\tCc\n3_at\tEe\n"
    assert read(tmp_path, PROBED, probe_map=probes).genes["gene"].tolist() == ["Aa", "Cc", "Ee"]
    copied = read(tmp_path, PROBED, probe_map=probes, expression={"shared_rows": "each"})
    assert copied.genes["gene"].tolist() == ["Aa", "Bb", "Cc", "Dd", "Ee"]
    assert_array_equal(copied.values, VALUES[[0, 0, 1, 1, 2]])


def test_the_gene_column_can_be_named(tmp_path):
    probes = "probe\tone\ttwo\n1_at\tAa\tXx\n2_at\tBb\tYy\n3_at\tCc\tZz\n"
    assert "gene_column" in refusal(read, tmp_path, PROBED, probe_map=probes)
    study = read(tmp_path, PROBED, probe_map=probes, expression={"gene_column": "Two"})
    assert study.genes["gene"].tolist() == ["Xx", "Yy", "Zz"]


@pytest.mark.parametrize(
    ("ids", "heading", "cell"),
    [
        (["P04637;K7PPA8", "P60709", "A0AV96-2"], "Gene.names", "{}"),
        (["P04637", "P60709", "A0AV96"], "GN", "{}"),
        (["P04637", "P60709", "A0AV96"], "Fasta headers", ">sp|x Some protein GN={} PE=1"),
        (["feat_a", "feat_b", "feat_c"], "Gene name", "{}"),
    ],
)
def test_symbols_beside_other_codes_name_the_genes(tmp_path, ids, heading, cell):
    symbols = ["TP53", "ACTB", "RBM47"]
    rows = [line.split("\t") for line in matrix_text(genes=ids).splitlines()]
    cells = [heading, *map(cell.format, symbols)]
    text = text_of([*row, cell] for row, cell in zip(rows, cells, strict=True))
    assert read(tmp_path, text).genes["gene"].tolist() == symbols


def test_another_platforms_map_is_refused_with_names_from_both(tmp_path):
    message = refusal(read, tmp_path, PROBED, probe_map="probe\tgene\nILMN_1\tAa\n")
    assert all(part in message for part in ("0 of the 3 rows", '"1_at"', '"ILMN_1"'))


def test_a_further_matrix_names_its_own_scale_key(tmp_path):
    path = write(tmp_path, "r.tsv", matrix_text(values=VALUES / 8))
    options, terms = ExpressionOptions(file=path), Skipped("")
    assert "Set its.key" in refusal(read_matrix_alone, options, terms, scale_key="its.key")
    study = read_matrix_alone(ExpressionOptions(file=path, scale="linear"), terms, scale_key="")
    assert_array_equal(study.values, VALUES / 8)
