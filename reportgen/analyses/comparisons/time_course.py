"""The questions of a time course: what changes with time, and whose courses differ."""

import re

import numpy as np
import pandas as pd

from reportgen.analyses.comparisons.contrast import Contrast
from reportgen.analyses.comparisons.question import (
    Question,
    encode,
    nothing_left,
    require_variation,
    side_names,
)
from reportgen.arrays import Floats
from reportgen.levels import labels_of
from reportgen.stats.moderation import natural_spline

_MOST_FREE_TIMES = 12  # with more, or with few replicates, a course is a curve
_LEAST_REPLICATION = 1.5  # samples for each time and group
_MOST_CURVE_DF = 5
_MINUTES = {
    r"s|secs?|seconds?": 1 / 60,
    r"m|mins?|minutes?": 1,
    r"h|hrs?|hours?|hp[a-z]": 60,
    r"d|days?|dp[a-z]": 1440,
    r"w|wks?|weeks?": 10_080,
    r"mos?|months?": 43_830,
    r"y|yrs?|years?": 525_960,
}
_TIME = re.compile(r"(\D*?)[\s_]*((?<![a-z])-?\d+(?:\.\d+)?|\d+(?:\.\d+)?)[\s_]*(\D*)")
_START = re.compile(r"(?i)base.*|pre(?!g).*|before|start|control|ctrl|untreated|mock|naive")


def pose_course(table: pd.DataFrame, place: str) -> Question:
    """Return the question on the columns of `table`: the time, after the two sides if any."""
    require_variation(table.iloc[:, -1], place)
    labels, times = order_times(table.iloc[:, -1])
    strata = table.iloc[:, 0] if table.shape[1] > 1 else None
    cells = len(table.drop_duplicates())
    free = len(times) <= _MOST_FREE_TIMES and len(table) >= _LEAST_REPLICATION * cells
    n_times = len(times)
    if strata is not None:
        require_variation(strata, place, sides=True)
        n_times = labels.groupby(strata, observed=True).nunique().min()
    curve_df = 0 if free or len(times) == 2 else int(np.clip((n_times - 1) // 2, 1, _MOST_CURVE_DF))
    basis = natural_spline(times, times, curve_df + 1) if curve_df else np.eye(len(times))
    basis = basis[:, 1:] - basis[0, 1:]  # times x columns: the change from the first time
    course = basis[labels.cat.codes]
    names = [time_name(labels, level) for level in labels.cat.categories]
    shown = np.unique(np.linspace(1, len(times) - 1, _MOST_FREE_TIMES).round().astype(int))
    if strata is None:
        contrasts = tuple(
            Contrast(names[i], basis[i], f"at {names[i]} than at {names[0]}") for i in shown
        )
        changed = "changing with time" if len(contrasts) > 1 else ""
        return Question(
            "time course",
            labels,
            course,
            course[:, :0],
            contrasts,
            changed,
            times=times,
            curve_df=curve_df,
        )

    is_case = encode(strata)
    in_both = (strata.groupby(labels, observed=False).nunique() == 2).to_numpy()
    # A first time that one group alone has is the start of both, so they have no offset.
    offset = is_case if in_both[0] or curve_df else is_case[:, :0]
    kept = np.ones(curve_df, bool) if curve_df else in_both[1:]
    if not kept.any():
        cause = f'The two groups of "{strata.name}" share no time after the first.'
        raise nothing_left(cause, f"{place}.time")
    control, case = side_names(strata)
    contrasts = tuple(
        Contrast(
            names[i],
            basis[i, kept],
            f"in {case} than in {control} at {names[i]}, each relative to {names[0]}",
        )
        for i in shown
        if basis[i, kept].any()
    )
    changed = f"on a different course in {case} than in {control}" if len(contrasts) > 1 else ""
    tested, alongside = course[:, kept] * is_case, np.hstack([course, offset])
    return Question(
        "two courses",
        labels,
        tested,
        alongside,
        contrasts,
        changed,
        strata,
        times=times,
        curve_df=curve_df,
    )


def order_times(column: pd.Series) -> tuple[pd.Series, Floats]:
    """Return a column as categories in the order of time, and the time of each.

    Labels such as "30 min", "2h" and "day 3" are read as times, and one such as "baseline" as the
    start. Others are one step apart, in the order of their levels.
    """
    labels = labels_of(column).cat.remove_unused_categories()
    levels = labels.cat.categories
    times = _read_times(list(levels))
    by_level = column.dtype == "category" and column.cat.ordered
    if times is None or (by_level and (np.diff(times) < 0).any()):
        starts = [not by_level and bool(_START.fullmatch(level)) for level in levels]
        times = np.argsort(np.argsort(np.logical_not(starts), kind="stable")).astype(float)
    order = np.argsort(times)
    return labels.cat.reorder_categories(levels[order], ordered=True), times[order]


def time_name(labels: pd.Series, level: str) -> str:
    """Return a time as it can stand alone: "2h", but "minute 30"."""
    return f"{labels.name} {level}" if re.fullmatch(r"[-+\d.e]+", level) else level


def _read_times(levels: list[str]) -> Floats | None:
    """Return the time that each label gives; None unless they all give different ones."""
    numbers, units = np.zeros(len(levels)), [""] * len(levels)
    for i, level in enumerate(levels):
        if parts := _TIME.fullmatch(level.casefold()):
            numbers[i], units[i] = float(parts[2]), (parts[3] or parts[1]).strip()
        elif not _START.fullmatch(level):
            return None
    used = {unit for unit, number in zip(units, numbers, strict=True) if number}
    if len(used) > 1:
        minutes = {
            unit: size for unit in used for key, size in _MINUTES.items() if re.fullmatch(key, unit)
        }
        if len(minutes) < len(used):
            return None
        numbers *= [minutes.get(unit, 0) / min(minutes.values()) for unit in units]
    return numbers if len(set(numbers)) == len(levels) else None
