"""Every file of a report."""

from collections.abc import Mapping, Sequence

from reportgen.document import Report
from reportgen.render.markdown import summary_markdown
from reportgen.render.pages import print_page, screen_page
from reportgen.render.press import Press, RenderError
from reportgen.render.publish import Staging
from reportgen.render.tables import tsv_chunks, workbook


def write_outputs(
    report: Report,
    figures: Mapping[str, str],
    staging: Staging,
    press: Press,
    *,
    formats: Sequence[str],
    paper: str,
) -> str:
    """Write all but `results.json`. Return why the PDF could not be made, if it could not."""
    # The worker sets the PDF while this process writes the rest.
    pdf = press.pdf(print_page(report, figures, paper)) if "pdf" in formats else None
    for export in report.exports:
        staging.write(f"tables/{export.name}.tsv", tsv_chunks(export.data))
    for name, svg in figures.items():
        staging.write(f"figures/{name}.svg", svg)
    staging.write("tables.xlsx", workbook(report.exports))
    staging.write("summary.md", summary_markdown(report))
    if "html" in formats:
        staging.write("report.html", screen_page(report, figures))
    try:
        if pdf:
            staging.write("report.pdf", pdf.result())
    except RenderError as error:
        if "html" not in formats:
            staging.write("report.html", screen_page(report, figures))
        return str(error)
    return ""
