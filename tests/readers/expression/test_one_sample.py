"""A folder of one-sample files gives the matrix that merging them properly would."""

import gzip
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reportgen import input_files
from reportgen.commands.init import write_spec
from reportgen.readers.expression.transcripts import length_scaled_counts
from reportgen.readers.study import read_study
from reportgen.spec.loading import load_spec
from tests.readers.expression.made import COUNTS, FPKM, GENES, LENGTHS, SAMPLES, N, told
from tests.readers.made import read_matrix, refusal, text_of, write

TALLIES = [[f"N_{name}", 9e6, 9e6, 9e6] for name in ("unmapped", "multimapping", "noFeature")]


def table(**columns):
    return pd.DataFrame(columns, GENES).to_csv(sep="\t", index=False)


def htseq(name):
    return COUNTS[name].to_csv(sep="\t", header=False) + "__no_feature\t90000\n"


def star(name, forward=0.5):
    first = (COUNTS[name] * forward).astype(int)
    rows = zip(GENES, COUNTS[name], first, COUNTS[name] - first, strict=True)
    return text_of([*TALLIES, *rows])


def gdc(name):
    counts = COUNTS[name]
    strands = {"unstranded": counts, "stranded_first": counts // 2, "stranded_second": counts // 2}
    header, body = table(
        gene_id=GENES, gene_name=GENES, **strands, tpm_unstranded=FPKM[name]
    ).split("\n", 1)
    return f"# gene-model: GENCODE v36\n{header}\nN_unmapped\t\t9\t9\t9\t\n{body}"


def featurecounts(name):
    places = {"Chr": "1;1", "Start": "5;90", "End": "50;99", "Strand": "+;+", "Length": LENGTHS}
    return "# Program:featureCounts\n" + table(
        Geneid=GENES, **places, **{f"/x/{name}.bam": COUNTS[name]}
    )


def rsem(name):
    lengths = {"length": LENGTHS, "effective_length": LENGTHS - 150.5}
    amounts = {"expected_count": COUNTS[name], "TPM": FPKM[name] * 2, "FPKM": FPKM[name]}
    return table(gene_id=GENES, **{"transcript_id(s)": "a,b"}, **lengths, **amounts)


def stringtie(name):
    """Its rows come in another order for each sample."""
    frame = pd.DataFrame(
        {"Gene ID": GENES, "Gene Name": GENES, "Reference": "1", "Start": 5}, GENES
    )
    frame = frame.assign(End=99, Coverage=3.5, FPKM=FPKM[name] / 2, TPM=FPKM[name])
    return frame.sample(frac=1, random_state=SAMPLES.index(name)).to_csv(sep="\t", index=False)


def lay_out(folder, place, content, names=SAMPLES):
    for name in names:
        path = folder / place.replace("*", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content(name).encode()
        path.write_bytes(gzip.compress(text) if place.endswith(".gz") else text)
    return folder


@pytest.mark.parametrize(
    ("place", "content", "values", "measure"),
    [
        ("*.htseq.counts.gz", htseq, COUNTS, "counts"),
        ("*/counts.txt", htseq, COUNTS, "counts"),
        ("*.txt", lambda name: htseq(name).replace("\t", "\tAbc\t"), COUNTS, "counts"),
        ("*_ReadsPerGene.out.tab", star, COUNTS, "counts"),
        ("star/*/ReadsPerGene.out.tab", star, COUNTS, "counts"),
        ("x*/*.rna_seq.augmented_star_gene_counts.tsv", gdc, COUNTS, "counts"),
        ("*_featureCounts.txt", featurecounts, COUNTS, "counts"),
        ("*.genes.results", rsem, COUNTS, "counts"),
        ("*.tsv", stringtie, FPKM, "linear"),
        ("*.csv", lambda name: LENGTHS.to_frame("Length").join(FPKM[name]).to_csv(), FPKM, None),
    ],
)
def test_each_programs_files_are_merged(tmp_path, place, content, values, measure):
    lay_out(tmp_path, place, content)
    lay_out(tmp_path, "*.bam", lambda _: "\0\1")
    lay_out(tmp_path, "*.txt.summary", lambda _: "Status\tx\nAssigned\t5\n")
    for ending in ("txt", "tsv", "csv"):
        write(tmp_path, f"design.{ending}", text_of([["id", "age"], *([n, 5] for n in SAMPLES)]))
    matrix = read_matrix(tmp_path)
    assert (matrix.sample_names, matrix.measure) == (SAMPLES, measure)
    assert_array_equal(matrix.values, values.loc[matrix.row_ids])
    assert len(matrix.row_ids) == N


@pytest.mark.parametrize(("forward", "column"), [(0.97, 2), (0.02, 3), (0.5, 1)])
def test_stars_column_follows_the_strand_of_the_library(tmp_path, forward, column):
    lay_out(tmp_path, "*ReadsPerGene.out.tab", lambda name: star(name, forward))
    expected = pd.read_csv(tmp_path / "ctl_1ReadsPerGene.out.tab", sep="\t", header=None)[3:]
    assert_array_equal(read_matrix(tmp_path).values[:, 0], expected[column])
    assert_array_equal(read_matrix(tmp_path, columns="unstranded").values, COUNTS)


def test_libraries_of_several_kinds_are_counted_on_both_strands_with_a_caution(tmp_path):
    lay_out(tmp_path, "*.tab", lambda name: star(name, 0.5 if name == "trt_3" else 0.02))
    matrix = read_matrix(tmp_path)
    assert_array_equal(matrix.values, COUNTS)
    assert "5 reverse and 1 unstranded" in matrix.remarks.cautions[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (htseq("trt_3")[:600].rpartition("\n")[0], "trt_3.txt: It lacks"),
        (htseq("trt_3").replace("\t", "\tx", 5)[20:].partition("\n")[2], "trt_3.txt"),
        ("gene\tcount\nERROR\tout of memory\n", "trt_3.txt: It has 0 columns of values"),
        ("", "trt_3.txt: It has no rows of data"),
        (rsem("trt_3"), "trt_3.txt: Its columns are not those of ctl_1.txt"),
    ],
    ids=["cut", "words", "no numbers", "empty", "another program"],
)
def test_a_damaged_file_is_named_and_never_passed_over(tmp_path, text, message):
    write(lay_out(tmp_path, "*.txt", htseq), "trt_3.txt", text)
    assert message in refusal(read_matrix, tmp_path)


@pytest.mark.parametrize("given", ["quants", "quants/*/*.txt", "quants/*_?"])
def test_init_takes_a_folder_or_pattern_and_the_spec_lists_its_files(tmp_path, given):
    lay_out(tmp_path / "quants", "*/*.txt", htseq)
    lay_out(tmp_path / "quants", "*/*.bam", lambda _: "\0")
    rows = [["sample", "group"], *([name, name[:3]] for name in SAMPLES)]
    design = write(tmp_path, "design.tsv", text_of(rows))
    write_spec(tmp_path / given, design, spec := tmp_path / "spec.toml")
    study, _ = read_study(load_spec(spec))
    assert (study.samples.names, study.scale) == (SAMPLES, "counts")
    assert_array_equal(study.values, COUNTS)
    expected = [design, *(tmp_path / "quants" / name / f"{name}.txt" for name in SAMPLES)]
    assert sorted(input_files(spec)) == sorted(expected)


TRANSCRIPTS = [f"ENST{row:011}.1" for row in range(N)]
OWNERS = [f"ENSG{row // 3:011}.4" for row in range(N)]
MAP = text_of(zip(TRANSCRIPTS, OWNERS, (f"Abc{row // 3}" for row in range(N)), strict=True))


def estimates(name):
    """Return counts, TPM and lengths. One gene is off in the controls, and one in all."""
    lengths = LENGTHS * np.random.default_rng(SAMPLES.index(name)).uniform(0.8, 1.2, N)
    counts = COUNTS[name].mask(np.arange(N) < (6 if "ctl" in name else 3), 0) * 1.01
    return counts, counts / lengths / (counts / lengths).sum() * 1e6, lengths


def salmon(name, ids=TRANSCRIPTS):
    counts, tpm, lengths = estimates(name)
    return table(Name=ids, Length=LENGTHS, EffectiveLength=lengths, TPM=tpm, NumReads=counts)


def kallisto(name):
    counts, tpm, lengths = estimates(name)
    return table(
        target_id=TRANSCRIPTS, length=LENGTHS, eff_length=lengths, est_counts=counts, tpm=tpm
    )


def isoforms(name):
    counts, tpm, lengths = estimates(name)
    amounts = {"effective_length": lengths, "expected_count": counts, "TPM": tpm}
    return table(transcript_id=TRANSCRIPTS, gene_id=OWNERS, length=LENGTHS, **amounts)


def ballgown(name):
    counts, tpm, _ = estimates(name)
    ids = {"t_id": range(1, N + 1), "t_name": TRANSCRIPTS, "gene_id": OWNERS}
    return table(**ids, length=LENGTHS, cov=counts * 75 / LENGTHS, FPKM=tpm / 3)


def test_summed_counts_agree_with_tximport(tmp_path, rscript):
    programs = {
        "salmon": ("*/quant.sf", salmon),
        "kallisto": ("*/abundance.tsv", kallisto),
        "rsem": ("*.isoforms.results", isoforms),
        "stringtie": ("*/t_data.ctab", ballgown),
    }
    folders = {name: lay_out(tmp_path / name, *programs[name]) for name in programs}
    genes = write(tmp_path, "map.tsv", MAP.split("\n", 1)[1].rsplit("\n", 3)[0])
    script = Path(__file__).parents[2] / "reference" / "tximport.R"
    pairs = [f"{name}={folder}" for name, folder in folders.items()]
    subprocess.run([rscript, script, genes, tmp_path, *pairs], check=True, capture_output=True)
    for name, folder in folders.items():
        matrix = read_matrix(folder, probes=genes)
        expected = pd.read_csv(tmp_path / f"{name}.tsv", sep="\t")
        assert (matrix.row_ids, matrix.sample_names) == (expected.index.tolist(), SAMPLES), name
        assert_allclose(matrix.values, expected, rtol=1e-12)  # R writes 15 digits
        assert "Left out 3 transcripts with no gene" in told(matrix)


def test_every_form_of_map_gives_the_same_genes(tmp_path):
    folder = lay_out(tmp_path / "salmon", "*_quant/quant.sf", salmon)
    assert 'probes = "tx2gene.tsv"' in refusal(read_matrix, folder)
    rows = [line.split("\t") for line in MAP.splitlines()]
    attributes = 'gene_id "{1}"; transcript_id "{0}"; gene_name "{2}";'
    gtf = text_of(["1", "x", "exon", 1, 9, ".", "+", ".", attributes.format(*r)] for r in rows * 2)
    biomart = [["Gene stable ID", "Gene name", "Transcript stable ID"]]
    biomart += [[gene, symbol, transcript[:-2]] for transcript, gene, symbol in rows]
    found = [
        read_matrix(folder, probes=write(tmp_path, "map", text))
        for text in (MAP, "#!genome-build x\n" + gtf, text_of(biomart, ","))
    ]
    write(folder, "salmon_tx2gene.tsv", MAP)
    long_names = [f"{row[0]}|{row[1]}|-|-|x-201|{row[2]}|99|protein_coding|" for row in rows]
    gencode = lay_out(tmp_path / "gencode", "*/quant.sf", lambda name: salmon(name, long_names))
    for matrix in (*found, read_matrix(folder), read_matrix(gencode)):
        assert (matrix.row_ids, matrix.sample_names) == (OWNERS[::3], SAMPLES)
        assert matrix.about_rows["gene_name"].tolist() == [row[2] for row in rows[::3]]
        assert_array_equal(matrix.values, found[0].values)


def test_files_of_an_unknown_ending_are_tried_where_there_are_no_others(tmp_path):
    for name in SAMPLES:
        write(tmp_path, f"{name}.fc", featurecounts(name))
        write(tmp_path, f"{name}.fc.summary", "Status\tx\nAssigned\t5\n")
    assert sorted(read_matrix(tmp_path).sample_names) == sorted(SAMPLES)


def test_vanishing_abundances_still_give_each_sample_its_reads():
    counts, genes = np.array([[10.0], [30.0]]), pd.Series(["A", "B"])
    scaled = length_scaled_counts(counts, np.full((2, 1), 1e-320), np.full((2, 1), 750.0), genes)
    assert scaled.ravel().tolist() == [20, 20]
