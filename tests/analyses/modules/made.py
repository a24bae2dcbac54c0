"""Studies for the tests of modules."""

from dataclasses import replace

import numpy as np

from reportgen.analyses.modules.analysis import find_modules
from reportgen.parallel import SERIAL
from reportgen.spec.modules import ModuleOptions
from tests.made import Annotated, make_prepared, random_sets


def planted(seed=0, genes=400, samples=30, groups=3, size=20, **keys):
    """Return a study in which each of the first runs of genes moves together, and is a term."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(genes, samples)) + rng.normal(8, 1, (genes, 1))
    runs = np.arange(groups * size).reshape(groups, size)
    values[runs] += 2 * rng.normal(size=(groups, 1, samples))
    return Annotated(values, [*runs, *random_sets(rng, genes, 30, (10, 40))], **keys)


def find(study, seed=0, workers=SERIAL, **options):
    rng = np.random.default_rng(seed)
    options = ModuleOptions(**options)
    return find_modules(study.prepared, study.terms, options, rng=rng, workers=workers)


def members(modules):
    return [frozenset(rows) for _, rows in modules.genes.groupby("module", sort=False)["row"]]


def share_of_tight_branches_held(modules):
    """Return how many largest branches of 10 genes within a height of 0.4 lie mostly in modules."""
    tree, held = modules.tree, np.isin(modules.tree_rows, modules.genes["row"])
    tight = (tree.heights <= 0.4) & (tree.heights[tree.parents] > 0.4) & (tree.sizes >= 10)
    return np.mean([held[tree.leaves(node)].mean() >= 0.5 for node in np.flatnonzero(tight)])


def with_names_shuffled(terms, rng):
    order = rng.permutation(len(terms.annotated))
    membership = terms.membership[:, order]
    membership.sort_indices()
    return replace(terms, membership=membership, annotated=terms.annotated[order])


def awkward_matrices(n, rng):
    """Return the kinds of matrix that slow down or mislead a search for nearest neighbours."""
    return {
        "one dominant factor": rng.uniform(0, 4, (n, 1)) * rng.normal(size=60)
        + rng.normal(size=(n, 60)),
        "three samples": rng.normal(size=(n, 3)),
        "identical rows": rng.normal(size=(5, 60))[rng.integers(5, size=n)],
        "tied ranks": rng.normal(size=(n, 6)).argsort(axis=1).astype(float),
        "nearly identical rows": rng.normal(size=60) + 1e-4 * rng.normal(size=(n, 60)),
        "single spikes": np.eye(60)[rng.integers(60, size=n)],
    }


def independent_genes(kind, rng, genes, samples):
    """Return genes that have nothing to do with one another, with values of an awkward kind."""
    shape = (genes, samples)
    if kind == "counts":
        depths = rng.lognormal(0, 0.25, samples)
        means = (10 + rng.lognormal(3.5, 1.8, (genes, 1))) * depths
        counts = rng.negative_binomial(8, 8 / (8 + means))
        return np.log2(counts / depths + 2)
    if kind == "outliers":
        return rng.normal(size=shape) + 8 * (rng.random(shape) < 0.3 / samples)
    if kind == "heavy tails":
        return rng.standard_t(2, shape)
    if kind == "one noisy sample":
        return rng.normal(size=shape) * np.r_[2.5, np.ones(samples - 1)]
    return rng.normal(size=shape)


def find_unnamed(values, seed=0, **options):
    rng = np.random.default_rng(seed)
    return find_modules(make_prepared(values), None, ModuleOptions(**options), rng=rng)
