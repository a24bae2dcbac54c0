"""Samples that are too far from all others, or too close to one.

Both checks look at a sample's nearest neighbours and not at the study's centre, from which the
members of a real group are far as well.
"""

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.parallel import blocks

_OUTLIER_RATIO = 1.5
_DUPLICATE_RATIO = 0.4
_FEWEST_SAMPLES = 4
_FEWEST_GENES = 30  # with fewer, distances vary too much by chance
_GENES_AT_ONCE = 2_000
_IDENTICAL = 0.02  # of the median distance


def can_screen(n_samples: int, n_genes: int) -> bool:
    """Tell whether a study is large enough to show what distance is usual."""
    return n_samples >= _FEWEST_SAMPLES and n_genes >= _FEWEST_GENES


def compare_samples(values: Floats) -> tuple[Floats, Floats]:
    """Return the correlation and the root mean square difference of every two columns.

    Each pair is compared on the genes that both have, and gets NaN if these are too few.
    """
    # Entry (i, j) sums over the genes of sample i that sample j has too.
    n, sums, squares, products = np.zeros((4, values.shape[1], values.shape[1]))
    has_gaps = np.isnan(values).any(axis=1)
    level = np.nanmean(values[0])  # taking off any typical value keeps the digits
    for rows in (np.flatnonzero(~has_gaps), np.flatnonzero(has_gaps)):
        for piece in blocks(len(rows), _GENES_AT_ONCE):
            centred = values[rows[piece]] - level
            gaps = np.isnan(centred)
            centred[gaps] = 0
            present = 1.0 - (gaps if gaps.any() else gaps[:, :1])
            n += present.T @ present
            sums += centred.T @ present
            squares += np.square(centred).T @ present
            products += centred.T @ centred
    n[n < min(_FEWEST_GENES, len(values) / 2)] = np.nan
    distances = np.sqrt(np.maximum(squares + squares.T - 2 * products, 0) / n)
    spread = squares - sums**2 / n
    spread[spread <= 1e-12 * squares] = np.nan
    return (products - sums * sums.T / n) / np.sqrt(spread * spread.T), distances


def nearest(distances: Floats) -> tuple[Ints, Floats]:
    """Return each sample's nearest other sample, and the distance to it (inf if none is known)."""
    others = _without_self(distances)
    return others.argmin(axis=1), others.min(axis=1)


def find_outliers(distances: Floats, subjects: Ints, n_genes: int) -> Ints:
    """Return the samples whose nearest neighbour is far beyond what is usual, farthest first.

    What is usual is read from the distance to the second or third neighbour where there are
    enough samples, and from other subjects only, so that replicates do not set the standard. An
    outlier lies `_OUTLIER_RATIO` times beyond its upper quartile, and beyond Tukey's outer fence.
    Many such samples are a looser group, and no outliers.
    """
    n = len(distances)
    strangers = _without_self(distances)
    if subjects.max() + 1 >= _FEWEST_SAMPLES:
        strangers[subjects[:, None] == subjects] = np.inf
    usual = np.sort(strangers, axis=1)[:, min(n // 10, 2)]
    usual = usual[np.isfinite(usual)]
    if not can_screen(len(usual), n_genes):
        return np.zeros(0, int)
    lower, upper = np.quantile(usual, [0.25, 0.75], method="lower")
    # Over few genes, a distance varies by about 1 / sqrt(2 genes) of itself by chance alone.
    ratio = max(_OUTLIER_RATIO, 1 + 6 / np.sqrt(n_genes))
    limit = max(ratio * upper, upper + 3 * (upper - lower), _IDENTICAL * np.nanmax(distances))
    own = nearest(distances)[1]
    far = np.flatnonzero(np.isfinite(own) & (own > limit))
    return far[np.argsort(-own[far], kind="stable")] if len(far) <= max(2, n / 8) else far[:0]


def find_duplicates(distances: Floats, subjects: Ints, n_genes: int) -> Ints:
    """Return pairs of samples, one a row, that are all but identical or far closer than any other.

    The second kind is closer than `_DUPLICATE_RATIO` times both the usual distance to a nearest
    neighbour and its own distance to any third sample. It excludes samples of one subject. In a
    study of pairs, a close neighbour is usual, so nothing stands out.
    """
    others = _without_self(distances)
    known = others[np.isfinite(others)]
    if not len(known):
        return np.zeros((0, 2), int)
    close = others <= _IDENTICAL * np.median(known)
    if can_screen(len(others), n_genes):
        first, second = np.sort(others, axis=1)[:, :2].T
        usual = np.minimum(np.minimum.outer(second, second), np.quantile(first, 0.5))
        close |= (others < _DUPLICATE_RATIO * usual) & (subjects[:, None] != subjects)
    # Each copy is paired with the first of its kind only.
    copies = np.flatnonzero(np.tril(close).any(axis=1))
    return np.column_stack([close[copies].argmax(axis=1), copies])


def _without_self(distances: Floats) -> Floats:
    others = np.where(np.isnan(distances), np.inf, distances)
    np.fill_diagonal(others, np.inf)
    return others
