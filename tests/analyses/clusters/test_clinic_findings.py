"""What the report says of clusters and the clinic."""

from dataclasses import replace
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest

from reportgen.analyses.clinic.analysis import associate
from reportgen.analyses.clinic.figures import clinic_blocks
from reportgen.analyses.clusters import clinic_findings as told
from reportgen.document import Drawing, Figure, Table, walk
from tests.analyses.clinic.made import cohort
from tests.made import frame


@pytest.fixture
def rng():
    return np.random.default_rng(0)


class Part:
    """What is said of equal clusters that follow the order of the samples."""

    def __init__(self, samples, extra=None, n_clusters=2):
        n = len(samples.table)
        labels = [f"C{1 + i * n_clusters // n}" for i in range(n)]
        targets = frame({"clusters": labels, "position": np.linspace(0, 1, n)})
        found = associate(targets, samples, rng=np.random.default_rng(0), extra=extra)
        groupings = {"clusters": targets.clusters}
        clusters = SimpleNamespace(cluster=targets.clusters, groupings=groupings)
        self.followed = told.followed("clusters", targets.clusters, found, samples)
        self.trend, self.lesser = told.trend(clusters, found), told.lesser_links(clusters, found)
        self.survival = told.survival(clusters, found)
        self.remarks = told.technical_remarks(found, samples)
        blocks = [*walk(clinic_blocks(found, groupings, targets.position, samples))]
        self.tables = {block.id: block.data for block in blocks if isinstance(block, Table)}
        self.figures = {
            block.id: block.graphic.svg
            for block in blocks
            if isinstance(block, Figure) and isinstance(block.graphic, Drawing)
        }


def test_finding_says_which_cluster_holds_which_level():
    finding = Part(cohort({"lineage": ["B"] * 22 + ["T"] * 18})).followed
    assert finding.startswith("These follow lineage")
    assert finding.endswith("all 20 samples in C1 are B and 18 of the 20 samples in C2 are T.")


def test_counts_that_leave_out_missing_values_say_so():
    finding = Part(cohort({"lineage": [None] * 3 + ["B"] * 19 + ["T"] * 18})).followed
    assert "where it is known, all 17 samples in C1 are B" in finding


def test_level_in_the_minority_is_not_said_to_be_the_cluster():
    finding = Part(cohort({"idh": ["wild"] * 68 + ["mutant"] * 12})).followed
    assert finding.endswith(" and C2 holds all 12 samples that are mutant.")


def test_finding_gives_the_medians_of_a_numeric_variable():
    finding = Part(cohort({"age": np.arange(42) + 20})).followed
    assert finding.endswith("its median is 51 in C2 and 30 in C1.")


def test_a_coded_level_is_named_with_its_column():
    finding = Part(cohort({"stage": ["1"] * 20 + ["2"] * 20})).followed
    assert finding.endswith("all 20 samples in C2 have stage = 2.")


def test_a_link_that_explains_little_is_left_out_of_the_first_findings(rng):
    part = Part(cohort({"grade": np.arange(900) + rng.normal(0, 1200, 900)}))
    assert (part.followed, part.trend) == ("", [])
    assert "weaker links, of the groups or of the main trend, with grade" in part.lesser[0]


def test_tiny_study_says_too_few_samples_and_never_no_link():
    part = Part(cohort({"arm": list("aaabbb")}))
    assert part.followed == "These match arm: a in C1 and b in C2."
    assert "too few samples to test arm" in part.lesser[0]
    assert "No significant" not in part.lesser[0]


def test_noise_gives_no_claim_and_no_caution(rng):
    samples = replace(cohort({"batch": rng.choice(["a", "b"], 60)}), technical=("batch",))
    part = Part(samples, frame({"library size": rng.random(60)}))
    assert part.lesser[0].startswith("No significant link with batch was found")
    assert not part.remarks.cautions


def test_clusters_that_follow_a_technical_column_say_so_and_point_to_adjust_for():
    samples = cohort({"Charge": ["a"] * 20 + ["b"] * 20})
    assert not Part(samples).remarks.cautions
    part = Part(replace(samples, technical=("Charge",)))
    assert "they are technical" in part.followed
    assert "adjust_for" not in part.remarks.cautions[0]
    assert 'adjust_for = ["Charge"]' in part.remarks.advice[0]


def test_library_size_raises_a_caution_even_without_clinical_variables():
    samples = replace(cohort({"x": np.zeros(40)}), variables=())
    remarks = Part(samples, frame({"library size": np.arange(40)})).remarks
    assert "library size" in remarks.cautions[0]
    assert "adjust_for" in remarks.advice[0]


def test_survival_curves_count_each_subject_once(rng):
    subjects = np.arange(120) // 2
    time = rng.exponential(np.repeat([5, 40], 30))[subjects]
    part = Part(cohort({}, subjects=subjects, time=time, event=np.ones(120)))
    (finding,), _ = part.survival
    assert "Survival differs between the clusters: it is shortest in C1" in finding
    assert "60 subjects" in finding
    assert part.tables["clinic-survival-medians"][["n", "events"]].values.tolist() == [[30, 30]] * 2


def test_no_link_with_survival_is_not_for_the_brief(rng):
    linked, (finding,) = Part(cohort({}, time=rng.random(60), event=np.ones(60))).survival
    assert not linked
    assert "no significant link with the clusters" in finding


def test_finding_says_when_a_covariate_explains_survival():
    rng = np.random.default_rng(1)
    age = np.arange(120) + rng.normal(0, 25, 120)
    time = rng.exponential(np.exp(-age / 40))
    samples = cohort({"age": age}, time=time, event=np.ones(120), covariates=("age",))
    assert "This is not significant after allowing for age" in Part(samples).survival[0][0]


def test_survival_without_events_says_so():
    part = Part(cohort({}, time=np.arange(24) + 1, event=np.zeros(24)))
    assert part.survival == ([], ["No event was recorded, so survival cannot be tested."])


def test_survival_that_cannot_be_told_from_a_covariate_says_so():
    columns, time = {"arm": ["a"] * 20 + ["b"] * 20}, np.arange(40) + 1
    samples = cohort(columns, time=time, event=np.ones(40), covariates=("arm",))
    assert Part(samples).survival[0][0].endswith("cannot be told apart from the effect of arm.")


def test_single_cluster_leaves_the_main_line_to_test():
    part = Part(cohort({"age": np.arange(30)}), n_clusters=1)
    assert part.trend[0].startswith("The main trend among the samples goes with age")
    assert set(part.figures) == {"clinic-overview", "clinic-position"}


def test_bars_have_the_shares_of_the_levels():
    svg = Part(cohort({"idh": ["wild"] * 68 + ["mutant"] * 12})).figures["clinic-bars"]
    bars = {
        tip.text: float(bar.get("height"))
        for tip, bar in ElementTree.fromstring(svg).iterfind("{*}g")
    }
    assert bars["C2: mutant in 12 of 40"] / bars["C1: wild in 40 of 40"] == pytest.approx(0.3)


def test_cluster_means_are_plotted_in_the_space_of_the_numeric_variables():
    part = Part(cohort({"age": np.arange(40), "b.m.i. [kg]": np.arange(40) % 30}))
    svg = ElementTree.fromstring(part.figures["clinic-means"])
    ticks = {text.text: float(text.get("x")) for text in svg.iterfind("{*}text")}
    xs = np.array([dot.get("cx") for dot in svg.iterfind(".//{*}circle")], float)
    assert 20 + 10 * (xs - ticks["20"]) / (ticks["30"] - ticks["20"]) == pytest.approx(
        [9.5, 29.5], abs=0.01
    )
