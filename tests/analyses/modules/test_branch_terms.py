from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import false_discovery_control, hypergeom

from reportgen.analyses.expression_level import quantile_bins, stratified_tail
from reportgen.analyses.modules import branch_terms
from reportgen.analyses.modules.analysis import gene_profiles, gene_tree
from reportgen.analyses.modules.branch_terms import Branches, find_branch_terms
from reportgen.analyses.modules.run_search import RunSearch
from reportgen.parallel import SERIAL
from reportgen.spec.modules import ModuleOptions
from tests.analyses.modules.made import planted, with_names_shuffled
from tests.naive.modules import p_values


@pytest.fixture(scope="module")
def study():
    """Two sources, and a fifth of the genes in neither."""
    made = planted(genes=300, size=12, gene_sets_only=False)
    kept = [genes[genes % 5 > 0] for genes in made.sets]
    made = replace(made, sets=kept)
    sources = np.where(np.arange(len(kept)) < 12, "A", "B")
    made.terms = replace(made.terms, table=made.terms.table.assign(source=sources))
    return made


def search(study, **keys):
    options = ModuleOptions(min_term_size=5, **keys)
    rows = np.arange(len(study.values))
    tree = gene_tree(gene_profiles(study.prepared, options, rows), options)
    branches = Branches(tree, study.terms, options)
    rng = np.random.default_rng(0)
    return branches, find_branch_terms(branches, options, rng=rng, workers=SERIAL)


def as_sets(branches):
    lists = [set(branches.tree.leaves(node).tolist()) for node in branches.nodes]
    return lists, [set(branches.terms.members(term).tolist()) for term in branches.tested]


def assert_significant(found, branches, p, adjusted):
    rows, columns = np.nonzero(adjusted <= 0.05)
    table = found.table.sort_values(["node", "term"])
    assert len(rows) > 10
    assert table["node"].tolist() == branches.nodes[rows].tolist()
    assert table["term"].tolist() == branches.tested[columns].tolist()
    np.testing.assert_allclose(table["log_p"], np.log(p[rows, columns]), rtol=1e-9)
    np.testing.assert_allclose(np.exp(table["log_adjusted"]), adjusted[rows, columns], rtol=1e-9)


@pytest.mark.parametrize("background", ["annotated", "all", "source"])
@pytest.mark.parametrize("correction", ["none", "bonferroni", "BH"])
def test_corrections_within_a_branch_equal_scipys(study, correction, background):
    branches, found = search(study, correction=correction, background=background)
    lists, terms = as_sets(branches)
    backgrounds = {
        "all": [set(range(300))] * len(terms),
        "annotated": [set().union(*terms)] * len(terms),
        "source": [set().union(*terms[:12])] * 12 + [set().union(*terms[12:])] * (len(terms) - 12),
    }[background]
    p = p_values(lists, terms, backgrounds)
    adjusted = {"none": p, "bonferroni": p * len(terms), "BH": false_discovery_control(p, axis=1)}
    assert_significant(found, branches, p, adjusted[correction])


@pytest.mark.parametrize("correction", ["tree", "scs"])
def test_shuffled_corrections_equal_a_full_search_of_each_shuffle(study, correction):
    branches, found = search(study, correction=correction, shuffles=59)
    lists, terms = as_sets(branches)
    background = set().union(*terms)
    backgrounds = [background] * len(terms)
    places = [gene for gene in branches.tree.order if gene in background]
    p = p_values(lists, terms, backgrounds)
    as_good = np.zeros(p.shape)
    for seed in np.random.default_rng(0).integers(2**63, size=59):
        order = [
            gene for gene in np.random.default_rng(seed).permutation(300) if gene in background
        ]
        if correction == "tree":
            new = dict(zip(places, order, strict=True))
            shuffled = [{new[gene] for gene in genes & background} for genes in lists]
            best = p_values(shuffled, terms, backgrounds).min()
        else:
            shuffled = [set(order[: len(genes & background)]) for genes in lists]
            best = p_values(shuffled, terms, backgrounds).min(axis=1, keepdims=True)
        as_good += best <= p * (1 + 1e-9)
    assert_significant(found, branches, p, (as_good + 1) / 60)


