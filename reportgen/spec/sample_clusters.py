"""The `[sample_clusters]` table."""

from typing import Literal

from pydantic import Field

from reportgen.spec.base import StageOptions

MOST_FOREL_OBJECTS = 2_000  # for the published form, whose time grows faster than their cube


class SampleClusterOptions(StageOptions):
    """How the samples are clustered, and how the claim of separate groups is tested."""

    method: Literal["default", "published"] = "default"
    """`default`, or FOREL as `published`, which recovers known groups poorly."""
    genes: int = Field(default=500, ge=10, le=5_000)
    """How many of the most variable genes the components are taken from."""
    max_components: int = Field(default=10, ge=1, le=30)
    """The most components to cluster on."""
    max_clusters: int = Field(default=10, ge=2, le=30)
    """The most clusters that the default method may give."""
    null_clouds: int = Field(default=200, ge=19, le=10_000)
    """How many clouds of each kind the test for groups draws."""
    resamples: int = Field(default=100, ge=10, le=1_000)
    """How many resamples measure stability and support."""
    distance: Literal["euclidean", "correlation"] = "euclidean"
    """Published FOREL: `euclidean` or `correlation`."""
    radius_margin: float = Field(default=0.2, ge=0, lt=0.5)
    """Published FOREL: the share cut from each end of the range of distances."""
    radius_steps: int = Field(default=20, ge=1, le=100)
    """Published FOREL: how many evenly spaced radii are tried in the rest."""
    recompute_range: bool = True
    """Published FOREL: take that range anew after each cluster, which separates concentric ones."""
    min_fitness: float = Field(default=0, ge=0, le=1e12)
    """Published FOREL: once no sphere reaches this 1 / variance, the samples left stay single."""
    gene_clusters: int = Field(default=0, ge=0, le=MOST_FOREL_OBJECTS)
    """Also run published FOREL on this many of the most variable genes, by correlation."""
    min_j5: float = Field(default=4, gt=0, le=100)
    """The least absolute J5 of a discriminant gene."""
    jackknife: int = Field(default=4, ge=1, le=1_000)
    """How many samples each resample of those genes leaves out."""
    markers: int = Field(default=100, ge=1, le=2_000)
    """The most marker genes of a cluster."""
