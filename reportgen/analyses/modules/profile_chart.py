"""One module up close: its dendrogram and heatmap, over the profiles of its genes."""

from collections.abc import Sequence

import numpy as np

from reportgen.analyses.modules.map_chart import RAMP, Columns
from reportgen.arrays import Floats, Ints
from reportgen.charts.colors import ACCENT, FAINT, MUTED, RULE
from reportgen.charts.dendrogram import draw_dendrogram
from reportgen.charts.heatmap import Keys, average_down, draw_cells, draw_column_labels, draw_tracks
from reportgen.charts.svg import Canvas
from reportgen.document import Drawing
from reportgen.stats.tree import Tree
from reportgen.wording import number

MOST_LINES = 5

_LEFT, _WIDTH, _MARGIN = 90.0, 480.0, 110.0
_MOST_NAMED = 48  # genes
_MOST_ROWS, _MOST_COLUMNS = 100, 180  # more would swell a report with dozens of these figures
_PROFILE_HEIGHT, _PROFILE_LIMIT = 96.0, 3.0


def module_profile(
    tree: Tree,
    node: int,
    values: Floats,
    *,
    gene_names: Sequence[str],
    central: Ints,
    eigengene: Floats,
    columns: Columns,
) -> Drawing:
    """Draw the genes under `node`. `central` holds their rows in `values`, most central first."""
    leaves = tree.leaves(node)
    named = len(leaves) <= _MOST_NAMED
    step = float(np.clip(220 / len(leaves), 9, 14)) if named else 200 / len(leaves)
    height = step * len(leaves)
    canvas = Canvas()
    top = draw_tracks(canvas, columns.tracks, _LEFT, 1, _WIDTH, _MARGIN)
    rows = columns.profiles(values, leaves, _MOST_COLUMNS)
    draw_cells(canvas, average_down(rows, _MOST_ROWS, 0), _LEFT, top, _WIDTH, height, RAMP)
    draw_dendrogram(canvas, tree, node, 0, top, _LEFT - 2, height)
    for i, leaf in enumerate(leaves if named else ()):
        x, y = _LEFT + _WIDTH + 6, top + (i + 0.5) * step
        canvas.text(x, y, gene_names[leaf], size=min(10, step - 0.5), max_width=_MARGIN - 6)

    top += height + 8
    lines = columns.profiles(values, central[:MOST_LINES], _MOST_COLUMNS)
    _draw_profiles(canvas, lines, average_down(eigengene[columns.order], _MOST_COLUMNS, 0), top)
    bottom = draw_column_labels(canvas, columns.names, _LEFT, top + _PROFILE_HEIGHT, _WIDTH)
    keys = Keys(canvas, bottom + 6, _LEFT)
    keys.ramp("SD from the gene's mean", RAMP)
    keys.tracks(columns.tracks)
    return canvas.drawing(keys.bottom)


def _draw_profiles(canvas: Canvas, lines: Floats, eigengene: Floats, top: float) -> None:
    limit = max(_PROFILE_LIMIT, np.nanmax(np.abs(lines)), np.abs(eigengene).max())
    middle, scale = top + _PROFILE_HEIGHT / 2, _PROFILE_HEIGHT / 2 / limit
    canvas.rect(_LEFT, top, _WIDTH, _PROFILE_HEIGHT, fill=FAINT, fill_opacity=0.5)
    reach = int(limit / 1.5)
    for tick in (-reach, 0, reach):
        y = middle - tick * scale
        canvas.line(_LEFT, y, _LEFT + _WIDTH, y, RULE, stroke_width=0.6)
        canvas.text(_LEFT - 5, y, f"{number(tick, 0)} SD", size=9, anchor="end", fill=MUTED)
    genes = "".join(_line(middle - line * scale) for line in lines)
    canvas.path(genes, MUTED, stroke_width=0.6, stroke_opacity=0.45, stroke_linejoin="round")
    canvas.path(
        _line(middle - eigengene * scale), ACCENT, stroke_width=1.5, stroke_linejoin="round"
    )
    canvas.text(_LEFT + _WIDTH + 6, middle - 7, "eigengene", size=10, bold=True, fill=ACCENT)
    canvas.text(_LEFT + _WIDTH + 6, middle + 7, "most central genes", size=10, fill=MUTED)


def _line(ys: Floats) -> str:
    """Return a path through one y for each column, passing over gaps."""
    xs = _LEFT + (np.arange(len(ys)) + 0.5) * _WIDTH / len(ys)
    points = np.rint([xs, ys]).T[~np.isnan(ys)].astype(int)
    # Whole steps from point to point are the shortest way to write it.
    steps = " ".join(map(str, np.diff(points, axis=0).ravel().tolist()))
    return f"M{points[0, 0]} {points[0, 1]}l{steps or '0 0'}"
