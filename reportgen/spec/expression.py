"""The `[expression]` table."""

from typing import Literal, Self

from pydantic import Field, model_validator

from reportgen.spec.base import Label, Labels, Options, SpecPath

DeclaredScale = Literal["log2", "linear", "counts", "intensity", "ct", "z"]
Normalisation = Literal["auto", "none", "stable", "median", "quantile"]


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
    scale: DeclaredScale | None = None
    """What the values are. May be left out where they make it plain. "intensity" is linear with 0
    for "not seen", as in proteomics; in "ct" (qPCR), lower means more; "z" is z-scores by gene."""
    probes: SpecPath | None = None
    """A table of probes or transcripts and their genes; for transcripts, a GTF file too."""
    gene_column: Label | None = None
    """The column that names the genes: in `probes` if that is given, else in the matrix.
    Default: found by its heading."""
    duplicates: Literal["highest", "average"] = "highest"
    """For several rows of one gene: keep the one with the strongest signal, or average them."""
    shared_rows: Literal["one", "each"] = "one"
    """For a row that names several genes (`A /// B`): count it for one of them, or copy it to
    each, as FunCluster does. Copies correlate perfectly, which can fake a module."""
    floor: float | None = Field(default=None, gt=0)
    """Linear values below this are raised to it before log2; so are the zeros of intensities, if
    it is given. Default: chosen from the data."""
    min_count: float | None = Field(default=None, ge=0)
    """For counts: a gene must reach about this count in enough samples. Default: 10, or less in a
    shallow study."""
    max_missing: float | None = Field(default=None, ge=0, lt=1)
    """Genes missing in more than this share of the samples are dropped. Default: 0.3; but where
    missing means "not seen", a gene stays if three samples have it."""
    normalise: Normalisation = "auto"
    """How samples that differ in overall level are brought into line. "stable" shifts each by the
    genes that vary least. "auto" does so where they differ, and asks if the shift may be real.
    Counts are always normalised by TMM, which "auto" corrects if many genes change one way."""
    housekeeping: Labels = ()
    """Reference genes of a panel, such as qPCR or NanoString. Samples are normalised by their mean,
    in place of `normalise` or TMM."""

    @model_validator(mode="after")
    def _normalises_one_way(self) -> Self:
        if self.housekeeping and self.normalise != "auto":
            raise ValueError("`housekeeping` takes the place of `normalise`. Give one of the two.")
        return self
