"""Samples are joined by name, and their columns typed as the spec directs."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from reportgen.analyses.clinic.analysis import Associations
from reportgen.levels import match_level
from reportgen.readers.samples.names import match_samples
from reportgen.remarks import Skipped
from reportgen.report.layout import lay_out_samples
from reportgen.variables import follow_up, kind_of
from tests.readers.made import (
    NAMES,
    VALUES,
    matrix_text,
    read,
    read_columns,
    refusal,
    said,
    text_of,
    write,
)

AGES = [34, 51, 47, 62, 29, 70, 55, 41]
GROUPS = list("aabbaabb")


def table_of(names):
    return text_of([["id", "dose"], *((name, i + 0.5) for i, name in enumerate(names))])


@settings(max_examples=10)
@given(st.permutations(range(4)), st.permutations(range(4)))
def test_the_order_of_either_file_changes_nothing(tmp_path_factory, columns, rows):
    matrix = matrix_text([NAMES[i] for i in columns], values=VALUES[:, columns])
    table = text_of([["dose", "id"], *((i + 0.5, NAMES[i]) for i in rows)])
    study = read(tmp_path_factory.getbasetemp(), matrix, table, variables="dose")
    assert_array_equal(study.values, VALUES)
    assert study.samples.table["dose"].to_dict() == {"S1": 0.5, "S2": 1.5, "S3": 2.5, "S4": 3.5}


@pytest.mark.parametrize(
    ("in_matrix", "in_table"),
    [
        ("A.1", "A-1"),
        ("a-1", "A-1"),
        ("X01005", "01005"),
        ("01005", "1005"),
        ("out/A-1.bam", "A-1"),
        ("out.A.1.sorted.bam", "A-1"),
        ("/data/A-1/accepted_hits.bam", "A-1"),
        ("C:\\runs\\A-1_Aligned.sortedByCoord.out.bam", "A-1"),
        ("A-1", "A-1.CEL"),
        ("TCGA.A1.A0SD.01A.11R", "TCGA-A1-A0SD-01"),
    ],
)
def test_rewritten_names_are_matched(in_matrix, in_table):
    assert match_samples([in_matrix, "B"], ["B", in_table]) == {in_matrix: in_table, "B": "B"}


@pytest.mark.parametrize(
    ("in_matrix", "in_table"),
    [
        (["A.1"], ["A-1", "A 1"]),
        (["one/A.bam", "two/A.bam"], ["A"]),
        (["out/A-1.bam"], ["A", "1"]),
        (["S1"], ["S10"]),
        (["TCGA-A1-A0SD-11"], ["TCGA-A1-A0SD-01"]),
    ],
)
def test_names_that_do_not_pair_one_to_one_stay_unmatched(in_matrix, in_table):
    assert match_samples(in_matrix, in_table) == {}


def test_a_loose_match_is_reported_and_no_folder_is(tmp_path):
    paths = [f"/home/me/{name}.bam" for name in NAMES]
    study = read(tmp_path, matrix_text(paths), table_of(NAMES[:3]))
    assert study.samples.names == NAMES[:3]
    assert "S1.bam as S1" in said(study)
    assert "/home" not in said(study)
    assert read(tmp_path, matrix_text(paths)).samples.names[0] == "S1.bam"


def test_samples_in_only_one_file_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr("reportgen.stats.rows.ROWS_AT_ONCE", 2)  # the columns move in place
    study = read(tmp_path, table=table_of(["S1", "S2", "S4", "S9"]))
    assert_array_equal(study.values, VALUES[:, [0, 1, 3]])
    assert "no row in the sample table: S3" in study.remarks.cautions[0]
    assert "no values in matrix.tsv: S9" in said(study)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (table_of(["P1", "P2"]), 'S1, S2, S3 and 1 more; column "id" here has P1 and P2'),
        (table_of([*NAMES, "S2"]), 'line 6: "S2" has several rows'),
        (table_of(NAMES).split("\n", 1)[1], "Add a header"),
        ("3 2 1\n# a b\n0 0 1\n", "3 labels, but matrix.tsv has 4 samples"),
        ("4 2 1\n# a b\n1 1 0 0\n", "not plain which"),
    ],
)
def test_faults_of_a_sample_table_are_named(tmp_path, table, message):
    assert message in refusal(read, tmp_path, table=table)


@pytest.mark.parametrize("labels", ["0 0 1 0", "ill ill well ill"])
def test_cls_follows_the_order_of_the_matrixs_file(tmp_path, labels):
    study = read(
        tmp_path, matrix_text(NAMES[::-1]), f"4 2 1\n# ill well\n{labels}\n", variables="class"
    )
    assert study.samples.table["class"].tolist() == ["ill", "well", "ill", "ill"]


def test_patients_are_joined_through_the_sample_file(tmp_path):
    write(tmp_path, "s", text_of([["PATIENT_ID", "SAMPLE_ID"], *zip("ppqr", NAMES, strict=True)]))
    write(
        tmp_path,
        "p",
        "#A\tB\tC\n#1\t1\t1\nPATIENT_ID\tOS_STATUS\tOS_MONTHS\n"
        "r\t[Not Available]\t[Not Available]\nq\t0:LIVING\t9\np\t1:DECEASED\t2.5\n",
    )
    survival = {"time": "OS_MONTHS", "event": "os_status"}
    samples = read(tmp_path, file=["p", "s"], subject="PATIENT_ID", survival=survival).samples
    assert_array_equal(samples.survival.event, [1, 1, 0, np.nan])
    assert_array_equal(samples.survival.time, [2.5, 2.5, 9, np.nan])
    assert (samples.subjects.tolist(), samples.variables) == (list("ppqr"), ())


def test_spellings_of_a_label_are_one_level(tmp_path):
    labels = ["Treated", "treated ", "Treated", "none", "None.", "none", "NA", "[Not Available]"]
    column = read_columns(tmp_path, {"arm": labels}).samples.table["arm"]
    assert column.value_counts().to_dict() == {"Treated": 3, "none": 3}


def test_levels_give_an_order_and_keep_listed_spellings_apart(tmp_path):
    columns = {"type": ["aa", "Aa", "AA", "Aa"]}
    column = read_columns(tmp_path, columns, levels={"type": ["AA", "Aa", "aa"]}).samples.table
    assert column["type"].cat.ordered
    assert column["type"].cat.codes.tolist() == [2, 1, 0, 1]


def test_few_whole_values_are_categories_unless_typed(tmp_path):
    columns = {"batch": [1, 2, 10, 1, 2, "10.0", 1, 2], "age": AGES}
    study = read_columns(tmp_path, columns, variables=["batch", "age"])
    assert study.samples.table["batch"].cat.categories.tolist() == ["1", "2", "10"]
    assert study.samples.table["age"].tolist() == AGES
    assert "taken as categories: batch" in said(study)
    typed = read_columns(tmp_path, columns, types={"batch": "numeric"})
    assert typed.samples.table["batch"].sum() == 29


def test_unusable_columns_are_listed_and_their_values_left_unread(tmp_path):
    columns = {
        "group": list("ab") * 4,
        "code": [f"secret{i}" for i in range(8)],
        "patient": [f"secret{i // 2}" for i in range(8)],
        "record_id": [90210 + 7 * i for i in range(8)],
        "seen": ["5/21/1997", "6/2/1998"] * 4,
        "story": [
            f"secret tale of patient {i // 7 * i}" if i % 2 else f"a b c secret {i}"
            for i in range(8)
        ],
        "notes": ["secret", "secret two"] * 4,
        "site": ["secret"] * 8,
        "blank": [""] * 8,
        "age": [*AGES[1:], "secret"],
    }
    study = read_columns(tmp_path, columns)
    assert list(study.samples.table) == list(study.samples.variables) == ["group"]
    assert study.samples.unused == {
        **dict.fromkeys(["code", "record_id"], "identifier"),
        **dict.fromkeys(["story", "notes"], "free text"),
        **{"seen": "date", "site": "constant", "blank": "empty", "age": "numbers mixed with words"},
    }
    assert "secret" not in "".join(study.samples.subjects)
    assert 'line 9, column "age"' in study.remarks.cautions[0]
    assert "secret" not in said(study)


def test_columns_of_comparisons_are_typed_though_no_variables(tmp_path):
    columns = {"group": GROUPS, "age": AGES, "sex": list("FM") * 4, "arm": GROUPS, "other": AGES}
    comparison = {"name": "c", "variable": "group", "covariates": "age", "where": {"sex": "F"}}
    samples = read_columns(tmp_path, columns, variables=["arm"], comparison=[comparison]).samples
    assert (set(samples.table), samples.variables) == ({"group", "age", "sex", "arm"}, ("arm",))
    assert list(samples.unused) == ["other"]


def test_derive_exclude_and_where_choose_samples(tmp_path):
    derive = {
        "patient": {"from": "title", "pattern": "^(.*)[AB]$"},
        "number": {"from": "sample", "pattern": r"\d"},
    }
    columns = {"title": ["pA", "pB", "qA", "qB", "other", "odd", "rA", "rB"]}
    keys = {"exclude": ["s3"], "where": {"number": [1, 2, 3, 5, 6]}, "subject": "patient"}
    study = read_columns(tmp_path, columns, derive=derive, **keys)
    assert study.samples.names == ["S1", "S2", "S5", "S6"]
    assert pd.factorize(study.samples.subjects)[0].tolist() == [0, 0, 1, 2]
    assert "excludes 1 sample: S3" in said(study)


@pytest.mark.parametrize(
    ("labels", "keys"),
    [
        (["Dead", "alive"], {}),
        (["TRUE", "FALSE"], {}),
        (["1.0", "0"], {}),
        ([2, 1], {"event_levels": 2}),
    ],
)
def test_events_are_read_however_they_are_coded(tmp_path, labels, keys):
    survival = {"time": "months", "event": "status", "covariates": ["group"], **keys}
    columns = {"months": AGES, "status": labels * 4, "group": GROUPS}
    samples = read_columns(tmp_path, columns, survival=survival, variables=[]).samples
    assert samples.survival.event.tolist() == [1, 0] * 4
    assert samples.survival.covariates == tuple(samples.table) == ("group",)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"subject": "code"}, 'No value of "code" repeats'),
        ({"variables": ["code"]}, "too many to compare as groups"),
        ({"adjust_for": ["mixed"]}, 'line 9, column "mixed": ">89" is not a number'),
        ({"levels": {"group": ["a", "bb"]}}, 'It leaves out b, which "group" holds. Did you mean'),
        ({"where": {"group": "c"}}, '"c" is not a value of "group" (found: a and b)'),
        ({"exclude": [f"S{i}" for i in range(1, 7)]}, "That leaves 2 samples"),
        ({"derive": {"x": {"from": "code", "pattern": "z"}}}, "It finds nothing"),
        ({"survival": {"time": "age", "event": "group"}}, "event_levels"),
        ({"survival": {"time": "age", "event": "censored"}}, "event_levels"),
        ({"survival": {"time": "change", "event": "censored"}}, "time is negative"),
    ],
)
def test_keys_that_cannot_be_followed_are_refused(tmp_path, keys, message):
    columns = {"group": GROUPS, "code": list("klmnopqr"), "age": AGES, "censored": [0, 1] * 4}
    columns |= {"mixed": [*AGES[1:], ">89"], "change": [age - 50 for age in AGES]}
    assert message in refusal(read_columns, tmp_path, columns, **keys)


def test_independent_faults_come_together(tmp_path):
    keys = {"exclude": ["S99"], "comparison": [{"name": "c", "variable": "grup"}]}
    message = refusal(
        read_columns, tmp_path, {"group": GROUPS}, expression={"scale": "counts"}, **keys
    )
    assert 'comparison[0].variable: "grup" is not a column' in message
    assert all(part in message for part in ('Did you mean "group"', '"S99"', "look like log2"))
    broken = refusal(read, tmp_path, "a\tb\n", "a\tb\n", "a\tb\n").splitlines()
    assert [line.split(":")[0] for line in broken] == ["matrix.tsv", "samples.tsv", "probes.tsv"]


def test_a_level_is_found_by_its_text_or_its_number():
    assert match_level(pd.Series(["Treated", "no"], dtype="category"), " treated") == "Treated"
    assert match_level(pd.Series([0.0, 2.5, 10.0]), "10.0") == "10"
    assert match_level(pd.Series([0.0, 2.5]), "3") is None


@pytest.mark.parametrize(("name", "listed"), [("gene_id", True), ("gene_id", False), ("End", True)])
def test_a_sample_may_be_named_like_a_description(tmp_path, name, listed):
    names = ["S1", name, "S3", "S4"]
    study = read(tmp_path, matrix_text(names), table_of(names) if listed else None)
    assert set(study.samples.names) == set(names)
    assert study.genes["gene"].tolist() == ["g1", "g2", "g3"]


def test_a_listed_sample_with_an_empty_column_gets_a_caution(tmp_path):
    values = np.where(np.arange(4) == 1, np.nan, VALUES)
    (caution,) = read(tmp_path, matrix_text(values=values), table_of(NAMES)).remarks.cautions
    assert caution.endswith("is empty: S2.")


@pytest.mark.parametrize(
    ("name", "values", "keys", "kind"),
    [
        ("karnofsky", [40, 60, 70, 100], {}, "numeric"),
        ("karnofsky", [40, 60, 70, 100], {"adjust_for": "karnofsky"}, "ordered"),
        ("dose", [0, 1, 10, 100], {}, "ordered"),
        ("plate", [40, 60, 70, 100], {}, "categorical"),
        ("smoking", [1, 2, 3, 99], {}, "categorical"),
        ("harvest", [2004, 2008, 2010, 2015], {}, "categorical"),
    ],
)
def test_spaced_whole_values_are_amounts_and_runs_are_codes(tmp_path, name, values, keys, kind):
    study = read_columns(tmp_path, {name: values * 9}, **keys)
    assert kind_of(study.samples.table[name]) == kind
    reading = {"numeric": "measurements", "ordered": "rising order", "categorical": "categories"}
    assert f"{reading[kind]}: {name}" in said(study)


def test_a_death_outweighs_a_later_alive_and_gets_a_caution(tmp_path):
    columns = {"who": list("ppqq"), "t": [5, 40, 6, 30], "dead": [1, 0, 0, 1]}
    study = read_columns(tmp_path, columns, subject="who", survival={"time": "t", "event": "dead"})
    assert follow_up(study.samples).to_numpy().tolist() == [[5, 1], [5, 1], [30, 1], [30, 1]]
    (caution,) = study.remarks.cautions
    assert "1 subject contradicts itself" in caution
    assert "no event for S2," in caution


@pytest.mark.parametrize(
    ("survival", "message"),
    [
        ({"time": "e", "event": "E"}, "both the time and the event"),
        ({"time": "t", "event": "e", "covariates": "T"}, '"t" is the outcome itself'),
    ],
)
def test_survival_cannot_use_one_column_twice(tmp_path, survival, message):
    assert message in refusal(
        read_columns, tmp_path, {"t": AGES, "e": [0, 1] * 4}, survival=survival
    )


def test_a_compared_level_that_where_removes_points_to_where(tmp_path):
    comparison = {"name": "c", "variable": "group", "case": "a", "control": "b"}
    keys = {"where": {"group": "a"}, "comparison": [comparison]}
    message = refusal(read_columns, tmp_path, {"group": GROUPS}, **keys)
    assert '"group" is "b" has been left out' in message
    assert "`samples.where`" in message


def test_an_identifier_orders_the_samples_but_is_not_drawn(tmp_path):
    columns = {"name": list("hgfedcba"), "group": GROUPS, "age": AGES}
    samples = read_columns(tmp_path, columns, variables=["age"], order_by=["name", "group"]).samples
    results = SimpleNamespace(
        clusters=Skipped(""), comparisons=(), cluster_associations=Associations()
    )
    layout = lay_out_samples(samples, results)
    assert (layout.order.tolist(), list(layout.tracks)) == (
        list(range(7, -1, -1)),
        ["group", "age"],
    )
