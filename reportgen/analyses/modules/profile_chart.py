"""One module up close: its most central genes, over its eigengene."""

from collections.abc import Sequence

import numpy as np

from reportgen.analyses.modules.map_chart import Columns
from reportgen.arrays import Floats, Ints
from reportgen.charts.colors import FAINT, INK, MUTED, RULE, Z_SCORES
from reportgen.charts.heatmap import Keys, average_down, draw_cells, draw_tracks
from reportgen.charts.svg import Canvas
from reportgen.document import Drawing
from reportgen.wording import number

_LEFT, _WIDTH, _MARGIN = 40.0, 520.0, 120.0
_MOST_COLUMNS = 180  # more would swell a report with dozens of these figures
_ROW = 10.0
_PROFILE_HEIGHT, _PROFILE_LIMIT = 64.0, 2.5


def module_profile(
    values: Floats, rows: Ints, names: Sequence[str], eigengene: Floats, columns: Columns
) -> Drawing:
    """Draw `rows` of `values` under their `names`."""
    canvas, height = Canvas(), _ROW * len(rows)
    top = draw_tracks(canvas, columns.tracks, _LEFT, 1, _WIDTH, _MARGIN)
    cells = columns.profiles(values, rows, _MOST_COLUMNS)
    draw_cells(canvas, cells, _LEFT, top, _WIDTH, height, Z_SCORES)
    if len(columns.names) <= _MOST_COLUMNS:
        canvas.name_grid((_LEFT, top, _WIDTH, height), columns=columns.names, rows=names)
    for i, name in enumerate(names):
        x, y = _LEFT + _WIDTH + 6, top + (i + 0.5) * _ROW
        canvas.text(x, y, name, size=9, max_width=_MARGIN - 6)

    top += height + 8
    _draw_eigengene(canvas, average_down(eigengene[columns.order], _MOST_COLUMNS, 0), top)
    keys = Keys(canvas, top + _PROFILE_HEIGHT + 6, _LEFT)
    keys.ramp("z-score", Z_SCORES)
    keys.tracks(columns.tracks)
    return canvas.drawing(keys.bottom)


def _draw_eigengene(canvas: Canvas, eigengene: Floats, top: float) -> None:
    limit = max(_PROFILE_LIMIT, np.abs(eigengene).max())
    middle, scale = top + _PROFILE_HEIGHT / 2, _PROFILE_HEIGHT / 2 / limit
    canvas.rect(_LEFT, top, _WIDTH, _PROFILE_HEIGHT, fill=FAINT, fill_opacity=0.5)
    reach = int(limit / 1.25)
    for tick in (-reach, 0, reach):
        y = middle - tick * scale
        canvas.line(_LEFT, y, _LEFT + _WIDTH, y, RULE, stroke_width=0.6)
        canvas.text(_LEFT - 5, y, f"{number(tick, 0)} SD", size=9, anchor="end", fill=MUTED)
    xs = _LEFT + (np.arange(len(eigengene)) + 0.5) * _WIDTH / len(eigengene)
    points = np.rint([xs, middle - eigengene * scale]).T.astype(int)
    # Whole steps from point to point are the shortest way to write it.
    steps = " ".join(map(str, np.diff(points, axis=0).ravel().tolist()))
    line = f"M{points[0, 0]} {points[0, 1]}l{steps}"
    canvas.path(line, INK, stroke_width=1.2, stroke_linejoin="round")
    canvas.text(_LEFT + _WIDTH + 6, middle, "eigengene", size=10)
