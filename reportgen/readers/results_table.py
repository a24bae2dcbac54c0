"""Recognising the statistics in a table of results from DESeq2, edgeR, limma and the like."""

import re
from collections.abc import Sequence
from functools import cache, partial

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.arrays import Floats
from reportgen.errors import input_error
from reportgen.levels import fold
from reportgen.readers.text.numbers import (
    AmbiguousNumberError,
    Notation,
    find_notation,
    parse_cells,
)
from reportgen.readers.text.table import TextTable, name_key
from reportgen.stats.corrections import adjust_log
from reportgen.wording import listing, quoted

# By the letters and digits of a heading, which may carry the comparison's name at either end.
# The first that fits a heading takes it.
_HEADINGS = {
    "log adjusted": r".*log10(padj|adjp|adjustedp|fdr|qval).*",
    "log p": r".*log10p(val.*)?|log(?!2|fc|fold).*pval.*",
    "other": r".*(lfcse|stderr|standarderror|log10).*|b|se|ci[lr]",
    "log2": r".*log2?(fc|fold(change)?|ratio).*|lfc|l2fc|.*testdifference.*",
    "ratio": r".*foldchange.*|fc|ratio",
    "adjusted": r".*(padj|adjp|adjustedp|pval(ue)?adj|fdr|qval).*|q|bh|svalue",
    "p": r".*pval.*|p|rawp",
    "signed": r"stat|t|z|waldstat(istic)?|teststat",
    "squared": r"f|lr",
    "count": r"basemean",
    "mean": r"logcpm|aveexpr|avelogcpm",
}
_USUAL = ("log2foldchange", "logfc", "pvalue", "padj", "fdr", "adjpval")
_PROGRAMS = {"basemean": "DESeq2", "logcpm": "edgeR", "aveexpr": "limma"}
_TINY = np.finfo(float).smallest_subnormal


def roles_of(headings: Sequence[str]) -> list[str]:
    """Return what each column holds, by its heading; empty if it is no statistic."""
    return [_kind_of(heading).removeprefix("log ") for heading in headings]


def _kind_of(heading: str) -> str:
    key = name_key(fold(heading))
    return next((kind for kind, form in _HEADINGS.items() if re.fullmatch(form, key)), "")


def is_results_table(headings: Sequence[str]) -> bool:
    roles = set(roles_of(headings))
    return bool(roles & {"log2", "ratio"} and roles & {"p", "adjusted"})


def program_of(table: TextTable) -> str:
    return next((name for key, name in _PROGRAMS.items() if table.find(key) is not None), "")


def numbers_in(table: TextTable, column: int) -> Floats:
    """Return a column as numbers. A word becomes NaN."""
    cells = pa.array(table.text(column).str.removeprefix("<").tolist(), pa.string())
    try:
        notation = find_notation(cells, table.separator)
    except AmbiguousNumberError:  # a statistic such as 1,234 is no thousand
        notation = Notation("," if table.text(column).str.contains(",").any() else ".")
    return parse_cells(cells, notation)[0]


def read_changes(table: TextTable) -> Floats:
    """Return the log2 fold changes."""
    return (
        _read(table, "log2") if "log2" in roles_of(table.names) else _log2_of(_read(table, "ratio"))
    )


def read_statistics(table: TextTable) -> pd.DataFrame:
    """Return the columns of `Results.table`, row for row; NaN for those that the file lacks."""
    roles, change, read = roles_of(table.names), read_changes(table), cache(partial(_read, table))
    log_p, log_adjusted = (np.log(np.maximum(read(role), _TINY)) for role in ("p", "adjusted"))
    if "adjusted" not in roles:
        log_adjusted = adjust_log(log_p)
    signed = read("signed") if "signed" in roles else np.sqrt(np.abs(read("squared")))
    return pd.DataFrame(
        {
            "log2_fold_change": change,
            "mean_expression": read("mean") if "mean" in roles else np.log2(abs(read("count")) + 1),
            "statistic": np.abs(signed) * np.sign(change),
            "p_value": read("p"),
            "log10_p_value": log_p / np.log(10),
            "adjusted_p_value": read("adjusted") if "adjusted" in roles else np.exp(log_adjusted),
            "log10_adjusted_p_value": log_adjusted / np.log(10),
        }
    )


def _read(table: TextTable, role: str) -> Floats:
    """Return the one column of numbers that has a role; of several, that with the usual heading."""
    found = {i: numbers_in(table, i) for i, its in enumerate(roles_of(table.names)) if its == role}
    columns = [i for i, values in found.items() if not np.isnan(values).all()]
    logged = [i for i in columns if _kind_of(table.names[i]) != role]  # as for a volcano plot
    usual = [i for i in columns if name_key(table.names[i]) in _USUAL]
    columns = usual or [i for i in columns if i not in logged] or logged
    if not columns:
        return np.full(len(table), np.nan)
    if role in ("log2", "ratio", "p", "adjusted") and len(columns) > 1:
        names = listing((quoted(table.names[i]) for i in columns), most=4)
        fix = "Keep one comparison, with one column of each statistic, in a file."
        raise input_error(table.file, "", f"{names} hold the same kind of statistic.", fix)
    values = 10 ** -np.abs(found[columns[0]]) if columns[0] in logged else found[columns[0]]
    if role in ("p", "adjusted") and (wrong := (values < 0) | (values > 1)).any():
        place = table.place(int(wrong.argmax()), columns[0])
        raise input_error(table.file, place, "This is no p-value.", "It must lie from 0 to 1.")
    return values


def _log2_of(changes: Floats) -> Floats:
    """Read fold changes as ratios, as signed ratios in which -2 is a half, or as logs already."""
    if (changes < 0).any() and (np.abs(changes) < 1).any():
        return changes
    return np.sign(changes) * np.log2(np.where(changes == 0, np.nan, np.abs(changes)))
