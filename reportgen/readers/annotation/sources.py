"""Terms and their genes as one file gives them, before the files are put together."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.annotation import TERM_COLUMNS, Annotation, Release
from reportgen.arrays import Ints
from reportgen.remarks import Remarks


@dataclass(frozen=True, eq=False)
class Sources:
    """The terms of one or more sources."""

    terms: pd.DataFrame  # the columns of `Terms.table`
    membership: sparse.csr_array  # terms x the catalogue, which later files may lengthen
    releases: tuple[Release, ...] = ()
    remarks: Remarks = Remarks()

    @property
    def names(self) -> list[str]:
        return self.terms["source"].unique().tolist()

    @property
    def are_drivers(self) -> bool:
        return "driver" in self.terms

    def only(self, names: Collection[str]) -> "Sources":
        """Return the terms of these sources that hold a gene."""
        rows = np.flatnonzero(
            self.terms["source"].isin(names) & (np.diff(self.membership.indptr) > 0)
        )
        if len(rows) == len(self.terms):
            return self
        return replace(self, terms=self.terms.iloc[rows], membership=self.membership[rows])


def incidence(rows: Ints, columns: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    """Return a boolean matrix that is true at the given pairs; repeats count once."""
    pairs = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    return sparse.csr_array((np.ones(len(rows), bool), pairs), shape=shape)


def combine(parts: Sequence[Sources], genes: pd.DataFrame, organism: str) -> Annotation:
    """Stack the parts over the final catalogue. Drivers alone crowd out nothing, and are terms."""
    functional = [part for part in parts if not part.are_drivers]
    drivers = [part for part in parts if part.are_drivers and functional]
    terms, membership = _stack(functional or parts, len(genes))
    annotation = Annotation(
        genes=genes,
        terms=terms.drop(columns="driver", errors="ignore"),
        membership=membership,
        gene_sets_only=bool((terms["depth"] < 0).all()),
        releases=tuple(dict.fromkeys(release for part in parts for release in part.releases)),
        organism=organism,
        remarks=sum((part.remarks for part in parts), Remarks()),
    )
    if not drivers:
        return annotation
    terms, membership = _stack(drivers, len(genes))
    return replace(annotation, drivers=terms, driver_membership=membership)


def _stack(parts: Sequence[Sources], n_genes: int) -> tuple[pd.DataFrame, sparse.csr_array]:
    """Return the terms of all parts, in order of source and id, and their genes."""
    terms = pd.concat([part.terms for part in parts], ignore_index=True)
    terms = terms[[*TERM_COLUMNS, *terms.columns.difference(TERM_COLUMNS)]]
    blocks = [
        sparse.csr_array((m.data, m.indices, m.indptr), shape=(m.shape[0], n_genes))
        for m in (part.membership for part in parts)
    ]
    membership = sparse.vstack(blocks, format="csr")
    order = (terms["source"] + "\t" + terms["term_id"]).argsort(kind="stable").to_numpy()
    if (np.diff(order) == 1).all():
        return terms, membership
    return terms.iloc[order].reset_index(drop=True), membership[order]
