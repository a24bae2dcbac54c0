"""Every gene as a dot, with the best named: the volcano, and one response against another."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.charts.axes import draw_x_ticks, draw_y_grid, linear_scale, round_ticks
from reportgen.charts.colors import INK, MUTED, RULE
from reportgen.charts.svg import WIDTH, Anchor, Canvas, fit, text_width
from reportgen.document import Drawing

_LEFT, _TOP, _HEIGHT = 44.0, 18.0, 176.0
_LABELS = 7  # for each list
_FOREMOST = 3  # genes of a list, which the finding names
_SIZE = 9.5
_CELL = 2.5  # px: of the dots in one cell, one is drawn
_GUIDE_POINTS = 24  # at which a dashed line counts as a dot that a name should not cover
_REACH = (0, 9, 18, 27, 40)  # px between a dot and its name


@dataclass(frozen=True, eq=False)
class Cloud:
    """Genes to draw, the most significant first."""

    genes: pd.DataFrame  # gene, x, y and list
    x_title: str
    y_title: str
    keys: Mapping[str, tuple[str, str]]  # each list's colour and words


def volcano(cloud: Cloud, least_change: float) -> Drawing:
    """Draw changes against significance, with the least change of a list marked."""
    genes = cloud.genes
    reach = 1.12 * max(np.abs(genes["x"].to_numpy()).max(initial=0), least_change) or 1.0
    left = -reach if (genes["x"] < 0).any() else 0.0
    top = 1.08 * genes["y"].to_numpy().max(initial=2)
    cuts = [x for x in (-least_change, least_change) if x and x > left]
    return _draw(
        cloud, (left, reach), (0.0, top), [(x, 0.0, x, top) for x in cuts], on_the_left="down"
    )


def against_the_diagonal(cloud: Cloud) -> Drawing:
    """Draw two changes of each gene against each other, with the line on which they are equal."""
    ends = cloud.genes[["x", "y"]].to_numpy()
    (left, bottom), (right, top) = 1.1 * ends.min(0, initial=-1), 1.1 * ends.max(0, initial=1)
    low, high = max(left, bottom), min(right, top)
    return _draw(cloud, (left, right), (bottom, top), [(low, low, high, high)], on_the_left="up")


def _draw(
    cloud: Cloud,
    across: tuple[float, float],
    up: tuple[float, float],
    guides: list[tuple[float, float, float, float]],
    *,
    on_the_left: str,
) -> Drawing:
    canvas, genes, bottom, right = Canvas(), cloud.genes, _TOP + _HEIGHT, WIDTH - 8
    x, y = linear_scale(*across, _LEFT, right), linear_scale(*up, bottom, _TOP)
    x_ticks, y_ticks = round_ticks(*across, 9), round_ticks(*up)
    draw_y_grid(canvas, y_ticks, y(y_ticks), _LEFT, right, bottom)
    draw_x_ticks(canvas, x_ticks, x(x_ticks), bottom)
    middle, room = (_LEFT + right) / 2, right - _LEFT
    canvas.text(middle, bottom + 24, cloud.x_title, size=10, anchor="middle", max_width=room)
    canvas.text(
        8, _TOP + _HEIGHT / 2, cloud.y_title, size=10, anchor="middle", angle=-90, max_width=200
    )
    dots = np.column_stack([x(genes["x"].to_numpy()), y(genes["y"].to_numpy())])
    for name, color in {"": RULE, **{name: key[0] for name, key in cloud.keys.items()}}.items():
        own = dots[genes["list"] == name]
        cells = (own // _CELL) @ (1, WIDTH)
        if len(own):
            xs, ys = own[np.unique(cells, return_index=True)[1]].T
            canvas.dots(xs, ys, color, 3.4)
    listed = (genes["list"] != "").to_numpy()
    in_the_way = [dots[listed]]
    for x1, y1, x2, y2 in np.array(guides):
        start, end = np.array([(x(x1), y(y1)), (x(x2), y(y2))]).tolist()
        canvas.line(start[0], start[1], end[0], end[1], MUTED, stroke_dasharray="3 3")
        in_the_way.append(np.linspace(start, end, _GUIDE_POINTS))
    canvas.name_dots(genes["gene"], *dots.T)

    for name, (color, words) in cloud.keys.items():
        at = _LEFT if name == on_the_left else right
        anchor: Anchor = "start" if name == on_the_left else "end"
        width = room / len(cloud.keys) - 6
        canvas.text(at, 7, words, size=10, anchor=anchor, bold=True, fill=color, max_width=width)
    place = genes.groupby("list").cumcount()
    best = listed & (place < 2 * _LABELS // max(1, len(cloud.keys)))
    _name(
        canvas,
        genes["gene"][best],
        (place < _FOREMOST)[best],
        dots[best],
        np.vstack(in_the_way),
        (right, bottom),
    )
    return canvas.drawing(bottom + 32)


def _name(
    canvas: Canvas,
    names: pd.Series,
    foremost: pd.Series,
    dots: Floats,
    others: Floats,
    corner: tuple[float, float],
) -> None:
    """Put each name near its dot, best first, where it covers no name and the fewest dots.

    Only the `foremost` may cover a dot, or have theirs touch one that is named already.
    """
    centres, halves = dots, np.full(dots.shape, 3.0)
    ways = np.array([(1, 0), (-1, 0), (0, -1), (1, -1), (-1, -1), (1, 1), (-1, 1)])
    reaches = np.repeat(_REACH, len(ways))
    ways = np.tile(ways, (len(_REACH), 1))
    named = np.empty((0, 2))
    for gene, needed, dot in zip(names, foremost, dots, strict=True):
        name = fit(gene, 110, _SIZE)
        half = np.array([text_width(name, _SIZE) / 2 + 1, _SIZE / 2])
        places = dot + ways * (half + 3.5 + reaches[:, None])
        free = ((places - half >= (_LEFT, _TOP - 3)) & (places + half <= corner)).all(axis=1)
        free &= (np.abs(places[:, None] - centres) >= half + halves).any(axis=2).all(axis=1)
        # Nor may the line to a name run through another, or through another's dot.
        along = dot + np.linspace(0.2, 1, 9)[:, None, None] * (places - ways * half - dot)
        apart = (np.abs(centres - dot) > 4).any(axis=1)
        crossed = np.abs(along[:, :, None] - centres[apart]) < halves[apart] + 1
        free &= (reaches == 0) | ~crossed.all(axis=3).any(axis=(0, 2))
        if free.any():
            near = others[(np.abs(others - dot) < 2 * half + 5 + max(_REACH)).all(axis=1)]
            covered = (np.abs(places[:, None] - near) < half + 1).all(axis=2).sum(axis=1)
            at = np.where(free, 12 * covered + reaches + np.abs(ways).sum(axis=1), np.inf).argmin()
            if not needed and (covered[at] or (np.abs(named - dot) < 6).all(axis=1).any()):
                continue
            named = np.vstack([named, dot])
            (x, y), (edge_x, edge_y) = places[at], places[at] - ways[at] * half
            if reaches[at]:
                canvas.line(dot[0], dot[1], edge_x, edge_y, MUTED, stroke_width=0.5)
                edge = np.array([edge_x, edge_y])  # no later name may lie across the line
                centres = np.vstack([centres, (dot + edge) / 2])
                halves = np.vstack([halves, np.abs(dot - edge) / 3])
            if covered[at]:
                canvas.rect(*(places[at] - half), *(2 * half), fill="white", fill_opacity=0.8)
            canvas.text(x, y, name, size=_SIZE, anchor="middle", fill=INK)
            canvas.circle(dot[0], dot[1], 2.6, fill="none", stroke=INK, stroke_width=0.8)
            centres, halves = np.vstack([centres, places[at]]), np.vstack([halves, half])
