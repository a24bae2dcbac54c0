"""Exact average linkage on correlations, with no gene-by-gene matrix.

For centred rows of unit length, the mean correlation between two clusters is the dot product of
their mean rows. A cluster therefore needs only its mean, a few *neighbours*, and a *bound*:

    two clusters that do not list each other are no more similar than the larger of their bounds.

Averages cannot exceed what they average, so merging keeps that true. A cluster's *key* is the
larger of its bound and its best neighbour's similarity. If the highest key of all belongs to a
neighbour, that pair is the closest there is, and merges. If it is a bound, the clusters with the
highest bounds search for new neighbours, in one matrix product.

The searches run in float32 and only nominate neighbours: bounds allow for their rounding, and
every merge is decided in float64. A listed similarity that is rough, or older than one of its two
clusters, still serves as a limit, and is worked out only when it could be the best.
"""

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.parallel import SERIAL, Workers, blocks
from reportgen.stats.kernel import kernel

TIE = 1e-13  # similarities this close count as equal

# More neighbours spare searches, which pays where the rows are long.
_FEWEST_NEIGHBOURS, _MOST_NEIGHBOURS = 8, 64
_LONG_ROW = 400
_ROWS = 192  # searched by one matrix product
_GLANCE = 64  # columns that are tested in one go for any new neighbour
_COLUMNS = 2048  # of that product at a time, so that it stays in the cache
_NONE = -2.0  # below any similarity


