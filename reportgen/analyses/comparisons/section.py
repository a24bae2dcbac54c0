"""What the report shows of a comparison's genes."""

import math
from typing import Any

import numpy as np

from reportgen.analyses.columns import (
    ADJUSTED_P,
    P_VALUE,
)
from reportgen.analyses.comparisons.analysis import Comparison, Differential
from reportgen.analyses.comparisons.design import Design
from reportgen.analyses.comparisons.volcano import volcano
from reportgen.analyses.comparisons.wording import describe_cuts, describe_design
from reportgen.arrays import Ints
from reportgen.charts.colors import ACCENT, DOWN, UP
from reportgen.charts.heatmap import heatmap, z_scores
from reportgen.document import (
    Block,
    Column,
    Details,
    Figure,
    Paragraph,
    Place,
    Rank,
    Section,
    Table,
)
from reportgen.samples import Samples
from reportgen.study import Prepared
from reportgen.wording import count, listing

COLORS = {"up": UP, "down": DOWN, "changed": ACCENT}
_HEATMAP_GENES = 24
_HTML_ROWS = 150
_FEW_DF = 10


def genes_section(
    comparison: Comparison, prepared: Prepared, samples: Samples, anchor: str
) -> Section:
    """Return what a comparison's section says of its genes."""
    places = [
        Place(
            f"{comparison.name}: {comparison.describe(direction)}",
            anchor,
            genes=list(comparison.genes["gene"].iloc[listed]),
        )
        for direction, listed in comparison.lists.items()
        if len(listed)
    ]
    return Section(
        id=anchor,
        title=comparison.name,
        findings=[_gene_finding(comparison)],
        blocks=_gene_blocks(comparison, prepared, samples, anchor),
        cautions=comparison.remarks.cautions,
        advice=comparison.remarks.advice,
        places=places,
    )


def gene_headline(comparison: Comparison) -> dict[str, Any]:
    """Return a comparison's figures on genes, for `results.json`."""
    figures: dict[str, Any] = {"name": comparison.name}
    figures |= {f"{side}_genes": len(listed) for side, listed in comparison.lists.items()}
    if design := comparison.design:
        figures["samples"] = len(design.columns)
        figures["pairs"] = design.model.n_blocks if design.paired else 0
    return figures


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


def _gene_blocks(
    comparison: Comparison, prepared: Prepared, samples: Samples, anchor: str
) -> list[Block]:
    differential = comparison.differential
    notes = " ".join(comparison.remarks.notes)
    blocks: list[Block] = []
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
        blocks.append(volcano_figure(comparison, differential, anchor))
    blocks += heatmap_figures(comparison, prepared, samples, anchor)
    if differential:
        table_of_genes = gene_table(comparison.name, differential, anchor, _HTML_ROWS)
        blocks.append(Details(f"{anchor}-genes", "The genes", [table_of_genes]))
    return blocks


def volcano_figure(comparison: Comparison, differential: Differential, anchor: str) -> Figure:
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
        Rank.KEY,
    )


def heatmap_figures(
    comparison: Comparison, prepared: Prepared, samples: Samples, anchor: str
) -> list[Figure]:
    """Return the heatmap of the top genes, if the matrix has any of them."""
    design, rows = comparison.design, _top_rows(comparison)
    rank = Rank.EVIDENCE if design else Rank.DETAIL
    caption = "Colour is each gene's distance from its own mean, in standard deviations."
    if comparison.differential and not len(rows):
        rows = (
            comparison.differential.table["log10_p_value"]
            .nsmallest(_HEATMAP_GENES)
            .dropna()
            .index.to_numpy()
        )
        rank = Rank.DETAIL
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
    return [Figure(f"{anchor}-heatmap", title, caption, graphic, rank)]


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
