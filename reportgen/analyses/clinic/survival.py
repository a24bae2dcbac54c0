"""Kaplan-Meier curves and the log-rank test, from statsmodels.

It takes a third of a second to import, which only a study with follow-up pays.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.analyses.clinic.cox import fit_cox
from reportgen.arrays import Bools, Floats, Ints
from reportgen.samples import Samples
from reportgen.stats.groups import indicators
from reportgen.variables import follow_up, subject_codes


@dataclass(frozen=True, eq=False)
class Curve:
    """The survival of one group."""

    time: Floats  # of each subject
    event: Bools
    steps: Floats  # the times of events
    shares: Floats  # free of the event just after each
    median: Floats  # and the ends of its 95% interval; infinite where the curve does not get there

    def share_at(self, times: Floats) -> Floats:
        return np.append(1, self.shares)[np.searchsorted(self.steps, times, side="right")]

    def at_risk(self, times: Floats) -> Ints:
        return len(self.time) - np.searchsorted(np.sort(self.time), times)


@dataclass(frozen=True, eq=False)
class Curves:
    """The survival of the groups of a study."""

    by_group: dict[str, Curve]
    reference: str  # the largest group
    hazard_ratios: dict[str, Floats]  # of the others against it, each with its interval
    shared_subjects: bool  # some are in several groups: the ratios are then left out


def kaplan_meier(time: Floats, event: Bools) -> Curve:
    """Estimate a curve. The median's interval is Brookmeyer and Crowley's, on the log-log scale."""
    from statsmodels.duration.survfunc import SurvfuncRight

    with np.errstate(divide="ignore", invalid="ignore"):  # a curve that ends at zero
        fit = SurvfuncRight(time, event.astype(float))
        low, high = fit.quantile_ci(0.5)
    # statsmodels wants a curve to go below a half, and not only to reach it.
    median = np.array([fit.quantile(0.5 - 1e-9), low, high])
    return Curve(time, event, fit.surv_times, fit.surv_prob, np.fmin(median, np.inf))


def log_rank(time: Floats, event: Bools, labels: Ints) -> tuple[float, int]:
    """Return the log-rank chi-squared and its degrees of freedom."""
    from statsmodels.duration.survfunc import survdiff

    # A group that has left before the first event tells nothing, and makes the variance singular.
    stayed = time >= time[event].min()
    df = len(np.unique(labels[stayed])) - 1
    if not df or (event[stayed].all() and not np.ptp(time[stayed])):
        return 0.0, 0
    return float(survdiff(time[stayed], event[stayed], labels[stayed])[0]), df


def survival_curves(samples: Samples, group: pd.Series, most: int) -> Curves:
    """Describe the `most` largest groups. A subject counts once in each that holds a sample."""
    people = follow_up(samples).assign(group=group.array, subject=subject_codes(samples)).dropna()
    people = people.drop_duplicates(["subject", "group"])
    largest = people["group"].astype(str).value_counts().index[:most]
    people = people[people["group"].isin(largest)]
    time, event = people["time"].to_numpy(), people["event"].to_numpy() > 0
    names = [name for name in group.cat.categories if name in largest]
    members = indicators(people["group"].array.codes) > 0
    by_group = {
        name: kaplan_meier(time[own], event[own])
        for name, own in zip(names, members.T, strict=True)
    }
    shared, ratios = bool(people["subject"].duplicated().any()), {}
    others = [name for name in names if name != largest[0]]
    if others and event.any() and not shared:
        fit = fit_cox(time, event, 1.0 * members[None, :, np.isin(names, others)])
        contrasts = zip(others, np.eye(len(others)), strict=True)
        ratios = {name: fit.hazard_ratios(contrast)[:, 0] for name, contrast in contrasts}
    return Curves(by_group, largest[0], ratios, shared)
