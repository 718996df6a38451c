"""A twin's state, and the days that it forecasts.

A twin holds nothing that the record does not, so it may leave memory at any time.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime

from twin_runtime.domain.days import Day
from twin_runtime.domain.history import History
from twin_runtime.domain.messages import Forecast
from twin_runtime.domain.team import Team
from twin_runtime.twin.model import TeamModel


@dataclass(frozen=True, slots=True)
class Twin:
    history: History
    said: Mapping[date, Forecast] = field(default_factory=dict)
    """The last forecast for each day that is still open."""
    model: TeamModel | None = None
    digests: Mapping[date, bytes] = field(default_factory=dict)
    """What those forecasts rest on. The same model need not see the same window twice."""

    def with_days(self, team: Team, days: Mapping[date, Day]) -> "Twin":
        if not days:
            return self
        same_past = {day: digest for day, digest in self.digests.items() if day <= min(days)}
        return replace(self, history=self.history.updated(team, days), digests=same_past)


def open_days(team: Team, history: History, now: datetime) -> list[date]:
    """Today's training unless its forecast has frozen, then the next one. `now` is local.

    A forecast freezes when its training starts or its score arrives.
    """
    today = now.date()
    start = team.schedule.start(today)
    frozen = (start is not None and now.time() >= start) or history.score_on(today) is not None
    upcoming = [team.schedule.next_after(today)]
    return [today, *upcoming] if team.schedule.trains_on(today) and not frozen else upcoming
