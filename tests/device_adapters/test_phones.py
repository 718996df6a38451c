from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

from device_adapters.faults import UnsettledError
from tests.device_adapters.made_up import Received, zipped

HAE, HC = "health-auto-export", "health-connect"


def body(name, units, *points):
    data = [p if isinstance(p, dict) else {"date": at(p[0]), "qty": p[1]} for p in points]
    return {"data": {"metrics": [{"name": name, "units": units, "data": data}]}}


def at(text):
    return f"2026-{text}:00 +0200"


def steps(*points):
    return body("step_count", "count", *points)


def stage(value, start, end, source="Watch"):
    return {"value": value, "startDate": at(start), "endDate": at(end), "source": source}


@pytest.mark.parametrize(
    ("name", "units", "amount", "expected"),
    [
        ("active_energy", "kJ", 2092, {"calories_active_kcal": 500}),
        ("dietary_energy", "kcal", 2092, {"calories_in_kcal": 2092}),
        ("walking_running_distance", "mi", 5, {"distance_km": 8.0467}),
        ("sodium", "g", 2.1, {"sodium_mg": 2100}),
        ("resting_heart_rate", "count/min", 51, {"resting_hr_bpm": 51}),
    ],
)
def test_units_are_read_every_time(name, units, amount, expected):
    assert Received().message(HAE, body(name, units, ("05-04 00:00", amount))).days == {
        "05-04": expected
    }


def test_apples_sdnn_is_not_stored_as_rmssd_and_an_unknown_unit_is_refused():
    record = Received().message(HAE, body("heart_rate_variability", "ms", ("05-04 00:00", 60)))
    record.message(HAE, body("active_energy", "BTU", ("05-04 00:00", 60)))
    assert (record.days, record.rejections) == (
        {},
        ["active_energy 1: the unit 'BTU' is not known for this metric"],
    )


def test_a_days_running_total_is_replaced_and_provisional_until_the_day_ends():
    noon = datetime(2026, 5, 4, 10, tzinfo=UTC)
    record = Received().message(HAE, steps(("05-04 00:00", 4000)), noon)
    assert record.merged[date(2026, 5, 4)]["steps"].provisional
    record.message(HAE, steps(("05-04 00:00", 9120), ("05-05 00:00", 10)))
    assert record.merged[date(2026, 5, 4)]["steps"][::2] == (9120, False)


def test_a_day_total_keeps_its_date_when_the_phone_is_abroad():
    record = Received(ZoneInfo("America/Chicago")).message(HAE, steps(("05-04 00:00", 9120)))
    assert record.days == {"05-04": {"steps": 9120}}


def test_hours_add_up_whether_they_are_resent_or_sent_once(convert):
    first = steps(("05-04 00:00", 5), ("05-04 08:00", 100))
    resent, newer = steps(("05-04 08:00", 120), ("05-04 09:00", 30)), steps(("05-04 10:00", 1))
    record = Received().message(HAE, steps(("05-04 00:00", 50)))
    for each in (first, resent, newer):
        record.message(HAE, each)
    assert record.days == {"05-04": {"steps": 156}}
    assert convert({"1.json": first, "2.json": resent, "3.json": newer}).days == record.days


@pytest.mark.parametrize("clock", ["11:15:00 pm", "11:15:00\u202fPM", "23:15:00"])
def test_twelve_hour_clocks_are_read(clock):
    point = {"date": f"2026-05-04 {clock} +0000", "qty": 7}
    assert Received().message(HAE, steps(point)).days == {"05-05": {"steps": 7}}


@pytest.mark.parametrize(
    "hours", [{"totalSleep": 7, "asleep": 0.5, "core": 6.5}, {"asleep": 7}, {"core": 5, "rem": 2}]
)
def test_summarised_sleep_is_in_hours_on_the_day_of_waking(hours):
    night = {"date": at("05-03 00:00"), "sleepStart": at("05-03 23:00"), "inBed": 0}
    message = body("sleep_analysis", "hr", night | {"sleepEnd": at("05-04 06:30")} | hours)
    assert Received().message(HAE, message).days == {"05-04": {"asleep_min": 420}}


