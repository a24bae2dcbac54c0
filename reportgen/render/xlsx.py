"""Tables as the sheets of an Excel file (ECMA-376), each with a frozen heading and a filter.

A sheet holds numbers, truth values and text, never a formula or a link. So little needs no
general writer, which takes three times as long.
"""

import io
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from html import escape
from itertools import count
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import pandas as pd

_SCHEMAS = "http://schemas.openxmlformats.org"
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_CONTENT = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_EFFORT = 3
_LONGEST = 32_767  # characters in a cell
_WIDTHS = 12, 50  # of a column, in characters
# What XML cannot hold is written _x0001_, and so is the first sign of text that looks like that.
_CODED = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# Style 1 is that of the headings. Excel expects these two fills, though no cell has one.
_STYLES = (
    f'<styleSheet {_MAIN}><fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>'
    '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="2"><border><left/><right/><top/><bottom/><diagonal/></border>'
    '<border><left/><right/><top/><bottom style="thin"><color auto="1"/></bottom><diagonal/>'
    '</border></borders><cellStyleXfs count="1">'
    '<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="2"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>'
    '<xf numFmtId="0" fontId="1" fillId="0" borderId="1" xfId="0" applyFont="1" applyBorder="1"/>'
    '</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>"
)
_FROZEN_HEADING = (
    '<sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    '<selection pane="bottomLeft"/></sheetView></sheetViews>'
)

_Texts = defaultdict[str, int]  # numbers each text that it is asked for


def xlsx(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """Return the file. A sheet's name is at most 31 letters, digits and underscores."""
    with ZipFile(file := io.BytesIO(), "w") as archive:
        for name, xml in _parts(sheets):
            entry = ZipInfo(name)  # dated 1980, where a bare name would get the present time
            entry.create_system = 0
            content = f'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n{xml}'
            archive.writestr(entry, content, ZIP_DEFLATED, _EFFORT)
    return file.getvalue()


def _parts(sheets: Mapping[str, pd.DataFrame]) -> Iterator[tuple[str, str]]:
    paths = [f"worksheets/sheet{n + 1}.xml" for n in range(len(sheets))]
    kinds = dict.fromkeys(paths, "worksheet")
    kinds |= {"styles.xml": "styles", "sharedStrings.xml": "sharedStrings"}
    yield "[Content_Types].xml", _content_types({"workbook.xml": "sheet.main"} | kinds)
    yield "_rels/.rels", _relationships({"xl/workbook.xml": "officeDocument"})
    yield "xl/_rels/workbook.xml.rels", _relationships(kinds)
    yield "xl/workbook.xml", _book(sheets)
    yield "xl/styles.xml", _STYLES
    texts: _Texts = defaultdict(count().__next__)
    for path, rows in zip(paths, sheets.values(), strict=True):
        yield f"xl/{path}", _sheet(rows, texts)
    yield "xl/sharedStrings.xml", f"<sst {_MAIN}>{''.join(map(_shared_text, texts))}</sst>"


def _content_types(kinds: Mapping[str, str]) -> str:
    parts = "".join(
        f'<Override PartName="/xl/{path}" ContentType="{_CONTENT}.{kind}+xml"/>'
        for path, kind in kinds.items()
    )
    return (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{parts}</Types>'
    )


def _relationships(kinds: Mapping[str, str]) -> str:
    links = "".join(
        f'<Relationship Id="rId{n}" Type="{_RELATIONS}/{kind}" Target="{path}"/>'
        for n, (path, kind) in enumerate(kinds.items(), 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{links}</Relationships>'


def _book(sheets: Mapping[str, pd.DataFrame]) -> str:
    tabs = "".join(
        f'<sheet name="{name}" sheetId="{n}" r:id="rId{n}"/>' for n, name in enumerate(sheets, 1)
    )
    filters = "".join(
        f'<definedName name="_xlnm._FilterDatabase" localSheetId="{n}" hidden="1">'
        f"'{name}'!{_area(rows, '$')}</definedName>"
        for n, (name, rows) in enumerate(sheets.items())
    )
    return (
        f'<workbook {_MAIN} xmlns:r="{_RELATIONS}"><bookViews><workbookView/></bookViews>'
        f"<sheets>{tabs}</sheets><definedNames>{filters}</definedNames></workbook>"
    )


def _sheet(rows: pd.DataFrame, texts: _Texts) -> str:
    numbers = [str(n + 1) for n in range(len(rows) + 1)]
    columns, widths = [], ""
    for across, (title, column) in enumerate(rows.items()):
        start, values = f'<c r="{_letters(across)}', column.tolist()
        cells = [f'{start}1" s="1" t="s"><v>{texts[str(title)]}</v></c>']
        width = len(str(title)) + 3
        for down, value, missing in zip(numbers[1:], values, column.isna().tolist(), strict=True):
            if missing:
                cells.append("")
            elif isinstance(value, bool):
                cells.append(f'{start}{down}" t="b"><v>{value:d}</v></c>')
            elif isinstance(value, int | float) and math.isfinite(value):
                cells.append(f'{start}{down}"><v>{value:.16G}</v></c>')
            else:
                cells.append(f'{start}{down}" t="s"><v>{texts[text := str(value)]}</v></c>')
                width = max(width, len(text) + 1)
        columns.append(cells)
        width = min(max(width, _WIDTHS[0]), _WIDTHS[1])
        widths += f'<col min="{across + 1}" max="{across + 1}" width="{width}.71" customWidth="1"/>'
    lines = "".join(
        f'<row r="{down}">{"".join(cells)}</row>'
        for down, *cells in zip(numbers, *columns, strict=True)
    )
    return (
        f'<worksheet {_MAIN}><dimension ref="{_area(rows)}"/>{_FROZEN_HEADING}<cols>{widths}</cols>'
        f'<sheetData>{lines}</sheetData><autoFilter ref="{_area(rows)}"/></worksheet>'
    )


def _shared_text(text: str) -> str:
    coded = _CODED.sub(lambda sign: f"_x{ord(sign[0]):04X}_", text[:_LONGEST])
    return f'<si><t xml:space="preserve">{escape(coded, quote=False)}</t></si>'


def _area(rows: pd.DataFrame, fixed: str = "") -> str:
    return f"{fixed}A{fixed}1:{fixed}{_letters(len(rows.columns) - 1)}{fixed}{len(rows) + 1}"


def _letters(column: int) -> str:
    """Return A for 0, Z for 25 and AA for 26."""
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
