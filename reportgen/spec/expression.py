"""The `[expression]` table."""

from typing import Literal

from pydantic import Field

from reportgen.spec.base import Label, Labels, Options, SpecPath


class ExpressionOptions(Options):
    """The matrix, and how it is prepared."""

    file: SpecPath
    """The expression matrix, genes in rows; or a folder or pattern of one-sample files."""
    sheet: Label | None = None
    """The sheet of a workbook (default: the largest visible one that holds a matrix), or the layer
    of an `.h5ad` file."""
    columns: Labels = ()
    """Which columns are the samples: headings, or a pattern such as "LFQ intensity *", where *
    stands for the sample's name. For one-sample files, the column to read. Default: judged from
    the values, the headings and the sample table."""
    samples_in: Literal["columns", "rows"] | None = None
    """Which way the matrix lies. Default: columns, unless the sample table shows otherwise."""
    scale: Literal["log2", "linear", "counts"] | None = None
    """What the values are. May be left out where they make it plain."""
    probes: SpecPath | None = None
    """A table of probes or transcripts and their genes; for transcripts, a GTF file too."""
    gene_column: Label | None = None
    """The column that names the genes: in `probes` if that is given, else in the matrix.
    Default: found by its heading."""
    duplicates: Literal["highest", "average"] = "highest"
    """For several rows of one gene: keep the one with the highest mean, or average them."""
    shared_rows: Literal["one", "each"] = "one"
    """For a row that names several genes (`A /// B`): count it for one of them, or copy it to
    each, as FunCluster does. Copies correlate perfectly, which can fake a module."""
    floor: float | None = Field(default=None, gt=0)
    """Linear values below this are raised to it before log2. Default: chosen from the data."""
    min_count: float = Field(default=10, ge=0)
    """For counts: a gene must reach about this count in enough samples."""
    max_missing: float = Field(default=0.3, ge=0, lt=1)
    """Genes missing in more than this share of the samples are dropped."""
    normalise: Literal["none", "median", "quantile"] = "none"
    """For log or linear values whose samples are not yet normalised."""
