"""What the section on clusters says of their genes."""

import pandas as pd

from reportgen.analyses.clusters.analysis import SampleClusters
from reportgen.analyses.clusters.genes import LEAST_MARKER_EFFECT, ClusterGenes
from reportgen.analyses.columns import (
    ADJUSTED_P,
    SOURCE,
    TERM,
)
from reportgen.charts.heatmap import heatmap, z_scores
from reportgen.document import (
    Block,
    Column,
    Details,
    Export,
    Figure,
    Paragraph,
    Rank,
    Table,
)
from reportgen.study import Prepared
from reportgen.wording import count

_ANCHOR = "cluster-markers"
_HEATMAP_ROWS = 20
_TERMS_PER_LIST = 8


def gene_blocks(clusters: SampleClusters, prepared: Prepared, tracks: pd.DataFrame) -> list[Block]:
    """Return the markers' heatmap under `tracks`, and in a fold the tables of genes and terms."""
    genes, unit = clusters.genes, "z-score" if prepared.standardised else "log2"
    difference = Column("log2_difference", f"Difference ({unit})", "number")
    blocks: list[Block] = [_marker_table(genes, difference)] if len(genes.all_markers) else []
    blocks += [*_discriminant_blocks(clusters, difference), *_gene_cluster_blocks(genes)]
    if len(genes.terms):
        blocks.append(_term_table(genes))
    elif genes.terms_tested:
        blocks.append(Paragraph("No term is significantly enriched among these genes."))
    fold = Details(_ANCHOR, "The genes behind the clusters, and what they do", blocks)
    return [*_marker_figure(clusters, prepared, tracks), fold] if blocks else []


def gene_exports(clusters: SampleClusters) -> list[Export]:
    genes = clusters.genes
    exports = [
        Export("discriminant_genes", genes.discriminant),
        Export("cluster_markers", genes.markers),
        Export("subgroup_markers", genes.subgroup_markers.rename(columns={"cluster": "subgroup"})),
        Export("cluster_terms", genes.terms.drop(columns="url")),
    ]
    if clusters.options.gene_clusters:
        exports.append(Export("gene_clusters", genes.gene_clusters))
    return exports


def _marker_figure(
    clusters: SampleClusters, prepared: Prepared, tracks: pd.DataFrame
) -> list[Block]:
    markers = clusters.genes.all_markers
    if markers.empty:
        return []
    each = max(1, _HEATMAP_ROWS // markers["cluster"].nunique())
    shown = markers.groupby("cluster").head(each).drop_duplicates("gene")
    *_, finest = clusters.groupings.values()
    tracks = tracks.rename(columns={"cluster": "cluster (as given)"})
    tracks.insert(0, "cluster", clusters.subgroup.cat.set_categories(finest.cat.categories))
    graphic = heatmap(
        z_scores(prepared.values[shown.index][:, clusters.order]),
        key_title="z-score",
        row_labels=list(shown["gene"]),
        column_labels=list(clusters.cluster.index[clusters.order]),
        tracks=tracks.iloc[clusters.order],
        max_height=min(11.0 * len(shown), 280),
    )
    caption = (
        "The genes that are most clearly high in one group; each column is a sample. The groups "
        "were made from the genes, so some such pattern appears in any study: it describes them "
        "and does not confirm them."
    )
    rank = Rank.DETAIL if clusters.sorting else Rank.EVIDENCE
    return [Figure("cluster-marker-heatmap", "What marks each group.", caption, graphic, rank)]


def _discriminant_blocks(clusters: SampleClusters, difference: Column) -> list[Block]:
    genes, least = clusters.genes, f"{clusters.options.min_j5:g}"
    if genes.ends is None:
        return []
    start, end = genes.ends
    if genes.discriminant.empty:
        text = f"No gene differs between {start} and {end} by {least} times the average difference."
        return [Paragraph(text)]
    columns = [
        Column("gene", "Gene"),
        Column("higher_in", "Higher in"),
        difference,
        Column("j5", "J5", "number", decimals=1),
        Column("support", "Support", "percent"),
    ]
    caption = (
        f"J5 is the difference of means, {end} minus {start}, over that of the average gene; "
        f"{count(len(genes.discriminant), 'gene')} reached ±{least}. Support is the share of "
        "resamples, each leaving a few samples out, in which the gene still does."
    )
    title = f"Genes that tell the two ends of the main trend apart, {start} and {end}."
    return [
        Table(
            "discriminant-genes",
            title,
            genes.discriminant,
            columns,
            caption,
        )
    ]


def _gene_cluster_blocks(genes: ClusterGenes) -> list[Block]:
    if genes.gene_clusters.empty:
        return []
    by_cluster = genes.gene_clusters.groupby("gene_cluster", sort=False)["gene"]
    table = by_cluster.agg(size="size", genes=", ".join).reset_index()
    columns = [
        Column("gene_cluster", "Gene cluster"),
        Column("size", "Size", "integer"),
        Column("genes", "Genes", "long"),
    ]
    caption = (
        f"FOREL as published, on the correlations between the {len(genes.gene_clusters):,} most "
        "variable genes. It puts genes in clusters whether or not they move together."
    )
    title = "FOREL with genes as the objects."
    return [Table("gene-clusters", title, table, columns, caption)]


def _term_table(genes: ClusterGenes) -> Table:
    ranks = genes.terms.groupby("list").cumcount()
    shown = genes.terms.loc[ranks[ranks < _TERMS_PER_LIST].sort_values(kind="stable").index]
    columns = [
        Column("list", "Gene list"),
        TERM,
        SOURCE,
        Column("overlap", "Hits", "integer"),
        ADJUSTED_P,
        Column("genes", "Genes", "long", rank=Rank.DETAIL),
    ]
    caption = (
        "The best terms of each list, by the EASE test with one correction over all lists. A term "
        "says what the genes have in common, and is no evidence that the clusters are real."
    )
    title = "What these genes do."
    return Table("cluster-terms", title, shown, columns, caption)


def _marker_table(genes: ClusterGenes, difference: Column) -> Table:
    markers = genes.all_markers.reset_index(drop=True)
    ranks = markers.groupby("cluster").cumcount()
    columns = [
        Column("cluster", "Group"),
        Column("gene", "Gene"),
        difference,
        Column("effect", "Difference (SD)", "number"),
    ]
    caption = (
        f"Each gene is highest in its group, and there at least {LEAST_MARKER_EFFECT} standard "
        "deviations above the other samples."
    )
    if len(genes.subgroup_markers):
        caption += " A subgroup is compared with the rest of the group that holds it."
    shown = markers.loc[ranks.sort_values(kind="stable").index]
    return Table("marker-genes", "Markers, best first.", shown, columns, caption)
