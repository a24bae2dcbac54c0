"""How often separate groups are claimed in clouds that have none, and in studies that do."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Rate
from reportgen.analyses.clusters.forel import forel, profile_squares
from reportgen.parallel import Workers
from reportgen.stats.corrections import ALPHA
from tests.analyses.clusters.made import CLOUDS, Labelled, clusters_of, groups

SIZES = (12, 24, 48, 96)  # taken in turn
NULL_CLOUDS = 39  # a p-value is valid with any number; 200 would take five times as long
GROUPS = ((6, 6), (3, 3, 3, 3), (55, 5))


def run(data: Path, runs: int, workers: Workers) -> Iterator[Rate]:
    for kind, cloud in CLOUDS.items():
        studies = [cloud(_stream(seed), SIZES[seed % len(SIZES)]) for seed in range(runs)]
        default, gaussian, published = np.sum(workers.map(_claims, enumerate(studies)), axis=0)
        check = f"Separate groups in {kind}"
        note = f"{SIZES[0]} to {SIZES[-1]} samples; the Gaussian test alone: {gaussian}"
        yield Rate(check, "default", default, runs, note)
        yield Rate(check, "published FOREL", published, runs, "two clusters or more; no test")
    for sizes in GROUPS:
        studies = [groups(_stream(seed), sizes, nuisance=0.2) for seed in range(runs // 4)]
        claimed = sum(claims[0] for claims in workers.map(_claims, enumerate(studies)))
        check = f"Power: real groups of {', '.join(map(str, sizes))} samples"
        yield Rate(check, "default", claimed, len(studies), "not noise: higher is better")


def _stream(seed: int) -> np.random.Generator:
    return np.random.default_rng([6, seed])


def _claims(numbered: tuple[int, Labelled]) -> tuple[bool, bool, bool]:
    seed, made = numbered
    found = clusters_of(made, seed=seed, null_clouds=NULL_CLOUDS, resamples=10)
    gaussian = found.structure is not None and found.structure.tightness_p_value <= ALPHA
    return found.supported, gaussian, forel(profile_squares(made.values.T, "euclidean")).any()
