"""Finding the level, and the samples, that the spec names."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from reportgen.arrays import Bools
from reportgen.errors import SPEC, Faults, did_you_mean, input_error
from reportgen.wording import listing


def fold(label: str) -> str:
    """Return what is left of a label when case, spacing and letter width are ignored."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def match_name(name: str, names: Iterable[str]) -> str | None:
    """Return the one of `names` that is `name`, exactly or else apart from case and spacing."""
    names = list(names)
    if name in names:
        return name
    alike = [other for other in names if fold(other) == fold(name)]
    return alike[0] if len(alike) == 1 else None


def labels_of(column: pd.Series) -> pd.Series:
    """Return a column of `Samples.table` as categories; numbers become "1", "2.5", ascending."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column
    levels = dict.fromkeys(f"{value:z.15g}" for value in np.unique(column.dropna()))
    labels = column.map("{:z.15g}".format, na_action="ignore")
    return labels.astype(pd.CategoricalDtype(list(levels)))


def match_level(column: pd.Series, label: str) -> str | None:
    """Return the level of `labels_of(column)` that `label` names: "Treated", "1.0" for "1"."""
    levels = labels_of(column).cat.categories
    if (level := match_name(label, levels)) is not None:
        return level
    number = _as_number(label)
    equal = [level for level in levels if _as_number(level) == number]
    return equal[0] if len(equal) == 1 else None


def find_column(name: str, columns: Iterable[str], place: str) -> str:
    """Return the column of the sample table that the spec names at `place`."""
    columns = list(columns)
    if (found := match_name(name, columns)) is not None:
        return found
    otherwise = f"Its columns are {listing(columns, most=20)}."
    fix = did_you_mean(name, columns, otherwise) if columns else "Give one as `samples.file`."
    raise input_error(SPEC, place, f'"{name}" is not a column of the sample table.', fix)


def find_levels(column: pd.Series, labels: Iterable[str], place: str) -> list[str]:
    """Return the levels of `labels_of(column)` that the spec names at `place`, each once."""
    present = list(labels_of(column).cat.remove_unused_categories().cat.categories)
    levels, faults = [], Faults()
    for label in labels:
        if (level := match_level(column, label)) is None:
            cause = f'"{label}" is not a value of "{column.name}" (found: {listing(present, 12)}).'
            faults.add(SPEC, place, cause, did_you_mean(label, present, "Choose among these."))
        elif level not in levels:
            levels.append(level)
    faults.raise_any()
    return levels


def select_samples(table: pd.DataFrame, where: Mapping[str, Sequence[str]], place: str) -> Bools:
    """Return which samples have one of the listed levels in every column of `where`.

    `place` is the key in the spec, such as "comparison[0].where".
    """
    keep = np.ones(len(table), bool)
    faults = Faults()
    for name, labels in where.items():
        with faults.gather():
            column = table[find_column(name, table.columns, place)]
            levels = find_levels(column, labels, f"{place}.{name}")
            keep &= labels_of(column).isin(levels).to_numpy()
    faults.raise_any()
    if where and not keep.any():
        raise input_error(SPEC, place, "No sample meets all these conditions.", "Loosen them.")
    return keep


def _as_number(label: str) -> float:
    try:
        return float(label)
    except ValueError:
        return np.nan
