"""The built-in genes of the probes of common arrays."""

from collections.abc import Sequence

import pandas as pd

from reportgen.readers.annotation.builtin import read_shipped
from reportgen.readers.annotation.matching import is_among
from reportgen.remarks import Remarks
from reportgen.wording import count, percent

_FEWEST_KNOWN = 0.25  # HG-U133 Plus 2 holds the probes of HG-U133A, and twice as many more
_ADVICE = "The array's own table of probes, as `expression.probes`, may give more of them a gene."


def built_in_probes(probes: Sequence[str], file: str) -> tuple[list[str], Remarks] | None:
    """Return the symbols of each probe, or None if they are not those of a built-in array.

    A probe with no gene gets "". On a larger array, of which the map covers only a part, such a
    probe keeps its id, and so its place in the analysis.
    """
    ids = pd.Series(probes, dtype="str")
    table = read_shipped("genes/probes").to_pandas(use_threads=False)
    table = table[is_among(table["probe"], ids)]
    hits = table["array"].value_counts(sort=False)
    if hits.empty or hits.max() < _FEWEST_KNOWN * ids.nunique():
        return None
    array = hits.idxmax()
    names = table[table["array"] == array].set_index("probe")["gene"].reindex(ids).fillna("")
    known = (names != "").to_numpy()
    note = (
        f"The built-in map of {array} gives a gene for {known.sum():,} of the "
        f"{count(len(ids), 'probe')} of {file} ({percent(known.mean())})."
    )
    if known.mean() >= 0.5:
        return names.tolist(), Remarks((note,), advice=(_ADVICE,))
    caution = f"{note} The others are analysed under their probe ids, without terms."
    return ids.mask(known, names.array).tolist(), Remarks(cautions=(caution,), advice=(_ADVICE,))
