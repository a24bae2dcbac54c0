"""The data section: what was read and prepared, and the quality of the samples."""

from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.analyses.quality.analysis import Projection, Quality, design_columns
from reportgen.analyses.quality.figures import (
    component_genes,
    quality_figures,
    shows_only_the_design,
)
from reportgen.analyses.quality.sex_markers import SexCheck
from reportgen.annotation import Annotation
from reportgen.arrays import Ints
from reportgen.document import Block, Bullets, Column, Export, Paragraph, Rank, Section, Table
from reportgen.remarks import Remarks, Skipped
from reportgen.study import Prepared, Study
from reportgen.variables import follow_up, kind_of, subject_codes
from reportgen.wording import (
    count,
    listing,
    number,
    p_clause,
    percent,
    quoted,
    shorten,
    significant_digits,
)

NO_ANNOTATION = "No pathway was tested, as the genes were not found in any annotation."
_MOST_GROUPS = 6  # that a sentence lists


def data_section(
    study: Study,
    prepared: Prepared,
    quality: Quality,
    annotation: Annotation | Skipped,
    *,
    column_order: Ints,
    tracks: pd.DataFrame,
    mapped: bool = False,
) -> Section:
    """`column_order` orders the samples in figures; the rows of `tracks` are in that order.

    `mapped` says that another section maps the samples by their design.
    """
    remarks = study.remarks + annotation_remarks(annotation) + quality.remarks
    flagged = _flagged(quality)
    key, *checks = quality_figures(study, prepared, quality, column_order, tracks)
    repeats = mapped and shows_only_the_design(study, quality)
    blocks: list[Block] = [
        replace(key, rank=Rank.DETAIL) if repeats else key,
        *([Bullets(remarks.notes)] if remarks.notes else []),
        _variable_table(study),
        *_unused_columns(study),
        *checks,
    ]
    first = [_size(study, prepared), _handling(study, prepared), _verdict(quality)]
    first += [NO_ANNOTATION] * isinstance(annotation, Skipped)
    return Section(
        id="data",
        title="Data",
        findings=[
            " ".join(filter(None, first)),
            *_depth(prepared),
            *_components_finding(prepared, quality) * (not repeats),
        ],
        blocks=blocks,
        cautions=[*remarks.cautions, *_quality_cautions(quality)],
        advice=[*remarks.advice, *_quality_advice(quality)],
        methods=f"{quality.methods} {_methods(prepared, quality)}".strip(),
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


def annotation_remarks(annotation: Annotation | Skipped) -> Remarks:
    if isinstance(annotation, Skipped):
        return Remarks(advice=(annotation.reason,))
    return annotation.remarks


def _flagged(quality: Quality) -> dict[str, list[str]]:
    names = quality.samples.index
    return {
        "outliers": list(names[quality.outliers]),
        "near_duplicates": list(names[np.unique(quality.duplicates)]),
        "sex_mismatches": list(names[quality.sex.contradicted]) if quality.sex else [],
    }


def _size(study: Study, prepared: Prepared) -> str:
    samples, n_genes = study.samples, len(prepared.genes)
    text = f"{count(n_genes, 'gene')} {'was' if n_genes == 1 else 'were'} analysed in "
    text += count(len(prepared.sample_names), "sample")
    if samples.subjects is not None:
        text += f" from {count(samples.subjects.nunique(), 'subject')}"
        text += f" ({samples.subjects.name})" * samples.is_experiment
    return f"{text}{_groups(study)}."


def _groups(study: Study) -> str:
    """Say how the samples of an experiment are shared out, as the end of a sentence."""
    table = study.samples.table[design_columns(study)]
    if not study.samples.is_experiment or table.empty:
        return ""
    sizes = table.value_counts(sort=False)
    sizes = sizes[sizes > 0]
    if table.shape[1] == 1 and len(sizes) <= _MOST_GROUPS and table.dtypes.iloc[0] == "category":
        groups = (f"{level} (n\u00a0=\u00a0{n})" for (level,), n in sizes.items())
        return f", by {table.columns[0]}: {listing(groups)}"
    each = f"{sizes.min()}" if sizes.nunique() == 1 else f"{sizes.min()} to {sizes.max()}"
    kind = "value" if table.shape[1] == 1 else "combination"
    return f", {each} for each of {count(len(sizes), kind)} of {listing(table.columns)}"


def _handling(study: Study, prepared: Prepared) -> str:
    """Say what was done to the values that a reader of the findings alone must know."""
    said = []
    if prepared.standardised:
        said.append("The values are z-scores, which do not show fold changes.")
    if prepared.scale == "intensity":
        said.append("The values are intensities: each protein or other molecule is called a gene.")
    if prepared.shift_removed:
        said.append(
            f"The samples differed up to {number(2**prepared.shift_removed, 1)}-fold in overall "
            "level, which was taken to be technical and removed."
        )
    if taken_out := listing(study.samples.adjust_for):
        said.append(
            f"The effect of {taken_out} was taken out before modules, coherence and clusters."
        )
    return " ".join(said)


def _depth(prepared: Prepared) -> list[str]:
    if (sizes := prepared.library_sizes) is None:
        return []
    unit, per = (" million", 1e6) if np.median(sizes) >= 1e6 else ("", 1)
    low, median, high = map(significant_digits, np.quantile(sizes / per, [0, 0.5, 1]))
    return [f"The libraries hold {low} to {high}{unit} counts (median {median}{unit})."]


def _verdict(quality: Quality) -> str:
    """Say what the checks did not find: what they found is among the cautions."""
    if not quality.screened:
        return "There are too few samples or genes to look for outliers."
    absent = ["an outlier"] * (not len(quality.outliers))
    absent += ["a near-duplicate"] * (not len(quality.duplicates))
    sentences = [f"The checks flag no sample as {listing(absent, last='or')}."] * bool(absent)
    if quality.sex and not quality.sex.contradicted.any():
        sentences.append("The sex markers contradict the sample table in no sample.")
    return " ".join(sentences)


def _components_finding(prepared: Prepared, quality: Quality) -> list[str]:
    views = {f"Over {component_genes(prepared, quality.before)}": quality.before}
    if quality.after:
        views = {"Before adjustment": quality.before, "After adjustment": quality.after}
    said = [f"{when}, {text}." for when, view in views.items() if (text := _leading(view))]
    return [" ".join(said)] if said else []


def _leading(projection: Projection) -> str:
    """Say what the first of the two drawn components that follows anything follows best."""
    for name, share in zip(("PC1", "PC2"), projection.shares, strict=False):
        for _, row in projection.associations.substantial(name).iterrows():
            evidence = p_clause(row["adjusted_p_value"], "adjusted p")
            axis = f"principal component {name[-1]} ({percent(share)} of the variation)"
            return f"{axis} follows {row['variable']} ({evidence})"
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
            "sample can hide real changes, and distort modules and clusters. None was left out."
        )
    if len(quality.duplicates):
        pairs = (
            f"{names[a]} with {names[b]} (r = {number(r, 3)})"
            for (a, b), r in zip(quality.duplicates, quality.duplicate_correlations, strict=True)
        )
        cautions.append(
            f"Some samples are near-duplicates, far more alike than any others: "
            f"{listing(pairs, 10)}. Counted twice, they make p-values too small."
        )
    if quality.sex and quality.sex.contradicted.any():
        sex = quality.sex
        wrong = (
            f"{name} (recorded as {as_})" for name, as_ in sex.recorded[sex.contradicted].items()
        )
        cautions.append(
            f"The sex markers ({', '.join(sex.markers)}) contradict the sample table in "
            f"{listing(wrong, 20)}. This can mean a slip in the table or swapped samples. No "
            f"sample was left out for it.{_mixtures(sex)}"
        )
    return cautions


