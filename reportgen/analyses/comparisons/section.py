"""What the report shows of a comparison's genes."""

import math
from typing import Any

import numpy as np
import pandas as pd

from reportgen.analyses.columns import P_VALUE
from reportgen.analyses.comparisons.analysis import Comparison
from reportgen.analyses.comparisons.design import Design
from reportgen.analyses.comparisons.figures import gene_figures, top_rows, top_title
from reportgen.analyses.comparisons.findings import gene_findings
from reportgen.analyses.comparisons.question import side_names
from reportgen.analyses.comparisons.responses import common_pattern, responses
from reportgen.analyses.comparisons.wording import (
    change_title,
    describe_cuts,
    describe_design,
    has_fold_cut,
    is_slope,
    rate,
    span_of,
)
from reportgen.arrays import Floats
from reportgen.document import Block, Column, Details, Paragraph, Rank, Section, Table
from reportgen.samples import Samples
from reportgen.study import Prepared
from reportgen.wording import count

_ONE_SIDED = (
    "Genes seen in one group only are in order of abundance, and are judged together: the false "
    "discovery rate is that of their list, not of each gene."
)
_TOP_GENES = 10
_ALL_OR_NONE = math.log2(10_000)
_FEWEST_ROWS = 150  # of the table of genes, significant or not
FALSE_DISCOVERY_RATE = Column(
    "adjusted_p_value", "Adjusted p (false discovery rate)", "p", log10="log10_adjusted_p_value"
)


def genes_section(
    comparison: Comparison, prepared: Prepared | None, samples: Samples | None, anchor: str
) -> Section:
    """Return what a comparison's section says of its genes."""
    figures, table = gene_figures(comparison, prepared, samples, anchor), comparison.statistics
    findings, differential = gene_findings(comparison, prepared), comparison.differential
    changes: dict[str, Floats] = {}
    if prepared and differential and differential.design.kind == "interaction":
        changes = responses(differential, prepared)
        findings[0] += common_pattern(differential, changes)
    blocks: list[Block] = [*figures[:1]]
    if table is not None:
        blocks.append(_top_table(comparison, table, changes, anchor))
    blocks.append(Paragraph(_account(comparison), rank=Rank.KEY))
    if notes := " ".join(comparison.remarks.notes):
        blocks.append(Paragraph(notes, "note", Rank.EVIDENCE if comparison.design else Rank.DETAIL))
    blocks += figures[1:]
    if table is not None:
        blocks.append(Details(f"{anchor}-genes", "The genes", [_table(comparison, table, anchor)]))
    return Section(
        id=anchor,
        title=comparison.name,
        findings=findings,
        blocks=blocks,
        cautions=comparison.remarks.cautions,
        advice=comparison.remarks.advice,
        in_brief=len(findings),
    )


def gene_headline(comparison: Comparison) -> dict[str, Any]:
    """Return a comparison's figures on genes, for `results.json`."""
    figures: dict[str, Any] = {"name": comparison.name}
    figures |= {f"{side}_genes": len(listed) for side, listed in comparison.lists.items()}
    if design := comparison.design:
        figures["samples"] = len(design.columns)
        figures["pairs"] = len(design.matched)
    return figures


def _account(comparison: Comparison) -> str:
    table, options, design = comparison.statistics, comparison.options, comparison.design
    if table is None or options is None:
        return f"These lists were made elsewhere, from {count(len(comparison.genes), 'gene')}."
    if design:
        text = f"This compares {describe_design(design, with_coefficients=False)}."
        if design.model.weights is not None and comparison.differential:
            text += (
                f" Among these, the largest library is {comparison.differential.library_ratio:.1f} "
                "times the smallest, so deeper ones count for more."
            )
    else:
        text = (
            f"These results were made with {comparison.program or 'another program'}, and are "
            "taken as they are."
        )
    listed, passed = sum(map(len, comparison.lists.values())), int(table["significant"].sum())
    text += (
        f" Of {count(table['adjusted_p_value'].count(), 'gene')} tested, "
        f"{count(passed, 'passes', 'pass') if passed else 'none passes'} at a false discovery rate "
        f"of {rate(options)}."
    )
    if options.top:
        return f"{text} The lists hold {describe_cuts(options, design)}."
    if not (listed and has_fold_cut(options, design)):
        return text
    rule = f"a change of at least {options.min_fold_change:g}-fold{span_of(design)}"
    rule += ", or presence in one group only" * any(table["only_in"])
    how_many = "All" if listed == passed > 1 else f"Of these, {listed:,}"
    return f"{text} {how_many} also {'shows' if listed == 1 else 'show'} {rule}."


