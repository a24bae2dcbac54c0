"""What random genes would score: genes in strata of like ones, and the tail of their sum."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from reportgen.arrays import Floats, Ints
from reportgen.stats.groups import group_means

_GENES_A_STRATUM = 300  # at least: a term must be a small part of the genes that it is set against
_MOST_STRATA = 10  # along one property
# Where the cumulant function is tabulated, in units of 1 / SD: closely near 0, for large sets.
_TILTS = np.sinh(np.linspace(-5, 5, 56)) / 13
_FARTHEST = 100  # SDs; times the largest tilt, this must not overflow an exponential
_CENTRAL = 0.5  # a deviate below which the normal curve serves


def stratify(properties: Floats) -> Ints:
    """Sort genes x properties into equal strata: by the first, then within it by the next."""
    n_genes, n_properties = properties.shape
    parts = int(
        np.clip((n_genes / _GENES_A_STRATUM) ** (1 / max(n_properties, 1)), 1, _MOST_STRATA)
    )
    strata = np.zeros(n_genes, np.int64)
    for column in properties.T:
        order, sizes = np.lexsort([column, strata]), np.bincount(strata)
        # Equal values stay together, or the order of the genes' names would part them.
        first = np.append(True, (np.diff(column[order]) != 0) | (np.diff(strata[order]) != 0))
        places = np.maximum.accumulate(np.arange(n_genes) * first)
        places -= (np.cumsum(sizes) - sizes)[strata[order]]
        strata[order] = strata[order] * parts + places * parts // sizes[strata[order]]
        strata = np.unique(strata, return_inverse=True)[1]
    return strata


@dataclass(frozen=True, eq=False)
class RandomGenes:
    """For each of some sets, as many random genes from each stratum as it has there."""

    strata: Ints  # of each gene
    counts: Floats  # sets x strata

    @classmethod
    def like(cls, sets: sparse.csr_array, strata: Ints) -> "RandomGenes":
        return cls(
            strata, (sets @ np.eye(strata.max() + 1, dtype=np.float32)[strata]).astype(float)
        )

    def subset(self, rows: Ints) -> "RandomGenes":
        return RandomGenes(self.strata, self.counts[rows])

    def means(self, values: Floats) -> Floats:
        """Return strata x columns, from genes x columns."""
        return group_means(values.T, self.strata).T

    def centre(self, values: Floats) -> Floats:
        """Subtract each stratum's mean from genes x columns."""
        return values - self.means(values)[self.strata]

    def expected(self, values: Floats) -> Floats:
        """Return the expected sum of a value of each gene."""
        return self.counts @ self.means(values[:, None])[:, 0]

    def tail_variance(self, scores: Floats, sums: Floats) -> Floats:
        """Return the variance at which a normal sum would reach `sums` as often as random genes do.

        `scores` are centred in each stratum. A few very large ones put far more in the tail of a
        small set than their variance says, so the tail is a saddlepoint approximation (Daniels
        1954), in Barndorff-Nielsen's form: the deviate is w + log(u / w) / w.
        """
        sd = scores.std()
        if not sd:
            return np.zeros(len(sums))
        x, sums = np.clip(scores / sd, -_FARTHEST, _FARTHEST)[:, None], sums / sd
        tilted = np.exp(x * _TILTS)
        total = self.means(tilted)
        mean = self.means(tilted := tilted * x) / total
        variance = np.maximum(self.means(tilted * x) / total - mean**2, 1e-12)

        slopes = self.counts @ mean
        right = np.clip(np.sum(slopes < sums[:, None], axis=1), 1, len(_TILTS) - 1)
        rows, left = np.arange(len(sums)), right - 1
        low, rise = slopes[rows, left], np.maximum(slopes[rows, right] - slopes[rows, left], 1e-12)
        share = np.clip((sums - low) / rise, 0, 1)
        width = _TILTS[right] - _TILTS[left]
        tilt = _TILTS[left] + share * width

        def between(table: Floats) -> Floats:
            ends = table.T[left], table.T[right]
            return np.vecdot(self.counts, ends[0] + share[:, None] * (ends[1] - ends[0]))

        # The cumulant function is convex: it sags below its chord as a parabola would.
        cumulant = between(np.log(total)) - share * (1 - share) * width * rise / 2
        curvature = between(variance)
        w = np.sqrt(np.maximum(2 * (tilt * sums - cumulant), 0))
        central = w < _CENTRAL
        w[central] = 1
        u = np.maximum(abs(tilt) * np.sqrt(curvature), 1e-12)
        deviate = np.maximum(w + np.log(u / w) / w, w / 2)
        return np.where(central, curvature, (sums / deviate) ** 2) * sd**2
