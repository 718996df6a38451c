"""Athletes who follow advice, sometimes. Their true cause then decides the score."""

from collections.abc import Iterable
from datetime import date
from random import Random

from simulators.recording import SimulatedDay
from simulators.squad import Squad
from twin_runtime.domain.catalogue import TimeOfDay
from twin_runtime.domain.messages import Advice, Change


class ClosedLoop:
    """Before each training, an athlete either does as the first plan says or ignores it."""

    def __init__(self, squad: Squad, follow_chance: float) -> None:
        self.squad, self.follow_chance = squad, follow_chance
        self._intended: dict[str, tuple[Change, ...]] = {}

    def follows(self, athlete: str, training: date) -> bool:
        draw = Random(f"{self.squad.settings.seed} {athlete} follows {training}").random()
        return draw < self.follow_chance

    def step(self, this_morning: Iterable[Advice] = ()) -> SimulatedDay:
        """Live today. New advice replaces the old, except for the night that has just ended."""
        today, metrics = self.squad.today, self.squad.team.profile.by_name
        for advice in this_morning:
            slept = (
                change
                for change in self._intended.get(advice.athlete, ())
                if change.day == today and metrics[change.metric].time_of_day is TimeOfDay.NIGHT
            )
            follows = advice.plans and self.follows(advice.athlete, advice.day)
            self._intended[advice.athlete] = (*slept, *(advice.plans[0].changes if follows else ()))
        return self.squad.step(
            {
                (athlete, change.metric): change.to
                for athlete, changes in self._intended.items()
                for change in changes
                if change.day == today
            }
        )
