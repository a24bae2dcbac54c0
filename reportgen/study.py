"""A study as it was read, and its matrix once prepared.

A *gene table* is a DataFrame with a default index and these columns:

- `gene_id`: the identifier as given (a probe, say)
- `gene`: the official symbol where one is known, else the name from the probe map or `gene_id`
- `annotation_row`: the gene's position in `Annotation.genes`, or -1

Samples stand in the natural order of their names, and prepared genes in the order of theirs, so
the order of a file changes no result.
"""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from reportgen.arrays import Floats
from reportgen.remarks import Remarks
from reportgen.samples import Samples

Scale = Literal["log2", "linear", "counts"]


@dataclass(frozen=True, eq=False)
class Study:
    """The matrix as read, with its rows identified and its samples joined."""

    values: Floats  # rows x samples, on `scale`; NaN for a gap
    genes: pd.DataFrame  # a gene table, one row for each row of `values`; genes may repeat
    scale: Scale
    samples: Samples
    remarks: Remarks = Remarks()


@dataclass(frozen=True, eq=False)
class Prepared:
    """The matrix that every stage analyses: log2 values, one row for each gene."""

    values: Floats  # genes x samples, float64; NaN for a gap
    filled: Floats  # the same with its gaps filled; the same object if there are none
    genes: pd.DataFrame  # a gene table; `gene` is unique and sorted
    sample_names: list[str]
    scale: Scale  # what the values were before preparation
    library_sizes: Floats | None = None  # for counts
    remarks: Remarks = Remarks()
    methods: str = ""  # what was done, as sentences for a manuscript
