"""Genes listed on real studies with no effect when one group is shifted, and power beside it."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Rate
from reportgen.analyses.comparisons.analysis import compare
from reportgen.analyses.comparisons.design import plan_comparison
from reportgen.arrays import Bools, Floats
from reportgen.errors import InputError
from reportgen.parallel import Workers
from reportgen.spec.comparison import ComparisonOptions
from tests.made import make_samples
from tests.prepare.made import prepared

_SEED = 14
_GENES = 6_000
_RAISED_BY = 1.5  # log2 units
_COMPARISON = ComparisonOptions(name="b", variable="group", case="b", control="a")


def run(data: Path, runs: int, workers: Workers) -> list[Rate]:
    studies = _like_samples(data)

    def rate(shift: float, raised: float, normalise: str) -> Rate:
        def one(number: int) -> tuple[float, float, float]:
            rng = np.random.default_rng([_SEED, number])
            study, size = studies[number % len(studies)], (3, 5)[number // len(studies) % 2]
            rows = rng.choice(len(study), _GENES, replace=False)
            values = study[np.ix_(rows, rng.choice(study.shape[1], 2 * size, replace=False))]
            is_raised = np.arange(_GENES) < raised * _GENES
            values[:, size:] += shift + _RAISED_BY * is_raised[:, None]
            return _score(values, is_raised, normalise)

        false, found, asked = np.transpose(workers.map(one, range(runs)))
        note = f"{false.mean():.1f} false genes a run; {asked.sum():.0f} questions"
        note += f"; {found.mean():.0%} of the raised genes found" if raised else ""
        check = f"One group shifted by {shift}, {raised:.0%} of the genes raised"
        return Rate(check, f"normalise = {normalise}", np.count_nonzero(false), runs, note)

    rates = [rate(*case, "auto") for case in product((0, 0.3, 0.6, 1), (0, 0.05, 0.3))]
    return [*rates, rate(0.6, 0, "none"), rate(0.6, 0.3, "median")]


def _like_samples(data: Path) -> list[Floats]:
    """Return the samples of one kind from five groups of three array studies."""

    def read(path: Path) -> pd.DataFrame:
        return pd.read_csv(path, sep="\t", index_col=0)

    leukaemia = read(data / "all-leukaemia/expression.tsv.gz")
    clinic = read(data / "all-leukaemia/clinical.tsv")
    alike = clinic["BT"].str.startswith("B") & (clinic["mol.biol"] == "NEG")
    studies = [leukaemia.to_numpy()[:, alike]]
    for name in ("GSE1145", "GSE14924_CD4"):
        values, table = (read(data / "two-groups" / name / file) for file in ("x.tsv.gz", "s.tsv"))
        studies += [values[rows.index].to_numpy() for _, rows in table.groupby("group")]
    return studies


def _score(values: Floats, is_raised: Bools, normalise: str) -> tuple[float, float, float]:
    """Return the number of false genes, the share of raised ones found, and 1 for a question."""
    groups = np.repeat(["a", "b"], values.shape[1] // 2)
    try:
        matrix = prepared(values, groups=groups, normalise=normalise)
    except InputError:
        return 0, 0, 1
    lists = compare(plan_comparison(_COMPARISON, 0, make_samples(group=groups)), matrix).lists
    found = np.count_nonzero(is_raised[lists["up"]])
    return len(lists["up"]) + len(lists["down"]) - found, found / max(is_raised.sum(), 1), 0
