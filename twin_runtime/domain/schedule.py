"""When a team trains."""

from datetime import date, time, timedelta
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from twin_runtime.domain.errors import InputError

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
NOON = time(12)


class Schedule(BaseModel):
    """Weekly trainings (Monday is 0), with added and cancelled dates. A start may be unknown."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    weekly: dict[Annotated[int, Field(ge=0, le=6)], time | None] = Field(
        default=dict.fromkeys(range(7)), min_length=1
    )
    added: dict[date, time | None] = {}
    cancelled: frozenset[date] = frozenset()

    def trains_on(self, day: date) -> bool:
        return day not in self.cancelled and (day in self.added or day.weekday() in self.weekly)

    def start(self, day: date) -> time | None:
        """The local time at which that day's training starts, if one was stated."""
        if not self.trains_on(day):
            return None
        return self.added.get(day) or self.weekly.get(day.weekday())

    def check_in_deadline(self, day: date) -> time:
        """Until when a check-in is surely before training: its start, or else noon."""
        return self.start(day) or NOON

    def next_after(self, day: date) -> date:
        day += timedelta(days=1)
        while not self.trains_on(day):
            day += timedelta(days=1)
        return day

    def adding(self, day: date, start: time | None) -> "Schedule":
        added = {**self.added, day: start}
        return Schedule(weekly=self.weekly, added=added, cancelled=self.cancelled - {day})

    def cancelling(self, day: date) -> "Schedule":
        if not self.trains_on(day):
            raise InputError(f"there is no training on {day}")
        return Schedule(weekly=self.weekly, added=self.added, cancelled=self.cancelled | {day})

    def describe(self) -> str:
        """The weekly part, as `parse_schedule` reads it."""
        by_start: dict[time | None, list[str]] = {}
        for weekday, start in sorted(self.weekly.items()):
            by_start.setdefault(start, []).append(WEEKDAYS[weekday][:3])
        return ",".join(
            ("daily" if len(days) == 7 else ",".join(days)) + (f"@{start:%H:%M}" if start else "")
            for start, days in sorted(by_start.items(), key=lambda item: item[0] is None)
        )


def parse_schedule(text: str) -> Schedule:
    """Read `tue,thu@18:00,sat@10:00` or `daily`. A time covers the days since the last time."""
    weekly: dict[int, time | None] = {}
    waiting: list[int] = []
    for entry in text.lower().replace(",", " ").split():
        name, at, start = entry.partition("@")
        days = [i for i, day in enumerate(WEEKDAYS) if len(name) >= 3 and day.startswith(name)]
        if not days and name != "daily":
            raise InputError(f"{name!r} is not a weekday; write it like tue,thu,sat@18:00")
        waiting += days or range(7)
        if at:
            weekly |= dict.fromkeys(waiting, parse_start(start))
            waiting = []
    if not weekly and not waiting:
        raise InputError("name at least one training day, like tue,thu,sat@18:00")
    return Schedule(weekly=weekly | dict.fromkeys(waiting))


def parse_start(text: str) -> time:
    hour, _, minute = text.partition(":")
    try:
        return time(int(hour), int(minute or 0))
    except ValueError:
        raise InputError(f"{text!r} is not a time of day; write it like 18:00") from None
