"""The report as HTML: one page for the screen, and one for WeasyPrint to set as the PDF."""

import base64
import hashlib
from collections import Counter
from collections.abc import Mapping
from html import escape
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from reportgen import __version__
from reportgen.document import CODE, Figure, Report, Table, walk
from reportgen.render.cells import is_numeric, show_table
from reportgen.render.figures import svg_size
from reportgen.render.print_svg import for_print
from reportgen.render.printed import printed
from reportgen.resources import shipped

_TALL = 440  # px: a figure that, with its caption, takes half a page


def screen_page(report: Report, figures: Mapping[str, str]) -> str:
    style, script = _style("screen.css"), _template_text("report.js")
    policy = (
        "default-src 'none'; img-src data:; font-src data:; base-uri 'none'; form-action 'none'; "
        f"style-src '{_digest(style)}'; script-src '{_digest(script)}'"
    )
    return _render(
        "html",
        report,
        style=Markup(style),
        script=Markup(script),
        policy=Markup(policy),
        places=_search_index(report),
        graphic=lambda figure: _inline(figures[figure.id], figure.title),
    )


def print_page(report: Report, figures: Mapping[str, str], paper: str) -> str:
    def graphic(figure: Figure) -> Markup:
        # WeasyPrint draws an SVG twice as fast from an <img> as inline.
        address = _data_address("image/svg+xml", for_print(figures[figure.id]).encode())
        return Markup('<img src="{}" alt="{}">').format(address, figure.title)

    def is_tall(figure: Figure) -> bool:
        return svg_size(figures[figure.id])[1] > _TALL

    style = _style("print.css") + f"@page {{ size: {paper} }}"
    return _render("pdf", report, style=Markup(style), graphic=graphic, is_tall=is_tall)


def _render(medium: str, report: Report, **context: Any) -> str:
    shown = printed(report) if medium == "pdf" else report
    environment = Environment(
        loader=FileSystemLoader(shipped("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["numeric"] = is_numeric
    environment.filters["prose"] = _prose
    environment.globals.update(
        context,
        medium=medium,
        report=shown,
        version=__version__,
        labels=_labels(report),
        anchors=_anchors(shown),
        kind=lambda block: type(block).__name__,
        show_table=lambda table: show_table(table, medium),
    )
    return environment.get_template(f"{medium}.html.j2").render()


def _prose(text: str) -> Markup:
    """Escape a sentence, and set the `spec.keys` in it as code."""
    return Markup(CODE.sub(r"<code>\1</code>", escape(text, quote=False)))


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


def _search_index(report: Report) -> list[list[str]]:
    return [
        [place.text, place.anchor, "\t".join(place.genes), "\t".join(place.terms)]
        for section in report.sections
        for place in section.places
    ]


def _inline(svg: str, title: str) -> Markup:
    role = "group" if "<a " in svg else "img"
    wide = ' class="wide"' if svg_size(svg)[0] > 480 else ""
    return Markup(
        f'<svg role="{role}" aria-label="{escape(title)}"{wide}{svg.removeprefix("<svg")}'
    )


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
