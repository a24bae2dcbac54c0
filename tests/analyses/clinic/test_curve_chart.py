import altair as alt
import numpy as np
import pandas as pd

import reportgen
from reportgen.analyses.clinic.curve_chart import curves_chart
from reportgen.analyses.clinic.survival import survival_curves
from tests.analyses.clinic.made import cohort
from tests.studies import SURVIVAL_SPEC, write_study


def test_curves_step_down_at_the_events_and_count_those_at_risk():
    samples = cohort({}, time=[1, 2, 3, 4, 2, 4], event=[1, 0, 1, 1, 1, 0])
    groups = pd.Series([*"aaaabb"], samples.names, dtype="category")
    curves = survival_curves(samples, groups, 10).by_group
    spec = curves_chart(curves, {"a": "red", "b": "blue"}, "months").spec
    both, numbers = spec["vconcat"]
    steps, censored, at_risk = (
        pd.DataFrame(view["data"].get("values") or spec["datasets"][view["data"]["name"]])
        .query("group == 'a'")[["time", "y"]]
        .to_numpy()
        for view in (*both["layer"], numbers)
    )
    np.testing.assert_array_equal(steps, [[0, 1], [1, 0.75], [3, 0.375], [4, 0]])
    np.testing.assert_array_equal(censored, [[2, 0.75]])
    np.testing.assert_array_equal(at_risk, [[0, 4], [1, 4], [2, 3], [3, 2], [4, 1]])


def test_a_build_draws_the_curves_whatever_the_caller_did_to_altair(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spec = write_study(tmp_path / "study", spec=SURVIVAL_SPEC, follow_up=True)
    with alt.data_transformers.enable("json"):
        built = reportgen.build(spec, formats="html")
    assert "Number at risk" in (built.directory / "figures/clinic-survival.svg").read_text()
    assert [path.name for path in tmp_path.iterdir()] == ["study"]
