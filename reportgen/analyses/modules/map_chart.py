"""The overview of the modules: the compact heatmap, and the same tree with every gene."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.charts.colors import DIVERGING, INK, MUTED, RULE, Ramp
from reportgen.charts.dendrogram import draw_branches, draw_dendrogram, height_scale
from reportgen.charts.heatmap import (
    Keys,
    average_down,
    draw_cells,
    draw_column_labels,
    draw_tracks,
    z_scores,
)
from reportgen.charts.svg import WIDTH, Canvas, text_width
from reportgen.document import Drawing
from reportgen.parallel import blocks
from reportgen.stats.tree import Tree
from reportgen.wording import count

MOST_MARKS = 32
# Narrower than for single genes, because averaged rows are paler.
RAMP = Ramp(DIVERGING, -2, 2)

_HEIGHT = 750.0
_TREE_RIGHT, _CELLS_LEFT, _CELLS_WIDTH = 66.0, 108.0, 284.0
_CELLS_RIGHT = _CELLS_LEFT + _CELLS_WIDTH
_WEDGE = 9.0  # the width of the triangle that stands for a module's own tree
_GAP = 2.5
_THINNEST = 11.0
_TWO_LINES = 24.0  # px that a name needs to have a line below it
_PER_DOUBLING = 7.0  # px that a module gains by being twice as large, where there is room
_NAME, _SMALL = 10.5, 8.5  # font sizes


@dataclass(frozen=True, eq=False)
class Columns:
    """The samples, in the order in which heatmaps show them."""

    order: Ints
    names: Sequence[str]
    tracks: pd.DataFrame

    def profiles(self, values: Floats, rows: Ints, most: float) -> Floats:
        """Return the z-scores of `rows`, with the samples in order and averaged down to `most`."""
        pieces = (z_scores(values[rows[block]])[:, self.order] for block in blocks(len(rows), 512))
        return np.vstack([average_down(piece, int(most), 1) for piece in pieces])


@dataclass(frozen=True)
class Mark:
    """How one module is shown."""

    node: int
    module: str  # M1, with any sign that the caption explains
    label: str
    aside: str  # a second line, where there is room
    color: str
    tip: str
    link: str


def compact_heatmap(
    tree: Tree, values: Floats, marks: Sequence[Mark], columns: Columns, sources: dict[str, str]
) -> Drawing:
    """Draw the modules alone, each with room for its name, and the rest of the tree as stumps."""
    marks = sorted(marks, key=lambda mark: tree.starts[mark.node])
    nodes = np.array([mark.node for mark in marks])
    canvas, top, room = _begin(columns, sources)
    heights = row_heights(tree.sizes[nodes], room)
    tops = top + np.cumsum(heights + _GAP) - heights - _GAP
    for mark, y, height in zip(marks, tops, heights, strict=True):
        rows = columns.profiles(values, tree.leaves(mark.node), _CELLS_WIDTH)
        bands = average_down(rows, int(height / 2), 0)
        with canvas.group(tip=mark.tip, link=mark.link):
            # Gives the whole row to the pointer.
            canvas.rect(_CELLS_RIGHT, y, WIDTH - _CELLS_RIGHT, height, fill="white")
            draw_cells(canvas, bands, _CELLS_LEFT, y, _CELLS_WIDTH, height, RAMP)
            edge, middle = _CELLS_LEFT - 1.5, y + height / 2
            wedge = f"M{edge - _WEDGE} {middle:.1f}L{edge} {y:.1f}v{height:.1f}z"
            canvas.path(wedge, "none", mark.color)
            canvas.rect(_CELLS_RIGHT + 1.5, y, 3.5, height, fill=mark.color)
            _draw_name(canvas, mark, len(rows), _CELLS_RIGHT + 10, middle, height + _GAP)
    _draw_cut_tree(canvas, tree, nodes, tops, heights)
    return _finish(canvas, tops[-1] + heights[-1], columns, sources)


def whole_heatmap(
    tree: Tree, values: Floats, marks: Sequence[Mark], columns: Columns, sources: dict[str, str]
) -> Drawing:
    """Draw every gene at one scale, with a line from each module to its name."""
    marks = sorted(marks, key=lambda mark: tree.starts[mark.node])
    canvas, top, room = _begin(columns, sources)
    height = min(room, max(400.0, 18.0 * len(marks)))
    step = height / len(values)
    rows = columns.profiles(values, tree.order, _CELLS_WIDTH)
    draw_cells(canvas, rows, _CELLS_LEFT, top, _CELLS_WIDTH, height, RAMP)
    draw_dendrogram(canvas, tree, tree.root, 0, top, _CELLS_LEFT - 2, height)
    nodes = [mark.node for mark in marks]
    middles = top + (tree.starts[nodes] + tree.sizes[nodes] / 2) * step
    spacing = min(14.0, height / max(len(marks), 1))
    places = _spread(middles, spacing, top + spacing / 2, top + height - spacing / 2)
    for mark, middle, y in zip(marks, middles, places, strict=True):
        size = tree.sizes[mark.node]
        thickness = max(size * step, 1.0)
        with canvas.group(tip=mark.tip, link=mark.link):
            canvas.rect(_CELLS_RIGHT + 1.5, middle - thickness / 2, 3.5, thickness, fill=mark.color)
            leader = f"M{_CELLS_RIGHT + 5} {middle:.1f}h3L{_CELLS_RIGHT + 24} {y:.1f}h3"
            canvas.path(leader, mark.color, stroke_width=0.8)
            _draw_name(canvas, mark, size, _CELLS_RIGHT + 30, y, spacing)
    return _finish(canvas, top + height, columns, sources)


def row_heights(sizes: Ints, room: float) -> Floats:
    """Share out `room` by the logarithm of size, so that 1,000 genes cannot crowd out 5."""
    doublings = np.log2(sizes / sizes.min())
    spare = max(room - len(sizes) * (_THINNEST + _GAP), 0)
    per_doubling = min(_PER_DOUBLING, 0.85 * spare / max(doublings.sum(), 1))
    even = min((spare - per_doubling * doublings.sum()) / len(sizes), 120 / len(sizes))
    return _THINNEST + even + per_doubling * doublings


def _spread(wanted: Floats, spacing: float, low: float, high: float) -> Floats:
    """Move rising positions apart until they are `spacing` apart, and between `low` and `high`."""
    steps = spacing * np.arange(len(wanted))
    packed = wanted - steps
    between = (np.maximum.accumulate(packed) + np.minimum.accumulate(packed[::-1])[::-1]) / 2
    return np.clip(between, low, high - steps.max(initial=0)) + steps


def _begin(columns: Columns, sources: dict[str, str]) -> tuple[Canvas, float, float]:
    """Draw what stands above the cells. Return the y of the cells, and the room for them."""
    canvas = Canvas()
    top = draw_tracks(canvas, columns.tracks, _CELLS_LEFT, 1, _CELLS_WIDTH, 200) + 2
    top = max(top, 27.0)
    if sources:
        canvas.text(WIDTH - 1, top - 8, "genes", size=_SMALL, anchor="end", fill=MUTED)
    return canvas, top, _HEIGHT - top - _draw_foot(Canvas(), 0, columns, sources)


def _draw_foot(canvas: Canvas, y: float, columns: Columns, sources: dict[str, str]) -> float:
    keys = Keys(canvas, draw_column_labels(canvas, columns.names, _CELLS_LEFT, y, _CELLS_WIDTH) + 9)
    keys.ramp("expression (SD from the gene's mean)", RAMP)
    if sources:
        keys.levels("source", sources)
    keys.tracks(columns.tracks)
    return keys.bottom


def _finish(canvas: Canvas, y: float, columns: Columns, sources: dict[str, str]) -> Drawing:
    return canvas.drawing(_draw_foot(canvas, y, columns, sources))


def _draw_name(canvas: Canvas, mark: Mark, size: int, x: float, y: float, height: float) -> None:
    """Write a module's name and size, on two lines if they are needed and there is room."""
    left = x + 30
    width = WIDTH - left - text_width(f"{size:,}", _SMALL + 1) - 6
    first, rest = mark.label, ""
    if height >= _TWO_LINES - 2 and text_width(first, _NAME) > width:
        words = first.split(" ")
        fitting = [text_width(" ".join(words[: i + 1]), _NAME) <= width for i in range(len(words))]
        cut = max(sum(fitting), 1)
        first, rest = " ".join(words[:cut]), " ".join(words[cut:])
    aside = mark.aside if height >= _TWO_LINES and not rest else ""
    if rest or aside:
        y -= 5
    canvas.text(x, y, mark.module, size=_NAME, bold=True)
    canvas.text(left, y, first, size=_NAME, max_width=width)
    canvas.text(WIDTH - 1, y, f"{size:,}", size=_SMALL + 1, anchor="end", fill=MUTED)
    if rest or aside:
        font, fill = (_NAME, INK) if rest else (_SMALL, MUTED)
        canvas.text(left, y + 10.5, rest or aside, size=font, fill=fill, max_width=width)


