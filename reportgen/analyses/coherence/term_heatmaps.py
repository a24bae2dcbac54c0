"""The correlations among the genes of a term."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.charts.colors import CORRELATIONS, MUTED, RULE
from reportgen.charts.heatmap import Keys, average_down, draw_cells
from reportgen.charts.svg import WIDTH, Canvas
from reportgen.document import Drawing

_ROLES = {"core": "#e69f00", "neutral": RULE, "anticorrelated": "#6b4c9a"}
_MOST_CELLS = 100  # a side; more would only make the report larger
_ACROSS = 4
_NAMED = 15  # genes at either end of a large term
_STRIP = 9.0  # px: the bar of roles, and the gap after it


@dataclass(frozen=True, eq=False)
class TermPanel:
    """One term, its genes in falling order of their correlation with it."""

    title: str
    subtitle: str
    anchor: str
    genes: Sequence[str]
    to_term: Floats  # each gene's median correlation with the others
    correlations: Floats


def term_grid(rows: Sequence[Sequence[TermPanel]]) -> Drawing:
    """Draw rows of up to four small heatmaps, each a link to its large one."""
    canvas, step = Canvas(), WIDTH / _ACROSS
    side = step - _STRIP - 14
    for down, row in enumerate(rows):
        for across, panel in enumerate(row):
            x, y = across * step, down * (side + 40)
            with canvas.group(tip=panel.title, link=f"#{panel.anchor}"):
                canvas.text(x, y + 7, panel.title, size=10, bold=True, max_width=step - 8)
                canvas.text(x, y + 20, panel.subtitle, size=9, fill=MUTED, max_width=step - 8)
                _draw_square(canvas, panel, x, y + 29, side)
    panels = [panel for row in rows for panel in row]
    return _with_keys(canvas, panels, len(rows) * (side + 40) - 11)


def term_heatmap(panel: TermPanel) -> Drawing:
    """Draw one term, naming every gene if there is room, and else those at either end."""
    n = len(panel.genes)
    canvas, side = Canvas(), float(np.clip(11 * n, 160, 440))
    _draw_square(canvas, panel, 0, 1, side)
    canvas.name_grid((_STRIP, 1, side, side), columns=panel.genes, rows=panel.genes)
    step, left = side / n, _STRIP + side + 6
    if step >= 8:
        for i, gene in enumerate(panel.genes):
            canvas.text(left, 1 + (i + 0.5) * step, gene, size=min(10, step), max_width=200)
    else:
        for title, genes, top in (
            ("Closest to the term", panel.genes[:_NAMED], 7),
            ("Furthest from it", panel.genes[-_NAMED:], side - 12 * _NAMED - 5),
        ):
            canvas.text(left + 14, top, title, size=10, bold=True)
            for i, gene in enumerate(genes, 1):
                canvas.text(left + 14, top + 12 * i, gene, size=10, fill=MUTED, max_width=200)
    return _with_keys(canvas, [panel], side + 1)


def _draw_square(canvas: Canvas, panel: TermPanel, x: float, y: float, side: float) -> None:
    top = y
    for color, members in zip(_ROLES.values(), _role_counts(panel), strict=True):
        height = side * members / len(panel.genes)
        if members:
            canvas.rect(x, top, _STRIP - 3, height, fill=color)
        top += height
    cells = average_down(average_down(panel.correlations, _MOST_CELLS, 0), _MOST_CELLS, 1)
    draw_cells(canvas, cells, x + _STRIP, y, side, side, CORRELATIONS)


def _role_counts(panel: TermPanel) -> list[int]:
    return [int(np.sum(np.sign(panel.to_term) == sign)) for sign in (1, 0, -1)]


def _with_keys(canvas: Canvas, panels: Sequence[TermPanel], y: float) -> Drawing:
    present = np.sum([_role_counts(panel) for panel in panels], axis=0)
    keys = Keys(canvas, y + 6)
    keys.ramp("Correlation", CORRELATIONS)
    keys.levels("Genes", {role: _ROLES[role] for role, n in zip(_ROLES, present, strict=True) if n})
    return canvas.drawing(keys.bottom)
