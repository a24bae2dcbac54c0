"""`init` writes an experiment's analysis, and suggests one for a cohort."""

import re
from itertools import product

import numpy as np
import pytest

from reportgen.commands.check import check_spec
from reportgen.commands.init import write_spec
from reportgen.readers.study import read_study
from reportgen.spec.loading import load_spec
from tests.readers.made import VALUES, matrix_text, refusal, text_of, write
from tests.readers.samples.made import alike_within, each

COHORT = {
    'the "arm"': ["healthy", "ill's"] * 6,
    "age": [34, 51, 47, 62, 29, 70, 55, 41, 38, 66, 59, 44],
    "batch": [1, 1, 1, 2, 2, 2] * 2,
    "os_months": [3.5, 9, 12, 20, 7, 30, 2, 5, 8, 14, 22, 6],
    "os_status": ["dead", "dead", "alive"] * 4,
    "seen": ["2020-01-02", "2020-01-03"] * 6,
    "Nachname": ["Roe"] * 11 + ["Doe"],
}


def init(folder, columns=None, names=None, values=None):
    """Return the spec that `init` writes for these columns, or for the names alone."""
    names = names or [f"S{i}" for i in range(len(next(iter(columns.values()))))]
    values = alike_within(names, 0)[:40] if values is None else values
    genes = [f"g{i}" for i in range(len(values))]
    matrix, table = write(folder, "my matrix é.tsv", matrix_text(names, genes, values)), None
    if columns:
        rows = zip(names, *columns.values(), strict=True)
        table = write(folder, "s.tsv", text_of([["sample", *columns], *rows]))
    write_spec(matrix, table, folder / "specs" / "spec.toml")
    return folder / "specs" / "spec.toml"


def crossed(replicates, **factors):
    rows = each(list(product(*factors.values())), replicates)
    return dict(zip(factors, zip(*rows, strict=True), strict=True))


def questions(spec):
    return [comparison.name for comparison in load_spec(spec).comparison]


def test_a_cohort_gets_a_short_spec_that_names_no_column(tmp_path):
    spec = init(tmp_path, COHORT)
    text, loaded = spec.read_text(encoding="utf-8"), load_spec(spec)
    assert 'file = "../my matrix é.tsv"' in text
    assert re.search(r'scale = "log2"  # values from [\d.]+ to', text)
    assert "seen (date)" in text
    assert "Doe" not in text
    assert len(text.splitlines()) < 35
    assert (loaded.comparison, loaded.samples.model_fields_set) == ((), {"file"})


