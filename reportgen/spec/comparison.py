"""The `[[comparison]]` tables."""

import re
from collections.abc import Iterable
from typing import NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from reportgen.spec.base import Label, Labels, Options, Probability, SpecPath
from reportgen.wording import listing

_CUTS = ("fdr", "min_fold_change", "top")
_SIDES = ("case", "control")
# For each way to give a comparison: how a message names it, and the keys that go with it.
_KINDS = {
    "results": ("Results made elsewhere take", ("results", *_SIDES, *_CUTS)),
    "lists": ("Ready-made lists take", ("up", "down", "background")),
    "formula": ("A formula takes", ("formula", "contrast", "where", *_CUTS)),
    "time": ("A time course takes", ("time", "variable", *_SIDES, "where", "covariates", *_CUTS)),
    "variable": (
        "A comparison by `variable` takes",
        ("variable", *_SIDES, "between", "where", "covariates", *_CUTS),
    ),
}

TRANSFORMS = ("factor", "C", "log", "log2", "log10", "sqrt", "poly", "ns")
_NAME = r"`[^`]+`|[^\W\d][\w.]*"
_PIECE = re.compile(
    rf"\s*(?:(?P<transform>{_NAME})\s*\(\s*(?P<of>{_NAME})\s*(?:,\s*(?:df\s*=\s*)?(?P<df>[1-9]))?"
    rf"\s*\)|(?P<name>{_NAME})(?![\w.]|\s*\()|(?P<operator>[-+*:/()]|[01](?!\w)|\^\s*[23](?!\w)))"
)


class Factor(NamedTuple):
    """A column as a formula uses it."""

    column: str
    transform: str = ""
    df: int = 0  # of `poly` and `ns`


def split_formula(formula: str) -> list[Factor | str]:
    """Return a formula's columns and operators. Anything else in it raises ValueError."""
    text, at = formula.strip().removeprefix("~"), 0
    pieces: list[Factor | str] = []
    while at < len(text):
        piece = _PIECE.match(text, at)
        transform = piece["transform"] if piece else None
        if (
            not piece
            or (transform and transform not in TRANSFORMS)
            or bool(piece["df"]) != (transform in ("poly", "ns"))
        ):
            raise ValueError(
                f'The formula cannot be read from "{text[at:].strip()[:30]}" on. After "~" it may '
                "hold columns, the operators + - * : / ^, brackets, and factor(x), log(x), "
                "log2(x), log10(x), sqrt(x), poly(x, 2) and ns(x, 3). Put a heading that has "
                "spaces or signs between backticks."
            )
        name = (piece["of"] or piece["name"] or "").strip("`")
        pieces.append(piece["operator"] or Factor(name, transform or "", int(piece["df"] or 0)))
        at = piece.end()
    if not any(isinstance(piece, Factor) for piece in pieces):
        raise ValueError('The formula names no column. Write it as "~ genotype + batch".')
    return pieces


class BetweenOptions(Options):
    """The two groups whose responses an interaction compares."""

    variable: Label
    """The sample column that holds the two groups."""
    case: Labels = Field(min_length=1)
    """The level, or several pooled, in which an "up" gene's response is higher."""
    control: Labels = Field(min_length=1)
    """The level, or several pooled, that `case` is measured against."""


class ComparisonOptions(Options):
    """A comparison made from the matrix, or results or gene lists made elsewhere."""

    name: Label = Field(min_length=1)
    """Its name in the report."""
    variable: Label | None = None
    """The sample column to compare by."""
    case: Labels = ()
    """The level, or several pooled, in which an "up" gene is higher."""
    control: Labels = ()
    """The level, or several pooled, that `case` is measured against."""
    between: BetweenOptions | None = None
    """Test an interaction: whether `case` against `control` differs between two other groups."""
    time: Label | None = None
    """The column of a time course."""
    formula: str | None = None
    """Any other model, in place of `variable`."""
    contrast: Labels = ()
    """What to test in `formula`."""
    where: dict[str, Labels] = Field(default_factory=dict)
    """Use only the samples with these values, as in `samples.where`."""
    covariates: Labels | None = None
    """Columns to allow for, besides `samples.adjust_for`. Default: the batches, crossed factors and
    groupings that move most genes."""
    fdr: Probability = 0.05
    """The largest Benjamini-Hochberg adjusted p of a listed gene."""
    min_fold_change: float = Field(default=1.5, ge=1, le=1e6)
    """The smallest fold change of a listed gene, as a ratio."""
    top: int | None = Field(default=None, ge=1, le=100_000)
    """List this many genes each way, by smallest p, whatever `fdr` and `min_fold_change` say."""
    results: SpecPath | None = None
    """A table of all genes from DESeq2, edgeR or limma."""
    up: SpecPath | None = None
    """A list of raised genes, most significant first."""
    down: SpecPath | None = None
    """A list of lowered genes, most significant first."""
    background: SpecPath | None = None
    """All the genes that could have been in `up` or `down`. Default: the analysed genes."""

    @property
    def ready_made(self) -> bool:
        """Whether the comparison was made elsewhere, and so needs no sample table."""
        return any(path is not None for path in (self.results, self.up, self.down))

    def named_columns(self) -> list[tuple[str, str]]:
        """Return the key and the name of each column of the sample table that is named here."""
        pieces = split_formula(self.formula) if self.formula else []
        names: dict[str, Iterable[object]] = {
            "variable": [self.variable],
            "between.variable": [self.between and self.between.variable],
            "time": [self.time],
            "formula": [piece.column for piece in pieces if isinstance(piece, Factor)],
            "covariates": self.covariates or (),
            "where": self.where,
        }
        return [(key, name) for key in names for name in names[key] if isinstance(name, str)]

    def named_levels(self) -> list[tuple[str, str, tuple[str, ...]]]:
        """Return the key, the column and the levels of each side of the comparison."""
        return [
            (prefix + side, table.variable, getattr(table, side))
            for prefix, table in (("", self), ("between.", self.between))
            for side in _SIDES
            if table and table.variable and table.case
        ]

    @field_validator("formula")
    @classmethod
    def _is_a_formula(cls, formula: str | None) -> str | None:
        if formula is not None:
            split_formula(formula)
        return formula

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        given = [
            key
            for key, field in type(self).model_fields.items()
            if key != "name" and getattr(self, key) != field.get_default(call_default_factory=True)
        ]
        marks = {*given, "lists"} if self.up or self.down else set(given)
        kind = next((kind for kind in _KINDS if kind in marks), None)
        if kind is None:
            raise ValueError(
                "There is nothing to compare. Give `variable`, `time` or `formula`; or what was "
                "made elsewhere, as `results`, `up` or `down`."
            )
        if self.background and kind != "lists":
            raise ValueError(
                "`background` goes with ready-made lists. Remove it: this comparison takes all "
                "the genes that were tested."
            )
        subject, allowed = _KINDS[kind]
        if extra := [key for key in given if key not in allowed]:
            raise ValueError(
                f"{subject} no {listing(extra, last='or')}. Keep to {listing(allowed, 10)}."
            )
        if bool(self.case) != bool(self.control):
            raise ValueError(
                "`case` and `control` go together. Give both (each may list several levels), "
                "or neither."
            )
        if self.between and not self.case:
            raise ValueError("`between` compares two responses. Give `case` and `control` too.")
        if self.time and bool(self.variable) != bool(self.case):
            raise ValueError(
                "To compare two time courses, give `variable`, `case` and `control`; to test what "
                "changes with time, none of them."
            )
        return self
