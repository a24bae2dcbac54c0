"""How alike the samples of one subject are, gene by gene."""

import numpy as np
from scipy import special

from reportgen.arrays import Floats
from reportgen.stats.groups import group_sums, indicators
from reportgen.stats.linear_model import Model
from reportgen.stats.rows import by_rows, sums_of_squares

_GRID = 41
_HIGHEST = 0.99
_SPREADS = (0.0, 0.1, 0.2, 0.3, 0.45, 0.6, 0.9)  # of Fisher's z between genes
_MOST_GENES = 2_000  # for the prior
_NEGLIGIBLE = 1e-8


def correlate_within(values: Floats, model: Model) -> tuple[float, Floats]:
    """Return the typical correlation within subjects, and each gene's.

    `values` is genes x observations; `model` has subjects, and no correlation yet. A gene with
    missing values gets the typical correlation.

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
    grid = np.linspace(np.arctanh(lowest), np.arctanh(_HIGHEST), _GRID)
    likelihoods = _likelihoods(values, model, np.tanh(grid))
    if np.ptp(likelihoods, axis=1).max() < _NEGLIGIBLE:
        return 0.0, np.zeros(len(values))
    centres = np.linspace(grid[0], grid[-1], 3 * _GRID - 2)
    widths = np.maximum(_SPREADS, 0.5 * (grid[1] - grid[0]))
    distances = (grid - centres[:, None]) / widths[:, None, None]
    priors = special.softmax(-0.5 * distances**2, axis=2).reshape(-1, _GRID)
    some = likelihoods[:: len(values) // _MOST_GENES + 1]
    prior = priors[np.log(some @ priors.T + 1e-300).sum(axis=0).argmax()]
    posterior = likelihoods * prior + 1e-300
    return float(np.tanh(prior @ grid)), np.tanh(posterior @ grid / posterior.sum(axis=1))


def _likelihoods(values: Floats, model: Model, correlations: Floats) -> Floats:
    """Return genes x correlations: the restricted likelihood, as a share of each gene's best.

    The residuals' covariance is (1 - r) I + r A A', where A holds the subjects' indicators without
    what the model fits. The eigenvectors of A'A serve every r.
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

    def of_genes(rows: Floats) -> Floats:
        residuals = model.residuals(np.where(np.isnan(rows).any(axis=1, keepdims=True), 0, rows))
        between = np.square(group_sums(residuals, subjects) @ axes)
        total = sums_of_squares(residuals)[:, None]
        squares = total / own + between @ (1 / variances - 1 / own)
        logs = -0.5 * (log_volume + model.residual_df * np.log(np.maximum(squares, 1e-300)))
        return np.where(total > 1e-16, np.exp(logs - logs.max(axis=1, keepdims=True)), 1)

    return by_rows(values, of_genes)
