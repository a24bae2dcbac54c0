"""The columns of the sample table as numbers, for the stages that model or test them."""

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.samples import Samples


def kind_of(column: pd.Series) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "ordered" if column.dtype.ordered else "categorical"
    return "numeric"


def as_numbers(column: pd.Series) -> Floats:
    """Return the values of a column, or the numbers of its levels, NaN where missing."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.array.codes
        return np.where(codes < 0, np.nan, codes.astype(float))
    return column.to_numpy(float)


def subject_codes(samples: Samples) -> Ints:
    """Return a number for each sample's subject. Without subjects, each sample is its own."""
    if samples.subjects is None:
        return np.arange(len(samples.table))
    return pd.factorize(samples.subjects)[0]


def follow_up(samples: Samples) -> pd.DataFrame:
    """Return `time` and `event` by sample, the same for all samples of a subject.

    That is its longest time with an event, or if it has none its longest time.
    """
    assert samples.survival
    own = pd.DataFrame({"time": samples.survival.time, "event": samples.survival.event})
    subjects = subject_codes(samples)
    longest = own.dropna().sort_values(["event", "time"]).groupby(pd.Series(subjects)).last()
    return longest.reindex(subjects).set_axis(samples.table.index)
