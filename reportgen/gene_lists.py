"""Gene lists made elsewhere, and the genes that they were drawn from."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.arrays import Ints
from reportgen.remarks import Remarks
from reportgen.spec.comparison import ComparisonOptions
from reportgen.study import Prepared
from reportgen.wording import count, listing


@dataclass(frozen=True, eq=False)
class Results:
    """The statistics behind lists, as another program gave them."""

    # Indexed by gene: log2_fold_change, mean_expression, statistic, p_value, log10_p_value,
    # adjusted_p_value and log10_adjusted_p_value. NaN where the file has none.
    table: pd.DataFrame
    options: ComparisonOptions  # whose cuts drew the lists
    program: str  # "DESeq2", "edgeR", "limma", or empty


@dataclass(frozen=True, eq=False)
class GeneLists:
    """One or two lists. No gene repeats, and none is in both."""

    name: str  # the comparison's
    genes: pd.DataFrame  # the background, as a gene table; `gene` is unique and sorted
    up: Ints  # rows of `genes`, most significant first
    down: Ints  # likewise; empty if there is no such list
    background_file: str = ""  # empty where the background is the matrix's genes
    remarks: Remarks = Remarks()
    results: Results | None = None

    @property
    def summary(self) -> str:
        sizes = f"{len(self.up):,} up and {len(self.down):,} down"
        return f"{sizes}, of {count(len(self.genes), 'gene')}"

    def matrix_rows(self, prepared: Prepared) -> Ints:
        """Return each background gene's row in the prepared matrix, or -1."""
        return pd.Index(prepared.genes["gene"]).get_indexer(self.genes["gene"])

    def among_analysed(self, prepared: Prepared) -> "GeneLists":
        """Narrow a background taken from the matrix to the genes that preparation kept.

        Genes too weak to be tested could not have been listed, and would make the terms of every
        expressed gene look enriched. A background from a file is left as it is.
        """
        if self.background_file:
            return self
        rows = self.matrix_rows(prepared)
        listed = np.concatenate([self.up, self.down])
        lost = self.genes["gene"].iloc[listed[rows[listed] < 0]]
        note = (
            f'"{self.name}" leaves out {count(len(lost), "listed gene")} that preparation '
            f"dropped from the matrix: {listing(lost, most=5)}."
        )
        up, down = rows[self.up], rows[self.down]
        return replace(
            self,
            genes=prepared.genes,
            up=up[up >= 0],
            down=down[down >= 0],
            remarks=self.remarks + Remarks(notes=(note,) if len(lost) else ()),
        )


def least_change(options: ComparisonOptions) -> float:
    """Return the smallest size of a log2 fold change in a list."""
    return 0.0 if options.top else math.log2(options.min_fold_change)


def choose_genes(
    table: pd.DataFrame, options: ComparisonOptions, direction: str, least: float
) -> Ints:
    """Return the rows of a table of statistics that make a list, most significant first."""
    change = table["log2_fold_change"].to_numpy()
    change = {"up": change, "down": -change}.get(direction, np.abs(change))
    passes = (change > 0) & (change >= least)
    passes &= table["adjusted_p_value"].to_numpy() <= (1 if options.top else options.fdr)
    order = np.lexsort((-change, table["log10_adjusted_p_value"], table["log10_p_value"]))
    return order[passes[order]][: options.top]


def distinct_genes(genes: pd.DataFrame) -> pd.DataFrame:
    """Return a gene table with one row for each gene, in the order of their names."""
    named = genes[genes["gene"] != ""].sort_values(["gene", "gene_id"])
    return named.drop_duplicates("gene", ignore_index=True)
