"""Which column of a table names the genes, and which are samples."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Bools, Floats, Ints
from reportgen.errors import Fault
from reportgen.readers.expression import headings as words
from reportgen.readers.expression.blocks import Choice, choose_block, match_patterns
from reportgen.readers.expression.likeness import (
    ROWS_TO_CORRELATE,
    are_shares,
    compare_columns,
    find_summaries,
    rank_correlation,
)
from reportgen.readers.expression.matrix import (
    GIVE_A_FOLDER,
    MIN_SAMPLES,
    NoMatrixError,
    are_row_numbers,
    no_values,
)
from reportgen.readers.text.numbers import (
    AmbiguousNumberError,
    Notation,
    find_notation,
    parse_cells,
)
from reportgen.readers.text.table import TextTable, name_key
from reportgen.wording import listing

# Returns those of some headings that the sample table lists, each with its name there.
Listed = Callable[[Sequence[str]], dict[str, str]]

_MOST_ROWS, _FEWEST_ROWS, _CELLS_AT_A_GLANCE = 400, 60, 50_000
_MOST_FOR_RUNS, _MOST_FOR_SUMMARIES = 40, 200  # columns


class ResultsTableError(NoMatrixError):
    """The file holds the results of a comparison, and no samples."""


@dataclass(frozen=True, eq=False)
class Glance:
    """Rows from all over a table, as numbers."""

    table: TextTable
    rows: TextTable
    values: Floats  # rows x columns; NaN for whatever is no number
    is_text: Bools  # for each column: it has more words than numbers
    notation: Notation

    @classmethod
    def at(cls, table: TextTable) -> "Glance":
        width = len(table.names)
        n_rows = np.clip(_CELLS_AT_A_GLANCE // width, _FEWEST_ROWS, _MOST_ROWS)
        rows = table.take(np.unique(np.linspace(0, len(table) - 1, n_rows).astype(int)))
        cells = cells_of(rows)
        try:
            notation = find_notation(cells[:: 1 + len(cells) // 5_000], table.separator)
        except AmbiguousNumberError:  # that matters only if it holds for the samples' columns
            notation = Notation(".", ",")
        numbers, are_words = parse_cells(cells, notation)
        values, is_word = numbers.reshape(-1, width), are_words.reshape(-1, width)
        is_text = is_word.sum(axis=0) > np.count_nonzero(~np.isnan(values), axis=0)
        return cls(table, rows, values, is_text, notation)

    @property
    def numeric(self) -> list[int]:
        return np.flatnonzero(~self.is_text).tolist()

    def variety(self, column: int) -> float:
        """Return the share of a column's cells that differ, leaving aside the empty ones."""
        cells = self.rows.text(column)
        given = cells[cells != ""]
        return given.nunique() / len(given) if 4 * len(given) > len(cells) else 0


@dataclass(frozen=True, eq=False)
class SampleColumns:
    """The columns to read as samples."""

    choice: Choice
    required: Collection[int]  # a fault in any other only leaves that column out


def cells_of(table: TextTable) -> pa.Array:
    """Return all the cells, row by row, with "" where a row ends early."""
    rows = table.rows.combine_chunks()
    padded = pc.list_slice(rows, 0, len(table.names), return_fixed_size_list=True)
    return padded.flatten().fill_null("")


