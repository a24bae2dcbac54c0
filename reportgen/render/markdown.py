"""The summary as Markdown, for a CI job's page or the body of an email."""

import re

from reportgen import __version__
from reportgen.document import Digest, Paragraph, Report
from reportgen.render.publish import SIGNATURE

# Signs that start markup, HTML or an entity. "p < 0.05" and "min_size" need no escape.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|<(?!\s)|&(?=\S)|(?<!\w)_|_(?!\w)|^[#>+=-]|(?<=^\d)[.)](?=\s)")


def summary_markdown(report: Report) -> str:
    summary = report.sections[0]
    byline = " · ".join(filter(None, [", ".join(report.authors), report.date]))
    parts = [f"# {_text(report.title)}", _text(byline), _text(report.description)]
    for block in summary.blocks:
        if isinstance(block, Paragraph):
            parts.append(_text(block.text))
        elif isinstance(block, Digest):
            parts.append(f"## {_text(block.title)}")
            parts.append("\n".join(f"- {_text(item)}" for item in block.items))
    parts.append(f"{SIGNATURE} {__version__}.")
    return "\n\n".join(filter(None, parts)) + "\n"


def _text(text: str) -> str:
    line = re.sub(r"\s*[\r\n]\s*", " ", text.strip())
    return _MARKUP.sub(_escaped, line)


def _escaped(sign: re.Match[str]) -> str:
    return "&lt;" if sign[0] == "<" else "\\" + sign[0]