def average_linkage(
    rows: Floats, *, inverse: bool = False, overwrite: bool = False, workers: Workers = SERIAL
) -> Floats:
    """Return the average-linkage tree on 1 - r, or on 1 + r if `inverse`.

    Parameters
    ----------
    rows
        Items x samples; each row centred and of unit length, or all zero.
    overwrite
        Whether `rows` may serve as working space, which spares a copy of them.

    Returns
    -------
    SciPy's linkage matrix. Row i makes node n + i, and holds its two children, its height and
    its size. Heights never fall. Ties are settled by the order of the rows alone.
    """
    clusters = _Clusters(
        np.array(rows, np.float64, order="C", copy=None if overwrite else True),
        -1.0 if inverse else 1.0,
    )
    # Each pair needs one of its two members to have seen it: the later one.
    workers.map(
        lambda block: clusters.search(np.arange(block.start, block.stop), block.stop),
        blocks(len(rows), _ROWS * (3 if rows.shape[1] >= _LONG_ROW else 1))[::-1],
    )
    before = len(rows)
    while (left := clusters.merge()) > 1:
        # Few merges mean that one cluster is taking in genes one by one: the rest can wait.
        due = clusters.highest_bounds(min(8 + 2 * (before - left), 2 * _ROWS, left))
        before = left
        workers.map(
            lambda places: clusters.search(places, clusters.n_live),
            np.array_split(due, 1 if len(due) < _ROWS // 2 else 2),
        )
    tree = clusters.tree
    tree[:, 2] = np.maximum.accumulate(tree[:, 2].clip(min=0))
    return tree


def absolute_linkage(rows: Floats) -> Floats:
    """Return the average-linkage tree on 1 - |r|, which takes 8 n² bytes for n rows."""
    from scipy.cluster.hierarchy import linkage  # slow to import, and seldom needed

    n = len(rows)
    distances = np.empty(n * (n - 1) // 2)
    filled = 0
    for block in blocks(n, _ROWS):
        for i, correlations in enumerate(rows[block] @ rows[block.start :].T):
            later = correlations[i + 1 :]
            distances[filled : filled + len(later)] = (1 - np.abs(later)).clip(min=0)
            filled += len(later)
    return linkage(distances, "average")


class _Clusters:
    """The clusters so far. Each has the number of one of its rows."""

    def __init__(self, rows: Floats, sign: float) -> None:
        n, n_samples = rows.shape
        self.sign = sign
        self.rounding = (n_samples + 3) * 2.0**-24  # the most a float32 similarity can be out
        self.means = rows
        self.sizes = np.ones(n)
        self.nodes = np.arange(n)  # each cluster's number in the tree
        self.merged_into = np.arange(n)
        self.width = int(np.clip(3 * np.sqrt(n_samples), _FEWEST_NEIGHBOURS, _MOST_NEIGHBOURS))
        self.neighbours = np.zeros((n, self.width), np.int64)
        self.known = np.zeros((n, self.width))  # the similarity to each, falling
        self.dates = np.zeros((n, self.width), np.int64)  # the nodes by then; 0 if it is rough
        self.bounds = np.full(n, _NONE)
        self.keys = np.full(n, _NONE)  # never below the true key, and corrected when highest
        # The unmerged clusters stand in the first `n_live` places, ready for a matrix product.
        self.n_live = n
        self.live = np.arange(n)
        self.places = np.arange(n)
        self.rough_means = self.means.astype(np.float32)
        self.tree = np.empty((n - 1, 4))

    def highest_bounds(self, count: int) -> Ints:
        """Return the places of the clusters whose bounds will next hold up a merge."""
        bounds = self.bounds[self.live[: self.n_live]]
        cut = np.partition(bounds, -count)[-count]
        return np.r_[np.flatnonzero(bounds > cut), np.flatnonzero(bounds == cut)][:count]

    def search(self, places: Ints, stop: int) -> None:
        """Give the clusters in `places` new neighbours, from the places before `stop`."""
        queries = self.rough_means[places] * self.sign
        best, found = _no_neighbours(len(places), self.width)
        for block in blocks(stop, _COLUMNS):
            _keep_best(queries @ self.rough_means[block].T, block.start, places, best, found)
        limits = best.astype(np.float64) + self.rounding
        unclear = np.flatnonzero(limits[:, 0] - limits[:, -1] <= 2 * self.rounding)
        if len(unclear):
            limits[unclear], found[unclear] = self._search_precisely(places[unclear], stop)
        clusters = self.live[places]
        self.neighbours[clusters] = self.live[found[:, :-1]]
        self.known[clusters] = np.where(found < 0, 4 * _NONE, limits)[:, :-1]
        self.dates[clusters] = 0
        # Set a hair low, so that among ties a listed neighbour goes before a bound.
        self.bounds[clusters] = limits[:, -1] - TIE
        self.keys[clusters] = limits[:, 0]

    def _search_precisely(self, places: Ints, stop: int) -> tuple[Floats, Ints]:
        """Search in float64, where float32 cannot tell the best neighbour from the bound."""
        queries = self.means[self.live[places]] * self.sign
        means = self.means[self.live[:stop]]
        limits = np.empty((len(places), self.width + 1))
        best, found = _no_neighbours(len(places), self.width)
        for block in blocks(len(places), 16):
            similarities = queries[block] @ means.T
            similarities[np.arange(len(similarities)), places[block]] = _NONE
            top = similarities.max(axis=1, keepdims=True)
            # As differences from the best, close values stay apart in float32.
            behind = np.subtract(similarities, top, out=np.empty(similarities.shape, np.float32))
            _keep_best(behind, 0, places[block], best[block], found[block])
            limits[block] = top + best[block] * (1 - 2.0**-22)
        return limits, found

    def merge(self) -> int:
        """Merge until a bound stands in the way, and return how many clusters are left."""
        self.n_live = _merge(
            self.means, self.sizes, self.nodes, self.merged_into, self.neighbours, self.bounds,
            self.keys, self.n_live, self.live, self.places, self.rough_means, self.tree, self.sign,
            self.known, self.dates, np.empty(2 * len(self.keys), np.int64),
            np.empty((2, 2 * self.width), np.int64), np.empty(2 * self.width),
            np.empty(self.means.shape[1]),
        )  # fmt: skip
        return self.n_live


def _no_neighbours(n: int, width: int) -> tuple[Floats, Ints]:
    """Return empty lists of similarities and places, with one more entry for the bound."""
    shape = (n, width + 1)
    return np.full(shape, 2 * _NONE, np.float32), np.full(shape, -1)


@kernel
def _keep_best(similarities: Floats, first: int, own: Ints, best: Floats, found: Ints) -> None:
    """Insert each row's similarities, which start at place `first`, into its sorted list."""
    width, one, n_columns = np.uint64(best.shape[1] - 1), np.uint64(1), similarities.shape[1]
    for row in range(len(similarities)):
        worst = best[row, width]
        for start in range(0, n_columns, _GLANCE):
            # With unsigned positions and no branch, the first loop runs on vectors.
            stop = start + _GLANCE if start + _GLANCE < n_columns else n_columns
            better = np.uint32(0)
            for column in range(np.uint64(start), np.uint64(stop)):
                better |= np.uint32(similarities[row, column] > worst)
            for place in range(start, stop if better else start):
                value = similarities[row, np.uint64(place)]
                if value > worst and first + place != own[row]:
                    i = width
                    while i and best[row, i - one] < value:
                        best[row, i], found[row, i] = best[row, i - one], found[row, i - one]
                        i -= one
                    best[row, i], found[row, i] = value, first + place
                    worst = best[row, width]


@kernel
def _merge(
    means: Floats, sizes: Floats, nodes: Ints, merged_into: Ints, neighbours: Ints, bounds: Floats,
    keys: Floats, n_live: int, live: Ints, places: Ints, rough_means: Floats, tree: Floats,
    sign: float, known: Floats, dates: Ints, winners: Ints, listed: Ints, similarities: Floats,
    products: Floats,
) -> int:  # fmt: skip
    n, n_samples = means.shape
    width = neighbours.shape[1]
    for i in range(n):
        winners[n + i] = i
    for i in range(n - 1, 0, -1):
        left, right = winners[2 * i], winners[2 * i + 1]
        winners[i] = left if keys[left] >= keys[right] else right
    a, b = winners[1], -1
    while n_live > 1:
        count = 0
        for i in range(width if b < 0 else 2 * width):
            entry = a if i < width else b, i % width
            other, value, date = neighbours[entry], known[entry], dates[entry]
            if value < bounds[a] - TIE:
                continue
            while merged_into[other] != other:
                merged_into[other] = merged_into[merged_into[other]]
                other = merged_into[other]
            repeated = other == a
            for j in range(count):
                repeated |= listed[0, j] == other
            if repeated:
                continue
            is_limit = date <= nodes[a] or date <= nodes[other]
            if is_limit and (b >= 0 or count == 0 or value >= similarities[0]):
                # A running sum could not use vectors, so the products are folded in half instead.
                for s in range(n_samples):
                    products[s] = means[a, s] * means[other, s]
                terms = n_samples
                while terms > 1:
                    half = terms // 2
                    terms -= half
                    for s in range(half):
                        products[s] += products[np.uint64(terms + s)]
                value, date = sign * products[0], 2 * n - n_live
            j = count
            while j > 0 and similarities[j - 1] < value:
                similarities[j] = similarities[j - 1]
                listed[0, j], listed[1, j] = listed[0, j - 1], listed[1, j - 1]
                j -= 1
            similarities[j], listed[0, j], listed[1, j] = value, other, date
            count += 1
        for i in range(width):
            known[a, i] = similarities[i] if i < count else 4 * _NONE
            neighbours[a, i], dates[a, i] = listed[0, i], listed[1, i]
        if count > width and similarities[width] > bounds[a]:
            bounds[a] = similarities[width]
        best = similarities[0] if count else 2 * _NONE
        keys[a] = best if best > bounds[a] else bounds[a]
        for i in (n + a, n + (a if b < 0 else b)):
            while i > 1:
                i //= 2
                left, right = winners[2 * i], winners[2 * i + 1]
                winners[i] = left if keys[left] >= keys[right] else right
        if best < keys[winners[1]] - TIE:
            if winners[1] == a:
                break
            a, b = winners[1], -1
            continue
        b = listed[0, 0]
        step = n - n_live
        sizes[a] += sizes[b]
        tree[step, 0], tree[step, 1] = nodes[a], nodes[b]
        tree[step, 2], tree[step, 3] = 1 - best, sizes[a]
        nodes[a], merged_into[b], keys[b] = n + step, a, 4 * _NONE
        if bounds[b] > bounds[a]:
            bounds[a] = bounds[b]
        n_live -= 1
        share = sizes[b] / sizes[a]
        kept, freed = places[a], places[b]
        for s in range(n_samples):
            means[a, s] += share * (means[b, s] - means[a, s])
            rough_means[kept, s] = means[a, s]
        for s in range(n_samples):
            rough_means[freed, s] = rough_means[n_live, s]
        live[freed] = live[n_live]
        places[live[n_live]] = freed
    return n_live
