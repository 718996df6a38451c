"""Labels: one for each unit of time, as a level or as a change."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from twin_runtime.domain.history import Floats, Ints


class Unit(NamedTuple):
    """A unit's length in days, and how far apart two labels may be to count as one unit."""

    days: int
    shortest: int
    longest: int


UNITS = {
    "day": Unit(1, 1, 1),
    "week": Unit(7, 4, 10),
    "fortnight": Unit(14, 11, 17),
    "month": Unit(28, 21, 38),
}


class Label(NamedTuple):
    day: int
    value: float
    last: float
    """The label one unit before, or NaN."""
    own_mean: float
    """The mean of all the person's labels before this one, or NaN."""


def one_per_unit(days: Ints, values: Floats, unit: Unit) -> Iterator[Label]:
    """One person's labels, thinned so that each is as nearly as possible a unit after the last."""
    row = 0
    while row < len(days):
        before = _one_unit_away(days[row] - days, unit)
        yield Label(
            int(days[row]),
            float(values[row]),
            np.nan if before is None else float(values[before]),
            float(values[:row].mean()) if row else np.nan,
        )
        after = _one_unit_away(days - days[row], unit)
        row = after or int(np.searchsorted(days, days[row] + unit.longest, side="right"))


def balanced_cut(values: Floats) -> float:
    """The point between two values that divides them most evenly."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) == 1:
        return float(distinct[0])
    below = np.abs(np.cumsum(counts)[:-1] - len(values) / 2).argmin()
    return float(distinct[below : below + 2].mean())


def _one_unit_away(gaps: Ints, unit: Unit) -> int | None:
    near = np.flatnonzero((gaps >= unit.shortest) & (gaps <= unit.longest))
    return int(near[np.abs(gaps[near] - unit.days).argmin()]) if len(near) else None
