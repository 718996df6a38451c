"""What twins do: forecast and advise. Live running, recovery and `twin forecast` all come here."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

import numpy as np

from twin_runtime.advice.limits import Limit
from twin_runtime.advice.planner import advise as plan
from twin_runtime.domain.forecaster import Prediction, forecast_levels
from twin_runtime.domain.history import Bools, Floats, History
from twin_runtime.domain.messages import Advice, Cell, Forecast
from twin_runtime.domain.team import Team
from twin_runtime.domain.windows import State, Window, WindowMaker
from twin_runtime.twin.model import TeamModel
from twin_runtime.twin.state import Twin, open_days


def refresh(
    team: Team, model: TeamModel, twins: Sequence[tuple[Twin, datetime]]
) -> list[tuple[Twin, list[Forecast]]]:
    """Move each twin to its local time, in one model call. Return the forecasts that changed."""
    maker = WindowMaker(team)
    digests, unseen = [], []
    for twin, now in twins:
        windows = maker.windows(twin.history, open_days(team, twin.history, now), now)
        digests.append(own := {window.day: window.digest() for window in windows})
        seen = twin.digests if twin.model is model else {}
        unseen += [window for window in windows if seen.get(window.day) != own[window.day]]
    made = {(one.athlete, one.day): one for one in forecast(model, unseen)}

    refreshed = []
    for (twin, _), own in zip(twins, digests, strict=True):
        said = {day: made.get((twin.history.athlete, day)) or twin.said[day] for day in own}
        news = [new for day, new in said.items() if not new.says_the_same_as(twin.said.get(day))]
        refreshed.append((Twin(twin.history, said, model, own), news))
    return refreshed


def forecast(model: TeamModel, windows: Sequence[Window]) -> list[Forecast]:
    predictions = model.forecaster.predict(windows) if windows else []
    return [_message(model, *pair) for pair in zip(windows, predictions, strict=True)]


def next_window(team: Team, history: History, now: datetime) -> Window:
    """The window of the next training after today, which is the one that advice is for."""
    return WindowMaker(team).window(history, team.schedule.next_after(now.date()), now)


def advise(
    team: Team,
    model: TeamModel,
    history: History,
    now: datetime,
    limits: Mapping[str, Limit] | None = None,
    red_flag_open: bool | None = None,
    out_of_time: Callable[[], bool] = lambda: False,
) -> Advice:
    """Advice at the local time `now`. By default, a recent report of pain or illness is open."""
    window = next_window(team, history, now)
    advice = plan(
        team,
        window,
        model.forecaster,
        model.evidence,
        now.date(),
        limits or {},
        red_flag_open,
        local_time=now.time(),
        out_of_time=out_of_time,
    )
    return advice.model_copy(update={"run": model.run})


def _message(model: TeamModel, window: Window, prediction: Prediction) -> Forecast:
    imputed = np.isnan(window.values) & ~np.isnan(prediction.filled)
    return Forecast(
        run=model.run,
        athlete=window.athlete,
        day=window.day,
        level=window.profile.level_name(int(forecast_levels(prediction.probabilities))),
        probabilities=tuple(prediction.probabilities.tolist()),
        model=model.forecaster.name,
        still_learning=model.forecaster.still_learning is not None,
        reasons=prediction.reasons,
        measured=int(np.count_nonzero(window.states == State.MEASURED)),
        imputed=_cells(window, imputed, prediction.filled),
        assumed=_cells(window, window.states == State.ASSUMED, window.values),
    )


def _cells(window: Window, chosen: Bools, values: Floats) -> tuple[Cell, ...]:
    names, dates = window.profile.names, window.dates
    rows, columns = np.nonzero(chosen)
    cells = zip(rows.tolist(), columns.tolist(), values[chosen].round(2).tolist(), strict=True)
    return tuple(Cell(names[column], dates[column][row], value) for row, column, value in cells)
