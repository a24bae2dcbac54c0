"""Heatmaps and their parts: cells, tracks over the columns, and keys."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.charts.colors import (
    MISSING,
    MUTED,
    Z_SCORES,
    Ramp,
    level_colors,
    numeric_ramp,
    present_colors,
)
from reportgen.charts.svg import WIDTH, Canvas, fit, fit_apart, text_width
from reportgen.document import Drawing
from reportgen.wording import count, significant_digits

TRACK_HEIGHT = 12.0
_LABEL = 10.0  # font size
_LINE = 16.0  # height of a line of keys
_MOST_LEVELS = 12  # in a track's key


def z_scores(values: Floats) -> Floats:
    """Centre and scale each row, keeping its missing values."""
    centred = values - np.nanmean(values, axis=1, keepdims=True)
    spread = np.nanstd(centred, axis=1, keepdims=True)
    return centred / np.where(spread > 0, spread, 1)


def average_down(values: Floats, most: int, axis: int) -> Floats:
    """Average runs of neighbouring rows or columns until at most `most` are left."""
    if values.shape[axis] <= most:
        return values
    starts = np.arange(most) * values.shape[axis] // most
    present = ~np.isnan(values)
    totals = np.add.reduceat(np.where(present, values, 0), starts, axis)
    counts = np.add.reduceat(present, starts, axis, dtype=np.int64)
    return np.divide(totals, counts, out=np.full(totals.shape, np.nan), where=counts > 0)


def draw_cells(
    canvas: Canvas, values: Floats, x: float, y: float, width: float, height: float, ramp: Ramp
) -> None:
    """Draw a matrix, averaged down to about one cell a pixel."""
    shown = average_down(average_down(values, max(1, round(height)), 0), max(1, round(width)), 1)
    canvas.pixels(x, y, width, height, ramp.steps(shown), ramp.palette)


def draw_tracks(
    canvas: Canvas, tracks: pd.DataFrame, x: float, y: float, width: float, label_width: float
) -> float:
    """Draw a strip for each column of `tracks`, named on the right. Return the `y` below them.

    The rows of `tracks` are the samples, in the order of the heatmap's columns.
    """
    palette: Ints
    for name, column in tracks.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            colors = [*level_colors(column).values()][:255]
            palette = np.frombuffer(
                bytes.fromhex("".join(c[1:] for c in [*colors, MISSING])), np.uint8
            )
            codes = column.array.codes.astype(np.int64)
            steps = np.where(codes < 0, len(colors), codes % 255)
        else:
            ramp = numeric_ramp(column)
            palette, steps = ramp.palette, ramp.steps(column.to_numpy(float))
        canvas.pixels(x, y, width, TRACK_HEIGHT - 2, steps[None, :], palette)
        canvas.text(x + width + 6, y + 5, str(name), size=_LABEL, max_width=label_width - 6)
        y += TRACK_HEIGHT
    return y + (3 if len(tracks.columns) else 0)


class Keys:
    """Sets colour keys one after another, wrapping like text. `bottom` is the `y` below them."""

    def __init__(
        self, canvas: Canvas, y: float, left: float = 0, right: float | None = None
    ) -> None:
        self._canvas, self._left, self._right = canvas, left, right or canvas.width
        self._x, self._y = left, y + _LINE / 2

    @property
    def bottom(self) -> float:
        return self._y + _LINE / 2

    def _make_room(self, width: float) -> None:
        if self._x > self._left and self._x + width > self._right:
            self._x, self._y = self._left, self._y + _LINE

    def _write(self, text: str, *, bold: bool = False, after: float = 6) -> None:
        self._canvas.text(self._x, self._y, text, size=_LABEL, bold=bold)
        self._x += text_width(text, _LABEL, bold) + after

    def ramp(self, title: str, ramp: Ramp) -> None:
        title = fit(title, 220, _LABEL, True)
        low, high = (significant_digits(end) for end in (ramp.low, ramp.high))
        self._make_room(text_width(title + low + high, _LABEL, True) + 86)
        self._write(title, bold=True)
        self._write(low, after=4)
        values = np.linspace(ramp.low, ramp.high, 62)[None, :]
        draw_cells(self._canvas, values, self._x, self._y - 4.5, 70, 9, ramp)
        self._x += 74
        self._write(high, after=20)

    def levels(self, title: str, colors: dict[str, str]) -> None:
        title = fit(title, 220, _LABEL, True)
        shown = list(
            zip(fit_apart([*colors][:_MOST_LEVELS], 170, _LABEL), colors.values(), strict=False)
        )
        widths = [text_width(level, _LABEL) + 21 for level, _ in shown]
        self._make_room(text_width(title, _LABEL, True) + 6 + sum(widths))
        self._write(title, bold=True)
        for (level, color), width in zip(shown, widths, strict=True):
            self._make_room(width)
            self._canvas.rect(self._x, self._y - 4.5, 9, 9, fill=color)
            self._x += 12
            self._write(level, after=9)
        if len(colors) > len(shown):
            self._make_room(110)
            self._write(f"and {count(len(colors) - len(shown), 'more level')}")
        self._x += 11

    def tracks(self, tracks: pd.DataFrame) -> None:
        for name, column in tracks.items():
            if isinstance(column.dtype, pd.CategoricalDtype):
                self.levels(str(name), present_colors(column))
            elif column.notna().any():
                self.ramp(str(name), numeric_ramp(column))
        if tracks.isna().any(axis=None):
            self.levels("", {"unknown": MISSING})


def draw_column_labels(
    canvas: Canvas, labels: Sequence[str], x: float, y: float, width: float
) -> float:
    """Name the columns from `y` down, if there is room for them. Return the `y` below."""
    step = width / max(len(labels), 1)
    if not len(labels) or step < 9:
        return y
    size = min(_LABEL, step - 1)
    labels = fit_apart(labels, 84, size)
    longest = max(text_width(label, size) for label in labels)
    flat = longest < step - 4
    for i, label in enumerate(labels):
        middle = x + (i + 0.5) * step
        if flat:
            canvas.text(middle, y + 9, label, size=size, anchor="middle", fill=MUTED)
        else:
            canvas.text(middle, y + 4, label, size=size, anchor="end", angle=-90, fill=MUTED)
    return y + (16 if flat else longest + 6)


def heatmap(
    values: Floats,
    *,
    key_title: str,
    ramp: Ramp = Z_SCORES,
    row_labels: Sequence[str] = (),
    column_labels: Sequence[str] = (),
    tracks: pd.DataFrame | None = None,
    width: float = WIDTH,
    max_height: float = 360,
    label_width: float = 170,
    square: bool = False,
) -> Drawing:
    """Draw a whole heatmap, rows and columns in the order given. Labels show where they fit."""
    tracks = pd.DataFrame() if tracks is None else tracks
    height = min(max_height, (32.0 if square else 13.0) * len(values))
    step = height / len(values)
    labels = list(row_labels) if step >= 8 else []
    names = [*labels, *map(str, tracks.columns)]
    margin = min(label_width, max((text_width(name, _LABEL) + 7 for name in names), default=0))
    cells = min(width - margin, height if square else 48.0 * values.shape[1])
    left = (width - margin - cells) / 2
    canvas = Canvas(width)
    top = draw_tracks(canvas, tracks, left, 1, cells, margin)
    draw_cells(canvas, values, left, top, cells, height, ramp)
    canvas.name_grid((left, top, cells, height), columns=column_labels, rows=row_labels)
    canvas.name_grid((left, 1, cells, top - 1), columns=column_labels)
    size = min(_LABEL, step)
    for i, label in enumerate(fit_apart(labels, margin - 6, size)):
        middle = top + (i + 0.5) * step
        canvas.text(left + cells + 6, middle, label, size=size)
    keys = Keys(
        canvas, draw_column_labels(canvas, column_labels, left, top + height, cells) + 6, left
    )
    keys.ramp(key_title, ramp)
    keys.tracks(tracks)
    return canvas.drawing(keys.bottom)
