"""What a sample table seems to be for: comparisons, pairs, batches, time and survival.

These are guesses from headings and layout, so `init` writes them only as comments.
"""

import re
from dataclasses import dataclass

import pandas as pd

from reportgen.errors import InputError
from reportgen.levels import fold
from reportgen.readers.samples.columns import Cells
from reportgen.readers.samples.survival import read_events, read_times

_MOST_COMPARISONS = 2
_MOST_GROUPS = 6
_CONTROL = re.compile(
    r"\b(control|ctrl|ctl|normal|untreated|vehicle|dmso|mock|placebo|healthy|wt|wild.?type"
    r"|baseline|before|pre|non|none|neg|negative|false|no|0)\b"
)
_HEADS_DESIGN = re.compile(
    r"group|condition|treat|disease|diagnos|class|label|genotype|phenotype|tissue|lineage|subtype"
)
_HEADS_BATCH = re.compile(r"\b(batch|plate|run|lane|flow ?cell)\b")
_HEADS_COURSE = re.compile(r"time( ?point)?|minutes?|hours?|days?|weeks?")
_HEADS_EVENT = re.compile(r"\b(status|dead|death|died|deceased|event|vital|relapse|os|dfs|pfs)\b")
_HEADS_FOLLOW_UP = re.compile(
    r"\b(surv\w*|os|dfs|pfs|rfs|follow ?up|(fu)?time|months|days|years)\b"
)


@dataclass(frozen=True)
class Contrast:
    """A likely comparison; without levels, the test that some group differs."""

    variable: str
    case: str | None = None
    control: str | None = None


@dataclass(frozen=True)
class Suggestions:
    comparisons: list[Contrast]
    subject: str | None
    batches: list[str]
    order: list[str]  # the series and the time of a time course
    survival: tuple[str, str] | None  # time and event
    follow_up: list[str]  # every column that is half of such a pair


def suggest(cells: dict[str, Cells], variables: pd.DataFrame) -> Suggestions:
    """Look at all the columns as text, and at the usable ones as typed."""
    pairs = _survival_pairs(cells)
    follow_up = [name for pair in pairs for name in pair]
    rest = [str(name) for name in variables if name not in follow_up]
    batches = [name for name in rest if _HEADS_BATCH.search(cells[name].heading)]
    groupings = [name for name in rest if name not in batches and _has_groups(variables[name])]
    groupings.sort(key=lambda name: _rank(cells[name], variables[name]))
    subject = _subject(cells, variables[groupings[0]] if groupings else None, batches)
    courses = [name for name in rest if _HEADS_COURSE.fullmatch(cells[name].heading)]
    series = [name for name in groupings if name not in courses]
    return Suggestions(
        comparisons=[_contrast(variables[name]) for name in groupings if name != subject][
            :_MOST_COMPARISONS
        ],
        subject=subject,
        batches=batches,
        order=series[:1] + courses[:1] if courses else [],
        survival=next(iter(pairs), None),
        follow_up=follow_up,
    )


def _has_groups(column: pd.Series) -> bool:
    if column.dtype != "category":
        return False
    sizes = column.value_counts()
    return bool(len(sizes) <= _MOST_GROUPS and (sizes >= 2).sum() >= 2)


def _control(column: pd.Series) -> str | None:
    levels = column.value_counts().loc[lambda sizes: sizes >= 2].index
    found = [level for level in levels if _CONTROL.search(fold(level).replace("_", " "))]
    return found[0] if len(found) == 1 else None


def _rank(cells: Cells, column: pd.Series) -> tuple[bool, int, int]:
    """Put first a column named like a design, with a control, and with large groups."""
    signs = bool(_HEADS_DESIGN.search(cells.heading)) + bool(_control(column))
    return cells.heading in ("sex", "gender"), -signs, -column.value_counts().iloc[1]


def _contrast(column: pd.Series) -> Contrast:
    sizes = column.value_counts()
    control = _control(column) or (column.cat.categories[0] if len(sizes) == 2 else None)
    if control is None:
        return Contrast(str(column.name))
    return Contrast(str(column.name), sizes.drop(control).index[0], control)


def _subject(cells: dict[str, Cells], groups: pd.Series | None, batches: list[str]) -> str | None:
    """Find a repeating column headed like a person, or one with each level once in each group."""
    repeating = {
        name: column
        for name, column in cells.items()
        if 2 < column.labels.nunique() < len(column.labels) and name not in batches
    }
    for name, column in repeating.items():
        if column.heads_subjects:
            return name
    for name, column in repeating.items():
        if groups is not None and not _HEADS_COURSE.fullmatch(column.heading):
            crossed = pd.crosstab(column.labels, groups)
            if crossed.size == len(groups) and (crossed == 1).all(axis=None):
                return name
    return None


def _survival_pairs(cells: dict[str, Cells]) -> list[tuple[str, str]]:
    """Pair each event with the time that is named most like it; overall survival first."""
    times, events = [], []
    for name, column in cells.items():
        try:
            if column.labels.nunique() == 2 and _HEADS_EVENT.search(column.heading):
                read_events(column, ())
                events.append(name)
            elif _HEADS_FOLLOW_UP.search(column.heading) and _may_be_time(column):
                read_times(column)
                times.append(name)
        except InputError:
            continue
    pairs = [
        (max(times, key=lambda time: _shared_words(cells[time], cells[event])), event)
        for event in events
        if times
    ]
    return sorted(
        pairs, key=lambda pair: not re.search(r"\bos\b|de(ad|ath)|vital", cells[pair[1]].heading)
    )


def _may_be_time(column: Cells) -> bool:
    return column.natural_type == "numeric" and "age" not in column.heading.split()


def _shared_words(one: Cells, other: Cells) -> int:
    return len(set(one.heading.split()) & set(other.heading.split()))
