"""The figures of survival."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from reportgen.analyses.clinic.analysis import Associations, verdict_of
from reportgen.analyses.clinic.findings import ratio_text, size_text
from reportgen.analyses.clinic.forest_chart import forest_plot
from reportgen.analyses.clinic.survival import Curve, Curves, survival_curves
from reportgen.analyses.clinic.survival_findings import survival_rows
from reportgen.charts.colors import level_colors
from reportgen.document import Block, Column, Figure, Rank, Table
from reportgen.samples import Samples
from reportgen.wording import count, significant_digits

_MOST_CURVES = 10
_MOST_IN_FOREST = 8


def survival_forest(
    associations: Associations, labels: Mapping[str, str], *, id: str, noun: str
) -> list[Block]:
    """Return the forest plot of the numeric targets in `labels` with the smallest p-values.

    It is evidence where any is significant, and else a detail. Without survival there is none.
    """
    rows = survival_rows(associations, labels).table.dropna(subset="effect")
    if rows.empty:
        return []
    rows = rows.sort_values("p_value", kind="stable")
    targets = rows["against"].unique()
    shown = rows[rows["against"].isin(targets[:_MOST_IN_FOREST])]
    sizes = [
        f"allowing for {row['adjusted_for']}: " * bool(row["adjusted_for"]) + size_text(row)
        for _, row in shown.drop_duplicates("adjusted_for").sort_values("adjusted_for").iterrows()
    ]
    caption = (
        f"The hazard ratio is how many times the risk of the event grows when a {noun} is one "
        f"standard deviation higher; lines are 95% intervals ({'; '.join(sizes)}). Filled dots are "
        f"significant after correcting for the {count(len(targets), noun)}. The intervals are "
        "not corrected."
    )
    if len(targets) > _MOST_IN_FOREST:
        caption += f" These are the {_MOST_IN_FOREST} clearest of {count(len(targets), noun)}."
    if shown["changes_over_time"].any():
        caption += " † The ratio seems to change over time, and is then an average."
    rank = Rank.EVIDENCE if rows["significant"].any() else Rank.DETAIL
    return [Figure(id, f"Survival and the {noun}s.", caption, forest_plot(shown, labels), rank)]


def survival_by_group(
    associations: Associations, target: str, group: pd.Series, samples: Samples, *, id: str, of: str
) -> list[Block]:
    """Return the curves of a categorical target, whose groups are those `of` something."""
    rows = survival_rows(associations, {target: of}).table.dropna(subset="p_value")
    if samples.survival is None or rows.empty:
        return []
    from reportgen.analyses.clinic.curve_chart import curves_chart  # Altair is slow to import

    curves, row = survival_curves(samples, group, _MOST_CURVES), rows.iloc[0]
    caption = (
        f"Kaplan-Meier curves of the time to the event (column {samples.survival.event_name}); "
        "ticks mark those whose follow-up ended without it. "
        f"Test of a difference: {verdict_of(row)}."
    )
    if row["changes_over_time"]:
        caption += " The hazards are not proportional: the difference changes over time."
    if curves.shared_subjects:
        caption += " A subject with samples in several groups is on each of their curves."
    if group.nunique() > _MOST_CURVES == len(curves.by_group):
        caption += f" The {_MOST_CURVES} largest groups are drawn."
    graphic = curves_chart(curves.by_group, level_colors(group), samples.survival.time_name)
    rank = Rank.EVIDENCE if rows["significant"].any() else Rank.DETAIL
    return [
        Figure(id, f"Survival in {of}.", caption, graphic, rank),
        _medians(curves, id, of, rank),
    ]


def _medians(curves: Curves, id: str, of: str, rank: Rank) -> Table:
    ratios = {
        name: "no estimate" if np.isnan(ratio[0]) else ratio_text(*ratio)
        for name, ratio in curves.hazard_ratios.items()
    }
    data = pd.DataFrame(
        [
            (name, len(curve.time), curve.event.sum(), _median(curve), ratios.get(name, "1"))
            for name, curve in curves.by_group.items()
        ],
        columns=["group", "n", "events", "median", "ratio"],
    )
    columns = [
        Column("group", "Group"),
        Column("n", "Followed", "integer"),
        Column("events", "Events", "integer"),
        Column("median", "Median time"),
        *([Column("ratio", f"Hazard ratio against {curves.reference}")] if ratios else []),
    ]
    title = f"Median survival in {of}."
    return Table(f"{id}-medians", title, data, columns, "Brackets hold 95% intervals.", rank=rank)


def _median(curve: Curve) -> str:
    median, low, high = (
        significant_digits(time) if np.isfinite(time) else "" for time in curve.median
    )
    if not median:
        return "not reached"
    return f"{median} ({low} to {high})" if high else f"{median} ({low} or more)" if low else median
