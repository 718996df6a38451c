"""The record as the event loop sees it: every query runs in a thread."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError, IntegrityError

from twin_runtime.store.record import Record

P = ParamSpec("P")
T = TypeVar("T")


class Unavailable(Exception):
    """The record cannot be written now. Nothing was stored, so nothing may be acknowledged."""


class Database:
    def __init__(self, record: Record) -> None:
        self.record = record
        self.fault: str | None = None
        """Why the last write failed, until one succeeds."""
        self._writer = ThreadPoolExecutor(1, "writer")
        self._readers = ThreadPoolExecutor(4, "reader")

    async def read(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        def run() -> T:
            with self.record.read() as db:
                return query(db, *args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self._readers, run)

    async def write(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run a change in a transaction of its own, and return once that is on disk."""

        def run() -> T:
            with self.record.write() as db:
                return change(db, *args, **kwargs)

        try:
            result = await asyncio.get_running_loop().run_in_executor(self._writer, run)
        except IntegrityError:
            raise
        except DBAPIError as error:
            self.fault = str(error.orig).partition("\n")[0]
            raise Unavailable(self.fault) from error
        self.fault = None
        return result

    def close(self) -> None:
        self._writer.shutdown()
        self._readers.shutdown()
