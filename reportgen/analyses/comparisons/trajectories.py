"""The shapes of a time course's changing genes, by name."""

import numpy as np

from reportgen.arrays import Floats

_HALF = 0.5  # of a gene's largest change


def name_trajectories(changes: Floats) -> np.ndarray:
    """Name each row of genes x times: changes from the first time, which is left out.

    The names are rules, so each is true of every gene that bears it. A gene rises or falls once it
    is half way to its largest change; early, if that is within the first third of the times. It
    returns if it ends below half, and reverses if it later passes half on the other side.
    """
    n_times = changes.shape[1]
    shares = changes / (np.abs(changes).max(axis=1, keepdims=True, initial=0) + 1e-300)
    onset = (np.abs(shares) >= _HALF).argmax(axis=1)
    rises = shares[np.arange(len(shares)), onset] > 0
    shares *= np.where(rises, 1, -1)[:, None]
    first = np.where(rises, "rises", "falls")
    early = onset < max(1, n_times // 3)
    return np.select(
        [shares.min(axis=1, initial=0) <= -_HALF, shares[:, -1] < _HALF, early],
        [
            first + ", then reverses",
            first + np.where(early, " early", " later") + " and returns",
            first + " early and stays",
        ],
        first + " later and stays",
    )
