from datetime import date, time

import pytest

from twin_runtime.domain.catalogue import SMARTFIT_METRICS
from twin_runtime.domain.errors import InputError
from twin_runtime.domain.profile import DEFAULT_PROFILE, parse_profile
from twin_runtime.domain.schedule import parse_schedule
from twin_runtime.domain.team import parse_cuts, parse_zone

MONDAY = date(2026, 5, 4)


def test_the_catalogue_has_smartfits_22_and_never_advises_less_food_or_sleep():
    assert len(SMARTFIT_METRICS) == 22
    for metric in DEFAULT_PROFILE.metrics:
        if metric.lever and metric.group in ("food", "sleep"):
            assert metric.lever.direction == "up"


def test_a_time_covers_the_days_since_the_last_time():
    schedule = parse_schedule("Tue, thursday@18:00,sat@9,sun")
    assert schedule.weekly == {1: time(18), 3: time(18), 5: time(9), 6: None}
    assert parse_schedule(schedule.describe()) == schedule


def test_dates_can_be_added_and_cancelled():
    schedule = parse_schedule("tue,thu@18:00").cancelling(date(2026, 5, 5))
    assert schedule.next_after(MONDAY) == date(2026, 5, 7)
    assert schedule.adding(date(2026, 5, 6), time(10)).next_after(MONDAY) == date(2026, 5, 6)


def test_a_profile_borrows_default_metrics_and_adds_its_own():
    profile = parse_profile(
        """
        include = ["sleep", "mood"]
        levels = ["low", "high"]
        window_days = 5
        [metrics.water_ml]
        group = "drink"
        low = 0
        high = 8000
        aggregation = "sum"
        lever = { direction = "up", step = 250, at_most = 3000 }
        """
    )
    assert [metric.name for metric in profile.metrics][-3:] == ["awakenings", "mood", "water_ml"]
    assert profile.by_name["water_ml"].is_running_total
    assert [profile.level_of(score) for score in ("High ", 1, "2", 2.0)] == [2, 1, 2, 2]


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (parse_schedule, "tu", "not a weekday"),
        (parse_schedule, "tue@25:00", "not a time"),
        (parse_schedule, " ", "at least one"),
        (parse_cuts, "7,4", "rising"),
        (parse_cuts, "low,nan", "rising"),
        (parse_zone, "../etc/passwd", "not a time zone"),
        (parse_zone, "Europe", "not a time zone"),
        (parse_profile, "include = [", "TOML"),
        (parse_profile, 'include = ["slep"]', "slep"),
        (parse_profile, "[metrics.carbs_g]\ngroup = 'food'", "default metric"),
        (parse_profile, "[metrics.x]\ngroup = 'g'\nlow = 2\nhigh = 1", "metrics.x: low must"),
        (DEFAULT_PROFILE.level_of, True, "poor, medium, good"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(parse, text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text)
