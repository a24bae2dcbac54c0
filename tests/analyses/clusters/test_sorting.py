import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from benchmarks.noise_clusters import DESIGNS, sorts_by_design
from reportgen.analyses.clusters.sorting import ROTATIONS, rotation_p_value, sort_by_design
from tests.analyses.clusters.made import Labelled, samples_of, with_factors


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def drawn(p):
    """Allow four standard errors, of half as many independent draws."""
    return pytest.approx(p, abs=4 * (2 * p * (1 - p) / ROTATIONS) ** 0.5 + 1 / ROTATIONS)


def table_of(values, columns, subjects=None, **fields):
    samples = samples_of(Labelled(values, subjects=subjects), columns, **fields)
    return sort_by_design(values, samples, np.random.default_rng(0)).table.set_index("source")


def test_one_gene_gives_the_analysis_of_variance(rng):
    columns = {"a": list("xxxxxxxyyyyyy"), "b": list("uuvvvwwuuuvww")}
    y = rng.normal(size=13) + np.arange(13) / 4
    found = table_of(y[None], columns, factors=("a", "b")).loc[["a", "b", "a × b"]]
    reference = anova_lm(ols("y ~ a * b", pd.DataFrame(columns).assign(y=y)).fit(), typ=2)[:3]
    assert list(found.share) == pytest.approx(list(reference.sum_sq / (13 * y.var())))
    assert list(found.p_value) == [drawn(p) for p in reference["PR(>F)"]]


@pytest.mark.parametrize("df", [1, 3])
@pytest.mark.parametrize("variances", [np.array([9, 3, 2, 1, 0.5]), 1 / np.arange(1, 31)], ids=len)
def test_shared_rotations_give_what_a_rotation_for_each_draw_does(rng, variances, df):
    frames = np.linalg.qr(rng.normal(size=(20_000, len(variances), df)))[0]
    held = (frames**2).sum(axis=2) @ variances
    for chance in (0.5, 0.05, 0.01):
        assert rotation_p_value(np.quantile(held, 1 - chance), variances, df, rng) == drawn(chance)


def test_three_against_three_can_be_significant(rng):
    values = with_factors(rng, np.repeat([[0.0], [3.0]], 3, axis=0))
    assert table_of(values, {"arm": list("aaabbb")}, factors=("arm",)).significant["arm"]


def test_a_factor_of_the_subject_is_tested_on_subject_means(rng):
    subjects = np.arange(24) // 3
    y = rng.normal(size=8)[subjects] + rng.normal(0, 0.1, 24)
    found = table_of(y[None], {"arm": np.repeat(["a", "b"], 12)}, subjects, factors=("arm",))
    expected = stats.ttest_ind(*y.reshape(2, 4, 3).mean(axis=2)).pvalue
    assert found.p_value["arm"] == drawn(expected)
    assert found.significant["donor"]


def test_a_factor_within_subjects_gets_the_paired_test(rng):
    y, subjects = rng.normal(size=10) + np.arange(10) // 2, np.arange(10) // 2
    found = table_of(y[None], {"arm": ["a", "b"] * 5}, subjects, factors=("arm",))
    assert found.p_value["arm"] == drawn(stats.ttest_rel(y[::2], y[1::2]).pvalue)
    changes = y[::2] - y[1::2]
    assert found.share_within_subjects["arm"] == pytest.approx(
        changes.mean() ** 2 / np.mean(changes**2)
    )


def test_a_batch_that_holds_a_factor_is_named_beside_it(rng):
    columns = {"arm": list("aaaabbbb"), "lane": list("ppqqrrss"), "day": list("uvuvuvuv")}
    found = table_of(rng.normal(size=(50, 8)), columns, factors=("arm",), batches=("lane", "day"))
    assert dict(found.confounded_with) == {"arm": "lane", "lane": "", "day": ""}


def test_a_factor_without_replicates_or_taken_out_is_not_tested(rng):
    made = Labelled(rng.normal(size=(50, 6)))
    alone = samples_of(made, {"time": list("abcdef")}, factors=("time",))
    removed = samples_of(made, {"arm": list("aaabbb")}, factors=("arm",), adjust_for=("arm",))
    assert sort_by_design(made.values, alone, rng) is None
    assert sort_by_design(made.values, removed, rng) is None


@pytest.mark.parametrize("design", DESIGNS)
def test_noise_seldom_sorts_by_design(design):
    claims = sum(sorts_by_design(design, 0, seed) for seed in range(40))
    assert claims <= 5  # the 98.6th percentile at a rate of 5%
