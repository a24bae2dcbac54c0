"""The genes behind the sample clusters, and what they do."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from reportgen.analyses.clusters.discriminant import j5, jackknife_support, marker_effects
from reportgen.analyses.clusters.forel import forel, profile_squares
from reportgen.analyses.enrichment import adjust_together, enrich
from reportgen.annotation import Terms
from reportgen.arrays import Ints
from reportgen.spec.sample_clusters import SampleClusterOptions
from reportgen.stats.components import most_variable
from reportgen.stats.corrections import ALPHA
from reportgen.study import Prepared

LEAST_MARKER_EFFECT = 0.8  # standard deviations: by convention, a large difference
MARKER_LIST = "Markers of {}"
_MOST_LISTS = 30  # the largest clusters of samples, and of genes, are described
_FEWEST_IN_END = 3
_FEWEST_TO_ENRICH = 5
_TERM_COLUMNS = [
    *("list", "source", "term_id", "term_name", "url", "overlap", "list_size", "term_size"),
    *("background_size", "p_value", "log10_p_value", "adjusted_p_value", "log10_adjusted_p_value"),
    "genes",
]


@dataclass(frozen=True, eq=False)
class ClusterGenes:
    """Tables of genes, each indexed by the gene's row in the matrix and with `gene`, `gene_id`."""

    ends: tuple[str, str] | None  # the clusters at the start and at the end of the main line
    discriminant: pd.DataFrame  # higher_in, log2_difference, j5, support; strongest first
    markers: pd.DataFrame  # cluster, log2_difference, effect; by cluster, strongest first
    subgroup_markers: pd.DataFrame  # the same, against the other samples of the parent
    gene_clusters: pd.DataFrame  # gene_cluster: G1, G2, ... by falling size
    terms: pd.DataFrame  # the significant terms of all these lists, best first
    terms_tested: bool

    @cached_property
    def all_markers(self) -> pd.DataFrame:
        return pd.concat([self.markers, self.subgroup_markers])


def describe_genes(
    prepared: Prepared,
    cluster: pd.Series,
    subgroups: list[pd.Series],
    terms: Terms | None,
    options: SampleClusterOptions,
    *,
    rng: np.random.Generator,
) -> ClusterGenes:
    """Find the discriminant genes, the markers and any clusters of genes, and enrich them all."""
    ends = _ends(cluster)
    discriminant = _discriminant(prepared, cluster, ends, options, rng)
    markers = _markers(prepared, cluster, options.markers)
    finer = pd.concat([markers[:0], *(_markers(prepared, s, options.markers) for s in subgroups)])
    gene_clusters = _gene_clusters(prepared, options)
    lists = {
        **_lists("J5: higher in {}", discriminant["higher_in"]),
        **_lists(MARKER_LIST, markers["cluster"]),
        **_lists(MARKER_LIST, finer["cluster"]),
        **_lists("Gene cluster {}", gene_clusters["gene_cluster"]),
    }
    tested = terms is not None and bool(lists)
    found = (
        _terms(lists, prepared, terms) if terms and tested else pd.DataFrame(columns=_TERM_COLUMNS)
    )
    return ClusterGenes(ends, discriminant, markers, finer, gene_clusters, found, tested)


def _genes(prepared: Prepared, rows: Ints, **columns: object) -> pd.DataFrame:
    return prepared.genes[["gene", "gene_id"]].take(rows).assign(**columns)


def _ends(cluster: pd.Series) -> tuple[str, str] | None:
    """Return the first and last clusters, passing over stray samples where others are left."""
    sizes = cluster.value_counts(sort=False)
    solid = sizes.index[sizes >= _FEWEST_IN_END]
    names = solid if len(solid) > 1 else sizes.index
    return (names[0], names[-1]) if len(names) > 1 else None


def _discriminant(
    prepared: Prepared,
    cluster: pd.Series,
    ends: tuple[str, str] | None,
    options: SampleClusterOptions,
    rng: np.random.Generator,
) -> pd.DataFrame:
    if ends is None:
        return _genes(prepared, np.arange(0), higher_in="", log2_difference=0.0, j5=0.0, support=0)
    low, high = ((cluster == end).to_numpy() for end in ends)
    differences = prepared.filled @ (high / high.sum() - low / low.sum())
    scores = j5(differences)
    support = jackknife_support(
        prepared.filled,
        low,
        high,
        least=options.min_j5,
        left_out=options.jackknife,
        n=options.resamples,
        rng=rng,
    )
    rows = np.argsort(-np.abs(scores), kind="stable")[: np.sum(np.abs(scores) >= options.min_j5)]
    return _genes(
        prepared,
        rows,
        higher_in=np.where(scores[rows] > 0, ends[1], ends[0]),
        log2_difference=differences[rows],
        j5=scores[rows],
        support=support[rows],
    )


def _markers(prepared: Prepared, cluster: pd.Series, most: int) -> pd.DataFrame:
    """Give each gene to the cluster where it is highest, if it is well above the other samples."""
    columns = np.flatnonzero(cluster.notna())
    cluster = cluster.dropna().cat.remove_unused_categories()
    labels = cluster.cat.codes.to_numpy(np.int64)
    sizes = np.bincount(labels)
    described = np.sort(np.argsort(-sizes, kind="stable")[: min(_MOST_LISTS, np.sum(sizes > 1))])
    if len(sizes) < 2 or not len(described):
        return _genes(prepared, np.arange(0), cluster="", log2_difference=0.0, effect=0.0)
    differences, effects = marker_effects(prepared.filled, columns, labels)
    owners = described[(differences * (len(labels) - sizes))[:, described].argmax(axis=1)]
    rows = np.arange(len(owners))
    table = _genes(
        prepared,
        rows,
        cluster=cluster.cat.categories[owners],
        log2_difference=differences[rows, owners],
        effect=effects[rows, owners],
    )
    table = table.take(np.lexsort((-table["effect"], owners)))
    return table[table["effect"] >= LEAST_MARKER_EFFECT].groupby("cluster").head(most)


def _gene_clusters(prepared: Prepared, options: SampleClusterOptions) -> pd.DataFrame:
    if not options.gene_clusters:
        return _genes(prepared, np.arange(0), gene_cluster="")
    rows = most_variable(prepared.filled, options.gene_clusters)
    labels = forel(
        profile_squares(prepared.filled[rows], "correlation"),
        margin=options.radius_margin,
        n_radii=options.radius_steps,
        recompute_range=options.recompute_range,
    )
    ranks = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
    order = np.argsort(ranks, kind="stable")
    return _genes(prepared, rows[order], gene_cluster=[f"G{rank + 1}" for rank in ranks[order]])


def _lists(title: str, owners: pd.Series) -> dict[str, pd.Index]:
    sizes = owners.value_counts(sort=False)
    names = sizes.index[sizes >= _FEWEST_TO_ENRICH][:_MOST_LISTS]
    return {title.format(name): owners.index[owners == name] for name in names}


def _terms(lists: dict[str, pd.Index], prepared: Prepared, terms: Terms) -> pd.DataFrame:
    """Test each list by EASE, under one correction: there are many lists, and all are searched."""
    genes = prepared.genes
    tests = [
        enrich(genes.index.isin(rows), terms, genes["gene"], ease=True).assign(list=name)
        for name, rows in lists.items()
    ]
    table = adjust_together(pd.concat(tests, ignore_index=True), "BH")
    significant = table.loc[table["adjusted_p_value"] <= ALPHA, _TERM_COLUMNS]
    return significant.sort_values("log10_p_value", kind="stable", ignore_index=True)
