"""Telling the user how far a build or a download has come."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

STEPS = (
    "Reading the study",
    "Comparisons and classes",
    "Coherence",
    "Sample clusters",
    "Sample quality",
    "Modules",
    "Figures",
    "Report and tables",
)


class Progress:
    """Says nothing. A build enters `step` once for each of STEPS.

    The stages run side by side, so the step of one lasts as long as the build waits for it.
    """

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        return None

    def threads(self, count: int) -> None:
        return None

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        yield


class Lines(Progress):
    """A plain line for each step, for a log."""

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        print(f"[{STEPS.index(name) + 1}/{len(STEPS)}] {name}", file=sys.stderr, flush=True)
        yield


class Measured(Lines):
    """Lines, with each step's time and the most memory used so far."""

    def threads(self, count: int) -> None:
        print(f"Threads: {count}", file=sys.stderr)

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        wall, cpu = time.perf_counter(), time.process_time()
        with super().step(name):
            yield
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(f"      {wall:.2f} s, {cpu:.2f} s of CPU{_peak_memory()}", file=sys.stderr)


def _peak_memory() -> str:
    try:
        import resource
    except ImportError:  # Windows has no such module
        return ""
    unit = 1 if sys.platform == "darwin" else 1024
    return (
        f", peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6:,.0f} MB"
    )


class Bar(Progress):
    """A progress bar, for a terminal."""

    def __enter__(self) -> Self:
        from rich import progress
        from rich.console import Console

        self._bar = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description:24}"),
            progress.BarColumn(),
            progress.TimeElapsedColumn(),
            console=Console(stderr=True),
            transient=True,
        )
        self._task = self._bar.add_task("Starting", total=len(STEPS))
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        self._bar.update(self._task, description=name, completed=STEPS.index(name))
        yield


@contextmanager
def downloads() -> Iterator[Callable[[str, int, int | None], None]]:
    """Yield a function of a file's name, its bytes so far and its size: bars, or lines in a log."""
    from rich import progress
    from rich.console import Console

    columns = ("{task.description}", progress.BarColumn(), progress.DownloadColumn())
    tasks: dict[str, progress.TaskID] = {}
    is_log = not sys.stderr.isatty()
    with progress.Progress(*columns, console=Console(stderr=True), disable=is_log) as bars:

        def show(name: str, done: int, total: int | None) -> None:
            if name not in tasks:
                tasks[name] = bars.add_task(name)
                if is_log:
                    print(f"Downloading {name}", file=sys.stderr, flush=True)
            bars.update(tasks[name], completed=done, total=total)

        yield show
