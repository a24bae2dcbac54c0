"""How often groups, subgroups and sorting by design are claimed on noise, and on real effects."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import Rate
from reportgen.analyses.clusters.forel import forel, profile_squares
from reportgen.analyses.clusters.sample_space import Spaces
from reportgen.analyses.clusters.sorting import sort_by_design
from reportgen.parallel import Workers
from reportgen.stats.corrections import ALPHA
from tests.analyses.clusters.made import (
    CLOUDS,
    Labelled,
    clusters_of,
    groups,
    samples_of,
    two_groups,
    with_factors,
)

SIZES = (12, 24, 48, 96)  # taken in turn
NULL_CLOUDS = 39  # a p-value is valid with any number; 200 would take five times as long
GROUPS = ((6, 6), (3, 3, 3, 3), (55, 5))
SUBGROUP_SIZES = (12, 24, 48, 72)
DESIGNS = {
    "3 against 3": {"arm": np.arange(6) // 3},
    "4 pairs": {"arm": np.arange(8) % 2, "subject": np.arange(8) // 2},
    "2 arms x 3 times x 2": {"arm": np.arange(12) // 6, "time": np.arange(12) % 3},
    "4 against 4 subjects, 3 samples each": {
        "arm": np.arange(24) // 12,
        "subject": np.arange(24) // 3,
    },
}


def run(data: Path, runs: int, workers: Workers) -> Iterator[Rate]:
    for part in (_groups, _subgroups, _designs):
        yield from part(runs, workers)


def _groups(runs: int, workers: Workers) -> Iterator[Rate]:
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


def _subgroups(runs: int, workers: Workers) -> Iterator[Rate]:
    def is_split(kind: str, seed: int) -> bool:
        rng, n = _stream(seed), SUBGROUP_SIZES[seed % len(SUBGROUP_SIZES)]
        made = two_groups(rng, CLOUDS[kind](rng, n), CLOUDS[kind](rng, 24))
        return bool(clusters_of(made, seed=seed, null_clouds=NULL_CLOUDS, resamples=20).splits)

    def is_found(sizes: tuple[int, ...], seed: int) -> bool:
        rng = _stream(seed)
        inner = groups(rng, sizes, nuisance=0.2)
        made = two_groups(rng, inner, groups(rng, (24,), nuisance=0.2))
        found = clusters_of(made, seed=seed, null_clouds=NULL_CLOUDS, resamples=20)
        return adjusted_rand_score(inner.labels, found.subgroup[: sum(sizes)]) > 0.9

    for kind in CLOUDS:
        claimed = sum(workers.map(partial(is_split, kind), range(runs)))
        note = f"{SUBGROUP_SIZES[0]} to {SUBGROUP_SIZES[-1]} samples beside 24"
        yield Rate(f"Subgroups in two groups, each {kind}", "default", claimed, runs, note)
    for sizes in GROUPS:
        found = sum(workers.map(partial(is_found, sizes), range(runs // 4)))
        check = f"Power: subgroups of {', '.join(map(str, sizes))} samples, beside a group of 24"
        yield Rate(check, "default", found, runs // 4, "not noise: higher is better")


def _designs(runs: int, workers: Workers) -> Iterator[Rate]:
    for design in DESIGNS:
        noise, power = (
            sum(workers.map(partial(sorts_by_design, design, effect), range(runs)))
            for effect in (0, 2)
        )
        note = f"with a tenth of the genes changed by 2 SD: {power}"
        yield Rate(f"Samples sort by design: {design}", "default", noise, runs, note)


def sorts_by_design(design: str, effect: float, seed: int) -> bool:
    """Say whether `arm` is claimed, among correlated genes and beside other real effects."""
    rng, columns = _stream(seed), dict(DESIGNS[design])
    subjects, arm = columns.pop("subject", None), columns["arm"]
    values = with_factors(rng, rng.normal(size=(len(arm), 3)) * [0.6, 0.4, 0.2])
    values[: len(values) // 10] += effect * arm
    for codes in (subjects, columns.get("time")):
        if codes is not None:
            values += rng.normal(size=(len(values), len(arm)))[:, codes]
    labels = {name: codes.astype(str) for name, codes in columns.items()}
    samples = samples_of(Labelled(values, subjects=subjects), labels, factors=tuple(labels))
    space = Spaces(values, n_genes=500, most_components=10).of(np.arange(len(arm)))
    sorting = sort_by_design(space.profiles, samples, rng)
    assert sorting
    return bool(sorting.table.set_index("source")["significant"]["arm"])
