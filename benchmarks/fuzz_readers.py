"""Damage matrices, sample tables and gene lists, and report whatever is no clear refusal.

    python -m benchmarks.fuzz_readers [--minutes M] [--first N] [--keep FOLDER]

Case N is always the same file, so runs with different `--first` can go side by side. Each new
kind of failure is printed once, and its file is kept. The time is CPU time.
"""

import argparse
import gzip
import io
import random
import re
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from functools import cache
from itertools import count
from pathlib import Path

import xlsxwriter

from benchmarks.fuzz_seeds import GENES, MATRIX, NAMES, SEEDS, Seed
from reportgen.annotation import Annotation
from reportgen.errors import InputError
from reportgen.readers.annotation.identifiers import identify
from reportgen.readers.annotation.loading import read_annotation
from reportgen.readers.expression.loading import SamplesInRowsError
from reportgen.readers.expression.probes import gene_names
from reportgen.readers.expression.scale import settle_scale
from reportgen.readers.gene_lists import read_gene_lists
from reportgen.readers.samples.loading import describe_samples
from reportgen.readers.study import read_files, read_matrix_alone
from reportgen.spec.annotation import AnnotationOptions
from reportgen.spec.comparison import ComparisonOptions
from reportgen.spec.expression import ExpressionOptions
from reportgen.spec.samples import SampleOptions
from reportgen.study import Study

_SLOW_SECONDS = 3
_CELLS = [
    *("", "", " ", "NA", "0", "1", "-1", "0.5", "-Inf", "Inf", "1e308", "-1e308", "1e-320", "nan"),
    *("1,234", "1.234", "9" * 30, "-999", "٣", "²", "é", "ß", "İ", "*", "(", "\\", "/", "|", "+"),
    *("gene", "count", "mean", "padj", "sample", "group", "Total", "1-Mar", "#N/A", "TRUE", "a: b"),
    *(NAMES[0], GENES[0], "x" * 300, "A /// B", "2020-01-01", "__no_feature"),
]
_SPLINTERS = [
    *(text.encode() for text in '\t\t\n\n\r ",;#!^=:-.[(<>\\\0'),
    *(cell.encode() for cell in _CELLS),
    *(b"\xff", b"\xc3", b"\n\n", b'""', b"\xef\xbb\xbf"),
]


def damaged(text: str, rng: random.Random) -> bytes:
    """Change cells, rows, columns or bytes, and save the result in some way."""
    for _ in range(rng.choice([0, 1, 1, 2, 4])):
        text = _edited(text, rng)
    form = rng.choice(["utf-8"] * 8 + ["utf-16", "cp1252", "gzip", "xlsx"])
    if form == "xlsx":
        return _as_workbook(text, rng)
    content = text.encode("utf-8" if form == "gzip" else form, errors="replace")
    return _splintered(gzip.compress(content, mtime=0) if form == "gzip" else content, rng)


def _edited(text: str, rng: random.Random) -> str:
    separator = max("\t,;", key=text.count)
    rows = [line.split(separator) for line in text.splitlines()] or [[""]]
    row = rng.choice([0, rng.randrange(len(rows))])
    column, cell = rng.randrange(len(rows[row])), rng.choice(_CELLS)
    match rng.randrange(9):
        case 0 | 1:
            rows[row][column] = cell
        case 2:
            rows[row][1:] = [cell] * len(rows[row][1:])
        case 3:
            for cells in rows[1:]:
                cells[column : column + 1] = [cell]
        case 4:
            rows = [cells[:column] + cells[column + rng.choice([1, 99]) :] for cells in rows]
        case 5:
            rows = [cells[: column + 1] + cells[column:] for cells in rows]
        case 6:
            rows.insert(rng.randrange(len(rows)), list(rows[row]))
        case 7:
            del rows[rng.choice([row, slice(rng.randrange(5), None)])]
        case _:
            rows = [cells[:column] + cells[column + 1 :] for cells in rows]
    return "".join(separator.join(cells) + "\n" for cells in rows)


def _splintered(content: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice([0, 0, 1, 3])):
        start = rng.randint(0, min(len(content), rng.choice([100, 10**6])))
        stop = start + rng.choice([0, 0, 1, 1, 3, 12, 40, 10**6])
        content = content[:start] + rng.choice(_SPLINTERS) + content[stop:]
    return content


