"""Drawing SVG directly, for figures with too many marks for a chart library."""

import base64
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from html import escape
from itertools import takewhile
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from PIL import Image, ImageFont

from reportgen.arrays import Floats, Ints
from reportgen.charts.colors import INK
from reportgen.document import Dots, Drawing, Grid
from reportgen.resources import shipped

WIDTH = 680  # px: the text width of the PDF
FONT = "Report Sans, Liberation Sans, Arial, sans-serif"
FONT_SIZE = 11.0
_CROWD = 150  # dots, beyond which each is put on a whole pixel, and a pixel is drawn once

Anchor = Literal["start", "middle", "end"]


@cache
def _font(bold: bool) -> ImageFont.FreeTypeFont:
    path = shipped("templates") / "fonts" / f"ReportSans-{'Bold' if bold else 'Regular'}.ttf"
    return ImageFont.truetype(path, 1000, layout_engine=ImageFont.Layout.BASIC)


@cache
def _advance(character: str, bold: bool) -> float:
    # East Asian scripts come from a system font, in which every sign is one em wide.
    return 1.0 if character >= "\u2e80" else _font(bold).getlength(character) / 1000


def text_width(text: str, size: float = FONT_SIZE, bold: bool = False) -> float:
    return size * sum(_advance(character, bold) for character in text)


def fit(text: str, width: float, size: float = FONT_SIZE, bold: bool = False) -> str:
    """Cut `text` so that it is at most `width` px wide, marking the cut."""
    if text_width(text, size, bold) <= width + 0.01:
        return text
    ends = np.cumsum([_advance(character, bold) for character in text]) * size
    return text[: np.searchsorted(ends, width - text_width("…", size, bold))].rstrip() + "…"


def two_lines(text: str, width: float, size: float = FONT_SIZE, bold: bool = False) -> list[str]:
    """Break `text` between words if it is wider than `width`, and cut the second line to fit."""
    words = text.split(" ")
    fitting = (text_width(" ".join(words[: n + 1]), size, bold) <= width for n in range(len(words)))
    n = max(1, sum(fitting))
    return [fit(" ".join(line), width, size, bold) for line in (words[:n], words[n:]) if line]


def path_of(piece: str, *coordinates: Floats) -> str:
    """Return SVG path data: `piece` filled in for each point whose coordinates are known."""
    points = np.column_stack(coordinates)
    return "".join(piece.format(*point) for point in points[np.isfinite(points).all(axis=1)])


def fit_apart(texts: Sequence[str], width: float, size: float = FONT_SIZE) -> list[str]:
    """Cut each text to `width`, so that no two come to look alike.

    Texts that a cut at the end would merge lose the words that they share instead.
    """
    alike: dict[str, list[str]] = {}
    for text in dict.fromkeys(texts):
        alike.setdefault(fit(text, width, size), []).append(text)
    cuts: dict[str, str] = {}
    for cut, group in alike.items():
        own = [cut] if len(group) == 1 else _own_words(group, width, size)
        for text, label in zip(group, own, strict=True):
            if label in cuts.values():
                mark = f" ({len(cuts) + 1})"
                label = fit(label, width - text_width(mark, size), size) + mark
            cuts[text] = label
    return [cuts[text] for text in texts]


def _own_words(texts: list[str], width: float, size: float) -> list[str]:
    """Keep the words in which the texts differ, after as much of their common start as fits."""
    words = [re.findall(r"[^\W_]+|.", text, re.DOTALL) for text in texts]
    start = _shared_start(words)
    end = _shared_start([row[start:][::-1] for row in words])
    own = ["".join(row[start : len(row) - end]) + "…" * bool(end) for row in words]
    room = width - max(text_width(text, size) for text in own)
    lead = fit("".join(words[0][:start]), max(room, text_width("…", size)), size)
    rest = width - text_width(lead, size)
    shown = [fit(text, rest, size) for text in own]
    if len(set(shown)) < len(texts):
        shown = [fit(text[::-1], rest, size)[::-1] for text in own]
    return [(lead + text).replace("……", "…") for text in shown]


def _shared_start(rows: list[list[str]]) -> int:
    return len([*takewhile(lambda words: len(set(words)) == 1, zip(*rows, strict=False))])


