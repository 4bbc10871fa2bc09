"""Running jobs side by side."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


@contextmanager
def workers(jobs: int, cancel: threading.Event) -> Iterator[ThreadPoolExecutor]:
    """A pool that an interrupt cancels. After any other error, work that was paid for finishes."""
    pool = ThreadPoolExecutor(jobs)
    try:
        try:
            yield pool
        except Exception:
            pool.shutdown(cancel_futures=True)
            raise
        pool.shutdown()
    except KeyboardInterrupt:
        cancel.set()
        pool.shutdown(cancel_futures=True)
        raise


def in_parallel(
    work: Callable[[T], R], items: Sequence[T], jobs: int, cancel: threading.Event
) -> list[R]:
    if len(items) == 1 or jobs == 1:
        return [work(item) for item in items]
    with workers(jobs, cancel) as pool:
        return list(pool.map(work, items))
