"""Which columns are analysed, as what, and how much of each may be shown."""

from dataclasses import dataclass

import pandas as pd

from reportgen.errors import SPEC, Faults, input_error
from reportgen.levels import fold
from reportgen.readers.samples.columns import MAX_LEVELS, Cells
from reportgen.readers.samples.disclosure import Disclosure
from reportgen.readers.samples.named import Named
from reportgen.readers.samples.names import natural_key
from reportgen.readers.samples.structure import Structure
from reportgen.remarks import Remarks
from reportgen.spec.samples import SampleOptions
from reportgen.wording import listing, number

_MIXED = "numbers mixed with words"
_TOO_FEW = "too few people share its values"
_ROLE = "has another role"


@dataclass(frozen=True, eq=False)
class Typed:
    """The fields of `Samples` that come from typing the columns."""

    columns: dict[str, pd.Series]
    variables: tuple[str, ...]
    unused: dict[str, str]
    masked: dict[str, str]


class Typer:
    """The columns of the chosen samples, and what the spec and the layout say of each."""

    def __init__(
        self, cells: dict[str, Cells], options: SampleOptions, named: Named, structure: Structure
    ) -> None:
        self.cells = {name: cells[name] for name in sorted(cells, key=natural_key)}
        self.options, self.named, self.structure = options, named, structure
        self.levels = {named.spelling[name]: order for name, order in options.levels.items()}
        self.types = dict.fromkeys(self.levels, "categorical")
        self.types |= {named.spelling[name]: kind for name, kind in options.types.items()}
        self.roles = (*named.roles, *([structure.subjects.column] if structure.subjects else []))
        self.layout = (*structure.factors, *structure.batches, *structure.influential)
        self.listed = named.under("samples.variables")
        self.reasons = {name: self._why_no_variable(name) for name in self.cells}

    def table(self, disclosure: Disclosure) -> Typed:
        """Type the columns that are needed. Only those that the spec names stay as they are."""
        named, faults = self.named, Faults()
        variables = [name for name in self.listed or self.cells if self.reasons[name] is None]
        needed = (*named.modelled, *named.under("comparison", "samples.order_by"), *self.layout)
        chosen = (*named.modelled, *self.listed, *self.types)
        mentioned = named.under("samples", "comparison")
        columns, masked, reasons = {}, {}, dict(self.reasons)
        for name in dict.fromkeys([*variables, *needed]):
            with faults.gather():
                column, change = self._typed(name), ""
                if name not in mentioned:
                    column, change = disclosure.shown(column, keep_groups=name in self.layout)
                elif self.cells[name].why_unusable and name not in (
                    *chosen,
                    *named.under("comparison"),
                ):
                    column = _as_order(column)
                if column is None:
                    reasons[name] = _TOO_FEW
                    continue
                columns[name] = column
                if change:
                    masked[name] = change
        faults.raise_any()
        silent = (*self.roles, *chosen, *self.layout)
        unused = {
            name: reason
            for name, cells in self.cells.items()
            if (reason := reasons[name])
            and not (name in silent and (name in columns or name in self.roles))
            and not (name in columns and not cells.why_unusable)
            and (name in columns or name not in named.under("samples.where"))
            and not cells.column.names_samples
        }
        return Typed(columns, tuple(name for name in variables if name in columns), unused, masked)

    def _why_no_variable(self, name: str) -> str | None:
        cells = self.cells[name]
        reason = cells.why_unusable
        if reason in ("empty", "constant"):
            return reason
        if name in self.listed:
            return None
        if self.options.variables is not None:
            return reason or "not among the spec's variables"
        if name in self.roles:
            return _ROLE
        if name in self.types:
            return None
        if name in self.structure.batches and len(cells.levels) <= MAX_LEVELS:
            return None
        if name in self.structure.replicates:
            return "replicate number"
        return reason or (_MIXED if cells.has_stray_words else None)

    def _typed(self, name: str) -> pd.Series:
        cells, named = self.cells[name], self.named
        kind = self.types.get(name) or ("numeric" if cells.ambiguous else cells.natural_type)
        is_scale = name not in self.types and cells.is_coarse_scale
        grouping = (*named.under("comparison", "samples.adjust_for"), *self.layout)
        # As groups, doses and batches are safe from the assumption of a straight line.
        if is_scale and not (cells.is_series or name in grouping):
            kind = "numeric"
        is_steps = name in self.structure.factors and cells.all_numbers and cells.is_series
        if is_steps and name not in (*self.types, *named.modelled):
            kind, is_scale = "categorical", True
        if cells.ambiguous and name in self.layout and name not in self.types:
            kind = "categorical"
        if kind == "numeric":
            if name in self.levels:
                cause = f'"{name}" is numeric, and so has no levels.'
                raise input_error(SPEC, "samples.levels", cause, "Remove its type or its levels.")
            return cells.as_numbers()
        labels = cells.as_categories(self.levels.get(name, ()))
        n_levels = len(labels.cat.categories)
        if self.reasons[name] is None and (n_levels > MAX_LEVELS or n_levels == labels.count()):
            cause = (
                f'"{name}" has {n_levels:,} different values in {labels.count():,} samples, '
                "too many to compare as groups."
            )
            fix = "Leave it out, or cut a coarser column from it with `derive`."
            raise input_error(SPEC, "samples.variables", cause, fix)
        return labels.cat.as_ordered() if is_scale else labels

    def remarks(self, typed: Typed) -> Remarks:
        """Say what was decided for the reader. No cell is quoted."""
        notes = [*self._on_types(typed.columns), *self._on_labels(typed.columns)]
        advice = []
        by_change: dict[str, list[str]] = {}
        for name, change in typed.masked.items():
            by_change.setdefault(change, []).append(name)
        if by_change:
            changes = (f"in {listing(names, 20)}, {change}" for change, names in by_change.items())
            notes.append(f"So that nobody can be recognised: {'; '.join(changes)}.")
        if withheld := [name for name, why in typed.unused.items() if why == _TOO_FEW]:
            advice.append(
                f"The values of {listing(withheld)} could point to one or two people, so they are "
                "left out. To analyse and show them, list the columns in `samples.variables`."
            )
        cautions = [
            f'"{name}" is not analysed: it holds numbers, but a word at '
            f"{cells.column.file}, {cells.column.place(cells.words.index[0])}."
            for name, cells in self.cells.items()
            if self.reasons[name] == _MIXED and name not in typed.columns
        ]
        return Remarks(tuple(notes), tuple(cautions), tuple(advice))

    def _on_types(self, table: dict[str, pd.Series]) -> list[str]:
        guessed = [n for n in table if self.cells[n].all_whole and n not in self.types]
        coded = [name for name in guessed if table[name].dtype == "category"]
        readings = {
            "categories": [name for name in coded if not table[name].cat.ordered],
            "categories in rising order": [name for name in coded if table[name].cat.ordered],
            "measurements": [
                n for n in guessed if n not in coded and self.cells[n].is_coarse_scale
            ],
        }
        return [
            f"Columns of a few whole numbers are taken as {reading}: {listing(names, 20)}. "
            "The analyst can change that with `types` in [samples]."
            for reading, names in readings.items()
            if names
        ]

    def _on_labels(self, table: dict[str, pd.Series]) -> list[str]:
        used = [cells for name, cells in self.cells.items() if name in (*table, *self.named.roles)]
        worded = [cells for cells in used if not cells.all_numbers]
        found = {
            "Labels that differ only in case, spacing or a full stop are one level in": [
                cells.name for cells in worded if cells.given.nunique() > len(cells.levels)
            ],
            "Labels that differ only in case are different levels in": [
                cells.name
                for cells in worded
                if len({*map(fold, cells.levels)}) < len(cells.levels)
            ],
            "These codes are read as missing values:": [
                f"{number(code, 0).replace(',', '')} in {cells.name}"
                for cells in used
                for code in cells.codes_for_missing
            ],
        }
        return [f"{opening} {listing(items, 20)}." for opening, items in found.items() if items]


def _as_order(column: pd.Series) -> pd.Series:
    """Keep only the order of an identifier, which is all that `order_by` needs of it."""
    keys = column.cat.codes.where(column.notna()) if column.dtype == "category" else column
    return keys.rank(method="dense").rename(column.name)
