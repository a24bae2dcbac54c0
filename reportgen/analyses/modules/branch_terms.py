"""The significant terms of every branch of the gene tree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.analyses.enrichment import background_masks, eligible_terms, source_codes
from reportgen.analyses.modules.growth import as_rows
from reportgen.analyses.modules.run_search import Hits, RunSearch
from reportgen.annotation import Terms
from reportgen.arrays import Bools, Floats, Ints
from reportgen.parallel import Workers, blocks
from reportgen.spec.modules import ModuleOptions
from reportgen.stats.hypergeometric import log_tail
from reportgen.stats.tails import drawn_p
from reportgen.stats.tree import Tree

# The search of the shuffles first looks this far above Bonferroni's threshold, and then further
# in steps of the same size. It changes the time taken, never the result.
_LOG_REACH = np.log(300)
_SHUFFLES_A_BLOCK = 10
# By default terms pick out only branches of up to so many genes. Larger ones are vague, and their
# counts would not fit in a byte.
LARGEST_PICKED = 250


class Branches:
    """The branches and terms of eligible size, and the backgrounds that they are tested on."""

    def __init__(self, tree: Tree, terms: Terms, options: ModuleOptions) -> None:
        self.tree, self.terms = tree, terms
        self.tested = eligible_terms(terms, (options.min_term_size, options.max_term_size))
        masks, self._background = background_masks(terms, options.background), source_codes(terms)
        if options.background != "source":
            masks, self._background = masks[:1], np.zeros_like(self._background)
        self._masks = masks
        # For each background, how many of its genes stand before each place in the tree.
        self._before: Ints = np.pad(masks[:, tree.order], ((0, 0), (1, 0))).cumsum(axis=1)
        self.largest = min(options.max_size, np.inf if options.published else LARGEST_PICKED)
        sized = (tree.sizes >= options.min_size) & (tree.sizes <= self.largest)
        nodes = np.flatnonzero(sized & tree.distinct)
        annotated = np.r_[0, np.cumsum(masks[:, tree.order].any(axis=0))]
        inside = annotated[tree.starts + tree.sizes] - annotated[tree.starts]
        self.nodes = nodes[inside[nodes] >= 2]  # one gene is no enrichment

    @property
    def background_sizes(self) -> Ints:
        return self._before[:, -1]

    @cached_property
    def _by_gene(self) -> sparse.csr_array:
        return self.terms.membership[self.tested].T.tocsr()

    def background_of(self, term: int) -> Bools:
        return self._masks[self._background[term]]

    def sizes(self, nodes: Ints, terms: Ints) -> tuple[Ints, Ints]:
        """Return the genes of each term's background: those in its node, and all."""
        rows, starts = self._background[terms], self.tree.starts[nodes]
        inside = self._before[rows, starts + self.tree.sizes[nodes]] - self._before[rows, starts]
        return inside, self.background_sizes[rows]

    def test_groups(self, groups: Sequence[Ints], log_ceiling: float) -> pd.DataFrame:
        """Return the hits below the ceiling of any groups of genes, as `run` numbers them."""
        genes = as_rows(groups, len(self.tree.order))
        overlaps = (genes @ self._by_gene).tocoo()
        run, term = overlaps.row, self.tested[overlaps.col]
        rows = self._background[term]
        inside, total = (genes @ self._masks.T)[run, rows], self.background_sizes[rows]
        log_p = log_tail(overlaps.data, total, self.terms.sizes[term], inside)
        table = pd.DataFrame(Hits(run, term, overlaps.data, log_p)._asdict())
        table = table.assign(list_size=inside, background_size=total)
        return self.best_first(table[log_p < log_ceiling])

    def best_first(self, hits: pd.DataFrame) -> pd.DataFrame:
        """Sort hits by run, then by p. Of two terms that tie, the deeper in GO says more."""
        depth = self.terms.table["depth"].to_numpy()[hits["term"]]
        order = np.lexsort((hits["term"], -depth, hits["log_p"], hits["run"]))
        return hits.take(order).reset_index(drop=True)

    def searcher(self, log_ceiling: float, *, as_lists: bool = False) -> Callable[[Ints], Hits]:
        """Return a function from an order of the genes to its hits at or below the ceiling.

        The genes of a background take, in that order, the places that they hold in the tree. So
        a shuffle leaves each branch with as many background genes as it has. With `as_lists`,
        each branch stands for the first genes of the order: a random list of its size.
        """
        starts = self.tree.starts[self.nodes]
        stops = starts + self.tree.sizes[self.nodes]
        parts = []
        for index, (mask, before) in enumerate(zip(self._masks, self._before, strict=True)):
            rows = self.tested[self._background[self.tested] == index]
            first, last = before[starts], before[stops]
            runs = (0 * first, last - first) if as_lists else (first, last)
            search = RunSearch(self.terms.membership[rows][:, mask], *runs, log_ceiling)
            parts.append((search, rows, mask, np.cumsum(mask) - 1))

        def find(order: Ints) -> Hits:
            found = []
            for search, rows, mask, columns in parts:
                hits = search.find(columns[order[mask[order]]])
                found.append(hits._replace(term=rows[hits.term]))
            return Hits(*map(np.concatenate, zip(*found, strict=True)))

        return find


@dataclass(frozen=True, eq=False)
class BranchTerms:
    """What passed the correction."""

    # By node, then best first: node, term (its row in `Terms`), overlap, log_p, log_adjusted,
    # list_size and background_size.
    table: pd.DataFrame
    # The lowest log p of the few shuffled trees that a significant p may trail, rising; a lone NaN
    # under another correction.
    log_lowest: Floats

    @property
    def log_threshold(self) -> float:
        """The p that only `significance` of the shuffled trees reach."""
        return float(self.log_lowest[-1])


