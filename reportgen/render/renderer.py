"""The build's side of the worker process."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

from reportgen.errors import ReportgenError
from reportgen.render import worker
from reportgen.render.worker import Pdf

_PANGO_FIX = (
    "The PDF needs Pango. On Debian or Ubuntu: sudo apt-get install libpango-1.0-0 "
    "libpangoft2-1.0-0 libharfbuzz-subset0. On macOS: brew install pango. With conda: conda "
    "install -c conda-forge pango. Or build with --format html."
)
_FIRST_CHART = {"data": {"values": [{"x": 1}]}, "mark": "point", "encoding": {"x": {"field": "x"}}}
_LAST_LINES = 20  # of what a worker printed before it stopped


class RenderError(ReportgenError):
    """A chart or the PDF could not be made."""


class Renderer:
    """Turns charts into SVG and HTML into PDF in another process, in the order asked.

    The process starts with the first request.
    """

    def __enter__(self) -> Self:
        self._queue, self._listener = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        return self

    def __exit__(self, *_: object) -> None:
        if process := vars(self).get("_process"):
            process.kill()
            self._queue.shutdown(cancel_futures=True)
            self._listener.shutdown()
            with suppress(BrokenPipeError):
                process.__exit__(None, None, None)

    def expect_charts(self) -> None:
        """Start the chart engine while the study is read."""
        self.draw(_FIRST_CHART)

    def expect_pdf(self) -> None:
        self._submit(worker.load_pdf_library)

    def draw(self, spec: dict[str, Any]) -> Future[str]:
        return self._submit(worker.draw_chart, spec)

    def pdf(self, pages: Sequence[str], most_pages: int | None = None) -> Future[Pdf]:
        """Set the first of the HTML `pages` that needs at most `most_pages`, or else the last."""
        return self._submit(worker.set_pdf, pages, most_pages)

    @cached_property
    def _process(self) -> subprocess.Popen[bytes]:
        # Without a fixed date the PDF's fonts may carry the time of the build.
        fixed = {"SOURCE_DATE_EPOCH": "0", "PYTHONHASHSEED": "0", "TZ": "UTC"}
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {worker.__name__} import main; main()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, **fixed, "PYTHONPATH": os.pathsep.join(sys.path)},
        )
        assert process.stderr
        self._printed = self._listener.submit(process.stderr.read)
        return process

    def _submit(self, task: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self._queue.submit(self._ask, self._process, task, arguments)

    def _ask(self, process: subprocess.Popen[bytes], *request: Any) -> Any:
        assert process.stdin and process.stdout
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            answer, error = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            process.kill()
            lines = self._printed.result().decode(errors="replace").splitlines()[-_LAST_LINES:]
            why = "\n".join(["It said:", *lines]) if lines else "It may have run out of memory."
            raise RenderError(f"The drawing process stopped. {why}") from None
        if error:
            raise RenderError(_PANGO_FIX if "cannot load library" in error else error)
        return answer
