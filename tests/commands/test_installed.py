"""The wheel, away from the checkout: the sample report as a new user gets it."""

import json
import re
import shutil
import subprocess
import sys
import zipfile

import pandas as pd
import pytest
from pypdf import PdfReader

from tests.commands.commands import ROOT, reportgen, with_start_up

COLUMNS = {
    "modules": "module size score source term_id term_name p_value adjusted_p_value",
    "module_genes": "module gene gene_id",
    "module_terms": "module source term_id term_name overlap p_value adjusted_p_value",
    "differential": "comparison gene gene_id log2_fold_change p_value adjusted_p_value",
    "enrichment": "comparison direction source term_id term_name overlap list_size term_size "
    "background_size p_value adjusted_p_value genes",
    "ranked_enrichment": "comparison direction source term_id term_name p_value adjusted_p_value",
    "classes": "comparison direction source class term_id term_name link",
    "coherence": "source term_id term_name size median_correlation coherence_index p_value "
    "adjusted_p_value",
    "weighted_enrichment": "comparison direction source term_id term_name log_odds_ratio p_value "
    "adjusted_p_value",
    "sample_clusters": "sample cluster position",
    "clinical": "variable against test n effect effect_type p_value adjusted_p_value",
}

# Root may write anywhere, so a read-only installation is imitated by refusing the attempt.
NO_NETWORK_AND_NO_WRITING = """
import os, sys
def watch(event, arguments):
    if event.startswith("socket.") and event != "socket.gethostname":
        os._exit(99)
    writes = event == "os.mkdir" or event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if writes and str(arguments[0]).startswith(({site!r}, "/nonexistent")):
        raise PermissionError(13, "Permission denied", arguments[0])
sys.addaudithook(watch)
"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    site = folder / "site"
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(site)
    env = with_start_up(site, NO_NETWORK_AND_NO_WRITING.format(site=str(site)))
    env |= {"HOME": "/nonexistent", "XDG_CACHE_HOME": "/nonexistent"}
    where = [sys.executable, "-c", "import reportgen; print(reportgen.__file__)"]
    assert subprocess.check_output(where, cwd=folder, env=env, text=True).startswith(str(site))
    reportgen("demo", "d", cwd=folder, env=env)
    reportgen("build", "d/spec.toml", cwd=folder, env=env)
    assert not list(site.rglob("*.nbi"))
    shutil.rmtree(site)
    return folder / "d/report"


def table(report, name):
    return pd.read_csv(report / f"tables/{name}.tsv", sep="\t", dtype={"sample": str})


@pytest.mark.parametrize("name", COLUMNS)
def test_tables_have_their_public_columns(report, name):
    found = table(report, name)
    assert set(found.columns) >= set(COLUMNS[name].split())
    assert len(found)


@pytest.mark.parametrize("theme", ["ribosom", "cell cycle|mitotic", "immun|MHC|T cell"])
def test_modules_show_the_known_biology(report, theme):
    assert table(report, "modules")["name"].str.contains(theme, case=False).any()


def test_t_cell_receptor_terms_are_up_in_t_lineage(report):
    terms = table(report, "enrichment").query(
        "comparison == 'T vs B lineage' and direction == 'up'"
    )
    assert terms.query("adjusted_p_value < 0.05")["term_name"].str.contains("T cell receptor").any()


def test_ribosomal_terms_are_among_the_most_coherent(report):
    best = table(report, "coherence").nlargest(20, "median_correlation")
    assert best["term_name"].str.contains("ribosom").any()


def test_clusters_follow_lineage(report):
    clinic = pd.read_csv(report.parent / "clinical.tsv", sep="\t", dtype=str)
    both = table(report, "sample_clusters").merge(clinic, on="sample")
    assert pd.crosstab(both["cluster"], both["lineage"]).max(axis=1).sum() >= 125
    results = json.loads((report / "results.json").read_text())
    assert results["sample_clusters"]["structure_p_value"] <= 0.05


def test_the_report_is_small_enough_to_email(report):
    assert (report / "report.html").stat().st_size < 5e6
    assert (report / "report.pdf").stat().st_size < 2e6
    assert (report / "summary.pdf").stat().st_size < 0.5e6
    assert len(PdfReader(report / "report.pdf").pages) <= 14
    assert len(PdfReader(report / "summary.pdf").pages) <= 2


def test_the_first_page_gives_each_finding_its_true_page(report):
    pdf = PdfReader(report / "report.pdf")
    marks = {m.title: pdf.get_destination_page_number(m) + 1 for m in pdf.outline if "/Title" in m}
    first_page = " ".join(pdf.pages[0].extract_text().split())
    for title in ("T vs B lineage", "Modules", "Sample clusters"):
        assert re.search(rf"{title} ?\(p\. {marks[title]}\)", first_page)


def test_each_citation_has_one_reference(report):
    html = (report / "report.html").read_text()
    methods, references = html[html.index('<section id="methods"') :].split('class="references"')
    listed = re.findall(r"<li>([\w-]+)[^(]*\((\d{4})\)", references)
    methods = methods.replace("Gene Ontology Consortium", "The")  # as its reference starts
    cited = re.findall(r"([A-Z][\w-]+)(?: et al\.| and [A-Z][\w-]+)? \(?(\d{4})[);,]", methods)
    assert len(listed) == len(set(listed))
    assert set(cited) == set(listed)
