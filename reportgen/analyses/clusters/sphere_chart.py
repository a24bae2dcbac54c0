"""The samples on their leading components, with each fine cluster as a sphere."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.charts.colors import GAP, INK, MUTED, RULE, level_colors, numeric_ramp, point_colors
from reportgen.charts.heatmap import Keys
from reportgen.charts.svg import WIDTH, Canvas, path_of, text_width
from reportgen.document import Drawing
from reportgen.stats.groups import centroids_of
from reportgen.wording import count

_HEIGHT = 300.0
_MAIN_WIDTH = 420.0  # beside the variables' panels
_MOST_TIPS = 300
_MOST_SPHERES = 40
_MOST_NAMES = 12


@dataclass(frozen=True, eq=False)
class SampleMap:
    """Where the samples lie. The Series are by sample."""

    xy: Floats
    axis_titles: tuple[str, str]
    curve: Floats  # corners x 2
    cluster: pd.Series
    fine: pd.Series
    outliers: pd.Series


def sphere_plot(samples: SampleMap, variables: Sequence[pd.Series]) -> Drawing:
    """Draw the map coloured by cluster, and smaller beside it by each of up to two variables."""
    canvas = Canvas()
    width = _MAIN_WIDTH if variables else WIDTH - 120
    left = 18.0 if variables else 60.0
    main = _Panel(canvas, samples, left, 18, width - 18, _HEIGHT)
    main.draw(samples.cluster, "By cluster", large=True)
    across, up = samples.axis_titles
    canvas.text(left + (width - 18) / 2, _HEIGHT + 28, across, size=10, anchor="middle")
    canvas.text(left - 10, 18 + _HEIGHT / 2, up, size=10, anchor="middle", angle=-90)
    keys = Keys(canvas, _HEIGHT + 36, left, left + width - 18)
    keys.tracks(samples.cluster.to_frame())

    top, side = 0.0, _MAIN_WIDTH + 16
    for variable in variables[:2]:
        height = 136 if len(variables) > 1 else 190
        panel = _Panel(canvas, samples, side, top + 18, WIDTH - side - 1, height)
        panel.draw(variable, f"By {variable.name}", large=False)
        own_keys = Keys(canvas, top + height + 21, side)
        own_keys.tracks(variable.rename("").to_frame())
        top = own_keys.bottom + 4
    return canvas.drawing(max(keys.bottom, top))


class _Panel:
    """One view of the map, with the same scale on both axes so that spheres are round."""

    def __init__(
        self, canvas: Canvas, samples: SampleMap, x: float, y: float, width: float, height: float
    ) -> None:
        self._canvas, self._samples, self._box = canvas, samples, (x, y, width, height)
        typical = ~samples.outliers.to_numpy()
        fine = samples.fine[typical].cat.remove_unused_categories()
        codes, xy = fine.cat.codes.to_numpy(np.int64), samples.xy[typical]
        centres = centroids_of(xy, codes)
        radii = np.zeros(len(centres))
        np.maximum.at(radii, codes, np.linalg.norm(xy - centres[codes], axis=1))
        low, high = (centres - radii[:, None]).min(axis=0), (centres + radii[:, None]).max(axis=0)
        room = np.array([width, height]) / 2 - 7
        scale = 1 / ((high - low) / 2 / room).max()

        def place(points: Floats) -> Floats:
            # An outlier beyond the frame is drawn at its edge.
            offsets = np.clip((points - (low + high) / 2) * scale, -room, room)
            return offsets * [1, -1] + [x + width / 2, y + height / 2]

        self._points, self._curve = place(samples.xy), place(samples.curve)
        largest = np.argsort(-np.bincount(codes), kind="stable")[:_MOST_SPHERES]
        self._spheres = [
            (fine.cat.categories[i], place(centres[i]), radii[i] * scale)
            for i in largest
            if radii[i] > 0
        ]

    def draw(self, column: pd.Series, title: str, *, large: bool) -> None:
        canvas, (x, y, width, height) = self._canvas, self._box
        canvas.text(x, y - 10, title, bold=True, max_width=width)
        canvas.rect(x, y, width, height, fill="none", stroke=RULE)
        for name, centre, radius in self._spheres:
            own = column[self._samples.fine == name]
            color, share = _summary(own, column)
            with canvas.group(tip=f"{name}: {count(len(own), 'sample')}"):
                look = {"fill_opacity": 0.09 * share, "stroke_opacity": 0.6, "stroke_width": 0.8}
                canvas.circle(centre[0], centre[1], radius, fill=color, stroke=color, **look)
        line = "M" + path_of("{:.1f} {:.1f} ", *self._curve[::4].T)
        canvas.path(
            line, INK if large else MUTED, stroke_dasharray="5 3", stroke_width=1 + large / 3
        )
        self._draw_samples(point_colors(column), large)
        if large:
            self._name_clusters()

    def _draw_samples(self, colors: np.ndarray, large: bool) -> None:
        canvas, points, samples = self._canvas, self._points, self._samples
        radius = (4.5 if len(points) < 30 else 3 if len(points) <= _MOST_TIPS else 1.7) * (
            1 if large else 0.72
        )
        if large and len(points) <= _MOST_TIPS:
            for point, color, (name, fine) in zip(
                points, colors, samples.fine.items(), strict=True
            ):
                with canvas.group(tip=f"{name} ({fine})"):
                    canvas.circle(point[0], point[1], radius, fill=color)
        else:
            canvas.colored_dots(points[:, 0], points[:, 1], colors, 2 * radius)
        for point in points[samples.outliers]:
            canvas.circle(point[0], point[1], radius + 2, fill="none", stroke=INK)

    def _name_clusters(self) -> None:
        """Name the largest clusters near their centres, where no other name or dot is."""
        x, y, width, height = self._box
        cluster, taken = self._samples.cluster, np.empty((0, 2))
        turns = np.arange(60)
        spiral = (
            5.5
            * np.sqrt(turns)[:, None]
            * np.column_stack([np.cos(2.4 * turns), np.sin(2.4 * turns)])
        )
        for name in cluster.value_counts().index[:_MOST_NAMES]:
            places = np.median(self._points[cluster == name], axis=0) + spiral
            places = np.clip(places, [x + 16, y + 9], [x + width - 16, y + height - 9])
            covered = [
                (np.abs(places[:, None] - at) < reach).all(axis=2).sum(axis=1)
                for at, reach in ((self._points, (15, 11)), (taken, (28, 16)))
            ]
            at = places[np.argmin(covered[0] + len(cluster) * covered[1])]
            half = text_width(name, bold=True) / 2 + 3
            self._canvas.rect(
                at[0] - half, at[1] - 7, 2 * half, 14, rx=3, fill="#fff", fill_opacity=0.85
            )
            self._canvas.text(at[0], at[1], name, bold=True, anchor="middle")
            taken = np.vstack([taken, at])


def _summary(own: pd.Series, column: pd.Series) -> tuple[str, float]:
    """Return the colour of a sphere's mean or commonest level, and the share that has it."""
    if own.isna().all():
        return GAP, 1.0
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return numeric_ramp(column).color(own.mean()), 1.5
    shares = own.value_counts(normalize=True)
    return level_colors(column)[str(shares.index[0])], shares.iloc[0]