def _top_table(
    comparison: Comparison, table: pd.DataFrame, changes: dict[str, Floats], anchor: str
) -> Table:
    found = any(map(len, comparison.lists.values()))
    rows = top_rows(comparison, _TOP_GENES)
    data, columns = _shown(comparison, table.iloc[rows])
    unit = "SDs" if comparison.in_sds else "log2"
    for i, (group, change) in enumerate(changes.items()):
        data[f"response_{i}"] = change[rows]
        columns.insert(1 + i, Column(f"response_{i}", f"Response in {group}, {unit}", "number"))
    caption = _what_changes(comparison.design)
    caption += f" {_ONE_SIDED}" * any(data["only_in"])
    is_folds = any(column.key == "fold_change" for column in columns)
    if is_folds and (data["log2_fold_change"].abs() > _ALL_OR_NONE).any():
        caption += " Past 10,000-fold, a gene is all but absent on one side: no ratio is given."
    return Table(
        f"{anchor}-top-table",
        f"{top_title(comparison)}, by significance."
        if found
        else "The best genes, which all miss the cut-offs.",
        data,
        [*columns, FALSE_DISCOVERY_RATE],
        caption.strip(),
        rank=Rank.KEY if found else Rank.DETAIL,
    )


def _what_changes(design: Design | None) -> str:
    """Say what a gene's change is, where that is not plain."""
    if design is None or is_slope(design):
        return ""
    if design.kind == "interaction":
        return (
            "The change is how far a gene's two responses differ, and higher means "
            f"{design.contrasts[0].describe(up=True)}."
        )
    if design.kind == "several groups":
        return "The change is from the lowest group to the highest."
    if design.kind == "two courses" and not design.signed:
        assert design.question.strata is not None
        control, case = side_names(design.question.strata)
        return (
            f"The change is a gene's rise since the start in {case}, minus that in {control}, at "
            "the time when this is largest. The widest gap between its curves may come at another."
        )
    return "The change is from the start to the time when it is largest." * bool(span_of(design))


def _table(comparison: Comparison, table: pd.DataFrame, anchor: str) -> Table:
    order = np.lexsort((table["log10_p_value"], table["list"] == "", ~table["significant"]))
    rows = max(_FEWEST_ROWS, int((table["significant"] | (table["list"] != "")).sum()))
    data, columns = _shown(comparison, table.take(order[:rows]))
    return Table(
        f"{anchor}-gene-table",
        "The genes by significance, with those that pass the cut-offs first.",
        data,
        [
            *columns,
            Column("mean_expression", "Mean level", "number", 1),
            P_VALUE,
            FALSE_DISCOVERY_RATE,
        ],
        _ONE_SIDED * any(table["only_in"]),
    )


def change_words(genes: pd.DataFrame) -> pd.Series:
    """Return how each listed gene changes, such as "higher"; nothing for the others."""
    words = genes["list"].map({"up": "higher", "down": "lower"}).fillna("")
    words = words.mask(genes["trajectory"] != "", genes["trajectory"])
    return words.mask(genes["only_in"] != "", "only in " + genes["only_in"])


def _shown(comparison: Comparison, genes: pd.DataFrame) -> tuple[pd.DataFrame, list[Column]]:
    """Return some genes with their changes in words and as ratios, and the columns for those."""
    design, change = comparison.design, genes["log2_fold_change"]
    words = change_words(genes)
    columns = [Column("gene", "Gene")]
    if (words != "").any():
        columns.append(Column("change", "Change"))
    if not (comparison.in_sds or is_slope(design)):
        columns.append(Column("fold_change", "Fold change", "number", 1))
    # A slope per day or per cell is tiny.
    largest = np.fmax.reduce(change.abs().to_numpy(), initial=1e-10)
    decimals = max(2, 2 - math.floor(math.log10(largest))) if is_slope(design) else 2
    columns.append(Column("log2_fold_change", change_title(design), "number", decimals))
    if (
        comparison.differential
        and design
        and design.question.times is not None
        and design.contrasts[1:]
    ):
        largest_at = np.abs(comparison.differential.changes[genes.index]).argmax(axis=1)
        genes = genes.assign(when=[design.contrasts[i].name for i in largest_at])
        columns.append(Column("when", "Largest at"))
    fold = np.exp2(change.abs().where(change.abs() <= _ALL_OR_NONE))
    return genes.assign(change=words, fold_change=fold), columns
