"""Readable names for gene sets that MSigDB spells in capitals and underscores."""

import re
from collections.abc import Mapping

_MSIGDB = re.compile(
    r"(?:HALLMARK|REACTOME|WP|KEGG(?:_MEDICUS)?|BIOCARTA|PID|GO(?:BP|MF|CC)?|HP)_([A-Z0-9_]+)"
)
# MSigDB drops the hyphen of "exercise-induced".
_JOINED = re.compile(r"(?<=[a-z]{4})(?<!cor)(?=(?:induced|mediated|related|associated)$)")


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
