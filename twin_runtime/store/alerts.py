"""Alerts as they stand, and the time series of their states."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Select,
    func,
    insert,
    literal_column,
    select,
    update,
)

from twin_runtime.domain.catalogue import RED_FLAGS
from twin_runtime.rules.alerts import Alert, Standing, State
from twin_runtime.rules.model import Rule
from twin_runtime.store import counters
from twin_runtime.store.schema.alerts import alert_events as events
from twin_runtime.store.schema.alerts import alerts
from twin_runtime.store.schema.columns import to_microseconds
from twin_runtime.store.schema.intake import readings
from twin_runtime.store.schema.roster import athletes

_SEQUENCE = "alerts"
# A literal, since the partial index is not used for a bound parameter.
_IS_ACTIVE = alerts.c.state != literal_column("'cleared'")
_AS_IT_STANDS = events.c.id == alerts.c.cursor
_GRAVITY = {"urgent": 0, "warning": 1, "info": 2}


@dataclass(frozen=True, slots=True)
class Stored:
    id: int
    athlete: int
    rule: str
    standing: Standing


def latest(db: Connection, keys: Collection[int]) -> dict[int, dict[str, Stored]]:
    """Each athlete's last alert for each rule."""
    newest = select(func.max(alerts.c.id)).where(alerts.c.athlete.in_(keys))
    found: dict[int, dict[str, Stored]] = {key: {} for key in keys}
    for one in _stored(db, alerts.c.id.in_(newest.group_by(alerts.c.athlete, alerts.c.rule))):
        found[one.athlete][one.rule] = one
    return found


def find(db: Connection, team: str, alert: int) -> Stored | None:
    return next(iter(_stored(db, alerts.c.id == alert, _of_team(team))), None)


def still_counting(db: Connection, team: str, rule: str) -> list[Stored]:
    """A rule's alerts that are active, or that hold it back because a coach dismissed them."""
    counts = _IS_ACTIVE | alerts.c.dismissed_on.is_not(None)
    return _stored(db, _of_team(team), alerts.c.rule == rule, counts)


def add(db: Connection, key: int, rule: Rule, standing: Standing, text: str, now: datetime) -> None:
    alert = counters.advance(db, _SEQUENCE)
    row = rule.model_dump(include={"name", "note", "severity", "tell_athlete"}) | asdict(standing)
    row |= {"athlete": key, "rule": rule.id, "text": text, "opened_at": now}
    db.execute(insert(alerts).values(id=alert, cursor=alert, **row))
    db.execute(insert(events).values(id=alert, alert=alert, state=standing.state, at=now))


def move(
    db: Connection, stored: Stored, standing: Standing, now: datetime, author: str | None = None
) -> None:
    """Give an alert a new standing. A change of state joins the time series."""
    row = asdict(standing)
    if standing.state is not stored.standing.state:
        row["cursor"] = counters.advance(db, _SEQUENCE)
        event = {"alert": stored.id, "state": standing.state, "at": now, "author": author}
        db.execute(insert(events).values(id=row["cursor"], **event))
    db.execute(update(alerts).where(alerts.c.id == stored.id).values(row))


def last_cursor(db: Connection) -> int:
    """Rises whenever any alert opens or changes state."""
    return counters.get(db, _SEQUENCE)


def get(db: Connection, alert: int) -> Alert:
    return _message(db.execute(_messages(_AS_IT_STANDS, alerts.c.id == alert)).one())


def active(db: Connection, team: str) -> list[Alert]:
    """A team's open and acknowledged alerts: the gravest first, then the unseen, then the new."""
    found = map(_message, db.execute(_messages(_AS_IT_STANDS, _IS_ACTIVE, _of_team(team))))
    return sorted(found, key=lambda a: (_GRAVITY[a.severity], a.state is not State.OPEN, -a.id))


def of_athlete(db: Connection, key: int, limit: int = 50) -> list[Alert]:
    """One athlete's alerts as they stand, cleared ones too, newest first."""
    query = _messages(_AS_IT_STANDS, alerts.c.athlete == key).order_by(alerts.c.id.desc())
    return [_message(row) for row in db.execute(query.limit(limit))]


def after(
    db: Connection, cursor: int, limit: int, team: str | None = None
) -> list[tuple[int, int, Alert]]:
    """(cursor, athlete key, message) of the changes of state that follow a cursor."""
    query = _messages(events.c.id > cursor).order_by(events.c.id).limit(limit)
    if team:
        query = query.where(athletes.c.team == team)
    return [(row.cursor, row.key, _message(row)) for row in db.execute(query)]


def json_after(db: Connection, cursor: int, limit: int) -> list[tuple[int, int, str]]:
    return [(at, key, alert.model_dump_json()) for at, key, alert in after(db, cursor, limit)]


def red_flagged(db: Connection, keys: Collection[int]) -> set[int]:
    """Those of the athletes with a report of pain or illness that no coach has cleared."""
    flagged = (alerts.c.athlete.in_(keys), alerts.c.rule.in_(RED_FLAGS), _IS_ACTIVE)
    return set(db.scalars(select(alerts.c.athlete).where(*flagged)))


def reported_again(db: Connection, cleared: Stored) -> bool:
    """Whether pain or illness was reported anew after its alert was cleared.

    A day keeps only its maximum, so a second report on the same day shows only among the parts.
    """
    moment = select(events.c.at).where(alerts.c.id == cleared.id, _AS_IT_STANDS)
    part = readings.c
    since = part.stamp > to_microseconds(db.execute(moment).scalar_one())
    same = (part.athlete == cleared.athlete, part.metric == cleared.rule, part.value == 1)
    # The stamp is the sender's word, and may be ahead of the clock. The arrival is not.
    arrived_since = part.arrived_at > moment.scalar_subquery()
    query = select(part.stamp).where(*same, part.timed, since, arrived_since)
    return db.scalar(query.limit(1)) is not None


def _of_team(team: str) -> ColumnElement[bool]:
    members = select(athletes.c.key).where(athletes.c.team == team)
    return alerts.c.athlete.in_(members.correlate(None))


def _stored(db: Connection, *where: ColumnElement[bool]) -> list[Stored]:
    columns = alerts.c["id", "athlete", "rule", "state", "day", "last_day", "dismissed_on"]
    return [
        Stored(alert, athlete, rule, Standing(State(state), *days))
        for alert, athlete, rule, state, *days in db.execute(select(*columns).where(*where))
    ]


def _messages(*where: ColumnElement[bool]) -> Select[Any]:
    return (
        select(
            *alerts.c["id", "rule", "name", "note", "severity", "text", "day", "opened_at"],
            alerts.c.tell_athlete,
            athletes.c.key,
            athletes.c.id.label("athlete"),
            events.c.state,
            events.c.at.label("changed_at"),
            events.c.id.label("cursor"),
        )
        .select_from(events.join(alerts).join(athletes))
        .where(*where)
    )


def _message(row: Row[Any]) -> Alert:
    return Alert.model_validate(row._asdict())
