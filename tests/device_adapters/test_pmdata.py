import csv
import json
from collections import Counter
from datetime import datetime

import pytest

from tests.device_adapters.made_up import OSLO, Converted, zipped

WELLNESS = "effective_time_frame,fatigue,mood,readiness,sleep_duration_h,soreness_area\n"
PERSON = {
    "pmsys/wellness.csv": WELLNESS
    + "2020-01-03T23:30:00.5Z,2,2,5,6,[]\n2020-01-04T07:00:00Z,3,4,0,7,[]\n"
    + "2020-01-05T19:00:00Z,0,3,8,7,[1]\n",
    "pmsys/srpe.csv": "end_date_time,activity_names,perceived_exertion,duration_min\n"
    "2020-01-04T10:00:00Z,[],5,30\n2020-01-04T17:00:00Z,[],7,60\n2020-01-05T17:00:00Z,[],,\n",
    "pmsys/injury.csv": "effective_time_frame,injuries\n"
    "2020-01-04T08:00:00Z,{'left_foot': 'minor'}\n2020-01-05T08:00:00Z,{}\n",
    "fitbit/steps.json": [{"dateTime": "2020-01-04 23:30:00", "value": "9"}] * 2,
    "fitbit/sleep_score.csv": "timestamp,resting_heart_rate\n2020-01-04T07:40:00Z,60\n",
}
DAYS = {
    "01-04": {"fatigue": 3, "mood": 4, "readiness": 0, "reported_sleep_h": 7}
    | {"training_load": 570, "pain": 1, "steps": 9},
    "01-05": {"mood": 3, "readiness": 8, "reported_sleep_h": 7, "pain": 0},
}
EVERYONE = {f"{who}/{name}": content for who in ("p01", "p02") for name, content in PERSON.items()}


def test_the_whole_set_one_folder_and_a_zip_give_the_same_days_in_oslo(save):
    folder = save(EVERYONE)
    assert Converted(folder, zone=None).everyone == {"p01": DAYS, "p02": DAYS}
    assert Converted(folder / "p02", zone=None).everyone == {"p02": DAYS}
    assert Converted(save(zipped(EVERYONE), "set.zip")).everyone == {"p01": DAYS, "p02": DAYS}


def test_athlete_picks_one_of_several_people_or_renames_the_only_one(save):
    folder = save(EVERYONE)
    assert list(Converted(folder, athlete="p02").everyone) == ["p02"]
    assert list(Converted(folder / "p01", athlete="anna").everyone) == ["anna"]


def test_only_a_morning_check_in_is_known_before_training(save):
    result = Converted(save(EVERYONE) / "p01")
    assert [result.measure(day, "mood").early for day in ("01-04", "01-05")] == [4, None]
    assert result.problems[0].endswith("wellness.csv, line 4: fatigue: off the scale of 1 to 5")


def test_a_real_person_matches_an_independent_count(real_data):
    folder = real_data / "pmdata" / "p13"

    def load(name):
        return json.loads((folder / "fitbit" / f"{name}.json").read_text())

    steps, asleep, readiness = Counter(), Counter(), {}
    for when, value in {row["dateTime"]: row["value"] for row in load("steps")}.items():
        steps[when[5:10]] += int(value)
    for log in {log["logId"]: log for log in load("sleep")}.values():
        asleep[log["dateOfSleep"][5:]] += log["minutesAsleep"]
    unworn = {row["dateTime"][5:10] for row in load("sedentary_minutes") if row["value"] == "1440"}
    rows = csv.DictReader((folder / "pmsys" / "wellness.csv").read_text().splitlines())
    for row in sorted(rows, key=lambda row: row["effective_time_frame"]):
        when = datetime.fromisoformat(row["effective_time_frame"]).astimezone(OSLO)
        readiness[f"{when:%m-%d}"] = float(row["readiness"])

    days = Converted(folder).days
    worn = {day: count for day, count in steps.items() if count and day not in unworn}
    for metric, expected in (("steps", worn), ("asleep_min", asleep), ("readiness", readiness)):
        found = {day: values[metric] for day, values in days.items() if metric in values}
        assert found == pytest.approx(dict(expected))
