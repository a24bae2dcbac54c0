"""Which columns and levels the spec names, and for what."""

from collections.abc import Iterator, Mapping, Sequence

from reportgen.errors import Faults
from reportgen.levels import find_column
from reportgen.readers.samples.files import GivenColumn
from reportgen.spec.comparison import ComparisonOptions
from reportgen.spec.samples import SampleOptions


class Named:
    """The columns that the spec names, spelt as in the sample table."""

    def __init__(
        self,
        columns: Mapping[str, GivenColumn],
        options: SampleOptions,
        comparisons: Sequence[ComparisonOptions],
        faults: Faults,
    ) -> None:
        self.spelling: dict[str, str] = {}
        self._by_key: dict[str, list[str]] = {}
        for table, key, name in _references(options, comparisons):
            with faults.gather():
                found = self.spelling[name] = find_column(name, columns, f"{table}.{key}")
                self._by_key.setdefault(f"{table.partition('[')[0]}.{key}", []).append(found)
                if conflict := columns[found].conflict:
                    raise conflict
        self.levels: dict[str, set[str]] = {}
        for name, levels in _levels(options, comparisons):
            self.levels.setdefault(self.spelling.get(name, name), set()).update(levels)

    def under(self, *keys: str) -> tuple[str, ...]:
        """Return the columns named by keys that start so: "samples.subject", "comparison"."""
        found = (names for key, names in self._by_key.items() if key.startswith(keys))
        return tuple(dict.fromkeys(name for names in found for name in names))

    @property
    def compared(self) -> tuple[str, ...]:
        return self.under("comparison.variable", "comparison.between", "comparison.time")

    @property
    def modelled(self) -> tuple[str, ...]:
        keys = ("comparison.covariates", "comparison.formula", "samples.survival.covariates")
        return (*self.compared, *self.under(*keys, "samples.adjust_for"))

    @property
    def roles(self) -> tuple[str, ...]:
        return self.under("samples.subject", "samples.survival.time", "samples.survival.event")


def _references(
    options: SampleOptions, comparisons: Sequence[ComparisonOptions]
) -> Iterator[tuple[str, str, str]]:
    """Yield the table, the key and the name of every column that the spec names."""
    lists = {
        "subject": (options.subject,) if options.subject else (),
        "variables": options.variables or (),
        "types": tuple(options.types),
        "levels": tuple(options.levels),
        "derive": tuple(options.derive),
        "where": tuple(options.where),
        "adjust_for": options.adjust_for,
        "order_by": options.order_by,
    }
    if survival := options.survival:
        lists |= {"survival.time": (survival.time,), "survival.event": (survival.event,)}
        lists["survival.covariates"] = survival.covariates
    yield from (("samples", key, name) for key, names in lists.items() for name in names)
    for index, comparison in enumerate(comparisons):
        yield from ((f"comparison[{index}]", key, name) for key, name in comparison.named_columns())


def _levels(
    options: SampleOptions, comparisons: Sequence[ComparisonOptions]
) -> Iterator[tuple[str, Sequence[str]]]:
    yield from options.levels.items()
    yield from options.where.items()
    for comparison in comparisons:
        yield from comparison.where.items()
        yield from ((name, levels) for _, name, levels in comparison.named_levels())
