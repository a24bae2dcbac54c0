"""GEO's formats: series matrix, and SOFT for DataSets, families and platforms."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.errors import input_error
from reportgen.readers.expression.matrix import Matrix, SampleSheet, matrix_from_table, text_frame
from reportgen.readers.text.files import check_shape, read_bytes
from reportgen.readers.text.table import TextTable, parse_table, tidy
from reportgen.wording import listing

Attributes = list[tuple[str, str]]  # keys in lower case, without the entity's prefix

_TABLE_BEGIN = re.compile(rb'^"?!\w+_table_begin.*\n?', re.IGNORECASE | re.MULTILINE)
_TABLE_END = re.compile(rb'\n"?!\w+_table_end.*', re.IGNORECASE)
_NEXT_CHARACTERISTIC = re.compile(r"(?:;|, ) *(?=[^\W\d][\w ()/.-]{0,40}: )")


@dataclass
class _Entity:
    """A `^SAMPLE`, `^PLATFORM` or the like; a series matrix is a single one with no kind."""

    kind: str = ""
    name: str = ""
    lines: list[str] = field(default_factory=list)  # those that start with "!"
    content: bytes = b""  # its table
    first_line: int = 0

    @property
    def attributes(self) -> Attributes:
        pairs = (line.partition("=") for line in self.lines)
        return [(_key(key), value.strip()) for key, _, value in pairs]

    def get(self, key: str) -> str:
        return dict(self.attributes).get(key, "")

    @property
    def has_rows(self) -> bool:
        return b"\n" in self.content.strip()

    def table(self, file: str) -> TextTable:
        return parse_table(
            self.content,
            file,
            first_line=self.first_line,
            separator="\t",
            quoted=not self.kind,
            comment="",
            titled=False,
        )


def is_geo(start: bytes) -> bool:
    return bool(re.match(rb'\s*"?(\^[a-z]+\s|!(series|sample|platform)_)', start, re.IGNORECASE))


def read_geo_matrix(path: Path) -> Matrix:
    """Read a series matrix, DataSet or family, with what it says of samples and probes."""
    entities = _entities(path)
    about = _about_samples(entities)
    samples = [entity for entity in entities if entity.kind == "sample" and entity.has_rows]
    whole = [entity for entity in entities if entity.kind in ("", "dataset") and entity.has_rows]
    if samples:
        matrix = _family_matrix(samples, entities, path.name)
    elif whole:
        matrix = _whole_matrix(whole[0].table(path.name))
    elif not len(about):
        cause = "This GEO file describes a platform, and holds no samples."
        raise input_error(path.name, "", cause, "Name it as `probes`, beside a series matrix.")
    else:
        fix = (
            "For RNA-seq, GEO keeps the counts in the series' supplementary files: name that "
            "table in [expression], and this file in [samples]."
        )
        raise input_error(path.name, "", "This GEO file has no data rows.", fix)
    about = about.reindex(matrix.sample_names).fillna("").reset_index(drop=True)
    return replace(matrix, about_samples=about, id_heading="ID_REF")


def read_geo_samples(path: Path) -> SampleSheet:
    """Read only what a GEO file says of its samples."""
    about = _about_samples(_entities(path))
    return SampleSheet(path.name, about.reset_index(names="geo_accession").astype("str"))


def read_geo_platform(path: Path) -> TextTable:
    """Read the probes of a platform's annotation or SOFT file."""
    for entity in _entities(path):
        if entity.kind in ("platform", "annotation") and entity.has_rows:
            return entity.table(path.name)
    fix = "Download the platform's .annot.gz or full table."
    raise input_error(path.name, "", "This GEO file has no platform table.", fix)


def _entities(path: Path) -> list[_Entity]:
    content = read_bytes(path)
    entities = [_Entity()]
    position = line = 0
    while position < len(content):
        begin = _TABLE_BEGIN.search(content, position)
        start = begin.end() if begin else len(content)
        for text in content[position:start].decode().split("\n"):
            if text.startswith("^"):
                kind, _, name = text[1:].partition("=")
                entities.append(_Entity(kind.strip().lower(), name.strip()))
            elif text.startswith(("!", '"!')):
                entities[-1].lines.append(text)
        if not begin:
            break
        line += content.count(b"\n", position, start)
        if not (end := _TABLE_END.search(content, start - 1)):
            cause = "The table that begins here never ends: the file is cut short."
            raise input_error(path.name, f"line {line}", cause, "Download it again.")
        entities[-1].content, entities[-1].first_line = content[start : end.start()], line + 1
        position = end.end()
        line += content.count(b"\n", start, position)
    return entities


