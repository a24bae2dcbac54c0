"""The clinical tests, beside R's."""

import json
import subprocess

import numpy as np
import pandas as pd
import pytest

from reportgen.analyses.clinic.contingency import fisher_test, simulated_fisher
from reportgen.analyses.clinic.cox import fit_cox
from reportgen.analyses.clinic.survival import kaplan_meier, survival_curves
from reportgen.stats.groups import indicators
from reportgen.stats.permutation import ScoreTest
from tests.analyses.clinic.made import cohort, results
from tests.made import frame

N = 90
TABLES = {
    "two_by_two": [[9, 2], [3, 12]],
    "rare_levels": [[20, 1, 0, 2, 9], [4, 0, 3, 1, 15]],
    "three_by_four": [[8, 1, 3, 2], [2, 7, 4, 1], [1, 2, 3, 9]],
    "perfect": [[95, 0], [0, 33]],
    "strong": [[14, 1, 0, 1], [0, 12, 2, 0], [1, 0, 13, 1], [0, 1, 0, 9]],
    "weak": [[4, 3, 2, 1, 2], [2, 5, 3, 2, 1], [3, 1, 4, 4, 0], [1, 2, 1, 3, 4]],
}
R = """
suppressMessages({library(survival); library(jsonlite)})
folder <- commandArgs(TRUE)[1]
d <- read.csv(file.path(folder, "d.csv"), stringsAsFactors = TRUE, na.strings = "")
d$pair <- (seq_len(nrow(d)) - 1) %/% 3
y <- Surv(d$time, d$event)
k <- 1:24
wald <- function(fit) coef(summary(fit))[1, c(2, 5)]
spearman <- function(...) unlist(cor.test(..., method = "spearman")[c("estimate", "p.value")])
known <- !is.na(d$age)
d$z <- as.vector(scale(d$position)); d$z_known <- d$position / sd(d$position[known])
full <- coxph(y ~ position + age + sex, d)
curve <- summary(survfit(y ~ 1))
by_subject <- aggregate(position ~ pair, d, mean)
cat(toJSON(digits = NA, list(
  age_clusters = kruskal.test(age ~ clusters, d)$p.value,
  age_h = kruskal.test(age ~ clusters, d)$statistic,
  grade_clusters = kruskal.test(as.integer(grade) ~ clusters, d)$p.value,
  sex_position = kruskal.test(position ~ sex, d)$p.value,
  sex_clusters = fisher.test(d$sex, d$clusters)$p.value,
  age_position = spearman(d$age, d$position, exact = FALSE),
  grade_position = spearman(as.integer(d$grade), d$position, exact = FALSE),
  small_spearman = spearman(d$weight[1:8], d$position[1:8], exact = TRUE),
  small_wilcoxon = wilcox.test(d$position[1:5], d$position[6:11], exact = TRUE)$p.value,
  subject_spearman = spearman(d$weight[1:30], by_subject$position, exact = FALSE),
  log_rank = pchisq(survdiff(y ~ clusters, d)$chisq, 2, lower.tail = FALSE),
  strong = summary(coxph(Surv(k) ~ I((k > 12) * 8 + sin(k) + k / 9)))$logtest[3],
  cox = wald(coxph(y ~ z, d)),
  cox_adjusted = wald(coxph(y ~ z_known + age + sex, d)),
  clusters_adjusted = anova(coxph(y ~ age + sex, d), coxph(y ~ age + sex + clusters, d))[2, 4],
  interval = exp(confint(coxph(y ~ z_known + age + sex, d))[1, ]),
  cluster_ratios = summary(coxph(y ~ clusters, d))$conf.int[, c(1, 3, 4)],
  drift = cox.zph(full)$table[1, 3],
  cluster_drift = cox.zph(coxph(y ~ clusters, d))$table[1, 3],
  medians = summary(survfit(y ~ clusters, d, conf.type = "log-log"))$table[, 7:9],
  coefficients = coef(full), errors = sqrt(diag(vcov(full))), residuals = residuals(full),
  curve = list(time = curve$time, share = curve$surv, at_risk = curve$n.risk),
  cmh = mantelhaen.test(d$grade, d$clusters, (seq_len(nrow(d)) - 1) %/% 15)$statistic,
  tables = lapply(fromJSON(file.path(folder, "tables.json")),
                  function(table) fisher.test(table, workspace = 2e7)$p.value)
)))
"""


