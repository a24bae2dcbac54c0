"""What the table of associations says, on planted effects, noise and awkward studies."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.noise_clinic import CASES, count_reports
from reportgen.analyses.clinic.analysis import CONSTANT, TAKEN_OUT, TOO_FEW, Associations, associate
from reportgen.analyses.clinic.contingency import exact_fisher
from reportgen.parallel import SERIAL
from reportgen.stats.groups import indicators
from reportgen.stats.permutation import ScoreTest
from tests.analyses.clinic.made import cohort, results
from tests.made import frame
from tests.naive.contingency import fisher_p

seeds = st.integers(0, 10_000)


def halves(n, labels=("C1", "C2")):
    return np.repeat(labels, n // len(labels))


@given(seeds)
def test_exact_fisher_equals_listing_every_table(seed):
    rng = np.random.default_rng(seed)
    table = rng.poisson(0.7, (rng.integers(2, 4), rng.integers(2, 5)))
    table[0] += table.sum(axis=0) == 0
    table[:, 0] += table.sum(axis=1) == 0
    found = exact_fisher(table)
    assert (found.p[0], found.smallest_p[0]) == pytest.approx(fisher_p(table))


@given(seeds)
def test_exact_permutation_equals_trying_every_order_within_blocks(seed):
    rng = np.random.default_rng(seed)
    blocks = np.array([0, 0, 0, 0, 1, 1, 2, 2])
    x, y = rng.integers(3, size=(2, 8)) + np.array([[0, 0, 0, 9, 0, 0, 0, 0]] * 2) * 1.0
    orders = itertools.product(
        *(itertools.permutations(np.flatnonzero(blocks == b)) for b in range(3))
    )
    sums = np.array([x[np.concatenate(order)] @ y for order in orders])
    test = ScoreTest(x[:, None], y[None, :, None], blocks)
    assert test.statistic[0] == pytest.approx((x @ y - sums.mean()) ** 2 / sums.var())
    as_far = np.abs(sums - sums.mean()) >= abs(x @ y - sums.mean()) - 1e-9
    assert test.permute(rng).p[0] == pytest.approx(as_far.mean())


def test_tail_beyond_the_draws_is_small_but_not_below_the_truth():
    x = indicators(halves(40, (0, 1)))
    y = x[[*range(1, 40), 0]]
    exact = stats.fisher_exact(x.T @ y).pvalue
    found = ScoreTest(x, y[None]).permute(np.random.default_rng(0))
    assert found.method == "simulated"
    assert exact <= found.p[0] < 1e-6


def test_table_has_a_row_for_every_variable_and_target_under_one_correction():
    rng = np.random.default_rng(0)
    samples = cohort({"age": rng.normal(size=60), "sex": rng.choice(["F", "M"], 60)})
    targets = frame({"clusters": halves(60), "position": rng.random(60)})
    found = associate(targets, samples, rng=rng, extra=frame({"depth": targets.position}))
    table = found.table
    assert [*zip(table.variable, table.against, strict=True)] == [
        *itertools.product(("age", "sex"), ("clusters", "position"))
    ]
    assert list(table.adjusted_p_value) == pytest.approx(
        stats.false_discovery_control(table.p_value)
    )
    assert list(found.diagnostics.variable) == ["depth", "depth"]


def test_leading_variables_are_the_significant_ones_best_first():
    rng = np.random.default_rng(0)
    position = rng.normal(size=80)
    weak, strong = (position + rng.normal(0, spread, 80) for spread in (1.5, 0.3))
    columns = {"noise": rng.normal(size=80), "weak": weak, "strong": -strong}
    samples = cohort(columns, time=np.exp(position), event=np.ones(80))
    found = associate(frame({"position": position}), samples, rng=rng)
    assert found.leading("position") == ["strong", "weak"]
    assert dict(found.significant().set_index("variable").direction) == {
        "survival": 1,
        "strong": -1,
        "weak": 1,
    }
    assert found.leading("clusters") == Associations().leading() == []


def test_three_against_three_is_too_few_to_test():
    targets = {"clusters": halves(6), "position": np.arange(6)}
    table = results(targets, cohort({"arm": list("aaabbb")}))
    assert list(table.p_value) == pytest.approx([0.1, 0.1])
    assert set(table.note) == {TOO_FEW}


def test_level_of_one_sample_is_too_few_to_test_in_a_large_study():
    targets = {"clusters": halves(100), "position": np.arange(100)}
    assert set(results(targets, cohort({"rare": ["yes"] + ["no"] * 99})).note) == {TOO_FEW}


def test_absent_effect_in_a_large_study_is_not_called_too_few():
    targets = {"clusters": halves(100), "position": np.arange(100)}
    table = results(targets, cohort({"arm": ["a", "b"] * 50, "dose": [1, 2, 2, 1] * 25}))
    assert set(table.note) == {""}
    assert table.p_value.min() > 0.5


def test_rare_value_in_a_small_cluster_gets_its_exact_chance():
    clusters = ["C1"] * 2 + ["C2"] * 58
    table = results({"clusters": clusters}, cohort({"count": [1] + [0] * 58 + [1]}))
    assert table.p_value.iloc[0] == pytest.approx(1 - stats.hypergeom.pmf(0, 60, 2, 2))


def test_copies_of_a_subject_add_no_evidence():
    rng = np.random.default_rng(0)
    targets = frame({"clusters": halves(30), "position": rng.random(30)})
    columns = frame({"age": rng.normal(size=30), "sex": rng.choice(["F", "M"], 30)})
    time, event = rng.exponential(size=30), rng.random(30) < 0.8
    once = results(targets, cohort(columns, time=time, event=event))
    rows = rng.permutation(np.repeat(np.arange(30), rng.integers(1, 5, 30)))
    samples = cohort(columns.iloc[rows], subjects=rows, time=time[rows], event=event[rows])
    repeated = results(targets.iloc[rows], samples)
    assert set(repeated.n) == {30}
    assert list(repeated.test) == list(once.test)
    assert list(repeated.p_value) == pytest.approx(list(once.p_value))


def test_a_column_that_names_the_subjects_is_not_tested():
    subjects = np.arange(24) // 2
    columns = {"donor": subjects.astype(str), "sex": halves(24, ("F", "M"))}
    table = results({"position": np.arange(24)}, cohort(columns, subjects=subjects))
    assert list(table.variable) == ["sex"]


def test_a_sure_association_that_explains_little_is_not_substantial():
    rng = np.random.default_rng(0)
    position, noise = rng.normal(size=(2, 1000))
    samples = cohort({"weak": position + 5 * noise, "strong": position + noise})
    found = associate(frame({"position": position}), samples, rng=rng)
    assert found.table.significant.all()
    assert list(found.substantial().variable) == ["strong"]


def test_a_target_with_missing_values_is_tested_among_the_samples_that_have_one():
    rng = np.random.default_rng(0)
    columns = frame({"age": rng.normal(size=60), "sex": rng.choice(["F", "M"], 60)})
    time, event, inner = rng.exponential(size=60), np.ones(60), [*halves(40), *[None] * 20]
    within = results({"inner": inner}, cohort(columns, time=time, event=event))
    alone = results({"inner": inner[:40]}, cohort(columns[:40], time=time[:40], event=event[:40]))
    pd.testing.assert_frame_equal(within, alone)


def test_pairs_show_a_shift_that_the_differences_between_subjects_hide():
    rng = np.random.default_rng(0)
    subjects, tumour = np.arange(24) // 2, np.arange(24) % 2
    target = {"M1": 1.2 * subjects + 2 * tumour + rng.normal(0, 0.1, 24)}
    columns = {"tissue": np.array(["normal", "tumour"])[tumour]}
    paired = results(target, cohort(columns, subjects=subjects)).iloc[0]
    assert (paired.n, paired.p_value, paired.highest) == (12, pytest.approx(2 / 2**12), "tumour")
    assert results(target, cohort(columns)).p_value.iloc[0] > 0.1


def test_clusters_that_split_every_pair_follow_tissue_and_say_nothing_of_sex():
    columns = {"tissue": ["normal", "tumour"] * 40, "sex": halves(80, ("F", "M"))}
    table = results({"clusters": ["C1", "C2"] * 40}, cohort(columns, subjects=np.arange(80) // 2))
    assert 2 / 2**40 <= table.p_value["tissue", "clusters"] < 1e-6
    assert table.note["sex", "clusters"] == CONSTANT


def test_few_pairs_do_not_silence_a_difference_between_subjects():
    rng = np.random.default_rng(0)
    tissue = np.r_[0, 1, rng.integers(2, size=58)]
    samples = cohort({"tissue": tissue.astype(str)}, subjects=np.r_[0, np.arange(59)])
    assert results({"M1": 2 * tissue + rng.normal(size=60)}, samples).p_value.iloc[0] < 1e-5


def test_variables_that_were_taken_out_are_not_tested():
    rng = np.random.default_rng(0)
    columns = {"batch": halves(40, list("abcd")), "year": halves(40, (1, 2))}
    samples = cohort(columns | {"age": rng.normal(size=40)}, adjust_for=("batch",))
    table = results({"position": rng.normal(size=40)}, samples)
    assert list(table.note) == [TAKEN_OUT, TAKEN_OUT, ""]
    assert list(table.p_value.isna()) == [True, True, False]


def test_covariate_explains_away_survival_that_it_causes():
    rng = np.random.default_rng(0)
    age = rng.normal(size=150)
    time = rng.exponential(np.exp(-age))
    samples = cohort({"age": age}, time=time, event=np.ones(150), covariates=("age",))
    p = results({"position": age + rng.normal(0, 0.7, 150)}, samples).p_value
    assert p["survival", "position"] < 1e-6 < 0.05 < p["survival, adjusted for age", "position"]


def test_perfect_predictor_of_survival_is_significant_without_a_hazard_ratio():
    samples = cohort({}, time=np.arange(30), event=np.ones(30))
    row = results({"position": -np.arange(30)}, samples).iloc[0]
    assert row.p_value < 1e-4
    assert np.isnan(row.effect)


@given(seeds)
def test_tiny_studies_with_gaps_give_a_p_value_or_a_reason(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(2, 9)

    def gappy(values):
        return np.where(rng.random(n) < rng.random() / 2, np.nan, values)

    columns = {
        "a": gappy(rng.integers(3, size=n)),
        "b": pd.Categorical(gappy(rng.integers(3, size=n))),
    }
    samples = cohort(
        columns,
        subjects=rng.integers(n, size=n) if rng.random() < 0.5 else None,
        time=gappy(rng.integers(4, size=n)),
        event=rng.integers(2, size=n),
        covariates=("a", "b")[: rng.integers(3)],
        adjust_for=("a",)[: rng.integers(2) * (np.isfinite(columns["a"]).any())],
    )
    targets = {
        "clusters": rng.integers(3, size=n).astype(str),
        "x": rng.random(n),
        "flat": [0.1] * n,
    }
    table = results(targets, samples)
    assert (table.p_value.between(0, 1, inclusive="right") | (table.note != "")).all()
    assert table.p_value[table.against == "flat"].isna().all()


@pytest.mark.parametrize("case", ["24 samples", "repeated subjects", "small batches taken out"])
def test_noise_is_seldom_reported(case):
    assert count_reports(CASES[case], 40, SERIAL) <= 5  # the 98.6th percentile at a rate of 5%


def test_a_variable_that_all_targets_follow_lifts_no_chance_link_with_survival():
    rng, claims = np.random.default_rng(0), 0
    for _ in range(40):
        purity = rng.normal(size=60)
        targets = pd.DataFrame(0.7 * purity[:, None] + rng.normal(size=(60, 40))).add_prefix("M")
        samples = cohort({"purity": purity}, time=rng.exponential(size=60), event=np.ones(60))
        found = associate(targets.set_axis(samples.names), samples, rng=rng).significant()
        assert found["variable"].iloc[0] == "purity"
        claims += "survival" in set(found["kind"])
    assert claims <= 4
