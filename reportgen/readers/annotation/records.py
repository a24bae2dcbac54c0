"""Long tab-separated files from the annotation databases, which may hold many organisms."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.errors import input_error
from reportgen.readers.annotation.matching import is_among
from reportgen.readers.text.files import (
    MAX_BYTES,
    MAX_LINE_BYTES,
    open_bytes,
    past_limit,
    plain_text,
)
from reportgen.readers.text.table import parse_table
from reportgen.remarks import Remarks
from reportgen.wording import count, listing

MAX_RECORDS = 5_000_000  # of one organism
_BLOCK_BYTES = 2**24


@dataclass(frozen=True)
class Layout:
    """The columns of one format. `columns` has a "taxon", and `patterns` checks some of them."""

    name: str
    columns: Mapping[str, int]
    gene_columns: tuple[str, ...]
    patterns: Mapping[str, str]
    width: int  # the fewest cells of a row
    comment: str


@dataclass(frozen=True, eq=False)
class Records:
    """The rows of one organism."""

    table: pd.DataFrame
    taxon: str
    remarks: Remarks = Remarks()


def read_records(path: Path, layout: Layout, taxon: int | None, names: pd.Series) -> Records:
    """Read the rows of `taxon`; by default, of the organism that has most of the `names`."""
    rows: Counter[str] = Counter()
    hits: Counter[str] = Counter()
    kept, n_kept = [], 0
    for block in _blocks(path, layout):
        rows.update(block["taxon"].value_counts().to_dict())
        if taxon:
            block = block[block["taxon"] == str(taxon)]
        else:
            named = np.any([is_among(block[column], names) for column in layout.gene_columns], 0)
            hits.update(block["taxon"][named].value_counts().to_dict())
        if (n_kept := n_kept + len(block)) <= MAX_RECORDS:
            kept.append(block)
        elif taxon or len(rows) == 1:
            raise past_limit(path.name, MAX_RECORDS, "rows of one organism")
        else:
            kept.clear()
    if not rows:
        raise input_error(path.name, "", "It has no rows of data.", "Download it again.")
    chosen = str(taxon or _likeliest_taxon(rows, hits, path.name))
    if chosen not in rows:
        cause = f"It has no rows for taxon {taxon}, only for {listing(sorted(rows))}."
        raise input_error(path.name, "", cause, "Use this organism's file, or correct the taxon.")
    if not kept:
        return read_records(path, layout, int(chosen), names)
    table = pd.concat([block[block["taxon"] == chosen] for block in kept], ignore_index=True)
    note = f"{path.name} holds {len(rows):,} taxa; taxon {chosen} is used."
    return Records(table, chosen, Remarks((note,) if len(rows) > 1 else ()))


def _likeliest_taxon(rows: Counter[str], hits: Counter[str], file: str) -> str:
    best = max(sorted(rows), key=lambda taxon: (hits[taxon], rows[taxon]))
    if not hits[best] and rows[best] <= 0.9 * rows.total():
        cause = (
            f"It holds the taxa {listing(sorted(rows))}, and the matrix's identifiers do not tell "
            "which is meant."
        )
        fix = "Set `annotation.taxon`, and name a gene_info file as `annotation.genes`."
        raise input_error(file, "", cause, fix)
    return best


def _blocks(path: Path, layout: Layout) -> Iterator[pd.DataFrame]:
    """Yield the checked rows a block at a time, since NCBI's whole gene2go fits in no memory."""
    line, size = 1, 0
    with open_bytes(path) as stream:
        while content := stream.read(_BLOCK_BYTES) + stream.readline(MAX_LINE_BYTES):
            if (size := size + len(content)) > MAX_BYTES:
                raise past_limit(path.name, MAX_BYTES, "bytes")
            content = plain_text(content, path.name)
            if not content.isspace():
                yield _parse(content, path.name, line, layout)
            line += content.count(b"\n")


def _parse(content: bytes, file: str, first_line: int, layout: Layout) -> pd.DataFrame:
    table = parse_table(
        content,
        file,
        first_line=first_line,
        header=False,
        separator="\t",
        quoted=False,
        comment=layout.comment,
    )
    fix = f"Use a whole, unedited {layout.name} file."
    if (short := table.widths < layout.width).any():
        row = int(short.argmax())
        cause = f"It has {count(table.widths[row], 'cell')}, where {layout.name} has at least"
        raise input_error(file, table.place(row), f"{cause} {layout.width}.", fix)
    block = pd.DataFrame({name: table.text(column) for name, column in layout.columns.items()})
    block["taxon"] = _replace_in_repeats(block["taxon"], r"^(?:taxon|NCBITaxon):(\d+).*", r"\1")
    for name, pattern in {"taxon": r"[1-9]\d{0,8}", **layout.patterns}.items():
        distinct = block[name].drop_duplicates()
        if len(wrong := distinct[~distinct.str.fullmatch(pattern)]):
            place = table.place(wrong.index[0], layout.columns[name])
            raise input_error(file, place, f'"{wrong.iloc[0][:40]}" is not a {name} id.', fix)
    return block


def _replace_in_repeats(cells: pd.Series, pattern: str, replacement: str) -> pd.Series:
    """Replace a pattern in a column that repeats a few values."""
    codes, distinct = cells.factorize()
    return pd.Series(distinct.str.replace(pattern, replacement, regex=True).take(codes))
