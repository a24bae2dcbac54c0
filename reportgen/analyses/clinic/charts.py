"""Clinical variables by cluster: an overview, composition bars and means."""

import itertools
from functools import partial

import numpy as np
import pandas as pd

from reportgen.analyses.clinic.analysis import verdict_of
from reportgen.charts.axes import (
    draw_title,
    draw_x_ticks,
    draw_y_grid,
    linear_scale,
    round_ticks,
    tile,
)
from reportgen.charts.colors import ACCENT, FAINT, INK, MUTED, RULE, present_colors
from reportgen.charts.heatmap import Keys, draw_column_labels
from reportgen.charts.svg import WIDTH, Canvas, text_width
from reportgen.document import Drawing

_ROW = 15.0
_BAR_HEIGHT = 96.0
_MOST_KEYS = 12


def overview(table: pd.DataFrame, titles: dict[str, str]) -> Drawing:
    """Draw a bar for the strength of each row, in a column for each target in `titles`."""
    variables = list(table["variable"].unique())
    margin = min(170.0, max(text_width(name, 10) for name in variables) + 10)
    step = (WIDTH - margin) / max(len(titles), 1.5)
    length, bottom = step - 150, 20 + _ROW * len(variables)
    canvas = Canvas()
    for i, variable in enumerate(variables):
        y = 20 + (i + 0.5) * _ROW
        canvas.text(margin - 8, y, variable, size=10, anchor="end", max_width=margin - 10)
    for i, (target, title) in enumerate(titles.items()):
        left = margin + i * step
        canvas.text(left, 8, title, bold=True)
        for tick in (0, 0.5, 1):
            x = left + tick * length
            canvas.text(x, bottom + 8, f"{tick:g}", size=9, anchor="middle", fill=MUTED)
        for row in table[table["against"] == target].to_dict("records"):
            y = 20 + (variables.index(row["variable"]) + 0.5) * _ROW
            passed = row["significant"]
            canvas.rect(left, y - 4.5, length, 9, fill=FAINT)
            if row["strength"] > 0:
                color = ACCENT if passed else "#aab4be"
                canvas.rect(left, y - 4.5, row["strength"] * length, 9, fill=color)
            verdict = verdict_of(row)
            canvas.text(left + length + 6, y, verdict, size=10, fill=INK if passed else MUTED)
    return canvas.drawing(bottom + 16)


def composition_bars(cluster: pd.Series, columns: pd.DataFrame, subtitles: list[str]) -> Drawing:
    """Draw for each categorical column the share of its levels in each cluster."""
    across = 1 if cluster.nunique() > 12 else 3 if cluster.nunique() <= 6 else 2
    step = WIDTH / min(across, max(columns.shape[1], 2))
    panels = [(columns[name], text) for name, text in zip(columns, subtitles, strict=True)]
    draw = partial(_composition, cluster=cluster, width=step - 14)
    return tile(panels, draw, across=across, step=step)


def _composition(
    canvas: Canvas,
    panel: tuple[pd.Series, str],
    x: float,
    y: float,
    cluster: pd.Series,
    width: float,
) -> float:
    column, subtitle = panel
    draw_title(canvas, str(column.name), subtitle, x, y, width)
    left, top = x + 32, y + 42
    for share in (0, 0.5, 1):
        at = top + _BAR_HEIGHT * (1 - share)
        canvas.line(left, at, x + width, at, FAINT if share else RULE)
        canvas.text(left - 4, at, f"{share:.0%}", size=9, anchor="end", fill=MUTED)
    counts = cross_counts(cluster, column)
    colors = present_colors(column)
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


def cross_counts(cluster: pd.Series, column: pd.Series) -> pd.DataFrame:
    """Return the number of samples, clusters x levels."""
    rows, columns = (side.cat.categories.astype(str) for side in (cluster, column))
    counts = np.zeros((len(rows), len(columns) + 1), int)  # the last column takes the missing
    np.add.at(counts, (cluster.cat.codes, column.cat.codes), 1)
    return pd.DataFrame(counts[:, :-1], rows, columns)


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
