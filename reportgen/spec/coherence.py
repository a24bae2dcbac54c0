"""The `[coherence]` table."""

from typing import Literal, Self

from pydantic import Field, model_validator

from reportgen.spec.base import Correction, Probability, SpecPath, StageOptions
from reportgen.spec.expression import DeclaredScale, Normalisation

MOST_RANDOM_SETS = 100_000


class CoherenceOptions(StageOptions):
    """Which terms behave as a unit, and enrichment weighted by each gene's part in its term."""

    method: Literal["default", "published"] = "default"
    """`default` ranks a term among random genes of like expression level. `published` matches only
    its size, and so also finds terms whose genes are merely all strong or all weak."""
    min_size: int = Field(default=10, ge=2, le=5_000)
    """The fewest analysed genes of a term that is scored."""
    max_size: int = Field(default=500, ge=2, le=5_000)
    """The most analysed genes of a term that is scored. Time grows with its square."""
    random_sets: int = Field(default=10_000, ge=100, le=MOST_RANDOM_SETS)
    """How many random sets of its size each term is ranked among."""
    gene_table: Literal["best", "all"] = "best"
    """Whose genes `coherence_genes.tsv` lists: the 500 most coherent terms that pass the
    correction, or every term, which takes some 20 MB."""
    background: Literal["annotated", "all"] = "annotated"
    """The genes that random sets and lists are drawn from: the analysed genes that have any
    annotation (with gene-set files alone, all of them), or all analysed genes."""
    reference: SpecPath | None = None
    """An expression matrix from other studies, in any format that `expression.file` takes.
    Correlations then come from it, over the genes that it shares with the study."""
    reference_scale: DeclaredScale | None = None
    """What the values of `reference` are. May be left out where they make it plain."""
    reference_normalise: Normalisation = "auto"
    """How the samples of `reference` are brought into line, as `expression.normalise` says."""
    reference_probes: SpecPath | None = None
    """A table of the probes of `reference` and their genes."""
    permutations: int = Field(default=1_000, ge=100, le=100_000)
    """How many times the samples are resampled for the weighted test."""
    max_permutations: int = Field(default=10_000, ge=100, le=1_000_000)
    """Resampling goes on up to this many times, for as long as some term fails the correction
    only because too few draws have been made."""
    coherent_only: bool = False
    """Leave terms that are not coherent out of the weighted test, and so out of its correction.
    For ready-made lists this needs a `reference`."""
    correction: Correction = "BH"
    """The correction for testing many terms."""
    fdr: Probability = 0.05
    """The largest adjusted p that counts as significant."""

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.min_size > self.max_size:
            raise ValueError(
                f"`min_size` ({self.min_size}) is above `max_size` ({self.max_size}). "
                "Lower the first or raise the second."
            )
        if self.reference is None and (self.reference_scale or self.reference_probes):
            raise ValueError(
                "`reference_scale` and `reference_probes` describe a reference matrix. "
                "Give it as `reference`, or remove them."
            )
        return self
