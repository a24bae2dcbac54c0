"""The transcripts and genes of a GTF file."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa

from reportgen.errors import input_error
from reportgen.readers.text.delimited import ROWS
from reportgen.readers.text.files import MAX_BYTES, MAX_LINE_BYTES, open_bytes, past_limit
from reportgen.readers.text.table import TextTable

_FIELDS = ("transcript_id", "gene_id", "gene_name")
_TRANSCRIPT = re.compile(rb'transcript_id "([^"\n]+)"')
_GENE = (re.compile(rb'gene_id "([^"\n]+)"'), re.compile(rb'\bgene(?:_name)? "([^"\n]+)"'))
_BLOCK_BYTES = 2**24


def is_gtf(start: bytes) -> bool:
    return bool(re.search(rb'(?m)^(?:[^\t\n]*\t){8}[^\t\n]*gene_id "', start))


def read_gtf(path: Path) -> TextTable:
    """Return a row for each transcript. The file is read in blocks, as it may be gigabytes."""
    rows: dict[bytes, list[str]] = {}
    size = 0
    with open_bytes(path) as stream:
        while block := stream.read(_BLOCK_BYTES) + stream.readline(MAX_LINE_BYTES):
            if (size := size + len(block)) > MAX_BYTES:
                raise past_limit(path.name, MAX_BYTES, "bytes")
            for found in _TRANSCRIPT.finditer(block):
                if found[1] not in rows:
                    end = block.find(b"\n", found.end())
                    line = block[
                        block.rfind(b"\n", 0, found.start()) + 1 : end if end > 0 else None
                    ]
                    matches = (found, *(field.search(line) for field in _GENE))
                    rows[found[1]] = [m[1].decode(errors="replace") if m else "" for m in matches]
    if not rows:
        fix = "Use the GTF file that the transcripts were quantified with."
        raise input_error(path.name, "", "This GTF file names no transcripts.", fix)
    cells = pa.chunked_array([list(rows.values())], ROWS)
    return TextTable(path.name, list(_FIELDS), cells, np.arange(1, len(rows) + 1))
