"""Do the samples fall into groups? FOREL clusters, the test for structure, and the main line."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.analyses.clusters.forel import forel, profile_squares
from reportgen.analyses.clusters.genes import ClusterGenes, describe_genes
from reportgen.analyses.clusters.main_line import main_line
from reportgen.analyses.clusters.partition import fine_clusters
from reportgen.analyses.clusters.sample_space import SampleSpace, sample_space
from reportgen.analyses.clusters.separability import centroid_tree, wilks_lambda
from reportgen.analyses.clusters.structure import Structure, assess_structure, stability
from reportgen.analyses.clusters.valleys import FEWEST_SUBJECTS, best_labels, find_gaps
from reportgen.annotation import Terms
from reportgen.arrays import Floats, Ints
from reportgen.errors import SPEC, input_error
from reportgen.parallel import Workers
from reportgen.remarks import Skipped
from reportgen.spec.sample_clusters import MOST_FOREL_OBJECTS, SampleClusterOptions
from reportgen.stats.components import principal_components
from reportgen.stats.corrections import ALPHA
from reportgen.stats.groups import centroids_of, renumber
from reportgen.stats.rows import squared_distances
from reportgen.study import Prepared

MOST_RESAMPLED_PUBLISHED = 300  # samples: beyond, published FOREL takes too long to repeat
_FEWEST_SAMPLES = 4
_FINE_PER_STUDY = 16  # a fine cluster starts from a sphere that holds one sample in so many


@dataclass(frozen=True, eq=False)
class SampleClusters:
    """The clusters of a study. Series are indexed by sample name, in the matrix's order."""

    cluster: pd.Series  # categorical; C1, C2, ... along the main line
    position: pd.Series  # along the main line, from 0 to 1
    order: Ints  # the columns of the matrix by cluster, then position
    fine: pd.Series  # categorical; C1.1, C1.2, ... within C1. Published FOREL has only one level
    space: SampleSpace
    curve: Floats  # the main line, in the components that are clustered on
    structure: Structure | None  # None if there are too few samples to test
    stability: pd.Series  # by cluster; NaN where it was not measured
    neighbours: pd.DataFrame  # default method: first, second, separation, gap_p_value
    tree: Floats  # UPGMA of the fine clusters' centroids, as SciPy's linkage matrix
    wilks_lambda: float
    genes: ClusterGenes
    options: SampleClusterOptions

    @property
    def structure_p_value(self) -> float:
        return self.structure.p_value if self.structure else 1.0

    @property
    def supported(self) -> bool:
        """Say whether the samples hold separate groups; if not, clusters describe a continuum."""
        return self.structure_p_value <= ALPHA


@dataclass(frozen=True, eq=False)
class _Found:
    """What a method gives, before the clusters are put in order."""

    labels: Ints
    fine: Ints
    profiles: Floats  # samples x whatever the method measures distances on
    recluster: Callable[[Ints], Ints] | None  # labels some of the typical samples anew


def plan_sample_clusters(options: SampleClusterOptions, n_genes: int, n_samples: int) -> None:
    """Refuse a study that is too large for the method asked for."""
    if options.enabled and options.method == "published" and n_samples > MOST_FOREL_OBJECTS:
        raise input_error(
            SPEC,
            "sample_clusters.method",
            f"Published FOREL takes up to {MOST_FOREL_OBJECTS:,} samples, and the study has "
            f"{n_samples:,} (by {n_genes:,} genes).",
            "Leave this key out: the default method has no such limit.",
        )


def cluster_samples(
    prepared: Prepared,
    terms: Terms | None,
    options: SampleClusterOptions,
    *,
    subjects: pd.Series | None,
    rng: np.random.Generator,
    workers: Workers,
) -> SampleClusters | Skipped:
    """Cluster the samples, test for separate groups, and find the genes behind the clusters.

    The test for structure is that of the default method, whichever method makes the clusters.
    """
    names = pd.Index(prepared.sample_names, name="sample")
    if len(names) < _FEWEST_SAMPLES:
        return Skipped(f"Clustering needs at least {_FEWEST_SAMPLES} samples.")
    space = sample_space(
        prepared.filled, n_genes=options.genes, most_components=options.max_components
    )
    if not space.n_used:
        return Skipped("Apart from any outliers, the samples all have the same profile.")
    typical = ~space.outliers
    points = space.points[typical]
    codes = np.arange(len(points)) if subjects is None else pd.factorize(subjects[typical])[0]
    testable = len(points) >= 2 * FEWEST_SUBJECTS and codes.max() + 1 >= FEWEST_SUBJECTS
    of_clouds, of_resamples, of_genes = rng.spawn(3)

    published = options.method == "published"
    found = _published(prepared, space, options) if published else _default(space, codes, options)
    line = main_line(space.points, found.fine, typical)
    labels = _along(line.position, found.labels, np.zeros_like(found.labels))
    fine = _along(line.position, found.fine, labels)
    cluster_names = [f"C{i + 1}" for i in range(labels.max() + 1)]
    cluster = _named(labels, cluster_names, names, "cluster")

    structure, stable = None, np.full(len(cluster_names), np.nan)
    if testable:
        structure = assess_structure(
            points,
            codes,
            most=options.max_clusters,
            n_clouds=options.null_clouds,
            rng=of_clouds,
            workers=workers,
        )
    if testable and found.recluster:
        stable[np.unique(labels[typical])] = stability(
            renumber(labels[typical]),
            codes,
            found.recluster,
            n_resamples=options.resamples,
            rng=of_resamples,
            workers=workers,
        )
    return SampleClusters(
        cluster=cluster,
        position=pd.Series(line.position, names, name="position"),
        order=np.lexsort((line.position, labels)),
        fine=_named(fine, _fine_names(fine, cluster), names, "fine_cluster"),
        space=space,
        curve=line.curve,
        structure=structure,
        stability=pd.Series(stable, cluster_names),
        neighbours=_neighbours(points, None if published else labels[typical], codes, structure),
        tree=centroid_tree(centroids_of(found.profiles, fine)),
        wilks_lambda=wilks_lambda(points, renumber(labels[typical])),
        genes=describe_genes(prepared, cluster, terms, options, rng=of_genes),
        options=options,
    )


