import numpy as np
import pytest

from reportgen.analyses.clusters.forel import forel, profile_squares
from tests.naive import clusters as naive


def as_lists(labels):
    return [np.flatnonzero(labels == label).tolist() for label in range(labels.max() + 1)]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"recompute_range": False},
        {"margin": 0.0, "n_radii": 5},
        {"margin": 0.35, "n_radii": 1},
        {"min_fitness": 0.3},
    ],
)
def test_forel_equals_its_plain_twin(seed, options):
    rng = np.random.default_rng(seed)
    n, axes = rng.integers(2, 22), (1, 2, 3, 5, 10, 40)[seed]
    points = rng.normal(size=(n, axes)) * rng.uniform(0.3, 1.5, (n, 1))
    points += 3 * rng.integers(0, 3, (n, 1))
    found = forel(profile_squares(points, "euclidean"), **options)
    assert as_lists(found) == naive.forel(points, **options)


def test_correlation_distance_is_forel_on_standardised_profiles():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(16, 4))
    squares = profile_squares(points * rng.uniform(1, 9, (16, 1)) + 5, "correlation")
    assert squares == pytest.approx(2 * (1 - np.corrcoef(points)), abs=1e-12)
    standardised = (points.T - points.mean(axis=1)) / points.std(axis=1)
    assert as_lists(forel(squares)) == naive.forel(standardised.T)


def test_the_yolk_and_the_white_part_only_when_the_range_is_recomputed():
    rng = np.random.default_rng(0)
    egg = np.vstack([rng.normal(0, 1, (25, 2000)), rng.normal(0, 3, (25, 2000))])
    squares = profile_squares(egg, "euclidean")
    assert as_lists(forel(squares)) == [list(range(25)), list(range(25, 50))]
    assert forel(squares, recompute_range=False).max() == 25


def test_objects_below_the_least_fitness_stay_single():
    points = np.array([[0.0], [0.1], [10], [14], [30]])
    labels = forel(profile_squares(points, "euclidean"), margin=0, min_fitness=1)
    assert as_lists(labels) == [[0, 1], [2], [3], [4]]


def test_identical_objects_form_one_cluster():
    assert not forel(np.zeros((5, 5))).any()
