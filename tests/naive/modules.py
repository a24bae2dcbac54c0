"""The gene tree and the search of its branches, as plain loops."""

import numpy as np
from scipy.stats import hypergeom


def worst_merge_error(linkage, distances):
    """Replay the merges on a full matrix. Return how far any is from being the closest pair.

    Unlike a comparison with another program, this holds however ties are settled.
    """
    n = len(distances)
    distances = np.where(np.eye(n, dtype=bool), np.inf, distances)
    rows, sizes, worst = {i: i for i in range(n)}, np.ones(n), 0.0
    for node, (left, right, height, size) in enumerate(linkage, n):
        a, b = rows.pop(left), rows.pop(right)
        assert size == sizes[a] + sizes[b]
        worst = max(worst, distances[a, b] - distances.min(), abs(distances[a, b] - height))
        distances[a] = distances[:, a] = (sizes[a] * distances[a] + sizes[b] * distances[b]) / size
        distances[b] = distances[:, b] = np.inf
        rows[node], sizes[a] = a, size
    return worst


def leaf_sets(linkage):
    """Return the leaves under each node."""
    sets = [frozenset([leaf]) for leaf in range(len(linkage) + 1)]
    for left, right, *_ in linkage:
        sets.append(sets[int(left)] | sets[int(right)])
    return sets


def p_values(lists, terms, backgrounds):
    """Return lists x terms, each term with its own background. All are sets of genes."""
    counts = [
        (len(genes & term) - 1, len(background), len(term), len(genes & background))
        for genes in lists
        for term, background in zip(terms, backgrounds, strict=True)
    ]
    distinct, index = np.unique(counts, axis=0, return_inverse=True)
    return hypergeom.sf(*distinct.T)[index].reshape(len(lists), len(terms))


def greedy_modules(branches, scores):
    """Return the branches accepted by falling score; a score is None with no significant term."""
    accepted = []
    scored = [i for i, score in enumerate(scores) if score is not None]
    for i in sorted(scored, key=lambda i: (-round(scores[i], 9), len(branches[i]))):
        if not any(branches[i] & other for other in accepted):
            accepted.append(branches[i])
    return accepted


def stability(values, genes, counts):
    """Resample the columns, and count the members among the genes closest to the others' mean."""
    shares = []
    for times in counts:
        drawn = np.repeat(values, times, axis=1)
        z = (drawn - drawn.mean(axis=1, keepdims=True)) / drawn.std(axis=1, keepdims=True)
        centres = (z[[other for other in genes if other != gene]] for gene in range(len(z)))
        r = [np.corrcoef(row, c.mean(axis=0))[0, 1] for row, c in zip(z, centres, strict=True)]
        shares.append(np.isin(genes, np.argsort(r)[-len(genes) :]).mean())
    return np.mean(shares)
