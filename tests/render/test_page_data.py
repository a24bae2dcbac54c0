"""The page's block, read back number by number as its format is described."""

import json
import math
import zlib

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from reportgen.render.page_data import _Packer


def unpacked(packer, contents):
    arrays, _, end = zlib.decompress(packer.finish(contents)).rpartition(b"\0")
    return arrays, json.loads(end)


def numbers(arrays, offset, length, planes, differenced):
    values, last = [], 0
    for i in range(length):
        code = int.from_bytes(arrays[offset + i : offset + planes * length : length], "little")
        if code:
            last = last * differenced + (code // 2 if code % 2 else -code // 2)
        values.append(last if code else None)
    return values


@given(st.lists(st.none() | st.integers(-300, 300) | st.integers(-(10**15), 10**15)))
@example([2**29 - 1] * 9 + [1 - 2**29] * 9)
@example([2**31 - 1] * 9 + [-(2**31)] * 9)
@example([-(2**31)])
def test_whole_numbers_of_any_size_come_back(values):
    given = [[math.nan if value is None else float(value) for value in values]]
    if None not in values:
        given.append(np.array(values, np.int64))
    packer = _Packer()
    arrays, contents = unpacked(packer, {"all": [*map(packer.numbers, given)]})
    assert [numbers(arrays, *packed) for packed in contents["all"]] == [values] * len(given)


@given(st.lists(st.lists(st.text("abé", max_size=2), max_size=5), min_size=1, max_size=3))
def test_texts_come_back_however_they_were_stored_in_parts(columns):
    packer, packed = _Packer(), []
    for column in columns:
        packed.append(packer.texts(column))
        packer.store_texts()
    arrays, contents = unpacked(packer, {})
    parts = (arrays[start : start + length].decode() for start, length in contents["texts"])
    texts = [text for part in parts for text in part.split("\0")]
    assert len(texts) == len(set(texts))
    assert [[texts[at] for at in numbers(arrays, *places)] for places in packed] == columns
