"""Maps of the samples on two components, and an experiment's shares of variation beside one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.charts.axes import tile
from reportgen.charts.colors import FAINT, INK, MUTED, RULE, point_colors
from reportgen.charts.heatmap import Keys
from reportgen.charts.svg import WIDTH, Canvas, fit_apart, path_of, text_width
from reportgen.document import Drawing
from reportgen.stats.groups import centroids_of
from reportgen.wording import count, percent

_HALF = WIDTH / 2
_MARGIN = 14.0  # between the outermost samples and the frame
_MOST_SPHERES = 40
_MOST_NAMES = 12
# Each is drawn around the point that the path has moved to.
SHAPES = (
    "m-4 0c0 -5.3 8 -5.3 8 0s-8 5.3 -8 0z",
    "m0 -5l4.6 8h-9.2z",
    "m-3.5 -3.5h7v7h-7z",
    "m0 -5l5 5l-5 5l-5 -5z",
)


@dataclass(frozen=True, eq=False)
class SampleMap:
    """Where some samples lie, and how to mark them. The Series are by sample."""

    title: str
    xy: Floats
    axis_titles: tuple[str, str]
    outliers: pd.Series
    group: pd.Series  # named on the map, and outlined unless there are `spheres`
    color: pd.Series
    dashed: bool = False  # the outlines
    shape: pd.Series | None = None  # categorical, with no more levels than `SHAPES`
    subjects: Ints | None = None  # the samples of each are joined
    spheres: pd.Series | None = None
    curve: Floats | None = None  # corners x 2


@dataclass(frozen=True)
class Share:
    name: str
    share: float
    significant: bool | None  # None where there is no test


def sample_maps(maps: Sequence[SampleMap], *, height: float = 185) -> Drawing:
    """Draw the maps in rows of two."""
    draw = partial(_draw_map, height=height)
    return tile(maps, draw, across=2, step=_HALF, left=_HALF / 2 * (len(maps) == 1))


def map_and_shares(samples: SampleMap, shares: Sequence[Share]) -> Drawing:
    """Draw a map, and on its right a bar for each share."""
    canvas, left = Canvas(), _HALF + 12
    bottom = _draw_map(canvas, samples, 0, 0, 140)
    canvas.text(left, 7, "Share of the variation", bold=True)
    names = fit_apart([share.name for share in shares], 130, 10)
    start = left + max(text_width(name, 10) for name in names) + 8
    length, step = WIDTH - start - 30, float(np.clip(140 / len(shares), 14, 24))
    for i, (name, share) in enumerate(zip(names, shares, strict=True)):
        y = 18 + (i + 0.5) * step
        canvas.text(start - 8, y, name, size=10, anchor="end")
        canvas.rect(start, y - 5, length, 10, fill=FAINT)
        with canvas.group(tip=f"{share.name}: {percent(share.share)}"):
            fill = {True: INK, False: "white", None: "#9aa5b1"}[share.significant]
            edge = "none" if share.significant is None else INK
            canvas.rect(start, y - 5, length * share.share, 10, fill=fill, stroke=edge)
        canvas.text(WIDTH - 1, y, percent(share.share), size=10, anchor="end")
    return canvas.drawing(max(bottom, 22 + step * len(shares)))


def _draw_map(canvas: Canvas, samples: SampleMap, x: float, y: float, height: float) -> float:
    """Draw one map, with the same scale on both axes, and return the `y` below its keys."""
    left, top, width = x + 16, y + 17, _HALF - 26
    canvas.text(left, y + 7, samples.title, bold=True, max_width=width)
    canvas.rect(left, top, width, height, fill="none", stroke=RULE)
    across, up = samples.axis_titles
    canvas.text(left + width / 2, top + height + 9, across, size=10, anchor="middle", fill=MUTED)
    canvas.text(x + 7, top + height / 2, up, size=10, anchor="middle", fill=MUTED, angle=-90)

    typical = ~samples.outliers.to_numpy()
    names, centres, radii = _spheres(samples)
    corners = np.vstack([samples.xy[typical], centres - radii[:, None], centres + radii[:, None]])
    low, high = corners.min(axis=0), corners.max(axis=0)
    half, middle = np.array([width, height]) / 2, np.array([left + width / 2, top + height / 2])
    scale = 1 / ((high - low) / 2 / (half - _MARGIN)).max()

    def place(points: Floats) -> Floats:
        # An outlier beyond the frame is drawn at its edge.
        return np.clip((points - (low + high) / 2) * scale, 7 - half, half - 7) * [1, -1] + middle

    points = place(samples.xy)
    for name, centre, radius in zip(names, place(centres), radii * scale, strict=True):
        _draw_sphere(canvas, samples, name, centre, radius)
    if samples.spheres is None and samples.group.nunique() > 1:
        for name in samples.group[typical].unique():
            outline = _outline(points[typical & (samples.group == name)])
            canvas.path(outline, MUTED, stroke_dasharray="3 3" if samples.dashed else None)
    if samples.curve is not None:
        line = "M" + path_of("{:.1f} {:.1f} ", *place(samples.curve[::4]).T)
        canvas.path(line, INK, stroke_dasharray="5 3")
    _draw_samples(canvas, samples, points)
    if samples.group.nunique() > 1:
        _name_groups(canvas, samples.group, points, middle - half, middle + half)
    return _draw_keys(canvas, samples, left, top + height + 16, left + width)


def _spheres(samples: SampleMap) -> tuple[pd.Index, Floats, Floats]:
    """Return the names, centres and radii of the largest spheres."""
    if samples.spheres is None:
        return pd.Index([]), np.empty((0, 2)), np.empty(0)
    typical = ~samples.outliers.to_numpy()
    (codes, names), xy = pd.factorize(samples.spheres[typical]), samples.xy[typical]
    centres, radii = centroids_of(xy, codes), np.zeros(len(names))
    np.maximum.at(radii, codes, np.linalg.norm(xy - centres[codes], axis=1))
    largest = np.argsort(-np.bincount(codes), kind="stable")[:_MOST_SPHERES]
    largest = largest[radii[largest] > 0]
    return names[largest], centres[largest], radii[largest]


def _draw_sphere(canvas: Canvas, samples: SampleMap, name: str, at: Floats, radius: float) -> None:
    """Draw a sphere in the colour of its middle value, or of its commonest level."""
    values, colors = samples.color.array, point_colors(samples.color)
    own = np.flatnonzero(samples.spheres == name)
    color = pd.Series(colors[own]).mode()[0]
    if values.dtype == float and len(known := own[~np.isnan(values[own])]):
        color = colors[known[np.argsort(values[known])[len(known) // 2]]]
    with canvas.group(tip=f"{name}: {count(len(own), 'sample')}"):
        look = {"fill_opacity": 0.09, "stroke_opacity": 0.6, "stroke_width": 0.8}
        canvas.circle(at[0], at[1], radius, fill=color, stroke=color, **look)


def _outline(points: Floats) -> str:
    """Return a path that runs round the points at a little distance."""
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    outwards = np.column_stack([np.cos(angles), np.sin(angles)])
    corners = points[(outwards @ points.T).argmax(axis=1)] + 8 * outwards
    return "M" + path_of("{:.1f} {:.1f} ", *corners.T) + "z"


def _draw_samples(canvas: Canvas, samples: SampleMap, points: Floats) -> None:
    colors, (xs, ys) = point_colors(samples.color), points.T
    radius = 4.0 if len(points) < 40 else 2.6 if len(points) <= 300 else 1.5
    if samples.subjects is not None:
        order = np.lexsort((xs, samples.subjects))
        a, b = (end[np.diff(samples.subjects[order]) == 0] for end in (order[:-1], order[1:]))
        canvas.path(path_of("M{:.1f} {:.1f}L{:.1f} {:.1f}", *points[a].T, *points[b].T), RULE)
    if samples.shape is None:
        if samples.color.dtype == float:  # the low end is nearly white
            canvas.dots(xs, ys, MUTED, 2 * radius + 0.6)
        canvas.colored_dots(xs, ys, colors, 2 * radius)
    else:
        for color, code in dict.fromkeys(zip(colors, samples.shape.array.codes, strict=True)):
            own = (colors == color) & (samples.shape.array.codes == code)
            marks = path_of("M{:.1f} {:.1f}" + SHAPES[code], xs[own], ys[own])
            canvas.path(marks, "white", color, stroke_width=0.5)
    for x, y in points[samples.outliers]:
        canvas.circle(x, y, radius + 3, fill="none", stroke=INK)
    canvas.name_dots(samples.group.index, xs, ys)


def _name_groups(
    canvas: Canvas, group: pd.Series, points: Floats, low: Floats, high: Floats
) -> None:
    """Name the largest groups near their centres, where no other name or dot is."""
    turns, taken = np.arange(60), np.empty((0, 2))
    spiral = np.column_stack([np.cos(2.4 * turns), np.sin(2.4 * turns)])
    spiral *= 5.5 * np.sqrt(turns)[:, None]
    for name in group.astype(str).value_counts().index[:_MOST_NAMES]:
        half = np.array([text_width(name, bold=True) / 2 + 2, 6])
        places = np.median(points[group == name], axis=0) + spiral
        places = np.clip(places, low + half + 2, high - half - 2)
        covered = [
            (np.abs(places[:, None] - at) < reach).all(axis=2).sum(axis=1)
            for at, reach in ((points, half + 4), (taken, 2 * half + 4))
        ]
        nearest = np.linalg.norm(places[:, None] - points, axis=2).argmin(axis=1)
        own = (group == name).to_numpy()
        beyond = ((places < points[own].min(axis=0)) | (places > points[own].max(axis=0))).any(
            axis=1
        )
        astray = ~own[nearest] | beyond
        at = places[np.argmin(covered[0] + len(group) * covered[1] + 2 * astray)]
        canvas.rect(*(at - half), *(2 * half), rx=3, fill="#fff", fill_opacity=0.8)
        canvas.text(at[0], at[1], name, bold=True, anchor="middle")
        taken = np.vstack([taken, at])


def _draw_keys(canvas: Canvas, samples: SampleMap, left: float, y: float, right: float) -> float:
    keys = Keys(canvas, y, left, right)
    keys.tracks(samples.color.to_frame())
    if samples.shape is None:
        return keys.bottom
    y, title = keys.bottom + 7, str(samples.shape.name)
    canvas.text(left, y, title, size=10, bold=True, max_width=80)
    x = left + min(text_width(title, 10, True), 80) + 10
    levels = [str(level) for level in samples.shape.cat.categories]
    for level, shape in zip(
        fit_apart(levels, (right - x) / len(levels) - 20, 10), SHAPES, strict=False
    ):
        canvas.path(f"M{x:.1f} {y:.1f}{shape}", "none", MUTED)
        canvas.text(x + 8, y, level, size=10)
        x += text_width(level, 10) + 21
    return y + 8
