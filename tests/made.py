"""Studies made in memory, for the tests of every stage and for the benchmarks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.annotation import Annotation
from reportgen.plan import make_plan
from reportgen.prepare.matrix import fill_missing
from reportgen.samples import Samples
from reportgen.spec.loading import load_spec
from reportgen.study import Prepared


def load(spec):
    return make_plan(load_spec(spec), spec.name)


def sample_names(n):
    return [f"S{i:03}" for i in range(n)]


def frame(columns):
    """Return a table by sample, in which text is categorical and numbers are floats."""
    table = pd.DataFrame(columns)
    for name, column in table.items():
        numeric = pd.api.types.is_numeric_dtype(column)
        table[name] = column.astype(float if numeric else "category")
    return table.set_axis(sample_names(len(table)))


def make_samples(*, subject=None, adjust_for=(), **columns):
    table = frame(columns)
    subjects = table[subject].astype(str) if subject else None
    return Samples(table, tuple(table.columns), subjects, adjust_for=adjust_for)


def make_prepared(values, rows=None):
    """`rows` gives each gene's row in the annotation, which names it too."""
    rows = np.arange(len(values)) if rows is None else rows
    names = [f"G{row:05}" for row in rows]
    genes = pd.DataFrame({"gene_id": names, "gene": names, "annotation_row": rows})
    return Prepared(values, fill_missing(values), genes, sample_names(values.shape[1]), "log2")


def make_sets(members, n_genes):
    rows = np.repeat(np.arange(len(members)), [len(genes) for genes in members])
    columns = np.concatenate([np.asarray(genes) for genes in members])
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), (len(members), n_genes))


def make_annotation(prepared, sets, sources="Sets", gene_sets_only=True):
    """`sets` maps each term's name to its gene rows."""
    table = pd.DataFrame({"source": sources, "term_id": list(sets), "term_name": list(sets)})
    membership = make_sets(list(sets.values()), len(prepared.genes))
    genes = pd.DataFrame({"symbol": prepared.genes["gene"]})
    return Annotation(genes, table.assign(url="", depth=-1), membership, gene_sets_only)


def factor_values(rng, genes, samples, factors=4, strength=0.6):
    """Return noise of uneven variance, on a few factors that all genes share."""
    shared = rng.normal(0.2, strength, (genes, factors)) @ rng.normal(size=(factors, samples))
    return 8 + (shared + rng.normal(size=(genes, samples))) * rng.lognormal(-0.5, 0.3, (genes, 1))


def random_sets(rng, genes, n, sizes=(10, 60)):
    return [np.sort(rng.choice(genes, rng.integers(*sizes), replace=False)) for _ in range(n)]


@dataclass
class Annotated:
    """A matrix and its terms, which are named T0000, T0001 and so on."""

    values: np.ndarray
    sets: list
    gene_sets_only: bool = True

    def __post_init__(self):
        self.prepared = make_prepared(self.values)
        named = {f"T{i:04}": genes for i, genes in enumerate(self.sets)}
        self.annotation = make_annotation(self.prepared, named, gene_sets_only=self.gene_sets_only)
        self.terms = self.annotation.terms_of(self.prepared.genes)
