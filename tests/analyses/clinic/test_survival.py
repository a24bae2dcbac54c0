"""What is said and drawn of survival."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.hazard_regression import PHReg

from reportgen.analyses.clinic.analysis import associate
from reportgen.analyses.clinic.cox import fit_cox
from reportgen.analyses.clinic.survival import kaplan_meier, log_rank
from reportgen.analyses.clinic.survival_figures import survival_by_group, survival_forest
from reportgen.analyses.clinic.survival_findings import survival_findings
from reportgen.document import Rank
from tests.analyses.clinic.made import cohort
from tests.made import frame

N = 200
LABELS = {f"M{i}": f"M{i} (term {i})" for i in range(1, 13)}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def study(rng, slopes, aged=N):
    """Return the tests of twelve modules, the first of which raise the hazard by `slopes`."""
    modules = frame({name: rng.normal(size=N) for name in LABELS})
    time = rng.exponential(np.exp(-modules.to_numpy()[:, : len(slopes)] @ slopes))
    age = np.where(np.arange(N) < aged, rng.normal(size=N), np.nan)
    samples = cohort({"age": age}, time=time, event=np.arange(N) % 4 > 0, covariates=("age",))
    return associate(modules, samples, rng=rng)


def marks(figure, tag):
    return list(ElementTree.fromstring(figure.graphic.svg).iterfind(f".//{{*}}{tag}"))


def test_many_models_at_once_equal_statsmodels(rng):
    designs = rng.normal(size=(4, 60, 2))
    time, event = np.ceil(5 * rng.exponential(np.exp(designs[0, :, 0]))), rng.random(60) < 0.7
    fit = fit_cox(time, event, designs)
    for i, design in enumerate(designs):
        reference = PHReg(time, design, event, ties="efron").fit()
        assert fit.coefficients[i] == pytest.approx(reference.params, abs=1e-5)
        assert fit.covariance[i] == pytest.approx(reference.cov_params(), rel=1e-4)


def test_each_model_is_quoted_with_its_own_size_and_p(rng):
    found = study(rng, [0.8, -0.5], aged=120)
    (finding,) = survival_findings(found, LABELS, noun="module")
    assert finding.startswith("Survival is linked to 2 of the 12 modules. Most clearly, it is")
    assert "shorter where M1 (term 1) is high" in finding
    plain, adjusted = finding.split("This holds after allowing for age")
    assert "200 samples, 150 events" in plain
    assert "120 samples, 90 events" in adjusted


def test_no_link_is_said_of_the_modules_that_were_tested(rng):
    assert survival_findings(study(rng, []), LABELS, noun="module") == [
        "Survival shows no significant link with any of the 12 modules (200 samples, 150 events)."
    ]


def test_no_link_among_few_events_is_not_given_as_an_absence(rng):
    samples = cohort({}, time=rng.random(40), event=np.arange(40) < 6)
    found = associate(frame({"M1": rng.random(40)}), samples, rng=rng)
    assert "only a very strong link could show" in survival_findings(found, LABELS)[0]


def test_without_follow_up_nothing_is_said_or_drawn(rng):
    found = associate(frame({"M1": np.arange(30)}), cohort({"age": np.arange(30)}), rng=rng)
    assert survival_findings(found, LABELS, noun="module") == []
    assert survival_forest(found, LABELS, id="forest", noun="module") == []


def test_an_effect_that_turns_round_is_said_to_change_over_time(rng):
    high = np.arange(400) % 2
    time = np.where(high, 0.2 * rng.weibull(0.5, 400), rng.weibull(2, 400))
    found = associate(frame({"M1": high}), cohort({}, time=time, event=time < 1.5), rng=rng)
    assert "changes over time" in survival_findings(found, LABELS, noun="module")[0]
    assert "†" in survival_forest(found, LABELS, id="forest", noun="module")[0].graphic.svg


def test_forest_puts_each_ratio_and_interval_on_a_log_axis(rng):
    found = study(rng, [0.8, -0.5])
    (figure,) = survival_forest(found, LABELS, id="forest", noun="module")
    ticks = {text.text: float(text.get("x")) for text in marks(figure, "text")}
    per_log = (ticks["2"] - ticks["1"]) / np.log(2)
    rows = found.table[found.table.kind == "survival"].sort_values("p_value")
    for group, row in zip(marks(figure, "g")[:4], rows.itertuples(), strict=False):
        _, line, dot = group
        drawn = np.array([dot.get("cx"), line.get("x1"), line.get("x2")], float)
        ratios = [row.effect, row.effect_low, row.effect_high]
        assert np.exp((drawn - ticks["1"]) / per_log) == pytest.approx(ratios, rel=1e-3)
        assert (dot.get("fill") != "white") == row.significant
    assert figure.rank == Rank.EVIDENCE


def test_curves_come_with_their_events_and_medians(rng):
    group = pd.Series(pd.Categorical(np.repeat(["C1", "C2"], 4)), name="cluster")
    samples = cohort({}, time=[1, 2, 3, 4, 5, 6, 8, 8], event=[1, 1, 1, 1, 1, 0, 0, 0])
    found = associate(group.to_frame(), samples, rng=rng)
    _, table = survival_by_group(found, "cluster", group, samples, id="curves", of="the clusters")
    assert table.data[["n", "events"]].to_numpy().tolist() == [[4, 4], [4, 1]]
    assert table.data["median"][0].startswith("2 (")
    assert table.data["median"][1] == "not reached"


def test_a_group_without_events_has_a_flat_curve():
    curve = kaplan_meier(np.arange(1.0, 5), np.zeros(4, bool))
    assert list(curve.share_at(np.array([0, 9]))) == [1, 1]
    assert np.isinf(curve.median).all()


def test_a_group_that_left_before_the_first_event_takes_no_part_in_the_log_rank_test():
    time, labels = np.arange(12.0), np.array([0, 0] + [1, 2] * 5)
    assert log_rank(time, time > 1, labels) == log_rank(time[2:], time[2:] > 1, labels[2:])
