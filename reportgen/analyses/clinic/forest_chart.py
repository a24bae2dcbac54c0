"""The forest plot of hazard ratios."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from reportgen.analyses.clinic.analysis import verdict_of
from reportgen.analyses.clinic.findings import ratio_text
from reportgen.arrays import Floats
from reportgen.charts.axes import draw_x_ticks, linear_scale
from reportgen.charts.colors import ACCENT, FAINT, INK, MUTED, RULE
from reportgen.charts.heatmap import Keys
from reportgen.charts.svg import WIDTH, Canvas, fit_apart, text_width
from reportgen.document import Drawing
from reportgen.wording import p_text

_LABEL = 10.0  # font size
_ROW = 13.0
_FOREST_RIGHT = WIDTH - 190.0
_ADJUSTED = "#d55e00"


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
