"""Opening the record, and its two kinds of transaction."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, create_engine, event

from twin_runtime.domain.errors import InputError

_LOCK_WAIT_S = 30


def sqlite_url(folder: Path) -> URL:
    return URL.create("sqlite", database=str(folder.absolute() / "record.sqlite"))


class Record:
    """A database that holds the current schema. Threads and processes may share it."""

    def __init__(self, url: URL) -> None:
        self.url = url
        self._engine = create_engine(
            url,
            hide_parameters=True,  # errors are logged, and parameters are health values
            connect_args={"timeout": _LOCK_WAIT_S, "isolation_level": None},
            max_overflow=-1,
        )
        event.listen(self._engine, "connect", _configure_sqlite)
        self._migrate()

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        """Open or create the SQLite record of a data folder, which only its owner may read."""
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        url = sqlite_url(folder)
        path = Path(str(url.database))
        if not path.exists():
            path.touch(mode=0o600)
        return cls(url)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A consistent snapshot. It blocks no writer."""
        with self._engine.connect() as db:
            db.exec_driver_sql("BEGIN")
            yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """The only write transaction at this moment. It is on disk when the block ends."""
        with self._engine.begin() as db:
            db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db

    def scrub(self) -> bool:
        """Leave no bytes of deleted rows in free pages or the log. False if a reader held on."""
        with self._engine.connect() as db:
            db.exec_driver_sql("VACUUM")
            return not db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()

    def close(self) -> None:
        self._engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "twin_runtime.store:migrations")
        scripts = ScriptDirectory.from_config(config)
        with self.read() as db:
            current = MigrationContext.configure(db).get_current_revision()
        if current == scripts.get_current_head():
            return
        if current and current not in {script.revision for script in scripts.walk_revisions()}:
            raise InputError("the record was written by a newer release; upgrade twin-runtime")
        with self.write() as db:
            config.attributes["connection"] = db
            command.upgrade(config, "head")


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # FULL makes each commit wait for the disk, which is what an acknowledgement promises.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
