from dataclasses import replace
from datetime import date, timedelta
from itertools import permutations
from zoneinfo import ZoneInfo

from tests.store.club import DAY, NOW, part, total
from twin_runtime.domain.readings import Score
from twin_runtime.store import days, roster, runs

EARLY, LATE = NOW - timedelta(hours=2), NOW - timedelta(hours=1)


def test_the_latest_as_of_wins_in_any_order_and_any_number_of_commits(club):
    versions = [total(as_of=EARLY, steps=1), total(as_of=LATE, steps=2), total(as_of=NOW, steps=3)]
    for number, order in enumerate(permutations(versions)):
        apart, together = DAY - timedelta(number), DAY - timedelta(10 + number)
        for version in order:
            club.send(replace(version, day=apart))
        club.send(*(replace(version, day=together) for version in order))
    assert list(club.values().values()) == [{"steps": 3}] * 12


def test_a_tie_goes_to_the_later_arrival(club):
    club.send(total(as_of=EARLY, steps=1, floors=1))
    club.send(
        total(as_of=EARLY, steps=2), total(as_of=EARLY, floors=5), total(as_of=EARLY, floors=4)
    )
    assert club.values() == {DAY: {"steps": 2, "floors": 4}}


def test_only_what_is_new_counts_as_a_change(club):
    sent = (total(as_of=LATE, steps=1, floors=2), Score(DAY, 2, LATE))
    assert club.send(*sent) == 3
    assert club.send(*sent) == 0
    assert club.send(total(as_of=EARLY, steps=9)) == 0
    assert club.send(total(as_of=NOW, steps=9)) == 1


def test_a_tombstone_keeps_out_an_older_version_but_not_a_newer(club):
    club.send(total(as_of=LATE, steps=None), Score(DAY, None, LATE))
    club.send(total(as_of=EARLY, steps=1), Score(DAY, 3, EARLY))
    assert club.days() == {}
    club.send(total(as_of=NOW, steps=2), Score(DAY, 1, NOW))
    assert (club.values(), club.days()[DAY].score) == ({DAY: {"steps": 2}}, 1)


def test_parts_add_up_and_yield_to_a_total_while_it_stands(club):
    meals = (part(8, carbs_g=0.1), part(8, name="drink", carbs_g=0.2), part(13, carbs_g=70))
    club.send(*meals, *meals)
    assert club.values() == {DAY: {"carbs_g": 70.3}}
    club.send(total(as_of=EARLY, carbs_g=200))
    assert club.values() == {DAY: {"carbs_g": 200}}
    club.send(total(as_of=LATE, carbs_g=None))
    assert club.values() == {DAY: {"carbs_g": 70.3}}


def test_a_part_keeps_its_day_when_the_zone_changes(club):
    club.send(part(23, as_of=EARLY, steps=100))
    club.write(days.settle, club.read(days.changed, club.team, [club.athlete()]))
    club.write(roster.update_athlete, club.athlete().key, "Ana", ZoneInfo("Asia/Tokyo"))
    club.send(part(23, as_of=LATE, steps=150), part(23.5, steps=7))
    assert club.values() == {DAY: {"steps": 150}, date(2026, 5, 5): {"steps": 7}}


def test_a_commit_makes_its_twin_due_until_the_twin_has_seen_that_version(club):
    ana = club.athlete()
    club.send(total(as_of=EARLY, steps=1))
    seen = club.read(days.changed, club.team, [ana])
    club.send(total(as_of=LATE, steps=2))
    club.write(days.settle, seen)
    assert club.read(days.due_athletes) == [ana.key]
    club.write(days.settle, club.read(days.changed, club.team, [ana]))
    club.send(total(as_of=LATE, steps=2))
    assert club.read(days.due_athletes) == []
    assert club.values() == {DAY: {"steps": 2}}


def test_only_a_score_makes_training_due(club):
    club.send(total(steps=1))
    assert club.read(runs.standings)["club"].scores_version == 0
    club.send(Score(DAY, 2))
    assert club.read(runs.standings)["club"].scores_version == 1


def test_a_new_source_order_merges_settled_days_again(club):
    club.send(total(source="band", steps=1), total(source="watch", steps=2))
    club.write(days.settle, club.read(days.changed, club.team, [club.athlete()]))
    assert club.values() == {DAY: {"steps": 1}}
    club.write(roster.update_team, club.team.model_copy(update={"source_order": ("watch",)}), NOW)
    assert club.values() == {DAY: {"steps": 2}}


def test_a_repeat_with_no_as_of_changes_nothing(club):
    club.send(total(as_of=EARLY, mood=3), Score(DAY, 2, EARLY))
    assert club.send(total(as_of=None, mood=3), Score(DAY, 2)) == 0
    assert club.send(total(as_of=LATE, mood=3), Score(DAY, 2, LATE)) == 2
    assert club.send(total(as_of=None, mood=4), Score(DAY, 1)) == 2
