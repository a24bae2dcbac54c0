"""`reportgen init`: look at a study's files, and write a first spec for them."""

import json
import os
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from reportgen.commands.suggestions import Suggestions, suggest
from reportgen.errors import InputError, input_error
from reportgen.readers.annotation.loading import read_annotation
from reportgen.readers.expression.loading import SamplesInRowsError
from reportgen.readers.expression.probes import gene_names
from reportgen.readers.expression.scale import plain_scale, weigh_values
from reportgen.readers.samples.columns import Cells
from reportgen.readers.samples.loading import describe_samples
from reportgen.readers.study import Files, read_files, values_of
from reportgen.readers.text.workbook import sheet_names
from reportgen.remarks import Skipped
from reportgen.samples import Samples
from reportgen.spec.annotation import AnnotationOptions
from reportgen.spec.expression import ExpressionOptions
from reportgen.spec.samples import SampleOptions
from reportgen.wording import count, listing

_WIDTH = 96


def write_spec(expression: Path, samples: Path | None, out: Path) -> list[str]:
    """Write a spec to `out`, which must be new, and return the lines to print."""
    if out.exists():
        raise input_error(str(out), "", "It exists already.", "Choose another name with --out.")
    files, matrix_options, sample_options = _read(expression, samples)
    try:
        described, remarks = describe_samples(files.joined, sample_options, ())
    except InputError as error:
        raise error.in_spec((samples or expression).name) from None
    columns = files.joined.columns
    cells = {name: Cells(name, columns[name].of(described.table.index)) for name in columns}
    ideas = suggest(cells, described.table)
    evidence = weigh_values(values_of(files, described.names))
    scale = plain_scale(evidence, from_array=files.from_array)
    names = gene_names(files.matrix, None, None)[0].names
    is_human = not isinstance(read_annotation(AnnotationOptions(), names), Skipped)
    may_be_probes = files.from_array and names is files.matrix.row_ids

    size = f"{count(len(names), 'row')} and {count(len(described.names), 'sample')}"
    lines = [
        "# Paths are relative to this file. To take up a suggestion, remove the # before it.",
        'title = "Gene-expression report"',
        "",
        "[expression]",
        f"file = {_path(expression, out)}  # {size}",
        *([f"sheet = {_quoted(files.matrix.sheet)}"] if files.matrix.sheet else []),
        *(['samples_in = "rows"'] if matrix_options.samples_in else []),
        f'scale = "{scale}"  # {evidence}'
        if scale
        else f'# scale = "linear"  # REQUIRED: log2, linear or counts. It holds {evidence}',
        *(['# probes = "GPL.annot.gz"  # the genes of these probes'] if may_be_probes else []),
        *_samples_table(sample_options, described, ideas, out),
        *_annotation_table(is_human, may_be_probes),
        *_comparison_tables(ideas),
    ]
    _write(out, "\n".join(lines) + "\n")

    variables = [name for name in described.variables if name not in ideas.follow_up]
    told = [f"Wrote {out}: {size}.", f"Scale: {scale or 'not plain'} ({evidence})."]
    told.append(f"Variables: {listing(variables, 12) or 'none'}.")
    told += (files.matrix.remarks + remarks).cautions
    if may_be_probes:
        told.append("The rows look like probes: name a table of their genes as `probes`.")
    elif not is_human:
        told.append("The genes are not plainly human: add [annotation] to have terms tested.")
    first = "" if scale else "set `scale` in the spec, then "
    return [*told, f"Next: {first}reportgen build {out}"]


def _read(expression: Path, samples: Path | None) -> tuple[Files, ExpressionOptions, SampleOptions]:
    options = ExpressionOptions(file=expression)
    tables = SampleOptions(file=_sample_files(samples) if samples else ())
    if samples is None and len(sheet_names(expression)) > 1:
        with suppress(InputError):  # then no other sheet is about the samples
            own = SampleOptions(file=(expression,))
            return read_files(options, own), options, own
    try:
        return read_files(options, tables), options, tables
    except SamplesInRowsError:
        options = ExpressionOptions(file=expression, samples_in="rows")
        return read_files(options, tables), options, tables


