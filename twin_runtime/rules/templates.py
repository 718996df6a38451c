"""Ready-made rules: those that are always on, those a team starts with, and those to pick from."""

from collections.abc import Iterable, Mapping
from typing import Literal

from twin_runtime.domain.catalogue import RED_FLAGS
from twin_runtime.domain.errors import InputError
from twin_runtime.domain.messages import Plan
from twin_runtime.domain.profile import Profile
from twin_runtime.rules.model import (
    Condition,
    Deviates,
    ForecastIs,
    Group,
    LoadIs,
    Missing,
    Rule,
    ValueIs,
    misfit,
    parse_rule,
)

_WORSE: dict[str, Literal["below", "above"]] = {
    "fatigue": "below",
    "soreness": "below",
    "stress": "below",
    "mood": "below",
    "sleep_quality": "below",
    "readiness": "below",
    "reported_sleep_h": "below",
    "asleep_min": "below",
    "hrv_rmssd_ms": "below",
    "resting_hr_bpm": "above",
}


def _worse(count: int, by: float) -> Group:
    signs = (Deviates(metric=name, direction=side, by=by) for name, side in _WORSE.items())
    return Group(match="at_least", count=count, conditions=tuple(signs))


_ALWAYS = tuple(
    Rule(
        id=name,
        name=name.capitalize(),
        severity="urgent",
        when=ValueIs(metric=name, comparison="at_least", threshold=1),
    )
    for name in RED_FLAGS
)

_DEFAULTS = (
    Rule(
        id="off-normal",
        name="Not their usual self",
        when=Group(match="any", conditions=(_worse(2, by=1.75), _worse(1, by=2.5))),
    ),
    Rule(
        id="low-mood",
        name="Lasting low mood",
        when=ValueIs(metric="mood", comparison="at_most", threshold=2, days=3, within=7),
        note="Have a quiet word, away from the others.",
    ),
)

_OTHERS = (
    Rule(
        name="Short sleep",
        when=ValueIs(metric="asleep_min", comparison="below", threshold=420, days=3),
    ),
    Rule(
        name="Raised resting heart rate",
        when=Deviates(metric="resting_hr_bpm", direction="above", days=2),
    ),
    Rule(
        name="Sore for days",
        when=ValueIs(metric="soreness", comparison="at_most", threshold=2, days=3),
    ),
    Rule(
        name="Jump in load",
        severity="info",
        when=LoadIs(measure="load_change", comparison="above", threshold=1.5, days=2),
    ),
    Rule(
        name="No easy days",
        severity="info",
        when=LoadIs(measure="monotony", comparison="above", threshold=2),
    ),
    Rule(name="Gone quiet", severity="info", when=Missing(days=4)),
)


def red_flag_rules(profile: Profile) -> list[Rule]:
    """Pain and illness. These apply to every team, and cannot be edited or switched off."""
    return [rule for rule in _ALWAYS if rule.id in profile.column]


def default_rules(profile: Profile) -> list[Rule]:
    """The rules that a new team starts with."""
    return _fitted(_DEFAULTS, profile)


def templates(profile: Profile) -> list[Rule]:
    """Starting points for the editor, the default rules among them."""
    forecast = Rule(name="Low forecast", when=ForecastIs(level=profile.levels[0]))
    return _fitted((*_DEFAULTS, *_OTHERS, forecast), profile)


def rule_from_plan(
    plan: Plan, profile: Profile, thresholds: Mapping[str, float] | None = None, days: int = 1
) -> Rule:
    """A rule that fires when any step of the plan is missed. `thresholds` adjusts its numbers."""
    if not plan.changes:
        raise InputError("this advice changes nothing, so there is nothing to watch")
    conditions = []
    for name in dict.fromkeys(change.metric for change in plan.changes):
        changes = [change for change in plan.changes if change.metric == name]
        more = changes[0].to > changes[0].from_
        # A rule applies to every day, so it asks only for the mildest of the plan's steps.
        mildest = (min if more else max)(change.to for change in changes)
        conditions.append(
            {
                "kind": "value",
                "metric": name,
                "comparison": "below" if more else "above",
                "threshold": (thresholds or {}).get(name, mildest),
                "days": days,
            }
        )
    labels = dict.fromkeys(profile.by_name[change.metric].label for change in plan.changes)
    when = {"kind": "group", "match": "any", "conditions": conditions}
    name = f"Advice on {' and '.join(labels)}"[:80]
    return parse_rule({"name": name, "severity": "info", "when": when}, profile)


def _fitted(rules: Iterable[Rule], profile: Profile) -> list[Rule]:
    """The rules without their conditions on metrics that the profile lacks."""
    pruned = ((rule, _pruned(rule.when, profile)) for rule in rules)
    return [rule.model_copy(update={"when": when}) for rule, when in pruned if when]


def _pruned(condition: Condition, profile: Profile) -> Condition | None:
    if not isinstance(condition, Group):
        return None if misfit(condition, profile) else condition
    kept = tuple(filter(None, (_pruned(member, profile) for member in condition.conditions)))
    if len(kept) < condition.needed:
        return None
    return condition.model_copy(update={"conditions": kept})
