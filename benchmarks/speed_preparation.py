"""Time and memory of preparation and of the sample checks, at large sizes."""

import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import Timing
from reportgen.analyses.quality.analysis import assess_quality
from reportgen.prepare.matrix import prepare
from reportgen.readers.expression.scale import settle_scale
from reportgen.spec.expression import ExpressionOptions
from tests.readers.annotation.made import make_study

T = TypeVar("T")
_SHAPES = [
    (100, 7_500, "log2"),
    (20_000, 2_000, "counts"),
    (20_000, 2_000, "linear"),
    (2_000, 20_000, "log2"),
]


def run(data: Path) -> list[Timing]:
    with threadpool_limits(1):
        return [timing for shape in _SHAPES for timing in _stages(*shape)]


def _stages(n_genes: int, n_samples: int, scale: str) -> list[Timing]:
    rng = np.random.default_rng(0)
    values = rng.normal(0, 0.5, (n_genes, n_samples))
    values += rng.normal(7, 2, (n_genes, 1)) + rng.normal(0, 0.3, n_samples)
    if scale != "log2":
        values = np.exp2(values).round(0 if scale == "counts" else 2)
    study = make_study([f"g{i:05}" for i in range(n_genes)], values, scale=scale)
    timings = []

    def measure(task: str, stage: Callable[[], T]) -> T:
        tracemalloc.start()
        start = time.process_time()
        result = stage()
        seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        note = f"{peak / values.size:.1f} bytes a value, beside the stage's input"
        size = f"{n_genes:,} x {n_samples:,} {scale}"
        timings.append(Timing(f"{task}, {size}", seconds, peak_mb=peak / 1e6, note=note))
        return result

    measure("Scale", lambda: settle_scale(values, None, from_array=False, file="", key=""))
    prepared = measure("Preparation", lambda: prepare(study, ExpressionOptions(file=Path("m"))))
    measure("Sample quality", lambda: assess_quality(study, prepared, prepared, rng=rng))
    return timings
