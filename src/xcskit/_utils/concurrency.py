"""Running batches of rows on threads, and deferring Ctrl-C until the state is consistent."""

import contextlib
import itertools
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from types import FrameType

import numpy as np
lazy import joblib  # its CPU count respects a container's limits, but it is slow to import

BATCH_SECONDS = 0.1  # the target duration of a batch, which bounds the delay of Ctrl-C
_MIN_PARALLEL_SECONDS = 0.005

_pending_interrupts: list[FrameType | None] = []  # the frame at which each deferred SIGINT arrived


def run_in_batches(
    row_count: int, process_rows: Callable[[slice], object], first_batch_size: int = 256
) -> None:
    """Process independent rows in batches, on every core if the work is long enough.

    Args:
        row_count: Number of rows.
        process_rows: Called with disjoint slices that cover the rows, possibly from several
            threads at once. A slice may extend past `row_count`.
        first_batch_size: Rows in each of the first two batches, which run on the calling thread.
            The first may compile code, and the second measures the time per row.
    """
    start = 0
    for _ in range(2):
        start_time = time.perf_counter()
        process_rows(slice(start, start + first_batch_size))
        start += first_batch_size
        if start >= row_count:
            return
    seconds_per_row = (time.perf_counter() - start_time) / first_batch_size
    remaining_seconds = seconds_per_row * (row_count - start)
    if remaining_seconds < _MIN_PARALLEL_SECONDS:
        process_rows(slice(start, row_count))
        return
    core_count = joblib.cpu_count()
    batch_count = core_count * math.ceil(remaining_seconds / BATCH_SECONDS / core_count)
    boundaries = np.linspace(start, row_count, batch_count + 1).astype(int)
    with ThreadPoolExecutor(core_count) as pool:
        list(pool.map(process_rows, itertools.starmap(slice, itertools.pairwise(boundaries))))


@contextlib.contextmanager
def defer_interrupts() -> Iterator[None]:
    """Delay the first Ctrl-C until the block ends, and then call the previous SIGINT handler.

    A second Ctrl-C is handled at once, so that it can stop a user's code that hangs. Outside the
    main thread, where Python delivers no signals, the block runs unchanged.
    """
    previous_handler = signal.getsignal(signal.SIGINT)
    if not _is_main_thread() or not callable(previous_handler):
        yield
        return

    def record_interrupt(signal_number: int, frame: FrameType | None) -> None:
        _pending_interrupts.append(frame)
        if len(_pending_interrupts) > 1:
            previous_handler(signal_number, frame)

    signal.signal(signal.SIGINT, record_interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous_handler)
        frames = _pending_interrupts.copy()
        _pending_interrupts.clear()
    if frames:
        previous_handler(signal.SIGINT, frames[0])


def is_interrupt_pending() -> bool:
    """Return whether a Ctrl-C is waiting for this thread's `defer_interrupts` block to end."""
    return bool(_pending_interrupts) and _is_main_thread()


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
