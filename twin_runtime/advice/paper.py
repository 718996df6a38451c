"""SmartFit's own counterfactuals (Barricelli et al. 2020, section III.B), for researchers.

No limit applies: a result may change the past, a measured value or a mood. Never give it to an
athlete.
"""

from collections.abc import Sequence

import numpy as np

from twin_runtime.advice import wording
from twin_runtime.advice.what_if import changes_between
from twin_runtime.domain.forecaster import Forecaster, forecast_levels
from twin_runtime.domain.history import Bools, Floats, Ints
from twin_runtime.domain.messages import Advice, Change, Plan
from twin_runtime.domain.windows import Window

_W_SAME = 0.75
_TOLERANCE = 1e-10
_MOST_STEPS = 100
_WISHES_TRIED = 200
_CHANGES_WORDED = 5


class PaperMethod:
    """Bisects from a window towards the nearest stored window that has a better score."""

    def __init__(self, forecaster: Forecaster, windows: Sequence[Window], levels: Ints) -> None:
        """`windows` and `levels` are the training set, as `WindowMaker.scored` gives it."""
        self._forecaster, self._levels = forecaster, levels
        self._athletes = np.array([window.athlete for window in windows])
        self._stored = np.array([found.filled for found in forecaster.predict(windows)])

    def advise(self, window: Window) -> Advice:
        """One plan for each better level that a stored window has."""
        if self._forecaster.still_learning or not len(self._stored):
            why = self._forecaster.still_learning or "No window has a score yet."
            return Advice(
                athlete=window.athlete, day=window.day, reason=wording.still_learning(why)
            )
        [prediction] = self._forecaster.predict([window])
        before, start = prediction.probabilities, prediction.filled
        spread = np.fmax.reduce(self._stored) - np.fmin.reduce(self._stored)
        ranges = np.where(spread > 0, spread, np.nan)
        distances = _distance(self._stored, start, ranges)
        distances[self._athletes == window.athlete] *= _W_SAME

        better = range(int(forecast_levels(before)) + 1, len(before) + 1)
        plans = []
        for level in better:
            wishes = np.flatnonzero((self._levels == level) & np.isfinite(distances))
            nearest = wishes[np.argsort(distances[wishes], kind="stable")[:_WISHES_TRIED]]
            if (desire := self._bisect(window, start, nearest, level, ranges)) is not None:
                plans.append(self._plan(window, start, desire, level, before, ranges))
        reason = (
            "No nearby window with a better score would earn that forecast for this athlete."
            if better
            else wording.already_best(window.profile)
        )
        return Advice(
            athlete=window.athlete,
            day=window.day,
            probabilities=tuple(before.tolist()),
            plans=tuple(plans),
            reason=None if plans else reason,
        )

    def _bisect(
        self, window: Window, start: Floats, nearest: Ints, level: int, ranges: Floats
    ) -> Floats | None:
        def has_level(values: Floats) -> Bools:
            return np.asarray(forecast_levels(self._forecaster.what_if(window, values)) == level)

        if not len(nearest):
            return None
        stored = self._stored[nearest]
        wishes = np.where(np.isnan(stored + start), start, stored)
        # The paper takes the nearest on trust, but bisection needs an end with the wanted forecast.
        wishes = wishes[has_level(wishes)]
        if not len(wishes):
            return None
        near, desire = start, wishes[0]
        for _ in range(_MOST_STEPS):
            if _distance(near, desire, ranges) < _TOLERANCE:
                break
            middle = (near + desire) / 2
            near, desire = (near, middle) if has_level(middle[None])[0] else (middle, desire)
        return np.asarray(desire)

    def _plan(
        self,
        window: Window,
        start: Floats,
        desire: Floats,
        level: int,
        before: Floats,
        ranges: Floats,
    ) -> Plan:
        profile = window.profile
        sizes = np.nan_to_num(np.abs(desire - start) / ranges)
        by_cell = changes_between(window, start, desire)
        changes = [by_cell[at] for at in sorted(by_cell, key=lambda at: -sizes[at])]
        after = self._forecaster.what_if(window, desire[None])[0]
        worded = "; ".join(_difference(change) for change in changes[:_CHANGES_WORDED])
        if len(changes) > _CHANGES_WORDED:
            worded += f"; and {len(changes) - _CHANGES_WORDED} smaller changes"
        return Plan(
            target=profile.level_name(level),
            reached=bool(forecast_levels(after) >= level),
            probabilities=tuple(after.tolist()),
            changes=tuple(changes),
            text=f"For research, with no safety limits: {worded}. "
            f"Chances: {wording.chances(profile, before, after)}.",
        )


def _distance(a: Floats, b: Floats, ranges: Floats) -> Floats:
    """Eq. 4, over the last two axes; infinite between windows with no cell in common."""
    gaps = np.abs(a - b) / ranges
    shared = np.count_nonzero(~np.isnan(gaps), axis=(-2, -1))
    return np.where(shared > 0, np.nansum(gaps, axis=(-2, -1)) / np.maximum(shared, 1), np.inf)


def _difference(change: Change) -> str:
    return f"{change.metric} {change.to - change.from_:+,.4g} on {change.day}"
