"""Reading gene lists made elsewhere, and their background."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.annotation import Annotation
from reportgen.arrays import Bools, Ints
from reportgen.errors import SPEC, Faults, InputError, input_error
from reportgen.gene_lists import GeneLists, distinct_genes
from reportgen.readers.annotation.genes import catalogue
from reportgen.readers.annotation.identifiers import (
    check_case,
    examples,
    find_genes,
    gene_table,
    split_shared,
)
from reportgen.readers.annotation.matching import Route, match_names
from reportgen.readers.results import open_results, read_results
from reportgen.readers.results_table import (
    is_results_table,
    numbers_in,
    read_changes,
    read_statistics,
    roles_of,
)
from reportgen.readers.text.table import Row, TextTable, name_key, read_rows, read_table
from reportgen.remarks import Remarks
from reportgen.spec.comparison import ComparisonOptions
from reportgen.study import Study
from reportgen.wording import count, listing, percent, quoted

_HEADING = (
    r"(gene|probe|set|ensembl|entrez|hgnc|mgi|ncbi|hugo|official|external|stable|symbol|name|"
    r"identifier|id|orf|feature|list|up|down|regulated|background|universe|ref)+s?|x|v1"
)
_TITLE_ROWS = 10
_MANY_LOST = 0.25  # of a list
_OTHER_SIGN = 0.1  # the share of negative or of positive values that makes a column signed
_NEARLY_ALL = 0.9  # of a background


def read_gene_lists(
    options: ComparisonOptions,
    study: Study | None,
    annotation: Annotation | None,
    *,
    each: bool = False,
) -> GeneLists:
    """Read a comparison's results or lists, keeping each gene once, at its first place.

    An entry that names several genes counts for one of them, or for all if `each`.
    A table with both raised and lowered genes gives each list its own, whichever it is given as.
    """
    remarks, faults = Remarks(), Faults()
    if options.results:
        return read_results(open_results(options.results), options, study, annotation)
    files = {"up": options.up, "down": options.down, "background": options.background}
    signed = {path: _signed_table(path) for path in (options.up, options.down) if path}
    (only, table), *more = signed.items()
    if table and not more:
        files |= {"up": only, "down": only}
        note = f"{only.name} holds raised and lowered genes, and gives both lists."
        remarks = Remarks((note,))
        is_results = is_results_table(table.names) and not options.background
        if is_results and (opened := open_results(only)).is_whole:
            given = read_results(opened, options, study, annotation)
            return replace(given, remarks=remarks + given.remarks)
    if study is None:
        cause = f"The lists of {quoted(options.name)} need a matrix."
        raise input_error(SPEC, "expression", cause, "Give one, or a whole table as `results`.")
    read: dict[str, pd.DataFrame] = {}
    for key, path in files.items():
        if path:
            with faults.gather():
                table = signed.get(path) if key != "background" else None
                rows = (
                    _side_of(table, key, options.fdr) if table else _below_heading(read_rows(path))
                )
                entries = _entries(rows, path.name, study, annotation, in_columns=bool(table))
                read[key], said = _read_genes(entries, path.name, study, annotation, each)
                remarks += said
    faults.raise_any()

    universe = read.pop("background", study.genes)
    if options.background and universe.empty:
        fix = "List all the genes that were measured."
        raise input_error(options.background.name, "", "It lists no genes.", fix)
    universe = distinct_genes(universe)
    origin = options.background.name if options.background else "the matrix"
    lists = {"up": np.zeros(0, int), "down": np.zeros(0, int)}
    for key, path in files.items():
        if path and key in read:
            with faults.gather():
                lists[key], said = _within(read[key], universe, path.name, origin)
                remarks += said
    faults.raise_any()

    both = np.intersect1d(lists["up"], lists["down"])
    up, down = (rows[~np.isin(rows, both)] for rows in lists.values())
    if len(both):
        genes = listing(universe["gene"][both], most=5)
        note = f'"{options.name}": left out {count(len(both), "gene")} in both lists ({genes}).'
        many = len(both) > _MANY_LOST * min(map(len, lists.values()))
        remarks += Remarks(cautions=(note,)) if many else Remarks((note,))
    _check_coverage(options, len(up) + len(down), len(both), len(universe))
    background_file = origin if options.background else ""
    return GeneLists(options.name, universe, up, down, background_file, remarks)


def _check_coverage(options: ComparisonOptions, listed: int, in_both: int, universe: int) -> None:
    names = listing(path.name for path in (options.up, options.down) if path)
    if in_both and not listed:
        raise input_error(names, "", "They hold the same genes.", "Name two different lists.")
    share = f"{listed:,} of the {count(universe, 'gene')}"
    if options.background and listed > _NEARLY_ALL * universe:
        cause = f"{share} in it are listed in {names}, which leaves nothing to compare them with."
        fix = "The background is all the genes that were measured, listed or not."
        raise input_error(options.background.name, "", cause, fix)
    if not options.background and listed > universe / 2:
        cause = f"{share} in the matrix are listed, so the matrix cannot serve as the background."
        fix = "Name a file of all the genes that were measured as the comparison's `background`."
        raise input_error(names, "", cause, fix)


def _within(
    listed: pd.DataFrame, universe: pd.DataFrame, file: str, origin: str
) -> tuple[Ints, Remarks]:
    """Return the rows of the universe that a list holds, in the list's order."""
    if listed.empty:
        return np.zeros(0, int), Remarks(cautions=(f"{file} lists no genes.",))
    distinct = listed.drop_duplicates("gene")
    rows = pd.Index(universe["gene"]).get_indexer(distinct["gene"])
    absent = distinct["gene_id"][rows < 0]
    share = len(absent) / len(distinct)
    if share > 0.9:
        cause = (
            f"Only {np.sum(rows >= 0):,} of its {count(len(distinct), 'gene')} "
            f"({percent(1 - share)}) are in {origin}. It has {examples(absent)}; {origin} has "
            f"{examples(universe['gene'])}."
        )
        fix = "Use the same organism and kind of identifier in both, or set `background`."
        raise input_error(file, "", cause, fix)
    note = f"{file} lists {count(len(distinct), 'gene')}"
    if repeats := len(listed) - len(distinct):
        note += f", after merging {count(repeats, 'repeat')}"
    if len(absent):
        note += (
            f"; left out {len(absent):,} ({percent(share)}) not found in {origin} "
            f"({listing(absent, most=5)})"
        )
    said = Remarks(cautions=(f"{note}.",)) if share > _MANY_LOST else Remarks((f"{note}.",))
    return rows[rows >= 0], said


