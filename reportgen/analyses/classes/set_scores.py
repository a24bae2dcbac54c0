"""A competitive test of gene sets that allows for correlation between their genes.

Wu and Smyth (2012). The reference is limma's `camera(inter.gene.cor = NA, trend.var = TRUE)`.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from reportgen.arrays import Floats
from reportgen.parallel import SERIAL, Workers, blocks
from reportgen.stats.linear_model import Model, fit_genes
from reportgen.stats.moderation import moderate
from reportgen.stats.rows import sums_of_squares
from reportgen.stats.tails import log_t_tails

_SETS_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class SetScores:
    """How far each set's genes lean to one side, against all other genes."""

    gene_scores: Floats  # genes x contrasts: the moderated t, as a normal deviate
    t: Floats  # sets x contrasts
    df: int
    correlation: Floats  # the mean correlation between the residuals of a set's genes


def score_sets(
    values: Floats,
    model: Model,
    contrasts: Floats,
    sets: sparse.csr_array,
    workers: Workers = SERIAL,
) -> SetScores:
    """Compare the mean score of each set with that of the other genes, by a two-sample t.

    The variance of a set's mean is multiplied by 1 + (m - 1) r, for its m genes whose residuals
    have the mean correlation r; a negative r counts as 0.

    Parameters
    ----------
    values
        Genes x observations, without gaps; three genes or more.
    contrasts
        Tested columns x contrasts.
    sets
        Sets x genes. No set is empty, and none holds every gene.
    """
    scores = _gene_scores(values, model, contrasts)
    n_genes, sizes = len(values), np.diff(sets.indptr)
    sets = sets.astype(float)
    unit = unit_residuals(values, model)

    def summed_correlations(block: slice) -> Floats:
        sums = sets[block] @ unit
        return sums_of_squares(sums)

    pieces = workers.map(summed_correlations, blocks(len(sizes), _SETS_AT_ONCE))
    inflation = np.concatenate([np.empty(0), *pieces]) / sizes
    inside, outside = sizes[:, None], n_genes - sizes[:, None]
    centred = scores - scores.mean(axis=0)
    difference = (sets @ centred) / inside * n_genes / outside
    between = difference**2 * inside * outside / n_genes
    pooled = np.maximum(np.sum(centred**2, axis=0) - between, 1e-12) / (n_genes - 2)
    t = difference / np.sqrt(pooled * (np.maximum(inflation, 1)[:, None] / inside + 1 / outside))
    correlation = (inflation - 1) / np.where(sizes > 1, sizes - 1, np.nan)
    return SetScores(scores, t, min(model.residual_df, n_genes - 2), correlation)


def unit_residuals(values: Floats, model: Model) -> Floats:
    """Return each row's residuals at unit length; those of a row that the model fits stay 0."""
    residuals = model.residuals(values)
    lengths = np.sqrt(sums_of_squares(residuals))
    return residuals / np.where(lengths > 1e-8, lengths, np.inf)[:, None]


def _gene_scores(values: Floats, model: Model, contrasts: Floats) -> Floats:
    fit = fit_genes(values, model)
    moderated = moderate(fit, values.mean(axis=1))
    unscaled = np.einsum("ij,ik,kj->j", contrasts, model.unscaled_covariance, contrasts)
    t = fit.coefficients @ contrasts / np.sqrt(moderated.variance[:, None] * unscaled)
    return -np.sign(t) * special.ndtri_exp(log_t_tails(t, moderated.df[:, None]) - np.log(2))
