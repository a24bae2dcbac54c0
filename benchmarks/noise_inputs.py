"""How often the columns of a real study are misjudged, when no heading or sample table helps."""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Rate
from reportgen.errors import InputError
from reportgen.parallel import Workers
from reportgen.readers.study import read_files
from reportgen.spec.expression import ExpressionOptions
from reportgen.spec.samples import SampleOptions

_STUDIES = (
    "airway/counts.csv.gz",
    "experiments/fission/counts.csv.gz",
    "experiments/mammary/counts.txt.gz",
    "experiments/ubilength/proteinGroups.txt.gz",
    "hulver-gse474/expression.tsv.gz",
    "labelled-studies/su.tsv.gz",
    "labelled-studies/sorlie.tsv.gz",
    "two-groups/GSE781/x.tsv.gz",
    "yeast-spellman/combined.txt.gz",
)
_WORDS = [a + b + c for a in "hjkl" for b in "aeiou" for c in ("ma", "no", "ri")]


def run(data: Path, runs: int, workers: Workers) -> list[Rate]:
    """Draw 4 to 12 samples and 100 to 3,000 genes, add three other columns, and name all alike."""
    studies = [_read(data / name) for name in _STUDIES]
    rng = np.random.default_rng(0)
    wrong: Counter[str] = Counter()
    tried: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "m.tsv"
        for index in range(runs):
            study = studies[index % len(studies)]
            frame = study.sample(min(int(100 * 30 ** rng.random()), len(study)), random_state=rng)
            frame = frame.sample(min(rng.integers(4, 13), frame.shape[1]), axis=1, random_state=rng)
            others = _other_columns(frame, rng)
            kinds = rng.choice(list(others), 3, replace=False).tolist()
            table = pd.concat([frame, *(pd.Series(others[k], frame.index) for k in kinds)], axis=1)
            table.columns = rng.choice(_WORDS, table.shape[1], replace=False)
            table.to_csv(path, sep="\t", index_label="gene")
            try:
                found = set(_read(path).columns)
            except InputError:
                found = set()
            samples, added = table.columns[:-3], table.columns[-3:]
            tried.update({"A sample is left out": len(samples)})
            wrong.update({"A sample is left out": len(set(samples) - found)})
            for kind, name in zip(kinds, added, strict=True):
                tried[f"{kind} become a sample"] += 1
                wrong[f"{kind} become a sample"] += name in found
    return [Rate(check, "default", wrong[check], tried[check]) for check in sorted(tried)]


def _read(path: Path) -> pd.DataFrame:
    matrix = read_files(ExpressionOptions(file=path), SampleOptions()).matrix
    ids = [f"g{row}" for row in range(len(matrix.row_ids))]
    return pd.DataFrame(matrix.values, ids, matrix.sample_names)


def _other_columns(frame: pd.DataFrame, rng: np.random.Generator) -> dict[str, np.ndarray]:
    n, half = len(frame), frame.iloc[:, : frame.shape[1] // 2]
    return {
        "Identifiers": rng.permutation(10**5)[:n] + 1,
        "Lengths": np.exp(rng.normal(7.6, 0.9, n)).round(),
        "Positions": rng.integers(1, 2 * 10**8, n),
        "Means": half.mean(axis=1).round(3).to_numpy(),
        "Standard deviations": half.std(axis=1).round(3).to_numpy(),
        "P-values": (rng.random(n) ** 2).round(6),
    }
