"""Whether the forecasts that were really made beat "same as usual"."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal

import numpy as np
from sqlalchemy import Connection

from twin_runtime.domain.forecaster import forecast_levels
from twin_runtime.domain.history import History
from twin_runtime.domain.team import Athlete, Team
from twin_runtime.domain.windows import WindowMaker
from twin_runtime.learning.evaluation import Evaluation
from twin_runtime.learning.figures import _skill_interval as skill_interval
from twin_runtime.learning.figures import confusion
from twin_runtime.learning.scoring import skill
from twin_runtime.learning.usual import usual_probabilities
from twin_runtime.service.coaching.outlook import frozen_beside_scores
from twin_runtime.store.series import FORECASTS

WEEKS_JUDGED = 26
FEWEST_WEEKS = 6
FEWEST_SCORES = 60


@dataclass(frozen=True)
class LiveSkill:
    scores: int
    weeks: int
    first_day: date
    skill: float
    interval: tuple[float, float] | None
    """95%. None while there is too little to say."""
    right: float
    usual_right: float
    confusion: list[list[int]]
    """Rows are scores and columns are forecasts."""

    @property
    def verdict(self) -> Literal["early", "better", "same", "worse"]:
        if self.interval is None:
            return "early"
        low, high = self.interval
        return "better" if low > 0 else "worse" if high < 0 else "same"


def live_skill(
    db: Connection, team: Team, histories: Mapping[Athlete, History], now: datetime
) -> LiveSkill | None:
    """Judge the frozen forecasts of trained models. None if no score has met one yet."""
    keys, maker = [athlete.key for athlete in histories], WindowMaker(team)
    said = FORECASTS.latest(db, keys, now.date() - timedelta(weeks=WEEKS_JUDGED))
    rows = sorted(
        (forecast.day.toordinal(), athlete.id, level, forecast.probabilities, usual)
        for athlete, history in histories.items()
        for forecast, level in frozen_beside_scores(
            team, history, said[athlete.key], now.astimezone(athlete.zone(team))
        )
        if level and not forecast.still_learning
        for usual in [usual_probabilities(maker.window(history, forecast.day)).tolist()]
    )
    if not rows:
        return None
    days, athletes, levels, model, usual = map(np.array, zip(*rows, strict=True))
    weeks = len(np.unique((days - days[0]) // 7))
    judged = Evaluation(team, 0, athletes.tolist(), days, levels, model, usual, usual, [])
    enough = weeks >= FEWEST_WEEKS and len(rows) >= FEWEST_SCORES
    return LiveSkill(
        len(rows),
        weeks,
        date.fromordinal(days[0]),
        skill(model, usual, levels),
        skill_interval(judged) if enough else None,
        float(np.mean(forecast_levels(model) == levels)),
        float(np.mean(forecast_levels(usual) == levels)),
        confusion(forecast_levels(model), levels, len(team.profile.levels)).tolist(),
    )
