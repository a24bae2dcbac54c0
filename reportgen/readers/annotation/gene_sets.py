"""Reading gene sets: GMT, GMX, NCBI2Reactome, or a table of gene and term."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.arrays import Bools
from reportgen.errors import input_error
from reportgen.readers.annotation.builtin import word_spellings
from reportgen.readers.annotation.term_names import readable_name, term_page
from reportgen.readers.text.files import read_start
from reportgen.readers.text.table import Row, TextTable, name_key, read_rows, read_table, tidy
from reportgen.remarks import Remarks
from reportgen.wording import count, listing

Recogniser = Callable[[pd.Series], Bools]
"""Tells which names are genes of the study or its organism."""

_ACCESSION = r"[A-Za-z]+:[\w-]*\d+|R-[A-Z]{3}-\d+|WP\d+|(?:path:)?(?:[a-z]{2,4})?\d{5}"
_GENE_HEADING = (
    r"(human|mouse|hgnc|ncbi|official)?(gene|symbol|entrez|ensembl|probe|orf|locus|uniprot|member)"
    r"(gene|symbol|name|id|identifier|set(?<=probeset))*s?|targets?"
)
_TERM_HEADING = (
    r"(go|kegg)?(term|pathway|geneset|set|gs|go|kegg|category|signature|module|class|ont)"
    r"(id|accession|name)?s?"
)
_NAME_HEADING = f"({_TERM_HEADING})?(name|description|title|label)|(go)?term|pathway"


@dataclass(frozen=True, eq=False)
class GeneSets:
    """Sets as a file gives them."""

    terms: pd.DataFrame  # default index; term_id, term_name, url
    members: pd.DataFrame  # term (a row of `terms`), gene (a name)
    remarks: Remarks = Remarks()


def read_gene_sets(path: Path, recognise: Recogniser) -> GeneSets:
    """Read a file of any of the formats. A name that does not say GMT or GMX is no obstacle."""
    suffixes = [suffix.lower() for suffix in path.suffixes]
    if ".gmx" in suffixes:
        return _from_rows(_transposed(read_rows(path)), path.name, "column")
    if re.match(rb"[^\t\n]+\tR-[A-Z]{3}-\d+\thttp", read_start(path)):
        return _read_reactome(path, recognise)
    if ".gmt" in suffixes or _has_a_set_in_each_row(path, recognise):
        return _from_rows(read_rows(path), path.name, "line")
    return read_gene_terms(path, recognise)


def _has_a_set_in_each_row(path: Path, recognise: Recogniser) -> bool:
    """A GMT has different genes side by side, in rows that each start with a name of their own."""
    rows = [cells for _, cells in read_rows(path)[:200]]
    names = pd.Series([cells[0] for cells in rows], dtype="str")
    members = _without_weights([cell for cells in rows for cell in cells[2:]])
    return (
        len(members) >= 2 * len(rows) > 0
        and names.nunique() > 0.9 * len(rows)
        and not any(re.fullmatch(_GENE_HEADING, name_key(cell)) for cell in rows[0])
        and recognise(members).sum() > 2 * recognise(names).sum()
    )


def _without_weights(genes: list[str]) -> pd.Series:
    """Drop the weights that Enrichr's libraries give, as in "TP53,1.0"."""
    return pd.Series(genes, dtype="str").str.replace(r",\d\.\d+$", "", regex=True)


def _transposed(rows: list[Row]) -> list[Row]:
    if len(rows) > 1 and rows[1][0] > rows[0][0] + 1:  # the row of descriptions is empty
        rows = [rows[0], (0, []), *rows[1:]]
    columns = [
        [cells[i] if i < len(cells) else "" for _, cells in rows]
        for i in range(max((len(cells) for _, cells in rows), default=0))
    ]
    return [(i, cells) for i, cells in enumerate(columns, start=1) if any(cells)]


