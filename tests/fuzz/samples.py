"""One small, valid example of each format, for the fuzzers to damage. All are made up."""

import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

NOW = datetime(2026, 5, 10, 12, tzinfo=UTC)
ZONE = ZoneInfo("Europe/Oslo")

_NIGHT = ("2026-05-03T21:00:00Z", "2026-05-04T05:00:00Z")
_CIVIL = {"year": 2026, "month": 5, "day": 4}
_SLEEP_LOG = {
    "logId": 1,
    "dateOfSleep": "2026-05-04",
    "startTime": "2026-05-03T23:00:00.000",
    "endTime": "2026-05-04T07:00:00.000",
    "timeInBed": 480,
    "minutesAsleep": 430,
    "isMainSleep": True,
    "levels": {"summary": {"wake": {"count": 9}}},
}
_FOOD_LOG = {
    "logId": 2,
    "logDate": "2026-05-04",
    "loggedFood": {"calories": 300},
    "nutritionalValues": {"carbs": 40, "fat": 8},
}


def _series(name, units, *points):
    return {"name": name, "units": units, "data": list(points)}


def _apple_time(hour):
    return f"2026-05-04 {hour:02}:00:00 +0200"


PAYLOADS = {
    "readings": [
        {"source": "fitbit", "day": "2026-05-04", "values": {"steps": 9120, "asleep_min": None}},
        {
            "source": "food-log",
            "at": "2026-05-04T12:30:00+02:00",
            "as_of": "2026-05-04T13:00:00Z",
            "part": "lunch",
            "values": {"carbs_g": 70.5, "pain": 1},
        },
    ],
    "score": {"day": "2026-05-04", "score": "good", "as_of": "2026-05-04T20:00:00Z"},
    "fitbit": [
        {"activities-steps": [{"dateTime": "2026-05-03", "value": "8000"}]},
        {"sleep": [_SLEEP_LOG]},
        {"foods": [_FOOD_LOG]},
        {
            "date": "2026-05-04",
            "distanceUnit": "km",
            "summary": {
                "steps": 9120,
                "caloriesOut": 2500,
                "caloriesBMR": 1600,
                "distances": [{"activity": "total", "distance": 6.5}],
            },
        },
    ],
    "google-health": {
        "rollupDataPoints": [
            {
                "civilStartTime": {"date": _CIVIL},
                "steps": {"countSum": "9120"},
                "sedentaryPeriod": {"durationSum": "30000s"},
                "nutritionLog": {"nutrients": [{"nutrient": "SUGAR", "quantity": {"gramsSum": 4}}]},
            }
        ],
        "dataPoints": [
            {"dailyRestingHeartRate": {"date": _CIVIL, "beatsPerMinute": "52"}},
            {
                "name": "night",
                "sleep": {
                    "interval": {
                        "startTime": _NIGHT[0],
                        "endTime": _NIGHT[1],
                        "endUtcOffset": "7200s",
                    },
                    "summary": {"minutesAsleep": "430"},
                    "metadata": {"mainSleep": True},
                },
            },
        ],
    },
    "health-connect": {
        "timestamp": "2026-05-05T08:00:00Z",
        "app_version": "1",
        "steps": [{"count": 900, "start_time": _NIGHT[0], "end_time": _NIGHT[1]}],
        "resting_heart_rate": [{"bpm": 52, "time": _NIGHT[1], "metadata": {"data_origin": "a"}}],
        "sleep": [
            {
                "session_end_time": _NIGHT[1],
                "duration_seconds": 28_800,
                "stages": [{"stage": "deep", "start_time": _NIGHT[0], "end_time": _NIGHT[1]}],
            }
        ],
    },
    "health-auto-export": {
        "data": {
            "metrics": [
                _series("step_count", "count", {"qty": 90, "date": _apple_time(9), "source": "A"}),
                _series("active_energy", "kJ", {"qty": 2000, "date": _apple_time(0)}),
                _series(
                    "sleep_analysis",
                    "hr",
                    {"value": "Core", "startDate": _apple_time(1), "endDate": _apple_time(6)},
                    {"totalSleep": 1, "sleepStart": _apple_time(14), "sleepEnd": _apple_time(15)},
                ),
            ],
            "stateOfMind": [{"valence": 0.2, "start": "2026-05-04T08:00:00Z"}],
        }
    },
}

DOCUMENTS = {f"{kind}.json": document for kind, document in PAYLOADS.items()} | {
    "sleep-2026-05-01.json": [_SLEEP_LOG],
    "food_logs-0.json": [_FOOD_LOG],
    "steps-2026-05-01.json": [
        {"dateTime": "05/04/26 10:00:00", "value": "90"},
        {"dateTime": "05/04/26 10:01:00", "value": "70"},
    ],
}

_TEXTS = {
    "wide.csv": "athlete,day,steps,Distance (km),score\n"
    "ana,2026-05-03,8000,5.5,good\nana,2026-05-04,9120,6.25,2\n",
    "typed.csv": "Player;Date;Time;reported_sleep_h;Fatigue\n"
    "ana;23.04.2026;08:10;7:30;3,5\nana;24.04.2026;;8;4\n",
    "long.csv": "athlete,day,metric,value\nana,2026-05-04,steps,9120\nana,2026-05-04,score,3\n",
    "daylio.csv": "full_date,date,weekday,time,mood\n2026-05-04,May 4,Monday,20:00,good\n",
    "wellness.csv": "effective_time_frame,fatigue,readiness\n2026-05-04T06:00:00.000Z,3,7\n",
    "srpe.csv": "end_date_time,perceived_exertion,duration_min\n2026-05-04T18:00:00.000Z,7,60\n",
    "meals.csv": "Date,Meal,Calories,Fat (g)\n2026-05-04,Lunch,700,20\n2026-05-04,Dinner,900,30\n",
    "servings.csv": "Day,Food Name,Energy (kcal),Carbs (g)\n2026-05-04,Rice,300,65\n",
    "rapids.csv": "pid,local_segment_label,local_segment_start_datetime,phone_calls_rapids_count\n"
    "ana,daily,2026-05-04 00:00:00,3\n",
    "steps_2026-05-01.csv": "timestamp,steps,data source\n2026-05-04T10:00:00Z,90,Watch\n",
    "sleeps.csv": "sleep_id,sleep_start,sleep_end,minutes_asleep,end_utc_offset\n"
    f"1,{_NIGHT[0]},{_NIGHT[1]},430,+02:00\n",
    "dashboard.csv": "Activities\nDate,Calories Burned,Steps,Minutes Sedentary\n"
    '2026-05-04,"2,500","9,120",600\n\n'
    "Sleep\nStart Time,End Time,Minutes Asleep,Number of Awakenings\n"
    "2026-05-03 11:00PM,2026-05-04 7:00AM,430,9\n",
    "export.xml": f'<HealthData>\n<ExportDate value="{_apple_time(23)}"/>\n'
    '<Record type="HKQuantityTypeIdentifierStepCount" sourceName="Watch" unit="count" '
    f'startDate="{_apple_time(9)}" endDate="{_apple_time(10)}" value="900"/>\n'
    '<Record type="HKCategoryTypeIdentifierSleepAnalysis" sourceName="Watch" '
    f'startDate="{_apple_time(1)}" endDate="{_apple_time(6)}" '
    'value="HKCategoryValueSleepAnalysisAsleepCore"/>\n</HealthData>\n',
}
FILES = {
    name: text.encode()
    for name, text in (_TEXTS | {name: json.dumps(one) for name, one in DOCUMENTS.items()}).items()
}
