"""Terms and their genes as one file gives them, before the files are put together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.annotation import Annotation, Release
from reportgen.arrays import Ints
from reportgen.remarks import Remarks


@dataclass(frozen=True, eq=False)
class Sources:
    """The terms of one or more sources."""

    terms: pd.DataFrame  # the columns of `Terms.table`
    membership: sparse.csr_array  # terms x the catalogue, which later files may lengthen
    releases: tuple[Release, ...] = ()
    remarks: Remarks = Remarks()

    def without(self, source: str) -> "Sources":
        rows = np.flatnonzero(self.terms["source"] != source)
        return replace(self, terms=self.terms.iloc[rows], membership=self.membership[rows])


def incidence(rows: Ints, columns: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    """Return a boolean matrix that is true at the given pairs; repeats count once."""
    pairs = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    return sparse.csr_array((np.ones(len(rows), bool), pairs), shape=shape)


def combine(
    parts: Sequence[Sources], genes: pd.DataFrame, *, gene_sets_only: bool, organism: str
) -> Annotation:
    """Stack the parts over the final catalogue, with the terms in order of source and id."""
    terms = pd.concat([part.terms for part in parts], ignore_index=True)
    blocks = [
        sparse.csr_array((m.data, m.indices, m.indptr), shape=(m.shape[0], len(genes)))
        for m in (part.membership for part in parts)
    ]
    order = (terms["source"] + "\t" + terms["term_id"]).argsort(kind="stable").to_numpy()
    return Annotation(
        genes=genes,
        terms=terms.iloc[order].reset_index(drop=True),
        membership=sparse.vstack(blocks, format="csr")[order],
        gene_sets_only=gene_sets_only,
        releases=tuple(dict.fromkeys(release for part in parts for release in part.releases)),
        organism=organism,
        remarks=sum((part.remarks for part in parts), Remarks()),
    )
