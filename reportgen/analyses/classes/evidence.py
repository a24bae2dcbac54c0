"""What a comparison knows of each gene, for the test of terms: samples, statistics or lists."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.analyses.classes.list_tests import gene_levels
from reportgen.analyses.comparisons.analysis import Comparison
from reportgen.analyses.comparisons.contrast import Rotated
from reportgen.analyses.comparisons.design import Design
from reportgen.analyses.comparisons.shuffle_check import rests_on_few
from reportgen.arrays import Floats, Ints
from reportgen.parallel import blocks
from reportgen.stats.rows import ROWS_AT_ONCE
from reportgen.study import Prepared

Basis = Literal["samples", "statistics", "lists"]
MOST_RESIDUALS = 200  # effects: they fix a term's noise to a twentieth, and more only cost time
_MOST_LEVERAGE = 0.4  # of one sample on a contrast: that in a group of two among many is near 0.5


@dataclass(frozen=True, eq=False)
class Evidence:
    """Arrays have a row for each of `genes`."""

    basis: Basis
    genes: Ints  # the background, as rows of the comparison's genes
    levels: Floats  # see `gene_levels`
    contrasts: Ints  # those of the design that are tested
    changes: Floats  # genes x those contrasts, in log2; NaN where not known
    rotated: Rotated | None = None  # with samples
    statistics: Floats | None = None  # without: the signed ones of results made elsewhere


def gather_evidence(comparison: Comparison, prepared: Prepared | None, genes: Ints) -> Evidence:
    levels, design = gene_levels(comparison, prepared)[genes], comparison.design
    only = np.zeros(1, np.int64)
    given = np.full((len(genes), 2), np.nan)
    if comparison.statistics is not None:
        given = comparison.statistics[["log2_fold_change", "statistic"]].to_numpy(float)[genes]
    if design is None or prepared is None:
        if 2 * np.isfinite(given[:, 1]).sum() <= len(
            genes
        ):  # none, or only those of the best genes
            return Evidence("lists", genes, levels, only, np.full((len(genes), 1), np.nan))
        statistics = np.nan_to_num(given[:, 1], posinf=0, neginf=0)
        return Evidence("statistics", genes, levels, only, given[:, :1], statistics=statistics)
    contrasts = _sound_contrasts(design, len(prepared.sample_names))
    rotated = _rotate(design, prepared.filled, genes, contrasts)
    changes = rotated.changes
    if design.signed:  # as the table of genes has them
        changes = np.where(np.isnan(given[:, :1]), changes, given[:, :1])
    return Evidence("samples", genes, levels, contrasts, changes, rotated)


def _sound_contrasts(design: Design, n_samples: int) -> Ints:
    """Leave out groups of one or two among many, whose outliers would pass for shifts of terms."""
    contrasts = np.arange(len(design.contrasts))
    if design.signed or not rests_on_few(design.model):
        return contrasts
    leverage = np.square(design.rotate(np.eye(n_samples)).contrasts).max(axis=0)
    return contrasts[leverage <= max(_MOST_LEVERAGE, leverage.min())]


def _rotate(design: Design, values: Floats, genes: Ints, contrasts: Ints) -> Rotated:
    df = design.model.residual_df
    kept = np.arange(min(df, MOST_RESIDUALS)) * df // min(df, MOST_RESIDUALS)
    parts = []
    for block in blocks(max(len(genes), 1), ROWS_AT_ONCE):
        part = design.rotate(values[genes[block]])
        tested = part.contrasts[:, contrasts], part.changes[:, contrasts]
        parts.append((part.effects, part.residuals[:, kept], *tested))
    return Rotated(*map(np.vstack, zip(*parts, strict=True)))
