import numpy as np
import pytest
from sklearn.impute import KNNImputer

from twin_runtime.learning.smartfit import KnnImputer
from twin_runtime.learning.smartfit.distance import Points, feature_ranges
from twin_runtime.learning.smartfit.imputation import Donors, choose_imputation
from twin_runtime.learning.smartfit.subsampling import SUBSAMPLINGS

nan = np.nan


def gappy(rows=90, missing=0.25, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.choice(3, rows, p=[0.12, 0.7, 0.18])
    table = rng.normal(size=(rows, 6)) + labels[:, None] * rng.random(6)
    return np.where(rng.random(table.shape) < missing, nan, table), labels


def test_a_gap_gets_the_similarity_weighted_mean_of_the_nearest_donors_that_have_it():
    donors = Points.of(np.array([[0, nan], [1, 100], [4, 200], [10, 900]]), None)
    filled = Donors(donors, np.array([10, 800]), 1, k=2).fill(Points.of(np.array([[0, nan]]), None))
    assert filled.features[0] == pytest.approx([0, (0.9 * 100 + 0.6 * 200) / (0.9 + 0.6)])


@pytest.mark.parametrize("missing", [0.2, 0.9])
def test_it_agrees_with_scikit_learn_given_the_same_distance(missing):
    table, _ = gappy(missing=0)
    table[np.random.default_rng(1).random(90) < missing, :2] = nan
    ranges = feature_ranges(table)
    reference = KNNImputer(
        n_neighbors=4,
        metric=lambda a, b, missing_values: np.nanmean(np.abs(a - b) / ranges),
        weights=lambda distances: 1 - distances,
    )
    points = Points.of(table, None)
    filled = Donors(points, ranges, 1, k=4).fill(points).features
    assert filled == pytest.approx(reference.fit_transform(table))


def test_the_choice_has_the_lowest_mean_p_value_of_the_grid():
    table, labels = gappy()
    points = Points.of(table, None)
    each = [
        choose_imputation(points, labels, (k,), (method,)).selection.p_values.mean()
        for k in (0, 2, 3, 4, 5)
        for method in SUBSAMPLINGS
    ]
    assert len(set(each)) > 5
    assert choose_imputation(points, labels).selection.p_values.mean() == min(each)


def test_a_training_row_is_imputed_as_it_would_be_with_no_label():
    table, labels = gappy()
    chosen = choose_imputation(Points.of(table, None), labels, neighbours=(3,))
    unlabelled = chosen.donors.fill(Points.of(table, None))
    np.testing.assert_allclose(chosen.filled.features, unlabelled.features)


@pytest.mark.parametrize("column", [0, 2, -1])
def test_the_imputer_keeps_the_athlete_column_and_every_measured_value(column):
    table, labels = gappy()
    table[:, column] = np.arange(90) % 9
    filled = KnnImputer(athlete_column=column).fit_transform(table, labels)
    assert not np.isnan(filled).any()
    assert (filled == table)[~np.isnan(table)].all()
