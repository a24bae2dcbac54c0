"""Studies with and without groups, and the labelled public ones."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.analyses.clusters.analysis import cluster_samples
from reportgen.parallel import SERIAL
from reportgen.prepare.matrix import prepare
from reportgen.readers.study import read_matrix_alone
from reportgen.samples import Samples
from reportgen.spec.expression import ExpressionOptions
from reportgen.spec.sample_clusters import SampleClusterOptions
from tests.made import frame, make_prepared, sample_names

GENES = 600
QUICK = {"null_clouds": 39, "resamples": 10}


@dataclass
class Labelled:
    """A matrix, with the true group and the subject of each sample where there are any."""

    values: np.ndarray
    labels: np.ndarray | None = None
    subjects: np.ndarray | None = None


def with_factors(rng, factors):
    """Return genes x samples in which each column of `factors` moves every gene a little."""
    loadings = rng.normal(0, 0.5, (GENES, factors.shape[1]))
    noise = rng.normal(size=(GENES, len(factors)))
    return rng.normal(8, 2, (GENES, 1)) + loadings @ factors.T + noise


def gradient(rng, n):
    return rng.uniform(-(3**0.5), 3**0.5, (n, 1))


def with_outlier(rng, values):
    values[:, 0] += rng.normal(0, 4, len(values))
    return values


def repeated(rng, made, times):
    """Measure each sample several times."""
    subjects = np.repeat(np.arange(made.values.shape[1]), times)
    values = made.values[:, subjects] + rng.normal(0, 0.4, (GENES, len(subjects)))
    return Labelled(values, None if made.labels is None else made.labels[subjects], subjects)


def _arch(rng, n):
    along = gradient(rng, n)
    return np.hstack([along, 0.2 * along**2])


CLOUDS = {
    "independent genes": lambda rng, n: Labelled(with_factors(rng, np.zeros((n, 1)))),
    "a correlated Gaussian cloud": lambda rng, n: Labelled(
        with_factors(rng, rng.normal(size=(n, 3)) * [1, 0.6, 0.3])
    ),
    "a uniform gradient": lambda rng, n: Labelled(with_factors(rng, gradient(rng, n))),
    "an arched gradient": lambda rng, n: Labelled(with_factors(rng, _arch(rng, n))),
    "a skewed cloud": lambda rng, n: Labelled(
        with_factors(rng, rng.exponential(size=(n, 2)) * [1, 0.5])
    ),
    "a cloud with one outlier": lambda rng, n: Labelled(
        with_outlier(rng, with_factors(rng, rng.normal(size=(n, 2))))
    ),
    "a gradient of subjects, 4 samples each": lambda rng, n: repeated(
        rng, Labelled(with_factors(rng, gradient(rng, n // 4))), 4
    ),
}


def groups(rng, sizes, shift=2.0, nuisance=0.0):
    """Raise 50 genes of its own in each group, the first genes in the first."""
    labels = np.repeat(np.arange(len(sizes)), sizes)
    values = with_factors(rng, nuisance * rng.normal(size=(len(labels), 3)))
    for group in range(len(sizes)):
        values[50 * group : 50 * group + 50, labels == group] += shift
    return Labelled(values, labels)


def two_groups(rng, first, second):
    """Join two studies, so far apart that the most variable genes are those that part them."""
    own = np.hstack(
        [made.values - made.values.mean(axis=1, keepdims=True) for made in (first, second)]
    )
    sizes = [made.values.shape[1] for made in (first, second)]
    labels, subjects = np.repeat([0, 1], sizes), None
    parting = rng.normal(0, 0.7, own.shape) + rng.choice([-6, 6], (GENES, 1)) * labels
    if first.subjects is not None:
        subjects = np.append(first.subjects, second.subjects + sizes[0])
    return Labelled(8 + np.vstack([own, parting]), labels, subjects)


def samples_of(made, columns=None, **fields):
    """Return the samples of a study, with `columns` as their variables."""
    names = sample_names(made.values.shape[1])
    table = frame(columns) if columns else pd.DataFrame(index=names)
    subjects = None
    if made.subjects is not None:
        subjects = pd.Series(made.subjects.astype(str), names, name="donor")
    return Samples(table, tuple(table), subjects, is_experiment="factors" in fields, **fields)


def clusters_of(made, terms=None, seed=0, workers=SERIAL, samples=None, scale="log2", **options):
    prepared = replace(make_prepared(made.values), scale=scale)
    return cluster_samples(
        prepared,
        terms,
        SampleClusterOptions(**options),
        samples=samples or samples_of(made),
        rng=np.random.default_rng(seed),
        workers=workers,
    )


def labelled_studies(data):
    """Yield the name, and the prepared values with their known classes, of nine studies."""
    for table in sorted((data / "labelled-studies").glob("*.samples.tsv")):
        name = table.name.split(".")[0]
        labels = pd.read_csv(table, sep="\t", index_col=0, dtype=str)["label"]
        yield name, _labelled(table.with_name(f"{name}.tsv.gz"), "log2", labels)

    folder = data / "all-leukaemia"
    stages = pd.read_csv(folder / "clinical.tsv", sep="\t", dtype=str)
    lineages = stages.set_index(stages.columns[0])["BT"].str[0]
    yield "chiaretti", _labelled(folder / "expression.tsv.gz", "log2", lineages)

    matrix = data / "formats" / "Leukemia_hgu95av2.gct.gz"
    names = pd.read_csv(matrix, sep="\t", skiprows=2, nrows=0).columns[2:]
    classes = (data / "formats" / "Leukemia.cls").read_text().splitlines()[2].split()
    yield "armstrong", _labelled(matrix, "linear", pd.Series(classes, names))


def _labelled(path, scale, labels):
    options = ExpressionOptions(file=path, scale=scale)
    prepared = prepare(read_matrix_alone(options, None, scale_key="expression.scale"), options)
    return Labelled(prepared.filled, labels[prepared.sample_names].to_numpy())
