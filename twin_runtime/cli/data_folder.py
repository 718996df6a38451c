"""The `--data` option, and opening the record that it names."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from twin_runtime.domain.errors import InputError

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from twin_runtime.store.record import Record
    from twin_runtime.store.roster import Roster

Data = Annotated[
    Path, typer.Option("--data", envvar="TWIN_DATA", metavar="DIR", help="The data folder.")
]
DEFAULT_DATA = Path("twin-data")
TeamId = Annotated[str, typer.Argument(metavar="TEAM", help="The team's id.")]
OPERATOR = "operator"
"""Who is recorded as acting from the command line."""


def now() -> datetime:
    return datetime.now(UTC)


@contextmanager
def open_record(data: Path, *, create: bool = False) -> Iterator["Record"]:
    from sqlalchemy.exc import DBAPIError

    from twin_runtime.store.record import Record, sqlite_url

    if not create and not Path(str(sqlite_url(data).database)).exists():
        raise InputError(f"{data} holds no record: check --data, or start with `twin team add`")
    try:
        with Record.in_folder(data) as record:
            yield record
    except DBAPIError as error:
        raise InputError(f"the record in {data}: {error.orig}") from None


@contextmanager
def reading(data: Path) -> Iterator[tuple["Connection", "Roster"]]:
    from twin_runtime.store import roster

    with open_record(data) as record, record.read() as db:
        yield db, roster.load(db)


@contextmanager
def changing(data: Path, *, create: bool = False) -> Iterator[tuple["Connection", "Roster"]]:
    """One transaction: a command that fails halfway changes nothing."""
    from twin_runtime.store import roster

    with open_record(data, create=create) as record, record.write() as db:
        yield db, roster.load(db)
