"""The catalogue of an organism's genes, which is `Annotation.genes`.

Its columns are text: `symbol` (unique), `entrez`, `ids` (Ensembl, UniProt and the like),
`synonyms` and `description`. Several values are joined by "|", and a missing one is empty. Where a
name could stand for several genes and one must be chosen, the earlier row is preferred.
"""

import numpy as np
import pandas as pd

from reportgen.arrays import Ints

COLUMNS = ["symbol", "entrez", "ids", "synonyms", "description"]


def catalogue(**columns: object) -> pd.DataFrame:
    """Return a catalogue with the given columns, and the others empty."""
    genes = pd.DataFrame(columns, columns=COLUMNS, dtype="str")
    return genes.fillna("").reset_index(drop=True)


def in_order_of_preference(genes: pd.DataFrame) -> pd.DataFrame:
    """Return NCBI's genes as a catalogue: protein-coding, named and longest-known ones first.

    `genes` has the columns of a catalogue, and NCBI's `type`.
    """
    order = np.lexsort(
        (
            genes["entrez"].str.zfill(12),
            genes["symbol"].str.fullmatch(r"LOC\d+"),
            genes["type"] != "protein-coding",
        )
    )
    return with_unique_symbols(genes.iloc[order][COLUMNS].reset_index(drop=True))


def with_unique_symbols(genes: pd.DataFrame) -> pd.DataFrame:
    """Tell apart genes that share a symbol: all but the first get their identifier in brackets."""
    later = genes[genes["symbol"].duplicated()]
    identifier = later["entrez"].mask(
        later["entrez"] == "", later["ids"].replace(r"\|.*", "", regex=True)
    )
    symbols = genes["symbol"].copy()
    symbols[later.index] = later["symbol"] + " (" + identifier + ")"
    return genes.assign(symbol=symbols)


def extend(genes: pd.DataFrame, others: pd.DataFrame, rows: Ints) -> tuple[pd.DataFrame, Ints]:
    """Add `others` to a catalogue, in which `rows` are their places, or -1 for new genes.

    Return the longer catalogue, and the place of each of `others` in it.
    """
    new = rows < 0
    places = np.where(new, len(genes) + np.cumsum(new) - 1, rows)
    return with_unique_symbols(pd.concat([genes, others[new]], ignore_index=True)), places


def join_lists(first: pd.Series, *others: pd.Series) -> pd.Series:
    """Join columns of "|"-joined values, row by row."""
    for other in others:
        first = (first + "|" + other).str.strip("|")
    return first