def _as_workbook(text: str, rng: random.Random) -> bytes:
    """Damage a part of the archive, or the archive itself."""
    sound, repacked = io.BytesIO(), io.BytesIO()
    options = {"in_memory": True, "strings_to_numbers": True, "nan_inf_to_errors": True}
    with xlsxwriter.Workbook(sound, options) as book:
        sheet = book.add_worksheet()
        for row, line in enumerate(text.splitlines()):
            sheet.write_row(row, 0, re.split("[\t,]", line))
    with zipfile.ZipFile(sound) as old, zipfile.ZipFile(repacked, "w") as new:
        parts = [name for name in old.namelist() if not name.startswith("docProps")]  # dated
        target = rng.choice(parts)
        for name in parts:
            content = _splintered(old.read(name), rng) if name == target else old.read(name)
            new.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return _splintered(repacked.getvalue(), rng) if rng.random() < 0.3 else repacked.getvalue()


@cache
def _annotation() -> Annotation:
    annotation = read_annotation(AnnotationOptions(), GENES)
    assert isinstance(annotation, Annotation)
    return annotation


@cache
def _study(matrix: Path) -> Study:
    return read_matrix_alone(ExpressionOptions(file=matrix), _annotation(), scale_key="")


def read_case(seed: Seed, content: bytes, folder: Path) -> None:
    """Read a file in its seed's role, beside sound files in the others."""
    (folder / "files").mkdir(exist_ok=True)
    matrix, path = folder / "matrix.tsv", folder / "case"
    matrix.write_text(MATRIX, encoding="utf-8")
    if seed.role == "member":
        for name in NAMES[1:3]:
            (folder / "files" / f"{name}.txt").write_text(seed.text, encoding="utf-8")
        matrix, path = folder / "files", folder / "files" / f"{NAMES[0]}.txt"
    path.write_bytes(content)
    if seed.role in ("up", "results"):
        options = ComparisonOptions.model_validate({"name": "x", seed.role: path})
        read_gene_lists(options, _study(matrix), _annotation())
        return
    expression = ExpressionOptions(
        file=path if seed.role == "matrix" else matrix,
        probes=path if seed.role == "probes" else None,
    )
    samples = SampleOptions(file=(path,) if seed.role == "samples" else ())
    try:
        files = read_files(expression, samples)
    except SamplesInRowsError:
        files = read_files(expression.model_copy(update={"samples_in": "rows"}), samples)
    found = files.matrix
    assert found.values.shape == (len(found.row_ids), len(found.sample_names))
    describe_samples(files.joined, samples, (), found.values)
    names = gene_names(found, files.probes, None)[0].names
    genes, _ = identify(found.row_ids, names, None, file=found.file, others=found.about_rows)
    assert len(genes) == len(found.values)
    settle_scale(found.values, None, from_array=False, file="", key="", hint=files.scale_hint)


def run_case(number: int, folder: Path) -> tuple[str, bytes]:
    """Return "read", "refused" or else what went wrong, and the file."""
    seed = SEEDS[number % len(SEEDS)]
    content, start = damaged(seed.text, random.Random(number)), time.process_time()
    try:
        with warnings.catch_warnings(action="error"):
            read_case(seed, content, folder)
        outcome = "read"
    except InputError as error:
        is_clear = all(
            fault.cause and fault.fix and len(str(fault)) < 5000 for fault in error.faults
        )
        outcome = "refused" if is_clear else f"unclear refusal: {str(error)[:60]}"
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a panic in a compiled library is no Exception
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if "reportgen" in Path(frame.filename).parts] or frames
        outcome = f"{type(error).__name__} at {ours[-1].filename}:{ours[-1].lineno}"
    return "slow" if time.process_time() - start > _SLOW_SECONDS else outcome, content


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--minutes", type=float, default=1)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--keep", type=Path, default=Path("fuzz-failures"))
    arguments = parser.parse_args()
    outcomes: Counter[str] = Counter()
    _annotation()
    with tempfile.TemporaryDirectory() as folder:
        for number in count(arguments.first):
            if time.process_time() > 60 * arguments.minutes:
                break
            outcome, content = run_case(number, Path(folder))
            if outcome not in ("read", "refused", *outcomes):
                arguments.keep.mkdir(parents=True, exist_ok=True)
                (arguments.keep / str(number)).write_bytes(content)
                print(f"Case {number} ({SEEDS[number % len(SEEDS)].role}): {outcome}", flush=True)
            outcomes[outcome] += 1
    read, refused = outcomes.pop("read", 0), outcomes.pop("refused", 0)
    print(f"{read:,} files read, {refused:,} refused, {outcomes.total():,} failures.")
    sys.exit(bool(outcomes))


if __name__ == "__main__":
    main()
