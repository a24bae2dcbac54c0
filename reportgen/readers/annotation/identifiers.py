"""Telling which gene each row of a matrix is, and saying how that went."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from reportgen.annotation import Annotation
from reportgen.arrays import Bools, Ints
from reportgen.errors import input_error
from reportgen.readers.annotation.genes import catalogue
from reportgen.readers.annotation.matching import (
    SEVERAL_GENES,
    Route,
    clean_names,
    is_among,
    match_names,
)
from reportgen.readers.annotation.other_names import newer_symbols, other_columns, try_other_names
from reportgen.remarks import Remarks
from reportgen.wording import count, listing, percent, shorten

_OTHER_ORGANISM = (
    "For another organism, set `annotation.organism`, or run `reportgen fetch ORGANISM --out DIR` "
    "and name the folder as `annotation.directory`."
)
_KINDS = {
    Route.SYMBOL: "by symbol",
    Route.ENTREZ: "by Entrez id",
    Route.IDENTIFIER: "by another identifier",
    Route.OTHER_CASE: "by symbol in another case",
    Route.REPAIRED: "after repair",
    Route.SYNONYM: "by an old symbol, synonym or systematic name",
    Route.SHARED: "as one of several genes",
}


def identify(
    gene_ids: Sequence[str],
    names: Sequence[str],
    annotation: Annotation | None,
    *,
    file: str,
    others: pd.DataFrame | None = None,
) -> tuple[pd.DataFrame, Remarks]:
    """Return a gene table with one row for each row of the matrix.

    A row that stands for no gene of its own has an empty `gene`, and preparation drops it: a probe
    with no gene, or a probe for several genes whose preferred gene has a better row.

    A row whose name does not settle its gene is tried by its id, and by the `others`: any further
    columns that describe the same rows.
    """
    known = annotation.genes if annotation else catalogue()
    by_name = match_names(names, known)
    matches = try_other_names(
        by_name, other_columns(names, gene_ids, others) if annotation else [], known
    )
    matches["name"] = matches["name"].mask(matches["name"] == "", matches["by"])
    table = gene_table(gene_ids, matches, known)
    table["gene_id"] = table["gene_id"].mask(table["gene_id"] == "", matches["by"])
    distinct = matches[matches["name"] != ""].sort_values("row").drop_duplicates("name")
    if distinct.empty:
        cause = f"None of its rows ({examples(table['gene_id'])}) is linked to a gene."
        raise input_error(file, "", cause, "Check the first column, and `expression.probes`.")
    remarks = Remarks()
    if annotation:
        remarks = check_case(distinct, known, file) + _match_rate(distinct, annotation, file)

    # A synonym of a gene that the file also names outright is most often another gene's symbol.
    # Outside human, so is a symbol in another case.
    is_human = annotation is not None and annotation.organism == "human"
    loose = matches["route"].isin(
        [Route.SYNONYM] if is_human else [Route.SYNONYM, Route.OTHER_CASE]
    )
    direct = (matches["route"] < Route.SYNONYM) & ~loose
    doubtful = loose & matches["row"].isin(matches["row"][direct])
    table.loc[doubtful, "gene"] = matches["name"][doubtful]
    table.loc[doubtful, "annotation_row"] = -1
    shared = (matches["route"] == Route.SHARED) | matches["name"].str.contains(SEVERAL_GENES)
    shared &= ~direct
    redundant = shared & is_among(table["gene"], table["gene"][~shared])
    table.loc[redundant, ["gene", "annotation_row"]] = "", -1

    routes, given = matches["route"], matches["name"]
    rescued = (matches["by"] != "") & (matches["row"] != by_name["row"])
    if annotation:
        newer = newer_symbols(by_name, matches, annotation)
        table.loc[newer.index, "gene"] = newer
    # MARCH1 and MARC1 both become 1-Mar, so rows with one date need not be one gene.
    dates = given[routes == Route.DATE]
    dates = dates[dates.duplicated(keep=False)]
    numbers = (dates.groupby(dates).cumcount() + 1).astype("str")
    table.loc[dates.index, "gene"] = dates + " (" + numbers + ")"
    changed = (routes == Route.REPAIRED) | shared
    changes = given[changed] + " as " + table["gene"][changed]
    found_by = matches["by"][rescued] + " for " + table["gene"][rescued]
    notes = [
        f"{sentence.format(count(which.sum(), 'row'))} ({_first_few(shown[which])})."
        for which, shown, sentence in (
            (
                routes == Route.REPAIRED,
                changes,
                "Repaired {} that R or a spreadsheet had rewritten",
            ),
            (rescued, found_by, "Found the gene of {} by another of the row's identifiers"),
            (routes == Route.DATE, given, "Could not repair {} that a spreadsheet made a date"),
            (routes == Route.AMBIGUOUS, given, "Left unmatched {} whose name fits several genes"),
            (doubtful, given, "Left unmatched {} whose name is an alias of another row's gene"),
            (shared & ~redundant, changes, "Counted {} naming several genes for one gene each"),
            (redundant, given, "Dropped {} naming several genes, as the gene has a row of its own"),
        )
        if which.any()
    ]
    return table, remarks + Remarks(tuple(notes))


def gene_table(gene_ids: Sequence[str], matches: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """Name each match by its symbol; an unknown one by itself, or the first gene that it lists."""
    rows = matches["row"].to_numpy()
    genes = clean_names(matches["name"].str.replace(f"{SEVERAL_GENES}.*", "", regex=True))
    genes = genes.mask(rows >= 0, pd.Series(known["symbol"].array.take(rows, allow_fill=True)))
    ids = pd.Series(gene_ids, dtype="str").array
    return pd.DataFrame({"gene_id": ids, "gene": genes, "annotation_row": rows})


def split_shared(names: Sequence[str]) -> tuple[Ints, list[str]]:
    """Give each gene of `A /// B` a row: return the rows to copy, and the names of the copies."""
    parts = pd.Series(list(names), dtype="str").str.split(SEVERAL_GENES, regex=True).explode()
    return parts.index.to_numpy(), parts.tolist()


def find_genes(names: Sequence[str], genes: pd.DataFrame, annotation: Annotation | None) -> Ints:
    """Return the row of a gene table that each name means, or -1.

    A name may be the table's own `gene` or `gene_id`, a symbol in any case, an unambiguous synonym
    or any identifier that the annotation knows.
    """
    wanted = through_probes(clean_names(names), clean_names(genes["gene_id"]), genes["gene"])
    rows = _first_rows(genes["gene"], wanted)
    known = np.full(len(wanted), -1)
    if annotation:
        known = match_names(wanted, annotation.genes)["row"].to_numpy()
        rows = np.where(
            (rows < 0) & (known >= 0), _first_rows(genes["annotation_row"], known), rows
        )
    unknown = (rows < 0) & (known < 0)
    if unknown.any():
        own = catalogue(symbol=genes["gene"].drop_duplicates().sort_values())
        found = match_names(wanted[unknown], own)["row"].to_numpy()
        rows[unknown] = np.append(_first_rows(genes["gene"], own["symbol"]), -1)[found]
    return np.where(wanted == "", -1, rows)


def _first_rows(column: pd.Series, values: pd.Series | Ints) -> Ints:
    first = np.flatnonzero(~column.duplicated())
    return np.append(first, -1)[pd.Index(column.iloc[first]).get_indexer(values)]


def through_probes(names: pd.Series, probes: pd.Series, genes: pd.Series) -> pd.Series:
    """Replace the names that are among `probes` by those probes' `genes`."""
    if probes.empty:
        return names
    # A probe that was copied to several genes stands for the first, whatever the order of rows.
    pairs = pd.DataFrame({"probe": probes, "gene": genes})[genes != ""].sort_values("gene")
    rows = _first_rows(pairs["probe"], names)
    numeric = names.str.fullmatch(r"\d+").to_numpy()
    # Some arrays number their probes, and then many Entrez ids are probes by chance.
    if numeric.any() and is_among(names[numeric], probes).mean() < 0.95:
        rows[numeric] = -1
    rows[is_among(names, genes) & ~numeric] = -1
    return names.mask(rows >= 0, pairs["gene"].array.take(rows, allow_fill=True))


