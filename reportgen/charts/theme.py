"""The look that all Altair charts share.

Give chart data fixed column names, and put users' words in titles and values only: Vega-Lite reads
dots and brackets in a field's name as a path. A `tooltip` or `description` channel becomes the
mark's tooltip in the HTML.
"""

import json
from typing import Any

import altair as alt
import pandas as pd

from reportgen.charts.colors import ACCENT, FAINT, INK, MUTED, RULE
from reportgen.charts.svg import FONT
from reportgen.document import Chart

_TITLES = {"titleFontSize": 11, "titleFontWeight": "normal", "titleColor": INK}
_CONFIG = {
    "font": FONT,
    "padding": 4,
    "view": {"stroke": None},
    "mark": {"color": ACCENT},
    "text": {"color": INK, "fontSize": 10},
    # Opacity on a whole mark costs a transparency group in the PDF; use fillOpacity.
    **{mark: {"opacity": 1} for mark in ("point", "circle", "square", "tick")},
    "axis": {
        **_TITLES,
        "titleLimit": 420,
        "labelFontSize": 10,
        "labelColor": MUTED,
        "labelLimit": 200,
        "domainColor": RULE,
        "tickColor": RULE,
        "tickSize": 4,
        "gridColor": FAINT,
    },
    "axisQuantitative": {"tickCount": 5},
    "legend": {
        **_TITLES,
        "titleFontWeight": "bold",
        "titleFontSize": 10,
        "labelFontSize": 10,
        "labelColor": INK,
        "labelLimit": 150,
        "symbolLimit": 14,
        "symbolSize": 70,
        "symbolStrokeWidth": 1.5,
        "gradientThickness": 9,
    },
    "header": {**_TITLES, "labelFontSize": 11, "labelFontWeight": "bold", "labelColor": INK},
    "title": {"fontSize": 11, "color": INK, "anchor": "start", "frame": "group", "limit": 600},
}


def chart(top: Any) -> Chart:
    """Finish an Altair chart in the report's look. With axes and legend, keep it to 680 px."""
    # Only a top-level chart takes the theme that the calling program has enabled.
    datasets: dict[str, Any] = {}
    context = {"top_level": False, "pre_transform": False, "datasets": datasets}
    spec = top.to_dict(validate=False, context=context) | {"datasets": datasets}
    _describe_marks(spec)
    return Chart({**spec, "config": _CONFIG})


def rows(frame: pd.DataFrame) -> alt.Data:
    """Return a chart's data. A DataFrame would pass through the calling program's transformer."""
    return alt.Data(values=json.loads(frame.to_json(orient="records")))


def _describe_marks(view: dict[str, Any]) -> None:
    """Give marks their tooltip as a description, and others none: only that reaches the SVG."""
    for key in ("layer", "hconcat", "vconcat", "concat"):
        for part in view.get(key, ()):
            _describe_marks(part)
    if "spec" in view:
        _describe_marks(view["spec"])
    if "mark" not in view:
        return
    encoding = view.get("encoding", {})
    tooltip = encoding.get("tooltip")
    if isinstance(tooltip, dict):
        encoding["description"] = tooltip
    elif not tooltip and "description" not in encoding:
        mark = view["mark"]
        view["mark"] = {**({"type": mark} if isinstance(mark, str) else mark), "aria": False}


def color_scale(colors: dict[str, str]) -> alt.Scale:
    return alt.Scale(domain=list(colors), range=list(colors.values()))
