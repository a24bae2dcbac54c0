from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError
from scipy import stats

from reportgen.remarks import Skipped
from reportgen.spec.coherence import CoherenceOptions
from tests.analyses.coherence.made import Made, planted
from tests.made import factor_values, make_prepared, random_sets
from tests.naive import coherence as naive


@pytest.mark.parametrize("samples", [3, 25])
def test_medians_sds_and_gene_correlations_equal_the_plain_ones(samples):
    rng = np.random.default_rng(0)
    values = factor_values(rng, 800, samples)
    sets = [*random_sets(rng, 800, 40, (2, 8)), *random_sets(rng, 800, 8, (8, 500))]
    coherence = Made(values, sets).score(min_size=2, random_sets=100)
    for row, genes in enumerate(sets):
        term, pairs = coherence.table.loc[row], naive.pair_correlations(values, genes)
        sd = pairs.std(ddof=1) if len(pairs) > 1 else np.nan
        # Correlations are held in single precision.
        assert term["median_correlation"] == pytest.approx(np.median(pairs), abs=1e-6)
        assert term["sd_correlation"] == pytest.approx(sd, abs=1e-6, nan_ok=True)
        to_term = coherence.members[[row]].toarray()[0, genes]
        assert to_term == pytest.approx(naive.correlations_to_term(values, genes), abs=1e-6)


def test_indices_agree_with_a_plain_null_within_monte_carlo_error():
    rng = np.random.default_rng(1)
    values = factor_values(rng, 900, 20)
    sets = [genes for size in (2, 15, 70) for genes in random_sets(rng, 900, 15, (size, size + 1))]
    table = Made(values, sets).score(min_size=2, method="published").table
    for size, terms in table.groupby("size"):
        null = naive.random_medians(values, size, 4000, rng)
        expected = 100 * (null < terms["median_correlation"].to_numpy()[:, None]).mean(axis=1)
        error = np.sqrt((expected + 0.1) * (100.1 - expected) * (1 / 4000 + 1 / 10_000))
        assert (abs(terms["coherence_index"] - expected) < 3.5 * error).all()


@pytest.mark.parametrize("method", ["default", "published"])
@pytest.mark.parametrize("sizes", [(2, 10), (10, 60), (150, 260)])
def test_the_index_of_random_sets_is_uniform(sizes, method):
    rng = np.random.default_rng(2)
    study = Made(factor_values(rng, 2000, 16), random_sets(rng, 2000, 1000, sizes))
    table = study.score(min_size=2, method=method).table
    assert stats.kstest(table["coherence_index"] / 100, "uniform").pvalue > 0.01
    assert not table["significant"].any()


def by_level(rng):
    """Return 4,000 genes of rising level, in which the stronger follow two factors more."""
    level = np.linspace(0, 1, 4000)[:, None]
    loadings = level * rng.normal([0.8, 0], [0.4, 0.8], (4000, 2))
    values = loadings @ rng.normal(size=(2, 30)) + rng.normal(size=(4000, 30))
    return values - values.mean(axis=1, keepdims=True) + 4 + 8 * level


def leaning_sets(rng, n, sizes):
    """Return random sets, each leaning to high or to low levels."""
    chances = np.exp(rng.uniform(-4, 4, (n, 1)) * np.linspace(0, 1, 4000))
    return [
        np.sort(rng.choice(4000, rng.integers(*sizes), replace=False, p=p / p.sum()))
        for p in chances
    ]


def test_matched_indices_agree_with_drawing_within_each_level():
    rng = np.random.default_rng(8)
    values = by_level(rng)
    sets = [*leaning_sets(rng, 8, (10, 60)), *leaning_sets(rng, 3, (160, 220))]
    table = Made(values, sets).score().table
    for genes, term in zip(sets, table.itertuples(), strict=True):
        levels = np.tile(np.arange(4000).reshape(20, 200), (400, 1, 1))
        drawn = rng.permuted(levels, axis=2).reshape(400, -1)[:, genes]
        null = naive.set_medians(values, drawn)
        # 400 draws leave the plain index uncertain by 2.5 points.
        assert term.coherence_index == pytest.approx(
            100 * np.mean(null < term.median_correlation), abs=8
        )
        assert term.random_median_correlation == pytest.approx(
            np.median(null), abs=0.3 * null.std()
        )


