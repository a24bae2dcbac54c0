"""Which groups of genes are the modules."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress

import numpy as np

from reportgen.analyses.modules.growth import (
    ALIKE,
    CENTRES_AT_ONCE,
    TIGHT_SIZE,
    Grower,
    as_rows,
    owners_of,
    seed_branches,
)
from reportgen.analyses.modules.stability import stabilities
from reportgen.analyses.modules.tightness import log_tightness_p
from reportgen.arrays import Floats, Ints
from reportgen.parallel import Workers, blocks
from reportgen.spec.modules import ModuleOptions
from reportgen.stats.rows import dot_products
from reportgen.stats.tree import Tree

STABLE = 2 / 3  # the stability that a group needs, unless it grew from a tight branch
VERY_STABLE = 0.85  # and that a small one needs: of thousands, some look stable by luck
UNSTABLE = 0.5  # below this no branch becomes a module, and no module a headline
_FITTING_SHARE = 1 / 3  # of an unstable group's genes: if so many fit elsewhere, it is given up
_FAR_LARGER = 5
_FOLLOWS = 0.8  # of the correlation at which two centres are one
SAME = 0.9  # a branch whose centre correlates more with a module's is that module...
SHARPER = 2  # ...unless the -log p of its best term is so many times the module's
_SAME_SHARE = 1 / 3  # so is one that holds so much of the module
DECISIVE = 3  # times the -log p of the threshold: a branch with such a term need not be `STABLE`

# Gives the -log p of each group's best term, as a multiple of the threshold's.
Strengths = Callable[[list[Ints]], Floats]


@dataclass(frozen=True, eq=False)
class Choice:
    """Disjoint groups of genes, in no useful order."""

    groups: list[Ints]
    stability: Floats
    log_p: Floats  # against independent genes


class Chooser:
    """Chooses modules, and measures how tight and how stable they are."""

    def __init__(
        self,
        profiles: Floats,
        resamples: Floats,
        options: ModuleOptions,
        rng: np.random.Generator,
        workers: Workers,
    ) -> None:
        self._profiles, self._resamples = profiles, resamples
        self._options, self._rng, self._workers = options, rng, workers
        self.grower = Grower(profiles, options.min_size, workers)

    def measure(self, groups: list[Ints]) -> Choice:
        centres = self.grower.centres(groups)
        log_p = log_tightness_p(self._profiles, groups, centres, self._rng, self._workers)
        return Choice(groups, self._stabilities(groups), log_p)

    def choose(self, tree: Tree, picked: list[Ints], strengths: Strengths) -> Choice:
        """Grow modules from the tree, and add the new and stable ones of the `picked` branches.

        Those are disjoint, and stand by their terms. The others must beat independent genes.
        """
        options = self._options
        tight, loose = seed_branches(
            tree, self._profiles.shape[1], options.min_size, options.significance
        )
        grown = self._without_fragments(self.grower.grow(tight))
        if self.grower.least_correlation < ALIKE:  # with fewer samples, any branch is tight
            grown = self._with_strays(grown, tight)
        free = owners_of(grown, len(self._profiles)) < 0
        later = self.grower.grow(self._unlike(loose, grown), free)
        later = self._unlike(later, grown)
        grown += compress(later, self._stabilities(later) >= _needed(later))

        picked = self._new_and_stable(picked, grown, strengths) if picked else []

        left = (np.setdiff1d(genes, _joined(picked), assume_unique=True) for genes in grown)
        found = self.measure([*picked, *(g for g in left if len(g) >= options.min_size)])
        passed = found.log_p <= np.log(options.significance)
        passed[: len(picked)] = True
        groups = list(compress(found.groups, passed))
        return Choice(groups, found.stability[passed], found.log_p[passed])

    def _without_fragments(self, groups: list[Ints]) -> list[Ints]:
        """Give up the unstable groups many of whose genes fit the stable ones, and grow again.

        They are arbitrary pieces of a continuum, which other samples would cut elsewhere.
        """
        stable = self._stabilities(groups) >= STABLE
        if stable.all() or not stable.any():
            return groups
        fitting = self.grower.fitting(list(compress(groups, stable)))
        kept = stable | np.array([fitting[genes].mean() < _FITTING_SHARE for genes in groups])
        return groups if kept.all() else self.grower.grow(list(compress(groups, kept)))

    def _with_strays(self, groups: list[Ints], tight: list[Ints]) -> list[Ints]:
        """Take in the tight branches that growth has mostly left out.

        Each joins a far larger group that it follows, or else stands by itself.
        """
        free = owners_of(groups, len(self._profiles)) < 0
        strays = [genes[free[genes]] for genes in tight if free[genes].mean() > 0.5]
        sizes, groups = np.array([*map(len, groups)]), list(groups)
        for genes, r in zip(strays, self._correlations(strays, groups), strict=True):
            r *= sizes >= _FAR_LARGER * len(genes)
            if r.max(initial=0) >= _FOLLOWS * self.grower.alike:
                groups[r.argmax()] = np.r_[groups[r.argmax()], genes]
            else:
                groups.append(genes)
        return groups

    def _new_and_stable(
        self, picked: list[Ints], grown: list[Ints], strengths: Strengths
    ) -> list[Ints]:
        own = strengths(picked)
        same = self._correlations(picked, grown) >= SAME
        n_genes = len(self._profiles)
        held = (as_rows(picked, n_genes) @ as_rows(grown, n_genes).T).toarray()
        same |= held >= _SAME_SHARE * np.array([*map(len, grown)])
        is_new = own >= SHARPER * (same * strengths(grown)).max(axis=1, initial=0)
        is_new &= ~same.any(axis=1) | (own >= DECISIVE)
        picked, own = list(compress(picked, is_new)), own[is_new]
        needed = np.where(own >= DECISIVE, UNSTABLE, _needed(picked))
        return list(compress(picked, self._stabilities(picked) >= needed))

    def _unlike(self, groups: list[Ints], others: list[Ints]) -> list[Ints]:
        closest = self._correlations(groups, others).max(axis=1, initial=-1)
        return list(compress(groups, closest < self.grower.alike))

    def _correlations(self, groups: list[Ints], others: list[Ints]) -> Floats:
        return self.grower.centres(groups) @ self.grower.centres(others).T

    def _stabilities(self, groups: list[Ints]) -> Floats:
        profiles, found = self._profiles, np.empty(len(groups))
        for block in blocks(len(groups), CENTRES_AT_ONCE):
            some = groups[block]
            to_centres = dot_products(self.grower.centres(some), profiles, self._workers)
            found[block] = stabilities(profiles, some, to_centres, self._resamples, self._workers)
        return found


def _needed(groups: list[Ints]) -> Floats:
    return np.array([STABLE if len(genes) >= TIGHT_SIZE else VERY_STABLE for genes in groups])


def _joined(groups: list[Ints]) -> Ints:
    return np.concatenate([np.empty(0, int), *groups])
