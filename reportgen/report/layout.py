"""How samples are arranged in every heatmap: their order, and the tracks over them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Ints
from reportgen.pipeline import Results
from reportgen.remarks import Skipped
from reportgen.samples import Samples

_MOST_TRACKS = 4
_MOST_LEVELS = 12


@dataclass(frozen=True, eq=False)
class SampleLayout:
    order: Ints  # columns of the matrix, from left to right
    tracks: pd.DataFrame  # a few columns by sample, already in that order
    ordered_by: str  # for a caption


def lay_out_samples(samples: Samples, results: Results) -> SampleLayout:
    """Follow `order_by`, else the clusters; show what was compared and what the clusters follow."""
    table, clusters = samples.table, results.clusters
    compared = [c.design.variable for c in results.comparisons if c.design]
    readable = [
        name
        for name in dict.fromkeys(
            (*compared, *results.cluster_associations.leading(), *samples.variables)
        )
        if table[name].dtype == float or table[name].nunique() <= _MOST_LEVELS
    ]
    # Identifiers may order the samples, but a track would print their values.
    private = {*samples.unused, None if samples.subjects is None else samples.subjects.name}
    ordering = [name for name in samples.order_by if name not in private]
    tracks = table[list(dict.fromkeys((*ordering, *readable)))[:_MOST_TRACKS]]
    order: Ints = np.arange(len(table))
    ordered_by = "name"
    if not isinstance(clusters, Skipped):
        order, ordered_by = clusters.order, "cluster"
        if clusters.cluster.nunique() > 1:
            tracks = tracks.rename(columns={"cluster": "cluster (as given)"})
            tracks.insert(0, "cluster", clusters.cluster)
    if samples.order_by:
        by_position = table.reset_index(drop=True)
        order = by_position.sort_values(list(samples.order_by), kind="stable").index.to_numpy()
        ordered_by = ", then ".join(samples.order_by)
    return SampleLayout(order, tracks.iloc[order], ordered_by)
