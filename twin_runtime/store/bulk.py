"""Many rows in one statement, for the paths that every reading takes.

Python's SQLite driver gives up the interpreter for each row of an `executemany`, and a busy
thread makes it wait milliseconds to get it back. One statement waits once.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any

from sqlalchemy import Connection, CursorResult

_MOST_ROWS = 512
_Rows = Sequence[tuple[object, ...]]


def execute_rows(db: Connection, sql: str, rows: _Rows) -> None:
    """Run `sql` with `{rows}` standing for a VALUES list."""
    list(_results(db, sql, rows))


def select_for_rows(db: Connection, sql: str, rows: _Rows) -> list[Any]:
    return [found for result in _results(db, sql, rows) for found in result.all()]


def _results(db: Connection, sql: str, rows: _Rows) -> Iterator[CursorResult[Any]]:
    mark = "?" if db.dialect.paramstyle == "qmark" else "%s"
    done = 0
    while left := len(rows) - done:
        # Powers of two, so that the driver has few statements to prepare and keep.
        count = min(_MOST_ROWS, 2 ** (left.bit_length() - 1))
        parameters = tuple(chain.from_iterable(rows[done : done + count]))
        yield db.exec_driver_sql(_expanded(sql, mark, len(rows[0]), count), parameters)
        done += count


@cache
def _expanded(sql: str, mark: str, width: int, count: int) -> str:
    return sql.format(rows=",".join([f"({','.join([mark] * width)})"] * count))
