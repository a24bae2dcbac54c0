"""Every design beside limma."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reportgen.analyses.comparisons import precision
from tests.analyses.comparisons import made
from tests.analyses.comparisons.made import BETWEEN, TWO_GROUPS, crossed, experiment, noise, run
from tests.made import make_prepared

SCRIPT = Path(__file__).parents[2] / "reference" / "designs.R"


def ask_limma(rscript, folder, cases):
    """Return our comparison and limma's table for each (prepared, samples, keys, model)."""
    ours, models = {}, {}
    for name, (prepared, samples, keys, model) in cases.items():
        ours[name] = run(prepared, samples, **keys)
        columns = ours[name].design.columns
        table, values = samples.table.iloc[columns], prepared.values
        weighted = ours[name].design.model.weights is not None
        if weighted:
            table = table.assign(size=prepared.effective_library_sizes[columns])
            values = prepared.counts()
        np.ascontiguousarray(values[:, columns]).tofile(folder / f"{name}.bin")
        table.to_csv(folder / f"{name}.tsv", sep="\t", index=False)
        models[name] = model | {"voom": weighted}
    (folder / "models.json").write_text(json.dumps(models))
    subprocess.run([rscript, SCRIPT, folder], check=True, capture_output=True)
    return {name: (ours[name], pd.read_csv(folder / f"{name}.csv")) for name in cases}


def simulated_cases():
    rng = np.random.default_rng(0)

    def study(samples, n_genes=400, **keys):
        values = noise(rng, len(samples.names), n_genes, **keys)
        values[:40] += rng.normal(0, 0.5, (40, 1)) * (samples.table["group"] == "b").to_numpy()
        return make_prepared(values), samples

    two_by_two = crossed(3, group="ab", cell="xy")
    batched = experiment(**two_by_two, batch=[*"ppqpqqpqppqq"], batches=("batch",))
    course = experiment(**crossed(2, group="ab", hour=[0, 2, 6, 24]))
    curve = experiment(**crossed(1, group="ab", hour=range(0, 36, 4)))
    three = experiment(group=[*"aaabbbccc"], dose=[1, 2, 4, 8, 1, 3, 9, 2, 5])
    people = [*"pqrstu", *"pqrvwx"]
    partly = experiment(group=[*"aaaaaabbbbbb"], person=people, subject="person")
    visits = crossed(1, group="ab", number=range(4), cell="xy")
    animals = [f"{g}{n}" for g, n in zip(visits["group"], visits["number"], strict=True)]
    repeated = experiment(**visits, person=animals, subject="person")
    uneven = experiment(group=[*"aaaabbbb"])
    counts = made.draw_counts(rng, study(uneven, 3000)[0].values, [1, 0.1, 2, 0.5, 1, 3, 0.2, 1])
    hours = {"time": "hour"}
    return {
        "interaction": (
            *study(batched),
            TWO_GROUPS | BETWEEN,
            {"formula": "~ group * cell + batch", "tested": ":"},
        ),
        "time": (*study(course), hours, {"formula": "~ factor(hour)", "tested": "hour"}),
        "courses": (
            *study(course),
            TWO_GROUPS | hours,
            {"formula": "~ group * factor(hour)", "tested": ":"},
        ),
        "curves": (
            *study(curve),
            TWO_GROUPS | hours,
            {"formula": "~ group * ns(hour, 4)", "tested": ":"},
        ),
        "formula": (
            *study(three),
            {"formula": "~ 0 + group + log2(dose)", "contrast": "(groupb + groupc)/2 - groupa"},
            {"formula": "~ 0 + group + log2(dose)", "contrast": "(groupb + groupc)/2 - groupa"},
        ),
        "within": (
            *study(repeated, subjects=animals, correlation=0.6),
            TWO_GROUPS | BETWEEN,
            {"formula": "~ person + cell + I((group == 'b') * (cell == 'y'))", "tested": "^I"},
        ),
        "partly": (
            *study(partly, subjects=people, correlation=0.6),
            TWO_GROUPS,
            {"formula": "~ group", "tested": "group", "block": "person"},
        ),
        "repeated": (
            *study(repeated, subjects=animals, correlation=0.6),
            {"formula": "~ group * cell", "contrast": "groupb"},
            {"formula": "~ group * cell", "tested": "groupb$", "block": "person"},
        ),
        "voom": (
            made.from_counts(counts, uneven),
            uneven,
            TWO_GROUPS,
            {"formula": "~ group", "tested": "group"},
        ),
    }


