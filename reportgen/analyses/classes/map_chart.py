"""The map of terms and classes: a term is a dot, a theme a cloud, and a class a fan."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from reportgen.analyses.classes.term_links import COEXPRESSED
from reportgen.analyses.classes.verdicts import CHANGED
from reportgen.charts.axes import draw_title, tile
from reportgen.charts.colors import INK, MUTED, RULE
from reportgen.charts.svg import WIDTH, Canvas, fit_apart
from reportgen.document import Drawing
from reportgen.wording import count

_NAMED_THEMES = 5  # beside the lead's own; the rest are one cloud
_WIDEST = 26.0  # the radius of the largest cloud
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_PANEL = WIDTH / 2


@dataclass(frozen=True, eq=False)
class Fan:
    """One class."""

    title: str
    subtitle: str
    color: str
    members: pd.DataFrame  # its rows of `Classes.members`

    @property
    def clouds(self) -> list[pd.DataFrame]:
        """The lead's theme, the best others, and all the rest together."""
        cloud = np.minimum(self.members["theme"], _NAMED_THEMES + 2)
        return [rows for _, rows in self.members.groupby(cloud)]


def class_map(fans: Sequence[Fan]) -> Drawing:
    """Draw the classes two abreast. A term takes the same room in all of them."""
    largest = max(len(cloud) for fan in fans for cloud in fan.clouds)
    spacing = min(3.4, _WIDEST / np.sqrt(largest))
    return tile(fans, partial(_draw_fan, spacing=spacing), across=2, step=_PANEL)


def _draw_fan(canvas: Canvas, fan: Fan, left: float, top: float, *, spacing: float) -> float:
    draw_title(canvas, fan.title, fan.subtitle, left, top, _PANEL - 14)
    own, *others = fan.clouds
    radii = np.array([spacing * np.sqrt(len(cloud)) for cloud in (own, *others)])
    rows = np.maximum(2 * radii[1:] + 4, 15)
    height, top = max(rows.sum(), 2 * radii[0] + 4), top + 30
    centre, x = (left + _WIDEST + 2, top + height / 2), left + 3 * _WIDEST + 20
    ys = top + (height - rows.sum()) / 2 + np.cumsum(rows) - rows / 2
    labels = [
        cloud["term_name"].iloc[0]
        if (n := cloud["theme"].nunique()) == 1
        else count(n, "more theme")
        for cloud in others
    ]
    labels = fit_apart(labels, left + _PANEL - x - _WIDEST - 14, 9.5)
    for cloud, y, radius, label in zip(others, ys, radii[1:], labels, strict=True):
        single = cloud["theme"].nunique() == 1
        dashes = "4 2.5" if cloud["link"].iloc[0] == COEXPRESSED else None
        start, end = centre[0] + radii[0] + 2, x - radius - 3
        bend = (start + end) / 2
        curve = f"M{start:.1f} {centre[1]:.1f}C{bend:.1f} {centre[1]:.1f} {bend:.1f} {y:.1f} "
        look = {"stroke": MUTED, "stroke_dasharray": dashes} if single else {"stroke": RULE}
        canvas.path(f"{curve}{end:.1f} {y:.1f}", **look)
        _draw_cloud(canvas, cloud, x, y, spacing, fan.color)
        canvas.text(x + max(radius, 8) + 5, y, label, size=9.5, fill=INK if single else MUTED)
    _draw_cloud(canvas, own, *centre, spacing, fan.color)
    return top + height + 4


def _draw_cloud(
    canvas: Canvas, terms: pd.DataFrame, x: float, y: float, spacing: float, color: str
) -> None:
    """Set the terms like a sunflower's seeds, the best in the middle."""
    places = np.arange(len(terms))
    seeds = spacing * np.sqrt(places + 0.4 * (places > 0)) * np.exp(1j * _GOLDEN_ANGLE * places)
    xs, ys, changed = x + seeds.real, y + seeds.imag, (terms["verdict"] == CHANGED).to_numpy()
    canvas.dots(xs[changed], ys[changed], color, 1.5 * spacing)
    with canvas.group(stroke_opacity=0.35):
        canvas.dots(xs[~changed], ys[~changed], color, 1.5 * spacing)
    canvas.name_dots(terms["term_name"], xs, ys)
