"""What the report says of a comparison's terms and classes."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from reportgen.analyses.classes import tables as class_tables
from reportgen.analyses.classes.analysis import MOST_TERMS, Classes, ListClasses
from reportgen.analyses.classes.bar_chart import Side, class_bars
from reportgen.analyses.classes.methods import BACKGROUNDS
from reportgen.analyses.comparisons.section import (
    COLORS,
)
from reportgen.document import (
    Block,
    Details,
    Figure,
    Paragraph,
    Place,
    Rank,
    Section,
)
from reportgen.wording import count, listing, quoted

_BARS = 12
_HTML_ROWS = 150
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


def terms_section(found: Classes, coherence: pd.Series | None, anchor: str) -> Section:
    """Return what a comparison's section says of its terms and classes."""
    finding, sides = " ".join(_term_finding(found)), _sides_with_classes(found)
    places = [
        Place(
            f"{found.comparison.name}: {found.comparison.describe(side.direction)}",
            anchor,
            terms=list(side.members["term_name"]),
        )
        for side in sides
    ]
    return Section(
        id=anchor,
        title=found.comparison.name,
        findings=[finding] if finding else [],
        blocks=_term_blocks(found, coherence, anchor),
        how_to_read=_HOW_TO_READ if sides else "",
        cautions=[_PUBLISHED] if found.options.method == "published" else [],
        places=places,
    )


def _sides_with_classes(found: Classes) -> list[ListClasses]:
    return [side for side in found.lists if len(side.classes)]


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


def _term_blocks(found: Classes, coherence: pd.Series | None, anchor: str) -> list[Block]:
    name, rows = found.comparison.name, _HTML_ROWS
    sides = _sides_with_classes(found)
    blocks: list[Block] = [Paragraph(" ".join(_describe_terms(found)))]
    folded: list[Block] = []
    if sides:
        blocks += [
            _bars(found, anchor),
            class_tables.class_table(found, coherence, anchor, rows=rows // 2),
            class_tables.link_table(found, anchor, rows=rows // 2),
        ]
        members = class_tables.member_table(found, anchor, rows)
        folded.append(Details(f"{anchor}-members", "All classes, term by term", [members]))
    if found.ranked is not None and len(found.ranked):
        ranked = class_tables.ranked_table(name, found.ranked, anchor, rows=rows // 4)
        if found.ranked["significant"].any():
            blocks.append(ranked)
        else:
            folded.append(Details(f"{anchor}-misses", "The rank-based test", [ranked]))
    if any(side.groups.n_correlated for side in found.lists):
        groups = class_tables.group_table(found, anchor)
        rank = Rank.EVIDENCE if found.options.method == "published" else Rank.DETAIL
        folded.append(Details(f"{anchor}-coexpression", "Co-expression groups", [groups], rank))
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


def _bars(found: Classes, anchor: str) -> Figure:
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
        Rank.KEY,
    )


def term_headline(found: Classes) -> dict[str, Any]:
    """Return a comparison's figures on terms, for `results.json`."""
    figures = {
        "enriched_terms": sum(len(side.members) for side in found.lists),
        "classes": sum(len(side.classes) for side in found.lists),
        "main_classes": sum(len(side.main_classes) for side in found.lists),
    }
    if found.ranked is not None:
        figures["ranked_terms"] = int(found.ranked["significant"].sum())
    return figures
