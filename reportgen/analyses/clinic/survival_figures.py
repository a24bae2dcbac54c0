"""The figures of survival."""

from collections.abc import Mapping

import pandas as pd

from reportgen.analyses.clinic.analysis import Associations, verdict_of
from reportgen.analyses.clinic.findings import size_text
from reportgen.analyses.clinic.survival import survival_curves
from reportgen.analyses.clinic.survival_charts import curves_plot, forest_plot
from reportgen.analyses.clinic.survival_findings import survival_rows
from reportgen.charts.colors import level_colors
from reportgen.document import Block, Figure, Rank
from reportgen.samples import Samples
from reportgen.wording import count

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
        "significant after correcting for all tests, which the intervals are not."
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
    curves, row = survival_curves(samples, group, _MOST_CURVES), rows.iloc[0]
    caption = (
        f"Kaplan-Meier curves of the time to the event (column {samples.survival.event_name}); "
        "ticks mark those whose follow-up ended without it. Brackets hold 95% intervals"
        f"{f', and hazard ratios are against {curves.reference}' * bool(curves.hazard_ratios)}. "
        f"Test of a difference: {verdict_of(row)}."
    )
    if row["changes_over_time"]:
        caption += " The hazards are not proportional: the difference changes over time."
    if curves.shared_subjects:
        caption += " A subject with samples in several groups is on each of their curves."
    if group.nunique() > _MOST_CURVES == len(curves.by_group):
        caption += f" The {_MOST_CURVES} largest groups are drawn."
    graphic = curves_plot(curves, level_colors(group), samples.survival.time_name)
    rank = Rank.EVIDENCE if rows["significant"].any() else Rank.DETAIL
    return [Figure(id, f"Survival in {of}.", caption, graphic, rank)]
