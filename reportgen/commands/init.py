"""`reportgen init`: look at a study's files, and write a first spec for them."""

import json
import os
import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from reportgen.annotation import Annotation
from reportgen.arrays import Floats
from reportgen.commands.init_designs import Keys
from reportgen.commands.suggestions import Suggestions, suggest
from reportgen.errors import InputError, input_error
from reportgen.readers.annotation.loading import read_annotation
from reportgen.readers.expression.columns import ResultsTableError
from reportgen.readers.expression.loading import SamplesInRowsError
from reportgen.readers.expression.matrix import NoMatrixError
from reportgen.readers.expression.probes import gene_names
from reportgen.readers.expression.scale import settle_scale, weigh_values
from reportgen.readers.expression.transcripts import NoTranscriptMapError
from reportgen.readers.results_table import is_results_table
from reportgen.readers.study import Files, read_files, values_of
from reportgen.readers.text.table import read_table
from reportgen.readers.text.workbook import sheet_names
from reportgen.remarks import Skipped
from reportgen.spec.annotation import AnnotationOptions
from reportgen.spec.expression import ExpressionOptions
from reportgen.spec.samples import SampleOptions
from reportgen.wording import count, listing

_WIDTH = 96
_OPENING = (
    "# Paths are relative to this file. To take up a suggestion, remove the # before it.",
    'title = "Gene-expression report"',
)


def write_spec(
    expression: Path, samples: Path | None, out: Path, probes: Path | None = None
) -> list[str]:
    """Write a spec to `out`, which must be new, and return the lines to print."""
    if out.exists():
        raise input_error(str(out), "", "It exists already.", "Choose another name with --out.")
    try:
        return _write_spec(expression, samples, out, probes)
    except InputError:
        # A shell's * gives the two files in the order of their names.
        with suppress(InputError):
            if samples and _read(ExpressionOptions(file=samples, probes=probes), expression):
                return _write_spec(samples, expression, out, probes)
        raise


def _write_spec(
    expression: Path, samples: Path | None, out: Path, probes: Path | None
) -> list[str]:
    results = samples if samples and _holds_results(samples) else None
    try:
        options = ExpressionOptions(file=expression, probes=probes)
        files, options, tables = _read(options, None if results else samples)
    except ResultsTableError:
        return _write_results_spec(expression, out)
    except NoTranscriptMapError as error:
        fix = "Give a table of transcripts and their genes, or a GTF file, with --probes."
        raise InputError(*(replace(fault, fix=fix) for fault in error.faults)) from None
    except NoMatrixError:
        if not _holds_results(expression):
            raise
        return _write_results_spec(expression, out)
    try:
        ideas = suggest(files)
    except InputError as error:
        raise error.in_spec((samples or expression).name) from None
    matrix = files.matrix
    values = values_of(files, ideas.samples.names)
    evidence, (scale, question) = weigh_values(values), _scale_or_question(files, values)
    names = gene_names(matrix, files.probes, None)[0].names
    annotation = read_annotation(
        AnnotationOptions(), names, gene_ids=matrix.row_ids, others=matrix.about_rows
    )
    needs_map = files.from_array and not probes and isinstance(annotation, Skipped)

    size = f"{count(len(names), 'row')} and {count(len(ideas.samples.names), 'sample')}"
    keys = {"sheet": matrix.sheet, "columns": matrix.columns, "samples_in": options.samples_in}
    lines = [
        *_OPENING,
        "",
        "[expression]",
        f"file = {_path(expression, out)}  # {size}",
        *_lines({key: value for key, value in keys.items() if value}),
        *([f'scale = "{scale}"  # {evidence}'] if scale else _comment(f"REQUIRED: {question}")),
        *([f"probes = {_path(probes, out)}"] if probes else []),
        *(['# probes = "GPL.annot.gz"  # the genes of these probes'] if needs_map else []),
        *_samples_table(tables, ideas, out),
        *_annotation_table(annotation),
        *(_results_table(results, out) if results else _comparison_tables(ideas)),
    ]
    _write(out, lines)

    told = [f"Wrote {out}: {size}.", f"Scale: {scale} ({evidence})." if scale else question]
    told += [f"Comparison: the results in {results.name}"] if results else _account(ideas)
    told += (matrix.remarks + ideas.remarks).cautions
    if needs_map:
        told.append("The rows look like probes: name a table of their genes as `probes`.")
    elif isinstance(annotation, Skipped):
        told.append("The organism is not a built-in one: add [annotation] to have terms tested.")
    unset = ["`scale`"] * (not scale) + ["`subject`"] * bool(ideas.unclear_subject)
    first = f"set {listing(unset)} in the spec, then " if unset else ""
    return [*told, f"Next: {first}reportgen build {out}"]


def _write_results_spec(results: Path, out: Path) -> list[str]:
    lines = [
        *_OPENING,
        "",
        "# With the matrix too, the report would have modules, clusters and each gene's plot.",
        "# [expression]",
        '# file = "counts.tsv"',
        *_results_table(results, out),
    ]
    _write(out, lines)
    told = f"Wrote {out}: {results.name} holds results made elsewhere, and no samples."
    return [told, f"Next: reportgen build {out}"]


def _results_table(results: Path, out: Path) -> list[str]:
    name = results.name.removesuffix(".gz").rpartition(".")[0] or results.name
    return [
        "",
        "[[comparison]]",
        f"name = {_toml(name)}",
        f"results = {_path(results, out)}",
        '# case = "treated"  # the side on which a positive fold change is higher',
        '# control = "control"',
    ]


