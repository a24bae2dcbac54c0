"""How samples are arranged in every heatmap: their order, and the tracks over them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Ints
from reportgen.charts.colors import with_further_track
from reportgen.pipeline import Results
from reportgen.remarks import Skipped
from reportgen.samples import Samples

_MOST_TRACKS = 4
_MOST_LEVELS = 12
_MOST_SUBJECTS = 8


@dataclass(frozen=True, eq=False)
class SampleLayout:
    order: Ints  # columns of the matrix, from left to right
    tracks: pd.DataFrame  # a few columns by sample, already in that order
    ordered_by: str  # for a caption


def design_variables(samples: Samples, results: Results) -> list[str]:
    """Return the columns that the comparisons ask about, then an experiment's other factors."""
    asked = [name for c in results.comparisons if c.design for name in c.design.variables]
    return list(dict.fromkeys((*asked, *samples.factors)))


def lay_out_samples(samples: Samples, results: Results) -> SampleLayout:
    """Follow `order_by`, else an experiment's design, else the clusters.

    The tracks show what was compared, and what the clusters follow.
    """
    table, clusters = samples.table, results.clusters
    compared = design_variables(samples, results)
    readable = [
        name
        for name in dict.fromkeys(
            (
                *compared,
                *samples.batches,
                *results.cluster_associations.leading(),
                *samples.variables,
            )
        )
        if table[name].dtype == float or table[name].nunique() <= _MOST_LEVELS
    ]
    # Identifiers may order the samples, but a track would print their values.
    private = {*samples.unused, None if samples.subjects is None else samples.subjects.name}
    ordering = [name for name in samples.order_by if name not in private]
    tracks = table[list(dict.fromkeys((*ordering, *readable)))[:_MOST_TRACKS]]
    order: Ints = np.arange(len(table))
    ordered_by = "name"
    keys = samples.order_by or (compared if samples.is_experiment else ())
    if not (isinstance(clusters, Skipped) or (samples.is_experiment and compared)):
        order, ordered_by = clusters.order, "cluster"
        if clusters.cluster.nunique() > 1:
            tracks = tracks.rename(columns={"cluster": "cluster (as given)"})
            tracks.insert(0, "cluster", clusters.cluster)
    if samples.is_experiment and samples.subjects is not None and "subject" not in tracks:
        codes, subjects = pd.factorize(samples.subjects)
        if len(subjects) <= _MOST_SUBJECTS:  # numbered, since their names may be private
            numbers = pd.Categorical.from_codes(codes, [f"{i + 1}" for i in range(len(subjects))])
            tracks = with_further_track(tracks, pd.Series(numbers, table.index, name="subject"))
    if keys:
        by_position = table.reset_index(drop=True)
        order = by_position.sort_values(list(keys), kind="stable").index.to_numpy()
        ordered_by = ", then ".join(keys)
    return SampleLayout(order, tracks.iloc[order], ordered_by)