def find_id_column(glance: Glance, listed: Listed) -> int:
    """Return the first column, unless it is plainly something else and another names the genes."""
    table, names = glance.table, glance.table.names
    texts = [c for c in np.flatnonzero(glance.is_text).tolist()[:100] if c > 0]

    def better(than: float) -> int | None:
        varied = [column for column in texts if glance.variety(column) > than]
        headed = (column for column in varied if words.heads_identifiers(names[column]))
        return next(headed, varied[0] if varied else None)

    first = name_key(names[0])
    if glance.is_text[0]:
        variety = glance.variety(0)
        if words.DESCRIBES_GENE.fullmatch(first):
            return better(0.5) or 0
        # A class of probes, or a chromosome.
        is_label = variety < 0.2 and not (first == "gene" or words.NAMES_GENE.fullmatch(first))
        return (is_label and better(3 * variety)) or 0
    second_may_name = len(names) > 1 and (
        glance.is_text[1] or re.search("gene|entrez|probe", name_key(names[1]))
    )
    if second_may_name and holds_row_numbers(table):
        return 1
    if _first_is_a_sample(glance, listed):
        headed = (c for c in glance.numeric[1:] if words.NAMES_GENE.fullmatch(name_key(names[c])))
        if (column := better(0.5) or next(headed, None)) is None:
            cause = f'It has no column of genes: the first, "{names[0]}", holds a sample\'s values.'
            fix = "Save it again with the genes' names in the first column (R's row names, say)."
            raise NoMatrixError(Fault(table.file, "", cause, fix))
        return column
    if words.heads_identifiers(names[0]):
        return 0
    headed = (column for column in texts if words.heads_identifiers(names[column]))
    return next(headed, None) or (glance.variety(0) < 0.2 and better(0.5)) or 0


def holds_row_numbers(table: TextTable) -> bool:
    """Tell whether the first column only counts the rows."""
    return not re.search("gene|entrez|probe|id", name_key(table.names[0])) and are_row_numbers(
        table.text(0).tolist()
    )


def _first_is_a_sample(glance: Glance, listed: Listed) -> bool:
    columns = glance.numeric
    names = [glance.table.names[column] for column in columns]
    if not names[0] or len(columns) < 2:
        return False
    is_numbered = words.are_numbered(names)[0]
    if words.heads_identifiers(names[0]) and not is_numbered:
        return False
    if names[0] in listed(names):
        return True
    own, others = glance.values[:, :1], glance.values[:, columns[1:41]]
    if len(own) < ROWS_TO_CORRELATE or np.isnan(own).all():
        return is_numbered
    if rank_correlation(own, others).max() > 0.6:
        return True
    # Identifiers that are numbers are whole and positive, and seldom repeat.
    may_identify = glance.variety(0) > 0.5 and not (own <= 0).any() and not np.nansum(own % 1)
    likeness = compare_columns(np.hstack([own, others]), np.arange(others.shape[1] + 1) > 0)
    is_alike = likeness is not None and not likeness.unlike[0]
    return (is_alike or not may_identify) if is_numbered else (is_alike and not may_identify)


def find_samples(
    glance: Glance, id_column: int, patterns: Sequence[str], listed: Listed
) -> SampleColumns:
    """Go by `expression.columns`, then by the sample table, and judge the other columns."""
    table = glance.table
    others = {c: name for c, name in enumerate(table.names) if c != id_column}
    if id_column and holds_row_numbers(table):
        del others[0]
    has_numbers = np.count_nonzero(~np.isnan(glance.values), axis=0) > 0
    headings = {c: name for c, name in others.items() if not glance.is_text[c]}
    if patterns:
        literal = {c: name for c, name in others.items() if name in patterns}
        names = match_patterns(headings | literal, patterns, table.file)
        choice = Choice(names, patterns[0] if len(patterns) == 1 else "")
    else:
        # A sample with many words in it is a fault to report, and no description.
        mixed = {c: name for c, name in others.items() if c in headings or has_numbers[c]}
        exact = _listed_columns(mixed, listed, exactly=True)
        headings |= {column: mixed[column] for column in exact}
        choice = choose_block(dict(sorted(headings.items())), glance.values, exact, table.file)

    names = dict(sorted(choice.names.items()))
    whole = {column: table.names[column] for column in names}
    if names != whole and len(_listed_columns(whole, listed, exactly=True)) >= MIN_SAMPLES:
        names = whole
    certain = _listed_columns(names, listed)
    if certain:
        uses = Counter(names.values())
        names = {c: name for c, name in names.items() if c in certain or uses[name] == 1}
    if not names:
        raise no_values(table)
    if patterns:
        spared = certain | {column for column in names if table.names[column] in patterns}
        kept = _without_summaries(glance.values, names, spared)
    else:
        kept = _without_plain_others(glance.values, names, certain)
        kept = _without_odd_ones(glance, kept, certain, names)
    return SampleColumns(replace(choice, names=kept), certain or kept.keys())


