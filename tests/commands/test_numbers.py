"""One experiment, saved as each kind of number, gives one answer."""

import anndata
import numpy as np
import pandas as pd
import pytest

from tests.made import load
from tests.readers.made import refusal
from tests.studies import SPEC, write_study

TREATED = np.arange(8) >= 4
DEPTHS = np.array([1, 0.9, 1.1, 1, 2, 1.8, 2.2, 2])
rng = np.random.default_rng(0)
LOGS = rng.normal(6, 2, (400, 1)) + rng.normal(0, 0.15, (400, 8))
LOGS[:20] = 8 + 2 * TREATED + rng.normal(0, 0.15, (20, 8))
COUNTS = rng.poisson(2**LOGS * DEPTHS).astype(float)
COUNTS[-10:] = 0
UNSEEN = rng.random(LOGS.shape) < 0.04
UNSEEN[20] = ~TREATED
INTENSITIES = np.where(UNSEEN, 0, (2 ** (LOGS + 18)).round(-3))


def prepare_file(folder, values, keys=""):
    names = [f"S{i}" for i in range(8)]
    genes = pd.Index([f"G{i:03}" for i in range(len(values))], name="gene")
    pd.DataFrame(values, genes, names).to_csv(folder / "m.csv", float_format="%.4f")
    groups = {"sample": names, "group": np.where(TREATED, "b", "a")}
    pd.DataFrame(groups).to_csv(folder / "s.csv", index=False)
    (folder / "spec.toml").write_text(
        f'[expression]\nfile = "m.csv"\n{keys}\n[samples]\nfile = "s.csv"\n'
        '[[comparison]]\nname = "b"\nvariable = "group"\ncase = "b"\ncontrol = "a"\n'
    )
    return load(folder / "spec.toml").prepared


def assert_finds_the_twenty(prepared):
    table = pd.DataFrame(prepared.values, prepared.genes["gene"])
    changes = (table.loc[:, TREATED].mean(axis=1) - table.loc[:, ~TREATED].mean(axis=1)).dropna()
    assert changes[:"G019"].mean() == pytest.approx(2, abs=0.1)
    assert changes["G020":].median() == pytest.approx(0, abs=0.06)


@pytest.mark.parametrize(
    "values",
    [
        COUNTS * rng.lognormal(0, 0.03, COUNTS.shape),
        np.log2(COUNTS + 1),
        np.log1p(COUNTS),
        np.log10(COUNTS + 0.5),
    ],
)
def test_scaled_and_logged_counts_are_counts(tmp_path, values):
    prepared = prepare_file(tmp_path, values)
    assert prepared.scale == "counts"
    assert_finds_the_twenty(prepared)


@pytest.mark.parametrize(
    ("values", "keys"),
    [
        (INTENSITIES, ""),
        (INTENSITIES / 3e4, ""),
        (np.log2(INTENSITIES + 1), 'scale = "log2"'),
        (np.where(UNSEEN, np.nan, LOGS + 18), 'scale = "log2"'),
        (np.where(UNSEEN, 40, 33 - LOGS), 'scale = "ct"'),
        (np.where(UNSEEN, 999, 33 - LOGS), 'scale = "ct"'),
    ],
)
def test_what_was_not_seen_is_missing_and_its_gene_is_kept(tmp_path, values, keys):
    prepared = prepare_file(tmp_path, values, keys)
    assert prepared.missing_is_unseen
    assert np.array_equal(np.isnan(prepared.values), UNSEEN)
    assert_finds_the_twenty(prepared)


@pytest.mark.parametrize("failed", [0, 40, 999, np.nan])
def test_values_that_may_be_ct_are_a_question(tmp_path, failed):
    message = refusal(prepare_file, tmp_path, np.where(UNSEEN, failed, 33 - LOGS))
    assert 'scale = "ct"' in message
    assert 'scale = "log2"' in message


@pytest.mark.parametrize("ddof", [0, 1])
def test_z_scores_are_known_and_left_as_they_are(tmp_path, ddof):
    scores = (LOGS - LOGS.mean(axis=1, keepdims=True)) / LOGS.std(axis=1, ddof=ddof, keepdims=True)
    prepared = prepare_file(tmp_path, scores)
    assert prepared.standardised
    assert prepared.values == pytest.approx(scores, abs=1e-4)


def test_z_scores_against_other_samples_are_a_question(tmp_path):
    assert 'scale = "z"' in refusal(
        prepare_file, tmp_path, np.random.default_rng(0).normal(size=(400, 8))
    )


def test_a_reference_for_coherence_is_normalised_and_its_cautions_are_kept(tmp_path):
    spec = write_study(tmp_path, spec=f'{SPEC}[coherence]\nreference = "reference.tsv"\n')
    reference = pd.read_csv(tmp_path / "expression.tsv", sep="\t", index_col=0)
    reference += np.linspace(0, 2, 24)
    reference.iloc[200:, 0] = np.nan
    reference.to_csv(tmp_path / "reference.tsv", sep="\t")
    plan = load(spec)
    assert np.ptp(plan.reference.values[200:, 1:].mean(axis=0)) < 0.2
    (caution,) = plan.study.remarks.cautions
    assert "reference.tsv" in caution
    assert "missing in S01" in caution


def test_a_gene_that_is_minus_infinity_in_every_control_is_higher_in_the_cases(tmp_path):
    counts = COUNTS.copy()
    counts[20] = 500 * TREATED
    with np.errstate(divide="ignore"):
        prepared = prepare_file(tmp_path, np.log2(1e6 * counts / counts.sum(axis=0)))
    (row,) = prepared.values[prepared.genes["gene"] == "G020"]
    assert row[TREATED].min() > row[~TREATED].max() + 3


def test_a_floor_in_the_spec_stands_for_the_zeros_of_intensities(tmp_path):
    prepared = prepare_file(tmp_path, INTENSITIES, "floor = 1024")
    assert (prepared.values[UNSEEN] == 10).all()


def test_the_natural_log_that_scanpy_records_becomes_log2(tmp_path):
    amounts = 2 ** (LOGS - 7)
    obs, var = (
        pd.DataFrame(index=pd.Index([f"{letter}{i:03}" for i in range(n)], dtype=object))
        for letter, n in (("S", 8), ("G", 400))
    )
    saved = anndata.AnnData(np.log1p(amounts.T), obs=obs, var=var, uns={"log1p": {"base": None}})
    saved.write_h5ad(tmp_path / "m.h5ad")
    (tmp_path / "spec.toml").write_text('[expression]\nfile = "m.h5ad"\n')
    prepared = load(tmp_path / "spec.toml").prepared
    assert prepared.values == pytest.approx(np.log2(amounts + 1))
    assert "natural logs" in prepared.methods
