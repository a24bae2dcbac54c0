import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata

from reportgen.errors import InputError
from reportgen.prepare.matrix import prepare
from reportgen.prepare.normalisation import equalise_quantiles
from reportgen.prepare.tmm import _is_central, tmm_factors
from reportgen.spec.expression import ExpressionOptions
from tests.readers.annotation.made import make_study

NAN = np.nan


def prepared(values, names=None, scale="log2", ids=None, **options):
    names = names or [f"g{i:05}" for i in range(len(values))]
    study = make_study(names, values, scale=scale, ids=ids)
    before = study.values.copy()
    result = prepare(study, ExpressionOptions(file="matrix.tsv", **options))
    assert_array_equal(study.values, before)
    return result


def noise(n_genes=400, n_samples=8):
    rng = np.random.default_rng(1)
    return rng.normal(8, 1.5, (n_genes, 1)) + rng.normal(0, 0.4, (n_genes, n_samples))


def simulated_counts(depth):
    rng = np.random.default_rng(2)
    means = depth * rng.lognormal(0, 2, (3000, 1)) * rng.uniform(0.3, 3, 8)
    means[:200, :4] *= 8
    return pd.DataFrame(rng.poisson(rng.gamma(5, means / 5))).rename("g{:05}".format)


def assert_agrees_with_edger(counts, rscript, folder):
    counts.to_csv(folder / "counts.csv")
    script = Path(__file__).parents[1] / "reference/edger.R"
    subprocess.run([rscript, script, "counts.csv", "3", "out.csv"], cwd=folder, check=True)
    expected = pd.read_csv(folder / "out.csv", index_col=0).sort_index()
    ours = prepared(counts.to_numpy(), list(counts.index), "counts")
    assert ours.genes["gene"].tolist() == list(expected.index)
    assert_allclose(ours.values, expected, atol=1e-9)  # R writes 15 digits
    assert_array_equal(ours.library_sizes, counts.sum())


@pytest.mark.parametrize("depth", [1, 100])
def test_simulated_counts_agree_with_edger(rscript, tmp_path, depth):
    assert_agrees_with_edger(simulated_counts(depth), rscript, tmp_path)


def test_airway_agrees_with_edger(rscript, tmp_path, data):
    counts = pd.read_csv(data / "airway/counts.csv.gz", index_col=0)
    assert_agrees_with_edger(counts, rscript, tmp_path)


def test_quantiles_agree_with_limma_with_ties_and_gaps(rscript, tmp_path):
    values = noise(60, 4).round(1)
    values[::7, 1] = NAN
    pd.DataFrame(values).to_csv(tmp_path / "x.csv", index=False)
    code = 'write.csv(limma::normalizeQuantiles(as.matrix(read.csv("x.csv"))), "y.csv")'
    subprocess.run([rscript, "-e", code], cwd=tmp_path, check=True)
    equalise_quantiles(values)
    assert_allclose(values, pd.read_csv(tmp_path / "y.csv", index_col=0), atol=1e-9)


@given(st.lists(st.integers(0, 5), min_size=1, max_size=40), st.sampled_from([0.05, 0.3]))
def test_trimming_agrees_with_mean_ranks(values, trim):
    ranks, cut = rankdata(values), int(len(values) * trim)
    expected = (ranks >= cut + 1) & (ranks <= len(values) - cut)
    assert_array_equal(_is_central(np.array(values, float), trim), expected)


def test_tmm_undoes_a_few_genes_taking_over_a_library():
    counts = np.tile(np.arange(100.0, 300)[:, None], 2)
    counts[:10, 1] *= 50
    effective = counts.sum(axis=0) * tmm_factors(counts)
    assert effective[0] == pytest.approx(effective[1])


