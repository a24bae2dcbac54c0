"""Each module's own part of the HTML report."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen.analyses.clinic.analysis import Associations
from reportgen.analyses.clinic.findings import describe
from reportgen.analyses.columns import ADJUSTED_P, P_KEYS, P_VALUE, SOURCE, TERM, TERM_KEYS
from reportgen.analyses.modules.analysis import Modules
from reportgen.analyses.modules.map_chart import Columns
from reportgen.analyses.modules.profile_chart import module_profile
from reportgen.arrays import Ints
from reportgen.document import Column, Details, Figure, Paragraph, Table
from reportgen.study import Prepared
from reportgen.wording import count, listing, number, p_clause, percent

Row = dict[Any, Any]

_FLOOR = "Adjusted p comes from shuffles, whose number sets a floor under it."
_MOST_FIGURES = 24  # each adds 14 kB to the page of a large cohort
_MOST_GENES = 20  # drawn
_SHOWN = (*TERM_KEYS, *P_KEYS, "log10_adjusted_p_value", "url", "size", "folded")

TERM_COLUMNS = (TERM, SOURCE, Column("share", "Genes of term"), P_VALUE, ADJUSTED_P)


@dataclass(frozen=True, eq=False)
class ModuleView:
    """One module's rows of every table."""

    row: Row
    terms: list[Row]  # best first; `index` is the row in `Modules.terms`
    parts: list[Row]
    drivers: list[Row]
    genes: list[str]  # most central first
    gene_rows: Ints
    associations: list[Row]  # those with a verdict, best first
    anchor: str  # empty if it has no details

    @property
    def module(self) -> str:
        return self.row["module"]

    @property
    def label(self) -> str:
        return self.row["label"]

    @property
    def link(self) -> str:
        return self.anchor and f"#{self.anchor}"

    @property
    def lead_terms(self) -> list[Row]:
        """The terms that are not folded into another, with the one that names it first."""
        leads = [term for term in self.terms if term["lead"] == term["index"]]
        return sorted(leads, key=lambda term: term["index"] != self.row["label_row"])


def module_views(modules: Modules, grid: Associations, most_details: int) -> list[ModuleView]:
    terms, parts, drivers = (
        _by(table.drop(columns="genes"), "module")
        for table in (modules.terms.reset_index(), modules.parts, modules.drivers)
    )
    tests = _by(grid.tested.sort_values("p_value", kind="stable"), "against")
    genes, gene_rows = modules.genes["gene"].tolist(), modules.genes["row"].to_numpy()
    views, start = [], 0
    for i, row in enumerate(modules.table.to_dict("records")):
        name, own = row["module"], slice(start, start + row["size"])
        anchor = f"module-{name}" if i < most_details else ""
        rows = (terms[name], parts[name], drivers[name])
        views.append(ModuleView(row, *rows, genes[own], gene_rows[own], tests[name], anchor))
        start = own.stop
    return views


def _by(table: pd.DataFrame, key: str) -> defaultdict[str, list[Row]]:
    groups, names = defaultdict(list), list(table)
    for cells in zip(*(table[name].tolist() for name in names), strict=True):
        row = dict(zip(names, cells, strict=True))
        groups[row[key]].append(row)
    return groups


def module_details(
    modules: Modules, views: list[ModuleView], prepared: Prepared, columns: Columns
) -> list[Details]:
    return [
        Details(
            view.anchor,
            f"{view.module}: {view.label} ({count(len(view.genes), 'gene')})",
            [
                Paragraph(_describe_module(view, modules.has_levels)),
                *([_figure(modules, view, prepared, columns)] if i < _MOST_FIGURES else []),
                *_tables(view, shuffled=modules.options.correction == "tree"),
            ],
        )
        for i, view in enumerate(views)
    ]


def _figure(modules: Modules, view: ModuleView, prepared: Prepared, columns: Columns) -> Figure:
    drawing = module_profile(
        prepared.values,
        view.gene_rows[:_MOST_GENES],
        view.genes[:_MOST_GENES],
        modules.eigengenes[view.module].to_numpy(np.float64),
        columns,
    )
    genes = "genes" if len(view.genes) <= _MOST_GENES else f"{_MOST_GENES} most typical genes"
    caption = f"Above, its {genes}. Below, its eigengene: the pattern that its genes share."
    return Figure(view.anchor.lower() + "-genes", f"Module {view.module}.", caption, drawing)


def _describe_module(view: ModuleView, has_levels: bool) -> str:
    row = view.row
    sentences = [
        f"The genes have a mean correlation of {number(row['mean_correlation'])}, and the pattern "
        f"that they share (the eigengene) carries {percent(row['explained'])} of their variance. "
        f"When the samples are resampled, the module keeps {percent(row['stability'])} of them."
    ]
    if row["one_sample"]:
        sentences.append(f"The pattern is mostly that of one sample, {row['one_sample']}.")
    if view.terms:
        expected = row["overlap"] / row["fold_enrichment"]
        faint = "" if row["label_row"] >= 0 else ", which is too little to name the module after"
        sentences.append(
            f"The best term, {row['term_name']}, holds {row['overlap']:,.0f} of the genes where "
            f"chance would give {number(expected, 1) if expected >= 0.1 else 'under 0.1'}{faint}."
        )
        if row["label_row"] >= 0 and not row["label"].endswith(row["term_name"]):
            sentences.append(
                "The name is that of a term nearly as good, which describes it better."
            )
    if row["may_reflect_level"]:
        sentences.append(
            "The module may only reflect expression level: other genes of like level follow the "
            "same pattern, or hold its best term nearly as often."
        )
    elif has_levels and row["label_row"] >= 0:
        sentences.append(
            "That stays significant against genes of like expression level "
            f"({p_clause(row['level_p_value'])})."
        )
    if row["drivers"]:
        sentences.append(f"The module is rich in {row['drivers']}.")
    if followed := [test for test in view.associations if test["significant"]]:
        sentences.append(
            f"Its pattern follows {listing(describe(pd.Series(t)) for t in followed)}."
        )
    elif view.associations:
        sentences.append("No association with a variable of the samples is significant.")
    return " ".join(sentences)


def _tables(view: ModuleView, *, shuffled: bool) -> list[Table]:
    folded = Counter(term["lead"] for term in view.terms)
    terms = [term | {"folded": folded[term["index"]] - 1} for term in view.lead_terms]
    kinds = {
        "terms": (
            terms,
            f"Terms of {view.module}: {len(view.terms):,} significant, folded into {len(terms):,}.",
            [*TERM_COLUMNS, Column("folded", "Terms with much the same genes", "integer")],
        ),
        "drivers": (view.drivers, f"What may lie behind {view.module}.", TERM_COLUMNS),
        "parts": (
            view.parts,
            f"Smaller branches inside {view.module} that are significant by themselves.",
            [Column("size", "Branch size", "integer"), *TERM_COLUMNS],
        ),
    }
    return [
        Table(
            f"{view.anchor.lower()}-{kind}",
            title,
            term_rows(rows),
            columns,
            _FLOOR * (kind != "drivers" and shuffled),
        )
        for kind, (rows, title, columns) in kinds.items()
        if rows
    ]


def term_rows(terms: list[Row]) -> pd.DataFrame:
    """Return the rows with what `TERM_COLUMNS` shows."""
    columns = {key: [term[key] for term in terms] for key in _SHOWN if terms and key in terms[0]}
    return pd.DataFrame(
        columns | {"share": [f"{t['overlap']:,} of {t['term_size']:,}" for t in terms]}
    )
