"""The figures and the table of the clinical variables against the clusters."""

import pandas as pd

from reportgen.analyses.clinic.analysis import TAKEN_OUT, Associations
from reportgen.analyses.clinic.charts import (
    cluster_means,
    composition_bars,
    overview,
)
from reportgen.analyses.clinic.findings import evidence
from reportgen.analyses.clinic.survival_figures import survival_by_group
from reportgen.charts.boxes import BoxPanel, box_plots
from reportgen.charts.panels import Scatter, scatter_plots
from reportgen.document import Block, Column, Details, Figure, Rank, Table
from reportgen.samples import Samples
from reportgen.stats.corrections import ALPHA
from reportgen.wording import count

TARGET_NAMES = {"clusters": "the clusters", "position": "the main line of variation"}
_IN_OVERVIEW = 20
_PANELS = 3
_MORE_PANELS = 12


def clinic_blocks(
    table: pd.DataFrame, cluster: pd.Series, position: pd.Series, samples: Samples
) -> list[Block]:
    """Return the evidence for some rows of `Associations.table`."""
    ranked = table.sort_values("p_value", kind="stable")
    by_cluster = ranked[(ranked["against"] == "clusters") & ranked["p_value"].notna()]
    return [
        _overview_figure(ranked, samples),
        *_cluster_figures(cluster, by_cluster, samples, slice(_PANELS), ""),
        *_means_figure(cluster, by_cluster, samples),
        *survival_by_group(
            Associations(table),
            "clusters",
            cluster,
            samples,
            id="clinic-survival",
            of="the clusters",
        ),
        Details(
            "clinic-details",
            "All clinical tests, and more variables by cluster and along the main line",
            [
                _test_table(ranked),
                *_position_figures(position, ranked, samples),
                *_cluster_figures(
                    cluster, by_cluster, samples, slice(_PANELS, _PANELS + _MORE_PANELS), "-more"
                ),
            ],
        ),
    ]


def _overview_figure(ranked: pd.DataFrame, samples: Samples) -> Figure:
    variables = ranked["variable"].unique()
    shown = ranked[ranked["variable"].isin(variables[:_IN_OVERVIEW])]
    caption = (
        "Bars give the strength of each association from 0 to 1, like a correlation without its "
        f"sign. Blue bars have an adjusted p of {ALPHA} or less, after correcting for "
        f"{count(ranked['p_value'].count(), 'test')}."
    )
    if samples.subjects is not None:
        caption += f" Each {samples.subjects.name} counts once."
    if (ranked["note"] == TAKEN_OUT).any():
        caption += " A variable that was taken out of the matrix cannot be tested against it."
    if len(variables) > _IN_OVERVIEW:
        caption += f" The best {_IN_OVERVIEW} of {len(variables):,} are shown; see clinical.tsv."
    titles = {
        k: f"Against {name}" for k, name in TARGET_NAMES.items() if k in set(shown["against"])
    }
    title = "The clinical variables at a glance."
    return Figure("clinic-overview", title, caption, overview(shown, titles))


def _verdict(row: pd.Series) -> str:
    return row["note"] or evidence(row)


def _cluster_figures(
    cluster: pd.Series, ranked: pd.DataFrame, samples: Samples, which: slice, suffix: str
) -> list[Block]:
    factors = ranked[ranked["kind"].isin(("categorical", "ordered"))].iloc[which]
    numeric = ranked[ranked["kind"] == "numeric"].iloc[which]
    order = "Clusters stand in their order along the main line, and the variables by p-value."
    figures: list[Block] = []
    if len(factors):
        subtitles = [_verdict(row) for _, row in factors.iterrows()]
        bars = composition_bars(cluster, samples.table[list(factors["variable"])], subtitles)
        caption = f"The share of each level among the samples with a value, counted above. {order}"
        figures.append(Figure(f"clinic-bars{suffix}", "What each cluster holds.", caption, bars))
    if len(numeric):
        panels = [
            BoxPanel(name, samples.table[name].to_numpy(float), cluster, _verdict(row))
            for name, (_, row) in zip(numeric["variable"], numeric.iterrows(), strict=True)
        ]
        caption = f"Dots are samples, lines the medians, and boxes the middle half. {order}"
        title = "Numeric variables by cluster."
        figures.append(Figure(f"clinic-boxes{suffix}", title, caption, box_plots(panels)))
    return figures


def _means_figure(cluster: pd.Series, ranked: pd.DataFrame, samples: Samples) -> list[Block]:
    rows = ranked[ranked["kind"] == "numeric"].head(3)
    if len(rows) < 2:
        return []
    caption = (
        "The mean of each cluster in the numeric variables with the smallest p-values. Lines reach "
        "one standard error over samples to each side."
    )
    graphic = cluster_means(cluster, samples.table[list(rows["variable"])])
    # For two clusters, the box plots have said it all.
    telling = cluster.nunique() > 2 and bool((rows["adjusted_p_value"] <= ALPHA).any())
    rank = Rank.EVIDENCE if telling else Rank.DETAIL
    return [Figure("clinic-means", "The clusters in clinical space.", caption, graphic, rank)]


def _position_figures(position: pd.Series, ranked: pd.DataFrame, samples: Samples) -> list[Block]:
    rows = ranked[(ranked["against"] == "position") & ranked["p_value"].notna()]
    factors = rows[rows["kind"].isin(("categorical", "ordered"))].head(4)
    numeric = rows[rows["kind"] == "numeric"].head(3)
    figures: list[Block] = []
    if len(factors):
        panels = [
            BoxPanel(name, position.to_numpy(float), samples.table[name], _verdict(row))
            for name, (_, row) in zip(factors["variable"], factors.iterrows(), strict=True)
        ]
        caption = "Each dot is a sample's position, from 0 to 1. Boxes hold the middle half."
        title = "Position on the main line, by level."
        figures.append(Figure("clinic-position-levels", title, caption, box_plots(panels)))
    if len(numeric):
        along = position.rename("Position on the main line")
        plots = [
            Scatter(_verdict(row), along, samples.table[row["variable"]])
            for _, row in numeric.iterrows()
        ]
        title, caption = "Numeric variables along the main line.", "Each dot is a sample."
        figures.append(Figure("clinic-position", title, caption, scatter_plots(plots)))
    return figures


def _test_table(ranked: pd.DataFrame) -> Table:
    columns = [
        Column("variable", "Variable"),
        Column("against", "Against"),
        Column("test", "Test"),
        Column("n", "n", "integer"),
        Column("effect", "Effect", "number"),
        Column("effect_type", "Measured as"),
        Column("adjusted_p_value", "Adjusted p", "p"),
        *([Column("note", "Note")] if (ranked["note"] != "").any() else []),
    ]
    caption = f"n counts the {ranked['unit'].iloc[0]} with a value."
    return Table("clinic-tests", "Clinical tests.", ranked, columns, caption, export="clinical")
