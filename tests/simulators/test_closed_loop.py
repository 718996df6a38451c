from datetime import timedelta

import numpy as np
import pytest

from benchmarks.advice_closed_loop import run_team
from simulators.closed_loop import ClosedLoop
from simulators.physiology import COLUMN
from simulators.squad import Settings, Squad
from twin_runtime.domain.messages import Advice, Change, Plan


def sleep_tonight(squad):
    tomorrow = squad.today + timedelta(days=1)
    change = Change(metric="asleep_min", day=tomorrow, from_=430, to=555)
    plan = Plan(target="good", reached=True, probabilities=(), changes=(change,), text="")
    return [Advice(athlete=athlete, day=tomorrow, plans=(plan,)) for athlete in squad.athletes]


def test_a_share_of_athletes_follow_and_new_advice_cannot_undo_a_night():
    squad = Squad(Settings(athletes=200)).run(7)
    loop = ClosedLoop(squad, follow_chance=0.7)
    loop.step(sleep_tonight(squad))
    day = loop.step(Advice(athlete=athlete, day=squad.today) for athlete in squad.athletes)
    assert np.mean(day.truth[:, COLUMN["asleep_min"]] == 555) == pytest.approx(0.7, abs=0.08)


def test_foresight_agrees_with_the_scores_that_then_come():
    advised, plain = (Squad(Settings(athletes=600)).run(7) for _ in range(2))
    foresight = advised.foresight(advised.today + timedelta(days=1))
    changes = sleep_tonight(advised)[0].plans[0].changes
    expected = foresight.expected(dict.fromkeys(range(600), changes)), foresight.expected({})
    loop = ClosedLoop(advised, follow_chance=1)
    loop.step(sleep_tonight(advised))
    came = loop.step().scores, plain.run(1).step().scores
    assert np.mean(came, axis=1) == pytest.approx(np.mean(expected, axis=1), abs=0.05)
    assert came[0].mean() > came[1].mean() + 0.2


def test_followed_advice_earns_most_of_the_best_gain():
    totals, _ = run_team(Settings(athletes=22), "history", days=4)
    assert 0.7 < totals["gain"] / totals["best"] <= 1
    assert totals["right"] > 0.9 * totals["changes"]
    assert totals["raised"] > 0
