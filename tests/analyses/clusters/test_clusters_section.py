import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.analyses.clinic.analysis import associate
from reportgen.analyses.clusters.section import sample_clusters_section
from reportgen.document import Drawing, Figure, Paragraph, Rank, walk
from reportgen.samples import Survival
from tests.analyses.clusters.made import (
    CLOUDS,
    QUICK,
    Labelled,
    clusters_of,
    groups,
    repeated,
    samples_of,
    two_groups,
    with_outlier,
)
from tests.made import make_prepared


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def section_of(made, columns=None, fields=None, **options):
    columns = columns or {"age": np.arange(made.values.shape[1]) * 7 % 31}
    samples = samples_of(made, columns, **fields or {})
    found = clusters_of(made, samples=samples, **QUICK | options)
    associations = associate(found.targets, samples, rng=np.random.default_rng(0))
    prepared = make_prepared(made.values)
    return sample_clusters_section(found, prepared, samples, associations=associations)


def brief(section):
    return " ".join(section.findings[: section.in_brief])


def drawings(section):
    figures = [block for block in walk(section.blocks) if isinstance(block, Figure)]
    return {f.id: f.graphic.svg for f in figures if isinstance(f.graphic, Drawing)}


def test_real_groups_are_claimed_and_coloured_by_the_variable_that_they_follow(rng):
    made = groups(rng, (12, 8))
    section = section_of(made, {"<tissue>": np.array(["liver", "lung"])[made.labels]})
    assert section.findings[0].startswith(
        "The 20 samples fall into separate groups (p\xa0≤\xa00.025)"
    )
    assert section.headline["structure_p_value"] == 1 / 40
    assert ">&lt;tissue&gt;<" in drawings(section)["cluster-map"]


def test_a_gradient_is_called_a_continuum_and_still_exported_in_clusters(rng):
    section = section_of(CLOUDS["a uniform gradient"](rng, 40))
    assert "no evidence" in section.findings[0]
    assert "continuum" in section.findings[0]
    table = next(export.data for export in section.exports if export.name == "sample_clusters")
    assert list(table.columns[:3]) == ["sample", "cluster", "position"]
    assert table["cluster"].nunique() > 1


def test_two_against_two_are_too_few_to_test(rng):
    section = section_of(groups(rng, (2, 2), shift=4))
    assert "too few" in section.findings[0]
    assert "no evidence" not in section.findings[0]
    assert section.headline["structure_p_value"] == 1
    assert "clouds" not in section.methods


def test_a_small_study_without_clear_groups_is_never_called_a_continuum(rng):
    section = section_of(CLOUDS["a uniform gradient"](rng, 10))
    assert "too few to tell" in section.findings[0]
    assert "continuum" not in " ".join(section.findings)


def test_a_factorial_experiment_is_described_by_its_design(rng):
    made = groups(rng, (2,) * 6, shift=5)
    made.values[300:500, :6] += 8
    columns = {"cell": np.repeat(["basal", "luminal"], 6), "stage": list("aabbcc") * 2}
    section = section_of(made, columns, {"factors": ("cell", "stage")})
    assert section.findings[0].startswith("The samples sort by cell, which accounts for")
    assert "fall into separate groups" in section.findings[1]
    assert "These match cell: " in section.findings[1]
    assert section.headline["sorted_by"] == ["cell", "stage"]
    shares = next(export.data for export in section.exports if export.name == "design_shares")
    svg = ElementTree.fromstring(drawings(section)["cluster-map"])
    bars = [group[1] for group in svg.iterfind("{*}g")]
    widths = np.array([bar.get("width") for bar in bars], float)
    assert widths[:-1] / widths.sum() == pytest.approx(list(shares["share"]), abs=1e-3)


def test_an_experiment_without_an_effect_says_that_genes_may_still_differ(rng):
    made = CLOUDS["independent genes"](rng, 6)
    section = section_of(made, {"arm": list("aaabbb")}, {"factors": ("arm",)})
    assert section.findings[0].startswith("The samples do not clearly sort by arm")
    assert section.findings[0].endswith("Single genes may still differ.")
    assert "too few to tell" in section.findings[1]


def test_clusters_of_subjects_are_named_as_such_and_stay_out_of_the_brief(rng):
    made = repeated(rng, groups(rng, (2, 2), shift=4), 2)
    made.values[500:] += np.arange(8) % 2
    section = section_of(made, {"dex": ["no", "yes"] * 4}, {"factors": ("dex",)})
    assert section.findings[1].endswith("These keep the samples of each subject together.")
    assert brief(section).startswith("The samples differ a little by dex")
    assert "also differ by subject" in brief(section)
    assert section.in_brief == 1


def test_a_factor_that_is_a_batch_too_is_not_claimed_alone(rng):
    columns = {"arm": list("aaabbb"), "run": list("xxxyyy")}
    section = section_of(groups(rng, (3, 3)), columns, {"factors": ("arm",), "batches": ("run",)})
    assert "The effect of arm cannot be told from that of run." in section.findings[0]