def test_a_night_that_messages_cut_in_two_is_whole_and_counted_once():
    evening, small_hours = (
        stage("Core", "05-03 23:00", "05-04 00:00"),
        stage("Asleep", "05-04 00:00", "05-04 06:00"),
    )
    nap = stage("Asleep", "05-04 14:00", "05-04 14:30")
    record = Received()
    for stages in ([evening], [evening, small_hours], [small_hours, nap]):
        record.message(HAE, body("sleep_analysis", "hr", *stages))
    sleep = record.merged[date(2026, 5, 4)]["asleep_min"]
    assert (sleep.value, sleep.early, list(record.days)) == (450, 420, ["05-04"])


def test_valence_becomes_mood():
    entries = [{"start": "2026-05-04T07:00:00Z", "kind": "daily_mood", "valence": 0.6}]
    record = Received().message(HAE, {"data": {"stateOfMind": entries}})
    assert record.days == {"05-04": {"mood": 4}}


def webhook(sent="18:00", **arrays):
    return {"timestamp": f"2026-05-04T{sent}:00Z", "app_version": "1.0", **arrays}


def interval(start, end, **fields):
    return {"start_time": f"2026-{start}:00Z", "end_time": f"2026-{end}:00Z", **fields}


def test_health_connects_running_totals_replace_each_other_in_any_order():
    early = webhook("10:00", steps=[interval("05-03T22:00", "05-04T22:00", count=3000)])
    late = webhook("18:00", steps=[interval("05-03T22:00", "05-04T22:00", count=6100)])
    for first, second in ((early, late), (late, early)):
        record = Received().message(HC, first).message(HC, second)
        assert record.merged[date(2026, 5, 4)]["steps"][::2] == (6100, True)


def test_health_connects_intervals_add_up_with_one_app_for_each():
    def walk(start, end, count, app):
        return interval(
            f"05-04T{start}", f"05-04T{end}", count=count, metadata={"data_origin": app}
        )

    both = [walk("08:00", "08:10", 900, "com.watch"), walk("08:01", "08:09", 800, "android")]
    record = Received().message(HC, webhook(steps=both)).message(HC, webhook(steps=both))
    record.message(HC, webhook("19:00", steps=[walk("18:00", "18:10", 50, "android")]))
    assert record.days == {"05-04": {"steps": 950}}


def test_health_connects_watts_grams_metres_and_stage_numbers():
    stages = [
        {"stage": s, "duration_seconds": m * 60}
        for s, m in (("4", 300), ("1", 20), ("6", 90), ("3", 10))
    ]
    noon = "2026-05-04T10:00:00Z"
    message = webhook(
        distance=[interval("05-03T22:00", "05-04T18:00", meters=5200)],
        basal_metabolic_rate=[
            {"watts": 80, "time": noon},
            {"watts": 80, "time": noon[:11] + "11:00:00Z"},
        ],
        nutrition=[interval("05-04T10:00", "05-04T10:20", sodium_grams=0.9, calories=640)] * 2,
        heart_rate_variability=[{"rmssd_millis": 60, "time": noon}],
        sleep=[
            {
                "session_end_time": "2026-05-04T04:30:00Z",
                "duration_seconds": 25_200,
                "stages": stages,
            }
        ],
    )
    assert Received().message(HC, message).days["05-04"] == pytest.approx(
        {"distance_km": 5.2, "calories_basal_kcal": 1652, "sodium_mg": 1800}
        | {"calories_in_kcal": 1280, "hrv_rmssd_ms": 60}
        | {"in_bed_min": 420, "asleep_min": 390, "awake_min": 20, "awakenings": 1},
        abs=0.01,
    )


def test_a_saved_webhook_needs_a_zone(convert):
    with pytest.raises(UnsettledError, match="--timezone"):
        convert(
            webhook(steps=[interval("05-03T22:00", "05-04T18:00", count=1)]), "w.json", zone=None
        )


def record(kind, value, start, end=None, source="Watch", unit="count"):
    family = "Category" if kind == "SleepAnalysis" else "Quantity"
    value = f"HKCategoryValueSleepAnalysis{value}" if kind == "SleepAnalysis" else value
    return (
        f' <Record type="HK{family}TypeIdentifier{kind}" sourceName="{source}" unit="{unit}" '
        f'startDate="{at(start)}" endDate="{at(end or start)}" value="{value}"/>\n'
    )


