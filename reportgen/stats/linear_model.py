"""One linear model, fitted to every gene by generalised least squares."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.parallel import blocks
from reportgen.stats.groups import group_means, group_sums
from reportgen.stats.rows import sums_of_squares

_NEGLIGIBLE = 1e-10  # a column that keeps less of its sum of squares depends on earlier ones
_CELLS_AT_ONCE = 100_000  # few enough to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Model:
    """y = a level for each block + covariates + tested columns + error.

    Blocks are taken out by subtracting their means, so a thousand pairs cost no more than one.
    Errors may differ in precision, and correlate within subjects. Bases and residuals are then
    *whitened*: in coordinates in which the errors are independent and alike.
    """

    tested: Floats  # observations x columns
    covariates: Floats  # observations x columns, of which there may be none
    blocks: Ints  # each observation's, counted from 0; all 0 for a plain intercept
    weights: Floats | None = None  # each observation's precision
    subjects: Ints | None = None  # each observation's, from 0; only with a single block
    correlation: float = 0.0  # between the errors of one subject

    @classmethod
    def plain(cls, tested: Floats) -> "Model":
        """Return the model with an intercept, and neither blocks nor covariates."""
        return cls(tested, np.empty((len(tested), 0)), np.zeros(len(tested), int))

    @property
    def n_blocks(self) -> int:
        return int(self.blocks.max()) + 1

    @property
    def residual_df(self) -> int:
        fitted = self.n_blocks + self.covariate_basis.shape[1] + self.tested_basis.shape[1]
        return len(self.blocks) - fitted

    @property
    def estimable(self) -> bool:
        """Whether every tested column can be told from the others, the blocks and covariates."""
        return self.tested_basis.shape == self.tested.shape

    @property
    def errors_alike(self) -> bool:
        """Whether the errors are independent and equally precise, so that nothing is whitened."""
        return self.weights is None and self.subjects is None

    @cached_property
    def ordinary(self) -> "Model":
        """The same model, with errors that are independent and equally precise."""
        return self if self.errors_alike else Model(self.tested, self.covariates, self.blocks)

    @cached_property
    def covariate_basis(self) -> Floats:
        """Orthonormal columns that span what the covariates add to the blocks."""
        return _basis(self.within_blocks(self.covariates.T).T, self.covariates)

    @cached_property
    def tested_basis(self) -> Floats:
        """Orthonormal columns that span what the tested columns add to blocks and covariates.

        A single one points the way of its column, so that effect and coefficient agree in sign.
        """
        free = self.without_nuisance(self.tested.T).T
        basis = _basis(free, self.tested)
        return basis * np.sign(basis.T @ free) if basis.shape[1] == free.shape[1] == 1 else basis

    @cached_property
    def to_coefficients(self) -> Floats:
        """Turns effects along `tested_basis` into coefficients: `effects @ to_coefficients.T`."""
        return np.linalg.inv(self.tested_basis.T @ self.within_blocks(self.tested.T).T)

    @cached_property
    def unscaled_covariance(self) -> Floats:
        """The covariance of the tested coefficients, where the error's variance is 1."""
        return self.to_coefficients @ self.to_coefficients.T

    def whiten(self, values: Floats) -> Floats:
        """Return rows x observations, transformed so that their errors are alike."""
        if self.weights is not None:
            values = values * np.sqrt(self.weights)
        if self.subjects is None:
            return values
        own = 1 - self.correlation
        shares = 1 - np.sqrt(own / (own + np.bincount(self.subjects) * self.correlation))
        means = shares * group_means(values, self.subjects)
        return (values - means[:, self.subjects]) / np.sqrt(own)

    def within_blocks(self, values: Floats) -> Floats:
        """Whiten rows x observations, and take out each block's level."""
        if not self.errors_alike:
            white = self.whiten(values)
            levels = group_sums(white * self._levels, self.blocks)
            return white - levels[:, self.blocks] * self._levels
        if self.n_blocks == 1:
            return values - values.mean(axis=1, keepdims=True)
        return values - group_means(values, self.blocks)[:, self.blocks]

    def without_nuisance(self, values: Floats) -> Floats:
        """Take blocks and covariates out of rows x observations, with none missing."""
        return _project_out(self.within_blocks(values), self.covariate_basis)

    def residuals(self, values: Floats) -> Floats:
        """Take the whole model out of rows x observations, with none missing."""
        return _project_out(self.without_nuisance(values), self.tested_basis)

    def rotate(self, values: Floats) -> tuple[Floats, Floats]:
        """Return rows x tested effects and rows x residual effects, from rows x observations.

        The rotation is orthonormal: where the tested columns make no difference, all of a row's
        effects are uncorrelated and have its error's variance. It is made of reflections, so it
        costs what a fit does and needs no observations x observations matrix.
        """
        free = self.without_nuisance(values)
        effects = free @ self.tested_basis
        residuals = self._drop_levels(free - effects @ self.tested_basis.T)
        n_fitted = len(self._reflection)
        return effects, residuals[:, n_fitted:] - residuals[:, :n_fitted] @ self._reflection

    @cached_property
    def _levels(self) -> Floats:
        """The whitened indicator of each observation's block, at unit length."""
        white = self.whiten(np.ones((1, len(self.blocks))))[0]
        return white / np.sqrt(np.bincount(self.blocks, white**2))[self.blocks]

    def _drop_levels(self, free: Floats) -> Floats:
        """Reflect each block's level, of which `free` holds nothing, onto its first observation."""
        firsts = np.unique(self.blocks, return_index=True)[1]
        rest = np.setdiff1d(np.arange(len(self.blocks)), firsts)
        first = firsts[self.blocks[rest]]
        shares = self._levels[rest] / (1 + self._levels[first])
        return free.take(rest, axis=1) - free.take(first, axis=1) * shares

    @cached_property
    def _reflection(self) -> Floats:
        """Likewise for all the fitted columns at once, onto the first observations (Theil 1965)."""
        fitted = self._drop_levels(np.hstack([self.covariate_basis, self.tested_basis]).T)
        n_fitted = len(fitted)
        left, cosines, right = np.linalg.svd(fitted[:, :n_fitted].T)
        return (left / (1 + cosines)) @ right @ fitted[:, n_fitted:]


