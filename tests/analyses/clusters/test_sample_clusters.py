import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, homogeneity_score

from reportgen.analyses.clusters.analysis import plan_sample_clusters
from reportgen.analyses.clusters.forel import forel, profile_squares
from reportgen.errors import InputError
from reportgen.parallel import Workers
from reportgen.remarks import Skipped
from reportgen.spec.sample_clusters import SampleClusterOptions
from tests.analyses.clusters.made import (
    CLOUDS,
    QUICK,
    Labelled,
    clusters_of,
    gradient,
    groups,
    labelled_studies,
    repeated,
    samples_of,
    with_factors,
    with_outlier,
)
from tests.made import make_annotation, make_prepared


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.mark.parametrize("sizes", [(6, 6), (5, 5, 5, 5), (40, 15, 6), (8,) * 8, (400, 100, 30)])
def test_planted_groups_are_recovered_claimed_and_stable(rng, sizes):
    made = groups(rng, sizes, nuisance=0.2)
    found = clusters_of(made, **QUICK)
    assert adjusted_rand_score(made.labels, found.cluster) == 1
    assert found.supported
    assert found.stability.min() > 0.75


@pytest.mark.parametrize("kind", CLOUDS)
def test_clouds_without_groups_are_seldom_claimed_and_still_partitioned(kind):
    runs = [
        clusters_of(CLOUDS[kind](np.random.default_rng(seed), 32), seed=seed, **QUICK)
        for seed in range(15)
    ]
    assert sum(found.supported for found in runs) <= 3  # at 5%, more has a chance of 1 in 180
    assert all(found.cluster.nunique() > 1 for found in runs)


def test_the_gaps_refuse_a_gradient_that_the_gaussian_test_would_pass(rng):
    found = clusters_of(CLOUDS["a uniform gradient"](rng, 200), **QUICK)
    assert found.structure.tightness_p_value <= 0.05 < found.structure_p_value


def test_replicates_look_like_groups_only_until_their_subjects_are_named(rng):
    made = repeated(rng, CLOUDS["independent genes"](rng, 6), 6)
    assert clusters_of(Labelled(made.values), **QUICK).supported
    assert not clusters_of(made, **QUICK).supported


def test_groups_of_subjects_are_found_through_their_replicates(rng):
    made = repeated(rng, groups(rng, (8, 8)), 3)
    found = clusters_of(made, **QUICK)
    assert adjusted_rand_score(made.labels, found.cluster) == 1
    assert found.supported


def test_groups_within_subjects_are_found(rng):
    made, treated = repeated(rng, CLOUDS["independent genes"](rng, 8), 2), np.arange(16) % 2
    made.values[:100] += 4 * treated
    found = clusters_of(made, **QUICK)
    assert adjusted_rand_score(treated, found.cluster) == 1
    assert found.supported


