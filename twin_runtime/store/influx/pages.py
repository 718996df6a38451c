"""What the copy lacks, a page at a time, from one snapshot of the record."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from influxdb_client.client.write.point import Point
from sqlalchemy import BigInteger, ColumnElement, Connection, cast, select, tuple_

from twin_runtime.domain.days import Day
from twin_runtime.domain.history import score_of
from twin_runtime.domain.team import Athlete, Team
from twin_runtime.store import alerts, days
from twin_runtime.store.influx import points
from twin_runtime.store.influx.server import Deletion
from twin_runtime.store.roster import Roster
from twin_runtime.store.schema import intake
from twin_runtime.store.schema.columns import MICROSECONDS_A_DAY
from twin_runtime.store.schema.output import runs
from twin_runtime.store.schema.roster import erasures
from twin_runtime.store.series import ADVICE, FORECASTS

_PAGE = 200
_STREAMS: dict[str, tuple[Callable[..., Any], Callable[[Team, Athlete, Any], Point]]] = {
    "forecasts": (FORECASTS.after, points.of_forecast),
    "advice": (ADVICE.after, points.of_advice),
    "alerts": (alerts.after, points.of_alert),
}

Cursors = Mapping[str, int]


@dataclass
class Page:
    withdrawn: list[Deletion] = field(default_factory=list)
    """To delete before the points are written."""
    points: list[Point] = field(default_factory=list)
    erased: list[int] = field(default_factory=list)
    """Athlete keys. No later page can hold a point of theirs."""
    cursors: dict[str, int] = field(default_factory=dict)
    """Those that move, once the rest has been delivered."""
    is_last: bool = True


def next_page(db: Connection, roster: Roster, cursors: Cursors) -> Page:
    page = Page()
    _add_days(db, roster, cursors, page)
    for name, (after, to_point) in _STREAMS.items():
        entries = after(db, cursors.get(name, 0), _PAGE)
        page.is_last &= len(entries) < _PAGE
        for position, key, message in entries:
            page.cursors[name] = position
            if athlete := roster.by_key.get(key):
                page.points.append(to_point(roster.teams[athlete.team], athlete, message))
    later = select(runs).where(runs.c.id > cursors.get("runs", 0)).order_by(runs.c.id)
    for run in (new_runs := db.execute(later.limit(_PAGE)).all()):
        page.points.append(points.of_run(run))
        page.cursors["runs"] = run.id
    page.is_last &= len(new_runs) < _PAGE
    page.erased = [k for k in db.scalars(select(erasures.c.key)) if f"erased {k}" not in cursors]
    return page


def _add_days(db: Connection, roster: Roster, cursors: Cursors, page: Page) -> None:
    # One commit gives its version to many days, so the version alone cannot be the cursor.
    day = intake.days.c
    order = (day.version, day.athlete, day.day)
    start = (
        cursors.get("version", 0),
        cursors.get("key", 0),
        date.fromordinal(cursors.get("day", 1)),
    )
    ahead = (day.version >= start[0], tuple_(*order) > start)
    rows = db.execute(select(*order).where(*ahead).order_by(*order).limit(_PAGE)).all()
    if not rows:
        return
    version, last_key, last_day = rows[-1]
    page.cursors |= {"version": version, "key": last_key, "day": last_day.toordinal()}
    page.is_last &= len(rows) < _PAGE
    on_page = (*ahead, day.version <= version, tuple_(*order) <= (version, last_key, last_day))

    members: dict[str, list[Athlete]] = defaultdict(list)
    for key in {key for _, key, _ in rows} & roster.by_key.keys():
        members[roster.by_key[key].team].append(roster.by_key[key])
    tombstones = _tombstones(db, on_page)
    for team_id, athletes in members.items():
        team = roster.teams[team_id]
        _notice_score_rule(team, cursors, page)
        found = {one.key: days.settled(db, one, *on_page) for one in athletes}
        for change in days.changed(db, team, athletes, *on_page):
            found[change.athlete][change.when] = change.day
        for one in athletes:
            for when, merged in found[one.key].items():
                page.points += points.of_day(team, one, when, merged)
                page.withdrawn += _gone(team, one.key, when, merged, tombstones[one.key, when])


def _notice_score_rule(team: Team, cursors: Cursors, page: Page) -> None:
    """Another rule leaves derived scores with no tombstone. It also makes every day new."""
    name, rule = f"scores of {team.id}", zlib.crc32(repr(team.score_from).encode())
    if cursors.get(name, rule) != rule:
        page.withdrawn.append(points.without_team(team.id, points.SCORE))
    page.cursors[name] = rule


def _tombstones(
    db: Connection, on_page: tuple[ColumnElement[bool], ...]
) -> dict[tuple[int, date], set[str | None]]:
    """The metrics with a withdrawn value on each day. None stands for the coach's score."""
    day, value, score = intake.days.c, intake.readings.c, intake.scores.c
    midnight = cast(day.day, BigInteger) * MICROSECONDS_A_DAY
    near = value.stamp.between(midnight - MICROSECONDS_A_DAY, midnight + 2 * MICROSECONDS_A_DAY)
    of_values = select(day.athlete, day.day, value.metric).where(
        value.athlete == day.athlete, near, value.day == day.day, value.value.is_(None), *on_page
    )
    of_scores = select(day.athlete, day.day).where(
        score.athlete == day.athlete, score.day == day.day, score.level.is_(None), *on_page
    )
    found: dict[tuple[int, date], set[str | None]] = defaultdict(set)
    for key, when, metric in db.execute(of_values):
        found[key, when].add(metric)
    for key, when in db.execute(of_scores):
        found[key, when].add(None)
    return found


def _gone(
    team: Team, key: int, when: date, day: Day, tombstones: set[str | None]
) -> list[Deletion]:
    gone = [points.without_value(key, when, m) for m in tombstones if m and m not in day.measures]
    scored_by = {None, team.score_from.metric if team.score_from else None}
    if tombstones & scored_by and score_of(team, day) is None:
        gone.append(points.without_score(key, when))
    return gone
