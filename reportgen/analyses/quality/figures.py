"""The figures of the data section."""

import numpy as np
import pandas as pd

from reportgen.analyses.clinic.grid_chart import GRID_CAPTION, association_grid
from reportgen.analyses.quality.analysis import Projection, Quality, design_columns
from reportgen.analyses.quality.sex_markers import SexCheck
from reportgen.arrays import Ints
from reportgen.charts.colors import SEQUENTIAL, Ramp
from reportgen.charts.heatmap import heatmap
from reportgen.charts.panels import Profile, Scatter, sample_profiles, scatter_plots
from reportgen.document import Figure, Rank
from reportgen.samples import Samples
from reportgen.study import Prepared, Study
from reportgen.wording import listing, number, percent

_GRID_ROWS = 12
_MOST_COLORS = 12
_FEW_SAMPLES = 12
_UNEVEN_LIBRARY = 4  # times smaller than the median
_UNEVEN_MISSING = 0.2  # of the genes, beyond the median


def quality_figures(
    study: Study, prepared: Prepared, quality: Quality, order: Ints, tracks: pd.DataFrame
) -> list[Figure]:
    figures = [
        _components(study, prepared, quality),
        _distributions(prepared, quality.samples.iloc[order], tracks),
        _correlations(quality, order, tracks),
        _component_grid(quality, study.samples),
        _sex_markers(quality.sex) if quality.sex else None,
    ]
    return [figure for figure in figures if figure]


def _shown_if(matters: bool) -> Rank:
    """A check is printed when it has something to show."""
    return Rank.KEY if matters else Rank.DETAIL


def _distributions(prepared: Prepared, table: pd.DataFrame, tracks: pd.DataFrame) -> Figure:
    column = {name: values.to_numpy() for name, values in table.items()}
    ranges = [(column["q05"], column["q95"]), (column["q25"], column["q75"])]
    profiles = [Profile(f"Prepared values ({prepared.unit})", column["median"], ranges)]
    caption = (
        "Each column is a sample. The black line is its median, the dark bar holds the middle half "
        "of its genes, and the pale bar 90% of them."
    )
    is_uneven = False
    if prepared.library_sizes is not None:
        sizes = column["library_size"]
        unit, per = ("millions", 1e6) if np.median(sizes) >= 1e5 else ("thousands", 1e3)
        profiles.append(Profile(f"Library size ({unit} of counts)", sizes / per))
        is_uneven = sizes.min() < np.median(sizes) / _UNEVEN_LIBRARY
    missing = table["missing"]
    if missing.any():
        what = "Not seen" if prepared.missing_is_unseen else "Missing"
        profiles.append(Profile(f"{what} (% of genes)", 100 * column["missing"]))
        caption += f" {missing.idxmax()} lacks the most genes ({percent(missing.max())})."
        is_uneven |= missing.max() - missing.median() > _UNEVEN_MISSING
    graphic = sample_profiles(profiles, list(table.index), tracks)
    title = "The values of each sample."
    return Figure("data-distributions", title, caption, graphic, _shown_if(is_uneven))


def _correlations(quality: Quality, order: Ints, tracks: pd.DataFrame) -> Figure | None:
    shown = np.isin(order, quality.mapped)
    at = np.searchsorted(quality.mapped, order[shown])
    matrix = quality.correlations[np.ix_(at, at)]
    between = matrix[np.triu_indices(len(matrix), 1)]
    between = between[np.isfinite(between)]
    if not len(between):
        return None
    names = list(quality.samples.index[order[shown]])
    least, low, median, high, most = np.quantile(between, [0, 0.01, 0.5, 0.998, 1])
    graphic = heatmap(
        matrix,
        key_title="Correlation",
        ramp=Ramp(SEQUENTIAL, np.floor(low * 100) / 100, np.ceil(high * 100) / 100),
        row_labels=names,
        column_labels=names,
        tracks=tracks[shown],
        max_height=280 if len(matrix) > _FEW_SAMPLES else 160,
        square=True,
    )
    which = "samples" if shown.all() else f"of {len(matrix)} evenly chosen samples"
    caption = (
        f"Pearson correlation of every two {which} over the analysed genes, with the same order in "
        f"rows and columns: {number(least)} to {number(most)}, median {number(median)}. A pale "
        "cross would be a sample unlike the others, and a dark block a group."
    )
    rank = _shown_if(bool(shown.all()) and len(quality.outliers) + len(quality.duplicates) > 0)
    return Figure("data-correlations", "How alike the samples are.", caption, graphic, rank)


