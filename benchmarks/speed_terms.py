"""The test of terms beside GSEApy's prerank and camera, and the samples' scores beside GSVA."""

import json
import tempfile
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import Timing, best_time, r_seconds
from benchmarks.noise_terms import prerank
from benchmarks.studies import annotation_of, sample_study
from reportgen.analyses.classes.evidence import gather_evidence
from reportgen.analyses.classes.term_scores import HALLMARK, sample_scores
from reportgen.analyses.classes.verdicts import judge_terms
from reportgen.analyses.comparisons.analysis import compare
from reportgen.analyses.enrichment import eligible_terms
from reportgen.annotation import Terms
from reportgen.arrays import Floats, Ints
from reportgen.plan import Plan
from reportgen.wording import listing
from tests.made import load

_FEW = ("Hallmark", "WikiPathways")  # GSEApy would take many minutes over all the terms
_READ = """
setwd(commandArgs(TRUE)[1])
job <- jsonlite::fromJSON("job.json", simplifyMatrix = FALSE)
y <- matrix(readBin("values.bin", "double", 1e8), ncol = job$samples, byrow = TRUE)
dimnames(y) <- list(seq_len(nrow(y)), seq_len(ncol(y)))
"""
_CAMERA = """
suppressMessages(library(limma))
design <- cbind(1, job$group)
cat(system.time(camera(y, job$sets, design, inter.gene.cor = NA, trend.var = TRUE))[["elapsed"]])
"""
_GSVA = """
suppressMessages(library(GSVA))
sets <- lapply(job$sets, as.character)
seconds <- system.time(scores <- gsva(y, sets, verbose = FALSE))[["elapsed"]]
writeBin(c(t(scores)), "scores.bin")
cat(seconds)
"""


def run(data: Path) -> list[Timing]:
    plans = {
        "3 against 3": load(data / "two-groups" / "rna_NHBE_IFNB" / "spec.toml"),
        "sample study": sample_study(),
    }
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        timings = [
            timing for name, plan in plans.items() for timing in _test(name, plan, Path(folder))
        ]
        return timings + [_scores(name, plan, Path(folder)) for name, plan in plans.items()]


def _write(folder: Path, values: Floats, terms: Terms, rows: Ints, **more: object) -> None:
    values.tofile(folder / "values.bin")
    sets = {int(row): (terms.members(row) + 1).tolist() for row in rows}
    (folder / "job.json").write_text(json.dumps({"samples": values.shape[1], "sets": sets, **more}))


def _test(name: str, plan: Plan, folder: Path) -> list[Timing]:
    prepared, options, (_, terms) = plan.prepared, plan.spec.classes, annotation_of(plan)
    comparison, rows = compare(plan.comparisons[0], prepared), eligible_terms(terms, options.sizes)
    design = comparison.design
    assert design

    def test(terms: Terms = terms) -> None:
        evidence = gather_evidence(comparison, prepared, np.flatnonzero(terms.annotated))
        judge_terms(comparison, evidence, terms, (), options)

    task, seconds = f"Test of {len(rows):,} terms, with leading genes, {name}", best_time(test)
    _write(
        folder, design.response(prepared.filled), terms, rows, group=[*design.model.tested[:, 0]]
    )
    chosen = np.flatnonzero(terms.table["source"].isin(_FEW))
    few = Terms(
        terms.table.take(chosen).reset_index(drop=True), terms.membership[chosen], terms.annotated
    )
    return [
        Timing(
            f"Test of the {len(eligible_terms(few, options.sizes))} of {listing(_FEW)}, {name}",
            best_time(lambda: test(few)),
            "GSEApy's prerank",
            best_time(lambda: prerank(comparison, few), 1),
        ),
        Timing(task, seconds, "limma's camera", r_seconds(_READ + _CAMERA, folder)),
    ]


def _scores(name: str, plan: Plan, folder: Path) -> Timing:
    values, (_, terms) = plan.prepared.filled, annotation_of(plan)
    rows = np.flatnonzero(terms.table["source"] == HALLMARK)
    sets = terms.membership[rows]
    _write(folder, values, terms, rows)
    peer_seconds = r_seconds(_READ + _GSVA, folder)
    ours = sample_scores(values, sets, terms.annotated)
    theirs = np.fromfile(folder / "scores.bin").reshape(ours.shape)
    agreement = np.median(np.corrcoef(ours, theirs).diagonal(len(rows)))
    return Timing(
        f"Scores of {len(rows)} Hallmark terms, {name}",
        best_time(lambda: sample_scores(values, sets, terms.annotated)),
        "GSVA",
        peer_seconds,
        note=f"a term's two scores correlate at a median of {agreement:.2f}",
    )
