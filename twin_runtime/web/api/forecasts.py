"""Forecasts, and the training runs behind them."""

from twin_runtime.domain.messages import Forecast
from twin_runtime.store import runs
from twin_runtime.store.runs import Run
from twin_runtime.store.series import FORECASTS
from twin_runtime.web.endpoints import ATHLETE, TEAM, Call, Endpoints
from twin_runtime.web.problems import Problem

endpoints = Endpoints()


@endpoints("GET", ATHLETE + "/forecast", query={"day": "By default, the next training after today"})
async def latest_forecast(call: Call) -> Forecast:
    """The last forecast for a training. Once that has started or been scored, it is frozen."""
    key, day = call.athlete.key, call.day() or call.team.schedule.next_after(call.now.date())
    found = await call.runtime.database.read(FORECASTS.latest, [key], day, day)
    if day not in found[key]:
        raise Problem(404, f"there is no forecast for {day}")
    return found[key][day]


@endpoints("GET", TEAM + "/runs")
async def training_runs(call: Call) -> list[Run]:
    """The last 100 training runs, newest first."""
    return await call.runtime.database.read(runs.recent, call.team.id)
