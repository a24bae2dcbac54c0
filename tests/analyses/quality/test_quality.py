"""The checks of samples, and the data section that reports them."""

import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reportgen.analyses.quality import distances as tiled
from reportgen.analyses.quality.analysis import assess_quality
from reportgen.analyses.quality.distances import compare_samples, find_neighbours
from reportgen.analyses.quality.section import data_section
from reportgen.analyses.quality.sex_markers import check_sex
from reportgen.document import Figure, Rank, walk
from reportgen.prepare.adjustment import remove_nuisances
from reportgen.prepare.matrix import prepare
from reportgen.remarks import Remarks, Skipped
from reportgen.report.references import cited_in
from reportgen.spec.expression import ExpressionOptions
from tests.analyses.clinic.made import cohort, noise, study_of

MARKERS = ("XIST", "RPS4Y1", "DDX3Y", "KDM5D")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def section_of(study, prepared):
    adjusted = remove_nuisances(prepared, study.samples)
    sex, rng = check_sex(study), np.random.default_rng(0)
    quality = assess_quality(study, prepared, adjusted, sex=sex, rng=rng)
    order, tracks = np.arange(len(prepared.sample_names)), study.samples.table.iloc[:, :1]
    return data_section(
        study, prepared, quality, Skipped("None."), column_order=order, tracks=tracks
    )


def report(values, samples=None, **options):
    return section_of(*study_of(values, samples, **options))


def figure(section, name):
    return next(b for b in walk(section.blocks) if isinstance(b, Figure) and b.id == name)


def test_samples_are_compared_on_the_genes_that_both_have(rng):
    values = noise(rng, 6)
    values[rng.random(values.shape) < 0.2] = np.nan
    correlations, distances = compare_samples(values, np.arange(6))
    assert correlations == pytest.approx(pd.DataFrame(values).corr().to_numpy())
    plain = np.sqrt(np.nanmean((values[:, :, None] - values[:, None, :]) ** 2, axis=0))
    assert distances == pytest.approx(plain, abs=1e-6)


@pytest.mark.parametrize("missing", [0, 0.2])
def test_tiles_find_the_neighbours_that_all_pairs_do(rng, monkeypatch, missing):
    monkeypatch.setattr(tiled, "_SAMPLES_AT_ONCE", 7)
    monkeypatch.setattr(tiled, "ROWS_AT_ONCE", 64)
    values, subjects = noise(rng, 30), np.arange(30) % 11
    values[rng.random(values.shape) < missing] = np.nan
    plain = np.sqrt(np.nanmean((values[:, :, None] - values[:, None, :]) ** 2, axis=0))
    np.fill_diagonal(plain, np.inf)
    near = find_neighbours(values, subjects)
    assert np.array_equal(near.samples, plain.argsort(axis=1)[:, :3])
    assert near.distances == pytest.approx(np.sort(plain)[:, :3], rel=1e-5)
    correlations = pd.DataFrame(values).corr().to_numpy()
    assert near.correlations == pytest.approx(correlations[np.arange(30), plain.argmin(axis=1)])
    plain[subjects[:, None] == subjects] = np.inf
    assert near.to_strangers == pytest.approx(np.sort(plain)[:, :3], rel=1e-5)


