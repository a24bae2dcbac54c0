"""Variables against targets: how strong each association is, and whether it is significant."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from reportgen.analyses.clinic.analysis import CONSTANT, TAKEN_OUT, TOO_FEW, verdict_of
from reportgen.arrays import Bools, Floats
from reportgen.charts.colors import DOWN, FAINT, INK, MUTED, UP
from reportgen.charts.heatmap import Keys
from reportgen.charts.svg import WIDTH, Canvas, path_of, text_width
from reportgen.document import Drawing
from reportgen.stats.corrections import ALPHA
from reportgen.wording import number

GRID_CAPTION = (
    "The area of a disc is the strength of the association, from 0 to 1 like a correlation. Filled "
    f"discs have an adjusted p of {ALPHA} or less, and rings do not."
)

_LABEL = 10.0  # font size
_ROW = 17.0
_COLORS = {1: UP, -1: DOWN, 0: INK}
_KEY = {1: "rises with the variable", -1: "falls with the variable", 0: "differs between groups"}
# Four cubic curves from the leftmost point, since the PDF draws small arcs with corners.
_DISC = (
    "M{0:.1f} {1:.1f}c0 -{3:.2f} {4:.2f} -{2:.1f} {2:.1f} -{2:.1f}s{2:.1f} {4:.2f} {2:.1f} {2:.1f}"
    "s-{4:.2f} {2:.1f} -{2:.1f} {2:.1f}s-{2:.1f} -{4:.2f} -{2:.1f} -{2:.1f}z"
)
_MARKS = {  # the sign in the key, and its path from the centre of a cell
    TOO_FEW: ("/", "m-2 5l4 -10"),
    TAKEN_OUT: ("×", "m-2.5 -2.5l5 5m0 -5l-5 5"),
    CONSTANT: ("–", "m-3 0h6"),
}


def association_grid(
    table: pd.DataFrame,
    *,
    labels: Mapping[str, str] | None = None,
    most_variables: int = 20,
    most_targets: int = 40,
) -> Drawing:
    """Draw rows of `Associations.table`, with the most significant variable on top.

    Targets keep their order, and `labels` gives them other names. Past either limit, the
    variables and targets with the smallest p-values are kept.
    """
    by_p = table.sort_values("p_value", kind="stable")
    variables = list(by_p["variable"].unique()[:most_variables])
    kept = set(by_p["against"].unique()[:most_targets])
    targets = [target for target in table["against"].unique() if target in kept]
    names = {target: (labels or {}).get(target, target) for target in targets}
    margin = min(180.0, max(text_width(name, _LABEL) for name in variables) + 8)
    longest = max(text_width(name, _LABEL) for name in names.values())
    step = min((WIDTH - margin) / len(targets), max(44.0, min(longest + 10, 110)))
    left = margin + (WIDTH - margin - step * len(targets)) / 2
    flat = longest <= step - 2
    top = 16.0 if flat else min(longest, 150) + 6
    canvas = Canvas()
    xs = {target: left + (i + 0.5) * step for i, target in enumerate(targets)}
    ys = {variable: top + (i + 0.5) * _ROW for i, variable in enumerate(variables)}
    for target, x in xs.items():
        if flat:
            canvas.text(x, 7, names[target], size=_LABEL, anchor="middle")
        else:
            canvas.text(x, top - 4, names[target], size=_LABEL, angle=-90, max_width=150)
    for i, (variable, y) in enumerate(ys.items()):
        if i % 2 == 0:
            canvas.rect(left, y - _ROW / 2, step * len(targets), _ROW, fill=FAINT)
        canvas.text(left - 6, y, variable, size=_LABEL, anchor="end", max_width=margin - 8)
    shown = table[table["variable"].isin(variables) & table["against"].isin(targets)]
    across, down = shown["against"].map(xs), shown["variable"].map(ys)
    _draw_cells(
        canvas, shown, across.to_numpy(float), down.to_numpy(float), min(step, _ROW) / 2 - 0.5
    )
    return canvas.drawing(_draw_key(canvas, shown, top + _ROW * len(variables) + 6, left - margin))


def _draw_cells(canvas: Canvas, cells: pd.DataFrame, x: Floats, y: Floats, most: float) -> None:
    """Draw all marks of one look as one path: the PDF pays for each shape."""
    radii = np.maximum(most * np.sqrt(cells["strength"].to_numpy(float)), 0.8).round(1)
    passed = cells["significant"].to_numpy()
    for direction, color in _COLORS.items():
        own = (cells["direction"] == direction).to_numpy() & np.isfinite(radii)
        if discs := _discs(x, y, radii, own & passed):
            canvas.path(discs, "none", color)
        if rings := _discs(x, y, radii, own & ~passed):
            canvas.path(rings, color, stroke_opacity=0.4)
    for note, (_, shape) in _MARKS.items():
        if (rows := (cells["note"] == note).to_numpy()).any():
            canvas.path(path_of("M{:.1f} {:.1f}" + shape, x[rows], y[rows]), MUTED)
    for row, a, b in zip(cells.to_dict("records"), x, y, strict=True):
        verdict = verdict_of(row)
        size = "" if pd.isna(row["effect"]) else f"{row['effect_type']} {number(row['effect'])}, "
        with canvas.group(tip=f"{row['variable']} and {row['against']}: {size}{verdict}"):
            canvas.circle(a, b, most, fill="white", fill_opacity=0)


def _discs(x: Floats, y: Floats, radii: Floats, rows: Bools) -> str:
    r = radii[rows]
    return path_of(_DISC, x[rows] - r, y[rows], r, 0.552 * r, 0.448 * r)


def _draw_key(canvas: Canvas, shown: pd.DataFrame, y: float, left: float) -> float:
    directions = set(shown.loc[shown["p_value"].notna(), "direction"])
    keys = Keys(canvas, y, min(left, 150))
    keys.levels("", {_KEY[way]: color for way, color in _COLORS.items() if way in directions})
    notes = [f"{_MARKS[note][0]} {note}" for note in shown["note"].unique() if note]
    if notes:
        canvas.text(min(left, 150) + 6, keys.bottom + 7, ";  ".join(notes), size=_LABEL, fill=INK)
    return keys.bottom + 15 * bool(notes)
