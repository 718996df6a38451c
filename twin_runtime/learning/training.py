"""The door to learning: live twins, `twin evaluate` and `twin forecast` all train through it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from twin_runtime.domain.forecaster import Forecaster
from twin_runtime.domain.history import History
from twin_runtime.domain.team import Team
from twin_runtime.learning.usual import Untrained


@dataclass(frozen=True, slots=True)
class Training:
    """The outcome of one run."""

    forecaster: Forecaster
    kept_previous: bool
    scores: int
    skill: float | None
    choices: dict[str, Any]


def untrained(team: Team) -> Forecaster:
    return Untrained("The team's model has not been trained yet.")


def train(
    team: Team,
    histories: Sequence[History],
    today: date,
    previous: Forecaster | None = None,
    seed: int = 0,
) -> Training:
    scores = sum(len(h.before(today + timedelta(days=1)).scored_days()) for h in histories)
    return Training(untrained(team), False, scores, None, {})


def catch_up(
    forecaster: Forecaster, team: Team, histories: Sequence[History], today: date
) -> tuple[Forecaster, bool]:
    return forecaster, False
