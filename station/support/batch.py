"""One function over many pictures: on every core or on a cluster, in order and in bounded memory."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, TypeVar

from station.errors import StationError
from station.support.processes import die_with_parent, keep_freed_memory

Tag = TypeVar("Tag")
Progress = Callable[[str, int, int], None]  # the step, how much is done, and of how much
WORTH_A_POOL = 12  # fewer jobs are done before the workers would have started
AHEAD_PER_WORKER = 4
AHEAD_BYTES = 256 << 20


@dataclass(frozen=True)
class Workers:
    count: int | None = None  # None is one for each core
    scheduler: str | None = None  # the address of a dask.distributed scheduler

    def map(
        self, function: Callable[[bytes], bytes], jobs: Iterable[tuple[Tag, bytes | None]], total: int
    ) -> Iterator[tuple[Tag, bytes | None]]:
        """Each job's tag with its result. A job of None only keeps its place in the order."""
        count = self.count or len(os.sched_getaffinity(0))
        if not self.scheduler and (count == 1 or total < WORTH_A_POOL):
            yield from ((tag, job and function(job)) for tag, job in jobs)
            return
        with _cluster(self.scheduler) if self.scheduler else _pool(count) as (submit, width):
            ahead: deque[tuple[Tag, Any, int]] = deque()
            for tag, job in jobs:
                ahead.append((tag, job and submit(function, job), len(job or b"")))
                while len(ahead) > width * AHEAD_PER_WORKER or (
                    len(ahead) > width and sum(size for _, _, size in ahead) > AHEAD_BYTES
                ):
                    done, future, _ = ahead.popleft()
                    yield done, future and future.result()
            yield from ((tag, future and future.result()) for tag, future, _ in ahead)


def _start_worker(parent_pid: int) -> None:
    die_with_parent(parent_pid)
    keep_freed_memory()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports the interruption, once


@contextmanager
def _pool(count: int) -> Iterator[tuple[Callable[..., Any], int]]:
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker, (os.getpid(),))
    try:
        yield pool.submit, count
    except BrokenExecutor:
        raise StationError("a worker process was killed, perhaps for memory: run again to resume") from None
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Callable[..., Any], int]]:
    if not find_spec("distributed"):
        raise StationError("--scheduler needs the extra: pip install '.[cluster]'")
    import distributed

    try:
        with distributed.Client(address, timeout=10) as client:
            client.wait_for_workers(1, timeout=30)
            threads = sum(client.nthreads().values())
            yield (lambda function, job: client.submit(function, job, pure=False)), threads
    except (OSError, ValueError, distributed.KilledWorker, distributed.CancelledError) as error:
        raise StationError(f"the cluster at {address} failed: {error}") from None
