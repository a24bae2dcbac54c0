"""What the clusters, their subgroups and the main trend have to do with the clinic, in words."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from reportgen.analyses.clinic.analysis import Associations
from reportgen.analyses.clinic.charts import cross_counts
from reportgen.analyses.clinic.findings import size_text
from reportgen.analyses.clinic.survival_findings import survival_findings, survival_rows
from reportgen.analyses.clusters.analysis import SampleClusters
from reportgen.remarks import Remarks
from reportgen.samples import Samples
from reportgen.wording import count, listing, p_clause, percent, significant_digits

_CODE = re.compile(
    r"[-+.#\d]+|true|false|yes|no|none|other.*|y|n", re.IGNORECASE
)  # says nothing alone
_STANDS_OUT = 2  # a level's excess in a group, in standard errors
_MOST_MATCHED = 8  # levels that are spelled out


def target_names(clusters: SampleClusters) -> dict[str, str]:
    """Return what each target is called in a sentence."""
    several = clusters.cluster.nunique() > 1
    names = {target: f"the {target}" for target in clusters.groupings if several}
    return names | {"position": "the samples' main trend in expression"}


def followed(target: str, group: pd.Series, associations: Associations, samples: Samples) -> str:
    """Say what the groups of a target follow, if anything explains much of them."""
    rows = associations.substantial(target)
    if rows.empty:
        untested = associations.too_few
        untested = untested[(untested["against"] == target) & (untested["kind"] == "categorical")]
        return matched(group, samples, list(untested["variable"]), exactly=True)
    best = rows.iloc[0]
    holdings = _holdings(group, samples.table[best["variable"]], best)
    text = f"These follow {best['variable']} ({_adjusted(best)}): {holdings}."
    if len(rows) > 1:
        text += f" They also differ in {listing(rows['variable'].iloc[1:], 3)}."
    if technical := [name for name in rows["variable"] if name in samples.technical]:
        text += f" The link with {listing(technical, 3)} may mean that they are technical."
    return text


def matched(
    group: pd.Series, samples: Samples, names: Sequence[str], *, exactly: bool = False
) -> str:
    """Say how the groups fit the first of some columns that they fit without exception."""
    held = {name: cross_counts(group, samples.table[name]) > 0 for name in names}
    for name, cells in sorted(held.items(), key=lambda pair: pair[1].sum(axis=1).max()):
        whole, pure = cells.sum().max() == 1, cells.sum(axis=1).max() == 1
        if len(cells) < 2 or not cells.any(axis=1).all() or not whole or (exactly and not pure):
            continue
        levels = {own: listing(cells.columns[row]) for own, row in cells.iterrows()}
        parts = [f"{words} in {own}" for own, words in levels.items()]
        if _CODE.fullmatch(str(cells.columns[0])):  # "0 in C1" would read as a count
            parts = [f"{own} has {name} {words}" for own, words in levels.items()]
        how = f": {listing(parts) if pure else '; '.join(parts)}" * (
            cells.shape[1] <= _MOST_MATCHED
        )
        return f"These {'match' if pure else 'divide the samples by'} {name}{how}."
    if exactly or group.nunique() < 2:
        return ""
    if (group.groupby([samples.table[name] for name in names]).nunique() == 1).all():
        cells = samples.table[list(names)].groupby(group.array, observed=True)
        alone = [
            f"{name} holds the samples that are {listing(rows.iloc[0])}"
            for name, rows in cells
            if (rows.nunique(dropna=False) == 1).all()
        ]
        return f"These keep all replicates together{f': {listing(alone, 3)}' * bool(alone)}."
    apart = [name for name, cells in held.items() if cells.sum(axis=1).max() == 1]
    return f"None of these mixes the levels of {listing(apart, last='or')}." if apart else ""


def trend(clusters: SampleClusters, associations: Associations) -> list[str]:
    """Say what position follows, where the clusters have not told it."""
    told = associations.substantial("clusters")["variable"]
    rows = associations.substantial("position")
    rows = rows[~rows["variable"].isin(told)]
    if rows.empty:
        return []
    best, names = rows.iloc[0], clusters.cluster.cat.categories
    span = f", from {names[0]} to {names[-1]}," * (len(names) > 1)
    way = "which rises" if best["direction"] > 0 else "which falls"
    if best["highest"]:
        way = f"from {best['lowest']} to {best['highest']}"
    text = (
        f"The main trend among the samples{span} goes with {best['variable']}, {way} (it accounts "
        f"for {percent(best['strength'] ** 2)} of the trend; {_adjusted(best)})."
    )
    return [text + f" It also goes with {listing(rows['variable'].iloc[1:], 3)}." * (len(rows) > 1)]


def lesser_links(clusters: SampleClusters, associations: Associations) -> list[str]:
    """Tell of links that explain little, of there being none, and of what could not be tested."""
    names, table = target_names(clusters), associations.table
    found = Associations(table[(table["kind"] != "survival") & table["against"].isin(names)])
    significant, tested = found.significant()["variable"], found.tested
    sentences = []
    if len(weak := significant[~significant.isin(found.substantial()["variable"])]):
        sentences.append(
            f"There are weaker links, of the groups or of the main trend, with {listing(weak, 5)}."
        )
    if len(tested) and significant.empty:
        variables = tested["variable"].unique()
        what = f"any of {len(variables)} variables" if len(variables) > 3 else ""
        targets = listing((names[target] for target in tested["against"].unique()), last="or")
        sentences.append(
            f"No significant link with {what or listing(variables, last='or')} was found for "
            f"{targets}."
        )
    if len(untested := found.too_few[~found.too_few["variable"].isin(tested["variable"])]):
        sentences.append(
            f"There are too few samples to test {listing(untested['variable'].unique(), 4)}: with "
            f"{size_text(untested.loc[untested['n'].idxmax()])}, divided as they are, even a "
            "perfect match would not be significant."
        )
    return [" ".join(sentences)] if sentences else []


def survival(clusters: SampleClusters, associations: Associations) -> tuple[list[str], list[str]]:
    """Return the finding on survival: first if it is a link, and else second.

    That the clusters have no link must not stand in the brief as if survival had none.
    """
    names = target_names(clusters)
    told = survival_findings(associations, names)
    return (told, []) if len(survival_rows(associations, names).significant()) else ([], told)


def technical_remarks(associations: Associations, samples: Samples) -> Remarks:
    """Caution where the samples lie by how they were processed."""
    remarks = Remarks()
    rows = associations.substantial("clusters", "position")
    rows = rows[rows["variable"].isin(samples.technical)]
    for _, row in pd.concat([rows, associations.troubling("clusters", "position")]).iterrows():
        name = row["variable"]
        who = "The clusters follow" if row["against"] == "clusters" else "The main trend follows"
        caution = (
            f"{who} {name} ({_adjusted(row)}), so the clusters and modules may show how the "
            "samples were processed, and not biology."
        )
        how = f'set `adjust_for = ["{name}"]`'
        if name not in samples.technical:
            how = (
                "copy it from `sample_quality.tsv` to the sample table, and name it in `adjust_for`"
            )
        advice = f"To take {name} out of the clusters and modules, {how} under `[samples]`."
        remarks += Remarks(cautions=(caution,), advice=(advice,))
    return remarks


def _adjusted(row: pd.Series) -> str:
    return p_clause(row["adjusted_p_value"], "adjusted p")


def _holdings(group: pd.Series, column: pd.Series, row: pd.Series) -> str:
    """Say which groups hold what: the medians at both ends, or the levels that stand out most."""
    if row["kind"] != "categorical":
        high, low = (_median(column[group == row[end]]) for end in ("highest", "lowest"))
        return f"its median is {high} in {row['highest']} and {low} in {row['lowest']}"
    counts = cross_counts(group, column)
    sizes = counts.sum(axis=1)
    expected = np.outer(sizes, counts.sum()) / sizes.sum()
    excess = (counts - expected) / np.sqrt(np.maximum(expected, 1))
    highest = excess.max(axis=1).nlargest(3)
    enough = 0 if counts.shape == (2, 2) else min(_STANDS_OUT, highest.max())
    telling = highest.index[highest >= enough]
    parts = []
    for name, level in excess[excess.index.isin(telling)].idxmax(axis=1).items():
        held, is_code = counts.at[name, level], _CODE.fullmatch(str(level))
        verbs = ("has", "have") if is_code else ("is", "are")
        value = f"{column.name} = {level}" if is_code else level
        if 2 * held > sizes[name]:
            parts.append(f"{_part_of(held, sizes[name])} in {name} {verbs[int(held > 1)]} {value}")
        else:
            whole = counts[level].sum()
            parts.append(
                f"{name} holds {_part_of(held, whole)} that {verbs[int(whole > 1)]} {value}"
            )
    # The counts then differ from the sizes of the groups, which the reader has just been told.
    return "where it is known, " * bool(column[group.isin(telling)].isna().any()) + listing(parts)


def _part_of(part: int, whole: int) -> str:
    if part == whole > 1:
        return f"all {whole:,} samples"
    return f"{part:,} of the {count(whole, 'sample')}"


def _median(column: pd.Series) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        rising = column.dropna().sort_values()
        return str(rising.iloc[(len(rising) - 1) // 2])
    return significant_digits(column.median())
