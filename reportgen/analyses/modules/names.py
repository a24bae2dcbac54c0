"""Choosing the term that names a group of genes, and a name for each module that no other has."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from reportgen.annotation import Terms
from reportgen.arrays import Bools, Ints

NEAR_BEST = 0.8  # of the best term's -log p
BROAD = 500  # genes in a term
SHARP_ODDS = 5  # the odds ratio of a term that says something about a group
_SHARP_SHARE = 0.05  # of the group's annotated genes that such a term holds


def is_sharp(hits: pd.DataFrame, terms: Terms) -> Bools:
    """Mark the hits that describe their genes. A large group makes faint leanings significant."""
    inside, listed = hits["overlap"].to_numpy(float), hits["list_size"].to_numpy()
    outside = terms.sizes[hits["term"]] - inside
    neither = hits["background_size"].to_numpy() - listed - outside
    odds = inside * neither >= SHARP_ODDS * (listed - inside) * outside
    return odds & (inside >= _SHARP_SHARE * listed)


def naming_order(hits: pd.DataFrame, by: str, terms: Terms) -> Ints:
    """Return the positions of the hits that could name their node or group, the fittest first.

    The best terms of a group usually name the same genes, and differ in p by luck. Among those
    near the best, a specific term goes before a broad one, and then a GO term before a pathway,
    whose name often tells of just one role of its genes. A pathway that holds far fewer of them
    than another comes last.
    """
    best = hits.groupby(by)["log_p"].transform("min")
    near = np.flatnonzero(hits["log_p"] <= NEAR_BEST * best)
    rows = hits["term"].to_numpy()[near]
    outside_go = terms.table["depth"].to_numpy()[rows] < 0
    overlap = hits["overlap"].take(near)
    most = overlap.groupby(hits[by].to_numpy()[near]).transform("max")
    partial = outside_go & (overlap < NEAR_BEST * most).to_numpy()
    return near[np.lexsort((partial, outside_go, terms.sizes[rows] > BROAD))]


def choose_names(
    hits: pd.DataFrame, terms: Terms, central: Sequence[Sequence[str]], broad: Bools
) -> tuple[list[str], Ints]:
    """Return each module's name, and the index in `hits` of the term that it comes from, or -1.

    `hits` holds the terms that may name a `group`, and `central` each module's most central genes,
    best module first. A name that a better module has is passed over. If no other is near the best,
    the central gene tells the two apart.
    """
    hits = hits.take(naming_order(hits, "group", terms))
    owners = hits["group"].to_numpy()
    term_names = terms.table["term_name"].take(hits["term"]).tolist()
    names, rows, taken = [], np.full(len(central), -1), set()
    for module, genes in enumerate(central):
        choices = np.flatnonzero(owners == module)
        if not len(choices):
            names.append(
                f"{'broad trend' if broad[module] else 'genes moving'} with {_pair(genes)}"
            )
            continue
        choice = next((i for i in choices if term_names[i].casefold() not in taken), choices[0])
        name, rows[module] = term_names[choice], hits.index[choice]
        if name.casefold() in taken:
            name = f"{name} ({genes[0]})"
        taken.add(name.casefold())
        names.append(f"broad trend with {name}" if broad[module] else name)
    return names, rows


def _pair(genes: Sequence[str]) -> str:
    return " and ".join(genes[:2])
