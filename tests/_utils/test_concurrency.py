import signal
import threading

import numpy as np
import pytest

from xcskit._utils import concurrency
from xcskit._utils.concurrency import defer_interrupts, is_interrupt_pending, run_in_batches


@pytest.mark.parametrize("row_count", [0, 1, 256, 257, 512, 513, 10_000])
@pytest.mark.parametrize("min_parallel_seconds", [0.0, float("inf")], ids=["threads", "serial"])
def test_run_in_batches_processes_each_row_once(row_count, min_parallel_seconds, monkeypatch):
    monkeypatch.setattr(concurrency, "_MIN_PARALLEL_SECONDS", min_parallel_seconds)
    visit_counts = np.zeros(row_count, int)

    def count_visits(rows):
        visit_counts[rows] += 1

    run_in_batches(row_count, count_visits)
    assert visit_counts.tolist() == [1] * row_count


def test_first_interrupt_is_raised_when_the_block_ends():
    pending_states = []
    with pytest.raises(KeyboardInterrupt), defer_interrupts():
        signal.raise_signal(signal.SIGINT)
        pending_states.append(is_interrupt_pending())
    assert pending_states == [True]
    assert not is_interrupt_pending()


def test_second_interrupt_is_raised_at_once():
    completed_steps = []
    with pytest.raises(KeyboardInterrupt), defer_interrupts():
        for step in range(3):
            signal.raise_signal(signal.SIGINT)
            completed_steps.append(step)
    assert completed_steps == [0]


def test_previous_handler_is_restored():
    handler = signal.getsignal(signal.SIGINT)
    with defer_interrupts():
        assert signal.getsignal(signal.SIGINT) is not handler
    assert signal.getsignal(signal.SIGINT) is handler


def test_worker_thread_keeps_the_handler():
    handlers = []

    def record_handler():
        with defer_interrupts():
            handlers.append(signal.getsignal(signal.SIGINT))

    thread = threading.Thread(target=record_handler)
    thread.start()
    thread.join()
    assert handlers == [signal.getsignal(signal.SIGINT)]
