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
    """What is known of the samples, in the order of the matrix's columns.

    All of it may be shown: what could identify a person is taken out before it gets here, unless
    the spec names the column.
    """

    # Indexed by sample name. Each column is float64 or categorical, with NaN where a value is
    # missing. Holds the variables, factors and technical columns, and those that the spec names.
    table: pd.DataFrame
    variables: tuple[str, ...] = ()  # the columns to test against clusters and modules
    subjects: pd.Series | None = None  # a label for each sample, never blank; named as its column
    survival: Survival | None = None
    adjust_for: tuple[str, ...] = ()
    order_by: tuple[str, ...] = ()
    unused: dict[str, str] = field(default_factory=dict)  # column -> why it is not analysed
    technical: tuple[str, ...] = ()  # columns on where and how samples were processed
    batches: tuple[str, ...] = ()  # those of them that comparisons allow for; all categorical
    factors: tuple[str, ...] = ()  # the categorical columns that an experiment crosses
    influential: tuple[str, ...] = ()  # other categories that move most genes: allowed for too
    is_experiment: bool = False  # designed, and not a cohort that was observed
    masked: dict[str, str] = field(default_factory=dict)  # column -> what was hidden of it

    @cached_property
    def names(self) -> list[str]:
        return self.table.index.tolist()
