"""What the defaults find in real studies, and that they find nothing once labels are shuffled."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from reportgen.analyses.classes.wording import term_finding
from reportgen.analyses.comparisons.analysis import compare
from tests.analyses.classes import funcluster
from tests.analyses.classes.made import classes_of, plan
from tests.made import load


def first_comparison(study):
    comparison = compare(study.comparisons[0], study.prepared)
    return classes_of(comparison, study.prepared, study.annotation)


@pytest.fixture(scope="module")
def leukaemia():
    return load(Path(__file__).parents[3] / "configs" / "demo.toml")


def test_insulin_raises_four_separate_classes(data, tmp_path):
    spec = funcluster.write_study(data, "insulin", tmp_path, funcluster.ANNOTATION_OF_2006)
    members = first_comparison(load(spec)).members.query("direction == 'up'").set_index("term_name")
    themes = [
        "ubiquitin cycle",
        "translation",
        "generation of precursor metabolites and energy",
        "muscle development",
    ]
    assert members.loc[themes, "class"].nunique() == 4


def test_the_adipose_classes_are_few_and_none_is_a_catch_all(data, tmp_path):
    spec = funcluster.write_study(data, "adipose", tmp_path, funcluster.ANNOTATION_OF_2006)
    found = first_comparison(load(spec))
    for direction, classes in found.classes.groupby("direction"):
        themes = found.members[found.members["direction"] == direction].groupby(["class", "theme"])
        assert 3 <= classes["main"].sum() <= 15
        assert themes.size().max() < classes["n_terms"].sum() / 2
        assert classes["coverage"].max() < 0.25


def leads(found, direction, most):
    classes = found.main_classes.query(f"direction == '{direction}' and verdict == 'changed'")
    return " | ".join(classes["term_name"].head(most)).lower()


def study(folder, matrix, table, **keys):
    comparison = "".join(f"{key} = {value}\n" for key, value in keys.items())
    (folder / "spec.toml").write_text(
        f"[expression]\nfile = '{matrix}'\n[samples]\nfile = '{table}'\n"
        f"[[comparison]]\nname = 'test'\n{comparison}"
    )
    return first_comparison(load(folder / "spec.toml"))


def test_the_lineages_differ_in_their_receptors(leukaemia):
    found = first_comparison(leukaemia)
    assert "t cell" in leads(found, "up", 2) and "mhc" in leads(found, "down", 1)
    assert found.main_classes.groupby("direction").size().max() <= 20
    assert found.classes["coverage"].max() < 0.5


@pytest.mark.parametrize("name", ["NHBE_IFNB", "A549_RSV", "Calu3_SARS2", "aza"])
def test_three_against_three_shows_the_interferon_response(data, name):
    first = first_comparison(load(data / "two-groups" / f"rna_{name}" / "spec.toml")).ranked.head(
        10
    )
    assert (first["verdict"] == "changed").all()
    assert "HALLMARK_INTERFERON_ALPHA_RESPONSE" in set(first["term_id"])


def test_four_pairs_show_that_dexamethasone_quiets_inflammatory_signals(data, tmp_path):
    files = data / "airway" / "counts.csv.gz", data / "airway" / "samples.csv"
    keys = {"variable": "'dex'", "case": "'treated'", "control": "'control'"}
    ranked = study(tmp_path, *files, **keys).ranked
    changed = ranked[ranked["verdict"] == "changed"]
    assert changed.query("direction == 'down'")["term_name"].str.contains("inflammatory").any()
    assert ranked.nsmallest(100, "p_value")["term_name"].str.contains("glucocorticoid").any()


def test_lactation_raises_the_synthesis_of_lipids(data, tmp_path):
    folder = data / "experiments" / "mammary"
    keys = {"variable": "'Status'", "case": "'lactate'", "control": "'pregnant'"}
    found = study(tmp_path, folder / "counts.txt.gz", folder / "samples.tsv", **keys)
    assert "cholesterol" in leads(found, "up", 3)
    assert "Cholesterol" in term_finding(found)


def test_glioblastomas_differ_in_four_known_signals_joined_by_co_expression(data, tmp_path):
    files = data / "tcga-gbm" / "counts.tsv.gz", data / "tcga-gbm" / "clinical.tsv"
    keys = {"variable": "'original_subtype'", "case": "'Mesenchymal'", "control": "'Proneural'"}
    found = study(tmp_path, *files, **keys)
    assert all(word in leads(found, "up", 2) for word in ("inflammat", "mesenchymal"))
    assert all(re.search(words, leads(found, "down", 2)) for words in ("e2f|g2m", "neuron|synap"))
    assert (found.main_classes["n_coexpressed"].head(4) > 0).all()


def test_shuffled_lineages_seldom_give_a_gene_or_a_term(leukaemia):
    rng, samples, reported = np.random.default_rng(0), leukaemia.study.samples, []
    for _ in range(12):
        table = samples.table.take(rng.permutation(128)).set_axis(samples.table.index)
        design = plan(replace(samples, table=table), variable="lineage", case="T", control="B")
        found = first_comparison(replace(leukaemia, comparisons=(design,)))
        reported.append([bool(found.lists), found.terms.count("changed") > 0])
    # At a rate of 5%, three or more of twelve has a chance of 2%.
    assert (np.sum(reported, axis=0) <= 2).all()