def _listed_columns(names: dict[int, str], listed: Listed, *, exactly: bool = False) -> set[int]:
    pairs = listed(list(dict.fromkeys(filter(None, names.values()))))
    if exactly:
        pairs = {
            ours: theirs for ours, theirs in pairs.items() if name_key(ours) == name_key(theirs)
        }
    return {column for column, name in names.items() if name in pairs} if len(pairs) > 1 else set()


def _without_plain_others(
    values: Floats, names: dict[int, str], certain: set[int]
) -> dict[int, str]:
    """Leave out the columns whose headings, or whose arithmetic, show them to be no samples."""
    filled = np.count_nonzero(~np.isnan(values), axis=0)
    kept = {
        column: name
        for column, name in names.items()
        if column in certain
        or not (
            _describes_genes(name, values[:, column])
            or (not name and 10 * filled[column] < len(values))
        )
    }
    kept = _without_summaries(values, kept, certain)
    # Group means, or fold changes, are the matrix only where there is nothing better.
    for senses in ({"p", "aside"}, {"change"}, {"mean"}):
        rest = {c: n for c, n in kept.items() if c in certain or not words.senses(n) & senses}
        if len(rest) >= MIN_SAMPLES or "p" in senses:
            kept = rest
    return kept


def _without_odd_ones(
    glance: Glance, kept: dict[int, str], certain: set[int], names: dict[int, str]
) -> dict[int, str]:
    """Leave out the `kept` columns, of all `names`, that neither behave nor sound like samples.

    A heading is lone if it belongs to no series, and doubtful if it has a word such as "start".
    Neither is enough without a sign from the values: a failed library is odd too, but is numbered.
    """
    values = glance.values
    columns = np.array(list(kept), int)
    lone = ~np.array(words.are_numbered(list(kept.values())), bool)
    senses_of = [words.senses(name) for name in kept.values()]
    doubtful = np.array([bool(found & words.DOUBTFUL) for found in senses_of], bool)
    is_certain = np.isin(columns, list(certain))
    # "0" belongs with "15min" and "1hour".
    has_digit = np.array([bool(re.search(r"\d", name)) for name in kept.values()], bool)
    lone &= doubtful | ~has_digit | (2 * has_digit.sum() < len(has_digit))
    trusted = is_certain | ~(lone & doubtful)
    likeness = compare_columns(values[:, columns], trusted)
    if not certain:
        is_statistic = np.array([bool(found & {"change", "mean"}) for found in senses_of], bool)
        plain = [kept[column] for column in columns[trusted & ~is_statistic].tolist()]
        _check_holds_samples(glance, names, plain, bool(likeness))
    drop = np.zeros(len(columns), bool)
    if likeness:
        stands_out = lone & (lone[likeness.core].mean() < 0.5)
        drop |= (lone | doubtful) & likeness.unlike
        drop |= lone & doubtful & (likeness.out_of_step | likeness.other_form)
        drop |= stands_out & (likeness.unrelated | likeness.other_form)
    if 2 * lone.sum() < len(lone) or any("mean" in words.senses(n) for n in names.values()):
        drop |= lone & ~has_digit & np.array(["spread" in found for found in senses_of], bool)
    drop &= ~is_certain & ~np.isnan(values[:, columns]).all(axis=0)  # empty ones are told apart
    return {column: kept[column] for column in columns[~drop].tolist()}


def _describes_genes(heading: str, values: Floats) -> bool:
    """Go by the whole heading, but take no column of fractions for the names of genes."""
    key = name_key(heading)
    if words.NAMES_GENE.fullmatch(key):
        return bool(2 * np.count_nonzero(np.nan_to_num(values) % 1) <= len(values))
    return bool(words.DESCRIBES_GENE.fullmatch(key)) or words.names_a_measure_only(heading)


