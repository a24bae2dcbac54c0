"""The data section: what was read and prepared, and the quality of the samples."""

import numpy as np
import pandas as pd

from reportgen.analyses.clinic.findings import describe
from reportgen.analyses.quality.analysis import Projection, Quality
from reportgen.analyses.quality.figures import quality_figures
from reportgen.annotation import Annotation
from reportgen.arrays import Ints
from reportgen.document import Block, Bullets, Column, Export, Heading, Paragraph, Section, Table
from reportgen.remarks import Remarks, Skipped
from reportgen.study import Prepared, Study
from reportgen.variables import follow_up, kind_of, subject_codes
from reportgen.wording import count, listing, number, percent, shorten, significant_digits

_EXCLUDE = "`exclude` under `[samples]`"


def data_section(
    study: Study,
    prepared: Prepared,
    quality: Quality,
    annotation: Annotation | Skipped,
    *,
    column_order: Ints,
    tracks: pd.DataFrame,
) -> Section:
    """`column_order` orders the samples in figures; the rows of `tracks` are in that order."""
    of_annotation = (
        Remarks((annotation.reason,)) if isinstance(annotation, Skipped) else annotation.remarks
    )
    remarks = study.remarks + of_annotation + quality.remarks
    flagged = _flagged(quality)
    blocks: list[Block] = [
        Heading("What was read", id="data-read"),
        *([Bullets(remarks.notes)] if remarks.notes else []),
        _variable_table(study),
        *_unused_columns(study),
        Heading("Quality of the samples", id="data-quality"),
        *quality_figures(study, prepared, quality, column_order, tracks),
    ]
    return Section(
        id="data",
        title="Data",
        findings=[
            f"{_size(study, prepared)} {_verdict(quality, flagged)}",
            *_components_finding(quality),
        ],
        blocks=blocks,
        how_to_read=(
            "Samples that were measured and normalised alike have similar distributions. Blocks in "
            "the correlation map and clouds on the components are welcome where they follow "
            "biology, and a warning where they follow a batch. No sample was left out because of "
            "these checks."
        ),
        cautions=[*remarks.cautions, *_quality_cautions(quality)],
        methods=f"{quality.methods} {_methods(quality)}".strip(),
        exports=[Export("sample_quality", _sample_export(quality, flagged))],
        headline={
            "samples": len(prepared.sample_names),
            "rows_read": len(study.values),
            "genes": len(prepared.genes),
            "scale": prepared.scale,
            "missing_share": float(quality.samples["missing"].mean()),
            **flagged,
        },
    )


def _flagged(quality: Quality) -> dict[str, list[str]]:
    names = quality.samples.index
    return {
        "outliers": list(names[quality.outliers]),
        "near_duplicates": list(names[np.unique(quality.duplicates)]),
        "sex_mismatches": list(names[quality.sex.contradicted]) if quality.sex else [],
    }


def _size(study: Study, prepared: Prepared) -> str:
    text = f"{count(len(prepared.genes), 'gene')} were analysed in "
    text += count(len(prepared.sample_names), "sample")
    if study.samples.subjects is not None:
        text += f" from {count(study.samples.subjects.nunique(), 'subject')}"
    rows = len(study.values)
    text += "." if rows == len(prepared.genes) else f", out of {count(rows, 'row')} read."
    if taken_out := listing(study.samples.adjust_for):
        text += f" The effect of {taken_out} was taken out before modules, coherence and clusters."
    return text


def _verdict(quality: Quality, flagged: dict[str, list[str]]) -> str:
    found = {
        ("outlier", None): len(quality.outliers),
        ("pair of near-duplicates", "pairs of near-duplicates"): len(quality.duplicates),
        (
            "sample whose sex markers contradict the table",
            "samples whose sex markers contradict the table",
        ): len(flagged["sex_mismatches"]),
    }
    if any(found.values()):
        return f"The checks found {listing(count(n, *word) for word, n in found.items() if n)}."
    if not quality.screened:
        return "There are too few samples or genes to look for outliers."
    sex = ", and the sex markers contradict the table in none" if quality.sex else ""
    return f"No sample stands out as an outlier or a near-duplicate{sex}."


def _components_finding(quality: Quality) -> list[str]:
    before = _leading(quality.before)
    if quality.after is None:
        return [f"Of the principal components, {before}."] if before else []
    after = _leading(quality.after)
    parts = [f"Before adjustment, {before}."] if before else []
    parts += [f"After adjustment, {after}."] if after else []
    return [" ".join(parts)] if parts else []