@dataclass(frozen=True, eq=False)
class Fit:
    """The tested part of a model, for each gene."""

    coefficients: Floats  # genes x tested columns; NaN where missing values leave one undetermined
    explained: Floats  # the sum of squares that the tested columns add
    tested_df: Floats
    unexplained: Floats  # the residual sum of squares
    residual_df: Floats


def fit_genes(
    values: Floats,
    model: Model,
    *,
    weights: Floats | None = None,
    correlations: Floats | None = None,
) -> Fit:
    """Fit `model` to each row of genes x observations, on the observations that the row has.

    `weights` (genes x observations) and `correlations` (by gene) stand for the model's own.
    """
    n_genes, n_tested = len(values), model.tested.shape[1]
    fit = Fit(np.empty((n_genes, n_tested)), *(np.empty(n_genes) for _ in range(4)))
    apart = np.isnan(values).any(axis=1) | (weights is not None or correlations is not None)
    if weights is None:
        weights = np.broadcast_to(1.0 if model.weights is None else model.weights, values.shape)
    if correlations is None:
        correlations = np.full(n_genes, model.correlation)
    width = n_tested + model.covariate_basis.shape[1] + 1
    n_groups = model.n_blocks if model.subjects is None else model.subjects.max() + 1
    step = max(16, _CELLS_AT_ONCE // max(values.shape[1], width * max(width, n_groups)))
    for each in (False, True):
        chosen = np.flatnonzero(apart == each)
        for rows in (chosen[piece] for piece in blocks(len(chosen), step)):
            part = (
                _fit_each(
                    values[rows], model, weights[rows].astype(float), correlations[rows, None]
                )
                if each
                else _fit_together(values[rows], model)
            )
            for name, numbers in vars(part).items():
                getattr(fit, name)[rows] = numbers
    return fit


def _project_out(values: Floats, basis: Floats) -> Floats:
    return values - (values @ basis) @ basis.T if basis.size else values


def _basis(columns: Floats, original: Floats) -> Floats:
    spread = np.linalg.norm(original - original.mean(axis=0), axis=0)
    varies = spread > 1e-12 * np.linalg.norm(original, axis=0)
    vectors, lengths, _ = np.linalg.svd(columns[:, varies] / spread[varies], full_matrices=False)
    return vectors[:, lengths**2 > _NEGLIGIBLE]


def _fit_together(values: Floats, model: Model) -> Fit:
    free = model.without_nuisance(values)
    effects = free @ model.tested_basis
    residuals = free - effects @ model.tested_basis.T
    return Fit(
        coefficients=effects @ model.to_coefficients.T,
        explained=sums_of_squares(effects),
        tested_df=np.full(len(values), effects.shape[1]),
        unexplained=sums_of_squares(residuals),
        residual_df=np.full(len(values), model.residual_df),
    )


def _fit_each(values: Floats, model: Model, weights: Floats, correlations: Floats) -> Fit:
    """Solve each gene's own normal equations, all at once, by sweeping one column at a time."""
    ordinary = model.ordinary
    intercept = np.ones((values.shape[1], int(model.subjects is not None)))
    columns = np.hstack(
        [intercept, ordinary.covariate_basis, ordinary.within_blocks(model.tested.T).T]
    )
    width = columns.shape[1]
    first_tested = width - model.tested.shape[1]
    products, free_df = _cross_products(values, columns, model, weights, correlations)
    least = _NEGLIGIBLE * weights @ columns**2
    usable = np.zeros((len(values), width), bool)
    explained = np.zeros(len(values))
    for j in range(width):
        pivot = products[:, j, j]
        usable[:, j] = pivot > least[:, j]
        row = products[:, j] / np.where(usable[:, j], pivot, np.inf)[:, None]
        if j >= first_tested:
            explained += row[:, -1] * products[:, j, -1]
        products -= products[:, :, j, None] * row[:, None, :]
        products[:, j] = row
    tested = slice(first_tested, width)
    return Fit(
        coefficients=np.where(usable[:, tested], products[:, tested, -1], np.nan),
        explained=explained,
        tested_df=usable[:, tested].sum(axis=1),
        unexplained=np.maximum(products[:, -1, -1], 0),
        residual_df=free_df - usable.sum(axis=1),
    )


def _cross_products(
    values: Floats, columns: Floats, model: Model, weights: Floats, correlations: Floats
) -> tuple[Floats, Floats]:
    """Return each gene's whitened [X y]'[X y] without its blocks, and its degrees of freedom there.

    Blocks and subjects act alike: each takes from the products a share of the square of its sums.
    """
    present = 1.0 * ~np.isnan(values)
    weights = weights * present
    centred = np.nan_to_num(values - group_means(values, model.blocks)[:, model.blocks])
    products = np.empty((len(values), columns.shape[1] + 1, columns.shape[1] + 1))
    for j, column in enumerate(columns.T):
        products[:, j, j:-1] = products[:, j:-1, j] = weights @ (columns[:, j:] * column[:, None])
    weighted = weights * centred
    products[:, -1, :-1] = products[:, :-1, -1] = weighted @ columns
    products[:, -1, -1] = np.vecdot(weighted, centred)
    free_df = present.sum(axis=1)
    if model.subjects is None:
        groups, loads, totals = model.blocks, weights, group_sums(weights, model.blocks)
        shares, own = 1 / np.where(totals > 0, totals, np.inf), np.ones_like(correlations)
        free_df -= (totals > 0).sum(axis=1)
    else:
        groups, loads, own = model.subjects, np.sqrt(weights), 1 - correlations
        shares = correlations / (own + group_sums(present, groups) * correlations)
    if groups.any():
        sums = np.stack([group_sums(loads * part, groups) for part in (*columns.T, centred)], 1)
    else:
        sums = np.column_stack([loads @ columns, np.vecdot(loads, centred)])[:, :, None]
    products -= (sums * shares[:, None, :]) @ sums.transpose(0, 2, 1)
    return products / own[:, :, None], free_df
