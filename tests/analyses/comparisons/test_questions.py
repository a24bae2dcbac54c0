"""Interactions, time courses and formulas."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from reportgen.analyses.comparisons.time_course import order_times
from reportgen.analyses.comparisons.trajectories import name_trajectories
from reportgen.analyses.comparisons.wording import describe_design
from reportgen.errors import InputError
from reportgen.spec.comparison import ComparisonOptions
from tests.analyses.comparisons.made import (
    BETWEEN,
    TWO_GROUPS,
    crossed,
    experiment,
    noise,
    plan,
    run,
)

FACTORIAL = experiment(**crossed(3, group="ab", cell="xy"), age=np.arange(12.0) % 5 + 1)


def test_an_interaction_lists_the_genes_whose_response_differs_and_no_main_effect():
    values = noise(np.random.default_rng(0), 12)
    values[:20, 9:] += 3
    values[20:60, 6:] += 3
    comparison = run(values, FACTORIAL, **TWO_GROUPS | BETWEEN)
    assert set(comparison.lists["up"]) - set(range(60, 1000)) == set(range(20))
    assert (
        comparison.describe("up") == "raised more or lowered less in y than in x, going from a to b"
    )
    changes = comparison.design.rotate(values).changes[:, 0]
    np.testing.assert_allclose(changes, comparison.statistics["log2_fold_change"])


def test_an_interaction_names_its_empty_group():
    samples = experiment(group=[*"aaaabb"], cell=[*"xxyyxx"])
    with pytest.raises(InputError, match='no sample has "group" b with "cell" y'):
        plan(samples, **TWO_GROUPS | BETWEEN)


@pytest.mark.parametrize(
    ("labels", "order", "times"),
    [
        (["2h", "30 min", "1 day", "0h"], ["0h", "30 min", "2h", "1 day"], [0, 30, 120, 1440]),
        (["day 10", "day 2", "baseline"], ["baseline", "day 2", "day 10"], [0, 2, 10]),
        (["T-10", "T-2"], ["T-2", "T-10"], [2, 10]),
        (["-5", "10", "2.5"], ["-5", "2.5", "10"], [-5, 2.5, 10]),
        (["post", "pre"], ["pre", "post"], [0, 1]),
    ],
)
def test_times_are_put_in_order_however_they_are_written(labels, order, times):
    ordered, found = order_times(pd.Series(labels, dtype="category"))
    assert (list(ordered.cat.categories), list(found)) == (order, times)


def test_each_trajectory_is_named_for_what_it_does():
    shapes = {
        "rises early and stays": [2, 2, 2, 2],
        "falls later and stays": [0, -0.2, -1, -3],
        "rises early and largely returns": [3, 1, 0, 0],
        "falls later and largely returns": [0, -2, -1, 0],
        "rises, then reverses": [1.5, 0, -2, 0],
    }
    samples = experiment(**crossed(3, hour=[0, 1, 2, 4, 8]))
    values = noise(np.random.default_rng(0), 15) / 3
    values[:5, 3:] += np.repeat([*shapes.values()], 3, axis=1)
    table = run(values, samples, time="hour").statistics
    assert list(table["trajectory"][:5]) == list(shapes)
    np.testing.assert_allclose(table["log2_fold_change"][:5], [2, -3, 3, -2, -2], atol=0.4)
    assert len(name_trajectories(np.empty((0, 4)))) == 0


def test_a_baseline_that_one_arm_has_is_the_start_of_both():
    samples = experiment(group=[*"aaaaaabbbb"], hour=[0, 0, 1, 1, 5, 5, 1, 1, 5, 5])
    values = noise(np.random.default_rng(0), 10)
    values[:20, 6:] += 3
    assert set(run(values, samples, **TWO_GROUPS, time="hour").lists["changed"]) >= set(range(20))


@pytest.mark.parametrize(
    ("formula", "contrast"),
    [
        ("~ group * cell", "group[T.b]:cell[T.y]"),
        ("~ group + cell + group:cell", "celly:groupb"),
        ("(Group + `cell`)^2", "groupb.celly"),
        ("~ cell * group", "group:cell"),
        ("~ 0 + group:cell", "(groupb:celly - groupa:celly) - (groupb:cellx - groupa:cellx)"),
    ],
)
def test_a_formula_gives_the_interaction_however_it_is_written(formula, contrast):
    values = noise(np.random.default_rng(0), 12, 100)
    ours = run(values, FACTORIAL, formula=formula, contrast=contrast).statistics
    pd.testing.assert_frame_equal(ours, run(values, FACTORIAL, **TWO_GROUPS | BETWEEN).statistics)


@pytest.mark.parametrize(
    ("formula", "contrast", "words"),
    [
        ("~ group + cell", "groupb", "higher in b than in a"),
        ("~ 0 + group", "a - b", "higher in a than in b"),
        ("~ group * cell", "group", "higher in b than in a where cell is x"),
        ("~ log2(age) + group", "log2(age)", "higher as log2(age) rises"),
        ("~ group + cell", "groupb - 2 * celly", "higher by the contrast groupb - 2 * celly"),
        ("~ ns(age, 2)", "ns(age, 2)", "changed by ns(age, 2)"),
    ],
)
def test_a_contrast_is_put_in_words(formula, contrast, words):
    values = noise(np.random.default_rng(0), 12, 100)
    comparison = run(values, FACTORIAL, formula=formula, contrast=contrast)
    assert comparison.describe(comparison.design.directions[0]) == words
    assert "its coefficients are" in describe_design(comparison.design)


@pytest.mark.parametrize(
    ("formula", "contrast", "message"),
    [
        ("~ group * cell", [], r'needs a contrast.*"group\[T.b\]:cell\[T.y\]"'),
        ("~ group", "groupb - groupa", '"groupa" is not a coefficient'),
        ("~ group + cell", "groupb * celly", "not a sum of coefficients"),
        ("~ group", "groupb - 1", "not a sum of coefficients"),
        ("~ group", "groupb - groupb", "is zero"),
        ("~ 0 + group", "groupb", "no difference"),
        ("~ group cell", "groupb", "is no formula"),
        ("~ (group", "groupb", "is no formula"),
        ("~ log(group)", "groupb", "needs numbers"),
        ("~ age + factor(age)", "age", "cannot answer this"),
        ("~ groop", "groupb", 'Did you mean "group"'),
    ],
)
def test_a_wrong_formula_or_contrast_is_refused_with_its_cause(formula, contrast, message):
    with pytest.raises(InputError, match=message):
        plan(FACTORIAL, formula=formula, contrast=contrast)


@pytest.mark.parametrize(
    "formula", ["~ print(1)", "~ {age + 1}", "~ np.log(age)", "~ I(age)", "~ age[0]", "y ~ age"]
)
def test_a_formula_holds_no_python(formula):
    with pytest.raises(ValidationError, match="cannot be read"):
        ComparisonOptions(name="x", formula=formula)


def test_a_heading_that_looks_like_python_is_only_a_heading():
    samples = experiment(**{"1/0": [*"aaabbb"]})
    assert plan(samples, formula="~ `1/0`", contrast="1/0[T.b]").variable == "1/0"


SIGNS = [*"+-*:/()01", "^2"]


@given(
    st.lists(st.sampled_from(["group", "cell", "age", "poly(age, 2)", *SIGNS]), max_size=7),
    st.lists(st.sampled_from(["groupb", "age", "Intercept", ".", *SIGNS]), max_size=5),
)
def test_any_text_gives_a_design_or_a_message(formula, contrast):
    try:
        design = plan(FACTORIAL, formula="group " + " ".join(formula), contrast=" ".join(contrast))
    except (InputError, ValidationError):
        return
    assert design.model.estimable
