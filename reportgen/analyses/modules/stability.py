"""How firmly a module keeps its genes when the samples are resampled."""

from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.parallel import SERIAL, Workers

RESAMPLES = 100
_FEWEST_DISTINCT = 3  # samples in a resample: any two correlate perfectly
_MORE_RIVALS = 100


def draw_resamples(n_samples: int, rng: np.random.Generator) -> Floats:
    """Return resamples x samples: each sample's share of a bootstrap resample."""
    counts = np.empty((0, n_samples))
    while len(counts) < RESAMPLES:
        drawn = rng.multinomial(n_samples, np.full(n_samples, 1 / n_samples), RESAMPLES)
        counts = np.vstack([counts, drawn[np.count_nonzero(drawn, axis=1) >= _FEWEST_DISTINCT]])
    return (counts[:RESAMPLES] / n_samples).astype(np.float32)


def stabilities(
    profiles: Floats,
    groups: Sequence[Ints],
    to_centres: Floats,
    resamples: Floats,
    workers: Workers = SERIAL,
) -> Floats:
    """Return the mean share of each group's k genes that stay among the k closest to its centre.

    In each resample the centre is found anew, and a member is compared with the centre of the
    others. Its rivals are the k + 100 outsiders that come closest in the whole study, by
    `to_centres`: groups x genes.
    """

    def stability(index: int) -> float:
        genes, closeness = groups[index], to_centres[index].copy()
        closeness[genes] = -np.inf
        n_rivals = min(len(genes) + _MORE_RIVALS, len(profiles) - len(genes))
        rivals = np.argpartition(-closeness, n_rivals)[:n_rivals]
        return _share_kept(profiles[genes], profiles[np.sort(rivals)], resamples)

    return np.array(workers.map(stability, range(len(groups))))


def _share_kept(members: Floats, rivals: Floats, weights: Floats) -> float:
    k = len(members)
    # A member that points the other way, as the measure `absolute` allows, belongs all the same.
    rows = np.vstack([members * np.where(members @ members[0] < 0, -1, 1)[:, None], rivals])
    rows = rows.astype(weights.dtype)
    means = weights @ rows.T
    variances = weights @ np.square(rows).T - np.square(means)
    inverse = 1 / np.sqrt(np.where(variances > 1e-9, variances, np.inf))
    totals = inverse[:, :k] @ rows[:k] - np.vecdot(inverse[:, :k], means[:, :k])[:, None]
    products = (weights * totals) @ rows.T * inverse
    squares = np.vecdot(weights * totals, totals)[:, None]
    own = np.zeros_like(products)
    own[:, :k] = inverse[:, :k] > 0
    r = (products - own) / np.sqrt(np.maximum(squares - own * (2 * products - 1), 1e-9))
    cut = np.partition(r, -k, axis=1)[:, -k, None]
    above, tied = r > cut, r == cut
    places_left = k - above.sum(axis=1)
    kept = above[:, :k].sum(axis=1) + places_left * tied[:, :k].sum(axis=1) / tied.sum(axis=1)
    return float(kept.mean() / k)
