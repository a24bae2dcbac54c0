"""The genes that the spec names: their numbers in each comparison, and a plot of each by group."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from reportgen.analyses.columns import ADJUSTED_P
from reportgen.analyses.comparisons.analysis import Comparison
from reportgen.analyses.comparisons.wording import change_title
from reportgen.charts.boxes import BoxPanel, box_plots
from reportgen.document import Block, Column, Figure, Paragraph, Rank, Section, Table
from reportgen.parallel import blocks
from reportgen.plan import GenesOfInterest
from reportgen.samples import Samples
from reportgen.study import Prepared
from reportgen.wording import count, listing

_ID = "genes-of-interest"
_PANELS = 8  # in a figure
_MOST_JOINED = 40  # subjects; more lines would hide the dots


def genes_of_interest_section(
    wanted: GenesOfInterest, comparisons: Sequence[Comparison], plots: Sequence[Figure] = ()
) -> Section:
    genes = list(wanted.rows)
    content: list[Block] = [*map(Paragraph, wanted.remarks.notes), *plots]
    findings = [_finding(genes, comparison) for comparison in comparisons]
    if not genes:
        findings = ["None of the genes of interest was analysed."]
    return Section(
        id=_ID,
        title="Genes of interest",
        findings=findings or [f"{count(len(genes), 'gene')} of interest could be analysed."],
        blocks=[*content, *_numbers(genes, comparisons)],
        cautions=wanted.remarks.cautions,
        headline={"analysed": genes},
        in_brief=2,
    )


def gene_plots(
    wanted: GenesOfInterest, prepared: Prepared, samples: Samples, groups: Mapping[str, pd.Series]
) -> Iterator[Figure]:
    """Yield the genes by each way of grouping the samples. Only the first figure is printed."""
    subjects = None
    if samples.subjects is not None and samples.subjects.nunique() <= _MOST_JOINED:
        subjects = pd.factorize(samples.subjects)[0]
    pieces = blocks(len(wanted.rows), _PANELS)
    for i, (title, column) in enumerate(groups.items()):
        # Lines would only clutter subjects that stay within one group.
        joined = subjects is not None and column.groupby(subjects).nunique().max() > 1
        panels = [
            BoxPanel(
                gene,
                prepared.values[row],
                column,
                subjects=subjects if joined else None,
                names=prepared.sample_names,
            )
            for gene, row in wanted.rows.items()
        ]
        caption = f"A dot is a sample ({prepared.unit}), and a black line the median"
        caption += "; a box spans the middle half." if column.value_counts().max() >= 5 else "."
        caption += " Grey lines join the samples of one subject." * bool(joined)
        for j, piece in enumerate(pieces):
            yield Figure(
                f"{_ID}-{i * len(pieces) + j + 1}",
                f"Genes of interest: {title[0].lower()}{title[1:]}.",
                caption,
                box_plots(panels[piece]),
                Rank.DETAIL if i or j else Rank.KEY,
            )


def _finding(genes: list[str], comparison: Comparison) -> str:
    clauses, rest = [], genes
    for direction, rows in comparison.lists.items():
        listed = set(comparison.genes["gene"].iloc[rows])
        if found := [gene for gene in genes if gene in listed]:
            clauses.append(f"{_subject(found)} {comparison.describe(direction)}")
            rest = [gene for gene in rest if gene not in listed]
    text = "; ".join(clauses) + comparison.qualifier * bool(clauses)
    if rest:
        text += f"{'. ' * bool(clauses)}{_subject(rest)} not among the genes listed"
    return f"{comparison.name}: {text}."


def _subject(genes: list[str]) -> str:
    return f"{listing(genes)} {'are' if genes[1:] else 'is'}"


def _numbers(genes: list[str], comparisons: Sequence[Comparison]) -> list[Table]:
    tested = [(c, c.statistics) for c in comparisons if c.statistics is not None]
    if not tested:
        return []
    data = pd.concat(
        table[table["gene"].isin(genes)].assign(comparison=c.name) for c, table in tested
    )
    titles = dict.fromkeys(change_title(comparison.design) for comparison, _ in tested)
    columns = [
        Column("gene", "Gene"),
        Column("comparison", "Comparison"),
        Column("log2_fold_change", listing(titles, last="or"), "number"),
        ADJUSTED_P,
        Column("list", "Listed as"),
    ]
    order = np.argsort(pd.Index(genes).get_indexer(data["gene"]), kind="stable")
    title = "The genes of interest in each comparison."
    caption = "p is adjusted over all genes."
    return [Table(f"{_ID}-numbers", title, data.take(order), columns, caption, rank=Rank.KEY)]
