"""What the clusters and the main line have to do with the clinic."""

import re

import numpy as np
import pandas as pd

from reportgen.analyses.clinic.analysis import TOO_FEW, Associations
from reportgen.analyses.clinic.charts import (
    cross_counts,
)
from reportgen.analyses.clinic.figures import TARGET_NAMES, clinic_blocks
from reportgen.analyses.clinic.findings import describe, evidence, pattern
from reportgen.analyses.clusters.analysis import SampleClusters
from reportgen.document import Heading, Paragraph, Section
from reportgen.samples import Samples
from reportgen.stats.corrections import ALPHA
from reportgen.stats.permutation import DRAWS
from reportgen.variables import follow_up
from reportgen.wording import count, listing, p_clause, significant_digits

# A caution fails a strict build, so it takes an association that is both sure and sizeable.
_TECHNICAL = re.compile(
    r"batch|^site$|(?<![a-z])(data.?set|plate|lane|flow.?cell|chip|slide|run|lab|laboratory|cent(er|re)|platform|"
    r"instrument|sequencer|scanner|operator|technician|kit|rin|tss|(source|study|collection).?site|"
    r"(scan|hyb\w*|seq\w*|prep\w*|extraction|processing).?(date|day))(id|no)?(?![a-z])"
)
_CODE = re.compile(r"[-+.\d]+|true|false|yes|no|y|n", re.IGNORECASE)  # means nothing by itself
_TECHNICAL_STRENGTH = 0.3
_DIAGNOSTIC_STRENGTH = 0.5
_DIAGNOSTIC_P = 0.001


def clinic_part(clusters: SampleClusters, associations: Associations, samples: Samples) -> Section:
    """Return the clinic's findings, blocks, cautions and methods, for the section on clusters."""
    heading = Heading("The clusters against the clinic", id="clinic")
    cautions = _cautions(associations)
    if associations.table.empty:
        text = "There is no clinical variable to test. Name a table of them as `samples.file`."
        return Section("clinic", heading.text, [], [heading, Paragraph(text)], cautions=cautions)
    cluster = clusters.cluster.rename("cluster")
    table = associations.table
    if cluster.nunique() < 2:
        table = table[table["against"] != "clusters"]
    return Section(
        id="clinic",
        title=heading.text,
        findings=_findings(cluster, Associations(table), samples),
        blocks=[heading, *clinic_blocks(table, cluster, clusters.position, samples)],
        how_to_read=(
            "The clinical variables played no part in making the clusters, so these tests are "
            "fair. Each variable is tested on its own: two that go together in these patients "
            "will follow the same clusters, and an association does not show a cause."
        ),
        cautions=cautions,
        methods=_methods(samples),
        headline={
            "clinical_tests": int(table["p_value"].count()),
            "associated_variables": list(associations.significant()["variable"]),
        },
    )


def _findings(cluster: pd.Series, associations: Associations, samples: Samples) -> list[str]:
    table = associations.table
    is_survival = table["kind"] == "survival"
    variables = Associations(table[~is_survival])
    by_cluster, by_position = variables.significant("clusters"), variables.significant("position")
    findings = []
    if len(by_cluster):
        best = by_cluster.iloc[0]
        holdings = _holdings(cluster, samples.table[best["variable"]], best)
        text = f"The clusters follow {best['variable']} ({evidence(best)}): {holdings}."
        if len(by_cluster) > 1:
            text += f" They also differ in {listing(by_cluster['variable'].iloc[1:], 4)}."
        findings.append(text)
    news = by_position[~by_position["variable"].isin(by_cluster["variable"])]
    if len(news):
        follows = "follows" if len(news) == len(by_position) else "also follows"
        text = f"Position on the main line of variation {follows} {describe(news.iloc[0])}"
        more = f", as well as {listing(news['variable'].iloc[1:], 4)}" if len(news) > 1 else ""
        findings.append(f"{text}{more}.")
    if not findings:
        findings += _nothing_found(variables.table)
    return findings + _survival_finding(table[is_survival], samples)


def _holdings(cluster: pd.Series, column: pd.Series, row: pd.Series) -> str:
    """Say which clusters hold what: the medians at both ends, or the levels that stand out most."""
    if row["kind"] != "categorical":
        high, low = (_median(column[cluster == row[end]]) for end in ("highest", "lowest"))
        return f"its median is {high} in {row['highest']} and {low} in {row['lowest']}"
    counts = cross_counts(cluster, column)
    sizes = counts.sum(axis=1)
    expected = np.outer(sizes, counts.sum()) / sizes.sum()
    excess = (counts - expected) / np.sqrt(np.maximum(expected, 1))
    telling = excess.index.isin(excess.max(axis=1).nlargest(4).index) & (excess.max(axis=1) > 0)
    parts = []
    for name, level in excess[telling].idxmax(axis=1).items():
        held = counts.at[name, level]
        is_code = _CODE.fullmatch(str(level))
        value = f"{column.name} = {level}" if is_code else level
        if 2 * held > sizes[name]:
            verbs = ("has", "have") if is_code else ("is", "are")
            parts.append(f"{_part_of(held, sizes[name])} in {name} {verbs[int(held > 1)]} {value}")
        else:
            parts.append(f"{name} holds {_part_of(held, counts[level].sum())} with {value}")
    return listing(parts)


def _part_of(part: int, whole: int) -> str:
    if part == whole > 1:
        return f"all {whole:,} samples"
    return f"{part:,} of the {count(whole, 'sample')}"