def _lowest_fork(tree: Tree, nodes: Ints) -> int:
    """Return the lowest node that holds two of `nodes`, or the only one of them."""
    starts = tree.starts[nodes]
    held = np.searchsorted(starts, tree.starts + tree.sizes) - np.searchsorted(starts, tree.starts)
    return int(np.argmax(held > 1) if len(nodes) > 1 else nodes[0])


def _draw_cut_tree(canvas: Canvas, tree: Tree, nodes: Ints, tops: Floats, heights: Floats) -> None:
    """Draw the branches that lead to `nodes`, a stump for each other branch, and what they hide."""
    tip_x = _CELLS_LEFT - 1.5 - _WEDGE
    stumps = tree.stumps(nodes)
    # The scale spans the forks between modules. Lower stumps gather at its end.
    low, high = tree.heights[_lowest_fork(tree, nodes)], tree.heights[tree.root]
    x_of = height_scale(low, high, 2, _TREE_RIGHT)
    tips = {int(node): (tip_x + 1, y) for node, y in zip(nodes, tops + heights / 2, strict=True)}
    ys = draw_branches(canvas, tree, tree.root, tips, x_of)

    strokes = []
    for stump, parent in zip(stumps, tree.parents[stumps], strict=True):
        length = (1.5 + np.log10(tree.sizes[stump])) * (
            1 if tree.children[parent, 1] == stump else -1
        )
        x = min(x_of(tree.heights[parent]), _TREE_RIGHT + 8)
        strokes.append(f"M{x:.1f} {ys[parent]:.1f}v{length:.1f}")
    canvas.path("".join(strokes), MUTED, stroke_width=0.6)

    ends = np.r_[0, tree.starts[nodes] + tree.sizes[nodes]]
    hidden = np.r_[tree.starts[nodes], len(tree.order)] - ends
    n_stumps = np.bincount(np.searchsorted(ends, tree.starts[stumps], "right") - 1, None, len(ends))
    gaps = np.r_[tops, tops[-1] + heights[-1] + _GAP] - _GAP / 2
    for genes, branches, y in zip(hidden, n_stumps, gaps, strict=True):
        if genes:
            tip = f"{count(genes, 'gene')} hidden here, in {count(branches, 'branch', 'branches')}"
            with canvas.group(tip=tip):
                canvas.text(tip_x, y, f"{genes:,}", size=_SMALL - 0.5, anchor="end", fill=MUTED)

    y = tops[0] - 12
    canvas.text(tip_x + 6, y - 2, "hidden", size=_SMALL, anchor="end", fill=MUTED)
    if high - low >= 0.01:
        canvas.path(f"M2 {y - 2:.1f}v2H{_TREE_RIGHT}v-2", RULE)
        canvas.text(1, y - 8, f"{high:.2f}", size=_SMALL, fill=MUTED)
        canvas.text(_TREE_RIGHT, y - 8, f"{low:.2f}", size=_SMALL, anchor="end", fill=MUTED)
