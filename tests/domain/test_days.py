from datetime import date, datetime, time
from zoneinfo import ZoneInfo

from hypothesis import given
from hypothesis import strategies as st

from twin_runtime.domain.days import latest_versions, merge_days
from twin_runtime.domain.readings import NAP, Value
from twin_runtime.domain.schedule import parse_schedule
from twin_runtime.domain.team import Team

OSLO = ZoneInfo("Europe/Oslo")
DAY = date(2026, 5, 4)
TEAM = Team(id="t", zone=OSLO, schedule=parse_schedule("daily@18:00"))


def hour(number):
    return datetime.combine(DAY, time(number), OSLO)


def value(metric, number, at=None, source="watch", part="", as_of=23):
    return Value(source, metric, DAY, at and hour(at), part, number, hour(as_of), False)


def merged(*values, team=TEAM):
    [measure] = merge_days(latest_versions(values), team, OSLO)[DAY].values()
    return measure


def test_parts_are_summed_averaged_or_the_last_is_taken():
    def of(metric, first, second):
        return merged(value(metric, second, at=15), value(metric, first, at=8)).value

    assert of("carbs_g", 70, 30) == 100
    assert of("mood", 2, 5) == 3.5
    assert of("readiness", 8, 3) == 3
    assert of("pain", 1, 0) == 1


def test_a_part_name_separates_simultaneous_entries():
    rice, milk = (value("carbs_g", 40, at=12, part=part) for part in ("rice", "milk"))
    assert merged(rice, milk, rice).value == 80


def test_a_day_total_supersedes_its_parts_until_it_is_withdrawn():
    meal, total = value("carbs_g", 70, at=12), value("carbs_g", 300, as_of=21)
    assert merged(meal, total).value == 300
    assert merged(meal, value("carbs_g", None, as_of=22), total).value == 70


def test_the_later_as_of_wins_and_a_tie_goes_to_the_later_arrival():
    assert merged(value("steps", 2, as_of=20), value("steps", 1, as_of=10)).value == 2
    assert merged(value("steps", 2), value("steps", 1)).value == 1


def test_sources_are_ranked_and_never_added():
    values = [value("steps", n, source=name) for n, name in enumerate(("apple", "fitbit", "polar"))]
    assert merged(*values).source == "apple"
    ranked = TEAM.model_copy(update={"source_order": ("garmin", "polar")})
    assert merged(*values, team=ranked)[:2] == (2, "polar")


def test_a_nap_adds_to_the_day_but_not_to_the_night():
    for night, nap in [
        (value("asleep_min", 400), value("asleep_min", 45, part=NAP)),
        (value("asleep_min", 400, at=7), value("asleep_min", 45, at=15)),
    ]:
        measure = merged(night, nap)
        assert (measure.value, measure.early) == (445, 400)


def test_a_newer_total_is_not_topped_up_by_an_older_nap():
    nap = value("asleep_min", 45, part=NAP, as_of=16)
    assert merged(nap, value("asleep_min", 445, as_of=22)).value == 445


def test_only_a_check_in_before_training_is_early():
    assert merged(value("fatigue", 4, at=7), value("fatigue", 1, at=20))[::3] == (1, 4)
    assert merged(value("fatigue", 4, as_of=20)).early is None


@given(st.lists(st.floats(0, 100), min_size=1, max_size=23), st.randoms())
def test_the_order_of_arrival_never_shows(amounts, random):
    values = [value("carbs_g", amount, at=at) for at, amount in enumerate(amounts, start=1)]
    assert merged(*random.sample(values * 2, 2 * len(values))) == merged(*values)
