"""A simulated study cohort in the shape of Mullick et al.'s, with causes that are known."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from twin_runtime.domain.history import Floats, Ints

SENSORS = {"calls": 15, "conversation": 13, "fitbit": 2, "location": 17, "screen": 11, "wifi": 3}
"""How many of the 61 features each sensor has."""
TARGET = "symptoms"
_FIRST_DAY = pd.Timestamp("2024-01-07")
_FEWEST_WEEKS = 4


def simulate_cohort(
    seed: int = 0,
    *,
    causes: Sequence[str] = ("location", "screen"),
    explained: float = 0.2,
    people: int = 45,
    rows: int = 507,
    sparsity: float = 0.35,
    missing: float = 0.05,
) -> pd.DataFrame:
    """A table with `athlete`, `day`, `symptoms` and 61 columns named `sensor.feature`.

    Each person has a first score and then a row a week, so there are `rows` changes. The `causes`
    share `explained` of their variance equally, each through its first two features. The rest is
    independent, symmetric noise, so the score wanders freely and is no questionnaire's scale.
    """
    random = np.random.default_rng(seed)
    shares = random.dirichlet(np.full(people, 4.0))
    weeks = _FEWEST_WEEKS + random.multinomial(rows - _FEWEST_WEEKS * people, shares)
    person = np.repeat(np.arange(people), weeks + 1)
    week = np.arange(len(person)) - np.searchsorted(person, person)
    joined = random.integers(0, 28, people)

    columns: dict[str, Floats] = {}
    change = random.normal(size=len(person)) * np.sqrt(1 - explained if causes else 1)
    for sensor, count in SENSORS.items():
        values = _features(random, person, count, sparsity / (1 - missing))
        if sensor in causes:
            effect = _standardised(_standardised(np.log1p(values[:, :2])).sum(axis=1))
            change += effect * np.sqrt(explained / len(causes))
        values[random.random(len(person)) < missing] = np.nan
        columns |= {f"{sensor}.f{n + 1:02}": values[:, n] for n in range(count)}
    steps = np.where(week == 0, random.normal(12, 4, len(person)), 3 * change)
    return pd.DataFrame(
        {
            "athlete": [f"p{number + 1:02}" for number in person],
            "day": _FIRST_DAY + pd.to_timedelta(joined[person] + 7 * week, unit="D"),
            TARGET: pd.Series(steps).groupby(person).cumsum().round(3),
            **columns,
        }
    )


def _features(random: np.random.Generator, person: Ints, count: int, sparsity: float) -> Floats:
    """Skewed counts: a habit for each person, a factor for each week, and the lowest are zeros."""
    habit = random.normal(size=(person[-1] + 1, count))[person]
    shared = random.normal(size=(len(person), 1))
    level = 0.5 * habit + 0.5 * shared + 0.7 * random.normal(size=(len(person), count))
    above = np.maximum(level - np.quantile(level, sparsity, axis=0), 0)
    return np.asarray((np.expm1(above) * random.uniform(1, 5, count)).round(4))


def _standardised(values: Floats) -> Floats:
    return np.asarray((values - values.mean(axis=0)) / values.std(axis=0))
