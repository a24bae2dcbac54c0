"""The annotation that ships with the package; `sample_data/derive` writes it.

Terms are stored for human genes alone. Other organisms get them through their orthologues.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow.parquet import ParquetFile
from scipy import sparse

from reportgen.annotation import DRIVERS, Release
from reportgen.readers.annotation.genes import COLUMNS, join_lists
from reportgen.readers.annotation.matching import find_keys, match_names
from reportgen.readers.annotation.ontology import (
    CC_BY,
    GO_SOURCES,
    Ontology,
    allowed_evidence,
    go_release,
    propagate,
)
from reportgen.readers.annotation.sources import Sources, incidence
from reportgen.readers.annotation.term_names import spelling_key
from reportgen.resources import shipped
from reportgen.spec.annotation import AnnotationOptions
from reportgen.wording import listing

_GO_DOI = "10.5281/zenodo.6799722"
_MOST_COPIES = 2  # of a human gene, in a driver: fish have two of many
_MSIGDB = {  # source: the papers behind it
    "Hallmark": ("Liberzon et al. 2015",),
    "Reactome": ("Gillespie et al. 2022",),
    "WikiPathways": ("Martens et al. 2021",),
    "TF": ("Xie et al. 2005", "Kolmykov et al. 2021"),
    "miRNA": ("Xie et al. 2005", "Chen and Wang 2020"),
    "CellType": (),
    "Position": (),
}
_MSIGDB_OWNERS = "© Broad Institute, MIT and the Regents of the University of California"


def read_shipped(name: str, *columns: str) -> pa.Table:
    """Return a shipped table, or some of its columns."""
    with ParquetFile(shipped("data") / f"{name}.parquet") as file:
        return file.read(columns or None, use_threads=False)


def _frame(table: pa.Table) -> pd.DataFrame:
    return table.to_pandas(use_threads=False)


def _release(table: pa.Table) -> str:
    return table.schema.metadata[b"release"].decode()


def _from_lists(lists: pa.ChunkedArray, n_columns: int) -> sparse.csr_array:
    """Return a boolean matrix, given the sorted columns of each row."""
    rows = lists.combine_chunks()
    columns, starts = rows.values.to_numpy().copy(), rows.offsets.to_numpy().copy()
    return sparse.csr_array((np.ones(len(columns), bool), columns, starts), (len(rows), n_columns))


def _file_of(organism: str) -> str:
    return "human/genes" if organism == "human" else f"genes/{organism}"


def gene_column(organism: str, column: str) -> pd.Series:
    """Return one column of an organism's catalogue, which is far quicker to read than all."""
    return _frame(read_shipped(_file_of(organism), column))[column]


def word_spellings() -> dict[str, str]:
    """Return the usual form of the words in pathway names, by their capitals."""
    return {spelling_key(word): word for word in read_shipped("human/spellings")[0].to_pylist()}


@dataclass(frozen=True, eq=False)
class BuiltIn:
    """An organism's genes, and the way to them from the human ones."""

    organism: str
    genes: pd.DataFrame  # a catalogue
    orthologues: sparse.csr_array | None = None  # human genes x `genes`; None if they are the same
    releases: tuple[Release, ...] = ()  # of the orthologues

    @property
    def sources(self) -> list[str]:
        """Other species' chromosomes are arranged in other ways, so only human has `Position`."""
        return [*GO_SOURCES, *(s for s in _MSIGDB if s != "Position" or self.organism == "human")]

    def over(self, genes: pd.DataFrame) -> "BuiltIn":
        """Return the same for another catalogue of this organism, linked by Entrez id."""
        rows = find_keys(self.genes["entrez"], genes["entrez"], first=True)
        link = incidence(np.flatnonzero(rows >= 0), rows[rows >= 0], (len(rows), len(genes)))
        return replace(self, genes=genes, orthologues=self._as_links() @ link)

    def orthologues_of(self, names: pd.Series) -> pd.DataFrame:
        """Return the pairs of a human `gene`, as named, and an orthologue's `own` symbol."""
        rows = match_names(names, built_in("human").genes)["row"].to_numpy()
        found, own = self._as_links()[rows[rows >= 0]].nonzero()
        return pd.DataFrame(
            {"gene": names[rows >= 0].array[found], "own": self.genes["symbol"].array[own]}
        )

    def _as_links(self) -> sparse.csr_array:
        if self.orthologues is None:
            return sparse.eye_array(len(self.genes), dtype=bool, format="csr")
        return self.orthologues

    @property
    def _n_human(self) -> int:
        return len(self.genes) if self.orthologues is None else self.orthologues.shape[0]

    def _translate(self, membership: sparse.csr_array) -> sparse.csr_array:
        return membership if self.orthologues is None else membership @ self.orthologues

    def go(self, options: AnnotationOptions) -> Sources:
        """Return the three GO sources."""
        terms, edges, links = (read_shipped(f"human/go_{x}") for x in ("terms", "parents", "genes"))
        parents = incidence(edges["child"], edges["parent"], (len(terms), len(terms)))
        allowed, remarks = allowed_evidence(links["evidence"].to_pandas(), options.exclude_evidence)
        term, gene = (links[column].to_numpy()[allowed] for column in ("term", "gene"))
        direct = self._translate(incidence(term, gene, (len(terms), self._n_human)))
        ontology = Ontology(_frame(terms), parents)
        table, membership, mode = propagate(ontology, direct, options.propagation)
        releases = (
            go_release(_release(terms), _GO_DOI),
            Release("NCBI Gene and its GO annotation", _release(links), CC_BY),
        )
        return Sources(table, membership, releases, mode + remarks)

    def gene_sets(self, sources: Collection[str]) -> list[Sources]:
        """Return those of these sources that MSigDB gives."""
        wanted = [source for source in _MSIGDB if source in sources]
        papers = dict.fromkeys(paper for source in wanted for paper in _MSIGDB[source])
        credit = "; ".join([_MSIGDB_OWNERS, "Subramanian et al. 2005", *papers])
        parts = []
        for file in sorted({"drivers" if source in DRIVERS else "gene_sets" for source in wanted}):
            sets = read_shipped(f"human/{file}")
            terms = _frame(sets.drop_columns("genes")).assign(depth=-1)
            membership = _from_lists(sets["genes"], self._n_human)
            if file == "drivers":
                # A family that has grown in this organism, such as mouse H2, would count one human
                # gene's binding site a dozen times over.
                few = np.diff(self._as_links().indptr) <= _MOST_COPIES
                membership = membership @ sparse.diags_array(few, dtype=bool, format="csr")
            membership = self._translate(membership)
            release = Release(f"MSigDB's {listing(wanted)} sets", _release(sets), CC_BY, credit)
            parts.append(Sources(terms, membership, (release,)).only(wanted))
        return parts


def built_in(organism: str) -> BuiltIn:
    """Return one of `BUILT_IN`."""
    table = read_shipped(_file_of(organism))
    genes = _frame(table.select(COLUMNS))
    if organism == "human":
        return BuiltIn(organism, genes)
    # A gene with its human orthologue's symbol has most often had the same names before.
    human = _frame(read_shipped(_file_of("human"), "synonyms", "description"))
    theirs = human.reindex(table["namesake"].to_numpy()).fillna("").set_axis(genes.index)
    genes["synonyms"] = join_lists(genes["synonyms"], theirs["synonyms"])
    genes["description"] = genes["description"].mask(
        genes["description"] == "", theirs["description"]
    )
    release = Release("HCOP's orthologues", _release(table), "", "Yates et al. 2021")
    return BuiltIn(organism, genes, _from_lists(table["human"], len(human)).T.tocsr(), (release,))
