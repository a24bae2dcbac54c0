"""`adjust_for`: taking batches and other nuisances out of the matrix."""

from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.arrays import Bools, Floats
from reportgen.errors import SPEC, Faults
from reportgen.prepare.matrix import fill_gaps
from reportgen.remarks import Remarks
from reportgen.samples import Samples
from reportgen.stats.groups import indicators
from reportgen.stats.linear_model import Model, fit_genes
from reportgen.stats.rows import by_rows
from reportgen.study import Prepared
from reportgen.variables import as_numbers, kind_of
from reportgen.wording import count, listing, percent

_PLACE = "samples.adjust_for"
_FEWEST_DIMENSIONS = 2  # with fewer left, every two genes correlate perfectly
_CONFOUNDED = 0.5  # of a variable's variance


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


def adjust(prepared: Prepared, samples: Samples) -> Prepared:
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
    filled = values if prepared.filled is prepared.values else fill_gaps(values)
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
    return replace(
        prepared,
        values=values,
        filled=filled,
        remarks=prepared.remarks + Remarks((note,), _cautions(samples)),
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


def _cautions(samples: Samples) -> tuple[str, ...]:
    cautions = []
    for name in samples.adjust_for:
        left = samples.table.index[~_adjustable(samples.table[name])]
        if len(left):
            cautions.append(
                f"{count(len(left), 'sample')} could not be adjusted for {name}, having no value "
                f"or one that no other sample shares: {listing(left)}."
            )
    basis = nuisance_basis(samples)
    shares = {
        name: _share_explained(samples.table[name], basis)
        for name in samples.table
        if name not in samples.adjust_for and name not in samples.unused
    }
    if lost := [f"{name} ({percent(s)})" for name, s in shares.items() if s > _CONFOUNDED]:
        cautions.append(
            f"Taking out {listing(samples.adjust_for)} also takes out most of the variation in "
            f"{listing(lost, 5)}, with which it is confounded. Modules and clusters can show "
            "little of that, so finding no groups or no link there is no evidence against one."
        )
    return tuple(cautions)


def _share_explained(column: pd.Series, basis: Floats) -> float:
    """Return the adjusted R² of a column, or of its levels' indicators, on the nuisances."""
    if column.nunique() < 2:
        return 0.0
    known = column.notna().to_numpy()
    values = as_numbers(column)[known]
    scores = indicators(values) if kind_of(column) == "categorical" else values[:, None]
    scores = scores - scores.mean(axis=0)
    spanned = Model.plain(basis[known]).tested_basis
    left = 1 - np.square(spanned.T @ scores).sum() / np.square(scores).sum()
    spare = len(values) - 1 - spanned.shape[1]
    return min(1 - left * (len(values) - 1) / spare, 1) if spare > 0 else 0.0
