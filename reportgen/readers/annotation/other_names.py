"""Finding a row's gene by the further identifiers that stand beside its name."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from reportgen.readers.annotation.matching import Route, clean_names, match_names

_SAMPLE = 500  # rows are enough to judge a column
_SYMBOL = r"[A-Za-z][\w-]*"
_NO_SYMBOL = r"ENS[A-Z]*\d+|LOC\d+|NA|nan|None|null"


def other_columns(gene_ids: Sequence[str], others: pd.DataFrame | None) -> list[pd.Series]:
    """Return the rows' own ids and each of the `others`, as text with a default index."""
    columns = [pd.Series(gene_ids, dtype="str")] if len(gene_ids) else []
    if others is not None:
        columns += [cells.astype("str").reset_index(drop=True) for _, cells in others.items()]
    return columns


def try_other_names(
    matches: pd.DataFrame, columns: Sequence[pd.Series], genes: pd.DataFrame
) -> pd.DataFrame:
    """Return `matches`, with the rows that their name did not settle found through `columns`.

    `by` is the name that led to the gene where that is not the row's own, and else "". A column is
    believed only if it agrees with the names where both find a gene: lengths, positions and the
    numbers of probes are Entrez ids too, by chance.
    """
    matches = matches.assign(by="")
    sure = np.flatnonzero(matches["route"] <= Route.IDENTIFIER)
    named = matches["row"].to_numpy()[sure]
    sure = sure[np.argsort(named, kind="stable")]
    sure = sure[:: len(sure) // _SAMPLE + 1]
    for column in columns:
        unsettled = (matches["route"] == Route.SYNONYM) | (matches["row"] < 0)
        cells = clean_names(column[unsettled.to_numpy()]).set_axis(matches.index[unsettled])
        cells = cells[(cells != "") & (cells != matches["name"][unsettled])]
        if cells.empty:
            continue
        found = match_names(pd.concat([column.iloc[sure], cells]), genes, exact=True)
        check, found = found[: len(sure)], found[len(sure) :].set_axis(cells.index)
        agrees = (check["row"] == matches["row"].to_numpy()[sure])[check["row"] >= 0]
        if agrees.mean() >= 0.8:
            # Read-through and antisense genes often share the id of a gene that has its own row.
            is_taken = found["row"].isin(named) & (matches["name"][found.index] != "")
            found = found[(found["row"] >= 0) & ~is_taken].rename(columns={"name": "by"})
            matches.loc[found.index, found.columns] = found
    return matches


def newer_symbols(before: pd.DataFrame, after: pd.DataFrame) -> pd.Series:
    """Tell the rows whose symbol the annotation lacks, and whose gene only they measure.

    Such a symbol is most often newer than the annotation's, and is the one that the reader knows.
    """
    names = before["name"]
    is_symbol = names.str.fullmatch(_SYMBOL) & ~names.str.fullmatch(_NO_SYMBOL)
    is_alone = ~after["row"].duplicated(keep=False) & ~names.duplicated(keep=False)
    return (before["route"] == Route.UNKNOWN) & (after["row"] >= 0) & is_symbol & is_alone
