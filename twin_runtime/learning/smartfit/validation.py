"""Inner cross-validation that shares its work between folds and between trials.

It answers as refitting a classifier for every fold would. Distances are computed once, a question
that two coding designs share is answered once, and leaving out rows that do not support an SVM
needs no new fit.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from twin_runtime.domain.history import Floats, Ints
from twin_runtime.learning.smartfit import ecoc, learners
from twin_runtime.learning.smartfit.distance import Points, distance, kernel_distance

Settings = Mapping[str, Any]
"""A classifier's searched parameters: k, design, kernel, order and scale, as they apply."""

LEAVE_ONE_OUT_ROWS = 200
_BLOCKS = 5


def make_folds(rows: int, folds: int | None = None) -> Ints:
    """Each row's fold. By default a row is its own fold, or in a large set one of five blocks."""
    folds = folds or (rows if rows <= LEAVE_ONE_OUT_ROWS else _BLOCKS)
    return np.arange(rows) * min(folds, rows) // rows


class HeldOut:
    """A classifier's answers for each row, from the rows of the other folds."""

    def __init__(
        self,
        classifier: str,
        points: Points,
        labels: Ints,
        folds: Ints,
        ranges: Floats,
        w_same: float,
        weights: Floats,
    ) -> None:
        self._classifier, self._labels, self._folds = classifier, labels, folds
        self._sizes = np.bincount(labels)
        measure = kernel_distance if classifier.startswith("svm") else distance
        self._distances = measure(points, points, ranges, w_same, weights)
        self._answers: dict[object, Floats] = {}

    def support(self, settings: Settings) -> Floats:
        """(rows, classes), as the classifier's own `support`."""
        if self._classifier == "knn":
            return learners.neighbour_votes(self._nearest, len(self._sizes), settings["k"])
        code = ecoc.code(settings["design"], len(self._sizes))
        return ecoc.decode(np.column_stack([self._answer(q, settings) for q in code.T]), code)

    def error(self, settings: Settings) -> float:
        """The share of rows that are wrong. Where errors have costs, each class counts equally."""
        wrong = self.support(settings).argmax(axis=1) != self._labels
        if self._classifier == "svm-cost-ecoc":
            return float(np.mean(np.bincount(self._labels, wrong) / self._sizes))
        return float(wrong.mean())

    @cached_property
    def _nearest(self) -> Ints:
        """Labels by nearness, with -1 for the rows of a row's own fold, which come last."""
        own_fold = self._folds[:, None] == self._folds
        order = learners.nearest_first(np.where(own_fold, np.inf, self._distances))
        return np.where(np.take_along_axis(own_fold, order, axis=1), -1, self._labels[order])

    def _answer(self, question: Ints, settings: Settings) -> Floats:
        key = (*question, *(settings.get(name) for name in ("k", "kernel", "order", "scale")))
        if key not in self._answers:
            if "k" in settings:
                sides = np.append(question, 0)[self._nearest]
                self._answers[key] = learners.neighbour_answers(sides, settings["k"])
            else:
                self._answers[key] = self._svm_answers(question, settings)
        return self._answers[key]

    def _svm_answers(self, question: Ints, settings: Settings) -> Floats:
        kernel = learners.kernel_matrix(
            self._distances, settings["kernel"], settings.get("order", 0), settings.get("scale", 0)
        )
        costs = None
        if self._classifier == "svm-cost-ecoc":
            costs = learners.side_costs(question, self._sizes)
        sides = question[self._labels]
        answers = np.empty(len(sides))
        to_refit = np.unique(self._folds)
        if len(to_refit) == len(sides):
            weights, intercept = learners.fit_svm(kernel, sides, costs)
            answers = kernel @ weights + intercept
            to_refit = self._folds[weights != 0]
        for fold in to_refit:
            held = self._folds == fold
            weights, intercept = learners.fit_svm(kernel, sides * ~held, costs)
            answers[held] = kernel[held] @ weights + intercept
        return answers
