"""The test of terms beside camera, fry and GSEApy's prerank: false findings, and power.

Two groups are drawn at random from one study, so nothing differs but what is planted. The peers
are slow, so they see the Hallmark terms alone, on the first of the same draws.
"""

import json
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Rate
from benchmarks.studies import annotation_of, sample_study
from reportgen.analyses.classes.evidence import gather_evidence
from reportgen.analyses.classes.list_tests import enrich_lists
from reportgen.analyses.classes.verdicts import CHANGED, judge_terms
from reportgen.analyses.comparisons.analysis import Comparison, compare
from reportgen.annotation import Terms
from reportgen.arrays import Floats
from reportgen.parallel import Workers, random_stream
from reportgen.plan import Plan
from reportgen.spec.classes import ClassOptions
from reportgen.study import Prepared
from tests.analyses.classes import made
from tests.made import load, sample_names

SIZES = 3, 5, 10
NOTHING = "labels shuffled"
RANDOM = {"200 random genes changed": 200, "a fifth of the genes changed at random": 0.2}
# The share of a planted term's genes that change, and by how much, in log2.
PLANTED = {
    "all of a term's genes 1.4-fold": (1, 0.5),
    "a fifth of its genes 5.7-fold": (0.2, 2.5),
    "a tenth of its genes 5.7-fold": (0.1, 2.5),
}
_PLANTED_TERMS = 4
_LIMMA = """
suppressMessages(library(limma))
setwd(commandArgs(TRUE)[1])
job <- jsonlite::fromJSON("job.json", simplifyMatrix = FALSE)
found <- lapply(seq_len(job$runs), function(run) {
  y <- matrix(readBin(paste0(run, ".bin"), "double", 1e7), ncol = job$samples, byrow = TRUE)
  design <- cbind(1, rep(0:1, job$samples / 2))
  passed <- function(table) I(rownames(table)[table$FDR <= 0.05])
  list(
    camera = passed(camera(y, job$sets, design, trend.var = TRUE)),
    "camera, correlation estimated" =
      passed(camera(y, job$sets, design, inter.gene.cor = NA, trend.var = TRUE)),
    fry = passed(fry(y, job$sets, design, trend = TRUE))
  )
})
cat(jsonlite::toJSON(found))
"""


@dataclass(frozen=True, eq=False)
class Bench:
    """A study's annotated genes."""

    name: str
    prepared: Prepared
    terms: Terms
    hallmark: Terms
    drivers: Terms

    @classmethod
    def of(cls, name: str, plan: Plan) -> "Bench":
        annotation, terms = annotation_of(plan)
        values = plan.prepared.filled[terms.annotated]
        genes = plan.prepared.genes[terms.annotated].reset_index(drop=True)
        terms = annotation.terms_of(genes)
        rows = np.flatnonzero((terms.table["source"] == "Hallmark") & (terms.sizes >= 10))
        hallmark = Terms(terms.table.take(rows), terms.membership[rows], terms.annotated)
        prepared = Prepared(values, values, genes, plan.prepared.sample_names, "log2")
        return cls(name, prepared, terms, hallmark, annotation.drivers_of(genes))

    def draw(self, size: int, case: str, run: int) -> tuple[Floats, list[str]]:
        """Return genes x samples, the groups in turn, and the ids of the terms planted."""
        rng = random_stream(run, f"{self.name} {size} {case}")
        n_genes, n_samples = self.prepared.values.shape
        values = self.prepared.values[:, rng.choice(n_samples, 2 * size, replace=False)]
        changes, rows = np.zeros(n_genes), np.empty(0, int)
        if amount := RANDOM.get(case):
            genes = rng.choice(n_genes, int(amount * (n_genes if amount < 1 else 1)), replace=False)
            changes[genes] = rng.choice([-1, 1], len(genes)) * rng.uniform(0.5, 2.5, len(genes))
        if case in PLANTED:
            share, change = PLANTED[case]
            rows = rng.choice(len(self.hallmark.table), _PLANTED_TERMS, replace=False)
            for place, genes in enumerate(map(self.hallmark.members, rows)):
                chosen = rng.permutation(genes)[: int(np.ceil(share * len(genes)))]
                changes[chosen] += change * (-1) ** place
        values = values + np.outer(changes, np.arange(2 * size) % 2)
        return values, self.hallmark.table["term_id"].take(rows).tolist()

    def compare(self, values: Floats) -> tuple[Comparison, Prepared]:
        names = sample_names(values.shape[1])
        prepared = replace(self.prepared, values=values, filled=values, sample_names=names)
        return compare(
            made.plan(made.two_groups(len(names)), **made.TWO_GROUPS), prepared
        ), prepared

    def ours(self, values: Floats, in_full: bool, with_lists: bool) -> dict[str, list[str]]:
        """Return the ids of the terms that each of our tests reports."""
        comparison, prepared = self.compare(values)
        evidence, options = (
            gather_evidence(comparison, prepared, np.arange(len(values))),
            ClassOptions(),
        )
        collections = {"default": self.terms}
        if in_full:
            collections |= {"default, Hallmark alone": self.hallmark, "drivers": self.drivers}
        found = {}
        for name, terms in collections.items():
            table = judge_terms(comparison, evidence, terms, (), options).table
            found[name] = table["term_id"][table["verdict"] == CHANGED].tolist()
        if in_full:
            found["default, with the drivers"] = found.pop("drivers") + found["default"]
        for name, allow in {"the list test": True, "the list test, plain": False}.items():
            if with_lists:
                tests = enrich_lists(
                    comparison, prepared, self.terms, ClassOptions(allow_for_detection=allow)
                )
                tables = [test.enrichment[test.enrichment["enriched"]] for test in tests]
                found[name] = [term for table in tables for term in table["term_id"]]
        return found

    def limma(self, draws: list[Floats]) -> list[dict[str, list[str]]]:
        ids = self.hallmark.table["term_id"]
        sets = {name: (self.hallmark.members(row) + 1).tolist() for row, name in enumerate(ids)}
        with tempfile.TemporaryDirectory() as folder:
            job = {"runs": len(draws), "samples": draws[0].shape[1], "sets": sets}
            Path(folder, "job.json").write_text(json.dumps(job))
            for run, values in enumerate(draws, 1):
                values.tofile(Path(folder, f"{run}.bin"))
            done = subprocess.run(
                ["Rscript", "-e", _LIMMA, folder], capture_output=True, check=True
            )
        return json.loads(done.stdout)

    def gsea(self, values: Floats) -> dict[str, list[str]]:
        table = prerank(self.compare(values)[0], self.hallmark)
        return {"GSEApy's prerank": table["Term"][table["FDR q-val"] <= 0.05].tolist()}


