"""Clusters and the clinic: do the samples fall into groups, and what do these follow?"""

import numpy as np
import pandas as pd

from reportgen.analyses.clinic.analysis import Associations
from reportgen.analyses.clusters.analysis import MOST_RESAMPLED_PUBLISHED, SampleClusters
from reportgen.analyses.clusters.clinic_section import clinic_part
from reportgen.analyses.clusters.evidence_chart import (
    NullPanel,
    centroid_dendrogram,
    structure_panels,
)
from reportgen.analyses.clusters.genes import MARKER_LIST
from reportgen.analyses.clusters.genes_section import gene_blocks, gene_exports, gene_places
from reportgen.analyses.clusters.methods import cluster_methods
from reportgen.analyses.clusters.sphere_chart import SampleMap, sphere_plot
from reportgen.analyses.clusters.structure import RESAMPLED_SHARE
from reportgen.analyses.clusters.valleys import FEWEST_SUBJECTS
from reportgen.document import Block, Column, Details, Export, Figure, Paragraph, Section, Table
from reportgen.samples import Samples
from reportgen.stats.corrections import ALPHA
from reportgen.stats.tree import lay_out
from reportgen.study import Prepared
from reportgen.wording import count, listing, number, p_clause, percent

_STABLE = 0.75  # Hennig's mark for a stable cluster
_MOST_LEAVES = 60
_FEW = 20  # samples


def sample_clusters_section(
    clusters: SampleClusters, prepared: Prepared, samples: Samples, *, associations: Associations
) -> Section:
    clinic = clinic_part(clusters, associations, samples)
    variables = [
        samples.table[name] for name in associations.leading("clusters", "position", most=2)
    ]
    tracks = pd.concat([clusters.cluster, *variables], axis=1)
    summary = _summary(clusters)
    return Section(
        id="clusters",
        title="Clusters and the clinic",
        findings=[_finding(clusters), *clinic.findings],
        in_brief=4,
        blocks=[
            _sphere_figure(clusters, variables),
            *_notes(clusters),
            *_structure_figure(clusters, samples),
            _summary_table(clusters, summary),
            _details(clusters),
            *clinic.blocks,
            *gene_blocks(clusters, prepared, tracks),
        ],
        how_to_read=(
            "Any method will cut samples into clusters, even if they only differ by degrees. "
            "Treat the clusters as subtypes only if the test finds separate groups and they are "
            "stable; otherwise they are stretches of a continuum, and a sample's position on the "
            f"main line says more than its cluster. {clinic.how_to_read}"
        ).strip(),
        cautions=clinic.cautions,
        methods=f"{cluster_methods(clusters, samples)} {clinic.methods}".strip(),
        exports=[
            Export("sample_clusters", _by_sample(clusters)),
            Export("cluster_summary", summary),
            Export("cluster_gaps", clusters.neighbours),
            *gene_exports(clusters),
        ],
        headline=_headline(clusters) | dict(clinic.headline),
        places=gene_places(clusters.genes),
    )


def _headline(clusters: SampleClusters) -> dict[str, object]:
    structure = clusters.structure
    return {
        "method": clusters.options.method,
        "clusters": clusters.cluster.nunique(),
        "fine_clusters": clusters.fine.nunique(),
        "outliers": int(clusters.space.outliers.sum()),
        "structure_tested": structure is not None,
        "structure_p_value": clusters.structure_p_value,
        "tightness_p_value": structure.tightness_p_value if structure else None,
        "gaps_p_value": structure.gaps_p_value if structure else None,
        "separate_groups": clusters.supported,
    }


def _p_clause(p: float, clusters: SampleClusters) -> str:
    """Write the smallest p-value that the clouds can give as a bound."""
    return p_clause(p).replace("=", "≤" if p <= 1 / (clusters.options.null_clouds + 1) else "=")


