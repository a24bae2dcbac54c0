"""The page as its reader uses it."""

import io
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from reportgen.wording import number, p_text
from tests.commands.commands import ROOT


@contextmanager
def opened(browser, address, **options):
    """The open report. The test fails on any console error, script error or request."""
    problems = []
    with browser.new_context(**options) as context:
        page = context.new_page()
        page.on("console", lambda said: said.type == "error" and problems.append(said.text))
        page.on("pageerror", lambda error: problems.append(error))
        own = (address.partition("#")[0], "data:", "blob:")
        page.on("request", lambda sent: sent.url.startswith(own) or problems.append(sent.url))
        page.goto(address)
        page.wait_for_selector("#finder")
        yield page
    assert problems == []


@pytest.fixture(scope="module")
def shared_page(browser, cohort):
    with opened(browser, cohort[0], viewport={"width": 1300, "height": 900}) as page:
        yield page


@pytest.fixture
def page(shared_page):
    shared_page.evaluate("location.hash = 'summary'")
    expect(shared_page.locator("#panel")).to_be_hidden()
    return shared_page


def ask(page, query):
    """Search, take the first answer, and return the card."""
    page.fill("#search", query)
    first = page.locator("#found a").first.get_attribute("href")
    page.press("#search", "Enter")
    page.wait_for_function("address => shownCard === address", arg=first)
    return page.locator("#panel")


def under(card, heading):
    return card.locator(f"h3:text-is('{heading}') + *")


def saved(page, control):
    """Return the bytes that a button saves."""
    page.evaluate(
        "() => { URL.createObjectURL = blob => (window.blob = blob, '#saved'); window.blob = null }"
    )
    control.click()
    page.wait_for_function("() => window.blob")
    return bytes(page.evaluate("async () => [...new Uint8Array(await blob.arrayBuffer())]"))


@pytest.mark.parametrize("query", ["ATM", "atm", "TEL1", "472", "ENSG00000149311.18"])
def test_a_gene_is_found_by_any_of_its_names_and_shows_its_numbers(page, cohort, query):
    card = ask(page, query)
    expect(card.locator("h2")).to_have_text("ATM")
    for row in cohort[1]["differential"].query("gene == 'ATM'").itertuples():
        cells = [number(row.log2_fold_change), p_text(row.p_value), p_text(row.adjusted_p_value)]
        line = under(card, "In each comparison").locator("tr", has_text=row.comparison)
        assert line.locator("td").all_text_contents()[1:4] == cells


def test_a_gene_that_was_not_measured_is_told_from_nonsense(page):
    expect(ask(page, "FOXP3")).to_contain_text("Not measured")
    page.fill("#search", "qqzzx")
    expect(page.locator("#found")).to_contain_text("No gene, term or sample of that name")


def test_a_cohort_is_plotted_by_the_means_of_its_groups(page, cohort):
    card = ask(page, "CD3D")
    card.locator("figure .scroll").press("ArrowRight")
    values = cohort[1]["prepared_matrix"].set_index("gene").loc["CD3D"].iloc[1:].astype(float)
    lineage = pd.read_csv(ROOT / "sample_data/leukaemia/clinical.tsv", sep="\t", dtype=str)
    b = values[lineage.query("lineage == 'B'")["sample"]]
    expect(page.locator("#tip")).to_have_text(f"B: {b.mean():.2f} ± {b.std():.2f}")
    assert card.locator("circle").count() < 25


def test_a_small_study_shows_each_sample_and_why_a_gene_was_dropped(browser, experiment):
    with opened(browser, experiment[0]) as page:
        dots = ask(page, "G0001").locator("circle")
        across = dots.evaluate_all("dots => dots.map(dot => dot.cx.baseVal.value)")
        values = experiment[1]["prepared_matrix"].set_index("gene").loc["G0001"].iloc[1:]
        by_group = np.concatenate([values.iloc[::2], values.iloc[1::2]]).astype(float)
        assert np.corrcoef(across, by_group)[0, 1] > 0.9999
        expect(ask(page, "FLAT")).to_contain_text("Measured, but left out")


