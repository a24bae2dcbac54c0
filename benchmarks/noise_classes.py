"""How often comparisons, terms and links between terms are reported on noise."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Rate
from benchmarks.studies import annotation_of, sample_study
from reportgen.analyses.classes.analysis import find_classes
from reportgen.analyses.comparisons.analysis import Comparison, compare
from reportgen.parallel import Workers
from reportgen.plan import Plan
from reportgen.samples import Samples
from reportgen.spec.classes import ClassOptions
from tests.analyses.classes import made

_SEED = 2006

# Each gives the sample table and the comparison's keys, with the labels in a random order.
Shuffle = Callable[[Samples, np.random.Generator], tuple[Samples, dict]]


def _shuffled(column: str, **keys: object) -> Shuffle:
    def shuffle(samples: Samples, rng: np.random.Generator) -> tuple[Samples, dict]:
        table = samples.table
        labels = table[column].take(rng.permutation(len(table))).set_axis(table.index)
        return replace(samples, table=table.assign(**{column: labels})), {"variable": column} | keys

    return shuffle


def _drawn(size: int, *, paired: bool) -> Shuffle:
    def shuffle(samples: Samples, rng: np.random.Generator) -> tuple[Samples, dict]:
        places = rng.permutation(len(samples.table))
        groups = pd.Categorical.from_codes(np.where(places < 2 * size, places % 2, -1), ["a", "b"])
        table = samples.table.assign(group=groups)
        subjects = pd.Series(places // 2, table.index, name="pair") if paired else None
        return replace(samples, table=table, subjects=subjects), made.TWO_GROUPS

    return shuffle


_SHUFFLES = {
    "33 against 95": _shuffled("lineage", case="T", control="B"),
    "3 against 3": _drawn(3, paired=False),
    "5 against 74": _shuffled("fusion", case="E2A/PBX1", control="none"),
    "10 pairs": _drawn(10, paired=True),
    "slope": _shuffled("age"),
    "8 groups of 1 to 36": _shuffled("stage"),
}


def run(data: Path, runs: int, workers: Workers) -> list[Rate]:
    study = sample_study()
    return [*_on_the_sample_study(study, runs, workers), *_independent_terms(runs, workers)]


def _streams(runs: int) -> list[np.random.Generator]:
    return np.random.default_rng(_SEED).spawn(runs)


def _on_the_sample_study(study: Plan, runs: int, workers: Workers) -> list[Rate]:
    prepared, (annotation, terms) = study.prepared, annotation_of(study)

    def reported(comparison: Comparison) -> dict[str, bool]:
        found = find_classes(comparison, prepared, annotation, terms, ClassOptions())
        flags = {"a class": bool(len(found.classes))}
        if comparison.differential:
            flags["a listed gene"] = any(map(len, comparison.lists.values()))
            flags["a changed term"] = bool(found.terms.count("changed"))
        return flags

    def with_labels(shuffle: Shuffle) -> Callable[[np.random.Generator], Comparison]:
        def draw(rng: np.random.Generator) -> Comparison:
            samples, keys = shuffle(study.study.samples, rng)
            return compare(made.plan(samples, **keys), prepared)

        return draw

    def random_lists(rng: np.random.Generator) -> Comparison:
        return made.listed(prepared, *rng.choice(len(prepared.genes), (2, 200), replace=False))

    draws = {f"labels shuffled, {name}": with_labels(way) for name, way in _SHUFFLES.items()}
    rates = []
    for name, draw in (draws | {"two random lists of 200 genes": random_lists}).items():
        flags = pd.DataFrame(
            workers.map(lambda rng, draw=draw: reported(draw(rng)), _streams(runs))
        )
        rates += [
            Rate(f"{name}: {what}", "default", int(n), runs) for what, n in flags.sum().items()
        ]
    return rates


def _independent_terms(runs: int, workers: Workers) -> list[Rate]:
    """Ten terms rise in one group; the genes of each move together, but apart from the others'."""

    def joined(rng: np.random.Generator, n_samples: int, method: str) -> bool:
        prepared, annotation = made.planted_study(rng, n_samples, range(10), n_genes=1000)
        comparison = compare(made.plan(made.two_groups(n_samples), **made.TWO_GROUPS), prepared)
        found = made.classes_of(comparison, prepared, annotation, method=method)
        return bool((found.members["link"] == "co-expressed").any())

    return [
        Rate(
            f"ten independent terms, {n} samples: a link by co-expression",
            method,
            sum(workers.map(lambda rng, n=n, m=method: joined(rng, n, m), _streams(runs))),
            runs,
        )
        for n in (6, 12, 128)
        for method in ("default", "published")
    ]
