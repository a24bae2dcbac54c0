"""The keys of `[samples]` that add columns and leave samples out."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

from reportgen.errors import SPEC, Faults, did_you_mean, input_error
from reportgen.levels import find_column, match_name, select_samples
from reportgen.readers.expression.loading import MIN_SAMPLES
from reportgen.readers.samples.columns import Cells
from reportgen.readers.samples.files import GivenColumn, Joined, shown
from reportgen.readers.samples.names import match_samples, natural_key
from reportgen.remarks import Remarks
from reportgen.spec.samples import SampleOptions
from reportgen.wording import count, listing


def with_derived(
    joined: Joined, options: SampleOptions, faults: Faults
) -> tuple[dict[str, GivenColumn], Remarks]:
    """Return the files' columns, and those that `derive` cuts out of them."""
    columns, notes = dict(joined.columns), []
    names = list(joined.names.values())
    own = {"sample": GivenColumn(pd.Series(names, index=names, dtype="str"), SPEC)}
    for name, rule in options.derive.items():
        place = f"samples.derive.{name}"
        sources = ({} if match_name("sample", columns) else own) | columns
        columns[name] = GivenColumn(own["sample"].cells, SPEC)  # one fault causes no others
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
            columns[name] = GivenColumn(cells, source.file, source.lines, source.separator)
            if missed := list(cells.index[(cells == "") & (source.cells != "")]):
                notes.append(f'The pattern of "{name}" finds nothing for {shown(missed, 10)}.')
    return columns, Remarks(tuple(notes))


def find_excluded(joined: Joined, exclude: Sequence[str]) -> set[str]:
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


def choose_samples(
    joined: Joined, excluded: set[str], tested: Mapping[str, Cells], options: SampleOptions
) -> tuple[pd.Index, Remarks]:
    """Return the samples to analyse, in their natural order. `where` tests `tested`."""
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
        labels = pd.DataFrame({name: cells.as_categories() for name, cells in tested.items()})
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
