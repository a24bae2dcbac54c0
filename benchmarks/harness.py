"""What the benchmarks report, and how they measure it."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Timing:
    """One task, ours beside a peer."""

    task: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    peak_mb: float | None = None
    note: str = ""  # what was sampled or extrapolated; other figures


@dataclass(frozen=True)
class Rate:
    """How often a method reported something on noise."""

    check: str
    method: str  # "default", or the published form's name
    reported: int
    runs: int
    note: str = ""


def best_time(task: Callable[[], object], repeats: int = 3) -> float:
    """Return the shortest wall time of `task`, so that compiling is not counted."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        task()
        times.append(time.perf_counter() - start)
    return min(times)


def time_command(command: Sequence[object], env: dict[str, str] | None = None) -> float:
    """Return a command's wall time. Watching its memory would take some of a core from it."""
    start = time.perf_counter()
    subprocess.run(list(map(str, command)), capture_output=True, check=True, env=env)
    return time.perf_counter() - start


def run_command(
    command: Sequence[object], env: dict[str, str] | None = None
) -> tuple[float, float]:
    """Return a command's wall time, and the peak resident MB summed over its processes."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = psutil.Popen(list(map(str, command)), stdout=log, stderr=log, env=env)
        peak = 0
        while process.poll() is None:
            try:
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.05 if time.perf_counter() - start > 1 else 0.01)
        seconds = time.perf_counter() - start
        if process.returncode:
            log.seek(0)
            raise RuntimeError(f"{command} failed:\n{log.read()}")
    return seconds, peak / 1e6


def r_seconds(code: str, *arguments: Path | str | int) -> float:
    """Run R code whose last line of output is the seconds that it measured."""
    command = ["Rscript", "-e", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return float(done.stdout.split()[-1])
