"""A small RNA-seq study, and the other columns that programs and people put beside one."""

import numpy as np
import pandas as pd

from reportgen.readers.study import read_files
from reportgen.spec.expression import ExpressionOptions
from reportgen.spec.samples import SampleOptions

N = 120
SAMPLES = ["ctl_1", "ctl_2", "ctl_3", "trt_1", "trt_2", "trt_3"]
_rng = np.random.default_rng(0)
_means = np.exp(_rng.normal(6, 1.5, (N, 1)) + _rng.normal(0, 0.25, (N, 6)))
GENES = pd.Index([f"gene{row}" for row in range(N)], name="gene")
COUNTS = pd.DataFrame(_rng.poisson(_means * _rng.uniform(0.7, 1.4, 6)), GENES, SAMPLES)
LENGTHS = pd.Series(_rng.integers(400, 9000, N), GENES)
FPKM = (COUNTS.div(LENGTHS, axis=0) / COUNTS.sum() * 1e7).round(3)
LOGS = np.log2(COUNTS + 1).round(3)
RATIOS = pd.DataFrame(_rng.normal(0, 1, (N, 6)).round(3), GENES, SAMPLES)
SHARES = pd.DataFrame(_rng.uniform(0, 1, (N, 6)).round(4), GENES, SAMPLES)
TALLIES = pd.DataFrame(_rng.integers(1, 30, (N, 6)), GENES, SAMPLES)


def headed(frame, pattern):
    return frame.rename(columns=lambda name: pattern.replace("*", name))


def side_by_side(*parts, **columns):
    return pd.concat(parts, axis=1).assign(**columns)


def matrix_of(folder, frame, listed=(), *, index=True, **keys):
    """Write a table, and a sample table of the `listed` names, and return the matrix."""
    frame.to_csv(folder / "m.tsv", sep="\t", index=index)
    tables = [folder / "s.tsv"] if len(listed) else []
    if tables:
        groups = np.arange(len(listed)) % 2
        pd.DataFrame({"sample": listed, "group": groups}).to_csv(tables[0], sep="\t", index=False)
    options = ExpressionOptions(file=folder / "m.tsv", **keys)
    return read_files(options, SampleOptions(file=tables)).matrix


def told(matrix):
    return " ".join(matrix.remarks.notes + matrix.remarks.cautions)
