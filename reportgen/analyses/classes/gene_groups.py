"""Groups of co-expressed genes: step 1 of FunCluster (Henegar et al. 2006), and its Table 2."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from reportgen.arrays import Bools, Floats, Ints
from reportgen.parallel import SERIAL, Workers, blocks
from reportgen.stats.corrections import ALPHA, adjust
from reportgen.stats.groups import members_of
from reportgen.stats.linkage import average_linkage
from reportgen.stats.spearman import spearman_p

MOST_CUTS = 20  # clusters, in the search for the best silhouette
_ROWS = 64  # of correlations, which then stay in the processor's cache


@dataclass(frozen=True)
class GroupSummary:
    """The groups of two or more genes, and the correlations within them.

    Mean and SD are each group's own, over its pairs, averaged with its size as weight. A group of
    two has no SD.
    """

    groups: int
    genes: int
    mean: float
    sd: float


def seed_groups(correlations: Floats, threshold: float, present: Bools | None = None) -> Ints:
    """Return each gene's group, counted from 0; a gene that joins no other is a group too.

    The first gene left is a seed, and takes every gene left that correlates with it at `threshold`
    or more. With `present` (genes x samples), a gene also needs a permutation p of at most 0.05,
    adjusted over the genes that this seed was tried with.
    """
    groups = np.empty(len(correlations), int)
    left, n_groups = np.arange(len(correlations)), 0
    while len(left):
        seed, left = left[0], left[1:]
        with_seed = correlations[seed, left]
        joins = with_seed >= np.float32(threshold)
        if present is not None and joins.any():
            shared = (present[left] & present[seed]).sum(axis=1)
            joins &= adjust(spearman_p(with_seed, shared)) <= ALPHA
        groups[seed] = groups[left[joins]] = n_groups
        left, n_groups = left[~joins], n_groups + 1
    return groups


def summarise_groups(correlations: Floats, groups: Ints) -> GroupSummary:
    sizes = np.bincount(groups)
    real = np.flatnonzero(sizes > 1)
    if not len(real):
        return GroupSummary(0, 0, np.nan, np.nan)
    sums, squares = np.zeros((2, len(real)))
    for i, group in enumerate(real):
        genes = np.flatnonzero(groups == group)
        for block in blocks(len(genes), _ROWS):  # each pair once: a gene with those before it
            within = correlations[genes[block], : genes[block][-1] + 1].take(genes[: block.stop], 1)
            within[:, block] = np.tril(within[:, block], -1)
            sums[i] += within.sum(dtype=float)
            squares[i] += np.einsum("ij,ij->", within, within, dtype=float)
    sizes = sizes[real]
    pairs, wide = sizes * (sizes - 1) / 2, sizes > 2
    variances = np.maximum(squares - sums**2 / pairs, 0)[wide] / (pairs[wide] - 1)
    sd = np.average(np.sqrt(variances), weights=sizes[wide]) if wide.any() else np.nan
    mean = np.average(sums / pairs, weights=sizes)
    return GroupSummary(len(real), int(sizes.sum()), float(mean), float(sd))


def cut_by_silhouette(
    unit_ranks: Floats, correlations: Floats, workers: Workers = SERIAL
) -> tuple[Ints, float]:
    """Return the cut of the average-linkage tree with the widest mean silhouette, and that width.

    The distance is 1 - r. Needs three genes or more.
    """
    n = len(correlations)
    children = average_linkage(unit_ranks, workers=workers)[:, :2].astype(int)
    n_cuts = min(MOST_CUTS, n - 1)
    top = np.arange(2 * n - 1)  # the node above each, among those of the finest cut
    for merge in range(n - n_cuts - 1, -1, -1):
        top[children[merge]] = top[n + merge]
    nodes, finest = np.unique(top[:n], return_inverse=True)
    members = sparse.csr_array((np.ones(n, np.float32), (finest, np.arange(n))))
    # Summed distances from each gene to the other genes of each of the finest clusters.
    distances = np.bincount(finest)[:, None] - (members @ correlations).astype(float)
    distances[finest, np.arange(n)] -= 1 - correlations.diagonal()

    best = finest, -np.inf
    for merge in range(n - n_cuts, n - 1):
        merged = np.unique(nodes, return_inverse=True)[1]
        to_clusters = members_of(merged) @ distances
        width = _mean_silhouette(to_clusters, merged[finest])
        if width >= best[1]:
            best = merged[finest], width
        nodes[np.isin(nodes, children[merge])] = n + merge
    return best


def _mean_silhouette(summed_distances: Floats, labels: Ints) -> float:
    sizes, own = np.bincount(labels), (labels, np.arange(len(labels)))
    within = summed_distances[own] / np.maximum(sizes[labels] - 1, 1)
    means = summed_distances / sizes[:, None]
    means[own] = np.inf
    nearest = means.min(axis=0)
    widths = (nearest - within) / np.maximum(np.maximum(nearest, within), 1e-6)
    return float(np.where(sizes[labels] > 1, widths, 0).mean())
