"""Clinical variables by cluster: an overview, composition bars, means and survival curves."""

import itertools
from collections.abc import Sequence
from functools import partial

import altair as alt
import numpy as np
import pandas as pd

from reportgen.analyses.clinic.analysis import verdict_of
from reportgen.analyses.clinic.survival import at_risk, kaplan_meier
from reportgen.charts.axes import draw_title, round_ticks, tile
from reportgen.charts.colors import ACCENT, FAINT, INK, MUTED, RULE, present_colors
from reportgen.charts.heatmap import Keys, draw_column_labels
from reportgen.charts.svg import WIDTH, Canvas, text_width
from reportgen.charts.theme import chart, level_scale
from reportgen.document import Chart, Drawing
from reportgen.stats.corrections import ALPHA

_ROW = 15.0
_BAR_HEIGHT = 96.0
_MOST_KEYS = 12
_MOST_STEPS = 300  # of a survival curve, and of its marks for censoring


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
            passed = row["adjusted_p_value"] <= ALPHA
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
    counts = np.zeros((len(rows), len(columns) + 1), int)  # the last column takes the gaps
    np.add.at(counts, (cluster.cat.codes, column.cat.codes), 1)
    return pd.DataFrame(counts[:, :-1], rows, columns)


def cluster_means(cluster: pd.Series, columns: pd.DataFrame) -> Chart:
    """Plot each cluster's mean and its standard error, for every two of two or three columns."""
    summary = columns.groupby(cluster, observed=True).agg(["mean", "sem"])
    sizes = cluster.value_counts()[summary.index].to_numpy()
    pairs = list(itertools.combinations(columns, 2))
    side = 165 if len(pairs) > 1 else 300
    panels = []
    for across, up in pairs:
        data = pd.DataFrame({"cluster": summary.index.astype(str), "n": sizes})
        for axis, name in (("x", across), ("y", up)):
            mean, error = summary[name]["mean"].to_numpy(), summary[name]["sem"].fillna(0).array
            data[axis], data[f"{axis}_low"], data[f"{axis}_high"] = mean, mean - error, mean + error
        scale = {"zero": False, "padding": 18, "nice": False}
        x = {"title": across, "scale": scale, "axis": {"titleLimit": side, "tickCount": 4}}
        y = {"title": up, "scale": scale, "axis": {"titleLimit": 140, "tickCount": 4}}
        color = alt.Color("cluster:N", scale=level_scale(cluster), legend=None)
        size = alt.Size("n:Q", scale=alt.Scale(range=[20, 200]), legend=None)
        centre = alt.X("x:Q", **x), alt.Y("y:Q", **y)
        rule = alt.Chart(mark="rule")
        layers = (
            rule.encode(alt.X("x_low:Q", **x), centre[1], color, x2="x_high:Q"),
            rule.encode(centre[0], alt.Y("y_low:Q", **y), color, y2="y_high:Q"),
            alt.Chart(mark="circle").encode(*centre, color, size, tooltip="cluster:N"),
            alt.Chart().mark_text(align="left", dx=7, dy=-9).encode(*centre, text="cluster:N"),
        )
        panels.append(alt.layer(*layers, data=data.dropna(), width=side, height=140))
    return chart(alt.hconcat(*panels, spacing=10))


def survival_curves(people: pd.DataFrame, time_title: str) -> Chart:
    """Plot Kaplan-Meier curves over the numbers at risk, from `cluster`, `time` and `event`."""
    end = float(people["time"].max()) or 1.0
    ticks = round_ticks(0, end, 8)
    steps: list[tuple] = []
    censored: list[tuple] = []
    followed: list[tuple] = []
    for name, group in people.groupby("cluster", observed=True):
        time, event = group["time"].to_numpy(), group["event"].to_numpy() > 0
        times, shares = kaplan_meier(time, event)
        times, shares = np.append(0, times), np.append(1, shares)
        for rows, at in ((steps, np.append(times, time.max())), (censored, time[~event])):
            shown = _thinned(at)
            heights = shares[np.searchsorted(times, shown, side="right") - 1]
            rows += [(name, *point) for point in zip(shown, heights, strict=True)]
        followed += [(name, *point) for point in zip(ticks, at_risk(time, ticks), strict=True)]

    def plot(rows: Sequence[tuple], height: float) -> alt.Chart:
        data = pd.DataFrame(rows, columns=["cluster", "time", "value"]).round(4)
        return alt.Chart(data, width=500, height=height)

    names = list(dict.fromkeys(row[0] for row in followed))
    scale = alt.Scale(domain=[0, end], nice=False)
    color = alt.Color("cluster:N", scale=level_scale(people["cluster"]), title="Cluster")
    channels = {
        "x": alt.X("time:Q", title=time_title, scale=scale).axis(
            values=list(ticks), tickCount=2 * len(ticks), labelFlush=False, grid=False
        ),
        "y": alt.Y("value:Q", title="Event-free").scale(domain=[0, 1]).axis(format="%"),
        "color": color.legend(symbolType="stroke"),
    }
    curves = plot(steps, 170).mark_line(interpolate="step-after", strokeWidth=1.6)
    marks = plot(censored, 170).mark_tick(orient="vertical", size=7, thickness=1)
    numbers = (
        plot(followed, 13 * len(names))
        .mark_text()
        .encode(
            x=alt.X("time:Q", scale=scale, axis=None),
            y=alt.Y("cluster:N", sort=names, title=None).axis(
                domain=False, ticks=False, labelPadding=18
            ),
            text=alt.Text("value:Q", format="d"),
        )
        .properties(title=alt.Title("Number at risk", fontSize=10))
    )
    both = curves.encode(**channels) + marks.encode(**channels)
    return chart(alt.vconcat(both, numbers, spacing=6))


def _thinned(times: np.ndarray) -> np.ndarray:
    """Keep, in order, the first time and the last in each narrow stretch of the axis."""
    times = np.unique(times)
    if len(times) <= _MOST_STEPS:
        return times
    stretch = np.ceil(times / times[-1] * _MOST_STEPS)
    return times[np.diff(stretch, append=np.inf) > 0]
