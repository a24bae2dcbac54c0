"""The tightest terms, and the coherence index by source and against size, depth and spread."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from reportgen.analyses.coherence.analysis import COHERENT_ABOVE
from reportgen.arrays import Floats
from reportgen.charts.axes import (
    draw_title,
    draw_x_ticks,
    draw_y_grid,
    linear_scale,
    round_ticks,
    tile,
)
from reportgen.charts.colors import ACCENT, FAINT, INK, MUTED
from reportgen.charts.svg import WIDTH, Canvas, fit_apart
from reportgen.document import Drawing
from reportgen.wording import count, number, percent, significant_digits

MOST_SOURCES = 12
_BIN = 5  # of the index; the last bin holds just the coherent terms
_AXIS = 34.0  # room for the numbers of a y axis
_LABELS, _ROW = 400.0, 15.0
_GROUPS, _FEWEST_IN_GROUP = 12, 5  # of terms, in a panel of trends


def correlation_bars(terms: pd.DataFrame) -> Drawing:
    """Draw each term as a bar from the median correlation of random sets to its own."""
    starts, ends = terms[["random_median_correlation", "median_correlation"]].to_numpy().T
    low, bottom = min(0.0, starts.min()), _ROW * len(terms) + 2
    x, ticks = linear_scale(low, 1, _LABELS + 10, WIDTH - 50), round_ticks(low, 1)
    canvas = Canvas()
    for tick in x(ticks):
        canvas.line(tick, 0, tick, bottom, FAINT)
    names = fit_apart(terms["term_name"].tolist(), _LABELS, 10.5)
    for i, (term, name) in enumerate(zip(terms.to_dict("records"), names, strict=True)):
        y, left, right = _ROW * (i + 0.5), *x(np.array([starts[i], ends[i]]))
        with canvas.group(tip=f"{term['term_name']} ({term['source']}): r = {number(ends[i])}"):
            canvas.text(_LABELS, y, name, size=10.5, anchor="end")
            canvas.rect(min(left, right), y - 4.5, abs(right - left), 9, fill=ACCENT)
            canvas.text(right + 5, y, count(term["size"], "gene"), size=9, fill=MUTED)
    draw_x_ticks(canvas, ticks, x(ticks), bottom)
    canvas.text(_LABELS, bottom + 10, "Median r", size=9, anchor="end", fill=MUTED)
    return canvas.drawing(bottom + 17)


def index_histograms(terms: pd.DataFrame) -> Drawing:
    """Draw the share of each source's terms at each index, on one scale."""
    largest = terms["source"].value_counts().index[:MOST_SOURCES]
    panels = {
        str(source): np.bincount(
            np.maximum(np.ceil(index / _BIN).astype(int) - 1, 0), minlength=100 // _BIN
        )
        for source, index in terms.groupby("source", sort=False)["coherence_index"]
        if source in largest
    }
    highest = max(100 * counts.max() / counts.sum() for counts in panels.values())
    across = 3 if len(panels) > 2 else 2
    draw = partial(_histogram, width=WIDTH / across - 14, highest=highest)
    return tile([*panels.items()], draw, across=across, step=WIDTH / across)


def _histogram(
    canvas: Canvas, panel: tuple[str, Floats], left: float, top: float, width: float, highest: float
) -> float:
    (source, counts), right, bottom = panel, left + width, top + 112
    subtitle = f"{count(int(counts.sum()), 'term')}; {percent(counts[-1] / counts.sum())}"
    left += _AXIS
    draw_title(canvas, source, f"{subtitle} above 95", left, top, right - left)
    x, y = linear_scale(0, 100, left, right), linear_scale(0, highest, bottom, top + 32)
    ticks = round_ticks(0, highest, 4)
    draw_y_grid(canvas, ticks, y(ticks), left, right, bottom)
    starts = np.arange(0, 100, _BIN)
    for start, n, a, b in zip(
        starts, counts, x(1.0 * starts), y(100 * counts / counts.sum()), strict=True
    ):
        with canvas.group(tip=f"{source}, index {start} to {start + _BIN}: {count(n, 'term')}"):
            shade = 1 if start >= COHERENT_ABOVE else 0.4
            thick = (right - left) / len(starts) - 0.5
            canvas.rect(a, b, thick, bottom - b, fill=ACCENT, fill_opacity=shade)
    (chance,) = y(np.array([_BIN]))
    canvas.line(left, chance, right, chance, INK, stroke_dasharray="3 3")
    ticks = np.array([0.0, 50, 100])
    draw_x_ticks(canvas, ticks, x(ticks), bottom)
    return bottom + 16


@dataclass(frozen=True, eq=False)
class _Trend:
    title: str
    x: pd.Series
    index: pd.Series


def index_trends(terms: pd.DataFrame) -> Drawing:
    """Draw the quartiles of the index against term size, GO depth if any, and the SD."""
    measures = {
        "Genes in the term": terms["size"],
        "Depth in GO": terms["depth"][terms["depth"] >= 0],
        "SD of the term's correlations": terms["sd_correlation"].dropna(),
    }
    index = terms["coherence_index"]
    panels = [_Trend(title, x, index[x.index]) for title, x in measures.items() if len(x)]
    step = WIDTH / max(len(panels), 2)
    return tile(panels, partial(_trend, width=step - 14), across=len(panels), step=step)


def _trend(canvas: Canvas, trend: _Trend, left: float, top: float, width: float) -> float:
    n_groups = int(np.clip(len(trend.x) // _FEWEST_IN_GROUP, 1, _GROUPS))
    groups = (trend.x.rank(method="min") - 1) * n_groups // len(trend.x)
    places = trend.x.groupby(groups).median().to_numpy()
    quartiles = trend.index.groupby(groups).quantile(np.array([0.25, 0.5, 0.75]))
    right, bottom, left = left + width, top + 130, left + _AXIS
    margin = 0.06 * np.ptp(places) or 0.5
    low, high = places.min() - margin, places.max() + margin
    x, y = linear_scale(low, high, left, right), linear_scale(0, 100, bottom, top + 20)
    canvas.text(left, top + 7, "Coherence index", size=10, fill=MUTED)
    ticks: Floats = np.linspace(0, 100, 5)
    draw_y_grid(canvas, ticks, y(ticks), left, right, bottom)
    spans = trend.x.groupby(groups).agg(["min", "max", "size"]).itertuples(index=False)
    for at, row, (least, most, n) in zip(
        x(places), quartiles.to_numpy().reshape(-1, 3), spans, strict=True
    ):
        lower, middle, upper = y(row)
        span = f"{trend.title} {significant_digits(least)} to {significant_digits(most)}"
        with canvas.group(tip=f"{span}: {count(n, 'term')}, median index {number(row[1], 0)}"):
            canvas.line(at, lower, at, upper, ACCENT, stroke_opacity=0.5)
            canvas.circle(at, middle, 2.5, fill=ACCENT)
    ticks = round_ticks(low, high)
    draw_x_ticks(canvas, ticks, x(ticks), bottom)
    canvas.text((left + right) / 2, bottom + 24, trend.title, size=10, anchor="middle")
    return bottom + 32