def test_sets_that_only_share_a_level_are_coherent_only_by_the_published_method():
    rng = np.random.default_rng(9)
    values, sets = by_level(rng), leaning_sets(rng, 600, (10, 250))
    values[3000:3040] += rng.normal(size=30) * 1.2
    study = Made(values, [np.arange(3000, 3040), *sets])
    matched, published = study.score().table, study.score(method="published").table
    assert np.flatnonzero(matched["significant"]).tolist() in ([], [0])
    assert matched["coherence_index"][0] == 100
    assert 0.025 < matched["coherent"].mean() < 0.075
    assert published["significant"].mean() > 0.25


def test_tied_levels_that_leave_a_bin_with_one_gene_give_finite_indices():
    rng = np.random.default_rng(10)
    half = rng.integers(-9, 10, (4200, 5))
    values = np.c_[half, -half] + np.maximum(np.arange(4200) - 418.0, 0)[:, None]
    table = Made(values, random_sets(rng, 4200, 200)).score(random_sets=1000).table
    assert stats.kstest(table["coherence_index"] / 100, "uniform").pvalue > 0.01


def test_z_scores_are_not_matched_by_level():
    study, _ = planted()
    assert study.score(random_sets=100).n_levels == 5
    study.prepared = replace(study.prepared, scale="z")
    assert study.score(random_sets=100).n_levels == 1


def test_planted_terms_are_coherent_and_their_opposed_genes_are_found():
    coherence = planted()[0].score()
    assert coherence.table["significant"][:2].all()
    assert coherence.index_by_term["Sets", "T0001"] == 100
    assert coherence.table["p_value"][1] == 1 / 10_001
    assert np.flatnonzero(coherence.members[[1]].toarray() < 0).tolist() == [55, 56, 57, 58, 59]


def test_a_reference_supplies_the_correlations_over_the_genes_it_shares():
    source, _ = planted()
    study = Made(np.random.default_rng(3).normal(size=(1000, 2)), source.sets)
    shared = np.arange(5, 900)
    coherence = study.score(reference=make_prepared(source.values[shared], shared))
    first = coherence.table.loc[0]
    expected = np.median(naive.pair_correlations(source.values, np.arange(5, 30)))
    assert first["median_correlation"] == pytest.approx(expected, abs=1e-6)
    assert (first["size"], coherence.background_size) == (25, 895)


def test_random_sets_come_from_annotated_genes_unless_all_are_asked_for():
    rng = np.random.default_rng(4)
    values = rng.normal(size=(1000, 30))
    values[:400] += rng.normal(size=30)
    study = Made(values, random_sets(rng, 400, 200), gene_sets_only=False)
    assert study.score().table["coherent"].mean() < 0.1
    assert study.score(background="all").table["coherent"].mean() > 0.9


def test_identical_genes_tie_with_random_sets_of_identical_genes():
    rng = np.random.default_rng(5)
    values = rng.normal(size=(400, 10))
    values[:200] = values[0]
    table = Made(values, [np.arange(2)]).score(min_size=2).table
    assert table["p_value"][0] == pytest.approx(0.25, abs=0.02)


def test_constant_genes_are_left_out():
    values = np.random.default_rng(6).normal(size=(200, 10))
    values[:3] = 7.1
    coherence = Made(values, [np.arange(20)]).score()
    assert (coherence.table["size"][0], coherence.background_size) == (17, 197)


@pytest.mark.parametrize(
    ("samples", "size", "words"),
    [(2, 20, "at least 3 samples"), (8, 5, "No term has from 10"), (8, 49, "nearly all")],
)
def test_a_study_that_cannot_be_scored_says_why(samples, size, words):
    result = Made(np.random.default_rng(7).normal(size=(50, samples)), [np.arange(size)]).score()
    assert isinstance(result, Skipped)
    assert words in result.reason


@pytest.mark.parametrize(
    ("keys", "words"),
    [({"min_size": 600}, "above `max_size`"), ({"reference_scale": "log2"}, "as `reference`")],
)
def test_keys_that_contradict_each_other_are_refused(keys, words):
    with pytest.raises(ValidationError, match=words):
        CoherenceOptions(**keys)
