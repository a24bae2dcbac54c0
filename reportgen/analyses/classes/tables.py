"""The tables of a comparison's terms and classes, for the page."""

import numpy as np
import pandas as pd

from reportgen.analyses.classes.analysis import Classes
from reportgen.analyses.classes.exports import Marked, group_summaries, is_marked
from reportgen.analyses.classes.gene_groups import MOST_CUTS
from reportgen.analyses.classes.term_links import COEXPRESSED
from reportgen.analyses.classes.verdicts import NO_EVIDENCE, Verdicts
from reportgen.analyses.columns import ADJUSTED_P, SOURCE, TERM
from reportgen.document import Column, Rank, Table
from reportgen.wording import listing

_NEAREST = 10  # terms, where none has a verdict
_LIST = Column("direction", "List")
_CLASS = Column("class", "Class", "integer")
_GENES = Column("genes", "Leading genes", "long")


def _judged(
    found: Classes, rows: pd.DataFrame, marked: Marked
) -> tuple[pd.DataFrame, list[Column], str]:
    """Return rows with their verdicts in words, the columns for those, and what explains them."""
    leaning = rows["side"].map(lambda side: ("higher", "lower")[side % 2]).astype("str")
    leaning += (" in " + rows["group"].astype("str")).where(rows["group"] != "", "")
    mark = is_marked(rows, found, marked)
    data = rows.assign(
        leaning=rows["direction"] if found.evidence.basis == "lists" else leaning,
        verdict=rows["verdict"] + np.where(mark, " †", ""),
    )
    unit = "SD" if found.comparison.in_sds else "log2"
    effect = [Column("effect", f"Mean change, {unit}", "number")] * bool(
        rows["effect"].notna().any()
    )
    columns = [Column("verdict", "Verdict"), Column("leaning", "Side"), *effect, ADJUSTED_P]
    return data, columns, " † The weighted test of the list agrees." * bool(mark.any())


def class_table(found: Classes, coherence: pd.Series | None, marked: Marked, anchor: str) -> Table:
    """The paper's table of functional classes, the best of each side first."""
    classes, judged, note = _judged(found, found.main_classes, marked)
    heads = found.members[found.members["heads_theme"] & (found.members["theme"] > 1)]
    themes = heads.groupby("lead")["term_name"].agg(lambda names: "; ".join(names.iloc[:6]))
    leads = pd.MultiIndex.from_frame(classes[["source", "term_id"]])
    data = classes.assign(
        coherence=np.nan if coherence is None else coherence.reindex(leads).to_numpy(),
        firm=np.where(classes["firm"], "yes", "no"),
        themes=[themes.get(lead, "") for lead in classes["lead"]],
        genes=[listing(genes.split(", "), most=6) for genes in classes["genes"]],
    )
    return Table(
        f"{anchor}-classes",
        "The main classes.",
        data,
        (
            _CLASS,
            Column("term_name", "Lead term", link="url"),
            *judged,
            Column("firm", "Firm"),
            *([] if coherence is None else [Column("coherence", "Coherence", "number", 0)]),
            Column("n_terms", "Terms", "integer"),
            *([Column("themes", "Other themes", "long")] if len(themes) else []),
            _GENES,
        ),
        caption="The verdict and the figures are the lead term's. Only firm classes are named and "
        f"drawn: the others may owe their place to chance.{note}",
        rank=Rank.DETAIL,
    )


def verdict_table(
    found: Classes, verdicts: Verdicts, marked: Marked, name: str, noun: str
) -> Table:
    """The terms with any evidence, or else the nearest misses."""
    passed = verdicts.table[verdicts.table["verdict"] != NO_EVIDENCE]
    data, judged, note = _judged(
        found, passed if len(passed) else verdicts.table.head(_NEAREST), marked
    )
    return Table(
        name,
        f"The {noun} {'with any evidence' if len(passed) else 'that come nearest'}.",
        data,
        (TERM, SOURCE, *judged, Column("term_size", "Size", "integer"), _GENES),
        caption=f"The strongest are first.{note}" if len(passed) else "Chance explains them all.",
    )


def link_table(found: Classes, anchor: str) -> Table:
    """The evidence for each link by co-expression."""
    links = found.members[found.members["link"] == COEXPRESSED].dropna(subset="correlation")
    return Table(
        f"{anchor}-links",
        "Terms that move together without sharing most of their genes.",
        links,
        (
            Column("linked_name", "Lead term"),
            Column("term_name", "Co-expressed term", link="url"),
            Column("shared_genes", "Leading genes in common", "integer"),
            Column("correlation", "r", "number"),
            Column("link_adjusted_p_value", "Adjusted p", "p"),
        ),
        caption="r is the correlation between the mean profiles of the genes that the two terms do "
        "not share, once the comparison's own effect is taken out.",
    )


def group_table(found: Classes, anchor: str) -> Table:
    """The paper's Table 2."""
    data = group_summaries([found])
    ways = [
        "Hierarchical" if np.isnan(threshold) else f"Seeds, Rs ≥ {threshold:g}"
        for threshold in data["threshold"]
    ]
    return Table(
        f"{anchor}-groups",
        "Groups of co-expressed genes.",
        data.assign(way=ways),
        (
            _LIST,
            Column("way", "Grouping"),
            Column("groups", "Groups", "integer"),
            Column("genes", "Genes in them", "integer"),
            Column("mean", "Mean Rs", "number"),
            Column("sd", "SD", "number"),
            Column("silhouette", "Silhouette", "number"),
        ),
        caption="Groups of two or more listed genes, with the Spearman correlation (Rs) of their "
        "pairs across the samples compared. A seed takes every gene left that reaches the "
        f"threshold with it. The hierarchical tree is cut into the 2 to {MOST_CUTS} clusters with "
        "the widest silhouette.",
    )