def _holds_results(path: Path) -> bool:
    with suppress(InputError):  # a sample table's faults are told when it is read as one
        return is_results_table(read_table(path).names)
    return False


def _read(
    options: ExpressionOptions, samples: Path | None
) -> tuple[Files, ExpressionOptions, Sequence[Path]]:
    tables = SampleOptions(file=_sample_files(samples) if samples else ())
    if samples is None and len(sheet_names(options.file)) > 1:
        with suppress(InputError):  # then no other sheet is about the samples
            return read_files(options, SampleOptions(file=(options.file,))), options, [options.file]
    try:
        return read_files(options, tables), options, tables.file
    except SamplesInRowsError:
        options = options.model_copy(update={"samples_in": "rows"})
        return read_files(options, tables), options, tables.file


def _scale_or_question(files: Files, values: Floats) -> tuple[str, str]:
    try:
        scale, _ = settle_scale(
            values,
            None,
            from_array=files.from_array,
            file=files.matrix.file,
            key="expression.scale",
            hint=files.scale_hint,
        )
    except InputError as error:
        return "", str(error)
    return scale, ""


def _sample_files(path: Path) -> tuple[Path, ...]:
    """cBioPortal keeps samples and patients in two files, side by side."""
    for one, other in (("sample", "patient"), ("patient", "sample")):
        twin = path.parent / path.name.replace(f"clinical_{one}", f"clinical_{other}")
        if twin != path and twin.is_file():
            return path, twin
    return (path,)


def _account(ideas: Suggestions) -> Iterator[str]:
    samples = ideas.samples
    yield f"Variables: {listing(samples.variables, 12) or 'none'}."
    if samples.subjects is not None:
        yield f"Subjects: {samples.subjects.nunique():,}, by {samples.subjects.name}."
    if samples.batches:
        yield f"Batches: {listing(samples.batches)}."
    if ideas.derive:
        source = next(iter(ideas.derive.values()))["from"]
        yield f'The groups were cut out of "{source}": check them with `reportgen check`.'
    yield from (f"Comparison: {keys['name']}" for keys in ideas.comparisons)
    if hidden := [name for name in samples.factors if name in samples.masked]:
        yield (
            f"The labels of {listing(hidden)} could point to people, so they are hidden unless a "
            "comparison or `samples.variables` names the column."
        )
    if ideas.further and not ideas.comparisons:
        yield "The files do not settle what to compare: the spec has suggestions."
    elif not ideas.comparisons:
        yield "No groups were found to compare: a sample table can give them."


def _samples_table(files: Sequence[Path], ideas: Suggestions, out: Path) -> Iterator[str]:
    samples = ideas.samples
    yield from ("", "[samples]")
    if paths := [_path(path, out) for path in files]:
        yield f"file = {paths[0]}" if len(paths) == 1 else f"file = [{', '.join(paths)}]"
    else:
        yield '# file = "samples.tsv"  # a row for each sample'
    yield from _lines({f"derive.{_key(name)}": rule for name, rule in ideas.derive.items()})
    guessed = {f"derive.{_key(name)}": rule for name, rule in ideas.further_derive.items()}
    yield from (f"# {line}" for line in _lines(guessed))
    if samples.variables:
        yield from _comment(f"Analysed: {listing(samples.variables, most=30)}.")
    if samples.unused:
        unused = listing((f"{name} ({why})" for name, why in samples.unused.items()), most=12)
        yield from _comment(f"Left out: {unused}.")
    if ideas.unclear_subject:
        column = _toml(ideas.unclear_subject)
        yield f"# subject = {column}  # REQUIRED: this if it marks repeats, and else false"
    elif samples.subjects is not None:
        column = _toml(samples.subjects.name)
        yield f"# subject = false  # if the samples that share a {column} are independent"
    if samples.batches:
        batch = _toml(samples.batches[0])
        yield f"# adjust_for = [{batch}]  # takes it out of modules and clusters too"
    if ideas.survival:
        yield f"# survival = {_toml(dict(zip(('time', 'event'), ideas.survival, strict=True)))}"


def _annotation_table(annotation: Annotation | Skipped) -> list[str]:
    if isinstance(annotation, Annotation):
        return ["", f"# The built-in {annotation.organism} annotation is used."]
    return [
        "",
        "# The genes are not plainly those of a built-in organism, so terms need annotation:",
        "# [annotation]",
        '# directory = "annotation"  # made by: reportgen fetch ORGANISM --out annotation',
    ]


def _comparison_tables(ideas: Suggestions) -> Iterator[str]:
    for mark, tables in (("", ideas.comparisons), ("# ", ideas.further)):
        for keys in tables:
            yield ""
            yield from (mark + line for line in ("[[comparison]]", *_lines(keys)))


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(text, _WIDTH)]


def _lines(keys: Keys) -> list[str]:
    return [f"{key} = {_toml(value)}" for key, value in keys.items()]


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name)


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(_lines({_key(key): item for key, item in value.items()}))} }}"
    if "\\" in str(value) and "'" not in str(value):
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False)  # TOML's strings take JSON's escapes


def _path(path: Path, out: Path) -> str:
    target = path.parent.resolve() / path.name
    folder = out.parent.resolve()
    if target.drive == folder.drive:
        target = Path(os.path.relpath(target, folder))
    return _toml(target.as_posix())


def _write(out: Path, lines: Sequence[str]) -> None:
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with out.open("x", encoding="utf-8") as stream:
            stream.write("\n".join(lines) + "\n")
    except OSError as error:
        cause = f"It cannot be written: {error.strerror}."
        raise input_error(str(out), "", cause, "Choose another place with --out.") from None
