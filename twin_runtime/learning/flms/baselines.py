"""What can be predicted with no sensors at all, and whether FLMS does better."""

import numpy as np

from twin_runtime.domain.history import Floats
from twin_runtime.learning.flms.ensemble import encode
from twin_runtime.learning.flms.findings import Performance, Rival
from twin_runtime.learning.flms.panel import Panel


def baselines(panel: Panel) -> dict[str, Floats]:
    """Predictions for the later rows, each from labels before it."""
    outcome, timeline = panel.outcome, panel.timeline
    rises = encode(outcome[timeline.earlier]).mean()
    always = {
        "majority": np.full(len(outcome), rises - 0.5),
        "same as last time": np.roll(outcome, 1),
    }
    if not panel.summary.change:
        return {**always, "their own mean": panel.own_mean}
    # A personal model can follow someone's steady climb with no help from their sensors.
    so_far = np.cumsum(outcome) - outcome
    trend = so_far - so_far[timeline.first_row]
    return {**always, "their own trend": trend, "back towards their own mean": panel.own_mean}


def verdict(forward: Performance, rivals: list[Rival]) -> tuple[bool, str]:
    """Whether FLMS beats every baseline beyond chance, and that in words."""
    best = max(rivals, key=lambda rival: rival.balanced_accuracy)
    unbeaten = [rival for rival in rivals if not rival.lead_interval[0] > 0]
    if not unbeaten:
        claim = "The sensors beat every baseline"
    elif best.lead > 0:
        best = max(unbeaten, key=lambda rival: rival.balanced_accuracy)
        claim = "The sensors do not beat the baselines by more than chance could"
    else:
        claim = "The sensors do not beat the baselines"
    low, high = best.lead_interval
    return not unbeaten, (
        f"{claim}. Forward in time, FLMS has a balanced accuracy of "
        f"{forward.balanced_accuracy:.2f} on {forward.rows:,} rows, and “{best.name}”, which needs "
        f"no sensors, has {best.balanced_accuracy:.2f} "
        f"(difference {best.lead:+.2f}, 95% interval {low:+.2f} to {high:+.2f})."
    )