def _leading(projection: Projection) -> str:
    """Say what the largest component that follows anything follows best."""
    for name, share in zip(projection.scores, projection.shares, strict=True):
        rows = projection.associations.significant(name)
        if len(rows):
            return f"{name} ({percent(share)} of the variance) follows {describe(rows.iloc[0])}"
    return ""


def _quality_cautions(quality: Quality) -> list[str]:
    table, names = quality.samples, quality.samples.index
    cautions = []
    if len(quality.outliers):
        distances = table["nearest_distance"]
        usual = distances.median()
        times = distances.iloc[quality.outliers].min() / usual if usual > 0 else np.inf
        one = len(quality.outliers) == 1
        how_far = f"{'' if one else 'at least '}{number(times, 1)} times" if times < 100 else "far"
        cautions.append(
            f"{listing(names[quality.outliers], 20)} {'is an outlier' if one else 'are outliers'}, "
            f"{how_far} further from any other sample than is usual here. A failed or foreign "
            f"sample can distort modules and clusters; it can be left out with {_EXCLUDE}."
        )
    if len(quality.duplicates):
        pairs = (
            f"{names[a]} with {names[b]} (r = {number(quality.correlations[a, b], 3)})"
            for a, b in quality.duplicates
        )
        cautions.append(
            f"Some samples are near-duplicates, far more alike than any others: "
            f"{listing(pairs, 10)}. Counted twice, they make p-values too small. Leave a copy out "
            f"with {_EXCLUDE}, or name a `subject` column if they come from one person."
        )
    if quality.sex and quality.sex.contradicted.any():
        sex = quality.sex
        wrong = (
            f"{name} (recorded as {as_})" for name, as_ in sex.recorded[sex.contradicted].items()
        )
        cautions.append(
            f"The sex markers ({', '.join(sex.markers)}) contradict the sample table in "
            f"{listing(wrong, 20)}. This can mean a slip in the table or swapped samples."
        )
    return cautions


def _variable_table(study: Study) -> Table:
    samples = study.samples
    rows = []
    for name in dict.fromkeys((*samples.variables, *samples.adjust_for)):
        column = samples.table[name]
        kind = kind_of(column) + (", taken out" if name in samples.adjust_for else "")
        rows.append((name, kind, column.count(), _summary(column)))
    if samples.survival:
        known = follow_up(samples).assign(subject=subject_codes(samples)).dropna()
        people = known.drop_duplicates("subject")
        events = f"{count(int(people['event'].sum()), 'event')} in {count(len(people), 'subject')}"
        summary = f"{events}; times: {_summary(people['time'])}"
        rows.append((samples.survival.time_name, "survival", len(known), summary))
    return Table(
        id="data-variables",
        title="The analysed variables.",
        data=pd.DataFrame(rows, columns=["variable", "kind", "n", "summary"]),
        columns=[
            Column("variable", "Variable"),
            Column("kind", "Read as"),
            Column("n", "Samples", "integer"),
            Column("summary", "Values"),
        ],
        caption="Samples are those with a value. `types` under `[samples]` sets how one is read.",
        html_rows=500,
    )


def _summary(column: pd.Series) -> str:
    if not column.count():
        return "none"
    if kind_of(column) == "numeric":
        low, median, high = map(significant_digits, column.quantile([0, 0.5, 1]))
        return f"median {median}, from {low} to {high}"
    counts = column.value_counts(sort=not column.cat.ordered)
    return listing((f"{shorten(str(k), 30)} ({n:,})" for k, n in counts.items() if n), 6)


def _unused_columns(study: Study) -> list[Block]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in study.samples.unused.items():
        by_reason.setdefault(reason, []).append(name)
    parts = [f"{listing(names, 40)} ({reason})" for reason, names in by_reason.items()]
    return [Paragraph(f"Columns not analysed: {'; '.join(parts)}.")] if parts else []


def _sample_export(quality: Quality, flagged: dict[str, list[str]]) -> pd.DataFrame:
    table = quality.samples.join(quality.before.scores)
    columns = ("outlier", "near_duplicate", "sex_mismatch")
    for column, names in zip(columns, flagged.values(), strict=True):
        table[column] = table.index.isin(names)
    return table.rename_axis("sample").reset_index()


def _methods(quality: Quality) -> str:
    text = (
        f"Principal components were computed on the {quality.before.n_genes:,} most variable genes."
    )
    if quality.screened:
        text += (
            " Samples were screened for outliers and near-duplicates by the distance to their "
            "nearest neighbour."
        )
    if quality.sex:
        text += f" Recorded sex was checked against {listing(quality.sex.markers)}."
    return text
