"""The `[sample_clusters]` table."""

from typing import Literal

from pydantic import Field

from reportgen.spec.base import StageOptions

MOST_FOREL_OBJECTS = 2_000  # for the published form, whose time grows faster than their cube


class SampleClusterOptions(StageOptions):
    """How the samples are clustered, and how the claim of separate groups is tested."""

    method: Literal["default", "published"] = "default"
    """`published` is FOREL as in the paper, on all genes, for up to 2,000 samples. It recovers
    known groups poorly."""
    genes: int = Field(default=500, ge=10, le=5_000)
    """How many of the most variable genes the components are taken from. Of z-scores, all are."""
    max_components: int = Field(default=10, ge=1, le=30)
    """The most components to cluster on. Only those that stand out from the noise are used."""
    max_clusters: int = Field(default=10, ge=2, le=30)
    """The most clusters that the default method may give."""
    null_clouds: int = Field(default=200, ge=19, le=10_000)
    """How many clouds without groups, of each kind, the test for structure draws. A test for
    subgroups draws as many or more, unless it has already failed."""
    resamples: int = Field(default=100, ge=10, le=1_000)
    """How many resamples measure the stability of the clusters, and the support of the genes."""
    distance: Literal["euclidean", "correlation"] = "euclidean"
    """Published FOREL: the distance between samples."""
    radius_margin: float = Field(default=0.2, ge=0, lt=0.5)
    """Published FOREL: the share cut from each end of the range of distances, to give the radii."""
    radius_steps: int = Field(default=20, ge=1, le=100)
    """Published FOREL: how many evenly spaced radii are tried."""
    recompute_range: bool = True
    """Published FOREL: take the range of distances anew after each cluster is removed."""
    min_fitness: float = Field(default=0, ge=0, le=1e12)
    """Published FOREL: once no sphere reaches this 1 / variance, the samples left stay single."""
    gene_clusters: int = Field(default=0, ge=0, le=MOST_FOREL_OBJECTS)
    """Also run published FOREL on this many of the most variable genes, by correlation."""
    min_j5: float = Field(default=4, gt=0, le=100)
    """A gene tells the ends of the main line apart if it differs this many times more than the
    average gene."""
    jackknife: int = Field(default=4, ge=1, le=1_000)
    """How many samples each resample of those genes leaves out; at most a quarter of each end."""
    markers: int = Field(default=100, ge=1, le=2_000)
    """The most marker genes of a cluster."""
