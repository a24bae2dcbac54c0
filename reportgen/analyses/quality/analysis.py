"""The quality of the samples: distributions, likeness, principal components and mix-ups."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.analyses.clinic.analysis import Associations, associate
from reportgen.analyses.quality.neighbours import (
    can_screen,
    compare_samples,
    find_duplicates,
    find_outliers,
    nearest,
)
from reportgen.analyses.quality.sex_markers import SexCheck, check_sex
from reportgen.arrays import Floats, Ints
from reportgen.remarks import Remarks
from reportgen.samples import Samples
from reportgen.stats.components import most_variable, principal_components
from reportgen.study import Prepared, Study
from reportgen.variables import subject_codes

QUANTILES = {"q05": 0.05, "q25": 0.25, "median": 0.5, "q75": 0.75, "q95": 0.95}
LIBRARY_SIZE = "library size"
_COMPONENT_GENES = 2_000
_COMPONENTS = 5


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
    correlations: Floats  # samples x samples
    screened: bool  # whether there are enough samples and genes to tell an outlier
    outliers: Ints
    duplicates: Ints  # a pair in each row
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
    rng: np.random.Generator,
) -> Quality:
    """Check the samples of `prepared`. Nothing is dropped: that is left to the user."""
    samples, n_genes = study.samples, len(prepared.values)
    correlations, distances = compare_samples(prepared.values)
    subjects = subject_codes(samples)
    first, second = rng.spawn(2)
    return Quality(
        samples=_describe_samples(prepared, correlations, distances),
        correlations=correlations,
        screened=can_screen(len(distances), n_genes),
        outliers=find_outliers(distances, subjects, n_genes),
        duplicates=find_duplicates(distances, subjects, n_genes),
        sex=check_sex(study),
        before=_project(prepared, replace(samples, adjust_for=()), first),
        after=_project(adjusted, samples, second) if samples.adjust_for else None,
        remarks=adjusted.remarks,
        methods=adjusted.methods,
    )


def _describe_samples(prepared: Prepared, correlations: Floats, distances: Floats) -> pd.DataFrame:
    rising = np.array(prepared.values.T, order="C")
    rising.sort(axis=1)  # gaps go last
    n_samples, n_genes = rising.shape
    present = n_genes - np.isnan(rising).sum(axis=1)
    places = np.rint(np.outer(np.maximum(present - 1, 0), list(QUANTILES.values()))).astype(int)
    table = pd.DataFrame(
        np.take_along_axis(rising, places, axis=1), prepared.sample_names, list(QUANTILES)
    )
    table["missing"] = 1 - present / n_genes
    if prepared.library_sizes is not None:
        table["library_size"] = prepared.library_sizes
    neighbour, distance = nearest(distances)
    return table.assign(
        nearest_sample=table.index[neighbour].where(np.isfinite(distance)),
        nearest_distance=np.where(np.isfinite(distance), distance, np.nan),
        nearest_correlation=np.where(
            np.isfinite(distance), correlations[np.arange(n_samples), neighbour], np.nan
        ),
    )


def _project(prepared: Prepared, samples: Samples, rng: np.random.Generator) -> Projection:
    genes = most_variable(prepared.filled, _COMPONENT_GENES)
    components = principal_components(prepared.filled[genes], _COMPONENTS)
    k = max(int(np.count_nonzero(components.shares)), 2)
    names = [f"PC{i + 1}" for i in range(k)]
    scores = pd.DataFrame(components.scores[:, :k], prepared.sample_names, names)
    sizes = prepared.library_sizes
    extra = None if sizes is None else pd.DataFrame({LIBRARY_SIZE: sizes}, scores.index)
    associations = associate(scores, samples, rng=rng, extra=extra)
    return Projection(scores, components.shares[:k], len(genes), associations)
