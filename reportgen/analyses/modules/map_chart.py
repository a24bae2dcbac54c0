"""The overview of the modules: the compact heatmap, and the same tree with every gene."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.charts.colors import DIVERGING, INK, MUTED, RULE, Ramp
from reportgen.charts.dendrogram import Point, draw_branches, draw_dendrogram, height_scale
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
from reportgen.stats.linkage import average_linkage
from reportgen.stats.rows import unit_rows
from reportgen.stats.tree import Tree, lay_out
from reportgen.wording import count

# Narrower than for single genes, because averaged rows are paler.
RAMP = Ramp(DIVERGING, -2, 2)

_TREE_RIGHT, _CELLS_LEFT, _CELLS_WIDTH = 66.0, 108.0, 284.0
_SHORT_TREE = 50.0  # where the cells begin beside a tree of modules
_ROWS_A_PIXEL = 8  # genes that are averaged; more would look the same
_WEDGE = 9.0  # the width of the triangle that stands for a module's own tree
_GAP = 2.5
_NUMBER, _TRACK_NAMES = 34.0, 200.0  # px for a module's number, and for the names of the tracks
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


@dataclass(frozen=True, eq=False)
class Mark:
    """How one module is shown."""

    module: str  # M1, with any sign that the caption explains
    label: str
    aside: str  # a second line, where there is room
    tip: str
    link: str
    rows: Ints  # its genes in the matrix, in the order of the tree
    places: Ints  # and in the tree
    eigengene: Floats
    node: int  # where the module is a branch as it stands; else -1


def compact_heatmap(
    tree: Tree, values: Floats, marks: Sequence[Mark], columns: Columns, height: float
) -> Drawing:
    """Draw the modules alone, each with room for its name, in about `height` px.

    Beside branches stands the gene tree, with the rest of it cut to stumps. Beside grown modules
    stands the tree of their eigengenes.
    """
    are_branches = marks[0].node >= 0
    if not are_branches:
        tree = lay_out(average_linkage(unit_rows(np.array([mark.eigengene for mark in marks]))))
        marks = [replace(mark, node=i) for i, mark in enumerate(marks)]
    marks = sorted(marks, key=lambda mark: tree.starts[mark.node])
    nodes = np.array([mark.node for mark in marks])
    left = _CELLS_LEFT if are_branches else _SHORT_TREE
    # The cells take the room that the names leave.
    width = max(_CELLS_WIDTH, WIDTH - left - max(map(_name_width, marks)) - 8)
    canvas, top, room = _begin(columns, left, width, height)
    heights = row_heights(np.array([len(mark.rows) for mark in marks]), room)
    tops = top + np.cumsum(heights + _GAP) - heights - _GAP
    right = left + width
    for mark, y, thick in zip(marks, tops, heights, strict=True):
        rows = columns.profiles(values, mark.rows, width)
        bands = average_down(rows, int(thick / 2), 0)
        with canvas.group(tip=mark.tip, link=mark.link):
            # Gives the whole row to the pointer.
            canvas.rect(right, y, WIDTH - right, thick, fill="white")
            draw_cells(canvas, bands, left, y, width, thick, RAMP)
            edge, middle = left - 1.5, y + thick / 2
            wedge = f"M{edge - _WEDGE} {middle:.1f}L{edge} {y:.1f}v{thick:.1f}z"
            canvas.path(wedge, "none", RULE)
            _draw_name(canvas, mark, right + 6, middle, thick + _GAP)
    tip_x = left - 0.5 - _WEDGE
    tips = {int(node): (tip_x, y) for node, y in zip(nodes, tops + heights / 2, strict=True)}
    if are_branches:
        _draw_cut_tree(canvas, tree, tips, tops, heights)
    else:
        x_of = height_scale(0, tree.heights[tree.root], 2, tip_x)
        draw_branches(canvas, tree, tree.root, tips, x_of)
    return _finish(canvas, columns, left, width, top, tops[-1] + heights[-1])


def whole_heatmap(
    tree: Tree, tree_rows: Ints, values: Floats, marks: Sequence[Mark], columns: Columns
) -> Drawing:
    """Draw every gene at one scale, with a line from the middle of each module to its name."""
    marks = sorted(marks, key=lambda mark: mark.places[len(mark.places) // 2])
    canvas, top, _ = _begin(columns, _CELLS_LEFT, _CELLS_WIDTH, 0)
    height = max(260.0, 14.0 * len(marks))
    step, right = height / len(tree_rows), _CELLS_LEFT + _CELLS_WIDTH
    shown = tree_rows[tree.order][:: -(-len(tree_rows) // int(_ROWS_A_PIXEL * height))]
    rows = columns.profiles(values, shown, _CELLS_WIDTH)
    draw_cells(canvas, rows, _CELLS_LEFT, top, _CELLS_WIDTH, height, RAMP)
    draw_dendrogram(canvas, tree, tree.root, 0, top, _CELLS_LEFT - 2, height)
    middles = top + step * np.array([mark.places[len(mark.places) // 2] for mark in marks])
    spacing = min(14.0, height / max(len(marks), 1))
    places = _spread(middles, spacing, top + spacing / 2, top + height - spacing / 2)
    for mark, middle, y in zip(marks, middles, places, strict=True):
        with canvas.group(tip=mark.tip, link=mark.link):
            leader = f"M{right + 1} {middle:.1f}h5L{right + 24} {y:.1f}h3"
            canvas.path(leader, MUTED, stroke_width=0.8)
            _draw_name(canvas, mark, right + 30, y, spacing)
    return _finish(canvas, columns, _CELLS_LEFT, _CELLS_WIDTH, top, top + height)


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


def _begin(
    columns: Columns, left: float, width: float, height: float
) -> tuple[Canvas, float, float]:
    """Draw what stands above the cells. Return the y of the cells, and the room for them."""
    canvas = Canvas()
    top = max(draw_tracks(canvas, columns.tracks, left, 1, width, _TRACK_NAMES) + 2, 27.0)
    return canvas, top, height - top - _draw_foot(Canvas(), columns, left, width, 0)


def _draw_foot(canvas: Canvas, columns: Columns, left: float, width: float, y: float) -> float:
    # Under tracks that give their groups, the names of the samples are not worth the room.
    names = () if len(columns.tracks.columns) else columns.names
    keys = Keys(canvas, draw_column_labels(canvas, names, left, y, width) + 5)
    keys.ramp("z-score", RAMP)
    keys.tracks(columns.tracks)
    return keys.bottom


def _finish(
    canvas: Canvas, columns: Columns, left: float, width: float, top: float, bottom: float
) -> Drawing:
    canvas.name_grid((left, top, width, bottom - top), columns=columns.names)
    return canvas.drawing(_draw_foot(canvas, columns, left, width, bottom))


def _name_width(mark: Mark) -> float:
    words = max(text_width(mark.label, _NAME), text_width(mark.aside, _SMALL))
    return max(
        _NUMBER + words + 12 + text_width(count(len(mark.rows), "gene"), _SMALL), _TRACK_NAMES
    )


def _draw_name(canvas: Canvas, mark: Mark, x: float, y: float, height: float) -> None:
    """Write a module's name and size, on two lines if they are needed and there is room."""
    left, size = x + _NUMBER, count(len(mark.rows), "gene")
    width = WIDTH - left - text_width(size, _SMALL) - 6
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
    canvas.text(WIDTH - 1, y, size, size=_SMALL, anchor="end", fill=MUTED)
    if rest or aside:
        font, fill = (_NAME, INK) if rest else (_SMALL, MUTED)
        canvas.text(left, y + 10.5, rest or aside, size=font, fill=fill, max_width=width)


def _lowest_fork(tree: Tree, nodes: Ints) -> int:
    """Return the lowest node that holds two of `nodes`, or the only one of them."""
    starts = tree.starts[nodes]
    held = np.searchsorted(starts, tree.starts + tree.sizes) - np.searchsorted(starts, tree.starts)
    return int(np.argmax(held > 1) if len(nodes) > 1 else nodes[0])


def _draw_cut_tree(
    canvas: Canvas, tree: Tree, tips: dict[int, Point], tops: Floats, heights: Floats
) -> None:
    """Draw the branches that lead to `tips`, a stump for each other branch, and what they hide."""
    nodes, tip_x = np.array([*tips]), _CELLS_LEFT - 1.5 - _WEDGE
    stumps = tree.stumps(nodes)
    # The scale spans the forks between modules. Lower stumps gather at its end.
    low, high = tree.heights[_lowest_fork(tree, nodes)], tree.heights[tree.root]
    x_of = height_scale(low, high, 2, _TREE_RIGHT)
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
