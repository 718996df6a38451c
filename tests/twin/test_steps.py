from datetime import datetime, time, timedelta

import numpy as np

from tests.learning.teams import day, histories_of, team_of
from twin_runtime.domain.days import Day, Measure
from twin_runtime.learning.training import train
from twin_runtime.twin.model import TeamModel
from twin_runtime.twin.state import Twin
from twin_runtime.twin.steps import refresh


def test_a_twin_that_has_lived_through_changes_forecasts_as_a_new_one_would():
    team, rng = team_of("history"), np.random.default_rng(0)
    histories = histories_of(team, days=30)
    models = [TeamModel(train(team, histories[:n], day(30)).forecaster, run=n) for n in (3, 5)]
    twin, now, kept = Twin(histories[0]), datetime.combine(day(30), time(6)), 0
    for step in range(120):
        now += timedelta(minutes=int(rng.integers(60)))
        name, amount = str(rng.choice(["steps", "asleep_min"])), float(rng.integers(300, 600))
        changed = Day({name: Measure(amount, "watch", early=amount)}, rng.choice([None, None, 1]))
        when = now.date() - timedelta(days=int(rng.choice([0, 0, 0, 1, 9])))
        model, before = models[step // 20 % 2], twin.said
        twin = twin.with_days(team, {when: changed} if rng.random() < 0.6 else {})
        [(twin, news)] = refresh(team, model, [(twin, now)])
        [(anew, _)] = refresh(team, model, [(Twin(twin.history), now)])
        for open_day, forecast in anew.said.items():
            assert np.allclose(twin.said[open_day].probabilities, forecast.probabilities, atol=1e-9)
            assert twin.said[open_day].assumed == forecast.assumed
            assert twin.said[open_day].run == model.run
        assert twin.said.keys() == anew.said.keys()
        assert news == [new for key, new in twin.said.items() if new != before.get(key)]
        kept += sum(new is before.get(key) for key, new in twin.said.items())
    assert kept > 20
