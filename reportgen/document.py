"""The report as data: one model for HTML, PDF, Markdown and the exported tables.

Every string here is plain text, which the renderers escape. The one exception is `Drawing.svg`,
whose maker escapes it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal

import pandas as pd

from reportgen.arrays import Bools, Floats


class Rank(IntEnum):
    """How much a block matters to its section. `render.printed` decides from it what is printed."""

    KEY = 1  # shows the finding, and can stand alone: the brief takes its figures from these
    EVIDENCE = 2  # what a careful reader needs to believe the finding
    DETAIL = 3  # for someone who explores


@dataclass(frozen=True, eq=False)
class Dots:
    """What the dots of a figure stand for, where they are drawn together as one shape."""

    names: Sequence[str]  # of genes, terms, samples or modules
    x: Floats
    y: Floats


@dataclass(frozen=True, eq=False)
class Grid:
    """What the columns and the rows of a box in a figure stand for. Either may be empty."""

    columns: Sequence[str]
    rows: Sequence[str]
    box: tuple[float, float, float, float]  # x, y, width and height


@dataclass(frozen=True)
class Drawing:
    """A finished SVG, and the names by which the HTML page identifies its marks."""

    svg: str
    marks: Sequence[Dots | Grid] = ()


@dataclass(frozen=True, eq=False)
class Chart:
    """A Vega-Lite spec, which the renderer draws."""

    spec: dict[str, Any]


Graphic = Drawing | Chart


@dataclass(frozen=True)
class Heading:
    text: str
    id: str = ""  # gives it an anchor, and a place in the side navigation
    rank: Rank = Rank.EVIDENCE


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Literal["plain", "note", "caution"] = "plain"
    rank: Rank = Rank.EVIDENCE
    lead: str = ""  # a heading that runs into the text


@dataclass(frozen=True)
class Bullets:
    """Notes for the analyst. What stands between backticks is set as code."""

    items: Sequence[str]
    rank: Rank = Rank.EVIDENCE


@dataclass(frozen=True)
class References:
    items: Sequence[str]
    rank: Rank = Rank.EVIDENCE


@dataclass(frozen=True)
class Digest:
    """The findings of one section, under its linked name, as the summary gives them."""

    title: str
    anchor: str
    items: Sequence[str]
    tone: Literal["plain", "caution"] = "plain"
    rank: Rank = Rank.EVIDENCE


@dataclass(frozen=True, eq=False)
class Figure:
    """A numbered figure, also saved as `figures/{id}.svg`."""

    id: str  # lower-case letters, digits and hyphens; unique in the report
    title: str  # a short sentence, with its full stop
    caption: str  # what colour, size and the test mean
    graphic: Graphic
    rank: Rank = Rank.EVIDENCE


@dataclass(frozen=True)
class Column:
    """How one column of a table is shown."""

    key: str  # in `Table.data`
    title: str
    # "long" is text that may run on, such as genes: the PDF cuts it short.
    kind: Literal["text", "long", "integer", "number", "p", "percent"] = "text"
    decimals: int = 2
    link: str = ""  # the key of a column of "https://" addresses or "#anchors"; may be empty
    log10: str = ""  # for "p": the key of its log10, where it may underflow
    rank: Rank = Rank.EVIDENCE


@dataclass(frozen=True, eq=False)
class Table:
    """A numbered table. One with no rows is left out."""

    id: str
    title: str
    data: pd.DataFrame  # best rows first
    columns: Sequence[Column]
    caption: str = ""
    rank: Rank = Rank.EVIDENCE


@dataclass(frozen=True, eq=False)
class Details:
    """Blocks that the HTML folds under a title. A link to `#{id}` opens them."""

    id: str
    title: str
    blocks: Sequence["Block"]
    rank: Rank = Rank.DETAIL


Block = Heading | Paragraph | Bullets | References | Digest | Figure | Table | Details


@dataclass(frozen=True, eq=False)
class Export:
    """A complete table, written to `tables/{name}.tsv` even when it has no rows."""

    name: str
    data: pd.DataFrame
    # The rows for `tables.xlsx`, where the first 2,000 are kept: a mask, all, or no sheet at all.
    sheet: Bools | bool = True


@dataclass(frozen=True, eq=False)
class Section:
    """One part of the report: the finding, the evidence, then how to read it."""

    id: str
    title: str
    findings: Sequence[str]  # open the section, best first: each stands alone, with its limits
    blocks: Sequence[Block] = ()
    how_to_read: str = ""
    cautions: Sequence[str] = ()  # repeated in the summary; `--strict` fails on any
    methods: str = ""  # for a manuscript: what ran, a paragraph a line; cites as "(Smyth 2004)"
    exports: Sequence[Export] = ()
    headline: Mapping[str, Any] = field(default_factory=dict)  # figures for `results.json`
    advice: Sequence[str] = ()  # on the spec: shown on the terminal and in the data section
    caveat: str = ""  # the sentence of `how_to_read` that the summary must keep
    in_brief: int = 1  # so many of the first findings are repeated in the summary
    leading: bool = True  # part of what the study was done to learn, and given more room


@dataclass(frozen=True, eq=False)
class Report:
    title: str
    sections: Sequence[Section]  # the summary first
    description: str = ""
    authors: Sequence[str] = ()
    logo: str = ""  # a data: address
    date: str = ""
    brief_figures: Sequence[Figure] = ()  # what `summary.pdf` adds to the summary, best first
    record: Mapping[str, Any] = field(default_factory=dict)  # further keys of `results.json`

    @property
    def shown(self) -> list[Section]:
        """The sections with something on the page; one may only carry tables and methods."""
        return [section for section in self.sections if section.findings or section.blocks]

    @property
    def exports(self) -> list[Export]:
        return [export for section in self.sections for export in section.exports]


def walk(blocks: Sequence[Block]) -> Iterator[Block]:
    """Yield every block in reading order, those inside `Details` too."""
    for block in blocks:
        yield block
        if isinstance(block, Details):
            yield from walk(block.blocks)
