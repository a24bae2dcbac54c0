"""The cells of a table, as the reader sees them."""

import math
from dataclasses import dataclass

import pandas as pd

from reportgen.document import Column, Table
from reportgen.render.printed import printed_rows
from reportgen.wording import MISSING, count, number, p_text, percent, shorten

_TEXT_KINDS = ("text", "long")
_FIRST_ROWS = 12  # that the page shows without scripts
_LONGEST = {"html": {"text": 300, "long": 600}, "pdf": {"text": 90, "long": 70}}


@dataclass(frozen=True)
class Cell:
    text: str
    link: str = ""


@dataclass(frozen=True)
class ShownTable:
    columns: list[Column]
    rows: list[tuple[Cell, ...]]
    note: str  # what was left out, and where it is


def is_numeric(column: Column) -> bool:
    return column.kind not in _TEXT_KINDS


def show_table(table: Table, medium: str) -> ShownTable:
    """Return the rows and columns of a table that fit `medium`, "html" or "pdf"."""
    data = table.data.head(printed_rows(table) if medium == "pdf" else _FIRST_ROWS)
    columns = list(table.columns)
    rows = list(zip(*(_cells(data, column, medium) for column in columns), strict=True))
    rest = "report.html has all" if medium == "pdf" else "the rest need scripts"
    note = f"The first {len(data):,} of {count(len(table.data), 'row')}; {rest}."
    return ShownTable(columns, rows, note if len(data) < len(table.data) else "")


def _cells(data: pd.DataFrame, column: Column, medium: str) -> list[Cell]:
    values = data[column.key].tolist()
    if is_numeric(column):
        logs = data[column.log10].tolist() if column.log10 else [None] * len(data)
        return [_number_cell(value, log, column) for value, log in zip(values, logs, strict=True)]
    links = data[column.link].tolist() if column.link else [""] * len(data)
    longest = _LONGEST[medium][column.kind]
    return [
        Cell(MISSING if pd.isna(value) else shorten(str(value), longest), link=safe_link(link))
        for value, link in zip(values, links, strict=True)
    ]


def _number_cell(value: float, log10: float | None, column: Column) -> Cell:
    if pd.isna(value):
        return Cell(MISSING)
    if column.kind == "p":
        return Cell(p_text(value, log10 if log10 and math.isfinite(log10) else None))
    if column.kind == "percent":
        return Cell(percent(value))
    return Cell(number(value, 0 if column.kind == "integer" else column.decimals))


def safe_link(link: object) -> str:
    """Addresses can come from users' gene-set files, so only the web and the page are linked."""
    return link if isinstance(link, str) and link.startswith(("https://", "http://", "#")) else ""
