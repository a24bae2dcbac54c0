"""Headers of more than one row: merged cells above the names, or labels below them."""

import re
from dataclasses import dataclass, replace

import numpy as np

from reportgen.errors import Fault
from reportgen.readers.expression.columns import Glance, cells_of
from reportgen.readers.expression.headings import DESCRIBES_GENE, heads_identifiers
from reportgen.readers.expression.matrix import GIVE_A_FOLDER, NoMatrixError, is_number
from reportgen.readers.text.numbers import parse_cells
from reportgen.readers.text.table import TextTable, name_key, tidy
from reportgen.wording import shorten

_MOST_LABEL_ROWS = 30


@dataclass(frozen=True, eq=False)
class Headed:
    """A table with one row of headings, and what its other header rows said."""

    glance: Glance
    labels: dict[str, list[str]]  # by what they tell, such as "group": one for each column


def join_header_rows(table: TextTable) -> Headed:
    """Name the columns from two rows where one does not do, and keep rows of labels apart."""
    glance = Glance.at(table)
    numeric = [column for column in glance.numeric if column]
    rows = _label_rows(glance, numeric)
    body = table.take(np.arange(len(rows), len(table))) if rows else table
    upper = [*table.over_header, *[""] * len(table.names)][: len(table.names)]
    lower = table.names
    if rows and _are_lacking(lower, numeric):
        upper, lower = lower, rows.pop(0)
    elif sum(bool(upper[column]) for column in numeric) < 2:
        upper = []  # a title

    labels = {row[0]: row for row in rows if row[0]}
    if upper:
        names, groups = _joined(upper, lower, numeric)
        body = replace(body, names=names)
        labels = {"group": groups} | labels
    if lacks_header(body):
        first = shorten(body.names[0], 30)
        cause = f'The first row ("{first}") holds numbers where sample names belong.'
        fix = f'Start the table with a header, such as "gene, S1, S2, S3". {GIVE_A_FOLDER}'
        raise NoMatrixError(Fault(table.file, f"line {table.header_line}", cause, fix))
    return Headed(glance if body is table else Glance.at(body), labels)


def lacks_header(table: TextTable) -> bool:
    """Tell whether the first row is a gene's; samples may still be named by numbers."""
    words = [table.names[0], *(name for name in table.names[1:] if not is_number(name))]
    if len(table.names) < 2 or not is_number(table.names[-1]):
        return False
    if len(words) > 2 or (len(words) == 2 and words[1] != table.names[1]):
        return False  # a gene has at most an identifier and a symbol before its values
    # NCBI's identifiers, "gene12" and "gene-Actb", sound like headings.
    ids = (table.names[0], table.take(np.arange(1)).text(0)[0])
    if all(re.match(r"gene(\d|[-:]\w)", name) for name in ids):
        return True
    return not any(heads_identifiers(w) or DESCRIBES_GENE.fullmatch(name_key(w)) for w in words)


def _are_lacking(names: list[str], numeric: list[int]) -> bool:
    """Tell whether most of these columns have no heading of their own."""
    return 3 * len({names[column] for column in numeric} - {""}) <= 2 * len(numeric)


def _label_rows(glance: Glance, numeric: list[int]) -> list[list[str]]:
    """Return the first rows, as long as they have words where the others have numbers."""
    table, width = glance.table, len(glance.table.names)
    rows: list[list[str]] = []
    for row in range(min(_MOST_LABEL_ROWS, len(table) - 1) if numeric else 0):
        cells = tidy(cells_of(table.take(np.array([row]))))
        values, is_word = (part[numeric] for part in parse_cells(cells, glance.notation))
        texts = cells.to_pylist()[:width]
        are_words = np.isnan(values).all() and 2 * is_word.sum() > len(numeric)
        number_replicates = not row and not texts[0] and _are_lacking(table.names, numeric)
        if not (are_words or (number_replicates and (values < 100).all())):
            break
        rows.append(texts)
    return rows


def _joined(upper: list[str], lower: list[str], numeric: list[int]) -> tuple[list[str], list[str]]:
    """Return the names, and the group of each column. A merged cell's text is in its first."""
    groups, current, spanned = [], "", set(numeric)
    for column, (above, below) in enumerate(zip(upper, lower, strict=True)):
        current = above or current
        if not below or column not in spanned or DESCRIBES_GENE.fullmatch(name_key(below)):
            current = ""
        groups.append(current)
    grouped = [name for name, group in zip(lower, groups, strict=True) if group]
    repeat = len(set(grouped)) < len(grouped)
    names = [
        f"{group} {below}" if repeat and group else below or above
        for group, above, below in zip(groups, upper, lower, strict=True)
    ]
    return names, groups
