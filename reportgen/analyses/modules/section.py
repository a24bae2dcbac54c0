"""The modules section: the compact heatmap, the modules' terms, and their ties to the clinic."""

import numpy as np
import pandas as pd

from reportgen.analyses.clinic.analysis import Associations
from reportgen.analyses.clinic.grid_chart import GRID_CAPTION, association_grid
from reportgen.analyses.columns import (
    COUNT_KEYS,
    P_KEYS,
    P_VALUE,
    TERM_KEYS,
)
from reportgen.analyses.modules import findings as text
from reportgen.analyses.modules.analysis import Modules
from reportgen.analyses.modules.details import ModuleView, module_details, module_views
from reportgen.analyses.modules.map_chart import (
    MOST_MARKS,
    Columns,
    Mark,
    compact_heatmap,
    whole_heatmap,
)
from reportgen.arrays import Ints
from reportgen.charts.colors import source_colors
from reportgen.document import (
    Block,
    Column,
    Details,
    Export,
    Figure,
    Heading,
    Paragraph,
    Place,
    Rank,
    Section,
    Table,
)
from reportgen.samples import Samples
from reportgen.study import Prepared
from reportgen.wording import count, listing, p_clause, quoted, shorten

_MOST_DETAILS = 60
_MOST_IN_GRID = 32
_LEVEL_MARK = "†"


def modules_section(
    modules: Modules,
    prepared: Prepared,
    samples: Samples,
    *,
    column_order: Ints,
    tracks: pd.DataFrame,
    grid: Associations | None,
    coherence: pd.Series | None,
) -> Section:
    names = [samples.names[i] for i in column_order]
    columns = Columns(column_order, names, tracks.reindex(names))
    grid = grid or Associations()
    views = module_views(modules, grid, _MOST_DETAILS)
    blocks = _overview(modules, views, prepared, columns)
    if views:
        blocks += [*_module_table(modules, views, coherence), *_grid(modules, grid)]
        detailed = views[:_MOST_DETAILS]
        title = (
            "Each module" if len(detailed) == len(views) else f"The first {len(detailed)} modules"
        )
        blocks.append(Heading(title, "each-module", rank=Rank.DETAIL))
        blocks += module_details(modules, detailed, prepared, columns)
    return Section(
        id="modules",
        title="Modules",
        findings=text.findings(modules, grid),
        blocks=blocks,
        in_brief=2,
        how_to_read=text.how_to_read(modules),
        cautions=text.cautions(modules),
        methods=text.methods(modules, prepared),
        exports=_exports(modules, prepared),
        headline={
            "n_modules": len(views),
            "n_genes_in_modules": len(modules.genes),
            "n_branches_tested": modules.n_branches,
            "n_terms_tested": modules.n_terms,
            "correction": modules.options.correction,
            "p_value_threshold": None if np.isnan(modules.threshold) else modules.threshold,
            "names": modules.labels,
        },
        places=[
            Place(
                f"Module {view.module} ({view.label})",
                view.anchor or "modules",
                view.genes,
                [term["term_name"] for term in view.terms],
            )
            for view in views
        ],
    )


def _overview(
    modules: Modules, views: list[ModuleView], prepared: Prepared, columns: Columns
) -> list[Block]:
    """Return the main heatmap and, folded away, the one that was not asked for."""
    shown = views[:MOST_MARKS]
    colors = source_colors(modules.sources)
    marks = [_mark(view, colors) for view in shown]
    used = {view.naming["source"] for view in shown}
    sources = {source: color for source, color in colors.items() if source in used}
    drawn = (modules.tree, prepared.values, marks, columns, sources)

    cells = "Columns are samples; red is above a gene's mean and blue below. "
    named = "Colours mark the source of each name; small print gives example genes or parts."
    if len(shown) < len(views):
        named += f" Only the best {len(shown)} of the {len(views):,} modules are shown."
    if any(view.row["may_reflect_level"] for view in shown):
        named += f" {_LEVEL_MARK} May only reflect expression level."
    if modules.options.correction != "tree":
        named += " The p-values are not corrected for searching the tree."
    is_main = not modules.options.compress
    whole = Figure(
        "compact-heatmap" if is_main and views else "gene-tree",
        f"The tree of all {count(len(prepared.genes), 'gene')}.",
        f"Rows are genes, and neighbours are averaged where they do not fit. {cells}"
        + (named if views else ""),
        whole_heatmap(*drawn),
        rank=Rank.EVIDENCE if is_main or views else Rank.DETAIL,
    )
    if is_main or not views:
        return [whole]
    compact = Figure(
        "compact-heatmap",
        f"{count(len(prepared.genes), 'gene')}, reduced to {count(len(views), 'module')}.",
        "Each band is a module; its height grows with the logarithm of its number of genes. "
        f"{cells}{named} On the left is the gene tree (distance {text.distance(modules)}): "
        "stumps mark the branches cut away, and grey numbers count the genes hidden between bands.",
        compact_heatmap(*drawn),
    )
    return [compact, Details("whole-tree", "The same tree with nothing hidden", [whole])]


