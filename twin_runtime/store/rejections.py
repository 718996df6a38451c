"""What was refused, from whom and why. Never the payload."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, insert, select

from twin_runtime.store.schema.intake import rejections

KEPT_PER_SENDER = 200
KEPT_FOR = timedelta(days=14)


@dataclass(frozen=True, slots=True)
class Refusal:
    team: str
    athlete: int | None
    sender: str
    place: str
    metric: str | None
    reason: str
    at: datetime


def add(db: Connection, refusals: Sequence[Refusal]) -> None:
    if not refusals:
        return
    db.execute(insert(rejections), [asdict(refusal) for refusal in refusals])
    for team, sender in {(refusal.team, refusal.sender) for refusal in refusals}:
        theirs = (rejections.c.team == team) & (rejections.c.sender == sender)
        newest_first = select(rejections.c.id).where(theirs).order_by(rejections.c.id.desc())
        too_old = newest_first.offset(KEPT_PER_SENDER).limit(1).scalar_subquery()
        db.execute(delete(rejections).where(theirs, rejections.c.id <= too_old))


def recent(db: Connection, team: str, sender: str | None = None) -> list[Refusal]:
    """The newest rejections of a team, or of one of its senders."""
    query = select(*rejections.c[Refusal.__slots__]).where(rejections.c.team == team)
    if sender is not None:
        query = query.where(rejections.c.sender == sender)
    rows = db.execute(query.order_by(rejections.c.id.desc()).limit(KEPT_PER_SENDER))
    return [Refusal(*row) for row in rows]


def expire(db: Connection, now: datetime) -> None:
    db.execute(delete(rejections).where(rejections.c.at < now - KEPT_FOR))
