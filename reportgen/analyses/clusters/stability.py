"""Do the clusters come back when part of the study is clustered anew?"""

from collections.abc import Callable

import numpy as np

from reportgen.analyses.clusters.partition import stacks
from reportgen.analyses.clusters.sample_space import SampleSpace
from reportgen.analyses.clusters.valleys import best_partitions
from reportgen.arrays import Floats, Ints
from reportgen.parallel import Workers
from reportgen.stats.groups import members_of

RESAMPLED_SHARE = 0.8  # of the subjects
STABLE = 0.75  # Hennig's mark for a stable cluster
Recluster = Callable[[Ints], Ints]  # labels the points in each row of a stack, resamples x points


def by_default_method(space: SampleSpace, subjects: Ints, most: int) -> Recluster:
    """Cluster typical samples on their own leading components, found among those of `space`."""
    scores = space.scores[~space.outliers]
    scores = scores[:, scores.any(axis=0)]

    def recluster(rows: Ints) -> Ints:
        centred = scores[rows] - scores[rows].mean(axis=1, keepdims=True)
        axes = np.linalg.eigh(centred.transpose(0, 2, 1) @ centred)[1][..., ::-1]
        found = best_partitions(centred @ axes[..., : space.n_used], subjects[rows], most)
        return np.array([each.labels for each in found])

    return recluster


def resample(
    subjects: Ints, recluster: Recluster, *, n: int, rng: np.random.Generator, workers: Workers
) -> Ints:
    """Return the labels in `n` resamples of four subjects in five, with -1 for a point left out."""
    n_subjects = subjects.max() + 1
    chosen = np.arange(n_subjects) < round(RESAMPLED_SHARE * n_subjects)
    drawn = rng.permuted(np.tile(chosen, (n, 1)), axis=1)
    # A small study has few different resamples.
    _, first, which = np.unique(
        np.packbits(drawn, 1), axis=0, return_index=True, return_inverse=True
    )
    kept = drawn[first][:, subjects]
    sizes, labels = kept.sum(axis=1), np.full(kept.shape, -1)

    def label(stack: Ints) -> None:
        rows = np.nonzero(kept[stack])[1].reshape(len(stack), -1)
        labels[stack[:, None], rows] = recluster(rows)

    alike = [(np.flatnonzero(sizes == size), size) for size in np.unique(sizes)]
    workers.map(label, [same[part] for same, size in alike for part in stacks(len(same), size)])
    return labels[which]


def stability(labels: Ints, resamples: Ints, *, in_parts: bool = False) -> Floats:
    """Return each cluster's mean Jaccard index with its best match in `resamples` (Hennig 2007).

    A resample that holds none of a cluster's points does not count for that cluster. If it may
    come back `in_parts`, its match is all the new clusters that lie mostly in it.
    """
    members = members_of(labels)
    both = np.stack([(resamples == new) @ members.T for new in range(resamples.max() + 1)], axis=2)
    if in_parts:
        both = both @ (both.argmax(axis=1)[..., None] == np.arange(len(members)))
    old, new = both.sum(axis=2, keepdims=True), both.sum(axis=1, keepdims=True)
    total = (both / np.maximum(old + new - both, 1)).max(axis=2).sum(axis=0)
    counted = (old[..., 0] > 0).sum(axis=0)
    return total / np.where(counted > 0, counted, np.nan)
