"""The report as HTML: one page for the screen, and one for WeasyPrint to set as the PDF."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from html import escape
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from reportgen import __version__
from reportgen.document import Figure, Report, Table, walk
from reportgen.render.cells import is_numeric, show_table
from reportgen.render.figures import svg_size
from reportgen.render.print_svg import for_print
from reportgen.render.printed import printed
from reportgen.resources import shipped

Plates = Callable[[Figure], dict[str, Any]]  # a figure as the PDF's template takes it

_SCRIPTS = ("base", "data", "names", "tables", "figures", "plots", "cards", "search", "page")


def screen_page(report: Report, study: str, figures: Mapping[str, str]) -> str:
    """`study` is the block of `PageData`."""
    style = _style("screen.css")
    script = "\n".join(['"use strict";', *(_template_text(f"script/{n}.js") for n in _SCRIPTS)])
    policy = (
        "default-src 'none'; img-src data:; font-src data:; base-uri 'none'; form-action 'none'; "
        f"style-src '{_digest(style)}'; script-src '{_digest(script)}'"
    )
    return _render(
        "html",
        "html",
        report,
        labels=_labels(report),
        style=Markup(style),
        script=Markup(script),
        policy=Markup(policy),
        study=Markup(study),
        graphic=lambda figure: _inline(figures[figure.id], figure.title),
    )


def print_page(report: Report, figures: Mapping[str, str], paper: str) -> str:
    return _paper_page("pdf", printed(report), _labels(report), _plates(figures), paper)


def brief_pages(report: Report, figures: Mapping[str, str], paper: str) -> list[str]:
    """Return the summary with ever fewer figures, and at last in ever smaller type."""
    summary = report.sections[0]
    tries = [(n, 1.0) for n in range(len(report.brief_figures), -1, -1)]
    pages, plates = [], _plates(figures)
    for n, scale in [*tries, (0, 0.85), (0, 0.7)]:
        shown = report.brief_figures[:n]
        brief = replace(report, sections=[replace(summary, blocks=[*summary.blocks, *shown])])
        labels = {figure.id: f"Figure {i}" for i, figure in enumerate(shown, 1)}
        pages.append(_paper_page("brief", brief, labels, plates, paper, scale))
    return pages


def _plates(figures: Mapping[str, str]) -> Plates:
    @cache
    def plate(figure: Figure) -> dict[str, Any]:
        # WeasyPrint draws an SVG twice as fast from an <img> as inline.
        svg, lifted = for_print(figures[figure.id])
        address = _data_address("image/svg+xml", svg.encode())
        return {"address": address, "width": svg_size(svg)[0], "labels": lifted}

    return plate


def _paper_page(
    template: str,
    report: Report,
    labels: Mapping[str, str],
    plates: Plates,
    paper: str,
    scale: float = 1,
) -> str:
    style = _style("print.css") + f"@page {{ size: {paper} }} html {{ font-size: {scale}em }}"
    return _render(template, "pdf", report, labels=labels, style=Markup(style), graphic=plates)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(shipped("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["numeric"] = is_numeric
    environment.filters["with_code"] = _with_code
    return environment


def _render(template: str, medium: str, report: Report, **context: Any) -> str:
    page = _environment().get_template(f"{template}.html.j2")
    return page.render(
        context,
        medium=medium,
        report=report,
        version=__version__,
        anchors=_anchors(report),
        kind=lambda block: type(block).__name__,
        show_table=lambda table: show_table(table, medium),
    )


def _with_code(text: str) -> Markup:
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", escape(text)))


def _labels(report: Report) -> dict[str, str]:
    """Number figures and tables alike in both formats; those in the HTML alone get an S."""
    labels: dict[str, str] = {}
    counts: Counter[str] = Counter()
    on_paper = _anchors(printed(report))
    for section in report.sections:
        for block in walk(section.blocks):
            if isinstance(block, Figure) or (isinstance(block, Table) and len(block.data)):
                series = f"{type(block).__name__} {'' if f'#{block.id}' in on_paper else 'S'}"
                counts[series] += 1
                labels[block.id] = f"{series}{counts[series]}"
    return labels


def _anchors(report: Report) -> set[str]:
    """Return every `#anchor` that the page holds."""
    names = [section.id for section in report.shown]
    names += [getattr(b, "id", "") for section in report.shown for b in walk(section.blocks)]
    return {f"#{name}" for name in names if name}


def _inline(svg: str, title: str) -> Markup:
    role = "group" if "<a " in svg else "img"
    wide = ' class="wide"' if svg_size(svg)[0] > 480 else ""
    return Markup(
        f'<svg role="{role}" aria-label="{escape(title)}"{wide}{svg.removeprefix("<svg")}'
    )


@cache
def _style(name: str) -> str:
    faces = ""
    for style, weight in (("Regular", 400), ("Bold", 700)):
        font = (shipped("templates") / "fonts" / f"ReportSans-{style}.ttf").read_bytes()
        source = _data_address("font/ttf", font)
        faces += f'@font-face{{font-family:"Report Sans";font-weight:{weight};src:url({source})}}\n'
    return faces + _template_text("common.css") + _template_text(name)


def _template_text(name: str) -> str:
    return (shipped("templates") / name).read_text(encoding="utf-8")


def _data_address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
