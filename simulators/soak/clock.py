"""Simulated time, as a function of the system's: every process agrees on it, across restarts."""

import time
from datetime import datetime, timedelta

from pydantic import AwareDatetime, BaseModel, PositiveFloat


class FastClock(BaseModel, frozen=True):
    """Runs from `first` to `last` in `seconds`, and then on at the ordinary pace."""

    first: AwareDatetime
    last: AwareDatetime
    seconds: PositiveFloat
    began: float = 0
    """The system's time at `first`."""

    def started(self) -> "FastClock":
        return self.model_copy(update={"began": time.time()})

    def elapsed(self) -> float:
        return time.time() - self.began

    def now(self) -> datetime:
        return self.at(self.elapsed())

    def at(self, second: float) -> datetime:
        if second >= self.seconds:
            return self.last + timedelta(seconds=second - self.seconds)
        return self.first + (self.last - self.first) * (second / self.seconds)

    def second_of(self, moment: datetime) -> float:
        """When a moment comes. What would come after `last` is brought forward to it."""
        return self.seconds * min((moment - self.first) / (self.last - self.first), 1)
