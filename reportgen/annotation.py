"""Terms, and the genes that belong to them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.arrays import Bools, Ints
from reportgen.remarks import Remarks


@dataclass(frozen=True)
class Release:
    """Where one part of the annotation came from."""

    name: str  # "Gene Ontology", or a file's name
    version: str  # a date or a number; empty if the file does not say
    licence: str = ""


@dataclass(frozen=True, eq=False)
class Terms:
    """The terms of a gene table: those that hold at least one of its genes."""

    # Default index; sorted by source, then id. Columns: source, term_id, term_name (readable),
    # url (empty if none), depth (longest path to a GO root; -1 outside GO).
    table: pd.DataFrame
    membership: sparse.csr_array  # terms x rows of the gene table, bool, indices sorted
    annotated: Bools  # the default background: annotated genes, or all with gene sets alone

    @property
    def sizes(self) -> Ints:
        return np.diff(self.membership.indptr)

    @property
    def sources(self) -> list[str]:
        return list(self.table["source"].unique())

    def members(self, term: int) -> Ints:
        """Return the gene rows of the term in row `term`."""
        start, stop = self.membership.indptr[term : term + 2]
        return self.membership.indices[start:stop]


@dataclass(frozen=True, eq=False)
class Annotation:
    """All known genes of an organism and their terms, with GO already propagated."""

    genes: pd.DataFrame  # default index; `symbol`, and whatever identifies a gene
    terms: pd.DataFrame  # as `Terms.table`
    membership: sparse.csr_array  # terms x genes, bool
    gene_sets_only: bool
    releases: tuple[Release, ...] = ()
    organism: str = ""  # "human" where that is known
    remarks: Remarks = Remarks()

    def terms_of(self, genes: pd.DataFrame) -> Terms:
        """Return the terms of a gene table in which no gene repeats."""
        rows = genes["annotation_row"].to_numpy()
        known = np.flatnonzero(rows >= 0)
        picker = sparse.csr_array(
            (np.ones(len(known), bool), (rows[known], known)), shape=(len(self.genes), len(genes))
        )
        membership = self.membership @ picker
        used = np.flatnonzero(np.diff(membership.indptr))
        membership = membership[used]
        membership.sort_indices()
        annotated = np.full(len(genes), self.gene_sets_only)
        annotated[membership.indices] = True
        return Terms(self.terms.iloc[used].reset_index(drop=True), membership, annotated)
