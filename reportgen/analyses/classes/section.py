"""The classes section: what changes between conditions."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import pandas as pd

from reportgen.analyses.classes import tables as class_tables
from reportgen.analyses.classes.analysis import MOST_TERMS, Classes, ListClasses
from reportgen.analyses.classes.bar_chart import Side, class_bars
from reportgen.analyses.classes.methods import BACKGROUNDS, class_methods
from reportgen.analyses.comparisons.analysis import Comparison
from reportgen.analyses.comparisons.section import (
    COLORS,
    describe_cuts,
    describe_design,
    gene_table,
    heatmap_figures,
    overlap_of,
    overlap_table,
    volcano_figure,
)
from reportgen.document import Block, Details, Export, Figure, Heading, Paragraph, Place, Section
from reportgen.remarks import Skipped
from reportgen.samples import Samples
from reportgen.study import Prepared
from reportgen.wording import count, listing, quoted

_TITLE = "Classes: what changes between conditions"
_IN_FULL = 2  # comparisons with all their figures in the PDF
_WITH_BARS = 5  # comparisons with their classes in the PDF
_FINDINGS = 4
_BARS = 12
_HTML_ROWS = 300  # of each kind of table, over all comparisons
_FEW_DF = 10

_HOW_TO_READ = (
    "A term is enriched when a list holds more of its genes than chance would give. Many terms "
    "name nearly the same genes, so each class gathers them under its most significant term. A "
    "link by shared genes only says that two terms overlap; a link by co-expression says that "
    "different genes rise and fall together, beyond the change being compared. Coverage is the "
    "share of a list's annotated genes that the class holds. Read the genes as well as the name: "
    "a few genes with many roles can lend a class a name that does not fit the tissue."
)
_PUBLISHED = (
    "Classes were formed by FunCluster's published test, which joins unrelated terms as well. "
    "They are no evidence of co-regulation."
)


def classes_section(
    comparisons: Sequence[Comparison],
    classes: Sequence[Classes] | Skipped,
    prepared: Prepared,
    samples: Samples,
    *,
    coherence: pd.Series | None,
) -> Section:
    """Report each comparison: its genes, then its terms and classes where those were sought."""
    if not comparisons:
        finding = "No comparison was asked for. Add a `[[comparison]]` to the spec to get one."
        return Section("classes", _TITLE, (finding,))
    results = () if isinstance(classes, Skipped) else classes
    pairs = list(zip_longest(comparisons, results))
    blocks: list[Block] = (
        [Paragraph(classes.reason, "note")] if isinstance(classes, Skipped) else []
    )
    for position, (comparison, found) in enumerate(pairs):
        rows = max(20, _HTML_ROWS // max(2, len(pairs)))
        blocks += _gene_blocks(comparison, prepared, samples, position, rows)
        if found:
            blocks += _term_blocks(found, coherence, position, rows)

    exports = [class_tables.differential_export(comparisons)]
    if results:
        exports += class_tables.class_exports(results)
    if len(comparisons) > 1:
        overlap = overlap_of(comparisons)
        blocks += [Heading("Between the comparisons"), overlap_table(overlap)]
        exports.append(Export("comparison_overlap", overlap))
    cautions = [text for comparison in comparisons for text in comparison.remarks.cautions]
    if results and results[0].options.method == "published":
        cautions.append(_PUBLISHED)
    return Section(
        id="classes",
        title=_TITLE,
        findings=_findings(pairs),
        blocks=blocks,
        how_to_read=_HOW_TO_READ if any(_sides_with_classes(found) for found in results) else "",
        cautions=cautions,
        methods=class_methods(comparisons, results),
        exports=exports,
        headline={"comparisons": [_headline(*pair) for pair in pairs]},
        places=[place for i, pair in enumerate(pairs) for place in _places(*pair, _anchor(i))],
    )


def _anchor(position: int) -> str:
    return f"comparison-{position + 1}"


def _sides_with_classes(found: Classes | None) -> list[ListClasses]:
    return [side for side in found.lists if len(side.classes)] if found else []


def _findings(pairs: Sequence[tuple[Comparison, Classes | None]]) -> list[str]:
    told = pairs if len(pairs) <= _FINDINGS else pairs[: _FINDINGS - 1]
    findings = [
        " ".join([_gene_finding(comparison), *(_term_finding(found) if found else ())])
        for comparison, found in told
    ]
    if rest := [comparison for comparison, _ in pairs[len(told) :]]:
        sizes = (f"{c.name} ({sum(map(len, c.lists.values())):,})" for c in rest)
        findings.append(f"Genes listed in the other comparisons: {listing(sizes)}.")
    return findings


def _gene_finding(comparison: Comparison) -> str:
    name, sizes = comparison.name, {side: len(rows) for side, rows in comparison.lists.items()}
    if comparison.differential is None:
        given = listing(f"{count(n, 'gene')} {side}" for side, n in sizes.items())
        hold = "the list holds" if len(sizes) == 1 else "the lists hold"
        return f"{name}: {hold} {given or 'no analysed gene'}."
    design, table = comparison.differential.design, comparison.differential.table
    significant = int((table["adjusted_p_value"] <= design.options.fdr).sum())
    differ = f"at a false discovery rate of {100 * design.options.fdr:g}%"
    if design.options.top:
        passing = (
            count(significant, "gene passes", "genes pass") if significant else "no gene passes"
        )
        return (
            f"{name}: {passing} the test {differ}. Listed are the "
            f"{count(sum(sizes.values()), 'best gene')}, significant or not."
        )
    if filled := [(side, n) for side, n in sizes.items() if n]:
        (side, n), *other = filled
        text = f"{name}: {count(n, 'gene is', 'genes are')} {comparison.describe(side)}"
        return text + (f", and {count(other[0][1], 'is', 'are')} lower." if other else ".")
    if comparison.differential.withheld:
        return f"{name}: the genes that pass the test are no stronger than with shuffled labels."
    if significant:
        return (
            f"{name}: {count(significant, 'gene differs', 'genes differ')} {differ}, but none by "
            f"{design.options.min_fold_change:g}-fold or more."
        )
    few = " With so few samples, only large changes could show."
    return f"{name}: no gene passes the test {differ}.{few * (design.model.residual_df < _FEW_DF)}"


def _term_finding(found: Classes) -> list[str]:
    nouns = {"up": "higher", "down": "lower", "changed": "changed"}
    sides = _sides_with_classes(found)
    sentences = []
    for side in sides:
        names = map(quoted, side.main_classes["term_name"].head(2))
        which = nouns[side.direction] if found.comparison.design else side.direction
        sentences.append(f"The {which} genes are rich in {listing(names)}.")
    if sides and found.options.select_by == "raw":
        sentences.append("These terms were chosen by unadjusted p.")
    if sides:
        return sentences
    if found.lists:
        tested = any(len(side.enrichment) for side in found.lists)
        sentences.append("No term is enriched in them." if tested else "No term could be tested.")
    if found.ranked is not None and found.ranked["significant"].any():
        best, n = found.ranked.iloc[0], found.ranked["significant"].sum()
        sentences.append(
            f"Taking all genes together, {count(n, 'term shifts', 'terms shift')}, "
            f"led by {quoted(best['term_name'])} ({found.comparison.describe(best['direction'])})."
        )
    elif found.ranked is not None and len(found.ranked):
        sentences.append("No term passes the test that takes all genes together.")
    return sentences


def _gene_blocks(
    comparison: Comparison, prepared: Prepared, samples: Samples, position: int, rows: int
) -> list[Block]:
    anchor, in_full, differential = _anchor(position), position < _IN_FULL, comparison.differential
    notes = " ".join(comparison.remarks.notes)
    blocks: list[Block] = [Heading(comparison.name, anchor)]
    if differential:
        design, table = differential.design, differential.table
        significant = (table["adjusted_p_value"] <= design.options.fdr).sum()
        sizes = (f"{len(listed):,} {side}" for side, listed in comparison.lists.items())
        tested = count(table["p_value"].count(), "gene")
        text = (
            f"This compares {describe_design(design)}. Of {tested} "
            f"tested, {significant:,} had an adjusted p ≤ {design.options.fdr:g}. Genes are listed "
            f"by {describe_cuts(design)}: {listing(sizes)}."
        )
    else:
        text = f"These lists were made elsewhere, from {count(len(comparison.genes), 'gene')}."
    blocks.append(Paragraph(text))
    if notes:
        blocks.append(Paragraph(notes, "note"))
    if differential:
        blocks.append(volcano_figure(comparison, differential, anchor, in_full))
    blocks += heatmap_figures(comparison, prepared, samples, anchor, in_full and bool(differential))
    if differential:
        table_of_genes = gene_table(comparison.name, differential, anchor, rows)
        blocks.append(Details(f"{anchor}-genes", "The genes", [table_of_genes]))
    return blocks


def _term_blocks(
    found: Classes, coherence: pd.Series | None, position: int, rows: int
) -> list[Block]:
    anchor, in_full, name = _anchor(position), position < _IN_FULL, found.comparison.name
    sides = _sides_with_classes(found)
    blocks: list[Block] = [Paragraph(" ".join(_describe_terms(found)))]
    folded: list[Block] = []
    if sides:
        blocks += [
            _bars(found, anchor, position < _WITH_BARS),
            class_tables.class_table(
                found, coherence, anchor, rows=rows // 2, pdf_rows=6 * in_full
            ),
            class_tables.link_table(found, anchor, rows=rows // 2, pdf_rows=3 * in_full),
        ]
        members = class_tables.member_table(found, anchor, rows)
        folded.append(Details(f"{anchor}-members", "All classes, term by term", [members]))
    if found.ranked is not None and len(found.ranked):
        pdf_rows = (4 if sides else 8) * in_full
        ranked = class_tables.ranked_table(
            name, found.ranked, anchor, rows=rows // 4, pdf_rows=pdf_rows
        )
        if found.ranked["significant"].any():
            blocks.append(ranked)
        else:
            folded.append(Details(f"{anchor}-misses", "The rank-based test", [ranked]))
    if any(side.groups.n_correlated for side in found.lists):
        groups = class_tables.group_table(found, anchor)
        in_pdf = in_full and found.options.method == "published"
        folded.append(Details(f"{anchor}-coexpression", "Co-expression groups", [groups], in_pdf))
    return blocks + folded


def _describe_terms(found: Classes) -> list[str]:
    options, sides = found.options, _sides_with_classes(found)
    sentences = []
    if tested := [side.enrichment for side in found.lists if len(side.enrichment)]:
        low, high = tested[0]["background_size"].agg(["min", "max"])
        size = f"{low:,}" if low == high else f"{low:,} to {high:,}"
        enriched = sum(int(table["enriched"].sum()) for table in tested)
        kind = "an adjusted" if options.select_by == "adjusted" else "a raw"
        sentences.append(
            f"Each list was tested for {count(len(tested[0]), 'term')}, against the {size} "
            f"{BACKGROUNDS[options.background]}; {count(enriched, 'term')} had "
            f"{kind} p ≤ {options.alpha:g}."
        )
    if sides:
        n_classes = sum(len(side.classes) for side in sides)
        n_main = sum(len(side.main_classes) for side in sides)
        text = f"They form {count(n_classes, 'class', 'classes')}"
        if n_main < n_classes:
            text += (
                f", with {count(n_main, 'main one')}: the others owe their enrichment to genes "
                "of better classes"
            )
        sentences.append(text + ".")
        sentences += _describe_links(sides) if options.method == "default" else []
    if pooled := [side.direction for side in found.lists if side.pooled]:
        sentences.append(
            f"In the {listing(pooled)} {'list' if len(pooled) == 1 else 'lists'}, what passed "
            "within a single source did not pass over all sources, and is not counted."
        )
    if any(side.enrichment["enriched"].sum() > len(side.members) for side in sides):
        sentences.append(f"Only the best {MOST_TERMS:,} terms of a source enter its classes.")
    if found.ranked is not None and len(found.ranked):
        n = int(found.ranked["significant"].sum())
        sentences.append(
            "The rank-based test, which uses all genes and allows for the correlation between "
            f"them, finds {count(n, 'term')}."
            if n
            else "No term passes the rank-based test, which uses all genes and allows for the "
            "correlation between them. That test is much stricter than the one for lists."
        )
    elif not tested:
        sizes = f"{options.min_term_size:,} to {options.max_term_size:,}"
        sentences.append(f"There is no term of {sizes} analysed genes to test, or no listed gene.")
    return sentences


def _describe_links(sides: Sequence[ListClasses]) -> list[str]:
    if n := sum(int(side.classes["n_coexpressed"].sum()) for side in sides):
        return [f"{count(n, 'term is', 'terms are')} joined by co-expression."]
    if sides[0].link_df < 1:
        return ["There are too few samples to test whether terms are co-expressed."]
    if sides[0].link_df < _FEW_DF:
        return ["No term is joined by co-expression, which so few samples can seldom show."]
    return ["No term is joined by co-expression."]


def _bars(found: Classes, anchor: str, in_pdf: bool) -> Figure:
    comparison, sides = found.comparison, _sides_with_classes(found)
    drawn = [
        Side(
            f"{count(len(comparison.lists[side.direction]), 'gene')} "
            f"{comparison.describe(side.direction)}",
            COLORS[side.direction],
            side.direction == "down",
            side.main_classes.head(_BARS // len(sides)),
        )
        for side in sides
    ]
    published = ", by the published test" if found.options.method == "published" else ""
    return Figure(
        f"{anchor}-bars",
        f"{comparison.name}: the leading classes{published}.",
        "Each bar is a main class, under its rank and lead term. Its length is the share of the "
        "list's annotated genes that the class holds. The dark part is the lead term's own, whose "
        "most significant genes are named; the pale part is what the other terms add.",
        class_bars(drawn, f"#{anchor}-classes"),
        in_pdf,
    )


def _headline(comparison: Comparison, found: Classes | None) -> dict[str, Any]:
    figures: dict[str, Any] = {"name": comparison.name}
    figures |= {f"{side}_genes": len(listed) for side, listed in comparison.lists.items()}
    if design := comparison.design:
        figures["samples"] = len(design.columns)
        figures["pairs"] = design.model.n_blocks if design.paired else 0
    if found:
        figures["enriched_terms"] = sum(len(side.members) for side in found.lists)
        figures["classes"] = sum(len(side.classes) for side in found.lists)
        figures["main_classes"] = sum(len(side.main_classes) for side in found.lists)
        if found.ranked is not None:
            figures["ranked_terms"] = int(found.ranked["significant"].sum())
    return figures


def _places(comparison: Comparison, found: Classes | None, anchor: str) -> list[Place]:
    terms = {side.direction: list(side.members["term_name"]) for side in _sides_with_classes(found)}
    return [
        Place(
            f"{comparison.name}: {comparison.describe(direction)}",
            anchor,
            genes=list(comparison.genes["gene"].iloc[listed]),
            terms=terms.get(direction, ()),
        )
        for direction, listed in comparison.lists.items()
        if len(listed)
    ]
