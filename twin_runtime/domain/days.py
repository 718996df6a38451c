"""Merging: from every version, part and source to one value for each metric and day.

The result depends on the set of values alone, never on their order.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from math import fsum
from typing import NamedTuple
from zoneinfo import ZoneInfo

from twin_runtime.domain.catalogue import Aggregation, Metric, TimeOfDay
from twin_runtime.domain.readings import NAP, Value
from twin_runtime.domain.schedule import NOON
from twin_runtime.domain.team import Team


class Measure(NamedTuple):
    """A metric's value on one day."""

    value: float
    source: str
    provisional: bool = False
    """A running total last sent before the day ended: only a lower bound."""
    early: float | None = None
    """What was known before that day's training: the night without naps, or the check-in."""


@dataclass(frozen=True, slots=True)
class Day:
    """One athlete's day. `score` is the coach's own; derived scores are never kept."""

    measures: dict[str, Measure] = field(default_factory=dict)
    score: int | None = None


def latest_versions(values: Iterable[Value]) -> list[Value]:
    """Keep the newest version of each identity. A tie goes to the later arrival."""
    latest: dict[tuple[str, str, date | datetime, str], Value] = {}
    for value in values:
        identity = (value.source, value.metric, value.at or value.day, value.part)
        if identity not in latest or value.as_of >= latest[identity].as_of:
            latest[identity] = value
    return list(latest.values())


def merge_days(
    values: Iterable[Value], team: Team, zone: ZoneInfo
) -> dict[date, dict[str, Measure]]:
    """Merge one athlete's values, which hold one version of each identity."""
    grouped: dict[tuple[date, str], dict[str, list[Value]]] = defaultdict(dict)
    for value in values:
        if value.value is not None:
            grouped[value.day, value.metric].setdefault(value.source, []).append(value)
    rank = {source: place for place, source in enumerate(team.source_order)}
    days: dict[date, dict[str, Measure]] = defaultdict(dict)
    for (day, name), by_source in grouped.items():
        source = min(by_source, key=lambda source: (rank.get(source, len(rank)), source))
        metric = team.profile.by_name[name]
        counted = _counted(by_source[source])
        early = _before_training(counted, metric, team, zone)
        days[day][name] = Measure(
            _aggregate(counted, metric),
            source,
            any(value.provisional for value in counted),
            _aggregate(early, metric) if early else None,
        )
    return dict(days)


def _counted(values: list[Value]) -> list[Value]:
    """A day total supersedes its parts. Only naps that it cannot already include add to it."""
    for total in values:
        if total.at is None and not total.part:
            naps = (v for v in values if v.part == NAP and v.at is None)
            return [total, *(nap for nap in naps if nap.as_of >= total.as_of)]
    return values


def _before_training(
    values: list[Value], metric: Metric, team: Team, zone: ZoneInfo
) -> list[Value]:
    if metric.time_of_day not in (TimeOfDay.NIGHT, TimeOfDay.MORNING):
        return []
    day = values[0].day
    deadline = datetime.combine(day, team.schedule.check_in_deadline(day), zone)
    if metric.time_of_day is TimeOfDay.MORNING:
        return [value for value in values if (value.at or value.as_of) <= deadline]
    woken_by = min(deadline, datetime.combine(day, NOON, zone))
    return [v for v in values if v.part != NAP and (v.at is None or v.at <= woken_by)]


def _aggregate(values: Sequence[Value], metric: Metric) -> float:
    if len(values) > 1 and metric.aggregation is Aggregation.LAST:
        values = [max(values, key=lambda value: (value.at or value.as_of, value.part))]
    numbers = [value.value for value in values if value.value is not None]
    if metric.aggregation is Aggregation.MAX:
        return max(numbers)
    return fsum(numbers) / (len(numbers) if metric.aggregation is Aggregation.MEAN else 1)
