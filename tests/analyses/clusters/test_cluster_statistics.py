import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score
from statsmodels.multivariate.manova import MANOVA

from reportgen.analyses.clusters.discriminant import j5, jackknife_support
from reportgen.analyses.clusters.main_line import main_line
from reportgen.analyses.clusters.partition import merged_levels, silhouettes, smallest_cluster
from reportgen.analyses.clusters.sample_space import Spaces
from reportgen.analyses.clusters.separability import wilks_lambda
from reportgen.analyses.clusters.stability import resample, stability
from reportgen.analyses.clusters.valleys import best_partitions, find_gaps, gap_scores
from reportgen.parallel import SERIAL
from reportgen.stats.components import most_variable, principal_components
from tests.analyses.clusters.made import with_factors
from tests.naive import clusters as naive


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("shape", [(50, 12), (12, 50)])
def test_components_equal_scikit_learn_in_any_order_of_samples(rng, shape):
    matrix, order = rng.normal(size=shape), rng.permutation(shape[1])
    found, reference = principal_components(matrix, 4), PCA(4, svd_solver="full")
    assert found.scores == pytest.approx(reference.fit_transform(matrix.T))
    assert found.shares == pytest.approx(reference.explained_variance_ratio_)
    assert principal_components(matrix[:, order], 4).scores == pytest.approx(found.scores[order])


def test_components_beyond_the_rank_are_zero(rng):
    found = principal_components(rng.normal(size=(20, 3)), 5)
    assert found.shares[:2].sum() == pytest.approx(1)
    assert not found.scores[:, 2:].any()
    assert not principal_components(np.ones((20, 3)), 2).scores.any()


def test_ties_among_variable_rows_go_to_the_earlier():
    assert most_variable(np.array([[0, 1], [0, 2], [0, 1], [0, 9]]), 3).tolist() == [0, 1, 3]


@pytest.mark.parametrize("n", [30, 700])
def test_the_components_used_are_the_planted_ones(rng, n):
    values = with_factors(rng, rng.normal(size=(n, 3))) + rng.normal(0, 2, n)
    assert Spaces(values, n_genes=5_000, most_components=10).of(np.arange(n)).n_used in (3, 4)


def squares_within(points, labels):
    return sum(points[labels == c].var(axis=0).sum() * np.sum(labels == c) for c in set(labels))


def levels_of(points, most):
    found = merged_levels(points[None], most)
    return found.labels[0, np.isfinite(found.explained[0])]


def widths_of(points, subjects, most):
    (widths,) = silhouettes(points[None], subjects[None], merged_levels(points[None], most))
    return widths[np.isfinite(widths)]


def gap_score(left, right):
    return gap_scores(
        *(np.pad(x, (0, 99 - len(x)), constant_values=np.nan)[None] for x in (left, right))
    )[0]


def test_the_space_of_some_samples_is_that_of_a_study_of_them_alone(rng):
    values, some = with_factors(rng, rng.normal(size=(40, 2))), np.arange(5, 30)
    within = Spaces(values, n_genes=100, most_components=5).of(some)
    level = values[:, some] - values[:, some].mean(axis=0)
    expected = principal_components(level[most_variable(level, 100)], 2).scores
    assert within.scores[:, :2] == pytest.approx(expected)


def test_a_stack_of_clouds_is_partitioned_as_each_is_alone(rng):
    clouds, subjects = rng.normal(size=(12, 45, 3)) ** 3, np.arange(45) // 2
    for cloud, found in zip(clouds, best_partitions(clouds, subjects, 8), strict=True):
        (alone,) = best_partitions(cloud[None], subjects, 8)
        assert list(found.labels) == list(alone.labels)
        assert [gap.score for gap in found.gaps] == pytest.approx([g.score for g in alone.gaps])


@pytest.mark.parametrize("n", [70, 300])  # the second fills several windows of points
def test_no_single_move_improves_a_level(rng, n):
    points = rng.normal(size=(n, 3))
    explained = merged_levels(points[None], 5).explained[0]
    for labels in levels_of(points, 5):
        least = squares_within(points, labels)
        assert least + explained[labels.max() - 1] == pytest.approx(n * points.var(axis=0).sum())
        for point, cluster in itertools.product(range(n), range(labels.max() + 1)):
            moved = np.where(np.arange(n) == point, cluster, labels)
            assert squares_within(points, moved) >= least - 1e-9


@given(arrays(float, st.tuples(st.integers(2, 40), st.integers(1, 3)), elements=st.integers(0, 3)))
def test_levels_are_partitions_however_many_points_coincide(points):
    levels = levels_of(points, 6)
    if not len(levels):
        assert not np.ptp(points[:, 0])
        return
    counts = levels.max(axis=1) + 1
    assert (np.diff(counts) > 0).all()
    assert counts[-1] <= 6
    assert counts[0] == 2
    for labels, k in zip(levels, counts, strict=True):
        assert np.bincount(labels).min() >= (smallest_cluster(len(points)) if k > 2 else 1)


def test_silhouettes_equal_scikit_learn(rng):
    points = rng.normal(size=(60, 4))
    expected = [silhouette_score(points, labels) for labels in levels_of(points, 6)]
    assert len(expected) > 2
    assert widths_of(points, np.arange(60), 6) == pytest.approx(expected)