def _without_summaries(values: Floats, names: dict[int, str], spared: set[int]) -> dict[int, str]:
    """Leave out the columns that were computed from others, whatever they are called."""
    while MIN_SAMPLES < len(names) <= _MOST_FOR_SUMMARIES:
        columns, headings = np.array(list(names)), list(names.values())
        suspects = [
            column
            for (column, name), numbered in zip(
                names.items(), words.are_numbered(headings), strict=True
            )
            if column not in spared
            and (not numbered or words.senses(name) or _heads_a_group(name, headings))
        ]
        if not suspects or len(suspects) > _MOST_FOR_RUNS:
            break
        groups = _groups(columns, headings, suspects)
        found = np.array(suspects)[find_summaries(values, np.array(suspects), groups)]
        if not len(found):
            break
        names = {column: name for column, name in names.items() if column not in found}
    return names


def _heads_a_group(name: str, headings: list[str]) -> bool:
    return sum(bool(re.match(r"[\W_]", h[len(name) :])) for h in headings if h.startswith(name)) > 1


def _groups(columns: Ints, headings: list[str], suspects: list[int]) -> list[Ints]:
    """Return the sets of columns that someone might summarise: neighbours, and namesakes."""
    stems = np.array([re.sub(r"(\d+|(?<=[\W_])[a-zA-Z])$", "", name) for name in headings])
    groups = [columns, columns[~np.isin(columns, suspects)]]
    groups += [columns[columns != suspect] for suspect in suspects]
    groups += [columns[stems == stem] for stem in dict.fromkeys(stems)]
    if len(columns) <= _MOST_FOR_RUNS:
        ends = range(len(columns) + 1)
        groups += [columns[start:stop] for stop in ends for start in range(stop)]
    return [group for group in groups if len(group) > 1]


def _check_holds_samples(
    glance: Glance, names: dict[int, str], plain: list[str], alike: bool
) -> None:
    """Refuse a table of results, or of one sample. The `plain` headings may be samples."""
    file, values = glance.table.file, glance.values[:, list(names)]
    headings = np.array(list(names.values()))
    are_p = are_shares(values)
    is_signed = ((values < 0).any(axis=0) & (values > 0).any(axis=0)).any()
    has_change = is_signed or any("change" in words.senses(name) for name in headings)
    headed = any("p" in words.senses(name) for name in headings[are_p])
    has_p = headed or (are_p.any() and not alike and len(values) >= ROWS_TO_CORRELATE)
    if has_p and has_change and (len(plain) < MIN_SAMPLES or not alike):
        cause = f"It holds the results of a comparison ({listing(headings, 6)}), and no samples."
        fix = f'Name it in a [[comparison]], as results = "{file}"; [expression] is then optional.'
        raise ResultsTableError(Fault(file, "", cause, fix))
    if len(names) < MIN_SAMPLES:
        _check_not_long(glance)
    measures = list(filter(words.is_measure, names.values()))
    n_samples = len({words.name_in(name) if words.is_measure(name) else name for name in plain})
    if len(measures) > (n_samples > 0) and n_samples < MIN_SAMPLES:
        samples = "one sample" if n_samples < 2 else "two samples"
        cause = f"It holds {samples}, for which it has the measures {listing(measures, 4)}."
        raise NoMatrixError(Fault(file, "", cause, GIVE_A_FOLDER))


def _check_not_long(glance: Glance) -> None:
    """Refuse a table with a row for each gene in each sample: two columns that fill a grid."""
    table = glance.table
    sizes = {c: table.text(c).nunique() for c in np.flatnonzero(glance.is_text)[:6].tolist()}
    for one, other in combinations(sizes, 2):
        if min(sizes[one], sizes[other]) >= MIN_SAMPLES and sizes[one] * sizes[other] == len(table):
            cause = f'It has a row for each "{table.names[one]}" in each "{table.names[other]}".'
            fix = "Pivot it to a row for each gene and a column for each sample."
            raise NoMatrixError(Fault(table.file, "", cause, fix))
