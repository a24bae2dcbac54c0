"""From the joined columns to `Samples`, as the keys of `[samples]` direct."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from reportgen.arrays import Floats
from reportgen.errors import SPEC, Faults, did_you_mean, input_error
from reportgen.levels import find_column, match_level, match_name, select_samples
from reportgen.readers.expression.loading import MIN_SAMPLES
from reportgen.readers.samples.columns import MAX_LEVELS, Cells
from reportgen.readers.samples.files import Column, Joined, shown
from reportgen.readers.samples.names import match_samples, natural_key
from reportgen.readers.samples.survival import read_events, read_times, remark_on_repeats
from reportgen.remarks import Remarks
from reportgen.samples import Samples, Survival
from reportgen.spec.comparison import ComparisonOptions
from reportgen.spec.samples import SampleOptions
from reportgen.wording import count, listing

_MIXED = "numbers mixed with words"


def describe_samples(
    joined: Joined,
    options: SampleOptions,
    comparisons: Sequence[ComparisonOptions],
    values: Floats | None = None,
) -> tuple[Samples, Remarks]:
    """Derive columns, choose the samples, and type the columns that will be analysed."""
    faults = Faults()
    columns, remarks = _with_derived(joined, options, faults)
    named = _find_named(columns, options, comparisons, faults)
    with faults.gather():
        excluded = _excluded(joined, options.exclude)
    faults.raise_any()
    kept, chosen = _choose(joined, excluded, columns, options)
    cells = {name: Cells(name, column.of(kept)) for name, column in columns.items()}
    typer = _Typer(cells, options, named)
    if len(kept) < len(joined.names):
        _check_levels_remain(comparisons, columns, cells, faults)

    variables = typer.variables()
    table = {}
    for name in dict.fromkeys([*variables, *typer.needed()]):
        with faults.gather():
            table[name] = typer.typed(name)
    with faults.gather():
        subjects = typer.subjects()
    with faults.gather():
        survival = typer.survival()
    faults.raise_any()
    samples = Samples(
        table=pd.DataFrame(table, index=kept),
        variables=tuple(variables),
        subjects=subjects,
        survival=survival,
        adjust_for=typer.under("samples.adjust_for"),
        order_by=typer.under("samples.order_by"),
        unused=typer.unused(table),
    )
    remarks += chosen + typer.remarks(table) + remark_on_repeats(survival, subjects)
    return samples, joined.remarks + remarks


def _references(
    options: SampleOptions, comparisons: Sequence[ComparisonOptions]
) -> Iterator[tuple[str, str]]:
    """Yield the place and the name of every column that the spec names."""
    lists = {
        "samples.variables": options.variables or (),
        "samples.types": tuple(options.types),
        "samples.levels": tuple(options.levels),
        "samples.where": tuple(options.where),
        "samples.adjust_for": options.adjust_for,
        "samples.order_by": options.order_by,
    }
    single = {"samples.subject": options.subject}
    if survival := options.survival:
        single |= {"samples.survival.time": survival.time, "samples.survival.event": survival.event}
        lists["samples.survival.covariates"] = survival.covariates
    for index, comparison in enumerate(comparisons):
        yield from (
            (f"comparison[{index}].{key}", name) for key, name in comparison.named_columns()
        )
    yield from ((place, name) for place, name in single.items() if name is not None)
    yield from ((place, name) for place, names in lists.items() for name in names)


def _find_named(
    columns: dict[str, Column],
    options: SampleOptions,
    comparisons: Sequence[ComparisonOptions],
    faults: Faults,
) -> dict[str, dict[str, str]]:
    """Return, for each key of the spec, the columns that it names, by their spelling there."""
    named: dict[str, dict[str, str]] = {}
    for place, name in _references(options, comparisons):
        with faults.gather():
            named.setdefault(place, {})[name] = found = find_column(name, columns, place)
            if conflict := columns[found].conflict:
                raise conflict
    return named


def _with_derived(
    joined: Joined, options: SampleOptions, faults: Faults
) -> tuple[dict[str, Column], Remarks]:
    columns, notes = dict(joined.columns), []
    names = list(joined.names.values())
    own = {"sample": Column(pd.Series(names, index=names, dtype="str"), SPEC)}
    for name, rule in options.derive.items():
        place = f"samples.derive.{name}"
        sources = ({} if match_name("sample", columns) else own) | columns
        columns[name] = Column(own["sample"].cells, SPEC)  # so that a fault here causes no others
        with faults.gather():
            source = sources[find_column(rule.source, sources, f"{place}.from")]
            pattern = re.compile(rule.pattern)
            matches = [pattern.search(text) if text else None for text in source.cells]
            values = [(m[min(pattern.groups, 1)] or "").strip() if m else "" for m in matches]
            if not any(values):
                examples = listing([f'"{text}"' for text in source.cells.unique()[:3]])
                cause = f'It finds nothing in "{rule.source}", which holds {examples}.'
                raise input_error(SPEC, f"{place}.pattern", cause, "Correct the pattern.")
            cells = pd.Series(values, index=names, dtype="str", name=name)
            columns[name] = replace(source, cells=cells, names_samples=False)
            if missed := list(cells.index[(cells == "") & (source.cells != "")]):
                notes.append(f'The pattern of "{name}" finds nothing for {shown(missed, 10)}.')
    return columns, Remarks(tuple(notes))


def _excluded(joined: Joined, exclude: Sequence[str]) -> set[str]:
    """Return the samples to leave out, which may be named as in either file."""
    names = {**joined.names, **{name: name for name in joined.names.values()}}
    pairs = match_samples(list(dict.fromkeys(exclude)), names)
    faults = Faults()
    for name in exclude:
        if name not in pairs:
            fix = did_you_mean(name, names, f"The samples are {shown(list(joined.names), 5)}.")
            faults.add(SPEC, "samples.exclude", f'"{name}" is not a sample of the matrix.', fix)
    faults.raise_any()
    return {names[found] for found in pairs.values()}


def _choose(
    joined: Joined, excluded: set[str], columns: dict[str, Column], options: SampleOptions
) -> tuple[pd.Index, Remarks]:
    """Return the samples to analyse, in their natural order."""
    notes, cautions = [], []
    kept = pd.Index(sorted(joined.names.values(), key=natural_key), dtype="str")
    kept = kept[~kept.isin([*excluded, *joined.unlisted])]
    if excluded:
        notes.append(f"The spec excludes {count(len(excluded), 'sample')}: {shown([*excluded])}.")
    if unlisted := [name for name in joined.unlisted if name not in excluded]:
        cautions.append(
            f"Left out {count(len(unlisted), 'sample')} of the matrix with no row in the sample "
            f"table: {shown(unlisted)}."
        )
    if options.where:
        tested = dict.fromkeys(
            find_column(name, columns, "samples.where") for name in options.where
        )
        labels = pd.DataFrame({name: Cells(name, columns[name]).as_categories() for name in tested})
        meets = kept.isin(labels.index[select_samples(labels, options.where, "samples.where")])
        conditions = (f"{name} is {listing(ls, last='or')}" for name, ls in options.where.items())
        notes.append(
            f"Kept the {meets.sum():,} of {len(kept):,} samples where {listing(conditions)}."
        )
        kept = kept[meets]
    if len(kept) < MIN_SAMPLES:
        cause = (
            f"That leaves {count(len(kept), 'sample')}, and a report needs {MIN_SAMPLES}. "
            + " ".join([*cautions, *notes])
        )
        fix = "Check the sample names, `exclude` and `where`."
        raise input_error(SPEC, "samples", cause.strip(), fix)
    return kept, Remarks(tuple(notes), tuple(cautions))


def _check_levels_remain(
    comparisons: Sequence[ComparisonOptions],
    columns: dict[str, Column],
    kept: dict[str, Cells],
    faults: Faults,
) -> None:
    """Find the levels of comparisons that only samples which were left out have."""
    for index, comparison in enumerate(comparisons):
        if not (comparison.variable and comparison.case):
            continue
        name = find_column(comparison.variable, columns, f"comparison[{index}].variable")
        before, after = Cells(name, columns[name]).as_categories(), kept[name].as_categories()
        for key in ("case", "control"):
            for label in getattr(comparison, key):
                if match_level(before, label) and not match_level(after, label):
                    cause = f'Every sample in which "{name}" is "{label}" has been left out.'
                    fix = "Check `samples.where` and `samples.exclude`."
                    faults.add(SPEC, f"comparison[{index}].{key}", cause, fix)


class _Typer:
    """The columns of the chosen samples, and what the spec says of each."""

    def __init__(
        self, cells: dict[str, Cells], options: SampleOptions, named: dict[str, dict[str, str]]
    ) -> None:
        self.cells, self.options, self.named = cells, options, named
        self.levels = {named["samples.levels"][k]: order for k, order in options.levels.items()}
        self.types = dict.fromkeys(self.levels, "categorical")
        self.types |= {named["samples.types"][k]: kind for k, kind in options.types.items()}
        self.roles = self.under(
            "samples.subject", "samples.survival.time", "samples.survival.event"
        )
        self.grouping = ["samples.adjust_for", *(place for place in named if "comparison" in place)]
        self.reasons = {name: self._why_no_variable(name) for name in cells}

    def under(self, *places: str) -> tuple[str, ...]:
        """Return the columns that these keys of the spec name."""
        names = (name for place in places for name in self.named.get(place, {}).values())
        return tuple(dict.fromkeys(names))

    def _why_no_variable(self, name: str) -> str | None:
        cells = self.cells[name]
        reason = cells.why_unusable()
        is_told_apart = cells.given[cells.given.isin(self.levels.get(name, ()))].nunique() > 1
        if reason in ("empty", "constant") and not is_told_apart:
            return reason
        if name in self.under("samples.variables"):
            return None
        if self.options.variables is not None:
            return reason or "not among the spec's variables"
        if name in self.roles:
            return "has another role"
        if name in self.types:
            return None
        return reason or (_MIXED if cells.has_stray_words else None)

    def variables(self) -> list[str]:
        order = self.under("samples.variables") or sorted(self.cells, key=natural_key)
        return [name for name in order if self.reasons[name] is None]

    def needed(self) -> tuple[str, ...]:
        """Return the columns that later stages look up, besides the variables."""
        return self.under(*self.grouping, "samples.order_by", "samples.survival.covariates")

    def typed(self, name: str) -> pd.Series:
        cells = self.cells[name]
        kind = self.types.get(name) or ("numeric" if cells.ambiguous else cells.natural_type())
        is_scale = name not in self.types and cells.is_coarse_scale
        # As groups, doses and batches are safe from the assumption of a straight line.
        if is_scale and not (cells.heads_series or name in self.under(*self.grouping)):
            kind = "numeric"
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

    def subjects(self) -> pd.Series | None:
        for name in self.under("samples.subject"):
            labels = self.cells[name].as_categories().astype(object)
            if not labels.dropna().duplicated().any():
                cause = f'No value of "{name}" repeats, so no two samples share a subject.'
                fix = "Name the column that the samples of one person share, or remove this key."
                raise input_error(SPEC, "samples.subject", cause, fix)
            return labels.fillna(labels.index.to_series() + " (no subject)").astype("str")
        return None

    def survival(self) -> Survival | None:
        if self.options.survival is None:
            return None
        (time,), (event,) = (
            self.under("samples.survival.time"),
            self.under("samples.survival.event"),
        )
        faults, covariates = Faults(), self.under("samples.survival.covariates")
        if time == event:
            cause = f'"{time}" is both the time and the event.'
            fix = "Name one column of times, and another that says whether the event happened."
            raise input_error(SPEC, "samples.survival", cause, fix)
        for name in (name for name in covariates if name in (time, event)):
            cause = f'"{name}" is the outcome itself, so survival cannot be adjusted for it.'
            faults.add(SPEC, "samples.survival.covariates", cause, "Take it off the list.")
        with faults.gather():
            times = read_times(self.cells[time])
        with faults.gather():
            events = read_events(self.cells[event], self.options.survival.event_levels)
        faults.raise_any()
        return Survival(time, event, times, events, covariates)

    def unused(self, table: dict[str, pd.Series]) -> dict[str, str]:
        """Return why each column is not analysed; an unusable one may still order the samples."""
        modelled = self.under(*self.grouping, "samples.survival.covariates")
        analysed = [
            n for n in table if n in (*modelled, *self.types) or not self.cells[n].why_unusable()
        ]
        return {
            name: reason
            for name in sorted(self.cells, key=natural_key)
            if (reason := self.reasons[name])
            and name not in (*analysed, *self.roles)
            and (name in table or name not in self.under("samples.where"))
            and not self.cells[name].column.names_samples
        }

    def remarks(self, table: dict[str, pd.Series]) -> Remarks:
        """Say what was decided for the reader; a value of a column left out is never shown."""
        labelled = [name for name in table if table[name].dtype == "category"]
        scales = [n for n in table if self.cells[n].is_coarse_scale and n not in self.types]
        coded = [n for n in labelled if self.cells[n].all_numbers and n not in self.types]
        respelt = [
            name
            for name in labelled
            if self.cells[name].given.nunique() > table[name].nunique() and name not in coded
        ]
        notes = []
        readings = {
            "categories": [name for name in coded if name not in scales],
            "categories in rising order": [name for name in scales if name in coded],
            "measurements": [name for name in scales if name not in coded],
        }
        for reading, names in readings.items():
            if names:
                notes.append(
                    f"Columns of a few whole numbers are taken as {reading}: {listing(names, 20)}. "
                    "Set `types` in [samples] to read one otherwise."
                )
        if respelt:
            notes.append(
                "Labels that differ only in case, spacing or a full stop are one level in "
                f"{listing(respelt)}."
            )
        cautions = [
            f'"{name}" is not analysed: it holds numbers, but a word at '
            f"{cells.column.file}, {cells.column.place(cells.words.index[0])}."
            for name, cells in self.cells.items()
            if self.reasons[name] == _MIXED and name not in table
        ]
        return Remarks(tuple(notes), tuple(sorted(cautions)))
