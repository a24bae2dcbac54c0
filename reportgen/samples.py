"""What is known of the samples."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from reportgen.arrays import Floats


@dataclass(frozen=True, eq=False)
class Survival:
    """Follow-up of each sample; NaN where unknown."""

    time_name: str
    event_name: str
    time: Floats
    event: Floats  # 1 for an event, 0 for censored
    covariates: tuple[str, ...] = ()  # columns that Cox models adjust for


@dataclass(frozen=True, eq=False)
class Samples:
    """What is known of the samples, in the order of the matrix's columns."""

    # Indexed by sample name. Each column is float64 or categorical, with NaN for a gap. Holds the
    # variables and the columns that the spec names; the values of all others are left unread.
    table: pd.DataFrame
    variables: tuple[str, ...] = ()  # the columns to test against clusters and modules
    subjects: pd.Series | None = None  # a label for each sample, never blank; named as its column
    survival: Survival | None = None
    adjust_for: tuple[str, ...] = ()
    order_by: tuple[str, ...] = ()
    unused: dict[str, str] = field(default_factory=dict)  # column -> why it is not analysed

    @cached_property
    def names(self) -> list[str]:
        return self.table.index.tolist()
