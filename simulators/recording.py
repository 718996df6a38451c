"""What gets recorded of a day: logs are forgotten, and watches are left off or not synced."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from math import isnan

import numpy as np
from numpy.random import Generator

from twin_runtime.domain.catalogue import CATALOGUE, TimeOfDay
from twin_runtime.domain.days import Day, Measure
from twin_runtime.domain.history import Floats, History, Ints

# The metrics of one log go missing together.
LOGS = {
    "watch": ("energy", "activity", "heart"),
    "night": ("sleep",),
    "food": ("food",),
    "check-in": ("check-in",),
    "session": ("load",),
}
BY_NOON = 0.35
"""How much of a day's running totals a watch has counted at noon."""

_LOG_OF = np.array(
    [next(i for i, groups in enumerate(LOGS.values()) if m.group in groups) for m in CATALOGUE]
)
_WATCH_TOTALS = np.array([m.is_running_total and m.group in LOGS["watch"] for m in CATALOGUE])
_EARLY = np.array([m.time_of_day in (TimeOfDay.NIGHT, TimeOfDay.MORNING) for m in CATALOGUE])
_LOST_AFTER_NOON = 0.2


@dataclass(frozen=True, slots=True, eq=False)
class SimulatedDay:
    """One day of a squad. Arrays have a row per athlete, and the default profile's columns."""

    day: date
    athletes: tuple[str, ...]
    truth: Floats
    """What really happened."""
    values: Floats
    """What was recorded in full, else NaN."""
    floors: Floats
    """The totals of a watch that synced at noon and never again, else NaN."""
    hidden: Floats
    """(athletes,): the hidden score."""
    scores: Ints
    """(athletes,): the coach's level, or 0 on a rest day."""


class Recorder:
    """Loses a share of the logs, and more of some athletes' than of others'."""

    def __init__(self, rng: Generator, athletes: int, missing: float) -> None:
        self._rng = rng
        carelessness = rng.uniform(-0.7, 0.7, (athletes, len(LOGS)))
        self._chance = missing + min(missing, 1 - missing) * carelessness

    def record(self, truth: Floats) -> tuple[Floats, Floats]:
        """A day's recorded values and its provisional totals."""
        draw = self._rng.random(self._chance.shape)
        lost = (draw < self._chance)[:, _LOG_OF]
        cut_short = (draw < _LOST_AFTER_NOON * self._chance)[:, _LOG_OF] & _WATCH_TOTALS
        return np.where(lost, np.nan, truth), np.where(cut_short, (BY_NOON * truth).round(), np.nan)


def histories_of(athletes: Sequence[str], days: Sequence[SimulatedDay]) -> list[History]:
    """The histories that the days' readings would merge into, without making those readings."""
    shape = (len(days), len(athletes), len(CATALOGUE))
    ordinals = np.array([day.day.toordinal() for day in days], dtype=np.int64)
    values = np.array([day.values for day in days]).reshape(shape)
    floors = np.array([day.floors for day in days]).reshape(shape)
    scores = np.array([day.scores for day in days], dtype=np.int64).reshape(shape[:2])
    early = np.where(_EARLY, values, np.nan)
    has_data = (scores > 0) | ~np.isnan(np.fmax(values, floors)).all(axis=2)
    return [
        History(
            athlete,
            ordinals[kept],
            values[kept, i],
            floors[kept, i],
            early[kept, i],
            scores[kept, i],
        )
        for i, (athlete, kept) in enumerate(zip(athletes, has_data.T, strict=True))
    ]


def days_of(
    athletes: Sequence[str], days: Sequence[SimulatedDay]
) -> Iterator[tuple[str, dict[date, Day]]]:
    """Each athlete's merged days, as a table of them is written."""
    for row, athlete in enumerate(athletes):
        yield athlete, {day.day: _merged(day, row) for day in days}


def _merged(day: SimulatedDay, row: int) -> Day:
    measures = {
        metric.name: Measure(value, "simulator", provisional)
        for array, provisional in ((day.values, False), (day.floors, True))
        for metric, value in zip(CATALOGUE, array[row].tolist(), strict=True)
        if not isnan(value)
    }
    return Day(measures, int(day.scores[row]) or None)
