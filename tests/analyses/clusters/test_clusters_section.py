import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from reportgen.analyses.clinic.analysis import associate
from reportgen.analyses.clusters.section import sample_clusters_section
from reportgen.document import Drawing, Figure, Paragraph, walk
from tests.analyses.clusters.made import (
    CLOUDS,
    QUICK,
    Labelled,
    clusters_of,
    groups,
    repeated,
    with_outlier,
)
from tests.made import make_prepared, make_samples


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def section_of(made, columns=None, **options):
    found = clusters_of(made, **QUICK | options)
    samples = make_samples(**columns or {"age": np.arange(len(found.cluster)) * 7 % 31})
    targets = pd.DataFrame({"clusters": found.cluster, "position": found.position})
    associations = associate(targets, samples, rng=np.random.default_rng(0))
    prepared = make_prepared(made.values)
    return sample_clusters_section(found, prepared, samples, associations=associations)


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
    assert "By &lt;tissue&gt;" in drawings(section)["cluster-spheres"]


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
