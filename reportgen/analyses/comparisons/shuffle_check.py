"""A check on models in which a few observations carry the test, as in 3 samples against 100.

There the t and F tests lean wholly on normal errors, and real genes have outliers: with labels
shuffled, most such comparisons report some gene.
"""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Floats
from reportgen.parallel import blocks
from reportgen.stats.linear_model import Model
from reportgen.stats.moderation import Moderated
from reportgen.stats.rows import sums_of_squares

SHUFFLES = 199
_LEAST_OBSERVATIONS = 20  # with fewer, a group of one could never reach p = 0.05
_LEVERAGE = 4  # times the mean: that of a group a quarter the size of the other
_BEST_GENES = 10
_COLUMNS_AT_ONCE = 200
_ROUNDING = 1e-4  # a shuffle that gives the same groups must count as a tie


def rests_on_few(model: Model) -> bool:
    leverage = np.square(model.tested_basis).sum(axis=1)
    enough = model.n_blocks == 1 and len(leverage) >= _LEAST_OBSERVATIONS
    return enough and bool(leverage.max() > _LEVERAGE * leverage.mean())


def shuffled_p(
    values: Floats, model: Model, moderated: Moderated, rng: np.random.Generator
) -> float:
    """Return the share of label orders whose ten best genes have as large a sum of moderated F.

    `values` is genes x observations, with none missing.
    """
    free = model.without_nuisance(values).astype(np.float32)
    total = sums_of_squares(free)
    prior = (min(moderated.prior_df, 1e6) * moderated.prior_variance).astype(np.float32)
    n_best = min(_BEST_GENES, len(free))
    orders = [model.tested, *(rng.permutation(model.tested) for _ in range(SHUFFLES))]
    sums = []
    for block in blocks(len(orders), max(1, _COLUMNS_AT_ONCE // model.tested.shape[1])):
        bases = [replace(model, tested=tested).tested_basis for tested in orders[block]]
        effects = np.square(np.hstack(bases, dtype=np.float32).T @ free.T)
        for part in np.split(effects, np.cumsum([basis.shape[1] for basis in bases])[:-1]):
            explained = part.sum(axis=0)
            f = np.nan_to_num(explained / (np.maximum(total - explained, 0) + prior))
            sums.append(np.partition(f, -n_best)[-n_best:].sum(dtype=float))
    return float(np.mean(np.array(sums) >= sums[0] * (1 - _ROUNDING)))
