"""Stored records of each released schema, as SQL. All their content is made up.

`python -m tests.store.released` writes the current schema's. Once released, a file never changes.
"""

import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.store.club import Club
from twin_runtime.store.record import Record, sqlite_path

RELEASED = Path(__file__).with_name("released_schemas")


def load_dump(dump, path):
    with closing(sqlite3.connect(path)) as file:
        file.executescript(dump.read_text())
    return path


def write_dump():
    with TemporaryDirectory() as folder:
        with Record.in_folder(Path(folder)) as record:
            Club(record).found().fill()
        with closing(sqlite3.connect(sqlite_path(Path(folder)))) as file:
            [revision] = file.execute("SELECT version_num FROM alembic_version").fetchone()
            statements = list(file.iterdump())
    lines = (line.rstrip() for line in "\n".join(statements).splitlines())
    (path := RELEASED / f"{revision}.sql").write_text("\n".join(lines) + "\n")
    return path


if __name__ == "__main__":
    print(write_dump())
