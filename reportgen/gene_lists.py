"""Gene lists made elsewhere, and the genes that they were drawn from."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.arrays import Ints
from reportgen.remarks import Remarks
from reportgen.study import Prepared
from reportgen.wording import count, listing


@dataclass(frozen=True, eq=False)
class GeneLists:
    """One or two lists. No gene repeats, and none is in both."""

    name: str  # the comparison's
    genes: pd.DataFrame  # the background, as a gene table; `gene` is unique and sorted
    up: Ints  # rows of `genes`, most significant first
    down: Ints  # likewise; empty if there is no such list
    background_file: str = ""  # empty where the background is the matrix's genes
    remarks: Remarks = Remarks()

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
