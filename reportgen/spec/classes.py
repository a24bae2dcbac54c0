"""The `[classes]` table."""

from typing import Literal, Self

from pydantic import Field, model_validator

from reportgen.spec.base import Background, Correction, Probability, StageOptions


class ClassOptions(StageOptions):
    """The verdict on each term in each comparison, and the classes that the terms form."""

    min_term_size: int = Field(default=10, ge=1)
    """The fewest background genes that a tested term holds."""
    max_term_size: int = Field(default=500, ge=1)
    """The most background genes that a tested term holds."""
    background: Background = "annotated"
    """What a term is compared with: the analysed genes that have any annotation, all analysed
    genes, or, in the test of lists, those annotated in the source under test (as FunCluster)."""
    allow_for_detection: bool = True
    """In the test of lists, expect more of a term whose genes are easy to detect. The published
    method never does."""
    ease: bool = False
    """Take one gene from each overlap before testing it, which holds back terms with few hits."""
    correction: Correction = "BH"
    """The correction over terms: over all sources for the verdict, within each for lists."""
    alpha: Probability = 0.05
    """The largest adjusted p of a changed or enriched term, and of a link between terms."""
    select_by: Literal["adjusted", "raw"] = "adjusted"
    """Which p of a list's test must be within `alpha`. FunCluster uses the raw one."""
    method: Literal["default", "published"] = "default"
    """How terms are joined. The published test joins unrelated terms; it is here for reproducing
    earlier work."""
    min_shared: Probability = 0.5
    """A term joins the theme of a better one if this share of its leading genes lead that too.
    Half of it, of the smaller one's, can join two themes in a class."""
    min_correlation: Probability = 0.6
    """For a link by co-expression: the least correlation between the two terms' own genes."""
    group_correlation: Probability = 0.85
    """The least Spearman correlation with the seed of a co-expression group."""
    group_permutation_test: bool = False
    """Also ask for an adjusted permutation p of at most 0.05, as the paper does."""
    seed_order: Literal["significance", "identifier"] = "significance"
    """The order in which genes seed groups: the paper's, or that of its authors' program."""

    @property
    def sizes(self) -> tuple[int, int]:
        return self.min_term_size, self.max_term_size

    @model_validator(mode="after")
    def _sizes_are_in_order(self) -> Self:
        if self.min_term_size > self.max_term_size:
            raise ValueError("`min_term_size` is above `max_term_size`. Lower it, or raise that.")
        return self
