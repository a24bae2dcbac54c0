"""Follow-up: a time, and whether the event happened."""

import re

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.errors import SPEC, Faults, input_error
from reportgen.levels import find_levels, fold
from reportgen.readers.samples.columns import Cells
from reportgen.remarks import Remarks
from reportgen.samples import Survival
from reportgen.wording import count, listing

_EVENT = re.compile(
    r"1(:.*)?|true|t|yes|y|dead|deceased|died|death|event|relapsed?|recurr(ed|ence)|progress(ed|ion)"
)
_NO_EVENT = re.compile(
    r"0(:.*)?|false|f|no|n|alive|living|censor(ed)?|none|no (event|relapse)|disease.?free"
)


def event_code(label: str) -> float:
    """Return 1 for a label that plainly means an event, 0 for plainly none, and else NaN."""
    if _EVENT.fullmatch(fold(label)):
        return 1.0
    return 0.0 if _NO_EVENT.fullmatch(fold(label)) else np.nan


def read_events(cells: Cells, event_levels: tuple[str, ...]) -> Floats:
    """Return 1 for an event, 0 for a censored sample and NaN where unknown."""
    labels = cells.as_categories()
    levels = list(labels.cat.categories)
    codes = {level: event_code(level) for level in levels}
    if event_levels:
        found = find_levels(
            labels.rename(cells.name), event_levels, "samples.survival.event_levels"
        )
        codes = {level: float(level in found) for level in levels}
    elif re.search("censor|alive|survived|living", cells.heading):
        # Under such a heading, 1 and "yes" may well mean that nothing happened.
        codes |= {
            level: np.nan for level in levels if fold(level) in ("1", "true", "t", "yes", "y")
        }
    if np.isnan(list(codes.values())).any():
        cause = f'It is not plain which values of "{cells.name}" ({listing(levels)}) are events.'
        fix = "List them as event_levels in samples.survival."
        raise input_error(SPEC, "samples.survival.event", cause, fix)
    return pd.Series(codes, dtype=float).reindex(labels.astype(object)).to_numpy()


def read_times(cells: Cells) -> Floats:
    """Return the follow-up times, none of them negative."""
    times = cells.as_numbers()
    if (times < 0).any():
        place = cells.column.place((times < 0).idxmax())
        cause = "A follow-up time is negative."
        raise input_error(cells.column.file, place, cause, "Correct it, or write NA.")
    return times.to_numpy()


def read_survival(
    time: Cells, event: Cells, event_levels: tuple[str, ...], covariates: tuple[str, ...]
) -> Survival:
    """Return the follow-up, or all that is wrong with it."""
    if time is event:
        cause = f'"{time.name}" is both the time and the event.'
        fix = "Name one column of times, and another that says whether the event happened."
        raise input_error(SPEC, "samples.survival", cause, fix)
    faults = Faults()
    for name in (name for name in covariates if name in (time.name, event.name)):
        cause = f'"{name}" is the outcome itself, so survival cannot be adjusted for it.'
        faults.add(SPEC, "samples.survival.covariates", cause, "Take it off the list.")
    with faults.gather():
        times = read_times(time)
    with faults.gather():
        events = read_events(event, event_levels)
    faults.raise_any()
    return Survival(time.name, event.name, times, events, covariates)


def remark_on_repeats(survival: Survival | None, subjects: pd.Series | None) -> Remarks:
    """Say where the samples of one subject differ in their follow-up."""
    if survival is None or subjects is None:
        return Remarks()
    rows = pd.DataFrame({"time": survival.time, "event": survival.event}, subjects.index).dropna()
    people = subjects[rows.index]
    first_event = rows["time"].where(rows["event"] > 0).groupby(people).transform("min")
    at_odds = people[(rows["event"] == 0) & (rows["time"] >= first_event)]
    notes, cautions = [], []
    if varying := int((rows["time"].groupby(people).nunique() > 1).sum()):
        notes.append(
            f'"{survival.time_name}" differs between the samples of {count(varying, "subject")}. '
            "A subject counts with its longest time to an event, or else its longest time."
        )
    if len(at_odds):
        cautions.append(
            f"The follow-up of {count(at_odds.nunique(), 'subject')} contradicts itself: "
            f'"{survival.event_name}" gives no event for {listing(at_odds.index)}, but an event '
            "by then for another sample of the same subject. The event was counted; check the "
            "sample table."
        )
    return Remarks(tuple(notes), tuple(cautions))
