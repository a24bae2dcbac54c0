"""The figures of a comparison's classes."""

import re
from typing import Any

import numpy as np
import pandas as pd

from reportgen.analyses.classes.analysis import Classes
from reportgen.analyses.classes.bar_chart import Bar, Side, class_bars
from reportgen.analyses.classes.map_chart import Fan, class_map
from reportgen.analyses.classes.running_chart import Walk, running_plots
from reportgen.analyses.classes.verdicts import CHANGED, NAMED_GENES
from reportgen.analyses.classes.wording import size_texts
from reportgen.analyses.comparisons.figures import COLORS, gene_heatmap
from reportgen.analyses.comparisons.question import side_names
from reportgen.analyses.comparisons.wording import span_of
from reportgen.document import Figure, Rank
from reportgen.samples import Samples
from reportgen.study import Prepared
from reportgen.wording import count, p_clause, percent, shorten

_BARS = 8
_FANS = 8
_WALKS = 4
_GENES_A_LEAD = 8


def _color(side: int) -> str:
    return COLORS["down" if side % 2 else "up"]


def _sentence_case(text: str) -> str:
    """Leave a first word such as "rRNA" or "p53" as it is."""
    return text[:1].upper() + text[1:] if re.match(r"[a-z]+\b", text) else text


def members_of(found: Classes, lead: Any) -> pd.DataFrame:
    return found.members[found.members["lead"] == lead["lead"]]


def bar_figure(found: Classes, anchor: str) -> Figure:
    shown = found.firm_classes.head(_BARS)
    if shown["side"].nunique() > 2:  # each takes a title's room
        shown = shown.head(_BARS - 2)
    by_effect = found.options.method == "default" and shown["effect"].notna().all()
    sampled = found.evidence.basis == "samples"
    if by_effect:
        shown = shown.assign(length=shown["effect"].abs(), label=size_texts(found, shown["effect"]))
    else:
        shown = shown.assign(length=shown["coverage"], label=shown["coverage"].map(percent))
    sides = [
        Side(
            _sentence_case(found.describe(side)),
            _color(side),
            [_bar(found, lead) for lead in leads.to_dict("records")],
        )
        for side, leads in shown.groupby("side")
    ]
    caption = "Each row is a pathway that stands for a class of related ones. "
    if by_effect and (design := found.comparison.design) and design.question.strata is not None:
        control, case = side_names(design.question.strata)
        caption += f"The bar is how far its genes' responses differ between {case} and {control}"
        caption += ", on average"
    elif by_effect:
        caption += "The bar is the average change of its genes"
        caption += span_of(found.comparison.design)
    else:
        caption += "The bar is the share of the lists' genes that the class holds"
    caption += ". On the right are the genes that lead it."
    if by_effect and len(shown) > len(sides):
        caption += " The order weighs evidence and size, and favours well-known pathways."
    if not sampled or (shown["verdict"] != CHANGED).all():
        caption += " All are only suggestive."
    elif (shown["verdict"] != CHANGED).any():
        caption += " Pale bars are only suggestive."
    published = ", by the published test" * (found.options.method == "published")
    title = f"The leading pathways{published}."
    rank = Rank.KEY if not sampled or found.terms.count(CHANGED) else Rank.EVIDENCE
    return Figure(f"{anchor}-bars", title, caption, class_bars(sides, f"#{anchor}-classes"), rank)


def _bar(found: Classes, lead: Any) -> Bar:
    others = members_of(found, lead).iloc[1:]
    names = others.loc[others["heads_theme"] | (lead["n_themes"] == 1), "term_name"]
    names = names[
        ~names.str.casefold().duplicated() & (names.str.casefold() != lead["term_name"].casefold())
    ]
    evidence = p_clause(lead["adjusted_p_value"], "adjusted p")
    unconfirmed = lead["verdict"] != CHANGED and found.evidence.basis != "lists"
    return Bar(
        name=_sentence_case(lead["term_name"]),
        also=names.head(_BARS).tolist(),
        length=lead["length"],
        label=lead["label"],
        evidence="suggestive" if unconfirmed else evidence,
        genes=lead["genes"].split(", ")[:NAMED_GENES],
        pale=lead["verdict"] != CHANGED and found.evidence.basis == "samples",
    )


def map_figures(found: Classes, anchor: str) -> list[Figure]:
    shown = found.firm_classes.head(_FANS)
    if shown["n_terms"].max() < 2:
        return []
    fans = [
        Fan(
            _sentence_case(lead["term_name"]),
            f"{count(lead['n_terms'], 'term')}, {found.describe(lead['side'])}",
            _color(lead["side"]),
            members_of(found, lead),
        )
        for lead in shown.to_dict("records")
    ]
    drawn = pd.concat([fan.members for fan in fans])
    caption = "Each dot is a term, and each cloud a theme: terms led by much the same genes."
    if shown["n_themes"].max() > 1:
        caption += (
            " The lead term's theme is on the left. A solid line joins a theme that shares genes "
            "with it"
            + ", a dashed line one whose other genes rise and fall with its own"
            * bool(shown["n_coexpressed"].any())
            + "."
        )
    caption += " Pale dots are only suggestive." * bool((drawn["verdict"] != CHANGED).any())
    title = "The map of terms and classes."
    return [Figure(f"{anchor}-map", title, caption, class_map(fans), Rank.DETAIL)]


def running_figures(found: Classes, anchor: str) -> list[Figure]:
    if (scores := found.terms.scores) is None:
        return []
    names = found.comparison.genes["gene"].to_numpy()[found.evidence.genes]
    leads = found.firm_classes.head(_WALKS).sort_values("side", kind="stable")
    walks = []
    for name, row, side in zip(leads["term_name"], leads["row"], leads["side"], strict=True):
        members = found.terms.sets[[row]].indices
        own = scores.gene_scores[:, side // 2]
        walks.append(
            Walk(_sentence_case(name), _color(side), own, members, names[members].tolist())
        )
    ranking = (
        found.describe(0) if leads["side"].max() < 2 else "higher, in each pathway's own contrast"
    )
    caption = (
        f"All genes are ranked from left to right by how far they are {ranking}. Each tick is a "
        "gene of the pathway; the curve climbs at each tick and falls between them, so it strays "
        "far from zero where they crowd at one end."
    )
    title = "Where the genes of the leading pathways rank."
    rank = Rank.EVIDENCE if found.terms.count(CHANGED) else Rank.DETAIL
    return [Figure(f"{anchor}-running", title, caption, running_plots(walks), rank)]


def gene_figures(found: Classes, prepared: Prepared, samples: Samples, anchor: str) -> list[Figure]:
    """Return the heatmap of the first leading genes of the leads, if the matrix has any."""
    leads = found.firm_classes.head(_WALKS).sort_values("side", kind="stable")
    labels: dict[int, str] = {}
    known = pd.Index(prepared.genes["gene"])
    for name, genes in zip(leads["term_name"], leads["genes"], strict=True):
        rows = [
            row for row in known.get_indexer(genes.split(", ")) if row >= 0 and row not in labels
        ]
        labels |= {row: f"{known[row]} ({shorten(name, 40)})" for row in rows[:_GENES_A_LEAD]}
    if not labels:
        return []
    graphic, caption = gene_heatmap(
        found.comparison, prepared, samples, np.array(list(labels)), list(labels.values())
    )
    title = "The leading genes of the lead terms, sample by sample."
    return [Figure(f"{anchor}-leading-genes", title, caption, graphic, Rank.DETAIL)]
