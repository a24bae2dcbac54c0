"""A workbook written cell by cell, by XlsxWriter."""

import io
import math

import pandas as pd
import xlsxwriter


def xlsx(sheets):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        bold = book.add_format({"bold": True, "bottom": 1})
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for across, (title, column) in enumerate(rows.items()):
                sheet.write_string(0, across, str(title), bold)
                width = len(str(title)) + 3
                for down, value in enumerate(column.tolist(), 1):
                    if isinstance(value, bool):
                        sheet.write_boolean(down, across, value)
                    elif isinstance(value, int | float) and math.isfinite(value):
                        sheet.write_number(down, across, value)
                    elif not pd.isna(value):
                        sheet.write_string(down, across, str(value))
                        width = max(width, len(str(value)) + 1)
                sheet.set_column(across, across, min(max(width, 12), 50))
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(rows), len(rows.columns) - 1)
    return file.getvalue()