def test_a_pasted_list_gives_a_table_and_a_heatmap(page):
    card = ask(page, "CD3D, cd19 TEL1;nonsense")
    assert card.locator("tbody td:first-child").all_text_contents() == ["CD3D", "CD19", "ATM"]
    expect(card).to_contain_text("Not recognised: nonsense.")
    expect(card.locator("svg text", has_text="CD19")).to_be_visible()


def test_a_term_has_a_verdict_in_each_comparison_and_all_its_genes(page, cohort):
    rows = cohort[1]["ranked_enrichment"].query("term_id == 'HALLMARK_E2F_TARGETS'")
    card = ask(page, "E2F targets")
    verdicts = under(card, "In each comparison").locator("td:nth-child(2)")
    assert verdicts.all_text_contents() == list(rows["verdict"])
    size = cohort[1]["coherence"].query("term_id == 'HALLMARK_E2F_TARGETS'")["size"].item()
    expect(under(card, "Its genes")).to_contain_text(f"of {size} rows")
    expect(ask(page, "GO:0009987")).to_contain_text("T vs B lineage: not tested")


def test_a_sample_shows_its_cluster_and_is_outlined_in_the_plots(page, cohort):
    card = ask(page, "01005")
    cluster = cohort[1]["sample_clusters"].query("sample == '01005'")["cluster"].item()
    expect(under(card, "Its cluster").locator("td").first).to_have_text(cluster)
    expect(under(card, "Its quality")).to_contain_text("Outlier")
    assert card.locator("figure .found rect").count() >= 3


def test_a_module_and_a_class_open_in_full(page, cohort):
    genes = cohort[1]["module_genes"].query("module == 'M1'")["gene"]
    table = under(ask(page, "M1"), "Its genes")
    downloaded = pd.read_csv(io.BytesIO(saved(page, table.get_by_text("Download"))), sep="\t")
    assert list(downloaded["Gene"]) == list(genes)

    classes = cohort[1]["classes"].groupby(["comparison", "direction", "class"])
    key, members = max(classes, key=lambda pair: len(pair[1]))
    page.evaluate(
        "key => location.hash = 'class=' + encodeURIComponent(key)", "/".join(map(str, key))
    )
    table = under(page.locator("#panel"), "Its terms, and the reason for each link")
    downloaded = pd.read_csv(io.BytesIO(saved(page, table.get_by_text("Download"))), sep="\t")
    assert sorted(zip(downloaded["Term"], downloaded["Link"], strict=True)) == sorted(
        zip(members["term_name"], members["link"], strict=True)
    )


def test_a_table_filters_sorts_and_downloads_over_all_its_rows(page, cohort):
    tested = cohort[1]["differential"].query("comparison == 'T vs B lineage'")
    tested = tested.query("adjusted_p_value <= 0.05")
    table = page.locator("#comparison-1-gene-table")
    table.evaluate("table => table.closest('details').open = true")
    table.get_by_role("button", name="log2 fold change").click()
    lowest = tested.nsmallest(1, "log2_fold_change")["gene"].item()
    expect(table.locator("td a").first).to_have_text(lowest)
    assert saved(page, table.get_by_text("Download")).count(b"\n") == len(tested) + 1
    last = tested.nlargest(1, "p_value")["gene"].item()
    table.locator("input").fill(last)
    expect(table.get_by_role("link", name=last, exact=True)).to_be_visible()
    table.locator("input").fill("qqzzx")
    expect(table).to_contain_text("No row matches.")
    table.locator("input").fill("")


def test_a_list_of_genes_can_be_copied(page):
    card = ask(page, "CD3D CD19 LCK")
    page.evaluate("() => { navigator.clipboard.writeText = async text => window.copied = text }")
    card.get_by_text("Copy genes").click()
    assert page.evaluate("() => window.copied") == "CD3D\nCD19\nLCK"


def middle_of_top_dot(page, figure):
    """Name the volcano's highest dot by keyboard, and return where it is."""
    figure.locator(".scroll").press("PageUp")
    for _ in range(40):
        if page.locator("#tip").text_content() == "CD3D":
            break
        figure.locator(".scroll").press("ArrowRight")
    box = figure.locator(".pointer rect").bounding_box()
    page.keyboard.press("Escape")
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_dot_is_named_by_keyboard_and_mouse_and_opens_its_gene(page):
    figure = page.locator("#comparison-1-volcano")
    figure.scroll_into_view_if_needed()
    x, y = middle_of_top_dot(page, figure)
    page.mouse.move(x, y)
    expect(page.locator("#tip")).to_have_text("CD3D")
    page.mouse.click(x, y)
    expect(page.locator("#panel h2")).to_have_text("CD3D")