def _default(space: SampleSpace, subjects: Ints, options: SampleClusterOptions) -> _Found:
    typical = ~space.outliers
    points, scores = space.points[typical], space.scores[typical]
    labels = best_labels(points, subjects, options.max_clusters)
    fine = np.zeros_like(labels)
    for cluster in range(labels.max() + 1):
        own = labels == cluster
        smallest = max(3, len(points) // _FINE_PER_STUDY)
        fine[own] = fine.max() + 1 + fine_clusters(points[own], smallest)
    fine = renumber(fine)

    # Each outlier joins the nearest fine cluster of the nearest cluster.
    owners = labels[np.unique(fine, return_index=True)[1]]
    nearest = squared_distances(space.points, centroids_of(points, labels)).argmin(axis=1)
    squares = squared_distances(space.points, centroids_of(points, fine))
    everyone = np.where(owners == nearest[:, None], squares, np.inf).argmin(axis=1)
    everyone[typical] = fine

    def recluster(rows: Ints) -> Ints:
        own_points = principal_components(scores[rows].T, space.n_used).scores
        return best_labels(own_points, subjects[rows], options.max_clusters)

    return _Found(owners[everyone], everyone, space.points, recluster)


def _published(prepared: Prepared, space: SampleSpace, options: SampleClusterOptions) -> _Found:
    squares = profile_squares(prepared.filled.T, options.distance)

    def cluster(samples: Ints) -> Ints:
        return forel(
            squares[np.ix_(samples, samples)],
            margin=options.radius_margin,
            n_radii=options.radius_steps,
            recompute_range=options.recompute_range,
            min_fitness=options.min_fitness,
        )

    labels, typical = cluster(np.arange(len(squares))), np.flatnonzero(~space.outliers)
    quick = len(squares) <= MOST_RESAMPLED_PUBLISHED
    recluster = (lambda rows: cluster(typical[rows])) if quick else None
    return _Found(labels, labels, prepared.filled.T, recluster)


def _along(position: Floats, labels: Ints, outer: Ints) -> Ints:
    """Number the clusters by the `outer` cluster that holds them, then by their mean position."""
    places = centroids_of(np.column_stack([position, outer]), labels)
    return np.argsort(np.lexsort(places.T))[labels]


def _named(labels: Ints, levels: list[str], samples: pd.Index, name: str) -> pd.Series:
    return pd.Series(pd.Categorical.from_codes(labels, levels), samples, name=name)


def _fine_names(fine: Ints, cluster: pd.Series) -> list[str]:
    """Return C1.1, C1.2, ...; a cluster that is not divided keeps its own name."""
    owners = cluster.iloc[np.unique(fine, return_index=True)[1]].astype(str)
    numbered = owners + "." + (owners.groupby(owners).cumcount() + 1).astype(str)
    return list(numbered.where(owners.duplicated(keep=False), owners))


def _neighbours(
    points: Floats, labels: Ints | None, subjects: Ints, structure: Structure | None
) -> pd.DataFrame:
    rows = []
    for gap in [] if labels is None else find_gaps(points, labels, subjects):
        sides = labels == gap.first, labels == gap.second
        enough = all(len(np.unique(subjects[side])) >= FEWEST_SUBJECTS for side in sides)
        p = structure.one_gap_p_value(gap.score) if structure and enough else np.nan
        rows.append((f"C{gap.first + 1}", f"C{gap.second + 1}", gap.separation, p))
    return pd.DataFrame(rows, columns=["first", "second", "separation", "gap_p_value"])
