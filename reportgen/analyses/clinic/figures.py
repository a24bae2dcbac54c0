"""The figures and the table of the clinical variables against groups of samples."""

from collections.abc import Mapping

import pandas as pd

from reportgen.analyses.clinic.analysis import Associations, verdict_of
from reportgen.analyses.clinic.charts import Composition, cluster_means, composition_bars
from reportgen.analyses.clinic.grid_chart import GRID_CAPTION, association_grid
from reportgen.analyses.clinic.survival_figures import survival_by_group
from reportgen.charts.boxes import BoxPanel, box_plots
from reportgen.charts.panels import Scatter, scatter_plots
from reportgen.document import Block, Column, Details, Figure, Rank, Table
from reportgen.samples import Samples

_IN_OVERVIEW = 12
_PANELS = 3
_MORE_PANELS = 12


def clinic_blocks(
    tests: Associations,
    groupings: Mapping[str, pd.Series],
    position: pd.Series,
    samples: Samples,
) -> list[Block]:
    """Return the evidence for tests against `groupings` and `position`."""
    if tests.table.empty:
        return []
    ranked = tests.table.sort_values("p_value", kind="stable")
    by_group = ranked[ranked["against"].isin(groupings) & (ranked["kind"] != "survival")]
    by_group = by_group.dropna(subset="p_value")
    # The best of each grouping come first, so that a large split does not crowd out the others.
    best = by_group[by_group["significant"]]
    best = best.iloc[best.groupby("against").cumcount().argsort(kind="stable")].head(_PANELS)
    curves = [
        figure
        for i, (target, group) in enumerate(groupings.items())
        for figure in survival_by_group(
            tests,
            target,
            group,
            samples,
            id=f"clinic-survival{f'-{i}' * (i > 0)}",
            of=f"the {target}",
        )
    ]
    details = [
        _test_table(ranked),
        *_group_figures(by_group.drop(best.index).head(_MORE_PANELS), groupings, samples, "-more"),
        *_position_figures(position, ranked, samples),
        *_means_figure(groupings["clusters"], by_group, samples),
    ]
    return [
        *_overview_figure(tests, samples),
        *_group_figures(best, groupings, samples, ""),
        *curves,
        Details("clinic", "All tests of the variables, and more of their figures", details),
    ]


def _overview_figure(tests: Associations, samples: Samples) -> list[Block]:
    if tests.tested.empty:
        return []
    caption, n_variables = GRID_CAPTION, tests.table["variable"].nunique()
    if samples.subjects is not None:
        caption += " Each subject counts once."
    if n_variables > _IN_OVERVIEW:
        caption += f" These are the {_IN_OVERVIEW} clearest of {n_variables:,} variables."
    labels = {"position": "main trend"}
    grid = association_grid(tests.table, labels=labels, most_variables=_IN_OVERVIEW)
    telling = n_variables > _PANELS and tests.table["significant"].any()
    rank = Rank.EVIDENCE if telling else Rank.DETAIL
    return [Figure("clinic-overview", "What the groups of samples go with.", caption, grid, rank)]


def _group_figures(
    rows: pd.DataFrame, groupings: Mapping[str, pd.Series], samples: Samples, suffix: str
) -> list[Block]:
    bars, boxes = [], []
    for _, row in rows.iterrows():
        group, column = groupings[row["against"]], samples.table[row["variable"]]
        if row["kind"] == "numeric":
            values, title = column.to_numpy(float), row["variable"]
            boxes.append(BoxPanel(title, values, group, verdict_of(row), names=samples.names))
        else:
            bars.append(Composition(group, column, verdict_of(row)))
    figures: list[Block] = []
    if bars:
        caption = "Above each bar is the number of its samples that have a value."
        graphic = composition_bars(bars)
        figures.append(Figure(f"clinic-bars{suffix}", "What each group holds.", caption, graphic))
    if boxes:
        caption = "Dots are samples, lines the medians, and boxes the middle half."
        title = "Numeric variables by group."
        figures.append(Figure(f"clinic-boxes{suffix}", title, caption, box_plots(boxes)))
    return figures


def _means_figure(cluster: pd.Series, ranked: pd.DataFrame, samples: Samples) -> list[Block]:
    rows = ranked[(ranked["kind"] == "numeric") & (ranked["against"] == "clusters")].head(3)
    if len(rows) < 2:
        return []
    caption = (
        "The mean of each cluster in the numeric variables with the smallest p-values. Lines reach "
        "one standard error over samples to each side."
    )
    graphic = cluster_means(cluster, samples.table[list(rows["variable"])])
    return [Figure("clinic-means", "The means of the clusters.", caption, graphic)]


def _position_figures(position: pd.Series, ranked: pd.DataFrame, samples: Samples) -> list[Block]:
    rows = ranked[(ranked["against"] == "position") & ranked["p_value"].notna()]
    factors = rows[rows["kind"].isin(("categorical", "ordered"))].head(4)
    numeric = rows[rows["kind"] == "numeric"].head(3)
    figures: list[Block] = []
    if len(factors):
        values = position.to_numpy(float)
        panels = [
            BoxPanel(name, values, samples.table[name], verdict_of(row), names=samples.names)
            for name, (_, row) in zip(factors["variable"], factors.iterrows(), strict=True)
        ]
        caption = "Each dot is a sample's position, from 0 to 1, and each line a median."
        title = "Position along the main trend, by level."
        figures.append(Figure("clinic-position-levels", title, caption, box_plots(panels)))
    if len(numeric):
        along = position.rename("Position along the main trend")
        plots = [
            Scatter(verdict_of(row), along, samples.table[row["variable"]])
            for _, row in numeric.iterrows()
        ]
        title, caption = "Numeric variables along the main trend.", "Each dot is a sample."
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
        *([Column("note", "Note")] if ranked["note"].any() else []),
    ]
    caption = f"n counts the {ranked['unit'].iloc[0]} with a value."
    return Table("clinic-tests", "Tests of the samples' variables.", ranked, columns, caption)
