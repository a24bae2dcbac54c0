"""What a comparison asks of its samples: two groups, several, a slope or an interaction."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from reportgen.analyses.comparisons.contrast import Contrast
from reportgen.arrays import Floats
from reportgen.errors import SPEC, Faults, InputError, input_error
from reportgen.levels import find_levels, labels_of
from reportgen.spec.comparison import BetweenOptions, ComparisonOptions
from reportgen.stats.groups import indicators

Kind = Literal[
    "two groups", "several groups", "slope", "interaction", "time course", "two courses", "formula"
]
MOST_GROUPS = 100
# The two sides of an interaction, which says nothing of whether either response is a rise.
RESPONSES = ("rise more or fall less", "fall more or rise less")
_RESPONDED = ("raised more or lowered less", "lowered more or raised less")
_NEEDS_ITS_VARIABLE = re.compile(
    r"(?i)yes|no|none|true|false|low|high|neg(ative)?|[\W\d]+( or .*)?"
)


@dataclass(frozen=True, eq=False)
class Question:
    """A matrix, its contrasts and their words. Series and rows follow the samples used."""

    kind: Kind
    # Named as its column: the group, the time, or the number of a slope. Two groups are ordered
    # control, case.
    labels: pd.Series
    tested: Floats  # samples x columns
    alongside: Floats  # samples x columns that belong to the question and are not tested
    contrasts: tuple[Contrast, ...]
    changed: str = ""  # with several contrasts, what a listed gene is: "different between ..."
    strata: pd.Series | None = None  # the groups whose responses or courses are compared
    span: float = 1.0  # the units of a contrast over which a fold change is asked for
    times: Floats | None = None  # where each of a course's labels lies on its axis
    curve_df: int = 0  # of the spline through a course; 0 where each time has its own level
    coefficients: tuple[str, ...] = ()  # the names of a formula's


def pose_groups(table: pd.DataFrame, options: ComparisonOptions, place: str) -> Question:
    """Return the question on the columns of `table`: the variable, and that of `between`."""
    labels = table.iloc[:, 0]
    kind: Kind = "two groups" if options.case else "several groups"
    require_variation(labels, place, sides=bool(options.case))
    nothing = np.empty((len(labels), 0))
    if not isinstance(labels.dtype, pd.CategoricalDtype):
        slope = Contrast("", np.ones(1), f"as {labels.name} rises")
        tested = encode(labels)
        return Question("slope", labels, tested, nothing, (slope,), span=float(np.ptp(tested)))
    labels = labels.cat.remove_unused_categories()
    if labels.nunique() > MOST_GROUPS:
        cause = f'"{labels.name}" has {labels.nunique():,} groups; the limit is {MOST_GROUPS}.'
        raise input_error(SPEC, place, cause, "Give `case` and `control`, or narrow it by `where`.")
    if options.between:
        return _interaction(labels, table.iloc[:, 1], place)
    if options.case:
        contrast = Contrast("", np.ones(1), one_against(labels))
        return Question(kind, labels, encode(labels), nothing, (contrast,))
    changed = f"different between the groups of {labels.name}"
    return Question(kind, labels, encode(labels), nothing, _each_against_the_rest(labels), changed)


def two_sides(
    column: pd.Series, options: ComparisonOptions | BetweenOptions, place: str
) -> pd.Series:
    """Return each sample's side, ordered control, case; NaN where it is on neither."""
    column = labels_of(column)
    faults = Faults()
    sides: dict[str, list[str]] = {"control": [], "case": []}
    for key, levels in sides.items():
        with faults.gather():
            levels += find_levels(column, getattr(options, key), f"{place}.{key}")
    if both := [level for level in sides["case"] if level in sides["control"]]:
        cause = f'"{both[0]}" is both a case and a control.'
        faults.add(SPEC, f"{place}.control", cause, "Keep each level on one side.")
    faults.raise_any()
    codes = np.select([column.isin(levels) for levels in sides.values()], [0, 1], -1)
    groups = pd.Categorical.from_codes(codes, [" or ".join(levels) for levels in sides.values()])
    return pd.Series(groups, column.index, name=column.name)


def encode(column: pd.Series) -> Floats:
    """Return a numeric column as it is, or a column of 0 and 1 for each level after the first."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column.to_numpy(float)[:, None]
    return indicators(column.cat.codes.to_numpy())[:, 1:]


def side_names(sides: pd.Series) -> tuple[str, str]:
    """Return the control and the case as they can stand alone: "treated", but "dose 10"."""
    control, case = sides.cat.categories
    if _needs_its_variable(control, case):
        return f"{sides.name} {control}", f"{sides.name} {case}"
    return control, case


def one_against(sides: pd.Series) -> str:
    """Return "in T than in B" for a column whose categories are the control and the case."""
    control, case = sides.cat.categories
    if _needs_its_variable(control, case):
        return f"where {sides.name} is {case} than where it is {control}"
    return f"in {case} than in {control}"


def require_variation(labels: pd.Series, place: str, *, sides: bool = False) -> None:
    """Refuse a column that is the same in all the samples left."""
    if labels.nunique() > 1:
        return
    if labels.empty:
        raise nothing_left("No sample is left to compare.", place)
    if sides:
        (absent,) = labels.cat.categories.difference(labels.unique())
        raise nothing_left(f'No sample is left in which "{labels.name}" is {absent}.', place)
    cause = f'"{labels.name}" has the same value in all the samples that are left.'
    raise nothing_left(cause, place)


def nothing_left(cause: str, place: str) -> InputError:
    fix = "Check `where` and `samples.exclude`, and look for missing values in the columns named."
    return input_error(SPEC, place, cause, fix)


def _needs_its_variable(*levels: str) -> bool:
    return any(map(_NEEDS_ITS_VARIABLE.fullmatch, levels))


def _each_against_the_rest(labels: pd.Series) -> tuple[Contrast, ...]:
    sizes = labels.value_counts(sort=False).to_numpy()
    own = np.eye(len(sizes))[1:]
    weights = own - (1 - own) * sizes[1:, None] / (len(labels) - sizes)
    return tuple(
        Contrast(group, column, f"in {group} than in the other groups of {labels.name}")
        for group, column in zip(labels.cat.categories, weights.T, strict=True)
    )


def _interaction(labels: pd.Series, strata: pd.Series, place: str) -> Question:
    for (group, stratum), size in labels.groupby([labels, strata], observed=False).size().items():
        if not size:
            cause = (
                f'An interaction needs all four groups, and no sample has "{labels.name}" '
                f'{group} with "{strata.name}" {stratum}.'
            )
            raise nothing_left(cause, f"{place}.between")
    control, case = side_names(labels)
    phrase = f"{one_against(strata)}, going from {control} to {case}"
    main = np.hstack([encode(labels), encode(strata)])
    tested = main.prod(axis=1, keepdims=True)
    contrasts = (Contrast("", np.ones(1), phrase, _RESPONDED),)
    return Question("interaction", labels, tested, main, contrasts, strata=strata)
