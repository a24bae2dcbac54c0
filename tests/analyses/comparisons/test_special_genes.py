"""Genes of one group only, z-scores, and samples that look like the other group."""

from dataclasses import replace

import numpy as np
import pytest

from reportgen.analyses.comparisons.analysis import compare
from reportgen.analyses.comparisons.figures import top_rows
from reportgen.analyses.comparisons.findings import gene_findings
from reportgen.analyses.comparisons.presence import find_one_sided
from tests.analyses.comparisons.made import TWO_GROUPS, experiment, listed_in, noise, run
from tests.made import load, make_prepared

SIX = experiment(group=[*"aaabbb"])


def test_genes_of_one_group_only_are_listed_and_named():
    values = noise(np.random.default_rng(0), 6, 300)
    values[:15, :3] = np.nan
    comparison = run(replace(make_prepared(values), missing_is_unseen=True), SIX, **TWO_GROUPS)
    assert set(comparison.lists["up"]) == set(range(15))
    assert (comparison.statistics["only_in"][:15] == "b").all()
    assert gene_findings(comparison)[0].startswith(
        "15 genes are seen in all samples of b and none of a, led by"
    )
    assert not listed_in(run(values, SIX, **TWO_GROUPS))


@pytest.mark.parametrize("shallower", [0, 1.5])
def test_missing_values_by_chance_or_by_depth_give_no_such_gene(shallower):
    rng, is_case, reported, patterns = np.random.default_rng(0), np.arange(6) > 2, 0, 0
    for _ in range(40):
        values = noise(rng, 6)
        values[values + rng.logistic(0, 0.7, values.shape) < 7 + shallower * is_case] = np.nan
        found = find_one_sided(values, is_case)
        patterns += len(found.rows)
        reported += (found.false_discovery_rate <= 0.05).any()
    assert reported <= 3 and patterns > 200  # hundreds are one-sided by chance


def test_z_scores_give_the_ordinary_t_and_no_fold_change():
    values = noise(np.random.default_rng(0), 12)
    values[:20, 6:] += 3
    scores = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)
    samples = experiment(group=[*"a" * 6, *"b" * 6])
    comparison = run(replace(make_prepared(scores), scale="z"), samples, **TWO_GROUPS)
    a, b = np.hsplit(values, 2)
    t = (b.mean(axis=1) - a.mean(axis=1)) / np.sqrt((a.var(axis=1) + b.var(axis=1)) / 5)
    np.testing.assert_allclose(comparison.statistics["statistic"], t)
    assert comparison.design.least_change == 0 and listed_in(comparison) >= set(range(20))
    assert "times" not in gene_findings(comparison)[0]


@pytest.mark.parametrize(
    ("truth", "person", "named"),
    [
        ("aaaaabbbbb", None, []),
        ("aaaabbbbbb", None, ["S004"]),
        ("baaaabbbba", None, ["S000", "S009"]),
        ("baaaaabbbb", "pqrstpqrst", ["S000", "S005"]),
        ("aaaaaabbbb", "pqrstpqrst", []),
    ],
)
def test_samples_that_look_like_the_other_group_are_named(truth, person, named):
    rng = np.random.default_rng(0)
    values = noise(rng, 10, 2000)
    values[:400] += rng.normal(0, 1.5, (400, 1)) * (np.array([*truth]) == "b")
    subjects = {"person": [*person], "subject": "person"} if person else {}
    comparison = run(values, experiment(group=[*"aaaaabbbbb"], **subjects), **TWO_GROUPS)
    assert list(comparison.differential.lookalikes) == named
    assert ("like the other group" in gene_findings(comparison)[0]) == bool(named)


def test_three_tumours_that_look_like_kidney_are_named(data):
    study = load(data / "two-groups" / "GSE781" / "spec.toml")
    comparison = compare(study.comparisons[0], study.prepared)
    assert comparison.differential.lookalikes == ("GSM12283", "GSM12300", "GSM12444")


def test_a_handful_of_genes_from_six_samples_is_qualified():
    values = noise(np.random.default_rng(0), 6)
    values[0, 3:] += 5
    assert "can pass by chance" in gene_findings(run(values, SIX, **TWO_GROUPS))[0]
    values[:50, 3:] += 5
    assert "by chance" not in gene_findings(run(values, SIX, **TWO_GROUPS))[0]


@pytest.mark.parametrize(("lacking", "told"), [(15, False), (90, True)])
def test_genes_of_one_group_reach_the_top_and_uneven_detection_is_told(lacking, told):
    values = noise(np.random.default_rng(0), 6, 600) / 2
    values[:lacking, :3] = np.nan
    values[100:130, 3:] += 4
    prepared = replace(make_prepared(values), missing_is_unseen=True)
    comparison = run(prepared, SIX, **TWO_GROUPS)
    assert sorted(top_rows(comparison, 4) < lacking) == [False, False, True, True]
    warning = "More values are missing in a overall (15% against 0%)"
    assert (warning in gene_findings(comparison, prepared)[1]) == told
