"""Modules where there are none, modules where there is one, and modules in halves of a study.

`python -m benchmarks.noise_modules` runs only the halves, beside WGCNA, which takes minutes.
"""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Rate
from benchmarks.speed_modules import sample_tree
from benchmarks.studies import annotation_of, sample_study
from reportgen.analyses.expression_level import level_bins
from reportgen.analyses.modules.analysis import Modules, find_modules
from reportgen.analyses.modules.branch_terms import Branches, find_branch_terms
from reportgen.analyses.modules.drivers import find_drivers
from reportgen.annotation import Terms
from reportgen.arrays import Floats
from reportgen.parallel import SERIAL, Workers
from reportgen.spec.modules import ModuleOptions
from reportgen.stats.rows import unit_rows
from tests.analyses.modules.made import (
    find_unnamed,
    independent_genes,
    members,
    share_of_tight_branches_held,
    with_names_shuffled,
)
from tests.made import make_prepared

_SEED = 2009
_GENES = 4000
_PUBLISHED = {"scs": "g:SCS", "bonferroni": "Bonferroni", "BH": "Benjamini-Hochberg"}
_KINDS = ("normal", "counts", "outliers", "heavy tails", "one noisy sample")
_PLANTED = {6: (100, 0.9), 12: (30, 0.8), 60: (30, 0.3)}  # by samples: genes, and their r
_SPLITS = 2
_BACK = 0.4  # the Jaccard index of a module that comes back
_WGCNA_SETTINGS = {"its defaults": "", "signed, power 8": 'power = 8, networkType = "signed",'}
_WGCNA = """
suppressMessages(library(WGCNA))
x <- t(read.delim(commandArgs(TRUE)[1], header = FALSE))
cat("\\n", blockwiseModules(x, %s maxBlockSize = ncol(x), numericLabels = TRUE)$colors)
"""

Groups = list[frozenset[int]]


def run(data: Path, runs: int, workers: Workers) -> Iterator[Rate]:
    for samples, (size, r) in _PLANTED.items():
        found = workers.map(partial(_in_noise, samples), range(runs))
        check = f"Modules, {_GENES:,} independent genes x {samples} samples"
        yield Rate(check, "default", sum(found), runs, f"in turn: {', '.join(_KINDS)}")
        matches = np.array(workers.map(partial(_planted, samples), range(max(1, runs // 5))))
        check = f"Power: {size} of those genes correlate at {r}"
        note = f"median Jaccard index {np.median(matches):.2f}"
        yield Rate(check, "default", int(np.sum(matches > 0)), len(matches), note)
    yield from _names_shuffled(runs, workers)


def _in_noise(samples: int, run: int) -> bool:
    rng = np.random.default_rng([_SEED, samples, run])
    values = independent_genes(_KINDS[run % len(_KINDS)], rng, _GENES, samples)
    return not find_unnamed(values, run).table.empty


def _planted(samples: int, run: int) -> float:
    rng, (size, r) = np.random.default_rng([_SEED, samples, run]), _PLANTED[samples]
    values = rng.normal(size=(_GENES, samples))
    values[:size] += unit_rows(rng.normal(size=(1, samples))) * np.sqrt((samples - 1) * r / (1 - r))
    return _best_matches([frozenset(range(size))], members(find_unnamed(values, run)))[0]


def _names_shuffled(runs: int, workers: Workers) -> Iterator[Rate]:
    """Count runs in which any branch or module has a term. Neither depends on the names."""
    prepared, terms, tree = sample_tree()
    groups = [np.array(sorted(genes)) for genes in members(find_unnamed(prepared.values))]
    drivers = annotation_of(sample_study())[0].drivers_of(prepared.genes)

    def has_term(options: ModuleOptions, run: int) -> bool:
        rng = np.random.default_rng([_SEED, run])
        branches = Branches(tree, with_names_shuffled(terms, rng), options)
        found = find_branch_terms(branches, options, rng=rng, workers=SERIAL)
        return bool(len(found.table) or len(branches.test_groups(groups, found.log_threshold)))

    def has_driver(run: int) -> bool:
        shuffled = with_names_shuffled(drivers, np.random.default_rng([_SEED, run]))
        return not find_drivers(groups, shuffled, bins, prepared.genes["gene"], 0.05).empty

    bins = level_bins(prepared, np.arange(len(prepared.genes)))
    check = "Terms of modules, gene names shuffled"
    reported = workers.map(partial(has_term, ModuleOptions()), range(runs))
    yield Rate(check, "default", sum(reported), runs)
    reported = workers.map(has_driver, range(runs))
    yield Rate("Drivers of modules, gene names shuffled", "default", sum(reported), runs)
    for correction, name in _PUBLISHED.items():
        options = ModuleOptions(correction=correction)
        reported = workers.map(partial(has_term, options), range(max(1, runs // 40)))
        yield Rate(check, f"{name} per branch", sum(reported), len(reported))


def halves(values: Floats, terms: Terms | None, splits: int) -> pd.DataFrame:
    """Return how well the modules of one half of the samples match those of the other."""
    rows = []
    for split in range(splits):
        order = np.random.default_rng([_SEED, split]).permutation(values.shape[1])
        parts = [values[:, columns] for columns in np.array_split(order, 2)]
        ours = [_modules(part, terms) for part in parts]
        found = {"reportgen": [*map(members, ours)]}
        found["reportgen, 20 genes or more"] = [
            [genes for genes in half if len(genes) >= 20] for half in found["reportgen"]
        ]
        for name, settings in _WGCNA_SETTINGS.items():
            found[f"WGCNA, {name}"] = [_wgcna(part, settings) for part in parts]
        for method, (first, second) in found.items():
            best = np.r_[_best_matches(first, second), _best_matches(second, first)]
            rows.append((method, split, len(best) / 2, np.median(best), np.sum(best > _BACK) / 2))
        print("Tight branches in modules:", *map(share_of_tight_branches_held, ours))
    columns = ["method", "split", "modules", "median best Jaccard", f"modules above {_BACK}"]
    return pd.DataFrame(rows, columns=columns).sort_values("method", kind="stable")


def _modules(values: Floats, terms: Terms | None) -> Modules:
    rng = np.random.default_rng(_SEED)
    modules = find_modules(make_prepared(values), terms, ModuleOptions(), rng=rng)
    assert isinstance(modules, Modules)
    return modules


def _wgcna(values: Floats, settings: str) -> Groups:
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder) / "half.tsv", values, delimiter="\t", fmt="%.6f")
        command = ["Rscript", "-e", _WGCNA % settings, os.fspath(path)]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    labels = np.array(done.stdout.split()[-len(values) :], int)
    return [frozenset(np.flatnonzero(labels == i).tolist()) for i in np.unique(labels) if i]


def _best_matches(groups: Groups, others: Groups) -> list[float]:
    return [max((len(a & b) / len(a | b) for b in others), default=0) for a in groups]


if __name__ == "__main__":
    plan = sample_study()
    print(halves(plan.prepared.values, annotation_of(plan)[1], _SPLITS).to_string(index=False))
