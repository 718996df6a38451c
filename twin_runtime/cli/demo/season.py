"""The demo's team: a season that is stored already, and last days that its gateways still send."""

from collections.abc import Callable
from datetime import datetime, timedelta

from simulators.devices import Report, reports
from simulators.gateways import Delivery, Network, deliveries
from simulators.squad import SIMULATED_TEAM, Settings, Spell, Squad
from twin_runtime.domain.access import Role
from twin_runtime.domain.readings import Score
from twin_runtime.service.importing import import_items
from twin_runtime.service.teams import found_team
from twin_runtime.store import roster, tokens
from twin_runtime.store.record import Record

TEAM = SIMULATED_TEAM.model_copy(update={"id": "demo", "name": "Simulated team"})
_SEASON = timedelta(weeks=10)
_SENT_LIVE = timedelta(days=3)
_CAUSE_SHARE = 0.5
"""Well above what real teams show, so that ten weeks are enough to support advice."""


class Season:
    def __init__(self, seed: int, now: datetime) -> None:
        today = now.astimezone(TEAM.zone).date()
        run_down = {"asleep_min": -2.5, "resting_hr_bpm": 3, "fatigue": -3, "hrv_rmssd_ms": -2.5}
        spells = [
            Spell("a04", today - timedelta(days=2), 4, run_down),
            Spell("a09", today - timedelta(days=1), 2, {"pain": 1, "soreness": -3}),
        ]
        settings = Settings(11, seed, cause_share=_CAUSE_SHARE, level_spread=0.45, red_flag_rate=0)
        self._squad = Squad(settings, TEAM, today - _SEASON, spells).run(_SEASON.days + 1)
        everything = reports(self._squad)
        scores = [r for r in everything if isinstance(r.item, Score) and r.as_of <= now]
        # The coach has yet to score the last training, so that a retraining can be watched.
        self.last_scores = [r for r in scores if r.item.day == scores[-1].item.day]
        rest = [report for report in everything if report not in self.last_scores]
        self._stored = [report for report in rest if report.as_of < now - _SENT_LIVE]
        self._unsent = self._over_a_bad_network(rest[len(self._stored) :])

    def store(self, record: Record, clock: Callable[[], datetime]) -> str:
        """Add the team and its past to the record, and return a coach's token."""
        now = clock()
        with record.write() as db:
            found_team(db, TEAM, now)
            for athlete in self._squad.athletes:
                key = roster.add_athlete(db, TEAM.id, athlete, now, f"Athlete {athlete[1:]}")
                groups = TEAM.profile.groups
                roster.record_consent(
                    db, key, groups, granted=True, given_by="", recorded_by="demo", now=now
                )
            token = tokens.add(db, TEAM.id, Role.COACH, now, label="Simulated gateways")
        items = ((report.athlete, report.item, "") for report in self._stored)
        import_items(record, TEAM.id, items, "demo", clock, lambda place, rejection: None)
        return token

    def arrived(self, now: datetime) -> list[Report]:
        """What has reached the broker since the last call. New days are lived as they begin."""
        while self._squad.today <= now.astimezone(TEAM.zone).date():
            self._unsent += self._over_a_bad_network(reports(self._squad, [self._squad.step()]))
        due = [report for arrives, report in self._unsent if arrives <= now]
        self._unsent = [delivery for delivery in self._unsent if delivery.arrives > now]
        return due

    def _over_a_bad_network(self, made: list[Report]) -> list[Delivery]:
        return deliveries(
            made, Network(longest_delay=timedelta(hours=6)), self._squad.settings.seed
        )
