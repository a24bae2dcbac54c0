"""Reading a matrix, beside `pandas.read_csv`."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.harness import Timing, best_time
from reportgen.readers.study import read_files
from reportgen.spec.expression import ExpressionOptions
from reportgen.spec.samples import SampleOptions


def run(data: Path) -> list[Timing]:
    before = pa.cpu_count()
    pa.set_cpu_count(os.cpu_count() or 1)  # as a build does
    try:
        with tempfile.TemporaryDirectory() as folder:
            paths = {
                "tcga-gbm (60,483 x 174, gzip)": data / "tcga-gbm" / "counts.tsv.gz",
                "leukaemia (12,625 x 128, gzip)": data / "all-leukaemia" / "expression.tsv.gz",
                "20,000 x 1,000 logs": _write_logs(Path(folder) / "logs.tsv", 20_000, 1_000),
            }
            return [_beside_pandas(name, path) for name, path in paths.items()]
    finally:
        pa.set_cpu_count(before)


def _beside_pandas(name: str, path: Path) -> Timing:
    return Timing(
        task=f"Read {name}",
        seconds=best_time(lambda: read_files(ExpressionOptions(file=path), SampleOptions()), 5),
        peer="pandas.read_csv",
        peer_seconds=best_time(lambda: pd.read_csv(path, sep="\t", index_col=0), 5),
        note=f"{pa.cpu_count()} threads; pandas uses one",
    )


def _write_logs(path: Path, n_genes: int, n_samples: int) -> Path:
    values = np.random.default_rng(0).normal(8, 2, (n_samples, n_genes)).round(4)
    columns = {f"S{i}": column for i, column in enumerate(values)}
    table = pa.table({"gene": [f"g{i}" for i in range(n_genes)], **columns})
    csv.write_csv(table, path, csv.WriteOptions(delimiter="\t"))
    return path
