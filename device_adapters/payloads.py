"""Messages from gateways: the native readings and scores, and the vendors' own JSON."""

import json
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from twin_runtime.domain.errors import InputError
from twin_runtime.domain.profile import Profile
from twin_runtime.domain.readings import MAX_NAME_LENGTH, Reading, Rejection, Score

_READING_FIELDS = frozenset({"source", "values", "day", "at", "part", "as_of"})
_SCORE_FIELDS = frozenset({"day", "score", "as_of"})


@dataclass(frozen=True)
class Parsed:
    """What one message held. Readings and scores come with their index in it."""

    readings: list[tuple[int, Reading]]
    scores: list[tuple[int, Score]]
    rejections: list[Rejection]


def read_payload(
    kind: str, payload: bytes, profile: Profile, zone: ZoneInfo, now: datetime
) -> Parsed:
    """Read the message sent to `in/{kind}`. Faults become rejections; nothing is raised.

    Ranges, unknown metrics and days in the future are left to `domain.readings.admit`.
    """
    parsed = Parsed([], [], [])
    try:
        if kind in ("readings", "score"):
            _read_native(kind, _decode(payload), profile, parsed)
        else:
            raise InputError(f"unknown format {kind[:MAX_NAME_LENGTH]!r}")
    except InputError as error:
        parsed.rejections.append(Rejection(str(error)))
    return parsed


def _decode(payload: bytes) -> Any:
    try:
        return json.loads(payload)
    except json.JSONDecodeError as error:
        cause = f"{error.msg} at line {error.lineno}, column {error.colno}"
    except UnicodeDecodeError:
        cause = "the text is not UTF-8"
    except RecursionError:
        cause = "nested too deeply"
    except ValueError:
        cause = "a number is too long"
    raise InputError(f"not valid JSON: {cause}")


def _read_native(kind: str, document: Any, profile: Profile, parsed: Parsed) -> None:
    for index, item in enumerate(document if type(document) is list else (document,)):
        try:
            if kind == "score":
                parsed.scores.append((index, _score(item, profile)))
            else:
                parsed.readings.append((index, _reading(item, index, parsed.rejections)))
        except InputError as error:
            parsed.rejections.append(Rejection(str(error), index))


def _reading(item: Any, index: int, rejections: list[Rejection]) -> Reading:
    _check_fields(item, _READING_FIELDS, "reading")
    source, values, part = item.get("source"), item.get("values"), item.get("part")
    if type(source) is not str:
        raise InputError('a reading needs `source`, a name such as "fitbit"')
    if type(values) is not dict or not values:
        raise InputError('a reading needs `values`, such as {"steps": 9120}')
    if part is not None and type(part) not in (str, int):
        raise InputError("`part` must be text")
    day, at, as_of = _day(item), _instant(item, "at"), _instant(item, "as_of")
    numbers: dict[str, float | None] = {}
    for name, value in values.items():
        if value is None or type(value) is float:
            numbers[name] = value
        elif type(value) in (int, bool):
            # An integer too long for a float is left to fail the check for finite numbers.
            numbers[name] = float(value) if -1e300 < value < 1e300 else float("inf")
        else:
            rejections.append(Rejection("not a number", index, name[:MAX_NAME_LENGTH]))
    return Reading(source, numbers, day, at, "" if part is None else str(part), as_of)


def _score(item: Any, profile: Profile) -> Score:
    _check_fields(item, _SCORE_FIELDS, "score")
    day = _day(item)
    if day is None or "score" not in item:
        raise InputError('a score needs `day` and `score`: {"day": "2026-05-04", "score": 3}')
    level = None if item["score"] is None else profile.level_of(item["score"])
    return Score(day, level, _instant(item, "as_of"))


def _check_fields(item: Any, known: frozenset[str], what: str) -> None:
    if type(item) is not dict:
        raise InputError(f"a {what} must be a JSON object")
    # A misspelt `as_of` or `part` would otherwise replace the wrong value in silence.
    if not known.issuperset(item):
        unknown = min(item.keys() - known)[:MAX_NAME_LENGTH]
        raise InputError(f"unknown field {unknown!r}; a {what} has {', '.join(sorted(known))}")


def _day(item: dict[str, Any]) -> date | None:
    text = item.get("day")
    try:
        return None if text is None else date.fromisoformat(text)
    except (TypeError, ValueError):
        raise InputError("`day` must be a date, like 2026-05-04") from None


def _instant(item: dict[str, Any], name: str) -> datetime | None:
    text = item.get(name)
    try:
        return None if text is None else datetime.fromisoformat(text)
    except (TypeError, ValueError):
        raise InputError(f"`{name}` must be a time, like 2026-05-04T12:30:00+02:00") from None
