"""`adjust_for`: taking batches and other nuisances out of the matrix."""

from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.arrays import Bools, Floats, Ints
from reportgen.errors import SPEC, Faults
from reportgen.prepare.matrix import fill_missing
from reportgen.remarks import Remarks
from reportgen.samples import Samples
from reportgen.stats.corrections import ALPHA, adjust_log
from reportgen.stats.groups import indicators
from reportgen.stats.linear_model import Model, fit_genes
from reportgen.stats.moderation import moderate
from reportgen.stats.rows import by_rows
from reportgen.stats.tails import log_f_tail
from reportgen.study import Prepared
from reportgen.variables import as_numbers, kind_of
from reportgen.wording import count, listing, percent

_PLACE = "samples.adjust_for"
_FEWEST_DIMENSIONS = 2  # with fewer left, every two genes correlate perfectly
_CONFOUNDED = 0.5  # of a variable's variance
_LINKED = 0.15  # likewise: enough to blur the groups that a variable makes
_GENES_MOVED = 10  # significant genes that show a variable to matter
_PATTERN_GENES = 500
_MAIN_PATTERN = 0.1  # of the variance left in those genes
_BEYOND_CHANCE = 0.01


def plan_adjustment(samples: Samples) -> None:
    """Raise an InputError if the columns of `adjust_for` cannot be taken out."""
    faults = Faults()
    for name in samples.adjust_for:
        column = samples.table[name]
        if column.nunique() < 2:
            cause = f'"{name}" does not vary among the analysed samples.'
            faults.add(SPEC, _PLACE, cause, "Take it off the list.")
        elif column[_adjustable(column)].nunique() < 2:
            cause = f'"{name}" has fewer than two levels that hold two samples or more.'
            fix = "Name a column of batches; if this one is a measurement, set its type to numeric."
            faults.add(SPEC, _PLACE, cause, fix)
    faults.raise_any()
    n, used = len(samples.table), nuisance_basis(samples).shape[1]
    if used and n - 1 - used < _FEWEST_DIMENSIONS:
        cause = (
            f"Taking out {listing(samples.adjust_for)} uses {used} of the {n - 1} degrees of "
            f"freedom of {n} samples, which leaves too little to analyse."
        )
        faults.add(SPEC, _PLACE, cause, "Adjust for fewer columns, or merge small batches.")
    faults.raise_any()


def remove_nuisances(prepared: Prepared, samples: Samples) -> Prepared:
    """Subtract from each gene the least-squares fit of the `adjust_for` columns, but not its mean.

    Nothing else is in the model. Protecting a clinical variable would write it into the matrix,
    and it could then no longer be tested against the clusters (Nygaard et al. 2016).
    """
    if not samples.adjust_for:
        return prepared
    basis = nuisance_basis(samples)
    effects = np.nan_to_num(fit_genes(prepared.values, Model.plain(basis)).coefficients)
    values = prepared.values - effects @ basis.T
    before, after = (_variances(matrix) for matrix in (prepared.values, values))
    # A gene that was nothing but batch is left with rounding error, in the pattern of the batches.
    spent = after < 1e-18 * before
    values[spent] = np.where(np.isnan(values[spent]), np.nan, np.nanmean(values[spent], 1)[:, None])
    filled = values if prepared.filled is prepared.values else fill_missing(values)
    names = listing(samples.adjust_for)
    share = max(1 - after.sum() / before.sum(), 0)
    note = (
        f"For modules, coherence and clusters, the effect of {names} was taken out of each gene: "
        f"{percent(share)} of all variance. Comparisons use the matrix as "
        "it was, with the same columns as covariates."
    )
    methods = (
        f"Before modules, coherence and sample clusters were computed, the effect of {names} was "
        "removed from each gene by least squares."
    )
    left_out = _not_adjusted(samples)
    biology = _variables_lost(prepared, samples, basis) or _pattern_lost(
        prepared.filled, np.argsort(-after, kind="stable")[:_PATTERN_GENES], basis, names
    )
    return replace(
        prepared,
        values=values,
        filled=filled,
        remarks=prepared.remarks + Remarks((note,), (*left_out, *biology)),
        methods=f"{prepared.methods} {methods}".strip(),
    )


def nuisance_basis(samples: Samples) -> Floats:
    """Return centred orthonormal columns that span what `adjust_for` takes out."""
    columns = [np.zeros((len(samples.table), 0))]
    for name in samples.adjust_for:
        column = samples.table[name]
        usable = _adjustable(column)
        values = as_numbers(column)[usable]
        scores = values[:, None] if kind_of(column) == "numeric" else indicators(values)
        columns.append(np.zeros((len(column), scores.shape[1])))
        columns[-1][usable] = scores - scores.mean(axis=0)
    return Model.plain(np.hstack(columns)).tested_basis


