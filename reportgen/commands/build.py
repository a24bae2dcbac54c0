"""One whole build, from a spec to a published folder."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from reportgen.checksums import checksum
from reportgen.errors import input_error
from reportgen.progress import Progress
from reportgen.render.publish import Folder
from reportgen.render.renderer import Renderer
from reportgen.spec.loading import load_spec
from reportgen.spec.root import Format, Spec

if TYPE_CHECKING:
    import pandas as pd

    from reportgen.document import Report, Section
    from reportgen.lookup import Inventory, Lookup
    from reportgen.parallel import Workers
    from reportgen.report.methods import Inputs

P = TypeVar("P")


@dataclass(frozen=True, eq=False)
class Build:
    """A finished build."""

    directory: Path
    tables: "dict[str, pd.DataFrame]"  # every table under `tables/`, by its name without `.tsv`
    results: dict[str, Any]  # as in `results.json`
    pdf_error: str  # why the PDF could not be made; empty if it was, or was not asked for
    kept: dict[str, str]  # earlier outputs that had been edited: the new name of each, by its old

    @property
    def cautions(self) -> list[str]:
        return self.results["cautions"]


@dataclass(frozen=True)
class _Found:
    """What can be made of a finished analysis."""

    inputs: "Inputs"
    compose: "Callable[..., Report]"  # takes `inputs` and `date`
    inventory: "Callable[[], Inventory]"
    lookup: "Callable[[Sequence[Section]], Lookup]"


def build(
    spec: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    formats: Format | Sequence[Format] | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Build:
    """Build the report that a spec describes, and return its tables.

    `out` and `formats` take the place of the spec's `[output]` keys. `threads` defaults to the
    CPUs that this process may use. Raises `InputError` for a fault in the spec or an input, and
    `ReportgenError` if the report cannot be written.
    """
    if threads is not None and threads < 1:
        raise input_error("threads", "", f"{threads} is too few.", "Give 1 or more.")
    spec_file = Path(spec)
    settings = load_spec(spec_file).with_formats(formats)
    folder = Folder(Path(out or settings.output.directory), [spec_file, *settings.input_files()])
    folder.check(settings.output.formats)
    with Renderer() as renderer:
        if "pdf" in settings.output.formats:
            renderer.expect_pdf()
        if settings.samples.survival:
            renderer.expect_charts()
        return _build(settings, spec_file.name, folder, renderer, threads, progress or Progress())


def input_files(spec: str | os.PathLike[str]) -> list[Path]:
    """Return the files that a spec reads, for a workflow manager to watch."""
    return load_spec(Path(spec)).input_files()


def _build(
    spec: Spec,
    spec_name: str,
    folder: Folder,
    renderer: Renderer,
    threads: int | None,
    progress: Progress,
) -> Build:
    from reportgen.first_run import compiling_ahead

    date = _build_date()
    with _workers(threads) as workers, compiling_ahead(workers.threads):
        progress.threads(workers.threads)
        analyse = _analyse_study if spec.expression else _analyse_results
        found = analyse(spec, spec_name, workers, progress)

        from reportgen.render.figures import draw_figures
        from reportgen.render.outputs import write_outputs
        from reportgen.render.page_data import PageData
        from reportgen.render.results import results_json, results_record

        def pack() -> PageData:
            return PageData(found.inventory())

        def page_data() -> str:
            return packing().finish(report, found.lookup(report.sections))

        with progress.step("Figures"), workers.side_by_side() as start:
            # Without "html", the page is written only if the PDF fails.
            packing = start(pack) if "html" in spec.output.formats else pack
            report = start(partial(found.compose, inputs=found.inputs, date=date))()
        with progress.step("Report and tables"), folder.staging() as staging:
            svgs = draw_figures(report, renderer)
            printing = write_outputs(
                report, page_data, svgs, staging, renderer, spec.output, workers
            )
            settings = spec.model_dump(mode="json")
            record = results_record(
                report, spec=settings, inputs=found.inputs, outputs=staging.checksums
            )
            record["cautions"] += printing.cautions
            kept = staging.publish(results_json(record))
    tables = {export.name: export.data for export in report.exports}
    return Build(folder.path, tables, record, printing.error, kept)


def _analyse_study(spec: Spec, spec_name: str, workers: "Workers", progress: Progress) -> _Found:
    from reportgen.plan import make_plan

    plan, inputs = _read(make_plan, spec, spec_name, workers, progress)

    from reportgen.pipeline import analyse
    from reportgen.report.compose import compose, in_color
    from reportgen.report.lookup import gather_lookup, take_inventory

    results = analyse(plan, workers, progress)
    plan = in_color(plan, results)
    return _Found(
        inputs,
        partial(compose, plan, results),
        partial(take_inventory, plan, results),
        partial(gather_lookup, plan, results),
    )


def _analyse_results(spec: Spec, spec_name: str, workers: "Workers", progress: Progress) -> _Found:
    from reportgen.plan import plan_results

    plan, inputs = _read(plan_results, spec, spec_name, workers, progress)

    from reportgen.pipeline import analyse_results
    from reportgen.report.compose import compose_results
    from reportgen.report.lookup import gather_results_lookup, take_results_inventory

    comparisons, classes = analyse_results(plan, workers, progress)
    return _Found(
        inputs,
        partial(compose_results, plan, comparisons, classes),
        partial(take_results_inventory, plan),
        gather_results_lookup,
    )


def _read(
    read: Callable[[Spec, str], P],
    spec: Spec,
    spec_name: str,
    workers: "Workers",
    progress: Progress,
) -> "tuple[P, Inputs]":
    """Reading leaves the interpreter mostly free, so the rest of the program loads beside it."""
    with progress.step("Reading the study"), workers.side_by_side() as start:
        reading, loading = start(partial(read, spec, spec_name)), start(_load_the_rest)
        summing = start(partial(_checksums, spec))
        plan = reading()
        loading()
        return plan, summing()


def _load_the_rest() -> None:
    from reportgen.stats.hypergeometric import log_tail

    log_tail(0, 1, 1, 1)  # the first kernel to run starts Numba
    import reportgen.render.outputs
    import reportgen.report.compose  # noqa: F401


def _checksums(spec: Spec) -> "Inputs":
    """Name each file without its folders, but for one-sample files that only those tell apart."""
    paths, named = spec.input_files(), set(spec.input_paths().values())
    names = Counter(path.name for path in paths if path not in named)
    return [
        (
            f"{path.parent.name}/" * (names[path.name] > 1 and path not in named) + path.name,
            checksum(path),
        )
        for path in paths
    ]


@contextmanager
def _workers(threads: int | None) -> "Iterator[Workers]":
    import joblib
    import pyarrow
    import scipy.linalg  # noqa: F401  # SciPy has a BLAS of its own, and only a loaded one is pinned
    from threadpoolctl import threadpool_limits

    from reportgen.parallel import Workers

    threads = threads or joblib.cpu_count()  # knows a container's limit
    before = pyarrow.cpu_count()
    pyarrow.set_cpu_count(threads)
    try:
        with threadpool_limits(1):
            yield Workers(threads)
    finally:
        pyarrow.set_cpu_count(before)


def _build_date() -> str:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        return datetime.fromtimestamp(int(epoch), UTC).date().isoformat() if epoch else ""
    except (ValueError, OverflowError, OSError):
        cause = f'"{epoch}" is not a time.'
        raise input_error("SOURCE_DATE_EPOCH", "", cause, "Give seconds since 1970.") from None
