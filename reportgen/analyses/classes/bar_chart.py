"""FunCluster's figure: classes as bars, those of one side against those of the other."""

from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.charts.colors import FAINT, MUTED, RULE
from reportgen.charts.svg import WIDTH, Canvas, text_width, two_lines
from reportgen.document import Drawing

_ROW = 27.0
_BAR = 12.0
_AXIS = 335.0  # where the bars start; the names stand before it
_LONGEST = 95.0
_GENES = 500.0  # where the genes start


@dataclass(frozen=True)
class Bar:
    """One class."""

    name: str
    also: Sequence[str]  # related terms
    length: float
    label: str  # of the length
    evidence: str
    genes: Sequence[str]
    pale: bool = False


@dataclass(frozen=True)
class Side:
    title: str
    color: str
    bars: Sequence[Bar]


def class_bars(sides: Sequence[Side], link: str) -> Drawing:
    """Draw each class's name, bar and genes in a row, under the title of its side."""
    canvas, y = Canvas(), 0.0
    scale = _LONGEST / (max(bar.length for side in sides for bar in side.bars) or 1)
    for side in sides:
        canvas.rect(0, y, WIDTH, 18, fill=FAINT)
        canvas.text(6, y + 9, side.title, bold=True, fill=side.color, max_width=WIDTH - 12)
        y += 20
        canvas.line(_AXIS, y - 2, _AXIS, y + _ROW * len(side.bars) + 2, RULE)
        for bar in side.bars:
            middle, end = y + _ROW / 2, _AXIS + scale * bar.length
            with canvas.group(tip=bar.name, link=link):
                _draw_name(canvas, bar, middle)
                look = {"fill": side.color, "fill_opacity": 0.35 if bar.pale else None}
                canvas.rect(_AXIS, middle - _BAR / 2, end - _AXIS, _BAR, **look)
                canvas.text(end + 5, middle, bar.label, size=10)
                canvas.text(
                    _GENES, middle - 5, _whole_names(bar.genes, ", ", WIDTH - _GENES, 9.5), size=9.5
                )
                canvas.text(_GENES, middle + 6, bar.evidence, size=9, fill=MUTED)
            y += _ROW
        y += 2
    return canvas.drawing(y)


def _draw_name(canvas: Canvas, bar: Bar, middle: float) -> None:
    """Write the name over its related terms, or over two lines if it needs them."""
    width, opening = _AXIS - 12, "related: "
    first, *rest = two_lines(bar.name, width)
    canvas.text(6, middle - 5.5 * bool(rest or bar.also), first)
    if rest:
        canvas.text(6, middle + 6, rest[0])
    elif bar.also:
        related = opening + _whole_names(bar.also, "; ", width - text_width(opening, 9), 9)
        canvas.text(6, middle + 6, related, size=9, fill=MUTED, max_width=width)


def _whole_names(names: Sequence[str], between: str, width: float, size: float) -> str:
    """Return as many of the first names as fit, or else the first alone."""
    texts = (between.join(names[:n]) for n in range(len(names), 0, -1))
    return next((text for text in texts if text_width(text, size) <= width), "".join(names[:1]))