@pytest.fixture(scope="module")
def d():
    rng = np.random.default_rng(1)
    position = rng.normal(size=N)
    age = np.round(55 + 4 * position + rng.normal(0, 9, N))
    age[[3, 40, 41]] = np.nan
    return frame(
        {
            "position": position,
            "clusters": pd.qcut(position + rng.normal(size=N), 3, ["C1", "C2", "C3"]).astype(str),
            "age": age,
            "weight": rng.normal(70, 9, N),
            "sex": np.where(position + rng.normal(0, 2, N) > 0, "F", "M"),
            "grade": pd.qcut(position + rng.normal(0, 3, N), 3, ["I", "II", "III"]),
            "time": np.ceil(rng.exponential(12 * np.exp(-0.5 * position))),  # with many ties
            "event": rng.random(N) < 0.75,
        }
    )


@pytest.fixture(scope="module")
def r(rscript, d, tmp_path_factory):
    folder = tmp_path_factory.mktemp("r")
    d.to_csv(folder / "d.csv")
    (folder / "tables.json").write_text(json.dumps(TABLES))
    (folder / "script.R").write_text(R)
    command = [rscript, folder / "script.R", folder]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


@pytest.fixture(scope="module")
def ours(d):
    samples = cohort(
        d[["age", "sex", "grade"]], time=d.time, event=d.event, covariates=("age", "sex")
    )
    return results(d[["clusters", "position"]], samples)


def same(expected):
    return pytest.approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("variable", "against", "test"),
    [
        ("age", "clusters", "Kruskal-Wallis"),
        ("grade", "clusters", "Kruskal-Wallis"),
        ("sex", "position", "Kruskal-Wallis"),
        ("sex", "clusters", "Fisher, exact"),
    ],
)
def test_tests_of_groups_equal_r(ours, r, variable, against, test):
    row = ours.loc[variable, against]
    assert (row.test, [row.p_value]) == (test, same(r[f"{variable}_{against}"]))


def test_epsilon_squared_counts_the_samples_with_a_value(ours, r):
    row = ours.loc["age", "clusters"]
    assert (row.n, row.effect) == (N - 3, same(r["age_h"][0] / (N - 4)))


@pytest.mark.parametrize("variable", ["age", "grade"])
def test_spearman_equals_cor_test(ours, r, variable):
    row = ours.loc[variable, "position"]
    assert [row.effect, row.p_value] == same(r[f"{variable}_position"])


def test_small_samples_get_the_exact_tests_of_r(d, r):
    row = results(d[["position"]][:8], cohort(d[["weight"]][:8])).iloc[0]
    assert [row.effect, row.p_value] == same(r["small_spearman"])
    row = results(d[["position"]][:11], cohort({"arm": list("aaaaabbbbbb")})).iloc[0]
    assert [row.p_value] == same(r["small_wilcoxon"])


