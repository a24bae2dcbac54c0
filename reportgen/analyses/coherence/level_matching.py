"""From random genes to random genes of like expression level.

Each term has its own mix of levels, and drawing thousands of sets for each would take hours. But a
set's median lies below t when over half of its pairs do, and the mean and variance of that share
can be worked out for any mix, from how the correlations between two levels are distributed
(Hoeffding 1948). So a term's median is moved to the one that stands as far out among plain random
sets, which were drawn, and which give the shape of the tail.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.analyses.coherence.random_sets import PairSample
from reportgen.arrays import Floats, Ints
from reportgen.parallel import blocks

# The variance is measured at the cuts with these shares of all pairs below, and interpolated.
_VARIANCE_SHARES = special.ndtr(np.linspace(-1.2, 1.2, 7))
_VARIANCE_GENES = 4000
_ROWS = 32  # of the sample of pairs at a time, so that they stay in the cache
_LEAST_SHARE = _ROUNDING = 1e-6
# Beyond this size the random medians change in spread, which is worked out, and hardly in shape.
LARGEST_DRAWN = 150


@dataclass(frozen=True, eq=False)
class Matching:
    """For each term, how random sets with its mix of levels differ from plain ones."""

    edges: Floats  # correlations
    shares: Floats  # terms x edges: of the pairs in matched sets, those below
    plain_shares: Floats  # the same for all pairs
    stretch: Floats  # the SD of that share in the plain sets, over its SD in the matched ones

    @property
    def typical(self) -> Floats:
        """The median correlation between genes of each term's levels."""
        return _across(np.full(len(self.shares), 0.5), self.shares, self.edges)

    def as_plain(self, medians: Floats) -> Floats:
        """Return the medians that stand as far out among the plain sets."""
        place = np.interp(medians, self.edges, np.arange(len(self.edges)))
        shares = np.clip(_at(self.shares, place), _LEAST_SHARE, 1 - _LEAST_SHARE)
        shares = special.ndtr(self.stretch * special.ndtri(shares))
        moved = np.interp(shares, self.plain_shares, self.edges)
        return np.where(medians >= self.edges[-1] - _ROUNDING, medians, moved)  # identical genes


