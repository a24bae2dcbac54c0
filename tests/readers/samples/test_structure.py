"""Subjects, batches and factors are recognised from the layout and the values."""

import numpy as np
import pandas as pd
import pytest

from reportgen.analyses.comparisons.design import plan_comparison
from reportgen.readers.samples.likeness import Likeness
from reportgen.spec.comparison import ComparisonOptions
from tests.readers.made import refusal
from tests.readers.samples.made import alike_within, describe, each

GROUPS = each(["a", "b"], 6)
CODES = each(["k7", "k12", "k31", "k40"], 3)
WORDS = each(["alpha", "beta", "gamma", "delta"], 3)


def subjects_of(columns, values=None, compare="group", **keys):
    subjects = describe(columns, values, compare, **keys)[0].subjects
    return None if subjects is None else pd.factorize(subjects)[0].tolist()


def numbered(labels):
    return pd.factorize(pd.Series(labels))[0].tolist()


@pytest.mark.parametrize(
    ("heading", "labels"),
    [
        ("Patient ID", CODES),
        ("mouse", each([1, 2, 3, 4], 3)),
        ("Characteristics[individual]", ["p", "q", "r", "s", "t", "u", "p", "q", *"vwxy"]),
        ("受試", each([f"SAMN0000{i}" for i in range(4)], 3)),
        ("Zelllinie", ["N61311", "N052", "N080", "N061", "M7", "M19"] * 2),
    ],
)
def test_a_plain_column_is_the_subject_unless_the_spec_denies_it(heading, labels):
    columns = {"group": GROUPS, heading: labels}
    samples, remarks = describe(columns, compare="group")
    assert numbered(samples.subjects) == numbered(labels)
    assert samples.subjects.name == heading
    assert heading not in samples.table
    assert "`subject = false`" in remarks.notes[-1]
    assert subjects_of(columns, subject=False) is None


@pytest.mark.parametrize(
    ("labels", "correlation", "share", "is_subject"),
    [
        (CODES, 0.5, 1, True),
        (WORDS, 0.9, 1, True),
        ([1, 2, 3, 4, 5, 6] * 2, 0.5, 1, True),
        ([f"k{i}" for i in (3, 5, 8, 11, 20, 21, 3, 5, 8, 11, 30, 31)], 0.5, 1, True),
        (CODES, 0, 1, False),
        (CODES, 0.9, 0.1, False),
        ([1, 2, 3, 4, 5, 6] * 2, 0, 1, False),
    ],
)
def test_the_values_decide_under_an_unknown_heading(labels, correlation, share, is_subject):
    values = alike_within(labels, correlation, share=share)
    expected = numbered(labels) if is_subject else None
    assert subjects_of({"group": GROUPS, "xyz": labels}, values) == expected
    assert subjects_of({"group": GROUPS, "xyz": labels}, np.round(2**values)) == expected


def test_two_readings_that_change_a_comparison_are_a_question():
    columns, values = {"group": GROUPS, "xyz": WORDS}, alike_within(WORDS, 0.4)
    message = refusal(describe, columns, values, "group")
    assert 'subject = "xyz"' in message
    assert "subject = false" in message
    assert subjects_of(columns, values, subject="xyz") == numbered(WORDS)
    assert subjects_of(columns, values, compare=None) is None


@pytest.mark.parametrize(
    "columns",
    [
        {"stage": each(["B1", "B2", "T1", "T2"], 3)},
        {"xyz": each(["a control", "a 2", "b 1", "b 2"], 3)},
        {"xyz": CODES, "diet": each(["fat", "lean"], 3) * 2},
        {"xyz": each(["2h", "4h", "6h", "8h"], 3)},
        {"batch": CODES},
    ],
)
def test_a_subtype_a_condition_or_a_batch_is_no_subject_however_alike(columns):
    values = alike_within(CODES, 0.9)
    assert subjects_of({"group": GROUPS, **columns}, values) is None


