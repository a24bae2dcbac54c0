"""Which columns of the exported tables the page shows for a gene, term, sample, module or class."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.analyses.columns import ADJUSTED_P, P_VALUE, SOURCE, TERM
from reportgen.document import Column
from reportgen.lookup import Facts, Kind

_MODULE = Column("module", "Module")
_QUALITY = (
    Column("library_size", "Reads", "integer"),
    Column("missing", "Missing", "percent"),
    Column("nearest_sample", "Most like"),
    Column("nearest_correlation", "r with it", "number", 3),
    Column("outlier", "Outlier"),
    Column("near_duplicate", "Near-duplicate"),
    Column("sex_mismatch", "Sex markers disagree"),
)

Tables = Mapping[str, pd.DataFrame]


def gather_facts(tables: Tables, standardised: bool) -> Iterator[Facts]:
    def facts(
        name: str, title: str, about: Kind, *columns: Column, absent: str = ""
    ) -> Iterator[Facts]:
        """Yield a table with those of the columns that it has, if its stage ran."""
        if (table := tables.get(name)) is not None and len(table):
            if "linked_to" in table:
                names = dict(zip(table["term_id"], table["term_name"], strict=True))
                table = table.assign(linked_to=table["linked_to"].map(names))
            flags = [column.key for column in columns if table.dtypes.get(column.key) == "bool"]
            table = table.assign(**{key: np.where(table[key], "yes", "no") for key in flags})
            parts = {"": table}
            if "comparison" in table and name != "classes":
                parts = dict(iter(table.groupby("comparison", sort=False)))
            shown = [
                replace(c, link="", log10=c.log10 * (c.log10 in table))
                for c in columns
                if c.key in table and (c.key == "list" or _is_filled(table[c.key]))
            ]
            yield Facts(title, about, parts, shown, absent)

    change = "Difference, in SD" if standardised else "log2 fold change"
    yield from facts(
        "differential",
        "In each comparison",
        "gene",
        Column("log2_fold_change", change, "number", _decimals(tables.get("differential"))),
        P_VALUE,
        ADJUSTED_P,
        Column("list", "Listed as"),
        Column("only_in", "Seen only in"),
        Column("trajectory", "Course"),
        absent="not tested",
    )
    yield from facts(
        "ranked_enrichment",
        "In each comparison",
        "term",
        Column("verdict", "Verdict"),
        Column("direction", "Direction"),
        Column("class", "Class", "integer"),
        Column("effect", f"Mean {change[0].lower()}{change[1:]}", "number"),
        ADJUSTED_P,
        absent="not tested",
    )
    yield from facts("module_genes", "Its module", "gene", _MODULE, absent="It is in no module.")
    for name in ("cluster_markers", "subgroup_markers"):
        group = name.partition("_")[0]
        columns = (
            Column(group, group.title()),
            Column("log2_difference", "Above the rest by", "number"),
        )
        yield from facts(name, f"A marker of a {group}", "gene", *columns)
    yield from facts(
        "coherence",
        "Do its genes move together?",
        "term",
        Column("median_correlation", "Median correlation", "number"),
        Column("coherence_index", "Coherence index", "number", 0),
        ADJUSTED_P,
        absent="Not tested, as it has too few or too many genes.",
    )
    link = (
        Column("link", "Link"),
        Column("linked_to", "To"),
        Column("shared_genes", "Shared genes", "integer"),
        Column("correlation", "r", "number"),
    )
    in_class = Column("comparison", "Comparison"), Column("class", "Class", "integer")
    yield from facts("classes", "Its classes", "term", *in_class, *link)
    title = "Its terms, and the reason for each link"
    yield from facts("classes", title, "class", TERM, SOURCE, *link, ADJUSTED_P)
    shared = Column("overlap", "Genes in both", "integer"), ADJUSTED_P
    for name, title in (("module_terms", "Its terms"), ("module_drivers", "Possible drivers")):
        yield from facts(name, title, "module", TERM, SOURCE, *shared)
        yield from facts(name, "Modules that are rich in its genes", "term", _MODULE, *shared)
    yield from facts(
        "sample_clusters",
        "Its cluster",
        "sample",
        Column("cluster", "Cluster"),
        Column("subgroup", "Subgroup"),
        Column("position", "Place along the main trend, 0 to 1", "number"),
    )
    yield from facts("sample_quality", "Its quality", "sample", *_QUALITY)


def _decimals(genes: pd.DataFrame | None) -> int:
    """Return enough decimals for every comparison: a slope per day is tiny."""
    if genes is None or genes["log2_fold_change"].isna().all():
        return 2
    largest = genes["log2_fold_change"].abs().groupby(genes["comparison"]).max().min()
    return max(2, 1 - math.floor(math.log10(max(largest, 1e-6))))


def _is_filled(column: pd.Series) -> bool:
    return bool((column.notna() & (column != "")).any())
