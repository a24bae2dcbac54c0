"""From the joined columns to `Samples`, as the keys of `[samples]` direct."""

from collections.abc import Callable, Sequence

import pandas as pd

from reportgen.arrays import Floats
from reportgen.errors import SPEC, Faults, input_error
from reportgen.levels import match_level
from reportgen.readers.samples.choice import choose_samples, find_excluded, with_derived
from reportgen.readers.samples.columns import Cells
from reportgen.readers.samples.disclosure import Disclosure
from reportgen.readers.samples.files import Joined
from reportgen.readers.samples.likeness import Likeness
from reportgen.readers.samples.named import Named
from reportgen.readers.samples.partitions import coincide, n_groups
from reportgen.readers.samples.structure import Structure, find_structure
from reportgen.readers.samples.survival import read_survival, remark_on_repeats
from reportgen.readers.samples.table import Typer
from reportgen.remarks import Remarks
from reportgen.samples import Samples, Survival
from reportgen.spec.comparison import ComparisonOptions
from reportgen.spec.samples import SampleOptions
from reportgen.wording import count, listing, quoted


def describe_samples(
    joined: Joined,
    options: SampleOptions,
    comparisons: Sequence[ComparisonOptions],
    values: Floats | None = None,
) -> tuple[Samples, Remarks]:
    """Choose the samples, recognise their layout, and type the columns that may be shown.

    `values` is the matrix as read, which helps to recognise repeated samples.
    """
    faults = Faults()
    columns, remarks = with_derived(joined, options, faults)
    named = Named(columns, options, comparisons, faults)
    with faults.gather():
        excluded = find_excluded(joined, options.exclude)
    faults.raise_any()
    everyone = pd.Index(joined.names.values())

    def read(name: str, samples: pd.Index = everyone) -> Cells:
        return Cells(name, columns[name].of(samples), named.levels.get(name, ()), options.missing)

    tested = {name: read(name) for name in named.under("samples.where")}
    kept, chosen = choose_samples(joined, excluded, tested, options)
    cells = {name: read(name, kept) for name in columns}
    if len(kept) < len(everyone):
        _check_levels_remain(comparisons, named, read, cells, faults)

    structure = find_structure(
        cells,
        Likeness(values, everyone.get_indexer(kept)),
        seek_subjects=options.subject is None,
        compared=named.compared,
        modelled=named.modelled,
        roles=named.roles,
        has_follow_up=options.survival is not None,
    )
    subjects = None
    with faults.gather():
        subjects = _subjects(cells, named, structure, kept)
    with faults.gather():
        survival = _survival(cells, named, options)
    vouched = (*named.compared, *structure.technical, *structure.replicates)
    typer = Typer(cells, options, named, structure)
    with faults.gather():
        typed = typer.table(Disclosure(cells, subjects, vouched))
    faults.raise_any()

    table = pd.DataFrame(typed.columns, index=kept)
    groups = table.select_dtypes("category")
    samples = Samples(
        table=table,
        variables=typed.variables,
        subjects=subjects,
        survival=survival,
        adjust_for=named.under("samples.adjust_for"),
        order_by=named.under("samples.order_by"),
        unused=typed.unused,
        technical=tuple(name for name in structure.technical if name in table),
        batches=tuple(name for name in structure.batches if name in groups),
        factors=tuple(name for name in structure.factors if name in groups),
        influential=tuple(name for name in structure.influential if name in groups),
        is_experiment=bool(structure.factors),
        masked=typed.masked,
    )
    remarks += chosen + typer.remarks(typed) + remark_on_repeats(survival, subjects)
    if options.subject is None:
        remarks += _remark_on_subjects(cells, named, structure)
    return samples, joined.remarks + remarks


def _check_levels_remain(
    comparisons: Sequence[ComparisonOptions],
    named: Named,
    read_all: Callable[[str], Cells],
    kept: dict[str, Cells],
    faults: Faults,
) -> None:
    """Find the levels of comparisons that only samples which were left out have."""
    for index, comparison in enumerate(comparisons):
        for key, column, labels in comparison.named_levels():
            name = named.spelling[column]
            before, after = read_all(name).as_categories(), kept[name].as_categories()
            for label in labels:
                level = match_level(before, label)
                if level and not before[after.index].eq(level).any():
                    cause = f'Every sample in which "{name}" is "{label}" has been left out.'
                    fix = "Check `samples.where` and `samples.exclude`."
                    faults.add(SPEC, f"comparison[{index}].{key}", cause, fix)


def _subjects(
    cells: dict[str, Cells], named: Named, structure: Structure, samples: pd.Index
) -> pd.Series | None:
    if found := structure.subjects:
        numbers = pd.factorize(found.codes)[0] + 1
        return pd.Series([f"#{n}" for n in numbers], samples, dtype="str", name=found.column)
    for name in named.under("samples.subject"):
        labels = cells[name].as_categories().astype(object)
        if not labels.dropna().duplicated().any():
            cause = f'No value of "{name}" repeats, so no two samples share a subject.'
            fix = "Name the column that the samples of one person share, or remove this key."
            raise input_error(SPEC, "samples.subject", cause, fix)
        return labels.fillna(labels.index.to_series() + " (no subject)").astype("str")
    return None


def _survival(cells: dict[str, Cells], named: Named, options: SampleOptions) -> Survival | None:
    if (keys := options.survival) is None:
        return None
    time, event = cells[named.spelling[keys.time]], cells[named.spelling[keys.event]]
    return read_survival(time, event, keys.event_levels, named.under("samples.survival.covariates"))


def _remark_on_subjects(cells: dict[str, Cells], named: Named, structure: Structure) -> Remarks:
    if found := structure.subjects:
        shared = listing(map(quoted, (found.column, *found.within)))
        note = (
            f"Samples with the same {shared} are taken to come from one subject: "
            f"{len(found.codes):,} samples from {count(n_groups(found.codes), 'subject')}. "
            "If they are independent, set `subject = false` in [samples]."
        )
        return Remarks((note,))
    cautions = [
        f'Each group of "{variable}" comes from a single "{name}", so a difference between the '
        "groups may be one between those sources."
        for name, column in cells.items()
        for variable in named.compared
        if (column.heads_subjects or column.has_accessions)
        and name != variable
        and 1 < len(column.levels) < len(column.codes)
        and coincide(column.codes, cells[variable].codes)
    ]
    return Remarks(cautions=tuple(cautions[:1]))
