"""A seeded team that lives one day at a time, and whose scores have a known cause.

    hidden score = personal level + cause + form + luck

The last three have a variance of 1 together. Form drifts over days and shows in the check-ins;
luck shows nowhere. Two fixed cuts turn the hidden score into poor, medium or good.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from math import hypot, sqrt
from statistics import NormalDist
from zoneinfo import ZoneInfo

import numpy as np

from simulators.causes import Cause, LeadUp, sleep_load_fuel
from simulators.physiology import COLUMN, Living, Traits
from simulators.recording import Recorder, SimulatedDay, histories_of
from twin_runtime.domain.catalogue import CATALOGUE, TimeOfDay
from twin_runtime.domain.errors import InputError
from twin_runtime.domain.history import Floats, History
from twin_runtime.domain.schedule import parse_schedule
from twin_runtime.domain.team import Team

SIMULATED_TEAM = Team(
    id="simulated", zone=ZoneInfo("UTC"), schedule=parse_schedule("tue,thu,sat@18:00")
)
FIRST_DAY = date(2025, 1, 6)

_SPLIT = (19 / 110, 90 / 110)  # the SmartFit study had 19 poor, 71 medium and 20 good scores
_FORM_MEMORY = 0.8
_PILOT_DAYS = 150
_NIGHT = np.array([metric.time_of_day is TimeOfDay.NIGHT for metric in CATALOGUE])
_LOAD = COLUMN["training_load"]


@dataclass(frozen=True, slots=True)
class Settings:
    """What kind of team to simulate."""

    athletes: int = 11
    seed: int = 0
    cause: Cause = sleep_load_fuel
    cause_share: float = 0.2
    """The cause's share of the hidden score's variance within an athlete."""
    form_share: float = 0.3
    """Form's share of what the cause leaves. At 0, check-ins say nothing more of the score."""
    level_spread: float = 0.6
    """The standard deviation of personal levels."""
    missing: float = 0.1
    """The share of logs forgotten, and of days and nights without the watch."""
    red_flag_rate: float = 0.002
    """The daily chance of pain, and of illness."""

    def __post_init__(self) -> None:
        if self.athletes < 1 or self.seed < 0:
            raise InputError("a simulation needs at least one athlete, and a seed of 0 or more")
        for name in ("cause_share", "form_share", "missing", "red_flag_rate"):
            if not 0 <= getattr(self, name) <= 1:
                raise InputError(f"{name} is a share, from 0 to 1")


@dataclass(frozen=True, slots=True)
class Spell:
    """Days on which an athlete is not themselves."""

    athlete: str
    first: date
    days: int
    shifts: Mapping[str, float]
    """By metric, in the athlete's own standard deviations. Above 0 sets pain or illness."""


