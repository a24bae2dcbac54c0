from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from reportgen.analyses.coherence import random_sets
from reportgen.analyses.coherence.set_correlations import correlate_sets
from reportgen.parallel import Workers
from reportgen.stats.rows import unit_rows
from tests.made import factor_values, make_sets
from tests.naive import coherence as naive


def unit(values):
    return unit_rows(values).astype(np.float32)


def random_set_medians(unit, *arguments, **options):
    return random_sets.random_set_medians(unit, np.arange(len(unit)), *arguments, **options)[0]


MATRICES = {
    "noise": lambda rng: rng.normal(size=(1500, 60)),
    "factors": lambda rng: factor_values(rng, 1500, 30),
    "three samples": lambda rng: rng.normal(size=(1501, 3)),
}


def found_and_exact(values, sizes, turns):
    """Yield the medians of one turning of the circle, and the exact ones of the same sets."""
    found = np.empty((len(sizes), 1000), np.float32)
    cells = random_sets._first_cells(unit(values)[:700])
    circle = random_sets._code_circle(unit(values), cells, Workers())
    random_sets._turn_circle(circle, np.array(sizes), found, np.random.default_rng(2))
    places = np.random.default_rng(2).choice(len(values), sizes[-1], replace=False)
    for size, medians in zip(sizes, found, strict=True):
        sets = (places[:size] + turns[:, None]) % len(values)
        yield medians[turns], naive.set_medians(values, sets)


@pytest.mark.parametrize("name", MATRICES)
def test_each_draw_is_close_to_the_exact_median_of_its_set(name):
    values = MATRICES[name](np.random.default_rng(1))
    sizes = [2, 3, 10, 19, 20, 64, 151, 300]
    for found, exact in found_and_exact(values, sizes, np.arange(0, 1000, 8)):
        # An error of a tenth of the SD changes the null's width by half a percent.
        assert np.sqrt(np.mean((found - exact) ** 2)) < 0.1 * exact.std()


def test_the_upper_tail_is_right_where_one_factor_splits_the_correlations_in_two():
    rng = np.random.default_rng(1)
    values = rng.choice([-2, 2], (1500, 1)) * rng.normal(size=30) + rng.normal(size=(1500, 30))
    shares = [0.8, 0.9, 0.95, 0.99]
    for found, exact in found_and_exact(values, [10, 64, 200], np.arange(1000)):
        below = found[:, None] < np.quantile(exact, shares)
        assert below.mean(axis=0) == pytest.approx(shares, abs=0.01)


# Several circles hold at least 24 times the genes of a set of the default sizes.
@pytest.mark.parametrize(("largest_circle", "sizes"), [(24_000, [2, 11, 40]), (400, [2, 15])])
def test_the_null_matches_independent_draws(largest_circle, sizes, monkeypatch):
    monkeypatch.setattr(random_sets, "LARGEST_CIRCLE", largest_circle)
    rng = np.random.default_rng(3)
    values = factor_values(rng, 1100, 20)
    null = random_set_medians(unit(values), np.array(sizes), 10_000, rng=rng)
    for size, medians in zip(sizes, null, strict=True):
        assert stats.ks_2samp(medians, naive.random_medians(values, size, 3000, rng)).pvalue > 0.01


def test_twenty_genes_give_the_distribution_of_all_their_subsets():
    rng = np.random.default_rng(4)
    values = rng.normal(size=(20, 8))
    (null,) = random_set_medians(unit(values), np.array([4]), 10_000, rng=rng)
    every = naive.set_medians(values, map(list, combinations(range(20), 4)))
    shares = [0.05, 0.25, 0.5, 0.75, 0.95]
    expected = pytest.approx(np.quantile(every, shares), abs=0.1 * every.std())
    assert np.quantile(null, shares) == expected


def test_turning_the_circle_is_as_precise_as_drawing_afresh():
    values = unit(factor_values(np.random.default_rng(5), 1200, 20))
    draws, sizes = 1000, np.array([10, 120])
    nulls = np.stack(
        [random_set_medians(values, sizes, draws, rng=np.random.default_rng(i)) for i in range(80)]
    )
    cut = np.quantile(nulls, 0.95, axis=(0, 2))
    spread = (nulls > cut[:, None]).mean(axis=2).std(axis=0)
    # An SD from 80 runs is itself uncertain by 8%.
    assert (spread < 1.25 * np.sqrt(0.05 * 0.95 / draws)).all()


def test_each_pair_of_places_is_found_on_its_diagonal():
    n, places = 701, np.random.default_rng(0).permutation(701)[:300]
    distances, firsts = divmod(random_sets._locate_pairs(places, n, 1000).astype(int), 1000)
    found = [{first, (first + step) % n} for step, first in zip(distances, firsts, strict=True)]
    assert found == [{place, other} for i, place in enumerate(places) for other in places[:i]]
    assert distances.max() == n // 2


@pytest.mark.parametrize("n_samples", [20, 80])
def test_correlations_within_sets_are_the_plain_ones_however_many_the_samples(n_samples):
    values = factor_values(np.random.default_rng(0), 60, n_samples)
    sets = [np.arange(5), np.arange(10, 15), np.arange(3, 60, 2)]
    found = correlate_sets(unit(values), make_sets(sets, 60))
    squares = [np.corrcoef(values[genes]) for genes in sets]
    pairs = [r[np.triu_indices(len(r), 1)] for r in squares]
    members = [np.median(np.delete(row, i)) for r in squares for i, row in enumerate(r)]
    assert found.median == pytest.approx([np.median(r) for r in pairs], abs=1e-6)
    assert found.sd == pytest.approx([r.std(ddof=1) for r in pairs], abs=1e-6)
    assert found.members == pytest.approx(members, abs=1e-6)


def test_threads_change_nothing():
    values, sizes = unit(factor_values(np.random.default_rng(6), 700, 12)), np.arange(5, 80)
    one, three = (
        random_set_medians(values, sizes, 3000, rng=np.random.default_rng(0), workers=Workers(n))
        for n in (1, 3)
    )
    assert np.array_equal(one, three)
