"""`adjust_for`."""

import subprocess

import numpy as np
import pytest

from reportgen.errors import InputError
from reportgen.prepare.adjustment import plan_adjustment, remove_nuisances
from tests.analyses.clinic.made import cohort, noise, study_of

BATCH = np.repeat(["a", "b", "c"], [6, 10, 14])


def adjusted(values, columns):
    samples = cohort(columns, adjust_for=tuple(columns))
    plan_adjustment(samples)
    return remove_nuisances(study_of(values, samples)[1], samples)


@pytest.fixture
def values():
    rng = np.random.default_rng(0)
    return noise(rng, 30, 50) + rng.normal(0, 2, (50, 1)) * (BATCH == "b")


def test_adjustment_equals_limma_but_for_each_genes_mean(rscript, values, tmp_path):
    values[3, [0, 7, 8]] = np.nan
    np.savetxt(tmp_path / "values", values)
    code = """
        x <- as.matrix(read.table("values", na.strings = "nan"))
        x <- limma::removeBatchEffect(x, rep(1:3, c(6, 10, 14)), covariates = sqrt(1:30))
        write.table(x, "theirs", na = "nan", row.names = FALSE, col.names = FALSE)
    """
    subprocess.run([rscript, "-e", code.strip()], cwd=tmp_path, check=True)
    ours = adjusted(values, {"batch": BATCH, "quality": np.sqrt(np.arange(1, 31))}).values
    shift = ours - np.loadtxt(tmp_path / "theirs")
    assert np.array_equal(np.isnan(shift), np.isnan(values))
    assert np.nanstd(shift, axis=1).max() < 1e-9


def test_batches_end_with_the_genes_own_mean_and_the_input_is_untouched(values):
    before = values.copy()
    result = adjusted(values, {"batch": BATCH})
    for batch in "abc":
        assert result.values[:, batch == BATCH].mean(axis=1) == pytest.approx(before.mean(axis=1))
    assert np.array_equal(values, before)
    assert "batch was removed" in result.methods
    assert not result.remarks.cautions


def test_gene_that_is_nothing_but_batch_becomes_exactly_constant(values):
    values[0] = 0.1 + 5.3 * (BATCH == "b")
    assert np.ptp(adjusted(values, {"batch": BATCH}).values[0]) == 0


def test_filled_values_carry_no_batch_effect(values):
    values[:, 8] = np.nan
    result = adjusted(values, {"batch": BATCH})
    assert result.filled[:, 8] == pytest.approx(np.nanmean(result.values, axis=1))


def test_sample_without_a_batch_or_alone_in_one_is_left_and_named(values):
    batch = [None, "own", *BATCH[2:]]
    result = adjusted(values, {"batch": batch})
    assert result.values[:, :2] == pytest.approx(values[:, :2])
    assert "S000 and S001" in result.remarks.cautions[0]


def test_column_that_repeats_another_changes_nothing(values):
    twice = adjusted(values, {"batch": BATCH, "site": np.where(BATCH == "a", "x", "y")})
    assert twice.values == pytest.approx(adjusted(values, {"batch": BATCH}).values)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"batch": list("aaaa")}, '"batch" does not vary'),
        ({"batch": list("abcd")}, "fewer than two levels that hold two samples"),
        ({"batch": list("aabb"), "day": list("abab")}, "uses 2 of the 3 degrees of freedom"),
    ],
)
def test_hopeless_adjustment_is_refused(columns, cause):
    with pytest.raises(InputError, match=rf"samples\.adjust_for: .*{cause}"):
        plan_adjustment(cohort(columns, adjust_for=tuple(columns)))


def test_a_variable_that_goes_with_the_batch_gets_a_caution(values):
    columns = {"batch": list("a" * 15 + "b" * 15), "arm": list("y" + "x" * 14 + "y" * 14 + "x")}
    samples = cohort(columns | {"sex": list("fm" * 15)}, adjust_for=("batch",))
    (caution,) = remove_nuisances(study_of(values, samples)[1], samples).remarks.cautions
    assert "most of the variation in arm (74%)," in caution


@pytest.mark.parametrize(
    ("recorded", "effect", "words"),
    [
        (True, 2, "part of the variation in kind (34%)"),
        (False, 2, "strongest pattern"),
        (True, 0, ""),
    ],
)
def test_biology_that_an_uneven_batch_takes_with_it_gets_a_caution(recorded, effect, words):
    rng, kind = np.random.default_rng(0), np.repeat(["b", "t"], 15)
    values = noise(rng, 30, 300) + rng.normal(0, effect, (300, 1)) * (kind == "t")
    columns = {"batch": list("p" * 12 + "qqqppp" + "q" * 12)} | ({"kind": kind} if recorded else {})
    samples = cohort(columns, adjust_for=("batch",))
    cautions = remove_nuisances(study_of(values, samples)[1], samples).remarks.cautions
    assert [words in caution for caution in cautions] == [True] * bool(words)
