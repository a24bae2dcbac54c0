"""The `[samples]` table."""

import re
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
    field_validator,
)

from reportgen.spec.base import Label, Labels, Options, SpecPath

ColumnType = Literal["numeric", "categorical"]

_PATH_SCHEMA = {"type": "string"}
SpecPaths = Annotated[
    tuple[SpecPath, ...],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
    WithJsonSchema({"anyOf": [_PATH_SCHEMA, {"type": "array", "items": _PATH_SCHEMA}]}),
]


def _as_subject(value: Any, as_label: ValidatorFunctionWrapHandler) -> Any:
    if value is True or isinstance(value, list | dict):
        raise ValueError("Give the name of a column, or false if the samples are independent.")
    return value if value is False else as_label(value)


Subject = Annotated[Label | Literal[False], WrapValidator(_as_subject)]


class DeriveOptions(Options):
    """A column cut out of another."""

    model_config = ConfigDict(serialize_by_alias=True)

    source: Label = Field(alias="from")
    """The column to cut from; "sample" is the sample's name."""
    pattern: str
    """A regular expression. The value is its first group, or else all that it matches."""

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"This is no regular expression: {error}. Correct it.") from None
        return pattern


class SurvivalOptions(Options):
    """The columns that hold the follow-up."""

    time: Label
    """The time to the event, or to the last contact."""
    event: Label
    """Whether the event happened: 1 and 0, yes and no, dead and alive, `1:DECEASED` and the
    like."""
    event_levels: Labels = ()
    """The values that mean an event, for any other coding, such as 1 and 2, or 1 under the heading
    `censored`."""
    covariates: Labels = ()
    """Columns that Cox models adjust for."""


class SampleOptions(Options):
    """What is known of the samples."""

    file: SpecPaths = ()
    """The sample table, or several to join."""
    sheet: Label | None = None
    """The sheet of a workbook. Default: the one that names the most samples."""
    variables: Labels | None = None
    """The columns to test against clusters and modules, shown unmasked. Default: every usable
    column, masked."""
    types: dict[str, ColumnType] = Field(default_factory=dict)
    """The type of a column, by its name."""
    levels: dict[str, Labels] = Field(default_factory=dict)
    """The order of a column's levels."""
    missing: Labels | None = None
    """Cells that mean "unknown", besides `NA` and the like. Default: outlying codes such as
    -999."""
    derive: dict[str, DeriveOptions] = Field(default_factory=dict)
    """New columns by name, each cut out of another: `{ from = "sample", pattern = '(.+)_' }`. The
    value is the regular expression's first group, or else its whole match."""
    exclude: Labels = ()
    """Samples to leave out."""
    where: dict[str, Labels] = Field(default_factory=dict)
    """Keep only the samples with these values, as in `{ tissue = ["liver", "gut"] }`."""
    subject: Subject | None = None
    """The column that names each sample's person or animal, or false if the samples are
    independent. Default: detected."""
    adjust_for: Labels = ()
    """Columns taken out before modules, coherence and clusters; covariates in comparisons."""
    order_by: Labels = ()
    """Columns that order the samples in figures. Default: an experiment's design, else the
    clusters."""
    survival: SurvivalOptions | None = None
    """The columns that hold the follow-up."""
