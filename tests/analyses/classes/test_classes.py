import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen.analyses.classes.published import grow_classes
from reportgen.analyses.classes.term_profiles import Profiles, log_correlation_tail
from reportgen.analyses.comparisons.analysis import compare
from reportgen.parallel import Workers
from reportgen.stats.redundancy import fold_sets
from tests.analyses.classes.made import (
    TWO_GROUPS,
    classes_of,
    listed,
    plan,
    planted_study,
    two_groups,
)
from tests.made import make_annotation, make_prepared, make_sets
from tests.naive import classes as naive

SETS = st.lists(st.sets(st.integers(0, 29), min_size=1, max_size=15), min_size=1, max_size=10)


def members_of(prepared, annotation, ready_made=0, **options):
    """Return the terms in classes, by id; `ready_made` lists the first genes."""
    samples = two_groups(len(prepared.sample_names))
    comparison = compare(plan(samples, **TWO_GROUPS), prepared)
    if ready_made:
        comparison = listed(prepared, range(ready_made))
    found = classes_of(comparison, prepared, annotation, **options)
    return found.members.set_index("term_id").sort_index()


@given(SETS)
def test_each_member_overlaps_its_lead_and_no_two_leads_overlap(sets):
    leads = fold_sets(make_sets([sorted(genes) for genes in sets], 30))

    def linked(a, b):
        return 2 * len(sets[a] & sets[b]) >= min(len(sets[a]), len(sets[b]))

    for term, lead in enumerate(leads):
        assert lead <= term and leads[lead] == lead and linked(term, lead)
    assert not any(linked(*pair) for pair in itertools.combinations(set(leads), 2))


def test_a_chain_of_overlaps_does_not_snowball():
    chain = [range(5 * i, 5 * i + 10) for i in range(6)]
    assert list(fold_sets(make_sets(chain, 35))) == [0, 0, 2, 2, 4, 4]


@given(SETS, st.lists(st.integers(0, 11), min_size=30, max_size=30))
def test_the_published_procedure_matches_its_plain_twin(sets, groups):
    matrix = make_sets([sorted(genes) for genes in sets], 30)
    ours = grow_classes(matrix, np.array(groups), 30, 0.05)
    assert [list(members) for members in ours] == naive.published_classes(sets, groups, 30)


@pytest.mark.parametrize("df", [4, 50])
def test_profiles_are_those_of_the_genes_not_shared(df):
    rng = np.random.default_rng(0)
    residuals = rng.normal(size=(60, df)) + rng.normal(size=df)
    sets = [set(rng.choice(60, size, replace=False).tolist()) for size in range(2, 32, 2)]
    correlations = Profiles(residuals).correlator(make_sets([sorted(genes) for genes in sets], 60))
    for row, own in enumerate(sets):
        expected = [naive.profile_correlation(own, other, residuals) for other in sets]
        np.testing.assert_allclose(correlations(row), expected)


@pytest.mark.parametrize("n_samples", [6, 12, 128])
def test_independent_but_coherent_terms_test_as_co_expressed_at_the_nominal_rate(n_samples):
    rng, design = np.random.default_rng(n_samples), plan(two_groups(n_samples), **TWO_GROUPS)
    sets, p = make_sets(np.arange(200).reshape(20, 10), 200), []
    for _ in range(20):
        prepared, _ = planted_study(rng, n_samples, range(20), size=10, n_genes=200)
        profiles = Profiles(design.rotate(prepared.values).residuals)
        r = np.array([*map(profiles.correlator(sets), range(20))])[np.triu_indices(20, 1)]
        p.extend(np.exp(log_correlation_tail(r, profiles.link_df)))
    # 3,800 pairs: three standard errors are 0.011.
    assert np.mean(np.array(p) <= 0.05) == pytest.approx(0.05, abs=0.011)