def _mark(view: ModuleView, colors: dict[str, str]) -> Mark:
    lines = [f"{view.module}: {view.label} ({count(len(view.genes), 'gene')})"]
    lines += [
        f"{term['term_name']} ({term['source']}): {count(term['overlap'], 'gene')}, "
        + p_clause(term["p_value"], log10_p=term["log10_p_value"])
        for term in view.lead_terms[:5]
    ]
    in_term = set(view.naming["genes"].split(", "))
    own = (view.naming["term"], view.row["term"])
    others = list(dict.fromkeys(p["term_name"] for p in view.parts if p["term"] not in own))
    examples = ", ".join([gene for gene in view.genes if gene in in_term][:4])
    return Mark(
        node=view.row["node"],
        module=view.module + _LEVEL_MARK * view.row["may_reflect_level"],
        label=view.label,
        aside=f"holds {'; '.join(others[:2])}" if others else examples,
        color=colors[view.naming["source"]],
        tip="\n".join([*lines, f"Most central: {', '.join(view.genes[:5])}"]),
        link=view.link,
    )


def _module_table(
    modules: Modules, views: list[ModuleView], coherence: pd.Series | None
) -> list[Block]:
    flagged = modules.table["may_reflect_level"]
    data = modules.naming_terms.assign(
        label=modules.table["label"].mask(flagged, modules.table["label"] + f" {_LEVEL_MARK}"),
        size=modules.table["size"],
        mean_correlation=modules.table["mean_correlation"],
        link=[view.link for view in views],
        central=[", ".join(view.genes[:3]) for view in views],
    )
    columns = [
        Column("module", "Module", link="link"),
        Column("label", "Name", link="url"),
        Column("size", "Genes", "integer"),
        Column("overlap", "In term", "integer"),
        P_VALUE,
        Column("mean_correlation", "Mean r", "number"),
        Column("central", "Most central genes"),
    ]
    caption = (
        f"{quoted('In term')} counts the module's genes in the term that names it, and p is "
        f"that term's, before correction. {text.threshold(modules)} Mean r is the average "
        "correlation between the module's genes."
    )
    if coherence is not None:
        data["coherence"] = coherence.reindex(modules.lead_terms()).to_numpy()
        columns.insert(-1, Column("coherence", "Coherence", "number", decimals=0, rank=Rank.DETAIL))
    blocks: list[Block] = [
        Table(
            "module-table",
            "The modules, best first.",
            data,
            columns,
            caption,
            "modules",
            200,
            Rank.KEY,
        )
    ]
    if flagged.any():
        note = (
            f"{_LEVEL_MARK} {listing(modules.table.loc[flagged, 'module'], 12)} may only reflect "
            "expression level. The genes of some terms are simply strongly or weakly expressed, "
            "and against genes of like level the best term is no longer significant."
        )
        blocks.append(Paragraph(note, "note"))
    return blocks


def _grid(modules: Modules, grid: Associations) -> list[Block]:
    if not (grid.table["note"] == "").any():
        return []
    labels = {name: f"{name} {shorten(label, 40)}" for name, label in modules.labels.items()}
    caption = (
        f"Each module's eigengene, its main pattern over the samples, is tested. {GRID_CAPTION} "
        "The correction (Benjamini-Hochberg) covers every module and variable."
    )
    if len(labels) > _MOST_IN_GRID:
        caption += f" The {_MOST_IN_GRID} modules with the smallest p-values are shown."
    drawing = association_grid(grid.table, labels=labels, most_targets=_MOST_IN_GRID)
    return [Figure("module-grid", "Modules against the clinical variables.", caption, drawing)]


def _exports(modules: Modules, prepared: Prepared) -> list[Export]:
    naming = modules.naming_terms
    table = modules.table.assign(
        name=modules.table["label"],
        name_term_id=naming["term_id"],
        eigengene_variance_share=modules.table["explained"],
        p_value_given_level=modules.table["level_p_value"],
    )
    extras = ["name", "name_term_id", "mean_correlation", "eigengene_variance_share"]
    extras += ["p_value_given_level", "may_reflect_level"]
    terms = modules.terms.assign(folded_into=modules.terms["term_id"].array[modules.terms["lead"]])
    tree = modules.tree
    owners = np.array([*modules.table["module"], ""])[tree.owners(modules.table["node"].to_numpy())]
    order = prepared.genes[["gene", "gene_id"]].assign(module=owners).take(tree.order)
    return [
        Export(
            "modules", table[["module", "size", "score", *TERM_KEYS, *P_KEYS, *COUNT_KEYS, *extras]]
        ),
        Export("module_genes", modules.genes.drop(columns="row")),
        Export(
            "module_terms",
            terms[["module", *TERM_KEYS, *COUNT_KEYS, *P_KEYS, "folded_into", "genes"]],
        ),
        Export(
            "module_parts",
            modules.parts[["module", "size", *TERM_KEYS, *COUNT_KEYS, *P_KEYS, "genes"]],
            False,
        ),
        Export("module_eigengenes", modules.eigengenes.reset_index(names="sample"), False),
        Export("gene_order", order, False),
    ]
