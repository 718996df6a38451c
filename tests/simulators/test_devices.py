from collections import Counter
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from simulators.devices import reports
from simulators.gateways import Network, deliveries
from simulators.squad import Settings, Squad
from twin_runtime.domain.days import Day, latest_versions, merge_days
from twin_runtime.domain.history import History
from twin_runtime.domain.readings import Score, admit
from twin_runtime.domain.schedule import parse_schedule
from twin_runtime.domain.team import Team

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def merged(team, athlete, sent):
    values, scores = [], {}
    for _, who, item in sent:
        if who == athlete and isinstance(item, Score):
            scores[item.day] = item.level
        elif who == athlete:
            admitted, rejections = admit(item, team.profile, team.zone, NOW)
            assert not rejections
            values += admitted
    days = merge_days(latest_versions(values), team, team.zone)
    return History.of(
        team, athlete, {day: Day(days.get(day, {}), scores.get(day)) for day in {*days, *scores}}
    )


@pytest.mark.parametrize("training", ["tue,thu,sat@18:00", "daily", "sun@06:00,wed@22:30"])
def test_readings_from_a_bad_network_merge_into_the_quick_histories(training):
    team = Team(id="t", zone=ZoneInfo("Europe/Oslo"), schedule=parse_schedule(training))
    squad = Squad(Settings(athletes=3, missing=0.4), team, date(2025, 3, 15)).run(30)
    sent = [delivery.report for delivery in deliveries(reports(squad), Network())]
    for quick in squad.histories():
        slow = merged(team, quick.athlete, sent)
        for array in ("days", "values", "floors", "early", "scores"):
            np.testing.assert_array_equal(getattr(slow, array), getattr(quick, array), array)


def test_gateways_deliver_everything_but_late_twice_and_out_of_order():
    made = reports(Squad(Settings(athletes=3)).run(14))
    arrived = deliveries(made, Network())
    copies = Counter(id(delivery.report) for delivery in arrived)
    assert len(copies) == len(made)
    assert set(copies.values()) == {1, 2}
    stamps = [delivery.report.as_of for delivery in arrived]
    assert stamps != sorted(stamps)
    assert all(delivery.arrives >= delivery.report.as_of for delivery in arrived)
