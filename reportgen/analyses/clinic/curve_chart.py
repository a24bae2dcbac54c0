"""Survival curves over the numbers at risk."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd

from reportgen.analyses.clinic.survival import Curve
from reportgen.arrays import Floats
from reportgen.charts.axes import round_ticks
from reportgen.charts.theme import chart, color_scale, rows
from reportgen.document import Chart

_MOST_STEPS = 300  # of a curve, and of its marks for censoring
_WIDTH, _HEIGHT, _ROW = 480, 140, 13


def curves_chart(curves: Mapping[str, Curve], colors: Mapping[str, str], time_title: str) -> Chart:
    end = float(max(curve.time.max() for curve in curves.values())) or 1.0
    ticks = round_ticks(0, end, 7)
    steps: list[pd.DataFrame] = []
    censored: list[pd.DataFrame] = []
    at_risk = []
    for name, curve in curves.items():
        for points, times in (
            (steps, np.append(0, _thinned(np.append(curve.steps, curve.time.max())))),
            (censored, _thinned(curve.time[~curve.event])),
        ):
            points.append(pd.DataFrame({"group": name, "time": times, "y": curve.share_at(times)}))
        at_risk.append(pd.DataFrame({"group": name, "time": ticks, "y": curve.at_risk(ticks)}))

    def plot(points: list[pd.DataFrame], height: float) -> alt.Chart:
        return alt.Chart(rows(pd.concat(points).round(4)), width=_WIDTH, height=height)

    scale = alt.Scale(domain=[0, end], nice=False)
    axis = alt.Axis(values=ticks.tolist(), tickCount=2 * len(ticks), labelFlush=False, grid=False)
    shown = color_scale({name: colors[name] for name in curves})
    channels = {
        "x": alt.X("time:Q", title=time_title, scale=scale, axis=axis),
        "y": alt.Y("y:Q", title="Free of the event").scale(domain=[0, 1]).axis(format="%"),
        "color": alt.Color("group:N", scale=shown, title=None).legend(symbolType="stroke"),
    }
    lines = plot(steps, _HEIGHT).mark_line(interpolate="step-after", strokeWidth=1.6)
    marks = plot(censored, _HEIGHT).mark_tick(orient="vertical", size=7, thickness=1)
    numbers = plot(at_risk, _ROW * len(curves)).mark_text()
    numbers = numbers.encode(
        x=alt.X("time:Q", scale=scale, axis=None),
        y=alt.Y("group:N", sort=list(curves), title=None).axis(
            domain=False, ticks=False, labelPadding=18
        ),
        text=alt.Text("y:Q", format=",d"),
    ).properties(title=alt.Title("Number at risk", fontSize=10))
    both = lines.encode(**channels, tooltip="group:N") + marks.encode(**channels)
    return chart(alt.vconcat(both, numbers, spacing=6))


def _thinned(times: Floats) -> Floats:
    """Keep, in order, the first time and the last in each narrow stretch of the axis."""
    times = np.unique(times)
    if len(times) <= _MOST_STEPS:
        return times
    stretch = np.ceil(times / times[-1] * _MOST_STEPS)
    return times[np.diff(stretch, append=np.inf) > 0]
