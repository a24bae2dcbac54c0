"""A section for each comparison: its genes, then its terms."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

import pandas as pd

from reportgen.analyses.classes.analysis import Classes
from reportgen.analyses.classes.methods import class_methods
from reportgen.analyses.classes.section import term_headline, terms_section
from reportgen.analyses.classes.tables import class_exports
from reportgen.analyses.comparisons.analysis import Comparison
from reportgen.analyses.comparisons.overview import overview_section
from reportgen.analyses.comparisons.section import gene_headline, genes_section
from reportgen.document import Paragraph, Section
from reportgen.remarks import Skipped
from reportgen.samples import Samples
from reportgen.study import Prepared

_LEADING = 2  # comparisons that get their full room


def comparison_sections(
    comparisons: Sequence[Comparison],
    classes: Sequence[Classes] | Skipped,
    prepared: Prepared,
    samples: Samples,
    *,
    coherence: pd.Series | None,
) -> list[Section]:
    """Return a section for each comparison, then one for all of them together."""
    if not comparisons:
        return []
    results = () if isinstance(classes, Skipped) else classes
    sections, headlines = [], []
    for position, (comparison, found) in enumerate(zip_longest(comparisons, results)):
        anchor = f"comparison-{position + 1}"
        section = genes_section(comparison, prepared, samples, anchor)
        if isinstance(classes, Skipped):
            section = replace(section, blocks=[*section.blocks, Paragraph(classes.reason, "note")])
        else:
            section = _joined(section, terms_section(found, coherence, anchor))
        sections.append(replace(section, leading=position < _LEADING))
        headlines.append(gene_headline(comparison) | (term_headline(found) if found else {}))
    overview = replace(overview_section(comparisons), headline={"comparisons": headlines})
    if results:
        methods = f"{overview.methods} {class_methods(results)}"
        exports = [*overview.exports, *class_exports(results)]
        overview = replace(overview, methods=methods, exports=exports)
    return [*sections, overview]


def _joined(*parts: Section) -> Section:
    brief = [finding for part in parts for finding in part.findings[: part.in_brief]]
    rest = [finding for part in parts for finding in part.findings[part.in_brief :]]
    return replace(
        parts[0],
        findings=[*brief, *rest],
        in_brief=len(brief),
        blocks=[block for part in parts for block in part.blocks],
        how_to_read=" ".join(part.how_to_read for part in parts).strip(),
        cautions=[caution for part in parts for caution in part.cautions],
        advice=[advice for part in parts for advice in part.advice],
        places=[place for part in parts for place in part.places],
    )