def _components(study: Study, prepared: Prepared, quality: Quality) -> Figure:
    before, after, samples = quality.before, quality.after, study.samples
    outliers = list(quality.samples.index[quality.outliers])
    colors = _colors(study, after or before)

    def panel(title: str, projection: Projection, variable: str | None) -> Scatter:
        x, y = (
            projection.scores[name].rename(f"{name} ({percent(share)} of the variation)")
            for name, share in zip(("PC1", "PC2"), projection.shares, strict=False)
        )
        return Scatter(title, x, y, samples.table[variable] if variable else None, outliers)

    caption = (
        "Samples that lie close have similar expression; if they gather by batch, that is a "
        "warning. The axes are the first two principal components of "
        f"{component_genes(prepared, before)}."
    )
    if after:
        taken_out = _most_visible(before, samples.adjust_for)
        panels = [panel("Before", before, taken_out), panel("After", after, taken_out)]
        panels += [panel(f"After, by {name}", after, name) for name in colors[:1]]
        caption += (
            f" After taking out {listing(samples.adjust_for)}, its values mix by construction, "
            "whatever else went with them."
        )
    else:
        panels = [panel(f"By {name}", before, name) for name in colors] or [panel("", before, None)]
        if len(panels) > 1:
            caption += " The panels differ only in colour."
    if outliers:
        caption += " Outliers are ringed."
    graphic = scatter_plots(panels, height=140)
    return Figure(
        "data-components", "Principal components of the samples.", caption, graphic, Rank.KEY
    )


def shows_only_the_design(study: Study, quality: Quality) -> bool:
    """Tell whether the map of the samples has no outlier, adjustment or other column to show."""
    others = set(_colors(study, quality.before)) - set(design_columns(study))
    return not (quality.after or len(quality.outliers) or others)


def _colors(study: Study, projection: Projection) -> list[str]:
    """Return two columns to colour by: of an experiment its design, else what the axes follow."""
    samples = study.samples
    ranked = projection.associations.table.sort_values("p_value", kind="stable")
    on_show = ranked["against"].isin(("PC1", "PC2")) & (ranked["kind"] != "survival")
    # What the finding names comes first.
    followed = [*projection.associations.substantial("PC1")["variable"][:1]]
    followed += list(ranked.loc[on_show & ranked["significant"], "variable"])
    design = design_columns(study)
    if samples.is_experiment:
        names = [*design, *followed, *samples.batches]
    else:
        names = [*followed, *design]
    names = names or list(ranked.loc[on_show, "variable"][:1])
    names = [name for name in dict.fromkeys(names) if name not in samples.adjust_for]
    return sorted(names, key=lambda name: _has_too_many_colors(samples.table[name]))[:2]


def component_genes(prepared: Prepared, projection: Projection) -> str:
    """Return "the 2,000 most variable genes", or whichever they were."""
    n = projection.n_genes
    if n == len(prepared.genes):
        return "all analysed genes"
    if prepared.standardised:
        return f"the {n:,} genes that correlate most with the others"
    return f"the {n:,} most variable genes"


def _has_too_many_colors(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype) and column.nunique() > _MOST_COLORS


def _most_visible(projection: Projection, variables: tuple[str, ...]) -> str:
    """Return the one of `variables` that the components follow best."""
    rows = projection.associations.significant("PC1", "PC2")["variable"]
    return next((name for name in rows if name in variables), variables[0])


def _component_grid(quality: Quality, samples: Samples) -> Figure | None:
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
        caption += f" Before and after refer to taking out {listing(samples.adjust_for)}."
    if table["variable"].nunique() > _GRID_ROWS:
        caption += f" The best {_GRID_ROWS} of {table['variable'].nunique():,} variables are shown."
    graphic = association_grid(table, labels=labels, most_variables=_GRID_ROWS)
    matters = not samples.is_experiment and table["significant"].any()
    rank = Rank.EVIDENCE if matters else Rank.DETAIL
    title = "What the principal components follow."
    return Figure("data-component-grid", title, caption, graphic, rank)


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
        "Colour is the recorded sex."
    )
    caption += " In ringed samples, every marker contradicts that." * bool(sex.contradicted.any())
    if sex.mixed.any():
        caption += f" Both are high in {listing(names[sex.mixed], 6)}, which can mean a mixture."
    graphic = scatter_plots([panel], height=140)
    rank = _shown_if(bool(sex.contradicted.any()))
    return Figure("data-sex", "Sex markers.", caption, graphic, rank)
