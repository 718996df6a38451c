"""Training load and the measures built on it. None of them is a measure of injury risk."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from twin_runtime.domain.history import Floats, History
from twin_runtime.domain.team import Team
from twin_runtime.rules.model import LOAD

ACUTE_DAYS = 7
CHRONIC_DAYS = 28
MEMORY_DAYS = 4 * CHRONIC_DAYS  # anything older weighs 0.03% of the chronic mean


@dataclass(frozen=True, slots=True, eq=False)
class Load:
    """Consecutive days. Each array is (days,), with NaN where it is unknown or undefined."""

    daily: Floats
    week_load: Floats
    load_change: Floats
    """The 7-day over the 28-day exponentially weighted mean (ACWR)."""
    monotony: Floats
    strain: Floats


def load_measures(team: Team, history: History, first: date, length: int, today: date) -> Load:
    """The load measures for `length` days from `first`. Today counts once it has a report."""
    if LOAD not in team.profile.column:
        return Load(*np.full((5, length), np.nan))
    daily = _daily(team, history, first - timedelta(MEMORY_DAYS), MEMORY_DAYS + length, today)
    week = sliding_window_view(daily, ACUTE_DAYS)[-length:]
    week_load = week.sum(axis=1)
    varies = week.max(axis=1) > week.min(axis=1)
    monotony = _ratio(week_load / ACUTE_DAYS, np.where(varies, week.std(axis=1, ddof=1), 0))
    change = _ratio(_weighted_mean(daily, ACUTE_DAYS), _weighted_mean(daily, CHRONIC_DAYS))
    days_known = np.cumsum(~np.isnan(daily))
    days_known = days_known[MEMORY_DAYS:] - days_known[:length]
    daily = daily[-length:]
    change[np.isnan(daily) | (days_known < CHRONIC_DAYS)] = np.nan
    return Load(daily, week_load, change, monotony, monotony * week_load)


def _daily(team: Team, history: History, first: date, length: int, today: date) -> Floats:
    """A day without a report is zero, unless the athlete trained or we cannot tell."""
    column = team.profile.column[LOAD]
    reports = history.values[:, column]
    daily = history.span(np.column_stack([reports, history.scores]), first, length)
    daily, scores = daily[:, 0], daily[:, 1]
    reported_on = history.days[~np.isnan(reports)]
    if len(reported_on):
        days = first.toordinal() + np.arange(length)
        # A derived score comes from a form, so it says nothing about attendance.
        attended = (scores > 0) & (team.score_from is None)
        # Since the last data of any kind, silence may be a phone that has not synced.
        heard_since = days <= min(history.days[-1], today.toordinal() - 1)
        daily[np.isnan(daily) & ~attended & (days > reported_on[0]) & heard_since] = 0
    return daily


def _weighted_mean(daily: Floats, days: int) -> Floats:
    """Exponentially weighted, with λ = 2/(days+1), over the known days only."""
    weights = (1 - 2 / (days + 1)) ** np.arange(MEMORY_DAYS + 1)
    known = ~np.isnan(daily)
    total = np.convolve(np.where(known, daily, 0), weights, "valid")
    return _ratio(total, np.convolve(known, weights, "valid"))


def _ratio(above: Floats, below: Floats) -> Floats:
    return above / np.where(below > 0, below, np.nan)
