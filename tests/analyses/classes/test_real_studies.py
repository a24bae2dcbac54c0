"""What the defaults find in real studies, and that they find nothing once labels are shuffled."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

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
    members = first_comparison(load(spec)).lists[0].members.set_index("term_name")
    themes = [
        "ubiquitin cycle",
        "translation",
        "generation of precursor metabolites and energy",
        "muscle development",
    ]
    assert members.loc[themes, "class"].nunique() == 4


def test_the_adipose_classes_are_few_and_none_is_a_catch_all(data, tmp_path):
    spec = funcluster.write_study(data, "adipose", tmp_path, funcluster.ANNOTATION_OF_2006)
    for side in first_comparison(load(spec)).lists:
        assert 3 <= len(side.main_classes) <= 15
        assert side.classes["n_terms"].max() < len(side.members) / 2
        assert side.classes["coverage"].max() < 0.25


def test_the_lineages_differ_in_their_receptors(leukaemia):
    up, down = first_comparison(leukaemia).lists
    assert "T cell" in up.main_classes["term_name"].iloc[0]
    assert "MHC" in down.main_classes["term_name"].iloc[0]
    for side in (up, down):
        assert len(side.main_classes) <= 20 and side.classes["coverage"].max() < 0.5


def test_shuffled_lineages_seldom_give_a_gene_or_a_term(leukaemia):
    rng, samples, reported = np.random.default_rng(0), leukaemia.study.samples, []
    for _ in range(12):
        table = samples.table.take(rng.permutation(128)).set_axis(samples.table.index)
        design = plan(replace(samples, table=table), variable="lineage", case="T", control="B")
        found = first_comparison(replace(leukaemia, comparisons=(design,)))
        reported.append([bool(found.lists), found.ranked["significant"].any()])
    # At a rate of 5%, three or more of twelve has a chance of 2%.
    assert (np.sum(reported, axis=0) <= 2).all()
