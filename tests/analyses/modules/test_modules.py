from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata, spearmanr

from reportgen.analyses.modules.analysis import find_modules, gene_profiles, plan_modules
from reportgen.errors import InputError
from reportgen.parallel import Workers
from reportgen.plan import make_plan
from reportgen.remarks import Skipped
from reportgen.resources import shipped
from reportgen.spec.loading import load_spec
from reportgen.spec.modules import ModuleOptions
from tests.analyses.modules.made import find, members, planted, share_of_tight_branches_held
from tests.made import Annotated, make_prepared, random_sets
from tests.naive.modules import greedy_modules, p_values

PLANTED = {frozenset(range(start, start + 20)) for start in (0, 20, 40)}


def modules_of(spec):
    plan = make_plan(load_spec(spec), spec.name)
    known, genes, rng = plan.annotation, plan.prepared.genes, np.random.default_rng(0)
    terms, drivers = known.terms_of(genes), known.drivers_of(genes)
    return find_modules(plan.prepared, terms, ModuleOptions(), drivers=drivers, rng=rng)


def module_of(modules, gene):
    module = modules.genes.loc[modules.genes["gene"] == gene, "module"].item()
    return modules.table.set_index("module").loc[module]


def assert_has_module(modules, name, gene):
    assert name in module_of(modules, gene)["label"]


def test_the_leukaemia_study_has_its_known_modules():
    modules = modules_of(shipped("configs") / "demo.toml")
    assert_has_module(modules, "ribosome", "RPL11")
    assert_has_module(modules, "chromatin", "H2BC7")
    assert_has_module(modules, "cell cycle", "CCNB2")
    assert_has_module(modules, "oxidative phosphorylation", "COX6A1")
    assert_has_module(modules, "TCR", "CD3D")
    assert_has_module(modules, "Interferon alpha", "MX1")
    assert module_of(modules, "CD19").name == module_of(modules, "CD79A").name
    assert "B cells" in module_of(modules, "CD19")["drivers"]
    assert "E2F" in module_of(modules, "CCNB2")["drivers"]
    assert "IRF" in module_of(modules, "MX1")["drivers"]
    assert modules.table.loc[~modules.table["broad_trend"], "size"].max() <= 300
    assert share_of_tight_branches_held(modules) >= 0.9
    assert modules.table["label"].str.casefold().is_unique


def test_the_yeast_cell_cycle_has_replication_and_histone_modules(data, tmp_path):
    yeast = (data / "yeast-spellman").as_posix()
    (tmp_path / "spec.toml").write_text(
        f'[expression]\nfile = "{yeast}/combined.txt.gz"\nscale = "log2"\n'
        f'[annotation]\nassociations = "{yeast}/gene_association.sgd.gz"\n'
        f'ontology = "{data.as_posix()}/annotation-human/go-basic.obo.gz"\n'
    )
    modules = modules_of(tmp_path / "spec.toml")
    assert_has_module(modules, "DNA replication", "POL30")
    assert_has_module(modules, "nucleosome", "HTB1")


@pytest.mark.parametrize("method", ["default", "published"])
@pytest.mark.parametrize("correlation", ["pearson", "spearman"])
def test_planted_modules_are_found_gene_for_gene(correlation, method):
    modules = find(planted(samples=60), correlation=correlation, method=method)
    assert set(members(modules)) == PLANTED
    assert sorted(modules.lead_terms()) == [("Sets", f"T000{i}") for i in range(3)]
    assert not modules.table["may_reflect_level"].any()


@pytest.mark.parametrize("score", ["best", "weighted", "f1"])
def test_modules_are_the_greedy_choice_by_each_score(score):
    study = planted(seed=1, samples=8)
    modules = find(study, score=score, correction="bonferroni")
    tree = modules.tree
    branches = [frozenset(tree.leaves(n).tolist()) for n in np.flatnonzero(tree.sizes >= 5)]
    terms = [set(genes.tolist()) for genes in study.sets]
    scores = []
    for genes, p in zip(branches, p_values(branches, terms, [set(range(400))] * 33), strict=True):
        passed = np.flatnonzero(p <= 0.05 / 33)
        f1 = [2 * len(genes & terms[t]) / (len(genes) + len(terms[t])) for t in passed]
        strengths = -np.log10(p[passed])
        kinds = {"best": strengths, "weighted": [strengths.sum() / len(genes)], "f1": f1}
        scores.append(max(kinds[score]) if len(passed) else None)
    assert set(members(modules)) == set(greedy_modules(branches, scores))
    assert modules.table["score"].is_monotonic_decreasing


def test_opposed_genes_join_their_module_only_under_the_absolute_measure():
    study = planted()
    study.values[:10] *= -1
    study = replace(study)
    assert frozenset(range(20)) in members(find(study, measure="absolute"))
    assert frozenset(range(20)) not in members(find(study))
    inverse = find(study, measure="inverse").tree
    first, second = sorted(inverse.children[400])
    assert first < 10 <= second < 20


