"""How often the clinical tests report something on noise."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Rate
from reportgen.analyses.clinic.analysis import associate
from reportgen.parallel import Workers
from reportgen.prepare.adjustment import nuisance_basis
from reportgen.samples import Samples, Survival
from reportgen.stats.components import most_variable, principal_components

Case = Callable[[np.random.Generator], tuple[pd.DataFrame, Samples]]
_SEED = 6


def run(data: Path, runs: int, workers: Workers) -> list[Rate]:
    cases = {"leukaemia study, clinical rows shuffled": _leukaemia(data), **CASES}
    rates = [
        Rate(f"Clinic: {name}", "default", count_reports(case, runs, workers), runs)
        for name, case in cases.items()
    ]
    ignored = partial(_repeated, declared=False)
    check = "Clinic: repeated subjects"
    rates.append(Rate(check, "samples as units", count_reports(ignored, runs, workers), runs))
    return rates


def count_reports(case: Case, runs: int, workers: Workers) -> int:
    """Return in how many runs any association is significant."""

    def reports(number: int) -> bool:
        rng = np.random.default_rng([_SEED, number])
        return len(associate(*case(rng), rng=rng).significant()) > 0

    return sum(workers.map(reports, range(runs)))


def _leukaemia(data: Path) -> Case:
    folder = data / "all-leukaemia"
    matrix = pd.read_csv(folder / "expression.tsv.gz", sep="\t", index_col=0).to_numpy()
    scores = principal_components(matrix[most_variable(matrix, 500)], 2).scores
    targets = _targets(scores[:, 0], scores[:, 1])
    table = pd.read_csv(folder / "clinical.tsv", sep="\t", dtype=str)
    table = (
        table.loc[:, table.nunique().between(2, 15)]
        .astype("category")
        .assign(age=table["age"].astype(float))
    )

    def shuffled(rng: np.random.Generator) -> tuple[pd.DataFrame, Samples]:
        rows = table.iloc[rng.permutation(len(table))].reset_index(drop=True)
        return targets, Samples(rows, tuple(rows))

    return shuffled


def _targets(position: np.ndarray, other: np.ndarray) -> pd.DataFrame:
    """Return a position, and two large clusters beside a small one."""
    labels = np.where(other >= np.quantile(other, 0.9), 2, position > np.median(position))
    return pd.DataFrame({"clusters": pd.Categorical(labels), "position": position})


def _clinic(rng: np.random.Generator, n: int) -> Samples:
    """Return variables of every awkward kind, and survival, all unrelated to anything."""
    table = pd.DataFrame(
        {
            "age": np.round(rng.normal(60, 10, n)),
            "marker": np.where(rng.random(n) < 0.2, np.nan, rng.lognormal(0, 2, n)),
            "mostly zero": rng.poisson(0.15, n).astype(float),
            "sex": pd.Categorical(rng.integers(2, size=n)),
            "rare levels": pd.Categorical(rng.geometric(0.55, n)),
            "stage": pd.Categorical(rng.integers(4, size=n), ordered=True),
        }
    )
    time, event = np.ceil(rng.exponential(20, n)), 1.0 * (rng.random(n) < 0.6)
    return Samples(table, tuple(table), survival=Survival("months", "dead", time, event, ("age",)))


def _independent(rng: np.random.Generator, n: int) -> tuple[pd.DataFrame, Samples]:
    return _targets(*rng.normal(size=(2, n))), _clinic(rng, n)


def _modules(rng: np.random.Generator, n: int) -> tuple[pd.DataFrame, Samples]:
    return pd.DataFrame(rng.standard_t(3, (n, 30))).add_prefix("M"), _clinic(rng, n)


def _repeated(rng: np.random.Generator, declared: bool = True) -> tuple[pd.DataFrame, Samples]:
    """Return 40 subjects of one to four similar samples, and one clinical row for each subject."""
    subjects = np.repeat(np.arange(40), rng.integers(1, 5, 40))
    own = _clinic(rng, 40)
    assert own.survival
    time, event = own.survival.time[subjects], own.survival.event[subjects]
    samples = replace(
        own,
        table=own.table.iloc[subjects].reset_index(drop=True),
        subjects=pd.Series(subjects, name="patient") if declared else None,
        survival=replace(own.survival, time=time, event=event),
    )
    values = rng.normal(size=(2, 40))[:, subjects] + rng.normal(0, 0.4, (2, len(subjects)))
    return _targets(*values), samples


def _within(rng: np.random.Generator) -> tuple[pd.DataFrame, Samples]:
    """Return the same subjects with a clinical row for each sample."""
    targets, samples = _repeated(rng)
    return targets, replace(_clinic(rng, len(targets)), subjects=samples.subjects)


def _drifting(rng: np.random.Generator) -> tuple[pd.DataFrame, Samples]:
    """Return 20 subjects at 6 visits, over which targets and variables drift slowly."""
    likeness = 0.8 ** np.abs(np.arange(6) - np.arange(6)[:, None])
    walks = (rng.normal(size=(6, 20, 6)) @ np.linalg.cholesky(likeness).T).reshape(6, -1)
    table = pd.DataFrame(walks[2:].T).add_prefix("marker ").assign(visit=np.arange(120.0) % 6)
    subjects = pd.Series(np.arange(120) // 6, name="patient")
    return _targets(*walks[:2]), Samples(table, tuple(table), subjects)


def _adjusted(rng: np.random.Generator) -> tuple[pd.DataFrame, Samples]:
    """Return batches of two samples, one of each arm, taken out of the targets."""
    table = pd.DataFrame({"batch": np.arange(40) // 2, "arm": np.arange(40) % 2}).astype("category")
    samples = Samples(table, tuple(table), adjust_for=("batch",))
    values, basis = rng.normal(size=(2, 40)), nuisance_basis(samples)
    return _targets(*(values - values @ basis @ basis.T)), samples


CASES: dict[str, Case] = {
    "12 samples": partial(_independent, n=12),
    "24 samples": partial(_independent, n=24),
    "100 samples": partial(_independent, n=100),
    "30 modules, 12 samples": partial(_modules, n=12),
    "30 modules, 24 samples": partial(_modules, n=24),
    "30 modules, 100 samples": partial(_modules, n=100),
    "repeated subjects": _repeated,
    "variables that vary within subjects": _within,
    "values that drift within subjects": _drifting,
    "small batches taken out": _adjusted,
}
