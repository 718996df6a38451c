from dataclasses import replace

import numpy as np
import pytest

from tests.advice.stand_ins import Linear, window_on
from twin_runtime.advice.paper import PaperMethod

WINDOW = window_on()
MOOD, STEPS = (WINDOW.profile.column[name] for name in ("mood", "steps"))


def stored(athlete, mood, steps=0):
    """The window, but with its first day's mood and steps raised."""
    values = WINDOW.values.copy()
    values[0, [MOOD, STEPS]] += mood, steps
    return replace(WINDOW, athlete=athlete, values=values)


def advice_from(windows, levels, start=0):
    model = Linear(WINDOW.values, {"mood": 1}, start)
    return PaperMethod(model, windows, np.array(levels)).advise(WINDOW)


def differences(plan):
    return {change.metric: change.to - change.from_ for change in plan.changes}


def test_bisection_stops_at_the_boundary_on_the_way_to_the_nearest_better_window():
    windows = [stored("b", 0), stored("b", 4, 1000), stored("b", 8, -3000)]
    [plan] = advice_from(windows, [2, 3, 3]).plans
    assert differences(plan) == pytest.approx({"mood": 2, "steps": 500})
    assert plan.reached
    assert plan.probabilities[2] == pytest.approx(0.5)


def test_the_athletes_own_windows_count_as_nearer():
    windows = [stored("b", 4, 1000), stored(WINDOW.athlete, 4, -1100), stored("b", 0)]
    assert differences(advice_from(windows, [3, 3, 2]).plans[0])["steps"] == pytest.approx(-550)


def test_each_better_level_gets_a_plan():
    plans = advice_from([stored("b", 3), stored("b", 9)], [2, 3], start=-3).plans
    assert [differences(plan)["mood"] for plan in plans] == pytest.approx([1, 5])


def test_a_better_score_that_the_model_would_not_forecast_is_no_end_to_bisect_towards():
    advice = advice_from([stored("b", 1), stored("b", 0)], [3, 2])
    assert not advice.plans
    assert "No nearby window" in advice.reason
    assert "No window" in advice_from([], []).reason
