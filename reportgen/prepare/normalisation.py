"""Putting samples of log values on a common footing."""

import numpy as np

from reportgen.arrays import Floats
from reportgen.stats.rows import by_rows


def sample_offsets(values: Floats) -> tuple[Floats, Floats]:
    """Return each sample's median difference from the genes' medians, and its standard error.

    This is the relative log expression. A sample with no values has an offset of zero.
    """
    median = np.nanmedian if np.isnan(values).any() else np.median
    usual = by_rows(values, lambda rows: median(rows, axis=1))
    offsets, errors = np.zeros((2, values.shape[1]))
    for i, sample in enumerate(values.T):
        differences = np.sort((sample - usual)[~np.isnan(sample)])
        if n := len(differences):
            offsets[i] = (differences[(n - 1) // 2] + differences[n // 2]) / 2
            # For normal values, a median's standard error is 0.93 interquartile ranges / sqrt(n).
            errors[i] = 0.93 * (differences[3 * n // 4] - differences[n // 4]) / np.sqrt(n)
    return offsets, errors


def equalise_quantiles(values: Floats) -> None:
    """Give every sample the mean distribution, in place (Bolstad et al. 2003).

    Tied values take the quantile of their mean rank, and samples with gaps are interpolated, as in
    limma's `normalizeQuantiles`.
    """
    grid = np.linspace(0, 1, len(values))
    samples = [sample for sample in values.T if not np.isnan(sample).all()]
    target = np.zeros(len(values))
    for sample in samples:
        ordered = np.sort(sample[~np.isnan(sample)])
        target += np.interp(grid, np.linspace(0, 1, len(ordered)), ordered) / len(samples)
    for sample in samples:
        present = ~np.isnan(sample)
        _, groups, ties = np.unique(sample[present], return_inverse=True, return_counts=True)
        mean_ranks = np.cumsum(ties) - (ties + 1) / 2
        sample[present] = np.interp(mean_ranks / max(len(groups) - 1, 1), grid, target)[groups]
