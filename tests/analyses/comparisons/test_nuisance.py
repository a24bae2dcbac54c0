"""Subjects, batches, other factors and uneven libraries."""

import numpy as np
import pytest

from reportgen.analyses.comparisons.findings import gene_findings
from reportgen.analyses.comparisons.within_subjects import correlate_within
from tests.analyses.comparisons import made
from tests.analyses.comparisons.made import (
    TWO_GROUPS,
    crossed,
    experiment,
    listed_in,
    noise,
    plan,
    run,
)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_an_uneven_batch_is_allowed_for_unless_covariates_say_otherwise(rng):
    batch = np.array([*"p" * 8, *"qqpp", *"q" * 8])
    samples = experiment(group=[*"a" * 10, *"b" * 10], batch=batch, batches=("batch",))
    values = noise(rng, 20) + rng.normal(0, 1, (1000, 1)) * (batch == "q")
    default, bare = (run(values, samples, **TWO_GROUPS | k) for k in ({}, {"covariates": []}))
    assert (default.design.covariates, listed_in(default)) == (("batch",), set())
    assert bare.design.covariates == () and listed_in(bare)


def test_the_other_factor_of_a_crossed_design_is_allowed_for(rng):
    samples = experiment(**crossed(2, group="ab", cell="xy"), factors=("group", "cell"))
    values = noise(rng, 8) + rng.normal(0, 3, (1000, 1)) * (samples.table["cell"] == "y").to_numpy()
    values[:50, 4:] += 2
    assert len(listed_in(run(values, samples, **TWO_GROUPS)) & set(range(50))) >= 45
    assert len(listed_in(run(values, samples, **TWO_GROUPS, covariates=[]))) < 10
    assert plan(samples, **TWO_GROUPS, where={"cell": "x"}).covariates == ()


def test_a_default_covariate_costs_no_sample_and_not_all_the_replicates():
    columns = {"group": [*"aaabbb"], "lane": [*"pq", None, *"pq", None], "day": [*"uvwwxy"]}
    design = plan(experiment(**columns, batches=("day", "lane")), **TWO_GROUPS)
    assert (len(design.columns), design.covariates) == (6, ("lane",))
    assert "too few replicates to allow for day" in design.remarks.notes[0]


@pytest.mark.parametrize("keys", [{}, {"covariates": []}])
@pytest.mark.parametrize("batch", ["pppqqq", "ppqrrs"])
def test_groups_that_are_their_own_batches_say_so_in_the_finding(rng, keys, batch):
    samples = experiment(group=[*"aaabbb"], run=[*batch], batches=("run",))
    values = noise(rng, 6)
    values[:100, 3:] += 2
    comparison = run(values, samples, **TWO_GROUPS | keys)
    assert gene_findings(comparison)[0].endswith("cannot be told apart from an effect of run.")
    assert "cannot be told apart from run" in comparison.remarks.cautions[0]


def test_finding_nothing_says_when_a_batch_took_most_of_the_comparison(rng):
    samples = experiment(group=[*"a" * 8, *"b" * 8], run=[*"p" * 9, *"q" * 7], batches=("run",))
    assert (
        "largely coincides with run" in gene_findings(run(noise(rng, 16), samples, **TWO_GROUPS))[0]
    )


@pytest.mark.parametrize("person", ["ppqqrrsst", "ppqrstuvw"])
def test_a_partly_paired_design_keeps_every_sample(rng, person):
    samples = experiment(group=[*"ababababa"], person=[*person], subject="person")
    values = noise(rng, 9, 2000, [*person], 0.7)
    values[:50, 1::2] += 2
    comparison = run(values, samples, **TWO_GROUPS)
    assert len(comparison.design.columns) == 9 and not comparison.design.paired
    assert comparison.design.model.correlation == pytest.approx(0.7, abs=0.1)
    assert len(listed_in(comparison) & set(range(50))) >= 47


def test_genes_that_differ_in_correlation_get_their_own(rng):
    person = np.arange(40) // 2
    samples = experiment(group=[*"ab" * 19, *"aa"], person=[*person[:-1], 99], subject="person")
    truth = np.repeat([0.0, 0.9], 500)
    model = plan(samples, **TWO_GROUPS).model
    each = correlate_within(noise(rng, 40, 1000, model.subjects, truth), model).each
    assert np.median(each.reshape(2, -1), axis=1) == pytest.approx([0, 0.9], abs=0.12)


def test_repeated_visits_count_as_their_subjects_between_groups(rng):
    visits = crossed(1, group="ab", number=range(3), visit="123")
    person = [f"{g}{n}" for g, n in zip(visits["group"], visits["number"], strict=True)]
    samples = experiment(**visits, person=person, subject="person", factors=("group", "visit"))
    assert plan(samples, **TWO_GROUPS).model.residual_df == 4
    assert plan(samples, **TWO_GROUPS, time="visit").model.n_blocks == 6


def test_a_shallow_library_costs_few_genes(rng):
    samples = experiment(group=[*"aaabbb"])
    values = noise(rng, 6, 2000)
    values[:200, 3:] += rng.choice([-1.5, 1.5], (200, 1))
    prepared = made.from_counts(made.draw_counts(rng, values, [1, 1, 1, 1, 1, 0.02]), samples)
    weighted = run(prepared, samples, **TWO_GROUPS)
    plain = run(prepared.values, samples, **TWO_GROUPS)
    assert weighted.design.model.weights.argmin() == 5
    assert len(listed_in(weighted)) > max(120, 1.5 * len(listed_in(plain)))


def test_a_shallow_group_does_not_seem_to_hold_more_of_rare_genes(rng):
    samples = experiment(group=[*"aaabbb"])
    values = noise(rng, 6, 2000) + rng.normal(0, 2, (2000, 1))
    prepared = made.from_counts(made.draw_counts(rng, values, [1] * 3 + [0.02] * 3), samples)
    assert not listed_in(run(prepared, samples, **TWO_GROUPS))
