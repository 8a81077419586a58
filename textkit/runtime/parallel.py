"""Run jobs side by side, and give their results in order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor


def map_ahead[Item, Output](
    work: Callable[[Item], Output], items: Iterable[Item], threads: int
) -> Generator[Output]:
    """As `map`. Items are taken in the calling thread, at most two for each thread ahead."""
    if threads == 1:
        yield from map(work, items)
        return
    pending: deque[Future[Output]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) >= 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
