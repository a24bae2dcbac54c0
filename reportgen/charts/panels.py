"""Small panels with a mark for each sample: scatter plots, and profiles over the samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.charts.axes import Scale, draw_x_ticks, draw_y_grid, linear_scale, round_ticks, tile
from reportgen.charts.colors import ACCENT, INK, MUTED, point_colors
from reportgen.charts.heatmap import Keys, draw_column_labels, draw_tracks
from reportgen.charts.svg import WIDTH, Canvas, fit, path_of, text_width
from reportgen.document import Drawing

_AXIS = 50.0  # room for the numbers and the title of a y axis
_MOST_NAMES = 5


@dataclass(frozen=True, eq=False)
class Scatter:
    """Series are by sample, and their names title the axes and the key."""

    title: str
    x: pd.Series
    y: pd.Series
    color: pd.Series | None = None
    named: Sequence[str] = ()  # samples to ring and name


@dataclass(frozen=True, eq=False)
class Profile:
    """A value for each sample, as a bar; or as a line over `ranges`, each a low and a high."""

    title: str
    values: Floats
    ranges: Sequence[tuple[Floats, Floats]] = ()


def scatter_plots(panels: Sequence[Scatter], *, height: float = 170) -> Drawing:
    """Draw the panels in rows of two or three, each over its own key."""
    across = 3 if len(panels) in (3, 5, 6) else 2
    step = WIDTH / across
    draw = partial(_scatter, width=step - 12, height=height)
    return tile(panels, draw, across=across, step=step, left=step / 2 if len(panels) == 1 else 0)


def sample_profiles(
    profiles: Sequence[Profile], names: Sequence[str], tracks: pd.DataFrame
) -> Drawing:
    """Draw the profiles one below another, over the same samples."""
    margin = min(110.0, max((text_width(str(name), 10) + 8 for name in tracks), default=4))
    width = min(WIDTH - _AXIS - margin, 48.0 * len(names))
    left = _AXIS + (WIDTH - _AXIS - margin - width) / 2
    step = width / len(names)
    xs = left + step * (np.arange(len(names)) + 0.5)
    canvas, top = Canvas(), 0.0
    for profile in profiles:
        canvas.text(left, top + 7, profile.title, bold=True)
        top, height = top + 20, 96 if profile.ranges else 52
        ends = np.ravel(profile.ranges) if profile.ranges else np.append(profile.values, 0)
        y = _y_axis(canvas, ends, left, top, width, height, from_zero=not profile.ranges)
        thick = step * 0.7 if step > 3 else step
        bars = profile.ranges or [(np.zeros(len(xs)), profile.values)]
        for shade, (low, high) in zip((0.8, 0.25), reversed(bars), strict=False):
            lines = path_of("M{:.1f} {:.1f}V{:.1f}", xs, y(low), y(high))
            canvas.path(lines, ACCENT, stroke_width=thick, stroke_opacity=shade * 0.75)
        if profile.ranges:
            ticks = path_of(f"M{{:.1f}} {{:.1f}}h{thick:.2f}", xs - thick / 2, y(profile.values))
            canvas.path(ticks, INK, stroke_width=1.6)
        top += height + 8
    top = draw_tracks(canvas, tracks, left, top - 3, width, margin)
    canvas.name_grid((left, 0, width, top), columns=names)
    keys = Keys(canvas, draw_column_labels(canvas, names, left, top - 3, width) + 3, _AXIS)
    keys.tracks(tracks)
    return canvas.drawing(keys.bottom)


def _scatter(
    canvas: Canvas, panel: Scatter, left: float, top: float, width: float, height: float
) -> float:
    canvas.text(left + _AXIS, top + 7, panel.title, bold=True, max_width=width - _AXIS)
    top, bottom = top + 18, top + 18 + height
    known = (panel.x.notna() & panel.y.notna()).to_numpy()
    across, up = panel.x.to_numpy(float)[known], panel.y.to_numpy(float)[known]
    y = _y_axis(canvas, up, left + _AXIS, top, width - _AXIS, height)
    x, ticks = _scale(across, left + _AXIS, left + width)
    draw_x_ticks(canvas, ticks, x(ticks), bottom)
    title = partial(canvas.text, size=10, anchor="middle")
    middle = left + (width + _AXIS) / 2
    title(middle, bottom + 23, str(panel.x.name), max_width=width - _AXIS)
    title(left + 8, top + height / 2, str(panel.y.name), angle=-90, max_width=height)

    xs, ys, names = x(across), y(up), panel.x.index[known]
    colors = np.full(len(xs), ACCENT) if panel.color is None else point_colors(panel.color)[known]
    radius = 4.5 if len(xs) < 30 else 2.7 if len(xs) <= 300 else 1.6
    if panel.color is not None and panel.color.dtype == float:  # the low end is nearly white
        canvas.dots(xs, ys, MUTED, 2 * radius + 0.6)
    canvas.colored_dots(xs, ys, colors, 2 * radius)
    canvas.name_dots(names, xs, ys)
    rows = names.get_indexer(pd.Index(panel.named))
    points = {names[i]: (xs[i], ys[i], colors[i]) for i in rows if i >= 0}
    _name_points(canvas, points, max(radius, 3), middle, top + height / 2)
    if panel.color is None:
        return bottom + 30
    keys = Keys(canvas, bottom + 30, left + 8, left + width)
    keys.tracks(panel.color[known].to_frame())
    return keys.bottom


def _name_points(
    canvas: Canvas,
    points: Mapping[str, tuple[float, float, str]],
    radius: float,
    middle_x: float,
    middle_y: float,
) -> None:
    """Ring the points, and name the first few, each on a line of its own towards the middle."""
    taken: list[float] = []
    for name, (x, y, color) in points.items():
        inwards = 1 if y < middle_y else -1
        lines = (y + inwards * offset for offset in range(22, 70, 4))
        at = next((at for at in lines if all(abs(at - other) > 11 for other in taken)), None)
        if at is not None and len(taken) < _MOST_NAMES:
            taken.append(at)
            label = fit(name, 80, 9)
            width, end = text_width(label, 9) + 4, x + (10 if x < middle_x else -10)
            left = end if x < middle_x else end - width
            canvas.line(x, y, end, at, INK, stroke_width=0.6)
            canvas.rect(left, at - 5.5, width, 11, fill="white", fill_opacity=0.85)
            canvas.text(left + 2, at, label, size=9)
        canvas.circle(x, y, radius + 2.5, fill="white", stroke=INK)
        canvas.circle(x, y, radius, fill=color)


def _scale(values: Floats, start: float, end: float, pad_low: bool = True) -> tuple[Scale, Floats]:
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    pad = 0.06 * (high - low) or 0.5
    low, high = low - pad * pad_low, high + pad
    ticks = round_ticks(low, high, int(np.clip(abs(end - start) / 18, 3, 6)))
    return linear_scale(low, high, start, end), ticks


def _y_axis(
    canvas: Canvas,
    values: Floats,
    left: float,
    top: float,
    width: float,
    height: float,
    *,
    from_zero: bool = False,
) -> Scale:
    y, ticks = _scale(values, top + height, top, pad_low=not from_zero)
    draw_y_grid(canvas, ticks, y(ticks), left, left + width, top + height)
    return y
