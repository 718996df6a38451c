"""Storing readings and scores. The same commit makes their twins and their trainings due."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, update

from twin_runtime.domain.readings import Score, Value
from twin_runtime.domain.team import Athlete, Team
from twin_runtime.store import days
from twin_runtime.store.bulk import execute_rows
from twin_runtime.store.schema.columns import MICROSECONDS_A_DAY, to_day_number, to_microseconds
from twin_runtime.store.schema.roster import teams

# The later `as_of` wins, and a tie goes to the later arrival. A value never changes its day.
_KEEP_NEWEST_VALUES = """
INSERT INTO readings AS kept (
    as_of, athlete, stamp, timed, source, metric, part, day, value, provisional, arrived_at, sender
) VALUES {rows}
ON CONFLICT (athlete, stamp, timed, source, metric, part) DO UPDATE SET
    as_of = excluded.as_of, value = excluded.value, provisional = excluded.provisional,
    arrived_at = excluded.arrived_at, sender = excluded.sender
WHERE excluded.as_of > kept.as_of OR excluded.as_of = kept.as_of
    AND coalesce(excluded.value <> kept.value, (excluded.value IS NULL) <> (kept.value IS NULL))
"""
_KEEP_NEWEST_SCORES = """
INSERT INTO scores AS kept (as_of, athlete, day, level, arrived_at, author)
VALUES {rows}
ON CONFLICT (athlete, day) DO UPDATE SET
    as_of = excluded.as_of, level = excluded.level,
    arrived_at = excluded.arrived_at, author = excluded.author
WHERE excluded.as_of > kept.as_of OR excluded.as_of = kept.as_of
    AND coalesce(excluded.level, 0) <> coalesce(kept.level, 0)
"""
_MAKE_DUE = "ON CONFLICT (athlete, day) DO UPDATE SET version = excluded.version, merged = NULL"
_MARK_DAYS = "INSERT INTO days (athlete, day, version) VALUES {rows} " + _MAKE_DUE
# A part that is sent again keeps its first day even if the zone has changed since, so the days
# to mark are looked up. CROSS JOIN makes SQLite start from the few rows that were sent.
_MARK_DAYS_OF_PARTS = (
    """
INSERT INTO days (athlete, day, version)
SELECT DISTINCT readings.athlete, readings.day, sent.column3
FROM (VALUES {rows}) AS sent CROSS JOIN readings
WHERE readings.athlete = sent.column1 AND readings.stamp = sent.column2
"""
    + _MAKE_DUE
)

_Rows = dict[tuple[Any, ...], tuple[Any, ...]]
"""Rows by identity. Each begins with its `as_of`."""


@dataclass
class Batch:
    """What one commit stores."""

    now: datetime
    _values: _Rows = field(default_factory=dict)
    _scores: _Rows = field(default_factory=dict)
    _days: set[tuple[int, int]] = field(default_factory=set)
    _instants: set[tuple[int, int]] = field(default_factory=set)
    _rescored_teams: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._arrived = to_microseconds(self.now)

    def add_values(self, team: Team, athlete: Athlete, sender: str, values: list[Value]) -> None:
        """Add the values of one reading, which share their source and their times."""
        if not values:
            return
        source, _, when, at, part, _, stated, _ = values[0]
        key, day, timed = athlete.key, to_day_number(when), at is not None
        as_of = self._arrived if stated is self.now else to_microseconds(stated)
        if at is None:
            stamp = day * MICROSECONDS_A_DAY
            self._days.add((key, day))
        else:
            stamp = to_microseconds(at)
            self._instants.add((key, stamp))
        for value in values:
            identity = (key, stamp, timed, source, value.metric, part)
            row = (as_of, *identity, day, value.value, value.provisional, self._arrived, sender)
            _keep_newest(self._values, identity, row)
        if team.score_from and any(value.metric == team.score_from.metric for value in values):
            self._rescored_teams.add(team.id)

    def add_score(self, athlete: Athlete, author: str, score: Score) -> None:
        identity = (athlete.key, to_day_number(score.day))
        as_of = to_microseconds(score.as_of or self.now)
        _keep_newest(self._scores, identity, (as_of, *identity, score.level, self._arrived, author))
        self._days.add(identity)
        self._rescored_teams.add(athlete.team)

    def store(self, db: Connection) -> int:
        """Write it all, and return how many values and scores were new or newer."""
        changed = execute_rows(db, _KEEP_NEWEST_VALUES, list(self._values.values()))
        changed += execute_rows(db, _KEEP_NEWEST_SCORES, list(self._scores.values()))
        if changed:
            version = days.next_version(db)
            execute_rows(db, _MARK_DAYS, [(*day, version) for day in self._days])
            execute_rows(db, _MARK_DAYS_OF_PARTS, [(*at, version) for at in self._instants])
        if changed and self._rescored_teams:
            rescored = update(teams).where(teams.c.id.in_(self._rescored_teams))
            db.execute(rescored.values(scores_version=teams.c.scores_version + 1))
        return changed


def _keep_newest(rows: _Rows, identity: tuple[Any, ...], row: tuple[Any, ...]) -> None:
    """One statement may not touch a row twice, so versions in one batch are settled here."""
    if rows.get(identity, row)[0] <= row[0]:
        rows[identity] = row
