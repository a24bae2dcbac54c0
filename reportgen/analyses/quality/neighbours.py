"""Samples that are too far from all others, or too close to one.

Both checks look at a sample's nearest neighbours and not at the study's centre, from which the
members of a real group are far as well.
"""

import numpy as np

from reportgen.analyses.quality.distances import FEWEST_GENES, Neighbours
from reportgen.arrays import Floats, Ints

_OUTLIER_RATIO = 1.5
_RATIO_TO_FEW = 2  # two replicates give a single distance to judge a third by
_DUPLICATE_RATIO = 0.4
_FEWEST_SAMPLES = 4
_IDENTICAL = 0.02  # of the median distance


def can_screen(n_samples: int, n_genes: int) -> bool:
    """Tell whether a study is large enough to show what distance is usual."""
    return n_samples >= _FEWEST_SAMPLES and n_genes >= FEWEST_GENES


def find_outliers(
    near: Neighbours, between: Floats, *, subjects: Ints, groups: Ints, n_genes: int
) -> Ints:
    """Return the samples whose nearest neighbour is far beyond what is usual, farthest first.

    What is usual is read from the distance to the second or third neighbour where there are
    enough samples, and from other subjects only, so that replicates do not set the standard. An
    outlier lies `_OUTLIER_RATIO` times beyond its upper quartile, and beyond Tukey's outer fence.
    Many such samples are a looser group, and no outliers.

    `groups` are the conditions of the design, or -1. A condition may differ from all others or vary
    more, so an outlier must also stand out within its own. `between` holds distances of any pairs.
    """
    own, n = near.distances[:, 0], len(subjects)
    others = near.to_strangers if subjects.max() + 1 >= _FEWEST_SAMPLES else near.distances
    usual = others[:, min(n // 10, 2)]
    usual = usual[np.isfinite(usual)]
    if not can_screen(len(usual), n_genes):
        return np.zeros(0, int)
    lower, upper = np.quantile(usual, [0.25, 0.75], method="lower")
    # Over few genes, a distance varies by about 1 / sqrt(2 genes) of itself by chance alone.
    ratio = max(_OUTLIER_RATIO, 1 + 6 / np.sqrt(n_genes))
    limit = max(ratio * upper, upper + 3 * (upper - lower), _IDENTICAL * between.max(initial=0))
    far = np.flatnonzero(np.isfinite(own) & (own > limit))
    if len(far) > max(2, n / 8):
        return far[:0]

    def stands_out(sample: int) -> bool:
        peers = np.delete(own, sample)[np.delete(groups, sample) == groups[sample]]
        if groups[sample] < 0 or not len(peers):
            return bool(groups[sample] < 0)
        times = max(ratio, _RATIO_TO_FEW) if len(peers) <= 2 else ratio
        return bool(own[sample] > times * np.median(peers))

    far = np.array(list(filter(stands_out, far.tolist())), int)
    return far[np.argsort(-own[far], kind="stable")]


def find_duplicates(near: Neighbours, between: Floats, *, subjects: Ints, n_genes: int) -> Ints:
    """Return pairs of samples, one a row, that are all but identical or far closer than any other.

    The second kind is closer than `_DUPLICATE_RATIO` times both the usual distance to a nearest
    neighbour and its own distance to any third sample. It excludes samples of one subject. In a
    study of pairs, a close neighbour is usual, so nothing stands out.
    """
    if not len(between):
        return np.zeros((0, 2), int)
    partner, (first, second) = near.samples[:, 0], near.distances[:, :2].T
    close = first <= _IDENTICAL * np.median(between)
    if can_screen(len(first), n_genes):
        usual = np.minimum(np.minimum(second, second[partner]), np.median(first))
        close |= (first < _DUPLICATE_RATIO * usual) & (subjects != subjects[partner])
    pairs = np.column_stack([np.flatnonzero(close), partner[close]])
    return np.unique(np.sort(pairs, axis=1), axis=0)
