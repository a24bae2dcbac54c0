"""Matrices, and preparing them as a build does."""

from dataclasses import replace

import numpy as np
from numpy.testing import assert_array_equal

from reportgen.prepare.matrix import prepare
from reportgen.spec.expression import ExpressionOptions
from tests.made import make_samples
from tests.readers.annotation.made import make_study


def prepared(values, names=None, scale="log2", ids=None, groups=None, **options):
    """`groups` are the values of a column that the study compares."""
    names = names or [f"g{i:05}" for i in range(len(values))]
    study = make_study(names, values, scale=scale, ids=ids)
    if groups is not None:
        study = replace(study, samples=make_samples(group=groups), compared=("group",))
    before = study.values.copy()
    result = prepare(study, ExpressionOptions(file="matrix.tsv", **options))
    assert_array_equal(study.values, before)
    return result


def noise(n_genes=400, n_samples=8, seed=1):
    rng = np.random.default_rng(seed)
    return rng.normal(8, 1.5, (n_genes, 1)) + rng.normal(0, 0.4, (n_genes, n_samples))
