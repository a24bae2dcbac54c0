"""The coherence index by source, and against the size, depth and spread of terms."""

import json

import altair as alt
import numpy as np
import pandas as pd

from reportgen.analyses.coherence.analysis import COHERENT_ABOVE
from reportgen.arrays import Floats
from reportgen.charts import theme
from reportgen.charts.cloud import point_cloud
from reportgen.charts.colors import ACCENT, INK, MUTED, source_colors
from reportgen.charts.svg import WIDTH, fit
from reportgen.document import Chart
from reportgen.wording import count, percent

MOST_SOURCES = 12
_BIN = 5  # of the index; the last bin holds just the coherent terms
_HEIGHT = 150
_INDEX = (-2.0, 102.0)
_FEWEST_FOR_A_MEDIAN = 10  # terms


def index_histograms(terms: pd.DataFrame, sources: list[str]) -> Chart:
    """Draw the share of each source's terms at each index. `sources` are all the study's."""
    largest = set(terms["source"].value_counts().index[:MOST_SOURCES])
    shown = [source for source in sources if source in largest]
    across = len(shown) if len(shown) <= 6 else -(-len(shown) // 2)
    width = min((WIDTH - 56) // across - 12, 260)
    rows = []
    for source in shown:
        index = terms.loc[terms["source"] == source, "coherence_index"].to_numpy()
        bins = np.maximum(np.ceil(index / _BIN).astype(int) - 1, 0)
        for position, n in enumerate(np.bincount(bins, minlength=100 // _BIN).tolist()):
            start = position * _BIN
            tip = f"{source}, index {start} to {start + _BIN}: {count(n, 'term')}"
            rows.append((source, start, start + _BIN, n / len(index), tip))
    data = pd.DataFrame(rows, columns=["source", "start", "end", "share", "tip"])
    data["label"] = data["share"].map(percent) + " coherent"
    data["source"] = data["source"].astype("category").cat.set_categories(shown)
    data["panel"] = data["source"].cat.codes
    names = [fit(source, width, bold=True) for source in shown]

    last = alt.datum.start >= COHERENT_ABOVE
    y = alt.Y("share:Q", title="Share of terms", axis=alt.Axis(format="%", tickCount=4))
    bars = (
        alt.Chart()
        .mark_rect()
        .encode(
            x=alt.X("start:Q", title="Index", axis=alt.Axis(values=[0, 50, 100], grid=False)),
            x2="end:Q",
            y=y,
            y2=alt.datum(0),
            color=alt.Color(
                "source:N", scale=theme.color_scale(source_colors(sources)), legend=None
            ),
            fillOpacity=alt.condition(last, alt.value(1), alt.value(0.45)),
            description="tip:N",
        )
    )
    label = alt.Chart().transform_filter(last).mark_text(align="left", x=2, y=-7)
    chance = alt.Chart().transform_filter(last).mark_rule(color=INK, strokeDash=[3, 3], aria=False)
    panel = alt.layer(
        bars, chance.encode(y=alt.datum(_BIN / 100)), label.encode(text="label:N"), data=data
    ).properties(width=width, height=100)
    header = alt.Header(
        labelExpr=f"{json.dumps(names)}[datum.value]", labelAnchor="start", labelPadding=4
    )
    facet = alt.Facet("panel:O", title=None, header=header)
    return theme.chart(panel.facet(facet, columns=across, spacing=12))


def index_trends(terms: pd.DataFrame, sources: list[str]) -> Chart:
    """Draw the index against term size, GO depth where there is any, and the SD."""
    in_go = terms[terms["depth"] >= 0]
    width = (WIDTH - 56) // (2 + bool(len(in_go))) - 18
    index = terms["coherence_index"].to_numpy()
    log_size = np.log10(terms["size"].to_numpy())
    ticks = np.log10([2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000])
    ticks = ticks[(ticks > log_size.min() - 0.05) & (ticks < log_size.max() + 0.05)]
    if len(ticks) < 2:
        ticks = np.unique([log_size.min(), log_size.max()])
    size_axis = alt.Axis(values=ticks.tolist(), labelExpr="round(pow(10, datum.value))", grid=False)
    panels = [_scatter(log_size, index, "Genes in the term", size_axis, width, first=True)]
    if len(in_go):
        panels.append(_by_depth(in_go, sources, width))
    spread = terms["sd_correlation"].to_numpy()
    known = ~np.isnan(spread)
    if known.any():
        title = "SD of the term's correlations"
        panels.append(_scatter(spread[known], index[known], title, alt.Axis(grid=False), width))
    return theme.chart(alt.hconcat(*panels, spacing=18).resolve_scale(color="independent"))


def _index_axis(field: str, first: bool = False) -> alt.Y:
    axis = alt.Axis(values=[0, 25, 50, 75, 100], labels=first, grid=False)
    scale = alt.Scale(domain=_INDEX, nice=False)
    return alt.Y(f"{field}:Q", title="Coherence index" if first else None, axis=axis, scale=scale)


def _threshold() -> alt.Chart:
    height = _HEIGHT * (_INDEX[1] - COHERENT_ABOVE) / (_INDEX[1] - _INDEX[0])
    rule = alt.Chart(pd.DataFrame({"n": [0]}))
    return rule.mark_rule(color=MUTED, strokeDash=[3, 3], aria=False).encode(y=alt.value(height))


def _scatter(
    x: Floats, index: Floats, title: str, axis: alt.Axis, width: int, first: bool = False
) -> alt.LayerChart | alt.FacetChart:
    margin = 0.02 * np.ptp(x) or 0.05
    domain = (float(x.min() - margin), float(x.max() + margin))
    crowded = len(x) > 500
    dots = point_cloud(
        x,
        index,
        x_domain=domain,
        y_domain=_INDEX,
        width=width,
        height=_HEIGHT,
        color="#a9bccb",
        diameter=1.6 if crowded else 4,
    )
    groups = pd.DataFrame({"x": x, "middle": index}).groupby((x - domain[0]) * 12 // np.ptp(domain))
    medians = groups.median()[groups.size() >= _FEWEST_FOR_A_MEDIAN]
    line = (
        alt.Chart(medians)
        .mark_line(color=ACCENT, aria=False)
        .encode(
            x=alt.X("x:Q", title=title, axis=axis, scale=alt.Scale(domain=domain, nice=False)),
            y=_index_axis("middle", first),
        )
    )
    return alt.layer(dots, _threshold(), line).properties(width=width, height=_HEIGHT)


def _by_depth(
    terms: pd.DataFrame, sources: list[str], width: int
) -> alt.LayerChart | alt.FacetChart:
    groups = terms.groupby(["source", "depth"])["coherence_index"]
    data = (
        pd.DataFrame(
            {"low": groups.quantile(0.25), "middle": groups.median(), "high": groups.quantile(0.75)}
        )
        .assign(n=groups.size())
        .reset_index()
    )
    if (enough := data["n"] >= _FEWEST_FOR_A_MEDIAN).any():
        data = data[enough]
    colors = {k: v for k, v in source_colors(sources).items() if k in set(data["source"])}
    side = data["source"].map(
        {source: i - (len(colors) - 1) / 2 for i, source in enumerate(colors)}
    )
    data = data.assign(
        x=data["depth"] + 0.27 * side,
        tip=[
            f"{row.source}, depth {row.depth}: median {row.middle:.0f} in {count(row.n, 'term')}"
            for row in data.itertuples()
        ],
    )
    domain = (float(data["depth"].min() - 0.7), float(data["depth"].max() + 0.7))
    legend = alt.Legend(orient="top", title=None, offset=4, columnPadding=6)
    base = alt.Chart(data).encode(
        x=alt.X(
            "x:Q",
            title="Depth in GO",
            axis=alt.Axis(format="d", tickMinStep=1, grid=False),
            scale=alt.Scale(domain=domain, nice=False),
        ),
        color=alt.Color("source:N", scale=theme.color_scale(colors), legend=legend),
    )
    quartiles = base.mark_rule(strokeOpacity=0.5, aria=False).encode(
        y=_index_axis("low"), y2="high:Q"
    )
    middles = base.mark_circle(size=22).encode(y=_index_axis("middle"), description="tip:N")
    return alt.layer(_threshold(), quartiles, middles).properties(width=width, height=_HEIGHT)
