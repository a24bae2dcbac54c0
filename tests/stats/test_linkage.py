import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from reportgen.parallel import Workers
from reportgen.stats.linkage import absolute_linkage, average_linkage
from reportgen.stats.rows import unit_rows
from reportgen.stats.tree import lay_out
from tests.analyses.modules.made import awkward_matrices
from tests.naive.modules import leaf_sets, worst_merge_error

AWKWARD = awkward_matrices(500, np.random.default_rng(0))


def assert_same_tree(found, distances):
    expected = hierarchy.linkage(distances.clip(min=0), "average")
    np.testing.assert_allclose(found[:, 2], expected[:, 2], rtol=0, atol=1e-10)
    assert set(leaf_sets(found)) == set(leaf_sets(expected))


def test_tree_of_real_genes_equals_scipys(data):
    table = pd.read_csv(data / "all-leukaemia/expression.tsv.gz", sep="\t", index_col=0, nrows=3000)
    values = table.to_numpy()
    assert_same_tree(average_linkage(unit_rows(values)), pdist(values, "correlation"))


@pytest.mark.parametrize("case", ["one dominant factor", "three samples"])
def test_awkward_tree_without_ties_equals_scipys(case):
    values = awkward_matrices(2500, np.random.default_rng(1))[case]
    assert_same_tree(average_linkage(unit_rows(values)), pdist(values, "correlation"))


@pytest.mark.parametrize("inverse", [False, True])
@pytest.mark.parametrize("case", AWKWARD)
def test_every_merge_joins_a_closest_pair(case, inverse):
    found = average_linkage(unit_rows(AWKWARD[case]), inverse=inverse)
    r = np.corrcoef(AWKWARD[case])
    assert hierarchy.is_valid_linkage(found)
    assert worst_merge_error(found, 1 + r if inverse else 1 - r) < 1e-11


@given(st.integers(0, 2**32), st.integers(2, 60), st.integers(2, 8), st.booleans())
def test_small_whole_numbers_with_constant_rows_give_a_true_tree(seed, n, samples, inverse):
    rows = unit_rows(np.random.default_rng(seed).integers(3, size=(n, samples)).astype(float))
    r = rows @ rows.T
    found = average_linkage(rows, inverse=inverse)
    assert worst_merge_error(found, 1 + r if inverse else 1 - r) < 1e-11


def test_absolute_tree_equals_scipys():
    values = np.random.default_rng(2).normal(size=(450, 10))
    distances = 1 - np.abs(1 - pdist(values, "correlation"))
    assert_same_tree(absolute_linkage(unit_rows(values)), distances)


def test_threads_change_no_bit_even_among_ties():
    rows = unit_rows(awkward_matrices(3000, np.random.default_rng(3))["tied ranks"])
    assert average_linkage(rows).tobytes() == average_linkage(rows, workers=Workers(3)).tobytes()


def test_each_node_is_one_run_of_leaves():
    linkage = average_linkage(unit_rows(AWKWARD["one dominant factor"]))
    tree = lay_out(linkage)
    assert [set(tree.leaves(node)) for node in range(tree.root + 1)] == leaf_sets(linkage)


def test_a_chain_deeper_than_the_stack_is_laid_out():
    n = 5000
    steps = np.arange(1, n)
    linkage = np.column_stack([np.r_[0, n + steps[:-1] - 1], steps, steps / n, steps + 1])
    assert lay_out(linkage).order.tolist() == list(range(n))


def test_stumps_are_the_largest_subtrees_outside_the_modules():
    tree = lay_out(average_linkage(unit_rows(AWKWARD["three samples"])))
    modules = tree.first_disjoint(np.flatnonzero(tree.sizes == 7))
    stumps = tree.stumps(modules)
    leaves = np.concatenate([tree.leaves(node) for node in (*modules, *stumps)])
    assert sorted(leaves) == list(range(500))
    owners = tree.owners(modules)
    assert all(owners[tree.leaves(parent)].max() >= 0 for parent in tree.parents[stumps])


def test_long_rows_which_keep_more_neighbours_give_the_exact_tree():
    rng = np.random.default_rng(0)
    rows = unit_rows(
        rng.normal(size=(300, 6)) @ rng.normal(size=(6, 403)) + rng.normal(0, 3, (300, 403))
    )
    assert worst_merge_error(average_linkage(rows), 1 - rows @ rows.T) < 1e-12
