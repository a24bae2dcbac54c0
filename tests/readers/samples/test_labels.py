"""Labels keep their meaning, and tables are read as archives and people write them."""

import numpy as np
import pandas as pd
import pytest

from reportgen.readers.expression.matrix import Matrix
from reportgen.readers.samples.files import join_samples
from reportgen.readers.samples.labels import control_of
from reportgen.readers.samples.loading import describe_samples
from reportgen.readers.samples.names import match_samples, without_folders
from reportgen.spec.samples import SampleOptions
from tests.readers.made import NAMES, read, refusal, said, text_of
from tests.readers.samples.made import describe

AGES = [25, 31, 28, 35, 33, 61, 66, 72]


def levels_of(heading, labels, compare=None, **keys):
    samples = describe({heading: labels * 3}, compare=compare, variables=heading, **keys)[0]
    return set(samples.table[heading].cat.categories)


@pytest.mark.parametrize(
    ("heading", "labels"),
    [
        ("x", ["BB", "Bb", "bb", "wt"]),
        ("x", ["AaBb", "aabb", "AABB"]),
        ("x", ["Ob/ob", "ob/ob"]),
        ("genotype", ["Sh2", "sh2", "other"]),
        ("x", ["wt", "het", "null"]),
        ("GSTM1", ["present", "null"]),
        ("x", ["++", "+-", "--"]),
        ("dose", ["none", "1", "10"]),
    ],
)
def test_labels_that_only_look_alike_or_missing_stay_levels(heading, labels):
    assert levels_of(heading, labels) == set(labels)


@pytest.mark.parametrize(
    ("heading", "labels"),
    [
        ("genotype", ["WT", "wt", "KO", "ko"]),
        ("stage", ["II", "ii", "I"]),
        ("sex", ["F", "f", "M", "null"]),
        ("x", ["fl/fl", "Fl/Fl", "+/+"]),
    ],
)
def test_slips_of_the_pen_are_still_one_level(heading, labels):
    assert len(levels_of(heading, labels)) == 2


def test_a_level_that_the_spec_names_is_a_level():
    compare = {"variable": "x", "case": "NA", "control": "EU"}
    assert levels_of("x", ["NA", "EU", "AS"]) == {"EU", "AS"}
    assert levels_of("x", ["NA", "EU", "AS"], compare) == {"NA", "EU", "AS"}
    compare = {"variable": "x", "case": "Mut", "control": "mut"}
    assert levels_of("x", ["Mut", "mut", "other"], compare) == {"Mut", "mut", "other"}


@pytest.mark.parametrize(
    ("values", "code", "is_missing"),
    [
        (AGES, -999, True),
        (AGES, 999, True),
        (AGES, -1, True),
        ([age - 50 for age in AGES], -9999, True),
        (AGES, 99, False),
        ([age - 50 for age in AGES], -9, False),
        ([20 * age for age in AGES], 999, False),
    ],
)
def test_a_code_is_missing_only_where_no_measurement_lies(values, code, is_missing):
    samples, remarks = describe({"x": [*values, code]}, compare="x")
    assert samples.table["x"].isna().tolist() == [False] * 8 + [is_missing]
    assert ("read as missing" in "".join(remarks.notes)) == is_missing


def test_the_spec_may_give_the_codes_itself():
    table = describe({"x": [*AGES, 999, "refused"]}, compare="x", missing="refused")[0].table
    assert (table["x"].max(), table["x"].count()) == (999, 9)


def test_declared_categories_keep_their_order_and_labels():
    about = pd.DataFrame(
        {
            "grade": pd.Categorical(["low", "high", None] * 8, ["low", "high"], ordered=True),
            "leiden": pd.Categorical([str(i) for i in range(8)] * 3),
        }
    )
    names = [f"S{i}" for i in range(24)]
    joined = join_samples(Matrix("m", np.zeros((1, 24)), ["g"], names, about_samples=about), [])
    table = describe_samples(joined, SampleOptions(variables=tuple(about)), ())[0].table
    assert table["grade"].dtype == about["grade"].dtype
    assert table["leiden"].cat.categories.tolist() == list("01234567")


@pytest.mark.parametrize(
    ("labels", "control"),
    [
        (["treated", "untreated"], "untreated"),
        (["shMYC", "shCtrl"], "shCtrl"),
        (["KO_vehicle", "WT_vehicle", "WT_drug"], "WT_vehicle"),
        (["10 uM", "0 uM"], "0 uM"),
        (["behandelt", "Kontrolle"], "Kontrolle"),
        (["liver", "kidney"], None),
    ],
)
def test_the_control_is_recognised(labels, control):
    assert control_of(labels) == control


