import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from benchmarks.studies import sample_study
from reportgen.analyses.clusters.analysis import cluster_samples
from reportgen.analyses.clusters.stability import STABLE
from reportgen.parallel import SERIAL, Workers
from tests.analyses.clusters.made import CLOUDS, QUICK, clusters_of, groups, two_groups


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def test_a_subgroup_that_the_large_split_hides_is_found_with_its_markers(rng):
    inner = groups(rng, (24, 8), shift=3)
    made = two_groups(rng, inner, groups(rng, (20,)))
    found = clusters_of(made, **QUICK)
    parent = found.cluster.iloc[0]
    assert adjusted_rand_score(made.labels, found.cluster) == 1
    assert list(found.subgroup[:32]) == [f"{parent}.1"] * 24 + [f"{parent}.2"] * 8
    assert list(found.subgroup[32:]) == list(found.cluster[32:])
    markers = found.genes.subgroup_markers
    assert sorted(markers.index[markers["cluster"] == f"{parent}.2"][:50]) == list(range(50, 100))
    assert found.subgroup.iloc[found.order].is_monotonic_increasing
    assert found.targets[f"subgroups of {parent}"].count() == 32


def test_subgroups_are_searched_in_their_turn(rng):
    inner = groups(rng, (16, 10, 12), shift=2.5)
    inner.values[300:, 26:] += rng.choice([-4, 4], (300, 1))
    found = clusters_of(two_groups(rng, inner, groups(rng, (12,))), genes=200, **QUICK)
    assert adjusted_rand_score(inner.labels, found.subgroup[:38]) == 1
    assert [name[2:] for name in found.subgroup.iloc[[0, 16, 26]]] == [".1.1", ".1.2", ".2"]
    assert all(split.stability.min() >= STABLE for split in found.splits)


def test_only_the_clear_gap_in_a_cluster_parts_subgroups(rng):
    inner = groups(rng, (50, 12), shift=4)
    inner.values[200:400, :50] += np.linspace(-3, 3, 50) * rng.choice([-1, 1], (200, 1))
    found = clusters_of(two_groups(rng, inner, groups(rng, (20,))), **QUICK)
    assert adjusted_rand_score(inner.labels, found.subgroup[:62]) == 1


def test_a_group_pays_for_its_small_share_of_the_study(rng):
    found = clusters_of(two_groups(rng, groups(rng, (5, 5), 4), groups(rng, (90,))), **QUICK)
    (split,) = found.splits
    assert 0.04 < split.adjusted_p_value <= 0.05  # 200 clouds were drawn, and not 39


def test_two_groups_that_each_hold_one_cloud_are_seldom_split():
    runs = []
    for seed, cloud in enumerate([*CLOUDS.values()] * 3):
        rng = np.random.default_rng(seed)
        runs.append(
            clusters_of(two_groups(rng, cloud(rng, 32), cloud(rng, 24)), seed=seed, **QUICK)
        )
    assert all(found.supported for found in runs)
    assert sum(bool(found.splits) for found in runs) <= 4  # at 5%, more has a chance of 1 in 300


def test_threads_change_no_subgroup(rng):
    made = two_groups(rng, groups(rng, (50, 20), nuisance=0.3), groups(rng, (20,)))
    (one,), (three,) = (clusters_of(made, workers=Workers(n), **QUICK).splits for n in (1, 3))
    assert one.adjusted_p_value == three.adjusted_p_value
    assert np.array_equal(one.stability, three.stability)


def test_the_sample_study_has_its_all1_af4_subgroup():
    plan = sample_study()
    samples, options = plan.study.samples, plan.spec.sample_clusters
    rng = np.random.default_rng(0)
    found = cluster_samples(plan.prepared, None, options, samples=samples, rng=rng, workers=SERIAL)
    counts = pd.crosstab(found.subgroup.array, samples.table["fusion"].array == "ALL1/AF4")
    assert counts.to_numpy().tolist() == [[84, 0], [1, 10], [33, 0]]