def _finding(clusters: SampleClusters) -> str:
    sizes = clusters.cluster.value_counts(sort=False)
    everyone = f"{sizes.sum():,} samples"
    found = count(len(sizes), "cluster")
    if 1 < len(sizes) <= 5:
        names = "C1 and C2" if len(sizes) == 2 else f"C1 to C{len(sizes)}"
        held = f"{listing(number(size, 0) for size in sizes)} samples"
        if sizes.nunique() == 1:
            held = f"{count(sizes.max(), 'sample')} each"
        found += f" of {held} ({names})"
    if not clusters.structure:
        return (
            f"There are too few independent samples to test whether the {everyone} fall into "
            f"separate groups. They are described as {found}."
        )
    p = _p_clause(clusters.structure_p_value, clusters)
    if not clusters.supported:
        weak = " In so small a study, only wide gaps can be detected." * int(sizes.sum() < _FEW)
        cut = f"They are cut into {found}, which should be read as describing a continuum."
        if len(sizes) == 1:
            cut = "They are left as one cluster."
        elif sizes.max() == 1:
            cut = "With these settings, every sample is left in a cluster of its own."
        return (
            f"There is no evidence that the {everyone} fall into separate groups ({p}). {cut}{weak}"
        )
    if clusters.options.method == "published":
        return (
            f"The {everyone} fall into separate groups ({p}), by the default method's test. FOREL "
            f"as published gives {found}, which need not be those groups."
        )
    text = f"The {everyone} fall into separate groups ({p}), best described as {found}."
    unclear = clusters.neighbours[~(clusters.neighbours["gap_p_value"] <= ALPHA)]
    if len(sizes) > 2 and len(unclear) == len(sizes) - 1:
        text += " The evidence comes from the gaps together: no single one is clear."
    elif len(sizes) > 2 and len(unclear):
        pairs = listing("between " + unclear["first"] + " and " + unclear["second"], 3, "or")
        text += f" Not all may be distinct: there is no clear gap {pairs}."
    if len(unstable := clusters.stability.index[clusters.stability < _STABLE]):
        text += f" Resampling does not reliably bring back {listing(unstable, 5, 'or')}."
    return text


def _notes(clusters: SampleClusters) -> list[Block]:
    notes, published = [], clusters.options.method == "published"
    if published:
        notes.append(
            "These clusters come from FOREL as published, which recovers known groups poorly. "
            "Leave out `method` under `[sample_clusters]` for the default."
        )
    if published and len(clusters.cluster) > MOST_RESAMPLED_PUBLISHED:
        notes.append(f"Its stability is measured only up to {MOST_RESAMPLED_PUBLISHED} samples.")
    if len(outliers := clusters.cluster.index[clusters.space.outliers]):
        placed = "" if published else ", and then given to the nearest cluster"
        notes.append(
            f"Unlike any other sample: {listing(outliers)} (ringed in the figure). Such outliers "
            f"are left out of the components and the test for groups{placed}."
        )
    return [Paragraph(" ".join(notes), "note")] if notes else []


def _sphere_figure(clusters: SampleClusters, variables: list[pd.Series]) -> Figure:
    space = clusters.space
    across, up = (f"Component {i + 1} ({percent(space.shares[i])} of the variance)" for i in (0, 1))
    samples = SampleMap(
        xy=space.scores[:, :2],
        axis_titles=(across, up),
        curve=np.pad(clusters.curve, ((0, 0), (0, 1)))[:, :2],
        cluster=clusters.cluster,
        fine=clusters.fine,
        outliers=pd.Series(space.outliers, clusters.cluster.index),
    )
    caption = (
        f"Each dot is a sample, placed by the {space.n_genes:,} most variable genes: those close "
        "together have similar expression. Each sphere is a fine FOREL cluster, and reaches its "
        "farthest member. The dashed curve is the main line of variation."
    )
    if space.n_used > 2:
        caption += (
            f" Clusters that overlap here may part in another of the {space.n_used} components."
        )
    if variables:
        caption += (
            " On the right, colour shows what is most associated with the clusters or the line; a "
            "sphere takes its members' mean or commonest level."
        )
    graphic = sphere_plot(samples, variables)
    return Figure("cluster-spheres", "A map of the samples.", caption, graphic)


def _structure_figure(clusters: SampleClusters, samples: Samples) -> list[Block]:
    if not (structure := clusters.structure):
        return []
    tests = [
        NullPanel(
            title,
            f"{'Yes' if p <= ALPHA else 'No evidence'}: {_p_clause(p, clusters)}",
            ends,
            values,
        )
        for title, p, ends, values in (
            (
                "Tighter than parts of one cloud?",
                structure.tightness_p_value,
                ("loose", "tight"),
                structure.tightness,
            ),
            (
                "Emptier between than a gradient?",
                structure.gaps_p_value,
                ("no gaps", "clear gaps"),
                structure.gaps,
            ),
        )
    ]
    caption = (
        "Left: how many samples lie at each position, coloured by cluster. Middle and right: the "
        f"study (red) beside {clusters.options.null_clouds:,} simulated studies without groups "
        "(grey), bell-shaped and evenly spread, which were clustered in the same way. Groups are "
        "claimed only if both tests succeed, so the larger p-value stands for both."
    )
    if samples.subjects is not None:
        caption += f" Samples of one {samples.subjects.name} are as alike there as in the study."
    graphic = structure_panels(clusters.position, clusters.cluster, tests)
    return [Figure("cluster-structure", "Are there separate groups?", caption, graphic)]


