"""Short ways to write an athlete's days and to watch a rule over them."""

from datetime import date, timedelta
from zoneinfo import ZoneInfo

from twin_runtime.domain.days import Day, Measure
from twin_runtime.domain.history import History
from twin_runtime.domain.schedule import parse_schedule
from twin_runtime.domain.team import Team
from twin_runtime.rules.alerts import review
from twin_runtime.rules.model import parse_rule

TEAM = Team(id="club", zone=ZoneInfo("UTC"), schedule=parse_schedule("tue,thu,sat@18:00"))
TODAY = date(2026, 5, 4)  # a Monday


def ago(days):
    return TODAY - timedelta(days=days)


def so_far(value):
    return Measure(value, "watch", provisional=True)


def diary(until=TODAY, score=(), **metrics):
    """Each list ends on `until`. None is a day without that metric."""
    days = {}
    for name, values in metrics.items():
        for back, value in enumerate(reversed(values)):
            if value is not None:
                measure = value if isinstance(value, Measure) else Measure(value, "watch")
                days.setdefault(until - timedelta(back), Day()).measures[name] = measure
    for back, level in enumerate(reversed(score)):
        if level:
            day = until - timedelta(back)
            days[day] = Day(days.get(day, Day()).measures, level)
    return History.of(TEAM, "ana", days)


def value(metric, comparison, threshold, **more):
    fields = {"metric": metric, "comparison": comparison, "threshold": threshold}
    return {"kind": "value", **fields, **more}


def group(match, *conditions, **more):
    return {"kind": "group", "match": match, "conditions": list(conditions), **more}


def rule(when, **more):
    return parse_rule({"name": "Test", "when": when, **more}, TEAM.profile)


def opened(when, history, forecasts=()):
    """The text of the alert that the condition opens today, if any."""
    transitions = review(TEAM, history, TODAY, [rule(when)], {}, forecasts)
    return transitions[0].text if transitions else None
