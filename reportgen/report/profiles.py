"""The values behind the page's plot of any gene."""

import numpy as np
import pandas as pd

from reportgen.charts.colors import level_colors
from reportgen.levels import labels_of, match_level, match_name
from reportgen.lookup import Group, Profiles
from reportgen.parallel import blocks
from reportgen.pipeline import Results
from reportgen.remarks import Skipped
from reportgen.report.layout import design_variables
from reportgen.samples import Samples
from reportgen.study import Prepared
from reportgen.wording import listing

MOST_SAMPLES = 48  # whose own values the page holds
_LEAST_GROUP = 3  # the mean and SD of fewer would give their values away
_MOST_GROUPS = 24
_MOST_LEVELS = 16
_THIRDS = ["lowest third", "middle third", "highest third"]
_GENES_AT_ONCE = 1000


def groupings(samples: Samples, results: Results) -> dict[str, pd.Series]:
    """Return the ways to group the samples for a plot, by title, the most telling first."""
    table = samples.table
    names = design_variables(samples, results)
    if samples.is_experiment and len(names) > 1:
        crossed = _crossed([_control_first(_as_groups(table[n]), results) for n in names[::-1]])
        if crossed.nunique() <= min(_MOST_LEVELS, len(crossed) / 2):
            return {f"By {crossed.name}": crossed}
    columns = [_as_groups(table[name]) for name in names or samples.variables[:1]]
    if not (isinstance(results.clusters, Skipped) or (names and len(table) <= MOST_SAMPLES)):
        columns.append(results.clusters.cluster.rename("cluster").set_axis(table.index))
    found = {f"By {c.name}": c for c in columns if 1 < c.nunique() <= _MOST_LEVELS}
    return found or {"All samples": pd.Series("all", table.index, "category")}


def profiles(prepared: Prepared, grouped: dict[str, pd.Series]) -> Profiles:
    """Return each sample's values for a small study, and else summaries by group."""
    members = {
        title: [
            (level, color, np.flatnonzero(column == level))
            for level, color in level_colors(column).items()
        ]
        for title, column in grouped.items()
    }
    if len(prepared.sample_names) <= MOST_SAMPLES:
        groups = {
            title: [Group(n, color, len(at), at.tolist()) for n, color, at in parts if len(at)]
            for title, parts in members.items()
        }
        return Profiles(prepared.unit, prepared.sample_names, groups, prepared.values)

    groups, chosen = {}, []
    columns: list[str] = []
    for title, parts in members.items():
        large = [part for part in parts if len(part[2]) >= _LEAST_GROUP]
        if large and len(columns) + len(large) <= _MOST_GROUPS:
            groups[title] = [
                Group(n, color, len(at), [len(columns) + i])
                for i, (n, color, at) in enumerate(large)
            ]
            columns += [f"{grouped[title].name or 'samples'}: {part[0]}" for part in large]
            chosen += [part[2] for part in large]
    within = np.zeros((len(prepared.sample_names), len(chosen)))
    for i, at in enumerate(chosen):
        within[at, i] = 1
    means, sds = np.empty((2, len(prepared.values), len(chosen)))
    for rows in blocks(len(means), _GENES_AT_ONCE):
        present = ~np.isnan(prepared.values[rows])
        values, n = np.where(present, prepared.values[rows], 0), present @ within
        n[n < _LEAST_GROUP] = np.nan
        means[rows] = values @ within / n
        sds[rows] = np.sqrt(np.maximum(values**2 @ within - n * means[rows] ** 2, 0) / (n - 1))
    return Profiles(prepared.unit, columns, groups, means, sds)


def _as_groups(column: pd.Series) -> pd.Series:
    """Return a column as categories: few numbers as they are, and many in thirds."""
    if column.dtype != float:
        return column
    if 2 * column.nunique() <= min(column.count(), 2 * _MOST_LEVELS):
        return labels_of(column)
    thirds = (column.rank() * len(_THIRDS) // (column.count() + 1)).fillna(-1).astype(int)
    return pd.Series(pd.Categorical.from_codes(thirds, _THIRDS), column.index, name=column.name)


def _control_first(column: pd.Series, results: Results) -> pd.Series:
    controls = {
        match_level(column, label)
        for comparison in results.comparisons
        if comparison.design
        for key, name, labels in comparison.design.options.named_levels()
        if key.endswith("control") and match_name(name, [column.name])
        for label in labels
    }
    levels = column.cat.categories
    return (
        column
        if column.cat.ordered
        else column.cat.reorder_categories(sorted(levels, key=lambda level: level not in controls))
    )


def _crossed(columns: list[pd.Series]) -> pd.Series:
    table = pd.concat(columns, axis=1).dropna().sort_values([column.name for column in columns])
    labels = table.astype(str).agg(", ".join, axis=1)
    crossed = labels.astype(pd.CategoricalDtype(labels.unique())).reindex(columns[0].index)
    return crossed.rename(listing(table.columns))
