"""The spec as a whole."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator

from reportgen.errors import input_error
from reportgen.spec.annotation import AnnotationOptions
from reportgen.spec.base import Labels, Options, SpecPath
from reportgen.spec.classes import ClassOptions
from reportgen.spec.coherence import CoherenceOptions
from reportgen.spec.comparison import ComparisonOptions
from reportgen.spec.expression import ExpressionOptions
from reportgen.spec.folders import MATRIX_KEYS, files_read
from reportgen.spec.modules import ModuleOptions
from reportgen.spec.sample_clusters import SampleClusterOptions
from reportgen.spec.samples import SampleOptions

Format = Literal["html", "pdf"]


class OutputOptions(Options):
    """Where the report goes, and in what form."""

    directory: SpecPath = Field(default=Path("report"), validate_default=True)
    """The output folder. `--out` wins."""
    formats: tuple[Format, ...] = Field(default=("html", "pdf"), min_length=1)
    """The reports to write. `--format` wins."""
    paper: Literal["A4", "Letter"] = "A4"
    """The page size of the PDF."""


class Spec(Options):
    """A study, and the report to make of it."""

    title: str = "Gene-expression report"
    """The report's title."""
    description: str = ""
    """A few sentences under the title."""
    authors: Labels = ()
    """Names under the title."""
    logo: SpecPath | None = None
    """A PNG or JPEG picture beside the title."""
    seed: int = Field(default=0, ge=0)
    """The start of every random draw."""
    genes_of_interest: Labels = ()
    """Genes to plot by group and to follow through every section."""
    expression: ExpressionOptions | None = None
    samples: SampleOptions = SampleOptions()
    annotation: AnnotationOptions = AnnotationOptions()
    comparison: tuple[ComparisonOptions, ...] = ()
    modules: ModuleOptions = ModuleOptions()
    classes: ClassOptions = ClassOptions()
    coherence: CoherenceOptions = CoherenceOptions()
    sample_clusters: SampleClusterOptions = SampleClusterOptions()
    output: OutputOptions = Field(default={}, validate_default=True)

    @field_validator("comparison")
    @classmethod
    def _names_differ(cls, tables: tuple[ComparisonOptions, ...]) -> tuple[ComparisonOptions, ...]:
        names = [table.name for table in tables]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f'Two comparisons are named "{repeated[0]}". Give each its own name.')
        return tables

    @model_validator(mode="after")
    def _has_something_to_report(self) -> Self:
        if self.expression is None:
            if not (self.comparison and all(table.ready_made for table in self.comparison)):
                raise ValueError(
                    "There is no [expression]. Give the matrix as its `file`; only a spec whose "
                    "comparisons were all made elsewhere can do without."
                )
            if self.samples != SampleOptions():
                raise ValueError("[samples] needs a matrix. Add [expression], or remove it.")
        return self

    def input_paths(self) -> dict[str, Path]:
        """Return every file or folder that the spec reads, by its key."""
        return {key: path for key, path in _paths(self, "") if key != "output.directory"}

    def input_files(self) -> list[Path]:
        """Return every file that the spec names or that lies in a folder it names, once each."""
        files: list[Path] = []
        for key, path in self.input_paths().items():
            is_matrix = key in MATRIX_KEYS
            files += files_read(path) if is_matrix else sorted(path.glob("[!.]*")) or [path]
        return list(dict.fromkeys(file for file in files if file.is_file()))

    def with_formats(self, formats: Format | Sequence[Format] | None) -> "Spec":
        """Return the spec with other output formats, if any are given."""
        given = [formats] if isinstance(formats, str) else formats or self.output.formats
        try:
            checked = OutputOptions(formats=tuple(given))
        except ValidationError:
            cause = f"{formats!r} is not a list of formats."
            raise input_error("formats", "", cause, 'Give "html", "pdf" or both.') from None
        output = self.output.model_copy(update={"formats": tuple(sorted(set(checked.formats)))})
        return self.model_copy(update={"output": output})


def _paths(value: Any, key: str) -> Iterator[tuple[str, Path]]:
    if isinstance(value, Path):
        yield key, value
    elif isinstance(value, BaseModel | dict):
        for name, item in dict(value).items():
            yield from _paths(item, f"{key}.{name}" if key else name)
    elif isinstance(value, tuple):
        for index, item in enumerate(value):
            yield from _paths(item, f"{key}[{index}]")