def _signed_table(path: Path) -> TextTable | None:
    """Return a file as a table if it has fold changes of both signs.

    Signed numbers under any other heading may or may not be changes, and are refused.
    """
    rows = read_rows(path)
    if len(rows) < 3 or len(rows[-1][1]) < 2:
        return None
    try:
        table = read_table(path)
    except InputError:  # names wrapped over lines of any length
        return None
    roles = roles_of(table.names)
    if {"log2", "ratio"} & set(roles):
        change = read_changes(table)
        return table if (change < 0).any() and (change > 0).any() else None
    for column, role in enumerate(roles):
        values = numbers_in(table, column)
        rarer = min(np.mean(values < 0), np.mean(values > 0))
        if role in ("", "signed") and rarer >= _OTHER_SIGN:
            cause = f"Column {column + 1} has both signs, so it may list raised and lowered genes."
            fix = 'If it holds their changes, head it "log2FoldChange"; if not, take it out.'
            raise input_error(path.name, "", cause, fix)
    return None


def _side_of(table: TextTable, side: str, fdr: float) -> list[Row]:
    """Return the rows of a signed table that lie on one side and, if it tells, are significant."""
    statistics = read_statistics(table)
    wanted = statistics["log2_fold_change"] * (1 if side == "up" else -1) > 0
    if is_results_table(table.names):
        wanted &= statistics["adjusted_p_value"] <= fdr
    cells = np.column_stack([table.text(column) for column in table.columns])
    return [(table.lines[row], [*cells[row]]) for row in np.flatnonzero(wanted)]


