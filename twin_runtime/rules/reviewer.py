"""Reviews that skip what cannot have changed. Most readings are of metrics that no rule watches."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date

import numpy as np

from twin_runtime.domain.history import History
from twin_runtime.domain.messages import Forecast
from twin_runtime.domain.team import Team
from twin_runtime.rules.alerts import Standing, Transition, review
from twin_runtime.rules.model import Deviates, Rule, ValueIs, leaves


class Reviewer:
    """`review` under one team's settings and one list of rules, with a memory of quiet reviews."""

    def __init__(self, team: Team, rules: Sequence[Rule]) -> None:
        self.team = team
        self.rules = rules
        # Load, missing data and forecasts depend on more than the metric that they name.
        self._plain = [rule for rule in rules if _metrics(rule)]
        self._others = [rule for rule in rules if not _metrics(rule)]
        self._columns = sorted({team.profile.column[m] for rule in rules for m in _metrics(rule)})
        self._quiet: dict[str, int] = {}
        """By athlete, the fingerprint of the last inputs on which no plain rule moved."""

    def review(
        self,
        history: History,
        today: date,
        standings: Mapping[str, Standing],
        forecasts: Iterable[Forecast] = (),
    ) -> list[Transition]:
        watched = np.hstack([history.values[:, self._columns], history.floors[:, self._columns]])
        rows = ~np.isnan(watched).all(axis=1)
        data = (history.days[rows].tobytes(), watched[rows].tobytes())
        inputs = hash((today, *standings.items(), *data))
        rules = self._others if self._quiet.get(history.athlete) == inputs else self.rules
        moved = review(self.team, history, today, rules, standings, forecasts) if rules else []
        if not any(transition.rule in self._plain for transition in moved):
            self._quiet[history.athlete] = inputs
        return moved


def _metrics(rule: Rule) -> list[str]:
    """The metrics that a rule reads, if it reads nothing else."""
    conditions = list(leaves(rule.when))
    names = [leaf.metric for leaf in conditions if isinstance(leaf, ValueIs | Deviates)]
    return names if len(names) == len(conditions) else []
