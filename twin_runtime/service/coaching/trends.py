"""One athlete's weeks against their own normal. Athletes see these too, so they hold no score."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from twin_runtime.domain.catalogue import RED_FLAGS, Metric
from twin_runtime.domain.history import Floats, History
from twin_runtime.domain.team import Team
from twin_runtime.rules.load import Load, load_measures
from twin_runtime.rules.model import LOAD
from twin_runtime.rules.normal import Normal, Normals

_FIRST = ("asleep_min", "readiness", "resting_hr_bpm", "fatigue", "soreness", "mood")


@dataclass(frozen=True)
class Trend:
    metric: Metric
    normal: Normal
    latest_day: date | None
    latest: float
    usual: float
    z: float


@dataclass(frozen=True)
class Trends:
    first: date
    metrics: list[Trend]
    """Those with any data, the most telling first."""
    load: Load | None
    unreported: list[date]
    """Trainings that they attended, but gave no effort for."""

    @staticmethod
    def latest(values: Floats) -> float:
        """Today's figure or, while today has none, yesterday's."""
        return float(values[-2] if np.isnan(values[-1]) else values[-1])


def trends(team: Team, history: History, today: date, length: int) -> Trends:
    first = today - timedelta(days=length - 1)
    normals = Normals(team, history, first, length, today)
    found = []
    for metric in team.profile.metrics:
        normal = normals.of(metric.name)
        has_data = not np.isnan(np.fmax(normal.values, normal.floors)).all()
        if has_data and metric.name not in (*RED_FLAGS, LOAD):
            known = np.flatnonzero(~np.isnan(normal.values))
            row = int(known[-1]) if len(known) else -1
            day = first + timedelta(days=row) if len(known) else None
            figures = (normal.values[row], normal.centre[row], normal.z[row])
            found.append(Trend(metric, normal, day, *map(float, figures)))
    found.sort(key=lambda one: (*_FIRST, one.metric.name).index(one.metric.name))

    load = load_measures(team, history, first, length, today)
    unknown = (first + timedelta(days=row) for row in np.flatnonzero(np.isnan(load.daily)).tolist())
    unreported = [day for day in unknown if not team.score_from and history.score_on(day)]
    return Trends(first, found, load if np.any(load.daily > 0) else None, unreported)
