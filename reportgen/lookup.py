"""What the HTML page can say of any gene, term, sample, module or class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd
from scipy import sparse

from reportgen.arrays import Floats
from reportgen.document import Column

Kind = Literal["gene", "term", "sample", "module", "class"]

# The columns by which a row of any table tells what it is about.
KEY_COLUMNS: dict[Kind, list[str]] = {
    "gene": ["gene"],
    "term": ["source", "term_id"],
    "sample": ["sample"],
    "module": ["module"],
    "class": ["comparison", "direction", "class"],
}


@dataclass(frozen=True, eq=False)
class Facts:
    """A table, of which the page shows the rows about the thing that was asked for."""

    title: str
    about: Kind
    parts: Mapping[str, pd.DataFrame]  # by comparison, or one under ""
    columns: Sequence[Column]
    absent: str = ""  # what to say where there is no row


@dataclass(frozen=True)
class Group:
    name: str
    color: str
    size: int
    columns: list[int]  # of `Profiles.values`


@dataclass(frozen=True, eq=False)
class Profiles:
    """Each analysed gene's value in each sample; or, with `sds`, its mean in each group."""

    unit: str
    columns: Sequence[str]
    groupings: Mapping[str, Sequence[Group]]
    values: Floats  # genes x columns
    sds: Floats | None = None


@dataclass(frozen=True, eq=False)
class Inventory:
    """The bulk of the page's data, which is known before any section is written."""

    genes: pd.DataFrame  # gene, ids and synonyms (joined by "|"), name, status
    analysed: int  # so many of the first genes
    terms: pd.DataFrame  # source, term_id, term_name, url
    membership: sparse.csr_array  # terms x analysed genes
    profiles: Profiles | None = None


@dataclass(frozen=True, eq=False)
class Lookup:
    """What the sections add to the inventory."""

    named: Mapping[Kind, pd.DataFrame]  # samples, modules and classes: their keys, and `title`
    facts: Sequence[Facts]
