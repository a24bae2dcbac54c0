"""The manuscript's sentences on the clinical tests."""

import pandas as pd

from reportgen.analyses.clinic.analysis import Associations
from reportgen.samples import Samples
from reportgen.stats.permutation import DRAWS
from reportgen.wording import listing

_TESTS = {
    "Fisher": "Fisher's exact test (levels against groups of samples)",
    "Kruskal-Wallis": "the Kruskal-Wallis test (numbers against levels or groups)",
    "Spearman": "Spearman's correlation (numbers against numbers)",
    "score test by subject": "permutation between and within subjects (Strasser and Weber 1999)",
    "log-rank": "the log-rank test",
    "Cox": "Wald's test in Cox regression",
    "Cox likelihood ratio": "the likelihood-ratio test in Cox regression",
    "log-rank scores": "a permutation test of log-rank scores (where events were few)",
}


def clinic_methods(associations: Associations, samples: Samples) -> str:
    """Describe the tests that gave a p-value."""
    ran = associations.table.dropna(subset="p_value")
    if ran.empty:
        return ""
    of_survival, sentences = ran["kind"] == "survival", []
    if not of_survival.all():
        sentences.append(f"The samples' variables were tested by {_tests(ran[~of_survival])}.")
    if of_survival.any():
        sentences += _survival(ran[of_survival], samples)
    if (ran["p_value_from"] == "simulated").any():
        sentences.append(
            "Where approximations fail and the arrangements were too many to list, up to "
            f"{DRAWS:,} were drawn; p-values beyond the reach of the draws were extrapolated."
        )
    if samples.subjects is not None:
        sentences.append("Each subject counted once, however many its samples.")
    if samples.adjust_for and not of_survival.all():
        sentences.append("Tests allowed for the degrees of freedom that the adjustment had used.")
    also = "; those of survival also had to pass when adjusted among themselves"
    also *= bool(of_survival.any() and not of_survival.all())
    sentences.append(f"These p-values were adjusted together (Benjamini and Hochberg 1995){also}.")
    return " ".join(sentences)


def _tests(rows: pd.DataFrame) -> str:
    return listing(
        (text for name, text in _TESTS.items() if name in set(rows["statistic"])), last="or"
    )


def _survival(rows: pd.DataFrame, samples: Samples) -> list[str]:
    covariates = rows["adjusted_for"].max()
    sentences = [
        f"Survival was tested by {_tests(rows)}"
        f"{f', both alone and adjusted for {covariates}' * bool(covariates)}.",
        "Hazard ratios and their Wald intervals came from Cox models with Efron's handling of ties "
        "(Cox 1972), and Kaplan-Meier curves from statsmodels (Seabold and Perktold 2010).",
    ]
    if rows["proportional_p_value"].count():
        sentences.append(
            "Proportional hazards were checked by a score test (Grambsch and Therneau 1994)."
        )
    if samples.subjects is not None:
        sentences.append(
            "A subject counted with its longest time to an event, or else to censoring."
        )
    return sentences
