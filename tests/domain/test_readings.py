from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from twin_runtime.domain.profile import DEFAULT_PROFILE
from twin_runtime.domain.readings import Reading, Score, admit, score_fault

OSLO = ZoneInfo("Europe/Oslo")
DAY = date(2026, 5, 4)
NOW = datetime(2026, 5, 10, 12, tzinfo=UTC)


def admitted(**fields):
    reading = Reading(**{"source": "watch", "values": {"steps": 10}, **fields})
    return admit(reading, DEFAULT_PROFILE, OSLO, NOW)


def test_a_part_belongs_to_the_athletes_local_date():
    [value], _ = admitted(at=datetime(2026, 5, 3, 22, 30, tzinfo=UTC))
    assert value.day == DAY


@pytest.mark.parametrize(
    ("metric", "as_of", "provisional"),
    [
        ("steps", datetime(2026, 5, 4, 23, 59, tzinfo=OSLO), True),
        ("steps", datetime(2026, 5, 5, 0, 0, tzinfo=OSLO), False),
        ("asleep_min", datetime(2026, 5, 4, 7, tzinfo=OSLO), False),
        ("training_load", datetime(2026, 5, 4, 20, tzinfo=OSLO), False),
    ],
)
def test_only_a_running_total_sent_before_midnight_is_provisional(metric, as_of, provisional):
    [value], _ = admitted(day=DAY, values={metric: 400}, as_of=as_of)
    assert value.provisional is provisional


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "either `day` or `at`"),
        ({"day": DAY, "at": NOW}, "either `day` or `at`"),
        ({"at": NOW.replace(tzinfo=None)}, "offset"),
        ({"at": datetime.max.replace(tzinfo=UTC)}, "future"),
        ({"at": datetime.min.replace(tzinfo=OSLO)}, "before 2000"),
        ({"day": date(2026, 5, 12)}, "future"),
        ({"day": date(1970, 1, 1)}, "before 2000"),
        ({"day": DAY, "as_of": NOW + timedelta(minutes=6)}, "five minutes"),
        ({"day": DAY, "as_of": datetime.min.replace(tzinfo=OSLO)}, "before 2000"),
        ({"day": DAY, "source": ""}, "`source`"),
        ({"day": DAY, "part": "a\0"}, "`part`"),
        ({"day": DAY, "values": {"pain": 0.5}}, "0 or 1"),
        ({"day": DAY, "values": {"steps": float("inf")}}, "finite"),
    ],
)
def test_a_faulty_reading_is_rejected_with_its_cause(fields, cause):
    values, [rejection] = admitted(**fields)
    assert values == []
    assert cause in rejection.reason


def test_a_rejection_names_an_unknown_metric_in_a_form_that_can_be_stored():
    _, [rejection] = admitted(day=DAY, values={"st\0eps" + "x" * 100: 1})
    assert rejection.metric == "st?eps" + "x" * 58


def test_a_training_that_is_still_ahead_cannot_be_scored():
    assert score_fault(Score(NOW.date(), 2), OSLO, NOW) is None
    assert "future" in score_fault(Score(NOW.date() + timedelta(days=1), 2), OSLO, NOW)
