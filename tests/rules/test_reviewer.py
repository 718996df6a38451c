import numpy as np

from tests.rules.diary import TEAM, ago, rule, so_far
from twin_runtime.domain.days import Day, Measure
from twin_runtime.domain.history import History
from twin_runtime.rules import alerts, reviewer
from twin_runtime.rules.templates import default_rules, red_flag_rules

RULES = [
    *red_flag_rules(TEAM.profile),
    *default_rules(TEAM.profile),
    rule({"kind": "missing", "of": "steps"}, id="no-steps"),
    rule({"kind": "value", "metric": "floors", "comparison": "above", "threshold": 2}, id="floors"),
]
CHOICES = {"steps": (1, 9000), "mood": (1, 2, 4), "fatigue": (1, 4), "pain": (0, 1)}


def test_it_says_what_a_full_review_would_whatever_changes(monkeypatch):
    judged = []

    def counting(team, history, today, rules, *more):
        judged.append(len(rules))
        return alerts.review(team, history, today, rules, *more)

    monkeypatch.setattr(reviewer, "review", counting)
    rng, remembering = np.random.default_rng(0), reviewer.Reviewer(TEAM, RULES)
    days = {ago(back): Day({"fatigue": Measure(4, "form")}) for back in range(-9, 20)}
    standings, moves = {}, 0
    for step in range(400):
        today = ago(-(step // 50))
        measures = days[ago(int(rng.integers(3)) - step // 50)].measures
        name = str(rng.choice([*CHOICES, "steps", "floors"]))
        if name == "floors":
            measures[name] = so_far(rng.choice([1, 5]))
        elif rng.random() < 0.3:
            measures.pop(name, None)
        else:
            measures[name] = Measure(rng.choice(CHOICES[name]), "form")
        if standings and rng.random() < 0.1:
            cleared = str(rng.choice(list(standings)))
            standings[cleared] = alerts.clear(standings[cleared], today)
        history = History.of(TEAM, "ana", days)
        expected = alerts.review(TEAM, history, today, RULES, standings)
        assert remembering.review(history, today, standings) == expected
        if rng.random() < 0.8:  # or else the commit failed, and it must say the same again
            standings |= {change.rule.id: change.standing for change in expected}
        moves += len(expected)
    assert moves > 30
    assert judged.count(1) > 30
