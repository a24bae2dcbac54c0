"""A binary tree laid out so that each node is one run of leaves."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Bools, Floats, Ints

_SAME_HEIGHT = 1e-11


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes are numbered as in SciPy: the n leaves first, each parent after its children."""

    children: Ints  # nodes x 2, the larger child first; -1 for a leaf
    parents: Ints  # -1 for the root
    heights: Floats
    sizes: Ints
    starts: Ints  # where each node's run begins in `order`
    order: Ints  # the leaves, first to last

    @property
    def root(self) -> int:
        return len(self.sizes) - 1

    @property
    def distinct(self) -> Bools:
        """Mark the nodes below their parents' height. The others only reflect how a tie fell."""
        return (self.heights[self.parents] - self.heights > _SAME_HEIGHT) | (self.parents < 0)

    def mean_distances(self) -> Floats:
        """Return the mean distance between each node's leaves, in a tree by average linkage."""
        n = len(self.order)
        first, second = self.children[n:].T
        # Each merge stands at one boundary between neighbouring leaves.
        across = np.zeros(n)
        across[self.starts[second]] = self.sizes[first] * self.sizes[second] * self.heights[n:]
        totals = np.cumsum(across)
        inside = totals[self.starts + self.sizes - 1] - totals[self.starts]
        return inside / np.maximum(self.sizes * (self.sizes - 1) / 2, 1)

    def span(self, node: int) -> slice:
        """Return a node's run in `order`."""
        return slice(self.starts[node], self.starts[node] + self.sizes[node])

    def leaves(self, node: int) -> Ints:
        return self.order[self.span(node)]

    def owners(self, nodes: Ints) -> Ints:
        """Return for each leaf which of the disjoint `nodes` holds it, by position, or -1."""
        owners = np.full(len(self.order), -1)
        for index, node in enumerate(nodes):
            owners[self.leaves(node)] = index
        return owners

    def first_disjoint(self, nodes: Ints) -> Ints:
        """Return each of `nodes` in turn, unless an ancestor or a descendant came before."""
        taken = bytearray(len(self.order))
        accepted = []
        starts, sizes = self.starts[nodes].tolist(), self.sizes[nodes].tolist()
        for node, start, size in zip(nodes, starts, sizes, strict=True):
            if taken.find(1, start, start + size) < 0:
                taken[start : start + size] = b"\1" * size
                accepted.append(node)
        return np.array(accepted, np.int64)

    def stumps(self, nodes: Ints) -> Ints:
        """Return the largest subtrees that share no leaf with any of the disjoint `nodes`."""
        before = np.r_[0, np.cumsum(self.owners(nodes)[self.order] >= 0)]
        empty = before[self.starts + self.sizes] == before[self.starts]
        return np.flatnonzero(empty & ~(empty[self.parents] & (self.parents >= 0)))


def lay_out(linkage: Floats) -> Tree:
    """Return the tree of one of SciPy's linkage matrices."""
    n = len(linkage) + 1
    sizes = np.r_[np.ones(n), linkage[:, 3]].astype(np.int64)
    pairs = np.sort(linkage[:, :2].astype(np.int64), axis=1)
    pairs = np.where(sizes[pairs[:, :1]] >= sizes[pairs[:, 1:]], pairs, pairs[:, ::-1])
    parents = np.full(2 * n - 1, -1)
    parents[pairs] = np.arange(n, 2 * n - 1)[:, None]
    starts, lengths = [0] * (2 * n - 1), sizes.tolist()
    for node, (first, second) in reversed(list(enumerate(pairs.tolist(), n))):
        starts[first], starts[second] = starts[node], starts[node] + lengths[first]
    return Tree(
        children=np.vstack([np.full((n, 2), -1), pairs]),
        parents=parents,
        heights=np.r_[np.zeros(n), linkage[:, 2]],
        sizes=sizes,
        starts=np.array(starts),
        order=np.argsort(starts[:n]),
    )
