"""A section for each comparison: its genes, then its terms."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

import pandas as pd

from reportgen.analyses.classes.analysis import Classes
from reportgen.analyses.classes.exports import class_exports
from reportgen.analyses.classes.methods import class_methods
from reportgen.analyses.classes.section import term_headline, terms_section
from reportgen.analyses.coherence import weighted_section
from reportgen.analyses.coherence.weighted_enrichment import WeightedEnrichment
from reportgen.analyses.comparisons.analysis import Comparison
from reportgen.analyses.comparisons.findings import averaging
from reportgen.analyses.comparisons.overview import overview_section
from reportgen.analyses.comparisons.section import gene_headline, genes_section
from reportgen.document import Paragraph, Rank, Section
from reportgen.remarks import Skipped
from reportgen.samples import Samples
from reportgen.study import Prepared

_LEADING = 2  # comparisons that get their full room


def comparison_sections(
    comparisons: Sequence[Comparison],
    classes: Sequence[Classes] | Skipped,
    prepared: Prepared | None,
    samples: Samples | None,
    *,
    coherence: pd.Series | None,
    weighted: Sequence[WeightedEnrichment] = (),
) -> list[Section]:
    """Return a section for each comparison, then one for all of them together."""
    if not comparisons:
        return []
    results = () if isinstance(classes, Skipped) else classes
    sections, headlines, marks = [], [], []
    for position, (comparison, found, weighed) in enumerate(
        zip_longest(comparisons, results, weighted)
    ):
        anchor = f"comparison-{position + 1}"
        section = genes_section(comparison, prepared, samples, anchor)
        if averaged := averaging(comparison, comparisons):
            first, *rest = section.findings
            section = replace(section, findings=[f"{first} {averaged}", *rest])
        if isinstance(classes, Skipped):
            note = Paragraph(f"No pathway was tested. {classes.reason}", "note", Rank.DETAIL)
            section = replace(section, blocks=[*section.blocks, note])
        else:
            marks.append(weighted_section.weighted_terms(weighed))
            of_terms = terms_section(
                found, prepared, samples, anchor, coherence=coherence, marked=marks[-1]
            )
            section = _joined(section, of_terms)
        if weighed:
            section = _joined(section, weighted_section.weighted_part(weighed, anchor))
        sections.append(replace(section, leading=position < _LEADING))
        headlines.append(gene_headline(comparison) | (term_headline(found) if found else {}))
    overview = replace(overview_section(comparisons), headline={"comparisons": headlines})
    methods = overview.methods, class_methods(results), weighted_section.weighted_methods(weighted)
    exports = [
        *overview.exports,
        *(class_exports(results, marks) if results else []),
        *([weighted_section.weighted_export(weighted)] if weighted else []),
    ]
    return [*sections, replace(overview, methods="\n".join(filter(None, methods)), exports=exports)]


def _joined(*parts: Section) -> Section:
    """Join parts into one section, with what matters most in each of them first."""
    brief = [finding for part in parts for finding in part.findings[: part.in_brief]]
    rest = [finding for part in parts for finding in part.findings[part.in_brief :]]
    return replace(
        parts[0],
        findings=[*brief, *rest],
        in_brief=len(brief),
        blocks=sorted((block for part in parts for block in part.blocks), key=lambda b: b.rank),
        how_to_read=" ".join(part.how_to_read for part in parts).strip(),
        caveat=" ".join(part.caveat for part in parts).strip(),
        cautions=[caution for part in parts for caution in part.cautions],
        advice=[advice for part in parts for advice in part.advice],
    )
