"""Cells as numbers, with decimal points or commas, and the many spellings of a missing value."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Bools, Floats, Ints
from reportgen.parallel import Workers

# In lower case. These mean "unknown" in any column; `_MISSING_NUMBERS` only among numbers.
MISSING_WORDS = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "nan", "null", "--", "'--", "---", "?"}
    | {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
    | {"missing", "unknown", "not available", "not applicable", "not reported"}
    | {"[not available]", "[not applicable]", "[not evaluated]", "[unknown]"}
    | {"[pending]", "[discrepancy]", "[completed]"}
)
_MISSING_NUMBERS = (
    MISSING_WORDS
    | {"none", "nd", "n.d.", "n/d", "-", ".", "inf", "+inf", "infinity", "1.#qnan", "-nan"}
    | {"undetermined", "undet.", "no ct", "no cq", "filtered", "not detected"}
)
_LOG_OF_ZERO = ["-inf", "-infinity"]
_AS_INFINITY = 1e100  # some programs write the largest number that they have in its place
_COMMONLY_MISSING = ["", "NA", "NaN", "null"]


@dataclass(frozen=True)
class Notation:
    """How a table writes its numbers."""

    decimal: str = "."
    thousands: str = ""  # besides spaces and apostrophes, which are never ambiguous

    @property
    def pattern(self) -> str:
        whole = rf"(\d+|[1-9]\d{{0,2}}([ '{self.thousands}]\d{{3}})+)"
        return rf"^[+-]?({whole}([{self.decimal}]\d*)?|[{self.decimal}]\d+)(e[+-]?\d+)?$"


class AmbiguousNumberError(ValueError):
    """A mark may stand for decimals or for thousands; the argument is an example."""


def find_notation(cells: pa.Array, separator: str) -> Notation:
    """Let the cells that can be read in only one way settle those like "1,234".

    `separator` is that of the file: with semicolons, a comma is a decimal one.
    """
    cells = _plainly(cells)

    def matching(pattern: str) -> Bools:
        return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)

    with_point, with_comma = (
        matching(Notation(".", ",").pattern),
        matching(Notation(",", ".").pattern),
    )
    either = with_point & with_comma
    has_comma, has_point = either & matching(","), either & matching(r"\.")
    hundreds = matching(r"^[1-9]\d\d$")

    def run_on_from_hundreds(marked: Bools) -> bool:
        """Decimals that are dropped from "367" would leave some cells with one or two of them."""
        return all(len(cells.filter(which).unique()) >= 5 for which in (marked, hundreds))

    n_point, n_comma = (with_point & ~with_comma).sum(), (with_comma & ~with_point).sum()
    if n_point or n_comma:
        decimal, other = ".," if n_point >= n_comma else ",."
        # One "7,695" among values such as "7.61" is a slip, and not seven thousand.
        grouped = matching(rf"^[+-]?\d+[{other}]\d{{3}}[.,]\d+$") & (with_point | with_comma)
        in_use = grouped.any() or run_on_from_hundreds(has_comma if other == "," else has_point)
        return Notation(decimal, other if in_use else "")
    if not matching(r"^\d{4,}$").any():
        for marked, notation in ((has_comma, Notation(".", ",")), (has_point, Notation(",", "."))):
            if run_on_from_hundreds(marked):
                return notation
    if has_comma.any() and separator == ";":
        return Notation(",")
    if has_comma.any():
        raise AmbiguousNumberError(cells[int(has_comma.argmax())].as_py())
    if has_point.sum() >= 10 and hundreds.any():
        raise AmbiguousNumberError(cells[int(has_point.argmax())].as_py())
    return Notation()


def parse_cells(cells: pa.Array, notation: Notation) -> tuple[Floats, Bools]:
    """Return the cells as numbers, and which are words. What is not a finite number is NaN."""
    values, is_word = _parse(cells, notation)
    return np.where(np.abs(values) > _AS_INFINITY, np.nan, values), is_word


def _parse(cells: pa.Array, notation: Notation) -> tuple[Floats, Bools]:
    is_word = np.zeros(len(cells), bool)
    numbers = None
    if notation == Notation():
        numbers = _cast(cells)
        if numbers is None:
            numbers = _cast(pc.if_else(pc.is_in(cells, pa.array(_COMMONLY_MISSING)), "nan", cells))
    if numbers is None:
        cells = _plainly(cells).fill_null("")
        is_number = pc.match_substring_regex(cells, notation.pattern)
        is_missing = pc.is_in(cells, pa.array(sorted(_MISSING_NUMBERS)))
        is_number = pc.or_(is_number, pc.is_in(cells, pa.array(_LOG_OF_ZERO)))
        is_word = ~pc.or_(is_number, is_missing).to_numpy(zero_copy_only=False)
        cells = pc.if_else(is_number, cells, "nan")
        for old, new in ((" ", ""), ("'", ""), (notation.thousands, ""), (notation.decimal, ".")):
            if old != new:
                cells = pc.replace_substring(cells, old, new)
        numbers = pc.cast(cells, pa.float64())
    return numbers.to_numpy(zero_copy_only=False), is_word


def parse_rows(rows: pa.ChunkedArray, columns: Ints, notation: Notation) -> tuple[Floats, Bools]:
    """Apply `parse_cells` to some columns of a table's rows, all of which reach them.

    Minus infinity is kept: it is the logarithm of zero, and so a measurement.
    """
    values = np.empty((len(rows), len(columns)))
    words = np.zeros(values.shape, bool)
    firsts = np.cumsum([0, *map(len, rows.chunks)])

    def fill(index: int) -> None:
        chunk, block = rows.chunk(index), slice(firsts[index], firsts[index + 1])
        at = chunk.offsets.to_numpy()[:-1, None] + columns
        wanted = np.zeros(len(chunk.values), bool)
        wanted[at] = True
        # Marking the other cells as null spares copying these.
        bitmap = pa.py_buffer(np.packbits(wanted, bitorder="little"))
        cells = pa.Array.from_buffers(
            pa.string(), len(wanted), [bitmap, *chunk.values.buffers()[1:]]
        )
        numbers, is_word = _parse(cells, notation)
        numbers.take(at, out=values[block], mode="clip")
        settle_infinities(values[block])
        if is_word.any():
            words[block] = is_word[at]

    Workers(pa.cpu_count()).map(fill, range(rows.num_chunks))
    return values, words


def settle_infinities(values: Floats) -> None:
    """In place, make infinity missing, and keep minus infinity."""
    values[values > _AS_INFINITY] = np.nan
    values[values < -_AS_INFINITY] = -np.inf


def _cast(cells: pa.Array) -> pa.Array | None:
    try:
        return pc.cast(cells, pa.float64())
    except pa.ArrowInvalid:
        return None


def _plainly(cells: pa.Array) -> pa.Array:
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "−", "-")
        cells = pc.replace_substring(cells, "’", "'")
    return pc.ascii_lower(pc.ascii_trim_whitespace(cells))
