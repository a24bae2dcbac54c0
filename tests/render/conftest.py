"""Reports in real browsers, each from a folder that holds nothing else."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

import reportgen
from tests.commands.commands import ROOT
from tests.studies import write_study


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as started:
        yield started


def launch(playwright, name):
    names = {
        "chromium": (os.environ.get("REPORTGEN_BROWSER", "chromium"), "google-chrome"),
        "firefox": ("firefox-esr", "firefox"),
    }[name]
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip(f"no {name} on the PATH")
    channel = "moz-firefox" if name == "firefox" else None
    return getattr(playwright, name).launch(executable_path=path, channel=channel)


@pytest.fixture(scope="module")
def chromium(playwright):
    with launch(playwright, "chromium") as browser:
        yield browser


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(playwright, request):
    with launch(playwright, request.param) as browser:
        yield browser


def lone_page(spec, folders):
    built = reportgen.build(spec, folders.mktemp("built"), formats="html")
    path = folders.mktemp("alone") / "report.html"
    shutil.copy(built.directory / "report.html", path)
    return path.as_uri(), built.tables


@pytest.fixture(scope="session")
def cohort(tmp_path_factory):
    """The sample report's address and tables."""
    return lone_page(ROOT / "configs/demo.toml", tmp_path_factory)


@pytest.fixture(scope="session")
def experiment(tmp_path_factory):
    spec = write_study(tmp_path_factory.mktemp("study"), samples=8)
    with (spec.parent / "expression.tsv").open("a") as matrix:
        matrix.write("\t".join(["FLAT", *"5" * 8]) + "\n")
    return lone_page(spec, tmp_path_factory)
