"""Worker processes that come back after a crash, and that never outlive the runtime."""

import asyncio
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection
from typing import TypeVar, TypeVarTuple

Args = TypeVarTuple("Args")
T = TypeVar("T")


class Workers:
    def __init__(self, processes: int = 1, *, in_background: bool = False) -> None:
        """Workers in the background yield the processor to intake and the twins."""
        self._in_background = in_background
        self._processes = processes
        # Forking would copy the server's threads and open database handles.
        self._context = multiprocessing.get_context("spawn")
        self._lifeline, self._held_end = self._context.Pipe(duplex=False)
        self._pool = self._new_pool()

    async def run(self, work: Callable[[*Args], T], *args: *Args) -> T:
        """Run `work` in a worker. If the worker dies, try once more in a new one."""
        loop, pool = asyncio.get_running_loop(), self._pool
        try:
            return await loop.run_in_executor(pool, work, *args)
        except BrokenProcessPool:
            if self._pool is pool:
                self._pool = self._new_pool()
            return await loop.run_in_executor(self._pool, work, *args)

    def close(self) -> None:
        """Stop at once. Work in flight is lost, and is due again at the next start."""
        self._held_end.close()
        self._pool.shutdown(cancel_futures=True)

    def _new_pool(self) -> ProcessPoolExecutor:
        start = (self._lifeline, self._in_background)
        return ProcessPoolExecutor(self._processes, self._context, _hold_on, start)


def _hold_on(lifeline: Connection, in_background: bool) -> None:
    """The lifeline closes when the runtime stops, even by `kill -9`."""

    def watch() -> None:
        lifeline.poll(None)
        os._exit(0)

    if in_background and sys.platform != "win32":
        os.nice(5)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
