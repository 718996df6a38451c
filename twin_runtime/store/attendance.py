"""Who missed a training, and who is away for longer."""

from collections.abc import Collection
from datetime import date
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from twin_runtime.store.schema.app import absences, breaks
from twin_runtime.store.series import still_present


class Break(NamedTuple):
    """An injury, a holiday or the like. `until` is its last day, if that is known."""

    reason: str
    since: date
    until: date | None


def mark(db: Connection, key: int, day: date, author: str, *, absent: bool) -> None:
    db.execute(delete(absences).filter_by(athlete=key, day=day))
    if absent and still_present(db, [key]):
        db.execute(insert(absences).values(athlete=key, day=day, author=author))


def absent(db: Connection, keys: Collection[int], first: date, last: date) -> set[tuple[int, date]]:
    query = select(absences.c.athlete, absences.c.day).where(
        absences.c.athlete.in_(keys), absences.c.day.between(first, last)
    )
    return {(key, day) for key, day in db.execute(query)}


def set_break(db: Connection, key: int, away: Break | None) -> None:
    db.execute(delete(breaks).filter_by(athlete=key))
    if away and still_present(db, [key]):
        db.execute(insert(breaks).values(athlete=key, **away._asdict()))


def on_break(db: Connection, keys: Collection[int], day: date) -> dict[int, Break]:
    query = select(breaks).where(
        breaks.c.athlete.in_(keys),
        breaks.c.since <= day,
        breaks.c.until.is_(None) | (breaks.c.until >= day),
    )
    return {row.athlete: Break(row.reason, row.since, row.until) for row in db.execute(query)}
