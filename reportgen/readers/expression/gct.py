"""The Broad Institute's formats: GCT 1.2 and 1.3 for matrices, CLS for sample classes."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.errors import input_error
from reportgen.readers.expression.matrix import Matrix, SampleSheet, read_columns
from reportgen.readers.text.files import check_shape, read_bytes, read_start, read_text
from reportgen.readers.text.table import parse_table
from reportgen.wording import listing

_NO_VALUE = "-666"  # a missing value in GCT 1.3's descriptions


def is_gct(start: bytes) -> bool:
    return bool(re.match(rb'"?#1\.[23]\b', start))


def is_cls(start: bytes) -> bool:
    return bool(re.match(rb"\s*(#numeric|\d+[ \t]+\d+[ \t]+1\s+#)", start))


def read_gct(path: Path) -> Matrix:
    """Read a GCT file, and check it against the size that it declares."""
    top = [*read_start(path).splitlines(), b""]
    sizes = [int(size) for size in re.findall(rb"\d{1,15}", top[1])]
    wanted = 4 if b"1.3" in top[0] else 2
    if len(sizes) != wanted:
        cause = f"This line should hold {wanted} numbers that give the size of the matrix."
        raise input_error(path.name, "line 2", cause, "Correct it, or remove the first two lines.")
    n_rows, n_samples, n_row_fields, n_sample_fields = [*sizes, 1, 0][:4]
    check_shape(path.name, n_rows, n_samples)
    content = b"".join(read_bytes(path).split(b"\n", 2)[2:])
    table = parse_table(content, path.name, first_line=3, comment="", titled=False)
    found = len(table) - n_sample_fields, len(table.names) - 1 - n_row_fields
    if found != (n_rows, n_samples) or not n_rows:
        cause = (
            f"It declares {n_rows:,} rows and {n_samples:,} samples, "
            f"but holds {max(found[0], 0):,} and {max(found[1], 0):,}."
        )
        fix = "If it was cut short, download it again; if it was edited, correct this line."
        raise input_error(path.name, "line 2", cause, fix)

    body = table.take(np.arange(n_sample_fields, len(table))) if n_sample_fields else table
    matrix, kept = read_columns(
        body, {c: table.names[c] for c in table.columns[1 + n_row_fields :]}
    )
    fields = table.take(np.arange(n_sample_fields))
    about_samples = pd.DataFrame()
    if n_sample_fields:
        cells = [fields.text(column).tolist() for column in kept]
        about_samples = pd.DataFrame(cells, columns=fields.text(0).tolist(), dtype="str")
    about_samples = about_samples.loc[:, ~about_samples.columns.duplicated()]
    return replace(
        matrix,
        about_rows=matrix.about_rows.replace(_NO_VALUE, ""),
        about_samples=about_samples.replace(_NO_VALUE, ""),
    )


def read_cls(path: Path) -> SampleSheet:
    """Read classes, or `#numeric` profiles, that follow the order of the matrix's columns."""
    lines = [line.strip() for line in read_text(path).split("\n") if line.strip()]
    columns = _profiles(lines[1:], path.name) if lines[0][0] == "#" else _classes(lines, path.name)
    return SampleSheet(path.name, pd.DataFrame(columns, dtype="str"), by_position=True)


def _profiles(lines: list[str], file: str) -> dict[str, list[str]]:
    blocks = [block.partition("\n") for block in "\n".join(lines).split("#")[1:]]
    columns = {name.strip(): values.split() for name, _, values in blocks}
    if len({len(values) for values in columns.values()}) != 1:
        cause = "Its profiles are missing or differ in length."
        raise input_error(
            file, "", cause, 'Give each a "#name" line and one value for each sample.'
        )
    return columns


def _classes(lines: list[str], file: str) -> dict[str, list[str]]:
    n_samples = int(lines[0].split()[0])
    names = "".join(lines[1:2]).removeprefix("#").split()
    labels = " ".join(lines[2:]).split()
    used = list(dict.fromkeys(labels))
    if len(labels) != n_samples:
        cause = f"It declares {n_samples:,} samples, but holds {len(labels):,} labels."
        raise input_error(file, "line 1", cause, "Give one label, without spaces, for each sample.")
    if set(used) <= set(names):
        return {"class": labels}
    # GSEA pairs labels with names in order of appearance, GenePattern by number.
    by_number = sorted(used, key=lambda label: (len(label), label))
    if len(used) != len(names) or (all(map(str.isdecimal, used)) and used != by_number):
        cause = f"It is not plain which of {listing(used)} stands for which of {listing(names)}."
        raise input_error(file, "line 3", cause, "Write the class names themselves on this line.")
    name_of = dict(zip(used, names, strict=True))
    return {"class": [name_of[label] for label in labels]}
