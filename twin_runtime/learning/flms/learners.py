"""The single classifiers that the paper compares FLMS with, at their libraries' defaults."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from twin_runtime.domain.history import Bools, Floats
from twin_runtime.learning.flms.ensemble import encode
from twin_runtime.learning.flms.timeline import Timeline

LSTM = "LSTM"
_STEPS = 4


def _lstm(seed: int, rows: int) -> Any:
    from twin_runtime.learning.flms.lstm import LstmClassifier  # an optional extra

    return LstmClassifier(seed)


_CLASSIFIERS: dict[str, Callable[[int, int], Any]] = {
    "XGBoost": lambda seed, rows: XGBClassifier(random_state=seed, n_jobs=1),
    "kNN": lambda seed, rows: KNeighborsClassifier(min(5, rows)),
    "MLP": lambda seed, rows: MLPClassifier(random_state=seed),
    "SVM": lambda seed, rows: SVC(),
    "tree": lambda seed, rows: DecisionTreeClassifier(random_state=seed),
    "forest": lambda seed, rows: RandomForestClassifier(random_state=seed),
    "AdaBoost": lambda seed, rows: AdaBoostClassifier(random_state=seed),
    LSTM: _lstm,
}


def installed_learners() -> list[str]:
    return [name for name in _CLASSIFIERS if name != LSTM or find_spec("torch")]


@dataclass(frozen=True, eq=False)
class SingleLearner:
    """A task: one classifier, refitted on everyone's past on the same days as forward LTXO."""

    name: str
    x: Floats
    outcome: Floats
    timeline: Timeline
    seed: int

    def __call__(self) -> Floats:
        """(2, rows): each later row's class, and the training accuracy of its model."""
        x = sequences(self.x, self.timeline) if self.name == LSTM else self.x
        classes, result = encode(self.outcome), np.full((2, len(x)), np.nan)
        for train, test in self.timeline.refits():
            said = self._classify(x[train], classes[train], x[np.concatenate([train, test])])
            result[0, test] = said[len(train) :]
            result[1, test] = np.mean(said[: len(train)] == classes[train])
        return result

    def _classify(self, x: Floats, classes: Bools, queries: Floats) -> Bools:
        if classes.all() or not classes.any() or not np.ptp(x, axis=0).any():
            return np.full(len(queries), classes.mean() > 0.5)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the paper keeps the defaults
            model = _CLASSIFIERS[self.name](self.seed, len(x)).fit(x, classes.astype(int))
        return np.asarray(model.predict(queries), dtype=bool)


def sequences(x: Floats, timeline: Timeline) -> Floats:
    """(rows, steps, columns): each row after the person's rows before it, their first repeated."""
    rows = np.arange(len(x))[:, None] + np.arange(1 - _STEPS, 1)
    return np.asarray(x[np.maximum(rows, timeline.first_row[:, None])])
