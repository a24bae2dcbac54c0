"""What the report holds of all the comparisons together."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from reportgen.analyses.columns import P_KEYS
from reportgen.analyses.comparisons.analysis import Comparison
from reportgen.analyses.comparisons.methods import comparison_methods
from reportgen.document import Column, Export, Section, Table

_OVERLAP_COLUMNS = ["comparison", "other", "in_both", "same_direction", "opposite", "correlation"]


def overview_section(comparisons: Sequence[Comparison]) -> Section:
    """Return the methods and tables of all comparisons and, if there are several, their overlap."""
    blocks, exports = [], [_differential_export(comparisons)]
    if len(comparisons) > 1:
        overlap = overlap_of(comparisons)
        blocks.append(overlap_table(overlap))
        exports.append(Export("comparison_overlap", overlap))
    methods = comparison_methods(comparisons)
    return Section(
        "comparisons", "The comparisons together", [], blocks, methods=methods, exports=exports
    )


def _differential_export(comparisons: Sequence[Comparison]) -> Export:
    tables = [
        comparison.differential.table.assign(comparison=comparison.name).sort_values(
            "log10_p_value", kind="stable"
        )
        for comparison in comparisons
        if comparison.differential
    ]
    columns = [
        "gene",
        "gene_id",
        "log2_fold_change",
        *P_KEYS,
        "statistic",
        "mean_expression",
        "list",
    ]
    data = pd.concat(tables or [pd.DataFrame()], ignore_index=True).reindex(
        columns=["comparison", *columns]
    )
    return Export("differential", data, sheet=(data["list"] != "").to_numpy())


def overlap_of(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """Return a row for each pair of comparisons: the listed genes that they have in common."""
    sides = [_directions(comparison) for comparison in comparisons]
    rows = []
    for (a, in_a), (b, in_b) in combinations(zip(comparisons, sides, strict=True), 2):
        agreement = (in_a * in_b).dropna()
        signed = "changed" not in {*a.lists, *b.lists}
        counts = ((agreement > 0).sum(), (agreement < 0).sum()) if signed else (np.nan, np.nan)
        correlation = np.nan
        if signed and a.differential and b.differential:
            changes = (side.table["log2_fold_change"] for side in (a.differential, b.differential))
            correlation = pd.concat(changes, axis=1).corr().iloc[0, 1]
        rows.append((a.name, b.name, len(agreement), *counts, correlation))
    return pd.DataFrame(rows, columns=_OVERLAP_COLUMNS)


def _directions(comparison: Comparison) -> pd.Series:
    """Return -1 for each gene of the down list and 1 for each other listed gene, by name."""
    signs = np.zeros(len(comparison.genes))
    for direction, listed in comparison.lists.items():
        signs[listed] = -1 if direction == "down" else 1
    return pd.Series(signs, comparison.genes["gene"])[signs != 0]


def overlap_table(overlap: pd.DataFrame) -> Table:
    return Table(
        "comparison-overlap",
        "Listed genes that two comparisons have in common.",
        overlap.sort_values("in_both", ascending=False, kind="stable"),
        (
            Column("comparison", "Comparison"),
            Column("other", "And"),
            Column("in_both", "In both", "integer"),
            Column("same_direction", "Same direction", "integer"),
            Column("opposite", "Opposite", "integer"),
            Column("correlation", "r", "number"),
        ),
        caption="r is the correlation of all genes' log2 fold changes. There is no test, since "
        "comparisons that share samples resemble each other by chance.",
        export="comparison_overlap",
    )
