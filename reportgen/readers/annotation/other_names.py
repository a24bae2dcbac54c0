"""Finding a row's gene by the further identifiers that stand beside its name."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from reportgen.annotation import Annotation
from reportgen.readers.annotation.builtin import gene_column
from reportgen.readers.annotation.matching import Route, clean_names, is_among, match_names

_SAMPLE = 500  # rows are enough to judge a column
_SYMBOL = r"[A-Za-z][\w-]*"
_NOTHING = "(?i:|na|n/a|nan|none|null)"
_NO_SYMBOL = rf"ENS[A-Z]*\d+|LOC\d+|{_NOTHING}"


def other_columns(
    names: Sequence[str], gene_ids: Sequence[str], others: pd.DataFrame | None
) -> list[pd.Series]:
    """Return the rows' ids, unless they are the names, and the `others`, with a default index."""
    differ = len(gene_ids) and list(gene_ids) != list(names)
    columns = [pd.Series(gene_ids, dtype="str")] if differ else []
    if others is not None:
        columns += [cells.reset_index(drop=True) for _, cells in others.items()]
    return columns


def try_other_names(
    matches: pd.DataFrame, columns: Sequence[pd.Series], genes: pd.DataFrame
) -> pd.DataFrame:
    """Return `matches`, with the rows that their name did not settle found through `columns`.

    `by` is the name that led to the gene where that is not the row's own, and else "". A column is
    believed only if it names the same genes where the names are sure: lengths, positions and the
    numbers of probes are Entrez ids too, by chance.
    """
    matches = matches.assign(by="")
    if not columns:
        return matches
    named = matches["row"][matches["route"] <= Route.IDENTIFIER].sort_values().drop_duplicates()
    sure = named.iloc[:: len(named) // _SAMPLE + 1]
    for column in columns:
        unsettled = matches[(matches["route"] == Route.SYNONYM) | (matches["row"] < 0)]
        if unsettled.empty or not _names_these(column[sure.index], genes.iloc[sure]):
            continue
        cells = clean_names(column[unsettled.index]).set_axis(unsettled.index)
        cells = cells[cells != unsettled["name"]]
        found = match_names(cells, genes, exact=True).set_axis(cells.index)
        # Read-through and antisense genes often share the id of a gene that has its own row.
        is_taken = found["row"].isin(named) & (unsettled["name"][found.index] != "")
        found = found[(found["row"] >= 0) & ~is_taken].rename(columns={"name": "by"})
        matches.loc[found.index, found.columns] = found
    return matches


def _names_these(cells: pd.Series, genes: pd.DataFrame) -> bool:
    """Tell whether most cells that hold anything identify the gene in the same place."""
    found = match_names(cells, genes, exact=True)
    agrees = found["row"] == np.arange(len(genes))
    return bool(agrees[~found["name"].str.fullmatch(_NOTHING)].mean() >= 0.5)


def newer_symbols(before: pd.DataFrame, after: pd.DataFrame, annotation: Annotation) -> pd.Series:
    """Return, by row, the symbols that are likely newer than the annotation's, to show instead.

    They are unknown to it, or are the human orthologue's, which other species' genes take when they
    are renamed. Where several rows measure a gene, they must share its one symbol.
    """
    is_alone = (after["row"] >= 0) & ~after["row"].duplicated(keep=False)
    names = before["name"][is_alone & (before["route"] == Route.UNKNOWN)]
    if annotation.orthology and not annotation.orthology.sources:
        synonyms = before["name"][is_alone & (before["route"] == Route.SYNONYM)]
        # Only mouse has synonyms of its own. Those borrowed from human are too unsure to rename by.
        if annotation.organism == "mouse":
            synonyms = synonyms[is_among(synonyms.str.upper(), gene_column("human", "symbol"))]
        names = pd.concat([names, synonyms])
    is_symbol = names.str.fullmatch(_SYMBOL) & ~names.str.fullmatch(_NO_SYMBOL)
    return (
        names[is_symbol & is_among(names, before["name"].drop_duplicates(keep=False))]
        if len(names)
        else names
    )