def test_animals_numbered_from_one_in_each_group_are_different_animals():
    columns = {"genotype": each(["WT", "KO"], 9), "day": [0, 3, 7] * 6, "mouse": each("123", 3) * 2}
    animals = each(range(6), 3)
    assert subjects_of(columns, alike_within(animals, 0.5), "genotype") == animals
    samples = describe(columns, alike_within(animals, 0), "genotype")[0]
    assert (samples.subjects, samples.variables) == (None, ("day", "genotype"))


def test_a_biosample_for_each_condition_is_no_subject():
    columns = {"group": GROUPS, "diet": each(["fat", "lean"], 3) * 2}
    columns["BioSample"] = each([f"SAMN0000{i}" for i in range(4)], 3)
    assert subjects_of(columns) == each(range(4), 3)
    assert subjects_of(columns | {"Experiment": [f"SRX000{i}" for i in range(12)]}) is None


def test_an_index_that_each_group_reuses_pairs_nothing():
    tags = ["ACTTGA", "CAGATC", "ACAGTG", "CGATGT", "TTAGGC", "ATCACG"]
    assert subjects_of({"group": GROUPS, "xyz": tags * 2}) is None


def test_one_individual_for_each_group_gets_a_caution():
    samples, remarks = describe({"group": GROUPS, "donor": each(["D7", "D9"], 6)}, compare="group")
    assert samples.subjects is None
    assert 'comes from a single "donor"' in remarks.cautions[0]


@pytest.mark.parametrize("correlation", [0.3, 0.7])
def test_the_correlation_within_labels_is_recovered(correlation):
    labels, cells = np.repeat(np.arange(12), 3), np.repeat([0, 1], 18)
    values = alike_within(labels, correlation) + 5 * cells * np.arange(400)[:, None] / 400
    found = Likeness(values, np.arange(36)).within(labels, cells)
    assert found == pytest.approx(correlation, abs=0.04)


@pytest.mark.parametrize(
    ("heading", "labels", "is_batch"),
    [
        ("RNA_batch", [1, 2], True),
        ("seqDate", ["2021-03-04", "2021-05-06"], True),
        ("type", ["single-read", "paired-end"], True),
        ("xyz", ["run1", "run2"], True),
        ("KIT", ["mutated", "normal"], False),
        ("platelets", ["low", "high"], False),
        ("tumour site", ["colon", "rectum"], False),
        ("diagnosis date", ["2021-03-04", "2021-05-06"], False),
    ],
)
def test_batches_are_known_by_heading_or_by_labels(heading, labels, is_batch):
    samples = describe({"group": GROUPS, heading: labels * 6}, compare="group")[0]
    assert samples.batches == samples.technical == (heading,) * is_batch
    if is_batch:
        assert numbered(samples.table[heading]) == [0, 1] * 6


def test_factors_are_the_crossed_columns_and_not_their_paste_or_a_counter():
    columns = {"genotype": each(["WT", "KO"], 6), "drug": each(["DMSO", "x"], 3) * 2}
    columns["group"] = [f"{a}_{b}" for a, b in zip(*columns.values(), strict=True)]
    columns |= {"xyz": [1, 2, 3] * 4, "tag": range(4001, 4013), "cage": each("pqrstu", 2)}
    for compare in (None, "group", "drug"):
        samples = describe(columns, compare=compare)[0]
        assert (set(samples.factors), samples.is_experiment) == ({"genotype", "drug"}, True)
        assert (samples.unused["xyz"], samples.unused["tag"]) == ("replicate number", "identifier")


def test_a_cohort_has_no_factors():
    rng = np.random.default_rng(0)
    columns = {"group": each(["case", "control"], 12), "sex": list("FM") * 12}
    samples = describe(columns | {"age": rng.integers(20, 80, 24)}, compare="group")[0]
    assert (samples.factors, samples.is_experiment) == ((), False)


