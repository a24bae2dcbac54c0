"""Opening input files, gzipped or not, within the limits on reading."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

import chardet
from isal import igzip, isal_zlib

from reportgen.errors import InputError, input_error

MAX_ROWS = 1_000_000  # of a matrix
MAX_SAMPLES = 20_000
MAX_VALUES = 500_000_000
MAX_BYTES = 12 * 10**9  # of any file, once unpacked
MAX_LINES = 50_000_000  # of any file
MAX_LINE_BYTES = 2**25

_READ_UNMEASURED = 2**27
# What Excel and Windows save. With more candidates, short Western files are mistaken for others.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


@contextmanager
def open_bytes(path: Path) -> Iterator[BufferedIOBase]:
    """Open a file for streaming; a failure to read or unpack it becomes an `InputError`."""
    try:
        with path.open("rb") as stream:
            yield igzip.IGzipFile(fileobj=stream) if stream.peek(2)[:2] == b"\x1f\x8b" else stream
    except (EOFError, isal_zlib.error, igzip.BadGzipFile):  # type: ignore[misc]
        cause = "The compressed file is cut short or damaged."
        raise input_error(path.name, "", cause, "Download or copy it again.") from None
    except OSError as error:
        cause = f"It cannot be read: {error.strerror}."
        raise input_error(path.name, "", cause, "Name a file that you may read.") from None


def read_signature(path: Path) -> bytes:
    """Return the bytes by which a binary format is told."""
    with open_bytes(path) as stream:
        return stream.read(4)


def read_start(path: Path, size: int = 2**16) -> bytes:
    """Return the start of a text file as UTF-8, to tell its format by; nothing for other files."""
    with open_bytes(path) as stream:
        return _as_utf8(stream.read(size)) or b""


def read_bytes(path: Path) -> bytes:
    """Return a text file's content as UTF-8, with "\\n" for every line end."""
    with open_bytes(path) as stream:
        # A value takes two bytes at least, so a plain file of this size is within the limits.
        unmeasured = max(_READ_UNMEASURED, min(path.stat().st_size + 1, 2 * MAX_VALUES))
        content = stream.read(unmeasured)
        if len(content) == unmeasured:
            stream.seek(0)
            _check_size(stream, path.name)
            stream.seek(0)
            content = stream.read()
    text = plain_text(content, path.name)
    if len(text) > MAX_LINES and text.count(b"\n") > MAX_LINES:
        raise past_limit(path.name, MAX_LINES, "lines")
    return text


def plain_text(content: bytes, file: str) -> bytes:
    """Return text of any usual encoding as UTF-8, with "\\n" for every line end."""
    text = _as_utf8(content)
    if text is None:
        fix = 'Unpack it (only gzip is read), or save it as "CSV UTF-8" or .xlsx.'
        raise input_error(file, "", "It is neither text nor a workbook.", fix)
    text = text.removeprefix(BOM_UTF8)
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def _as_utf8(content: bytes) -> bytes | None:
    """Return text in UTF-8, or None for what is not text."""
    encoding = chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS, compat_names=False
    )["encoding"]
    if encoding == "ascii":  # spares two copies of a large file
        return content
    return None if encoding is None else content.decode(encoding, "replace").encode()


def read_text(path: Path) -> str:
    """Return a file's text, with "\\n" for every line end."""
    return read_bytes(path).decode()


def check_shape(file: str, rows: int, samples: int) -> None:
    """Refuse a matrix that is past the limits."""
    for size, most, unit in (
        (rows, MAX_ROWS, "rows"),
        (samples, MAX_SAMPLES, "samples"),
        (rows * samples, MAX_VALUES, "values"),
    ):
        if size > most:
            raise past_limit(file, most, unit)


def past_limit(file: str, most: int, unit: str) -> InputError:
    """Return the error for a file that holds more than `most` of something."""
    cause = f"It holds more than {most:,} {unit}, which is the limit."
    return input_error(file, "", cause, "Keep only the genes and samples that you need.")


def _check_size(stream: BufferedIOBase, file: str) -> None:
    """Measure a large file without keeping it, so that one past a limit fills no memory."""
    size = lines = cells = 0
    while chunk := stream.read(MAX_LINE_BYTES):
        ends = chunk.count(b"\n") or chunk.count(b"\r")
        if not ends and len(chunk) == MAX_LINE_BYTES:
            raise past_limit(file, MAX_LINE_BYTES, "bytes in one line")
        size, lines = size + len(chunk), lines + ends
        cells += chunk.count(max(b"\t;, ", key=chunk[-(2**16) :].count))
        for found, most, unit in (
            (size, MAX_BYTES, "bytes"),
            (lines, MAX_LINES, "lines"),
            (cells - 10 * lines, MAX_VALUES, "values"),  # some columns describe the rows
        ):
            if found > most:
                raise past_limit(file, most, unit)
