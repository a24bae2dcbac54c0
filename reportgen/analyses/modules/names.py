"""Choosing the term that names a branch, and a name for each module that no other has."""

import numpy as np
import pandas as pd

from reportgen.annotation import Terms
from reportgen.arrays import Ints

NEAR_BEST = 0.8  # of the best term's -log p
BROAD = 500  # genes in a term


def naming_order(hits: pd.DataFrame, terms: Terms) -> Ints:
    """Return the rows of `BranchTerms.table` that could name their node, the fittest first.

    The best terms of a branch usually name the same genes, and differ in p by luck. Among those
    near the best, a specific term goes before a broad one, and then a GO term before a pathway,
    whose name often tells of just one role of its genes.
    """
    best = hits.groupby("node")["log_p"].transform("min")
    near = np.flatnonzero(hits["log_p"] <= NEAR_BEST * best)
    rows = hits["term"].to_numpy()[near]
    outside_go = terms.table["depth"].to_numpy()[rows] < 0
    return near[np.lexsort((outside_go, terms.sizes[rows] > BROAD))]


def choose_names(hits: pd.DataFrame, terms: Terms, hubs: list[str]) -> tuple[list[str], Ints]:
    """Return each module's name, and the row of `hits` that it comes from.

    `hits` holds the modules' rows of `BranchTerms.table`, best module first, and `hubs` their most
    central genes. A name that a better module has is passed over. If no other is near the best,
    the central gene tells the two apart.
    """
    order = naming_order(hits, terms)
    owners = pd.factorize(hits["node"])[0][order]
    term_names = terms.table["term_name"].take(hits["term"]).tolist()
    names, rows, taken = [], [], set()
    for module, hub in enumerate(hubs):
        choices = order[owners == module]
        row = next((i for i in choices if term_names[i].casefold() not in taken), choices[0])
        name = term_names[row]
        names.append(f"{name} ({hub})" if name.casefold() in taken else name)
        rows.append(row)
        taken.add(names[-1].casefold())
    return names, np.array(rows, np.int64)
