from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import special
from scipy.spatial.distance import pdist

from reportgen.analyses.modules.analysis import gene_tree
from reportgen.analyses.modules.stability import draw_resamples, stabilities
from reportgen.analyses.modules.tightness import log_chance, log_mean_exp
from reportgen.spec.modules import ModuleOptions
from reportgen.stats.rows import unit_rows
from tests.analyses.modules.made import (
    find,
    find_unnamed,
    independent_genes,
    members,
    planted,
    share_of_tight_branches_held,
    with_names_shuffled,
)
from tests.made import factor_values
from tests.naive import modules as naive


def test_groups_without_a_term_are_modules_named_by_their_central_genes():
    study = planted(samples=60)
    modules = find(replace(study, sets=study.sets[1:]))
    assert members(modules)[2] == frozenset(range(20))
    first, second = modules.genes.loc[modules.genes["module"] == "M3", "gene"][:2]
    assert modules.labels["M3"] == f"genes moving with {first} and {second}"
    assert modules.table["term_id"].isna().tolist() == [False, False, True]
    assert set(members(find_unnamed(study.values))) == set(members(modules))


@pytest.mark.parametrize("samples", [6, 12, 60])
@pytest.mark.parametrize("kind", ["normal", "counts", "outliers", "one noisy sample"])
def test_independent_genes_give_no_module(kind, samples):
    values = independent_genes(kind, np.random.default_rng(samples), 2500, samples)
    assert find_unnamed(values).table.empty


def test_outliers_would_be_modules_if_values_were_taken_as_normal():
    values = independent_genes("outliers", np.random.default_rng(60), 2500, 60)
    tree = gene_tree(unit_rows(values), ModuleOptions())
    nodes = np.flatnonzero(tree.sizes > 1)
    assert log_chance(tree.sizes[nodes], 1 - tree.mean_distances()[nodes], 2500, 60).min() < -20


@pytest.mark.parametrize(("samples", "size", "r"), [(6, 150, 0.95), (12, 40, 0.8), (60, 15, 0.5)])
def test_one_group_among_independent_genes_is_found(samples, size, r):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(2500, samples))
    values[:size] += unit_rows(rng.normal(size=(1, samples))) * np.sqrt(samples * r / (1 - r))
    (found,) = members(find_unnamed(values))
    assert len(found & set(range(size))) / len(found | set(range(size))) > 0.75


def test_shuffled_names_leave_the_modules_and_seldom_name_one():
    study, named = planted(), 0
    terms = study.terms
    for run in range(30):
        study.terms = with_names_shuffled(terms, np.random.default_rng(run))
        modules = find(study, seed=run, shuffles=19)
        assert len(modules.table) == 3
        named += not modules.terms.empty
    assert named <= 3


@pytest.mark.parametrize("samples", [3, 6, 40, 300])
def test_the_closed_form_lies_just_above_the_mean_over_the_sphere(samples):
    x = np.geomspace(0.1, 600, 60)
    error = log_mean_exp(x, samples) - np.log(special.hyp0f1((samples - 1) / 2, x * x / 4))
    assert error.min() > -1e-9
    assert error.max() < 0.2


def test_the_bound_holds_for_the_tightest_of_all_groups():
    rng, groups = np.random.default_rng(0), np.array(list(combinations(range(12), 4)))
    rows = unit_rows(rng.normal(size=(12_000, 8))).reshape(1000, 12, 8)
    tightest = (np.square(rows[:, groups].sum(axis=2)).sum(axis=2).max(axis=1) - 4) / 12
    bounds = log_chance(np.full(1000, 4), tightest, 12, 8) - np.log(12)
    for level in (0.05, 0.5):
        assert np.mean(bounds <= np.log(level)) <= level
    assert bounds.min() < 0


def test_mean_distances_in_the_tree_equal_the_plain_ones():
    rows = unit_rows(np.random.default_rng(0).normal(size=(50, 9)))
    tree = gene_tree(rows.copy(), ModuleOptions())
    plain = [pdist(rows[tree.leaves(node)], "correlation").mean() for node in range(50, 99)]
    np.testing.assert_allclose(tree.mean_distances()[50:], plain)


def test_stability_equals_resampling_the_columns():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(60, 20))
    values[:8] += 0.7 * rng.normal(size=20)
    rows, genes, weights = unit_rows(values), np.arange(8), draw_resamples(20, rng)[:15]
    (found,) = stabilities(rows, [genes], rows[:8].sum(axis=0, keepdims=True) @ rows.T, weights)
    assert 0.3 < found < 0.9
    assert found == pytest.approx(naive.stability(values, genes, np.rint(20 * weights).astype(int)))


def test_a_large_group_with_a_faint_term_is_a_broad_trend_and_a_sharp_branch_leaves_it():
    study = planted(genes=2000, samples=60, groups=1, size=500)
    study.values[:20] += 2 * np.random.default_rng(5).normal(size=60)
    faint = np.r_[100:250, 500:700]
    modules = find(replace(study, sets=[np.arange(20), faint, *study.sets[1:]]))
    assert members(modules) == [frozenset(range(20)), frozenset(range(20, 500))]
    assert modules.table["term_id"].tolist() == ["T0000", "T0001"]
    assert modules.labels["M2"].startswith("broad trend with G")
    assert modules.table["headline"].tolist() == [True, False]


def test_tight_branches_lie_in_modules_where_the_genes_form_a_continuum():
    values = factor_values(np.random.default_rng(0), 2000, 80, factors=5, strength=1)
    assert share_of_tight_branches_held(find_unnamed(values)) >= 0.9


def test_a_pattern_that_all_weak_genes_share_may_only_reflect_level():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(1500, 40)) + np.linspace(2, 12, 1500)[:, None]
    values[:450] += rng.uniform(0.2, 1.5, (450, 1)) * rng.normal(size=40)
    values[500::40] += 2 * rng.normal(size=40)
    table = find_unnamed(values).table.sort_values("size")
    assert table["may_reflect_level"].tolist() == [False, True]


def test_a_module_of_one_sample_names_it_and_is_no_headline():
    values = np.random.default_rng(0).normal(size=(1000, 30))
    values[:40, 7] += 20
    table = find_unnamed(values).table
    assert table[["size", "one_sample", "headline"]].to_numpy().tolist() == [[40, "S007", False]]


def test_genes_that_are_mostly_missing_are_left_out():
    study = planted()
    study.values[:5, 4:] = np.nan
    modules = find(replace(study))
    assert frozenset(range(5, 20)) in members(modules)
    assert modules.terms.set_index("term_id").loc["T0000", "term_size"] == 15
    assert modules.tree_rows.tolist() == list(range(5, 400))
