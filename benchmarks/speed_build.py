"""The commands as users run them, beside WGCNA's search for modules alone."""

import compileall
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import reportgen
from benchmarks.harness import Timing, r_seconds, run_command, time_command
from benchmarks.studies import comparison, simulate
from reportgen.resources import shipped

_COMMAND = [sys.executable, "-m", "reportgen"]
_STUDIES = {
    "airway": ("counts*", "samples*"),
    "experiments/mammary": ("*ounts*", "samples*"),
    "experiments/fission": ("*ounts*", "samples*"),
    "hulver-gse474": ("expression*", "samples*"),
}
_SHAPES = ((20_000, 200), (20_000, 2_000), (60_000, 200), (100, 7_500), (2_000, 20_000))
_WGCNA = """
suppressMessages({library(WGCNA); allowWGCNAThreads(2)})
x <- t(read.delim(commandArgs(TRUE)[1], quote = "")[, -(1:2)])
took <- system.time(blockwiseModules(x, power = 8, networkType = "signed", nThreads = 2))
cat("\\n", took[["elapsed"]])
"""
_DESEQ2 = """
suppressMessages(library(DESeq2)); files <- commandArgs(TRUE)
x <- read.delim(files[1], row.names = 1); s <- read.delim(files[2], row.names = 1)
s$group <- factor(s$group)
write.csv(results(DESeq(DESeqDataSetFromMatrix(x, s, ~ group), quiet = TRUE)), files[3])
"""


def run(data: Path) -> Iterator[Timing]:
    compileall.compile_dir(Path(reportgen.__file__).parent, quiet=1)  # as pip does on installing
    yield Timing("`--help`", min(time_command([*_COMMAND, "--help"]) for _ in range(5)))
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        yield _beside_deseq2(data / "two-groups/rna_NHBE_IFNB", work)
        yield from _beside_wgcna(data, work)
        for folder, names in _STUDIES.items():
            name = Path(folder).name
            files = [path for pattern in names for path in (data / folder).glob(pattern)]
            yield _commands(name, work / name, files)
        for genes, samples in _SHAPES:
            folder = work / f"{genes}x{samples}"
            files = simulate(data, folder, genes, samples)
            more = '[annotation]\norganism = "human"\n' + comparison("group", "b", "a")
            yield _commands(f"simulated {genes:,} x {samples:,}", folder, files, more)


def _beside_deseq2(study: Path, work: Path) -> Timing:
    """Process against process, in turns, on a study of 3 against 3."""
    ours = [*_COMMAND, "build", study / "spec.toml", "--out", work / "small"]
    theirs = ["Rscript", "-e", _DESEQ2, study / "x.tsv.gz", study / "s.tsv", work / "deseq2.csv"]
    _, peak = run_command(ours)
    runs = [(time_command(ours), time_command(theirs)) for _ in range(4)]
    seconds, peer = map(min, zip(*runs, strict=True))
    task = "`build`, RNA-seq of 3 against 3"
    return Timing(task, seconds, "DESeq2, one table", peer, peak, _sizes(work / "small"))


def _beside_wgcna(data: Path, work: Path) -> Iterator[Timing]:
    gbm = work / "gbm.toml"
    gbm.write_text(
        f"[expression]\nfile = {_quoted(data / 'tcga-gbm/counts.tsv.gz')}\n"
        f"[samples]\nfile = {_quoted(data / 'tcga-gbm/clinical.tsv')}\nsubject = 'patient'\n"
        "survival = { time = 'survival_months', event = 'dead' }\n"
        + comparison("idh", "Mutant", "WT")
    )
    uncompiled = os.environ | {"NUMBA_CACHE_DIR": str(work / "compiled")}
    for name, spec in (("sample study", shipped("configs") / "demo.toml"), ("tcga-gbm", gbm)):
        out = work / f"{spec.stem}-report"
        command = [*_COMMAND, "build", spec, "--out", out]
        first, *later = (time_command(command, uncompiled) for _ in range(4))
        _, peak = run_command(command, uncompiled)
        runs = {"": min(later)} | ({} if spec is gbm else {", first run": first})
        peer = r_seconds(_WGCNA, out / "tables/prepared_matrix.tsv")
        for which, seconds in runs.items():
            yield Timing(
                f"`build` with comparisons, {name}{which}",
                seconds,
                "WGCNA",
                peer,
                None if which else peak,
                _sizes(out),
            )


def _commands(name: str, folder: Path, files: list[Path], more: str = "") -> Timing:
    """Time the three commands, on the spec that `init` writes with `more` added."""
    folder.mkdir(exist_ok=True)
    spec = folder / "spec.toml"
    init, _ = run_command([*_COMMAND, "init", *files, "--out", spec])
    spec.write_text(spec.read_text() + more)
    check, _ = run_command([*_COMMAND, "check", spec])
    seconds, peak = run_command([*_COMMAND, "build", spec])
    note = f"`init` {init:.1f} s, `check` {check:.1f} s; {_sizes(folder / 'report')}"
    return Timing(f"`build`, {name}", seconds, peak_mb=peak, note=note)


def _quoted(path: Path) -> str:
    return json.dumps(str(path))


def _sizes(report: Path) -> str:
    html, pdf = ((report / f"report.{kind}").stat().st_size / 1e6 for kind in ("html", "pdf"))
    return f"HTML {html:.1f} MB, PDF {pdf:.1f} MB"
