"""The cells of a spreadsheet, as text."""

import datetime
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from reportgen.errors import did_you_mean, input_error
from reportgen.levels import match_name
from reportgen.readers.text.files import past_limit, read_signature
from reportgen.wording import listing

MAX_WORKBOOK_BYTES = 10**9  # once unpacked

_SMALL_AREA = 10**6  # cells
_STATED_RANGE = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>/]*>\s*<[^/]')


def is_workbook(path: Path) -> bool:
    """Tell an .xlsx, .ods or .xls file by its first bytes."""
    return path.is_file() and read_signature(path) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def sheet_names(path: Path) -> list[str]:
    """Return the names of a workbook's visible sheets; none for any other file."""
    if not is_workbook(path):
        return []
    with _open(path) as workbook:
        return _visible(workbook)


def sheets_by_size(path: Path) -> list[str]:
    """Return the names of the visible sheets, largest first."""
    with _open(path) as workbook:

        def size(name: str) -> int:
            if stray := _find_stray_cell(path, name):
                return stray[1]
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            return sheet.height * sheet.width

        names = _visible(workbook)
        return sorted(names, key=size, reverse=True) if len(names) > 1 else names


def read_sheet(path: Path, name: str | None) -> tuple[str, list[list[str]]]:
    """Return the name and rows of a sheet, from cell A1; by default, of the largest visible one."""
    with _open(path) as workbook:
        names = workbook.sheet_names
        found = sheets_by_size(path)[0] if name is None else match_name(name, names)
        if found is None:
            fix = did_you_mean(str(name), names, f"Its sheets are {listing(names)}.")
            raise input_error(path.name, "", f'It has no sheet "{name}".', fix)
        if stray := _find_stray_cell(path, found):
            place = f'sheet "{found}", cell {stray[0]}'
            fix = "Delete it (Ctrl+End goes to the last cell in use), and save the workbook."
            raise input_error(path.name, place, "This cell lies far outside the table.", fix)
        sheet = workbook.get_sheet_by_name(found, load_merged_cells=False)
        rows = sheet.to_python(skip_empty_area=False)
    for row in rows:  # in place, so that numbers and their text are not held together
        row[:] = map(_cell_text, row)
    return found, rows  # type: ignore[return-value]


@contextmanager
def _open(path: Path) -> Iterator[CalamineWorkbook]:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
                    raise past_limit(path.name, MAX_WORKBOOK_BYTES, "bytes once unpacked")
        with path.open("rb") as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
            if not workbook.sheet_names:
                raise CalamineError
            yield workbook
    except (CalamineError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError):
        cause = "It is not a workbook that can be read: a zip archive, or damaged, or locked."
        fix = "Unpack it, or save the table again as .xlsx or .csv."
        raise input_error(path.name, "", cause, fix) from None


def _visible(workbook: CalamineWorkbook) -> list[str]:
    return [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ] or workbook.sheet_names


def _find_stray_cell(path: Path, sheet: str) -> tuple[str, int] | None:
    """Return a cell that makes an .xlsx sheet vast and empty, and how many cells are in use.

    A sheet is loaded as a rectangle, so one such cell would take gigabytes.
    """
    if not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as archive:
        if (part := _part_of(sheet, archive)) is None:
            return None
        with archive.open(part) as stream:
            start = stream.read(2**12)
            stated = _STATED_RANGE.search(start)
            most = max(_SMALL_AREA, part.file_size // 10)
            if stated and _column_number(stated[1]) * int(stated[2]) <= most:
                return None
            # The stated range takes in cells that only have a format, and may be left out.
            cells: list[tuple[bytes, bytes]] = _FILLED_CELL.findall(start + stream.read())
    numbers = {letters: _column_number(letters) for letters in {letters for letters, _ in cells}}
    places = np.array([(numbers[letters], int(row)) for letters, row in cells]).reshape(-1, 2)
    if places.max(axis=0, initial=0).prod() <= max(_SMALL_AREA, 20 * len(cells)):
        return None
    furthest = (places / (1 + np.median(places, axis=0))).max(axis=1).argmax()
    return b"".join(cells[furthest]).decode(), len(cells)


def _part_of(sheet: str, archive: zipfile.ZipFile) -> zipfile.ZipInfo | None:
    """Return the member of an .xlsx archive that holds a sheet."""
    parts = {PurePosixPath(part.filename).name: part for part in archive.infolist()}
    if not {"workbook.xml", "workbook.xml.rels"} <= parts.keys():
        return None
    try:
        book, links = (
            ElementTree.fromstring(archive.read(parts[name]))
            for name in ("workbook.xml", "workbook.xml.rels")
        )
    except (LookupError, ValueError):  # it declares an encoding that the parser lacks
        raise ElementTree.ParseError from None
    targets = {link.get("Id"): PurePosixPath(link.get("Target", "")).name for link in links}
    for entry in book.iterfind(".//{*}sheet"):
        for key, value in entry.items():
            if entry.get("name") == sheet and key.endswith("}id"):
                return parts.get(targets.get(value, ""))
    return None


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value)
