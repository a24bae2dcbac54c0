"""Telling a built-in organism from the names of its genes."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from reportgen.organisms import BUILT_IN, ORGANISMS
from reportgen.readers.annotation.builtin import built_in, gene_column, read_shipped
from reportgen.readers.annotation.matching import Route, distinct_names, is_among, match_names

_SAMPLE = 2000  # names are enough to tell the organism
_BY_ENSEMBL = {ORGANISMS[name].ensembl: name for name in BUILT_IN}
_NO_VERTEBRATE = r"FBgn\d|WBGene\d|Y[A-P][LR]\d{3}[CW]|AT[1-5]G\d{5}|CG\d{4,5}$"
_NO_SYMBOL = r"[;,|/ ]|^\d+$|^[A-Z]\d[A-Z\d]{3}\d"  # several names, Entrez or UniProt


def recognise_organism(names: pd.Series, others: Iterable[pd.Series] = ()) -> str:
    """Return the built-in organism whose genes these distinct, cleaned and sorted names are, or "".

    Entrez and Ensembl ids belong to one organism each, so they decide, whether they are the names
    or stand in one of the `others`, further columns of the same rows. Else the symbols do.
    """
    if names.empty:
        return ""
    for column in (names, *others):
        ids = _sample(names) if column is names else distinct_names(_sample(column))
        prefixes = _ensembl_prefixes(ids)
        is_foreign = ids.str.match(_NO_VERTEBRATE).mean() > 0.02 or prefixes - _BY_ENSEMBL.keys()
        if is_foreign or len(prefixes) > 1:
            return ""
        organism = _BY_ENSEMBL[prefixes.pop()] if prefixes else _by_entrez(ids, len(column))
        if organism and _fit(names, organism):
            return organism
    return _by_symbols(names)


def _sample(names: pd.Series) -> pd.Series:
    return names.iloc[:: len(names) // _SAMPLE + 1]


def _is_enough(share: float, n_names: int) -> bool:
    # Whole-genome tables name up to two thirds of their rows after clones, not genes.
    return share >= 0.5 or share * n_names >= 10_000


def _ensembl_prefixes(ids: pd.Series) -> set[str]:
    """Return how the gene ids start of each organism that has over 2% of these ids."""
    found = ids[ids.str.match(r"ENS([A-Z]{3})?[GTP]\d{11}")]
    counts = found.str.replace(r"[GTP]\d{11}.*", "G", regex=True).value_counts()
    return set(counts.index[counts > 0.02 * len(ids)])


def _by_entrez(ids: pd.Series, n_ids: int) -> str:
    if _numbers(ids).empty:
        return ""
    for organism in BUILT_IN:
        entrez = gene_column(organism, "entrez")
        if _is_enough(is_among(ids, entrez).mean(), n_ids) and not are_row_numbers(ids, entrez):
            return organism
    return ""


def _fit(names: pd.Series, organism: str) -> bool:
    """Tell whether enough of the names are this organism's symbols or identifiers.

    Synonyms and symbols in another case are no evidence: other species' symbols look like them.
    """
    sample = _sample(names)
    known = sample.str.match(rf"{ORGANISMS[organism].ensembl}\d").to_numpy()
    for column in ("symbol",) if _numbers(sample).empty else ("symbol", "entrez"):
        known = known | is_among(sample, gene_column(organism, column))
    rest, n_known = sample[~known & sample.str.contains(_NO_SYMBOL)], known.sum()
    at_least, at_most = n_known / len(sample), (n_known + len(rest)) / len(sample)
    if _is_enough(at_most, len(names)) and not _is_enough(at_least, len(names)):
        routes = match_names(rest, built_in(organism).genes)["route"]
        n_known += (routes <= Route.IDENTIFIER).sum()
    return _is_enough(n_known / len(sample), len(names))


def _by_symbols(names: pd.Series) -> str:
    """Tell the organism by how its symbols are spelt, and then by those that it alone has.

    Pig, cow, dog, macaque and chicken genes are mostly named as human ones, and rat genes as mouse
    ones. Their *telling* symbols (SLA-1, RT1-Ba, LOC100624590) never were a human or mouse gene's.
    """
    if not _numbers(_sample(names)).empty:
        return ""
    usual = next((organism for organism in ("human", "mouse") if _fit(names, organism)), "")
    telling = read_shipped("genes/telling").to_pandas(use_threads=False)
    hits = telling["organism"][is_among(telling["symbol"], names)].value_counts(sort=False)
    if hits.empty or hits.max() < 2:
        return usual
    rival = str(hits.idxmax())
    if usual:
        # The rival's catalogue holds only genes with an orthologue, so its own files lack some too.
        theirs, ours = (is_among(names, gene_column(name, "symbol")) for name in (rival, usual))
        against = int(np.sum(ours & ~theirs))
    else:
        against = len(names)  # the frog's symbols are in small letters too, like the zebrafish's
    return rival if hits.max() >= against / 10 and _fit(names, rival) else usual


def _numbers(names: pd.Series) -> pd.Series:
    """Return the names that are numbers, or none unless most are."""
    numbers = names[names.str.fullmatch(r"\d{1,12}")]
    return numbers if len(numbers) > len(names) / 2 else numbers.iloc[:0]


def are_row_numbers(names: pd.Series, entrez: pd.Series) -> bool:
    """Tell numbers that are Entrez ids only by chance.

    They run without a gap, or the next numbers up match about as well.
    """
    numbers = _numbers(names)
    if numbers.empty:
        return False
    following = (numbers.astype("int64") + 1).astype("str")
    if len(numbers) > 2 and is_among(following, numbers).sum() == len(numbers) - 1:
        return True
    misses, by_chance = (np.sum(~is_among(ids, entrez)) for ids in (numbers, following))
    return bool(misses > 0.7 * by_chance)