def _sample_files(path: Path) -> tuple[Path, ...]:
    """cBioPortal keeps samples and patients in two files, side by side."""
    for one, other in (("sample", "patient"), ("patient", "sample")):
        twin = path.parent / path.name.replace(f"clinical_{one}", f"clinical_{other}")
        if twin != path and twin.is_file():
            return path, twin
    return (path,)


def _samples_table(
    options: SampleOptions, samples: Samples, ideas: Suggestions, out: Path
) -> Iterator[str]:
    yield ""
    if not (options.file or samples.variables or samples.unused):
        yield from ("# [samples]", '# file = "samples.tsv"  # a row for each sample')
        return
    yield "[samples]"
    if paths := [_path(path, out) for path in options.file]:
        yield f"file = {paths[0]}" if len(paths) == 1 else f"file = [{', '.join(paths)}]"
    yield from _array("variables", [v for v in samples.variables if v not in ideas.follow_up])
    if samples.unused:
        unused = listing((f"{name} ({why})" for name, why in samples.unused.items()), most=12)
        yield from (f"# {line}" for line in textwrap.wrap(f"Left out: {unused}.", _WIDTH))
    if ideas.subject:
        yield f"# subject = {_quoted(ideas.subject)}  # if these samples come from one person"
    if ideas.batches:
        yield f"# adjust_for = [{_quoted(ideas.batches[0])}]  # takes this effect out"
    if ideas.order:
        yield f"# order_by = [{', '.join(map(_quoted, ideas.order))}]  # columns of the heatmaps"
    if ideas.survival:
        time, event = map(_quoted, ideas.survival)
        yield f"# survival = {{ time = {time}, event = {event} }}"
    if not samples.variables:
        source = "title" if "title" in samples.unused else "sample"
        yield f"# derive = {{ group = {{ from = \"{source}\", pattern = '^\\D+' }} }}"


def _annotation_table(is_human: bool, may_be_probes: bool) -> list[str]:
    if is_human:
        return ["", "# The genes are human, so the built-in annotation is used."]
    return [
        "",
        "# Human genes need no annotation once the probes are mapped. For other organisms:"
        if may_be_probes
        else "# The genes are not plainly human, so terms need annotation:",
        "# [annotation]",
        '# directory = "annotation"  # made by: reportgen fetch ORGANISM --out annotation',
    ]


def _comparison_tables(ideas: Suggestions) -> Iterator[str]:
    for idea in ideas.comparisons:
        name = f"{idea.variable}: {idea.case} vs {idea.control}" if idea.case else idea.variable
        keys = {"name": name, "variable": idea.variable, "case": idea.case, "control": idea.control}
        yield from ("", "# [[comparison]]")
        yield from (f"# {key} = {_quoted(value)}" for key, value in keys.items() if value)


def _array(key: str, items: Sequence[str]) -> list[str]:
    quoted = list(map(_quoted, items))
    if len(line := f"{key} = [{', '.join(quoted)}]") <= _WIDTH:
        return [line] if items else []
    lines = ["   "]
    for item in quoted:
        if len(lines[-1]) + len(item) > _WIDTH and lines[-1].strip():
            lines.append("   ")
        lines[-1] += f" {item},"
    return [f"{key} = [", *lines, "]"]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # TOML's strings take JSON's escapes


def _path(path: Path, out: Path) -> str:
    target = path.parent.resolve() / path.name
    folder = out.parent.resolve()
    if target.drive == folder.drive:
        target = Path(os.path.relpath(target, folder))
    return _quoted(target.as_posix())


def _write(out: Path, text: str) -> None:
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with out.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except OSError as error:
        cause = f"It cannot be written: {error.strerror}."
        raise input_error(str(out), "", cause, "Choose another place with --out.") from None
