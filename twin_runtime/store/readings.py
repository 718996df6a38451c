"""Storing readings and scores. The same commit makes their twins and their trainings due."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, update

from twin_runtime.domain.readings import Score, Value
from twin_runtime.domain.team import Athlete, Team
from twin_runtime.store import days
from twin_runtime.store.bulk import execute_rows, select_for_rows
from twin_runtime.store.schema.columns import MICROSECONDS_A_DAY, to_day_number, to_microseconds
from twin_runtime.store.schema.roster import teams

# The later `as_of` wins, and a tie goes to the later arrival. A value never changes its day.
# A repeat that states no `as_of` changes nothing, or a resent check-in could become a late one.
_KEEP_NEWEST_VALUES = """
INSERT INTO readings AS kept (
    as_of, athlete, stamp, timed, source, metric, part, day, value, provisional, arrived_at, sender
) VALUES {rows}
ON CONFLICT (athlete, stamp, timed, source, metric, part) DO UPDATE SET
    as_of = excluded.as_of, value = excluded.value, provisional = excluded.provisional,
    arrived_at = excluded.arrived_at, sender = excluded.sender
WHERE excluded.as_of > kept.as_of
    AND (excluded.as_of <> excluded.arrived_at OR excluded.provisional <> kept.provisional)
    OR excluded.as_of >= kept.as_of
    AND coalesce(excluded.value <> kept.value, (excluded.value IS NULL) <> (kept.value IS NULL))
RETURNING athlete, day
"""
_KEEP_NEWEST_SCORES = """
INSERT INTO scores AS kept (as_of, athlete, day, level, arrived_at, author)
VALUES {rows}
ON CONFLICT (athlete, day) DO UPDATE SET
    as_of = excluded.as_of, level = excluded.level,
    arrived_at = excluded.arrived_at, author = excluded.author
WHERE excluded.as_of > kept.as_of AND excluded.as_of <> excluded.arrived_at
    OR excluded.as_of >= kept.as_of AND coalesce(excluded.level, 0) <> coalesce(kept.level, 0)
RETURNING athlete, day
"""
_MAKE_DUE = """
INSERT INTO days (athlete, day, version) VALUES {rows}
ON CONFLICT (athlete, day) DO UPDATE SET version = excluded.version, merged = NULL
"""

_Rows = dict[tuple[Any, ...], tuple[Any, ...]]
"""Rows by identity. Each begins with its `as_of`."""


@dataclass
class Batch:
    """What one commit stores."""

    now: datetime
    _values: _Rows = field(default_factory=dict)
    _scores: _Rows = field(default_factory=dict)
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
        stamp = day * MICROSECONDS_A_DAY if at is None else to_microseconds(at)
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
        self._rescored_teams.add(athlete.team)

    def store(self, db: Connection) -> int:
        """Write it all, and return how many values and scores were new or newer."""
        changed = select_for_rows(db, _KEEP_NEWEST_VALUES, list(self._values.values()))
        changed += select_for_rows(db, _KEEP_NEWEST_SCORES, list(self._scores.values()))
        if changed:
            version = days.next_version(db)
            execute_rows(db, _MAKE_DUE, list({(key, day, version) for key, day in changed}))
        if changed and self._rescored_teams:
            rescored = update(teams).where(teams.c.id.in_(self._rescored_teams))
            db.execute(rescored.values(scores_version=teams.c.scores_version + 1))
        return len(changed)


def _keep_newest(rows: _Rows, identity: tuple[Any, ...], row: tuple[Any, ...]) -> None:
    """One statement may not touch a row twice, so versions in one batch are settled here."""
    if rows.get(identity, row)[0] <= row[0]:
        rows[identity] = row
