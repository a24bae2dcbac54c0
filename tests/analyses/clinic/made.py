"""Small sample tables and matrices for the tests of the clinic."""

import numpy as np
import pandas as pd

from reportgen.analyses.clinic.analysis import associate
from reportgen.prepare.matrix import fill_missing
from reportgen.samples import Samples, Survival
from reportgen.study import Prepared, Study
from tests.made import frame, sample_names


def cohort(columns, *, subjects=None, time=None, event=None, covariates=(), adjust_for=()):
    table = frame(columns) if len(columns) else pd.DataFrame(index=sample_names(len(time)))
    if subjects is not None:
        subjects = pd.Series([f"P{label}" for label in subjects], table.index, name="patient")
    survival = None
    if time is not None:
        time, event = np.asarray(time, float), np.asarray(event, float)
        survival = Survival("months", "dead", time, event, covariates)
    return Samples(table, tuple(table), subjects, survival, adjust_for)


def results(targets, samples, seed=0):
    """Return the table of associations, keyed by variable and target."""
    table = associate(frame(targets), samples, rng=np.random.default_rng(seed)).table
    return table.set_index(["variable", "against"], drop=False)


def study_of(values, samples=None, *, symbols=(), scale="log2"):
    """Return a study and its prepared matrix. The first genes are named by `symbols`."""
    n_genes, n_samples = values.shape
    symbols = [*symbols, *(f"G{i}" for i in range(len(symbols), n_genes))]
    genes = pd.DataFrame({"gene_id": symbols, "gene": symbols, "annotation_row": -1})
    samples = samples or Samples(pd.DataFrame(index=sample_names(n_samples)))
    sizes = values.sum(axis=0) if scale == "counts" else None
    logs = values if sizes is None else np.log2(1e6 * values / sizes + 1)
    prepared = Prepared(
        logs, fill_missing(logs), genes, samples.names, scale, sizes, methods="Prepared."
    )
    return Study(values, genes, scale, samples), prepared


def noise(rng, n_samples, n_genes=400):
    """Return genes that differ in mean and spread, and samples that differ by chance alone."""
    means, spreads = rng.normal(8, 2, (n_genes, 1)), rng.uniform(0.2, 0.7, (n_genes, 1))
    return means + spreads * rng.normal(size=(n_genes, n_samples))