def _from_rows(rows: list[Row], file: str, unit: str) -> GeneSets:
    """Read sets given as a name, a description and then genes."""
    sets: dict[str, tuple[int, str, list[str]]] = {}
    empty = []
    for number, (name, *rest) in rows:
        description, genes = "".join(rest[:1]), sorted(set(rest[1:]) - {""})
        if not genes:
            empty.append(name)
            continue
        if re.fullmatch(r"R-[A-Z]{3}-\d+", description):  # Reactome's own GMT
            name, description = description, name
        elif found := re.fullmatch(r"(.+)%WikiPathways_\d+%(WP\d+)%.*", name):  # and WikiPathways'
            description, name = found.groups()
        if not name:
            raise input_error(file, f"{unit} {number}", "This set has no name.", "Give it one.")
        earlier, _, same = sets.setdefault(name, (number, description, genes))
        if same != genes:
            cause = f'"{name}" is also the name of another set, in {unit} {earlier}.'
            raise input_error(file, f"{unit} {number}", cause, "Give each set its own name.")
    if not sets:
        fix = f"Each {unit} needs a name, a description and then genes, with tabs between cells."
        raise input_error(file, "", "It holds no set with genes.", fix)
    ids = pd.Series(tidy(pa.array(list(sets))), dtype="str")
    descriptions = pd.Series([description for _, description, _ in sets.values()], dtype="str")
    is_link = descriptions.str.fullmatch(r"https?://\S+")
    # A description is often a remark or a placeholder, so it names only a set that needs a name.
    is_name = ids.str.fullmatch(_ACCESSION) & ~is_link & ~descriptions.duplicated(keep=False)
    is_name &= descriptions.str.len() > 2
    sizes = [len(genes) for _, _, genes in sets.values()]
    genes = _without_weights([gene for _, _, genes in sets.values() for gene in genes])
    note = f"{file}: left out {count(len(empty), unit)} with no genes ({listing(empty, most=3)})."
    return GeneSets(
        _terms(ids, descriptions.where(is_name, ""), descriptions.where(is_link, "")),
        pd.DataFrame({"term": np.repeat(np.arange(len(sets)), sizes), "gene": genes}),
        Remarks((note,) if empty else ()),
    )


def _terms(ids: pd.Series, names: pd.Series, urls: pd.Series | str = "") -> pd.DataFrame:
    spellings = word_spellings()
    names = names.mask(names == "", ids).map(lambda name: readable_name(name, spellings))
    terms = pd.DataFrame({"term_id": ids, "term_name": names, "url": urls}, dtype="str")
    pages = term_page(ids)
    return terms.assign(url=pages.mask(pages == "", terms["url"]))


def _from_pairs(pairs: pd.DataFrame, remarks: Remarks) -> GeneSets:
    """Gather rows of `gene`, `term` and `name` into sets."""
    codes, ids = pairs["term"].factorize(sort=True)
    names = pairs[["term", "name"]].drop_duplicates().groupby("term")["name"].max()
    terms = _terms(pd.Series(ids), names.reindex(ids).reset_index(drop=True))
    return GeneSets(terms, pd.DataFrame({"term": codes, "gene": pairs["gene"].array}), remarks)


def read_reactome_rows(path: Path) -> pd.DataFrame:
    """Return the gene, term, name and species of each row of NCBI2Reactome."""
    table = read_table(path, header=False, separator="\t", quoted=False)
    if (short := table.widths < 6).any():
        cause = "This row lacks some of Reactome's six cells."
        raise input_error(path.name, table.place(int(short.argmax())), cause, "Download it again.")
    columns = {"gene": 0, "term": 1, "name": 3, "species": 5}
    return pd.DataFrame({name: table.text(column) for name, column in columns.items()})


def _read_reactome(path: Path, recognise: Recogniser) -> GeneSets:
    """Read the pathways of the species that has most of the known genes."""
    pairs = read_reactome_rows(path)
    genes = pairs[["gene", "species"]].drop_duplicates()
    hits = genes["species"][recognise(genes["gene"])].value_counts().sort_index()
    species = hits.idxmax() if len(hits) else pairs["species"].min()
    note = f"{path.name}: the pathways of {species} are used."
    return _from_pairs(pairs[pairs["species"] == species], Remarks((note,)))


