"""Threads and random streams that leave results the same on any number of cores."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from threading import Semaphore
from typing import Protocol, TypeVar

import numpy as np

T = TypeVar("T")
R = TypeVar("R")


class Start(Protocol):
    """Starts a job, and returns a function that waits for its result."""

    def __call__(self, job: Callable[[], R], /) -> Callable[[], R]: ...


class Workers:
    """Runs independent pieces of work on threads. A piece may hand out pieces of its own.

    BLAS is pinned to one thread during a build, because its last bits depend on the thread count.
    Cut work into pieces that do not depend on `threads`, and give each its own random stream.
    """

    def __init__(self, threads: int = 1) -> None:
        self.threads = threads
        # A thread needs a seat to compute, and gives it up while it waits. The caller has one.
        self._seats = Semaphore(threads - 1)
        self._interrupted = False

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Return `function` of each item, in the order of the items."""
        pieces = list(items)
        if len(pieces) < 2:
            return [function(piece) for piece in pieces]
        with self.side_by_side() as start:
            results = [start(partial(function, piece)) for piece in pieces]
            return [result() for result in results]

    @contextmanager
    def side_by_side(self) -> Iterator[Start]:
        """Run jobs in the order of their start, while the caller does nothing but wait for them.

        On one thread, a job runs when its result is first asked for.
        """
        if self.threads == 1:
            yield cache
            return
        pool = ThreadPoolExecutor(self.threads)
        self._seats.release()
        try:
            yield lambda job: pool.submit(self._seated, job).result
        except (KeyboardInterrupt, SystemExit):
            self._interrupted = True  # a running job ends at its next piece
            raise
        finally:
            pool.shutdown(cancel_futures=True)
            self._seats.acquire()

    def _seated(self, job: Callable[[], R]) -> R:
        with self._seats:
            if self._interrupted:
                raise CancelledError
            return job()


SERIAL = Workers()


def blocks(total: int, size: int) -> list[slice]:
    """Cut `range(total)` into slices of `size`."""
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def random_stream(seed: int, name: str) -> np.random.Generator:
    """Return the stream of one stage, which no other stage's draws can move."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])
