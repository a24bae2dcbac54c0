"""Sample clusters: their time beside ConsensusClusterPlus, and how well they find known classes."""

import itertools
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from threadpoolctl import threadpool_limits

from benchmarks.harness import Timing, best_time, r_seconds
from reportgen.analyses.clusters.forel import forel, profile_squares
from reportgen.analyses.clusters.partition import merged_levels, silhouettes
from reportgen.analyses.clusters.sample_space import Spaces
from reportgen.analyses.clusters.valleys import best_partitions
from reportgen.arrays import Floats, Ints
from reportgen.parallel import Workers
from reportgen.stats.components import most_variable
from tests.analyses.clusters.made import Labelled, clusters_of, labelled_studies

# On the 500 genes that we use too, with the package's defaults otherwise.
CONSENSUS = """
values <- as.matrix(read.table(commandArgs(TRUE)[1]))
pdf(NULL)
cat(system.time(suppressMessages(ConsensusClusterPlus::ConsensusClusterPlus(
    values, maxK = 8, reps = 200, seed = 1, plot = NULL)))[["elapsed"]])
"""


def run(data: Path) -> Iterator[Timing]:
    with threadpool_limits(1):
        studies = dict(labelled_studies(data))
        yield from accuracy(studies)
        yield from speed(studies["chiaretti"].values)


def speed(real: Floats) -> Iterator[Timing]:
    large = _large_study()
    for name, profiles, distance in (
        ("simulated samples", large.T, "euclidean"),
        ("leukaemia genes", real[most_variable(real, 1_000)], "correlation"),
    ):
        task = partial(_published, profiles, distance)
        yield Timing(f"Published FOREL, {_shape(profiles)}, {name}", best_time(task, 1))
    for values in (real, large):
        task = partial(clusters_of, Labelled(values), workers=Workers(joblib.cpu_count()))
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "values.txt"
            np.savetxt(path, values[most_variable(values, 500)], "%.3f")
            peer = r_seconds(CONSENSUS, path)
        yield Timing(
            f"Default sample clusters with null and stability, {_shape(values.T)}",
            best_time(task),
            "ConsensusClusterPlus",
            peer,
            note="the peer: 500 genes, 200 resamples, k up to 8, no null, its plots to no file",
        )


def accuracy(studies: dict[str, Labelled]) -> Iterator[Timing]:
    scores, total = {}, 0.0
    for name, made in studies.items():
        seconds = best_time(partial(clusters_of, made), 1)
        found, total = clusters_of(made), total + seconds
        partitions = {
            "default": found.cluster,
            "with subgroups": found.subgroup,
            "k-means": _k_means(made.values),
            "published FOREL": _published(made.values.T, "euclidean"),
        }
        scores[name] = {k: adjusted_rand_score(made.labels, v) for k, v in partitions.items()}
        note = (
            f"{_scores(pd.Series(scores[name]))}; {found.cluster.nunique()} clusters for "
            f"{len(set(made.labels))} classes; structure p = {found.structure_p_value:.3f}"
        )
        yield Timing(f"Known classes: {name}, {_shape(made.values.T)}", seconds, note=note)

    tried = pd.DataFrame({name: _settings(made) for name, made in studies.items()})
    held_out = [tried[name][tried.drop(columns=name).mean(axis=1).idxmax()] for name in tried]
    means = tried.mean(axis=1)
    note = (
        f"mean {_scores(pd.DataFrame(scores).mean(axis=1))}; the best of {len(tried)} settings on "
        f"eight studies, scored on the ninth: {np.mean(held_out):.2f}; those settings range from "
        f"{means.min():.2f} to {means.max():.2f}"
    )
    yield Timing(f"Known classes: all {len(studies)} studies", total, note=note)


def _settings(made: Labelled) -> pd.Series:
    """Score each combination of the choices that were weighed on these studies."""
    scores = {}
    for scaled, n_genes, most in itertools.product((False, True), (500, 1_000, 2_000), (3, 5, 10)):
        values = made.values / made.values.std(axis=0) if scaled else made.values
        space = Spaces(values, n_genes=n_genes, most_components=most).of(np.arange(values.shape[1]))
        cloud = space.typical_points[None]
        subjects, found = np.arange(cloud.shape[1])[None], merged_levels(cloud, 10)
        levels = {
            "highest silhouette": found.labels[
                0, np.nanargmax(silhouettes(cloud, subjects, found))
            ],
            "fewest near it": best_partitions(cloud, subjects, 10)[0].labels,
        }
        for rule, labels in levels.items():
            everyone = space.for_everyone(labels)
            scores[scaled, n_genes, most, rule] = adjusted_rand_score(made.labels, everyone)
    return pd.Series(scores)


def _k_means(values: Floats) -> Ints:
    """Cluster on 2,000 variable genes, with k from 2 to 8 by silhouette."""
    points = values[most_variable(values, 2_000)].T
    fits = (KMeans(k, n_init=10, random_state=0).fit_predict(points) for k in range(2, 9))
    return max(fits, key=partial(silhouette_score, points))


def _published(profiles: Floats, distance: str) -> Ints:
    return forel(profile_squares(profiles, distance))


def _large_study() -> Floats:
    """Return 20,000 genes x 1,000 samples in five groups, with ten factors and uneven noise."""
    rng = np.random.default_rng(0)
    factors = rng.normal(0, 2, (5, 10))[rng.integers(5, size=1_000)] + rng.normal(size=(1_000, 10))
    noise = rng.normal(size=(20_000, 1_000)) * rng.uniform(0.5, 1, 1_000)
    return rng.normal(8, 2, (20_000, 1)) + rng.normal(0, 0.2, (20_000, 10)) @ factors.T + noise


def _shape(profiles: Floats) -> str:
    return "{:,} x {:,}".format(*profiles.shape)


def _scores(by_method: pd.Series) -> str:
    return "adjusted Rand index: " + ", ".join(f"{k} {v:.2f}" for k, v in by_method.items())
