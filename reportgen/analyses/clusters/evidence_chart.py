"""How the clusters lie to each other, and how they compare with clouds that have no groups."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.charts.axes import draw_title, draw_x_ticks, round_ticks
from reportgen.charts.colors import MUTED, RULE, UP, level_colors
from reportgen.charts.dendrogram import draw_branches, height_scale
from reportgen.charts.heatmap import Keys
from reportgen.charts.svg import WIDTH, Anchor, Canvas
from reportgen.document import Drawing
from reportgen.stats.tree import Tree
from reportgen.wording import count, listing, significant_digits

_TOP, _BASE = 36.0, 100.0
_BINS = 24
_ROW = 15.0


@dataclass(frozen=True, eq=False)
class NullPanel:
    """One test."""

    title: str
    verdict: str
    ends: tuple[str, str]  # what low and high values mean
    statistics: Floats  # of the samples, then of each cloud


def structure_panels(
    position: pd.Series, cluster: pd.Series, tests: Sequence[NullPanel]
) -> Drawing:
    """Draw the samples along the main trend, then each test's statistic among its clouds'."""
    canvas, step = Canvas(), (WIDTH + 22) / (1 + len(tests))
    width = step - 24
    bins = int(np.clip(len(position) // 2, 10, _BINS))
    by_cluster = {
        color: np.histogram(position[cluster == name], bins, (0, 1))[0]
        for name, color in level_colors(cluster).items()
    }
    _frame(
        canvas, 1, width, "Along the main trend", count(len(position), "sample"), ("start", "end")
    )
    _stacked_bars(canvas, 1, width, by_cluster, (0, 1), "sample")
    for i, test in enumerate(tests, 1):
        left, values = 1 + i * step, test.statistics
        pad = 0.04 * np.ptp(values) or 0.5
        low, high = values.min() - pad, values.max() + pad
        _frame(canvas, left, width, test.title, test.verdict, test.ends)
        counts = {RULE: np.histogram(values[1:], _BINS, (low, high))[0]}
        _stacked_bars(canvas, left, width, counts, (low, high), "simulation")
        at = left + width * (values[0] - low) / (high - low)
        canvas.line(at, _TOP - 2, at, _BASE, UP, stroke_width=2)
        side = -1 if at > left + width / 2 else 1
        anchor: Anchor = "end" if side < 0 else "start"
        canvas.text(at + 4 * side, _TOP + 3, "this study", size=10, fill=UP, anchor=anchor)
    keys = Keys(canvas, _BASE + 16)
    keys.levels("", level_colors(cluster))
    return canvas.drawing(keys.bottom)


def _frame(
    canvas: Canvas, left: float, width: float, title: str, subtitle: str, ends: tuple[str, str]
) -> None:
    draw_title(canvas, title, subtitle, left, 1.5, width)
    canvas.line(left, _BASE, left + width, _BASE, MUTED)
    canvas.text(left, _BASE + 10, ends[0], size=10, fill=MUTED)
    canvas.text(left + width, _BASE + 10, ends[1], size=10, fill=MUTED, anchor="end")


def _stacked_bars(
    canvas: Canvas,
    left: float,
    width: float,
    counts: dict[str, Floats],
    span: tuple[float, float],
    noun: str,
) -> None:
    heights = np.array(list(counts.values()), float)
    totals = heights.sum(axis=0)
    heights *= (_BASE - _TOP - 10) / totals.max()
    tops, step = _BASE - heights.cumsum(axis=0), width / len(totals)
    edges = [*map(significant_digits, np.linspace(*span, len(totals) + 1))]
    for i in np.flatnonzero(totals):
        with canvas.group(tip=f"{edges[i]} to {edges[i + 1]}: {count(int(totals[i]), noun)}"):
            for color, top, height in zip(counts, tops[:, i], heights[:, i], strict=True):
                if height:
                    canvas.rect(left + i * step, top, step - 0.8, height, fill=color)


def centroid_dendrogram(tree: Tree, fine: pd.Series, cluster: pd.Series) -> Drawing:
    """Draw the tree of the fine clusters, each marked with its cluster's colour."""
    canvas, left, right = Canvas(), 90.0, 470.0
    colors, sizes = level_colors(cluster), fine.value_counts()
    owners = cluster.groupby(fine).first()
    x_of = height_scale(0, tree.heights[tree.root], left, right)
    tips = {int(leaf): (right, 9 + _ROW * row) for row, leaf in enumerate(tree.order)}
    draw_branches(canvas, tree, tree.root, tips, x_of)
    for leaf, (x, y) in tips.items():
        name = fine.cat.categories[leaf]
        with canvas.group(tip=f"{name}, in {owners[name]}: {listing(fine.index[fine == name])}"):
            canvas.circle(x, y, 4, fill=colors[owners[name]])
        canvas.text(x + 10, y, f"{name} ({count(sizes[name], 'sample')})", size=10)
    base = 8 + _ROW * len(tips)
    canvas.line(left, base, right, base, RULE)
    ticks = round_ticks(0, tree.heights[tree.root])
    draw_x_ticks(canvas, ticks, np.array([x_of(tick) for tick in ticks]), base)
    canvas.text(
        (left + right) / 2, base + 24, "Distance between centroids", size=10, anchor="middle"
    )
    return canvas.drawing(base + 32)