def _variances(values: Floats) -> Floats:
    return by_rows(values, lambda rows: np.nanvar(rows, axis=1))


def _adjustable(column: pd.Series) -> Bools:
    """Return the samples with a value. One alone in its level would be fitted away entirely."""
    known = column.notna().to_numpy()
    if isinstance(column.dtype, pd.CategoricalDtype):
        return known & column.duplicated(keep=False).to_numpy()
    return known


def _not_adjusted(samples: Samples) -> tuple[str, ...]:
    cautions = []
    for name in samples.adjust_for:
        left = samples.table.index[~_adjustable(samples.table[name])]
        if len(left):
            cautions.append(
                f"{count(len(left), 'sample')} could not be adjusted for {name}, having no value "
                f"or one that no other sample shares: {listing(left)}."
            )
    return tuple(cautions)


def _variables_lost(prepared: Prepared, samples: Samples, basis: Floats) -> tuple[str, ...]:
    """Name the variables that go with the nuisances: mostly, or in part if they move genes."""
    subject = None if samples.subjects is None else samples.subjects.name
    skipped = {*samples.adjust_for, *samples.unused, *samples.technical, subject}
    shares = {}
    for name, column in samples.table.items():
        if name not in skipped and column.nunique() > 1:
            known = column.notna().to_numpy()
            values = as_numbers(column)[known]
            scores = indicators(values) if kind_of(column) == "categorical" else values[:, None]
            share = _share_explained(scores, basis[known])
            tested = scores[:, 1:] if scores.shape[1] > 1 else scores
            model = replace(Model.plain(tested), covariates=basis[known])
            if share > _CONFOUNDED or (share > _LINKED and _moves(prepared.values, known, model)):
                shares[name] = share
    if not shares:
        return ()
    lost = listing((f"{name} ({percent(share)})" for name, share in shares.items()), 5)
    return (
        f"Taking out {listing(samples.adjust_for)} also takes out "
        f"{'most' if min(shares.values()) > _CONFOUNDED else 'part'} of the variation in {lost}, "
        "which goes with it. Modules and clusters show that less clearly, so finding no groups or "
        "no link there is no evidence against one.",
    )


def _moves(values: Floats, known: Bools, model: Model) -> bool:
    """Tell whether genes follow a variable, the nuisances aside."""
    if not model.estimable or model.residual_df < 1:
        return True
    chosen = values[:, known]
    tests = moderate(fit_genes(chosen, model), np.nanmean(values, axis=1))
    return bool(np.sum(adjust_log(tests.log_p) <= np.log(ALPHA)) >= _GENES_MOVED)


def _pattern_lost(filled: Floats, rows: Ints, basis: Floats, names: str) -> tuple[str, ...]:
    """Look for unrecorded biology: a main pattern within batches that is uneven across them."""
    model, values = Model.plain(basis), filled[rows]
    within = model.residuals(values)
    sizes, patterns = np.linalg.eigh(within @ within.T)
    # Noise alone gives the first pattern about this share.
    noise = (len(rows) ** -0.5 + model.residual_df**-0.5) ** 2
    if sizes[-1] <= max(_MAIN_PATTERN, 1.5 * noise) * sizes.sum():
        return ()
    scores = patterns[:, -1:].T @ values
    fit = fit_genes(scores, model)
    f = fit.explained / fit.tested_df / (fit.unexplained / fit.residual_df)
    share = _share_explained(scores.T, basis)
    if share <= _LINKED or log_f_tail(f, fit.tested_df, fit.residual_df) > np.log(_BEYOND_CHANCE):
        return ()
    return (
        f"Taking out {names} also takes out {percent(share)} of the strongest pattern that is "
        "left, which may be biology that is spread unevenly over it. Modules and clusters show "
        "that pattern less clearly.",
    )


def _share_explained(scores: Floats, basis: Floats) -> float:
    """Return the adjusted R² of samples x columns on the nuisances."""
    scores = scores - scores.mean(axis=0)
    spanned = Model.plain(basis).tested_basis
    left = 1 - np.square(spanned.T @ scores).sum() / np.square(scores).sum()
    spare = len(scores) - 1 - spanned.shape[1]
    return min(1 - left * (len(scores) - 1) / spare, 1) if spare > 0 else 0.0
