"""Of a column that the spec does not name, `Samples` holds nothing that points to a person."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.readers.samples.made import describe, each

GROUPS = each(["a", "b"], 12)


def held(samples, remarks):
    subjects = [] if samples.subjects is None else samples.subjects.tolist()
    levels = [
        list(column.cat.categories) for _, column in samples.table.select_dtypes("category").items()
    ]
    return f"{samples.table.to_csv()} {levels} {subjects} {remarks} {samples.unused}"


@pytest.mark.parametrize(
    "values",
    [
        each(["Иванов", "Петров", "Сидоров", "Козлов", "Орлов", "Зайцев"], 4),
        each(["Müller", "Schmidt", "Weber", "Klein"], 6),
        ["10MAR1950", "11APR1951"] * 12,
        ["3. März 2020", "4. Mai 2020"] * 12,
        ["1950年3月10日", "1951年4月2日"] * 12,
        ["10-mrt-50", "11-okt-51"] * 12,
        ["03/2020", "04/2020"] * 12,
        ["19500310", "19510411"] * 12,
        ["44927.5", "44990.25"] * 12,
        ["+49 30 1234 567", "(020) 7946-0958"] * 12,
        ["ann@example.org", "bo@example.org"] * 12,
        ["/home/ann/run1", "/home/ann/run2"] * 12,
        ["ann\\one", "data/ann/two"] * 12,
        [str(9990000000 + 137 * i) for i in range(24)],
    ],
)
@pytest.mark.parametrize("heading", ["столбец", "batch"])
def test_names_dates_numbers_and_paths_are_not_held(heading, values):
    if heading == "batch" and values[0].isalpha():
        heading = "xyz"
    text = held(*describe({"group": GROUPS, heading: values}, compare="group", subject=False))
    assert not [value for value in values if value in text]


def test_rare_levels_are_pooled_or_missing_unless_the_column_is_named():
    columns = {"x": ["p"] * 14 + ["q"] * 13 + ["rareA", "rareB", "rareB"], "age": range(20, 80, 2)}
    columns["y"] = ["p", "q"] * 14 + ["rareC"] * 2
    columns["z"] = ["negative"] * 28 + ["rareD"] * 2
    samples, remarks = describe(columns)
    assert "rare" not in held(samples, "").replace("other (rare)", "")
    assert samples.table["x"].value_counts().to_dict() == {"p": 14, "q": 13, "other (rare)": 3}
    assert (samples.table["y"].count(), list(samples.unused)) == (28, ["z"])
    assert "`samples.variables`" in remarks.advice[0]
    named = describe(columns, variables=list(columns))[0]
    assert named.table.to_dict("list") == {name: list(cells) for name, cells in columns.items()}


def test_people_are_counted_and_not_samples():
    columns = {
        "patient": each(range(100, 110), 3),
        "x": each(["p"] * 4 + ["q"] * 4 + ["rare"] * 2, 3),
    }
    for keys in ({}, {"subject": False}, {"subject": "patient"}):
        assert "rare" not in describe(columns, **keys)[0].table["x"].cat.categories


def test_large_groups_that_match_a_date_or_a_number_may_be_people_too():
    columns = {"group": ["a", "b"] * 12, "naam": each(["roe", "doe"], 12)}
    assert "roe" in held(*describe(columns, compare="group"))
    columns["geboren"] = each(["10-mrt-50", "11-okt-51"], 12)
    assert "roe" not in held(*describe(columns, compare="group"))


@pytest.mark.parametrize(
    "names",
    [
        ["Roe", "Doe"],
        ["van Roe, J.", "de Doe, A.", "Poe, E."],
        ["山田", "佐藤"],
        ["DUPONT", "MARTIN"],
    ],
)
def test_a_few_people_with_many_samples_each_are_not_named_nor_are_their_traits(names):
    columns = {"group": ["a", "b"] * 12, "xyz": each(names, 24 // len(names))}
    columns["abc"] = each([147, 183, 191][: len(names)], 24 // len(names))
    text = held(*describe(columns, compare="group"))
    assert not [value for value in (*names, "147", "183") if value in text]


def test_groups_that_hold_both_sexes_are_no_people_but_an_operator_is_one():
    columns = {"group": GROUPS, "xyz": ["Leber", "Niere"] * 12, "abc": list("FFMM") * 6}
    text = held(*describe(columns | {"operator": ["roe", "doe", "doe"] * 8}, compare="group"))
    assert "Leber" in text
    assert "doe" not in text


def test_a_small_experiment_keeps_its_labels_and_its_model():
    columns = {"treatment": each(["none", "LPS", "IFN", "TNF"], 3)}
    assert describe(columns)[0].table["treatment"].tolist() == columns["treatment"]
    columns = {"group": list("abab"), "sex": list("FFMM")}
    table = describe(columns, compare="group")[0].table
    assert table.to_dict("list") == {"group": list("abab"), "sex": ["#1", "#1", "#2", "#2"]}


@given(st.lists(st.integers(100, 400), min_size=14, max_size=60).filter(lambda v: len({*v}) > 12))
def test_numbers_keep_their_ranks_but_no_end_and_no_value_of_a_few(tenths):
    values = pd.Series(tenths) / 10 + 0.01
    table = describe({"x": values})[0].table
    if "x" in table:
        shown = table["x"].round(5)
        assert shown.value_counts().min() >= 3
        assert values.min() < shown.min() < shown.max() < values.max()
        assert np.array_equal(table["x"].rank(), values.rank())
        counts = values.round(5).value_counts()
        assert not shown.isin(counts.index[counts < 3]).any()
    else:
        assert values.duplicated().any()


def test_order_by_keeps_only_the_order_of_an_identifier():
    table = describe({"surname": ["Roe", "Doe", "Poe"]}, order_by="surname")[0].table
    assert table["surname"].tolist() == [3, 1, 2]
