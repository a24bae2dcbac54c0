"""Readable names and lasting links for gene sets."""

import re
from collections.abc import Mapping

import pandas as pd

_MSIGDB = re.compile(
    r"(?:HALLMARK|REACTOME|WP|KEGG(?:_MEDICUS)?|BIOCARTA|PID|GO(?:BP|MF|CC)?|HP)_([A-Z0-9_]+)"
)
# MSigDB drops the hyphen of "exercise-induced".
_JOINED = re.compile(r"(?<=[a-z]{4})(?<!cor)(?=(?:induced|mediated|related|associated)$)")
_PAGES = {
    r"GO:\d+": "https://amigo.geneontology.org/amigo/term/",
    r"R-[A-Z]{3}-\d+": "https://reactome.org/content/detail/",
    r"WP\d+": "https://www.wikipathways.org/instance/",
}


def term_page(ids: pd.Series) -> pd.Series:
    """Return the address of each accession of GO, Reactome or WikiPathways; "" for other ids."""
    urls = pd.Series("", ids.index, dtype="str")
    for pattern, page in _PAGES.items():
        if (fits := ids.str.fullmatch(pattern)).all():
            return page + ids
        urls = urls.mask(fits, page + ids)
    return urls


def readable_name(name: str, spellings: Mapping[str, str]) -> str:
    """Turn `HALLMARK_TNFA_SIGNALING_VIA_NFKB` into "TNFA signaling via NFKB".

    `spellings` gives the usual form of a word from its capitals. Names in any other style are
    returned as they are.
    """
    found = _MSIGDB.fullmatch(name)
    if not found:
        return name
    words = [spellings.get(word) or default_spelling(word) for word in found[1].split("_") if word]
    if words and words[0].islower():
        words[0] = words[0].capitalize()
    return " ".join(words) or name


def default_spelling(word: str) -> str:
    """Keep the capitals of a word that could be a gene symbol or an acronym."""
    return _JOINED.sub("-", word.lower()) if word.isalpha() and len(word) > 6 else word


def spelling_key(word: str) -> str:
    """Return a word as MSigDB would write it."""
    return re.sub(r"\W", "", word).upper()
