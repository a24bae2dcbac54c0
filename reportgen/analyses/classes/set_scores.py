"""The test of terms: did a set's genes change beyond both the noise of samples and other genes?

A set's score is the sum of its genes' scores. Were the set like any other, two things would still
move it: which genes it happens to hold, as many genes change in most studies; and the noise between
samples, which its genes share. The first is known from all genes. The second is known from the
set's own score on the residual effects, of which a small study has very few; so it is moderated
across sets, and what remains unknown of it is integrated over.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from reportgen.analyses.classes.random_genes import RandomGenes, stratify
from reportgen.analyses.comparisons.contrast import Rotated
from reportgen.arrays import Floats, Ints
from reportgen.stats.moderation import fit_prior
from reportgen.stats.rows import sums_of_squares
from reportgen.stats.tails import log_f_tail

# Sets overlap and share their few residual effects, so they are less alike than they look: with the
# whole of the estimated prior, three samples against three are not calibrated.
_PRIOR_SHARE = 2 / 3
_MOST_PRIOR_DF = 10.0  # however alike most sets are, the next may be one whose genes move together
_NODES = np.linspace(0, 1, 24)  # of the integral over the unknown variance
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class SetScores:
    """How far each set's genes lean to one side."""

    gene_scores: Floats  # genes x contrasts
    contrast: Ints  # the one along which each set leans furthest
    deviate: Floats  # its lean against random genes alone, as a signed normal deviate
    log_p: Floats  # two-sided, and multiplied by the number of contrasts


@dataclass(frozen=True, eq=False)
class SampleScores(SetScores):
    """The same, where there are samples to check the lean by."""

    residuals: Floats  # genes x residual effects, on the scale of `gene_scores`
    correlation: Floats  # the mean correlation between the residuals of a set's genes
    # The change in log2, of all a set's genes alike, with an even chance of passing `level`.
    detectable: Floats


def score_sets(
    rotated: Rotated, levels: Floats, sets: sparse.csr_array, *, level: float
) -> SampleScores:
    """Test each set, in two ways whose p-values are joined by their harmonic mean (Wilson 2019).

    One divides a gene's effects by the SD typical of genes at its level of expression: a few large
    changes count in full. The other divides by the geometric mean of that and the gene's own
    moderated SD: many small, steady changes count for more. Both SDs are estimated from tested and
    residual effects together. They ignore the labels, so where nothing differs a set's score on a
    contrast is distributed as its scores on the residual effects are.

    Parameters
    ----------
    rotated, levels
        The effects of all the genes that sets are compared with, and a column of their levels of
        expression, or none.
    sets
        Sets x those genes. No set is empty, and none holds every gene.
    level
        The p for which `detectable` is given.
    """
    sets = sets.astype(np.float32)
    random = RandomGenes.like(sets, stratify(levels))
    squares = sums_of_squares(rotated.effects) + sums_of_squares(rotated.residuals)
    df = rotated.effects.shape[1] + rotated.residuals.shape[1]
    of_stratum = random.means(levels).sum(axis=1)[random.strata]
    typical, prior_df = fit_prior(squares, np.full(len(squares), df), of_stratum)
    own = typical + (squares - df * typical) / (df + prior_df)
    steady, large = (
        _Scoring(rotated, sets, random, 1 / np.sqrt(np.maximum(variance, _TINY)))
        for variance in (np.sqrt(own * typical), typical)
    )
    contrast = np.argmax(np.square(steady.sums) / steady.rough_variance, axis=1)
    (deviate, log_steady), (other, log_large) = steady.test(contrast), large.test(contrast)
    n_contrasts = rotated.contrasts.shape[1]
    log_p = np.log(2 * n_contrasts) - np.logaddexp(-log_steady, -log_large)

    sizes = np.diff(sets.indptr)
    inflation = steady.noise.observed / steady.noise.independent
    log2_per_effect = np.linalg.norm(rotated.changes) / max(
        float(np.linalg.norm(rotated.contrasts)), _TINY
    )
    return SampleScores(
        gene_scores=steady.scores,
        contrast=contrast,
        deviate=np.where(abs(deviate) >= abs(other), deviate, other),
        log_p=np.minimum(log_p, 0),
        residuals=steady.residuals,
        correlation=(inflation - 1) / np.where(sizes > 1, sizes - 1, np.nan),
        detectable=large.detectable(level / n_contrasts) * log2_per_effect,
    )


def score_sets_alone(scores: Floats, levels: Floats, sets: sparse.csr_array) -> SetScores:
    """Test each set against random genes alone, which takes genes to be independent."""
    sets = sets.astype(np.float32)
    random = RandomGenes.like(sets, stratify(levels))
    centred = random.centre(scores[:, None])
    sums = _sums(sets, scores[:, None], centred)[:, 0]
    deviate = sums / np.sqrt(np.maximum(random.tail_variance(centred[:, 0], sums), _TINY))
    deviate /= np.sqrt(_outside(sets))
    log_p = special.log_ndtr(-abs(deviate)) + np.log(2)
    return SetScores(scores[:, None], np.zeros(len(sums), np.int64), deviate, log_p)


def _outside(sets: sparse.csr_array) -> Floats:
    """Return the share of genes outside each set: centring leaves so much of a sum's variance."""
    return 1 - np.diff(sets.indptr) / sets.shape[1]