def test_the_suggestions_work_once_uncommented(tmp_path):
    spec = init(tmp_path, COHORT)
    keys = r"(?m)^# (?=\[\[|(adjust_for|survival|name|variable|case|control) =)"
    spec.write_text(re.sub(keys, "", spec.read_text(encoding="utf-8")), encoding="utf-8")
    loaded = load_spec(spec)
    samples = read_study(loaded)[0].samples
    assert (loaded.comparison[0].case, loaded.comparison[0].control) == (("ill's",), ("healthy",))
    assert (samples.adjust_for, samples.survival.event.sum()) == (("batch",), 8)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (
            crossed(3, x=["A1", "vehicle", "B2"]) | {"mouse": range(1, 10)},
            ["A1 against vehicle", "B2 against vehicle"],
        ),
        (crossed(3, dose=[10, 0.5, 0]), ["dose 0.5 against 0", "dose 10 against 0"]),
        (crossed(2, sex="FM", diet=["HFD", "chow"]), ["HFD against chow"]),
        (
            crossed(3, genotype=["KO", "WT"], drug=["DMSO", "Akti"]),
            [
                "Akti against DMSO in WT",
                "Akti against DMSO in KO",
                "Interaction: Akti against DMSO, KO against WT",
                "KO against WT in DMSO",
            ],
        ),
        (
            crossed(2, strain=["mut", "wt"], x=["0h", "30min", "2h"]),
            ["Time course, mut against wt", "Change over time", "mut against wt"],
        ),
        (
            crossed(1, genotype=["KO", "WT"], drug=["DMSO", "Akti", "Meki"]),
            ["Akti against DMSO", "Meki against DMSO", "KO against WT"],
        ),
        (
            crossed(3, x=["untreated", "DMSO", "A1"]),
            ["A1 against DMSO", "untreated against DMSO"],
        ),
        (crossed(3, sexe="FM", x=["HFD", "chow"]), ["HFD against chow"]),
        (crossed(3, x=["0", "30min", "2h"]), ["Change over time"]),
        (
            crossed(3, x=["Tag 7", "Tag 0", "Tag 14"]),
            ["Tag 7 against Tag 0", "Tag 14 against Tag 0"],
        ),
        (
            {
                "x": each(["untreated", "mock", "mock", "flu", "flu"], 3),
                "hours": each([0, 6, 24, 6, 24], 3),
            },
            ["Time course, flu against mock", "Change over time", "flu against mock"],
        ),
        (
            crossed(3, disease=["healthy", "lupus"], x=["unstim", "IFN"]),
            [
                "IFN against unstim in healthy",
                "IFN against unstim in lupus",
                "Interaction: IFN against unstim, lupus against healthy",
                "lupus against healthy in unstim",
            ],
        ),
        (crossed(3, Nachname=["Roe", "Doe", "Poe", "Moe"]), []),
        (crossed(4, xyz=["Roe", "Doe"]), []),
        ({"diagnosis": [*each(["healthy", "gout"], 5), "Roe's disease"]}, []),
    ],
)
def test_an_experiment_gets_the_comparisons_of_its_layout(tmp_path, columns, expected):
    spec = init(tmp_path, columns)
    assert questions(spec) == expected
    assert load_spec(spec).samples.model_fields_set == {"file"}
    assert "Roe" not in spec.read_text(encoding="utf-8")


def test_groups_and_factors_are_cut_out_of_the_names(tmp_path):
    names = [f"liver_{a}_{b}_rep{i}" for a, b, i in product(["WT", "KO"], ["ctrl", "LPS"], "123")]
    spec = init(tmp_path, names=names)
    assert questions(spec)[2] == "Interaction: LPS against ctrl, KO against WT"
    table = read_study(load_spec(spec))[0].samples.table
    assert table.loc["liver_KO_LPS_rep2", ["genotype", "treatment"]].tolist() == ["KO", "LPS"]


@pytest.mark.parametrize("form", ["GSM70{0}_{1}_{2}", "{1}{2}_L00{3}"])
def test_accessions_and_lanes_are_no_part_of_a_group(tmp_path, form):
    parts = enumerate(product(["ctrl", "kd"], "123", "12"))
    spec = init(tmp_path, names=[form.format(i, *part) for i, part in parts])
    assert questions(spec) == ["kd against ctrl"]


def test_pairs_are_cut_out_of_the_names(tmp_path):
    names = [f"{person}_{when}" for person in ("P7", "P12", "P30") for when in ("pre", "post")]
    spec = init(tmp_path, names=names)
    assert "as 3 pairs" in "".join(check_spec(spec))
    assert questions(spec) == ["post against pre"]


@pytest.mark.parametrize(
    ("names", "is_suggested"),
    [("A1 A2 A3 B1 B2 B3", True), ("ctrl_0 ctrl_2 ctrl_4 x_0 x_2 x_4", False)],
)
def test_names_that_leave_a_doubt_give_no_comparison(tmp_path, names, is_suggested):
    spec = init(tmp_path, names=names.split())
    assert (questions(spec), load_spec(spec).samples.derive) == ([], {})
    assert ("# derive.group" in spec.read_text(encoding="utf-8")) == is_suggested


