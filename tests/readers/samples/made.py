"""Sample tables in memory, and matrices in which some samples are alike."""

import numpy as np
import pandas as pd

from reportgen.readers.expression.matrix import Matrix, SampleSheet
from reportgen.readers.samples.files import join_samples
from reportgen.readers.samples.loading import describe_samples
from reportgen.spec.comparison import ComparisonOptions
from reportgen.spec.samples import SampleOptions


def describe(columns, values=None, compare=None, names=None, **keys):
    """Return `Samples` and its remarks; `compare` is a column, or the keys of a comparison."""
    names = names or [f"S{i + 1}" for i in range(len(next(iter(columns.values()))))]
    cells = pd.DataFrame({"sample": names, **columns}).astype(str)
    matrix = Matrix("m.tsv", np.zeros((1, len(names))), ["g"], names)
    joined = join_samples(matrix, [[SampleSheet("s.tsv", cells)]])
    compare = {"variable": compare} if isinstance(compare, str) else compare
    comparisons = [ComparisonOptions(name="c", **compare)] if compare else []
    return describe_samples(joined, SampleOptions(**keys), comparisons, values)


def each(labels, times):
    return [label for label in labels for _ in range(times)]


def alike_within(labels, correlation, seed=0, share=1.0, noise=None):
    """Return genes x samples with that correlation within labels, in a `share` of the genes."""
    rng = np.random.default_rng(seed)
    codes = pd.factorize(pd.Series(labels))[0]
    if noise is None:
        noise = rng.normal(8, 1, (400, 1)) + rng.normal(size=(400, len(codes)))
    effects = rng.normal(size=(len(noise), codes.max() + 1))[:, codes]
    effects *= noise.std(axis=1, ddof=1, keepdims=True) * np.sqrt(correlation / (1 - correlation))
    return noise + effects * (rng.random((len(noise), 1)) < share)