def test_spearman_ranks_the_samples_present_and_pearson_uses_filled_values():
    values = np.random.default_rng(0).normal(size=(3, 12))
    values[:2, :2] = np.nan
    prepared = replace(make_prepared(values), filled=np.nan_to_num(values, nan=5))
    ranks = gene_profiles(prepared, ModuleOptions(correlation="spearman"), np.arange(len(values)))
    assert ranks[0] @ ranks[1] == pytest.approx(spearmanr(values[0, 2:], values[1, 2:]).statistic)
    assert np.corrcoef(ranks[2], rankdata(values[2]))[0, 1] == pytest.approx(1)
    rows = gene_profiles(prepared, ModuleOptions(), np.arange(len(values)))
    np.testing.assert_allclose(rows @ rows.T, np.corrcoef(prepared.filled))


def test_the_eigengene_is_the_first_component_and_points_the_way_of_its_genes():
    study = planted()
    modules = find(study)
    genes = modules.genes[modules.genes["module"] == "M2"]
    values = study.values[genes["row"]]
    z = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)
    _, singular, axes = np.linalg.svd(z)
    eigengene = modules.eigengenes["M2"]
    assert abs(np.corrcoef(eigengene, axes[0])[0, 1]) == pytest.approx(1)
    assert eigengene.std() == pytest.approx(1)
    np.testing.assert_allclose(genes["centrality"], np.corrcoef(eigengene, values)[0, 1:])
    assert genes["centrality"].is_monotonic_decreasing
    assert genes["centrality"].min() > 0
    row = modules.table.iloc[1]
    assert row["explained"] == pytest.approx(singular[0] ** 2 / np.sum(singular**2))
    assert row["mean_correlation"] == pytest.approx(np.corrcoef(z)[np.triu_indices(20, 1)].mean())


def test_a_term_that_is_only_highly_expressed_is_flagged():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(1000, 30)) + rng.normal(8, 1, (1000, 1))
    values[:100] += 20 + 2 * rng.normal(size=30)
    values[100:120] += 2 * rng.normal(size=30)
    high = np.sort(rng.choice(100, 40, replace=False))
    modules = find(Annotated(values, [high, np.arange(100, 120), *random_sets(rng, 1000, 30)]))
    table = modules.table.set_index("term_id")
    assert table["may_reflect_level"].to_dict() == {"T0000": True, "T0001": False}
    assert table["headline"].to_dict() == {"T0000": False, "T0001": True}


def test_neighbours_by_name_among_identical_genes_are_no_module():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(400, 10))
    values[:380] = values[0]
    families = [np.arange(start, start + 20) for start in range(0, 380, 20)]
    assert find(Annotated(values, families), method="published").table.empty
    assert find(Annotated(values, families)).terms.empty


def test_two_modules_of_one_term_get_different_names():
    study = planted()
    modules = find(replace(study, sets=[np.arange(40), *study.sets[3:]]), max_size=25)
    hub = modules.genes.loc[modules.genes["module"] == "M2", "gene"].iloc[0]
    assert list(modules.labels.values())[:2] == ["T0000", f"T0000 ({hub})"]


def test_a_go_term_near_the_best_names_the_module_and_keeps_its_own_row():
    study = planted(groups=1)
    study = replace(study, sets=[np.arange(20), np.arange(19), *study.sets[1:]])
    study.terms.table.loc[1, "depth"] = 4
    modules = find(study)
    assert (modules.table["term_id"].item(), modules.labels["M1"]) == ("T0000", "T0001")
    assert modules.terms["lead"].tolist() == [1, 1]
    assert modules.terms["genes"][1] == ", ".join(study.prepared.genes["gene"][:19])


def test_a_sharp_branch_inside_a_large_module_is_reported_as_its_part():
    study = planted(genes=800, groups=1, size=150)
    study.values[:12] += 2 * np.random.default_rng(5).normal(size=30)
    modules = find(replace(study, sets=[*study.sets, np.arange(12)]), method="published")
    assert modules.table["size"].tolist() == [150]
    assert modules.parts[["module", "size", "term_id"]].to_numpy().tolist() == [["M1", 12, "T0031"]]


def test_threads_change_no_number():
    one, three = find(planted()), find(planted(), workers=Workers(3))
    pd.testing.assert_frame_equal(one.table, three.table, check_exact=True)
    assert one.search == three.search


@pytest.mark.parametrize(
    ("shape", "options", "words"),
    [
        ({"samples": 2}, {}, "at least 3 samples"),
        ({}, {"min_size": 400}, "too few"),
        ({}, {"min_term_size": 300}, "No term holds 300 to 2,000"),
        ({}, {"min_size": 399, "max_size": 399}, "no branch of 399 to 399"),
    ],
)
def test_a_study_with_nothing_to_test_is_skipped_with_the_reason(shape, options, words):
    skipped = find(planted(**shape), method="published", **options)
    assert isinstance(skipped, Skipped)
    assert words in skipped.reason


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"measure": "absolute"}, "at most 20,000 genes, and this study has 20,001"),
        ({"min_size": 50, "max_size": 10}, "modules.min_size: It is larger than max_size"),
        (
            {"significance": 0.001},
            "200 shuffles cannot give an adjusted p of 0.001; that takes 999",
        ),
    ],
)
def test_options_that_cannot_work_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        plan_modules(ModuleOptions(**options), 20_001, 10)


def test_options_at_their_limits_are_accepted():
    options = {"measure": "absolute", "significance": 0.01, "shuffles": 99}
    plan_modules(ModuleOptions(**options), 20_000, 10)
    assert set(find(planted(), **options).table["adjusted_p_value"].round(9)) == {0.01}
