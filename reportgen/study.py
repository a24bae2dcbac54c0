"""A study as it was read, and its matrix once prepared.

A *gene table* is a DataFrame with a default index and these columns:

- `gene_id`: the identifier as given (a probe, say)
- `gene`: the official symbol where one is known, else the name from the probe map or `gene_id`
- `annotation_row`: the gene's position in `Annotation.genes`, or -1

Samples stand in the natural order of their names, and prepared genes in the order of theirs, so
the order of a file changes no result.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from reportgen.arrays import Bools, Floats
from reportgen.remarks import Remarks
from reportgen.samples import Samples

Scale = Literal["log2", "linear", "counts", "intensity", "ct", "z"]

PRIOR_COUNT = 2  # added to a count of the mean library before its log is taken
LAST_CYCLE = 40  # Ct values are taken from this, so that higher means more
MOST_MISSING = 0.3  # the share of samples that a gene may lack and still be correlated
DROPPED_COLUMNS = ["gene", "gene_id", "reason"]
_UNITS = {"counts": "log2 counts per million", "ct": f"{LAST_CYCLE} − Ct", "z": "z-score"}


@dataclass(frozen=True, eq=False)
class Study:
    """The matrix as read, with its rows identified and its samples joined."""

    values: Floats  # rows x samples, on `scale`; NaN where missing
    genes: pd.DataFrame  # a gene table, one row for each row of `values`; genes may repeat
    scale: Scale
    samples: Samples
    remarks: Remarks = Remarks()
    methods: str = ""  # how the file's numbers were converted, if they were
    compared: tuple[str, ...] = ()  # the columns of `samples` that the comparisons test
    lists_only: bool = False  # all comparisons are gene lists, and the matrix may hold no others

    def without_values(self) -> "Study":
        """Return the study with only the shape of its values, to free their memory."""
        return replace(self, values=np.broadcast_to(np.nan, self.values.shape))


@dataclass(frozen=True, eq=False)
class Prepared:
    """The matrix that every stage analyses: log2 values or z-scores, one row for each gene."""

    values: Floats  # genes x samples, float64; NaN where missing
    filled: Floats  # the same with each gene's mean there; the same object if nothing is missing
    genes: pd.DataFrame  # a gene table; `gene` is unique and sorted
    sample_names: list[str]
    scale: Scale  # what the values were before preparation
    library_sizes: Floats | None = None  # for counts: each sample's total, as read
    remarks: Remarks = Remarks()
    methods: str = ""  # what was done, as sentences for a manuscript
    effective_library_sizes: Floats | None = None  # for counts: what they were divided by
    shift_removed: float = 0  # how far samples differed in overall level, if `normalise` undid it
    missing_is_unseen: bool = False  # a missing value means "too little to detect"
    # A row for each row of the study that is not analysed. `reason` is a short phrase.
    dropped: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=DROPPED_COLUMNS))

    @property
    def standardised(self) -> bool:
        """Whether the values are z-scores: differences are in SDs, and variances say nothing."""
        return self.scale == "z"

    @property
    def unit(self) -> str:
        """What `values` are, for an axis."""
        return _UNITS.get(self.scale, "log2")

    @cached_property
    def often_missing(self) -> Bools:
        """The genes that may be present in one group only, with too few values to correlate."""
        return np.isnan(self.values).mean(axis=1) > MOST_MISSING

    def counts(self, rows: slice = slice(None)) -> Floats:
        """Return the counts behind some rows of `values`, which must not have been adjusted."""
        sizes = self.effective_library_sizes
        assert sizes is not None
        priors = PRIOR_COUNT * sizes / sizes.mean()
        counts = np.exp2(self.values[rows]) * ((sizes + 2 * priors) / 1e6) - priors
        return np.abs(counts.round(6))
