"""The median correlation within random sets of genes, for many sizes at once.

Three ideas make ten thousand sets of every size cheap.

1. The first k genes of a random order are a random set for every k, so one draw serves all sizes.
2. Put the genes on a circle in random order, and pick places on it at random. Turned by one step,
   the places give another set, which shares no more genes with the first than chance would have
   it. As the circle turns, two places a fixed distance apart read along one diagonal of the
   correlation matrix. So the matrix is stored by diagonals, and a thousand draws are counted side
   by side in vector registers.
3. A median needs only the number of pairs below a few cuts near it. Correlations are coded in one
   byte each, finely near the middle of their distribution, and the median is interpolated between
   the two cuts that enclose it, along the distribution of all the correlations.
"""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from reportgen.arrays import Floats, Ints
from reportgen.parallel import SERIAL, Workers, blocks
from reportgen.stats.kernel import kernel

# A circle holds at least half so many genes for each of the largest set's, within these limits.
# With fewer, the draws from one circle would resemble one another; more only take longer to code.
_CIRCLE_PER_GENE = 48
SMALL_CIRCLE, LARGEST_CIRCLE = 7_200, 24_000  # genes; the codes of the largest take 310 MB
_TURNS = 1024  # draws that are counted side by side
_STRIP = 256  # genes whose correlations are coded together
_STEPS = 32_760  # to a unit of correlation, before coding; leaves room for rounding past 1
_LOWEST, _HIGHEST = -128, 127  # codes
_GRID_GENES = 700  # whose correlations set the edges of the codes
_LEVEL_PAIRS = 2_000_000  # whose codes give the distribution of all the correlations
_LEVELS = 2**16  # quantiles that are kept of it
_FIRST_TIER = 16  # sizes up to this are counted at every edge
# Cuts times size. The interpolation then errs by about a twentieth of the null's SD at any size.
_CUT_BUDGET = 4000
_FEWEST_CUTS = 8
_PARTNERS = 256  # of each gene in the sample of pairs


@dataclass(frozen=True, eq=False)
class _Circle:
    """The coded correlations of genes on a circle."""

    n_genes: int
    # Row d, column p: the gene at p with the one d places on. Each row runs on past a full turn.
    # Row 0 is below no cut, and fills up a batch of pairs.
    codes: Ints
    edges: Floats  # code c covers edges[c - _LOWEST] up to the next edge
    levels: Floats  # each edge's place among the quantiles
    quantiles: Floats


@dataclass(frozen=True, eq=False)
class PairSample:
    """The correlations of every gene with a few hundred others, chosen at random."""

    partners: Ints  # a column for each gene
    codes: Ints  # of its correlations with them
    edges: Floats  # code c covers edges[c] up to the next edge


