"""Do the samples fall into groups? FOREL clusters, the test for structure, and the main line."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from reportgen.analyses.clusters.forel import forel, profile_squares
from reportgen.analyses.clusters.genes import ClusterGenes, describe_genes
from reportgen.analyses.clusters.main_line import main_line
from reportgen.analyses.clusters.sample_space import SampleSpace, Spaces
from reportgen.analyses.clusters.separability import wilks_lambda
from reportgen.analyses.clusters.sorting import MOST_SORTED, Sorting, sort_by_design
from reportgen.analyses.clusters.spheres import fine_clusters
from reportgen.analyses.clusters.stability import Recluster, by_default_method, resample, stability
from reportgen.analyses.clusters.structure import Structure, assess_structure
from reportgen.analyses.clusters.subgroups import FEWEST_SEARCHED, Split, SubgroupSearch
from reportgen.analyses.clusters.valleys import Gap, best_partitions, find_gaps
from reportgen.annotation import Terms
from reportgen.arrays import Floats, Ints
from reportgen.errors import SPEC, input_error
from reportgen.parallel import Workers
from reportgen.remarks import Skipped
from reportgen.samples import Samples
from reportgen.spec.sample_clusters import MOST_FOREL_OBJECTS, SampleClusterOptions
from reportgen.stats.corrections import ALPHA
from reportgen.stats.groups import centroids_of, renumber
from reportgen.stats.rows import squared_distances
from reportgen.study import Prepared
from reportgen.variables import subject_codes

MOST_RESAMPLED_PUBLISHED = 300  # samples: beyond, published FOREL takes too long to repeat
_FEWEST_SAMPLES = 4
_FEWEST_TO_DOUBT = 20  # subjects: with fewer, even distinct groups often go unclaimed
_FINE_PER_STUDY = 16  # a fine cluster starts from a sphere that holds one sample in so many


@dataclass(frozen=True, eq=False)
class SampleClusters:
    """The clusters of a study. Series are indexed by sample name, in the matrix's order."""

    cluster: pd.Series  # categorical; C1, C2, ... along the main line
    searched: bool  # for subgroups
    splits: list[Split]  # of clusters and of their subgroups
    position: pd.Series  # along the main line, from 0 to 1
    fine: pd.Series  # categorical; C1-F1, C1-F2, ... within C1. Published FOREL has only one level
    space: SampleSpace
    curve: Floats  # the main line, in the components that are clustered on
    structure: Structure | None  # None if no gap has enough subjects on both sides
    n_subjects: int
    stability: pd.Series  # by cluster; NaN where it was not measured
    neighbours: pd.DataFrame  # default method: first, second, separation, gap_p_value, significant
    fine_centroids: Floats
    wilks_lambda: float
    sorting: Sorting | None  # of an experiment
    genes: ClusterGenes
    options: SampleClusterOptions

    @property
    def structure_p_value(self) -> float:
        return self.structure.p_value if self.structure else 1.0

    @property
    def supported(self) -> bool:
        """Say whether the samples were shown to hold separate groups."""
        return bool(self.structure and self.structure.significant)

    @property
    def too_few(self) -> bool:
        """Say whether the study is so small that finding no groups would mean nothing."""
        return self.n_subjects < _FEWEST_TO_DOUBT

    @cached_property
    def groupings(self) -> dict[str, pd.Series]:
        """The clusters, then the subgroups of each split, by their names as targets."""
        return _groupings(self.cluster, self.splits)

    @cached_property
    def subgroup(self) -> pd.Series:
        """Each sample's finest supported group."""
        finest = pd.DataFrame(self.groupings).astype(object).ffill(axis=1).iloc[:, -1]
        paths = sorted(finest.unique(), key=lineage_of)
        return finest.astype(pd.CategoricalDtype(paths)).rename("subgroup")

    @cached_property
    def order(self) -> Ints:
        """The columns of the matrix by cluster, subgroup, then position."""
        return np.lexsort((self.position, self.subgroup.cat.codes))

    @property
    def targets(self) -> pd.DataFrame:
        """What the variables of the samples are tested against."""
        return pd.DataFrame({"clusters": self.cluster, "position": self.position} | self.groupings)


@dataclass(frozen=True, eq=False)
class _Found:
    """What a method gives, before the clusters are put in order."""

    labels: Ints
    fine: Ints
    profiles: Floats  # samples x whatever the method measures distances on
    recluster: Recluster | None  # of the typical samples


