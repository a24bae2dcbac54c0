"""Reading an ontology from an OBO file."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import input_error
from reportgen.readers.annotation.matching import is_among
from reportgen.readers.annotation.ontology import Ontology, depths
from reportgen.readers.annotation.sources import incidence
from reportgen.readers.text.files import read_text
from reportgen.wording import count, listing

_SOURCES = {
    "biological_process": "GO:BP",
    "molecular_function": "GO:MF",
    "cellular_component": "GO:CC",
}
_WANTED = (
    r"^ *(\[|(id|name|namespace|alt_id|is_a|is_obsolete|replaced_by):|relationship: *part_of )"
)
_FIX = "Use go-basic.obo, as the Gene Ontology provides it."


def read_obo(path: Path) -> Ontology:
    """Read the `[Term]` stanzas, with their is_a and part_of links inside each namespace."""
    text = read_text(path)
    tags = _Tags(text)
    ids = tags.identifiers("id")
    ids = ids[~ids.index.duplicated()]
    if ids.empty:
        raise input_error(path.name, "", "It holds no [Term]: it is not an OBO file.", _FIX)
    flags = tags.identifiers("is_obsolete")
    is_obsolete = ids.index.isin(flags.index[flags == "true"])
    current = ids[~is_obsolete].drop_duplicates()
    names = tags.values("name").str.replace(r" +(! .*|\{[a-z_]+=.*\})$|\\(.)", r"\2", regex=True)
    sources = _first(tags.identifiers("namespace"), current).map(_SOURCES)
    terms = pd.DataFrame(
        {
            "source": sources.fillna(current.str.replace(r":.*", "", regex=True)).astype("str"),
            "term_id": current,
            "term_name": _first(names, current).fillna(current),
        }
    ).reset_index(drop=True)

    links = pd.concat([tags.identifiers("is_a"), tags.identifiers("relationship", skip="part_of")])
    known = pd.Index(current)
    child, parent = known.get_indexer(ids.reindex(links.index)), known.get_indexer(links)
    source_codes = terms["source"].factorize()[0]
    inside = (child >= 0) & (parent >= 0)
    _check_complete(path.name, links[(child >= 0) & (parent < 0) & ~is_among(links, ids)], current)
    inside[inside] = source_codes[child[inside]] == source_codes[parent[inside]]
    parents = incidence(child[inside], parent[inside], (len(terms), len(terms)))
    if (cyclic := depths(parents) < 0).any():
        examples = listing(terms["term_id"][cyclic], most=3)
        raise input_error(path.name, "", f"The ancestors of {examples} form a circle.", _FIX)

    version = re.search(
        r"(?m)^data-version: *(?:.*releases/)?([^/\n]*)", text[: text.find("[Term]")]
    )
    return Ontology(
        terms=terms,
        parents=parents,
        version=version[1].strip() if version else "",
        successors=_successors(tags, ids, set(current.tolist())),
        obsolete=frozenset(ids[is_obsolete].tolist()),
    )


class _Tags:
    """The lines of the `[Term]` stanzas, indexed by the number of their stanza."""

    def __init__(self, text: str) -> None:
        lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
        wanted = lines.filter(pc.match_substring_regex(lines, _WANTED))
        self.lines = pd.Series(pc.ascii_trim_whitespace(wanted), dtype="str")
        opens = self.lines.str.startswith("[").to_numpy()
        stanza = np.cumsum(opens)
        is_term = np.append(False, self.lines[opens].str.startswith("[Term]"))
        self.lines = self.lines.set_axis(stanza)[is_term[stanza]]

    def values(self, tag: str) -> pd.Series:
        return self.lines[self.lines.str.startswith(f"{tag}:")].str[len(tag) + 1 :].str.strip()

    def identifiers(self, tag: str, skip: str = "") -> pd.Series:
        """Return the first word of each value, after `skip`."""
        values = self.values(tag).str[len(skip) :].str.strip()
        return values.str.replace(r"[ \t!{].*", "", regex=True)


def _first(values: pd.Series, stanzas: pd.Series) -> pd.Series:
    return values[~values.index.duplicated()].reindex(stanzas.index)


def _check_complete(file: str, absent: pd.Series, current: pd.Series) -> None:
    """Refuse a GO file that names GO parents which it does not hold, as a cut one does."""
    absent = absent[absent.str.startswith("GO:")].drop_duplicates()
    if len(absent) > len(current) / 100:
        cause = (
            f"It lacks {count(len(absent), 'term')} that it names as parents, such as "
            f"{absent.iloc[0]}: it seems to be cut short."
        )
        raise input_error(file, "", cause, "Download it again.")


def _successors(tags: _Tags, ids: pd.Series, current: set[str]) -> dict[str, str]:
    """Follow `alt_id`, and `replaced_by` where it names one term, to a current term."""
    alternatives, replacements = tags.identifiers("alt_id"), tags.identifiers("replaced_by")
    replacements = replacements[~replacements.index.duplicated(keep=False)]
    old_ids = pd.concat([ids.reindex(replacements.index), alternatives])
    new_ids = pd.concat([replacements, ids.reindex(alternatives.index)])
    steps = dict(zip(old_ids.tolist(), new_ids.tolist(), strict=True))
    successors = {}
    for old, term in steps.items():
        seen = {old}
        while term not in current and term in steps and term not in seen:
            seen.add(term)
            term = steps[term]
        if term in current and old not in current:
            successors[old] = term
    return successors
