"""The `[modules]` table."""

from typing import Literal

from pydantic import Field

from reportgen.spec.base import Background, Probability, StageOptions

ModuleCorrection = Literal["tree", "scs", "bonferroni", "BH", "none"]


class ModuleOptions(StageOptions):
    """How the gene tree is built, and how modules are found in it."""

    method: Literal["default", "published"] = "default"
    """`default` grows modules from the branches that move together beyond chance, with or without
    a term. `published` is VisHiC: the branches that terms pick out, as they stand. Any other
    `measure` or `correction` than the default implies it."""
    correlation: Literal["pearson", "spearman"] = "pearson"
    """How two genes' profiles are compared."""
    measure: Literal["direct", "inverse", "absolute"] = "direct"
    """The distance between genes: 1 − r, 1 + r or 1 − |r|. `absolute` takes up to 20,000 genes."""
    min_size: int = Field(default=5, ge=2, le=50_000)
    """The fewest genes in a module."""
    max_size: int = Field(default=1_000, ge=2, le=50_000)
    """The most genes in a module. A larger group is a broad trend; `published` has none."""
    min_term_size: int = Field(default=10, ge=1, le=100_000)
    """Terms with fewer analysed genes are not tested."""
    max_term_size: int = Field(default=2_000, ge=1, le=100_000)
    """Terms with more analysed genes are not tested."""
    background: Background = "annotated"
    """The analysed genes to test against: those with any annotation, all, or those annotated in
    the term's source."""
    score: Literal["best", "weighted", "f1"] = "best"
    """What ranks nested branches by their terms: the best term's −log10 p, the sum of −log10 p over
    the significant terms per gene, or the best F1 score."""
    correction: ModuleCorrection = "tree"
    """`tree` corrects for every term in every branch. The published forms `scs` (g:SCS),
    `bonferroni` and `BH` correct within one branch, and find modules in noise, as does `none`."""
    significance: float = Field(default=0.05, gt=0, lt=1)
    """The largest adjusted p-value of a significant term, driver or module."""
    max_p_value: Probability = 1.0
    """A limit on the unadjusted p-value too. A strict one, such as 1e-12, leaves fewer modules."""
    shuffles: int = Field(default=200, ge=19, le=10_000)
    """How often the gene names are shuffled, for `tree` and `scs`."""
    compress: bool = True
    """Set to false to draw every gene in the main heatmap, with the modules marked."""

    @property
    def published(self) -> bool:
        return (self.method, self.measure, self.correction) != ("default", "direct", "tree")
