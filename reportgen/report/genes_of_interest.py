"""The genes that the spec names: their numbers in each comparison, and a plot of each by group."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from reportgen.analyses.comparisons.analysis import Comparison
from reportgen.analyses.comparisons.section import FALSE_DISCOVERY_RATE, change_words
from reportgen.analyses.comparisons.wording import change_title, describe_where, is_slope
from reportgen.charts.boxes import BoxPanel, box_plots
from reportgen.document import Block, Column, Figure, Paragraph, Rank, Section, Table
from reportgen.parallel import blocks
from reportgen.plan import GenesOfInterest
from reportgen.samples import Samples
from reportgen.study import Prepared
from reportgen.wording import count, listing, number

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
    table, names = comparison.statistics, comparison.genes["gene"].to_numpy(object)
    clauses, rest = [], genes
    for direction, rows in comparison.lists.items():
        listed = set(names[rows])
        if found := [gene for gene in genes if gene in listed]:
            clauses.append(
                f"{_subject(_with_sizes(found, comparison))} {comparison.describe(direction)}"
            )
            rest = [gene for gene in rest if gene not in listed]
    sentences = ["; ".join(clauses) + comparison.qualifier] if clauses else []
    if table is None:
        sentences += [f"{_subject(rest)} in no list"] * bool(rest)
    else:
        withheld = comparison.differential and comparison.differential.withheld
        passed = set() if withheld else set(names[table["significant"].to_numpy()])
        tested = set(names[table["adjusted_p_value"].notna().to_numpy()])
        if slight := [gene for gene in rest if gene in passed]:
            sentences.append(
                f"{_subject(_with_sizes(slight, comparison))} significant, but short of the cut-off"
            )
        if unclear := [gene for gene in rest if gene in tested and gene not in passed]:
            sentences.append(f"No clear change is seen in {listing(unclear, last='or')}")
        if untested := [gene for gene in rest if gene not in tested]:
            sentences.append(f"{listing(untested)} could not be tested")
    where = describe_where(comparison.options) if comparison.options else ""
    return f"{comparison.name}{f' (where {where})' * bool(where)}: {'. '.join(sentences)}."


def _with_sizes(genes: list[str], comparison: Comparison) -> list[str]:
    """Return "CD3D (25-fold)" for each gene that has a fold change."""
    table = comparison.statistics
    if table is None or comparison.in_sds or is_slope(comparison.design):
        return genes
    own = table[table["gene"].isin(genes)].dropna(subset="log2_fold_change")
    folds = dict(
        zip(own["gene"], np.exp2(own["log2_fold_change"].abs().clip(upper=1000)), strict=True)
    )
    return [
        f"{gene} ({number(folds[gene], int(folds[gene] < 10))}-fold)" if gene in folds else gene
        for gene in genes
    ]


def _subject(genes: list[str]) -> str:
    return f"{listing(genes)} {'are' if genes[1:] else 'is'}"


def _numbers(genes: list[str], comparisons: Sequence[Comparison]) -> list[Table]:
    tested = [(c, c.statistics) for c in comparisons if c.statistics is not None]
    if not tested:
        return []
    data = pd.concat(
        table[table["gene"].isin(genes)].assign(comparison=c.name) for c, table in tested
    ).reset_index(drop=True)
    data["change"] = change_words(data)
    titles = dict.fromkeys(change_title(comparison.design) for comparison, _ in tested)
    columns = [
        Column("gene", "Gene"),
        Column("comparison", "Comparison"),
        Column("change", "Change"),
        Column("log2_fold_change", listing(titles, last="or"), "number"),
        FALSE_DISCOVERY_RATE,
    ]
    order = np.argsort(pd.Index(genes).get_indexer(data["gene"]), kind="stable")
    title = "The genes of interest in each comparison."
    caption = "A change is named where the gene passes the cut-offs. p is adjusted over all genes."
    return [Table(f"{_ID}-numbers", title, data.take(order), columns, caption, rank=Rank.KEY)]
