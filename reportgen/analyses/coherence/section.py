"""What the report says of coherence."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from reportgen.analyses.coherence import findings as text
from reportgen.analyses.coherence.analysis import Coherence
from reportgen.analyses.coherence.charts import (
    MOST_SOURCES,
    correlation_bars,
    index_histograms,
    index_trends,
)
from reportgen.analyses.coherence.term_heatmaps import TermPanel, term_grid, term_heatmap
from reportgen.analyses.coherence.weighted_odds import WEIGHTS, weight_classes
from reportgen.analyses.columns import SOURCE, TERM
from reportgen.arrays import Ints
from reportgen.document import Block, Column, Details, Export, Figure, Rank, Section, Table
from reportgen.stats.redundancy import fold_sets
from reportgen.study import Prepared
from reportgen.wording import listing, number

_PAPER_SHARES = {"GO:BP": 0.30, "GO:MF": 0.30, "GO:CC": 0.46, "KEGG": 0.57}
_MOST_BEST = 500  # terms that are searched for distinct ones, and whose genes are exported
_IN_BARS = 6
_PICTURED = 4  # of the most coherent terms, and again of those featured elsewhere
_NAMED = 12  # genes in a caption
_HOW_TO_READ = (
    "A large pathway can pass with a faint correlation, so look at r. Batches and the mix of cells "
    "also make genes move together. A pathway that fails may still matter: its "
    "genes may pull in opposite directions, or not vary here."
)


def coherence_section(
    coherence: Coherence,
    prepared: Prepared,
    *,
    featured: Sequence[tuple[str, str]] = (),
    designed: bool = False,
) -> Section:
    """Return the section. `featured` holds the (source, term_id) of terms that lead other ones."""
    table = coherence.table
    ranked = table.take(np.lexsort((-table["median_correlation"], table["p_value"])))
    best = table[table["significant"]].nlargest(_MOST_BEST, "median_correlation").index.to_numpy()
    leading = _distinct(coherence, best)
    elsewhere = _featured_rows(coherence, featured, leading[:_PICTURED])
    pictured = [
        [_panel(coherence, prepared, row) for row in rows[:_PICTURED]]
        for rows in (leading, elsewhere)
    ]
    by_source = _by_source(table)
    designed &= not coherence.from_reference
    rough = designed or coherence.profiles.shape[1] < text.FEW_SAMPLES
    listed = table.index.to_numpy() if coherence.options.gene_table == "all" else best
    hidden = ["term", "url", "depth", "coherent", "significant", "strong"]
    return Section(
        id="coherence",
        title="Coherence",
        findings=text.findings(coherence, leading, designed=designed),
        blocks=[
            *_best_terms(coherence, leading, rough),
            *_heatmaps(*pictured),
            Details("coherence-overview", "All gene sets", _overview(coherence, by_source)),
        ],
        how_to_read=_HOW_TO_READ if leading and not rough else "",
        cautions=text.cautions(coherence),
        advice=text.advice(coherence),
        methods=text.methods(coherence),
        exports=[
            Export(
                "coherence",
                ranked.drop(columns=hidden).assign(
                    go_depth=ranked["depth"].where(ranked["depth"] >= 0).astype("Int64")
                ),
                sheet=ranked["significant"].to_numpy(),
            ),
            Export("coherence_genes", _gene_weights(coherence, prepared, listed), sheet=False),
        ],
        headline={
            "correlations_from": "reference" if coherence.from_reference else "study",
            "method": coherence.options.method,
            "terms": len(table),
            "coherent_terms": int(table["coherent"].sum()),
            "significant_terms": int(table["significant"].sum()),
            "strong_terms": int(table["strong"].sum()),
            "coherent_share": dict(zip(by_source["source"], by_source["share"], strict=True)),
        },
    )


def _distinct(coherence: Coherence, rows: Ints) -> list[int]:
    """Return those of `rows`, best first, that do not repeat the genes of a better one."""
    leads = fold_sets(coherence.members[rows].astype(bool))
    return rows[leads == np.arange(len(rows))].tolist()


def _featured_rows(
    coherence: Coherence, featured: Sequence[tuple[str, str]], shown: list[int]
) -> list[int]:
    keys = coherence.index_by_term.index
    rows = keys.get_indexer(list(dict.fromkeys(featured))).tolist() if featured else []
    return [row for row in rows if row >= 0 and row not in shown]


def _by_source(table: pd.DataFrame) -> pd.DataFrame:
    summary = table.groupby("source", sort=False).agg(
        terms=("coherent", "size"),
        coherent=("coherent", "sum"),
        share=("coherent", "mean"),
        significant=("significant", "sum"),
    )
    return summary.assign(
        paper=summary.index.str.upper().map(_PAPER_SHARES).astype(float)
    ).reset_index()


def _overview(coherence: Coherence, by_source: pd.DataFrame) -> list[Block]:
    table = coherence.table
    capped = f" The {MOST_SOURCES} largest sources are shown." * (len(by_source) > MOST_SOURCES)
    in_paper = bool(by_source["paper"].notna().any())
    paper = (
        "Montaner et al. (2009) pooled 3,034 human arrays of many tissues, matched random sets by "
        "size alone, and took the terms of 2006 from 2 genes up. The shares here rest on "
        f"{text.origin(coherence)}, in which only what varies among them can be coherent."
    )
    in_go = bool((table["depth"] >= 0).any())
    return [
        Figure(
            "coherence-by-source",
            "The coherence index of the terms of each source.",
            f"A term's index is the percentage of sets of {text.random_genes(coherence)} that "
            "correlate less. Bars give the percentage of terms, and chance would fill each to the "
            "dashed line. The dark bar holds "
            f"the terms above 95.{capped}",
            index_histograms(table),
        ),
        Table(
            "coherence-sources",
            "Coherent terms by source.",
            by_source,
            [
                SOURCE,
                Column("terms", "Terms", "integer"),
                Column("significant", "After correction", "integer"),
                Column("share", "Index above 95", "percent"),
                *[Column("paper", "In Montaner et al.", "percent")] * in_paper,
            ],
            paper * in_paper,
        ),
        Figure(
            "coherence-trends",
            f"The index against each term's {'size, depth and' if in_go else 'size and'} spread.",
            "Dots are the medians of groups of like terms, and lines span their quartiles."
            + " Depth is the longest path to the root of GO." * in_go,
            index_trends(table),
        ),
    ]


def _best_terms(coherence: Coherence, leading: list[int], rough: bool) -> list[Block]:
    if not leading:
        return []
    data = coherence.table.loc[leading]
    repeats = "A pathway that largely repeats the genes of a tighter one is left out."
    figure = Figure(
        "coherent-terms",
        "The pathways whose genes correlate most.",
        "A bar ends at the median correlation (r) between a pathway's genes, and starts at that of "
        f"{text.random_genes(coherence)}. {repeats}",
        correlation_bars(data.head(_IN_BARS)),
        Rank.EVIDENCE if rough else Rank.KEY,
    )
    columns = [
        TERM,
        SOURCE,
        Column("size", "Genes", "integer"),
        Column("median_correlation", "Median r", "number"),
        Column("random_median_correlation", "By chance", "number"),
        Column("adjusted_p_value", "Adjusted p", "p"),
    ]
    caption = (
        f"In order of r, among those that pass correction. {repeats} With "
        f"{coherence.options.random_sets:,} random sets, many tie at the smallest p."
    )
    title = "The most coherent terms."
    return [figure, Table("coherence-terms", title, data, columns, caption)]


def _panel(coherence: Coherence, prepared: Prepared, row: int) -> TermPanel:
    term = coherence.table.loc[row]
    entries = slice(*coherence.members.indptr[row : row + 2])
    order = np.argsort(-coherence.members.data[entries], kind="stable")
    genes = coherence.members.indices[entries][order]
    return TermPanel(
        title=term["term_name"],
        subtitle=f"{term['size']:,} genes, r {number(term['median_correlation'])}, "
        f"index {number(term['coherence_index'], 1)}",
        anchor=f"coherence-term-{row + 1}",
        genes=prepared.genes["gene"].take(genes).tolist(),
        to_term=coherence.members.data[entries][order],
        correlations=coherence.correlations(genes),
    )


def _heatmaps(best: list[TermPanel], others: list[TermPanel]) -> list[Block]:
    if not (panels := [*best, *others]):
        return []
    kinds = ["the most coherent terms"] * bool(best)
    kinds += ["terms that lead modules or classes"] * bool(others)
    which = ", and below them ".join(kinds)
    grid = Figure(
        "coherence-heatmaps",
        f"Inside {which}.",
        "Each square shows the correlation of every pair of a term's genes, in order of their "
        "median correlation with the others. Where that is positive a gene belongs to the core, "
        "and where negative it is anticorrelated. Large terms are averaged down to fit.",
        term_grid([row for row in (best, others) if row]),
    )
    return [grid, *map(_term_details, panels)]


def _term_details(panel: TermPanel) -> Details:
    genes = np.array(panel.genes, object)
    core, against = genes[panel.to_term > 0], genes[panel.to_term < 0][::-1]
    caption = " ".join(
        f"{name} ({len(members):,}): {'led by ' * (len(members) > _NAMED)}"
        f"{listing(members[:_NAMED], _NAMED)}."
        if len(members)
        else f"{name}: none."
        for name, members in (("Core genes", core), ("Anticorrelated genes", against))
    )
    figure = Figure(
        f"{panel.anchor}-heatmap",
        f"Correlations within {panel.title}.",
        caption,
        term_heatmap(panel),
        rank=Rank.DETAIL,
    )
    return Details(panel.anchor, f"{panel.title}: {panel.subtitle}", [figure])


def _gene_weights(coherence: Coherence, prepared: Prepared, rows: Ints) -> pd.DataFrame:
    members = coherence.members[rows]
    terms = coherence.table[["source", "term_id"]].astype("category")
    terms = terms.take(np.repeat(rows, np.diff(members.indptr))).reset_index(drop=True)
    return terms.assign(
        gene=pd.Categorical.from_codes(members.indices, prepared.genes["gene"]),
        correlation=members.data.round(4),
        weight=WEIGHTS[weight_classes(members.data)],
    )
