"""Samples are brought into line where that is plainly technical; otherwise the user is asked."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from reportgen.prepare.normalisation import stable_offsets
from tests.prepare.made import noise, prepared
from tests.readers.made import refusal

TREATED = np.arange(8) >= 4
GROUPS = np.where(TREATED, "treated", "control")
LOADING = np.array([0.5, -0.7, 0.1, 0.2, -0.4, 0.8, 0, -0.3])


def change(values):
    return values[:, TREATED].mean(axis=1) - values[:, ~TREATED].mean(axis=1)


@pytest.mark.parametrize("n_genes", [20, 100, 600, 5000])
def test_level_samples_are_left_exactly_as_they_are(n_genes):
    for seed in range(10):
        values = noise(n_genes, seed=seed)
        values[: n_genes // 4] += 2 * TREATED
        assert_array_equal(prepared(values, groups=GROUPS).values, values)


@pytest.mark.parametrize("shift", [0.3, 0.6, 1, -0.6])
@pytest.mark.parametrize("raised", [0, 0.2, 0.4])
def test_a_shift_goes_and_one_sided_changes_stay(shift, raised):
    values = noise(8000) + shift * TREATED
    is_raised = np.arange(8000) < 8000 * raised
    values[is_raised] += 1.5 * TREATED
    result = prepared(values, groups=GROUPS)
    assert abs(change(result.values)[~is_raised].mean()) < 0.04
    assert "brought into line" in " ".join(result.remarks.notes)
    assert "least trimmed squares" in result.methods


@pytest.mark.parametrize(("n_genes", "raised"), [(80, 0.3), (4000, 0.4)])
def test_counts_of_which_many_rise_leave_the_others_level(n_genes, raised):
    is_raised = np.arange(n_genes) < n_genes * raised
    means = 2 ** (noise(n_genes) + LOADING + 2 * np.outer(is_raised, TREATED))
    counts = np.random.default_rng(0).poisson(means)
    auto, tmm = (
        prepared(counts, scale="counts", min_count=0, normalise=n) for n in ("auto", "none")
    )
    assert abs(change(auto.values)[~is_raised].mean()) < 0.12
    assert change(tmm.values)[~is_raised].mean() < -0.3
    assert "least trimmed squares" in auto.methods
    assert_array_equal(auto.counts(), counts)


@given(st.lists(st.floats(-3, 3), min_size=8, max_size=8))
def test_offsets_follow_the_shifts_of_samples_with_missing_values(shifts):
    values = noise(300)
    values[np.random.default_rng(0).random(values.shape) < 0.2] = np.nan
    found = stable_offsets(values + shifts).values - shifts
    assert np.ptp(found) < 0.35


@pytest.mark.parametrize("form", ["linear", "log2(x + 1)", "floored"])
def test_undetected_genes_do_not_take_on_the_shift(form):
    amounts = 2 ** (noise(3000) - 6) * np.where(TREATED, 2, 1)
    amounts[:600] *= np.random.default_rng(0).random((600, 8)) < 0.5
    if form == "linear":
        values = prepared(amounts, scale="linear", groups=GROUPS).values
    else:
        logs = np.log2(np.maximum(amounts, 2) if form == "floored" else amounts + 1)
        values = prepared(logs, groups=GROUPS).values
    assert np.ptp(values.min(axis=0)) < 1e-9
    for part in np.array_split(np.argsort(values.mean(axis=1)), 4):
        assert abs(change(values[part]).mean()) < 0.1


def test_a_panel_that_moves_with_the_comparison_is_a_question_that_either_line_answers():
    values = noise(80) + TREATED
    message = refusal(prepared, values, groups=GROUPS)
    assert all(
        text in message for text in ('"group"', 'normalise = "none"', 'normalise = "stable"')
    )
    assert_array_equal(prepared(values, groups=GROUPS, normalise="none").values, values)
    for method in ("stable", "median", "quantile"):
        assert abs(change(prepared(values, groups=GROUPS, normalise=method).values).mean()) < 0.15


def test_a_panel_scaled_to_one_total_is_no_question():
    amounts = 2 ** noise(300)
    amounts[:30] *= np.where(TREATED, 8, 1)
    result = prepared(1e6 * amounts / amounts.sum(axis=0), scale="linear", groups=GROUPS)
    assert abs(change(result.values)[30:].mean()) < 0.1


@pytest.mark.parametrize("groups", [GROUPS, None])
def test_uneven_loading_of_a_panel_is_no_question(groups):
    assert np.ptp(prepared(noise(80) + LOADING, groups=groups).values.mean(axis=0)) < 0.3


def test_a_signature_that_rises_and_falls_as_one_is_a_question():
    strengths = np.random.default_rng(0).uniform(0.5, 4, (80, 1))
    assert "rise and fall together" in refusal(prepared, noise(80) + strengths * LOADING)


def test_log_ratios_that_nearly_all_rise_are_left_with_a_caution():
    ratios = noise(2000) - noise(2000).mean(axis=1, keepdims=True) + 1.2 + LOADING
    result = prepared(ratios)
    assert_array_equal(result.values, ratios)
    assert "left in" in result.remarks.cautions[0]


@pytest.mark.parametrize("lowered", [0, 0.3])
def test_thousands_of_genes_chosen_for_their_change_are_a_question(lowered):
    rng = np.random.default_rng(0)
    effects = (1 + rng.exponential(1, (2000, 1))) * np.where(rng.random((2000, 1)) < lowered, -1, 1)
    assert "look chosen" in refusal(prepared, noise(2000) + effects * TREATED, groups=GROUPS)


def test_the_genes_that_rose_most_are_a_question():
    values = noise(12_000)
    values += np.random.default_rng(0).normal(0, 0.5, (12_000, 1)) * TREATED
    assert "look chosen" in refusal(prepared, values[change(values) > 0.7], groups=GROUPS)


@pytest.mark.parametrize("scale", ["log2", "ct", "linear", "intensity", "counts"])
def test_housekeeping_genes_settle_a_panel_in_which_all_others_rise(scale):
    truth = noise(30) + 4
    truth[:2] = [[12], [13]] + (truth[:2] - truth[:2].mean(axis=1, keepdims=True)) / 20
    truth[2:] += 2 * TREATED
    logs = truth + LOADING
    values = {"log2": logs, "ct": 40 - logs}.get(scale, 2**logs)
    result = prepared(values, scale=scale, groups=GROUPS, housekeeping=["G00000", "g00001"])
    assert_allclose(change(result.values), change(truth), atol=0.05)
    assert "G00000 and g00001" in result.methods


def test_an_unknown_housekeeping_gene_is_named():
    assert 'no gene "ACTB"' in refusal(prepared, noise(30), housekeeping="ACTB")
