"""The time that comparisons and classes take."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import Timing, best_time, r_seconds
from benchmarks.studies import annotation_of, sample_study
from reportgen.analyses.classes.analysis import find_classes
from reportgen.analyses.comparisons.analysis import compare
from reportgen.analyses.comparisons.design import Design
from reportgen.plan import Plan
from tests.analyses.classes import funcluster, made
from tests.made import load, make_annotation, make_prepared

_FUNCLUSTER_SECONDS = 80.0
_LIMMA = """
suppressMessages(library(limma))
setwd(commandArgs(TRUE)[1])
group <- scan("group.txt", quiet = TRUE)
y <- matrix(readBin("values.bin", "double", 1e8), ncol = length(group), byrow = TRUE)
design <- cbind(1, group)
test <- function() topTable(eBayes(lmFit(y, design), trend = TRUE), 2, Inf)
cat(min(replicate(3, system.time(test())[["elapsed"]])))
"""


def run(data: Path) -> list[Timing]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        demo = sample_study()
        timings = [Timing("Comparisons and classes, sample study", _stage_time(demo))]
        timings += _beside_limma(demo, folder)
        for settings, label in (
            (funcluster.PUBLISHED, "published settings"),
            (funcluster.ANNOTATION_OF_2006, "defaults"),
        ):
            study = load(funcluster.write_study(data, "insulin", folder, settings))
            note = "FunCluster's time was measured once, in R 4.2, and is not rerun here"
            task = f"Classes, insulin data, {label}"
            timings.append(
                Timing(task, _stage_time(study), "FunCluster 1.02", _FUNCLUSTER_SECONDS, note=note)
            )
    return timings + _many_terms()


def _stage_time(study: Plan) -> float:
    prepared, (annotation, terms) = study.prepared, annotation_of(study)
    return best_time(
        lambda: [
            find_classes(
                compare(planned, prepared), prepared, annotation, terms, study.spec.classes
            )
            for planned in study.comparisons
        ]
    )


def _beside_limma(study: Plan, folder: Path) -> list[Timing]:
    design, prepared = study.comparisons[0], study.prepared
    assert isinstance(design, Design)
    design.response(prepared.values).tofile(folder / "values.bin")
    np.savetxt(folder / "group.txt", design.model.tested)
    return [
        Timing(
            "Differential expression, sample study",
            best_time(lambda: compare(design, prepared)),
            "limma",
            r_seconds(_LIMMA, folder),
        )
    ]


def _many_terms() -> list[Timing]:
    """2,000 overlapping terms, drawn mostly from a list of 3,000 genes."""
    rng = np.random.default_rng(0)
    values = rng.normal(8, 1, (20_000, 100))
    values[:3000, 1::2] += 3
    prepared = make_prepared(values)
    sets = {
        f"term {i:04}": np.append(
            (rng.integers(3000) + rng.choice(400, size, replace=False)) % 3000,
            3000 + rng.choice(17_000, size // 2, replace=False),
        )
        for i, size in enumerate(rng.integers(15, 200, 2000))
    }
    annotation = make_annotation(prepared, sets)
    comparison = compare(made.plan(made.two_groups(100), **made.TWO_GROUPS), prepared)
    return [
        Timing(
            f"Classes of 2,000 enriched terms, {method} test",
            best_time(
                lambda m=method: made.classes_of(comparison, prepared, annotation, method=m), 1
            ),
        )
        for method in ("default", "published")
    ]
