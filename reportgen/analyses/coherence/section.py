"""What the report says of coherence."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from reportgen.analyses.coherence.analysis import Coherence
from reportgen.analyses.coherence.charts import MOST_SOURCES, index_histograms, index_trends
from reportgen.analyses.coherence.findings import cautions, findings, origin
from reportgen.analyses.coherence.term_heatmaps import TermPanel, term_grid, term_heatmap
from reportgen.analyses.coherence.weighted_odds import WEIGHTS, weight_classes
from reportgen.analyses.columns import SOURCE
from reportgen.arrays import Ints
from reportgen.document import (
    Block,
    Column,
    Details,
    Export,
    Figure,
    Heading,
    Paragraph,
    Place,
    Rank,
    Section,
    Table,
)
from reportgen.stats.corrections import CORRECTION_NAMES
from reportgen.stats.redundancy import fold_sets
from reportgen.study import Prepared
from reportgen.wording import count, listing, number

_PAPER_SHARES = {"GO:BP": 0.30, "GO:MF": 0.30, "GO:CC": 0.46, "KEGG": 0.57}
_MOST_FOLDED = 600  # terms searched for distinct ones
_IN_GRID = 4  # of the most coherent terms, and again of those featured elsewhere
_IN_DETAIL = 8  # likewise
_FEW_SAMPLES = 10
_HOW_TO_READ = (
    "The coherence index is the percentage of random gene sets of the same size whose median "
    "correlation is below the term's. A random set scores 50 on average, and above 95 one time in "
    "twenty; a term above 95 is called coherent. The index measures certainty, not strength: a "
    "large term reaches 100 with a faint correlation, so read the median too. Genes also move "
    "together because of batches, tissue composition or their level of expression. A term that is "
    "not coherent may still matter: its genes may pull in opposite directions, or not vary here."
)


def coherence_section(
    coherence: Coherence,
    prepared: Prepared,
    *,
    featured: Sequence[tuple[str, str]] = (),
) -> Section:
    """Return the section. `featured` holds the (source, term_id) of terms that lead other ones."""
    ranked = coherence.table.sort_values(
        ["p_value", "median_correlation"], ascending=[True, False], kind="stable"
    )
    leading = _distinct(coherence, ranked.index[ranked["significant"]].to_numpy())
    elsewhere = _featured_rows(coherence, featured, leading[:_IN_GRID])
    pictured = dict.fromkeys([*leading[:_IN_DETAIL], *elsewhere[:_IN_DETAIL]])
    panels = {row: _panel(coherence, prepared, row) for row in pictured}
    best, others = ([panels[row] for row in rows[:_IN_GRID]] for rows in (leading, elsewhere))
    by_source = _by_source(coherence.table)
    return Section(
        id="coherence",
        title="Coherence",
        findings=findings(coherence, leading),
        blocks=[
            *_overview(coherence, by_source),
            *_best_terms(coherence, ranked, leading, panels),
            *_heatmaps(best, others, list(panels.values())),
        ],
        how_to_read=_HOW_TO_READ,
        cautions=cautions(coherence),
        methods=_methods(coherence),
        exports=[
            Export(
                "coherence",
                ranked.drop(columns=["term", "url", "depth", "coherent", "significant"]).assign(
                    go_depth=ranked["depth"].where(ranked["depth"] >= 0).astype("Int64")
                ),
                sheet=ranked["significant"].to_numpy(),
            ),
            Export("coherence_genes", _gene_weights(coherence, prepared), sheet=False),
        ],
        headline={
            "correlations_from": "reference" if coherence.from_reference else "study",
            "terms": len(ranked),
            "coherent_terms": int(ranked["coherent"].sum()),
            "significant_terms": int(ranked["significant"].sum()),
            "coherent_share": dict(zip(by_source["source"], by_source["share"], strict=True)),
        },
        places=[
            Place(f"Coherence of {panel.title}", panel.anchor, panel.genes, [panel.title])
            for panel in panels.values()
        ],
    )


def _distinct(coherence: Coherence, rows: Ints) -> list[int]:
    """Return those of `rows`, best first, that do not repeat the genes of a better one."""
    rows = rows[:_MOST_FOLDED]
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
    table, sources = coherence.table, coherence.sources
    capped = f" The {MOST_SOURCES} largest sources are shown." * (len(by_source) > MOST_SOURCES)
    in_paper = bool(by_source["paper"].notna().any())
    in_go = bool((table["depth"] >= 0).any())
    depth = (
        " Depth is the longest path to the root of GO; that panel gives medians and quartiles."
    ) * in_go
    blocks: list[Block] = [
        Figure(
            "coherence-by-source",
            "The coherence index of the terms of each source.",
            "Random gene sets would fill every bar to the dashed line. The dark bar holds the "
            f"coherent terms, those with an index above 95.{capped}",
            index_histograms(table, sources),
        ),
        Table(
            "coherence-sources",
            "Coherent terms by source.",
            by_source,
            [
                SOURCE,
                Column("terms", "Terms", "integer"),
                Column("coherent", "Coherent", "integer"),
                Column("share", "Share", "percent"),
                Column("significant", "After correction", "integer"),
                *[Column("paper", "Share in the paper", "percent")] * in_paper,
            ],
            "Montaner et al. (2009) found 57% of KEGG pathways coherent, and 30%, 30% and 46% of "
            "GO's processes, functions and components. They pooled 3,034 human arrays of many "
            "tissues, and took the terms of 2006 from 2 genes up. The shares here rest on "
            f"{origin(coherence)}, in which only what varies among them can be coherent, and on "
            f"other terms, of {table['size'].min():,} to {count(table['size'].max(), 'gene')}.",
        ),
        Figure(
            "coherence-trends",
            f"The index against each term's {'size, depth and' if in_go else 'size and'} spread.",
            "A pale dot is a term, the solid line a running median and the dashed line an index "
            f"of 95.{depth} A coherent term with a high SD has a core, and genes that do not "
            "follow it.",
            index_trends(table, sources),
        ),
    ]
    if coherence.profiles.shape[1] < _FEW_SAMPLES:
        note = (
            f"Correlations over {origin(coherence)} are rough, and mostly reflect the largest "
            "differences among them. The index allows for that, but says little about other "
            "conditions. A larger matrix can be given as `coherence.reference`."
        )
        blocks.insert(0, Paragraph(note, "note"))
    return blocks


def _best_terms(
    coherence: Coherence, ranked: pd.DataFrame, leading: list[int], panels: dict[int, TermPanel]
) -> list[Block]:
    if not leading:
        return []
    data = ranked.loc[leading]
    data["link"] = [
        f"#{panels[row].anchor}" if row in panels else url for row, url in data["url"].items()
    ]
    columns = [
        Column("term_name", "Term", link="link"),
        SOURCE,
        Column("size", "Genes", "integer"),
        Column("median_correlation", "Median r", "number"),
        Column("sd_correlation", "SD", "number"),
        Column("coherence_index", "Index", "number", decimals=1),
        Column("adjusted_p_value", "Adjusted p", "p"),
    ]
    caption = (
        "In order of p, then of the median Pearson correlation (r) between their genes. A term "
        "that largely repeats the genes of one above it is left out. "
        f"With {coherence.options.random_sets:,} random sets, the best terms tie at the smallest p."
    )
    return [
        Heading("Terms that behave as a unit", "coherent-terms"),
        Table(
            "coherence-terms",
            "The most coherent terms.",
            data,
            columns,
            caption,
            "coherence",
        ),
    ]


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


def _heatmaps(
    best: list[TermPanel], others: list[TermPanel], panels: list[TermPanel]
) -> list[Block]:
    if not panels:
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
        f"{name} ({len(members):,}), strongest first: {listing(members, most=25)}."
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


def _gene_weights(coherence: Coherence, prepared: Prepared) -> pd.DataFrame:
    members = coherence.members
    rows = np.repeat(np.arange(members.shape[0]), np.diff(members.indptr))
    terms = coherence.table[["source", "term_id"]].astype("category").take(rows)
    return terms.reset_index(drop=True).assign(
        gene=pd.Categorical.from_codes(members.indices, prepared.genes["gene"]),
        correlation=members.data.astype(np.float32),
        weight=WEIGHTS[weight_classes(members.data)],
    )


def _methods(coherence: Coherence) -> str:
    options = coherence.options
    correction = CORRECTION_NAMES[options.correction]
    if options.correction == "BH":
        correction = "Benjamini and Hochberg 1995"
    return (
        f"The coherence of each term of {options.min_size:,} to {options.max_size:,} genes was "
        "measured as the median Pearson correlation between its genes across "
        f"{origin(coherence)}. Its index is the percentile of that median among "
        f"{options.random_sets:,} random sets of the same size, drawn from "
        f"{count(coherence.background_size, 'background gene')} (Montaner et al. 2009). The "
        f"matching empirical p-values were adjusted over all terms together ({correction})."
    )