def export(*records):
    return f'<?xml version="1.0"?>\n<HealthData locale="en_GB">\n{"".join(records)}</HealthData>'


def test_the_watch_counts_where_it_was_worn_and_the_phone_elsewhere(convert):
    xml = export(
        record("StepCount", 700, "05-04 08:01", "05-04 08:10", "Phone"),
        record("StepCount", 300, "05-04 08:30", "05-04 08:40", "Phone"),
        record("StepCount", 640, "05-04 08:00", "05-04 08:09", "Åse’s Apple Watch"),
    )
    assert convert(xml, "export.xml").days == {"05-04": {"steps": 940}}


def test_time_in_bed_overlaps_the_stages_and_one_device_gives_them(convert):
    xml = export(
        record("SleepAnalysis", "InBed", "05-03 22:30", "05-04 07:00", "Phone"),
        record("SleepAnalysis", "AsleepUnspecified", "05-03 23:00", "05-04 07:00", "Sleep app"),
        record("SleepAnalysis", "AsleepCore", "05-03 23:00", "05-03 23:50"),
        record("SleepAnalysis", "Awake", "05-03 23:50", "05-04 00:10"),
        record("SleepAnalysis", "AsleepREM", "05-04 00:10", "05-04 06:00"),
        record("SleepAnalysis", "AsleepUnspecified", "05-04 15:00", "05-04 15:30"),
    )
    result = convert(xml, "export.xml")
    assert result.days == {
        "05-04": {"in_bed_min": 510, "asleep_min": 430, "awake_min": 20, "awakenings": 1}
    }
    assert result.measure("05-04", "asleep_min").early == 400


def test_a_meal_inside_a_correlation_counts_once(convert):
    meal = record("DietaryEnergyConsumed", 2092, "05-04 12:00", unit="kJ")
    xml = export(meal, f'<Correlation type="Food">\n{meal}</Correlation>\n')
    assert convert(xml, "export.xml").days == {"05-04": {"calories_in_kcal": 500}}


def test_the_day_follows_the_zone_and_not_the_offset_of_the_day_of_export(convert):
    xml = export(record("StepCount", 9, "01-05 00:30", "01-05 00:35"))
    assert convert(xml, "export.xml").days == {"01-04": {"steps": 9}}


def test_xml_that_no_parser_accepts_is_read_and_a_bad_record_named_by_line(convert):
    dtd = '<!DOCTYPE HealthData [\n<!ATTLIST Broken a CDATA #IMPLIED\n<!ENTITY x "&x;&x;">]>\n'
    good = record("StepCount", 9, "05-04 08:00", source="W\x0b&x;>")
    bad = record("StepCount", "many", "05-04 09:00")
    files = {
        "apple_health_export/export.xml": dtd + export(good, bad, '<Workout a="1" a="2"/>'),
        "apple_health_export/export_cda.xml": "<ClinicalDocument/>",
    }
    result = convert(zipped(files), "export.zip")
    assert result.days == {"05-04": {"steps": 9}}
    assert [p.rpartition("/")[2] for p in result.problems] == ["export.xml, line 7: not a number"]


def test_records_across_chunks_all_count_and_a_cut_file_says_so(convert):
    filler = record("HeartRate", 60, "05-04 08:00") * 20
    walks = [record("StepCount", 1, f"05-04 {n // 60:02}:{n % 60:02}") + filler for n in range(900)]
    result = convert(export(*walks)[:-40], "export.xml")
    assert result.days == {"05-04": {"steps": 900}}
    assert result.problems[0].endswith("the file is cut short; export it again")


def test_a_day_that_the_look_back_cuts_does_not_replace_or_add_to_its_total():
    record = Received()
    for start, count in (("05-01T22:00", 9000), ("05-02T18:00", 700), ("05-02T19:00", 300)):
        record.message(HC, webhook(steps=[interval(start, "05-02T22:00", count=count)]))
    assert record.days == {"05-02": {"steps": 9000}}
