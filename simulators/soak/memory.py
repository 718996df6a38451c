"""The runtime's memory over time."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import median
from typing import NamedTuple

import psutil

SHORTEST_LIFE_S = 180
"""A process that lived less long is still warming up, and says nothing about leaks."""


class Sample(NamedTuple):
    second: float
    pid: int
    megabytes: float


class Life(NamedTuple):
    """One process of the runtime, with its memory once warm and at its end."""

    seconds: float
    warm: float
    last: float


def sample(second: float, pid: int) -> Sample | None:
    try:
        resident = psutil.Process(pid).memory_info().rss
    except psutil.Error:
        return None
    return Sample(second, pid, resident / 1e6) if resident else None


def by_process(samples: Sequence[Sample]) -> list[list[Sample]]:
    return [list(own) for _, own in groupby(samples, key=lambda one: one.pid)]


def long_lives(samples: Sequence[Sample]) -> Iterator[Life]:
    """The first third of a life is warm-up. The sixth after it is set against the last sixth."""
    for own in by_process(samples):
        seconds, sixth = own[-1].second - own[0].second, len(own) // 6
        if seconds >= SHORTEST_LIFE_S:
            sizes = [one.megabytes for one in own]
            yield Life(seconds, median(sizes[2 * sixth : 3 * sixth]), median(sizes[-sixth:]))