def test_a_subgroup_is_told_drawn_and_exported_with_what_it_follows(rng):
    made = two_groups(rng, groups(rng, (24, 8), shift=3), groups(rng, (20,)))
    section = section_of(made, {"fusion": np.repeat(["absent", "AF4", "absent"], [24, 8, 20])})
    table = section.exports[0].data
    parent, small = table["cluster"][24], table["subgroup"][24]
    assert small == f"{parent}.2"
    assert f"Within {parent}, subgroups stand apart" in brief(section)
    assert f"all 8 samples in {small} are AF4" in brief(section)
    (key,) = (block for block in section.blocks if block.rank is Rank.KEY)
    everyone, within = key.graphic.marks
    assert (list(everyone.names), list(within.names)) == (
        list(table["sample"]),
        list(table["sample"][:32]),
    )
    assert within.x[:24].max() < within.x[24:].min()
    assert abs(np.corrcoef(everyone.x, table["component_1"])[0, 1]) == pytest.approx(1)


def test_methods_name_only_what_ran(rng):
    methods = section_of(CLOUDS["a uniform gradient"](rng, 40)).methods
    assert "Spearman" in methods
    for absent in ("Fisher", "Cox", "subgroup", "rotation", "extrapolated", "subject"):
        assert absent not in methods
    assert "subgroup" not in section_of(groups(rng, (4, 4), shift=6)).methods
    assert "subgroup" in section_of(groups(rng, (8, 8), shift=6)).methods


def test_a_claim_says_which_neighbours_have_no_clear_gap(rng):
    made = groups(rng, (60, 25), shift=3)
    made.values[200:400, :60] += np.linspace(-4, 4, 60)
    assert "no clear gap between C" in section_of(made).findings[0]


def test_outliers_and_the_published_form_are_announced(rng):
    made = groups(rng, (10, 10))
    with_outlier(rng, made.values)
    section = section_of(made, method="published")
    note = next(b.text for b in section.blocks if isinstance(b, Paragraph) and b.tone == "note")
    assert "as published" in note
    assert "S000" in note
    assert "as published" in section.methods


AWKWARD = {
    "four samples": lambda rng: groups(rng, (3, 1)),
    "five and an outlier": lambda rng: Labelled(with_outlier(rng, groups(rng, (6,)).values)),
    "two genes": lambda rng: Labelled(rng.normal(size=(2, 12))),
    "copies of two samples": lambda rng: Labelled(np.repeat(rng.normal(size=(50, 2)), 5, axis=1)),
    "one subject": lambda rng: Labelled(groups(rng, (5, 5)).values, subjects=np.zeros(10, int)),
    "three subjects": lambda rng: repeated(rng, groups(rng, (3,)), 4),
    "many samples": lambda rng: groups(rng, (200, 150), nuisance=1),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("study", AWKWARD)
@pytest.mark.parametrize(
    "options",
    [{}, {"method": "published", "gene_clusters": 20}, {"method": "published", "min_fitness": 1e9}],
)
def test_awkward_studies_give_a_whole_section(rng, study, options):
    section = section_of(AWKWARD[study](rng), **options)
    json.dumps(dict(section.headline), allow_nan=False)
    assert section.exports[0].data.notna().all(axis=None)
    for svg in drawings(section).values():
        marks = ElementTree.fromstring(svg).iter()
        assert not any("nan" in v for m in marks for k, v in m.items() if k != "href")


def random_section(seed):
    """Return the section of a small study with missing values, and any kind of design."""
    rng = np.random.default_rng(seed)
    made = groups(rng, rng.integers(2, 9, rng.integers(2, 5)), shift=rng.choice([0, 3, 8]))
    n = len(made.labels)
    made.subjects = rng.choice([None, 1]) and rng.choice(
        [np.arange(n) // 2, rng.integers(n, size=n)]
    )

    def levels(codes):
        return np.where(rng.random(n) < rng.choice([0, 0.3]), None, codes.astype(str))

    columns = {"arm": levels(made.labels % 2), "time": levels(rng.integers(3, size=n))}
    columns |= {"run": levels(rng.choice([made.labels, np.arange(n) % 2])), "age": rng.random(n)}
    fields = {"batches": ("run",), "technical": ("run",), "adjust_for": ("run",)[: rng.integers(2)]}
    fields["factors"] = ("arm", "time")[: rng.integers(3)]
    time, event = rng.integers(9, size=n) * 1.0, 1.0 * (rng.random(n) < rng.random())
    fields["survival"] = Survival("months", "dead", time, event, ("age",)[: rng.integers(2)])
    return section_of(made, columns, fields)


@settings(max_examples=12)
@given(st.integers(0, 10_000))
def test_any_small_study_gives_a_whole_section(seed):
    section = random_section(seed)
    assert 1 <= section.in_brief <= 3
    assert not re.search(r"\bnan\b", " ".join([*section.findings, *drawings(section).values()]))


def test_the_markers_of_clusters_that_are_chance_are_not_printed(rng):
    def printed(made):
        section = section_of(made)
        return {b.id for b in section.blocks if isinstance(b, Figure) and b.rank < Rank.DETAIL}

    noise, more = (CLOUDS["independent genes"](rng, 40) for _ in range(2))
    assert "cluster-marker-heatmap" in printed(two_groups(rng, noise, more))
    assert printed(noise) == {"cluster-map", "cluster-structure"}
