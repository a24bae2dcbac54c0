"""Compiling some kernels in a further process, the first time that a machine builds a report.

Numba compiles one kernel at a time in a process. The build starts with the modules, and by the
time that it comes to coherence and the sample clusters, it finds their kernels in the cache. Any
that it does not find, it compiles as usual.
"""

import gc
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from reportgen.stats.kernel import cache_is_empty


@contextmanager
def compiling_ahead(threads: int) -> Iterator[None]:
    """Run `rehearse` beside the body, if it is needed and a core can be spared."""
    if threads == 1 or not cache_is_empty():
        yield
        return
    with subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import rehearse; rehearse()"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
    ) as process:
        try:
            yield
        finally:
            process.kill()


def rehearse() -> None:
    """Call the kernels on a few made-up values, in the order in which a build needs them."""
    gc.disable()
    from reportgen.analyses.clusters.partition import merged_levels
    from reportgen.analyses.coherence.random_sets import random_set_medians
    from reportgen.stats.rows import unit_rows

    rng = np.random.default_rng(0)
    values = rng.normal(size=(40, 3))
    unit = unit_rows(values).astype(np.float32)
    random_set_medians(unit, np.arange(40), np.arange(2, 20), 10, rng=rng)
    merged_levels(values[None], 3)