def _median(column: pd.Series) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        rising = column.dropna().sort_values()
        return str(rising.iloc[(len(rising) - 1) // 2])
    return significant_digits(column.median())


def _nothing_found(table: pd.DataFrame) -> list[str]:
    tested = table[table["note"] == ""]
    hopeless = table[(table["note"] == TOO_FEW) & ~table["variable"].isin(tested["variable"])]
    sentences = []
    if len(tested):
        names = tested["variable"].unique()
        what = listing(names, last="or") if len(names) <= 3 else f"any of {len(names)} variables"
        targets = _targets(tested)
        least = p_clause(tested["adjusted_p_value"].min(), "smallest adjusted p")
        sentences.append(f"No significant link was found between {what} and {targets} ({least}).")
    if len(hopeless):
        sentences.append(
            f"There are too few samples to test {listing(hopeless['variable'].unique(), 4)} "
            f"against the clusters: with {_size(hopeless)}, even a perfect match would "
            "not be significant."
        )
        exact = (hopeless["against"] == "clusters") & (hopeless["kind"] == "categorical")
        if matches := list(hopeless.loc[exact & (hopeless["strength"] > 1 - 1e-9), "variable"]):
            sentences.append(f"As they stand, the clusters match {listing(matches, 4)}.")
    return [" ".join(sentences)] if sentences else []


def _size(rows: pd.DataFrame) -> str:
    return count(rows["n"].max(), rows["unit"].iloc[0].removesuffix("s"))


def _survival_finding(rows: pd.DataFrame, samples: Samples) -> list[str]:
    if samples.survival is None:
        return []
    if not follow_up(samples)["event"].sum():
        return ["No event was recorded, so survival cannot be tested."]
    tested = rows[rows["note"] == ""]
    if tested.empty:
        return ["There are too few samples to test survival."] * any(rows["note"] == TOO_FEW)
    passed = tested[tested["adjusted_p_value"] <= ALPHA]
    if passed.empty:
        size = _size(tested)
        least = p_clause(tested["adjusted_p_value"].min(), "smallest adjusted p")
        return [f"Survival shows no significant link with {_targets(tested)} ({size}, {least})."]
    # Rows stand with the plain model before the adjusted one, and clusters before position.
    lead = passed.iloc[0]
    when = lead["variable"].partition(", ")[2]
    how = "differs between clusters" if lead["against"] == "clusters" else "follows the main line"
    text = f"When {when}, survival" if when else "Survival"
    text += f" {how}: it is {pattern(lead)} ({lead['n']:,} {lead['unit']}, {evidence(lead)})."
    adjusted = rows[rows["against"] == lead["against"]].iloc[-1]
    when = adjusted["variable"].partition(", ")[2]
    if adjusted["note"] == TOO_FEW:
        text += f" There are too few samples to tell whether this holds when {when}."
    elif adjusted["note"]:
        covariates = listing(samples.survival.covariates)
        text += f" This cannot be told apart from the effect of {covariates}."
    elif adjusted["variable"] != lead["variable"]:
        verdict = "holds" if adjusted["adjusted_p_value"] <= ALPHA else "is not significant"
        text += f" This {verdict} when {when} ({evidence(adjusted)})."
    return [text]


def _targets(rows: pd.DataFrame) -> str:
    return listing((TARGET_NAMES[target] for target in rows["against"].unique()), last="or")


def _cautions(associations: Associations) -> list[str]:
    follows = {"clusters": "The clusters follow", "position": "The main line of variation follows"}
    cautions = []
    for _, row in associations.significant().iterrows():
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", row["variable"]).casefold()
        technical = row["kind"] != "survival" and _TECHNICAL.search(words)
        if technical and row["strength"] >= _TECHNICAL_STRENGTH:
            cautions.append(
                f"{follows[row['against']]} {row['variable']} ({evidence(row)}), which sounds "
                "technical. If it is, the clusters and modules may show a batch effect and not "
                f'biology: take it out with `adjust_for = ["{row["variable"]}"]` under `[samples]`.'
            )
    for _, row in Associations(associations.diagnostics).significant().iterrows():
        if row["adjusted_p_value"] <= _DIAGNOSTIC_P and row["strength"] >= _DIAGNOSTIC_STRENGTH:
            cautions.append(
                f"{follows[row['against']]} {row['variable']} ({evidence(row)}), so the pattern "
                "may be technical. To take it out, add it to the sample table from "
                "`sample_quality.tsv`, and name that column in `adjust_for` under `[samples]`."
            )
    return cautions


def _methods(samples: Samples) -> str:
    text = (
        "Clinical variables were tested against cluster and against position by Fisher's exact "
        "test (two categorical sides), the Kruskal-Wallis test (one) or Spearman's correlation "
        f"(none), with p-values from all or {DRAWS:,} random arrangements where samples were few "
        "or tables too large to list."
    )
    if samples.subjects is not None:
        text += (
            f" The unit was the {samples.subjects.name}: its samples were averaged, and variables "
            "that varied within it were tested by permutation between and within subjects "
            "(Strasser and Weber 1999)."
        )
    if samples.adjust_for:
        text += " Tests allowed for the degrees of freedom that the adjustment had used."
    if samples.survival:
        text += (
            " Survival was compared by the log-rank test and by Cox regression with Efron's "
            "handling of ties (Cox 1972), or by permuting log-rank scores where events were few"
        )
        covariates = listing(samples.survival.covariates)
        text += f", both alone and adjusted for {covariates}." if covariates else "."
        text += (
            " A hazard ratio per SD had Wald's test, or the likelihood-ratio test where Wald's "
            "statistic collapsed under a very strong effect."
        )
        if samples.subjects is not None:
            text += " A subject counted with its longest time to an event, or else to censoring."
    return text + " These p-values were adjusted together (Benjamini and Hochberg 1995)."
