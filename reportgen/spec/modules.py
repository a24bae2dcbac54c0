"""The `[modules]` table."""

from typing import Literal

from pydantic import Field

from reportgen.spec.base import Background, Probability, StageOptions

ModuleCorrection = Literal["tree", "scs", "bonferroni", "BH", "none"]


class ModuleOptions(StageOptions):
    """How the gene tree is built, and how modules are found in it."""

    method: Literal["default", "published"] = "default"
    """`default` grows modules from the tree; `published` is VisHiC, which any other `measure` or
    `correction` than the default implies."""
    correlation: Literal["pearson", "spearman"] = "pearson"
    """Either `pearson` or `spearman`."""
    measure: Literal["direct", "inverse", "absolute"] = "direct"
    """The distance between genes: `direct` is 1 − r, `inverse` 1 + r, and `absolute` 1 − |r|, for
    up to 20,000 genes."""
    min_size: int = Field(default=5, ge=2, le=50_000)
    """The fewest genes in a module."""
    max_size: int = Field(default=1_000, ge=2, le=50_000)
    """The most genes in a module. A larger group is a broad trend."""
    min_term_size: int = Field(default=10, ge=1, le=100_000)
    """Terms with fewer analysed genes are not tested."""
    max_term_size: int = Field(default=2_000, ge=1, le=100_000)
    """Terms with more analysed genes are not tested."""
    background: Background = "annotated"
    """The analysed genes to test against: those `annotated` at all, those annotated in the term's
    `source`, or `all`."""
    score: Literal["best", "weighted", "f1"] = "best"
    """What ranks nested branches: the `best` term's −log10 p; the sum of −log10 p over the
    significant terms, per gene (`weighted`); or the best `f1` score."""
    correction: ModuleCorrection = "tree"
    """`tree` corrects for every term in every branch. `scs` (g:SCS), `bonferroni` and `BH` correct
    within one branch, and so find modules in noise, as does `none`."""
    significance: float = Field(default=0.05, gt=0, lt=1)
    """The largest adjusted p of a significant term, driver or module."""
    max_p_value: Probability = 1.0
    """A limit on a term's unadjusted p too."""
    shuffles: int = Field(default=200, ge=19, le=10_000)
    """How often the gene names are shuffled, for `tree` and `scs`."""
    compress: bool = True
    """Set to false to draw every gene in the main heatmap."""

    @property
    def published(self) -> bool:
        return (self.method, self.measure, self.correction) != ("default", "direct", "tree")
