"""The tables of a comparison's terms and classes, for the page and for export."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from reportgen.analyses.classes.analysis import Classes, ListClasses
from reportgen.analyses.classes.gene_groups import MOST_CUTS
from reportgen.analyses.classes.ranked_enrichment import LEADING_GENES
from reportgen.analyses.classes.term_links import COEXPRESSED
from reportgen.analyses.columns import (
    ADJUSTED_P,
    COUNT_KEYS,
    P_KEYS,
    SOURCE,
    TERM,
    TERM_KEYS,
)
from reportgen.document import Column, Export, Rank, Table
from reportgen.wording import listing

_LIST_KEYS = ["comparison", "direction"]
_EVIDENCE = ["shared_genes", "correlation", "link_p_value", "link_adjusted_p_value"]
_SUMMARY = ["threshold", "silhouette", "groups", "genes", "mean", "sd"]

_LIST = Column("direction", "List")


def stack(found: Classes, part: Callable[[ListClasses], pd.DataFrame]) -> pd.DataFrame:
    """Return one table of each list, one under the other, with `comparison` and `direction`."""
    name = found.comparison.name
    return _concat(
        [part(side).assign(comparison=name, direction=side.direction) for side in found.lists]
    )


def _concat(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    filled = [table for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()


def class_table(found: Classes, coherence: pd.Series | None, anchor: str, *, rows: int) -> Table:
    """The paper's table of functional classes, the best of each list first."""

    def describe(side: ListClasses) -> pd.DataFrame:
        classes = side.main_classes
        leads = pd.MultiIndex.from_frame(classes[["source", "term_id"]])
        return classes.assign(
            coherence=np.nan if coherence is None else coherence.reindex(leads).to_numpy(),
            place=np.arange(len(classes)),
            first_genes=[listing(genes.split(", "), most=5) for genes in classes["class_genes"]],
            n_shared=classes["n_terms"] - 1 - classes["n_coexpressed"],
        )

    data = stack(found, describe)
    measures = "adjusted p is" if coherence is None else "adjusted p and coherence index are"
    return Table(
        f"{anchor}-classes",
        f"{found.comparison.name}: the main functional classes.",
        data.sort_values("place", kind="stable"),
        (
            _LIST,
            Column("class", "Rank", "integer"),
            Column("term_name", "Lead term", link="url"),
            SOURCE,
            Column("n_shared", "Terms by overlap", "integer"),
            Column("n_coexpressed", "By profile", "integer"),
            Column("coverage", "Coverage", "percent"),
            ADJUSTED_P,
            *([] if coherence is None else [Column("coherence", "Coherence", "number", 0)]),
            Column("first_genes", "Genes", "long", rank=Rank.DETAIL),
        ),
        caption="Terms are joined to the lead by overlap (shared genes) or by profile "
        "(co-expression). "
        f"The {measures} the lead term's.",
        export="class_summary",
        html_rows=rows,
    )


def member_table(found: Classes, anchor: str, rows: int) -> Table:
    data = stack(found, lambda side: side.members).sort_values("log10_p_value", kind="stable")
    return Table(
        f"{anchor}-terms",
        f"{found.comparison.name}: enriched terms.",
        data.assign(genes=[listing(genes.split(", "), most=12) for genes in data["genes"]]),
        (
            _LIST,
            Column("class", "Class", "integer"),
            TERM,
            SOURCE,
            Column("link", "Link"),
            Column("overlap", "Listed", "integer"),
            Column("term_size", "Of", "integer"),
            ADJUSTED_P,
            Column("genes", "Genes", "long"),
        ),
        export="enrichment",
        html_rows=rows,
    )


def link_table(found: Classes, anchor: str, *, rows: int) -> Table:
    """The evidence for each link by co-expression."""

    def links(side: ListClasses) -> pd.DataFrame:
        members = side.members[side.members["link"] == COEXPRESSED]
        lead = side.classes.set_index("class").loc[members["class"]].set_axis(members.index)
        own = (table["overlap"] - members["shared_genes"] for table in (lead, members))
        return members.assign(
            lead_name=lead["term_name"],
            own=[f"{a:,} and {b:,}" for a, b in zip(*own, strict=True)],
            df=side.link_df,
        ).dropna(subset="correlation")

    data = stack(found, links)
    return Table(
        f"{anchor}-links",
        f"{found.comparison.name}: terms that move together without sharing most of their genes.",
        data.sort_values("link_p_value", kind="stable") if len(data) else data,
        (
            _LIST,
            Column("lead_name", "Lead term"),
            Column("term_name", "Co-expressed term", link="url"),
            Column("own", "Own genes"),
            Column("correlation", "r", "number"),
            Column("df", "df", "integer", rank=Rank.DETAIL),
            Column("link_adjusted_p_value", "Adjusted p", "p"),
        ),
        caption="r is the correlation between the mean profiles of the listed genes that the two "
        "terms do not share, beyond the comparison's effect and what the rest of the list "
        "has in common.",
        export="classes",
        html_rows=rows,
    )


