"""What the SmartFit estimators share: they accept NaN, and a column that numbers the athletes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from twin_runtime.domain.history import Ints
from twin_runtime.learning.smartfit.distance import Points

_ACCEPTED = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class WindowEstimator(BaseEstimator):  # type: ignore[misc]
    athlete_column: int | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags

    def _training_points(self, X: ArrayLike, y: ArrayLike) -> tuple[Points, Ints]:
        """The checked rows, and their labels as positions in `classes_`."""
        table, y = validate_data(self, X, y, **_ACCEPTED)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds one class only; at least two are needed")
        return Points.of(table, self.athlete_column), labels

    def _new_points(self, X: ArrayLike) -> Points:
        check_is_fitted(self)
        return Points.of(validate_data(self, X, reset=False, **_ACCEPTED), self.athlete_column)
