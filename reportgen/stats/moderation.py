"""Empirical-Bayes variances with a trend on mean expression, and the tests that use them.

Smyth (2004), with the trend of Law et al. (2014). The reference is limma's `eBayes(trend = TRUE)`.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.arrays import Floats
from reportgen.stats.linear_model import Fit
from reportgen.stats.tails import log_f_tail

_LEAST_SQUARES = 1e-12  # less is rounding error


@dataclass(frozen=True, eq=False)
class Moderated:
    """The moderated test of the tested columns, for each gene; NaN where it cannot be made."""

    variance: Floats  # between the gene's own and the prior
    df: Floats
    f: Floats  # the square of t, where one column is tested
    log_p: Floats
    prior_variance: Floats
    prior_df: float  # may be infinite


def moderate(fit: Fit, mean_expression: Floats) -> Moderated:
    """Shrink each gene's variance towards that of genes expressed as highly, and test by F."""
    prior_variance, prior_df = fit_prior(fit.unexplained, fit.residual_df, mean_expression)
    variance = prior_variance
    if np.isfinite(prior_df):
        variance = (fit.unexplained + prior_df * prior_variance) / (fit.residual_df + prior_df)
    df = np.minimum(fit.residual_df + prior_df, fit.residual_df.sum())
    with np.errstate(invalid="ignore", divide="ignore"):
        f = np.where(fit.tested_df > 0, fit.explained / fit.tested_df / variance, np.nan)
    log_p = log_f_tail(f, fit.tested_df, df)
    return Moderated(variance, df, f, log_p, prior_variance, prior_df)


def unmoderated(fit: Fit) -> Moderated:
    """Test by the ordinary F, for genes whose variances say nothing of one another."""
    with np.errstate(invalid="ignore", divide="ignore"):
        variance = np.maximum(fit.unexplained, _LEAST_SQUARES) / fit.residual_df
        f = np.where(fit.tested_df * fit.residual_df > 0, fit.explained / fit.tested_df, np.nan)
    f /= variance
    log_p = log_f_tail(f, fit.tested_df, fit.residual_df)
    return Moderated(variance, fit.residual_df, f, log_p, np.ones(len(f)), 0.0)


def fit_prior(squares: Floats, df: Floats, mean_expression: Floats) -> tuple[Floats, float]:
    """Return each row's prior variance, and the prior's degrees of freedom.

    The moments of the log variances are matched to those of a scaled F distribution.
    """
    known = df > 0
    if not known.any():
        return np.full(len(known), np.nan), 0.0
    half_df = df[known] / 2
    variances = squares[known] / df[known]
    # A gene that does not vary in these samples must not put an infinity among the logarithms.
    typical = np.median(variances)
    variances = np.maximum(variances, 1e-5 * (typical if typical > 1e-20 else 1.0))
    distinct, which = np.unique(half_df, return_inverse=True)
    logs = np.log(variances) - (special.digamma(distinct) - np.log(distinct))[which]

    n_knots = 1 + sum(len(logs) >= least for least in (3, 6, 30))
    basis = natural_spline(mean_expression, mean_expression[known], n_knots)
    weights, _, rank, _ = np.linalg.lstsq(basis[known], logs, rcond=1e-10)
    trend = basis @ weights
    if len(logs) == rank:
        return np.exp(trend), 0.0
    spread = np.sum((logs - trend[known]) ** 2) / (len(logs) - rank)
    excess = spread - special.polygamma(1, distinct)[which].mean()
    if excess <= 0:
        return np.exp(trend), np.inf
    half_prior = _inverse_trigamma(excess)
    return np.exp(trend + special.digamma(half_prior) - np.log(half_prior)), 2 * half_prior


def natural_spline(x: Floats, sample: Floats, n_knots: int) -> Floats:
    """Return a natural cubic spline basis at `x`, the constant first.

    The knots lie at even quantiles of `sample`, its ends included.
    """
    knots = np.unique(np.quantile(sample, np.linspace(0, 1, n_knots)))
    if len(knots) == 1:
        return np.ones((len(x), 1))
    span = knots[-1] - knots[0]
    x, knots = (x - knots[0]) / span, (knots - knots[0]) / span
    cubes = np.maximum(x[:, None] - knots, 0) ** 3
    bends = (cubes[:, :-1] - cubes[:, -1:]) / (1 - knots[:-1])
    return np.column_stack([np.ones(len(x)), x, bends[:, :-1] - bends[:, -1:]])


def _inverse_trigamma(value: float) -> float:
    """Solve trigamma(y) = value by Newton's method on 1 / trigamma, which is nearly straight."""
    y = 0.5 + 1 / value
    for _ in range(50):
        trigamma = special.polygamma(1, y)
        step = trigamma * (1 - trigamma / value) / special.polygamma(2, y)
        y += step
        if abs(step) < 1e-10 * y:
            break
    return float(y)
