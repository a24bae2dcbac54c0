"""Trimmed mean of M-values (Robinson and Oshlack 2010), and log2 counts per million."""

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.stats.rows import column_totals, each_column
from reportgen.study import PRIOR_COUNT

_RATIO_TRIM = 0.3
_ABUNDANCE_TRIM = 0.05


def tmm_factors(counts: Floats) -> Floats:
    """Return each sample's normalisation factor; their geometric mean is 1.

    Parameters
    ----------
    counts
        Genes x samples, with no sample empty. A missing value is treated as a zero is: the gene
        plays no part for that sample.

    Notes
    -----
    The reference is the sample whose upper quartile, as a share of its library, is nearest the
    mean. Against it, genes in the outer 30% of log ratios or 5% of abundances are trimmed, with
    tied values sharing their mean rank, and the other log ratios are averaged with the inverse of
    their binomial variances as weights. This agrees with edgeR's `calcNormFactors`.
    """
    sizes = column_totals(counts)
    seen = (counts > 0).any(axis=1)
    quartiles = np.array([_upper_quartile(sample[seen]) for sample in each_column(counts)])
    quartiles /= sizes
    if np.median(quartiles) > 0:
        reference = np.abs(quartiles - quartiles.mean()).argmin()
    else:  # sparse counts: take the sample that covers the genes best
        reference = np.argmax([np.nansum(np.sqrt(sample)) for sample in each_column(counts)])
    base = counts[:, reference].copy()
    log_factors = np.array(
        [
            _trimmed_mean(sample, size, base, sizes[reference])
            for sample, size in zip(each_column(counts), sizes, strict=True)
        ]
    )
    return np.exp2(log_factors - log_factors.mean())


def _upper_quartile(sample: Floats) -> float:
    """Interpolate among the values present. Sorting is faster than `np.nanquantile`."""
    rising = np.sort(sample[~np.isnan(sample)])
    below, part = divmod(3 * (len(rising) - 1), 4)
    return float(np.interp(part / 4, [0, 1], rising.take([below, below + 1], mode="clip")))


def _trimmed_mean(sample: Floats, size: float, base: Floats, base_size: float) -> float:
    both = (sample > 0) & (base > 0)
    if not both.any():
        return 0.0
    sample, base = sample[both], base[both]
    shares, base_shares = sample / size, base / base_size
    ratios = np.log2(shares / base_shares)
    abundances = np.log2(shares) + np.log2(base_shares)
    kept = _is_central(ratios, _RATIO_TRIM) & _is_central(abundances, _ABUNDANCE_TRIM)
    variances = ((1 - shares) / sample + (1 - base_shares) / base)[kept]
    if not kept.any() or not variances.all():
        return 0.0
    return float(np.average(ratios[kept], weights=1 / variances))


def _is_central(values: Floats, trim: float) -> Bools:
    """Tell which values have a mean rank that is outside neither trimmed end."""
    rising, cut = np.sort(values), int(len(values) * trim)
    low, high = edges = rising[[cut, -1 - cut]]
    ranks = (np.searchsorted(rising, edges) + 1 + np.searchsorted(rising, edges, "right")) / 2
    above = values >= low if ranks[0] >= cut + 1 else values > low
    return above & (values <= high if ranks[1] <= len(values) - cut else values < high)


def to_log2_cpm(counts: Floats, library_sizes: Floats) -> None:
    """Turn counts into log2 counts per million in place, as edgeR's `cpm(log = TRUE)` does.

    The prior count grows with the library, so that a zero gives the same value in every sample.
    """
    priors = PRIOR_COUNT * library_sizes / library_sizes.mean()
    counts += priors
    counts *= 1e6 / (library_sizes + 2 * priors)
    np.log2(counts, out=counts)