def test_a_figure_saves_as_svg_and_png(page):
    figure = page.locator("#compact-heatmap")
    assert saved(page, figure.get_by_text("Save SVG")).startswith(b"<svg")
    picture = Image.open(io.BytesIO(saved(page, figure.get_by_text("Save PNG"))))
    assert picture.width == 3 * 680
    assert len(picture.getcolors(10**6)) > 30


def test_a_name_in_a_finding_is_a_link_and_back_returns_to_the_same_line(page):
    link = page.locator("#comparison-2 .findings a[href^='#gene=']").first
    link.scroll_into_view_if_needed()
    before = page.evaluate("() => scrollY")
    link.click()
    expect(page.locator("#panel h2")).to_have_text(link.text_content())
    page.locator("#panel a[href^='#term=']").first.click()
    expect(page.locator("#panel .topic")).to_have_text("term")
    page.evaluate("() => history.back()")
    expect(page.locator("#panel h2")).to_have_text(link.text_content())
    page.evaluate("() => history.back()")
    expect(page.locator("#panel")).to_be_hidden()
    assert before > 0
    assert page.evaluate("() => scrollY") == pytest.approx(before, abs=1)  # it snaps to pixels


def test_every_link_within_the_page_leads_to_one_place(page):
    links = page.evaluate(
        "() => [...document.querySelectorAll('a')].map(a => a.getAttribute('href'))"
    )
    ids = page.evaluate("() => [...document.querySelectorAll('[id]')].map(e => '#' + e.id)")
    assert len(ids) == len(set(ids))
    assert {link for link in links if link.startswith("#") and "=" not in link} <= set(ids)


def test_a_shared_address_opens_on_a_phone_with_nothing_cut_off(chromium, cohort):
    phone = {"viewport": {"width": 375, "height": 700}, "has_touch": True}
    with opened(chromium, f"{cohort[0]}#gene=CD3D", **phone) as page:
        expect(page.locator("#panel h2")).to_have_text("CD3D")
        edges = "cells => Math.max(...cells.map(cell => cell.getBoundingClientRect().right))"
        assert page.locator("td:visible, figure svg:visible").evaluate_all(edges) <= 375
        page.get_by_text("Close", exact=True).tap()
        figure = page.locator("#comparison-1-volcano")
        figure.scroll_into_view_if_needed()
        expect(page.locator("#search")).to_be_in_viewport()
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 375
        place = middle_of_top_dot(page, figure)
        page.touchscreen.tap(*place)
        expect(page.locator("#tip")).to_have_text("CD3D")
        expect(page.locator("#panel")).to_be_hidden()
        page.touchscreen.tap(*place)
        expect(page.locator("#panel h2")).to_have_text("CD3D")


def test_the_theme_can_be_switched(page):
    ground = "() => getComputedStyle(document.body).backgroundColor"
    page.get_by_text("Light / dark").click()
    assert page.evaluate(ground) == "rgb(18, 24, 31)"
    page.get_by_text("Light / dark").click()
    assert page.evaluate(ground) == "rgb(255, 255, 255)"


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_nothing_serious(chromium, experiment, theme):
    address = f"{experiment[0]}#gene=G0001"
    with opened(chromium, address, bypass_csp=True, color_scheme=theme) as page:
        violations = Axe().run(page).response["violations"]
    serious = [v for v in violations if v["impact"] in ("serious", "critical")]
    assert [(v["id"], v["nodes"][0]["html"]) for v in serious] == []


def test_figures_and_findings_show_without_scripts(chromium, cohort):
    with chromium.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(cohort[0])
        for section in ("data", "modules", "comparison-1", "coherence", "clusters"):
            expect(page.locator(f"#{section} .findings")).to_be_visible()
            expect(page.locator(f"#{section} > figure svg").first).to_be_visible()
        expect(page.locator("#comparison-1 td").first).to_be_visible()
        page.locator("#module-M1 > summary").click()
        expect(page.locator("#module-M1 svg").first).to_be_visible()