@pytest.mark.parametrize(
    ("in_matrix", "in_table"),
    [("{}", "{}fb"), ("LFQ intensity {}", "{}"), ("{}_count", "lib-{}"), ("{}_S3_L001", "{}")],
)
def test_names_with_a_common_prefix_or_suffix_are_matched(in_matrix, in_table):
    cores = ["treated1", "treated10", "untreated1", "untreated2"]
    pairs = {in_matrix.format(core): in_table.format(core) for core in cores}
    assert match_samples(["Length", *pairs], [*pairs.values()][::-1]) == pairs


def test_an_affix_never_pairs_by_chance():
    assert match_samples(NAMES, ["1", "2", "3", "4"]) == {}
    assert match_samples(NAMES, ["1", "2", "3", "4"], numbered=True)["S3"] == "3"
    assert match_samples(NAMES, ["P1", "P2", "P3", "P4"]) == {}
    assert match_samples(["S10", "S20"], ["S1", "S2"]) == {}
    assert match_samples([f"{block} {name}" for block in "ab" for name in NAMES], NAMES) == {}


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("X.home.ann.star.{}.bam", "{}.bam"),
        ("C..Users.ann.wt.{}.sorted.bam", "wt.{}.sorted.bam"),
        ("/srv/{}/ann/star/Aligned.out.bam", "{}/Aligned.out.bam"),
        ("results/ann/{}/", "{}"),
        ("fl/fl_{}", "fl/fl_{}"),
    ],
)
def test_names_lose_every_folder_that_they_can(path, name):
    cores = ["1", "2"] if "wt." in path else ["S1", "S2"]
    assert without_folders([path.format(core) for core in cores]) == [*map(name.format, cores)]


def test_samples_may_lie_in_columns(tmp_path):
    table = text_of([["factor", *NAMES[::-1]], ["group", *"aabb"], ["dose", 1.5, 2, 3, 4]])
    samples = read(tmp_path, table=table, variables=["group", "dose"]).samples
    assert samples.table.to_dict("list") == {"group": list("bbaa"), "dose": [4, 3, 2, 1.5]}


def test_a_row_for_each_run_or_file_counts_once(tmp_path):
    header = ["Source Name", "Protocol REF", "Protocol REF", "file", "Bases", "Factor Value[x]"]
    rows = [
        [name, "P-1", "P-2", f"{name}_R{mate}.fastq.gz", 100 + mate, group]
        for name, group in zip(NAMES, "aabb", strict=True)
        for mate in (1, 2)
    ]
    study = read(tmp_path, table=text_of([header, *rows]), variables="Factor Value[x]")
    assert study.samples.table["Factor Value[x]"].tolist() == list("aabb")
    assert "several rows for 4 samples" in said(study)
    message = refusal(read, tmp_path, table=text_of([header, *rows]), variables="Bases")
    assert 'line 3: "S1" has several rows, and they differ in column "Bases"' in message


def test_a_heading_that_two_columns_share_is_never_guessed(tmp_path):
    table = text_of([["id", "arm", "arm"], *zip(NAMES, "aabb", "abab", strict=True)])
    assert 'Did you mean "arm (' in refusal(read, tmp_path, table=table, variables="arm")


@pytest.mark.parametrize("form", ["GSM70{0}_{1}", "F{0}: Sample, {1}", "[{0}] {1}.raw.PG.Quantity"])
def test_a_name_is_found_among_words_that_differ_by_sample(form):
    listed = ["ko_1", "ko_1_LPS", "ko_11", "wt_1"]
    names = [form.format(i, name) for i, name in enumerate(listed)]
    assert match_samples(names, listed[::-1]) == dict(zip(names, listed, strict=True))
    assert match_samples(names, [*listed[:3], "other"]) == {}


def test_a_sequencers_number_is_no_name_of_a_sample():
    assert match_samples(["ko_a_S1", "ko_b_S2", "wt_S3"], ["S3", "S2", "S1"]) == {}


def test_the_day_before_is_no_code_for_a_missing_value():
    days = [-1, 2, 7, 14, 28] * 3
    assert describe({"day": days}, compare={"time": "day"})[0].table["day"].count() == 15
