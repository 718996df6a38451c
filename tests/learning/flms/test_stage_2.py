import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from twin_runtime.learning.flms.ensemble import best_algorithms
from twin_runtime.learning.flms.grid import Fits
from twin_runtime.learning.flms.timeline import STRATEGIES, Timeline

# Rows 0-3 are one person's four weeks. Rows 4-6 are another's, who starts later and skips a week.
TWO = Timeline(np.array([0, 0, 0, 0, 1, 1, 1]), np.array([0, 7, 14, 21, 7, 14, 28]), 7)


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        ("LOPO", {"0123": "456", "456": "0123"}),
        ("LTXO", {"04": "12356", "15": "02346", "2": "013456", "36": "01245"}),
        ("ATU", {"2": "01", "3": "012", "6": "45"}),
        (
            "LOTPO",
            {"0": "123", "1": "023", "2": "013", "3": "012", "4": "56", "5": "46", "6": "45"},
        ),
    ],
)
def test_each_strategy_leaves_out_what_the_paper_says(strategy, expected):
    folds = TWO.folds("as_published", strategy)
    assert {"".join(map(str, f.test)): "".join(map(str, f.train)) for f in folds} == expected


@given(st.lists(st.sets(st.integers(0, 400), min_size=1, max_size=40), min_size=1, max_size=8))
def test_forward_predicts_later_rows_from_the_past_and_earlier_rows_without_later_ones(people):
    person = np.repeat(np.arange(len(people)), [len(days) for days in people])
    timeline = Timeline(person, np.concatenate([sorted(days) for days in people]), 7)
    earlier = timeline.earlier
    for strategy in STRATEGIES:
        for train, test in timeline.folds("forward", strategy):
            assert not set(train) & set(test)
            assert (timeline.day[test[~earlier[test]]] > timeline.day[train].max()).all()
            assert earlier[train].all() or not earlier[test].any()


def test_a_large_study_leaves_rows_out_in_blocks_and_still_predicts_them_all():
    timeline = Timeline(np.repeat(np.arange(100), 50), np.tile(np.arange(50), 100), 1)
    for strategy, count in (("LOPO", 60), ("LTXO", 26), ("LOTPO", 2600)):
        folds = timeline.folds("as_published", strategy)
        assert len(folds) == count
        assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(5000))


def test_predictions_stay_within_the_outcomes_that_were_trained_on():
    x, outcome = np.array([[0, 1, 0.5, 9, 0, 1, -4.0]]).T, np.array([0, 2, 1, 5, 1, 3, 0.0])
    said = Fits(x, outcome, TWO, "as_published", "ATU", ("linear",), 0)()[0]
    assert said == pytest.approx([np.nan, np.nan, 1, 2, np.nan, np.nan, 1], nan_ok=True)


def test_each_person_keeps_the_algorithm_with_the_least_absolute_error():
    first, second = [0, 0, 3, 2, 2], [1.5, 1.5, 1.5, np.nan, 0]
    tensor, person = np.array([[[first, second]]]), np.array([0, 0, 0, 1, 1])
    rows = np.ones(5, dtype=bool)
    # 3 against 4.5 for the first person, although the squares are 9 against 6.75.
    assert best_algorithms(tensor, np.zeros(5), person, rows).tolist() == [[[0, 1]]]
    assert best_algorithms(tensor, np.zeros(5), person, np.arange(5) > 1)[0, 0, 0] == 1
