"""Precision weights for counts: voom (Law et al. 2014)."""

import numpy as np

from reportgen.analyses.comparisons.design import Design
from reportgen.arrays import Floats
from reportgen.parallel import blocks
from reportgen.stats.rows import sums_of_squares
from reportgen.study import Prepared

UNEVEN_LIBRARIES = 4  # largest over smallest; below this, weights find no more genes
_LEAST_GENES = 100  # to draw a trend through
_LEAST_EXPECTED = 0.5  # counts; below the offset, a value shows the library and not the gene
_CELLS_AT_ONCE = 100_000
_SPAN = 0.5
_ANCHORS = 40
_ROBUST_STEPS = 3


def library_ratio(design: Design, prepared: Prepared) -> float:
    """Return the largest library of a comparison over its smallest; 1 if there are no counts."""
    sizes = prepared.effective_library_sizes
    return (
        1.0 if sizes is None else float(sizes[design.columns].max() / sizes[design.columns].min())
    )


def needs_weights(design: Design, prepared: Prepared) -> bool:
    return (
        library_ratio(design, prepared) > UNEVEN_LIBRARIES
        and len(prepared.values) >= _LEAST_GENES
        and prepared.filled is prepared.values
    )


def weigh_counts(design: Design, prepared: Prepared) -> tuple[Floats, Floats]:
    """Return log2 counts per million and their precisions, both genes x units, in single precision.

    Notes
    -----
    A value's variance is read off the trend of the genes' residual SDs on their mean counts, at
    its own fitted count. Two things differ from limma's `voom`, both for genes that are all but
    absent from the samples compared. The trend does not fall again towards zero counts, where
    zeros only seem precise. And where a gene's overall rate would give a library under half a
    count, that value is missing: else shallow libraries would seem to hold more of the gene.
    """
    assert prepared.effective_library_sizes is not None
    sizes, model = prepared.effective_library_sizes, design.model
    n_genes, n_units = len(prepared.values), len(model.blocks)
    # The mean of several logs is as precise as one library of this size.
    depths = np.bincount(design.units) / design.response(1 / sizes[None])[0]
    log_depths = np.log2((depths + 1) / 1e6)
    values, fitted = np.empty((2, n_genes, n_units), np.float32)
    step = max(16, _CELLS_AT_ONCE // len(sizes))
    used = np.bincount(design.columns, minlength=len(sizes))
    rates, means, root_sds = np.empty((3, n_genes))
    for rows in blocks(n_genes, step):
        counts = prepared.counts(rows)
        rates[rows] = counts @ used / (sizes @ used)
        values[rows] = logs = design.response(np.log2((counts + 0.5) * (1e6 / (sizes + 1))))
        residuals = model.ordinary.residuals(logs)
        fitted[rows] = logs - residuals + log_depths
        means[rows] = logs.mean(axis=1) + log_depths.mean()
        root_sds[rows] = (sums_of_squares(residuals) / model.residual_df) ** 0.25
    anchors, trend = _lowess(means[rates > 0], root_sds[rates > 0])
    trend[: trend.argmax()] = trend.max()
    trend = np.maximum(trend, 0.1 * trend.max() or 1)
    for rows in blocks(n_genes, step):
        fitted[rows] = 1 / np.square(np.square(np.interp(fitted[rows], anchors, trend)))
        values[rows][rates[rows, None] * depths < _LEAST_EXPECTED] = np.nan
    return values, fitted


def _lowess(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Return points of Cleveland's (1979) robust local regression, from the least x to the most."""
    anchors = np.linspace(x.min(), x.max(), _ANCHORS)
    offsets = x - anchors[:, None]
    nearest = int(_SPAN * (len(x) - 1))
    reach = np.partition(np.abs(offsets), nearest, axis=1)[:, [nearest]] + 1e-9
    near = np.maximum(1 - np.abs(offsets / reach) ** 3, 0) ** 3
    sloped, squared = near * offsets, near * offsets**2
    trust = np.ones(len(x))
    for _ in range(_ROBUST_STEPS + 1):
        total, first, second = near @ trust, sloped @ trust, squared @ trust + 1e-9
        level, slope = near @ (trust * y), sloped @ (trust * y)
        trend = (second * level - first * slope) / (total * second - first**2 + 1e-30)
        misses = np.abs(y - np.interp(x, anchors, trend))
        trust = np.maximum(1 - (misses / (6 * np.median(misses) + 1e-12)) ** 2, 0) ** 2
    return anchors, trend