def match_levels(pairs: PairSample, bins: Ints, mixes: Floats, plain_sizes: Ints) -> Matching:
    """Compare each term's matched sets with plain sets of `plain_sizes` genes.

    `bins` holds the level of each background gene, and `mixes` is terms x levels: counts of genes.
    """
    n_bins, n_codes = mixes.shape[1], len(pairs.edges) - 1
    own = bins.astype(np.int32)
    partners = own[pairs.partners]
    counts = np.zeros((n_bins, n_bins, n_codes), np.int64)
    for block in blocks(len(partners), _ROWS):
        cells = (own * n_bins + partners[block]) * n_codes + pairs.codes[block]
        counts += np.bincount(cells.ravel(), minlength=counts.size).reshape(counts.shape)
    below = np.pad(counts + counts.transpose(1, 0, 2), ((0, 0), (0, 0), (1, 0))).cumsum(axis=2)
    plain = below.sum(axis=(0, 1)) / below[..., -1].sum()
    below = below / np.maximum(below[..., -1:], 1)

    a, b = np.triu_indices(n_bins)
    n_pairs = mixes[:, a] * np.where(a == b, (mixes[:, b] - 1) / 2, mixes[:, b])
    shares = (n_pairs / n_pairs.sum(axis=1, keepdims=True)).astype("f4") @ below[a, b].astype("f4")
    # Each term's variance counts at its own middle.
    cuts = np.minimum(np.searchsorted(plain, _VARIANCE_SHARES), n_codes)
    middles = _across(np.full(len(mixes), 0.5), shares, plain)
    middles = np.interp(middles, plain[cuts], np.arange(len(cuts)))

    step = -(-len(bins) // _VARIANCE_GENES)
    genes = np.concatenate([np.flatnonzero(bins == level)[::step] for level in range(n_bins)])
    steps = np.searchsorted(cuts, np.arange(n_codes), side="right")[pairs.codes[:, genes]]
    tally = _tally(steps, partners[:, genes], n_bins)
    matched = _variances(tally, own[genes], np.bincount(bins, minlength=n_bins), mixes)
    sizes, size = np.unique(plain_sizes, return_inverse=True)
    unmatched = _variances(
        tally.sum(axis=1, keepdims=True),
        0 * own[genes],
        np.array([len(bins)]),
        sizes[:, None],
    )
    stretch = np.sqrt(unmatched[size, len(cuts) // 2] / _at(matched, middles))
    return Matching(pairs.edges, shares, plain, stretch)


def _tally(steps: Ints, partners: Ints, n_bins: int) -> Floats:
    """Return genes x levels x cuts: the gene's partners of that level below the cut, and all."""
    n_genes, n_steps = steps.shape[1], len(_VARIANCE_SHARES) + 1
    cells = (np.arange(n_genes) * n_bins + partners) * n_steps + steps
    counts = np.bincount(cells.ravel(), minlength=n_genes * n_bins * n_steps)
    return counts.reshape(n_genes, n_bins, n_steps).cumsum(axis=2, dtype=float)


def _variances(tally: Floats, bins: Ints, bin_sizes: Ints, mixes: Floats | Ints) -> Floats:
    """Return terms x cuts: the variance of the share of a matched random set's pairs below the cut.

    One part comes from genes that correlate more or less with all others, and the rest from pairs.
    """
    n_bins, seen = len(bin_sizes), np.maximum(tally[..., -1], 1)
    shares = tally[..., :-1].transpose(2, 0, 1) / seen  # cuts x genes x levels
    # Measuring each share on some of the partners adds this much to its variance.
    noise = shares * (1 - shares) * (1 - seen / bin_sizes) / np.maximum(seen - 1, 1)
    counts = np.array(mixes.T, np.float32, order="C")  # levels x terms, so that loops are long
    of_genes = np.zeros((len(shares), len(mixes)))
    of_pairs = np.zeros((len(shares), n_bins, n_bins))
    for level in range(n_bins):
        own = bins == level
        means = shares[:, own].mean(axis=1, keepdims=True)
        apart = shares[:, own] - means
        covariance = apart.transpose(0, 2, 1) @ apart / apart.shape[1]
        covariance -= noise[:, own].mean(axis=1)[:, None] * np.eye(n_bins)
        others = counts - (np.arange(n_bins) == level)[:, None]
        drawn = counts[level] * np.maximum(1 - counts[level] / bin_sizes[level], 0)
        for total, of_cut in zip(of_genes, covariance.astype(np.float32), strict=True):
            total += drawn * np.einsum("lt,lt->t", of_cut @ others, others)
        of_pairs[:, level] = (means * (1 - means))[:, 0] - 2 * covariance.diagonal(axis1=1, axis2=2)
    paired = np.einsum("clt,lt->ct", of_pairs @ counts, counts)
    paired -= of_pairs.diagonal(axis1=1, axis2=2) @ counts
    sizes = mixes.sum(axis=1, dtype=float)
    total = np.maximum(of_genes, 0) + np.maximum(paired / 2, _LEAST_SHARE)
    return (total / np.square(sizes * (sizes - 1) / 2)).T


def _at(rows: Floats, places: Floats) -> Floats:
    """Return each row's value at a fractional place."""
    before = np.minimum(places.astype(int), rows.shape[1] - 2)
    low, high = np.take_along_axis(rows, before[:, None] + [0, 1], axis=1).T
    return low + (places - before) * (high - low)


def _across(targets: Floats, rising: Floats, values: Floats) -> Floats:
    """Return `values` at the place where each rising row reaches its target."""
    before = np.clip((rising < targets[:, None]).sum(axis=1) - 1, 0, rising.shape[1] - 2)
    low, high = np.take_along_axis(rising, before[:, None] + [0, 1], axis=1).T
    place = before + (targets - low) / np.maximum(high - low, 1e-12)
    return np.interp(place, np.arange(len(values)), values)
