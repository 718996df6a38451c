"""What really drives a simulated score. Any function of the lead-up to a training will do."""

from collections.abc import Callable
from dataclasses import dataclass
from math import hypot

import numpy as np

from simulators.physiology import COLUMN
from twin_runtime.domain.catalogue import CATALOGUE, TimeOfDay
from twin_runtime.domain.history import Floats

IS_NIGHT = np.array([metric.time_of_day is TimeOfDay.NIGHT for metric in CATALOGUE])


@dataclass(frozen=True, slots=True)
class LeadUp:
    """The three days and nights before a training, as they really were.

    Each value is a deviation from that athlete's normal for such a day, in the team's standard
    deviations. The shape is (..., athletes, 3 days, metrics), oldest day first.
    """

    deviations: Floats

    @classmethod
    def of(cls, days: Floats) -> "LeadUp":
        """From (4 days, ..., athletes, metrics), of which the last is the training's own."""
        return cls(np.moveaxis(np.where(IS_NIGHT, days[1:], days[:-1]), 0, -2))

    def weighted(self, metric: str, weights: tuple[float, float, float]) -> Floats:
        """(..., athletes): one metric's three days in one number, with a spread of about 1."""
        return np.asarray(self.deviations[..., COLUMN[metric]] @ weights / hypot(*weights))

    @property
    def sleep(self) -> Floats:
        return self.weighted("asleep_min", (0.25, 0.5, 1))

    @property
    def load(self) -> Floats:
        return self.weighted("training_load", (0.25, 0.5, 1))

    @property
    def fuel(self) -> Floats:
        return self.weighted("carbs_g", (0, 0.4, 1))


Cause = Callable[[LeadUp], Floats]
"""Gives (..., athletes), higher for a better training. The simulation centres and scales it."""


def sleep_load_fuel(lead_up: LeadUp) -> Floats:
    """More sleep, less load and more carbohydrate each help, in proportion."""
    return lead_up.sleep - 0.7 * lead_up.load + 0.6 * lead_up.fuel


def threshold(lead_up: LeadUp) -> Floats:
    """Only clearly short sleep matters: more than enough adds nothing."""
    return -(lead_up.sleep < -0.5).astype(np.float64)


def interaction(lead_up: LeadUp) -> Floats:
    """Sleep and fuel help only together: the scarcer one decides."""
    return np.minimum(lead_up.sleep, lead_up.fuel)


def opposite(lead_up: LeadUp) -> Floats:
    """Sleep helps everyone. Carbohydrate helps every other athlete and harms the rest."""
    sleep = lead_up.sleep
    return np.asarray(sleep + np.resize([1.0, -1.0], sleep.shape[-1]) * lead_up.fuel)


def two_contrarians(lead_up: LeadUp) -> Floats:
    """The default cause, but reversed for the first two athletes."""
    effect = sleep_load_fuel(lead_up)
    effect[..., :2] *= -1
    return effect


CAUSES: dict[str, Cause] = {
    cause.__name__.replace("_", "-"): cause
    for cause in (sleep_load_fuel, threshold, interaction, opposite, two_contrarians)
}
