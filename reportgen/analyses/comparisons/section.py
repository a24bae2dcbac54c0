"""What the report shows of a comparison's genes."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from reportgen.analyses.columns import (
    ADJUSTED_P,
    P_VALUE,
)
from reportgen.analyses.comparisons.analysis import Comparison, Differential
from reportgen.analyses.comparisons.design import Design
from reportgen.analyses.comparisons.volcano import volcano
from reportgen.arrays import Ints
from reportgen.charts.colors import ACCENT, DOWN, UP
from reportgen.charts.heatmap import heatmap, z_scores
from reportgen.document import Column, Figure, Table
from reportgen.samples import Samples
from reportgen.study import Prepared
from reportgen.wording import count, listing

COLORS = {"up": UP, "down": DOWN, "changed": ACCENT}
_OVERLAP_COLUMNS = ["comparison", "other", "in_both", "same_direction", "opposite", "correlation"]
_HEATMAP_GENES = 24


def describe_design(design: Design) -> str:
    """Return what is compared, such as "T (33 samples) with B (95 samples) by lineage"."""
    if design.kind == "slope":
        text = f"{count(len(design.columns), 'sample')} along {design.variable}"
    else:
        sizes = design.labels.value_counts(sort=False)
        groups = [f"{group} ({count(n, 'sample')})" for group, n in sizes.items()]
        text = " with ".join(groups[::-1]) if design.kind == "two groups" else listing(groups, 6)
        text += f" by {design.variable}"
    if where := design.options.where:
        kept = (f"{name} is {listing(levels, last='or')}" for name, levels in where.items())
        text += f", where {listing(kept)}"
    if design.paired:
        n_blocks = design.model.n_blocks
        noun = "pair" if len(design.model.blocks) == 2 * n_blocks else "set"
        text += f", as {count(n_blocks, noun)} matched on {design.subject}"
    return text + (f", allowing for {listing(design.covariates)}" if design.covariates else "")


def describe_cuts(design: Design) -> str:
    """Return the rule that chose the lists."""
    options = design.options
    if options.top:
        side = "" if design.kind == "several groups" else " in each direction"
        return f"the {options.top:,} smallest p-values{side}"
    rule = f"adjusted p ≤ {options.fdr:g}"
    if options.min_fold_change == 1:
        return rule
    span = {
        "two groups": "",
        "several groups": " from the lowest group to the highest",
        "slope": f" over the range of {design.variable}",
    }[design.kind]
    return f"{rule} and a change of at least {options.min_fold_change:g}-fold{span}"


def volcano_figure(
    comparison: Comparison, differential: Differential, anchor: str, in_pdf: bool
) -> Figure:
    design = differential.design
    if design.kind == "two groups":
        x_title = f"log2 fold change, {design.groups[1]} over {design.groups[0]}"
    elif design.kind == "slope":
        x_title = f"log2 fold change per unit of {design.variable}"
    else:
        x_title = "log2 fold change, highest group over lowest"
    test = "F" if design.kind == "several groups" else "t"
    names = {"up": "Red", "down": "Blue", "changed": "Blue"}
    key = "".join(
        f"{names[direction]}: {comparison.describe(direction)}. "
        for direction, listed in comparison.lists.items()
        if len(listed)
    )
    return Figure(
        f"{anchor}-volcano",
        f"{comparison.name}: the size and the significance of each gene's change.",
        f"Each dot is a gene; p is from the moderated {test} test. {key}Grey: in no list.",
        volcano(
            differential.table,
            {side: COLORS[side] for side in comparison.lists},
            x_title,
            _decimals(differential),
        ),
        in_pdf,
    )


def heatmap_figures(
    comparison: Comparison, prepared: Prepared, samples: Samples, anchor: str, in_pdf: bool
) -> list[Figure]:
    """Return the heatmap of the top genes, if the matrix has any of them."""
    design, rows = comparison.design, _top_rows(comparison)
    caption = "Colour is each gene's distance from its own mean, in standard deviations."
    if comparison.differential and not len(rows):
        rows = (
            comparison.differential.table["log10_p_value"]
            .nsmallest(_HEATMAP_GENES)
            .dropna()
            .index.to_numpy()
        )
        in_pdf = False
        caption += (
            " None of these genes is in a list: the best of thousands differ by chance alone."
        )
    if not len(rows):
        return []
    if design:
        columns = design.columns[np.argsort(_sort_keys(design), kind="stable")]
        shown = [design.variable, *design.covariates[:3]]
        if design.covariates or design.paired:
            caption += " Values are as measured, before allowing for anything."
    else:
        columns, shown = np.arange(len(samples.names)), list(samples.variables[:3])
    values = prepared.values[np.ix_(rows, columns)]
    graphic = heatmap(
        z_scores(values),
        key_title="z-score",
        row_labels=list(prepared.genes["gene"].iloc[rows]),
        column_labels=[samples.names[column] for column in columns],
        tracks=samples.table[shown].iloc[columns],
        max_height=10.0 * _HEATMAP_GENES,
    )
    title = f"{comparison.name}: the top {count(len(rows), 'gene')}, sample by sample."
    return [Figure(f"{anchor}-heatmap", title, caption, graphic, in_pdf)]


def _top_rows(comparison: Comparison) -> Ints:
    """Return the matrix rows of the best genes, taken from each list in turn."""
    lists = [comparison.matrix_rows[listed] for listed in comparison.lists.values()]
    lists = [np.empty(0, int), *(rows[rows >= 0] for rows in lists)]
    places = np.concatenate([np.arange(len(rows)) for rows in lists])
    return np.concatenate(lists)[np.sort(np.argsort(places, kind="stable")[:_HEATMAP_GENES])]


def _sort_keys(design: Design) -> np.ndarray:
    labels = design.labels if design.kind == "slope" else design.labels.cat.codes
    return labels.to_numpy()


def gene_table(name: str, differential: Differential, anchor: str, rows: int) -> Table:
    table = differential.table
    order = np.lexsort((table["log10_p_value"], table["list"] == ""))
    return Table(
        f"{anchor}-gene-table",
        f"{name}: genes, those in a list first.",
        table.take(order),
        (
            Column("gene", "Gene"),
            Column("list", "List"),
            Column(
                "log2_fold_change",
                "log2 fold change",
                "number",
                _decimals(differential),
            ),
            Column("mean_expression", "Mean, log2", "number", 1),
            P_VALUE,
            ADJUSTED_P,
        ),
        export="differential",
        html_rows=rows,
    )


def _decimals(differential: Differential) -> int:
    """Return enough decimals for the fold changes: a slope per day or per cell is tiny."""
    largest = np.fmax.reduce(differential.table["log2_fold_change"].abs().to_numpy(), initial=1e-10)
    return max(2, 2 - math.floor(math.log10(largest)))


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
        pdf_rows=6,
    )
