"""One signed question that a design answers, and its words."""

from dataclasses import dataclass

from reportgen.arrays import Floats


@dataclass(frozen=True, eq=False)
class Contrast:
    """A sum of a model's tested coefficients, which is a change in log2."""

    name: str  # its group or time, where a design has several; else empty
    weights: Floats  # one for each tested column
    phrase: str  # what follows "higher" or "lower": "in T than in B"
    words: tuple[str, str] = ("higher", "lower")

    def describe(self, up: bool) -> str:
        """Return words that follow "genes are", such as "higher in T than in B"."""
        return f"{self.words[not up]} {self.phrase}"


@dataclass(frozen=True, eq=False)
class Rotated:
    """Rows of values, turned into what a design tests and what it leaves over.

    Blocks and covariates are gone; sample weights and the correlation within subjects are allowed
    for. Where nothing differs, all the columns of `effects` and `residuals` are uncorrelated and
    have one variance, which each column of `contrasts` has too.
    """

    effects: Floats  # rows x tested columns
    residuals: Floats  # rows x residual degrees of freedom
    contrasts: Floats  # rows x contrasts: the effect along each, positive for "higher"
    changes: Floats  # rows x contrasts: the same as a change in log2
