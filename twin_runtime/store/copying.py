"""Copying one record into another, of either kind, whatever tables the schema has."""

from sqlalchemy import Connection, Table, TypeDecorator, column, delete, insert, select, table

from twin_runtime.store.dialect import DIALECTS
from twin_runtime.store.schema import all_tables

_ROWS_AT_ONCE = 5000


def tables() -> list[Table]:
    """Every table, each after those that it refers to."""
    return all_tables().sorted_tables


def clear(db: Connection) -> None:
    for one in reversed(tables()):
        db.execute(delete(one))


def copy_table(source: Connection, target: Connection, original: Table) -> int:
    """Copy a table into an empty one, and return the number of rows."""
    # The stored numbers are copied as they are, not by way of dates and instants.
    columns = (
        column(c.name, c.type.impl_instance if isinstance(c.type, TypeDecorator) else c.type)
        for c in original.c
    )
    plain, count = table(original.name, *columns), 0
    names = plain.c.keys()
    at_once = 10 if original.name == "models" else _ROWS_AT_ONCE
    for rows in source.execute(select(plain).execution_options(yield_per=at_once)).partitions():
        target.execute(insert(plain), [dict(zip(names, row, strict=True)) for row in rows])
        count += len(rows)
    if original.dialect_options["sqlite"]["autoincrement"]:
        # A cursor may stand past the last row, so no id that was ever given out may come again.
        last = max(DIALECTS[db.dialect.name].last_id(db, original) for db in (source, target))
        if last:
            DIALECTS[target.dialect.name].set_last_id(target, original, last)
    return count
