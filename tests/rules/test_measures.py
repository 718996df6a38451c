import statistics

import numpy as np
import pandas as pd
import pytest

from tests.rules.diary import TEAM, TODAY, ago, diary
from twin_runtime.rules.load import load_measures
from twin_runtime.rules.normal import Normals


def normal(name, values):
    return Normals(TEAM, diary(**{name: values}), TODAY, 1, ago(-1)).of(name)


def load(days=1, **columns):
    return load_measures(TEAM, diary(**columns), ago(days - 1), days, ago(-1))


def test_a_z_score_is_against_the_previous_28_days_without_the_day_itself():
    nights = np.random.default_rng(0).normal(450, 40, 40).tolist()
    before = nights[-29:-1]
    expected = (nights[-1] - statistics.mean(before)) / statistics.stdev(before)
    assert normal("asleep_min", nights).z[0] == pytest.approx(expected)


def test_a_normal_needs_seven_days():
    assert np.isnan(normal("mood", [4] * 6 + [1]).z[0])
    assert normal("mood", [4] * 7 + [1]).z[0] < 0


def test_the_spread_has_a_floor():
    steady = normal("mood", [4] * 28 + [3])
    assert (steady.z[0], steady.band(2)) == (-2, (3, 5))


def test_a_match_day_is_compared_with_other_match_days():
    week = [6000, 12_000, 6000, 12_000, 6000, 20_000, 6000]
    history = diary(ago(1), steps=[steps + 100 * n for n in (0, 4, -4, 2, 0) for steps in week])
    assert np.abs(Normals(TEAM, history, ago(7), 7, TODAY).of("steps").z).max() < 1


def test_load_change_is_the_ratio_of_exponentially_weighted_means():
    loads = pd.Series(np.random.default_rng(0).uniform(0, 800, 200))
    expected = loads.ewm(span=7).mean() / loads.ewm(span=28).mean()
    found = load(days=30, training_load=loads.tolist()).load_change
    assert found == pytest.approx(expected[-30:].to_numpy(), rel=1e-3)


def test_load_change_waits_for_four_weeks():
    assert np.isnan(load(training_load=[300] * 27).load_change[0])
    assert load(training_load=[300] * 28).load_change[0] == pytest.approx(1)


def test_monotony_and_strain_follow_their_definitions():
    week = [300, 0, 500, 0, 400, 600, 100]
    found, monotony = load(training_load=week), statistics.mean(week) / statistics.stdev(week)
    assert found.week_load[0] == 1900
    assert (found.monotony[0], found.strain[0]) == pytest.approx((monotony, 1900 * monotony))


def test_monotony_is_undefined_when_every_day_is_the_same():
    assert np.isnan(load(training_load=[333.3] * 7).monotony[0])


def test_a_day_off_is_zero_but_a_scored_training_without_a_report_is_missing():
    found = load(6, training_load=[None, 300, None, None, 200, None], score=[0, 2, 0, 2, 0, 0])
    np.testing.assert_array_equal(found.daily, [np.nan, 300, 0, np.nan, 200, np.nan])
