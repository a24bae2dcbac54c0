"""Which terms behave as a unit: the coherence index of Montaner et al. (2009)."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.analyses.coherence.level_matching import LARGEST_DRAWN, match_levels
from reportgen.analyses.coherence.random_sets import random_set_medians
from reportgen.analyses.coherence.set_correlations import correlate_sets
from reportgen.analyses.enrichment import describe_terms
from reportgen.analyses.expression_level import level_bins
from reportgen.annotation import Terms
from reportgen.arrays import Floats, Ints
from reportgen.parallel import SERIAL, Workers
from reportgen.remarks import Skipped
from reportgen.spec.coherence import CoherenceOptions
from reportgen.stats.corrections import adjust
from reportgen.stats.groups import indicators
from reportgen.stats.rows import convert_rows, sums_of_squares, unit_rows
from reportgen.stats.tails import drawn_p
from reportgen.study import Prepared
from reportgen.wording import count

COHERENT_ABOVE = 95.0
STRONG = 0.3  # by which a median correlation exceeds that of random genes, to be called strong
_MOST_LEVELS, _GENES_A_LEVEL = 20, 200
_FEWEST_SAMPLES = 3
# A term with nearly all the background's genes has only near-copies of itself to be ranked among.
_LARGEST_SHARE = 0.9
_TAIL = 20  # so many of the largest random medians show how fast their tail falls
_MARGIN = 1e-3  # by which a continued tail must pass, since it is rough and noise must stay quiet


@dataclass(frozen=True, eq=False)
class Shortfall:
    """No term passes the correction, and the number of random sets may be the reason."""

    rows: Ints  # the terms that beat every random set, those furthest beyond them first
    needed: int  # the number of random sets with which the best could pass
    # No term could have passed, or one is far beyond the sets. Else chance may explain `rows`.
    decisive: bool


@dataclass(frozen=True, eq=False)
class Coherence:
    """The terms that were scored."""

    # In the order of `Terms`: term (its row there), source, term_id, term_name, url, depth, size,
    # median_correlation, sd_correlation, random_median_correlation (the middle of the random
    # sets), coherence_index, p_value, adjusted_p_value, coherent (before correction), significant,
    # strong (significant, and well above the random sets).
    table: pd.DataFrame
    # Rows of `table` x prepared genes: a member's median correlation with the term's other genes.
    members: sparse.csr_array
    profiles: Floats  # prepared genes x samples, of length 1; zero for a gene that has none
    sources: list[str]  # all the study's, also those with no term scored
    background_size: int
    n_levels: int  # bins of expression level in which random genes were matched; 1 if they were not
    options: CoherenceOptions
    from_reference: bool
    shortfall: Shortfall | None

    @cached_property
    def index_by_term(self) -> pd.Series:
        return self.table.set_index(["source", "term_id"])["coherence_index"]

    def correlations(self, genes: Ints) -> Floats:
        """Return the correlation matrix of some prepared genes."""
        profiles = self.profiles[genes]
        return profiles @ profiles.T


def score_coherence(
    prepared: Prepared,
    terms: Terms,
    options: CoherenceOptions,
    *,
    reference: Prepared | None = None,
    rng: np.random.Generator,
    workers: Workers = SERIAL,
) -> Coherence | Skipped:
    """Rank each term's median pairwise correlation among those of random sets like it.

    The index is the percentage of random sets with a lower median; p = (b + 1) / (B + 1) for the b
    of B that reach it. One correction covers all sources. With a reference, only the genes that it
    shares with the study count, in terms and in random sets alike. The published method
    matches a term's size; the default matches its genes' expression levels too.
    """
    matrix = prepared if reference is None else reference
    where = "the study" if reference is None else "the reference matrix"
    if len(matrix.sample_names) < _FEWEST_SAMPLES:
        return Skipped(
            f"Correlations need at least {_FEWEST_SAMPLES} samples, and {where} has "
            f"{len(matrix.sample_names)}. A larger matrix can be given as `coherence.reference`."
        )
    rows = pd.Index(matrix.genes["gene"]).get_indexer(prepared.genes["gene"])
    rows[matrix.often_missing[rows]] = -1
    profiles = convert_rows(matrix.filled, rows, unit_rows, np.float32, workers)
    profiles[rows < 0] = 0
    usable = sums_of_squares(profiles) > 0
    background = usable & (terms.annotated | (options.background == "all"))
    membership = sparse.csr_array(terms.membership.multiply(usable))
    membership.eliminate_zeros()
    sizes = np.diff(membership.indptr)
    largest = min(options.max_size, int(_LARGEST_SHARE * background.sum()))
    scored = np.flatnonzero((sizes >= options.min_size) & (sizes <= largest))
    if not len(scored):
        return Skipped(_why_no_term(options, int(background.sum()), reference is not None))

    membership, sizes = membership[scored], sizes[scored].astype(np.int64)
    membership.sort_indices()
    within = correlate_sets(profiles, membership, workers)
    published = options.method == "published"
    drawn = sizes if published else np.minimum(sizes, LARGEST_DRAWN)
    null, pairs = random_set_medians(
        profiles,
        np.flatnonzero(background),
        np.unique(drawn),
        options.random_sets,
        rng=rng,
        workers=workers,
    )
    n_levels = 1
    if published:
        lower, typical, beyond = _rank_among(null, drawn, within.median)
    else:
        most = int(np.clip(background.sum() // _GENES_A_LEVEL, 1, _MOST_LEVELS))
        bins = level_bins(matrix, rows[background], most)
        mixes = membership[:, background] @ indicators(bins)
        matching = match_levels(pairs, bins, mixes, drawn)
        lower, _, beyond = _rank_among(null, drawn, matching.as_plain(within.median))
        typical, n_levels = matching.typical, mixes.shape[1]
    index = 100 * lower / options.random_sets
    p_value = drawn_p(options.random_sets - lower, options.random_sets)
    adjusted = adjust(p_value, options.correction)
    table = describe_terms(terms, scored).assign(
        depth=terms.table["depth"].to_numpy()[scored],
        size=sizes,
        median_correlation=within.median,
        sd_correlation=within.sd,
        random_median_correlation=typical,
        coherence_index=index,
        p_value=p_value,
        adjusted_p_value=adjusted,
        coherent=index > COHERENT_ABOVE,
        significant=adjusted <= options.fdr,
        strong=(adjusted <= options.fdr) & (within.median - typical >= STRONG),
    )
    members = sparse.csr_array(
        (within.members, membership.indices, membership.indptr), shape=membership.shape
    )
    return Coherence(
        table,
        members,
        profiles,
        terms.sources,
        int(background.sum()),
        n_levels,
        options,
        reference is not None,
        None if table["significant"].any() else _shortfall(p_value, beyond, options),
    )


def _rank_among(null: Floats, sizes: Ints, medians: Floats) -> tuple[Ints, Floats, Floats]:
    """Return how many random sets of each term's size lie below it, and their middle.

    The third array is the term's lead over the largest, in e-folds of an exponential tail.
    """
    null.sort()
    distinct, row_of_term = np.unique(sizes, return_inverse=True)
    lower = np.empty(len(sizes), np.int64)
    for size, ordered in zip(distinct, null, strict=True):
        alike = sizes == size
        lower[alike] = np.searchsorted(ordered, medians[alike].astype(null.dtype))
    fold = np.maximum(null[:, -_TAIL:].mean(axis=1) - null[:, -_TAIL - 1], 1e-6)
    beyond = (medians - null[row_of_term, -1]) / fold[row_of_term]
    return lower, null[row_of_term, null.shape[1] // 2].astype(float), beyond


def _shortfall(p_value: Floats, beyond: Floats, options: CoherenceOptions) -> Shortfall | None:
    """Tell whether more random sets could let a term pass, where none does."""
    floor, correction = 1 / (options.random_sets + 1), options.correction
    rows = np.flatnonzero(p_value < 1.5 * floor)
    rows = rows[np.argsort(-beyond[rows], kind="stable")]
    out_of_reach = adjust(np.full(len(p_value), floor), correction)[0] > options.fdr
    if not (out_of_reach or len(rows)):
        return None
    # The extrapolated tail only decides whether to caution; it never makes a term significant.
    far = rows[floor * np.exp(-beyond[rows]) * len(p_value) <= options.fdr * _MARGIN]
    tiny, at_best = 1e-12, p_value.copy()
    at_best[far if len(far) else p_value.argmin()] = tiny
    needed = adjust(at_best, correction).min() / tiny / options.fdr
    step = 10 ** (len(str(round(needed))) - 2)
    return Shortfall(rows, step * math.ceil(round(needed) / step), bool(out_of_reach or len(far)))


def _why_no_term(options: CoherenceOptions, n_genes: int, from_reference: bool) -> str:
    genes = f"{count(n_genes, 'background gene')}"
    fix = "`coherence.min_size` and `coherence.max_size` set the range."
    if from_reference:
        genes += " that the reference matrix shares with the study"
        fix += " A reference with probes for rows needs `coherence.reference_probes`."
    return (
        f"No term has from {options.min_size:,} to {options.max_size:,} of the {genes}, "
        f"without having nearly all of them. {fix}"
    )
