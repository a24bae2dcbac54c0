"""The study, packed for the page's script.

The page holds one deflated block: arrays, a zero byte, then JSON. Every array is of whole numbers,
and the JSON gives its offset, length, number of byte planes, and whether it holds differences.
A number is stored as 1 + 2n, or as -2n if it is negative, which leaves 0 for a missing one. Text is
stored as a position in one list, which comes in parts, and a decimal as a multiple of its last
shown digit.
"""

import base64
import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Floats
from reportgen.document import Column, Dots, Drawing, Figure, Grid, Report, Table, walk
from reportgen.lookup import KEY_COLUMNS, Inventory, Kind, Lookup, Profiles
from reportgen.render.cells import is_numeric, safe_link

_INFINITE = 1e15
_SMALL = 2**29  # up to here, the code of a difference fits in four bytes
_FIXED_DECIMALS = {"integer": 0, "percent": 4, "p": 4}  # of a p-value, its log10 is kept
_EFFORT = 5  # more takes twice the time, to save a fiftieth
_GENE_TEXTS = ("gene", "ids", "synonyms", "name", "status")
_TERM_TEXTS = ("source", "term_id", "term_name")


class PageData:
    """Packs the inventory at once, which can be done while the sections are written."""

    def __init__(self, inventory: Inventory) -> None:
        self._packer = packer = _Packer()
        genes, terms, members = inventory.genes, inventory.terms, inventory.membership
        packer.know({"gene": genes, "term": terms})
        addresses = map(_address_pattern, terms["url"].tolist(), terms["term_id"].tolist())
        self._contents = {
            "analysed": inventory.analysed,
            "genes": {key: packer.texts(genes[key]) for key in _GENE_TEXTS},
            "terms": {key: packer.texts(terms[key]) for key in _TERM_TEXTS}
            | {
                "url": packer.texts(addresses),
                "size": packer.numbers(np.diff(members.indptr)),
                "members": packer.numbers(members.indices),
            },
            "profiles": inventory.profiles and _profiles(inventory.profiles, packer),
        }
        packer.store_texts()

    def finish(self, report: Report, lookup: Lookup) -> str:
        """Add the rest, and return the block in base64."""
        packer = self._packer
        packer.know(lookup.named)
        blocks = [block for section in report.sections for block in walk(section.blocks)]
        contents = {
            "named": {
                kind: [packer.texts(_keys(table, kind)), packer.texts(table["title"])]
                for kind, table in lookup.named.items()
            },
            "facts": [
                {
                    **{key: getattr(facts, key) for key in ("title", "about", "absent")},
                    "parts": [
                        [n, packer.frame(data, facts.columns)] for n, data in facts.parts.items()
                    ],
                }
                for facts in lookup.facts
            ],
            "tables": {
                b.id: packer.frame(b.data, b.columns)
                for b in blocks
                if isinstance(b, Table) and len(b.data)
            },
            "figures": {
                block.id: _marks(block.graphic.marks, packer)
                for block in blocks
                if isinstance(block, Figure) and isinstance(block.graphic, Drawing)
            },
        }
        return base64.b64encode(packer.finish(self._contents | contents)).decode()


def _address_pattern(url: str, term_id: str) -> str:
    """Put a line break for the identifier, which leaves the terms of a source one address."""
    return safe_link(url).replace(term_id, "\n")


def _profiles(profiles: Profiles, packer: "_Packer") -> dict[str, Any]:
    return {
        "unit": profiles.unit,
        "columns": list(profiles.columns),
        "groupings": [
            {"title": title, "groups": list(map(asdict, groups))}
            for title, groups in profiles.groupings.items()
        ],
        "values": packer.numbers(100 * profiles.values.ravel()),
        "sds": None if profiles.sds is None else packer.numbers(100 * profiles.sds.ravel()),
    }


def _marks(marks: Sequence[Dots | Grid], packer: "_Packer") -> dict[str, Any]:
    texts, numbers = packer.texts, packer.numbers
    return {
        "dots": [
            {"names": texts(dots.names), "x": numbers(dots.x), "y": numbers(dots.y)}
            for dots in marks
            if isinstance(dots, Dots)
        ],
        "grids": [
            {
                "columns": texts(grid.columns),
                "rows": texts(grid.rows),
                "box": [round(float(side), 2) for side in grid.box],
            }
            for grid in marks
            if isinstance(grid, Grid)
        ],
    }


def _arrow(texts: Iterable[Any]) -> pa.Array:
    column = pd.Series(texts if isinstance(texts, pd.Series) else list(texts)).astype("str")
    array = pa.array(column, pa.large_string(), from_pandas=True)
    return (array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array).fill_null("")


def _keys(table: pd.DataFrame, kind: Kind) -> pd.Series:
    first, *others = (table[name].convert_dtypes().astype("str") for name in KEY_COLUMNS[kind])
    for other in others:
        first = first + "/" + other
    return first


