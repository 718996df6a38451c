"""Named numbers: sequences that commit with the change they count, and cursors."""

from sqlalchemy import Connection, select

from twin_runtime.store.dialect import upsert
from twin_runtime.store.schema.output import counters


def get(db: Connection, name: str) -> int:
    return db.scalar(select(counters.c.value).where(counters.c.name == name)) or 0


def put(db: Connection, name: str, value: int) -> None:
    insert = upsert(db, counters).values(name=name, value=value)
    db.execute(insert.on_conflict_do_update(index_elements=["name"], set_={"value": value}))


def advance(db: Connection, name: str) -> int:
    """The sequence's next value. Writers take turns, so values commit in order."""
    value = get(db, name) + 1
    put(db, name, value)
    return value
