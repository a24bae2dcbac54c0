"""Variables against targets: how strong each association is, and whether it is significant."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from reportgen.analyses.clinic.analysis import CONSTANT, TAKEN_OUT, TOO_FEW, verdict_of
from reportgen.arrays import Bools, Floats
from reportgen.charts.colors import DOWN, FAINT, INK, MUTED, UP
from reportgen.charts.heatmap import Keys
from reportgen.charts.svg import WIDTH, Canvas, fit_apart, path_of, text_width
from reportgen.document import Drawing
from reportgen.stats.corrections import ALPHA
from reportgen.wording import number

GRID_CAPTION = (
    "The area of a disc is the strength of the association, from 0 to 1 like a correlation. Filled "
    f"discs have an adjusted p of {ALPHA} or less, and rings do not."
)

_LABEL = 10.0  # font size
_ROW, _TIGHT_ROW, _ROOMY = 17.0, 13.0, 14  # tight with more rows than that
_WIDEST_CELL, _WIDEST_MARGIN, _TALLEST_NAME = 110.0, 330.0, 150.0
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
    """Draw rows of `Associations.table`, with the most significant variable first.

    Targets keep their order, and `labels` gives them other names. Whichever have the longer names
    make the rows. Past either limit, those with the smallest p-values are kept.
    """
    by_p = table.sort_values("p_value", kind="stable")
    variables = list(by_p["variable"].unique()[:most_variables])
    targets = shown_targets(table, most_targets)
    shown = table[table["variable"].isin(variables) & table["against"].isin(targets)]
    rows = _Axis(shown["variable"], variables, variables)
    columns = _Axis(shown["against"], targets, [(labels or {}).get(t, t) for t in targets])
    if columns.longest > max(rows.longest, _WIDEST_CELL):
        rows, columns = columns, rows
    margin, n = min(_WIDEST_MARGIN, rows.longest + 8), len(columns.names)
    step = min((WIDTH - margin) / n, max(44.0, min(columns.longest + 10, _WIDEST_CELL)))
    left = margin + (WIDTH - margin - step * n) / 2
    flat = columns.longest <= step - 2
    top = 16.0 if flat else min(columns.longest, _TALLEST_NAME) + 6
    height = _ROW if len(rows.names) <= _ROOMY else _TIGHT_ROW
    canvas = Canvas()
    for i, name in enumerate(fit_apart(columns.names, max(step, _TALLEST_NAME), _LABEL)):
        x = left + (i + 0.5) * step
        if flat:
            canvas.text(x, 7, name, size=_LABEL, anchor="middle")
        else:
            canvas.text(x, top - 4, name, size=_LABEL, angle=-90)
    for i, name in enumerate(fit_apart(rows.names, margin - 7, _LABEL)):
        if i % 2 == 0:
            canvas.rect(left, top + i * height, step * n, height, fill=FAINT)
        canvas.text(left - 6, top + (i + 0.5) * height, name, size=_LABEL, anchor="end")
    across, down = left + step * columns.middles, top + height * rows.middles
    _draw_cells(canvas, shown, across, down, min(step, height) / 2 - 0.5)
    bottom = top + height * len(rows.names) + 6
    return canvas.drawing(_draw_key(canvas, shown, bottom, left - margin))


def shown_targets(table: pd.DataFrame, most: int) -> list[str]:
    kept = set(table.sort_values("p_value", kind="stable")["against"].unique()[:most])
    return [target for target in table["against"].unique() if target in kept]


class _Axis:
    """The rows or the columns of the grid, and where each cell lies along them."""

    def __init__(self, cells: pd.Series, keys: list[str], names: list[str]) -> None:
        self.names = names
        self.longest = max(text_width(name, _LABEL) for name in names)
        self.middles = pd.Index(keys).get_indexer(pd.Index(cells)) + 0.5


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
    notes = [f"{_MARKS[note][0]} {note}" for note in shown["note"].unique() if note]
    if shown.loc[shown["kind"] == "survival", "direction"].any():
        notes.append("survival: red is longer at high values, and blue shorter")
    keys.levels("", {_KEY[way]: color for way, color in _COLORS.items() if way in directions})
    if notes:
        canvas.text(min(left, 150) + 6, keys.bottom + 7, ";  ".join(notes), size=_LABEL, fill=INK)
    return keys.bottom + 15 * bool(notes)