def test_where_the_search_of_the_shuffles_starts_changes_nothing(study, monkeypatch):
    usual = search(study)[1]
    monkeypatch.setattr(branch_terms, "_LOG_REACH", 0.7)
    cautious = search(study)[1]
    assert cautious.log_threshold == usual.log_threshold
    assert cautious.table.equals(usual.table)


@pytest.mark.parametrize("background", ["annotated", "source"])
def test_shuffled_names_are_quiet_tree_wide_but_not_within_branches(study, background):
    tree, reported = search(study)[0].tree, {"tree": 0, "bonferroni": 0}
    for run in range(100):
        rng = np.random.default_rng([1, run])
        terms = with_names_shuffled(study.terms, rng)
        for correction in reported:
            options = ModuleOptions(correction=correction, shuffles=19, background=background)
            branches = Branches(tree, terms, options)
            found = find_branch_terms(branches, options, rng=rng, workers=SERIAL)
            reported[correction] += len(found.table) > 0
    assert reported["tree"] <= 9  # 97% of a binomial(100, 0.05)
    assert reported["bonferroni"] >= 25


def test_a_limit_on_the_raw_p_keeps_only_the_stronger_terms(study):
    everything = search(study)[1].table
    strong = everything[everything["log_p"] <= np.log(1e-10)].reset_index(drop=True)
    assert 0 < len(strong) < len(everything)
    assert search(study, max_p_value=1e-10)[1].table.equals(strong)


@given(st.integers(0, 2**32), st.floats(-12, -0.01))
def test_the_search_misses_no_run_and_term_under_its_ceiling(seed, log_ceiling):
    rng = np.random.default_rng(seed)
    sets = rng.random((15, 90)) < rng.random((15, 1))
    starts, stops = np.array(
        [[0, 0, 0, 5, 5, 28, 28, 40, 61, 61], [28, 27, 5, 5, 26, 90, 90, 43, 90, 89]]
    )
    order = rng.permutation(90)
    hits = RunSearch(sparse.csr_array(sets), starts, stops, log_ceiling).find(order)
    overlap = np.array(
        [sets[:, order[a:b]].sum(axis=1) for a, b in zip(starts, stops, strict=True)]
    )
    p = hypergeom.sf(overlap - 1, 90, sets.sum(axis=1), (stops - starts)[:, None])
    expected = np.argwhere(np.log(p) <= log_ceiling).tolist()
    assert sorted(np.c_[hits.run, hits.term].tolist()) == expected
    assert hits.overlap.tolist() == overlap[hits.run, hits.term].tolist()


def test_more_hits_than_the_first_buffer_holds_are_all_returned():
    sets = sparse.csr_array(np.tile(np.arange(40) < 10, (20_000, 1)))
    hits = RunSearch(sets, np.array([0]), np.array([10]), -5).find(np.arange(40))
    assert hits.term.tolist() == list(range(20_000))


def test_stratified_tail_is_the_plain_one_with_one_stratum():
    in_term, in_list = np.arange(200) < 120, (np.arange(200) + 30) % 200 < 150
    found = stratified_tail(in_term, in_list, np.zeros(200, int))
    assert found == pytest.approx(hypergeom.sf(119, 200, 120, 150), rel=1e-9)


def test_stratified_tail_agrees_with_redrawing_within_strata():
    rng = np.random.default_rng(0)
    level = np.linspace(0, 1, 120)
    in_term, in_list = rng.random((2, 120)) < level
    strata = quantile_bins(level, 4)
    redrawn = rng.permuted(np.tile(in_list.reshape(4, 30), (20_000, 1, 1)), axis=2)
    overlaps = (redrawn.reshape(-1, 120) & in_term).sum(axis=1)
    share = np.mean(overlaps >= np.sum(in_term & in_list))
    assert stratified_tail(in_term, in_list, strata) == pytest.approx(share, abs=0.01)
