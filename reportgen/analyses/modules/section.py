"""The modules section: the compact heatmap, the modules' terms, and their ties to the clinic."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.analyses.clinic.analysis import Associations
from reportgen.analyses.clinic.grid_chart import GRID_CAPTION, association_grid, shown_targets
from reportgen.analyses.clinic.survival_figures import survival_forest
from reportgen.analyses.columns import COUNT_KEYS, P_KEYS, P_VALUE, TERM_KEYS
from reportgen.analyses.modules import findings as text
from reportgen.analyses.modules.analysis import Modules
from reportgen.analyses.modules.details import (
    TERM_COLUMNS,
    ModuleView,
    Row,
    module_details,
    module_views,
    term_rows,
)
from reportgen.analyses.modules.map_chart import Columns, Mark, compact_heatmap, whole_heatmap
from reportgen.analyses.modules.methods import DISTANCES, methods
from reportgen.arrays import Ints
from reportgen.document import (
    Block,
    Column,
    Details,
    Export,
    Figure,
    Heading,
    Rank,
    Section,
    Table,
)
from reportgen.samples import Samples
from reportgen.study import Prepared
from reportgen.wording import count, p_clause

MOST_MARKS = 40  # modules in a figure of the HTML page
_KEY_MARKS, _FEW_MARKS, _KEY_HEIGHT = 12, 8, 260.0
_FOLLOWING = 3  # places in the key figure for the modules that follow the samples' variables most
_MOST_DETAILS = MOST_MARKS  # each band has a fold to lead to; the page opens any module as a card
_FEWEST_IN_GRID, _MOST_IN_GRID = 12, 24  # between these, as many as follow any variable
_DOUBTS = {  # a column of the modules' table: its mark, and what that means
    "may_reflect_level": (
        "†",
        "May be an artefact of grouping genes of like abundance.",
    ),
    "one_sample": ("‡", "Mostly the pattern of one sample."),
}
_CELLS = "Columns are samples; red is above a gene's mean and blue below."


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
    grid, search = grid or Associations(), modules.search
    views = module_views(modules, grid, _MOST_DETAILS)
    blocks = _heatmaps(modules, views, _key_modules(modules, samples, grid), prepared, columns)
    if views:
        rank = Rank.EVIDENCE if text.is_small(samples) else Rank.KEY
        # The table comes after the tall figures, since it can break across pages.
        blocks[1:1] = [*_clinic(modules, grid), _module_table(modules, views, coherence, rank)]
        detailed = views[:_MOST_DETAILS]
        title = "Each module" if detailed == views else f"The first {len(detailed)} modules"
        blocks.append(Heading(title, "each-module", rank=Rank.DETAIL))
        blocks += module_details(modules, detailed, prepared, columns)
    findings, in_brief = text.findings(modules, samples, grid)
    return Section(
        id="modules",
        title="Modules",
        findings=findings,
        blocks=[*blocks, *_other_branches(modules)],
        in_brief=in_brief,
        how_to_read=text.how_to_read(modules),
        caveat=text.caveat(modules),
        cautions=text.cautions(modules),
        methods=methods(modules, prepared),
        exports=_exports(modules, prepared),
        headline={
            "n_modules": len(views),
            "n_broad_trends": int(modules.table["broad_trend"].sum()),
            "n_genes_in_modules": len(modules.genes),
            "n_branches_tested": search.n_branches if search else 0,
            "n_terms_tested": search.n_terms if search else 0,
            "method": "published" if modules.options.published else "default",
            "correction": modules.options.correction,
            "p_value_threshold": search.threshold if search and search.threshold > 0 else None,
            "names": modules.labels,
        },
    )


def _heatmaps(
    modules: Modules,
    views: list[ModuleView],
    key_modules: list[str],
    prepared: Prepared,
    columns: Columns,
) -> list[Block]:
    """Return the main heatmap and, folded away, those with more modules and with every gene."""
    places = np.zeros(len(prepared.genes), int)
    places[modules.tree_rows] = modules.tree.starts[: len(modules.tree_rows)]
    marks = {view.module: _mark(modules, view, places) for view in views}
    many = list(marks.values())[:MOST_MARKS]
    is_main = not modules.options.compress
    whole = Figure(
        "compact-heatmap" if is_main and views else "gene-tree",
        f"The tree of all {count(len(modules.tree_rows), 'gene')}.",
        f"Rows are genes, and neighbours are averaged where they do not fit. {_CELLS}"
        + " A line points to the middle of each module." * bool(many)
        + _notes(many, len(views)),
        whole_heatmap(modules.tree, modules.tree_rows, prepared.values, many, columns),
        rank=Rank.EVIDENCE if is_main else Rank.DETAIL,
    )
    if is_main or not views:
        return [whole]

    def compact(name: str, title: str, shown: list[Mark], height: float, rank: Rank) -> Figure:
        tree = "In the tree, modules with like patterns join first."
        if modules.options.published:
            tree = (
                f"On the left is the gene tree (distance {DISTANCES[modules.options.measure]}): "
                "stumps mark the branches cut away, and grey numbers count their genes."
            )
        tells = len(shown) > (1 if modules.options.published else 2)
        caption = f"Each band is a module. {_CELLS}{f' {tree}' * tells}"
        drawing = compact_heatmap(modules.tree, prepared.values, shown, columns, height)
        return Figure(name, title, caption + _notes(shown, len(views)), drawing, rank)

    key = [marks[module] for module in key_modules]
    blocks: list[Block] = [
        compact("compact-heatmap", "Genes that move together.", key, _KEY_HEIGHT, Rank.KEY)
    ]
    if len(many) > len(key):
        more = compact("all-modules", "The modules.", many, 120 + 26.0 * len(many), Rank.DETAIL)
        blocks.append(Details("more-modules", f"A heatmap of {len(many)} modules", [more]))
    return [*blocks, Details("whole-tree", "The tree of all genes", [whole])]


def _key_modules(modules: Modules, samples: Samples, grid: Associations) -> list[str]:
    """Return the best modules, with room kept for those that follow the samples' variables most.

    In a small study the largest show what happened, broad or not.
    """
    table = modules.table
    if text.is_small(samples):
        named = table.loc[table["headline"] & (table["label_row"] >= 0), "module"]
        largest = table.sort_values("size", ascending=False, kind="stable")["module"]
        return list(dict.fromkeys([*named[:_FOLLOWING], *largest]))[:_FEW_MARKS]
    sound = table.loc[table["headline"], "module"].tolist()
    following = grid.significant(*sound)["against"].drop_duplicates().head(_FOLLOWING)
    return list(dict.fromkeys([*following, *sound, *table["module"]]))[:_KEY_MARKS]


def _notes(shown: Sequence[Mark], n_modules: int) -> str:
    some = f" {len(shown)} of the {n_modules:,} are shown." * (len(shown) < n_modules)
    return some + _explained(mark.module for mark in shown)


def _marked(row: Row) -> str:
    return row["module"] + "".join(sign for key, (sign, _) in _DOUBTS.items() if row[key])


def _explained(names: Iterable[str]) -> str:
    marks = "".join(names)
    return "".join(f" {sign} {note}" for sign, note in _DOUBTS.values() if sign in marks)


def _mark(modules: Modules, view: ModuleView, places: Ints) -> Mark:
    lines = [f"{view.module}: {view.label} ({count(len(view.genes), 'gene')})"]
    lines += [
        f"{term['term_name']} ({term['source']}): {count(term['overlap'], 'gene')}, "
        + p_clause(term["p_value"], log10_p=term["log10_p_value"])
        for term in view.lead_terms[:3]
    ]
    rows = view.gene_rows[np.argsort(places[view.gene_rows])]
    named, drivers = view.row["label_row"] >= 0, view.row["drivers"]
    return Mark(
        module=_marked(view.row),
        label=view.label,
        aside=view.row["central_genes"] if named else drivers and f"rich in {drivers}",
        tip="\n".join([*lines, f"Most typical: {', '.join(view.genes[:5])}"]),
        link=view.link,
        rows=rows,
        places=places[rows],
        eigengene=modules.eigengenes[view.module].to_numpy(np.float64),
        node=view.row.get("node", -1),
    )


def _module_table(
    modules: Modules, views: list[ModuleView], coherence: pd.Series | None, rank: Rank
) -> Table:
    table, flagged = modules.table, modules.table["may_reflect_level"]
    naming = modules.naming_terms[["source", "term_id", "url", "p_value", "log10_p_value"]]
    data = table[["module", "size", "mean_correlation", "stability", "drivers"]].assign(
        **naming.fillna({"url": ""}),
        label=table["label"].mask(flagged, table["label"] + " (may only reflect expression level)"),
        link=[view.link for view in views],
        genes=table["central_genes"],
    )
    columns = [
        Column("module", "Module", link="link"),
        Column("label", "Name", link="url"),
        Column("size", "Genes", "integer"),
        Column("genes", "Most typical genes"),
        Column("mean_correlation", "Mean r", "number", rank=Rank.DETAIL),
        Column("stability", "Stability", "percent"),
    ]
    caption = "Stability is the share of its genes that a module keeps when samples are resampled."
    if modules.search and naming["p_value"].notna().any():
        columns.append(replace(P_VALUE, title="p of the name's term", rank=Rank.DETAIL))
        if coherence is not None:
            keys = pd.MultiIndex.from_frame(naming[["source", "term_id"]])
            data["coherence"] = coherence.reindex(keys).to_numpy()
            columns.append(Column("coherence", "Coherence", "number", 0, rank=Rank.DETAIL))
    if (table["drivers"] != "").any():
        columns.append(Column("drivers", "Rich in"))
        caption += " What it is rich in is a clue to its regulator, its cells or its place."
    return Table("module-table", "The modules.", data, columns, caption, rank=rank)


def _clinic(modules: Modules, grid: Associations) -> list[Block]:
    if grid.tested.empty:
        return []
    table = modules.table
    names = modules.naming_terms["term_name"].where(table["label_row"] >= 0, table["central_genes"])
    rows = table.to_dict("records")
    labels = {
        row["module"]: f"{_marked(row)} {name}" for row, name in zip(rows, names, strict=True)
    }
    caption = f"Each module's main pattern over the samples is tested. {GRID_CAPTION}"
    linked = grid.table.loc[grid.table["significant"], "against"].nunique()
    most = min(max(linked, _FEWEST_IN_GRID), _MOST_IN_GRID)
    if len(labels) > most:
        caption += f" The {most} modules with the smallest p-values are shown."
    caption += _explained(labels[module] for module in shown_targets(grid.table, most))
    figure = Figure(
        "module-grid",
        "Modules against the variables of the samples.",
        caption,
        association_grid(grid.table, labels=labels, most_targets=most),
        Rank.EVIDENCE if grid.table["significant"].any() else Rank.DETAIL,
    )
    return [figure, *survival_forest(grid, labels, id="module-survival", noun="module")]


def _other_branches(modules: Modules) -> list[Block]:
    parts = modules.parts[modules.parts["module"] == ""]
    table = Table(
        "other-branches",
        "Branches of the gene tree that are rich in a term, but are no modules.",
        term_rows(parts.to_dict("records")),
        [Column("size", "Branch size", "integer"), *TERM_COLUMNS],
        "The term's genes do lie together, but the branch changes when the samples are resampled, "
        "or follows much the same pattern as a module.",
        rank=Rank.DETAIL,
    )
    return [table] * (not parts.empty)


def _exports(modules: Modules, prepared: Prepared) -> list[Export]:
    table = modules.table.astype(dict.fromkeys(COUNT_KEYS[:-1], "Int64")).assign(
        name=modules.table["label"],
        name_term_id=modules.naming_terms["term_id"],
        eigengene_variance_share=modules.table["explained"],
        p_value_given_level=modules.table["level_p_value"],
    )
    extras = ["name", "name_term_id", "mean_correlation", "eigengene_variance_share"]
    extras += ["p_value_given_level", "may_reflect_level", "central_genes", "stability"]
    extras += ["tightness_p_value", "broad_trend", "one_sample", "drivers"]
    terms = modules.terms.assign(folded_into=modules.terms["term_id"].array[modules.terms["lead"]])
    owners = modules.genes.set_index("row")["module"].reindex(prepared.genes.index, fill_value="")
    order = prepared.genes[["gene", "gene_id"]].assign(module=owners)
    tested = [*TERM_KEYS, *COUNT_KEYS, *P_KEYS]
    return [
        Export(
            "modules", table[["module", "size", "score", *TERM_KEYS, *P_KEYS, *COUNT_KEYS, *extras]]
        ),
        Export("module_genes", modules.genes.drop(columns="row")),
        Export("module_terms", terms[["module", *tested, "folded_into", "genes"]]),
        Export("module_drivers", modules.drivers[["module", "driver", *tested, "genes"]]),
        Export("module_parts", modules.parts[["module", "size", *tested, "genes"]], False),
        Export("module_eigengenes", modules.eigengenes.reset_index(names="sample"), False),
        Export("gene_order", order.take(modules.tree_rows[modules.tree.order]), False),
    ]
