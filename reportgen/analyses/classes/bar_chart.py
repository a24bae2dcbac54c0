"""FunCluster's figure: classes as bars, those of one list against those of the other."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from reportgen.charts.colors import FAINT, INK, MUTED, RULE
from reportgen.charts.svg import WIDTH, Canvas
from reportgen.document import Drawing
from reportgen.wording import count, percent

_ROW = 27.0
_BAR = 13.0
_NUMBERS = 104.0  # room for the figures at the end of a bar
_GUTTER = 8.0


@dataclass(frozen=True, eq=False)
class Side:
    """The classes of one list."""

    title: str
    color: str
    leftward: bool
    classes: pd.DataFrame  # rows of `ListClasses.classes`


def class_bars(sides: Sequence[Side], link: str) -> Drawing:
    """Draw each class's coverage from a common axis, with its name across the axis from it."""
    canvas, axis, y = Canvas(), WIDTH / 2, 0.0
    scale = (axis - _NUMBERS) / max(side.classes["coverage"].max() for side in sides)
    for side in sides:
        sign = -1 if side.leftward else 1
        canvas.rect(0, y, WIDTH, 19, fill=FAINT)
        canvas.text(
            axis, y + 9.5, side.title, bold=True, fill=side.color, anchor="middle", max_width=660
        )
        y += 23
        canvas.line(axis, y - 4, axis, y + _ROW * len(side.classes) + 2, RULE)
        for row in side.classes.to_dict("records"):
            with canvas.group(tip=f"{row['term_name']} ({row['source']})", link=link):
                _draw_class(canvas, row, axis, y + _ROW / 2, sign * scale, side.color)
            y += _ROW
        y += 4
    return canvas.drawing(y)


def _draw_class(canvas: Canvas, row: dict, axis: float, y: float, scale: float, color: str) -> None:
    end, sign = axis + scale * row["coverage"], 1 if scale > 0 else -1
    for share, strength in ((1, 0.3), (row["overlap"] / row["n_genes"], None)):
        length = (end - axis) * share
        left = axis + min(length, 0)
        canvas.rect(left, y - _BAR / 2, abs(length), _BAR, fill=color, fill_opacity=strength)
    canvas.text(
        end + sign * 5,
        y,
        f"{percent(row['coverage'])}, {count(row['n_genes'], 'gene')}",
        size=10,
        anchor="start" if sign > 0 else "end",
    )
    detail = f"{row['source']}, {count(row['n_terms'], 'term')}: {row['genes'][:100]}"
    for offset, text, size, fill in (
        (-5.5, f"{row['class']}. {row['term_name']}", 11, INK),
        (6, detail, 9, MUTED),
    ):
        canvas.text(
            axis - sign * _GUTTER,
            y + offset,
            text,
            size=size,
            fill=fill,
            anchor="end" if sign > 0 else "start",
            max_width=axis - _GUTTER - 1,
        )
