"""Every file of a report."""

import unicodedata
from collections.abc import Callable, Mapping
from concurrent.futures import wait
from dataclasses import dataclass
from functools import partial
from operator import call

from reportgen.document import Report
from reportgen.parallel import Workers
from reportgen.render.markdown import summary_markdown
from reportgen.render.pages import brief_pages, print_page, screen_page
from reportgen.render.publish import Staging
from reportgen.render.renderer import Renderer, RenderError
from reportgen.render.tables import tsv_chunks, workbook
from reportgen.spec.root import OutputOptions
from reportgen.wording import listing

_BRIEF_PAGES = 2


@dataclass(frozen=True)
class Printing:
    """How making the PDFs went."""

    error: str = ""  # why they could not be made
    cautions: tuple[str, ...] = ()


def write_outputs(
    report: Report,
    page_data: Callable[[], str],
    figures: Mapping[str, str],
    staging: Staging,
    renderer: Renderer,
    options: OutputOptions,
    workers: Workers,
) -> Printing:
    """Write all but `results.json`."""
    pending = {}
    if "pdf" in options.formats:  # the worker sets them while this process writes the rest
        pending["report.pdf"] = renderer.pdf([print_page(report, figures, options.paper)])
        briefs = brief_pages(report, figures, options.paper)
        pending["summary.pdf"] = renderer.pdf(briefs, _BRIEF_PAGES)

    def write_page() -> None:
        staging.write("report.html", screen_page(report, page_data(), figures))

    def write_texts() -> None:
        staging.write("tables.xlsx", workbook(report.exports))
        staging.write("summary.md", summary_markdown(report))
        for name, svg in figures.items():
            staging.write(f"figures/{name}.svg", svg)

    # The thread that waits for the PDFs leaves its core to the worker until they are done.
    jobs: list[Callable[[], object]] = [partial(wait, pending.values())] * (workers.threads > 1)
    # The matrix of a large study takes longest, and must not be left to run alone at the end.
    exports = sorted(report.exports, key=lambda export: -export.data.size)
    tables = [partial(staging.write, f"tables/{e.name}.tsv", tsv_chunks(e.data)) for e in exports]
    jobs += [*tables[:1], *[write_page] * ("html" in options.formats), write_texts, *tables[1:]]
    workers.map(call, jobs)
    try:
        pdfs = {name: pdf.result() for name, pdf in pending.items()}
    except RenderError as error:
        if "html" not in options.formats:
            write_page()
        return Printing(str(error))
    for name, pdf in pdfs.items():
        staging.write(name, pdf.content)
    no_font = sorted({character for pdf in pdfs.values() for character in pdf.no_font})
    return Printing(cautions=(_missing_fonts(no_font),) if no_font else ())


def _missing_fonts(characters: list[str]) -> str:
    names = (unicodedata.name(character, "unnamed").split()[0] for character in characters)
    scripts = dict.fromkeys(name if name == "CJK" else name.title() for name in names)
    return (
        f"The PDF cannot show {listing(characters, 6)}: this machine has no font for "
        f"{listing(scripts, last='or')} text. Install the Noto fonts (on Debian, fonts-noto-core "
        "and fonts-noto-cjk), and build again."
    )
