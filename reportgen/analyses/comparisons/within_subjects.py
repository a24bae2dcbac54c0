"""How alike the samples of one subject are, gene by gene, and what not knowing it costs a test."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from reportgen.arrays import Floats, Ints
from reportgen.stats.groups import group_sums, indicators
from reportgen.stats.linear_model import Fit, Model
from reportgen.stats.moderation import Moderated
from reportgen.stats.rows import by_rows, sums_of_squares
from reportgen.stats.tails import log_f_tail

_GRID = 41
_HIGHEST = 0.99
_SPREADS = (0.0, 0.1, 0.2, 0.3, 0.45, 0.6, 0.9)  # of Fisher's z between genes
_MOST_GENES = 2_000  # for the prior
_NEGLIGIBLE = 1e-8
_MOST_DF = 1e6


@dataclass(frozen=True, eq=False)
class WithinSubjects:
    """What each gene's residuals say of its correlation, on a grid of correlations."""

    grid: Floats
    typical: float
    best: Ints  # each gene's place on the grid
    log_odds: Floats  # of each correlation, but for the residuals' sum of squares
    squares: Floats  # genes x grid: that sum, as a share of the one at `best`

    @property
    def each(self) -> Floats:
        return self.grid[self.best]


def correlate_within(values: Floats, model: Model) -> WithinSubjects:
    """Estimate the correlation within subjects of each row of genes x observations.

    `model` has subjects, and no correlation yet. A gene with missing values gets the typical one.

    Notes
    -----
    Each gene's restricted likelihood is computed on a grid of correlations. Their Fisher's z is
    taken to be normal over genes, with the mean and SD that fit best, and each gene gets its
    posterior mean. Where genes agree, all get the consensus, as from limma's
    `duplicateCorrelation` (Smyth et al. 2005). Where they do not, one consensus would overstate the
    evidence for every gene that lies on one side of it.
    """
    assert model.subjects is not None and not model.correlation
    lowest = -0.5 / np.bincount(model.subjects).max()
    z = np.linspace(np.arctanh(lowest), np.arctanh(_HIGHEST), _GRID)
    log_volume, squares = _residual_squares(values, model, np.tanh(z))
    likelihoods = special.softmax(-0.5 * (log_volume + model.residual_df * np.log(squares)), axis=1)
    centres = np.linspace(z[0], z[-1], 3 * _GRID - 2)
    centres = centres[np.argsort(np.abs(centres))]  # where the residuals say nothing, none wins
    widths = np.maximum(_SPREADS, 0.5 * (z[1] - z[0]))
    distances = (z - centres[:, None]) / widths[:, None, None]
    priors = special.softmax(-0.5 * distances**2, axis=2).reshape(-1, _GRID) + 1e-200
    some = likelihoods[:: len(values) // _MOST_GENES + 1]
    prior = priors[np.log(some @ priors.T).sum(axis=0).round(6).argmax()]
    posterior = likelihoods * prior
    best = np.rint(posterior @ np.arange(_GRID) / posterior.sum(axis=1)).astype(int)
    squares /= np.take_along_axis(squares, best[:, None], axis=1)
    log_odds = np.log(prior) - 0.5 * log_volume
    return WithinSubjects(np.tanh(z), float(np.tanh(prior @ z)), best, log_odds, squares)


def allow_for_doubt(
    moderated: Moderated, fit: Fit, within: WithinSubjects, model: Model
) -> Moderated:
    """Return tests that allow for each gene's correlation being an estimate.

    Each correlation gives the tested effect another variance. Over the gene's posterior, the mean
    of its logarithm sets F, and its spread takes degrees of freedom (after Satterthwaite 1946).
    """
    prior_df = min(moderated.prior_df, _MOST_DF)
    squares = fit.unexplained[:, None] * within.squares + 1e-300
    log_squares = np.log(squares + prior_df * moderated.prior_variance[:, None])
    log_odds = within.log_odds - 0.5 * (model.residual_df + prior_df) * log_squares
    posterior = special.softmax(log_odds, axis=1)
    unscaled = [replace(model, correlation=r).unscaled_covariance.trace() for r in within.grid]
    log_variances = log_squares + np.log(unscaled)
    log_variances -= np.take_along_axis(log_variances, within.best[:, None], axis=1)
    shift = np.vecdot(posterior, log_variances)
    spread = np.vecdot(posterior, (log_variances - shift[:, None]) ** 2)
    f, df = moderated.f / np.exp(shift), moderated.df / (1 + moderated.df * spread / 2)
    return replace(moderated, f=f, df=df, log_p=log_f_tail(f, fit.tested_df, df))


def _residual_squares(values: Floats, model: Model, correlations: Floats) -> tuple[Floats, Floats]:
    """Return the log determinant of the residuals' covariance, and genes x their sums of squares.

    That covariance is (1 - r) I + r A A', where A holds the subjects' indicators without what the
    model fits. The eigenvectors of A'A serve every r.
    """
    subjects = model.subjects
    assert subjects is not None
    scale = 1 if model.weights is None else np.sqrt(model.weights)
    overlap = group_sums(model.residuals(indicators(subjects).T / scale), subjects)
    sizes, axes = np.linalg.eigh(overlap)
    kept = sizes > _NEGLIGIBLE
    sizes, axes = sizes[kept], axes[:, kept] / np.sqrt(sizes[kept])
    own = 1 - correlations
    variances = own + sizes[:, None] * correlations
    log_volume = np.log(variances).sum(axis=0) + (model.residual_df - len(sizes)) * np.log(own)
    silent = np.exp(-log_volume / model.residual_df)  # the sums that favour no correlation

    def of_genes(rows: Floats) -> Floats:
        complete = np.where(np.isnan(rows).any(axis=1, keepdims=True), 0, rows.astype(float))
        residuals = model.residuals(complete)
        between = np.square(group_sums(residuals, subjects) @ axes)
        total = sums_of_squares(residuals)[:, None]
        return np.where(total > 1e-12, total / own + between @ (1 / variances - 1 / own), silent)

    return log_volume, by_rows(values, of_genes)
