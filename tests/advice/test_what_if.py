from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from tests.advice.stand_ins import SUNDAY, WEIGHTS, Linear, window_on
from twin_runtime.advice.consistency import fits_in_a_day, with_knock_ons
from twin_runtime.advice.what_if import changes_between, what_if
from twin_runtime.domain.errors import InputError
from twin_runtime.domain.messages import Cell
from twin_runtime.domain.profile import DEFAULT_PROFILE

COLUMN = DEFAULT_PROFILE.column


def cell(metric, days, value):
    return Cell(metric=metric, day=SUNDAY + timedelta(days=days), value=value)


def moved(window, row, **deltas):
    changes = np.full((1, *window.values.shape), np.nan)
    for name, delta in deltas.items():
        changes[0, row, COLUMN[name]] = window.values[row, COLUMN[name]] + delta
    return with_knock_ons(window, changes)


def knock_ons(window, row, **deltas):
    changes = changes_between(window, window.values, moved(window, row, **deltas)[0])
    return {(c.metric, (c.day - SUNDAY).days): c.to - c.from_ for c in changes.values()}


def test_what_if_gives_the_models_answer_for_any_cell_in_either_direction():
    window = window_on()
    model = Linear(window.values, WEIGHTS)
    assert what_if(window, model, []) == pytest.approx([0.119, 0.762, 0.119], abs=0.001)
    assert what_if(window, model, [cell("asleep_min", 2, 240)])[0] > 0.5
    assert what_if(window, model, [cell("carbs_g", -1, 900)])[2] > 0.2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ([cell("naps", 0, 1)], "not a metric"),
        ([cell("carbs_g", 2, 300)], "from 2025-04-12 to 2025-04-14"),
        ([cell("asleep_min", -1, 400)], "from 2025-04-13 to 2025-04-15"),
        ([cell("asleep_min", 1, 2000)], "out of range"),
        ([cell("asleep_min", 1, float("nan"))], "out of range"),
        ([cell("steps", 1, 10), cell("steps", 1, 20)], "twice"),
    ],
)
def test_a_bad_change_is_refused_by_name(changes, message):
    window = window_on()
    with pytest.raises(InputError, match=message):
        what_if(window, Linear(window.values, WEIGHTS), changes)


def test_more_sleep_is_more_time_in_bed_and_less_sitting_on_the_day_of_waking():
    assert knock_ons(window_on(), 1, asleep_min=60) == {
        ("asleep_min", 1): 60,
        ("in_bed_min", 1): 60,
        ("sedentary_min", 1): -60,
        ("reported_sleep_h", 1): 1,
    }


def test_more_food_is_more_calories_unless_those_are_set_too():
    assert knock_ons(window_on(), 2, carbs_g=50, protein_g=10)["calories_in_kcal", 1] == 240
    assert knock_ons(window_on(), 2, carbs_g=50, calories_in_kcal=5)["calories_in_kcal", 1] == 5


def test_a_gap_stays_a_gap():
    window = window_on()
    window.values[2, COLUMN["calories_in_kcal"]] = np.nan
    assert np.isnan(moved(window, 2, carbs_g=50)[0, 2, COLUMN["calories_in_kcal"]])


def test_a_day_with_no_sitting_left_has_no_room_for_more_activity():
    window = window_on()
    full = replace(window, floors=window.values.copy())
    assert fits_in_a_day(window, moved(window, 2, light_min=120))
    assert not fits_in_a_day(full, moved(full, 2, light_min=120))
