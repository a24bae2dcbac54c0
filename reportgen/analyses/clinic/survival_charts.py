"""Survival curves, and the forest plot of hazard ratios."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from reportgen.analyses.clinic.analysis import verdict_of
from reportgen.analyses.clinic.findings import ratio_text
from reportgen.analyses.clinic.survival import Curve, Curves
from reportgen.arrays import Floats
from reportgen.charts.axes import Scale, draw_x_ticks, draw_y_grid, linear_scale, round_ticks
from reportgen.charts.colors import ACCENT, FAINT, INK, MUTED, RULE
from reportgen.charts.heatmap import Keys
from reportgen.charts.svg import WIDTH, Canvas, fit_apart, path_of, text_width
from reportgen.document import Drawing
from reportgen.wording import p_text, significant_digits

_LABEL = 10.0  # font size
_ROW = 13.0
_MOST_STEPS = 300  # of a curve, and of its marks for censoring
_CURVES_LEFT, _CURVES_RIGHT, _CURVES_TOP, _CURVES_BOTTOM = 56.0, 350.0, 8.0, 148.0
_FOREST_RIGHT = WIDTH - 190.0
_ADJUSTED = "#d55e00"


def curves_plot(curves: Curves, colors: Mapping[str, str], time_title: str) -> Drawing:
    """Draw the curves over the numbers at risk, beside their medians and hazard ratios."""
    canvas, left, right, bottom = Canvas(), _CURVES_LEFT, _CURVES_RIGHT, _CURVES_BOTTOM
    end = max(curve.time.max() for curve in curves.by_group.values()) or 1.0
    x, y = linear_scale(0, end, left, right), linear_scale(0, 1, bottom, _CURVES_TOP)
    ticks, shares = round_ticks(0, end, 7), np.linspace(0, 1, 5)
    draw_y_grid(canvas, 100 * shares, y(shares), left, right, bottom)
    draw_x_ticks(canvas, ticks, x(ticks), bottom)
    middle = (bottom + _CURVES_TOP) / 2
    canvas.text(left - 32, middle, "Free of the event (%)", size=_LABEL, anchor="middle", angle=-90)
    canvas.text(
        (left + right) / 2, bottom + 23, time_title, size=_LABEL, anchor="middle", max_width=180
    )
    canvas.text(0, bottom + 26, "At risk", size=_LABEL, bold=True)
    for i, (name, curve) in enumerate(curves.by_group.items()):
        with canvas.group(tip=name):
            _draw_curve(canvas, curve, x, y, colors[name])
        row = bottom + 39 + i * _ROW
        canvas.text(0, row, name, size=_LABEL, max_width=left - 12)
        for at, number in zip(x(ticks), curve.at_risk(ticks), strict=True):
            canvas.text(at, row, f"{number:,}", size=9, anchor="middle", fill=MUTED)
    _draw_medians(canvas, curves, colors)
    return canvas.drawing(bottom + 34 + len(curves.by_group) * _ROW)


def _draw_curve(canvas: Canvas, curve: Curve, x: Scale, y: Scale, color: str) -> None:
    steps = _thinned(np.append(curve.steps, curve.time.max()))
    line = path_of("H{:.1f}V{:.1f}", x(steps), y(curve.share_at(steps)))
    canvas.path(f"M{_CURVES_LEFT:g} {_CURVES_TOP:g}{line}", color, stroke_width=1.6)
    if len(censored := _thinned(curve.time[~curve.event])):
        canvas.path(
            path_of("M{:.1f} {:.1f}v6", x(censored), y(curve.share_at(censored)) - 3), color
        )


def _thinned(times: Floats) -> Floats:
    """Keep, in order, the first time and the last in each narrow stretch of the axis."""
    times = np.unique(times)
    if len(times) <= _MOST_STEPS:
        return times
    stretch = np.ceil(times / times[-1] * _MOST_STEPS)
    return times[np.diff(stretch, append=np.inf) > 0]


def _draw_medians(canvas: Canvas, curves: Curves, colors: Mapping[str, str]) -> None:
    left = _CURVES_RIGHT + 20
    columns = left + np.array([16, 52, 100, 208])
    rows = [("", "Events", "Median", "Hazard ratio" if curves.hazard_ratios else "")]
    for name, curve in curves.by_group.items():
        ratio = "1" if name == curves.reference and curves.hazard_ratios else ""
        if name in curves.hazard_ratios:
            ratios = curves.hazard_ratios[name]
            ratio = "no estimate" if np.isnan(ratios[0]) else ratio_text(*ratios)
        rows.append((name, f"{curve.event.sum():,}/{len(curve.time):,}", _median(curve), ratio))
    for i, cells in enumerate(rows):
        at = _CURVES_TOP + 4 + 15 * i
        if i:
            canvas.line(left, at, left + 12, at, colors[cells[0]], stroke_width=2.5)
        for start, cell in zip(columns, cells, strict=True):
            canvas.text(start, at, cell, size=_LABEL, bold=not i)


def _median(curve: Curve) -> str:
    median, low, high = (
        significant_digits(time) if np.isfinite(time) else "" for time in curve.median
    )
    if not median:
        return "not reached"
    return f"{median} ({low} to {high})" if high else f"{median} ({low} or more)" if low else median


def forest_plot(rows: pd.DataFrame, labels: Mapping[str, str]) -> Drawing:
    """Draw the hazard ratios in rows of `Associations.table`, by target in the order given."""
    targets, models = list(rows["against"].unique()), sorted(rows["adjusted_for"].unique())
    colors = {model: _ADJUSTED if model else ACCENT for model in models}
    names = fit_apart([labels[target] for target in targets], 230, _LABEL)
    left = max(text_width(name, _LABEL) for name in names) + 14
    reach = 1.05 * np.log(rows[["effect_low", "effect_high"]].clip(1 / 16, 16)).abs().max(axis=None)
    x = linear_scale(-reach, reach, left, _FOREST_RIGHT)
    step, top = 4 + (_ROW - 2) * len(models), 18.0
    bottom, centre = top + step * len(targets), (left + _FOREST_RIGHT) / 2
    canvas = Canvas()
    canvas.text(centre - 6, 8, "← longer survival", size=_LABEL, anchor="end", fill=MUTED)
    canvas.text(centre + 6, 8, "shorter survival →", size=_LABEL, fill=MUTED)
    canvas.text(_FOREST_RIGHT + 12, 8, "Hazard ratio", size=_LABEL, bold=True)
    canvas.text(WIDTH - 2, 8, "Adjusted p", size=_LABEL, bold=True, anchor="end")
    for i, name in enumerate(names):
        if i % 2 == 0:
            canvas.rect(0, top + i * step, WIDTH, step, fill=FAINT)
        canvas.text(4, top + (i + 0.5) * step, name, size=_LABEL)
    canvas.line(centre, top, centre, bottom, MUTED)
    for row in rows.to_dict("records"):
        y = top + step * targets.index(row["against"])
        y += 2 + (_ROW - 2) * (models.index(row["adjusted_for"]) + 0.5)
        ratios = row["effect"], row["effect_low"], row["effect_high"]
        at, low, high = x(np.clip(np.log(ratios), -reach, reach))
        color, text = colors[row["adjusted_for"]], ratio_text(*ratios)
        with canvas.group(tip=f"{labels[row['against']]}: {text}, {verdict_of(row)}"):
            canvas.line(low, y, high, y, color, stroke_width=1.3)
            canvas.circle(at, y, 3, fill=color if row["significant"] else "white", stroke=color)
        ink = INK if row["significant"] else MUTED
        canvas.text(_FOREST_RIGHT + 12, y, text + " †" * row["changes_over_time"], size=9, fill=ink)
        canvas.text(WIDTH - 2, y, p_text(row["adjusted_p_value"]), size=9, anchor="end", fill=ink)
    canvas.line(left, bottom, _FOREST_RIGHT, bottom, RULE)
    ticks = _ratio_ticks(np.exp(reach))
    draw_x_ticks(canvas, ticks, x(np.log(ticks)), bottom)
    if not any(models):
        return canvas.drawing(bottom + 18)
    keys = Keys(canvas, bottom + 18, left)
    keys.levels("", {f"allowing for {m}" if m else "alone": color for m, color in colors.items()})
    return canvas.drawing(keys.bottom)


def _ratio_ticks(highest: float) -> Floats:
    """Return round ratios between 1 / `highest` and `highest`."""
    if highest < 4:
        ticks = np.array(
            [0.5, 0.7, 1, 1.5, 2, 3] if highest > 1.5 else [0.7, 0.8, 0.9, 1, 1.1, 1.2]
        )
    else:
        ticks = np.array([0.1, 0.2, 0.5, 1, 2, 5, 10])
    return ticks[np.abs(np.log(ticks)) <= np.log(highest)]