def test_many_samples_take_less_memory_than_one_table_of_their_pairs(rng):
    values = noise(rng, 4000, 40)
    values[:, 1234] += rng.normal(0, 3, 40)
    values[:, 3999] = values[:, 5]
    tracemalloc.start()
    section = report(values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000**2 * 8 / 2
    assert section.headline["outliers"] == ["S1234"]
    assert section.headline["near_duplicates"] == ["S005", "S3999"]


def designed(values, arms, **options):
    samples = replace(cohort({"arm": arms}), is_experiment=True)
    study, prepared = study_of(values, samples, **options)
    return section_of(replace(study, compared=("arm",)), prepared)


@pytest.mark.parametrize("size", [1, 2])
def test_a_condition_that_differs_or_varies_more_holds_no_outlier(rng, size):
    arms = [*"aaabbbccc", *"d" * size]
    values = noise(rng, len(arms))
    values[:, 9:] += rng.normal(0, 1, (400, size)) + rng.normal(0, 2, (400, 1))
    assert report(values).cautions
    assert not designed(values, arms).cautions


def test_a_failed_replicate_is_an_outlier_with_its_line_for_the_spec(rng):
    values = noise(rng, 6) + rng.normal(0, 1, (400, 1)) * (np.arange(6) > 2)
    values[:, 4] += rng.normal(0, 1.5, 400)
    section = designed(values, [*"aaabbb"])
    assert "6 samples, by arm: a (n\xa0=\xa03) and b (n\xa0=\xa03)." in section.findings[0]
    assert section.headline["outliers"] == ["S004"]
    assert 'exclude = ["S004"]' in section.advice[-1]
    assert "exclude" not in section.cautions[0]
    assert figure(section, "data-correlations").rank is Rank.KEY


def test_a_clean_experiment_prints_one_figure(rng):
    section = designed(noise(rng, 6), [*"aaabbb"])
    printed = [b for b in section.blocks if isinstance(b, Figure) and b.rank < Rank.DETAIL]
    assert [(b.id, b.rank) for b in printed] == [("data-components", Rank.KEY)]


def test_the_ends_of_a_masked_column_are_not_given(rng):
    samples = cohort({"age": [17.0, *range(40, 50), 93]})
    assert "17 to 93" in repr(report(noise(rng, 12), samples).blocks[1].data.summary[0])
    table = report(noise(rng, 12), replace(samples, masked={"age": "smoothed"})).blocks[1]
    assert table.data.summary[0] == "median 44.5, middle half 41.8 to 47.2"


@pytest.mark.parametrize("n", [4, 6, 12, 60])
@pytest.mark.parametrize("fault", ["noisy", "shifted", "scrambled"])
def test_outlier_is_named(rng, n, fault):
    values = noise(rng, n)
    own = values[:, 2]
    faults = {"noisy": own + rng.normal(size=400), "shifted": own + 1.5, "scrambled": own[::-1]}
    values[:, 2] = faults[fault]
    section = report(values)
    assert section.headline["outliers"] == ["S002"]
    assert [caution[:18] for caution in section.cautions] == ["S002 is an outlier"]


@pytest.mark.parametrize("n", [4, 30])
@pytest.mark.parametrize("spread", [0, 0.1])
def test_near_duplicate_is_named(rng, n, spread):
    values = noise(rng, n)
    values[:, 3] = values[:, 1] + rng.normal(0, spread, 400)
    (caution,) = report(values).cautions
    assert "S001 with S003" in caution


def test_samples_of_one_subject_may_be_close_but_not_identical(rng):
    values, samples = noise(rng, 20), cohort({"age": rng.random(20)}, subjects=[0, *range(19)])
    values[:, 1] = values[:, 0] + rng.normal(0, 0.1, 400)
    assert not report(values, samples).cautions
    values[:, 1] = values[:, 0]
    assert report(values, samples).headline["near_duplicates"] == ["S000", "S001"]


@pytest.mark.parametrize("sizes", [(3,), (3, 3), (2, 2, 2), (40, 3), (30, 10, 5)])
def test_real_groups_raise_no_caution(rng, sizes):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    assert not report(noise(rng, len(groups)) + rng.normal(0, 2, (400, 3))[:, groups]).cautions


def test_looser_group_is_no_set_of_outliers(rng):
    values = noise(rng, 50)
    values[:, :10] += rng.normal(0, 1.5, (400, 10))
    assert not report(values).cautions


def test_undeclared_pairs_and_one_odd_sample_raise_no_caution(rng):
    values = np.repeat(noise(rng, 12), 2, axis=1)[:, 1:]
    assert not report(values + rng.normal(0, 0.1, values.shape)).cautions


def sexed(rng, male):
    values = noise(rng, len(male))
    values[:4] = 3 + rng.normal(0, 0.3, (4, len(male))) + 5 * np.array([~male, male, male, male])
    return values


def contradicted(values, recorded, **options):
    study, _ = study_of(values, cohort({"Sex": recorded}), **{"symbols": MARKERS} | options)
    found = check_sex(study)
    return found and list(np.flatnonzero(found.contradicted))


@pytest.mark.parametrize("scale", ["log2", "linear", "counts"])
def test_swapped_sex_is_found_on_any_scale(rng, scale):
    values = sexed(rng, np.arange(20) < 10)
    values = values if scale == "log2" else np.round(2**values)
    recorded = ["F", *"M" * 9, *"F" * 8, None, "M"]
    assert contradicted(values, recorded, scale=scale) == [0, 19]


def test_one_man_among_women_is_found(rng):
    assert contradicted(sexed(rng, np.arange(20) == 5), ["female"] * 20) == [5]


def test_lost_y_or_silent_xist_contradicts_nothing(rng):
    values = sexed(rng, np.arange(20) < 10)
    values[1:4, 0] = values[0, 19] = 3
    assert contradicted(values, [*"M" * 10, *"F" * 10]) == []


def test_a_sample_high_in_both_markers_is_a_mixture_and_no_contradiction(rng):
    values = sexed(rng, np.arange(20) < 10)
    values[1:4, 15] += 5
    study, _ = study_of(values, cohort({"Sex": [*"M" * 10, *"F" * 10]}), symbols=MARKERS)
    found = check_sex(study)
    assert list(np.flatnonzero(found.mixed)) == [15] and not found.contradicted.any()


def test_sex_is_not_judged_from_noise(rng):
    recorded = ["F", "M"] * 4
    assert not any(contradicted(rng.normal(8, 1, (9, 8)), recorded) for _ in range(100))


def test_sex_is_checked_by_mouse_genes_too(rng):
    mouse = [symbol.title().replace("Rps4Y1", "Eif2s3y").replace("Y", "y") for symbol in MARKERS]
    values, recorded = sexed(rng, np.arange(8) < 4), [*"FMMM", *"FFFF"]
    assert contradicted(values, recorded, symbols=mouse) == contradicted(values, recorded) != []


def test_markers_that_preparation_dropped_still_count(rng):
    samples = cohort({"gender": ["female"] + ["male"] * 9 + ["female"] * 10})
    study, prepared = study_of(sexed(rng, np.arange(20) < 10), samples, symbols=MARKERS)
    kept = prepared.values[4:]
    (caution,) = section_of(study, replace(prepared, values=kept, filled=kept)).cautions
    assert "S000 (recorded as female)" in caution


def test_components_are_shown_before_and_after_adjustment(rng):
    batch, arm = np.arange(40) // 20, np.arange(40) % 2
    values = noise(rng, 40) + rng.normal(size=(400, 2)) @ [2 * batch, arm]
    samples = cohort({"batch": batch.astype(str), "arm": arm.astype(str)}, adjust_for=("batch",))
    section = report(values, samples)
    assert "The effect of batch was taken out" in section.findings[0]
    before, after = section.findings[1].split("After adjustment")
    assert "follows batch" in before
    assert "follows arm" in after
    assert "After, by arm" in figure(section, "data-components").graphic.svg
    assert section.methods.startswith("Prepared. Before modules")


def test_section_carries_the_remarks_and_no_value_of_an_unanalysed_column(rng):
    samples = cohort({"arm": ["a", "b"] * 5, "name": ["Secret"] * 10})
    samples = replace(samples, variables=("arm",), unused={"address": "free text"})
    study, prepared = study_of(noise(rng, 10), samples)
    section = section_of(
        replace(study, remarks=Remarks(("Read.",), ("Beware.",), ("Set.",))), prepared
    )
    assert list(section.cautions) == ["Beware."]
    assert list(section.advice) == ["Set.", "None."]
    assert "Read." in repr(section)
    assert "address (free text)" in repr(section)
    assert "Secret" not in repr(section)


@pytest.mark.parametrize("shape", [(2, 2), (50, 3), (1, 8)])
def test_tiny_study_says_that_it_was_not_screened(rng, shape):
    assert "too few samples or genes" in report(rng.normal(size=shape)).findings[0]


def test_the_normalisation_of_counts_has_its_reference(rng):
    study, _ = study_of(rng.poisson(200, (100, 6)).astype(float), scale="counts")
    section = section_of(study, prepare(study, ExpressionOptions(file=Path(__file__))))
    assert "Robinson and Oshlack 2010" in section.methods
    assert [reference.split()[0] for reference in cited_in(section.methods)] == ["Robinson"]


def test_a_component_that_rises_and_falls_again_follows_an_experiments_time(rng):
    hours = np.repeat([0, 1, 2, 4, 8], 4)
    values = noise(rng, 20)
    values[:50] += np.repeat([0, 3, 6, 3, 0], 4)
    study, prepared = study_of(values)
    table = study.samples.table.assign(hour=pd.Categorical(hours, ordered=True))
    samples = replace(study.samples, table=table, variables=("hour",), factors=("hour",))
    quality = assess_quality(replace(study, samples=samples), prepared, prepared, rng=rng)
    assert quality.before.associations.leading("PC1") == ["hour"]
