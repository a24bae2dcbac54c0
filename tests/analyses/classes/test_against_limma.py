"""Fold changes and p-values, beside those of limma on the same prepared matrix.

The formulas are the same, so all that is left is rounding, and the point at which the search for
the prior degrees of freedom stops: 1e-8 of their value in limma. A p-value of 1e-70 magnifies
that, hence 1e-5.
"""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reportgen.analyses.comparisons.analysis import compare
from tests.analyses.classes.made import classes_of, plan
from tests.made import load

ROOT = Path(__file__).parents[3]
AIRWAY = """\
[expression]
file = "{data}/airway/counts.csv.gz"
scale = "counts"
[samples]
file = "{data}/airway/samples.csv"
subject = "celltype"
[[comparison]]
name = "dexamethasone"
variable = "dex"
case = "treated"
control = "control"
"""
IN_B = {"where": {"lineage": "B"}}
# By name: our keys, and R's formula for the same model.
LEUKAEMIA = {
    "lineage": ({"variable": "lineage", "case": "T", "control": "B"}, "~ tested"),
    "covariates": (
        {"variable": "fusion", "case": "BCR/ABL", "control": "none", "covariates": ["sex", "age"]}
        | IN_B,
        "~ sex + age + tested",
    ),
    "slope": ({"variable": "age", "covariates": "lineage"}, "~ lineage + tested"),
    "groups": ({"variable": "fusion"} | IN_B, "~ tested"),
}


def limma(rscript, folder, study, prepared, models):
    """Run limma on designs given as {name: (design, formula)}; `tested` is the variable."""
    terms = study.annotation.terms_of(prepared.genes)
    rows = np.flatnonzero((terms.sizes >= 10) & (terms.sizes <= 500))[::20]
    prepared.values.tofile(folder / "values.bin")
    (folder / "sets.json").write_text(
        json.dumps({int(i): (terms.members(i) + 1).tolist() for i in rows})
    )
    table, described = study.study.samples.table.assign(subject=study.study.samples.subjects), {}
    for name, (design, formula) in models.items():
        labels = design.labels
        table[f"tested_{name}"] = (
            labels if design.kind == "slope" else "g" + labels.cat.codes.astype(str)
        )
        described[name] = {
            "formula": formula.replace("tested", f"tested_{name}"),
            "tested": "^tested",
            "samples": (design.columns + 1).tolist(),
            "camera": design.kind != "several groups" and not np.isnan(prepared.values).any(),
        }
    table.to_csv(folder / "samples.tsv", sep="\t", index=False)
    (folder / "models.json").write_text(json.dumps(described))
    subprocess.run([rscript, ROOT / "tests" / "reference" / "limma.R", folder], check=True)
    return folder


def assert_genes_agree(comparison, file):
    ours, theirs = comparison.differential.table, pd.read_csv(file)
    if "logFC" in theirs:
        np.testing.assert_allclose(ours["log2_fold_change"], theirs["logFC"], atol=1e-9)
    np.testing.assert_allclose(ours["p_value"], theirs["P.Value"], rtol=1e-5)
    np.testing.assert_allclose(ours["adjusted_p_value"], theirs["adj.P.Val"], rtol=1e-5)


def assert_terms_agree(comparison, study, file):
    theirs = pd.read_csv(file, index_col=0)
    ranked = classes_of(comparison, study.prepared, study.annotation).ranked
    ours = ranked.set_index("term").loc[theirs.index]
    # The tests differ by design, but ask the same question of a term.
    leaning = -np.log10(theirs["PValue"]) * np.where(theirs["Direction"] == "Up", 1, -1)
    signed = -ours["log10_p_value"] * np.where(ours["direction"] == "up", 1, -1)
    assert len(ours) > 300 and signed.corr(leaning, "spearman") > 0.8


@pytest.fixture(scope="module")
def leukaemia():
    return load(ROOT / "configs" / "demo.toml")


@pytest.fixture(scope="module")
def answers(rscript, leukaemia, tmp_path_factory):
    samples = leukaemia.study.samples
    models = {name: (plan(samples, **keys), formula) for name, (keys, formula) in LEUKAEMIA.items()}
    return limma(rscript, tmp_path_factory.mktemp("limma"), leukaemia, leukaemia.prepared, models)


@pytest.mark.parametrize("name", LEUKAEMIA)
def test_the_leukaemia_study_agrees_with_limma(leukaemia, answers, name):
    comparison = compare(plan(leukaemia.study.samples, **LEUKAEMIA[name][0]), leukaemia.prepared)
    assert_genes_agree(comparison, answers / f"{name}.genes.csv")
    if name != "groups":
        assert_terms_agree(comparison, leukaemia, answers / f"{name}.terms.csv")


def test_gaps_are_treated_as_limma_treats_them(rscript, leukaemia, tmp_path):
    keys, formula = LEUKAEMIA["covariates"]
    design = plan(leukaemia.study.samples, **keys)
    values = leukaemia.prepared.values.copy()
    values[::4][np.random.default_rng(0).random(values[::4].shape) < 0.2] = np.nan
    values[0, design.columns[design.labels == "none"]] = np.nan
    prepared = replace(leukaemia.prepared, values=values)
    limma(rscript, tmp_path, leukaemia, prepared, {"gaps": (design, formula)})
    assert_genes_agree(compare(design, prepared), tmp_path / "gaps.genes.csv")


def test_paired_counts_agree_with_limma_and_show_the_response_to_dexamethasone(
    rscript, data, tmp_path
):
    (tmp_path / "spec.toml").write_text(AIRWAY.format(data=data.as_posix()))
    study = load(tmp_path / "spec.toml")
    (design,) = study.comparisons
    limma(rscript, tmp_path, study, study.prepared, {"dex": (design, "~ subject + tested")})
    comparison = compare(design, study.prepared)
    assert_genes_agree(comparison, tmp_path / "dex.genes.csv")
    assert_terms_agree(comparison, study, tmp_path / "dex.terms.csv")
    raised = set(comparison.genes["gene"].iloc[comparison.lists["up"]])
    assert raised >= {"DUSP1", "FKBP5", "KLF15", "PER1"}
