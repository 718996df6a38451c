"""Erasing a person: first their rows, then the bytes that the rows left behind."""

from datetime import datetime

from sqlalchemy import Connection, delete, insert, select, update

from twin_runtime.domain.team import Athlete
from twin_runtime.store import mentions, roster, runs
from twin_runtime.store.record import Record
from twin_runtime.store.schema.roster import athletes, erasures


def erase(db: Connection, athlete: Athlete, now: datetime) -> None:
    """Delete every row that hangs from the athlete, and the model that holds their windows."""
    mentions.blank_out(db, athlete)
    if db.execute(delete(athletes).where(athletes.c.key == athlete.key)).rowcount:
        row = {"key": athlete.key, "team": athlete.team, "erased_at": now, "scrubbed": False}
        db.execute(insert(erasures).values(row))
        runs.forget_model(db, athlete.team)
        roster.mark_changed(db)


def scrub(record: Record) -> bool:
    """Finish every erasure, also one that a crash cut short. False if it must be tried again."""
    with record.read() as db:
        keys = db.scalars(select(erasures.c.key).where(~erasures.c.scrubbed)).all()
    if not keys:
        return True
    if not record.scrub():
        return False
    with record.write() as db:
        db.execute(update(erasures).where(erasures.c.key.in_(keys)).values(scrubbed=True))
    return True
