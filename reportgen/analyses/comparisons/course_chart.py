"""Small panels of a course: a gene's in each group, or that of the genes of a trajectory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.charts.axes import Scale, draw_title, draw_y_grid, linear_scale, round_ticks
from reportgen.charts.colors import ACCENT, MUTED, RULE, level_colors
from reportgen.charts.heatmap import Keys
from reportgen.charts.svg import WIDTH, Canvas, fit_apart, path_of, text_width
from reportgen.document import Drawing
from reportgen.stats.groups import group_means
from reportgen.wording import number

_AXIS = 30.0
_TITLE = 32.0
_MARGIN = 14.0  # for the title of all the y axes
_MOST_ACROSS = 4


@dataclass(frozen=True, eq=False)
class Steps:
    """The axis that all panels share."""

    names: Sequence[str]
    places: Floats
    title: str
    y_title: str


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    subtitle: str
    values: Floats  # a gene's in each sample, or genes x steps
    color: str = ACCENT


def gene_courses(
    panels: Sequence[Panel],
    steps: Steps,
    labels: pd.Series,
    groups: pd.Series | None,
    subjects: Ints | None,
) -> Drawing:
    """Draw each sample as a dot over its step, and a line through the means of each group.

    `labels` gives the step of each sample, by name. A subject's samples in a group are joined.
    """
    at, names = labels.cat.codes.to_numpy(), labels.index
    codes = np.zeros(len(at), int) if groups is None else groups.cat.codes.to_numpy()
    colors = [ACCENT] if groups is None else [*level_colors(groups).values()]
    canvas, frames, bottom = _lay_out(panels, steps, height=92)
    for panel, frame in zip(panels, frames, strict=True):
        xs, y = frame(panel.values)
        dodged = xs[at] + 4 * (codes - codes.max() / 2)
        if subjects is not None:
            order = np.lexsort((at, codes, subjects))
            joined = (np.diff(subjects[order]) == 0) & (np.diff(codes[order]) == 0)
            a, b, ys = order[:-1][joined], order[1:][joined], y(panel.values)
            lines = path_of("M{:.1f} {:.1f}L{:.1f} {:.1f}", dodged[a], ys[a], dodged[b], ys[b])
            canvas.path(lines, RULE)
        for code in np.unique(codes):
            own = codes == code
            means = group_means(panel.values[None, own], at[own])[0]
            shifted = xs[: len(means)] + 4 * (code - codes.max() / 2)
            canvas.path(_line(shifted, y(means)), colors[code], stroke_width=1.4)
            canvas.dots(dodged[own], y(panel.values[own]), colors[code], 4 if len(at) < 60 else 2.5)
        canvas.name_dots(names, dodged, y(panel.values))
    if groups is None:
        return canvas.drawing(bottom)
    keys = Keys(canvas, bottom, _MARGIN + _AXIS)
    keys.tracks(groups.to_frame())
    return canvas.drawing(keys.bottom)


def trajectories(panels: Sequence[Panel], steps: Steps) -> Drawing:
    """Draw the median of each panel's genes, over a band that holds eight in ten of them."""
    canvas, frames, bottom = _lay_out(panels, steps, height=92 if len(panels) <= 4 else 62)
    for panel, frame in zip(panels, frames, strict=True):
        low, median, high = band = np.percentile(panel.values, [10, 50, 90], axis=0)
        xs, y = frame(band)
        outline = _line(np.append(xs, xs[::-1]), y(np.append(low, high[::-1])))
        medians = (f"{name}: {number(m)}" for name, m in zip(steps.names, median, strict=True))
        with canvas.group(tip=f"{panel.title}, median at {steps.title} {'; '.join(medians)}"):
            canvas.path(outline + "Z", "none", panel.color, fill_opacity=0.18)
            canvas.path(_line(xs, y(median)), panel.color, stroke_width=1.8)
    return canvas.drawing(bottom)


def _line(xs: Floats, ys: Floats) -> str:
    return path_of("L{:.1f} {:.1f}", xs, ys).replace("L", "M", 1)


def _lay_out(
    panels: Sequence[Panel], steps: Steps, height: float
) -> tuple[Canvas, list[partial[tuple[Floats, Scale]]], float]:
    """Write the titles. Return, for each panel, the call that draws its axes around some values."""
    rows = -(-len(panels) // _MOST_ACROSS)
    across = -(-len(panels) // rows)
    width, pitch = (WIDTH - _MARGIN) / max(across, 3), _TITLE + height + 20
    canvas, frames = Canvas(), []
    for i, panel in enumerate(panels):
        left, top = _MARGIN + i % across * width, i // across * pitch
        draw_title(canvas, panel.title, panel.subtitle, left + 4, top, width - 6)
        box = (left + _AXIS, top + _TITLE, width - _AXIS - 10, height)
        frames.append(partial(_axes, canvas, steps, box))
    bottom = rows * pitch
    middle = (bottom + _TITLE - 20) / 2
    canvas.text(6, middle, steps.y_title, size=10, anchor="middle", angle=-90, max_width=bottom)
    middle = _MARGIN + (across * width + _AXIS) / 2
    canvas.text(middle, bottom + 3, steps.title, size=10, anchor="middle", max_width=width * across)
    return canvas, frames, bottom + 11


def _axes(
    canvas: Canvas, steps: Steps, box: tuple[float, float, float, float], values: Floats
) -> tuple[Floats, Scale]:
    """Draw a panel's axes, and return the x of each step and the scale of y."""
    left, top, width, height = box
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    pad, bottom = 0.06 * (high - low) or 0.5, top + height
    y, ticks = linear_scale(low - pad, high + pad, bottom, top), round_ticks(low - pad, high + pad)
    draw_y_grid(canvas, ticks, y(ticks), left, left + width, bottom)
    inset = width / 4 if len(steps.names) == 2 else 6
    first, last = steps.places[[0, -1]]
    xs = linear_scale(first, last, left + inset, left + width - inset)(steps.places)
    taken = -np.inf
    for x, name in zip(xs, fit_apart(steps.names, width / 2 - 3, 9), strict=True):
        canvas.line(x, bottom, x, bottom + 3, RULE)
        if x - text_width(name, 9) / 2 > taken + 5:
            canvas.text(x, bottom + 10, name, size=9, anchor="middle", fill=MUTED)
            taken = x + text_width(name, 9) / 2
    return xs, y