def test_a_doubtful_subject_is_left_for_the_user(tmp_path):
    columns = {"group": each(["ctrl", "x"], 6), "xyz": each(["aa", "bb", "cc", "dd"], 3)}
    spec = init(tmp_path, columns, values=alike_within(columns["xyz"], 0.4))
    assert '# subject = "xyz"  # REQUIRED' in spec.read_text(encoding="utf-8")
    assert "subject = false" in refusal(check_spec, spec)


def test_a_table_of_results_becomes_a_comparison(tmp_path):
    header = ["gene", "baseMean", "log2FoldChange", "lfcSE", "stat", "pvalue", "padj"]
    rows = ([f"g{i}", 50.5 + i, i / 9 - 2, 0.3, i / 3 - 6, i / 41, i / 40] for i in range(1, 40))
    write_spec(write(tmp_path, "day 11.tsv", text_of([header, *rows])), None, tmp_path / "s.toml")
    (comparison,) = load_spec(tmp_path / "s.toml").comparison
    assert (comparison.name, comparison.results) == ("day 11", tmp_path / "day 11.tsv")
    assert "day 11: " in "".join(check_spec(tmp_path / "s.toml"))
    write_spec(write(tmp_path, "m.tsv", matrix_text()), comparison.results, tmp_path / "both.toml")
    both = load_spec(tmp_path / "both.toml")
    assert (both.expression.file.name, both.comparison) == ("m.tsv", (comparison,))


def test_a_folder_of_one_sample_files_is_a_matrix(tmp_path):
    (tmp_path / "counts").mkdir()
    rng = np.random.default_rng(0)
    for name in ("ctrl1", "ctrl2", "ctrl3", "kd1", "kd2", "kd3"):
        rows = ([f"g{i}", n] for i, n in enumerate(rng.poisson(np.arange(40) * 20)))
        write(tmp_path / "counts", f"{name}.txt", text_of([*rows, ["__no_feature", 9]]))
    write_spec(tmp_path / "counts", None, tmp_path / "spec.toml")
    assert questions(tmp_path / "spec.toml") == ["kd against ctrl"]
    assert read_study(load_spec(tmp_path / "spec.toml"))[0].values.shape == (40, 6)


def test_check_says_what_is_compared_and_what_will_be_disclosed(tmp_path):
    columns = crossed(3, genotype=["KO", "WT"], batch="pq") | {"Nachname": ["Roe"] * 11 + ["Doe"]}
    text = "\n".join(check_spec(init(tmp_path, columns | {"weight": np.arange(12) * 1.5})))
    assert "KO (6 samples) with WT (6 samples) by genotype, allowing for batch" in text
    assert "  genotype: KO (6) and WT (6)\n" in text
    assert "  weight: from 0.75 to 14.3; numbers are shown coarsened" in text
    assert "Nachname (too few people share its values)" in text


def test_it_never_overwrites_a_file(tmp_path):
    matrix = write(tmp_path, "m.tsv", matrix_text())
    assert "exists already" in refusal(write_spec, matrix, None, matrix)
    assert matrix.read_text() == matrix_text()


def test_an_unclear_scale_is_left_for_the_user(tmp_path):
    matrix = write(tmp_path, "m.tsv", matrix_text(values=VALUES / 8))
    assert "set `scale`" in write_spec(matrix, None, tmp_path / "spec.toml")[-1]
    assert load_spec(tmp_path / "spec.toml").expression.scale is None


def test_samples_in_rows_are_declared(tmp_path):
    matrix = write(tmp_path, "m.tsv", matrix_text(["TP53", "ACTB", "CD3D", "ABL1"], "abc"))
    write_spec(matrix, None, tmp_path / "spec.toml")
    assert read_study(load_spec(tmp_path / "spec.toml"))[0].samples.names == list("abc")


def test_the_two_files_may_come_in_either_order(tmp_path):
    spec = init(tmp_path, COHORT)
    other = spec.with_name("other.toml")
    write_spec(tmp_path / "s.tsv", tmp_path / "my matrix é.tsv", other)
    assert other.read_bytes() == spec.read_bytes()
