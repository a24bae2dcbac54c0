"""The `[coherence]` table."""

from typing import Literal, Self

from pydantic import Field, model_validator

from reportgen.spec.base import Correction, Probability, SpecPath, StageOptions
from reportgen.spec.expression import DeclaredScale, Normalisation

MOST_RANDOM_SETS = 100_000


class CoherenceOptions(StageOptions):
    """Which terms behave as a unit, and enrichment weighted by each gene's part in its term."""

    method: Literal["default", "published"] = "default"
    """`default` matches random sets to a term's size and expression levels; `published`, to its
    size alone."""
    min_size: int = Field(default=10, ge=2, le=5_000)
    """The fewest analysed genes in a scored term."""
    max_size: int = Field(default=500, ge=2, le=5_000)
    """The most analysed genes in a scored term. Time grows with its square."""
    random_sets: int = Field(default=10_000, ge=100, le=MOST_RANDOM_SETS)
    """How many random sets each term is ranked among."""
    gene_table: Literal["best", "all"] = "best"
    """Whether `coherence_genes.tsv` holds the 500 `best` significant terms, or `all` terms (some 20
    MB)."""
    background: Literal["annotated", "all"] = "annotated"
    """The analysed genes that random sets and lists are drawn from: those `annotated` (with
    gene-set files alone, every one), or `all`."""
    reference: SpecPath | None = None
    """A matrix from other studies to take the correlations from, over the genes that it shares with
    this one."""
    reference_scale: DeclaredScale | None = None
    """Its `expression.scale`."""
    reference_normalise: Normalisation = "auto"
    """Its `expression.normalise`."""
    reference_probes: SpecPath | None = None
    """Its `expression.probes`."""
    permutations: int = Field(default=1_000, ge=100, le=100_000)
    """How many draws the weighted test makes."""
    max_permutations: int = Field(default=10_000, ge=100, le=1_000_000)
    """Draws go on up to this many while a term fails only for lack of them."""
    coherent_only: bool = False
    """Leave incoherent terms out of the weighted test. For ready-made lists this needs a
    `reference`."""
    correction: Correction = "BH"
    """The correction over terms."""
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