def random_set_medians(
    unit: Floats,
    rows: Ints,
    sizes: Ints,
    draws: int,
    *,
    rng: np.random.Generator,
    workers: Workers = SERIAL,
) -> tuple[Floats, PairSample]:
    """Return the median pairwise correlation of `draws` random sets of each size, and some pairs.

    Parameters
    ----------
    unit
        Genes x samples, float32; each row centred and of length one.
    rows
        The genes to draw from. The sample of pairs numbers them by their places here.
    sizes
        Rising, from 2 to the number of genes, and at most half of `LARGEST_CIRCLE`.

    Returns
    -------
    Sizes x draws. Each set is a uniform draw without replacement. Many genes are dealt at random
    onto several circles, which share the draws equally.
    """
    largest = min(max(_CIRCLE_PER_GENE * int(sizes[-1]), SMALL_CIRCLE), LARGEST_CIRCLE)
    order = rng.permutation(len(rows))
    circles = np.array_split(order, -(-len(rows) // largest))
    cells = _first_cells(unit[rows[order[:_GRID_GENES]]])
    medians = np.empty((len(sizes), draws), np.float32)
    depth = min(_PARTNERS, len(circles[-1]) // 2)
    partners, codes = np.empty((depth, len(rows)), np.int32), np.empty((depth, len(rows)), np.int16)
    for genes, share in zip(circles, np.array_split(medians, len(circles), axis=1), strict=True):
        circle = _code_circle(unit[rows[genes]], cells, workers)
        _fill_medians(circle, sizes, share, rng, workers)
        partners[:, genes] = sliding_window_view(np.r_[genes, genes], len(genes))[1 : 1 + depth]
        codes[:, genes], edges = circle.codes[1 : 1 + depth, : len(genes)], circle.edges
        del circle  # before the next is made
    return medians, PairSample(partners, codes - _LOWEST, edges)


def _fill_medians(
    circle: _Circle, sizes: Ints, medians: Floats, rng: np.random.Generator, workers: Workers
) -> None:
    n_batches = -(-medians.shape[1] // min(_TURNS, circle.n_genes))
    batches = np.array_split(medians, n_batches, axis=1)
    pieces = zip(batches, rng.spawn(n_batches), strict=True)
    workers.map(lambda piece: _turn_circle(circle, sizes, *piece), pieces)


def _code_circle(unit: Floats, cells: Ints, workers: Workers) -> _Circle:
    n_genes, reach = len(unit), len(unit) // 2
    table = np.searchsorted(cells, np.arange(2**16), side="right") + _LOWEST
    codes = np.empty((reach + 1, n_genes + min(_TURNS, n_genes)), np.int8)
    code_strip = partial(_code_strip, unit, table.astype(np.int8), codes)
    workers.map(code_strip, blocks(n_genes, _STRIP))
    codes[0] = _HIGHEST
    for row in codes:
        row[n_genes:] = row[: len(row) - n_genes]
    # The highest code is kept for identical genes, so that they tie at exactly 1.
    edges = np.concatenate([[-1], (cells[:-1] - 0.5) / _STEPS - 1, [1, 1]])
    sample = codes[1 : 1 + _LEVEL_PAIRS // n_genes, :n_genes].astype(np.int16) - _LOWEST
    # No code may be empty, or two edges would share a level.
    counts = np.bincount(sample.ravel(), minlength=len(edges) - 1) + 1e-3
    levels = np.append(0, _LEVELS * counts.cumsum() / counts.sum())
    return _Circle(n_genes, codes, edges, levels, np.interp(np.arange(_LEVELS + 2), levels, edges))


def _first_cells(unit: Floats) -> Ints:
    """Return the step at which each code but the lowest begins.

    They follow quantiles of the correlations among some of the genes, and crowd round the median,
    where the medians of large sets fall.
    """
    correlations = np.sort((unit @ unit.T)[~np.tri(len(unit), dtype=bool)])
    scores = 0.02 * np.sinh(np.linspace(-6, 6, _HIGHEST - _LOWEST - 1))
    quantiles = correlations[(special.ndtr(scores) * len(correlations)).astype(int)]
    cells = np.clip(np.rint((quantiles + 1) * _STEPS).astype(int), 1, 2 * _STEPS)
    return np.append(cells, 2 * _STEPS)


def _code_strip(unit: Floats, table: Ints, codes: Ints, strip: slice) -> None:
    stop = strip.stop + len(codes) - 1
    correlations = np.empty((strip.stop - strip.start, stop - strip.start), np.float32)
    before_turn = min(stop, len(unit)) - strip.start
    np.matmul(unit[strip], unit[strip.start : stop].T, out=correlations[:, :before_turn])
    np.matmul(unit[strip], unit[: max(stop - len(unit), 0)].T, out=correlations[:, before_turn:])
    _code_diagonals(correlations, table, codes, strip.start)


@kernel
def _code_diagonals(correlations: Floats, table: Ints, codes: Ints, first: int) -> None:
    for distance in range(1, len(codes)):
        for row in range(len(correlations)):
            step = (correlations[row, np.uint64(row + distance)] + 1) * _STEPS + 0.5
            codes[distance, np.uint64(first + row)] = table[np.uint16(step)]


def _turn_circle(circle: _Circle, sizes: Ints, medians: Floats, rng: np.random.Generator) -> None:
    """Fill `medians`, sizes x turns, from one choice of places.

    Sizes go in tiers that double. Larger sets have their medians closer together, so the cuts of a
    tier are laid across the medians that ended the tier before.
    """
    turns, largest = medians.shape[1], int(sizes[-1])
    places = rng.choice(circle.n_genes, largest, replace=False)
    starts = _locate_pairs(places, circle.n_genes, circle.codes.shape[1])
    offsets = rng.random(size=(turns,))
    tops = [largest]
    while tops[0] > _FIRST_TIER:
        tops.insert(0, (tops[0] + 1) // 2)
    cuts: Ints = np.arange(_LOWEST + 1, _HIGHEST + 1)
    for bottom, top in pairwise([0, *tops]):
        in_tier = np.flatnonzero((sizes > bottom) & (sizes <= top))
        counted = np.union1d(sizes[in_tier], top).astype(np.int64)
        found = np.empty((len(counted), turns), np.float32)
        _count_tier(
            circle.codes.ravel(),
            starts,
            counted * (counted - 1) // 2,
            cuts.astype(np.int8),
            circle.levels[np.concatenate([[0], cuts - _LOWEST, [-1]])],
            circle.quantiles,
            offsets,
            np.zeros((len(cuts), turns), np.uint8),
            np.zeros((len(cuts) + 2, turns), np.int32),
            np.zeros(turns, np.int64),
            found,
        )
        medians[in_tier] = found[: len(in_tier)]
        cuts = _cuts_across(found[-1], circle.edges, max(_CUT_BUDGET // (2 * top), _FEWEST_CUTS))


def _cuts_across(medians: Floats, edges: Floats, most: int) -> Ints:
    """Return codes at even normal scores of `medians`, and one well beyond each end of them."""
    ordered = np.sort(medians)
    inner = ordered[(special.ndtr(np.linspace(-2.4, 2.4, most - 2)) * len(ordered)).astype(int)]
    lowest, highest = 1.3 * ordered[[0, -1]] - 0.3 * ordered[len(ordered) // 2]
    codes = np.searchsorted(edges[:-1], [lowest, *inner, highest], side="right") - 1
    codes[-1] += 1
    return np.unique(np.clip(codes + _LOWEST, _LOWEST + 1, _HIGHEST))


def _locate_pairs(places: Ints, n_genes: int, row_length: int) -> Ints:
    """Return where each pair's run of codes begins. The pairs of the first k places come first."""
    starts = np.empty(len(places) * (len(places) - 1) // 2, np.uint32)
    for block in blocks(len(places), _STRIP):
        later, earlier = places[block, None], places[: block.stop]
        ahead = (earlier - later) % n_genes
        onward, back = ahead * row_length + later, (n_genes - ahead) * row_length + earlier
        is_pair = np.tri(len(later), len(earlier), block.start - 1, bool)
        first, last = (k * (k - 1) // 2 for k in (block.start, block.stop))
        starts[first:last] = np.where(2 * ahead > n_genes, back, onward)[is_pair]
    return starts


@kernel
def _count_tier(
    codes: Ints,
    starts: Ints,
    pair_counts: Ints,
    cuts: Ints,
    levels: Floats,
    quantiles: Floats,
    offsets: Floats,
    recent: Ints,
    below: Ints,
    brackets: Ints,
    medians: Floats,
) -> None:
    """For each size and turn, count the pairs below each cut and read off the median.

    `recent` counts in single bytes, which vectorise best, and is emptied into `below` before it
    can overflow. Row i of `below` belongs to `levels[i]`. The pairs between two cuts are taken to
    lie at even levels, from an offset that is random for each turn; `brackets` remembers where the
    last median was. Unsigned indices spare Numba the check for negative ones, which would stop the
    loops from vectorising.
    """
    turns = np.uint64(len(offsets))
    done = 0
    for row in range(len(pair_counts)):
        pairs = pair_counts[row]
        while done < pairs:
            stop = min(done + 252, pairs)
            for pair in range(done, stop, 4):
                a = starts[pair]
                b = starts[pair + 1] if pair + 1 < stop else np.uint32(0)
                c = starts[pair + 2] if pair + 2 < stop else np.uint32(0)
                d = starts[pair + 3] if pair + 3 < stop else np.uint32(0)
                for i in range(len(cuts)):
                    cut = cuts[i]
                    for t in range(turns):
                        recent[i, t] += (
                            (codes[a + t] < cut)
                            + (codes[b + t] < cut)
                            + (codes[c + t] < cut)
                            + (codes[d + t] < cut)
                        )
            for i in range(len(cuts)):
                for t in range(turns):
                    below[i + 1, t] += recent[i, t]
                    recent[i, t] = 0
            done = stop
        for t in range(turns):
            below[len(cuts) + 1, t] = pairs
            i, total = brackets[t], 0.0
            for rank in range((pairs - 1) // 2, pairs // 2 + 1):
                while below[i, t] > rank:
                    i -= 1
                while below[i + 1, t] <= rank:
                    i += 1
                part = (rank - below[i, t] + offsets[t]) / (below[i + 1, t] - below[i, t])
                level = levels[i] + part * (levels[i + 1] - levels[i])
                j = int(level)
                total += quantiles[j] + (level - j) * (quantiles[j + 1] - quantiles[j])
            brackets[t] = i
            medians[row, t] = total / (2 - pairs % 2)