def test_repeating_every_subject_changes_no_silhouette(rng):
    points = rng.normal(size=(20, 2))
    copies = np.repeat(points, 3, axis=0)
    expected = [silhouette_score(points, labels[::3]) for labels in levels_of(copies, 3)]
    assert widths_of(copies, np.repeat(np.arange(20), 3), 3) == pytest.approx(expected)


def test_clear_subgroups_are_kept_though_two_clusters_score_nearly_as_well(rng):
    centres = np.array([[0, 0], [0, 10], [29, 0], [29, 10]])
    points = np.repeat(centres, 25, axis=0) + rng.normal(size=(100, 2))
    widths = widths_of(points, np.arange(100), 10)
    assert 0.95 * widths.max() < widths[0] < widths.max()
    assert (
        np.bincount(best_partitions(points[None], np.arange(100), 10)[0].labels).tolist()
        == [25] * 4
    )


@pytest.mark.parametrize("sizes", [(4, 4), (6, 30), (41, 17)])
def test_the_gap_score_equals_its_plain_twin(rng, sizes):
    values = np.sort(np.append(rng.normal(0, 1, sizes[0]), rng.normal(6, 1, sizes[1])))
    sides = np.split(values, sizes[:1])
    assert gap_score(*sides) > 0
    # The fast form widens each interval by a millionth of the range, against ties.
    assert gap_score(*sides) == pytest.approx(naive.gap_score(*sides), rel=1e-4)


def test_a_long_tail_and_two_strays_are_no_gap():
    tail = -np.log(np.linspace(1, 0.01, 60))
    assert gap_score(tail[:50], tail[50:]) == 0
    points, labels = np.append(tail, [50, 50.1])[None, :, None], np.arange(62)[None] // 60
    ((gap,),) = find_gaps(points, labels, np.arange(62)[None])
    assert (gap.score, gap.testable) == (0, False)


def test_stability_is_the_mean_jaccard_index(rng):
    labels, subjects = np.repeat([0, 1], 50), np.arange(100)

    def after(recluster, **options):
        return stability(
            labels, resample(subjects, recluster, n=200, rng=rng, workers=SERIAL), **options
        )

    assert after(lambda rows: 1 - labels[rows]).tolist() == [1, 1]
    assert after(lambda rows: 0 * rows) == pytest.approx([0.5, 0.5], abs=0.01)
    assert after(lambda rows: rows // 25) == pytest.approx([0.53, 0.53], abs=0.02)
    assert after(lambda rows: rows // 25, in_parts=True).tolist() == [1, 1]
    assert after(lambda rows: rows % 4, in_parts=True).max() < 0.5


def test_resamples_take_whole_subjects(rng):
    subjects = np.repeat(np.arange(10), np.arange(1, 11))
    resamples = resample(subjects, lambda rows: rows, n=20, rng=rng, workers=SERIAL)
    assert len(resamples) == 20
    for labels in resamples:
        kept = np.flatnonzero(labels >= 0)
        assert list(labels[kept]) == list(kept)
        assert len(set(subjects[kept])) == 8
        assert not set(subjects[kept]) & set(subjects[labels < 0])


def test_position_is_the_length_along_an_arch():
    along = np.linspace(-1, 1, 400)
    points = np.column_stack([along, 0.35 * along**2])
    lengths = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    line = main_line(points, np.arange(400) // 20, np.ones(400, bool))
    assert line.position == pytest.approx(lengths / lengths[-1], abs=1e-3)


def test_wilks_lambda_equals_statsmodels(rng):
    labels = np.arange(30) % 3
    points = rng.normal(size=(30, 3)) + labels[:, None]
    table = pd.DataFrame(points, columns=list("xyz")).assign(g=labels.astype(str))
    reference = MANOVA.from_formula("x + y + z ~ g", table).mv_test().results["g"]["stat"]
    assert wilks_lambda(points, labels) == pytest.approx(reference.loc["Wilks' lambda", "Value"])


def test_the_halves_of_a_gradient_are_separated_by_the_root_of_twelve():
    points, halves = np.linspace(0, 1, 2000)[:, None] * [3, 4], np.arange(2000) // 1000
    ((gap,),) = find_gaps(points[None], halves[None], np.arange(2000)[None])
    assert gap.separation == pytest.approx(12**0.5, rel=1e-3)


def test_j5_and_its_support_equal_leaving_out_every_pair(rng):
    low, high = rng.normal(size=(2, 40, 5))
    scores = naive.j5(low, high)
    assert j5(high.mean(axis=1) - low.mean(axis=1)) == pytest.approx(scores)
    stays = [
        np.sign(scores) * naive.j5(np.delete(low, a, 1), np.delete(high, b, 1)) >= 1.5
        for a, b in itertools.product(range(5), repeat=2)
    ]
    sides = np.arange(10) < 5, np.arange(10) >= 5
    support = jackknife_support(
        np.hstack([low, high]), *sides, least=1.5, left_out=4, n=10_000, rng=rng
    )
    assert support == pytest.approx(np.mean(stays, axis=0), abs=0.02)  # 4 standard errors
