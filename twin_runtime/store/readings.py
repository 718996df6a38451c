"""Storing readings and scores. The same commit makes their twins and their trainings due."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from sqlalchemy import Connection, Table, bindparam, literal, select, update

from twin_runtime.domain.readings import Score, Value
from twin_runtime.domain.team import Athlete, Team
from twin_runtime.store import days
from twin_runtime.store.dialect import upsert
from twin_runtime.store.schema import intake as tables
from twin_runtime.store.schema.columns import MICROSECONDS_A_DAY, to_day_number, to_microseconds
from twin_runtime.store.schema.roster import teams


@dataclass
class Batch:
    """What one commit stores, in the order of arrival."""

    now: datetime
    _values: list[dict[str, Any]] = field(default_factory=list)
    _scores: list[dict[str, Any]] = field(default_factory=list)
    _days: set[tuple[int, date]] = field(default_factory=set)
    _instants: set[tuple[int, int]] = field(default_factory=set)
    _rescored_teams: set[str] = field(default_factory=set)

    def add_values(self, team: Team, athlete: Athlete, sender: str, values: list[Value]) -> None:
        scored_metric = team.score_from and team.score_from.metric
        for value in values:
            if value.at:
                stamp = to_microseconds(value.at)
                self._instants.add((athlete.key, stamp))
            else:
                stamp = to_day_number(value.day) * MICROSECONDS_A_DAY
                self._days.add((athlete.key, value.day))
            if value.metric == scored_metric:
                self._rescored_teams.add(team.id)
            self._values.append(
                {
                    "athlete": athlete.key,
                    "stamp": stamp,
                    "timed": value.at is not None,
                    "source": value.source,
                    "metric": value.metric,
                    "part": value.part,
                    "day": value.day,
                    "value": value.value,
                    "as_of": value.as_of,
                    "provisional": value.provisional,
                    "arrived_at": self.now,
                    "sender": sender,
                }
            )

    def add_score(self, athlete: Athlete, author: str, score: Score) -> None:
        self._days.add((athlete.key, score.day))
        self._rescored_teams.add(athlete.team)
        self._scores.append(
            {
                "athlete": athlete.key,
                "day": score.day,
                "level": score.level,
                "as_of": score.as_of or self.now,
                "arrived_at": self.now,
                "author": author,
            }
        )

    def store(self, db: Connection) -> int:
        """Write it all, and return how many values and scores were new or newer."""
        changed = _keep_newest(db, tables.readings, "value", self._values)
        changed += _keep_newest(db, tables.scores, "level", self._scores)
        if changed:
            self._mark_due(db)
        return changed

    def _mark_due(self, db: Connection) -> None:
        version = days.next_version(db)
        insert = upsert(db, tables.days)
        due = {"version": version, "merged": None}
        if self._days:
            db.execute(
                insert.on_conflict_do_update(index_elements=["athlete", "day"], set_=due),
                [{"athlete": key, "day": day, "version": version} for key, day in self._days],
            )
        if self._instants:
            # A part that is sent again keeps its first day even if the zone has changed since.
            stored = tables.readings.c
            their_days = (
                select(stored.athlete, stored.day, literal(version))
                .where(stored.athlete == bindparam("key"), stored.stamp == bindparam("instant"))
                .distinct()
            )
            db.execute(
                insert.from_select(["athlete", "day", "version"], their_days).on_conflict_do_update(
                    index_elements=["athlete", "day"], set_=due
                ),
                [{"key": key, "instant": instant} for key, instant in self._instants],
            )
        if self._rescored_teams:
            rescored = update(teams).where(teams.c.id.in_(self._rescored_teams))
            db.execute(rescored.values(scores_version=teams.c.scores_version + 1))


def _keep_newest(db: Connection, table: Table, content: str, rows: list[dict[str, Any]]) -> int:
    """The later `as_of` wins, and a tie goes to the later arrival."""
    if not rows:
        return 0
    insert = upsert(db, table)
    old, new = table.c, insert.excluded
    statement = insert.on_conflict_do_update(
        index_elements=list(table.primary_key),
        set_={c.name: new[c.name] for c in old if not c.primary_key and c.name != "day"},
        where=(new.as_of > old.as_of)
        | ((new.as_of == old.as_of) & new[content].is_distinct_from(old[content])),
    )
    return db.execute(statement, rows).rowcount