def examples(names: pd.Series) -> str:
    """Return a few names from all over a column, whatever its order."""
    distinct = names.drop_duplicates().sort_values()
    picked = distinct.iloc[len(distinct) // 8 :: len(distinct) // 4 + 1]
    return ", ".join(f'"{shorten(name, 30)}"' for name in picked) or "none"


def _first_few(names: pd.Series) -> str:
    distinct = names.drop_duplicates().sort_values().tolist()
    return listing((shorten(name, 45) for name in distinct), most=4)


def check_case(matches: pd.DataFrame, known: pd.DataFrame, file: str) -> Remarks:
    """Refuse rodent symbols that match human ones but for their case; warn of the like."""
    recased = matches[matches["route"] == Route.OTHER_CASE]
    exact = int((matches["route"] <= Route.IDENTIFIER).sum())
    if len(recased) < max(5, 2 * exact):
        return Remarks()
    theirs, ours = recased["name"], known["symbol"][recased["row"]]
    sides = f"It has {examples(theirs)}; the annotation has {examples(ours)}."
    if theirs.str.match(r"[A-Z][^A-Z]*[a-z]").mean() > 0.5 and ours.str.isupper().mean() > 0.5:
        cause = (
            f"Only {exact:,} of its {count(len(matches), 'name')} ({percent(exact / len(matches))})"
            " match as written: they are spelt as mouse or rat symbols, and the annotation's as "
            f"human ones. {sides}"
        )
        fix = f"{_OTHER_ORGANISM} If they are the same genes, write them in capitals."
        raise input_error(file, "", cause, fix)
    return Remarks(
        cautions=(
            f"The symbols in {file} match the annotation only if case is ignored, so they may be "
            f"another organism's. {sides}",
        )
    )


def _match_rate(distinct: pd.DataFrame, annotation: Annotation, file: str) -> Remarks:
    found = distinct[distinct["row"] >= 0]
    share = len(found) / len(distinct)
    annotated: Bools = np.zeros(len(annotation.genes), bool)
    annotated[annotation.membership.indices] = True
    coverage = annotated[found["row"].unique()].sum() / annotated.sum()
    rate = f"{len(found):,} of its {count(len(distinct), 'gene name')} ({percent(share)})"
    unknown = distinct["name"][distinct["route"] == Route.UNKNOWN]
    # Where gene sets are all that is known of the genes, most genes are in none.
    is_whole = not annotation.gene_sets_only or (annotation.genes["entrez"] != "").any()
    outright = (found["route"] < Route.SYNONYM).sum() / len(distinct)
    if is_whole and outright < 0.2 and share < 0.5 and coverage < 0.2:
        cause = (
            f"Only {rate} are in the annotation. It has {examples(unknown)}; the annotation has "
            f"{examples(annotation.genes['symbol'][annotated])}."
        )
        fix = (
            "If the rows are probes or transcripts, name a table of their genes as "
            f"`expression.probes`. {_OTHER_ORGANISM}"
        )
        raise input_error(file, "", cause, fix)

    is_ensembl = (found["route"] == Route.IDENTIFIER) & found["name"].str.match(r"ENS[A-Z]*\d")
    kinds = found["route"].map(_KINDS).mask(is_ensembl, "by Ensembl id")
    ways = listing(f"{n:,} {kind}" for kind, n in kinds.value_counts().items())
    note = f"{file}: {rate} are in the annotation" + (f": {ways}." if ways else ".")
    if len(unknown):
        note += f" The others, such as {examples(unknown)}, belong to no pathway."
    is_low = is_whole and share < 0.5 and coverage < 0.5
    remarks = Remarks(cautions=(note,)) if is_low else Remarks((note,))
    if annotation.orthology:
        rows = distinct["row"][(distinct["row"] < 0) | ~distinct["row"].duplicated()].to_numpy()
        remarks += Remarks((annotation.orthology.sentence(rows, f"in {file}"),))
    return remarks
