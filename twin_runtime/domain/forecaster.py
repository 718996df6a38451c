"""What twins and advice may ask of a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from twin_runtime.domain.history import Floats, Ints
from twin_runtime.domain.windows import Window


@dataclass(frozen=True, slots=True, eq=False)
class Prediction:
    """A model's answer for one window."""

    probabilities: Floats
    """(levels,), worst first."""
    filled: Floats
    """The window's values with the gaps that were imputed filled in; the other gaps stay NaN."""
    reasons: tuple[str, ...]
    """Plain sentences on what the forecast rests on, the weightiest first."""


class Forecaster(Protocol):
    """A fitted model. It can be pickled, and asking it changes nothing."""

    @property
    def name(self) -> str: ...

    @property
    def still_learning(self) -> str | None:
        """Why the team's scores cannot support a trained model yet; None once they do."""

    def predict(self, windows: Sequence[Window]) -> list[Prediction]:
        """Forecast each window, independently of the others in the batch."""

    def what_if(self, window: Window, values: Floats) -> Floats:
        """(n, levels) probabilities for n versions of `window.values`: (n, days, metrics)."""


def forecast_levels(probabilities: Floats) -> Ints:
    """The median level of each row, which minimises the mean absolute error."""
    below_half = np.cumsum(probabilities, axis=-1) < 0.5 - 1e-12
    return np.asarray(1 + below_half.sum(axis=-1), dtype=np.int64)
