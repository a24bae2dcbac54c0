"""The figures that show a comparison's genes, each design with its own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.analyses.comparisons.analysis import Comparison, Differential
from reportgen.analyses.comparisons.course_chart import Panel, Steps, gene_courses, trajectories
from reportgen.analyses.comparisons.design import Design
from reportgen.analyses.comparisons.gene_cloud import Cloud, against_the_diagonal, volcano
from reportgen.analyses.comparisons.question import RESPONSES, side_names
from reportgen.analyses.comparisons.responses import responses
from reportgen.analyses.comparisons.time_course import time_name
from reportgen.analyses.comparisons.trajectories import typical_gene
from reportgen.analyses.comparisons.wording import (
    change_title,
    describe_where,
    is_slope,
    what_is_early,
)
from reportgen.arrays import Floats, Ints
from reportgen.charts.boxes import BoxPanel, box_plots
from reportgen.charts.colors import ACCENT, DOWN, UP, level_colors
from reportgen.charts.heatmap import heatmap, z_scores
from reportgen.document import Drawing, Figure, Rank
from reportgen.gene_lists import least_change
from reportgen.samples import Samples
from reportgen.study import Prepared
from reportgen.wording import count, listing, p_clause

COLORS = {"up": UP, "down": DOWN, "changed": ACCENT}
_HEATMAP_GENES = 20
_PANELS = 4
_MOST_TRAJECTORIES = 8
_UNLISTED = " None passes the cut-offs: among so many genes, some differ by chance alone."


def gene_figures(
    comparison: Comparison, prepared: Prepared | None, samples: Samples | None, anchor: str
) -> list[Figure]:
    """Return the figures, the one that shows the finding first and the best evidence second."""
    figures, differential = [], comparison.differential
    found = any(map(len, comparison.lists.values()))
    if comparison.statistics is not None:
        figures.append(_volcano(comparison, comparison.statistics))
    if prepared and samples:
        figures += _heatmap(comparison, prepared, samples)
        if differential and differential.design.groups:
            figures = _for_the_design(comparison, differential, prepared, samples, figures)
    ranks = [Rank.KEY, Rank.EVIDENCE] if comparison.statistics is not None else []
    ranks = (ranks if found else [Rank.EVIDENCE] * bool(ranks)) + [Rank.DETAIL] * len(figures)
    return [
        replace(figure, id=f"{anchor}-{figure.id}", rank=rank)
        for figure, rank in zip(figures, ranks, strict=False)
    ]


def top_rows(comparison: Comparison, most: int) -> Ints:
    """Return the best genes, as rows of `genes`: the same number of each kind where it can."""
    lists = [np.empty(0, int), *_kinds(comparison)]
    if comparison.design and comparison.design.kind == "interaction":
        lists.sort(key=len, reverse=True)  # a response that is lost makes one long list
    places = np.concatenate([np.arange(len(rows)) for rows in lists])
    if len(places) or comparison.statistics is None:
        return np.concatenate(lists)[np.sort(np.argsort(places, kind="stable")[:most])]
    return comparison.statistics["log10_p_value"].dropna().nsmallest(most).index.to_numpy()


def top_title(comparison: Comparison) -> str:
    """Return what `top_rows` are."""
    kinds = len(_kinds(comparison))
    if kinds > sum(len(rows) > 0 for rows in comparison.lists.values()):
        return "The top genes of each kind"
    return "The top genes" + " in each direction" * (kinds > 1)


def _kinds(comparison: Comparison) -> list[Ints]:
    """Return the lists that hold any gene, with the genes of one group only set apart."""
    alone = np.zeros(len(comparison.genes), bool)
    if comparison.statistics is not None:
        alone = (comparison.statistics["only_in"] != "").to_numpy()
    parts = (rows[alone[rows] == own] for rows in comparison.lists.values() for own in (0, 1))
    return [rows for rows in parts if len(rows)]


def _for_the_design(
    comparison: Comparison,
    differential: Differential,
    prepared: Prepared,
    samples: Samples,
    general: list[Figure],
) -> list[Figure]:
    design = differential.design
    if not len(top_rows(comparison, 1)):
        return general
    panels = _top_genes(comparison, design, prepared, samples)
    if not any(map(len, comparison.lists.values())):
        return [*general, panels]
    if design.kind == "interaction":
        return [_responses(comparison, differential, prepared), panels, *general]
    if design.kind == "time course" and not design.signed:
        return [_trajectories(differential), panels, *general]
    if design.kind == "two courses":
        return [panels, *general]
    table = differential.table
    if all(table["only_in"][table["list"] != ""]):  # these have no place in a volcano
        return general[::-1]
    return [general[0], panels, *general[1:]] if len(design.matched) else [*general, panels]


def _cloud(
    comparison: Comparison, x: Floats, y: Floats, x_title: str, y_title: str, words: dict[str, str]
) -> Cloud:
    assert comparison.statistics is not None
    genes = comparison.statistics.assign(x=x, y=y).dropna(subset=["x", "y"])
    sizes = genes["list"].value_counts()
    keys = {
        side: (COLORS[side], f"{sizes[side]:,} {words[side]}") for side in words if side in sizes
    }
    return Cloud(genes.sort_values("log10_p_value", kind="stable"), x_title, y_title, keys)


def _volcano(comparison: Comparison, table: pd.DataFrame) -> Figure:
    design, title = comparison.design, change_title(comparison.design)
    assert comparison.options
    if design and design.kind == "two groups":
        title += ", {1} against {0}".format(*side_names(design.labels))
    elif design and is_slope(design):
        title += f" per unit of {design.variable}"
    elif design and design.kind == "several groups":
        title += ", highest group against lowest"
    elif design and not design.signed:
        title += ", where it is largest"
    has_p = table["p_value"].notna().any()
    heights = -table["log10_p_value" if has_p else "log10_adjusted_p_value"].clip(lower=-9999)
    words = {str(side): comparison.describe(side) for side in comparison.lists}
    y_title = "−log10 p" if has_p else "−log10 adjusted p"
    cloud = _cloud(comparison, table["log2_fold_change"], heights, title, y_title, words)
    least = design.least_change if design else least_change(comparison.options)
    caption = "Each dot is a gene: the higher, the surer its change."
    caption += " Grey genes miss the cut-offs." if cloud.keys else " None passes the cut-offs."
    caption += " Genes seen in one group only are not drawn." * any(table["only_in"])
    if least:
        caption += f" Dashes mark {comparison.options.min_fold_change:g}-fold."
    if where := describe_where(comparison.options):
        caption += f" Only the samples whose {where} are compared."
    name = "The size and the significance of each gene's change."
    return Figure("volcano", name, caption, volcano(cloud, least))


def _responses(comparison: Comparison, differential: Differential, prepared: Prepared) -> Figure:
    design = differential.design
    (first, across), (second, up) = responses(differential, prepared).items()
    control, case = side_names(design.labels)
    words = {
        "up": f"above the line: {RESPONSES[0]} in {second}",
        "down": f"below the line: {RESPONSES[1]} in {second}",
    }
    x_title = f"Response in {first}: {change_title(design)}, {case} against {control}"
    cloud = _cloud(comparison, across, up, x_title, f"Response in {second}", words)
    return Figure(
        "responses",
        f"Each gene's response in {second} against that in {first}.",
        "Each dot is a gene. On the dashed line, the two responses are equal. Grey genes miss the "
        "cut-offs.",
        against_the_diagonal(cloud),
    )


def _trajectories(differential: Differential) -> Figure:
    design, table = differential.design, differential.table
    names = [time_name(design.labels, level) for level in design.groups]
    shown = [0, *(names.index(contrast.name) for contrast in design.contrasts)]
    assert design.question.times is not None
    y_title = "change, SDs" if design.in_sds else "log2 fold change"
    levels = [design.groups[i] for i in shown]
    steps = Steps(levels, design.question.times[shown], design.variable, y_title)
    sizes = table["trajectory"][table["trajectory"] != ""].value_counts()
    panels = []
    for name in sorted(sizes.index[:_MOST_TRAJECTORIES], key=lambda name: name[0], reverse=True):
        genes = table[table["trajectory"] == name].sort_values("log10_p_value", kind="stable")
        changes = np.pad(differential.changes[genes.index], ((0, 0), (1, 0)))
        example = table["gene"][typical_gene(differential.changes, genes.index.to_numpy())]
        subtitle = f"{count(len(genes), 'gene')}: {example}{', …' * (len(genes) > 1)}"
        color = UP if name.startswith("rises") else DOWN
        panels.append(Panel(name.capitalize(), subtitle, changes, color))
    caption = (
        f"Change from {names[0]}: the line is the median gene, and the band holds eight genes in "
        f"ten. {what_is_early(design)}"
    )
    if rest := int(sizes[_MOST_TRAJECTORIES:].sum()):
        caption += f" Rarer courses, with {count(rest, 'gene')} in all, are not drawn."
    title = "The courses that the changing genes take."
    return Figure("trajectories", title, caption, trajectories(panels, steps))


def _top_genes(
    comparison: Comparison, design: Design, prepared: Prepared, samples: Samples
) -> Figure:
    assert comparison.statistics is not None
    rows = top_rows(comparison, _PANELS)
    genes, names = comparison.statistics.iloc[rows], list(design.labels.index)
    panels = [
        Panel(gene, p_clause(p, "adjusted p", log10_p), values)
        for (gene, p, log10_p), values in zip(
            genes[["gene", "adjusted_p_value", "log10_adjusted_p_value"]].to_numpy(),
            prepared.values[np.ix_(rows, design.columns)],
            strict=True,
        )
    ]
    strata, times = design.question.strata, design.question.times
    joined = pd.factorize(design.subjects)[0] if len(design.matched) else None
    if strata is None and times is None:
        groups = _colored(design.labels, samples)
        graphic = box_plots(
            [BoxPanel(p.title, p.values, groups, p.subtitle, joined, names) for p in panels]
        )
        caption = f"Dots are samples ({prepared.unit}), and bars their medians."
    else:
        places = np.arange(len(design.groups), dtype=float) if times is None else times
        steps = Steps(design.groups, places, design.variable, prepared.unit)
        colored = None if strata is None else _colored(strata, samples)
        graphic = gene_courses(panels, steps, design.labels, colored, joined)
        caption = "Dots are samples, and coloured lines join their means."
    if joined is not None:
        caption += " Grey lines join the samples of one subject."
    caption += _UNLISTED * (not any(genes["list"]))
    return Figure("top-genes", f"{top_title(comparison)}.", caption, graphic)


def _colored(groups: pd.Series, samples: Samples) -> pd.Series:
    """Return groups with the colours that their levels have throughout the report."""
    own = samples.table[groups.name]
    if own.dtype != "category":
        return groups
    colors = level_colors(own)
    # Pooled levels take the colour of one of them.
    firsts = own[groups.index].groupby(groups.array, observed=True).first()
    colored = groups.copy()
    colored.attrs = {"palettes": {groups.name: " ".join(colors[level] for level in firsts)}}
    return colored


def _heatmap(comparison: Comparison, prepared: Prepared, samples: Samples) -> list[Figure]:
    """Return the heatmap of the top genes, if the matrix has any of them."""
    rows = comparison.matrix_rows[top_rows(comparison, _HEATMAP_GENES)]
    rows = rows[rows >= 0]
    if not len(rows):
        return []
    graphic, caption = gene_heatmap(comparison, prepared, samples, rows)
    caption += _UNLISTED * (not any(map(len, comparison.lists.values())))
    title = f"{top_title(comparison)}, sample by sample."
    return [Figure("heatmap", title, caption, graphic)]


def gene_heatmap(
    comparison: Comparison,
    prepared: Prepared,
    samples: Samples,
    rows: Ints,
    labels: Sequence[str] = (),
) -> tuple[Drawing, str]:
    """Return some rows of the matrix over the comparison's samples, and a caption."""
    design = comparison.design
    caption = "Red is above the gene's own mean and blue below, in standard deviations."
    if design:
        keys = pd.concat([design.question.strata, design.labels], axis=1).reset_index(drop=True)
        columns = design.columns[keys.sort_values(list(keys), kind="stable").index]
        shown = [*design.variables, *design.inseparable, *design.covariates][:4]
        if design.covariates or design.paired:
            allowed = [*design.covariates, *["subject"] * design.paired]
            caption += (
                f" Unlike the test, the colours do not allow for {listing(allowed, 3, 'or')}."
            )
    else:
        columns, shown = np.arange(len(samples.names)), list(samples.variables[:3])
    values = prepared.values[np.ix_(rows, columns)]
    caption += " Grey cells have no value." * bool(np.isnan(values).any())
    graphic = heatmap(
        z_scores(values),
        key_title="z-score",
        row_labels=labels or list(prepared.genes["gene"].iloc[rows]),
        column_labels=[samples.names[column] for column in columns],
        tracks=samples.table[shown].iloc[columns],
        max_height=max(60.0, 10.0 * len(rows)),
        label_width=290,
    )
    return graphic, caption
