"""Windows: all that a forecast for one day may see. No other code decides that."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from twin_runtime.domain.catalogue import TimeOfDay
from twin_runtime.domain.history import Bools, Floats, History, Ints
from twin_runtime.domain.profile import Profile
from twin_runtime.domain.schedule import NOON
from twin_runtime.domain.team import Team

USUAL_DAYS = 28
_LIKE_DAYS_NEEDED = 3


class State(IntEnum):
    """Where a cell of a window comes from."""

    MISSING = 0
    MEASURED = 1
    PROVISIONAL = 2
    """The day is over, but only a lower bound was sent. The value is NaN."""
    ASSUMED = 3
    """The day or night is not over, so it takes the athlete's usual value."""


@dataclass(frozen=True, slots=True, eq=False)
class Window:
    """The input for a score on `day`. Arrays are (window days, metrics), oldest day first.

    The last row is the day before `day`, but for night metrics the night that ends on `day`.
    """

    athlete: str
    day: date
    profile: Profile
    values: Floats
    """Measured or assumed values, else NaN."""
    states: NDArray[np.int8]
    floors: Floats
    """What is already measured of an assumed or provisional cell, else NaN."""
    check_in: Floats
    """(metrics,): the check-in made on `day` before training, where a coach gives the scores."""
    past: History
    """Every day before `day`, with its scores."""

    def date_of(self, row: int, column: int) -> date:
        """The date of a cell. A night has the date on which it ends."""
        is_night = self.profile.metrics[column].time_of_day is TimeOfDay.NIGHT
        return self.day - timedelta(days=len(self.values) - row - is_night)


class WindowMaker:
    """Cuts a team's windows."""

    def __init__(self, team: Team) -> None:
        metrics = team.profile.metrics
        self.team = team
        self._night = np.array([m.time_of_day is TimeOfDay.NIGHT for m in metrics])
        self._morning = np.array([m.time_of_day is TimeOfDay.MORNING for m in metrics])
        self._accumulates = np.array([m.accumulates for m in metrics])
        self._follows_training = np.array([m.follows_training for m in metrics])
        # A score derived from sleep would be read off the last night.
        derived = team.score_from and team.profile.by_name[team.score_from.metric]
        self._sees_last_night = not derived or derived.time_of_day is not TimeOfDay.NIGHT

    def window(self, history: History, day: date, now: datetime | None = None) -> Window:
        """The window for `day` at the athlete's local time `now`; by default, once it is over."""
        length = self.team.profile.window_days
        first = day - timedelta(days=length)
        values = history.span(history.values, first, length + 1)
        floors = history.span(history.floors, first, length + 1)
        early = history.span(history.early, day, 1)[0]
        values[-1] = early if self._sees_last_night else np.nan

        states = np.where(np.isnan(floors), State.MISSING, State.PROVISIONAL).astype(np.int8)
        states[~np.isnan(values)] = State.MEASURED
        if now is not None:
            for row in range(max(0, (now.date() - first).days), length + 1):
                when = first + timedelta(days=row)
                self._assume(history, when, now, values[row], floors[row], states[row])
        if not self._sees_last_night:
            values[-1], states[-1] = np.nan, State.MISSING

        return Window(
            history.athlete,
            day,
            self.team.profile,
            np.where(self._night, values[1:], values[:-1]),
            np.where(self._night, states[1:], states[:-1]),
            np.where(self._night, floors[1:], floors[:-1]),
            np.where(self._morning & (self.team.score_from is None), early, np.nan),
            history.before(day),
        )

    def scored(self, histories: Iterable[History]) -> tuple[list[Window], Ints]:
        """The window and the level of every score, ordered by day and then by athlete."""
        pairs = [
            (self.window(history, day), history.score_on(day))
            for history in histories
            for day in history.scored_days()
        ]
        pairs.sort(key=lambda pair: (pair[0].day, pair[0].athlete))
        return [pair[0] for pair in pairs], np.array([pair[1] for pair in pairs], dtype=np.int64)

    def usual(self, history: History, day: date, today: date) -> Floats:
        """(metrics,): the athlete's usual values for `day`, from the 28 days before `today`.

        This is the median, of the same weekday where training shapes the metric.
        """
        first = today - timedelta(days=USUAL_DAYS)
        recent = history.span(history.values, first, USUAL_DAYS)
        like = recent[(day - first).days % 7 :: 7]
        enough = np.count_nonzero(~np.isnan(like), axis=0) >= _LIKE_DAYS_NEEDED
        return np.where(self._follows_training & enough, _median(like), _median(recent))

    def _assume(
        self,
        history: History,
        day: date,
        now: datetime,
        values: Floats,
        floors: Floats,
        states: NDArray[np.int8],
    ) -> None:
        """Fill, in place, the row of a day that is not over."""
        unfinished: Bools = self._accumulates | np.isnan(values)
        if day == now.date() and now.time() >= NOON:
            unfinished &= ~self._night
        usual = self.usual(history, day, now.date())
        floors[unfinished] = np.fmax(floors, values)[unfinished]
        values[unfinished] = np.where(np.isnan(usual), np.nan, np.fmax(usual, floors))[unfinished]
        states[unfinished & ~np.isnan(floors)] = State.PROVISIONAL
        states[unfinished & ~np.isnan(values)] = State.ASSUMED


def _median(rows: Floats) -> Floats:
    """Column medians that skip NaN: `np.nanmedian` is 30 times slower at this size, and warns."""
    ordered = np.sort(rows, axis=0)
    count = np.count_nonzero(~np.isnan(rows), axis=0)
    columns = np.arange(rows.shape[1])
    middle: Floats = ordered[np.maximum(count - 1, 0) // 2, columns] + ordered[count // 2, columns]
    return middle / 2
