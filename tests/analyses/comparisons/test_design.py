import numpy as np
import pytest
from pydantic import ValidationError

from reportgen.analyses.comparisons.analysis import compare
from reportgen.errors import InputError
from reportgen.spec.comparison import ComparisonOptions
from tests.analyses.comparisons.made import TWO_GROUPS, plan
from tests.made import make_prepared, make_samples


def two_groups(n_samples):
    return make_samples(group=["a", "b"] * (n_samples // 2))


def noise(n_samples, n_genes=400, seed=0):
    return np.random.default_rng(seed).normal(8, 0.3, (n_genes, n_samples))


def table_of(values, samples, **keys):
    return compare(plan(samples, **keys), make_prepared(values)).differential.table


def test_reversing_a_comparison_swaps_its_lists_and_its_words():
    values = noise(12)
    values[:10, 1::2] += 2
    prepared, samples = make_prepared(values), two_groups(12)
    forward = compare(plan(samples, **TWO_GROUPS), prepared)
    backward = compare(plan(samples, variable="group", case="a", control="B"), prepared)
    assert sorted(forward.lists["up"]) == list(range(10)) and not len(forward.lists["down"])
    assert list(backward.lists["down"]) == list(forward.lists["up"])
    changes = [c.differential.table["log2_fold_change"] for c in (forward, backward)]
    np.testing.assert_allclose(changes[0], -changes[1], atol=1e-12)
    assert forward.describe("up") == "higher in b than in a"
    assert backward.describe("down") == "lower in a than in b"


def test_a_list_needs_the_fold_change_too_unless_its_length_is_fixed():
    values = noise(200)
    values[:10, 1::2] += 0.3
    values[10:15, 1::2] += 1
    prepared, samples = make_prepared(values), two_groups(200)
    assert sorted(compare(plan(samples, **TWO_GROUPS), prepared).lists["up"]) == list(range(10, 15))
    top = compare(plan(samples, **TWO_GROUPS, top=15), prepared)
    assert sorted(top.lists["up"]) == list(range(15)) and len(top.lists["down"]) == 15


def test_a_fixed_number_of_genes_from_noise_gets_a_caution():
    comparison = compare(plan(two_groups(8), **TWO_GROUPS, top=20), make_prepared(noise(8)))
    weak = 40 - (comparison.differential.table["adjusted_p_value"] <= 0.05).sum()
    assert f"{weak} of these 40 are not significant" in comparison.remarks.cautions[0]


def test_a_slope_is_per_unit_and_is_cut_by_its_change_over_the_range():
    age = np.linspace(20, 80, 40)
    values = noise(40)
    values[0] -= 0.05 * age
    table = table_of(values, make_samples(age=age), variable="age")
    assert table["log2_fold_change"][0] == pytest.approx(-0.05, abs=0.006)
    assert list(table.index[table["list"] == "down"]) == [0]


def test_several_groups_give_the_highest_less_the_lowest():
    values = noise(30)
    values[0] += np.tile([0, 2, -1], 10)
    table = table_of(values, make_samples(group=["a", "b", "c"] * 10), variable="group")
    assert table["log2_fold_change"][0] == pytest.approx(3, abs=0.3)
    assert table["list"][0] == "changed"


def test_levels_are_pooled_within_a_subset_and_numbers_can_be_levels():
    samples = make_samples(dose=[0, 1, 2, 3] * 4, site=["x"] * 12 + ["y"] * 4)
    design = plan(samples, variable="dose", case=[1, 2.0], control=0, where={"site": "x"})
    assert design.labels.value_counts().to_dict() == {"1 or 2": 6, "0": 3}


@pytest.mark.parametrize("person", ["pqrstuvw", "ppqqrrss"])
def test_measuring_each_sample_twice_gains_no_significance(person):
    values, group = noise(8), list("abababab")
    once = make_samples(group=group, person=list(person), subject="person")
    twice = make_samples(group=group * 2, person=list(person) * 2, subject="person")
    np.testing.assert_allclose(
        table_of(np.hstack([values, values]), twice, **TWO_GROUPS)["p_value"],
        table_of(values, once, **TWO_GROUPS)["p_value"],
    )


def test_a_batch_is_allowed_for_and_what_pairs_absorb_is_noted():
    samples = make_samples(
        group=list("abababab"),
        person=list("ppqqrrss"),
        sex=list("ffffmmmm"),
        batch=list("xxxyyyyx"),
        subject="person",
        adjust_for=("batch",),
    )
    design = plan(samples, **TWO_GROUPS, covariates="sex")
    assert design.covariates == ("batch",) and design.model.residual_df == 2
    assert "does not vary within a subject: sex" in design.remarks.notes[0]


def test_a_gene_absent_from_one_group_is_not_tested():
    values = noise(8)
    values[0, ::2] = np.nan
    comparison = compare(plan(two_groups(8), **TWO_GROUPS), make_prepared(values))
    assert list(np.flatnonzero(comparison.differential.table["p_value"].isna())) == [0]
    assert "could not test 1 gene" in comparison.remarks.notes[0]


def test_genes_that_are_constant_in_the_subset_are_not_significant():
    values = noise(8)
    values[:300] = 3.3
    assert (table_of(values, two_groups(8), **TWO_GROUPS)["p_value"][:300] > 0.99).all()


@pytest.mark.parametrize(
    ("columns", "keys", "message"),
    [
        ({"group": "aabb"}, {"case": "bb"}, r'case: "bb" is not a value .* Did you mean "b"'),
        ({"group": "aabb"}, {"case": ["a", "b"]}, '"a" is both a case and a control'),
        ({"group": "aabb"}, {"variable": "groop"}, 'Did you mean "group"'),
        ({"group": "aabb"}, {"covariates": "group"}, "is the variable being compared"),
        ({"group": "ab"}, {}, '"group" leaves no replicates'),
        ({"group": "aabb", "site": "xxyy"}, {"where": {"site": "x"}}, '"group" is b'),
        (
            {"group": "aaabbb", "batch": "xxxyyy", "sex": "fmfmfm"},
            {"covariates": ["sex", "batch"]},
            '"group" is confounded with "batch":',
        ),
    ],
)
def test_a_comparison_that_cannot_be_made_is_refused_with_its_cause(columns, keys, message):
    samples = make_samples(**{name: list(column) for name, column in columns.items()})
    with pytest.raises(InputError, match=message):
        plan(samples, **TWO_GROUPS | keys)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "nothing to compare"),
        ({"variable": "group", "case": "b"}, "go together"),
        ({"up": "up.txt", "variable": "group", "top": 5}, "take no variable or top"),
        ({"variable": "group", "background": "all.txt"}, "goes with ready-made lists"),
        ({"results": "x.csv", "up": "up.txt"}, "take no up"),
        ({"formula": "~ a", "covariates": []}, "takes no covariates"),
        ({"variable": "group", "contrast": "b"}, "takes no contrast"),
        ({"time": "hour", "variable": "group"}, "To compare two time courses"),
        ({"variable": "a", "between": {"variable": "b", "case": 1, "control": 0}}, "`control` too"),
    ],
)
def test_keys_that_do_not_fit_together_are_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        ComparisonOptions(name="test", **keys)


def test_a_few_samples_among_many_are_listed_for_real_changes_but_not_for_outliers():
    samples = make_samples(group=["b"] * 2 + ["a"] * 58)
    values = 8 + 0.3 * np.random.default_rng(0).standard_t(3, (2000, 60))
    outliers = compare(plan(samples, **TWO_GROUPS), make_prepared(values))
    assert (outliers.differential.table["adjusted_p_value"] <= 0.05).any()
    assert not any(map(len, outliers.lists.values()))
    assert "shuffles of the labels" in outliers.remarks.cautions[0]
    values[:20, :2] += 6
    changes = compare(plan(samples, **TWO_GROUPS), make_prepared(values))
    assert set(changes.lists["up"]) >= set(range(20)) and not changes.remarks.cautions


def test_columns_match_apart_from_case():
    samples = make_samples(group=list("aabbab"), sex=list("fmfmmf"))
    design = plan(samples, **TWO_GROUPS | {"variable": "Group"}, covariates="SEX")
    assert (design.variable, design.covariates) == ("group", ("sex",))
