"""How often coherence and weighted enrichment report something where there is nothing."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from benchmarks.harness import Rate
from benchmarks.studies import annotation_of, sample_study
from reportgen.analyses.coherence.analysis import COHERENT_ABOVE, Coherence, score_coherence
from reportgen.analyses.comparisons.analysis import Comparison, compare
from reportgen.analyses.comparisons.design import plan_comparison
from reportgen.analyses.expression_level import level_bins
from reportgen.annotation import Terms
from reportgen.gene_lists import GeneLists
from reportgen.parallel import Workers, random_stream
from reportgen.plan import Plan
from reportgen.samples import Samples
from reportgen.spec.coherence import CoherenceOptions
from reportgen.spec.comparison import ComparisonOptions
from reportgen.stats.corrections import adjust
from reportgen.study import Prepared
from tests.analyses.coherence.made import weigh

SOURCE = "Reactome"
LEVELS = 50  # finer than the bins of the method itself
LIST_LENGTH = 200
DESIGNS = ("two groups", "64 pairs", "4 pairs", "covariates")


@dataclass(frozen=True, eq=False)
class Bench:
    """The sample study, with the terms of one source."""

    plan: Plan
    terms: Terms

    def score(self, prepared: Prepared, options: CoherenceOptions, name: str) -> Coherence:
        scored = score_coherence(prepared, self.terms, options, rng=random_stream(0, name))
        assert isinstance(scored, Coherence)
        return scored

    def weigh(self, comparison: Comparison, coherence: Coherence, name: str) -> pd.DataFrame:
        prepared, rng = self.plan.prepared, random_stream(1, name)
        return weigh(comparison, coherence, prepared, self.terms, coherence.options, rng=rng).table


def run(data: Path, runs: int, workers: Workers) -> list[Rate]:
    plan = sample_study()
    _, terms = annotation_of(plan)
    rows = np.flatnonzero(terms.table["source"] == SOURCE)
    table = terms.table.take(rows).reset_index(drop=True)
    bench = Bench(plan, Terms(table, terms.membership[rows], terms.annotated))
    coherence = bench.score(plan.prepared, CoherenceOptions(), "coherence")

    rates = []
    for method, times in (("default", runs), ("published", max(1, runs // 10))):
        options = CoherenceOptions(method=method)
        indices = workers.map(partial(shuffled_genes, bench, options), range(times))
        reported = sum(bool(table["significant"].any()) for table in indices)
        real = bench.score(plan.prepared, options, "coherence").table["significant"]
        note = (
            f"{pd.concat(indices)['coherent'].mean():.1%} of terms have an index above 95; "
            f"unshuffled, {real.sum():,} of {len(real):,} pass correction"
        )
        check = f"Coherence: genes shuffled within {LEVELS} bins of expression level ({SOURCE})"
        rates.append(Rate(check, method, reported, times, note))
    for design in DESIGNS:
        tables = workers.map(partial(shuffled_labels, bench, coherence, design), range(runs))
        check = f"Weighted enrichment: labels shuffled, {design}, lists of {LIST_LENGTH} ({SOURCE})"
        rates.append(rate(check, "default", tables, "p_value"))
        rates.append(rate(check, "Fisher's test", tables, "fisher_p_value"))
    tables = workers.map(partial(random_list, bench, coherence), range(runs))
    check = f"Weighted enrichment: a ready-made list of {LIST_LENGTH} random genes ({SOURCE})"
    rates.append(rate(check, "default", tables, "p_value"))
    rates.append(rate(check, "Wald test, sandwich variance", tables, "wald_p_value"))
    return rates


def shuffled_genes(bench: Bench, options: CoherenceOptions, run: int) -> pd.DataFrame:
    prepared, rows = bench.plan.prepared, np.flatnonzero(bench.terms.annotated)
    bins, keys = level_bins(prepared, rows, LEVELS), random_stream(run, "genes").random(len(rows))
    values = prepared.filled.copy()
    values[rows[np.argsort(bins, kind="stable")]] = values[rows[np.lexsort((keys, bins))]]
    shuffled = replace(prepared, values=values, filled=values)
    return bench.score(shuffled, options, f"index {run}").table


def shuffled_labels(bench: Bench, coherence: Coherence, design: str, run: int) -> pd.DataFrame:
    rng, real = random_stream(run, design), bench.plan.study.samples.table
    n, subjects, covariates = len(real), None, ()
    if design.endswith("pairs"):
        # In a random order, each two samples make a pair.
        order = rng.permutation(n)
        labels = np.where(order < 2 * int(design.split()[0]), order % 2, -1)
        subjects = pd.Series(order // 2, real.index, dtype="str", name="pair")
    else:
        labels = rng.permutation(real["lineage"].cat.codes.to_numpy())
        covariates = ("lineage", "age") if design == "covariates" else ()
    table = real.assign(label=pd.Categorical.from_codes(labels, ["a", "b"]))
    options = ComparisonOptions(
        name=design, variable="label", case="b", control="a", covariates=covariates, top=LIST_LENGTH
    )
    planned = plan_comparison(options, 0, Samples(table, subjects=subjects))
    return bench.weigh(compare(planned, bench.plan.prepared), coherence, f"{design} {run}")


def random_list(bench: Bench, coherence: Coherence, run: int) -> pd.DataFrame:
    prepared = bench.plan.prepared
    genes = random_stream(run, "list").choice(len(prepared.genes), LIST_LENGTH, replace=False)
    lists = GeneLists("random", prepared.genes, genes, genes[:0])
    table = bench.weigh(compare(lists, prepared), coherence, "list")
    return table.assign(
        wald_p_value=special.ndtr(-table["log_odds_ratio"] / table["standard_error"])
    )


def rate(check: str, method: str, tables: list[pd.DataFrame], column: str) -> Rate:
    """Count the runs in which a term of either list passes correction."""
    reported = sum(
        any(adjust(p.to_numpy()).min() <= 0.05 for _, p in table.groupby("direction")[column])
        for table in tables
    )
    tests = pd.concat(tables)
    rejected = tests[column] <= 0.05
    coherent = rejected[tests["coherence_index"] > COHERENT_ABOVE]
    note = f"p ≤ 0.05 for {rejected.mean():.1%} of terms, {coherent.mean():.1%} of coherent ones"
    return Rate(check, method, reported, len(tables), note)