@pytest.mark.parametrize(
    ("table", "subject", "batches", "factors"),
    [
        ("airway/samples.csv", "celltype", (), {"dex"}),
        ("experiments/mammary/samples.tsv", None, (), {"CellType", "Status"}),
        ("experiments/fission/samples.csv", None, (), {"strain", "minute"}),
        ("experiments/pasilla/samples.tsv", None, ("type",), {"condition"}),
        ("experiments/ubilength/design.txt", None, (), {"condition"}),
        ("all-leukaemia/clinical.tsv", None, (), set()),
        ("tcga-gbm/clinical.tsv", "patient", (), set()),
    ],
)
def test_the_layout_of_real_tables(data, table, subject, batches, factors):
    cells = pd.read_csv(data / table, sep=None, engine="python", dtype=str, keep_default_na=False)
    samples = describe(cells.iloc[:, 1:].to_dict("list"))[0]
    found = None if samples.subjects is None else samples.subjects.name
    assert (found, samples.batches, set(samples.factors)) == (subject, batches, factors)


UNEVEN = {"group": each(["ctrl", "x"], 10), "xyz": [*"p" * 8, *"qqpp", *"q" * 8]}


@pytest.mark.parametrize("labels", [("p", "q"), (1, 2), ("04.03.2021", "09.06.2021")])
@pytest.mark.parametrize(
    ("correlation", "share", "is_allowed_for"), [(0.4, 1, True), (0, 1, False), (0.9, 0.1, False)]
)
def test_an_uneven_column_that_moves_most_genes_is_allowed_for(
    labels, correlation, share, is_allowed_for
):
    columns = UNEVEN | {"xyz": [labels[label == "q"] for label in UNEVEN["xyz"]]}
    samples = describe(columns, alike_within(UNEVEN["xyz"], correlation, share=share), "group")[0]
    design = plan_comparison(ComparisonOptions(name="c", variable="group"), 0, samples)
    assert (design.covariates, samples.subjects) == (("xyz",) * is_allowed_for, None)
    assert "2021" not in samples.table.to_csv()


def test_a_cohorts_subtype_is_not_allowed_for_unasked():
    columns = {"group": UNEVEN["group"], "subtype": UNEVEN["xyz"], "age": range(30, 70, 2)}
    assert describe(columns, alike_within(UNEVEN["xyz"], 0.4), "group")[0].influential == ()


def test_a_date_for_each_group_is_a_batch_under_any_heading():
    columns = {"group": GROUPS, "xyz": each(["04.03.2021", "09.06.2021"], 6)}
    assert describe(columns, compare="group")[0].batches == ("xyz",)


@pytest.mark.parametrize("form", ["{}_L00{}", "{}-{}.bam", "{}_S7_L00{}_R1_001", "{}_{}_liver"])
def test_repeats_that_only_the_names_show_are_one_subject_if_the_values_agree(form):
    libraries = each(["a1", "a2", "a3", "b1", "b2", "b3"], 2)
    names = [form.format(library, 1 + i % 2) for i, library in enumerate(libraries)]
    for correlation, expected in ((0.8, numbered(libraries)), (0.1, None)):
        values = alike_within(libraries, correlation)
        assert subjects_of({"group": GROUPS}, values, names=names) == expected


def test_pairs_that_only_the_names_show_are_pairs_if_the_values_agree():
    people = each(["k3", "k7", "k8", "k12", "k20", "k31"], 2)
    columns = {"group": ["pre", "post"] * 6}
    names = [f"{person}_{i % 2 + 1}" for i, person in enumerate(people)]
    assert subjects_of(columns, alike_within(people, 0.5), names=names) == numbered(people)
    assert subjects_of(columns, alike_within(people, 0), names=names) is None


def test_an_uneven_column_is_found_in_a_large_study_too():
    columns = {name: each(labels, 30) for name, labels in UNEVEN.items()}
    assert describe(columns, alike_within(columns["xyz"], 0.3), "group")[0].influential == ("xyz",)