class Canvas:
    """Collects shapes. Keyword arguments become attributes: `stroke_width` is `stroke-width`.

    All text and attributes are escaped. The page's security policy forbids a `style` attribute,
    and `fill_opacity` makes a far smaller PDF than `opacity`.
    """

    def __init__(self, width: float = WIDTH) -> None:
        self.width = width
        self._parts: list[str] = []
        self._marks: list[Dots | Grid] = []

    def _add(self, tag: str, content: str = "", **attributes: object) -> None:
        ending = f">{content}</{tag}>" if content else "/>"
        self._parts.append(f"<{tag}{_attributes(attributes)}{ending}")

    def rect(self, x: float, y: float, width: float, height: float, **look: object) -> None:
        self._add("rect", "", x=x, y=y, width=width, height=height, **look)

    def circle(self, x: float, y: float, radius: float, **look: object) -> None:
        self._add("circle", "", cx=x, cy=y, r=radius, **look)

    def path(self, d: str, stroke: str = INK, fill: str = "none", **look: object) -> None:
        self._add("path", "", d=d, stroke=stroke, fill=fill, **look)

    def dots(self, xs: Floats, ys: Floats, color: str, diameter: float) -> None:
        """Draw many dots as one path: the PDF pays for each shape."""
        if len(xs) > _CROWD:
            d = path_of("M{:.0f} {:.0f}h.01", *np.unique(np.rint([xs, ys]), axis=1))
        else:
            d = path_of("M{:.1f} {:.1f}h.01", xs, ys)
        self.path(d, color, stroke_width=diameter, stroke_linecap="round")

    def colored_dots(self, xs: Floats, ys: Floats, colors: np.ndarray, diameter: float) -> None:
        """Draw a dot in each of `colors`, the rarest on top."""
        for color in pd.Series(colors).value_counts().index:
            self.dots(xs[colors == color], ys[colors == color], color, diameter)

    def name_dots(self, names: ArrayLike, xs: Floats, ys: Floats) -> None:
        """Say which gene, term or sample stands at each place, also where another dot hides it."""
        self._marks.append(
            Dots(np.asarray(names, object).tolist(), np.asarray(xs, float), np.asarray(ys, float))
        )

    def name_grid(
        self,
        box: tuple[float, float, float, float],
        *,
        columns: Iterable[str] = (),
        rows: Iterable[str] = (),
    ) -> None:
        """Say what the equal columns and rows of a box (x, y, width, height) stand for."""
        self._marks.append(Grid(list(columns), list(rows), box))

    def line(
        self, x1: float, y1: float, x2: float, y2: float, stroke: str = INK, **look: object
    ) -> None:
        self._add("line", "", x1=x1, y1=y1, x2=x2, y2=y2, stroke=stroke, **look)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        *,
        size: float = FONT_SIZE,
        anchor: Anchor = "start",
        bold: bool = False,
        fill: str = INK,
        angle: float = 0,
        max_width: float | None = None,
    ) -> None:
        """Write one line whose middle height is at `y`, turned clockwise by `angle` degrees."""
        shown = text if max_width is None else fit(text, max_width, size, bold)
        self._add(
            "text",
            escape(shown, quote=False),
            x=x,
            y=y + 0.35 * size,
            font_size=size,
            fill=fill,
            text_anchor=None if anchor == "start" else anchor,
            font_weight="bold" if bold else None,
            transform=f"rotate({angle:g} {x:.1f} {y:.1f})" if angle else None,
        )

    def pixels(
        self, x: float, y: float, width: float, height: float, steps: Ints, palette: Ints
    ) -> None:
        """Stretch a picture over a box, one sharp cell for each entry of `steps`."""
        picture = Image.fromarray(np.ascontiguousarray(steps, dtype=np.uint8))
        picture.putpalette(palette.tobytes())
        picture.save(png := io.BytesIO(), "PNG")
        self._add(
            "image",
            x=x,
            y=y,
            width=width,
            height=height,
            preserveAspectRatio="none",
            image_rendering="pixelated",
            href="data:image/png;base64," + base64.b64encode(png.getvalue()).decode(),
        )

    @contextmanager
    def group(self, *, tip: str = "", link: str = "", **look: object) -> Iterator[None]:
        """Group the shapes drawn inside, with a tooltip or a link to an `#anchor`."""
        tag = "a" if link else "g"
        title = f"<title>{escape(tip, quote=False)}</title>" if tip else ""
        self._parts.append(f"<{tag}{_attributes({'href': link or None, **look})}>{title}")
        yield
        self._parts.append(f"</{tag}>")

    def drawing(self, height: float) -> Drawing:
        """Finish the figure, now that its height is known."""
        width, height = round(self.width), round(height)
        return Drawing(
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-family="{FONT}">{"".join(self._parts)}</svg>',
            self._marks,
        )


def _attributes(attributes: dict[str, object]) -> str:
    return "".join(
        f' {name.replace("_", "-")}="{_value(value)}"'
        for name, value in attributes.items()
        if value is not None
    )


def _value(value: object) -> str:
    if isinstance(value, float | np.floating):
        return f"{round(float(value), 2):g}"
    return escape(str(value))