class Squad:
    """The simulation. `today` is the next day to be lived, and `days` are those behind it."""

    def __init__(
        self,
        settings: Settings,
        team: Team = SIMULATED_TEAM,
        first_day: date = FIRST_DAY,
        spells: Iterable[Spell] = (),
    ) -> None:
        self.settings, self.team, self.today, self.spells = settings, team, first_day, list(spells)
        self.athletes = tuple(f"a{number + 1:02}" for number in range(settings.athletes))
        self.days: list[SimulatedDay] = []
        self._rng, recording = np.random.default_rng(settings.seed).spawn(2)
        self._recorder = Recorder(recording, settings.athletes, settings.missing)
        self._traits = Traits.draw(self._rng, settings.athletes)
        self._form = self._rng.standard_normal(settings.athletes)
        self._level = settings.level_spread * self._rng.permutation(_spaced(settings.athletes))
        hidden = NormalDist(0, hypot(1, settings.level_spread))
        self._cuts = np.array([hidden.inv_cdf(share) for share in _SPLIT])
        self._calibrate()

    def step(self, aims: Mapping[tuple[str, str], float] | None = None) -> SimulatedDay:
        """Live `today`. `aims` sets an (athlete, metric) to a value, as a followed plan does."""
        settings, training = self.settings, self.team.schedule.trains_on(self.today)
        drift, luck = self._rng.standard_normal((2, settings.athletes))
        self._form = _FORM_MEMORY * self._form + sqrt(1 - _FORM_MEMORY**2) * drift
        aimed = np.full((settings.athletes, len(COLUMN)), np.nan)
        for (athlete, metric), value in (aims or {}).items():
            aimed[self.athletes.index(athlete), COLUMN[metric]] = value
        load = (self.days[-1].truth if self.days else self._normal[False])[:, _LOAD]
        living = Living(self._traits, self._rng, self._form, self._shifts(training), aimed)
        truth = living.live(training, load, settings.red_flag_rate)

        self._recent = np.concatenate([self._recent[1:], [self._deviations(truth, training)]])
        unexplained = sqrt(settings.form_share) * self._form + sqrt(1 - settings.form_share) * luck
        hidden = self._level + self._effect(self._recent)
        hidden += sqrt(1 - settings.cause_share) * unexplained
        scores = (1 + np.searchsorted(self._cuts, hidden)) * training
        values, floors = self._recorder.record(truth)
        day = SimulatedDay(self.today, self.athletes, truth, values, floors, hidden, scores)
        self.days.append(day)
        self.today += timedelta(days=1)
        return day

    def run(self, days: int) -> "Squad":
        for _ in range(days):
            self.step()
        return self

    def run_until_scored(self, scores: int) -> "Squad":
        """Live until each athlete has this many more scores."""
        while scores > 0:
            scores -= bool(self.step().scores[0])
        return self

    def histories(self) -> list[History]:
        """What the runtime would hold once every device had synced."""
        return histories_of(self.athletes, self.days)

    def _effect(self, days: Floats) -> Floats:
        """The cause's part of the hidden score, from four days of deviations ending on its day."""
        raw = self.settings.cause(_lead_up(days))
        return (raw - self._cause_mean) * self._cause_scale

    def _deviations(self, truth: Floats, training: bool) -> Floats:
        return (truth - self._normal[training]) / self._team_spread

    def _shifts(self, training: bool) -> Floats:
        shifts = np.zeros((len(self.athletes), len(COLUMN)))
        for spell in self.spells:
            if 0 <= (self.today - spell.first).days < spell.days:
                for metric, size in spell.shifts.items():
                    shifts[self.athletes.index(spell.athlete), COLUMN[metric]] += size
        return shifts * self._spread[training]

    def _calibrate(self) -> None:
        """Learn each athlete's normal, and the cause's spread, from days that no one sees."""
        shape = (_PILOT_DAYS, len(self.athletes))
        still = np.zeros((*shape, len(COLUMN)))
        pilot = {}
        for training in (False, True):
            form = self._rng.standard_normal(shape)
            living = Living(self._traits, self._rng, form, still, still + np.nan)
            pilot[training] = living.live(training, self._rng.uniform(0, 600, shape), 0)
        self._normal = {kind: days.mean(axis=0) for kind, days in pilot.items()}
        self._spread = {kind: np.maximum(days.std(axis=0), 1e-9) for kind, days in pilot.items()}
        self._team_spread = np.sqrt(np.mean(np.square(list(self._spread.values())), axis=(0, 1)))

        dates = (self.today + timedelta(days=offset) for offset in range(_PILOT_DAYS))
        kinds = [self.team.schedule.trains_on(day) for day in dates]
        season = np.array([self._deviations(pilot[kind][i], kind) for i, kind in enumerate(kinds)])
        trainings = np.flatnonzero(kinds)
        raw = self.settings.cause(_lead_up(season[trainings + np.arange(-3, 1)[:, None]]))
        self._cause_mean = raw.mean(axis=0)
        spread = sqrt(raw.var(axis=0).mean())
        self._cause_scale = sqrt(self.settings.cause_share) / spread if spread else 0.0
        self._recent = season[-4:]


def _lead_up(days: Floats) -> LeadUp:
    """From (4 days, ..., athletes, metrics): the three days before, and the last three nights."""
    return LeadUp(np.moveaxis(np.where(_NIGHT, days[1:], days[:-1]), 0, -2))


def _spaced(count: int) -> Floats:
    """Evenly spaced quantiles of the normal distribution, so that a small team keeps the split."""
    return np.array([NormalDist().inv_cdf((rank + 0.5) / count) for rank in range(count)])
