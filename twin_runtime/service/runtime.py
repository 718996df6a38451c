"""The service's parts, wired together. The doors are attached from outside."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime

from twin_runtime.service.actors import Actors, Reaction
from twin_runtime.service.adviser import Adviser
from twin_runtime.service.alerting import RuleWatcher, apply_rules
from twin_runtime.service.database import Database
from twin_runtime.service.directory import Directory
from twin_runtime.service.intake import Intake, PayloadReader
from twin_runtime.service.loops import Loop
from twin_runtime.service.models import Models
from twin_runtime.service.notifications.notifier import Notifier
from twin_runtime.service.outbox import Deliver, Outbox, Stream
from twin_runtime.service.plans import follow_plans
from twin_runtime.service.trainer import Trainer
from twin_runtime.service.workers import Workers
from twin_runtime.settings import Settings
from twin_runtime.store import alerts, counters, erasure, rejections
from twin_runtime.store.record import Record
from twin_runtime.store.series import ADVICE, FORECASTS, PASSED_PLANS

STREAMS: dict[str, Stream] = {
    "forecast": FORECASTS.after,
    "advice": ADVICE.after,
    "plan": PASSED_PLANS.after,
    "alert": alerts.after,
}
REACTIONS: list[Reaction] = [follow_plans, apply_rules]


def wall_clock() -> datetime:
    return datetime.now(UTC)


class Runtime:
    def __init__(
        self,
        record: Record,
        settings: Settings,
        read_payload: PayloadReader,
        clock: Callable[[], datetime] = wall_clock,
    ) -> None:
        self.settings = settings
        self.clock = clock
        self.public_url = settings.public_url or f"http://{settings.host}:{settings.http_port}"
        self.database = database = Database(record)
        self.directory = directory = Directory(database)
        self.models = models = Models(database, directory)
        self.workers = Workers()
        self.intake = Intake(database, directory, read_payload, clock)
        self.actors = Actors(
            database, directory, models, clock, settings.twins_in_memory, REACTIONS
        )
        self.adviser = Adviser(database, directory, models, self.actors, alerts.red_flagged, clock)
        self.actors.on_refresh = self.adviser.mark
        trainer = Trainer(database, models, self.workers, settings, clock)
        rule_watcher = RuleWatcher(database, directory, self.actors.mailboxes.mark)
        self.notifier = Notifier(database, directory, settings, lambda: self.public_url, clock)
        self.loops = [
            Loop("intake", self.intake.commit_next_group, 0),
            Loop("the directory", directory.refresh, 0.25),
            Loop("loading models", models.refresh, 0.25),
            Loop("the twins", self.actors.refresh_due, 0.1),
            Loop("advice", self.adviser.advise_due, 0.1),
            Loop("watching the rules", rule_watcher.notice, 0.25),
            Loop("notifications", self.notifier.send_due, 1),
            Loop("the trainer", trainer.train_next, 0.5),
            Loop("the record's probe", self._probe, 1),
            Loop("housekeeping", self._keep_house, 60),
        ]

    def add_destination(self, name: str, deliver: Deliver) -> None:
        """Send the `out/` topics somewhere. Call it before `running`."""
        outbox = Outbox(self.database, self.directory, STREAMS, name, deliver)
        self.loops.append(Loop(f"delivery to {name}", outbox.deliver_next, 0.1))

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        await self.directory.refresh()
        tasks = [asyncio.create_task(loop.run(), name=loop.name) for loop in self.loops]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self.notifier.stop()
            for part in (self.workers, self.actors, self.adviser, self.database):
                part.close()

    async def _probe(self) -> None:
        """After a failed write, find out when writing works again, even if nobody is sending."""
        if self.database.fault:
            await self.database.write(counters.advance, "probes")

    async def _keep_house(self) -> None:
        await self.database.write(rejections.expire, self.clock())
        await asyncio.to_thread(erasure.scrub, self.database.record)
