"""Studies with a comparison, and its stages to run on them."""

import numpy as np

from reportgen.analyses.classes.analysis import find_classes
from reportgen.analyses.comparisons.analysis import compare
from reportgen.analyses.comparisons.design import plan_comparison
from reportgen.gene_lists import GeneLists
from reportgen.parallel import SERIAL
from reportgen.spec.classes import ClassOptions
from reportgen.spec.comparison import ComparisonOptions
from tests.made import make_annotation, make_prepared, make_samples

TWO_GROUPS = {"variable": "group", "case": "b", "control": "a"}


def two_groups(n_samples):
    return make_samples(group=["a", "b"] * (n_samples // 2))


def plan(samples, **keys):
    return plan_comparison(ComparisonOptions(**{"name": "test", **keys}), 0, samples)


def listed(prepared, up, down=()):
    """Return a comparison of ready-made lists."""
    lists = GeneLists("test", prepared.genes, np.array(up, int), np.array(down, int))
    return compare(lists, prepared)


def classes_of(comparison, prepared, annotation, workers=SERIAL, **options):
    terms = annotation.terms_of(comparison.genes)
    return find_classes(
        comparison, prepared, annotation, terms, ClassOptions(**options), workers=workers
    )


def planted_study(rng, n_samples, factors, *, size=20, n_genes=1500):
    """Return a study in which each term rises in group b and follows one of some hidden factors.

    Term i holds the i-th run of `size` genes, and follows the factor numbered `factors[i]`.
    """
    values = rng.normal(8, 1, (n_genes, 1)) + rng.normal(0, 0.3, (n_genes, n_samples))
    hidden = rng.normal(0, 0.4, (max(factors) + 1, n_samples))
    sets = {f"term {i:03}": np.arange(i * size, (i + 1) * size) for i in range(len(factors))}
    for genes, factor in zip(sets.values(), factors, strict=True):
        values[genes] += hidden[factor] + 3 * (np.arange(n_samples) % 2)
    prepared = make_prepared(values)
    return prepared, make_annotation(prepared, sets)