def _summary(clusters: SampleClusters) -> pd.DataFrame:
    genes, by = clusters.genes, clusters.cluster.astype(str)
    names = clusters.stability.index
    markers = genes.markers.groupby("cluster")["gene"].agg(lambda own: ", ".join(own.head(5)))
    best_terms = genes.terms.groupby("list")["term_name"].first()
    columns = {
        "size": by.value_counts(),
        "fine_clusters": clusters.fine.groupby(by).nunique(),
        "position": clusters.position.groupby(by).mean(),
        "stability": clusters.stability,
        "markers": markers.reindex(names, fill_value=""),
        "term_name": pd.Series([best_terms.get(MARKER_LIST.format(n), "") for n in names], names),
    }
    return pd.DataFrame(columns, names).rename_axis("cluster").reset_index()


def _summary_table(clusters: SampleClusters, summary: pd.DataFrame) -> Table:
    columns = [
        Column("cluster", "Cluster"),
        Column("size", "Samples", "integer"),
        Column("position", "Position", "number"),
        Column("stability", "Stability", "number"),
        Column("markers", "Best markers", "long"),
    ]
    if summary["term_name"].any():
        columns.append(Column("term_name", "Markers' best term"))
    caption = "Position is the mean on the main line, from 0 to 1."
    if clusters.stability.notna().any():
        caption += (
            " Stability is how fully a cluster comes back when a random "
            f"{percent(RESAMPLED_SHARE)} of the study is clustered anew: 1 is always, and below "
            f"{_STABLE} is unreliable. The halves of a continuum can be stable too."
        )
    return Table("cluster-summary", "The clusters.", summary, columns, caption, "cluster_summary")


def _by_sample(clusters: SampleClusters) -> pd.DataFrame:
    table = pd.concat([clusters.cluster, clusters.position, clusters.fine], axis=1)
    components = {f"component_{i + 1}": clusters.space.scores[:, i] for i in range(3)}
    return table.assign(outlier=clusters.space.outliers, **components).reset_index()


def _details(clusters: SampleClusters) -> Details:
    blocks: list[Block] = []
    if 1 < clusters.fine.nunique() <= _MOST_LEAVES:
        tree = centroid_dendrogram(lay_out(clusters.tree), clusters.fine, clusters.cluster)
        caption = "Average linkage (UPGMA) of the centroids. Colours are the clusters."
        blocks.append(Figure("cluster-tree", "How the fine clusters are related.", caption, tree))
    if clusters.cluster.nunique() > 1 and not np.isnan(clusters.wilks_lambda):
        axes = count(clusters.space.n_used, "component")
        text = (
            f"Wilks' lambda of the clusters (MANOVA on {axes}) is "
            f"{number(clusters.wilks_lambda, 3)}, where 0 is complete separation and 1 is none. "
            "It has no p-value, because the same data made the clusters."
        )
        blocks.append(Paragraph(text))
    gap_columns = [
        Column("first", "Cluster"),
        Column("second", "Neighbour"),
        Column("separation", "Separation (SD)", "number", decimals=1),
        Column("gap_p_value", "Gap: adjusted p", "p"),
    ]
    gap_caption = (
        "Separation is the distance between the centroids in units of the spread around them; the "
        "halves of an even gradient reach 3.5. The p-value compares the gap with the widest in "
        f"each simulated gradient, and takes {FEWEST_SUBJECTS} subjects on each side."
    )
    sample_columns = [
        Column("sample", "Sample"),
        Column("cluster", "Cluster"),
        Column("fine_cluster", "Fine cluster"),
        Column("position", "Position", "number"),
    ]
    in_order = _by_sample(clusters).iloc[clusters.order]
    blocks += [
        Table(
            "cluster-gaps",
            "Neighbouring clusters.",
            clusters.neighbours,
            gap_columns,
            gap_caption,
            "cluster_gaps",
        ),
        Table(
            "cluster-samples",
            "The samples.",
            in_order,
            sample_columns,
            export="sample_clusters",
            html_rows=300,
        ),
    ]
    return Details("cluster-details", "Fine clusters, gaps, and each sample's cluster", blocks)
