"""Each team's rules."""

from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import Connection, delete, select

from twin_runtime.rules.model import Rule
from twin_runtime.store import counters
from twin_runtime.store.dialect import upsert
from twin_runtime.store.schema.alerts import rules

_VERSION = "rules"


@dataclass(frozen=True, slots=True)
class Kept:
    rule: Rule
    athlete: int | None = None
    """The key of the one athlete that it applies to, if not to the whole team."""


def load(db: Connection, team: str) -> list[Kept]:
    """The team's rules, oldest first."""
    query = select(rules.c.body, rules.c.athlete).where(rules.c.team == team).order_by(rules.c.id)
    return [Kept(_decode(body), athlete) for body, athlete in db.execute(query)]


def put(db: Connection, team: str, kept: Kept) -> None:
    row = {"athlete": kept.athlete, "body": kept.rule.model_dump_json(exclude_none=True)}
    insert = upsert(db, rules).values(team=team, rule=kept.rule.id, **row)
    db.execute(insert.on_conflict_do_update(index_elements=["team", "rule"], set_=row))
    mark_changed(db, team)


def remove(db: Connection, team: str, rule: str) -> None:
    db.execute(delete(rules).where(rules.c.team == team, rules.c.rule == rule))
    mark_changed(db, team)


def version(db: Connection, team: str | None = None) -> int:
    """Rises whenever someone changes a rule or an alert: of this team, or of any."""
    return counters.get(db, f"{_VERSION} {team}" if team else _VERSION)


def mark_changed(db: Connection, team: str) -> None:
    counters.put(db, f"{_VERSION} {team}", counters.advance(db, _VERSION))


@lru_cache(maxsize=1024)
def _decode(body: str) -> Rule:
    """Rules are read at every refresh, and seldom change."""
    return Rule.model_validate_json(body)