@pytest.mark.parametrize("n_samples", [12, 128])
@pytest.mark.parametrize("ready_made", [0, 160])
def test_co_regulated_terms_with_no_common_gene_are_joined_and_no_others(n_samples, ready_made):
    study = planted_study(np.random.default_rng(1), n_samples, [0, 0, 1, 2, 3, 4, 5, 6])
    members = members_of(*study, ready_made)
    assert members["class"].iloc[0] == members["class"].iloc[1]
    assert members["class"].nunique() == 7
    (link,) = members[members["link"] == "co-expressed"].itertuples()
    assert {link.Index, link.linked_to} == {"term 000", "term 001"} and link.theme == 2
    assert link.shared_genes == 0 and link.correlation > 0.8 and link.link_adjusted_p_value < 0.05


def test_a_list_of_only_two_co_regulated_terms_is_one_class():
    members = members_of(*planted_study(np.random.default_rng(2), 12, [0, 0]))
    assert sorted(members["link"]) == ["co-expressed", "lead"]


def test_the_published_test_joins_terms_that_only_rise_in_the_same_group():
    study = planted_study(np.random.default_rng(3), 6, range(8))
    assert members_of(*study, method="published")["class"].nunique() < 8
    assert members_of(*study)["class"].nunique() == 8


def test_terms_that_share_genes_are_one_class_across_sources_with_their_themes_apart():
    prepared = make_prepared(np.random.default_rng(4).normal(size=(1000, 3)))
    sets = {"wide": range(60), "narrow": range(15), "kin": range(42, 80), "other": range(100, 130)}
    sets |= {"far": range(200, 300), "copy": range(2, 38)}
    annotation = make_annotation(prepared, sets, [*"AAAAAB"])
    genes = [*range(129, 99, -1), *range(80)]
    found = classes_of(listed(prepared, genes, range(200, 250)), prepared, annotation)
    assert found.members[
        ["direction", "class", "theme", "term_id", "link", "linked_to"]
    ].values.tolist() == [
        ["up", 1, 1, "wide", "lead", ""],
        ["up", 1, 1, "copy", "shared genes", "wide"],
        ["up", 1, 1, "narrow", "shared genes", "wide"],
        ["up", 2, 1, "kin", "lead", ""],
        ["up", 3, 1, "other", "lead", ""],
        ["down", 1, 1, "far", "lead", ""],
    ]
    assert list(found.classes["coverage"]) == [60 / 110, 38 / 110, 30 / 110, 1]
    assert found.classes["genes"][2].startswith("G00129, G00128")
    assert set(found.lead_terms(2)) == {("A", "wide"), ("A", "far")}


def test_themes_that_share_more_genes_than_chance_gives_are_one_class():
    prepared = make_prepared(np.random.default_rng(4).normal(size=(3000, 3)))
    sets = {"lead": range(60), "kin": range(42, 90)} | {
        f"t{i}": range(i, i + 40) for i in range(100, 500, 40)
    }
    found = classes_of(listed(prepared, range(500)), prepared, make_annotation(prepared, sets))
    first = found.members[found.members["class"] == 1]
    assert first[["term_id", "theme", "link", "shared_genes"]].values.tolist() == [
        ["lead", 1, "lead", 60],
        ["kin", 2, "shared genes", 18],
    ]


def test_of_terms_that_say_the_same_a_familiar_one_gives_the_name():
    prepared = make_prepared(np.random.default_rng(4).normal(size=(1000, 3)))
    sets = {"regulation of it": range(44), "it": range(40), "It": range(30)}
    for sources, lead in (("AAA", "it"), (["A", "A", "Hallmark"], "It")):
        annotation = make_annotation(prepared, sets, [*sources])
        found = classes_of(listed(prepared, range(44)), prepared, annotation)
        assert found.classes["term_id"].tolist() == [lead]


def test_threads_change_nothing():
    prepared, annotation = planted_study(np.random.default_rng(5), 20, [*range(10)] * 2, size=10)
    comparison = listed(prepared, range(200))
    one, three = (classes_of(comparison, prepared, annotation, workers=Workers(n)) for n in (1, 3))
    assert (one.members["link"] == "co-expressed").any()
    pd.testing.assert_frame_equal(one.members, three.members, check_exact=True)
