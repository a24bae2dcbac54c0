import subprocess
from contextlib import suppress
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata

from reportgen.errors import InputError
from reportgen.prepare.normalisation import equalise_quantiles
from reportgen.prepare.tmm import _is_central, tmm_factors
from reportgen.readers.expression.scale import settle_scale
from reportgen.readers.expression.scale_conversion import convert
from reportgen.spec.expression import Normalisation
from reportgen.study import Scale
from tests.prepare.made import noise, prepared

NAN = np.nan


def simulated_counts(depth):
    rng = np.random.default_rng(2)
    means = depth * rng.lognormal(0, 2, (3000, 1)) * rng.uniform(0.3, 3, 8)
    means[:200, :4] *= 8
    return pd.DataFrame(rng.poisson(rng.gamma(5, means / 5))).rename("g{:05}".format)


def assert_agrees_with_edger(counts, rscript, folder, **options):
    ours = prepared(counts.to_numpy(), list(counts.index), "counts", min_count=10, **options)
    counts.to_csv(folder / "counts.csv")
    (folder / "genes.txt").write_text("\n".join(ours.genes["gene"]) + "\n")
    script = Path(__file__).parents[1] / "reference/edger.R"
    command = [rscript, script, "counts.csv", "3", "genes.txt", "out.csv"]
    kept = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    scaled = counts * (counts.sum().median() / counts.sum())
    in_two = counts.index[(scaled >= 10 * 1.5**0.5).sum(axis=1) >= 2]
    assert set(ours.genes["gene"]) == {*kept.stdout.split(), *in_two}
    expected = pd.read_csv(folder / "out.csv", index_col=0)
    assert_array_equal(ours.counts(), counts.loc[ours.genes["gene"]])
    assert_allclose(ours.values, expected, atol=1e-9)  # R writes 15 digits
    assert_array_equal(ours.library_sizes, counts.sum())


@pytest.mark.parametrize("depth", [1, 100])
def test_tmm_alone_agrees_with_edger(rscript, tmp_path, depth):
    assert_agrees_with_edger(simulated_counts(depth), rscript, tmp_path, normalise="none")


def test_airway_agrees_with_edger(rscript, tmp_path, data):
    counts = pd.read_csv(data / "airway/counts.csv.gz", index_col=0)
    assert_agrees_with_edger(counts, rscript, tmp_path)


def test_quantiles_agree_with_limma_with_ties_and_missing_values(rscript, tmp_path):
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


def test_constant_zero_and_often_missing_genes_are_dropped_and_other_values_filled():
    rows = [[1, 2, 6, NAN], [0, 0, 0, 0], [3, 3, 3, NAN], [1, 2, NAN, NAN]]
    result = prepared(rows, max_missing=0.3)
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


def test_every_row_is_analysed_or_dropped_with_a_reason():
    rows = [
        [50, 60, 70, 90],
        [5, 6, 7, 8],
        [0, 0, 0, 0],
        [0, 1, 0, 0],
        [9, 8, 9, 7],
        [90, 9, 70, 60],
    ]
    result = prepared(rows, [*"AABC", "", "D"], "counts", ids=[*"123456"], min_count=10)
    assert result.genes["gene_id"].tolist() == ["1", "6"]
    assert dict(result.dropped[["gene_id", "reason"]].to_numpy()) == {
        "2": "another row stands for its gene",
        "3": "zero in every sample",
        "4": "too few reads",
        "5": "no gene of its own",
    }


@pytest.mark.parametrize(("n_samples", "group"), [(6, 2), (12, 2), (60, 3), (200, 4)])
@pytest.mark.parametrize("scale", ["counts", "linear"])
def test_a_gene_expressed_in_one_small_group_is_kept_but_not_in_one_sample(n_samples, group, scale):
    values = np.random.default_rng(0).poisson(2 ** (noise(200, n_samples) - 3)).astype(float)
    values[:30] = values[-40:, ::2] = 0
    values[0, :group], values[1, 0], values[2, :2] = 150, 5000, 3
    kept = prepared(values, scale=scale).genes["gene"].tolist()
    assert kept[:2] == ["g00000", "g00030"]


def test_the_count_filter_suits_a_shallow_study_unless_it_is_set():
    counts = np.random.default_rng(0).poisson(1.0, (200, 24))
    counts[:5] += 60
    assert len(prepared(counts, scale="counts").genes) > 120
    assert len(prepared(counts, scale="counts", min_count=10).genes) == 5


def test_a_gene_seen_in_one_group_only_is_kept_among_amounts_and_not_among_ratios():
    values = noise(50, 12)
    values[0, :8] = values[1, :10] = NAN
    amounts = prepared(values)
    assert amounts.missing_is_unseen
    assert amounts.genes["gene"][amounts.often_missing].tolist() == ["g00000"]
    assert amounts.dropped[["gene", "reason"]].to_numpy().tolist() == [
        ["g00001", "seen in fewer than 3 samples"]
    ]
    assert len(prepared(values - np.nanmean(values, axis=1, keepdims=True)).genes) == 48
    assert len(prepared(values, max_missing=0.3).genes) == 48


@pytest.mark.parametrize(
    ("values", "scale", "message"),
    [
        ([[1, 2, NAN], [3, 5, NAN]], "log2", "no values for S3"),
        ([[100, 0, 30], [30, 0, 50]], "counts", "no counts for S2"),
        ([[1, 1], [2, 2]], "log2", "No gene is left"),
        ([[0.1, 0.2], [0.2, 0.1]], "counts", "min_count"),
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


@settings(max_examples=300)
@given(st.integers(0, 2**32))
def test_any_numbers_are_prepared_or_refused_clearly(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([1, 3, 12, 40]), rng.choice([3, 4, 9])
    values = rng.normal(rng.choice([0, 8, 26]), rng.choice([0, 0.3, 2]), shape)
    values += rng.normal(0, rng.choice([0, 1]), shape[1])
    values = (2**values if rng.random() < 0.4 else values).round(rng.choice([0, 3]))
    for code in rng.choice([NAN, 0, -np.inf, 40, 999], rng.integers(3)):
        values[rng.random(shape) < rng.choice([0.05, 0.6])] = code
    declared = rng.choice([None, None, *get_args(Scale)])
    groups = [None, rng.choice(["a", "b"], shape[1]), rng.integers(0, 3, shape[1])][rng.integers(3)]
    normalise = rng.choice(["auto", "auto", *get_args(Normalisation)])
    with suppress(InputError):
        scale, _ = settle_scale(values, declared, from_array=False, file="m", key="a.scale")
        read = convert(values, scale, log_base=None, raw=True)
        result = prepared(read.values, scale=read.scale, groups=groups, normalise=str(normalise))
        assert np.isfinite(result.filled).all()
        assert len(result.genes) + len(result.dropped) == shape[0]
