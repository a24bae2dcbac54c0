"""How often lists rebuilt from resampled samples hold as much of a term as the real ones do."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from reportgen.analyses.coherence.resampled_lists import ListMaker
from reportgen.analyses.coherence.weighted_odds import WEIGHTS, weighted_overlap
from reportgen.analyses.comparisons.design import Direction
from reportgen.analyses.enrichment import adjust_by_source
from reportgen.arrays import Bools, Floats, Ints
from reportgen.parallel import Workers, blocks
from reportgen.spec.coherence import CoherenceOptions
from reportgen.stats.hypergeometric import log_tail
from reportgen.stats.tails import drawn_p

_CELLS_A_PIECE = 1_200_000  # draws times genes
_SETTLED = 20  # a term that this many draws have reached needs no more of them
_FAR_BEYOND_CHANCE = np.log(1e-4)  # Fisher's p of an overlap that independent genes hardly ever tie


@dataclass(frozen=True, eq=False)
class Members:
    """The members of some terms, by weight."""

    by_weight: sparse.csr_array  # (weights x terms) x background genes; int16 ones

    @cached_property
    def sizes(self) -> Ints:
        """Weights x terms."""
        return np.diff(self.by_weight.indptr).reshape(len(WEIGHTS), -1).astype(np.int64)

    def totals(self, values: Floats | Ints) -> np.ndarray:
        """Return weights x terms x columns: the sums of genes x columns over the members."""
        return (self.by_weight @ values).reshape(*self.sizes.shape, values.shape[1])

    def overlaps(self, lists: Floats) -> Ints:
        """Return the weighted and the plain overlaps with genes x lists, as 2 x terms x lists."""
        hits = self.totals((lists != 0).astype(np.int16))
        return np.stack([weighted_overlap(hits), hits[0] + hits[1] + hits[2]])

    def subset(self, terms: Bools) -> "Members":
        return Members(self.by_weight[np.flatnonzero(np.tile(terms, len(WEIGHTS)))])


@dataclass(frozen=True, eq=False)
class Tally:
    """The resampling of one list so far. An axis of 2 is weighted, then unweighted."""

    length: int
    overlaps: Ints  # 2 x terms, with the real list
    scores: Floats  # the summed scores of each term's genes in the real list
    extreme: Bools
    reached: Ints  # 2 x terms: the draws that did as well
    draws: Ints  # for each term

    @property
    def log_p(self) -> Floats:
        return np.log(drawn_p(self.reached, self.draws))

    @property
    def unsettled(self) -> Bools:
        return (self.overlaps[1] > 0) & (self.reached.min(axis=0) < _SETTLED)


class _Round:
    """The terms of one list that still need draws."""

    def __init__(self, tally: Tally, members: Members) -> None:
        self.terms = tally.unsettled
        by_weight = members.subset(self.terms).by_weight
        self.genes = np.flatnonzero(np.bincount(by_weight.indices))
        self._members = Members(by_weight[:, self.genes])
        self._overlaps = tally.overlaps[:, self.terms, None]
        self._extreme = tally.extreme[self.terms]
        # The margin lets a draw that repeats the real arrangement count, whatever its rounding.
        self._scores = 0.9999 * tally.scores[self.terms, None]

    def count_reached(self, lists: Floats) -> Ints:
        """Count those of `genes` x lists that overlap each term as much as the real one.

        A strong effect makes a term's genes move together, so that any draw leaning towards the
        real labels lists them all, and the stronger effect would get the larger p. So a draw that
        only ties an extreme overlap must match the scores of its genes too. Ordering draws by
        overlap and then by score is still an exact test.
        """
        overlaps = self._members.overlaps(lists)
        tied = self._extreme.copy()
        tied[tied] = (overlaps[:, tied] == self._overlaps[:, tied]).any(axis=(0, 2))
        if tied.any():
            scores = self._members.subset(tied).totals(lists).sum(axis=0)
            overlaps[:, tied] -= scores < self._scores[tied]
        return (overlaps >= self._overlaps).sum(axis=2, dtype=np.int16).astype(np.int64)


def tally_overlaps(
    maker: ListMaker,
    lengths: dict[Direction, int],
    members: Members,
    sources: Ints,
    options: CoherenceOptions,
    *,
    rng: np.random.Generator,
    workers: Workers,
) -> dict[Direction, Tally]:
    """Draw in rounds, each list going on while more draws could let one of its terms pass.

    The real lists are rebuilt like the others. They differ from the comparison's own only where it
    had gaps, which are filled here.
    """
    real = maker.lists(maker.observed, lengths)
    tallies = {direction: _start_tally(real[direction], members) for direction in lengths}
    most = max(options.max_permutations, options.permutations)
    going = tallies
    for a_round in blocks(most, options.permutations):
        if not going:
            break
        _add_draws(maker, members, going, a_round.stop - a_round.start, rng, workers)
        going = {d: t for d, t in going.items() if _lacks_draws(t, most, sources, options)}
    return tallies


def _start_tally(listed: Floats, members: Members) -> Tally:
    length, overlaps = int(np.count_nonzero(listed)), members.overlaps(listed)[..., 0]
    return Tally(
        length=max(length, 1),
        overlaps=overlaps,
        scores=members.totals(listed).sum(axis=0)[:, 0],
        extreme=log_tail(overlaps[1], len(listed), members.sizes.sum(axis=0), length)
        < _FAR_BEYOND_CHANCE,
        reached=np.zeros(overlaps.shape, np.int64),
        draws=np.zeros(overlaps.shape[1], np.int64),
    )


def _add_draws(
    maker: ListMaker,
    members: Members,
    tallies: dict[Direction, Tally],
    draws: int,
    rng: np.random.Generator,
    workers: Workers,
) -> None:
    lengths = {direction: tally.length for direction, tally in tallies.items()}
    rounds = {direction: _Round(tally, members) for direction, tally in tallies.items()}
    genes = {direction: a_round.genes for direction, a_round in rounds.items()}

    def count(piece: tuple[slice, np.random.Generator]) -> dict[Direction, Ints]:
        lists = maker.lists(maker.draw(piece[0].stop - piece[0].start, piece[1]), lengths, genes)
        return {direction: rounds[direction].count_reached(lists[direction]) for direction in lists}

    pieces = blocks(draws, int(np.clip(_CELLS_A_PIECE // members.by_weight.shape[1], 64, 250)))
    counts = workers.map(count, zip(pieces, rng.spawn(len(pieces)), strict=True))
    for direction, tally in tallies.items():
        tally.reached[:, rounds[direction].terms] += sum(piece[direction] for piece in counts)
        tally.draws[rounds[direction].terms] += draws


def _lacks_draws(tally: Tally, most: int, sources: Ints, options: CoherenceOptions) -> bool:
    """Say whether more terms would pass if those that no draw has reached stayed so to the end."""

    def passing(both: Floats) -> int:
        adjusted = [adjust_by_source(log_p, sources, options.correction) for log_p in both]
        return int(np.count_nonzero(np.exp(adjusted) <= options.fdr))

    hoped = np.where((tally.reached == 0) & tally.unsettled, -np.log(most + 1), tally.log_p)
    return passing(hoped) > passing(tally.log_p)
