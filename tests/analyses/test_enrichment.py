from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from reportgen.analyses.comparisons.analysis import compare
from reportgen.analyses.enrichment import enrich
from tests.analyses.classes.made import TWO_GROUPS, classes_of, listed, plan, two_groups
from tests.made import make_annotation, make_prepared, make_samples


@pytest.mark.parametrize("background", ["annotated", "all", "source"])
@pytest.mark.parametrize("ease", [False, True])
def test_every_eligible_term_is_tested_against_its_background(background, ease):
    rng = np.random.default_rng(0)
    prepared = make_prepared(rng.normal(size=(300, 3)))
    sets = {f"t{i:02}": rng.choice(100 if i < 15 else 200, 3 + 2 * i, False) for i in range(30)}
    sources = dict(zip(sets, ["A"] * 15 + ["B"] * 15, strict=True))
    annotation = make_annotation(prepared, sets, list(sources.values()))
    terms = replace(annotation, gene_sets_only=False).terms_of(prepared.genes)
    members, names = rng.random(300) < 0.1, prepared.genes["gene"]
    table = enrich(members, terms, names, sizes=(5, 55), background=background, ease=ease)

    assert sorted(table["term_id"]) == [name for name in sets if 5 <= len(sets[name]) <= 55]
    assert table["p_value"].is_monotonic_increasing and (table["overlap"] == 0).any()
    for row in table.itertuples():
        counted = [sets[n] for n in sets if background == "annotated" or sources[n] == row.source]
        universe = np.arange(300) if background == "all" else np.unique(np.concatenate(counted))
        hits = sorted(names[gene] for gene in sets[row.term_id] if members[gene])
        counts = len(universe), len(sets[row.term_id]), members[universe].sum()
        assert (row.background_size, row.term_size, row.list_size) == counts
        assert row.genes == ", ".join(hits)
        assert row.p_value == pytest.approx(stats.hypergeom.sf(len(hits) - 1 - ease, *counts))
    for _, rows in table.groupby("source"):
        expected = stats.false_discovery_control(rows["p_value"])
        np.testing.assert_allclose(rows["adjusted_p_value"], expected)


def test_a_term_that_passes_only_because_its_source_is_small_is_not_enriched():
    prepared = make_prepared(np.random.default_rng(2).normal(size=(1000, 3)))
    sets = {"weak": range(16, 36)} | {f"t{i:02}": range(100 + i, 120 + i) for i in range(99)}
    annotation = make_annotation(prepared, sets, ["A"] + ["B"] * 99)
    (alone,) = classes_of(listed(prepared, range(19)), prepared, annotation).lists
    best = alone.enrichment.iloc[0]
    assert best["p_value"] < 0.01 and alone.classes.empty
    assert best["adjusted_p_value"] == pytest.approx(100 * best["p_value"])
    (strong,) = classes_of(listed(prepared, range(30)), prepared, annotation).lists
    best = strong.enrichment.iloc[0]
    assert best["enriched"] and best["adjusted_p_value"] == best["p_value"]


def faint_study(pattern):
    """The first of 30 terms shifts by too little for any of its genes to be listed."""
    values = np.random.default_rng(1).normal(8, 1, (1500, len(pattern)))
    values[:50] += 0.4 * np.array(pattern)
    prepared = make_prepared(values)
    sets = {f"t{i:02}": np.arange(50 * i, 50 * i + 50) for i in range(30)}
    return prepared, make_annotation(prepared, sets)


def test_the_rank_based_test_answers_where_no_gene_is_significant():
    prepared, annotation = faint_study([0, -1] * 15)
    found = classes_of(compare(plan(two_groups(30), **TWO_GROUPS), prepared), prepared, annotation)
    assert not found.lists
    hits = found.ranked[found.ranked["significant"]]
    assert hits[["term_id", "direction"]].values.tolist() == [["t00", "down"]]
    lowest = found.comparison.differential.table[:50].nsmallest(10, "statistic")
    assert hits["genes"][0] == ", ".join(lowest["gene"])


@pytest.mark.parametrize("raised", "abc")
def test_with_several_groups_the_rank_based_test_names_the_one_that_stands_out(raised):
    groups = list("abc") * 12
    prepared, annotation = faint_study([group == raised for group in groups])
    comparison = compare(plan(make_samples(group=groups), variable="group"), prepared)
    best = classes_of(comparison, prepared, annotation).ranked.iloc[0]
    assert (best["term_id"], best["direction"], best["group"]) == ("t00", "changed", raised)
    assert best["significant"] and best["statistic"] > 0
