"""The exported tables, as TSV and as one workbook."""

import io
import math
import re
from collections.abc import Iterator, Sequence
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter

from reportgen.arrays import Floats
from reportgen.document import Export

SHEET_ROWS = 2_000
_WIDE = 100  # columns; a table with more is a matrix, and gets no sheet
_CELLS_AT_ONCE = 2_000_000
# What a spreadsheet would run: =, @, or signs before an operand. "-/-" and "+" are not formulas.
_FORMULA = re.compile(r"\s*(=|@|[+-][\s+-]*[^\s/+-])", re.ASCII)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_MAY_CHANGE = r'["\t\r\n]|^[\s\v]*[=@+-]'  # all text that `_text_cell` could change


def tsv_chunks(data: pd.DataFrame) -> Iterator[bytes]:
    """Yield a table as tab-separated UTF-8, a missing value as an empty cell."""
    header = _text_cells(pa.array(map(str, data.columns), pa.string()))
    yield "\t".join(header.to_pylist()).encode() + b"\n"
    # A matrix has too many columns to take one by one, and few enough values to write each once.
    labels = len(data.columns)
    if len(data.columns) > _WIDE:
        labels = int(np.flatnonzero(data.dtypes != "float64").max(initial=-1)) + 1
    columns = [_as_array(column) for _, column in data.iloc[:, :labels].items()]
    matrix = data.iloc[:, labels:].to_numpy(float)
    step = max(1, _CELLS_AT_ONCE // len(data.columns))
    for start in range(0, len(data), step):
        cells = [column.slice(start, step).cast(pa.string()) for column in columns]
        cells += [_joined_rows(matrix[start : start + step])] if matrix.size else []
        lines = pc.binary_join_element_wise(*cells, "\t", null_handling="replace")
        yield pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer()
        yield b"\n"


def _joined_rows(matrix: Floats) -> pa.Array:
    coded = pa.array(matrix.ravel()).dictionary_encode()
    written = pa.array(coded.dictionary.to_numpy(), from_pandas=True).cast(pa.string())
    cells = written.fill_null("").take(coded.indices)
    starts = np.arange(0, matrix.size + 1, matrix.shape[1], dtype=np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(starts, cells), "\t")


def _as_array(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.array.codes
        return _as_array(column.cat.categories.to_series()).take(pa.array(codes, mask=codes < 0))
    if pd.api.types.is_numeric_dtype(column):
        return pa.array(column, from_pandas=True)
    text = pa.array(column.astype("str"), pa.string(), from_pandas=True)
    return _text_cells(text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text)


def _text_cells(text: pa.Array) -> pa.Array:
    coded = text.dictionary_encode()
    odd = pc.match_substring_regex(coded.dictionary, _MAY_CHANGE)
    if not odd.true_count:
        return text
    written = pa.array(map(_text_cell, coded.dictionary.filter(odd).to_pylist()), pa.string())
    return pc.replace_with_mask(coded.dictionary, odd, written).take(coded.indices)


def _text_cell(text: str) -> str:
    text = re.sub(r"[\t\r\n]+", " ", text)
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if '"' in text else text


def workbook(exports: Sequence[Export]) -> bytes:
    """Return the chosen rows of each table as a sheet, after a sheet that lists them."""
    sheets = {
        export.name: export.data if export.sheet is True else export.data[export.sheet]
        for export in exports
        if export.sheet is not False and len(export.data.columns) <= _WIDE
    }
    totals = {export.name: len(export.data) for export in exports}
    contents = pd.DataFrame(
        [
            (name[:31], min(len(rows), SHEET_ROWS), len(rows), totals[name], f"tables/{name}.tsv")
            for name, rows in sheets.items()
        ],
        columns=["sheet", "rows here", "rows selected", "rows in full table", "full table"],
    )
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # else the time of the build
        for name, rows in {"contents": contents, **sheets}.items():
            _add_sheet(book, name[:31], _first_rows(rows))
    return file.getvalue()


def _first_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Cap a sheet, sharing its rows among comparisons so that the first cannot take them all."""
    groups = [key for key in ("comparison", "direction", "module") if key in rows]
    if len(rows) <= SHEET_ROWS or not groups:
        return rows.head(SHEET_ROWS)
    rank = rows.groupby(groups, sort=False, observed=True, dropna=False).cumcount().to_numpy()
    return rows.iloc[sorted(rank.argsort(kind="stable")[:SHEET_ROWS])]


def _add_sheet(book: xlsxwriter.Workbook, name: str, rows: pd.DataFrame) -> None:
    sheet, bold = book.add_worksheet(name), book.add_format({"bold": True, "bottom": 1})
    for across, (title, column) in enumerate(rows.items()):
        sheet.write_string(0, across, str(title), bold)
        width = len(str(title)) + 3
        for down, value in enumerate(column.tolist(), 1):
            if isinstance(value, bool):
                sheet.write_boolean(down, across, value)
            elif isinstance(value, int | float) and math.isfinite(value):
                sheet.write_number(down, across, value)
            elif not pd.isna(value):
                sheet.write_string(down, across, str(value))  # never a formula or a link
                width = max(width, len(str(value)) + 1)
        sheet.set_column(across, across, min(max(width, 12), 50))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(rows), len(rows.columns) - 1)
