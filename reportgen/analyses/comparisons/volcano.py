"""Each gene's change against its significance."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.charts import theme
from reportgen.charts.cloud import point_cloud
from reportgen.charts.colors import INK, MUTED, RULE
from reportgen.charts.svg import fit, text_width
from reportgen.document import Chart
from reportgen.wording import number, p_clause

_WIDTH, _HEIGHT = 612, 220
_LABELS = 8  # for each list
_TOOLTIPS = 20  # for each list
_SIZE = 10.0


def volcano(genes: pd.DataFrame, colors: Mapping[str, str], x_title: str, decimals: int) -> Chart:
    """Draw the table of a `Differential`. `colors` gives the colour of each list."""
    genes = genes.dropna(subset=["log2_fold_change", "p_value"])
    genes = genes.sort_values("log10_p_value", kind="stable")
    genes = genes.assign(x=genes["log2_fold_change"], y=-genes["log10_p_value"].clip(lower=-9999))
    reach = 1.15 * (np.abs(genes["x"].to_numpy()).max(initial=0) or 1)
    x_domain = (-reach if (genes["x"] < 0).any() else 0.0, reach)
    y_domain = (0.0, 1.06 * genes["y"].to_numpy().max(initial=2))
    x = alt.X("x:Q", title=fit(x_title, 410), scale=alt.Scale(domain=x_domain, nice=False))
    y = alt.Y(
        "y:Q",
        title="−log10 p",
        axis=alt.Axis(minExtent=26),
        scale=alt.Scale(domain=y_domain, nice=False),
    )

    layers = [
        point_cloud(
            part["x"].to_numpy(),
            part["y"].to_numpy(),
            x_domain=x_domain,
            y_domain=y_domain,
            width=_WIDTH,
            height=_HEIGHT,
            color=color,
        )
        for name, color in {"": RULE, **colors}.items()
        if len(part := genes[genes["list"] == name])
    ]
    listed = genes[genes["list"] != ""]
    best = (listed if len(listed) else genes).groupby("list").head(_TOOLTIPS)
    tips = [
        f"{gene}: log2 fold change {number(change, decimals)}, {p_clause(p, 'adjusted p', log10_p)}"
        for gene, change, p, log10_p in best[
            ["gene", "x", "adjusted_p_value", "log10_adjusted_p_value"]
        ].values
    ]
    dots = best[["x", "y"]].assign(tip=tips, color=best["list"].map({"": RULE, **colors}))
    layers.append(
        alt.Chart(dots)
        .mark_circle(size=12)
        .encode(x=x, y=y, color=alt.Color("color:N", scale=None), tooltip="tip:N")
    )
    named = _place_labels(best.groupby("list").head(_LABELS), x_domain, y_domain)
    text = alt.Chart(named).mark_text(
        fontSize=_SIZE, color=INK if len(listed) else MUTED, aria=False
    )
    layers.append(text.encode(x=x, y=y, text="gene:N"))
    return theme.chart(alt.layer(*layers).properties(width=_WIDTH, height=_HEIGHT))


def _place_labels(
    genes: pd.DataFrame, x_domain: tuple[float, float], y_domain: tuple[float, float]
) -> pd.DataFrame:
    """Put each name beside its dot, best first, where it covers no other name or named dot."""
    origin = np.array([x_domain[0], y_domain[0]])
    scale = np.array([_WIDTH / np.ptp(x_domain), _HEIGHT / np.ptp(y_domain)])
    dots = (genes[["x", "y"]].to_numpy() - origin) * scale
    taken: list[tuple[Floats, Floats]] = [(dot, np.full(2, 2.0)) for dot in dots]
    placed = []
    for gene, dot in zip(genes["gene"], dots, strict=True):
        name = fit(gene, 110, _SIZE)
        half = np.array([text_width(name, _SIZE) / 2 + 1, _SIZE / 2])
        outward = 1 if dot[0] > _WIDTH / 2 else -1
        for side in ((outward, 0), (-outward, 0), (0, 1)):
            centre = dot + side * (half + 3)
            inside = (centre >= half).all() and (centre + half <= (_WIDTH, _HEIGHT)).all()
            if inside and all((abs(centre - at) >= half + size).any() for at, size in taken):
                taken.append((centre, half))
                placed.append((name, *(centre / scale + origin)))
                break
    return pd.DataFrame(placed, columns=["gene", "x", "y"])