def _sums(sets: sparse.csr_array, scores: Floats, centred: Floats) -> Floats:
    """Return each set's lead over genes of its own level or over all genes, whichever is less.

    Matching guards against sets that merely share a level. But a gene's level includes its change,
    so matching alone would set the highest genes against those that rose to join them.
    """
    matched, plain = sets @ centred, sets @ (scores - scores.mean(axis=0))
    return np.clip(matched, np.minimum(plain, 0), np.maximum(plain, 0))


@dataclass(frozen=True, eq=False)
class Noise:
    """The variance of each set's sum from sample to sample."""

    observed: Floats
    independent: Floats  # were its genes uncorrelated
    of_random_genes: Floats
    moderated: Floats
    df: Floats  # of `moderated`


def _estimate_noise(residuals: Floats, sets: sparse.csr_array, random: RandomGenes) -> Noise:
    df, sizes, outside = residuals.shape[1], np.diff(sets.indptr), _outside(sets)
    observed = sums_of_squares(sets @ residuals).astype(float) / df / outside
    prior, prior_df = fit_prior(observed / sizes * df, np.full(len(sizes), df), np.log(sizes))
    prior, prior_df = prior * sizes, min(prior_df, _MOST_PRIOR_DF, len(sizes) - 1)
    weight = np.full(len(sizes), _PRIOR_SHARE * prior_df)
    if prior_df:
        # A set far noisier than the prior allows is left to its own estimate (Phipson et al. 2016).
        ratio = observed / prior
        share_as_noisy = (np.argsort(np.argsort(-ratio, kind="stable")) + 0.5) / len(sizes)
        weight *= np.minimum(np.exp(log_f_tail(ratio, df, prior_df)) / share_as_noisy, 1)
    of_genes = sums_of_squares(residuals).astype(float) / df
    return Noise(
        observed,
        independent=np.maximum(sets @ of_genes, _TINY),
        of_random_genes=random.expected(of_genes),
        moderated=np.maximum((df * observed + weight * prior) / (df + weight), _TINY),
        df=df + weight,
    )


class _Scoring:
    """The sets under one way of weighing their genes."""

    def __init__(
        self, rotated: Rotated, sets: sparse.csr_array, random: RandomGenes, weights: Floats
    ) -> None:
        self._random, self._weight_sums, self._outside = random, sets @ weights, _outside(sets)
        self.scores = rotated.contrasts * weights[:, None]
        self.residuals = random.centre(rotated.residuals * weights[:, None]).astype(np.float32)
        self._centred = random.centre(self.scores)
        self.sums = _sums(sets, self.scores, self._centred)
        self.noise = noise = _estimate_noise(self.residuals, sets, random)
        spread = random.counts @ random.means(self._centred**2) - noise.of_random_genes[:, None]
        self.rough_variance = noise.moderated[:, None] + np.maximum(spread, 0)  # sets x contrasts

    def test(self, contrast: Ints) -> tuple[Floats, Floats]:
        """Return each set's deviate against random genes, and its log p, along its contrast."""
        sums, by_genes = self.sums[np.arange(len(contrast)), contrast], np.empty(len(contrast))
        for column in np.unique(contrast):
            rows = np.flatnonzero(contrast == column)
            by_genes[rows] = self._random.subset(rows).tail_variance(
                self._centred[:, column], sums[rows]
            )
        sums, by_genes = sums / np.sqrt(self._outside), np.maximum(by_genes, _TINY)
        return sums / np.sqrt(by_genes), log_tails(sums, by_genes, self.noise)

    def detectable(self, level: float) -> Floats:
        """Return the effect, of all a set's genes alike, whose p would be about `level`."""
        noise = self.noise
        by_genes = self.rough_variance.min(axis=1) - noise.moderated
        reach = special.stdtrit(noise.df, level / 2) ** 2 * noise.moderated
        reach = np.maximum(reach, special.ndtri(level / 2) ** 2 * noise.independent)
        reach += special.ndtri(level / 2) ** 2 * by_genes
        return np.sqrt(reach / self._outside) / self._weight_sums


def log_tails(sums: Floats, by_genes: Floats, noise: Noise) -> Floats:
    """Return the log chance of a sum as far from 0, from the choice of genes and from noise.

    Given the noise's variance, the sum is normal. Random genes vary by `by_genes`, which holds the
    noise that uncorrelated genes have; the set's own noise takes the place of that. Its variance is
    `moderated` divided by u, for u a chi-square over its degrees of freedom. The integral over
    log u is by the trapezoid rule, from below where a t tail has its weight to above the mode.
    """
    half, width = noise.df / 2, np.sqrt(2 / noise.df)
    low = -np.log1p(sums**2 / noise.moderated / noise.df) - 4 * width - 5 / half
    span = np.log1p(5 * width) - low
    log_u = low[:, None] + span[:, None] * _NODES
    u = np.exp(log_u)
    variance = np.maximum(noise.moderated[:, None] / u, noise.independent[:, None])
    variance += np.maximum(by_genes - noise.of_random_genes, 0)[:, None]
    log_tail = special.log_ndtr(
        -abs(sums)[:, None] / np.sqrt(np.maximum(variance, by_genes[:, None]))
    )
    log_tail += half[:, None] * (log_u - u)
    log_step = np.log(2 * span * _NODES[1]) + half * np.log(half) - special.gammaln(half)
    return np.minimum(np.logaddexp.reduce(log_tail, axis=1) + log_step, 0)
