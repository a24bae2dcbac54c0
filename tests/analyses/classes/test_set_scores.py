"""The parts of the test of terms, each beside a plain twin or an exact answer."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from reportgen.analyses.classes.leading_genes import leading_genes
from reportgen.analyses.classes.random_genes import RandomGenes, stratify
from reportgen.analyses.classes.set_scores import Noise, log_tails, score_sets_alone
from reportgen.analyses.classes.term_scores import sample_scores
from tests.made import make_sets, random_sets
from tests.naive import classes as naive


@given(st.integers(1, 4000), st.integers(0, 2), st.sampled_from([3, 10**6]))
def test_strata_follow_the_properties_and_not_the_order_of_genes(n_genes, n_properties, distinct):
    rng = np.random.default_rng(n_genes)
    properties = rng.integers(distinct, size=(n_genes, n_properties)).astype(float)
    strata, order = stratify(properties), rng.permutation(n_genes)
    assert np.array_equal(stratify(properties[order]), strata[order])
    assert np.bincount(strata).min() >= (min(n_genes, 295) if distinct > 3 else 1)
    if n_properties == 1:
        assert (np.diff(strata[np.argsort(properties[:, 0])]) >= 0).all()


@pytest.mark.parametrize("size", [10, 60, 400])
@pytest.mark.parametrize("p", [0.05, 1e-4, 1e-9])
def test_the_tail_of_random_genes_is_exact_for_two_values(size, p):
    """A fifth of the genes score 1, so a sum is binomial; half a step allows for its lattice."""
    scores, hits = 1.0 * (np.arange(1000) < 200), stats.binom.isf(p, size, 0.2)
    hits = min(hits, size - 2)
    random = RandomGenes.like(make_sets([range(size)], 1000), np.zeros(1000, int))
    total = np.array([hits + 0.5 - 0.2 * size])
    ours = stats.norm.sf(total / np.sqrt(random.tail_variance(scores - 0.2, total)))
    assert np.log(ours[0]) == pytest.approx(stats.binom.logsf(hits, size, 0.2), abs=0.45)


def test_a_few_huge_changes_do_not_make_small_random_sets_significant():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=5000) + np.where(rng.random(5000) < 0.02, rng.gamma(4, 3, 5000), 0)
    sets = make_sets(rng.integers(5000, size=(20_000, 15)), 5000)
    p = np.exp(score_sets_alone(scores, np.empty((5000, 0)), sets).log_p)
    normal = 2 * stats.norm.sf(abs(sets @ stats.zscore(scores)) / np.sqrt(15))
    # 20 are expected, with an SD of 4.5.
    assert 8 <= np.sum(p < 1e-3) <= 32 and np.sum(normal < 1e-3) > 100


@pytest.mark.parametrize("df", [1, 4, 7.5, 80, 220])
def test_the_integral_over_the_noise_matches_quadrature_and_students_t(df):
    sums, ones = np.array([0.3, 2, 6, 15, 30]), np.ones(5)
    alone = Noise(ones, 1e-9 * ones, 1e-9 * ones, ones, df * ones)
    expected = np.log(2) + stats.t.logsf(sums, df)
    np.testing.assert_allclose(log_tails(sums, 1e-9 * ones, alone), expected, atol=0.02)
    both = Noise(ones, ones, 0.8 * ones, 3 * ones, df * ones)
    expected = [naive.two_causes_p(total, 2.5, 0.8, 1, 3, df) for total in sums]
    np.testing.assert_allclose(log_tails(sums, 2.5 * ones, both), np.log(expected), atol=0.02)


@given(st.integers(0, 1000))
def test_leading_genes_match_a_plain_walk(seed):
    rng = np.random.default_rng(seed)
    scores, sets, sides = (
        rng.normal(size=(80, 2)),
        random_sets(rng, 80, 6, (1, 40)),
        rng.integers(4, size=6),
    )
    ours = leading_genes(make_sets(sets, 80), sides, scores)
    for genes, members, side in zip(
        np.split(ours.indices, ours.indptr[1:-1]), sets, sides, strict=True
    ):
        assert genes.tolist() == naive.leading_edge(scores[:, side // 2] * (-1) ** side, members)


@pytest.mark.filterwarnings("ignore:The inplace keyword")  # within GSEApy
def test_leading_genes_are_those_of_gseapy():
    gseapy = pytest.importorskip("gseapy")
    rng, names = np.random.default_rng(1), np.array([f"G{i}" for i in range(500)])
    scores, sets = rng.normal(size=500), random_sets(rng, 500, 12)
    named = {str(i): names[genes].tolist() for i, genes in enumerate(sets)}
    theirs = gseapy.prerank(
        pd.Series(scores, names), named, min_size=1, permutation_num=10, threads=1
    )
    theirs = theirs.res2d.set_index("Term").loc[list(named)]
    ours = leading_genes(make_sets(sets, 500), (theirs["ES"] < 0).to_numpy(int), scores[:, None])
    for genes, expected in zip(
        np.split(ours.indices, ours.indptr[1:-1]), theirs["Lead_genes"], strict=True
    ):
        assert names[genes].tolist() == expected.split(";")


def test_a_samples_score_is_its_mean_z_less_the_backgrounds():
    rng = np.random.default_rng(2)
    values, sets = rng.normal(8, 2, (2500, 7)), random_sets(rng, 2500, 5)
    z, background = stats.zscore(values, axis=1, ddof=1), np.arange(2500) % 3 > 0
    expected = [z[genes].mean(axis=0) - z[background].mean(axis=0) for genes in sets]
    np.testing.assert_allclose(sample_scores(values, make_sets(sets, 2500), background), expected)
