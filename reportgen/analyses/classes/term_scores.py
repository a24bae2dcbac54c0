"""A score for each sample on the Hallmark terms and on the leads of classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.analyses.classes.analysis import Classes
from reportgen.analyses.clinic.analysis import Associations, associate
from reportgen.analyses.enrichment import describe_terms
from reportgen.annotation import Terms
from reportgen.arrays import Bools, Floats
from reportgen.parallel import blocks
from reportgen.samples import Samples
from reportgen.spec.classes import ClassOptions
from reportgen.stats.rows import ROWS_AT_ONCE, unit_rows
from reportgen.study import Prepared

HALLMARK = "Hallmark"


@dataclass(frozen=True, eq=False)
class TermScores:
    """The Hallmark terms, then the other leads."""

    terms: pd.DataFrame  # the columns of `describe_terms`, and `hallmark`
    scores: Floats  # terms x samples
    associations: Associations  # of the Hallmark terms, each under its id
    followed: pd.DataFrame  # its best substantial row for each variable that a finding may name
    explores: bool  # false in an experiment that has comparisons, which are what it asks


def score_terms(
    adjusted: Prepared,
    terms: Terms,
    classes: Sequence[Classes],
    samples: Samples,
    options: ClassOptions,
    *,
    rng: np.random.Generator,
) -> TermScores:
    """Score the terms, and test the Hallmark ones against the samples' variables.

    Leads are not tested: they were chosen for following a variable.
    """
    table = terms.table
    hallmark = (table["source"] == HALLMARK).to_numpy() & (terms.sizes >= options.min_term_size)
    leads = [key for found in classes for key in found.classes[["source", "term_id"]].to_numpy()]
    of_leads = pd.MultiIndex.from_frame(table[["source", "term_id"]]).get_indexer(
        [tuple(key) for key in leads]
    )
    rows = pd.unique(np.append(np.flatnonzero(hallmark), of_leads[of_leads >= 0]))
    described = describe_terms(terms, rows).assign(hallmark=hallmark[rows])
    scores = sample_scores(adjusted.filled, terms.membership[rows], terms.annotated)
    associations = Associations()
    if tested := described["term_id"][described["hallmark"]].tolist():
        targets = pd.DataFrame(scores[: len(tested)].T, adjusted.sample_names, tested)
        associations = associate(targets, samples, rng=rng)
    # A variable that is compared has its verdicts, and needs no second answer.
    designs = [found.comparison.design for found in classes]
    compared = [name for design in designs if design for name in design.variables]
    followed = associations.substantial()
    followed = followed[~followed["variable"].isin([*compared, *samples.technical])]
    explores = not (samples.is_experiment and classes)
    return TermScores(described, scores, associations, followed, explores)


def sample_scores(values: Floats, sets: sparse.csr_array, background: Bools) -> Floats:
    """Return sets x samples: the mean z-score of a set's genes, less that of the background's.

    The second mean takes out what raises or lowers all of a sample's genes alike.
    """
    rows = sparse.vstack([sets, sparse.csr_array(background[None])], format="csc").astype(float)
    sums = np.zeros((rows.shape[0], values.shape[1]))
    for block in blocks(len(values), ROWS_AT_ONCE):
        sums += rows[:, block] @ unit_rows(values[block])
    means = sums * np.sqrt(values.shape[1] - 1) / np.maximum(rows.sum(axis=1), 1)[:, None]
    return means[:-1] - means[-1]
