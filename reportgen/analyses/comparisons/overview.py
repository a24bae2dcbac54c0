"""What the report holds of all the comparisons together."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from reportgen.analyses.columns import P_KEYS
from reportgen.analyses.comparisons.analysis import Comparison
from reportgen.analyses.comparisons.findings import led_by
from reportgen.analyses.comparisons.methods import comparison_methods
from reportgen.analyses.comparisons.wording import is_slope
from reportgen.charts.colors import DIVERGING, Ramp
from reportgen.charts.heatmap import heatmap
from reportgen.document import Block, Column, Export, Figure, Paragraph, Rank, Section, Table
from reportgen.samples import Samples
from reportgen.wording import count, quoted

_HEATMAP_GENES = 36
_OF_INTERACTIONS = (
    "In an interaction, higher means that a gene rises more or falls less in one group than in the "
    "other, not that it is more abundant."
)
_GENE_COLUMNS = [
    *("comparison", "gene", "gene_id", "log2_fold_change", *P_KEYS),
    *("statistic", "mean_expression", "list", "only_in", "trajectory"),
]
_OVERLAP_COLUMNS = ["comparison", "other", "in_both", "same_direction", "opposite", "correlation"]


def overview_section(comparisons: Sequence[Comparison]) -> Section:
    """Return the methods and tables of all comparisons and, if there are several, their overlap."""
    exports = [_differential_export(comparisons)]
    findings: list[str] = []
    blocks: list[Block] = []
    if len(comparisons) > 1:
        overlap = overlap_of(comparisons)
        exports.append(Export("comparison_overlap", overlap))
        overlap = _most_telling_first(comparisons, overlap)
        findings = _findings(comparisons, overlap)
        blocks = [overlap_table(overlap), *_shared_heatmap(comparisons)] if findings else []
        if findings and any(map(_is_interaction, comparisons)):
            blocks.append(Paragraph(_OF_INTERACTIONS, "note"))
    methods = comparison_methods(comparisons)
    return Section("comparisons", "In common", findings, blocks, methods=methods, exports=exports)


def design_record(comparisons: Sequence[Comparison], samples: Samples | None) -> dict[str, Any]:
    """Return `design` of `results.json`."""
    subjects = samples.subjects if samples else None
    return {
        "subject": None if subjects is None else str(subjects.name),
        "comparisons": [_record(comparison) for comparison in comparisons],
    }


def _record(comparison: Comparison) -> dict[str, Any]:
    if not comparison.differential:
        kind = "lists" if comparison.statistics is None else "results"
        return {"name": comparison.name, "kind": kind, "covariates": []}
    design = comparison.differential.design
    model = design.model
    return {
        "name": comparison.name,
        "kind": design.kind,
        "covariates": list(design.covariates),
        "confounded_with": list(design.inseparable),
        "subject_correlation": None if model.subjects is None else round(model.correlation, 4),
        "precision_weights": model.weights is not None,
        "like_the_other_group": list(comparison.differential.lookalikes),
    }


def _differential_export(comparisons: Sequence[Comparison]) -> Export:
    tables = [
        comparison.statistics.assign(comparison=comparison.name).sort_values(
            "log10_p_value", kind="stable"
        )
        for comparison in comparisons
        if comparison.statistics is not None
    ]
    data = pd.concat(tables or [pd.DataFrame()], ignore_index=True).reindex(columns=_GENE_COLUMNS)
    return Export("differential", data, sheet=(data["list"] != "").to_numpy())


def _findings(comparisons: Sequence[Comparison], overlap: pd.DataFrame) -> list[str]:
    """Tell of the two that share most, and of the genes in all; nothing unless two have genes."""
    listed = {c: genes for c in comparisons if len(genes := _directions(c))}
    if len(listed) < 2:
        return []
    if not overlap["in_both"].any():
        return ["No gene changes in more than one comparison."]
    best = overlap.iloc[0]
    first, second = [*combinations(comparisons, 2)][overlap.index[0]]
    is_most = len(listed) > 2 and bool(best["in_both"] == overlap["in_both"].max())
    text = (
        f"{quoted(first.name)} ({count(len(listed[first]), 'changed gene')}) and "
        f"{quoted(second.name)} ({len(listed[second]):,}) share {count(best['in_both'], 'gene')}"
        f"{', the most of any two' * is_most}{_agreement(best)}"
    )
    common = pd.Index(first.genes["gene"]).intersection(pd.Index(second.genes["gene"]))
    chance = np.prod([common.isin(listed[c].index).sum() for c in (first, second)]) / len(common)
    text += (
        f". Unrelated lists would share {f'about {chance:,.0f}' if chance >= 1 else 'none or one'}"
    )
    if first.design and second.design and {*first.design.columns} & {*second.design.columns}:
        text += ", and using some of the same samples can add to that"
    findings = [f"{text}.{_by_absence({c: listed[c] for c in (first, second)})}"]
    counts = _times_listed(comparisons)
    if len(listed) > 2 and len(everywhere := counts.index[counts == len(listed)]):
        findings.append(
            f"{count(len(everywhere), 'gene changes', 'genes change')} in all {len(listed)} "
            f"comparisons{' that find any' * (len(listed) < len(comparisons))}"
            f"{led_by(_with_sides(everywhere, listed))}.{_by_absence(listed)}"
        )
    return findings


def _most_telling_first(comparisons: Sequence[Comparison], overlap: pd.DataFrame) -> pd.DataFrame:
    """What an interaction shares with anything, or one factor with another, says little."""
    asked = [(c.design.kind, c.design.variable) if c.design else () for c in comparisons]
    plain = [not _is_interaction(c) for c in comparisons]
    alike = [plain[a] and asked[a] == asked[b] for a, b in combinations(range(len(asked)), 2)]
    return overlap.take(np.lexsort((-overlap["in_both"], -overlap["in_both"] * alike)))


def _by_absence(listed: dict[Comparison, pd.Series]) -> str:
    """Say how many of the genes that all these list are, in any, seen in one group only."""
    tables = [c.statistics for c in listed if c.statistics is not None]
    alone = {gene for table in tables for gene in table["gene"][table["only_in"] != ""]}
    if not (n := len(alone.intersection(*(genes.index for genes in listed.values())))):
        return ""
    some = count(n, "rests", "rest")
    return f" Of the shared genes, {some} on absence from a group, which may be technical."


def _with_sides(genes: pd.Index, listed: dict[Comparison, pd.Series]) -> pd.Index:
    """Say of each gene which way it goes."""
    if not all(_is_signed(c) and not _is_interaction(c) for c in listed):
        return genes
    signs = pd.concat(listed.values(), axis=1).loc[genes].mean(axis=1)
    return pd.Index(
        genes + signs.map({1: " (higher)", -1: " (lower)"}).fillna(" (direction varies)").to_numpy()
    )


def _agreement(pair: pd.Series) -> str:
    same, opposite = pair["same_direction"], pair["opposite"]
    if np.isnan(opposite):
        return ""
    if same and opposite:
        return f": {same:,.0f} in the same direction and {opposite:,.0f} in opposite directions"
    way = "the same direction" if same else "opposite directions"
    return f", {'all ' * int(same + opposite > 1)}in {way}"


def _times_listed(comparisons: Sequence[Comparison]) -> pd.Series:
    """Return in how many comparisons each gene is listed: the most often and highest first."""
    places = pd.concat(
        pd.Series(np.arange(len(rows)) / len(rows), comparison.genes["gene"].array[rows])
        for comparison in comparisons
        for rows in comparison.lists.values()
        if len(rows)
    )
    genes = places.groupby(level=0).agg(["size", "mean"])
    return genes.sort_values(["size", "mean"], ascending=[False, True], kind="stable")["size"]


def _shared_heatmap(comparisons: Sequence[Comparison]) -> list[Figure]:
    """Return the changes of the genes most often listed, where comparisons give fold changes."""
    alike = [c for c in comparisons if _is_signed(c) and not (c.in_sds or is_slope(c.design))]
    tables = {c.name: c.statistics for c in alike if c.statistics is not None}
    if len(tables) < 2 or not any(len(rows) for c in alike for rows in c.lists.values()):
        return []
    counts = _times_listed(alike)
    changes = pd.DataFrame(
        {name: table.set_index("gene")["log2_fold_change"] for name, table in tables.items()}
    ).reindex(counts.index[counts > 1])
    # A gene that is seen in one group only has no fold change to draw.
    changes = changes[changes.count(axis=1) > 1].head(_HEATMAP_GENES)
    if changes.empty:
        return []
    changes = changes.sort_values(list(tables), ascending=False)
    reach = np.ceil(np.nanquantile(changes.abs(), 0.9))
    graphic = heatmap(
        changes.to_numpy().T,
        key_title="log2 fold change",
        ramp=Ramp(DIVERGING, -reach, reach),
        row_labels=list(tables),
        column_labels=list(changes.index),
        label_width=290,
    )
    several = len(tables) > 2
    caption = f"Red is higher and blue lower{', whether significant or not' * several}."
    if any(table["only_in"].any() for table in tables.values()):
        caption += " Genes that are mostly seen in one group only are left out."
    caption += " Grey cells have no fold change." * bool(changes.isna().any(axis=None))
    title = f"Genes that change in {'the most' if several else 'both'} comparisons."
    return [Figure("comparison-shared", title, caption, graphic)]


def _is_interaction(comparison: Comparison) -> bool:
    return comparison.design is not None and comparison.design.kind == "interaction"


def _is_signed(comparison: Comparison) -> bool:
    return "changed" not in comparison.lists


def overlap_of(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """Return a row for each pair of comparisons: the listed genes that they have in common."""
    sides = [_directions(comparison) for comparison in comparisons]
    rows = []
    for (a, in_a), (b, in_b) in combinations(zip(comparisons, sides, strict=True), 2):
        agreement = (in_a * in_b).dropna()
        signed = _is_signed(a) and _is_signed(b)
        counts = ((agreement > 0).sum(), (agreement < 0).sum()) if signed else (np.nan, np.nan)
        correlation = np.nan
        if signed and a.statistics is not None and b.statistics is not None:
            tables = (a.statistics, b.statistics)
            changes = (table.set_index("gene")["log2_fold_change"] for table in tables)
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
    columns = (
        Column("comparison", "Comparison"),
        Column("other", "And"),
        Column("in_both", "In both", "integer"),
        Column("same_direction", "Same direction", "integer"),
        Column("opposite", "Opposite", "integer"),
        Column("correlation", "r", "number"),
    )
    caption = "r is the correlation of all genes' log2 fold changes. " * bool(
        overlap["correlation"].count()
    )
    return Table(
        "comparison-overlap",
        "Changed genes that two comparisons have in common.",
        overlap,
        [column for column in columns if overlap[column.key].count()],
        f"{caption}There is no test, since comparisons that share samples can resemble each other "
        "by chance.",
        rank=Rank.EVIDENCE if len(overlap) > 1 else Rank.DETAIL,  # the finding tells of one pair
    )
