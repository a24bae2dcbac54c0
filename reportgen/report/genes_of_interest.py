"""The genes that the spec names: a plot of each by group, and its place in every section."""

from collections.abc import Iterator, Sequence

import pandas as pd

from reportgen.analyses.comparisons.analysis import Differential
from reportgen.arrays import Ints
from reportgen.charts.boxes import BoxPanel, box_plots
from reportgen.document import Block, Column, Figure, Paragraph, Place, Rank, Section, Table
from reportgen.pipeline import Results
from reportgen.plan import Plan
from reportgen.remarks import Skipped
from reportgen.wording import count, listing, number, p_clause

_ID = "genes-of-interest"
_PANELS_IN_PDF = 12
_SLOPE_BINS = 3


def genes_of_interest_section(plan: Plan, results: Results, others: Sequence[Section]) -> Section:
    rows, remarks = plan.genes_of_interest.rows, plan.genes_of_interest.remarks
    places = pd.DataFrame(
        [(gene, *place) for gene in rows for place in _places_of(gene, others)],
        columns=["gene", "section", "place", "link"],
    )
    blocks: list[Block] = [Paragraph(note) for note in remarks.notes]
    for series, panels in _panels(plan, results).items():
        for start in range(0, len(panels), _PANELS_IN_PDF):
            blocks.append(
                _figure(len(blocks), series, panels[start : start + _PANELS_IN_PDF], start)
            )
    blocks.append(
        Table(
            id="genes-of-interest-places",
            title="Where the genes of interest appear.",
            data=places,
            columns=[
                Column("gene", "Gene"),
                Column("section", "Section"),
                Column("place", "Place", link="link"),
            ],
            html_rows=2000,
            rank=Rank.KEY,
        )
    )
    return Section(
        id=_ID,
        title="Genes of interest",
        findings=_findings(rows, results),
        blocks=blocks,
        cautions=remarks.cautions,
        headline={"analysed": list(rows)},
        places=[Place("Genes of interest", _ID, genes=list(rows))],
    )


def _places_of(gene: str, sections: Sequence[Section]) -> Iterator[tuple[str, str, str]]:
    for section in sections:
        found = [place for place in section.places if gene in place.genes]
        if found:
            title = section.title.partition(":")[0]
            yield title, listing((place.text for place in found), 3), f"#{found[0].anchor}"


def _findings(rows: dict[str, int], results: Results) -> list[str]:
    if not rows:
        return ["None of the genes of interest was analysed."]
    findings = []
    for comparison in results.comparisons:
        listed = {
            direction: [
                gene for gene in rows if gene in set(comparison.genes["gene"].iloc[members])
            ]
            for direction, members in comparison.lists.items()
        }
        clauses = [
            f"{listing(genes)} {'are' if genes[1:] else 'is'} {comparison.describe(direction)}"
            for direction, genes in listed.items()
            if genes
        ]
        text = "; ".join(clauses) or "none of the genes of interest is in its gene lists"
        findings.append(f"{comparison.name}: {text}.")
    return findings or [f"The analysed matrix holds {count(len(rows), 'gene')} of interest."]


def _panels(plan: Plan, results: Results) -> dict[str, list[BoxPanel]]:
    """Return panels by the title of their figure: for each comparison, else by cluster."""
    rows, values = plan.genes_of_interest.rows, plan.prepared.values
    figures = {}
    for comparison in results.comparisons:
        if tested := comparison.differential:
            groups = _groups(tested.design.labels, plan.study.samples.table)
            figures[comparison.name] = [
                BoxPanel(gene, values[row, tested.design.columns], groups, _result(tested, row))
                for gene, row in rows.items()
            ]
    if figures:
        return figures
    if isinstance(results.clusters, Skipped):
        groups = pd.Series(["all samples"] * values.shape[1], dtype="category")
    else:
        groups = results.clusters.cluster.rename("cluster")
    name = "by cluster" if groups.name else "all samples"
    return {name: [BoxPanel(gene, values[row], groups) for gene, row in rows.items()]}


def _groups(labels: pd.Series, table: pd.DataFrame) -> pd.Series:
    """Return the groups of a comparison, or its numeric variable cut into thirds."""
    if isinstance(labels.dtype, pd.CategoricalDtype):
        # Groups that are levels of the sample table keep the colours that they have elsewhere.
        own = table.loc[labels.index, labels.name]
        return own if (own.astype(object) == labels.astype(object)).all() else labels
    bins: Ints = (labels.rank() * _SLOPE_BINS // (len(labels) + 1)).to_numpy(int)
    spans = labels.groupby(bins).agg(lambda part: f"{part.min():.3g} to {part.max():.3g}")
    return pd.Series(pd.Categorical(spans.loc[bins], spans.unique()))


def _result(tested: Differential, row: int) -> str:
    change, p = tested.table[["log2_fold_change", "adjusted_p_value"]].iloc[row]
    what = "slope" if tested.design.kind == "slope" else "log2 FC"
    return f"{what} {number(change)}, {p_clause(p, 'adj. p')}"


def _figure(index: int, series: str, panels: list[BoxPanel], start: int) -> Figure:
    caption = "Dots are samples (log2 expression); boxes span the quartiles around the median."
    if panels[0].subtitle:
        caption += " FC is the fold change; p is the comparison's, adjusted over all genes."
    return Figure(
        id=f"genes-of-interest-{index + 1}",
        title=f"Genes of interest: {series}.",
        caption=caption,
        graphic=box_plots(panels),
        rank=Rank.DETAIL if start else Rank.KEY,
    )
