"""What gets each verdict, in studies whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from reportgen.analyses.classes.wording import driver_sentence, term_finding
from reportgen.analyses.comparisons.analysis import compare
from reportgen.stats.corrections import adjust
from tests.analyses.classes.made import TWO_GROUPS, classes_of, listed, plan, two_groups
from tests.made import Annotated, make_samples, make_sets, random_sets

N_GENES = 2000
FIRST = slice(0, 40)  # the genes of T0000


def noise(rng, n_samples, coherent=20):
    """Fifty terms of 40 genes, the last `coherent` of which each move together, and random ones."""
    values = rng.normal(8, 1.5, (N_GENES, 1)) + rng.normal(
        size=(N_GENES, n_samples)
    ) * rng.lognormal(-1.2, 0.3, (N_GENES, 1))
    values[N_GENES - 40 * coherent :] += np.repeat(
        rng.normal(0, 0.2, (coherent, n_samples)), 40, axis=0
    )
    return values


SETS = [*np.arange(N_GENES).reshape(50, 40), *random_sets(np.random.default_rng(0), N_GENES, 100)]


def judged(values, samples=None, keys=TWO_GROUPS, sets=SETS, **options):
    study = Annotated(values, sets)
    samples = samples or two_groups(values.shape[1])
    comparison = compare(plan(samples, **keys), study.prepared)
    return classes_of(comparison, study.prepared, study.annotation, **options)


def changed(found):
    return found.ranked["term_id"][found.ranked["verdict"] == "changed"].tolist()


def in_b(n_samples):
    return np.arange(n_samples) % 2


@pytest.mark.parametrize("coherent", [1, 20])
@pytest.mark.parametrize("n_samples", [6, 20])
def test_terms_whose_genes_move_together_are_not_changed_by_chance(n_samples, coherent):
    rng = np.random.default_rng(n_samples + coherent)
    # At a rate of 5%, four or more of twenty has a chance of 2%.
    assert sum(bool(changed(judged(noise(rng, n_samples, coherent)))) for _ in range(20)) <= 3


def test_genes_changed_at_random_change_no_term():
    rng, reported = np.random.default_rng(1), 0
    for _ in range(20):
        changes = rng.normal(0, 1.5, (N_GENES, 1)) * (rng.random((N_GENES, 1)) < 0.2)
        reported += bool(changed(judged(noise(rng, 20) + changes * in_b(20))))
    assert reported <= 3


@pytest.mark.parametrize(
    "n_changed, change", [(40, 0.5), (8, 3)], ids=["many small", "a few large"]
)
def test_three_against_three_finds_both_kinds_of_change(n_changed, change):
    values = noise(np.random.default_rng(2), 6)
    values[:n_changed] -= change * in_b(6)
    found = judged(values)
    best, genes = found.ranked.iloc[0], found.comparison.statistics[FIRST]
    assert changed(found) == ["T0000"] and best["direction"] == "down"
    assert best["effect"] == pytest.approx(genes["log2_fold_change"].mean())
    assert set(best["genes"].split(", ")[:8]) <= set(genes["gene"][:n_changed])


def test_reversing_a_comparison_flips_directions_and_keeps_p():
    values = noise(np.random.default_rng(3), 10)
    values[FIRST] += in_b(10)
    one, other = (
        judged(values, keys=TWO_GROUPS | sides).ranked
        for sides in ({}, {"case": "a", "control": "b"})
    )
    np.testing.assert_allclose(one["p_value"], other["p_value"], rtol=1e-4)
    one, other = (table.set_index("term_id").sort_index() for table in (one, other))
    assert (one["direction"] != other["direction"]).all() and one["genes"].equals(other["genes"])
    np.testing.assert_allclose(one["effect"], -other["effect"])


def test_a_term_that_only_shares_a_level_of_expression_is_not_changed():
    values = noise(np.random.default_rng(4), 12, coherent=0)
    levels = values.mean(axis=1)
    values += 0.5 * (levels > np.quantile(levels, 0.7))[:, None] * in_b(12)
    high = np.flatnonzero(levels > np.quantile(levels, 0.8))[::4]
    assert not changed(judged(values, sets=[high, *SETS]))


def test_the_list_test_does_not_reward_genes_that_are_easy_to_detect():
    rng = np.random.default_rng(5)
    levels = np.linspace(2, 12, 3000)[:, None]
    values = levels + rng.normal(size=(3000, 8)) * 6 / levels**1.5
    values += 1.2 * rng.choice([0, 0, 1, -1], (3000, 1)) * in_b(8)
    sets = [np.sort(rng.choice(np.arange(1900, 3000), 450, replace=False)) for _ in range(5)]

    def enriched(**options):
        found = judged(values, sets=sets, **options)
        return sum(test.enrichment["enriched"].sum() for test in found.lists)

    assert enriched() == 0 and enriched(allow_for_detection=False) >= 5


def test_a_term_that_is_only_rich_in_the_list_is_suggestive():
    values = noise(np.random.default_rng(6), 12, coherent=0)
    values[:30] += np.repeat([2, -2], 15)[:, None] * in_b(12)
    found = judged(values)
    assert found.ranked.loc[0, ["term_id", "verdict"]].tolist() == ["T0000", "suggestive"]
    assert term_finding(found).startswith(
        "No pathway stands out"
    ) and '"T0000" may be higher' in term_finding(found)


def test_what_was_made_elsewhere_is_at_most_suggestive():
    values = noise(np.random.default_rng(7), 12, coherent=0)
    values[FIRST] -= 0.3 * in_b(12)
    study, own = Annotated(values, SETS), judged(values)
    results = replace(own.comparison, differential=None)
    assert changed(own) == ["T0000"] and not own.lists
    for comparison, prepared in (
        (results, None),
        (listed(study.prepared, [99], range(20)), study.prepared),
    ):
        found = classes_of(comparison, prepared, study.annotation)
        assert found.ranked.loc[0, ["term_id", "verdict", "direction"]].tolist() == [
            "T0000",
            "suggestive",
            "down",
        ]
        assert not changed(found) and "The evidence is suggestive" in term_finding(found)


TIMES = np.tile([0.0, 15, 30, 60], 6)
GROUPS, KINDS = list("ab") * 12, list("xxyy") * 6
COURSES = list("aaaabbbb") * 3
BY_DESIGN = {
    "slope": ({"age": TIMES}, {"variable": "age"}, TIMES / 60, "higher as age rises"),
    "pairs": (
        {"group": GROUPS, "id": np.arange(24) // 2, "subject": "id"},
        TWO_GROUPS,
        in_b(24),
        "higher in b",
    ),
    "several groups": (
        {"group": list("abc") * 8},
        {"variable": "group"},
        np.arange(24) % 3 == 0,
        "higher in a",
    ),
    "interaction": (
        {"group": GROUPS, "kind": KINDS},
        TWO_GROUPS | {"between": {"variable": "kind", "case": "y", "control": "x"}},
        np.arange(24) % 4 == 3,
        "y",
    ),
    "time course": ({"minute": TIMES}, {"time": "minute"}, TIMES == 30, "30"),
    "two courses": (
        {"minute": TIMES, "group": COURSES},
        TWO_GROUPS | {"time": "minute"},
        (TIMES == 60) & (np.array(COURSES) == "b"),
        "60",
    ),
}


@pytest.mark.parametrize("name", BY_DESIGN)
def test_every_design_finds_its_own_pattern_and_says_which(name):
    columns, keys, pattern, words = BY_DESIGN[name]
    values, samples = noise(np.random.default_rng(8), 24), make_samples(**columns)
    assert not changed(judged(values, samples, keys))
    values[FIRST] += 0.6 * pattern
    found = judged(values, samples, keys)
    best = found.ranked.iloc[0]
    assert changed(found) == ["T0000"] and words in found.describe(best["side"])
    assert best["effect"] * found.span == pytest.approx(0.6, abs=0.15)


def test_the_change_that_the_study_could_have_seen_is_seen_about_half_the_time():
    rng, seen = np.random.default_rng(9), 0
    for _ in range(16):
        values = noise(rng, 8, coherent=50)
        values[FIRST] += judged(values, sets=SETS[:50]).terms.detectable * in_b(8)
        seen += "T0000" in changed(judged(values, sets=SETS[:50]))
    assert 4 <= seen <= 13


def test_drivers_have_their_own_correction_and_enter_no_class():
    values = noise(np.random.default_rng(10), 12)
    values[FIRST] += in_b(12)
    study, plain = Annotated(values, SETS), judged(values)
    table = pd.DataFrame({"source": "TF", "term_id": ["D0", "D1"], "driver": ["E2F", "IRF"]})
    annotation = replace(
        study.annotation,
        drivers=table.assign(term_name=table["driver"], url="", depth=-1),
        driver_membership=make_sets([range(60), range(100, 700)], N_GENES),
    )
    found = classes_of(plain.comparison, study.prepared, annotation)
    drivers = found.drivers.table
    assert drivers["verdict"].tolist() == ["changed", "no evidence"]
    np.testing.assert_allclose(drivers["adjusted_p_value"], adjust(drivers["p_value"]))
    pd.testing.assert_frame_equal(found.members, plain.members)
    assert "targets of E2F are higher in b than in a." in driver_sentence(found)


def test_chance_terms_that_pass_beside_hundreds_of_true_ones_are_not_named():
    rng, passed, named = np.random.default_rng(11), 0, 0
    true = random_sets(rng, 200, 300, (60, 120))
    others = [200 + genes for genes in random_sets(rng, N_GENES - 200, 700)]
    for _ in range(6):
        values = noise(rng, 40, coherent=0)
        values[:200] += 0.1 * in_b(40)
        found = judged(values, sets=[*true, *others])
        passed += (found.classes.query("verdict == 'changed'")["term"] >= 300).any()
        named += (found.firm_classes["term"] >= 300).any()
        assert found.firm_classes["term"].iloc[0] < 300
    assert passed >= 5 and named <= 1
