"""Workers, behind `concurrent.futures.Executor`."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

from brainless_engine.runs.options import Options


class Workers(NamedTuple):
    executor: Executor
    size: Callable[[], int]  # how many units can run at this moment
    unit_seconds: float  # the size of unit that makes the cost of handing it over negligible


@contextmanager
def workers(options: Options, wait: Callable[[str], None]) -> Iterator[Workers]:
    """Get workers. `wait` is called with the reason for as long as there are none, and raises to give up."""
    pool = ThreadPoolExecutor(options.threads)  # kernels release the GIL
    try:
        yield Workers(pool, lambda: options.threads, 0.1)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