def lineage_of(group: str) -> tuple[int, ...]:
    """Return (1, 2) for C1.2, by which a group sorts after the one that holds it."""
    return tuple(map(int, group[1:].split(".")))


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
    samples: Samples,
    rng: np.random.Generator,
    workers: Workers,
) -> SampleClusters | Skipped:
    """Cluster the samples, test for separate groups and subgroups, and find the genes behind them.

    The test for structure is that of the default method, whichever method makes the clusters.
    """
    names, matrix = pd.Index(prepared.sample_names, name="sample"), prepared.filled
    if len(names) < _FEWEST_SAMPLES:
        return Skipped(f"Clustering needs at least {_FEWEST_SAMPLES} samples.")
    spaces = Spaces(
        matrix,
        n_genes=options.genes,
        most_components=options.max_components,
        standardised=prepared.standardised,
    )
    space = spaces.of(np.arange(len(names)))
    if not space.n_used:
        return Skipped("Apart from any outliers, the samples all have the same profile.")
    typical, points, most = ~space.outliers, space.typical_points, options.max_clusters
    subjects = renumber(subject_codes(samples)[typical])
    of_clouds, of_resamples, of_genes, of_subgroups, of_design = rng.spawn(5)

    (best,) = best_partitions(points[None], subjects, most)
    published = options.method == "published"
    found = (
        _published(prepared, space, options)
        if published
        else _default(space, best.labels, by_default_method(space, subjects, most))
    )
    line = main_line(space.points, found.fine, typical)
    labels = _along(line.position, found.labels, np.zeros_like(found.labels))
    fine = _along(line.position, found.fine, labels)
    cluster_names = [f"C{i + 1}" for i in range(labels.max() + 1)]
    cluster = _named(labels, cluster_names, names, "cluster")

    structure, stable = None, np.full(len(cluster_names), np.nan)
    splits: list[Split] = []
    if best.testable:
        structure = assess_structure(
            points,
            subjects,
            most=most,
            n_clouds=options.null_clouds,
            rng=of_clouds,
            workers=workers,
        )
    if best.testable and found.recluster:
        resamples = resample(
            subjects, found.recluster, n=options.resamples, rng=of_resamples, workers=workers
        )
        stable[np.unique(labels[typical])] = stability(renumber(labels[typical]), resamples)
    searched = bool(structure and structure.significant and not published)
    searched &= bool(np.bincount(labels).max() >= FEWEST_SEARCHED)
    if searched:
        search = SubgroupSearch(spaces, subject_codes(samples), options, workers)
        for i, stream in enumerate(of_subgroups.spawn(len(cluster_names))):
            splits += search.within(cluster_names[i], np.flatnonzero(labels == i), stream)
    is_designed = samples.factors and len(names) <= MOST_SORTED
    groupings = list(_groupings(cluster, splits).values())
    gaps = [] if published else find_gaps(points[None], labels[None, typical], subjects[None])[0]
    return SampleClusters(
        cluster=cluster,
        searched=searched,
        splits=splits,
        position=pd.Series(line.position, names, name="position"),
        fine=_named(fine, _fine_names(fine, cluster), names, "fine_cluster"),
        space=space,
        curve=line.curve,
        structure=structure,
        n_subjects=int(subject_codes(samples).max() + 1),
        stability=pd.Series(stable, cluster_names),
        neighbours=_neighbours(gaps, structure),
        fine_centroids=centroids_of(found.profiles, fine),
        wilks_lambda=wilks_lambda(points, renumber(labels[typical])),
        sorting=sort_by_design(space.profiles, samples, of_design) if is_designed else None,
        genes=describe_genes(prepared, cluster, groupings[1:], terms, options, rng=of_genes),
        options=options,
    )


def _default(space: SampleSpace, labels: Ints, recluster: Recluster) -> _Found:
    points, fine = space.typical_points, np.zeros_like(labels)
    smallest = max(3, len(points) // _FINE_PER_STUDY)
    for cluster in range(labels.max() + 1):
        own = labels == cluster
        fine[own] = fine.max() + 1 + fine_clusters(points[None, own], smallest)[0]
    fine = renumber(fine)

    # Each outlier joins the nearest fine cluster of the nearest cluster.
    owners, nearest = labels[np.unique(fine, return_index=True)[1]], space.for_everyone(labels)
    squares = squared_distances(space.points, centroids_of(points, fine))
    everyone = np.where(owners == nearest[:, None], squares, np.inf).argmin(axis=1)
    everyone[~space.outliers] = fine
    return _Found(nearest, everyone, space.points, recluster)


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

    def recluster(stack: Ints) -> Ints:
        return np.array([cluster(typical[rows]) for rows in stack])

    quick = len(squares) <= MOST_RESAMPLED_PUBLISHED
    return _Found(labels, labels, prepared.filled.T, recluster if quick else None)


def _along(position: Floats, labels: Ints, outer: Ints) -> Ints:
    """Number the clusters by the `outer` cluster that holds them, then by their mean position."""
    places = centroids_of(np.column_stack([position, outer]), labels)
    return np.argsort(np.lexsort(places.T))[labels]


def _named(labels: Ints, levels: list[str], samples: pd.Index, name: str) -> pd.Series:
    return pd.Series(pd.Categorical.from_codes(labels, levels), samples, name=name)


def _fine_names(fine: Ints, cluster: pd.Series) -> list[str]:
    """Return C1-F1, C1-F2, ...; a cluster that is not divided keeps its own name."""
    owners = cluster.iloc[np.unique(fine, return_index=True)[1]].astype(str)
    numbered = owners + "-F" + (owners.groupby(owners).cumcount() + 1).astype(str)
    return list(numbered.where(owners.duplicated(keep=False), owners))


def _groupings(cluster: pd.Series, splits: list[Split]) -> dict[str, pd.Series]:
    """Subgroups are missing outside their parent. Their levels go on from those of the clusters,
    so that no two groups get one colour.
    """
    groupings, levels = {"clusters": cluster}, list(cluster.cat.categories)
    for split in splits:
        codes = np.full(len(cluster), -1)
        codes[split.columns] = len(levels) + split.labels
        levels = levels + split.names
        groupings[split.target] = _named(codes, levels, cluster.index, "cluster")
    return groupings


def _neighbours(gaps: list[Gap], structure: Structure | None) -> pd.DataFrame:
    rows = []
    for gap in gaps:
        p = structure.one_gap_p_value(gap.score) if structure and gap.testable else np.nan
        rows.append((f"C{gap.first + 1}", f"C{gap.second + 1}", gap.separation, p, p <= ALPHA))
    columns = ["first", "second", "separation", "gap_p_value", "significant"]
    return pd.DataFrame(rows, columns=columns).astype({"significant": bool})
