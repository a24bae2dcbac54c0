"""Simulated experiments, and the outside ones as matrices."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from reportgen.analyses.comparisons.analysis import compare
from reportgen.analyses.comparisons.design import plan_comparison
from reportgen.prepare.matrix import prepare
from reportgen.spec.comparison import ComparisonOptions
from reportgen.spec.expression import ExpressionOptions
from reportgen.study import Study
from tests.made import make_prepared, make_samples

TWO_GROUPS = {"variable": "group", "case": "b", "control": "a"}
BETWEEN = {"between": {"variable": "cell", "case": "y", "control": "x"}}


def plan(samples, **keys):
    return plan_comparison(ComparisonOptions(**{"name": "test", **keys}), 0, samples)


def run(values, samples, **keys):
    prepared = make_prepared(values) if isinstance(values, np.ndarray) else values
    return compare(plan(samples, **keys), prepared)


def listed_in(comparison):
    return {int(row) for rows in comparison.lists.values() for row in rows}


def crossed(replicates, **levels):
    """Return the columns of a full factorial."""
    rows = [row for row in product(*levels.values()) for _ in range(replicates)]
    return {name: [row[i] for row in rows] for i, name in enumerate(levels)}


def experiment(*, batches=(), factors=(), **columns):
    return replace(make_samples(**columns), technical=batches, batches=batches, factors=factors)


def noise(rng, n_samples, n_genes=1000, subjects=None, correlation=0.0):
    """Return log2 values of uneven variance. `correlation` may be one for each gene."""
    errors = rng.normal(size=(n_genes, n_samples))
    if subjects is not None:
        shared = rng.normal(size=(n_genes, n_samples))[:, pd.factorize(pd.Series(subjects))[0]]
        share = np.reshape(correlation, (-1, 1))
        errors = np.sqrt(1 - share) * errors + np.sqrt(share) * shared
    sds = 0.3 * np.sqrt(6 / rng.chisquare(6, (n_genes, 1)))
    return rng.normal(8, 1.5, (n_genes, 1)) + sds * errors


def draw_counts(rng, log2_values, depths):
    """Return Poisson counts: about 100 for the typical gene in a library of depth 1."""
    return rng.poisson(np.exp2(log2_values - 1.4) * np.asarray(depths)).astype(float)


def from_counts(counts, samples):
    """Prepare counts as a build does; each gene is named by its row."""
    study = Study(counts, make_prepared(counts).genes, "counts", samples)
    return prepare(study, ExpressionOptions(file="counts.tsv"))


def mammary(data):
    folder = data / "experiments" / "mammary"
    table = pd.read_csv(folder / "samples.tsv", sep="\t")
    samples = experiment(factors=("cell", "status"), cell=table["CellType"], status=table["Status"])
    counts = pd.read_csv(folder / "counts.txt.gz", sep="\t").iloc[:, 2:]
    return from_counts(counts.to_numpy(float), samples), samples


def fission(data):
    folder = data / "experiments" / "fission"
    table = pd.read_csv(folder / "samples.csv")
    samples = experiment(factors=("strain",), strain=table["strain"], minute=table["minute"])
    counts = pd.read_csv(folder / "counts.csv.gz", index_col=0)
    prepared = from_counts(counts.to_numpy(float), samples)
    genes = prepared.genes.assign(gene_id=counts.index[prepared.genes["annotation_row"]])
    return replace(prepared, genes=genes), samples
