"""Cox models, many at once.

Every module and term score gets a model of its own, with and without covariates. statsmodels'
`PHReg` gives the same estimates some 400 times more slowly, and has no test of proportional
hazards.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.arrays import Bools, Floats

_MOST_STEPS = 40
_INTERVAL = special.ndtri(0.975)  # standard errors to each side


@dataclass(frozen=True, eq=False)
class CoxFit:
    """Several models of the same subjects. The first axis of each field is the model."""

    coefficients: Floats
    covariance: Floats
    finite: Bools  # False for a coefficient that grows without bound, or that the data do not fix
    log_likelihood: Floats
    residuals: Floats  # martingale residuals: each subject's events, less those expected
    proportional_p_value: Floats  # small if the effect of the tested columns changes over time

    @property
    def standard_errors(self) -> Floats:
        return np.sqrt(np.abs(np.diagonal(self.covariance, axis1=1, axis2=2)))

    def hazard_ratios(self, contrast: Floats) -> Floats:
        """Return three rows: each model's ratio, and the ends of its 95% Wald interval.

        `contrast` weighs the first coefficients. A ratio without bound is NaN.
        """
        weights = np.pad(contrast, (0, self.coefficients.shape[1] - len(contrast)))
        bounded = self.finite[:, weights != 0].all(axis=1)
        estimate = np.where(bounded, self.coefficients @ weights, np.nan)
        reach = _INTERVAL * np.sqrt(np.abs(self.covariance @ weights @ weights))
        with np.errstate(over="ignore"):
            return np.exp([estimate, estimate - reach, estimate + reach])


def fit_cox(time: Floats, event: Bools, designs: Floats, *, tested: int = 0) -> CoxFit:
    """Fit a Cox model for each of `designs` (models x subjects x columns) by Newton's method.

    Tied events are handled as Efron (1977) does, which is the default of R's `coxph`. With no
    columns, the residuals are the log-rank scores. The first `tested` columns are checked together
    for proportional hazards.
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
        coefficients=beta / spread[:, 0],
        covariance=covariance / spread / spread.transpose(0, 2, 1),
        finite=finite,
        log_likelihood=value,
        residuals=residuals[:, np.argsort(order)],
        proportional_p_value=np.where(
            finite[:, :tested].all(axis=1), likelihood.drift(beta, covariance, tested), np.nan
        ),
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
    def at(self, beta: Floats, weights: Floats | float = 1.0) -> tuple[Floats, Floats, Floats]:
        """Return each model's log likelihood, martingale residuals and information matrix.

        In the last two, each event counts by its entry of `weights`.
        """
        x = self._x.transpose(0, 2, 1)
        log_risks = (beta[:, None, :] @ x)[:, 0]
        log_risks -= log_risks.max(axis=1, keepdims=True)
        risks = np.exp(log_risks)
        totals = self._over_risk_sets(risks)
        means = self._over_risk_sets(risks[:, None, :] * x) / totals[:, None, :]
        hazards = _running_sums(weights / totals)[:, self._events_seen]
        spared = _running_sums(weights * self._gone / totals)
        hazards[:, self._rows] -= spared[:, self._ties_to] - spared[:, self._ties_from]
        expected = risks * hazards
        information = (x * expected[:, None, :]) @ self._x
        information -= (means * weights) @ means.transpose(0, 2, 1)
        residuals = -expected
        residuals[:, self._rows] += weights
        value = np.sum(log_risks[:, self._rows] - np.log(totals), axis=1)
        return value, residuals, information

    def drift(self, beta: Floats, covariance: Floats, tested: int) -> Floats:
        """Return the p-value that the first `tested` coefficients stay the same over time.

        This is the score test of Grambsch and Therneau (1994) as in R's `cox.zph`: the columns
        enter again, multiplied by the Kaplan-Meier share of events before each time.
        """
        if not tested:
            return np.full(len(beta), np.nan)
        followed = len(self._event) - self._rows
        free = np.cumulative_prod(1 - 1 / followed, include_initial=True)[self._ties_from]
        clock = free.mean() - free
        _, residuals, across = self.at(beta, clock)
        own = self.at(beta, clock**2)[2] - across @ covariance @ across
        score = residuals[:, None, :] @ self._x[..., :tested]
        inverse = np.linalg.pinv(own[:, :tested, :tested], hermitian=True)
        return special.chdtrc(tested, np.abs(score @ inverse @ score.transpose(0, 2, 1))[:, 0, 0])


def _running_sums(values: Floats) -> Floats:
    return np.cumulative_sum(values, axis=-1, include_initial=True)
