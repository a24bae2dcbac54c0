"""The shapes of a time course's changing genes, by name."""

import numpy as np

from reportgen.arrays import Floats, Ints

_HALF = 0.5  # of a gene's largest change
_CANDIDATES = 30  # for an example


def early_times(n_times: int) -> int:
    """Return how many of the times after the first count as early."""
    return max(1, n_times // 3)


def typical_gene(changes: Floats, rows: Ints) -> int:
    """Return the one among the first of `rows` whose course is most like that of them all."""
    shapes = changes[rows] / (np.linalg.norm(changes[rows], axis=1, keepdims=True) + 1e-300)
    return int(rows[np.argmax(shapes[:_CANDIDATES] @ np.median(shapes, axis=0))])


def name_trajectories(changes: Floats) -> np.ndarray:
    """Name each row of genes x times: changes from the first time, which is left out.

    The names are rules, so each is true of every gene that bears it. A gene rises or falls once it
    is half way to its largest change; early, if that is within the first third of the times. It
    largely returns if it ends below half, and reverses if it later passes half on the other side.
    """
    n_times = changes.shape[1]
    shares = changes / (np.abs(changes).max(axis=1, keepdims=True, initial=0) + 1e-300)
    onset = (np.abs(shares) >= _HALF).argmax(axis=1)
    rises = shares[np.arange(len(shares)), onset] > 0
    shares *= np.where(rises, 1, -1)[:, None]
    first = np.where(rises, "rises", "falls")
    early = onset < early_times(n_times)
    return np.select(
        [shares.min(axis=1, initial=0) <= -_HALF, shares[:, -1] < _HALF, early],
        [
            first + ", then reverses",
            first + np.where(early, " early", " later") + " and largely returns",
            first + " early and stays",
        ],
        first + " later and stays",
    )
