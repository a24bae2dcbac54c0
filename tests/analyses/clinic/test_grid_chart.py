"""The grid of associations, with its targets across or down."""

import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from reportgen.analyses.clinic.analysis import associate
from reportgen.analyses.clinic.grid_chart import association_grid
from tests.made import make_samples


@pytest.mark.parametrize(("name", "is_row"), [("M2", False), ("M2 " + "long name " * 5, True)])
def test_the_one_filled_disc_lies_where_its_variable_and_its_target_meet(name, is_row):
    rng = np.random.default_rng(0)
    age, weight, other = rng.normal(size=(3, 60))
    samples = make_samples(age=age, weight=weight)
    targets = pd.DataFrame({"M1": other, "M2": age + rng.normal(0, 0.2, 60)}, samples.table.index)
    table = associate(targets, samples, rng=rng).table
    svg = association_grid(table, labels={"M2": name.strip()}).svg
    elements = list(ElementTree.fromstring(svg).iter())
    places = {e.text: e.attrib for e in elements if e.tag.endswith("text")}
    (disc,) = (e.get("d") for e in elements if e.tag.endswith("path") and e.get("stroke") == "none")
    ((x, y),) = (map(float, start) for start in re.findall(r"M([\d.]+) ([\d.]+)", disc))
    row, column = (name.strip(), "age") if is_row else ("age", name)
    assert float(places[row]["y"]) == pytest.approx(y, abs=5)
    assert float(places[column]["x"]) == pytest.approx(x, abs=9)
