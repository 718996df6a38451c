"""Does advice keep quiet? Athletes differ in level and in habits, but no metric moves a score.

A model is trained only for a team whose gate opens: behind a shut gate, none is ever asked.
"""

import argparse
from datetime import datetime, time

from simulators.squad import Settings, Squad
from twin_runtime.advice.evidence import gather_evidence
from twin_runtime.advice.planner import advise
from twin_runtime.domain.windows import WindowMaker
from twin_runtime.learning.training import train

SIZES = ((22, 100), (11, 30), (3, 100), (1, 100))


def athletes_with_a_plan(squad, evidence):
    team, histories, today = squad.team, squad.histories(), squad.today
    forecaster = train(team, histories, today).forecaster
    day, now = team.schedule.next_after(today), datetime.combine(today, time(8))
    windows = (WindowMaker(team).window(history, day, now) for history in histories)
    advices = [advise(team, window, forecaster, evidence, today) for window in windows]
    assert all(advice.plans or advice.reason for advice in advices)
    return sum(bool(advice.plans) for advice in advices)


def ever_opens(squad):
    """Whether the gate is open at any weekly look: a live team is tested again and again."""
    histories = squad.histories()
    return any(
        gather_evidence(squad.team, [history.before(day.day) for history in histories]).admitted
        for day in squad.days[::-7]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    seeds = parser.parse_args().seeds
    print("| Athletes × scores | Gate shut | Teams with no plan | Athletes with no plan ", end="")
    print("| Shut in every week so far |\n|---|---|---|---|---|")
    for athletes, scores in SIZES:
        planned, opened = [], 0
        for seed in range(seeds):
            squad = Squad(Settings(athletes, seed, cause_share=0)).run_until_scored(scores)
            evidence = gather_evidence(squad.team, squad.histories())
            opened += bool(evidence.admitted) or ever_opens(squad)
            if evidence.admitted:
                planned.append(athletes_with_a_plan(squad, evidence))
        print(
            f"| {athletes} × {scores} | {1 - len(planned) / seeds:.1%} "
            f"| {1 - sum(map(bool, planned)) / seeds:.1%} "
            f"| {1 - sum(planned) / seeds / athletes:.1%} | {1 - opened / seeds:.1%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