class _Packer:
    """Collects arrays, and stores equal ones once. Each method returns what goes into the JSON."""

    def __init__(self) -> None:
        # Short blocks and few short matches suit planes of noisy numbers.
        self._deflater = zlib.compressobj(_EFFORT, memLevel=6, strategy=zlib.Z_FILTERED)
        self._deflated: list[bytes] = []
        self._offsets: dict[bytes, int] = {}
        self._size = 0
        self._known: dict[Kind, pa.Array] = {}
        self._waiting: list[tuple[list[int], pa.Array]] = []
        self._texts = _arrow([])  # those stored so far
        self._text_parts: list[list[int]] = []

    def know(self, tables: Mapping[Kind, pd.DataFrame]) -> None:
        """Take the things that the rows of a frame may be about."""
        self._known |= {kind: _arrow(_keys(table, kind)) for kind, table in tables.items()}

    def numbers(self, values: Any) -> list[int]:
        values = np.asarray(values)
        present = ~np.isnan(values)
        whole = values[present]
        if whole.dtype.kind == "f":
            whole = np.rint(whole.clip(-_INFINITE, _INFINITE))
        size = 4 if np.abs(whole).max(initial=0) < _SMALL else 8
        whole = whole.astype(f"i{size}", copy=False)
        steps = np.diff(whole, prepend=np.int32(0))
        differenced = bool(np.abs(steps).sum(dtype=float) < np.abs(whole).sum(dtype=float) / 2)
        stored = steps if differenced else whole
        codes = np.zeros(len(values), f"<u{size}")
        codes[present] = 2 * np.abs(stored) + (stored >= 0)
        planes = max(1, -(-int(codes.max(initial=0)).bit_length() // 8))
        content = codes.view(np.uint8).reshape(-1, size).T[:planes].tobytes()
        return [self._store(content), len(values), planes, int(differenced)]

    def texts(self, texts: Iterable[Any]) -> list[int]:
        """Return a list that `store_texts` fills in."""
        self._waiting.append(([], _arrow(texts)))
        return self._waiting[-1][0]

    def frame(self, data: pd.DataFrame, columns: Sequence[Column]) -> dict[str, Any]:
        keys = {
            kind: pc.index_in(_arrow(_keys(data, kind)), known).to_numpy(zero_copy_only=False)
            for kind, known in self._known.items()
            if set(KEY_COLUMNS[kind]) <= set(data)
        }
        has_terms = "term" in keys and not np.isnan(keys["term"]).any()
        return {
            "rows": len(data),
            "keys": {kind: self.numbers(rows) for kind, rows in keys.items()},
            "columns": [self._column(data, column, has_terms) for column in columns],
        }

    def store_texts(self) -> None:
        arrays = [self._texts, *(array for _, array in self._waiting)]
        coded = pa.concat_arrays(arrays).dictionary_encode()
        positions, start = coded.indices.to_numpy(), len(self._texts)
        for packed, array in self._waiting:
            packed += self.numbers(positions[start : start + len(array)])
            start += len(array)
        if len(new := coded.dictionary[len(self._texts) :]):
            joined = "\0".join(pc.replace_substring(new, "\0", "").to_pylist()).encode()
            self._text_parts.append([self._store(joined), len(joined)])
        self._texts, self._waiting = coded.dictionary, []

    def finish(self, contents: dict[str, Any]) -> bytes:
        self.store_texts()
        end = "\0" + json.dumps(contents | {"texts": self._text_parts})
        last = self._deflater.compress(end.encode()) + self._deflater.flush()
        return b"".join([*self._deflated, last])

    def _column(self, data: pd.DataFrame, column: Column, has_terms: bool) -> dict[str, Any]:
        decimals = _FIXED_DECIMALS.get(column.kind, column.decimals)
        packed = {"key": column.key, "title": column.title, "kind": column.kind}
        if is_numeric(column):
            cells = self.numbers(_stored_values(data, column) * 10.0**decimals)
            return packed | {"decimals": decimals, "cells": cells}
        if has_terms and column.key in ("source", "term_name"):  # the term's own record has them
            return packed
        if column.link:
            return packed | {
                "cells": self.texts(data[column.key]),
                "links": self.texts(map(safe_link, data[column.link])),
            }
        return packed | {"cells": self.texts(data[column.key])}

    def _store(self, content: bytes) -> int:
        if content not in self._offsets:
            self._offsets[content] = self._size
            self._size += len(content)
            self._deflated.append(self._deflater.compress(content))
        return self._offsets[content]


def _stored_values(data: pd.DataFrame, column: Column) -> Floats:
    values = data[column.key].to_numpy(float, na_value=np.nan)
    if column.kind != "p":
        return values
    with np.errstate(divide="ignore"):
        logs = np.log10(values)
    return np.where(values > 1e-300, logs, data[column.log10]) if column.log10 else logs
