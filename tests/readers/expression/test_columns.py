"""The samples are found among a table's other columns, by their values as much as their names."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from reportgen.commands.init import write_spec
from reportgen.readers.expression.columns import ResultsTableError
from reportgen.readers.study import read_study
from reportgen.spec.loading import load_spec
from tests.readers.expression.made import (
    COUNTS,
    FPKM,
    GENES,
    LENGTHS,
    LOGS,
    RATIOS,
    SAMPLES,
    SHARES,
    TALLIES,
    N,
    headed,
    matrix_of,
    side_by_side,
    told,
)
from tests.readers.made import read_matrix, refusal, text_of, write

rng = np.random.default_rng(1)
STARTS = rng.integers(10**5, 10**8, N)
PEOPLE = ["Ash", "Birch", "Cedar", "Elm", "Fir", "Oak"]
P = SHARES["ctl_1"]
# Under headings that no list holds.
DESCRIPTIONS = {
    "Kennung": rng.permutation(10**6)[:N] + 10**5,
    "von": STARTS,
    "bis": STARTS + LENGTHS,
    "Chromosom": rng.choice([*map(str, range(1, 20)), "X", "MT"], N),
    "Richtung": rng.choice([-1, 1], N),
    "Anteil": P,
}
INTENSITY = (COUNTS * 10**4 * rng.uniform(0.8, 1.2, (N, 6))).round()


def assert_holds(matrix, frame, names=None):
    assert matrix.sample_names == list(frame.columns if names is None else names)
    assert matrix.row_ids == GENES.tolist()
    assert_array_equal(matrix.values, frame)


@pytest.mark.parametrize("names", [SAMPLES, PEOPLE])
@pytest.mark.parametrize("values", [COUNTS, FPKM, LOGS], ids=["counts", "FPKM", "logs"])
def test_descriptions_are_known_by_their_values(tmp_path, values, names):
    frame = values.set_axis(names, axis=1)
    matrix = matrix_of(tmp_path, frame.assign(**DESCRIPTIONS))
    assert_holds(matrix, frame)
    assert all(name in told(matrix) for name in DESCRIPTIONS)


def test_descriptions_are_known_beside_ratios_too(tmp_path):
    extras = {name: DESCRIPTIONS[name] for name in ("Kennung", "von", "bis")}
    assert_holds(matrix_of(tmp_path, RATIOS.assign(bp=LENGTHS, **extras)), RATIOS)


@pytest.mark.parametrize("values", [COUNTS, FPKM, LOGS], ids=["counts", "FPKM", "logs"])
def test_summaries_are_known_by_their_values(tmp_path, values):
    ctl, trt = values.iloc[:, :3], values.iloc[:, 3:]
    summaries = {
        "ctl": ctl.mean(axis=1),
        "Streuung": ctl.std(axis=1),
        "trt": trt.mean(axis=1),
        "Fehler": trt.sem(axis=1),
        "Summe": values.sum(axis=1),
        "": values.mean(axis=1),
        "Mitte": ctl.median(axis=1),
        "oben": values.max(axis=1),
        "leer": np.nan,
    }
    mixed = values.iloc[:, [0, 3, 1, 4, 2, 5]]
    for frame in (values, mixed):
        assert_holds(matrix_of(tmp_path, frame.assign(**summaries).round(3)), frame)


def test_means_and_deviations_of_three_groups_do_not_displace_the_samples(tmp_path):
    groups = {name: COUNTS.iloc[:, 2 * i : 2 * i + 2] for i, name in enumerate("abc")}
    summaries = {f"{n}_{s}": g.agg(s, axis=1) for n, g in groups.items() for s in ("mean", "std")}
    assert_holds(matrix_of(tmp_path, COUNTS.assign(**summaries)), COUNTS)


def test_tallies_that_rise_with_the_values_are_no_samples(tmp_path):
    frame = INTENSITY.set_axis(PEOPLE, axis=1)
    assert_holds(matrix_of(tmp_path, frame.assign(Sequenzen=LOGS["ctl_1"].round())), frame)


def test_statistics_beside_the_samples_are_left_out(tmp_path):
    statistics = {"baseMean": FPKM["ctl_1"], "log2FoldChange": RATIOS["ctl_1"], "lfcSE": P}
    statistics |= {"stat": RATIOS["ctl_2"] * 3, "pvalue": P, "padj": P**0.5}
    assert_holds(matrix_of(tmp_path, COUNTS.assign(**statistics)), COUNTS)


@pytest.mark.parametrize(
    "names",
    [
        ["SD_1", "SD_2", "SD_3", "FC_1", "FC_2", "FC_3"],
        ["P1_start", "P2_start", "P3_start", "P1_end", "P2_end", "P3_end"],
        ["total_1", "total_2", "total_3", "T_1", "T_2", "T_3"],
        ["rest_1", "rest_2", "rest_3", "high_intensity_1", "high_intensity_2", "high_intensity_3"],
        ["WT_a", "WT_b", "WT_c", "TPM1_a", "TPM1_b", "TPM1_c"],
        ["conf_1", "conf_2", "beads_1", "beads_2", "AVE_1", "AVE_2"],
        [f"{letter}_count" for letter in "ABCDEF"],
        [f"TCGA-A1-A0{code}-01" for code in ("SD", "SE", "CV", "B1", "B2", "B3")],
        ["A", "B", "C", "D", "E", "F"],
        ["CR", "PR", "SD", "PD", "B cell", "T cell"],
    ],
)
@pytest.mark.parametrize("values", [COUNTS, RATIOS], ids=["counts", "ratios"])
def test_samples_that_sound_like_something_else_stay(tmp_path, values, names):
    frame = values.set_axis(names, axis=1)
    assert_holds(matrix_of(tmp_path, frame), frame)


def test_failed_and_shallow_samples_stay_for_quality_control(tmp_path):
    frame = COUNTS.assign(trt_4=rng.poisson(0.2, N), pool=COUNTS["ctl_1"] // 30)
    assert_holds(matrix_of(tmp_path, frame), frame)


def test_the_zeros_that_start_a_course_of_ratios_are_a_sample(tmp_path):
    frame = RATIOS.assign(ctl_1=0.0).set_axis(["0", "5min", "30min", "1h", "6h", "1day"], axis=1)
    assert_holds(matrix_of(tmp_path, frame), frame)


def test_pairs_with_strong_subject_effects_are_not_two_measures(tmp_path):
    after = (LOGS + rng.normal(0, 0.05, (N, 6))).round(3)
    frame = side_by_side(headed(LOGS, "*_pre"), headed(after, "*_post"))
    assert_holds(matrix_of(tmp_path, frame), frame)


BLOCKS = {
    "counts after FPKM": ([(FPKM, "FPKM.*"), (COUNTS, "count.*")], 1),
    "bare counts": ([(COUNTS, "*"), (FPKM, "*_tpm")], 0),
    "unknown words": ([(FPKM, "*_x"), (COUNTS, "*_y")], 1),
    "repeated headings, as R renames them": ([(COUNTS, "*"), (FPKM, "*.1")], 0),
    "normalised": ([(FPKM, "* norm counts"), (COUNTS, "* raw counts")], 1),
    "TPM before FPKM": ([(FPKM, "*_FPKM"), (FPKM * 2, "*_TPM")], 1),
    "brackets": ([(FPKM, "FPKM(*)"), (COUNTS, "Count(*)")], 1),
    "no separator": ([(FPKM, "*FPKM"), (COUNTS, "*count")], 1),
    "deviations": ([(FPKM, "*"), ((FPKM / 9 * (1 + SHARES)).round(3), "* SD")], 0),
    "Cuffdiff": ([(FPKM, "*_FPKM"), (FPKM / 2, "*_conf_lo"), (FPKM * 2, "*_conf_hi")], 0),
    "BeadStudio": (
        [(FPKM, "MIN_Signal-*"), (FPKM * 2, "AVG_Signal-*"), (TALLIES, "Avg_NBEADS-*")],
        1,
    ),
    "unknown p-values": ([(SHARES, "*:det"), (LOGS, "*:val")], 1),
    "MaxQuant": (
        [
            (TALLIES, "Razor + unique peptides *"),
            (SHARES * 90, "Sequence coverage * [%]"),
            (COUNTS * 10**4, "Intensity *"),
            (COUNTS * 10**3, "iBAQ *"),
            (INTENSITY, "LFQ intensity *"),
            (TALLIES, "MS/MS count *"),
        ],
        4,
    ),
    "FragPipe": (
        [(TALLIES, "* Spectral Count"), (COUNTS, "* Intensity"), (INTENSITY, "* MaxLFQ Intensity")],
        2,
    ),
    "TMT": (
        [
            (INTENSITY, "Reporter intensity corrected *"),
            (COUNTS * 10**4, "Reporter intensity *"),
            (TALLIES, "Reporter intensity count *"),
        ],
        0,
    ),
}


@pytest.mark.parametrize("listed", [(), SAMPLES], ids=["alone", "listed"])
@pytest.mark.parametrize("name", BLOCKS)
def test_of_several_measures_the_best_is_read(tmp_path, name, listed):
    blocks, best = BLOCKS[name]
    frame = side_by_side(*(headed(*block) for block in blocks), Score=P * 300, Intensity=STARTS)
    assert_holds(matrix_of(tmp_path, frame, listed), blocks[best][0].astype(float), SAMPLES)


def test_the_key_or_the_sample_table_chooses_another_measure(tmp_path):
    frame = side_by_side(headed(COUNTS, "* count"), headed(FPKM, "* fpkm"))
    frame["ctl fpkm"] = FPKM.iloc[:, :3].mean(axis=1).round(3)
    assert_holds(matrix_of(tmp_path, frame, SAMPLES, columns="*.FPKM"), FPKM)
    whole = headed(FPKM, "* fpkm")
    assert_holds(matrix_of(tmp_path, frame, whole.columns), whole)
    assert matrix_of(tmp_path, frame, whole.columns).measure == "linear"
    assert 'Did you mean "ctl_1 count"' in refusal(matrix_of, tmp_path, frame, columns="ctl1 cnt")


def test_a_pattern_does_not_take_in_another_measure_that_it_happens_to_fit(tmp_path):
    frame = side_by_side(headed(FPKM, "*_norm_count"), headed(COUNTS, "*_count"))
    assert matrix_of(tmp_path, frame).columns == "*_count"
    assert_holds(matrix_of(tmp_path, frame, columns="*_count"), COUNTS)


def test_columns_can_be_listed_one_by_one(tmp_path):
    frame = COUNTS.assign(Length=LENGTHS)
    names = ["ctl_1", "trt_1", "Length"]
    assert_holds(matrix_of(tmp_path, frame, columns=names), frame[names])


def test_two_equal_readings_are_refused_with_a_line_for_each(tmp_path):
    frame = side_by_side(headed(FPKM, "*_v1"), headed(FPKM * np.arange(2, 8), "*_v2"))
    assert 'columns = "*_v1" or columns = "*_v2"' in refusal(matrix_of, tmp_path, frame)


def test_a_column_that_the_sample_table_does_not_name_causes_no_refusal(tmp_path):
    stray = COUNTS["ctl_1"].astype(object).mask(np.arange(N) == 7, "low")
    frame = side_by_side(COUNTS, *(stray.rename(name) for name in ("ctl_4", "x", "x", "")))
    frame = side_by_side(frame, *[(COUNTS["trt_2"] + 1).rename("again")] * 2, share="1,234")
    assert '"low" is not a number' in refusal(matrix_of, tmp_path, frame)
    assert_holds(matrix_of(tmp_path, frame, SAMPLES), COUNTS)
    assert '("ctl_4"): "low" is not' in refusal(matrix_of, tmp_path, frame, [*SAMPLES, "ctl_4"])


def test_rows_may_end_after_the_last_sample(tmp_path):
    text = COUNTS.assign(note=["see text", ""] * (N // 2)).to_csv(sep="\t").replace("\t\n", "\n")
    assert_holds(read_matrix(write(tmp_path, "m.tsv", text)), COUNTS)


@pytest.mark.parametrize(
    "headings",
    [
        ["logFC", "logCPM", "LR", "PValue", "FDR"],
        ["logFC", "CI.L", "CI.R", "AveExpr", "t", "P.Value", "adj.P.Val", "B"],
        ["Effekt", "Niveau", "Wert", "Signifikanz"],
        [f"{word}_{n}" for word in ("log2FC", "padj") for n in ("AvsB", "AvsC", "BvsC")],
    ],
)
def test_results_are_refused_as_results(tmp_path, headings):
    def column(index, name):
        if name.lower().startswith(("p", "adj", "fdr", "sig")):
            return P ** (index + 1)
        return LOGS["ctl_1"] if name in ("logCPM", "AveExpr", "Niveau") else RATIOS["ctl_1"] * index

    frame = pd.DataFrame({name: column(i + 1, name) for i, name in enumerate(headings)})
    with pytest.raises(ResultsTableError, match=r'\[\[comparison\]\], as results = "m.tsv"'):
        matrix_of(tmp_path, frame.round(6))


def test_fold_changes_alone_are_a_matrix_of_ratios(tmp_path):
    frame = headed(RATIOS, "log2FC *")
    assert_holds(matrix_of(tmp_path, frame), frame)


def test_the_measures_of_one_sample_are_no_study(tmp_path):
    frame = pd.DataFrame({"expected_count": COUNTS["ctl_1"], "TPM": FPKM["ctl_1"] * 2})
    message = refusal(matrix_of, tmp_path, frame.assign(FPKM=FPKM["ctl_1"], length=LENGTHS))
    assert "It holds one sample" in message
    assert "give their folder" in message
    two = side_by_side(headed(COUNTS, "*_count").iloc[:, :2], headed(FPKM, "*_tpm").iloc[:, :2])
    assert "It holds two samples" in refusal(matrix_of, tmp_path, two)


@pytest.mark.parametrize("names", [SAMPLES, PEOPLE, [f"Sample{n}" for n in range(6)]])
@pytest.mark.parametrize("values", [COUNTS, RATIOS], ids=["counts", "ratios"])
def test_a_sample_is_never_taken_for_the_genes(tmp_path, values, names):
    frame = values.set_axis(names, axis=1)
    assert "no column of genes" in refusal(matrix_of, tmp_path, frame, index=False)
    assert_holds(matrix_of(tmp_path, frame.assign(what=GENES), index=False), frame)


@pytest.mark.parametrize(("heading", "most"), [("EG", 3000), ("ctl_0", 10**5)])
def test_genes_may_be_numbers_under_any_heading(tmp_path, heading, most):
    frame = COUNTS.set_axis(pd.Index(rng.permutation(most)[:N] + 1, name=heading))
    assert matrix_of(tmp_path, frame).sample_names == SAMPLES


@pytest.mark.parametrize("labels", [["Endogenous", "Housekeeping"], ["chr1", "chr2"], [1, 2]])
def test_a_first_column_of_few_labels_names_no_genes(tmp_path, labels):
    frame = COUNTS.reset_index(names="Ziel")
    frame.insert(0, "Art", np.resize(labels, N))
    assert_holds(matrix_of(tmp_path, frame, index=False), COUNTS)


BODY = [[gene, *row] for gene, row in zip(GENES, COUNTS.to_numpy().tolist(), strict=True)]
JOINED = [f"{group} {n}" for group in ("WT", "KO") for n in "123"]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ([["gene", "WT", "", "", "KO", "", ""], ["", *"123123"]], JOINED),
        ([["gene", *["WT"] * 3, *["KO"] * 3], ["", *"123123"]], JOINED),
        ([["", "WT", "", "", "KO", "", ""], ["gene", *SAMPLES]], SAMPLES),
        ([["", *["WT"] * 3, *["KO"] * 3], ["gene", *SAMPLES]], SAMPLES),
        ([["gene", *SAMPLES], ["group", *["WT"] * 3, *["KO"] * 3]], SAMPLES),
    ],
)
def test_a_second_header_row_gives_names_and_groups(tmp_path, header, names):
    matrix = read_matrix(write(tmp_path, "m.tsv", text_of([*header, *BODY])))
    assert_holds(matrix, COUNTS, names)
    assert matrix.about_samples["group"].tolist() == ["WT"] * 3 + ["KO"] * 3


def test_merged_cells_may_name_the_measures(tmp_path):
    header = [["", "FPKM", *[""] * 5, "Raw counts", *[""] * 5], ["gene", *SAMPLES * 2]]
    rows = side_by_side(FPKM, COUNTS).to_csv(sep="\t", header=False)
    assert_holds(read_matrix(write(tmp_path, "m.tsv", text_of(header) + rows)), COUNTS)


def test_the_matrix_is_the_visible_sheet_with_samples_and_no_other_is_a_sample_table(tmp_path):
    results = pd.DataFrame({"log2FoldChange": RATIOS["ctl_1"], "padj": P, **DESCRIPTIONS})
    sheets = {"old": side_by_side(LOGS, RATIOS), "DE": results, "FPKM": FPKM, "counts": COUNTS}
    with pd.ExcelWriter(path := tmp_path / "study.xlsx", engine="openpyxl") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name)
        writer.book["old"].sheet_state = openpyxl.worksheet.worksheet.Worksheet.SHEETSTATE_HIDDEN
    write_spec(path, None, spec := tmp_path / "spec.toml")
    study, _ = read_study(load_spec(spec))
    assert (study.samples.names, load_spec(spec).samples.file) == (SAMPLES, ())
    assert_array_equal(study.values, COUNTS)


def test_marked_proteins_are_dropped_and_counted(tmp_path):
    marks = {name: [""] * N for name in ("Reverse", "Potential contaminant")}
    marks["Only.identified.by.site"] = ["+", "+", *[""] * (N - 2)]
    marks["Reverse"][2] = marks["Potential contaminant"][3] = "+"
    frame = headed(INTENSITY, "LFQ intensity *").assign(**marks).rename({"gene4": "CON__P02768"})
    matrix = matrix_of(tmp_path, frame)
    assert (matrix.row_ids, matrix.measure) == (GENES[5:].tolist(), "intensity")
    assert "2 contaminants, 1 reversed decoy and 2 proteins identified only" in told(matrix)


def test_exons_are_summed_but_probes_of_one_gene_are_not(tmp_path):
    genes = pd.Index(np.repeat(GENES[: N // 3], 3), name="Geneid")
    places = {"Chr": "chr1", "Start": STARTS, "End": STARTS + 99, "Strand": "+", "Length": 100}
    exons = pd.DataFrame(places, GENES).join(COUNTS).set_axis(genes)
    matrix = matrix_of(tmp_path, exons)
    assert matrix.row_ids == GENES[: N // 3].tolist()
    assert_array_equal(matrix.values, COUNTS.to_numpy().reshape(-1, 3, 6).sum(axis=1))
    assert len(matrix_of(tmp_path, exons, duplicates="highest").row_ids) == N
    assert len(matrix_of(tmp_path, LOGS.assign(start=STARTS).set_axis(genes)).row_ids) == N


def test_a_table_of_transcripts_is_summed_to_genes_unless_it_holds_logs_or_probes(tmp_path):
    ids = pd.Index([f"ENST{row:011}.2" for row in range(N)], name="tx")
    genes = {"gene_id": np.repeat(GENES[: N // 2], 2)}
    matrix = matrix_of(tmp_path, COUNTS.assign(**genes).set_axis(ids))
    assert_array_equal(matrix.values, COUNTS.to_numpy().reshape(-1, 2, 6).sum(axis=1))
    assert len(matrix_of(tmp_path, LOGS.assign(**genes).set_axis(ids)).row_ids) == N
    for probes in (GENES.rename("TargetID"), ids + "_at"):
        assert len(matrix_of(tmp_path, COUNTS.assign(**genes).set_axis(probes)).row_ids) == N


def test_a_long_table_is_refused_as_one(tmp_path):
    rows = (
        [f"g{gene}", f"s{sample}", gene * 7 + sample] for gene in range(30) for sample in range(4)
    )
    path = write(tmp_path, "m.tsv", text_of([["gene", "library", "count"], *rows]))
    assert 'a row for each "gene" in each "library"' in refusal(read_matrix, path)


@pytest.mark.parametrize(
    ("form", "measure", "base"),
    [
        ("dCt {}", "ct", None),
        ("{}_ddCq", "ct", None),
        ("DCT {}", None, None),
        ("Log10 LFQ {}", None, 10),
        ("ln({})", None, np.e),
        ("LN_{}", None, None),
    ],
)
def test_headings_tell_differences_of_cycles_and_the_base_of_logs(tmp_path, form, measure, base):
    header = ["gene", *(form.format(name) for name in ("ko1", "ko2", "wt1", "wt2"))]
    rows = ([f"g{i}", *(i / 4 + np.random.default_rng(i).random(4))] for i in range(30))
    matrix = read_matrix(write(tmp_path, "m.tsv", text_of([header, *rows])))
    assert (matrix.measure, matrix.log_base) == (measure, base)


@pytest.mark.parametrize("mark", "'’")
def test_apostrophes_group_thousands(tmp_path, mark):
    rows = [
        ["gene", "a", "b", "c"],
        ["g", f"1{mark}187", 5, f"2{mark}000{mark}001"],
        ["h", 1, 2, 3],
    ]
    matrix = read_matrix(write(tmp_path, "m.tsv", text_of(rows)))
    assert matrix.values[0].tolist() == [1187, 5, 2_000_001]


def test_a_gcts_descriptions_follow_the_columns_that_hold_values(tmp_path):
    rows = [["#1.3"], [2, 4, 0, 1], ["id", *"abcd"], ["arm", *"pqrs"]]
    rows += [["g", 1.5, "word", 2, 3], ["h", 4, "word", 5, 6]]
    matrix = read_matrix(write(tmp_path, "m.gct", text_of(rows)))
    assert (matrix.sample_names, matrix.about_samples["arm"].tolist()) == ([*"acd"], [*"prs"])
