"""Box plots by group, in small panels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.charts.axes import draw_title, draw_y_grid, linear_scale, round_ticks, tile
from reportgen.charts.colors import INK, RULE, level_colors
from reportgen.charts.svg import WIDTH, Canvas, fit_apart, path_of, text_width
from reportgen.document import Drawing

_PLOT_HEIGHT = 110.0
_AXIS_WIDTH = 42.0
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class BoxPanel:
    title: str
    values: Floats
    groups: pd.Series  # categorical, one for each value
    subtitle: str = ""
    subjects: Ints | None = None  # one for each value: the values of a subject are joined
    names: Sequence[str] = ()  # of the samples


def box_plots(panels: Sequence[BoxPanel]) -> Drawing:
    """Draw each panel's values as dots over boxes of the median and quartiles."""
    most_groups = max(panel.groups.nunique() for panel in panels)
    across = int(np.clip(WIDTH // (_AXIS_WIDTH + 30 * most_groups + 14), 1, 4))
    width = WIDTH / min(across, max(len(panels), 2 if most_groups > 3 else 3))
    return tile(panels, partial(_panel, width=width - 14), across=across, step=width)


def _panel(canvas: Canvas, panel: BoxPanel, x: float, y: float, width: float) -> float:
    draw_title(canvas, panel.title, panel.subtitle, x, y, width)
    top = y + (32 if panel.subtitle else 20)
    left, bottom = x + _AXIS_WIDTH, top + _PLOT_HEIGHT
    labels = panel.groups.astype(str).to_numpy()
    known = np.isfinite(panel.values) & panel.groups.notna().to_numpy()
    if not known.any():
        return top
    low, high = panel.values[known].min(), panel.values[known].max()
    pad = 0.05 * (high - low) or 0.5
    height_of = linear_scale(low - pad, high + pad, bottom, top)
    ticks = round_ticks(low - pad, high + pad)
    draw_y_grid(canvas, ticks, height_of(ticks), left, x + width, bottom)
    colors = {k: v for k, v in level_colors(panel.groups).items() if (labels[known] == k).any()}
    step = (width - _AXIS_WIDTH) / len(colors)
    longest = max(text_width(level, 10) for level in colors)
    flat = longest <= step - 3
    middles, half = left + (np.arange(len(colors)) + 0.5) * step, min(step * 0.36, 20)
    groups, ys = pd.Index(list(colors)).get_indexer(labels[known]), height_of(panel.values[known])
    places = pd.Series(groups).groupby(groups).cumcount().to_numpy()
    if panel.subjects is not None:
        places = pd.factorize(panel.subjects[known])[0]
    xs = middles[groups] + ((places * _GOLDEN + 0.5) % 1 - 0.5) * half * 1.4
    if panel.subjects is not None:
        order = np.lexsort((groups, places))
        a, b = (end[np.diff(places[order]) == 0] for end in (order[:-1], order[1:]))
        canvas.path(path_of("M{:.1f} {:.1f}L{:.1f} {:.1f}", xs[a], ys[a], xs[b], ys[b]), RULE)
    if len(panel.names):
        canvas.name_dots(np.asarray(panel.names)[known], xs, ys)
    size = 10 if flat else min(10, step)
    names = fit_apart(list(colors), step if flat else 90, size)
    for i, (level, color) in enumerate(colors.items()):
        values = panel.values[known][groups == i]
        with canvas.group(tip=f"{level}: median {np.median(values):.3g}, n = {len(values)}"):
            _box(canvas, xs[groups == i], ys[groups == i], middles[i], half, color)
        if flat:
            canvas.text(middles[i], bottom + 10, names[i], size=size, anchor="middle")
        else:
            canvas.text(middles[i], bottom + 4, names[i], size=size, anchor="end", angle=-90)
    return bottom + (18 if flat else min(longest, 90) + 6)


def _box(
    canvas: Canvas, xs: Floats, heights: Floats, middle: float, half: float, color: str
) -> None:
    upper, median, lower = np.percentile(heights, [25, 50, 75])
    if len(heights) >= 5:
        canvas.rect(middle - half, upper, 2 * half, lower - upper, fill=color, fill_opacity=0.2)
    diameter = 5 if len(heights) < 15 else 3.2 if len(heights) < 200 else 1.8
    canvas.dots(xs, heights, color, diameter)
    canvas.line(middle - half, median, middle + half, median, INK, stroke_width=1.5)
