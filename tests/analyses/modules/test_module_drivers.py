import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom

from reportgen.analyses.expression_level import stratified_tail
from reportgen.analyses.modules.drivers import driver_clauses, find_drivers
from reportgen.annotation import Terms
from tests.made import make_sets, random_sets

GENES = 3000
BINS = np.arange(GENES) * 10 // GENES
NAMES = pd.Series([f"G{i}" for i in range(GENES)])
SPREAD = np.arange(0, GENES, 50)  # 60 genes of every level


def drivers_of(groups, sets, sources="TF", significance=0.05):
    names = [f"D{i}" for i in range(len(sets))]
    table = pd.DataFrame({"source": sources, "term_id": names, "term_name": names, "url": ""})
    terms = Terms(table.assign(driver=names), make_sets(sets, GENES), np.ones(GENES, bool))
    return find_drivers(groups, terms, BINS, NAMES, significance)


def test_a_regulator_is_found_with_a_p_no_lower_than_either_exact_test():
    targets = np.union1d(SPREAD[::4], np.arange(1, GENES, 30))
    found = drivers_of([SPREAD], [targets, *random_sets(np.random.default_rng(0), GENES, 99)])
    (row,) = found.to_dict("records")
    in_term, in_list = (np.isin(np.arange(GENES), genes) for genes in (targets, SPREAD))
    exact = max(hypergeom.sf(14, GENES, 115, 60), stratified_tail(in_term, in_list, BINS))
    assert exact <= row["p_value"] < 10 * exact
    assert row["adjusted_p_value"] == pytest.approx(100 * row["p_value"])
    assert row["genes"] == ", ".join(NAMES[SPREAD[::4]])


def test_a_set_that_only_shares_a_modules_expression_level_is_not_its_driver():
    top = np.arange(2700, GENES)
    assert hypergeom.sf(49, GENES, 150, 100) < 1e-30
    assert drivers_of([top[::3]], [top[::2]]).empty


def test_random_sets_seldom_give_any_module_a_driver():
    rng, groups = np.random.default_rng(0), [np.arange(i, GENES, 20) for i in range(10)]
    sources = np.repeat(["CellType", "TF"], 25)
    runs = (drivers_of(groups, random_sets(rng, GENES, 50, (20, 300)), sources) for _ in range(60))
    assert sum(not found.empty for found in runs) <= 6


@pytest.mark.parametrize(
    ("source", "held", "clause"),
    [
        ("TF", 20, "targets of D0"),
        ("Position", 40, "genes on D0"),
        ("Position", 20, ""),
        ("CellType", 20, "markers of D0"),
        ("CellType", 4, ""),
    ],
)
def test_a_sentence_claims_only_what_describes_the_module(source, held, clause):
    found = drivers_of([SPREAD], [SPREAD[:held]], source)
    assert len(found) == 1
    assert driver_clauses(found, 1) == [clause]
