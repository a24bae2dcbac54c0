"""Terms, and the genes that belong to them.

*Functional* terms say what genes do. *Drivers* are the terms of the sources in `DRIVERS`: they say
why genes may move together. The two are held and tested apart, so that thousands of drivers take no
name, class or power from the functional terms.
"""

import re
from dataclasses import dataclass, field
from string import digits

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.arrays import Bools, Ints
from reportgen.remarks import Remarks
from reportgen.wording import count, listing, percent

DRIVERS = {  # source: what the genes of its terms are
    "Position": "genes on",
    "TF": "targets of",
    "miRNA": "targets of",
    "CellType": "markers of",
}
TERM_COLUMNS = ["source", "term_id", "term_name", "url", "depth"]


@dataclass(frozen=True)
class Release:
    """Where one part of the annotation came from."""

    name: str  # "Gene Ontology", or a file's name
    version: str  # a date or a number; empty if the file does not say
    licence: str = ""
    credit: str = ""  # whom the licence asks to name, and the papers to cite

    def __str__(self) -> str:
        about = "; ".join(filter(None, (self.version, self.credit, self.licence)))
        return f"{self.name} ({about})" if about else self.name


@dataclass(frozen=True, eq=False)
class Orthology:
    """The use of human terms for another organism's genes."""

    sources: tuple[str, ...]  # those that came this way; empty if all did
    genes: Ints  # the rows of the catalogue that have a human orthologue

    def sentence(self, rows: Ints, which: str) -> str:
        """Say so, for the genes with these rows of the catalogue."""
        found = np.isin(rows, self.genes)
        terms = f"The {listing(self.sources)} terms" if self.sources else "Terms"
        return (
            f"{terms} were carried over from human genes by orthology: {found.sum():,} of the "
            f"{count(len(rows), 'gene')} {which} ({percent(found.mean())}) have a human orthologue."
        )


@dataclass(frozen=True, eq=False)
class Terms:
    """The terms of a gene table: those that hold at least one of its genes."""

    # Default index; sorted by source, then id. Columns: source, term_id, term_name (readable),
    # url (empty if none), depth (longest path to a GO root; -1 outside GO). Drivers also have
    # `driver`: the bare name of the factor, miRNA, cell type or band; terms may share one.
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
    terms: pd.DataFrame  # the functional terms, as `Terms.table`
    membership: sparse.csr_array  # terms x genes, bool
    gene_sets_only: bool
    releases: tuple[Release, ...] = ()
    organism: str = ""  # a key of `ORGANISMS`, where that is known
    remarks: Remarks = Remarks()
    drivers: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=[*TERM_COLUMNS, "driver"])
    )
    driver_membership: sparse.csr_array | None = None  # drivers x genes, bool
    orthology: Orthology | None = None

    def methods(self, genes: pd.DataFrame) -> str:
        """Return the credits, for a manuscript on the genes of this gene table."""
        text = f"Annotation came from {listing(self.releases, most=30)}."
        if any(release.licence == "CC BY 4.0" for release in self.releases):
            text += (
                " Content under CC BY 4.0 (creativecommons.org/licenses/by/4.0) was adapted: "
                "sets were selected, trimmed, merged or renamed."
            )
        if self.orthology:
            text += " " + self.orthology.sentence(genes["annotation_row"].to_numpy(), "analysed")
        return text

    def terms_of(self, genes: pd.DataFrame) -> Terms:
        """Return the functional terms of a gene table in which no gene repeats."""
        rows = genes["annotation_row"].to_numpy()
        table, membership = _over_rows(self.terms, self.membership, rows)
        return Terms(table, membership, self._background(rows))

    def drivers_of(self, genes: pd.DataFrame) -> Terms:
        """Return the drivers, which may be none, over the background of `terms_of`.

        They hold no gene outside it: a band lists many that no other source could, and against
        those any set of well-studied genes would seem to share its regulators.
        """
        rows = genes["annotation_row"].to_numpy()
        background, membership = self._background(rows), self.driver_membership
        if membership is None:
            membership = sparse.csr_array((0, len(self.genes)), dtype=bool)
        table, membership = _over_rows(self.drivers, membership, np.where(background, rows, -1))
        return Terms(table, membership, background)

    def _background(self, rows: Ints) -> Bools:
        annotated = np.full(len(self.genes) + 1, self.gene_sets_only)  # the last is for row -1
        annotated[self.membership.indices] = True
        return annotated[rows]


def _over_rows(
    terms: pd.DataFrame, membership: sparse.csr_array, rows: Ints
) -> tuple[pd.DataFrame, sparse.csr_array]:
    """Return the terms that hold one of these rows of the catalogue, with a column for each row."""
    by_gene = membership.tocsc()
    by_gene.resize(len(terms), by_gene.shape[1] + 1)  # an empty column, for row -1
    membership = by_gene[:, rows].tocsr()  # which sorts the indices
    used = np.flatnonzero(np.diff(membership.indptr))
    return terms.iloc[used].reset_index(drop=True), membership[used]


def driver_clause(drivers: pd.DataFrame, most: int = 2) -> str:
    """Return "genes on chromosome 12q14, and targets of E2F and NFY", or "" for no rows.

    `drivers` has `source` and `driver`, best first. Each claim names at most `most` of them.
    """
    rows = list(zip(drivers["source"].tolist(), drivers["driver"].tolist(), strict=True))
    clauses = []
    for claim in dict.fromkeys(DRIVERS.values()):
        claimed = [name for source, name in rows if DRIVERS.get(source) == claim]
        if names := _distinct(claimed)[:most]:
            is_band = claim == DRIVERS["Position"] and re.match(r"(\d+|X)[pq]", names[0])
            clauses.append(f"{claim}{' chromosome' * bool(is_band)} {listing(names)}")
    return ", and ".join(clauses)


def _distinct(names: list[str]) -> list[str]:
    """Leave out a name that an earlier one covers or narrows (12q, 12q14), or that is part of one.

    IRF is part of IRF/STAT, the complex that binds the same motif.
    """
    parts = {part for name in names if "/" in name for part in name.split("/")}
    kept: list[str] = []
    for name in dict.fromkeys(names):
        families = [other.rstrip(digits) for other in kept]
        if name not in parts and name not in families and name.rstrip(digits) not in kept:
            kept.append(name)
    return kept