def test_a_coarse_split_is_kept_though_its_pairs_of_replicates_cannot_be_tested(rng):
    made = groups(rng, (2,) * 6, shift=5)
    made.values[300:500, :6] += 8
    found = clusters_of(made, **QUICK)
    assert adjusted_rand_score(made.labels // 3, found.cluster) == 1
    assert found.supported


def test_pairs_of_replicates_stay_clusters_where_no_coarser_split_is_distinct(rng):
    made = groups(rng, (2,) * 4, shift=5)
    found = clusters_of(made, **QUICK)
    assert adjusted_rand_score(made.labels, found.cluster) == 1
    assert found.structure is None


def z_scores(values):
    return Labelled((values - values.mean(axis=1, keepdims=True)) / values.std(axis=1)[:, None])


def test_z_scores_give_the_groups_of_the_values_though_few_genes_tell_them_apart():
    for seed in range(5):
        values = np.random.default_rng(seed).normal(0, 0.4, (300, 16))
        values[:12, 8:] += 3
        found = clusters_of(z_scores(values), scale="z", genes=10, **QUICK)
        assert adjusted_rand_score(np.arange(16) // 8, found.cluster) == 1


def test_z_scores_without_groups_are_seldom_claimed():
    studies = (
        cloud(np.random.default_rng(i), 24) for i, cloud in enumerate([*CLOUDS.values()] * 3)
    )
    runs = [
        clusters_of(z_scores(made.values), samples=samples_of(made), scale="z", **QUICK)
        for made in studies
    ]
    assert sum(found.supported for found in runs) <= 4  # at 5%, more has a chance of 1 in 300


def test_an_outlier_is_named_and_joins_its_group(rng):
    made = groups(rng, (15, 15))
    with_outlier(rng, made.values)
    found = clusters_of(made, **QUICK)
    assert np.flatnonzero(found.space.outliers).tolist() == [0]
    assert adjusted_rand_score(made.labels, found.cluster) == 1
    assert found.supported


def test_the_brightness_of_arrays_makes_no_groups(rng):
    made = groups(rng, (10, 10))
    made.values += 3 * (np.arange(20) % 2)
    assert adjusted_rand_score(made.labels, clusters_of(made, **QUICK).cluster) == 1


def test_position_follows_a_gradient_and_orders_the_clusters(rng):
    truth = gradient(rng, 80)
    found = clusters_of(Labelled(with_factors(rng, truth)), **QUICK)
    assert abs(np.corrcoef(truth[:, 0], found.position)[0, 1]) > 0.99
    assert (found.position.min(), found.position.max()) == (0, 1)
    assert found.position.groupby(found.cluster).mean().is_monotonic_increasing
    assert found.cluster.iloc[found.order].is_monotonic_increasing


def test_fine_clusters_are_nested_in_the_clusters(rng):
    found = clusters_of(groups(rng, (50, 30), nuisance=0.3), **QUICK)
    assert found.fine.nunique() > 4
    assert list(found.fine.str.split("-").str[0]) == list(found.cluster)
    assert len(found.fine_centroids) == found.fine.nunique()


def test_clusters_depend_on_neither_the_seed_nor_the_order_of_samples(rng):
    values, order = CLOUDS["a correlated Gaussian cloud"](rng, 70).values, rng.permutation(70)
    first = clusters_of(Labelled(values), **QUICK)
    second = clusters_of(Labelled(values[:, order]), seed=9, **QUICK)
    assert list(first.fine.iloc[order]) == list(second.fine)
    assert second.position.to_numpy() == pytest.approx(first.position.to_numpy()[order])


def test_threads_change_no_number(rng):
    made = CLOUDS["a skewed cloud"](rng, 40)
    one, three = (clusters_of(made, workers=Workers(n), **QUICK) for n in (1, 3))
    assert np.array_equal(one.structure.tightness, three.structure.tightness)
    assert np.array_equal(one.structure.gaps, three.structure.gaps)
    pd.testing.assert_series_equal(one.stability, three.stability, check_exact=True)


def test_markers_discriminant_genes_and_terms_are_the_planted_ones(rng):
    made = groups(rng, (20, 20), shift=3)
    prepared = make_prepared(made.values)
    sets = {f"set {i}": range(50 * i, 50 * i + 50) for i in range(12)}
    found = clusters_of(made, make_annotation(prepared, sets).terms_of(prepared.genes), **QUICK)
    first, genes = found.cluster.iloc[0], found.genes
    own = genes.markers[genes.markers["cluster"] == first]
    assert sorted(own.index[:50]) == list(range(50))
    assert own["log2_difference"].iloc[:50].mean() == pytest.approx(3, abs=0.15)
    assert len(genes.discriminant) > 20
    assert genes.discriminant.index.max() < 100
    assert ((genes.discriminant["higher_in"] == first) == (genes.discriminant.index < 50)).all()
    terms = genes.terms.groupby("list")["term_name"].agg(list)
    assert terms[f"Markers of {first}"] == terms[f"J5: higher in {first}"] == ["set 0"]


@pytest.mark.parametrize("distance", ["euclidean", "correlation"])
def test_the_published_method_is_forel_on_all_genes(rng, distance):
    made = groups(rng, (10, 10, 10), shift=8)
    found = clusters_of(made, method="published", distance=distance, radius_margin=0.1, **QUICK)
    expected = forel(profile_squares(made.values.T, distance), margin=0.1)
    assert expected.max() > 1
    assert adjusted_rand_score(expected, found.cluster) == 1


def test_genes_as_objects_gather_those_that_move_together(rng):
    found = clusters_of(groups(rng, (20, 10, 10), shift=6), gene_clusters=150, **QUICK)
    clusters = found.genes.gene_clusters["gene_cluster"]
    assert homogeneity_score(clusters.index // 50, clusters) == pytest.approx(1)
    assert clusters.isin(["G1", "G2", "G3"]).mean() > 0.8


def test_the_published_method_refuses_too_many_samples():
    plan_sample_clusters(SampleClusterOptions(), 100, 5_000)
    with pytest.raises(InputError, match="up to 2,000 samples"):
        plan_sample_clusters(SampleClusterOptions(method="published"), 100, 2_001)


def test_three_samples_and_identical_profiles_are_skipped(rng):
    copies_and_one = np.repeat(rng.normal(size=(50, 2)), [9, 1], axis=1)
    assert isinstance(clusters_of(Labelled(copies_and_one)), Skipped)
    assert isinstance(clusters_of(groups(rng, (2, 1))), Skipped)
    assert isinstance(clusters_of(Labelled(rng.normal(size=(30, 1)) + rng.normal(size=8))), Skipped)


def test_known_classes_are_recovered_and_the_lineages_claimed(data):
    scores = {}
    for name, made in labelled_studies(data):
        found = clusters_of(made, **QUICK)
        scores[name] = adjusted_rand_score(made.labels, found.cluster)
        assert found.supported or name != "chiaretti"
    assert len(scores) == 9
    assert np.mean(list(scores.values())) >= 0.6  # k-means, in benchmarks/speed_clusters.py