def ranked_table(name: str, ranked: pd.DataFrame, anchor: str, *, rows: int) -> Table:
    distinct = ranked[ranked["distinct"]]
    significant = distinct[distinct["significant"]]
    title = "terms whose genes lean to one side" if len(significant) else "the nearest misses"
    leaning = np.where(distinct["statistic"] > 0, "high in ", "low in ") + distinct["group"]
    distinct = distinct.assign(
        leaning=leaning.where(distinct["group"] != "", distinct["direction"])
    )
    return Table(
        f"{anchor}-ranked",
        f"{name}: {title}, by the rank-based test.",
        distinct[distinct["significant"]] if len(significant) else distinct.head(10),
        (
            Column("leaning", "Leans"),
            TERM,
            SOURCE,
            Column("term_size", "Size", "integer"),
            Column("p_value", "p", "p", log10="log10_p_value", rank=Rank.DETAIL),
            ADJUSTED_P,
            Column("genes", "Leading genes", "long"),
        ),
        caption=("" if len(significant) else "None of these is significant. ")
        + f"The test uses every gene, listed or not. The leading genes are the {LEADING_GENES} "
        "that lean furthest. Terms that repeat the genes of a better one are left out.",
        export="ranked_enrichment",
        html_rows=rows,
    )


def group_table(found: Classes, anchor: str) -> Table:
    """The paper's Table 2."""
    data = stack(found, lambda side: side.groups.summary).reindex(columns=[*_LIST_KEYS, *_SUMMARY])
    ways = [
        "Hierarchical" if np.isnan(threshold) else f"Seeds, Rs ≥ {threshold:g}"
        for threshold in data["threshold"]
    ]
    return Table(
        f"{anchor}-groups",
        f"{found.comparison.name}: groups of co-expressed genes.",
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
        export="gene_group_summary",
    )


def class_exports(classes: Sequence[Classes]) -> list[Export]:
    def gather(part: Callable[[ListClasses], pd.DataFrame], *columns: str) -> pd.DataFrame:
        return _concat([stack(found, part) for found in classes]).reindex(
            columns=[*_LIST_KEYS, *columns]
        )

    enrichment = gather(
        lambda side: side.enrichment, *TERM_KEYS, *COUNT_KEYS, *P_KEYS, "genes", "enriched"
    )
    ranked = _concat(
        [
            found.ranked.assign(comparison=found.comparison.name)
            for found in classes
            if found.ranked is not None
        ]
    ).reindex(
        columns=[
            *_LIST_KEYS,
            *TERM_KEYS,
            *P_KEYS,
            *("statistic", "group", "term_size", "correlation", "genes", "significant"),
        ]
    )
    members = gather(
        lambda side: side.members,
        *(
            "source",
            "class",
            "term_id",
            "term_name",
            "link",
            "overlap",
            *P_KEYS,
            *_EVIDENCE,
            "genes",
        ),
    )
    summary = gather(
        lambda side: side.classes.assign(genes=side.classes["class_genes"]),
        *("source", "class", "term_id", "term_name", "n_terms", "n_coexpressed", "n_genes"),
        *("coverage", "score", "main", "genes"),
    )
    return [
        Export("enrichment", enrichment.iloc[:, :-1], sheet=enrichment["enriched"].to_numpy(bool)),
        Export(
            "ranked_enrichment", ranked.iloc[:, :-1], sheet=ranked["significant"].to_numpy(bool)
        ),
        Export("classes", members),
        Export("class_summary", summary),
        Export("gene_groups", _gene_groups(classes), sheet=False),
        Export("gene_group_summary", gather(lambda side: side.groups.summary, *_SUMMARY), False),
    ]


def _gene_groups(classes: Sequence[Classes]) -> pd.DataFrame:
    tables = [
        found.comparison.genes.take(found.comparison.lists[side.direction])
        .assign(
            comparison=found.comparison.name, direction=side.direction, group=side.groups.labels + 1
        )
        .sort_values("group", kind="stable")
        for found in classes
        for side in found.lists
    ]
    return _concat(tables).reindex(columns=[*_LIST_KEYS, "group", "gene", "gene_id"])
