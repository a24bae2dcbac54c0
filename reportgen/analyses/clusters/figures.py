"""The figures of where the samples lie, and of the evidence for groups."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist

from reportgen.analyses.clinic.analysis import Associations
from reportgen.analyses.clusters.analysis import SampleClusters
from reportgen.analyses.clusters.evidence_chart import (
    NullPanel,
    centroid_dendrogram,
    structure_panels,
)
from reportgen.analyses.clusters.findings import drawn_p_clause, genes_used, telling_splits
from reportgen.analyses.clusters.map_chart import (
    SHAPES,
    SampleMap,
    Share,
    map_and_shares,
    sample_maps,
)
from reportgen.analyses.clusters.sorting import SUBJECT, Sorting
from reportgen.analyses.clusters.subgroups import Split
from reportgen.document import Block, Figure, Rank
from reportgen.samples import Samples
from reportgen.stats.groups import centroids_of
from reportgen.stats.tree import lay_out
from reportgen.variables import subject_codes
from reportgen.wording import listing, percent

_MOST_LEAVES = 60
_MOST_JOINED = 60  # samples
_CENTROID_WEIGHT = 1e4  # against a sample, so that the centroids choose their axes first


def key_figure(clusters: SampleClusters, associations: Associations, samples: Samples) -> Figure:
    """Return the map of the samples, beside that of a split or the shares of the design."""
    whole = _whole_map(clusters)
    caption = (
        f"Each mark is a sample, placed by {genes_used(clusters.space)}: those close together have "
        "similar expression."
    )
    if clusters.cluster.nunique() > 1:
        caption += (
            " Outlines are the clusters" + ", dashed as they are unproven" * whole.dashed + "."
        )
    if clusters.space.outliers.any():
        ringed = listing(clusters.cluster.index[clusters.space.outliers], 4)
        caption += (
            " Rings mark samples that are extreme in some of these genes, and did not set the "
            f"axes: {ringed}."
        )
    if clusters.sorting:
        return _design_figure(whole, clusters.sorting, samples, caption)
    leading = associations.leading("clusters", "position", most=2)
    maps = [
        replace(whole, title=f"All samples, by {name}", color=samples.table[name])
        for name in leading
    ] or [whole]
    if splits := telling_splits(clusters, associations):
        maps[1:] = [_split_map(splits[0], clusters, associations, samples)]
        caption += f" On the right, {splits[0].parent} is placed anew by its own genes."
    return Figure("cluster-map", "A map of the samples.", caption, sample_maps(maps), Rank.KEY)


def _design_figure(whole: SampleMap, sorting: Sorting, samples: Samples, caption: str) -> Figure:
    first, *others = (samples.table[name] for name in sorting.factors["source"])
    shapes = [c for c in others if len(c.cat.categories) <= len(SHAPES) and c.notna().all()]
    shown = replace(whole, color=first, shape=shapes[0] if shapes else None)
    if samples.subjects is not None and len(first) <= _MOST_JOINED:
        shown = replace(shown, subjects=subject_codes(samples))
        caption += " Lines join the samples of one subject."
    table = sorting.table
    sources = table["source"].mask(table["role"] == SUBJECT, "subject")
    shares = [*map(Share, sources, table["share"], table["significant"])]
    shares.append(Share("unexplained", sorting.unexplained, None))
    caption += " A bar is the variation that one part of the design explains beyond the others"
    caption += "." if table["significant"].all() else "; an empty one could be chance."
    graphic = map_and_shares(shown, shares)
    return Figure("cluster-map", "Do the samples sort by design?", caption, graphic, Rank.KEY)


def _whole_map(clusters: SampleClusters) -> SampleMap:
    space, cluster = clusters.space, clusters.cluster
    across, up = (f"PC{i + 1} ({percent(space.shares[i])} of the variation)" for i in (0, 1))
    outliers, dashed = pd.Series(space.outliers, cluster.index), not clusters.supported
    xy = space.scores[:, :2]
    return SampleMap("All samples", xy, (across, up), outliers, cluster, cluster, dashed)


def _split_map(
    split: Split, clusters: SampleClusters, associations: Associations, samples: Samples
) -> SampleMap:
    """Show a split in the plane of its subgroups' centroids, or their line and the widest rest."""
    space, typical = split.space, ~split.space.outliers
    points = space.scores[:, : max(space.n_used, 2)]
    centroids = centroids_of(points[typical], split.labels[typical])
    weighted = np.vstack([_CENTROID_WEIGHT * (centroids - centroids.mean(axis=0)), points[typical]])
    xy = points @ np.linalg.svd(weighted, full_matrices=False)[2][:2].T
    xy[:, 0] *= np.sign(xy[split.labels > 0, 0].mean())
    group = clusters.groupings[split.target].iloc[split.columns]
    leading = associations.leading(split.target, most=1)
    color = samples.table[leading[0]].iloc[split.columns] if leading else group
    titles = "Direction that best separates the subgroups", "Next direction"
    outliers = pd.Series(space.outliers, group.index)
    return SampleMap(f"Within {split.parent}", xy, titles, outliers, group, color)