def _mixtures(sex: SexCheck) -> str:
    if not len(names := sex.recorded.index[sex.mixed]):
        return ""
    return f" Both kinds of marker are high in {listing(names, 6)}, which can mean mixed samples."


def _quality_advice(quality: Quality) -> list[str]:
    advice = []
    if len(quality.outliers):
        names = ", ".join(map(quoted, quality.samples.index[quality.outliers[:20]]))
        advice.append(f"To leave the outliers out, write exclude = [{names}] under [samples].")
    if len(quality.duplicates):
        advice.append(
            "Of near-duplicates, name one copy in exclude under [samples]; if they come from one "
            "individual, name the column that says so as subject."
        )
    return advice


def _variable_table(study: Study) -> Table:
    samples = study.samples
    rows = []
    for name in dict.fromkeys((*samples.variables, *samples.adjust_for)):
        column = samples.table[name]
        kind = kind_of(column) + (", taken out" if name in samples.adjust_for else "")
        rows.append((name, kind, column.count(), _summary(column, name in samples.masked)))
    if samples.survival:
        known = follow_up(samples).assign(subject=subject_codes(samples)).dropna()
        people = known.drop_duplicates("subject")
        events = f"{count(int(people['event'].sum()), 'event')} in {count(len(people), 'subject')}"
        summary = f"{events}; times: {_summary(people['time'], masked=True)}"
        rows.append((samples.survival.time_name, "survival", len(known), summary))
    masked = (kind == "numeric" and name in samples.masked for name, kind, *_ in rows)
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
        caption="Only samples with a value are counted."
        + " Numbers are coarsened for privacy." * any(masked),
        rank=Rank.DETAIL if _groups(study) else Rank.EVIDENCE,
    )


def _summary(column: pd.Series, masked: bool) -> str:
    """Describe a column. The ends of a `masked` one are not the true ones, so are not given."""
    if not column.count():
        return "none"
    if kind_of(column) == "numeric":
        ends, span = ((0.25, 0.75), "middle half") if masked else ((0, 1), "from")
        median, low, high = map(significant_digits, column.quantile([0.5, *ends]))
        return f"median {median}, {span} {low} to {high}"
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


def _methods(prepared: Prepared, quality: Quality) -> str:
    genes = component_genes(prepared, quality.before)
    text = f"For the quality checks, principal components were computed on {genes}."
    if quality.screened:
        text += (
            " Samples were screened for outliers and near-duplicates by the distance to their "
            "nearest neighbour."
        )
    if quality.sex:
        text += f" Recorded sex was checked against {listing(quality.sex.markers)}."
    return text
