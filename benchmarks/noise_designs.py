"""How often each design lists a gene where nothing differs, and what it finds where genes do."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Rate
from benchmarks.studies import sample_study
from reportgen.analyses.comparisons.analysis import Comparison
from reportgen.arrays import Floats
from reportgen.parallel import Workers, random_stream
from reportgen.samples import Samples
from reportgen.study import Prepared
from tests.analyses.comparisons import made
from tests.analyses.comparisons.made import BETWEEN, TWO_GROUPS, crossed, experiment
from tests.made import make_prepared

_SEED = 2015
_GENES = 4_000
_CHANGED = 200
_EFFECT = 1.5  # log2, up or down
_POWER_RUNS = 10

# Gives genes x so many independent samples.
Source = Callable[[np.random.Generator, int], Floats]


@dataclass(frozen=True)
class Case:
    samples: Samples
    keys: dict = field(default_factory=lambda: TWO_GROUPS)
    effect: str = "group == 'b'"  # the samples in which the changed genes differ
    nuisance: str = ""  # the samples in which all genes do
    depths: tuple[float, ...] = ()  # of libraries, for counts


def _cases() -> dict[str, Case]:
    def groups(n: int, **more: object) -> Samples:
        return experiment(group=[*"a" * n, *"b" * n], **more)

    def people(labels: str) -> dict:
        return {"person": [*labels], "subject": "person"}

    factorial = experiment(**crossed(3, group="ab", cell="xy"), factors=("group", "cell"))
    course = experiment(**crossed(2, group="ab", hour=[0, 2, 6, 24]), factors=("group",))
    curve = experiment(**crossed(1, group="ab", hour=range(10)), factors=("group",))
    visits = experiment(
        **crossed(1, group="ab", n=range(4), cell="xy"), **people("ppqqrrssttuuvvww")
    )
    batches = groups(10, run=[*"p" * 8, *"qqpp", *"q" * 8], batches=("run",))
    late, in_y = "group == 'b' and hour > 4", "cell == 'y'"
    return {
        "3 against 3": Case(groups(3)),
        "batches split 80 to 20": Case(batches, nuisance="run == 'q'"),
        "crossed factor": Case(factorial, nuisance=in_y),
        "4 against 4, three replicates each": Case(
            groups(12, **people("".join(sorted("pqrstuvw" * 3))))
        ),
        "2 pairs among 15 against 15": Case(groups(15, **people("abcdefghijklmnoabpqrstuvwxyzAB"))),
        "6 pairs and 2 alone": Case(groups(7, **people("abcdefgabcdefh"))),
        "between subjects seen twice": Case(
            visits, {"formula": "~ group * cell", "contrast": "groupb"}
        ),
        "interaction": Case(factorial, TWO_GROUPS | BETWEEN, f"group == 'b' and {in_y}", in_y),
        "time course": Case(course, {"time": "hour"}, "hour > 4"),
        "two courses": Case(course, TWO_GROUPS | {"time": "hour"}, late, "hour > 1"),
        "two curves": Case(curve, TWO_GROUPS | {"time": "hour"}, late),
        "one library at a fiftieth": Case(groups(4), depths=(1,) * 7 + (0.02,)),
        "one group at a fiftieth": Case(groups(4), depths=(1,) * 4 + (0.02,) * 4),
    }


def run(data: Path, runs: int, workers: Workers) -> Iterator[Rate]:
    study = sample_study()
    arrays = study.prepared.values[:: len(study.prepared.values) // _GENES][:_GENES]
    arrays = arrays[:, study.study.samples.table["lineage"] == "B"]
    sources: dict[str, Source] = {
        "normal noise": lambda rng, n: made.noise(rng, n, _GENES),
        "B-lineage arrays": lambda rng, n: rng.permutation(arrays, axis=1)[:, :n],
    }
    for name, case in _cases().items():
        for origin, source in sources.items():
            check = f"Genes: {name}, {origin}"
            yield _rate(check, partial(_compare, case, source), runs, workers)
    for shallower in (0, 1):
        check = f"Genes of one group only: 3 against 3, detection limits {shallower} log2 apart"
        yield _rate(check, partial(_with_unseen, shallower), runs, workers)
    yield from _lookalikes(study.prepared.values, study.study.samples.table["lineage"] == "T", runs)


def _rate(
    check: str,
    trial: Callable[[np.random.Generator, bool], Comparison],
    runs: int,
    workers: Workers,
) -> Rate:
    def listed(index: int) -> tuple[set[int], bool]:
        comparison = trial(random_stream(_SEED + index, check), index >= runs)
        return made.listed_in(comparison), comparison.differential.handful

    results = list(workers.map(listed, range(runs + _POWER_RUNS)))
    false = [handful for genes, handful in results[:runs] if genes]
    found = np.array([gene < _CHANGED for genes, _ in results[runs:] for gene in genes], bool)
    note = (
        f"{sum(false)} of these say that chance may be the cause. With {_CHANGED} genes changed, "
        f"{found.sum() / _CHANGED / _POWER_RUNS:.0%} are found and "
        f"{(~found).sum() / max(len(found), 1):.1%} of the list is false"
    )
    return Rate(check, "default", len(false), runs, note)


def _compare(case: Case, source: Source, rng: np.random.Generator, changed: bool) -> Comparison:
    table, subjects = case.samples.table, case.samples.subjects
    values, shared = np.hsplit(source(rng, 2 * len(table)), 2)
    if subjects is not None:
        means, share = shared.mean(axis=1, keepdims=True), rng.beta(2, 2, (_GENES, 1))
        shared = (shared - means)[:, pd.factorize(subjects)[0]]
        values = means + np.sqrt(1 - share) * (values - means) + np.sqrt(share) * shared
    if case.nuisance:
        values = values + rng.normal(0, 1, (_GENES, 1)) * table.eval(case.nuisance).to_numpy()
    if changed:
        signs = rng.choice([-_EFFECT, _EFFECT], (_CHANGED, 1))
        values[:_CHANGED] += signs * table.eval(case.effect).to_numpy()
    if not case.depths:
        return made.run(values, case.samples, **case.keys)
    prepared = made.from_counts(made.draw_counts(rng, values, case.depths), case.samples)
    comparison = made.run(prepared, case.samples, **case.keys)
    rows = prepared.genes["annotation_row"].to_numpy()  # before the filter
    return replace(comparison, lists={side: rows[at] for side, at in comparison.lists.items()})


def _with_unseen(shallower: float, rng: np.random.Generator, changed: bool) -> Comparison:
    values, is_case = made.noise(rng, 6, _GENES), np.arange(6) > 2
    values[: _CHANGED * changed, ~is_case] -= 10
    values[values + rng.logistic(0, 0.5, values.shape) < 6 + shallower * is_case] = np.nan
    values[np.isnan(values).all(axis=1)] = 6
    prepared: Prepared = replace(make_prepared(values), missing_is_unseen=True)
    comparison = made.run(prepared, experiment(group=[*"aaabbb"]), **TWO_GROUPS)
    alone = (comparison.statistics["only_in"] != "").to_numpy()
    return replace(comparison, lists={side: at[alone[at]] for side, at in comparison.lists.items()})


def _lookalikes(values: Floats, is_t: pd.Series, runs: int) -> Iterator[Rate]:
    """Name samples among shuffled labels, among true ones, and with one label wrong."""
    for size in (4, 10):
        rng, counts = random_stream(_SEED, f"lookalikes {size}"), np.zeros(3, int)
        samples = experiment(group=[*"a" * size, *"b" * size])
        for _ in range(runs):
            b, t = (rng.permutation(np.flatnonzero(side)) for side in (~is_t, is_t))
            draws = (
                rng.permutation(len(is_t))[: 2 * size],
                [*b[:size], *t[:size]],
                [*b[: size + 1], *t[: size - 1]],
            )
            shuffled, true, wrong = (
                made.run(values[:, columns], samples, **TWO_GROUPS).differential.lookalikes
                for columns in draws
            )
            counts += bool(shuffled), bool(true), wrong == (samples.names[size],)
        note = f"T against B: {counts[1]} with true labels; one wrong label is named in {counts[2]}"
        check = f"Samples like the other group: {size} against {size}, shuffled"
        yield Rate(check, "default", counts[0], runs, note)
