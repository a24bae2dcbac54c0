"""Growing modules from branches of the gene tree.

A branch is a poor module as it stands. Which genes join it is decided once, by whatever lay near at
that step, and one broad trend breaks into dozens of tight branches that other samples would cut
differently. So branches only seed the modules: seeds with much the same centre merge, and each
gene joins the centre that it follows best.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse, special

from reportgen.analyses.modules.tightness import log_chance
from reportgen.arrays import Bools, Floats, Ints
from reportgen.parallel import Workers, blocks
from reportgen.stats.rows import dot_products, unit_rows
from reportgen.stats.tree import Tree

TIGHT_HEIGHT, TIGHT_SIZE = 0.4, 10  # of a tight branch: 1 - r at most, and genes at least
ALIKE = 0.75  # centres that correlate more are one
REACH = 2 / 3  # a member's correlation with the centre, as a share of that of the best genes
MEMBER_P = 0.001  # the share of unrelated genes that may correlate as well as a member
CENTRES_AT_ONCE = 128  # that are correlated with all genes
_BEST_GENES = 5
_ROUNDS = 3


class Grower:
    """Grows groups of genes from rows that are centred and of length one."""

    def __init__(self, profiles: Floats, min_size: int, workers: Workers) -> None:
        self._profiles, self._min_size, self._workers = profiles, min_size, workers
        half_df = (profiles.shape[1] - 2) / 2
        self.least_correlation = 1 - 2 * float(special.betaincinv(half_df, half_df, MEMBER_P))
        # With few samples members lie so close to their centre that near centres share none.
        self.alike = max(ALIKE, self.least_correlation**2)

    def centres(self, groups: Sequence[Ints]) -> Floats:
        return unit_rows(self._sums(groups))

    def grow(self, seeds: Sequence[Ints], free: Bools | None = None) -> list[Ints]:
        """Return the groups that the seeds grow into, from all genes or from the `free` ones."""
        rows = np.arange(len(self._profiles)) if free is None else np.flatnonzero(free)
        groups = list(seeds) if len(rows) >= self._min_size else []
        for _ in range(_ROUNDS):
            if groups:
                centres = _merge(self._sums(groups), self.alike)
                owners = self._owners(centres, rows)
                grown = (rows[owners == centre] for centre in range(len(centres)))
                groups = [genes for genes in grown if len(genes) >= self._min_size]
        return groups

    def fitting(self, groups: Sequence[Ints]) -> Bools:
        """Mark the genes that could join one of the groups."""
        return self._owners(self.centres(groups), np.arange(len(self._profiles))) >= 0

    def _sums(self, groups: Sequence[Ints]) -> Floats:
        return as_rows(groups, len(self._profiles)).astype(self._profiles.dtype) @ self._profiles

    def _owners(self, centres: Floats, candidates: Ints) -> Ints:
        """Return the closest centre that reaches each candidate, or -1."""
        owners, closest = np.full(len(candidates), -1), np.zeros(len(candidates))
        n_best = min(_BEST_GENES, self._min_size)
        for block in blocks(len(centres), CENTRES_AT_ONCE):
            to_all = dot_products(centres[block], self._profiles, self._workers)
            for centre, to_genes in enumerate(to_all, block.start):
                r = to_genes.take(candidates)
                best = np.partition(r, -n_best)[-n_best:].mean()
                genes = np.flatnonzero(r >= max(REACH * best, self.least_correlation))
                genes = genes[r[genes] > closest[genes]]
                owners[genes], closest[genes] = centre, r[genes]
        return owners


def as_rows(groups: Sequence[Ints], n_genes: int) -> sparse.csr_array:
    """Return groups x genes, with a one for each member."""
    ends = np.cumsum([0, *map(len, groups)])
    genes = np.concatenate([np.empty(0, int), *groups])
    return sparse.csr_array((np.ones(len(genes), np.int32), genes, ends), (len(groups), n_genes))


def seed_branches(
    tree: Tree, n_samples: int, min_size: int, significance: float
) -> tuple[list[Ints], list[Ints]]:
    """Return the genes of disjoint branches that beat chance: the tight ones, and the others."""
    nodes = np.flatnonzero(tree.sizes >= min_size)
    sizes = tree.sizes[nodes]
    log_p = log_chance(sizes, 1 - tree.mean_distances()[nodes], len(tree.order), n_samples)
    is_tight = (tree.heights[nodes] <= TIGHT_HEIGHT) & (sizes >= max(TIGHT_SIZE, min_size))
    order = np.lexsort((log_p, ~is_tight))
    seeds = tree.first_disjoint(nodes[order][log_p[order] <= np.log(significance)])
    tight = np.isin(seeds, nodes[is_tight])
    return [*map(tree.leaves, seeds[tight])], [*map(tree.leaves, seeds[~tight])]


def _merge(sums: Floats, alike: float) -> Floats:
    """Merge the two most alike groups, again and again, and return the centres that are left."""
    sums, centres = sums.copy(), unit_rows(sums)
    r = centres @ centres.T
    np.fill_diagonal(r, -1)
    live, bounds = np.ones(len(sums), bool), r.max(axis=1)  # no row's highest r is above its bound
    while bounds[a := bounds.argmax()] >= alike:
        if r[a, b := r[a].argmax()] < bounds[a]:
            bounds[a] = r[a, b]
            continue
        sums[a] += sums[b]
        centres[a], live[b] = sums[a] / np.linalg.norm(sums[a]), False
        r[a] = r[:, a] = np.where(live, centres @ centres[a], -1)
        r[b] = r[:, b] = r[a, a] = -1
        bounds = np.maximum(bounds, r[a])
        bounds[a] = r[a].max()
    return centres[live]


def owners_of(groups: Sequence[Ints], n_genes: int) -> Ints:
    """Return for each gene which of the disjoint groups holds it, or -1."""
    owners = np.full(n_genes, -1)
    for index, genes in enumerate(groups):
        owners[genes] = index
    return owners
