"""The roster, and an athlete's days."""

from dataclasses import dataclass
from datetime import date

from twin_runtime.domain.access import Role
from twin_runtime.domain.history import score_of
from twin_runtime.store import days
from twin_runtime.web.endpoints import ATHLETE, TEAM, Call, Endpoints

endpoints = Endpoints()


@dataclass(frozen=True)
class Member:
    id: str
    name: str
    timezone: str
    consent: list[str]


@endpoints("GET", TEAM + "/athletes")
async def members(call: Call) -> list[Member]:
    """The team's athletes."""
    return [
        Member(one.id, one.name, one.zone(call.team).key, sorted(one.consent))
        for one in call.runtime.directory.roster.members[call.team.id].values()
    ]


@dataclass(frozen=True)
class MeasuredDay:
    day: date
    values: dict[str, float]
    sources: dict[str, str]
    provisional: list[str]
    score: str | None


@endpoints(
    "GET",
    ATHLETE + "/days",
    roles=(Role.COACH, Role.ATHLETE),
    query={"day": "Only this day", "from": "The first day", "to": "The last day"},
)
async def measured_days(call: Call) -> list[MeasuredDay]:
    """Measured values by day, oldest first. Only a coach sees the scores."""
    first = call.day() or call.day("from") or date.min
    last = call.day() or call.day("to") or date.max
    found = await call.runtime.database.read(days.load, call.team, call.athlete, first, last)
    answer = []
    for when, day in found.items():
        level = score_of(call.team, day) if call.principal.role is Role.COACH else None
        measures = sorted(day.measures.items())
        if measures or level:
            answer.append(
                MeasuredDay(
                    when,
                    {name: measure.value for name, measure in measures},
                    {name: measure.source for name, measure in measures},
                    [name for name, measure in measures if measure.provisional],
                    call.team.profile.level_name(level) if level else None,
                )
            )
    return answer
