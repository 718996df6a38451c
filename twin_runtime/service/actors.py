"""The twins at work: take the due ones, refresh them in a thread, and commit what they say."""

import asyncio
import logging
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Protocol

from sqlalchemy import Connection

from twin_runtime.domain.history import History
from twin_runtime.domain.messages import Forecast
from twin_runtime.domain.team import Athlete, Team
from twin_runtime.service import metrics
from twin_runtime.service.database import Database
from twin_runtime.service.directory import Directory
from twin_runtime.service.mailboxes import Mailboxes
from twin_runtime.service.models import Models
from twin_runtime.store import days
from twin_runtime.store.series import FORECASTS
from twin_runtime.twin.model import TeamModel
from twin_runtime.twin.state import Twin
from twin_runtime.twin.steps import refresh

log = logging.getLogger(__name__)

_BATCH = 128

Write = Callable[[Connection], None]


@dataclass(frozen=True, slots=True)
class Refreshed:
    athlete: Athlete
    twin: Twin
    now: datetime
    """The athlete's local time."""
    changes: Sequence[days.Changed]


class Reaction(Protocol):
    """Further work on refreshed twins. What it returns is committed with their forecasts."""

    def __call__(self, db: Connection, team: Team, twins: Sequence[Refreshed]) -> Write: ...


@dataclass
class _Round:
    refreshed: list[Refreshed] = field(default_factory=list)
    forecasts: list[tuple[int, Forecast]] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    failed: list[int] = field(default_factory=list)

    def commit(self, db: Connection, now: datetime) -> None:
        """One commit, so a twin stays due until what it had to say is in the record."""
        days.settle(db, (change for one in self.refreshed for change in one.changes))
        FORECASTS.append(db, self.forecasts, now)
        for write in self.writes:
            write(db)


class Actors:
    def __init__(
        self,
        database: Database,
        directory: Directory,
        models: Models,
        clock: Callable[[], datetime],
        capacity: int,
        reactions: Sequence[Reaction],
    ) -> None:
        self._database = database
        self._directory = directory
        self._models = models
        self._clock = clock
        self._capacity = capacity
        self._reactions = reactions
        self._thread = ThreadPoolExecutor(1, "twins")
        self._twins: OrderedDict[int, Twin] = OrderedDict()
        self.mailboxes = Mailboxes()
        self.at_work = False
        self.on_refresh: Callable[[list[int]], None] = lambda keys: None

    def history(self, db: Connection, team: Team, athlete: Athlete) -> History:
        """An athlete's history as of their twin's last refresh, or later."""
        if twin := self._twins.get(athlete.key):
            return twin.history
        return History.of(team, athlete.id, days.load(db, team, athlete))

    async def refresh_due(self) -> bool:
        self.mailboxes.mark(await self._database.read(days.due_athletes))
        roster, now = self._directory.roster, self._clock()
        if not roster.teams.keys() <= self._models.current.keys():
            return False  # or a restart would first forecast with no model
        for key in self.mailboxes.notice_roster(roster):
            self._twins.pop(key, None)
        self.mailboxes.notice_models(self._models.current)
        self.mailboxes.notice_time(now)
        metrics.TWINS_DUE.set(len(self.mailboxes))

        keys = [key for key in self.mailboxes.take(_BATCH) if key in roster.by_key]
        if not keys:
            return False
        teams: dict[str, list[Athlete]] = defaultdict(list)
        for key in keys:
            teams[roster.by_key[key].team].append(roster.by_key[key])
        work = [(roster.teams[team], self._models.current[team], teams[team]) for team in teams]
        try:
            loop, self.at_work = asyncio.get_running_loop(), True
            done = await loop.run_in_executor(self._thread, self._compute, work, now)
            await self._database.write(done.commit, now)
        except Exception:
            self.mailboxes.mark(keys)
            raise
        finally:
            self.at_work = False
        self._remember(done, now)
        return len(self.mailboxes) > 0

    def close(self) -> None:
        self._thread.shutdown()

    def _remember(self, done: _Round, now: datetime) -> None:
        for one in done.refreshed:
            self._twins[one.athlete.key] = one.twin
            self._twins.move_to_end(one.athlete.key)
        while len(self._twins) > self._capacity:
            self._twins.popitem(last=False)
        for key in done.failed:
            self._twins.pop(key, None)
            self.mailboxes.rest(key, now)
        metrics.FORECASTS.inc(len(done.forecasts))
        metrics.TWIN_FAILURES.inc(len(done.failed))
        self.on_refresh([one.athlete.key for one in done.refreshed])

    def _compute(self, work: list[tuple[Team, TeamModel, list[Athlete]]], now: datetime) -> _Round:
        done = _Round()
        with self._database.record.read() as db:
            while work:
                team, model, athletes = work.pop()
                try:
                    self._refresh_team(db, team, model, athletes, now, done)
                except Exception as error:
                    # One twin's failure stops no other: find it by trying them one by one.
                    if len(athletes) > 1:
                        work += [(team, model, [athlete]) for athlete in athletes]
                    else:
                        log.error("a twin of %s failed: %s", team.id, type(error).__name__)
                        log.debug("its traceback", exc_info=True)
                        done.failed.append(athletes[0].key)
        return done

    def _refresh_team(
        self,
        db: Connection,
        team: Team,
        model: TeamModel,
        athletes: list[Athlete],
        now: datetime,
        done: _Round,
    ) -> None:
        changes: dict[int, list[days.Changed]] = defaultdict(list)
        for change in days.changed(db, team, athletes):
            changes[change.athlete].append(change)
        before = []
        for athlete in athletes:
            twin = self._twins.get(athlete.key) or _wake(db, team, athlete, now)
            twin = twin.with_days(team, {c.when: c.day for c in changes[athlete.key]})
            before.append((twin, now.astimezone(athlete.zone(team))))
        after = refresh(team, model, before)
        refreshed = [
            Refreshed(athlete, twin, local, changes[athlete.key])
            for athlete, (_, local), (twin, _) in zip(athletes, before, after, strict=True)
        ]
        done.writes += [react(db, team, refreshed) for react in self._reactions]
        done.refreshed += refreshed
        for athlete, (_, forecasts) in zip(athletes, after, strict=True):
            done.forecasts += [(athlete.key, forecast) for forecast in forecasts]


def _wake(db: Connection, team: Team, athlete: Athlete, now: datetime) -> Twin:
    """Rebuild a twin from the record, as it was after its last commit."""
    said = FORECASTS.latest(db, [athlete.key], first=now.date() - timedelta(days=1))
    return Twin(History.of(team, athlete.id, days.settled(db, athlete)), said[athlete.key])
