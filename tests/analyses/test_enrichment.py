from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from reportgen.analyses.enrichment import enrich
from tests.analyses.classes.made import classes_of, listed
from tests.made import make_annotation, make_prepared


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
    assert best["p_value"] < 0.01 and not alone.enrichment["enriched"].any()
    assert best["adjusted_p_value"] == pytest.approx(100 * best["p_value"])
    (strong,) = classes_of(listed(prepared, range(30)), prepared, annotation).lists
    best = strong.enrichment.iloc[0]
    assert best["enriched"] and best["adjusted_p_value"] == best["p_value"]