def further_maps(
    clusters: SampleClusters, associations: Associations, samples: Samples
) -> list[Block]:
    """Return the maps of the splits that the key figure leaves out, the spheres and their tree."""
    figures: list[Block] = []
    if splits := telling_splits(clusters, associations)[0 if clusters.sorting else 1 :]:
        maps = sample_maps([_split_map(s, clusters, associations, samples) for s in splits])
        caption = "Each group is placed anew by its own genes. Outlines are its subgroups."
        figures.append(Figure("subgroup-maps", "Maps of the subgroups.", caption, maps))

    curve = np.pad(clusters.curve, ((0, 0), (0, 1)))[:, :2]
    spheres = replace(_whole_map(clusters), title="By cluster", spheres=clusters.fine, curve=curve)
    coloured = [
        replace(spheres, title=f"By {name}", color=samples.table[name])
        for name in associations.leading("clusters", "position", most=1)
    ]
    caption = (
        "Each dot is a sample. Each sphere is a fine cluster: it reaches its farthest member, and "
        "takes the colour of a typical one. The dashed curve is the main trend."
    )
    graphic = sample_maps([spheres, *coloured], height=240)
    figures.append(Figure("cluster-spheres", "The fine clusters.", caption, graphic))
    if 1 < clusters.fine.nunique() <= _MOST_LEAVES:
        tree = lay_out(linkage(pdist(clusters.fine_centroids), "average"))
        caption = "Average linkage (UPGMA) of the centroids. Colours are the clusters."
        graphic = centroid_dendrogram(tree, clusters.fine, clusters.cluster)
        figures.append(
            Figure("cluster-tree", "How the fine clusters are related.", caption, graphic)
        )
    return figures


def structure_figure(clusters: SampleClusters, samples: Samples) -> list[Block]:
    if not (structure := clusters.structure):
        return []
    answers = {True: "Yes", False: "Cannot tell" if clusters.too_few else "No evidence"}
    tight, empty = (
        f"{answers[passed]}: {drawn_p_clause(p, clusters)}"
        for passed, p in zip(
            structure.verdicts, (structure.tightness_p_value, structure.gaps_p_value), strict=True
        )
    )
    tests = [
        NullPanel("Are the clusters tight?", tight, ("loose", "tight"), structure.tightness),
        NullPanel("Are there gaps between them?", empty, ("no gaps", "clear gaps"), structure.gaps),
    ]
    caption = (
        "Left: the samples along the main trend, a curve through the map from one end to the "
        "other, coloured by cluster. Middle and right: the study (red) beside "
        f"{clusters.options.null_clouds:,} simulated studies without groups (grey), which were "
        "clustered in the same way. Groups are claimed only if both tests succeed."
    )
    if samples.subjects is not None:
        caption += " The simulations allow for subjects with several samples."
    graphic = structure_panels(clusters.position, clusters.cluster, tests)
    rank = Rank.DETAIL if clusters.sorting else Rank.EVIDENCE
    return [Figure("cluster-structure", "Are there separate groups?", caption, graphic, rank)]
