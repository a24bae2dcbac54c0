"""The tables of the clusters, their gaps and their samples."""

import numpy as np
import pandas as pd

from reportgen.analyses.clusters.analysis import SampleClusters, lineage_of
from reportgen.analyses.clusters.genes import MARKER_LIST
from reportgen.analyses.clusters.stability import RESAMPLED_SHARE, STABLE
from reportgen.analyses.clusters.valleys import FEWEST_SUBJECTS
from reportgen.document import Block, Column, Export, Paragraph, Rank, Table
from reportgen.wording import count, number, percent

_SUBGROUP_COLUMNS = ["cluster", "parent", "size", "adjusted_p_value", "stability"]


class ClusterTables:
    """Each table is made once, for the page and for its file."""

    def __init__(self, clusters: SampleClusters) -> None:
        self._clusters, genes = clusters, clusters.genes
        by, names = clusters.cluster.astype(str), clusters.stability.index
        columns = {
            "size": by.value_counts(),
            "fine_clusters": clusters.fine.groupby(by).nunique(),
            "position": clusters.position.groupby(by).mean(),
            "stability": clusters.stability,
        }
        summary = pd.DataFrame(columns, names).rename_axis("cluster").reset_index()
        self._summary = self._with_markers(summary, genes.markers)
        rows = [
            (name, split.parent, size, split.adjusted_p_value, stable)
            for split in clusters.splits
            for name, size, stable in zip(
                split.names, np.bincount(split.labels), split.stability, strict=True
            )
        ]
        subgroups = pd.DataFrame(rows, columns=_SUBGROUP_COLUMNS)
        self._subgroups = self._with_markers(subgroups, genes.subgroup_markers)
        parts = clusters.cluster, clusters.position, clusters.subgroup, clusters.fine
        components = {f"component_{i + 1}": clusters.space.scores[:, i] for i in range(3)}
        by_sample = pd.concat(parts, axis=1).assign(outlier=clusters.space.outliers, **components)
        self._by_sample = by_sample.reset_index()

    def _with_markers(self, table: pd.DataFrame, markers: pd.DataFrame) -> pd.DataFrame:
        genes, terms = markers["gene"], self._clusters.genes.terms
        best_terms = terms.drop_duplicates("list").set_index("list")["term_name"]
        return table.assign(
            markers=[", ".join(genes[markers["cluster"] == name][:5]) for name in table["cluster"]],
            term_name=[best_terms.get(MARKER_LIST.format(name), "") for name in table["cluster"]],
        )

    def exports(self) -> list[Export]:
        sorting = self._clusters.sorting
        return [
            Export("sample_clusters", self._by_sample),
            Export("cluster_summary", self._summary),
            Export("cluster_gaps", self._clusters.neighbours),
            Export("subgroups", self._subgroups.rename(columns={"cluster": "subgroup"})),
            *([Export("design_shares", sorting.table)] if sorting else []),
        ]

    def summary(self) -> Table:
        clusters = self._clusters
        table = pd.concat([self._summary, self._subgroups]) if clusters.splits else self._summary
        if clusters.splits:
            table = table.sort_values("cluster", key=lambda names: names.map(lineage_of))
        columns = [
            Column("cluster", "Group" if clusters.splits else "Cluster"),
            Column("size", "Samples", "integer"),
            *([Column("stability", "Stability", "number")] * bool(table["stability"].count())),
            Column("genes", "Marker genes", "long"),
            *(
                [Column("term_name", "Best pathway, over all its markers")]
                * bool(table["term_name"].any())
            ),
        ]
        caption = "A subgroup's markers are high against the rest of the group that holds it. "
        caption *= bool(clusters.splits)
        if table["stability"].count():
            caption += (
                "Stability is how fully a group comes back when a random "
                f"{percent(RESAMPLED_SHARE)} of the study is clustered anew: 1 is always, and "
                f"below {STABLE} is unreliable. The halves of a continuum can be stable too."
            )
        shown, rank = table.assign(genes=table["markers"]), Rank.EVIDENCE
        if clusters.sorting:
            rank = Rank.DETAIL
        return Table(
            "cluster-summary",
            "The clusters.",
            shown,
            columns,
            caption,
            rank=rank,
        )

    def details(self) -> list[Block]:
        clusters = self._clusters
        gap_columns = [
            Column("first", "Cluster"),
            Column("second", "Neighbour"),
            Column("separation", "Separation (SD)", "number", decimals=1),
            Column("gap_p_value", "Gap: adjusted p", "p"),
        ]
        caption = (
            "Separation is the distance between the centroids in units of the spread around them; "
            "the halves of an even gradient reach 3.5. The p-value compares the gap with the "
            f"widest in each simulated gradient; it needs {FEWEST_SUBJECTS} subjects on each side."
        )
        title, gaps = "Neighbouring clusters.", clusters.neighbours
        blocks: list[Block] = [Table("cluster-gaps", title, gaps, gap_columns, caption)]
        if clusters.cluster.nunique() > 1 and not np.isnan(clusters.wilks_lambda):
            axes = count(clusters.space.n_used, "component")
            text = (
                f"Wilks' lambda of the clusters (MANOVA on {axes}) is "
                f"{number(clusters.wilks_lambda, 3)}, where 0 is complete separation and 1 is "
                "none. It has no p-value, because the same data made the clusters."
            )
            blocks.append(Paragraph(text))
        columns = [
            Column("sample", "Sample"),
            Column("cluster", "Cluster"),
            *([Column("subgroup", "Subgroup")] * bool(clusters.splits)),
            Column("fine_cluster", "Fine cluster"),
            Column("position", "Position", "number"),
        ]
        in_order, caption = (
            self._by_sample.iloc[clusters.order],
            "Position runs along the main trend, from 0 to 1.",
        )
        return [
            *blocks,
            Table("cluster-samples", "The samples.", in_order, columns, caption),
        ]
