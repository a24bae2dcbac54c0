"""What `init` makes of a sample table.

An experiment's layout settles its comparisons, so these are written as keys. A cohort could be
asked many things, so its are suggestions. No other column is named: naming one discloses it.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from reportgen.analyses.comparisons.design import plan_comparison
from reportgen.commands.init_designs import Keys, any_difference, compare, comparisons_of
from reportgen.commands.init_names import SET, group_pattern, split_factors
from reportgen.errors import Faults, InputError
from reportgen.levels import match_name
from reportgen.readers.samples.choice import with_derived
from reportgen.readers.samples.columns import Cells
from reportgen.readers.samples.disclosure import RARE, is_of_a_design
from reportgen.readers.samples.labels import control_of
from reportgen.readers.samples.loading import describe_samples
from reportgen.readers.samples.structure import is_incidental, only_counts, rank_as_design
from reportgen.readers.samples.subjects import UnclearSubjectError
from reportgen.readers.samples.survival import read_events, read_times
from reportgen.readers.study import Files
from reportgen.remarks import Remarks
from reportgen.samples import Samples
from reportgen.spec.comparison import ComparisonOptions
from reportgen.spec.samples import SampleOptions

_MOST_WRITTEN = 8  # unless more arms are each compared with the control
_MOST_SUGGESTED = 2
_MOST_GROUPS = 6
_HEADS_EVENT = re.compile(r"\b(status|dead|death|died|deceased|event|vital|relapse|os|dfs|pfs)\b")
_HEADS_FOLLOW_UP = re.compile(
    r"\b(surv\w*|os|dfs|pfs|rfs|follow ?up|(fu)?time|months|days|years)\b"
)


@dataclass(frozen=True, eq=False)
class Suggestions:
    samples: Samples  # as the spec will have them
    remarks: Remarks
    derive: dict[str, Keys]
    comparisons: list[Keys]
    # The rest are written as comments.
    further: list[Keys]
    further_derive: dict[str, Keys] = field(default_factory=dict)
    unclear_subject: str | None = None
    survival: tuple[str, str] | None = None  # time and event


def suggest(files: Files) -> Suggestions:
    """Return the analysis to write, and what else may be worth asking."""
    study = _Study(files, {})
    guess: dict[str, Keys] = {}
    if not any(factor.control for factor in study.factors):
        is_blank = not set(study.samples.variables) - set(study.samples.technical)
        is_open = is_blank or study.samples.is_experiment
        for derive, has_control in study.groups_in_names() if is_open else ():
            if has_control and (found := _Study(files, derive)).factors:
                study, guess = found, {}
                break
            guess = guess or (derive if is_blank else {})
    if len(study.factors) == 1:
        (pasted,) = study.factors
        if parts := split_factors(pasted.name, pasted.levels, list(study.cells)):
            study = _Study(files, study.derive | parts)

    wanted, unclear = comparisons_of(study.factors), None
    try:
        samples, remarks = study.describe(wanted)
    except UnclearSubjectError as error:
        unclear, (samples, remarks) = error.column, study.describe(wanted, subject=False)
    possible = [keys for keys in wanted if _can_be_tested(keys, samples)]
    most = max(_MOST_WRITTEN, len(study.factors[0].levels) if len(study.factors) == 1 else 0)
    written, further = possible[:most], possible[most:][:_MOST_SUGGESTED]
    if not written:
        samples, remarks, further = study.samples, study.remarks, study.likely_comparisons()
    further += [any_difference(name) for name in guess]
    survival = next(iter(_survival_pairs(study.cells)), None)
    return Suggestions(samples, remarks, study.derive, written, further, guess, unclear, survival)


class _Study:
    """The sample table as it is read before any comparison is written."""

    def __init__(self, files: Files, derive: dict[str, Keys]) -> None:
        self.files, self.derive = files, derive
        self.samples, self.remarks = self.describe([])
        options = SampleOptions.model_validate({"derive": derive})
        columns = with_derived(files.joined, options, Faults())[0]
        kept = self.samples.table.index
        self.cells = {name: Cells(name, column.of(kept)) for name, column in columns.items()}
        factors = (self.cells[name] for name in self.samples.factors)
        self.factors = [
            cells
            for cells in factors
            if not is_incidental(cells)
            and (cells.name == self.samples.factors[0] or not only_counts(cells))
            and (is_of_a_design(cells) or cells.name not in self.samples.masked)
        ]

    def describe(self, comparisons: list[Keys], **keys: bool) -> tuple[Samples, Remarks]:
        options = SampleOptions.model_validate({"derive": self.derive, **keys})
        tables = [ComparisonOptions.model_validate(table) for table in comparisons]
        return describe_samples(self.files.joined, options, tables, self.files.matrix.values)

    def groups_in_names(self) -> Iterator[tuple[dict[str, Keys], bool]]:
        """Yield the `derive` keys for groups in names or titles, and if one is a control."""
        sources = {"sample": self.samples.names}
        for source in sources.keys() | {"title"}:
            if heading := match_name(source, self.cells):
                sources[source] = self.cells[heading].column.cells.tolist()
        name = "group in name" if match_name("group", self.cells) else "group"
        for source, names in sources.items():
            if found := group_pattern(names):
                pattern, groups = found
                has_control = any(control_of([group]) for group in groups)
                yield {name: {"from": source, "pattern": pattern}}, has_control
            if SET in (parts := split_factors(source, names, list(self.cells))):
                yield parts, True

    def likely_comparisons(self) -> list[Keys]:
        """Suggest comparisons in words that the report may show too."""
        samples = self.samples
        follow_up = [name for pair in _survival_pairs(self.cells) for name in pair]
        groupings = [
            self.cells[name]
            for name in samples.variables
            if samples.table[name].dtype == "category"
            and samples.table[name].nunique() <= _MOST_GROUPS
            and name not in (*samples.technical, *follow_up)
        ]
        tables = []
        for cells in sorted(groupings, key=rank_as_design)[:_MOST_SUGGESTED]:
            sizes = samples.table[cells.name].value_counts().drop(RARE, errors="ignore")
            levels = [level for level in sizes.index if level in cells.levels]
            control = control_of(levels) or (levels[0] if len(levels) == 2 else None)
            cases = [level for level in levels if level != control]
            is_plain = control is not None and cases
            tables.append(
                compare(cells, (cases[0], str(control)), among_many=True)
                if is_plain
                else any_difference(cells.name)
            )
        return tables


def _can_be_tested(keys: Keys, samples: Samples) -> bool:
    """An empty cell, or one without replicates, leaves some questions with no answer."""
    with suppress(InputError):
        plan_comparison(ComparisonOptions.model_validate(keys), 0, samples)
        return True
    return False


def _survival_pairs(cells: dict[str, Cells]) -> list[tuple[str, str]]:
    """Pair each event with the time that is named most like it; overall survival first."""
    times, events = [], []
    for name, column in cells.items():
        try:
            if len(column.levels) == 2 and _HEADS_EVENT.search(column.heading):
                read_events(column, ())
                events.append(name)
            elif _HEADS_FOLLOW_UP.search(column.heading) and _may_be_time(column):
                read_times(column)
                times.append(name)
        except InputError:
            continue
    pairs = [
        (max(times, key=lambda time: _shared_words(cells[time], cells[event])), event)
        for event in events
        if times
    ]
    return sorted(
        pairs, key=lambda pair: not re.search(r"\bos\b|de(ad|ath)|vital", cells[pair[1]].heading)
    )


def _may_be_time(column: Cells) -> bool:
    return column.natural_type == "numeric" and not column.is_age


def _shared_words(one: Cells, other: Cells) -> int:
    return len(set(one.heading.split()) & set(other.heading.split()))
