"""A process for each core."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait

import joblib


def every_core() -> int:
    """The cores that this process may use, within a container's limit."""
    return int(joblib.cpu_count())


@contextmanager
def worker_pool(workers: int) -> Iterator[Executor]:
    """Its workers end at once, in mid-task, if this process is interrupted, fails or is killed."""
    # Spawned: a fork would copy the locks of the progress bar's and OpenMP's threads.
    context = multiprocessing.get_context("spawn")
    theirs, ours = context.Pipe(duplex=False)
    with theirs, ours:
        pool = ProcessPoolExecutor(workers, context, _end_when_closed, (theirs,))
        try:
            yield pool
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            raise
        pool.shutdown()


def _end_when_closed(pipe: Connection) -> None:
    def watch() -> None:
        wait([pipe])
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    threading.Thread(target=watch, daemon=True).start()
