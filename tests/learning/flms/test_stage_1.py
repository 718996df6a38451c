from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from tests.learning.flms.cohorts import small_cohort
from twin_runtime.domain.errors import InputError
from twin_runtime.learning.flms.columns import sensors_of
from twin_runtime.learning.flms.fusion import prepare, sensor_combinations
from twin_runtime.learning.flms.labels import UNITS, balanced_cut, one_per_unit
from twin_runtime.learning.flms.panel import make_panel


def worked_example():
    """Three people. Steps equal the day's number, and there are labels on seven days."""
    scores = {6: 10, 13: 12, 15: 99, 23: 11, 27: 11, 45: 20, 52: 21, 59: 18}
    return pd.DataFrame(
        {"athlete": who, "day": date(2025, 1, 1) + timedelta(n), "steps": n, "phq": scores.get(n)}
        for who in "abc"
        for n in range(60)
    )


def test_a_week_ends_on_its_label_and_a_change_pairs_labels_4_to_10_days_apart():
    panel = make_panel(worked_example().query("steps != 15"), "phq", change=True)
    own = panel.timeline.person == 0
    # Days 7-13, 17-23, 21-27, 46-52 and 53-59. The labels on days 6 and 45 have no pair.
    assert panel.features[own, 0].tolist() == [10, 20, 24, 49, 56]
    assert panel.outcome[own].tolist() == [2, -1, 0, 1, -3]
    assert panel.own_mean[own][:2].tolist() == [10 - 10, 11 - 12]
    assert panel.summary.labels_unpaired == 2 * 3


def test_daily_labels_are_thinned_to_one_a_week():
    days = np.delete(np.arange(22), 14)
    labels = list(one_per_unit(days, days * 10.0, UNITS["week"]))
    assert [label.day for label in labels] == [0, 7, 13, 20]
    assert [label.last for label in labels[1:]] == [0, 60, 130]
    assert make_panel(worked_example(), "phq", change=True).summary.labels_within_a_unit == 3


def test_a_level_is_cut_between_two_values():
    assert balanced_cut(np.array([1, 5, 5, 5, 6, 7, 7.0])) == 5.5
    table = small_cohort().assign(phq=np.resize([3, 4, 7], 80))
    panel = make_panel(table, "phq", cut=4)
    assert (panel.outcome > 0).tolist() == (table["phq"] >= 4).tolist()


def test_gappy_and_unmatched_people_are_listed_and_zeros_and_gaps_are_counted():
    table = small_cohort(people=6)
    sensors = table.drop(columns="phq").query("athlete != 'p5'").assign(**{"calls.count": 0.0})
    sensors.loc[sensors["athlete"] == "p0", ["sleep.hours", "sleep.wakes", "calls.count"]] = np.nan
    sensors.loc[sensors["athlete"] != "p0", "sleep.wakes"] = 1.0
    sensors.loc[sensors["athlete"] == "p1", "screen.minutes"] = np.nan
    summary = make_panel(sensors, "phq", labels=table.query("athlete != 'p4'")).summary
    assert summary.people_too_gappy == ["p0"]
    assert (summary.people_without_labels, summary.people_without_sensors) == (["p4"], ["p5"])
    assert (summary.sparsity, summary.missingness) == pytest.approx((1 / 4, 1 / 12))


def test_the_order_of_rows_and_columns_and_the_type_of_dates_change_nothing():
    table = small_cohort()
    messy = table.sample(frac=1, random_state=0).iloc[:, ::-1].astype({"day": str})
    tidy, other = make_panel(table, "phq"), make_panel(messy, "phq")
    assert np.array_equal(tidy.features, other.features)
    assert tidy.summary == other.summary


@pytest.mark.parametrize("target", ["phq9", "phq9.total", "PHQ9_total"])
def test_a_questionnaires_items_never_predict_its_total(target):
    columns = [target, "phq9.q1", "notes", "phq.x", "steps"]
    assert sensors_of(columns, target) == {"activity": ["steps"], "phq": ["phq.x"]}


def test_sensors_come_from_the_catalogue_rapids_or_the_caller():
    rapids = ["phone_calls_rapids_missed_count", "phone_wifi_visible_rapids_countscans"]
    found = sensors_of(["fatigue", "lux", "readiness", *rapids], "readiness", {"lux": "light"})
    assert found == {"light": ["lux"], "phone_calls": rapids[:1], "phone_wifi_visible": rapids[1:]}


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda t: t.drop(columns="phq"), {}, "no column 'phq'"),
        (lambda t: t.assign(day="05/01/2025"), {}, "like 2026-05-04"),
        (lambda t: t.assign(**{"sleep.hours": "long"}), {}, "'sleep.hours' holds"),
        (lambda t: t.assign(phq=np.inf), {}, "'phq' holds"),
        (lambda t: t.assign(phq=np.nan), {}, "labels are for nobody"),
        (lambda t: t.assign(phq=3), {}, "nothing to predict"),
        (lambda t: t[["athlete", "day", "phq"]], {}, "no column is a sensor"),
        (lambda t: t.head(20), {}, "needs 3 people"),
        (lambda t: t, {"unit": "day", "change": True}, "1 to 1 days apart"),
        (lambda t: t, {"sensors": ["gps"]}, "choose from calls, screen, sleep"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(spoil, options, message):
    with pytest.raises(InputError, match=message):
        make_panel(spoil(small_cohort()), "phq", **options)


def test_features_are_logged_scaled_imputed_and_thinned():
    steps = np.array([-3, -2, -1, 0, 1, 2, 3, 0.0])
    raw = np.sign(steps) * np.expm1(np.abs(steps))
    other = np.expm1(np.array([2, 0, 2, 1, 0, 2, 0, np.nan]))
    table = np.column_stack([raw, other, raw, np.ones(8), raw])
    features = prepare(table, np.array([0, 0, 0, 0, 1]), known=np.arange(8) < 7)
    assert features.columns.tolist() == [0, 1, 4]  # another sensor keeps its own copy
    assert features.values[:, 0] == pytest.approx(steps / 2)
    # The five nearest to step 0 have 0, 2, 1, 0 and 2, whose mean is the column's.
    assert features.values[7, 1] == pytest.approx(0)
    assert features.fuse((1,)).shape == (8, 1)


def test_six_sensors_make_63_combinations_and_too_many_are_refused():
    assert len(sensor_combinations(6)) == 63
    assert sensor_combinations(3, [2]) == [(0, 1), (0, 2), (1, 2)]
    assert len(sensor_combinations(20)) == 41
    with pytest.raises(InputError, match="184,756 combinations"):
        sensor_combinations(20, [10])