def test_variable_of_the_subject_is_tested_on_subject_means(d, r):
    samples = cohort({"weight": np.repeat(d.weight[:30].to_numpy(), 3)}, subjects=np.arange(N) // 3)
    row = results(d[["position"]], samples).iloc[0]
    assert (row.n, [row.effect, row.p_value]) == (30, same(r["subject_spearman"]))


def test_survival_equals_survdiff_and_coxph(ours, r):
    adjusted = "survival, adjusted for age, sex"
    assert [ours.p_value["survival", "clusters"]] == same(r["log_rank"])
    assert [ours.p_value[adjusted, "clusters"]] == same(r["clusters_adjusted"])
    for variable, key in (("survival", "cox"), (adjusted, "cox_adjusted")):
        row = ours.loc[variable, "position"]
        assert [row.effect, row.p_value] == pytest.approx(r[key], rel=1e-4, abs=0)  # R stops sooner


def test_very_strong_effect_gets_the_likelihood_ratio_of_coxph(r):
    time = np.arange(1, 25)
    samples = cohort({}, time=time, event=np.ones(24))
    row = results({"position": (time > 12) * 8 + np.sin(time) + time / 9}, samples).iloc[0]
    assert row.test == "Cox likelihood ratio"
    assert [row.p_value] == pytest.approx(r["strong"], rel=1e-4, abs=0)


def test_cox_fit_equals_coxph_with_efron_ties(d, r):
    known = d.dropna()
    design = np.column_stack([known.position, known.age, known.sex == "M"])
    fit = fit_cox(known.time.to_numpy(), known.event.to_numpy() > 0, design[None])
    assert fit.coefficients[0] == pytest.approx(r["coefficients"], abs=1e-5)
    assert fit.standard_errors[0] == pytest.approx(r["errors"], abs=1e-5)
    assert fit.residuals[0] == pytest.approx(r["residuals"], abs=1e-4)


def test_interval_of_a_hazard_ratio_equals_confint(ours, r):
    row = ours.loc["survival, adjusted for age, sex", "position"]
    assert [row.effect_low, row.effect_high] == pytest.approx(r["interval"], rel=1e-4)
    row = ours.loc["survival", "clusters"]
    by_r = dict(zip(("C2", "C3"), r["cluster_ratios"], strict=True))
    assert (row.highest, row.lowest) == (max(by_r, key=by_r.get), "C1")
    ratios = [row.effect, row.effect_low, row.effect_high]
    assert ratios == pytest.approx(by_r[row.highest], rel=1e-4)


def test_check_of_proportional_hazards_equals_cox_zph(ours, r):
    p = ours.proportional_p_value
    found = [p["survival, adjusted for age, sex", "position"], p["survival", "clusters"]]
    assert found == pytest.approx(r["drift"] + r["cluster_drift"], rel=1e-4)


def test_kaplan_meier_equals_survfit(d, r):
    curve = kaplan_meier(d.time.to_numpy(), d.event.to_numpy() > 0)
    assert list(curve.steps) == r["curve"]["time"]
    assert curve.share_at(curve.steps) == pytest.approx(r["curve"]["share"])
    assert list(curve.at_risk(curve.steps)) == r["curve"]["at_risk"]


def test_medians_and_hazard_ratios_of_groups_equal_r(d, r):
    curves = survival_curves(cohort({}, time=d.time, event=d.event), d.clusters, 10)
    assert [list(curve.median) for curve in curves.by_group.values()] == r["medians"]
    # The groups are equal in size, so R's first level need not be our reference.
    ratios = {curves.reference: 1} | {name: x[0] for name, x in curves.hazard_ratios.items()}
    expected = [ratio for ratio, _, _ in r["cluster_ratios"]]
    assert [ratios[name] / ratios["C1"] for name in ("C2", "C3")] == pytest.approx(expected, 1e-4)


def test_indicators_within_blocks_give_the_mantel_haenszel_statistic(d, r):
    x, y = (indicators(d[name].cat.codes.to_numpy()) for name in ("grade", "clusters"))
    # Blocks numbered 0 or less are strata of independent units, for which Q is never scaled.
    assert list(ScoreTest(x, y[None], np.arange(N) // 15 - 5).statistic) == same(r["cmh"])


@pytest.mark.parametrize("name", ["two_by_two", "rare_levels", "three_by_four", "perfect"])
def test_exact_fisher_equals_r(r, name):
    found = fisher_test(np.array(TABLES[name]), np.random.default_rng(0))
    assert (found.method, list(found.p)) == ("exact", same(r["tables"][name]))


@pytest.mark.parametrize("name", [name for name in TABLES if name != "strong"])
def test_simulated_fisher_is_within_sampling_error_of_r(r, name):
    found = simulated_fisher(np.array(TABLES[name]), np.random.default_rng(0))
    assert list(found.p) == pytest.approx(r["tables"][name], rel=0.15, abs=0)


def test_simulated_fisher_finds_the_magnitude_of_a_very_small_p(r):
    found = fisher_test(np.array(TABLES["strong"]), np.random.default_rng(0))
    assert found.method == "simulated"
    assert np.log10(found.p) == pytest.approx(np.log10(r["tables"]["strong"]), abs=1)