@pytest.fixture(scope="module")
def simulated(rscript, tmp_path_factory):
    return ask_limma(rscript, tmp_path_factory.mktemp("limma"), simulated_cases())


@pytest.fixture(scope="module")
def real(rscript, data, tmp_path_factory):
    mammary, fission = made.mammary(data), made.fission(data)
    lactation = {"variable": "status", "case": "pregnant", "control": "lactate"}
    cells = {"between": {"variable": "cell", "case": "luminal", "control": "basal"}}
    strains = {"variable": "strain", "case": "wt", "control": "mut", "time": "minute"}
    cases = {
        "mammary": (*mammary, lactation, {"formula": "~ status + cell", "tested": "status"}),
        "response": (*mammary, lactation | cells, {"formula": "~ status * cell", "tested": ":"}),
        "stress": (
            *fission,
            {"time": "minute"},
            {"formula": "~ strain + factor(minute)", "tested": "minute"},
        ),
        "strains": (*fission, strains, {"formula": "~ strain * factor(minute)", "tested": ":"}),
    }
    answers = ask_limma(rscript, tmp_path_factory.mktemp("limma"), cases)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(precision, "UNEVEN_LIBRARIES", 1)
        weighted = {f"{name}-voom": cases[name] for name in ("response", "strains")}
        return answers | ask_limma(rscript, tmp_path_factory.mktemp("voom"), weighted)


def statistics(comparison, theirs):
    """Return both sides' t, or the roots of their F."""
    ours = comparison.statistics["statistic"]
    return (ours, theirs["t"]) if "t" in theirs else (np.sqrt(ours), np.sqrt(theirs["F"]))


@pytest.mark.parametrize("name", ["interaction", "time", "courses", "curves", "formula", "within"])
def test_a_fixed_model_equals_limma_to_rounding(simulated, name):
    comparison, theirs = simulated[name]
    np.testing.assert_allclose(comparison.statistics["p_value"], theirs["P.Value"], rtol=1e-6)
    if "logFC" in theirs:
        ours = comparison.statistics["log2_fold_change"]
        np.testing.assert_allclose(ours, theirs["logFC"], atol=1e-9)


@pytest.mark.parametrize("name", ["partly", "repeated"])
def test_correlated_subjects_agree_with_duplicate_correlation(simulated, name):
    comparison, theirs = simulated[name]
    # limma's trimmed mean of 400 estimates has a standard error of 0.02, and a bias with few pairs.
    assert comparison.design.model.correlation == pytest.approx(0.6, abs=0.05)
    assert comparison.design.model.correlation == pytest.approx(theirs["correlation"][0], abs=0.08)
    ours, limma = statistics(comparison, theirs)
    assert np.corrcoef(ours, limma)[0, 1] > 0.995
    assert np.median(ours / limma) == pytest.approx(1, abs=0.05)


def test_precision_weights_agree_with_voom(simulated):
    comparison, theirs = simulated["voom"]
    assert comparison.design.model.weights is not None
    # The trend is drawn through 40 points and limma's through about 100, which moves t by under 1%.
    np.testing.assert_allclose(*statistics(comparison, theirs), rtol=0.01, atol=0.02)


@pytest.mark.parametrize("name", ["mammary", "response", "stress", "strains"])
def test_real_experiments_equal_limma_to_rounding(real, name):
    np.testing.assert_allclose(*statistics(*real[name]), atol=1e-6)


@pytest.mark.parametrize("name", ["response-voom", "strains-voom"])
def test_real_experiments_with_weights_agree_with_voom(real, name):
    comparison, theirs = real[name]
    ours, limma = statistics(comparison, theirs)
    # Only genes that are all but absent are weighted otherwise, and by design.
    assert np.isclose(ours, limma, rtol=0.02, atol=0.02).mean() > 0.9
    assert ours.corr(limma) > 0.995
    passing = (theirs["adj.P.Val"] <= 0.05).sum()
    assert comparison.statistics["significant"].sum() == pytest.approx(passing, rel=0.02)


def test_the_deleted_gene_leads_the_strains_courses(real):
    table = real["strains"][0].statistics
    assert table["gene_id"][table["p_value"].idxmin()] == "SPBC2F12.09c"
