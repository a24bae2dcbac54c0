"""Each module's own part of the HTML report."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen.analyses.clinic.analysis import Associations
from reportgen.analyses.clinic.findings import describe
from reportgen.analyses.columns import (
    ADJUSTED_P,
    P_VALUE,
    SOURCE,
    TERM,
)
from reportgen.analyses.modules.analysis import Modules
from reportgen.analyses.modules.map_chart import Columns
from reportgen.analyses.modules.profile_chart import MOST_LINES, module_profile
from reportgen.arrays import Ints
from reportgen.document import Block, Column, Details, Figure, Paragraph, Table
from reportgen.stats.corrections import ALPHA
from reportgen.study import Prepared
from reportgen.wording import count, listing, number, p_clause, percent

Row = dict[Any, Any]

_MOST_TERMS = 8
_MOST_GENES = 25  # named in a sentence or a cell

_TERM_COLUMNS = (
    TERM,
    SOURCE,
    Column("share", "Genes of term"),
    P_VALUE,
    ADJUSTED_P,
)


@dataclass(frozen=True, eq=False)
class ModuleView:
    """One module's rows of every table."""

    row: Row
    naming: Row  # the term that gives it its label
    terms: list[Row]  # best first; `index` is the row in `Modules.terms`
    parts: list[Row]
    genes: list[str]  # most central first
    gene_rows: Ints
    associations: list[Row]  # best first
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
        return [term for term in self.terms if term["lead"] == term["index"]]


def module_views(modules: Modules, grid: Associations, most_details: int) -> list[ModuleView]:
    terms = _by(modules.terms.reset_index(), "module")
    parts = _by(modules.parts, "module")
    tests = _by(grid.table.sort_values("p_value", kind="stable"), "against")
    genes, gene_rows = modules.genes["gene"].tolist(), modules.genes["row"].to_numpy()
    views, start = [], 0
    for i, row in enumerate(modules.table.to_dict("records")):
        name, own = row["module"], slice(start, start + row["size"])
        naming = next(term for term in terms[name] if term["index"] == row["label_row"])
        anchor = f"module-{name}" if i < most_details else ""
        views.append(
            ModuleView(
                row,
                naming,
                terms[name],
                parts[name],
                genes[own],
                gene_rows[own],
                tests[name],
                anchor,
            )
        )
        start = own.stop
    return views


def _by(table: pd.DataFrame, key: str) -> defaultdict[str, list[Row]]:
    groups = defaultdict(list)
    for row in table.to_dict("records"):
        groups[row[key]].append(row)
    return groups


def module_details(
    modules: Modules, views: list[ModuleView], prepared: Prepared, columns: Columns
) -> list[Details]:
    gene_names = prepared.genes["gene"].tolist()
    details = []
    for view in views:
        drawing = module_profile(
            modules.tree,
            view.row["node"],
            prepared.values,
            gene_names=gene_names,
            central=view.gene_rows,
            eigengene=modules.eigengenes[view.module].to_numpy(np.float64),
            columns=columns,
        )
        caption = (
            "Above, its genes in the order of the tree. Below, its eigengene and its "
            f"{min(MOST_LINES, len(view.genes))} most central genes."
        )
        blocks: list[Block] = [
            Paragraph(_describe_module(view)),
            Figure(view.anchor.lower() + "-genes", f"Module {view.module}.", caption, drawing),
            _term_table(view),
            *_part_table(view),
            Paragraph(f"Genes, the most central first: {listing(view.genes, _MOST_GENES)}."),
        ]
        title = f"{view.module}: {view.label} ({count(len(view.genes), 'gene')})"
        details.append(Details(view.anchor, title, blocks))
    return details


def _describe_module(view: ModuleView) -> str:
    row = view.row
    sentences = [
        f"The genes have a mean correlation of {number(row['mean_correlation'])}, and the "
        f"eigengene carries {percent(row['explained'])} of their variance.",
        f"The best term, {row['term_name']}, holds {row['overlap']:,} of them where chance would "
        f"give {number(row['overlap'] / row['fold_enrichment'], 1)}.",
    ]
    given_level = p_clause(row["level_p_value"])
    if row["may_reflect_level"]:
        sentences.append(
            "That may only reflect expression level: against genes of like level it is not "
            f"significant after correction ({given_level} before)."
        )
    else:
        sentences.append(
            f"It stays significant against genes of like expression level ({given_level})."
        )
    followed = [test for test in view.associations if test["adjusted_p_value"] <= ALPHA]
    if followed:
        sentences.append(
            f"The eigengene follows {listing(describe(pd.Series(t)) for t in followed)}."
        )
    elif any(not test["note"] for test in view.associations):
        sentences.append("No association with a clinical variable is significant.")
    return " ".join(sentences)


def _term_table(view: ModuleView) -> Table:
    folded = defaultdict(list)
    for term in view.terms:
        folded[term["lead"]].append(term["term_name"])
    rows = [
        _term_row(term) | {"folded": listing(folded[term["index"]][1:], 6)}
        for term in view.lead_terms
    ]
    return Table(
        f"{view.anchor.lower()}-terms",
        f"Terms of {view.module}: {len(view.terms):,} significant, folded into {len(rows):,}.",
        pd.DataFrame(rows),
        [*_TERM_COLUMNS, Column("folded", "Terms with much the same genes", "long")],
        export="module_terms",
        html_rows=_MOST_TERMS,
    )


def _part_table(view: ModuleView) -> list[Table]:
    if not view.parts:
        return []
    rows = [
        _term_row(part) | {"genes": listing(part["genes"].split(", "), 6), "size": part["size"]}
        for part in view.parts
    ]
    table = Table(
        f"{view.anchor.lower()}-parts",
        f"Smaller branches inside {view.module} that are significant by themselves.",
        pd.DataFrame(rows),
        [
            Column("size", "Branch size", "integer"),
            *_TERM_COLUMNS,
            Column("genes", "Genes", "long"),
        ],
        export="module_parts",
        html_rows=_MOST_TERMS,
    )
    return [table]


def _term_row(term: Row) -> Row:
    return term | {"share": f"{term['overlap']:,} of {term['term_size']:,}"}
