"""The figures of the data section."""

import numpy as np
import pandas as pd

from reportgen.analyses.clinic.grid_chart import GRID_CAPTION, association_grid
from reportgen.analyses.quality.analysis import Projection, Quality
from reportgen.analyses.quality.sex_markers import SexCheck
from reportgen.arrays import Ints
from reportgen.charts.colors import SEQUENTIAL, Ramp
from reportgen.charts.heatmap import heatmap
from reportgen.charts.panels import Profile, Scatter, sample_profiles, scatter_plots
from reportgen.document import Figure, Rank
from reportgen.samples import Samples
from reportgen.study import Prepared, Study
from reportgen.wording import listing, number, percent, significant_digits

_GRID_ROWS = 12
_MOST_COLORS = 12


def quality_figures(
    study: Study, prepared: Prepared, quality: Quality, order: Ints, tracks: pd.DataFrame
) -> list[Figure]:
    figures = [
        _distributions(prepared, quality.samples.iloc[order], tracks),
        _correlations(quality, order, tracks),
        _components(quality, study.samples),
        _component_grid(quality),
        _sex_markers(quality.sex) if quality.sex else None,
    ]
    return [figure for figure in figures if figure]


def _distributions(prepared: Prepared, table: pd.DataFrame, tracks: pd.DataFrame) -> Figure:
    column = {name: values.to_numpy() for name, values in table.items()}
    unit = "log2 counts per million" if prepared.scale == "counts" else "log2"
    ranges = [(column["q05"], column["q95"]), (column["q25"], column["q75"])]
    profiles = [Profile(f"Prepared values ({unit})", column["median"], ranges)]
    caption = (
        "Each column is a sample. The black line is its median, the dark bar holds the middle half "
        "of its genes, and the pale bar 90% of them."
    )
    if prepared.library_sizes is not None:
        sizes = column["library_size"]
        profiles.append(Profile("Library size (millions of counts)", sizes / 1e6))
        low, median, high = map(significant_digits, np.quantile(sizes / 1e6, [0, 0.5, 1]))
        caption += f" Libraries hold {low} to {high} million counts (median {median})."
    missing = table["missing"]
    if missing.any():
        profiles.append(Profile("Missing values (% of genes)", 100 * column["missing"]))
        caption += (
            f" Of all values, {percent(missing.mean())} are missing, most in {missing.idxmax()} "
            f"({percent(missing.max())})."
        )
    else:
        caption += " No value is missing."
    graphic = sample_profiles(profiles, list(table.index), tracks)
    return Figure("data-distributions", "The values of each sample.", caption, graphic)


def _correlations(quality: Quality, order: Ints, tracks: pd.DataFrame) -> Figure | None:
    matrix = quality.correlations[np.ix_(order, order)]
    between = matrix[np.triu_indices(len(matrix), 1)]
    between = between[np.isfinite(between)]
    if not len(between):
        return None
    least, low, median, high, most = np.quantile(between, [0, 0.01, 0.5, 0.998, 1])
    names = list(quality.samples.index[order])
    graphic = heatmap(
        matrix,
        key_title="Correlation",
        ramp=Ramp(SEQUENTIAL, np.floor(low * 100) / 100, np.ceil(high * 100) / 100),
        row_labels=names,
        tracks=tracks,
        max_height=280,
        square=True,
    )
    caption = (
        "Pearson correlation of every two samples over the analysed genes, with the same order in "
        f"rows and columns: {number(least)} to {number(most)}, median {number(median)}. A pale "
        "cross is a sample unlike the others, and a dark block a group."
    )
    return Figure("data-correlations", "How alike the samples are.", caption, graphic)


def _components(quality: Quality, samples: Samples) -> Figure:
    before, after = quality.before, quality.after
    outliers = list(quality.samples.index[quality.outliers])
    ranked = (after or before).associations.table.sort_values("p_value", kind="stable")
    on_show = ranked["against"].isin(("PC1", "PC2")) & (ranked["kind"] != "survival")
    best = list(ranked.loc[on_show & ranked["p_value"].notna(), "variable"].unique())
    best.sort(key=lambda name: _has_too_many_colors(samples.table[name]))

    def panel(title: str, projection: Projection, variable: str | None) -> Scatter:
        x, y = (
            projection.scores[name].rename(f"{name} ({percent(share)} of the variance)")
            for name, share in zip(("PC1", "PC2"), projection.shares, strict=False)
        )
        return Scatter(title, x, y, samples.table[variable] if variable else None, outliers)

    caption = f"Each dot is a sample, placed by the {before.n_genes:,} most variable genes."
    if after:
        taken_out = _most_visible(before, samples.adjust_for)
        views = {"Before": before, "After": after}
        panels = [
            panel(f"{when} taking out {listing(samples.adjust_for)}", projection, variable)
            for variable in (taken_out, *best[:1])
            for when, projection in views.items()
        ]
        caption += " Batches mix on the right by construction, whatever else went with them."
    else:
        panels = [panel(name, before, name) for name in best[:2]] or [panel("", before, None)]
        if len(best) > 2:
            caption += " Colours show two of the variables with the smallest p-values."
    if outliers:
        caption += " Outliers are ringed."
    title = "The samples on the first two principal components."
    return Figure("data-components", title, caption, scatter_plots(panels, height=150))


def _has_too_many_colors(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype) and column.nunique() > _MOST_COLORS


def _most_visible(projection: Projection, variables: tuple[str, ...]) -> str:
    """Return the one of `variables` that the components follow best."""
    rows = projection.associations.significant("PC1", "PC2")["variable"]
    return next((name for name in rows if name in variables), variables[0])


def _component_grid(quality: Quality) -> Figure | None:
    views = {"": quality.before}
    if quality.after:
        views = {" before": quality.before, " after": quality.after}
    tables, labels = [], {}
    for when, projection in views.items():
        both = projection.associations.table, projection.associations.diagnostics
        tables += [table.assign(against=table["against"] + when) for table in both if len(table)]
        for name, share in zip(projection.scores, projection.shares, strict=True):
            labels[name + when] = name + when if when else f"{name} ({percent(share)})"
    if not any((table["note"] == "").any() for table in tables):
        return None
    table = pd.concat(tables, ignore_index=True)
    caption = GRID_CAPTION
    if quality.after:
        caption += " Before and after refer to `adjust_for`."
    if table["variable"].nunique() > _GRID_ROWS:
        caption += f" The best {_GRID_ROWS} of {table['variable'].nunique():,} variables are shown."
    graphic = association_grid(table, labels=labels, most_variables=_GRID_ROWS)
    return Figure("data-component-grid", "What the principal components follow.", caption, graphic)


def _sex_markers(sex: SexCheck) -> Figure:
    names = sex.recorded.index
    y = pd.Series(sex.y_level, names, name="Y chromosome genes (log2)")
    x = pd.Series(
        sex.y_level.argsort(kind="stable").argsort() + 1, names, name="Rank of the sample"
    )
    if sex.xist is not None:
        x = pd.Series(sex.xist, names, name=f"{sex.xist_symbol} (log2)")
    panel = Scatter("", x, y, sex.recorded, list(names[sex.contradicted]))
    caption = (
        f"Males express the Y chromosome (the mean of {listing(sex.y_genes)}), and females "
        f"{sex.xist_symbol}. "
        "Colour is the recorded sex. A sample is ringed if no marker speaks for it."
    )
    graphic = scatter_plots([panel], height=140)
    rank = Rank.EVIDENCE if sex.contradicted.any() else Rank.DETAIL
    return Figure("data-sex", "Sex markers.", caption, graphic, rank)
