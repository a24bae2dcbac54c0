"""The cells of a spreadsheet, as text."""

import datetime
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from reportgen.errors import did_you_mean, input_error
from reportgen.levels import match_name
from reportgen.readers.text.files import past_limit, read_start
from reportgen.wording import listing

MAX_WORKBOOK_BYTES = 10**9  # once unpacked


def is_workbook(path: Path) -> bool:
    """Tell an .xlsx, .ods or .xls file by its first bytes."""
    return read_start(path, 4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def sheet_names(path: Path) -> list[str]:
    """Return the names of a workbook's sheets; none for any other file."""
    if not is_workbook(path):
        return []
    with _open(path) as workbook:
        return workbook.sheet_names


def read_sheet(path: Path, name: str | None) -> tuple[str, list[list[str]]]:
    """Return the name and rows of a sheet, from cell A1; by default, of the largest sheet."""
    with _open(path) as workbook:
        names = workbook.sheet_names
        load = partial(workbook.get_sheet_by_name, load_merged_cells=False)
        if name is None:
            sheets = map(load, names)
            sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        elif (found := match_name(name, names)) is not None:
            sheet = load(found)
        else:
            fix = did_you_mean(name, names, f"Its sheets are {listing(names)}.")
            raise input_error(path.name, "", f'It has no sheet "{name}".', fix)
        rows = sheet.to_python(skip_empty_area=False)
    return sheet.name, [list(map(_cell_text, row)) for row in rows]


@contextmanager
def _open(path: Path) -> Iterator[CalamineWorkbook]:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
                    raise past_limit(path.name, MAX_WORKBOOK_BYTES, "bytes once unpacked")
        with path.open("rb") as stream:
            yield CalamineWorkbook.from_filelike(stream)
    except (CalamineError, zipfile.BadZipFile):
        cause = "It is not a workbook that can be read: a zip archive, or damaged, or locked."
        fix = "Unpack it, or save the table again as .xlsx or .csv."
        raise input_error(path.name, "", cause, fix) from None


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value)
