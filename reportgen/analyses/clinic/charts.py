"""Clinical variables by cluster: composition bars and means."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from reportgen.charts.axes import (
    draw_title,
    draw_x_ticks,
    draw_y_grid,
    linear_scale,
    round_ticks,
    tile,
)
from reportgen.charts.colors import FAINT, MUTED, RULE, present_colors
from reportgen.charts.heatmap import Keys, draw_column_labels
from reportgen.charts.svg import WIDTH, Canvas, text_width
from reportgen.document import Drawing

_BAR_HEIGHT = 96.0
_MOST_KEYS = 12


@dataclass(frozen=True, eq=False)
class Composition:
    group: pd.Series
    column: pd.Series
    subtitle: str


def composition_bars(panels: Sequence[Composition]) -> Drawing:
    """Draw for each categorical column the share of its levels in each group."""
    most = max(panel.group.nunique() for panel in panels)
    across = 1 if most > 12 else 3 if most <= 6 else 2
    step = WIDTH / min(across, max(len(panels), 2))
    return tile(panels, partial(_composition, width=step - 14), across=across, step=step)


def _composition(canvas: Canvas, panel: Composition, x: float, y: float, width: float) -> float:
    draw_title(canvas, str(panel.column.name), panel.subtitle, x, y, width)
    left, top = x + 32, y + 42
    for share in (0, 0.5, 1):
        at = top + _BAR_HEIGHT * (1 - share)
        canvas.line(left, at, x + width, at, FAINT if share else RULE)
        canvas.text(left - 4, at, f"{share:.0%}", size=9, anchor="end", fill=MUTED)
    counts = cross_counts(panel.group, panel.column)
    colors = present_colors(panel.column[panel.group.notna()])
    if len(colors) > _MOST_KEYS:  # the key is cut short, so the common levels go first
        colors = dict(sorted(colors.items(), key=lambda pair: -counts[pair[0]].sum()))
    step = (width - 32) / len(counts)
    bar = min(step * 0.8, 56)
    for i, (name, held) in enumerate(zip(counts.index, counts.to_dict("records"), strict=True)):
        middle, at, total = left + (i + 0.5) * step, top, sum(held.values())
        if step > text_width(str(total), 9):
            canvas.text(middle, top - 7, str(total), size=9, anchor="middle", fill=MUTED)
        for level in (level for level in colors if held[level]):
            height = _BAR_HEIGHT * held[level] / total
            with canvas.group(tip=f"{name}: {level} in {held[level]} of {total}"):
                canvas.rect(middle - bar / 2, at, bar, height, fill=colors[level])
            at += height
    below = draw_column_labels(canvas, list(counts.index), left, top + _BAR_HEIGHT, width - 32)
    keys = Keys(canvas, below + 1, x, x + width)
    keys.levels("", colors)
    return keys.bottom


def cross_counts(group: pd.Series, column: pd.Series) -> pd.DataFrame:
    """Return the number of samples, groups x levels, for the groups that have any sample."""
    rows, columns = (side.cat.categories.astype(str) for side in (group, column))
    counts = np.zeros((len(rows) + 1, len(columns) + 1), int)  # the last of each takes the missing
    np.add.at(counts, (group.array.codes, column.array.codes), 1)
    return pd.DataFrame(counts[:-1, :-1], rows, columns)[counts[:-1].any(axis=1)]


def cluster_means(cluster: pd.Series, columns: pd.DataFrame) -> Drawing:
    """Plot each cluster's mean and its standard error, for every two of two or three columns."""
    summary = columns.groupby(cluster, observed=True).agg(["mean", "sem"])
    pairs = [summary[list(pair)] for pair in itertools.combinations(columns, 2)]
    step = WIDTH / max(len(pairs), 2)
    draw = partial(_means, colors=present_colors(cluster), width=step - 14)
    return tile(pairs, draw, across=3, step=step, left=step / 2 * (len(pairs) == 1))


def _means(
    canvas: Canvas, pair: pd.DataFrame, x: float, y: float, colors: dict[str, str], width: float
) -> float:
    left, top, right, bottom = x + 50, y + 6, x + width, y + 146
    means = pair.xs("mean", axis=1, level=1).dropna()
    if means.empty:
        return y
    errors = pair.xs("sem", axis=1, level=1).loc[means.index].fillna(0).to_numpy()
    centres = means.to_numpy()
    low, high = (centres - errors).min(axis=0), (centres + errors).max(axis=0)
    pad = np.where(high > low, 0.15 * (high - low), 0.5)
    across, up = zip(low - pad, high + pad, strict=True)
    x_of, y_of = linear_scale(*across, left, right), linear_scale(*up, bottom, top)
    draw_y_grid(canvas, round_ticks(*up), y_of(round_ticks(*up)), left, right, bottom)
    draw_x_ticks(canvas, round_ticks(*across, 4), x_of(round_ticks(*across, 4)), bottom)
    title = partial(canvas.text, size=10, anchor="middle", max_width=140)
    title((left + right) / 2, bottom + 23, means.columns[0])
    title(x + 8, (top + bottom) / 2, means.columns[1], angle=-90)
    sides = np.array([0, -1, 1])
    for name, centre, error in zip(means.index, centres, errors, strict=True):
        xs, ys = x_of(centre[0] + sides * error[0]), y_of(centre[1] + sides * error[1])
        with canvas.group(tip=name):
            canvas.line(xs[1], ys[0], xs[2], ys[0], colors[name])
            canvas.line(xs[0], ys[1], xs[0], ys[2], colors[name])
            canvas.circle(xs[0], ys[0], 4, fill=colors[name])
        canvas.text(xs[0] + 6, ys[0] - 9, name, size=10)
    return bottom + 30
