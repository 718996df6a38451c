"""Advice follows the forecast, a moment later, so that a burst of readings causes one search.

A search costs several forecasts, so while the twins are at work advice goes on only at a trickle.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import islice, takewhile

from sqlalchemy import Connection

from twin_runtime.advice.limits import Limit, check_limit
from twin_runtime.domain.errors import InputError
from twin_runtime.domain.messages import Advice
from twin_runtime.domain.team import Athlete, Team
from twin_runtime.service.actors import Actors
from twin_runtime.service.database import Database
from twin_runtime.service.directory import Directory
from twin_runtime.service.models import Models
from twin_runtime.store import follow_ups, limits
from twin_runtime.store.series import ADVICE
from twin_runtime.twin.steps import advise

log = logging.getLogger(__name__)

_DEBOUNCE_S = 1.0
_BATCH = 8
_SEARCH_LIMIT_S = 2.0

RedFlags = Callable[[Connection, Collection[int]], Collection[int]]
"""Which of these athletes have an open report of pain or illness."""


class Adviser:
    def __init__(
        self,
        database: Database,
        directory: Directory,
        models: Models,
        actors: Actors,
        red_flags: RedFlags,
        clock: Callable[[], datetime],
    ) -> None:
        self._database = database
        self._directory = directory
        self._models = models
        self._actors = actors
        self._red_flags = red_flags
        self._clock = clock
        self._thread = ThreadPoolExecutor(1, "advice")
        self._due_at: dict[int, float] = {}

    def mark(self, keys: Iterable[int]) -> None:
        due = time.monotonic() + _DEBOUNCE_S
        for key in keys:
            self._due_at.setdefault(key, due)

    async def set_limits(self, team: Team, athlete: Athlete, wanted: Mapping[str, Limit]) -> None:
        for name, limit in wanted.items():
            if name not in team.profile.by_name:
                raise InputError(f"{name[:64]!r} is not a metric of this team")
            check_limit(team.profile.by_name[name], limit)
        rows = {name: limit.model_dump() for name, limit in wanted.items()}
        await self._database.write(limits.replace, athlete.key, rows)
        self.mark([athlete.key])

    async def advise_due(self) -> bool:
        moment = time.monotonic()
        due = takewhile(lambda key: self._due_at[key] <= moment, self._due_at)
        keys = list(islice(due, 1 if self._actors.at_work else _BATCH))
        if not keys:
            return False
        for key in keys:
            del self._due_at[key]
        now = self._clock()
        try:
            loop = asyncio.get_running_loop()
            if news := await loop.run_in_executor(self._thread, self._search, keys, now):
                await self._database.write(_issue, news, now)
        except Exception:
            self.mark(keys)
            raise
        return not self._actors.at_work

    def close(self) -> None:
        self._thread.shutdown()

    def _search(self, keys: list[int], now: datetime) -> list[tuple[int, Advice]]:
        news = []
        with self._database.record.read() as db:
            roster = self._directory.as_of(db)
            said = ADVICE.latest(db, keys, first=now.date())
            all_limits = limits.load(db, keys)
            flagged = self._red_flags(db, keys)
            for athlete in (roster.by_key[key] for key in keys if key in roster.by_key):
                key, team = athlete.key, roster.teams[athlete.team]
                try:
                    advice = advise(
                        team,
                        self._models.of(team),
                        self._actors.history(db, team, athlete),
                        now.astimezone(athlete.zone(team)),
                        {name: Limit(**limit) for name, limit in all_limits[key].items()},
                        key in flagged,
                        _deadline(_SEARCH_LIMIT_S),
                    )
                except Exception as error:
                    log.error("advice in %s failed: %s", team.id, type(error).__name__)
                    log.debug("its traceback", exc_info=True)
                    continue
                if not advice.says_the_same_as(said[key].get(advice.day)):
                    news.append((key, advice))
        return news


def _deadline(seconds: float) -> Callable[[], bool]:
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end


def _issue(db: Connection, news: list[tuple[int, Advice]], now: datetime) -> None:
    for key, advice in ADVICE.append(db, news, now):
        if advice.plans:
            follow_ups.track(db, key, advice.day, advice.plans[0], passed_on=False)
