"""A scale is taken from the values only where they leave no doubt."""

import numpy as np
import pytest

from reportgen.readers.expression.scale import settle_scale
from reportgen.readers.expression.scale_conversion import convert
from tests.readers.made import refusal

rng = np.random.default_rng(0)
SHAPE = (2000, 6)
MEANS = rng.lognormal(3, 2.5, (SHAPE[0], 1))
COUNTS = rng.poisson(MEANS, SHAPE).astype(float)
TPM = COUNTS / COUNTS.sum(axis=0) * 1e6
INTENSITIES = 3 + rng.gamma(3, 0.8, SHAPE)
LOG_RATIOS = rng.normal(0, 0.7, SHAPE)


def settle(values, declared=None, from_array=False):
    return settle_scale(values, declared, from_array=from_array, file="m", key="expression.scale")


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        (COUNTS, "counts"),
        (COUNTS + (rng.random(SHAPE) < 0.3) * rng.random(SHAPE), "counts"),
        (TPM, "linear"),
        (COUNTS / [1.1, 0.93, 1.27, 0.71, 1.03, 0.87], "linear"),
        (2**INTENSITIES - 30, "linear"),
        (INTENSITIES, "log2"),
        (INTENSITIES + 18, "log2"),
        (np.log2(TPM / 30 + 1), "log2"),
        (np.where(LOG_RATIOS > 1.5, np.nan, LOG_RATIOS), "log2"),
    ],
)
def test_plain_scales_are_found_and_accepted(values, scale):
    assert settle(values)[0] == scale
    assert not settle(values, scale)[1].cautions


def test_whole_intensities_of_an_array_are_not_counts():
    assert settle((2**INTENSITIES).round(), from_array=True)[0] == "linear"


@pytest.mark.parametrize("values", [2**LOG_RATIOS, 2 ** (LOG_RATIOS + 1), rng.random(SHAPE)])
def test_linear_ratios_are_never_guessed(values):
    assert "not plain from its values from 0." in refusal(settle, values)
    assert settle(values, "linear")[0] == "linear"


@pytest.mark.parametrize(
    ("values", "declared", "evidence"),
    [
        (COUNTS, "log2", "whole numbers from 0"),
        (TPM, "log2", "look like linear"),
        (TPM, "counts", "summing to a million"),
        (COUNTS - 1, "counts", "never negative"),
        (INTENSITIES, "counts", "look like log2"),
        (INTENSITIES, "linear", "look like log2"),
        (LOG_RATIOS, "linear", "% negative"),
    ],
)
def test_a_wrong_scale_is_refused_with_the_evidence(values, declared, evidence):
    assert evidence in refusal(settle, values, declared)


def test_a_code_for_a_missing_value_among_logs_does_not_pass_in_silence():
    values = INTENSITIES.copy()
    values[0, 0] = 999
    assert "not plain" in refusal(settle, values)
    assert "1 value beyond" in settle(values, "log2")[1].cautions[0]


def test_counts_that_were_all_scaled_are_told_from_fpkm_by_their_noise():
    lengths = np.random.default_rng(1).lognormal(0, 0.05, SHAPE)
    assert settle(COUNTS * lengths)[0] == "counts"
    assert settle(COUNTS * lengths / 30)[0] == "linear"
    assert settle(COUNTS * lengths * 300)[0] == "linear"


def test_intensities_are_refused_as_counts_and_doubted_as_linear():
    values = np.where(LOG_RATIOS > 1, 0, (2 ** (INTENSITIES + 18)).round())
    assert settle(values)[0] == "intensity"
    assert 'set it to "intensity"' in refusal(settle, values, "counts")
    assert "not seen" in settle(values, "linear")[1].cautions[0]


def test_the_log_of_zero_is_zero_among_counted_values_and_not_seen_among_intensities():
    with np.errstate(divide="ignore"):
        logs = np.log2(TPM)
    assert settle(logs)[0] == "log2"
    converted = convert(logs, "log2", log_base=None, raw=True)
    assert converted.scale == "linear"
    assert converted.values == pytest.approx(TPM)
    logs = np.where(LOG_RATIOS > 1, -np.inf, INTENSITIES + 18)
    converted = convert(logs, "log2", log_base=None, raw=True)
    assert np.array_equal(np.isnan(converted.values), LOG_RATIOS > 1)


def test_a_recorded_natural_log_becomes_log2():
    converted = convert(np.log1p(TPM), "log2", log_base=np.e, raw=True)
    assert converted.values == pytest.approx(np.log2(TPM + 1))
    assert "natural logs" in converted.account


@pytest.mark.parametrize("floor", [1, 20])
def test_logs_of_whole_intensities_are_not_taken_for_counts(floor):
    whole = np.maximum(MEANS * 10 + 60 * LOG_RATIOS - 40, floor).round()
    assert convert(np.log2(whole), "log2", log_base=None, raw=True).scale == "log2"


def test_a_large_panel_that_crowds_towards_late_cycles_is_a_question():
    rng = np.random.default_rng(0)
    tail = rng.gamma(2, 1.5, (1_200, 1)) + rng.normal(0, 0.2, (1_200, 6))
    assert "Are these Ct values" in refusal(settle, 35 - tail)
    assert settle(20 + tail)[0] == "log2"
