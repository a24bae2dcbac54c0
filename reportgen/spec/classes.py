"""The `[classes]` table."""

from typing import Literal, Self

from pydantic import Field, model_validator

from reportgen.spec.base import Background, Correction, Probability, StageOptions


class ClassOptions(StageOptions):
    """The verdict on each term in each comparison, and the classes that the terms form."""

    min_term_size: int = Field(default=10, ge=1)
    """The fewest background genes in a tested term."""
    max_term_size: int = Field(default=500, ge=1)
    """The most background genes in a tested term."""
    background: Background = "annotated"
    """As `modules.background`; `source` applies to the test of lists alone."""
    allow_for_detection: bool = True
    """In the test of lists, expect more of a term whose genes are easy to detect. The published
    method never does."""
    ease: bool = False
    """Take one gene from each overlap before testing it."""
    correction: Correction = "BH"
    """The correction over terms."""
    alpha: Probability = 0.05
    """The largest adjusted p of a changed or enriched term, and of a link between terms."""
    select_by: Literal["adjusted", "raw"] = "adjusted"
    """Whether a list's `adjusted` or `raw` p must be within `alpha`."""
    method: Literal["default", "published"] = "default"
    """How terms are joined: `default`, or FunCluster's `published` test, which joins unrelated
    terms."""
    min_shared: Probability = 0.5
    """The share of leading genes at which a term joins a theme."""
    min_correlation: Probability = 0.6
    """The least correlation in a link by co-expression."""
    group_correlation: Probability = 0.85
    """The least Spearman correlation with the seed of a co-expression group."""
    group_permutation_test: bool = False
    """Also ask those genes for an adjusted permutation p of 0.05, as the paper does."""
    seed_order: Literal["significance", "identifier"] = "significance"
    """Whether genes seed groups by `significance`, as in the paper, or by `identifier`, as in its
    authors' program."""

    @property
    def sizes(self) -> tuple[int, int]:
        return self.min_term_size, self.max_term_size

    @model_validator(mode="after")
    def _sizes_are_in_order(self) -> Self:
        if self.min_term_size > self.max_term_size:
            raise ValueError("`min_term_size` is above `max_term_size`. Lower it, or raise that.")
        return self
