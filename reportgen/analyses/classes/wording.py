"""The verdicts of a comparison, in sentences."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from reportgen.analyses.classes.analysis import Classes
from reportgen.analyses.classes.joining import MOST_PUBLISHED
from reportgen.analyses.classes.verdicts import CHANGED, SUGGESTIVE
from reportgen.analyses.comparisons.question import RESPONSES, one_against, side_names
from reportgen.analyses.comparisons.wording import span_of
from reportgen.annotation import driver_clause
from reportgen.wording import count, listing, number, quoted

_NAMED = 4  # classes, in a finding
_FEW_DF = 10
_SLIGHT = 0.25  # a change in log2 whose fold needs two decimals


def size_texts(found: Classes, effects: ArrayLike) -> list[str]:
    """Return how large effects are, without their signs: "1.8-fold", or "0.42 SD"."""
    sizes = np.abs(effects) * found.span
    if found.comparison.in_sds:
        return [f"{number(size)} SD" for size in sizes]
    return [f"{number(2**size, 2 if sizes.min() < _SLIGHT else 1)}-fold" for size in sizes]


def term_finding(found: Classes) -> str:
    """Return what the comparison says of pathways, in sentences that stand alone."""
    options, leads, design = found.options, found.firm_classes, found.comparison.design
    if found.ranked.empty:
        if found.evidence.basis == "lists" and not found.lists:
            return ""
        sizes = f"{options.min_term_size:,} to {options.max_term_size:,}"
        return f"No pathway has {sizes} analysed genes, so none was tested."
    familywise = options.correction in ("hommel", "bonferroni")
    cut = (
        f"{100 * options.alpha:g}% {'family-wise error' if familywise else 'false discovery'} rate"
    )
    of_all = f"of {count(len(found.ranked), 'pathway or gene set', 'pathways and gene sets')}"
    if changed := found.terms.count(CHANGED):
        verb = "changed"
        if design and design.kind == "interaction" and design.question.strata is not None:
            verb = f"responded differently {one_against(design.question.strata)}"
        if not (leads["verdict"] == CHANGED).any():  # the published classes hold none of them
            leads = found.ranked.head(changed)
        opening = f"{changed:,} {of_all} {verb} ({cut}){found.comparison.qualifier}."
        return f"{opening} {_name_leads(found, leads)}"
    if found.evidence.basis == "samples":
        text = f"No pathway stands out ({cut}). {_reach(found)}"
        if len(leads):
            sides = leads.head(2).groupby("side", sort=False)
            hints = listing(f"{_names(rows)} may be {found.describe(side)}" for side, rows in sides)
            text += f" Going by the changed genes, {hints}, but that could be chance."
        return text
    cut = f"{'unadjusted' if options.select_by == 'raw' else 'adjusted'} p ≤ {options.alpha:g}"
    if leads.empty:
        return f"No pathway stands out ({cut})."
    return (
        f"The evidence is suggestive for {found.terms.count(SUGGESTIVE):,} {of_all} ({cut}): "
        "without the samples' own values it cannot be confirmed. "
        f"{_name_leads(found, leads)}"
    )


def _names(terms: pd.DataFrame) -> str:
    return listing(map(quoted, terms["term_name"]))


def _name_leads(found: Classes, leads: pd.DataFrame) -> str:
    """Return 'Those higher in T than in B include "a" and "b"; those lower, "c".'."""
    design = found.comparison.design
    if design and not design.signed:
        groups = leads.head(_NAMED).groupby("side", sort=False)
        clauses = (f"{_names(rows)} ({found.describe(side)})" for side, rows in groups)
        return f"They include {'; '.join(clauses)}."
    each = _NAMED // leads["side"].nunique()
    names = {side: _names(rows.head(each)) for side, rows in leads.groupby("side")}
    if len(leads) == 1:  # there is room, and the name alone may mislead
        (side,), genes = names, leads["genes"].iloc[0].split(", ")
        names[side] += f" (led by {listing(genes[:3])})"
    if design and design.kind == "interaction" and design.question.strata is not None:
        clauses = (f"{RESPONSES[side]} include {names[side]}" for side in leads["side"].unique())
        stratum = side_names(design.question.strata)[1]
        return f"In {stratum}, those that {'; those that '.join(clauses)}."
    (side, first), *others = names.items()
    text = f"Those {found.describe(side)} include {first}"
    for side, more in others:
        which = found.describe(side) if found.comparison.statistics is None else "lower"
        text += f"; those {which} include {more}"
    return f"{text}."


def _reach(found: Classes) -> str:
    design = found.comparison.design
    assert design is not None
    (size,) = size_texts(found, [found.terms.detectable])
    return (
        f"With these {count(len(design.columns), 'sample')}, a pathway whose genes shift by under "
        f"about {size} on average{span_of(design)} would usually be missed. A larger shift can be "
        "missed too, where samples vary widely."
    )


def driver_sentence(found: Classes) -> str:
    """Return the line on what may drive the change, or nothing."""
    sides = list(found.plain_drivers.groupby("side", sort=False))[:2]
    if not sides:
        return ""
    claims = (
        f"as a group, {driver_clause(rows)} are {found.describe(side)}" for side, rows in sides
    )
    return (
        "Chromosome regions, cell markers and the targets of regulators are tested apart from the "
        f"pathways, as clues that prove no cause: {'; '.join(claims)}."
    )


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
        verb = "repeats" if len(classes) - main == 1 else "repeat"
        repeats = f", of which {len(classes) - main:,} largely {verb} the genes of better ones"
        sentences.append(
            f"Those with evidence form {count(len(classes), 'class', 'classes')}"
            f"{repeats * (main < len(classes))}."
        )
    if len(found.members) > 1 and found.options.method == "default":
        sentences.append(_describe_links(found))
    if pooled := [test.direction for test in found.lists if test.pooled]:
        sentences.append(
            f"In the {listing(map(quoted, pooled))} {'list' if len(pooled) == 1 else 'lists'} of "
            "genes, some terms are enriched when their own source is corrected for alone, but none "
            "when all sources are, so they do not count as suggestive."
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
