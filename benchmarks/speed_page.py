"""The HTML file in Chromium: its size, how soon it can be read, and how soon it answers."""

import shutil
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import sync_playwright

import reportgen
from benchmarks.harness import Timing
from benchmarks.studies import comparison, simulate
from reportgen.resources import shipped

_QUERIES = ("T", "TP", "TP53", "ENSG00000141510", "cell cycle", "GO:0006915", "no such thing")
# The answer is timed until the browser has laid it out.
_ANSWER = """query => {
  const [input, start] = [document.getElementById("search"), performance.now()];
  input.value = query;
  input.dispatchEvent(new Event("input"));
  document.getElementById("found").offsetHeight;
  return (performance.now() - start) / 1000;
}"""
_CARD = """address => {
  history.pushState(null, "", address);
  const start = performance.now();
  follow();
  document.getElementById("panel").offsetHeight;
  return (performance.now() - start) / 1000;
}"""
_PAINTED = "performance.getEntriesByName('first-contentful-paint')[0].startTime / 1000"


def run(data: Path) -> Iterator[Timing]:
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        yield from _measure("sample study", shipped("configs") / "demo.toml", work / "demo")
        matrix, samples = simulate(data, work / "large", 20_000, 2_000, groups=11)
        spec = work / "large/spec.toml"
        spec.write_text(
            f'[expression]\nfile = "{matrix.name}"\n[samples]\nfile = "{samples.name}"\n'
            + "".join(comparison("group", case, "a") for case in "bcdefghijk")
        )
        yield from _measure("20,000 x 2,000, ten comparisons", spec, work / "report")


def _measure(name: str, spec: Path, out: Path) -> Iterator[Timing]:
    page_file = reportgen.build(spec, out, formats="html").directory / "report.html"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        loads = []
        for _ in range(3):
            page.goto(page_file.as_uri())
            page.wait_for_selector("#finder")
            loads.append((page.evaluate("performance.now() / 1000"), page.evaluate(_PAINTED)))
        ready, painted = map(statistics.median, zip(*loads, strict=True))
        answers = [page.evaluate(_ANSWER, query) for query in _QUERIES]
        cards = [page.evaluate(_CARD, f"#{card}") for card in ("gene=TP53", "module=M1")]
    size = f"{page_file.stat().st_size / 1e6:.1f} MB"
    yield Timing(f"Page readable, {name}", painted, note=f"{size}; search ready at {ready:.2f} s")
    yield Timing(f"Slowest search, {name}", max(answers), note=f"slowest card {max(cards):.2f} s")