def prerank(comparison: Comparison, terms: Terms) -> pd.DataFrame:
    """Run GSEApy on the moderated t, with its 1,000 permutations, on one thread."""
    import gseapy

    assert comparison.statistics is not None
    ranking = comparison.statistics.set_index("gene")["statistic"]
    ids = enumerate(terms.table["term_id"])
    sets = {name: ranking.index[terms.members(row)].tolist() for row, name in ids}
    return gseapy.prerank(ranking, sets, min_size=10, max_size=500, threads=1, seed=1).res2d


def studies(data: Path) -> list[Bench]:
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "spec.toml")
        spec.write_text(f"[expression]\nfile = '{data}/tcga-gbm/counts.tsv.gz'\nscale = 'counts'\n")
        glioblastoma = load(spec)
    heart = load(data / "two-groups" / "GSE1145" / "spec.toml")
    plans = {"leukaemia": sample_study(), "tcga-gbm": glioblastoma, "GSE1145": heart}
    return [Bench.of(name, plan) for name, plan in plans.items()]


def run(data: Path, runs: int, workers: Workers) -> list[Rate]:
    """Shuffles take `runs` for each study and size; all else takes fewer, as the table says."""
    hits: dict[tuple[str, str], list[bool]] = defaultdict(list)
    some, few, fewest = (max(runs // part, 1) for part in (6, 25, 100))
    for bench, size, case in product(studies(data), SIZES, [NOTHING, *RANDOM, *PLANTED]):
        n_runs = runs if case == NOTHING else some if case in RANDOM else few
        draws = [bench.draw(size, case, run) for run in range(few)]

        def ours(run: int, bench: Bench = bench, size: int = size, case: str = case) -> dict:
            values = bench.draw(size, case, run)[0]
            return bench.ours(values, run < 2 * few, case != NOTHING and run < few)

        found = workers.map(ours, range(n_runs))
        for run, peers in enumerate(bench.limma([values for values, _ in draws])):
            found[run] |= peers | (bench.gsea(draws[run][0]) if run < fewest else {})
        check = f"{size} against {size}, {case}"
        for run, reported in enumerate(found):
            for method, terms in reported.items():
                if case in PLANTED:
                    hits[f"Power: {check}", method] += [term in terms for term in draws[run][1]]
                else:
                    own = f", {bench.name}" * ((case, method) == (NOTHING, "default"))
                    hits[f"False findings: {check}", method + own].append(bool(terms))
    return [
        Rate(check, method, sum(found), len(found), "planted terms" if "Power" in check else "runs")
        for (check, method), found in sorted(hits.items(), key=lambda pair: pair[0][0])
    ]
