"""Kaplan-Meier curves, the log-rank test and Cox models, for right-censored times."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Bools, Floats

_MOST_STEPS = 40


def kaplan_meier(time: Floats, event: Bools) -> tuple[Floats, Floats]:
    """Return the times of events, and the share that is free of the event just after each."""
    times, events = np.unique(time[event], return_counts=True)
    return times, np.cumprod(1 - events / at_risk(time, times))


def at_risk(time: Floats, times: Floats) -> Floats:
    """Return how many are still followed at each of `times`."""
    return (len(time) - np.searchsorted(np.sort(time), times)).astype(float)


def log_rank(time: Floats, event: Bools, groups: Floats) -> tuple[float, int]:
    """Return the log-rank chi-squared and its degrees of freedom.

    `groups` is subjects x groups: indicators, or each subject's shares in the groups.
    """
    times, events = np.unique(time[event], return_counts=True)
    followed = (time >= times[:, None]).astype(float)
    n = followed.sum(axis=1)
    means = followed @ groups / n[:, None]
    difference = groups[event].sum(axis=0) - events @ means
    weights = events * (n - events) / np.maximum(n - 1, 1)
    covariance = (groups.T * (weights / n @ followed)) @ groups - (means.T * weights) @ means
    variances, axes = np.linalg.eigh(covariance)
    real = variances > 1e-9
    return float(np.square(difference @ axes[:, real]) @ (1 / variances[real])), int(real.sum())


@dataclass(frozen=True, eq=False)
class CoxFit:
    """Several models of the same subjects. The first axis of each field is the model."""

    coefficients: Floats
    standard_errors: Floats
    finite: Bools  # False for a coefficient that grows without bound, or that the data do not fix
    log_likelihood: Floats
    residuals: Floats  # martingale residuals: each subject's events, less those expected


def fit_cox(time: Floats, event: Bools, designs: Floats) -> CoxFit:
    """Fit a Cox model for each of `designs` (models x subjects x columns) by Newton's method.

    Tied events are handled as Efron (1977) does, which is the default of R's `coxph`. With no
    columns, the residuals are the log-rank scores.
    """
    order = np.lexsort([~event, time])
    spread = designs.std(axis=1, keepdims=True)
    spread = np.where(spread > 1e-12 * np.abs(designs).max(axis=1, keepdims=True), spread, np.inf)
    x = ((designs - designs.mean(axis=1, keepdims=True)) / spread)[:, order]
    likelihood = _PartialLikelihood(time[order], event[order], x)
    beta = np.zeros((len(x), x.shape[2]))
    value, residuals, information = likelihood.at(beta)
    reach = np.ones((len(x), 1))
    for _ in range(_MOST_STEPS):
        covariance = np.linalg.pinv(information, rtol=1e-13, hermitian=True)
        score = residuals[:, None, :] @ x
        step = (score @ covariance)[:, 0]
        if np.sum(step * score[:, 0], axis=1).max() < 1e-12 * event.sum():
            break
        trial = likelihood.at(beta + reach * step)
        better = np.isfinite(trial[2]).all(axis=(1, 2)) & (trial[0] >= value - 1e-10)
        beta[better] += (reach * step)[better]
        for old, new in zip((value, residuals, information), trial, strict=True):
            old[better] = new[better]
        reach = np.where(better[:, None], 1, reach / 2)
    errors = np.sqrt(np.abs(np.diagonal(covariance, axis1=1, axis2=2)))
    fixed = np.diagonal(covariance @ information, axis1=1, axis2=2) > 0.999
    finite = fixed & (np.abs(step) < 1e-3) & (errors < 1e3)
    return CoxFit(
        beta / spread[:, 0], errors / spread[:, 0], finite, value, residuals[:, np.argsort(order)]
    )


class _PartialLikelihood:
    """Efron's partial likelihood, for subjects sorted by time with events before censorings."""

    def __init__(self, time: Floats, event: Bools, x: Floats) -> None:
        self._x, self._event = x, event
        self._rows = np.flatnonzero(event)
        times = time[self._rows]
        self._first = np.searchsorted(time, times)
        self._ties_from = np.searchsorted(times, times)
        self._ties_to = np.searchsorted(times, times, side="right")
        ties = self._ties_to - self._ties_from
        self._last = self._first + ties
        self._gone = (np.arange(len(times)) - self._ties_from) / ties
        self._events_seen = np.searchsorted(times, time, side="right")

    def _over_risk_sets(self, values: Floats) -> Floats:
        """Sum the last axis over those at risk at each event, less the share of its ties gone."""
        later = _running_sums(values[..., ::-1])[..., ::-1]
        return (1 - self._gone) * later[..., self._first] + self._gone * later[..., self._last]

    @np.errstate(all="ignore")  # a step too far gives values that are not finite, and is refused
    def at(self, beta: Floats) -> tuple[Floats, Floats, Floats]:
        """Return each model's log likelihood, martingale residuals and information matrix."""
        x = self._x.transpose(0, 2, 1)
        log_risks = (beta[:, None, :] @ x)[:, 0]
        log_risks -= log_risks.max(axis=1, keepdims=True)
        risks = np.exp(log_risks)
        totals = self._over_risk_sets(risks)
        means = self._over_risk_sets(risks[:, None, :] * x) / totals[:, None, :]
        hazards = _running_sums(1 / totals)[:, self._events_seen]
        spared = _running_sums(self._gone / totals)
        hazards[:, self._rows] -= spared[:, self._ties_to] - spared[:, self._ties_from]
        expected = risks * hazards
        information = (x * expected[:, None, :]) @ self._x - means @ means.transpose(0, 2, 1)
        value = np.sum(log_risks[:, self._rows] - np.log(totals), axis=1)
        return value, self._event - expected, information


def _running_sums(values: Floats) -> Floats:
    return np.cumulative_sum(values, axis=-1, include_initial=True)