def _key(tag: str) -> str:
    return tag.strip().lower().partition("_")[2]


def _about_samples(entities: list[_Entity]) -> pd.DataFrame:
    """Return a row of text for each sample, indexed by accession."""
    rows = {e.name: _describe(e.attributes) for e in entities if e.kind == "sample"}
    for subset in (entity for entity in entities if entity.kind == "subset"):
        for name in subset.get("sample_id").split(","):
            rows.setdefault(name.strip(), {})[subset.get("type")] = subset.get("description")
    lines = (line for line in entities[0].lines if line.lstrip('"').lower().startswith("!sample_"))
    tagged = [next(csv.reader([line], delimiter="\t")) for line in lines]
    for column in range(1, max(map(len, tagged), default=0)):
        attributes = [(_key(row[0]), row[column].strip()) for row in tagged if column < len(row)]
        rows[dict(attributes).get("geo_accession", "")] = _describe(attributes)
    frame = pd.DataFrame(list(rows.values()), index=list(rows)).fillna("")
    tidied = {name: tidy(pa.array(cells, pa.string())).to_pylist() for name, cells in frame.items()}
    return pd.DataFrame(tidied, index=frame.index, dtype="str")


def _describe(attributes: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Keep the title, source, description and the characteristics, which are written "name: value".

    They are matched by name, since GEO shifts them up where a sample lacks one.
    """
    row: dict[str, str] = {}
    n_descriptions = 0
    for key, text in attributes:
        kind = re.sub(r"_ch\d$", "", key)
        if kind == "description":  # one of its lines often names the sample's column of counts
            n_descriptions += 1
            kind += f" {n_descriptions}" if n_descriptions > 1 else ""
        elif kind not in ("title", "source_name", "characteristics"):
            continue
        pairs = [(kind.removesuffix("_name"), text)]
        if kind == "characteristics" and ":" in text:
            parts = (part.partition(":") for part in _NEXT_CHARACTERISTIC.split(text))
            pairs = [(name.strip(), value.strip()) for name, _, value in parts]
            pairs = pairs if ":" in _NEXT_CHARACTERISTIC.split(text)[0] else [(kind, text)]
        for name, value in pairs if text else ():
            name += " (channel 2)" if key.endswith("_ch2") else ""
            row[name] = f"{row[name]}; {value}" if name in row else value
    return row


def _whole_matrix(table: TextTable) -> Matrix:
    # A DataSet has a gene's name before the samples, and a full one much more after them.
    samples = [column for column in table.columns[1:] if table.names[column].startswith("GSM")]
    return matrix_from_table(table, samples or table.columns[1:])


def _family_matrix(samples: list[_Entity], entities: list[_Entity], file: str) -> Matrix:
    platforms = sorted({sample.get("platform_id") for sample in samples})
    if len(platforms) > 1:
        cause = f"Its samples are on several platforms ({listing(platforms)})."
        raise input_error(file, "", cause, "Download the series matrix of one platform.")
    check_shape(file, samples[0].content.count(b"\n"), len(samples))
    values = pd.concat([_sample_values(sample, file) for sample in samples], axis=1)
    matrix = Matrix(file, values.to_numpy(), values.index.tolist(), [s.name for s in samples])
    declared = [sample.get("data_row_count") for sample in samples]
    if any(n.isdecimal() and int(n) > len(values) for n in declared):
        caution = (
            f"{file} holds fewer rows ({len(values):,}) than it declares: it may be an excerpt."
        )
        matrix = replace(matrix, remarks=replace(matrix.remarks, cautions=(caution,)))
    for entity in entities:
        if entity.kind == "platform" and entity.name in platforms and entity.has_rows:
            table = entity.table(file)
            probes = text_frame(table, range(1, len(table.names))).set_axis(table.text(0))
            about = probes[~probes.index.duplicated()].reindex(values.index, fill_value="")
            return replace(matrix, about_rows=about.reset_index(drop=True))
    return matrix


def _sample_values(sample: _Entity, file: str) -> pd.Series:
    table = sample.table(file)
    column = table.find("VALUE")
    ids = table.text(0)
    if column is None or ids.duplicated().any():
        cause = f"The table of {sample.name} has no VALUE column, or repeats a probe."
        raise input_error(file, f"line {sample.first_line}", cause, "Use the series matrix.")
    # SOFT lets a row end after its last value.
    has_value = table.widths > column
    values = np.full(len(table), np.nan)
    if has_value.any():
        rows = replace(table.take(np.flatnonzero(has_value)), names=table.names[: column + 1])
        values[has_value] = matrix_from_table(rows, [column]).values[:, 0]
    return pd.Series(values, index=ids)
