"""The sample report in a real browser."""

import os
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

import reportgen
from tests.commands.commands import ROOT


@pytest.fixture(scope="module")
def browser():
    names = (os.environ.get("REPORTGEN_BROWSER", "chromium"), "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        pytest.skip("no Chromium on the PATH, and REPORTGEN_BROWSER names none")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def address(browser, tmp_path_factory):
    built = reportgen.build(
        ROOT / "configs/demo.toml", tmp_path_factory.mktemp("b"), formats=["html"]
    )
    return (built.directory / "report.html").as_uri()


@pytest.fixture
def page(browser, address):
    """The open report. The test fails on any console message, error or request."""
    problems = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        own = (address, "data:", "blob:")
        page.on("request", lambda sent: sent.url.startswith(own) or problems.append(sent.url))
        page.goto(address)
        yield page
    assert problems == []


def test_searching_for_a_gene_opens_its_module(page):
    page.keyboard.press("/")
    page.keyboard.type("rpl13a")
    page.locator("#found a[href^='#module-']").first.click()
    expect(page.locator("details[open][id^=module-] > summary")).to_contain_text("ribosom")


def test_searching_finds_terms(page):
    page.fill("#search", "T cell receptor signaling")
    assert page.locator("#found a").count() > 0


def test_a_module_in_the_heatmap_shows_its_terms_and_opens(page):
    module = page.locator("#compact-heatmap a[href='#module-M1']").first
    module.focus()
    expect(page.locator("#tip")).to_contain_text("M1")
    page.keyboard.press("Enter")
    expect(page.locator("#module-M1 figure").first).to_be_visible()


def test_tables_sort_filter_and_download(page):
    table = page.locator("#modules > .table").first
    heading = table.locator("th.n").first
    sizes = table.locator(
        f"tbody tr:visible td:nth-child({heading.evaluate('h => h.cellIndex') + 1})"
    )
    before = [int(text.replace(",", "")) for text in sizes.all_inner_texts()]
    heading.locator("button").click()
    assert (
        [int(text.replace(",", "")) for text in sizes.all_inner_texts()] == sorted(before) != before
    )
    table.locator("input").fill("ribosom")
    assert 0 < sizes.count() < len(before)
    with page.expect_download() as download:
        table.get_by_text("Download").click()
    assert len(download.value.path().read_text().splitlines()) == sizes.count() + 1


def test_every_link_within_the_page_leads_to_one_place(page):
    links = "[...document.querySelectorAll('a[href^=\"#\"]')].map(a => a.getAttribute('href'))"
    places = "JSON.parse(document.getElementById('places').text).map(place => '#' + place[1])"
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(element => '#' + element.id)")
    assert len(ids) == len(set(ids))
    assert {*page.evaluate(links), *page.evaluate(places)} <= set(ids)


def test_the_page_fits_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_axe_finds_nothing_serious(browser, address):
    with browser.new_context(bypass_csp=True) as context:
        page = context.new_page()
        page.goto(f"{address}#module-M1")
        # Axe takes minutes over the folded parts, which repeat the markup of the open ones.
        page.evaluate(
            "document.querySelectorAll('details:not([open])>:not(summary)').forEach(e=>e.remove())"
        )
        violations = Axe().run(page).response["violations"]
    assert [
        (v["id"], v["nodes"][0]["html"])
        for v in violations
        if v["impact"] in ("serious", "critical")
    ] == []


def test_figures_and_findings_show_without_scripts(browser, address):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(address)
        for section in ("data", "modules", "comparison-1", "coherence", "clusters"):
            expect(page.locator(f"#{section} .findings")).to_be_visible()
            expect(page.locator(f"#{section} > figure svg").first).to_be_visible()
        page.locator("#module-M1 > summary").click()
        expect(page.locator("#module-M1 svg").first).to_be_visible()
