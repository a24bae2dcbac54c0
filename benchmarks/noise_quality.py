"""How often the checks of samples flag one in a sound study, and how often they find a bad one."""

from pathlib import Path

import numpy as np

from benchmarks.harness import Rate
from reportgen.analyses.quality.distances import compare_samples, find_neighbours
from reportgen.analyses.quality.neighbours import find_duplicates, find_outliers
from reportgen.parallel import Workers

_SEED = 6


def run(data: Path, runs: int, workers: Workers) -> list[Rate]:
    sound = workers.map(lambda number: _flagged(number, extra_noise=0), range(runs))
    failed = workers.map(lambda number: _flagged(number, extra_noise=3), range(runs))
    note = f"a sample with three times the noise added is named in {sum(0 in f for f in failed)}"
    return [
        Rate(
            "Outliers or duplicates in a sound study", "default", sum(map(bool, sound)), runs, note
        )
    ]


def _flagged(number: int, *, extra_noise: float) -> set[int]:
    """Screen a study of random size, with groups of unequal size and spread, and perhaps pairs."""
    rng = np.random.default_rng([_SEED, number])
    n_genes, n_groups = rng.choice([50, 300, 2_000]), rng.integers(2, 5)
    groups = np.repeat(np.arange(n_groups), rng.choice([2, 3, 4, 8, 24], n_groups))
    values = rng.normal(size=(n_genes, n_groups))[:, groups] * rng.uniform(0, 3)
    spreads = rng.uniform(0.6, 1.4, n_groups)[groups]
    values += rng.normal(size=values.shape) * spreads
    if rng.random() < 0.25:
        groups = np.repeat(groups, 2)
        values = np.repeat(values, 2, axis=1) + rng.normal(0, 0.3, (n_genes, len(groups)))
    values[:, 0] += extra_noise * spreads[0] * rng.normal(size=n_genes)
    values *= rng.uniform(0.2, 1, (n_genes, 1))
    alone = np.arange(len(groups))
    near = find_neighbours(values, alone)
    between = compare_samples(values, alone)[1][np.triu_indices(len(alone), 1)]
    outliers = find_outliers(near, between, subjects=alone, groups=groups, n_genes=n_genes)
    return {*outliers, *find_duplicates(near, between, subjects=alone, n_genes=n_genes).ravel()}
