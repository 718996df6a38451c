"""Sleep, whoever measured it: from logs to the night and the naps of each day of waking."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from device_adapters.totals import Totals
from twin_runtime.domain.readings import NAP

_NIGHT_STARTS_BY = time(6)
_SHORTEST_DAYTIME_NIGHT = timedelta(hours=3)


@dataclass(frozen=True)
class Sleep:
    """One stretch in bed, on the athlete's clock."""

    start: datetime
    end: datetime
    values: Mapping[str, float]
    place: str
    is_main: bool | None = None
    """Whether it is the night, where the device says so."""
    day: date | None = None
    """The day of waking, where the device says so."""


def put_sleep(totals: Totals, sleeps: Iterable[Sleep]) -> None:
    """Store each day's night as its total, and its naps beside it."""
    parts: dict[tuple[date, str], list[Sleep]] = defaultdict(list)
    for sleep in sleeps:
        if not any(sleep.values.values()):  # a log that the device could not score
            continue
        is_night = _looks_like_night(sleep) if sleep.is_main is None else sleep.is_main
        parts[sleep.day or sleep.end.date(), "" if is_night else NAP].append(sleep)
    for (day, part), own in parts.items():
        values: Counter[str] = Counter()
        for sleep in own:
            values.update(sleep.values)
        totals.put(day, values, own[0].place, part)


def without_overlaps(sleeps: Iterable[Sleep]) -> list[Sleep]:
    """Nobody sleeps twice at once: of two records of one sleep, the earlier in the list stays."""
    kept: dict[date, list[Sleep]] = defaultdict(list)
    for sleep in (sleep for sleep in sleeps if any(sleep.values.values())):
        near = (o for days in (-1, 0, 1) for o in kept[sleep.end.date() + timedelta(days=days)])
        if not any(_shared(sleep, other) for other in near):
            kept[sleep.end.date()].append(sleep)
    return [sleep for sleeps in kept.values() for sleep in sleeps]


def _shared(one: Sleep, other: Sleep) -> bool:
    shorter = min(one.end - one.start, other.end - other.start)
    return min(one.end, other.end) - max(one.start, other.start) > shorter / 2


def _looks_like_night(sleep: Sleep) -> bool:
    if sleep.start.date() < sleep.end.date() or sleep.start.time() < _NIGHT_STARTS_BY:
        return True
    return sleep.end - sleep.start >= _SHORTEST_DAYTIME_NIGHT and sleep.start.hour < 12
