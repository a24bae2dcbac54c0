import itertools

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.metrics import silhouette_score

from reportgen.analyses.classes.gene_groups import cut_by_silhouette, seed_groups, summarise_groups
from reportgen.parallel import Workers
from reportgen.stats.spearman import spearman_matrix, spearman_p, unit_ranks
from tests.analyses.classes.made import classes_of, listed
from tests.made import make_annotation, make_prepared
from tests.naive import classes as naive


def tied_with_gaps(n_genes, n_samples, gaps):
    rng = np.random.default_rng(n_samples)
    values = (rng.normal(size=(n_genes, n_samples)) + rng.normal(size=n_samples)).round()
    return np.where(rng.random(values.shape) < gaps, np.nan, values)


@pytest.mark.parametrize(("n_samples", "gaps"), [(4, 0.4), (7, 0), (15, 0.2)])
def test_ranks_are_taken_anew_for_each_pair(n_samples, gaps):
    values = tied_with_gaps(20, n_samples, gaps)
    expected = [[naive.spearman(x, y) for x in values] for y in values]
    np.testing.assert_allclose(spearman_matrix(values), expected, atol=1e-6)


def test_threads_change_no_correlation():
    values = tied_with_gaps(600, 8, 0.1)
    np.testing.assert_array_equal(spearman_matrix(values), spearman_matrix(values, Workers(3)))


def test_groups_and_their_summary_match_the_plain_procedure():
    values = tied_with_gaps(50, 7, 0.05)
    correlations = spearman_matrix(values)
    groups = seed_groups(correlations, 0.71)
    assert list(groups) == naive.seed_groups(values, 0.71)
    members = [np.flatnonzero(groups == g) for g in np.flatnonzero(np.bincount(groups) > 1)]
    pairs = [[correlations[pair] for pair in itertools.combinations(m, 2)] for m in members]
    sizes = np.array([len(m) for m in members])
    summary = summarise_groups(correlations, groups)
    assert (summary.groups, summary.genes) == (len(members), sizes.sum())
    assert summary.mean == pytest.approx(np.average([np.mean(p) for p in pairs], weights=sizes))
    spreads = [np.std(p, ddof=1) for p in pairs if len(p) > 1]
    assert summary.sd == pytest.approx(np.average(spreads, weights=sizes[sizes > 2]), rel=1e-5)


def test_the_permutation_p_counts_every_order():
    null = np.array([np.corrcoef(range(6), p)[0, 1] for p in itertools.permutations(range(6))])
    observed = np.unique(null.round(9))
    expected = [np.mean(np.abs(null) >= abs(r) - 1e-6) for r in observed]
    ours = spearman_p(observed.astype(np.float32), np.full(len(observed), 6))
    np.testing.assert_allclose(ours, expected)


@pytest.mark.parametrize(("n_samples", "n_groups"), [(4, 3), (8, 1), (30, 1)])
def test_the_permutation_test_finds_no_group_in_four_samples(n_samples, n_groups):
    values = np.tile(np.arange(float(n_samples)), (3, 1))
    groups = seed_groups(spearman_matrix(values), 0.85, ~np.isnan(values))
    assert groups.max() + 1 == n_groups


def test_the_tree_is_cut_where_scikit_learn_finds_the_widest_silhouette():
    rng = np.random.default_rng(3)
    values = rng.normal(size=(4, 40))[rng.integers(0, 4, 90)] + rng.normal(0, 0.8, (90, 40))
    correlations = spearman_matrix(values)
    distances = squareform(1 - correlations.astype(float), checks=False)
    cuts = hierarchy.cut_tree(hierarchy.linkage(distances, "average"), range(2, 21)).T
    widths = [silhouette_score(squareform(distances), cut, metric="precomputed") for cut in cuts]
    labels, width = cut_by_silhouette(unit_ranks(values), correlations)
    assert width == pytest.approx(max(widths), abs=1e-5)
    assert labels.max() + 1 == 2 + np.argmax(widths) == 4


def test_the_most_significant_gene_is_the_first_seed_unless_identifiers_are_asked_for():
    # The last gene is close to both of the others, which are not close to each other.
    prepared = make_prepared(np.array([[2.0, 1, 3, 4, 5], [1, 2, 3, 5, 4], [1, 2, 3, 4, 5]]))
    annotation = make_annotation(prepared, {"term": [0, 1]})
    comparison = listed(prepared, [2, 1, 0])
    for order, expected in (("significance", [0, 0, 0]), ("identifier", [0, 1, 0])):
        found = classes_of(comparison, prepared, annotation, seed_order=order)
        assert list(found.groups["up"].labels) == expected


def test_a_group_of_many_blocks_is_summarised_over_each_pair_once():
    correlations = spearman_matrix(np.random.default_rng(0).normal(size=(300, 8)))
    groups = np.where(np.arange(300) % 3, 0, np.arange(300) + 1)
    pairs = correlations[np.ix_(groups == 0, groups == 0)][np.tril_indices(200, -1)].astype(float)
    summary = summarise_groups(correlations, groups)
    assert (summary.mean, summary.sd) == pytest.approx((pairs.mean(), pairs.std(ddof=1)), rel=1e-9)
