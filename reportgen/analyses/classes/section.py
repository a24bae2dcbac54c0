"""What the report says of a comparison's terms and classes."""

from typing import Any

import pandas as pd

from reportgen.analyses.classes import figures, tables
from reportgen.analyses.classes.analysis import Classes
from reportgen.analyses.classes.exports import Marked
from reportgen.analyses.classes.verdicts import CHANGED, NO_EVIDENCE, SUGGESTIVE
from reportgen.analyses.classes.wording import describe_verdicts, driver_sentence, term_finding
from reportgen.document import Block, Details, Paragraph, Rank, Section
from reportgen.samples import Samples
from reportgen.study import Prepared

_VERDICTS = {
    "samples": "A pathway has changed if its genes moved one way together: further than other "
    "genes did, and further than the noise between samples explains. One that fails this test but "
    "holds many of the changed genes is only suggestive, since that can be chance.",
    "statistics": "A pathway is suggestive if its genes moved one way further than random genes "
    "did, or if it holds many of the changed genes. Where genes vary together, that can be chance.",
    "lists": "A pathway is suggestive if a list holds more of its genes than random genes would "
    "give. Where genes vary together, that can be chance.",
}
_NAMES = (
    "Any set of genes with a shared function, or term, counts as a pathway here. Read its genes as "
    "well as its name: genes with many roles can bring up a name that does not fit the tissue."
)
_CAVEAT = "Genes with many roles can bring up a pathway whose name does not fit the tissue."
_PUBLISHED = (
    "Classes were formed by FunCluster's published test, which joins unrelated terms as well. "
    "They are no evidence of co-regulation."
)


def terms_section(
    found: Classes,
    prepared: Prepared | None,
    samples: Samples | None,
    anchor: str,
    *,
    coherence: pd.Series | None,
    marked: Marked,
) -> Section:
    """Return what a comparison's section says of its terms and classes."""
    finding, has_classes = term_finding(found), bool(len(found.classes))
    shown: list[Block] = []
    explored: list[Block] = []
    if has_classes:
        shown += [figures.bar_figure(found, anchor), *figures.running_figures(found, anchor)]
        explored += figures.map_figures(found, anchor)
        explored.append(tables.class_table(found, coherence, marked, anchor))
        if (
            prepared
            and samples
            and (genes := figures.gene_figures(found, prepared, samples, anchor))
        ):
            explored.append(Details(f"{anchor}-leads", "The genes of the lead terms", genes))
    if drivers := driver_sentence(found):
        shown.append(Paragraph(drivers))
    if len(found.ranked):
        shown.append(Paragraph(describe_verdicts(found), rank=Rank.DETAIL))
    return Section(
        id=anchor,
        title=found.comparison.name,
        findings=[finding] if finding else [],
        blocks=[*shown, *explored, *_folds(found, marked, anchor)],
        how_to_read=f"{_VERDICTS[found.evidence.basis]} {_NAMES}" if has_classes else "",
        caveat=_CAVEAT * has_classes,
        cautions=[_PUBLISHED] if found.options.method == "published" else [],
    )


def _folds(found: Classes, marked: Marked, anchor: str) -> list[Block]:
    folds: list[Block] = []
    if len(found.ranked):
        table = tables.verdict_table(found, found.terms, marked, f"{anchor}-ranked", "terms")
        folds.append(Details(f"{anchor}-terms", "The verdicts, term by term", [table]))
    if (found.drivers.table["verdict"] != NO_EVIDENCE).any():
        name = f"{anchor}-driver-terms"
        table = tables.verdict_table(found, found.drivers, marked, name, "possible drivers")
        folds.append(Details(f"{anchor}-drivers", "Possible drivers", [table]))
    if len((table := tables.link_table(found, anchor)).data):
        folds.append(Details(f"{anchor}-coexpressed", "Links by co-expression", [table]))
    if any(groups.n_correlated for groups in found.groups.values()):
        rank = Rank.EVIDENCE if found.options.method == "published" else Rank.DETAIL
        table = tables.group_table(found, anchor)
        folds.append(Details(f"{anchor}-coexpression", "Co-expression groups", [table], rank))
    return folds


def term_headline(found: Classes) -> dict[str, Any]:
    """Return a comparison's figures on terms, for `results.json`."""
    return {
        "changed_terms": found.terms.count(CHANGED),
        "suggestive_terms": found.terms.count(SUGGESTIVE),
        "enriched_terms": sum(int(test.enrichment["enriched"].sum()) for test in found.lists),
        "classes": len(found.classes),
        "main_classes": len(found.main_classes),
    }
