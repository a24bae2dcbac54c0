"""Settings for a process that runs one command and ends. `reportgen.build` makes none of them."""

import ctypes
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_M_ARENA_MAX = -8  # from glibc's malloc.h


@contextmanager
def one_command() -> Iterator[None]:
    """Enter this before NumPy and Arrow are imported."""
    # Builds run BLAS on one thread; saying so before it loads saves starting the others.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Arrow's own allocator holds on to what it has freed, which NumPy cannot then use.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # So does the heap that glibc gives each thread.
    if sys.platform == "linux" and "MALLOC_ARENA_MAX" not in os.environ:
        with suppress(AttributeError, OSError):  # another C library
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    # Nearly all objects come of importing and live to the end, so walking them is wasted work.
    gc.disable()
    # A thread in NumPy or Arrow needs the interpreter often and briefly, and by default waits 5 ms
    # for it each time. Less than 1 ms costs more in switching than it saves.
    sys.setswitchinterval(0.001)
    try:
        yield
    finally:
        gc.freeze()  # spares the exit that walk too
