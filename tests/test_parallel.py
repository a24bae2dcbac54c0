import time
from concurrent.futures import CancelledError
from threading import Barrier, Event

import pytest

from reportgen.parallel import Workers


@pytest.mark.parametrize("threads", [1, 2, 3])
def test_nested_pieces_keep_their_order_and_the_limit_on_threads(threads):
    workers, running, most = Workers(threads), [], []

    def piece(number):
        running.append(number)
        time.sleep(0.001)
        most.append(len(running))
        running.remove(number)
        return number

    found = workers.map(lambda tens: workers.map(piece, range(tens, tens + 10)), range(0, 50, 10))
    assert [number for ten in found for number in ten] == list(range(50))
    assert max(most) <= threads


def test_every_thread_is_still_there_after_a_piece_failed():
    workers, together = Workers(3), Barrier(3)
    with pytest.raises(ZeroDivisionError):
        workers.map(lambda n: 1 / n, [1, 0, 2])
    assert sorted(workers.map(lambda _: together.wait(60), range(3))) == [0, 1, 2]


def test_an_interruption_ends_the_running_jobs():
    workers, running = Workers(2), Event()

    def endless():
        while True:
            running.set()
            workers.map(abs, range(2))

    with pytest.raises(KeyboardInterrupt), workers.side_by_side() as start:
        result = start(endless)
        running.wait()
        raise KeyboardInterrupt
    with pytest.raises(CancelledError):
        result()
