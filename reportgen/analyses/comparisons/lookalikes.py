"""Samples that look like the other group: mislabelled, swapped or of the wrong tissue."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.stats.corrections import ALPHA, adjust_log
from reportgen.stats.linear_model import Model, fit_genes
from reportgen.stats.moderation import moderate
from reportgen.stats.rows import sums_of_squares

_SIGNATURE = 100  # genes, or a tenth of all
_MOST_STRAYS = 0.3  # of the units
_NEARER = 0.5  # of the way from a unit's own group to the other
_AS_FAR = 0.8  # of the furthest: set aside with it
_CROSSED = 0.75
_AT_HOME = 0.35


def find_lookalikes(values: Floats, model: Model) -> Bools:
    """Return which units of a comparison of two groups lie with the other group.

    `values` is genes x units, with none missing.

    Notes
    -----
    Each unit is placed between the groups on the genes that separate them best without it. Those
    past half way are set aside, the furthest first. The groups must then be beyond doubt: each of
    the rest lies near its own, and a signature's worth of genes is significant. Of the units set
    aside, those near the other group are named, and none that lies between. A pair is half way
    where its samples are alike, so it is named only if their difference is reversed.
    """
    model, n_units = model.ordinary, len(model.blocks)
    named, aside = np.zeros((2, n_units), bool)
    size = min(_SIGNATURE, max(1, len(values) // 10))
    sets = model.blocks if model.n_blocks > 1 else np.arange(n_units)  # set aside together
    rest = model
    while (drift := _drift(values, rest, size)).max() > _NEARER:
        if np.mean(aside | (drift > _NEARER)) > _MOST_STRAYS:
            return named
        aside |= np.isin(sets, sets[drift > max(_NEARER, _AS_FAR * drift.max())])
        rest = _setting_aside(model, aside)
        sizes = np.bincount(model.tested[~aside, 0].astype(int), minlength=2)
        if min(*sizes, rest.residual_df) < 2 or not rest.estimable:
            return named
    if not aside.any() or drift.max() > _AT_HOME:
        return named
    tests = moderate(fit_genes(values, rest), values.mean(axis=1))
    if np.sum(adjust_log(tests.log_p) <= np.log(ALPHA)) >= size:
        for unit in np.flatnonzero(aside):
            alone = _setting_aside(model, aside & (sets != sets[unit]))
            named[unit] = _drift(values, alone, size)[unit] >= _CROSSED
    return named


def _setting_aside(model: Model, units: Bools) -> Model:
    own_levels = np.eye(len(units))[:, units]
    return replace(model, covariates=np.hstack([model.covariates, own_levels]))


def _drift(values: Floats, model: Model, size: int) -> Floats:
    """Return how far each unit lies towards the other group: 0 at its own mean, 1 at the other."""
    n_units = len(model.blocks)
    spare = np.diagonal(model.residuals(np.eye(n_units)))  # one less the leverage
    influence = model.tested_basis[:, 0] * model.to_coefficients[0, 0]
    residuals, changes = model.residuals(values), values @ influence
    squares = sums_of_squares(residuals)
    floor = np.median(squares) + 1e-12
    residuals, drift = np.ascontiguousarray(residuals.T), np.zeros(n_units)
    for unit in np.flatnonzero(spare > 1e-6):
        miss = residuals[unit] / spare[unit]
        change = changes - influence[unit] * miss
        weighted = change / (squares - residuals[unit] * miss + floor)
        best = np.argpartition(-weighted * change, size - 1)[:size]
        # Each gene votes, and the median keeps one wild value from deciding.
        drift[unit] = np.median(miss[best] * change[best] / (change[best] ** 2 + 1e-30))
    drift *= 1 - 2 * model.tested[:, 0]
    return drift / 2 if model.n_blocks > 1 else drift