def _read_genes(
    entries: list[str], file: str, study: Study, annotation: Annotation | None, each: bool
) -> tuple[pd.DataFrame, Remarks]:
    """Return a gene table with a row for each entry, named as the matrix names that gene."""
    if each:
        entries = split_shared(entries)[1]
    known = annotation.genes if annotation else catalogue()
    matches = match_names(entries, known)
    remarks = check_case(matches, known, file)
    table = gene_table(entries, matches, known)
    rows = find_genes(entries, study.genes, annotation)
    for column in ("gene", "annotation_row"):
        table.loc[rows >= 0, column] = study.genes[column].array[rows[rows >= 0]]
    if shared := int((matches["route"] == Route.SHARED).sum()):
        note = f"{file}: {count(shared, 'entry', 'entries')} naming several genes"
        remarks += Remarks((f"{note} counted for one gene each.",))
    return table[table["gene"] != ""], remarks


def _entries(
    rows: list[Row], file: str, study: Study, annotation: Annotation | None, *, in_columns: bool
) -> list[str]:
    """Return the names in a file: one to a line, all on one line, or one column of a table."""

    def recognise(names: list[str]) -> Bools:
        found = find_genes(names, study.genes, annotation) >= 0
        return found | (match_names(names, annotation.genes)["row"] >= 0) if annotation else found

    width = max((len(cells) for _, cells in rows), default=0)
    if (len(rows) == 1 and not in_columns) or width <= 1:
        # A comma inside a word belongs to it, as in the yeast gene ARG5,6.
        names = (name for _, cells in rows for cell in cells for name in re.split(", +|,$", cell))
        return [name for name in names if name not in ("", "NA")]
    columns = [[cells[i] if i < len(cells) else "" for _, cells in rows] for i in range(width)]
    columns = [[cell if cell != "NA" else "" for cell in column] for column in columns]
    best, *rivals = _gene_columns(columns, recognise)
    for rival in rivals:
        first, second = (find_genes(columns[i], study.genes, annotation) for i in (best, rival))
        both = (first >= 0) & (second >= 0)
        # Two kinds of identifier for the same genes are fine; two lists side by side are not.
        if both.any() and np.mean(first[both] != second[both]) > 0.5:
            numbers = listing(sorted([best + 1, rival + 1]))
            fix = "Keep one list in a file, with one gene on each line."
            raise input_error(file, "", f"Columns {numbers} both name genes, and differ.", fix)
    return [cell for cell in columns[best] if cell]


def _below_heading(rows: list[Row]) -> list[Row]:
    """Pass over a header, and any title above it."""
    for at, (_, cells) in enumerate(rows[:_TITLE_ROWS]):
        is_short = at == 0 and len(rows) > 2 and {len(c) for _, c in rows[1:]} == {len(cells) + 1}
        if is_short or any(re.fullmatch(_HEADING, name_key(cell)) for cell in cells[:2]):
            return rows[at + 1 :]
    return rows


def _gene_columns(columns: list[list[str]], recognise: Callable[[list[str]], Bools]) -> list[int]:
    """Return the columns that name genes, the fullest first; the first column if none does.

    Ranks and counts match Entrez ids by chance, so numbers are taken only where no words are genes.
    """
    words, numbers = {}, {}
    for i, column in enumerate(columns):
        cells = [cell for cell in dict.fromkeys(column) if cell]
        values = pd.to_numeric(pd.Series(cells, dtype="str"), errors="coerce").dropna()
        known = int(recognise(cells).sum())
        if len(values) <= len(cells) / 2:
            if known > len(cells) / 4:
                words[i] = known
        elif values.max() > len(column) + _TITLE_ROWS and known > len(cells) / 2:
            numbers[i] = known
    scores = words or numbers or {0: 0}
    fullest = [i for i in scores if scores[i] >= 0.9 * max(scores.values())]
    return fullest + [i for i in words if i not in fullest]