def shuffles_needed(significance: float) -> int:
    """Return the fewest shuffles with which (b + 1) / (B + 1) can reach `significance`."""
    return int(np.ceil(1 / significance - 1e-9)) - 1


def find_branch_terms(
    branches: Branches, options: ModuleOptions, *, rng: np.random.Generator, workers: Workers
) -> BranchTerms:
    """Test every term in every branch, and keep what is significant after the correction."""
    log_level, log_terms = np.log(options.significance), np.log(len(branches.tested))
    log_lowest = np.full(1, np.nan)
    if options.correction in ("tree", "scs"):
        null = _lowest_of_shuffles(branches, options, rng, workers)
        hits = _observed(branches, null[-1].max())
        column = hits["run"].to_numpy() if options.correction == "scs" else 0
        as_good = np.zeros(len(hits), np.int64)
        for lowest in null:
            as_good += lowest[column] <= hits["log_p"].to_numpy()
        hits["log_adjusted"] = np.log(drawn_p(as_good, options.shuffles))
        passed = as_good < len(null)
        log_lowest = null[:, 0] if options.correction == "tree" else log_lowest
    else:
        penalty = log_terms if options.correction == "bonferroni" else 0.0
        hits = _observed(branches, log_level - penalty)
        hits["log_adjusted"] = hits["log_p"] + penalty
        if options.correction == "BH":
            # Terms with a p above the level cannot bring an adjusted p down to it.
            stepped = hits["log_p"] + log_terms - np.log(hits.groupby("run").cumcount() + 1)
            hits["log_adjusted"] = stepped[::-1].groupby(hits["run"]).cummin()
        passed = hits["log_adjusted"].to_numpy() <= log_level
    table = hits[passed & (hits["log_p"] <= np.log(options.max_p_value))].reset_index(drop=True)
    table.insert(0, "node", branches.nodes[table.pop("run")])
    inside, total = branches.sizes(table["node"].to_numpy(), table["term"].to_numpy())
    return BranchTerms(table.assign(list_size=inside, background_size=total), log_lowest)


def find_group_terms(
    groups: Sequence[Ints], branches: Branches, found: BranchTerms, options: ModuleOptions
) -> pd.DataFrame:
    """Return the terms of groups of genes that pass the tree-wide correction, as `found` has them.

    The column `group` stands in place of `node`.
    """
    hits = branches.test_groups(groups, found.log_threshold)
    as_good = np.searchsorted(found.log_lowest, hits["log_p"], side="right")
    hits["log_adjusted"] = np.log(drawn_p(as_good, options.shuffles))
    hits = hits[hits["log_p"] <= np.log(options.max_p_value)].reset_index(drop=True)
    return hits.rename(columns={"run": "group"})


def term_strengths(groups: Sequence[Ints], *, branches: Branches, found: BranchTerms) -> Floats:
    """Return the log p of each group's best term as a multiple of the threshold's; 0 for none."""
    hits = branches.test_groups(groups, found.log_threshold)
    best = hits.groupby("run")["log_p"].min().reindex(range(len(groups)), fill_value=0)
    return best.to_numpy() / min(found.log_threshold, -1)


def score_hits(
    hits: pd.DataFrame, by: str, sizes: Ints, terms: Terms, options: ModuleOptions
) -> pd.Series:
    """Return the score of each node or group with a significant term, best first.

    Ties go to the better p-value, then to the lower number.
    """
    keys = hits[by].to_numpy()
    strength = -hits["log_p"] / np.log(10)
    scores = best = strength.groupby(keys).max()
    if options.score == "weighted":
        scores = strength.groupby(keys).sum() / sizes[best.index]
    elif options.score == "f1":
        together = hits["list_size"] + terms.sizes[hits["term"]]
        scores = (2 * hits["overlap"] / together).groupby(keys).max()
    return scores.take(np.lexsort((-best, -scores)))


def _observed(branches: Branches, log_ceiling: float) -> pd.DataFrame:
    hits = branches.searcher(log_ceiling)(branches.tree.order)
    return branches.best_first(pd.DataFrame(hits._asdict()))


def _lowest_of_shuffles(
    branches: Branches, options: ModuleOptions, rng: np.random.Generator, workers: Workers
) -> Floats:
    """Return the best log p of the shuffles, sorted: just the few that a significant p may trail.

    There is one column for the whole tree, or with g:SCS one for each branch.
    """
    per_branch = options.correction == "scs"
    width = len(branches.nodes) if per_branch else 1
    wanted = int(options.significance * (options.shuffles + 1) + 1e-9)
    seeds = rng.integers(2**63, size=options.shuffles)

    def lowest(log_ceiling: float) -> Floats:
        find = branches.searcher(log_ceiling, as_lists=per_branch)

        def shuffle(block: slice) -> Floats:
            best = np.zeros((block.stop - block.start, width))
            for row, seed in zip(best, seeds[block], strict=True):
                hits = find(np.random.default_rng(seed).permutation(len(branches.tree.order)))
                np.minimum.at(row, hits.run if per_branch else 0 * hits.run, hits.log_p)
            return best

        best = np.vstack(workers.map(shuffle, blocks(options.shuffles, _SHUFFLES_A_BLOCK)))
        return np.sort(best, axis=0)[:wanted]

    n_tests = len(branches.tested) * (1 if per_branch else len(branches.nodes))
    log_ceiling = min(np.log(options.significance / n_tests) + _LOG_REACH, 0)
    while ((null := lowest(log_ceiling))[-1] > log_ceiling).any():
        log_ceiling = min(log_ceiling + _LOG_REACH, 0)
    return null
