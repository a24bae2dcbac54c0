"""What the report shows of the samples' scores on terms."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from reportgen.analyses.classes.analysis import Classes
from reportgen.analyses.classes.term_scores import TermScores
from reportgen.analyses.clinic.analysis import Associations
from reportgen.analyses.clinic.findings import plain_link
from reportgen.analyses.clinic.grid_chart import association_grid
from reportgen.analyses.clinic.survival_figures import survival_forest
from reportgen.analyses.clinic.survival_findings import survival_findings
from reportgen.analyses.columns import TERM_KEYS
from reportgen.arrays import Floats, Ints
from reportgen.charts.heatmap import heatmap, z_scores
from reportgen.document import Block, Details, Export, Figure, Rank, Section
from reportgen.stats.linkage import average_linkage
from reportgen.stats.rows import unit_rows
from reportgen.stats.tree import lay_out
from reportgen.wording import count, listing, quoted

_PRINTED = 20  # terms
_LEADS = 6  # of each comparison
_FOLLOWED = 2  # variables, in a finding
_NOUN = "pathway score"


def scores_section(
    found: TermScores,
    classes: Sequence[Classes],
    sample_names: Sequence[str],
    *,
    column_order: Ints,
    tracks: pd.DataFrame,
) -> Section:
    """Return the section, which only carries its empty table where no term was scored."""
    scores = pd.DataFrame(found.scores.round(4) + 0.0, columns=list(sample_names))
    export = Export("term_scores", pd.concat([found.terms[TERM_KEYS], scores], axis=1))
    if found.terms.empty:
        return Section("term-scores", "Pathway scores", [], exports=[export])
    hallmark = found.terms[found.terms["hallmark"]]
    labels = dict(zip(hallmark["term_id"], hallmark["term_name"], strict=True))

    def picture(rows: Ints, name: str, what: str, rank: Rank) -> Figure:
        rows = rows[_like_beside_like(found.scores[rows])]
        graphic = heatmap(
            z_scores(found.scores[np.ix_(rows, column_order)]),
            key_title="z-score",
            row_labels=found.terms["term_name"].take(rows).tolist(),
            column_labels=[sample_names[column] for column in column_order],
            tracks=tracks,
            max_height=10.5 * len(rows),
            label_width=290,
        )
        caption = (
            "A score is how high a pathway's genes are in a sample, against its other genes. Red "
            "is above the pathway's mean over the samples and blue below, in standard deviations."
        )
        return Figure(name, f"Each sample's score on {what}.", caption, graphic, rank)

    varied = hallmark.index.to_numpy()[np.argsort(-found.scores[: len(hallmark)].std(axis=1))]
    keys = pd.MultiIndex.from_frame(found.terms[["source", "term_id"]])
    leads = keys.get_indexer([key for each in classes for key in each.lead_terms(_LEADS)])
    leads = pd.unique(leads[leads >= 0])[: _PRINTED // 2 if len(varied) else _PRINTED]
    followed = found.followed.head(_FOLLOWED)
    named = pd.Index(hallmark["term_id"]).get_indexer(pd.Index(followed["against"]))
    rows = pd.unique(np.concatenate([named, leads, varied]))[:_PRINTED]
    kinds = ["the leading pathways"] * bool(len(leads) + len(named))
    kinds += ["the Hallmark pathways that vary most"] * (len(rows) > len({*leads, *named}))
    clinical = _clinical_findings(found.associations, followed, labels)
    blocks: list[Block] = []
    if len(rows):
        rank = Rank.EVIDENCE if clinical or len(leads) else Rank.DETAIL
        blocks.append(picture(rows, "term-scores-heatmap", listing(kinds), rank))
    if len(varied) > _PRINTED:
        whole = picture(varied, "hallmark-scores", "every Hallmark pathway", Rank.DETAIL)
        blocks.append(Details("all-term-scores", "All Hallmark pathways", [whole]))
    return Section(
        id="term-scores",
        title="Pathway scores",
        findings=clinical or [_plain_finding(found)],
        blocks=[*blocks, *_clinical_blocks(found.associations, labels)],
        methods=_methods(found),
        exports=[export],
        headline={"terms": len(found.terms)},
        in_brief=int(bool(clinical) and found.explores),
    )


def _plain_finding(found: TermScores) -> str:
    terms = count(len(found.terms), "pathway or gene set", "pathways and gene sets")
    return f"Each sample has a score on {terms}, which describes it and tests nothing."


def _like_beside_like(scores: Floats) -> Ints:
    return (
        lay_out(average_linkage(unit_rows(scores))).order
        if len(scores) > 2
        else np.arange(len(scores))
    )


def _clinical_findings(
    associations: Associations, followed: pd.DataFrame, labels: dict[str, str]
) -> list[str]:
    clauses = [
        f"{quoted(labels[row['against']])} {plain_link(row)}" for _, row in followed.iterrows()
    ]
    findings = [f"Of the Hallmark pathways, {'; '.join(clauses)}."] if clauses else []
    if (associations.significant()["kind"] == "survival").any():
        findings = [*survival_findings(associations, labels, noun=_NOUN), *findings]
    return findings


def _clinical_blocks(associations: Associations, labels: dict[str, str]) -> list[Block]:
    if associations.tested.empty:
        return []
    grid = Figure(
        "term-scores-clinic",
        "Hallmark scores against the samples' variables.",
        "A larger disc is a stronger association. Unlike a comparison's verdict, this does not ask "
        "whether a pathway stands out from other genes.",
        association_grid(associations.table, labels=labels, most_targets=len(labels)),
        Rank.DETAIL,
    )
    forest = survival_forest(associations, labels, id="term-survival", noun=_NOUN)
    return [*forest, Details("term-associations", "Scores and the samples' variables", [grid])]


def _methods(found: TermScores) -> str:
    text = (
        "A sample's score on a term is the mean z-score of the term's genes, less that of all "
        "annotated genes."
    )
    if len(found.associations.tested):
        text += (
            " Scores on the Hallmark terms were tested against the samples' variables, under one "
            "correction of their own."
        )
    return text