def read_gene_terms(path: Path, recognise: Recogniser) -> GeneSets:
    """Read a table of gene, term and perhaps the term's name, in any order, headed or not."""
    table = read_table(path, header=False)
    top = _header_row(table)
    headings = [""] * len(table.columns)
    if top is not None:
        headings = [name_key(table.text(i)[top]) for i in range(len(headings))]
        table = table.take(np.arange(top + 1, len(table)))
        if not headings[-1] and table.text(len(headings) - 1).ne("").all() and len(headings) > 2:
            headings = ["", *headings[:-1]]  # R names no column of row names
    cells = {i: table.text(i) for i in range(len(headings))}
    cells = {i: column for i, column in cells.items() if _may_hold_names(column, headings[i])}
    if len(cells) < 2:
        fix = "Give a column of genes and a column of terms, or a GMT file named *.gmt."
        raise input_error(path.name, "", "It does not have two columns of names.", fix)

    def headed(pattern: str) -> list[int]:
        return [i for i in cells if re.fullmatch(pattern, headings[i])]

    def known_genes(column: int) -> int:
        return int(recognise(_split(cells[column].drop_duplicates(), r"[,;/| ]+")).sum())

    gene = max(headed(_GENE_HEADING) or cells, key=known_genes)
    genes = cells.pop(gene)
    accessions = [i for i in cells if cells[i].str.match(_ACCESSION).mean() > 0.5]
    candidates = [i for i in headed(_TERM_HEADING) if i in accessions] or headed(_TERM_HEADING)
    term = (candidates or accessions or list(cells))[0]
    terms = cells.pop(term)
    named = [i for i in headed(_NAME_HEADING) if not re.fullmatch(_GENE_HEADING, headings[i])]
    if top is None:
        named = [i for i in cells if _names_each(terms, cells[i])]
    names = cells[named[0]] if named else ""
    pairs = pd.DataFrame({"gene": genes, "term": terms, "name": names})
    blank = pairs[["gene", "term"]].isin(["", "NA", "-"]).any(axis=1)
    if blank.all():
        raise input_error(path.name, "", "No row has both a gene and a term.", "Fill in both.")
    note = f"{path.name}: left out {count(blank.sum(), 'row')} without a gene or a term."
    return _from_pairs(_one_pair_a_row(pairs[~blank]), Remarks((note,) * bool(blank.any())))


def _header_row(table: TextTable) -> int | None:
    """Return the row, below any title, that has the heading of genes or of terms."""
    top = table.take(np.arange(min(len(table), 10)))
    rows = zip(*(top.text(i).map(name_key) for i in range(len(top.columns))), strict=True)
    pattern = f"{_GENE_HEADING}|{_TERM_HEADING}"
    scores = Counter(
        {i: sum(bool(re.fullmatch(pattern, c)) for c in row) for i, row in enumerate(rows)}
    )
    row, score = scores.most_common(1)[0]
    # A heading is not a value of its own column, as a set called "Signature" would be.
    repeats = list(scores.values()).count(score) > 1
    return row if score and not repeats else None


def _may_hold_names(column: pd.Series, heading: str) -> bool:
    """Rule out an empty column, and one that numbers the rows."""
    numbers = pd.Series(np.arange(len(column) + 1)).astype("str")
    counts = any(column.equals(numbers[i : i + len(column)].reset_index(drop=True)) for i in (0, 1))
    return bool(column.ne("").any()) and not (counts and not heading)


def _names_each(terms: pd.Series, names: pd.Series) -> bool:
    """Tell whether `names` holds one text for each term, and about as many as there are terms."""
    pairs = pd.DataFrame({"term": terms, "name": names})[names != ""].drop_duplicates()
    return (
        pairs["term"].is_unique
        and pairs["name"].nunique() > 0.9 * len(pairs)
        and pairs["name"].str.contains(r"[^\d.eE+-]").mean() > 0.5
    )


def _split(cells: pd.Series, separators: str) -> pd.Series:
    if not cells.str.contains(separators).any():
        return cells
    return cells.str.split(separators, regex=True).explode().astype("str")


def _one_pair_a_row(pairs: pd.DataFrame) -> pd.DataFrame:
    """Unfold tables that list all GO terms of a gene, or all genes of a term, in one cell."""
    several = pairs["term"].str.fullmatch(r"GO:\d+([,;| ]+GO:\d+)+[,;| ]*")
    terms = pd.concat(
        [pairs["term"][~several], pairs["term"][several].str.findall(r"GO:\d+").explode()]
    )
    pairs = pairs.assign(name=pairs["name"].mask(several, "")).drop(columns="term")
    pairs = pairs.join(terms.astype("str"))
    if pairs["term"].is_unique:
        pairs = pairs.reset_index(drop=True)
        pairs = pairs.drop(columns="gene").join(_split(pairs["gene"], r"[,;/| ]+"))
    return pairs
