"""The `[expression]` table."""

from typing import Literal, Self

from pydantic import Field, model_validator

from reportgen.spec.base import Label, Labels, Options, SpecPath

DeclaredScale = Literal["log2", "linear", "counts", "intensity", "ct", "z"]
Normalisation = Literal["auto", "none", "stable", "median", "quantile"]


class ExpressionOptions(Options):
    """The matrix, and how it is prepared."""

    file: SpecPath
    """The matrix, or a folder or pattern of one-sample files."""
    sheet: Label | None = None
    """The sheet of a workbook, or the layer of an `.h5ad` file. Default: detected."""
    columns: Labels = ()
    """The sample columns: headings, or a pattern such as `"LFQ intensity *"`, where * is the
    sample's name. For one-sample files, the column to read. Default: detected."""
    samples_in: Literal["columns", "rows"] | None = None
    """Whether the samples are `columns` or `rows`. Default: columns, unless the sample table shows
    otherwise."""
    scale: DeclaredScale | None = None
    """What the values are. Default: judged from the values."""
    probes: SpecPath | None = None
    """A table of probes or transcripts and their genes, or a GTF file."""
    gene_column: Label | None = None
    """The column of genes, in `probes` or else in the matrix. Default: found by its heading."""
    duplicates: Literal["highest", "average"] = "highest"
    """Of several rows for one gene, keep the `highest` in mean signal, or take their `average`."""
    shared_rows: Literal["one", "each"] = "one"
    """Count a row for several genes (`A /// B`) for `one` of them, or copy it to `each`, as
    FunCluster does. Copies correlate perfectly, which can fake a module."""
    floor: float | None = Field(default=None, gt=0)
    """Linear values below this are raised to it before log2; if it is given, so are the zeros of
    intensities. Default: chosen from the data."""
    min_count: float | None = Field(default=None, ge=0)
    """The count that a gene must reach in enough samples. Default: 10, or less in a shallow
    study."""
    max_missing: float | None = Field(default=None, ge=0, lt=1)
    """The largest share of samples in which a gene may be missing. Default: 0.3, unless missing
    means "not seen"."""
    normalise: Normalisation = "auto"
    """How samples are brought to one level. Counts get TMM in any case."""
    housekeeping: Labels = ()
    """Reference genes whose mean normalises the samples, in place of `normalise` or TMM."""

    @model_validator(mode="after")
    def _normalises_one_way(self) -> Self:
        if self.housekeeping and self.normalise != "auto":
            raise ValueError("`housekeeping` takes the place of `normalise`. Give one of the two.")
        return self
