"""Turning what was read from files into messages, as if it were happening now."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from itertools import groupby

from twin_runtime.domain.readings import Reading, Score

Item = tuple[str, Reading | Score]
"""An athlete's id, and one of their readings or scores."""

_READINGS_PER_MESSAGE = 500


def in_time_order(items: Sequence[Item]) -> list[tuple[str, list[Reading] | Score]]:
    """A message for each athlete's day, and after it the day's score."""

    def place(item: Item) -> tuple[date, str, bool]:
        return _day(item[1]), item[0], isinstance(item[1], Score)

    messages: list[tuple[str, list[Reading] | Score]] = []
    for (_, athlete, _), group in groupby(sorted(items, key=place), key=place):
        own = [item for _, item in group]
        readings = [item for item in own if isinstance(item, Reading)]
        for start in range(0, len(readings), _READINGS_PER_MESSAGE):
            messages.append((athlete, readings[start : start + _READINGS_PER_MESSAGE]))
        messages += [(athlete, item) for item in own if isinstance(item, Score)]
    return messages


def ending_on(items: Sequence[Item], now: datetime) -> list[Item]:
    """Shift every date so that the last is today, which is the date of `now`.

    All of it is then as of `now`. Newer exports come later, so they still win the ties.
    """
    shift = now.date() - max(_day(item) for _, item in items)
    shifted: list[Item] = []
    for athlete, item in sorted(items, key=lambda pair: pair[1].as_of or now):
        if isinstance(item, Reading) and item.at:
            shifted.append((athlete, replace(item, at=item.at + shift, as_of=now)))
        else:
            shifted.append((athlete, replace(item, day=_day(item) + shift, as_of=now)))
    return shifted


def _day(item: Reading | Score) -> date:
    if isinstance(item, Reading) and item.at:
        return item.at.date()
    assert item.day is not None
    return item.day
