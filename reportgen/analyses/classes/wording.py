"""The verdicts of a comparison, in sentences."""

import pandas as pd

from reportgen.analyses.classes.analysis import Classes
from reportgen.analyses.classes.joining import MOST_PUBLISHED
from reportgen.analyses.classes.verdicts import CHANGED, SUGGESTIVE
from reportgen.wording import count, listing, number, quoted

_NAMED = 4  # classes, in a finding
_FEW_DF = 10
_DRIVER_NOUNS = {
    "TF": "targets of",
    "miRNA": "targets of",
    "CellType": "markers of",
    "Position": "genes on",
}


def size_text(found: Classes, effect: float) -> str:
    """Return how large an effect is, without its sign: "1.8-fold", or "0.42 SD"."""
    size = abs(effect) * found.span
    if found.comparison.in_sds:
        return f"{number(size)} SD"
    return f"{number(2**size, 2 if size < 0.25 else 1)}-fold"


def leading_classes(found: Classes) -> pd.DataFrame:
    """Return the main classes of the best verdict that any has."""
    main = found.main_classes
    return main[main["verdict"] == CHANGED] if (main["verdict"] == CHANGED).any() else main


def term_finding(found: Classes) -> str:
    """Return what the comparison says of pathways, in a sentence or two that stand alone."""
    options, leads = found.options, leading_classes(found)
    if found.ranked.empty:
        nothing_listed = found.evidence.basis == "lists" and not found.lists
        sizes = f"{options.min_term_size:,} to {options.max_term_size:,}"
        return (
            "" if nothing_listed else f"No pathway has {sizes} analysed genes, so none was tested."
        )
    rate = (
        "family-wise error" if options.correction in ("hommel", "bonferroni") else "false discovery"
    )
    cut = f"{100 * options.alpha:g}% {rate} rate"
    qualifier = found.comparison.qualifier
    if changed := found.terms.count(CHANGED):
        tally = f"{changed:,} of {count(len(found.ranked), 'term')} changed, {cut}"
        if (leads["verdict"] == CHANGED).any():
            return f"Pathways {_name_leads(found, leads)} ({tally}){qualifier}."
        names = listing(map(quoted, found.ranked["term_name"].head(min(changed, _NAMED))))
        return f"The changed pathways are led by {names} ({tally}){qualifier}."
    if options.select_by == "raw" and len(leads):
        cut = f"unadjusted p ≤ {options.alpha:g}"
    if found.evidence.basis != "samples":
        if leads.empty:
            return f"No pathway stands out ({cut})."
        return (
            f"Pathways {_name_leads(found, leads)} ({cut}). This is only suggestive: there are no "
            "samples to check it by."
        )
    text = f"No pathway stands out. {_reach(found)}"
    if len(leads):
        names = listing(map(quoted, leads["term_name"].head(2)))
        text += f" The listed genes hint at {names} ({cut}), but that could be chance."
    return text


def _name_leads(found: Classes, leads: pd.DataFrame) -> str:
    """Return what follows "Pathways": 'higher in T than in B are led by "a" and "b"; ...'."""
    if (leads["direction"] == "changed").any():
        named = leads.head(_NAMED).groupby("side", sort=False)["term_name"]
        clauses = (
            f"{listing(map(quoted, names))}, {found.describe(side)}" for side, names in named
        )
        return f"that change are led by {'; '.join(clauses)}"
    sides = [
        (side, listing(map(quoted, names.head(_NAMED // leads["side"].nunique()))))
        for side, names in leads.groupby("side")["term_name"]
    ]
    listed = found.evidence.basis == "lists"
    text = f"{'' if listed else 'that are '}{found.describe(sides[0][0])} are led by {sides[0][1]}"
    if len(sides) > 1:
        text += f"; those {found.describe(1) if listed else 'that are lower'}, by {sides[1][1]}"
    return text


def _reach(found: Classes) -> str:
    design = found.comparison.design
    assert design is not None
    size = size_text(found, found.terms.detectable)
    return (
        f"With these {count(len(design.columns), 'sample')}, a typical pathway would probably have "
        f"been missed unless its genes changed by {size} or more on average"
        f"{f' over the range of {design.variable}' if design.kind == 'slope' else ''}."
    )


def driver_sentence(found: Classes) -> str:
    """Return the line on what may drive the change, or nothing."""
    clauses = []
    for side, rows in list(found.plain_drivers.groupby("side", sort=False))[:2]:
        kinds = [
            f"{_DRIVER_NOUNS[source]} {listing(own['driver'].head(2 if source == 'TF' else 1))}"
            for source, own in rows.groupby("source", sort=False)
        ]
        clauses.append(f"Among the genes {found.describe(side)} are {'; '.join(kinds)}.")
    if not clauses:
        return ""
    return f"Possible drivers. {' '.join(clauses)} These are leads to follow, not proof of a cause."


def describe_verdicts(found: Classes) -> str:
    """Return how many terms got each verdict, and what they came to."""
    terms, classes = found.terms, found.classes
    tallies = [f"{terms.count(verdict):,} {verdict}" for verdict in (CHANGED, SUGGESTIVE)]
    tallies = tallies[found.evidence.basis != "samples" :]
    sentences = [
        f"Verdicts on {count(len(found.ranked), 'term')}: {', '.join(tallies)}, and no evidence "
        "for the rest."
    ]
    if len(classes):
        main = int(classes["main"].sum())
        repeats = f", of which {len(classes) - main:,} largely repeat the genes of better ones"
        sentences.append(
            f"They form {count(len(classes), 'class', 'classes')}{repeats * (main < len(classes))}."
        )
    if len(found.members) > 1 and found.options.method == "default":
        sentences.append(_describe_links(found))
    if pooled := [test.direction for test in found.lists if test.pooled]:
        sentences.append(
            f"In the {listing(pooled)} {'list' if len(pooled) == 1 else 'lists'}, what passed "
            "within a single source did not pass over all sources, and is not counted."
        )
    enriched = sum(int(test.enrichment["enriched"].sum()) for test in found.lists)
    if found.options.method == "published" and enriched > len(found.members):
        sentences.append(f"Only the best {MOST_PUBLISHED:,} terms of a source enter its classes.")
    return " ".join(sentences)


def _describe_links(found: Classes) -> str:
    if n := int(found.classes["n_coexpressed"].sum()):
        return f"{count(n, 'theme joins its', 'themes join their')} class by co-expression."
    if found.link_df < 1:
        return "There are too few samples to test whether terms are co-expressed."
    return "No link is by co-expression" + (
        ", which so few samples can seldom show." if found.link_df < _FEW_DF else "."
    )
