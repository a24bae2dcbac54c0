"""What the report says of clusters and the clinic."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from reportgen.analyses.clinic.analysis import associate
from reportgen.analyses.clusters.clinic_section import clinic_part
from reportgen.document import Figure, walk
from tests.analyses.clinic.made import cohort
from tests.made import frame


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def part(samples, extra=None, n_clusters=2):
    """Return the part for equal clusters that follow the order of the samples."""
    n = len(samples.table)
    labels = [f"C{1 + i * n_clusters // n}" for i in range(n)]
    targets = frame({"clusters": labels, "position": np.linspace(0, 1, n)})
    found = associate(targets, samples, rng=np.random.default_rng(0), extra=extra)
    clusters = SimpleNamespace(cluster=targets.clusters, position=targets.position)
    return clinic_part(clusters, found, samples)


def figures(section):
    return {block.id: block for block in walk(section.blocks) if isinstance(block, Figure)}


def test_finding_says_which_cluster_holds_which_level():
    (finding,) = part(cohort({"lineage": ["B"] * 22 + ["T"] * 18})).findings
    assert finding.startswith("The clusters follow lineage")
    assert finding.endswith("all 20 samples in C1 are B and 18 of the 20 samples in C2 are T.")


def test_level_in_the_minority_is_not_said_to_be_the_cluster():
    (finding,) = part(cohort({"idh": ["wild"] * 68 + ["mutant"] * 12})).findings
    assert finding.endswith("C2 holds all 12 samples with mutant.")


def test_finding_gives_the_medians_of_a_numeric_variable():
    (finding,) = part(cohort({"age": np.arange(42) + 20})).findings
    assert finding.endswith("its median is 51 in C2 and 30 in C1.")


def test_tiny_study_says_too_few_samples_and_never_no_link():
    (finding,) = part(cohort({"arm": list("aaabbb")})).findings
    assert "too few samples to test arm" in finding
    assert "No significant" not in finding


def test_noise_gives_no_claim_and_no_caution(rng):
    samples = cohort({"batch": rng.choice(["a", "b"], 60)})
    section = part(samples, frame({"library size": rng.random(60)}))
    assert section.findings[0].startswith("No significant link was found between batch and")
    assert not section.cautions


@pytest.mark.parametrize("name", ["batch", "SeqBatch", "plate_id", "source_site", "Scan date"])
def test_clusters_that_follow_a_batch_point_to_adjust_for(name):
    (caution,) = part(cohort({name: ["a"] * 20 + ["b"] * 20})).cautions
    assert f'adjust_for = ["{name}"]' in caution


@pytest.mark.parametrize("name", ["lineage", "platelets", "label", "tumour site", "urine"])
def test_clusters_that_follow_biology_raise_no_caution(name):
    assert not part(cohort({name: ["a"] * 20 + ["b"] * 20})).cautions


def test_library_size_raises_a_caution_even_without_clinical_variables():
    samples = replace(cohort({"x": np.zeros(40)}), variables=())
    (caution,) = part(samples, frame({"library size": np.arange(40)})).cautions
    assert "library size" in caution
    assert "adjust_for" in caution


def test_survival_curves_count_each_subject_once(rng):
    subjects = np.arange(120) // 2
    time = rng.exponential(np.repeat([5, 40], 30))[subjects]
    section = part(cohort({}, subjects=subjects, time=time, event=np.ones(120)))
    assert "Survival differs between clusters: it is shortest in C1" in section.findings[-1]
    assert "60 subjects" in section.findings[-1]
    assert figures(section)["clinic-survival"].graphic.svg.count(">30/30<") == 2


def test_finding_says_when_a_covariate_explains_survival():
    rng = np.random.default_rng(1)
    age = np.arange(120) + rng.normal(0, 25, 120)
    time = rng.exponential(np.exp(-age / 40))
    samples = cohort({"age": age}, time=time, event=np.ones(120), covariates=("age",))
    assert "This is not significant when adjusted for age" in part(samples).findings[-1]


def test_single_cluster_leaves_the_main_line_to_test():
    section = part(cohort({"age": np.arange(30)}), n_clusters=1)
    assert section.findings[0].startswith("Position on the main line of variation follows age")
    assert set(figures(section)) == {"clinic-overview", "clinic-position"}


def test_a_coded_level_is_named_with_its_column():
    (finding,) = part(cohort({"stage": ["1"] * 20 + ["2"] * 20})).findings
    assert finding.endswith("all 20 samples in C2 have stage = 2.")


def test_survival_without_events_says_so():
    section = part(cohort({}, time=np.arange(24) + 1, event=np.zeros(24)))
    assert section.findings == ["No event was recorded, so survival cannot be tested."]


def test_survival_that_cannot_be_told_from_a_covariate_says_so():
    columns, time = {"arm": ["a"] * 20 + ["b"] * 20}, np.arange(40) + 1
    samples = cohort(columns, time=time, event=np.ones(40), covariates=("arm",))
    assert part(samples).findings[-1].endswith("cannot be told apart from the effect of arm.")
