"""An ontology, and the passing of genes up from its terms to their ancestors."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.annotation import Release
from reportgen.arrays import Bools, Ints
from reportgen.errors import SPEC, did_you_mean, input_error
from reportgen.readers.annotation.sources import incidence
from reportgen.readers.annotation.term_names import term_page
from reportgen.remarks import Remarks
from reportgen.spec.annotation import Propagation
from reportgen.wording import count, listing

CC_BY = "CC BY 4.0"
GO_SOURCES = ("GO:BP", "GO:CC", "GO:MF")
EVIDENCE_CODES = (
    *("EXP", "IDA", "IPI", "IMP", "IGI", "IEP", "HTP", "HDA", "HMP", "HGI", "HEP"),
    *("IBA", "IBD", "IKR", "IRD", "ISS", "ISO", "ISA", "ISM", "IGC", "RCA"),
    *("TAS", "NAS", "IC", "ND", "IEA"),
)
MAX_PATHS = 50_000_000  # from annotated terms up to their ancestors; GO has under a million
_LEVELS = {"ancestors": MAX_PATHS, "parents": 1, "direct": 0}
_PROPAGATION = {
    "ancestors": "A gene of a Gene Ontology term also counts for the broader terms above it.",
    "parents": "A GO term's genes also count for its parents, but for no higher term.",
    "direct": "GO terms hold only the genes that are annotated to them directly.",
}


@dataclass(frozen=True, eq=False)
class Ontology:
    """The current terms, and what became of older ones."""

    terms: pd.DataFrame  # default index; source, term_id, term_name, and depth if it is known
    parents: sparse.csr_array  # child x parent, bool; is_a and part_of, with no cycle
    version: str = ""
    successors: dict[str, str] = field(default_factory=dict)  # old id -> current id
    obsolete: frozenset[str] = frozenset()


def go_release(version: str, doi: str = "") -> Release:
    """Credit GO as its citation policy asks: the release, its DOI and the Consortium's papers."""
    papers = "© The Gene Ontology Consortium; Ashburner et al. 2000; Gene Ontology Consortium 2023"
    return Release("Gene Ontology", version, CC_BY, f"doi:{doi}; {papers}" if doi else papers)


def depths(parents: sparse.csr_array) -> Ints:
    """Return each term's longest path to a root; -1 in or under a cycle."""
    children = parents.T.tocsr()
    waiting = np.diff(parents.indptr)
    depth = np.full(len(waiting), -1)
    level, ready = 0, np.flatnonzero(waiting == 0)
    while len(ready):
        depth[ready] = level
        reached, times = np.unique(children[ready].indices, return_counts=True)
        waiting[reached] -= times
        level, ready = level + 1, reached[waiting[reached] == 0]
    return depth


def propagate(
    ontology: Ontology, direct: sparse.csr_array, mode: Propagation
) -> tuple[pd.DataFrame, sparse.csr_array, Remarks]:
    """Return the terms that hold a gene, and their genes, given the `direct` terms x genes."""
    annotated = np.flatnonzero(np.diff(direct.indptr))
    # Annotated terms x the terms that their genes count for; each step goes one level up.
    steps = [sparse.eye_array(len(ontology.terms), dtype=bool, format="csr")[annotated]]
    n_paths = 0
    while steps[-1].nnz and len(steps) <= _LEVELS[mode]:
        steps.append(steps[-1] @ ontology.parents)
        if (n_paths := n_paths + steps[-1].nnz) > MAX_PATHS:
            cause = f"Its terms have more than {MAX_PATHS:,} paths to ancestors, the limit."
            raise input_error(SPEC, "annotation.ontology", cause, 'Set `propagation = "parents"`.')
    starts, reached = np.concatenate([step.tocoo().coords for step in steps], axis=1)
    below = incidence(reached, starts, (len(ontology.terms), len(annotated)))
    used = np.flatnonzero(np.diff(below.indptr))
    terms = ontology.terms.iloc[used].reset_index(drop=True)
    terms["url"] = term_page(terms["term_id"])
    if "depth" not in terms:
        terms["depth"] = depths(ontology.parents)[used]
    return terms, below[used] @ direct[annotated], Remarks(notes=(_PROPAGATION[mode],))


def allowed_evidence(evidence: pd.Series, excluded: tuple[str, ...]) -> tuple[Bools, Remarks]:
    """Return which annotations have none of the excluded evidence codes."""
    if not excluded:
        return np.ones(len(evidence), bool), Remarks()
    codes = [code.upper() for code in excluded]
    for code in codes:
        if code not in EVIDENCE_CODES and not (evidence == code).any():
            fix = did_you_mean(
                code, EVIDENCE_CODES, f"The codes are {listing(EVIDENCE_CODES, 30)}."
            )
            cause = f'"{code}" is not a GO evidence code.'
            raise input_error(SPEC, "annotation.exclude_evidence", cause, fix)
    allowed = ~evidence.isin(codes).to_numpy()
    left_out = count(int((~allowed).sum()), "GO annotation")
    note = f"Left out for the evidence code {listing(codes, 30, 'or')}: {left_out}."
    return allowed, Remarks(notes=(note,))
