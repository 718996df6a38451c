"""The dials of a simulation."""

from dataclasses import dataclass

from simulators.causes import Cause, sleep_load_fuel
from twin_runtime.domain.errors import InputError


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