def test_the_row_with_the_highest_mean_or_the_average_stands_for_a_gene():
    rows = [[1, 2, 3, 4], [5, 6, 7, 9], [20, 21, NAN, NAN], [0, 1, 0, 2], [9, 9, 9, 1]]
    names, ids = ["B", "B", "B", "A", ""], ["p1", "p2", "p3", "p4", "p5"]
    highest = prepared(rows, names, ids=ids)
    assert highest.genes[["gene", "gene_id"]].to_numpy().tolist() == [["A", "p4"], ["B", "p2"]]
    assert highest.values.tolist() == [rows[3], rows[1]]
    assert_allclose(prepared(rows, names, duplicates="average").values[1], [26 / 3, 29 / 3, 5, 6.5])


def test_constant_zero_and_gappy_genes_are_dropped_and_other_gaps_filled():
    result = prepared([[1, 2, 6, NAN], [0, 0, 0, 0], [3, 3, 3, NAN], [1, 2, NAN, NAN]])
    assert_array_equal(result.values, [[1, 2, 6, NAN]])
    assert result.filled.tolist() == [[1, 2, 6, 3]]
    notes = " ".join(result.remarks.notes)
    assert all(f"1 gene {why}" in notes for why in ("missing", "with only zeros", "with the same"))


@pytest.mark.parametrize("unit", [1e-3, 1, 1e3])
def test_positive_linear_values_are_just_logged_in_any_unit(unit):
    assert_allclose(prepared(unit * 2 ** noise(), scale="linear").values, noise() + np.log2(unit))


def test_zeros_and_negative_values_are_raised_to_a_stated_floor():
    values = 2 ** noise() - 50
    result = prepared(values, scale="linear")
    floor = 2 ** result.values.min()
    assert np.isfinite(result.values).all()
    assert 1 < floor < np.quantile(values[values > 0], 0.25)
    assert f"floor of {floor:g}" in result.methods
    assert prepared(values, scale="linear", floor=64).values.min() == 6


def test_genes_that_hardly_leave_the_floor_are_dropped():
    values = noise(40)
    values[:10, 1:] = 0
    values[10, 3:] = 0
    assert prepared(values).genes["gene"].tolist() == [f"g{i:05}" for i in range(10, 40)]


def test_samples_that_are_not_normalised_get_a_caution_or_are_normalised():
    assert not prepared(noise()).remarks.cautions
    values = noise()
    values[:, 2] += 1.5
    assert "1 sample (S3)" in prepared(values).remarks.cautions[0]
    for method in ("median", "quantile"):
        result = prepared(values, normalise=method)
        assert np.ptp(result.values.mean(axis=0)) < 0.15
        assert not result.remarks.cautions


@pytest.mark.parametrize(
    ("values", "scale", "message"),
    [
        ([[1, 2, NAN], [3, 5, NAN]], "log2", "no values for S3"),
        ([[100, 0, 30], [30, 0, 50]], "counts", "no counts for S2"),
        ([[1, 1], [2, 2]], "log2", "No gene is left"),
        ([[1, 2], [2, 1]], "counts", "min_count"),
    ],
)
def test_a_matrix_with_nothing_to_analyse_is_refused(values, scale, message):
    with pytest.raises(InputError, match=message):
        prepared(values, scale=scale)


@given(
    st.integers(0, 2**32),
    st.sampled_from(["log2", "linear", "counts"]),
    st.sampled_from(["highest", "average"]),
)
def test_the_order_of_rows_changes_no_bit(seed, scale, duplicates):
    rng = np.random.default_rng(seed)
    values = rng.gamma(1, 40, (60, 5))
    values[:20] = rng.permuted(np.tile([10.0, 20, 30, 40, 50], (20, 1)), axis=1)
    values[rng.random(values.shape) < 0.03] = NAN
    names = np.array([f"g{i}" for i in rng.integers(0, 25, 60)])
    first, second = (
        prepared(values[order], names[order].tolist(), scale, duplicates=duplicates)
        for order in (np.arange(60), rng.permutation(60))
    )
    assert first.values.tobytes() == second.values.tobytes()
    assert first.genes.equals(second.genes)
    assert first.remarks == second.remarks
