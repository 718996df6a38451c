"""Merged days as the table that a study takes."""

from collections.abc import Mapping
from datetime import date

import pandas as pd

from twin_runtime.domain.days import Day
from twin_runtime.domain.profile import SCORE

PERSON, DAY = "athlete", "day"


def wide_table(athletes: Mapping[str, Mapping[date, Day]]) -> pd.DataFrame:
    """A row for each athlete and day. A provisional total is no whole day, so it is missing."""
    rows = [
        {
            PERSON: athlete,
            DAY: when,
            **{name: m.value for name, m in day.measures.items() if not m.provisional},
            **({SCORE: day.score} if day.score else {}),
        }
        for athlete, days in athletes.items()
        for when, day in days.items()
    ]
    return pd.DataFrame(rows, columns=None if rows else [PERSON, DAY])
