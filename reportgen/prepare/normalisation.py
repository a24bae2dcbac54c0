"""Putting samples of log values on a common footing."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.stats.rows import (
    by_rows,
    each_column,
    mean_present,
    missing_shares,
    variance_present,
)

_CROWDED_FLOOR = 0.05  # the share of values at the minimum that marks it as "not detected"
_ENOUGH_TO_HALVE = 3_000  # genes
_MOST_GENES = 5_000
_MOST_VALUES = 1_000_000
_MOST_ROUNDS = 20


@dataclass(frozen=True, eq=False)
class Offsets:
    """How far each sample lies above the usual level, in log2 units."""

    values: Floats  # their median is zero
    errors: Floats
    medians: Floats  # `median_offsets`, which are more precise unless many genes change one way
    rows: Floats  # the genes x samples that they were estimated from


def median_offsets(values: Floats) -> Floats:
    """Return each sample's median difference from the genes' medians: the relative log expression.

    A sample with no values has an offset of zero.
    """
    usual = by_rows(values, _medians_present)
    return np.array([_quartiles(sample - usual)[1] for sample in each_column(values)])


def stable_offsets(values: Floats) -> Offsets:
    """Return the offsets that the most stable half of the genes agree on.

    A median of all genes is pulled aside when many change one way. So, from that start, the half
    of the genes that vary least about the offsets is chosen, the offsets are taken anew from them,
    and so on until they settle: least trimmed squares (Rousseeuw 1984) over whole genes. Of
    thousands of genes, the stronger half then has the last word.
    """
    rows = _well_measured(values)
    medians = median_offsets(rows)
    offsets = _trimmed_offsets(rows, medians)
    if len(values) >= _ENOUGH_TO_HALVE:
        # Background moves less than signal does. Going by the lowest value favours no raised gene.
        lowest = np.fmin.reduce(rows - offsets, axis=1, initial=np.inf)
        rows = rows[lowest >= np.median(lowest)]
        offsets = _trimmed_offsets(rows, offsets)
    residuals = rows - offsets
    residuals -= mean_present(residuals, axis=1)[:, None]
    low, _, high = np.transpose([_quartiles(sample) for sample in each_column(residuals)])
    # The SD of normal values is 0.74 interquartile ranges, and half of the genes are used.
    errors = 0.74 * (high - low) / np.sqrt(len(rows) / 2)
    return Offsets(offsets - np.median(offsets), errors, medians, rows)


def _trimmed_offsets(rows: Floats, offsets: Floats) -> Floats:
    for _ in range(_MOST_ROUNDS):
        residuals = rows - offsets
        residuals -= mean_present(residuals, axis=1)[:, None]
        stable = np.argsort(variance_present(residuals), kind="stable")[: (len(rows) + 1) // 2]
        step = np.nan_to_num(mean_present(residuals[stable], axis=0))
        offsets = offsets + step
        if np.abs(step).max() < 1e-3:
            break
    return offsets


def sample_floors(values: Floats) -> Floats | None:
    """Return each sample's lowest value, if so many values sit there that it means "undetected"."""
    lowest = np.fmin.reduce(values, axis=0)
    at_floor = np.count_nonzero(values == lowest) - len(lowest)
    return lowest if at_floor >= _CROWDED_FLOOR * values.size else None


def shift_samples(values: Floats, offsets: Floats) -> None:
    """Subtract the offsets in place, such that an undetected gene stays alike in all samples."""
    floors = sample_floors(values)
    if floors is None:
        values -= offsets
    elif not floors.any():  # log2(x + 1), of which it is x that needs scaling
        np.exp2(values, out=values)
        values -= 1
        values *= np.exp2(-offsets)
        values += 1
        np.log2(values, out=values)
    else:
        values[values == floors] = -np.inf
        values -= offsets
        np.maximum(values, np.nanquantile(floors - offsets, 0.9), out=values)


def _well_measured(values: Floats) -> Floats:
    """Return the logs of some genes that are seldom missing or undetected; NaN where they are."""
    floors = sample_floors(values)
    lacking = missing_shares(values)
    if floors is not None:
        lacking += by_rows(values, lambda rows: (rows == floors).mean(axis=1))
    genes = np.flatnonzero(lacking <= max(float(np.quantile(lacking, 0.25)), 0.1))
    most = max(min(_MOST_GENES, _MOST_VALUES // values.shape[1]), 500)
    rows = values[genes[:: (len(genes) - 1) // most + 1]]
    if floors is None:
        return rows
    rows[rows == floors] = np.nan
    return rows if floors.any() else np.log2(np.expm1(rows * np.log(2)))  # of log2(x + 1)


def _medians_present(rows: Floats) -> Floats:
    rising = np.sort(rows, axis=1)  # missing values go last
    n = np.sum(~np.isnan(rows), axis=1, keepdims=True)
    return np.take_along_axis(rising, np.hstack([(n - 1) // 2, n // 2]), axis=1).mean(axis=1)


def _quartiles(values: Floats) -> Floats:
    """Return the quartiles of the values present, or zeros."""
    rising = np.sort(values[~np.isnan(values)])
    if not (n := len(rising)):
        return np.zeros(3)
    return np.array(
        [rising[n // 4], (rising[(n - 1) // 2] + rising[n // 2]) / 2, rising[3 * n // 4]]
    )


def equalise_quantiles(values: Floats) -> None:
    """Give every sample the mean distribution, in place (Bolstad et al. 2003).

    Tied values take the quantile of their mean rank, and samples with missing values are
    interpolated, as in limma's `normalizeQuantiles`.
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
