from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from reportgen.analyses.coherence.resampled_lists import plan_lists
from reportgen.analyses.comparisons.analysis import compare
from reportgen.gene_lists import GeneLists
from reportgen.parallel import Workers
from tests.analyses.coherence.made import Made, planted
from tests.made import factor_values, make_prepared, random_sets
from tests.naive import coherence as naive

QUICK = {"permutations": 200, "max_permutations": 200}


def design_of(name, rng, n=24):
    """Return the arguments of `Made.compare` for labels that have nothing to do with the matrix."""
    two = rng.permutation(np.tile(["a", "b"], n // 2))
    in_pairs = rng.permuted(np.tile(["a", "b"], (n // 2, 1)), axis=1).ravel()
    return {
        "two groups": {"columns": {"x": two}},
        "pairs": {"columns": {"x": in_pairs}, "subjects": np.arange(n) // 2},
        "four pairs": {
            "columns": {"x": in_pairs, "part": np.where(np.arange(n) < 8, "in", "out")},
            "subjects": np.arange(n) // 2,
            "where": {"part": "in"},
        },
        "covariate": {
            "columns": {"x": two, "age": rng.normal(size=n) + (two == "b")},
            "covariates": ["age"],
        },
        "slope": {"columns": {"x": rng.normal(size=n)}},
        "several groups": {"columns": {"x": rng.permutation(np.tile(["a", "b", "c"], n // 3))}},
        "repeats": {"columns": {"x": np.repeat(two[: n // 2], 2)}, "subjects": np.arange(n) // 2},
    }[name]


SCHEMES = {
    "two groups": "permutation",
    "pairs": "permutation",
    "four pairs": "rotation",
    "covariate": "rotation",
    "slope": "permutation",
    "several groups": "permutation",
    "repeats": "rotation",
}


@pytest.fixture(scope="module")
def blocks_of_genes():
    """Forty terms whose genes move together, and sixty random ones; no labels."""
    rng = np.random.default_rng(0)
    values = factor_values(rng, 1600, 24, strength=0.3)
    values[:1200] += 0.5 * np.repeat(rng.normal(size=(40, 24)), 30, axis=0)
    study = Made(values, [*np.arange(1200).reshape(40, 30), *random_sets(rng, 1600, 60)])
    return study, study.score(random_sets=1000)


@pytest.fixture(scope="module")
def with_signal():
    study, labels = planted()
    return study, study.score(), study.compare({"x": labels})


@pytest.mark.parametrize("name", SCHEMES)
@pytest.mark.parametrize("rule", [{"top": 80}, {"fdr": 1, "min_fold_change": 1.6}])
def test_the_real_arrangement_rebuilds_the_comparisons_own_lists(blocks_of_genes, name, rule):
    study, _ = blocks_of_genes
    comparison = study.compare(**design_of(name, np.random.default_rng(1)), **rule)
    maker = plan_lists(comparison.differential, study.values, np.arange(1600), 1000)
    lengths = {direction: len(genes) for direction, genes in comparison.lists.items()}
    assert maker.scheme == SCHEMES[name]
    for direction, listed in maker.lists(maker.observed, lengths).items():
        assert listed.any()
        assert np.array_equal(listed[:, 0] > 0, comparison.members(direction))


@pytest.mark.parametrize("name", SCHEMES)
def test_shuffled_labels_stay_quiet_even_for_coherent_terms(blocks_of_genes, name):
    study, coherence = blocks_of_genes
    rng = np.random.default_rng(2)
    table = pd.concat(
        study.weigh(
            study.compare(**design_of(name, rng), top=200), coherence, seed=i, **QUICK
        ).table
        for i in range(25)
    )
    coherent = table[table["term"] < 40]
    assert (table["p_value"] <= 0.05).mean() < 0.06
    assert 0.02 < (coherent["p_value"] <= 0.05).mean() < 0.06
    assert (coherent["fisher_p_value"] <= 0.05).mean() > 0.1


def test_p_values_agree_with_plain_permutation(blocks_of_genes):
    study, coherence = blocks_of_genes
    rng = np.random.default_rng(3)
    labels = rng.permutation(np.tile(["a", "b"], 12))
    comparison = study.compare({"x": labels}, top=150)
    table = study.weigh(comparison, coherence, permutations=4000).table
    found = table[table["direction"] == "up"].sort_values("term")["p_value"].to_numpy()
    moderated = comparison.differential.moderated
    expected = naive.permutation_p(
        study.values, labels == "b", study.sets, 150, moderated, 1000, rng
    )
    error = np.sqrt(expected * (1.001 - expected) * (1 / 1000 + 1 / 4000))
    assert (abs(found - expected) < 4 * error).all()


def test_a_planted_term_passes_correction_because_the_draws_go_on(with_signal):
    study, coherence, comparison = with_signal
    table = study.weigh(comparison, coherence).table
    assert table.loc[table["found_by"] != "", ["term_id", "found_by"]].values.tolist() == [
        ["T0000", "both"]
    ]
    assert 1000 < table["draws"][0] < 10_000
    assert table["p_value"][0] == pytest.approx(1 / (table["draws"][0] + 1))
    stopped = study.weigh(comparison, coherence, max_permutations=1000).table
    assert stopped["adjusted_p_value"].min() > 0.05


def test_members_are_weighed_by_their_correlation_with_the_term(with_signal):
    study, coherence, _ = with_signal
    lists = GeneLists("given", study.prepared.genes, np.arange(52, 70), np.arange(0))
    table = study.weigh(compare(lists, study.prepared), coherence).table.set_index("term_id")
    a, b, c, d = 3 * 2 + 5 * 0.5, 22 * 2, 10, 960
    assert table.loc["T0001", "log_odds_ratio"] == pytest.approx(np.log(a * d / (b * c)))
    assert table.loc["T0001", "unweighted_log_odds_ratio"] == pytest.approx(np.log(8 * d / 22 / c))


def test_listed_genes_that_the_matrix_lacks_weigh_one():
    whole, _ = planted()
    study = Made(whole.values, whole.sets)
    study.prepared = make_prepared(whole.values[10:], np.arange(10, 1000))
    study.terms = study.annotation.terms_of(study.prepared.genes)
    lists = GeneLists("given", whole.prepared.genes, np.arange(15), np.arange(0), "all.txt")
    result = study.weigh(compare(lists, study.prepared), study.score(random_sets=100))
    assert result.scheme == "exact"
    first = result.table.loc[0, ["term_id", "weighted_overlap", "background_size"]]
    assert first.tolist() == ["T0000", 10 * 1 + 5 * 2, 1000]


def test_random_ready_made_lists_stay_quiet(blocks_of_genes):
    study, coherence = blocks_of_genes
    rng, reported = np.random.default_rng(4), 0
    for _ in range(50):
        lists = GeneLists("given", study.prepared.genes, rng.permutation(1600)[:25], np.arange(0))
        table = study.weigh(compare(lists, study.prepared), coherence).table
        reported += table["adjusted_p_value"].min() <= 0.05
    assert reported <= 4


def test_lists_made_from_the_same_matrix_do_not_earn_random_terms_a_hit():
    rng = np.random.default_rng(6)
    values, labels = rng.normal(8, 0.5, (3000, 20)), np.tile(["a", "b"], 10)
    values[:400] += np.repeat([1.5, -1.5], 200)[:, None] * (labels == "b")
    study = Made(values, random_sets(rng, 3000, 1500, (10, 120)))
    coherence, computed = study.score(random_sets=100), study.compare({"x": labels})
    lists = GeneLists("given", study.prepared.genes, *computed.lists.values())
    for comparison in (computed, compare(lists, study.prepared)):
        table = study.weigh(comparison, coherence).table
        assert (table["p_value"] <= 0.05).mean() < 0.05
        assert table["adjusted_p_value"].min() > 0.05


def test_with_a_reference_core_genes_count_for_more_than_fisher_gives_them(with_signal):
    study, coherence, _ = with_signal
    lists = GeneLists("given", study.prepared.genes, np.r_[30:34, 100:130], np.arange(0))
    result = study.weigh(compare(lists, study.prepared), replace(coherence, from_reference=True))
    term = result.table.set_index("term_id").loc["T0001"]
    assert term["p_value"] < 0.7 * term["fisher_p_value"]


def test_incoherent_terms_are_left_out_only_where_that_is_not_circular(with_signal):
    study, coherence, comparison = with_signal
    kept = set(coherence.table.loc[coherence.table["coherent"], "term_id"])
    lists = GeneLists("given", study.prepared.genes, np.arange(30), np.arange(0))
    given = compare(lists, study.prepared)

    def tested(comparison, coherence):
        return set(study.weigh(comparison, coherence, coherent_only=True).table["term_id"])

    assert tested(comparison, coherence) == kept
    assert tested(given, replace(coherence, from_reference=True)) == kept
    assert len(tested(given, coherence)) == len(study.sets)


def test_gaps_do_not_hide_a_planted_term():
    study, labels = planted()
    gaps = np.random.default_rng(5).random(study.values.shape) < 0.05
    study = Made(np.where(gaps, np.nan, study.values), study.sets)
    table = study.weigh(study.compare({"x": labels}), study.score(random_sets=100)).table
    assert table.loc[0, ["term_id", "found_by"]].tolist() == ["T0000", "both"]


def test_threads_change_nothing(with_signal):
    study, coherence, comparison = with_signal
    one, three = (study.weigh(comparison, coherence, Workers(n)).table for n in (1, 3))
    pd.testing.assert_frame_equal(one, three, check_exact=True)
