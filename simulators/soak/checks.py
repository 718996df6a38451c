"""The promises, each held against the ledger."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from math import isclose
from typing import Any

from simulators.soak.ledger import Identity, Ledger
from simulators.soak.memory import SHORTEST_LIFE_S, Sample, long_lives
from twin_runtime.domain.days import latest_versions, merge_days
from twin_runtime.domain.readings import Reading, Value, admit
from twin_runtime.domain.team import Team

MOST_GROWTH = 0.05

Rows = Sequence[tuple[Identity, float | None]]
"""Every reading and score in the record."""
DailyValues = Mapping[tuple[str, date, str], float]
"""By athlete, day and metric."""
Alerts = Mapping[int, Mapping[str, Any]]
"""Changes of alerts in their public shape, by cursor."""


@dataclass(frozen=True)
class Check:
    promise: str
    basis: str
    """What was examined, or why nothing was."""
    breaches: Sequence[str] = field(default_factory=list)
    judged: bool = True

    @property
    def verdict(self) -> str:
        return "BREACH" if self.breaches else "held" if self.judged else "not judged"

    @property
    def finding(self) -> str:
        if not self.breaches:
            return self.basis
        return f"{len(self.breaches):,} in {self.basis}, such as {self.breaches[0]}"


def answered(ledger: Ledger) -> Check:
    breaches = []
    for message, _, answer, receipt in ledger.entries:
        size = len(message.item.values) if isinstance(message.item, Reading) else 1
        what = f"{message.athlete}'s {message.fault or 'message'} at {message.second:.1f} s"
        if answer is None:
            breaches.append(f"{what} got no answer")
        elif receipt and (receipt != (size, 0) if message.item else receipt[0] or not receipt[1]):
            breaches.append(f"{what} had {receipt[0]} values stored and {receipt[1]} rejected")
    basis = f"{len(ledger.entries):,} messages"
    return Check("Good messages are stored, and bad ones rejected", basis, breaches)


def lost_or_doubled(ledger: Ledger, rows: Rows) -> list[Check]:
    allowed, held = ledger.allowed(), dict(rows)
    lost = [
        f"{_name(identity)} is {'missing' if held.get(identity) is None else 'not the newest sent'}"
        for identity, values in allowed.items()
        if held.get(identity) not in values
    ]
    doubled = [
        f"{_name(identity)} {'is there twice' if identity in allowed else 'was never sent'}"
        for identity, count in Counter(identity for identity, _ in rows).items()
        if count > (identity in allowed)
    ]
    return [
        Check("Nothing acknowledged is lost", f"{len(allowed):,} values and scores", lost),
        Check("Nothing is doubled or made up", f"{len(rows):,} rows of the record", doubled),
    ]


def days_add_up(ledger: Ledger, team: Team, served: DailyValues) -> Check:
    """A part that counted twice, or a merged day that went stale, shows here."""
    values: dict[str, list[Value]] = defaultdict(list)
    now = datetime.now(UTC)
    for message, *_ in ledger.acknowledged():
        if isinstance(message.item, Reading):
            values[message.athlete] += admit(message.item, team.profile, team.zone, now)[0]
    expected = {
        (athlete, day, metric): measure.value
        for athlete, own in values.items()
        for day, measures in merge_days(latest_versions(own), team, team.zone).items()
        for metric, measure in measures.items()
    }
    breaches = [
        f"{_name(key)} is {served.get(key)}, not {expected.get(key)}"
        for key in sorted(expected.keys() | served.keys())
        if served.get(key) != expected.get(key)
    ]
    return Check("Days served equal days sent", f"{len(expected):,} daily values", breaches)


def alerts_arrived(
    recorded: Alerts, heard: Alerts, fetched: Alerts, in_pain: Collection[str]
) -> Check:
    breaches = [
        f"alert {alert['id']} ({alert['state']}) did not arrive"
        for cursor, alert in recorded.items()
        if alert not in (heard.get(cursor), fetched.get(cursor))
    ]
    unknown = (heard.keys() | fetched.keys()) - recorded.keys()
    breaches += [f"change {cursor} arrived, and is not in the record" for cursor in sorted(unknown)]
    opened = Counter(alert["athlete"] for alert in recorded.values() if alert["rule"] == "pain")
    breaches += [
        f"{athlete}'s pain opened {opened[athlete]} alerts"
        for athlete in in_pain
        if opened[athlete] != 1
    ]
    basis = (
        f"{len(recorded):,} changes of alerts, {len(recorded) - len(heard):,} caught up over HTTP"
    )
    return Check("Each alert arrived", basis, breaches)


def copied(
    served: DailyValues, copy: Mapping[tuple[str, date, str], Collection[float]] | None
) -> Check:
    promise = "InfluxDB caught up"
    if copy is None:
        return Check(promise, "there was no server", judged=False)
    breaches = [
        f"{_name(key)} is not there"
        for key, value in served.items()
        if not any(isclose(value, version) for version in copy.get(key, ()))
    ]
    return Check(promise, f"{len(served):,} daily values", breaches)


def memory_is_flat(samples: Sequence[Sample]) -> Check:
    promise, lives = "Memory is flat", list(long_lives(samples))
    if not lives:
        return Check(promise, f"no runtime lived for {SHORTEST_LIFE_S} s", judged=False)
    breaches = [
        f"steady growth of {life.steady_growth / life.warm:.0%}"
        for life in lives
        if life.steady_growth > MOST_GROWTH * life.warm
    ]
    basis = "; ".join(
        f"a life of {life.seconds:.0f} s, from {life.warm:.1f} to {life.last:.1f} MB "
        f"({life.steady_growth:+.1f} of it steady)"
        for life in lives
    )
    return Check(promise, basis, breaches)


def no_tracebacks(log: str) -> Check:
    # A traceback ends with its first line that is not indented.
    errors = re.findall(r"^Traceback .*\n(?: .*\n)*(.*)", log, re.MULTILINE)
    lines = log.count("\n")
    return Check("The runtime logs no traceback", f"{lines:,} lines of its log", errors)


def _name(key: Sequence[object]) -> str:
    return " ".join(map(str, key))
