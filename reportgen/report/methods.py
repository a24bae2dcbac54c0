"""The last section: methods for a manuscript, references, and what is needed to repeat a build."""

import platform
from collections.abc import Sequence
from importlib.metadata import version

import pandas as pd

from reportgen import __version__
from reportgen.annotation import Annotation
from reportgen.document import Block, Column, Heading, Paragraph, References, Section, Table
from reportgen.remarks import Skipped
from reportgen.report.references import cited_in
from reportgen.spec.root import Spec
from reportgen.wording import listing

Inputs = Sequence[tuple[str, str]]  # the name and the checksum of each file

_LIBRARIES = {"numpy": "NumPy", "scipy": "SciPy", "pandas": "pandas", "numba": "Numba"}


def methods_section(
    spec: Spec,
    annotation: Annotation | Skipped,
    genes: pd.DataFrame,
    sections: Sequence[Section],
    inputs: Inputs,
) -> Section:
    versions = {"Python": platform.python_version()}
    versions |= {name: version(package) for package, name in _LIBRARIES.items()}
    releases = () if isinstance(annotation, Skipped) else annotation.releases
    software = listing(f"{name} {number}" for name, number in versions.items())
    opening = f"The analysis was run with reportgen {__version__} ({software}), seed {spec.seed}."
    if not isinstance(annotation, Skipped):
        opening += f" {annotation.methods(genes)}"
    blocks: list[Block] = [Paragraph(opening, lead="Software")]
    blocks += [
        Paragraph(text, lead=section.id.replace("-", " ").capitalize() * (not i))
        for section in sections
        for i, text in enumerate(section.methods.splitlines())
    ]
    if references := cited_in(" ".join([opening, *(section.methods for section in sections)])):
        blocks += [Heading("References", id="references"), References(references)]
    blocks.append(
        Table(
            id="inputs",
            title="Input files.",
            data=pd.DataFrame(inputs, columns=["file", "sha256"]),
            columns=[Column("file", "File"), Column("sha256", "SHA-256")],
        )
    )
    headline = {
        "versions": versions,
        "annotation": [{"name": r.name, "release": r.version} for r in releases],
    }
    return Section("methods", "Methods", [], blocks, headline=headline)
