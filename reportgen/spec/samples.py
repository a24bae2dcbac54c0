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
    """Whether the event happened: 1 and 0, yes and no, dead and alive, `1:DECEASED`."""
    event_levels: Labels = ()
    """The values of `event` that mean it happened, where that is not plain."""
    covariates: Labels = ()
    """Columns that Cox models adjust for."""


class SampleOptions(Options):
    """What is known of the samples."""

    file: SpecPaths = ()
    """The sample table, or a list of tables to join, such as cBioPortal's samples and patients."""
    sheet: Label | None = None
    """The sheet of a workbook. Default: the one that names the most samples."""
    variables: Labels | None = None
    """The columns to test against clusters and modules, and to show as they are. Default: every
    usable column, without what could identify a person."""
    types: dict[str, ColumnType] = Field(default_factory=dict)
    """The type of a column, where the one found from its values is wrong."""
    levels: dict[str, Labels] = Field(default_factory=dict)
    """The order of a column's levels."""
    missing: Labels | None = None
    """Cells that mean "unknown", besides `NA` and the like. Default: codes such as -999 that lie
    far from the rest of their column."""
    derive: dict[str, DeriveOptions] = Field(default_factory=dict)
    """New columns, each cut out of another."""
    exclude: Labels = ()
    """Samples to leave out."""
    where: dict[str, Labels] = Field(default_factory=dict)
    """Keep only the samples that have one of these values in each of these columns."""
    subject: Subject | None = None
    """The column that tells which samples come from one person or animal; or false, if the samples
    are independent. Default: a column that plainly marks repeated samples."""
    adjust_for: Labels = ()
    """Columns taken out before modules, coherence and clusters; covariates in comparisons."""
    order_by: Labels = ()
    """Columns that order the samples in figures. Default: the sample clusters."""
    survival: SurvivalOptions | None = None
    """The columns that hold the follow-up."""
