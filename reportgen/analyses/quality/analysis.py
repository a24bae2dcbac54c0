"""The quality of the samples: distributions, likeness, principal components and mix-ups."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from reportgen.analyses.clinic.analysis import Associations, associate
from reportgen.analyses.quality.distances import (
    Neighbours,
    compare_samples,
    correlate_pairs,
    find_neighbours,
)
from reportgen.analyses.quality.neighbours import can_screen, find_duplicates, find_outliers
from reportgen.analyses.quality.sex_markers import SexCheck
from reportgen.arrays import Floats, Ints
from reportgen.parallel import SERIAL, Workers, blocks
from reportgen.remarks import Remarks
from reportgen.samples import Samples
from reportgen.stats.components import most_variable, principal_components
from reportgen.study import Prepared, Study
from reportgen.variables import subject_codes

QUANTILES = {"q05": 0.05, "q25": 0.25, "median": 0.5, "q75": 0.75, "q95": 0.95}
LIBRARY_SIZE = "library size"
_COMPONENT_GENES = 2_000
_COMPONENTS = 5
_MOST_MAPPED = 280  # samples; the map of their correlations has no more pixels
_SAMPLES_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class Projection:
    """The leading principal components, and what they follow."""

    scores: pd.DataFrame  # samples x PC1, PC2, ...
    shares: Floats  # of the variance
    n_genes: int
    associations: Associations


@dataclass(frozen=True, eq=False)
class Quality:
    """What was found of the samples. Numbers of samples count columns of the matrix."""

    # By sample name. Columns: those of QUANTILES, missing (a share), library_size (for counts),
    # nearest_sample, nearest_distance, nearest_correlation.
    samples: pd.DataFrame
    mapped: Ints  # all samples, or evenly spaced ones of a large study
    correlations: Floats  # of every two of those
    screened: bool  # whether there are enough samples and genes to tell an outlier
    outliers: Ints
    duplicates: Ints  # a pair in each row
    duplicate_correlations: Floats
    sex: SexCheck | None
    before: Projection
    after: Projection | None  # with `adjust_for` taken out
    remarks: Remarks  # of the preparation and the adjustment
    methods: str  # of the same


def assess_quality(
    study: Study,
    prepared: Prepared,
    adjusted: Prepared,
    *,
    sex: SexCheck | None = None,
    rng: np.random.Generator,
    workers: Workers = SERIAL,
) -> Quality:
    """Check the samples of `prepared`. Nothing is dropped: that is left to the user."""
    samples, n_genes = study.samples, len(prepared.values)
    n_samples, subjects = len(samples.table), subject_codes(samples)
    mapped = np.linspace(0, n_samples - 1, min(n_samples, _MOST_MAPPED)).round().astype(int)
    correlations, distances = compare_samples(prepared.values, mapped)
    between = distances[np.triu_indices(len(mapped), 1)]
    between = between[np.isfinite(between)]
    first, second = rng.spawn(2)
    with workers.side_by_side() as start:
        projecting = start(partial(_project, prepared, replace(samples, adjust_for=()), first))
        searching = start(partial(find_neighbours, prepared.values, subjects, workers))
        before, near = projecting(), searching()
    groups = _conditions(study)
    duplicates = find_duplicates(near, between, subjects=subjects, n_genes=n_genes)
    return Quality(
        samples=_describe_samples(prepared, near, workers),
        mapped=mapped,
        correlations=correlations,
        screened=can_screen(n_samples, n_genes),
        outliers=find_outliers(near, between, subjects=subjects, groups=groups, n_genes=n_genes),
        duplicates=duplicates,
        duplicate_correlations=correlate_pairs(prepared.values, *duplicates.T),
        sex=sex,
        before=before,
        after=_project(adjusted, samples, second) if samples.adjust_for else None,
        remarks=adjusted.remarks,
        methods=adjusted.methods,
    )


def design_columns(study: Study) -> list[str]:
    """Return the columns that say what was done to each sample, the compared ones first."""
    return list(dict.fromkeys((*study.compared, *study.samples.factors)))


def _conditions(study: Study) -> Ints:
    """Number the combinations of the design's groups; -1 where a sample's is not known.

    Without replicates, the design says nothing of how far a sample may lie from the others.
    """
    table = study.samples.table[design_columns(study)]
    if not study.samples.is_experiment:
        table = table.select_dtypes("category")
    if table.empty or table.duplicated(keep=False).mean() < 0.5:
        return np.full(len(table), -1)
    return table.groupby(list(table), observed=True).ngroup().fillna(-1).to_numpy(int)


def _describe_samples(prepared: Prepared, near: Neighbours, workers: Workers) -> pd.DataFrame:
    pieces = blocks(len(prepared.sample_names), _SAMPLES_AT_ONCE)
    summaries = np.vstack(
        workers.map(_distributions, (prepared.values[:, piece] for piece in pieces))
    )
    table = pd.DataFrame(summaries, prepared.sample_names, [*QUANTILES, "missing"])
    if prepared.library_sizes is not None:
        table["library_size"] = prepared.library_sizes
    known = np.isfinite(near.distances[:, 0])
    return table.assign(
        nearest_sample=table.index[near.samples[:, 0]].where(known),
        nearest_distance=np.where(known, near.distances[:, 0], np.nan),
        nearest_correlation=near.correlations,
    )


def _distributions(values: Floats) -> Floats:
    """Return a row for each sample: its quantiles, and the share that is missing."""
    rising = np.array(values.T, order="C")
    rising.sort(axis=1)  # missing values go last
    present = np.sum(~np.isnan(rising), axis=1)
    places = np.rint(np.outer(np.maximum(present - 1, 0), list(QUANTILES.values()))).astype(int)
    return np.column_stack([np.take_along_axis(rising, places, axis=1), 1 - present / len(values)])


def _project(prepared: Prepared, samples: Samples, rng: np.random.Generator) -> Projection:
    genes = most_variable(prepared.filled, _COMPONENT_GENES, standardised=prepared.standardised)
    components = principal_components(prepared.filled[genes], _COMPONENTS)
    k = max(int(np.count_nonzero(components.shares)), 2)
    names = [f"PC{i + 1}" for i in range(k)]
    scores = pd.DataFrame(components.scores[:, :k], prepared.sample_names, names)
    sizes = prepared.library_sizes
    extra = None if sizes is None else pd.DataFrame({LIBRARY_SIZE: sizes}, scores.index)
    # A response may rise and fall again, so an experiment's times are tested as groups.
    steps = {name: samples.table[name].cat.as_unordered() for name in samples.factors}
    as_groups = replace(samples, table=samples.table.assign(**steps))
    associations = associate(scores, as_groups, rng=rng, extra=extra)
    return Projection(scores, components.shares[:k], len(genes), associations)
