import numpy as np
import pytest
from scipy import stats

from twin_runtime.learning.smartfit import FeatureSelector, significance
from twin_runtime.learning.smartfit.selection import select

RNG = np.random.default_rng(3)
LABELS = RNG.choice(3, 120)
NORMAL = RNG.normal(size=120) + 0.3 * LABELS
UNEQUAL = RNG.normal(size=120) * (1 + 0.6 * LABELS)
SKEWED = RNG.exponential(size=120) + 0.3 * LABELS
TIED = RNG.integers(1, 4, 120) + (LABELS == 2)
COLUMNS = np.column_stack([NORMAL, UNEQUAL, SKEWED, TIED])
COLUMNS[RNG.random(COLUMNS.shape) < 0.15] = np.nan


def by_level(column):
    return [column[~np.isnan(column) & (level == LABELS)] for level in range(3)]


@pytest.mark.parametrize(
    ("ours", "scipys"),
    [
        (significance.anova, stats.f_oneway),
        (significance.kruskal_wallis, stats.kruskal),
        (significance.bartlett, stats.bartlett),
    ],
)
def test_p_values_are_scipys(ours, scipys):
    expected = [scipys(*by_level(column)).pvalue for column in COLUMNS.T]
    assert ours(COLUMNS, LABELS) == pytest.approx(expected)


def test_the_anderson_darling_statistic_is_scipys():
    expected = [
        stats.goodness_of_fit(stats.norm, c[~np.isnan(c)], n_mc_samples=1).statistic
        for c in COLUMNS.T
    ]
    assert significance.anderson_darling(COLUMNS) == pytest.approx(expected)


def test_one_normal_sample_in_twenty_is_called_not_normal():
    samples = np.random.default_rng(0).normal(size=(40, 4000))
    assert significance.looks_normal(samples).mean() == pytest.approx(0.95, abs=0.01)


def test_pearson_is_scipys_on_the_rows_that_have_both():
    both = ~np.isnan(COLUMNS[:, [0, 2]]).any(axis=1)
    expected = stats.pearsonr(COLUMNS[both, 0], COLUMNS[both, 2])
    r, p = significance.pearson(COLUMNS)
    assert (r[0, 2], p[0, 2]) == pytest.approx(tuple(expected))


def test_only_a_normal_feature_of_equal_variances_gets_anova():
    assert significance.looks_normal(COLUMNS).tolist() == [True, True, False, False]
    assert stats.bartlett(*by_level(COLUMNS[:, 1])).pvalue < 0.05
    tests = [stats.f_oneway, stats.kruskal, stats.kruskal, stats.kruskal]
    expected = [test(*by_level(c)).pvalue for test, c in zip(tests, COLUMNS.T, strict=True)]
    assert significance.p_values(COLUMNS, LABELS) == pytest.approx(expected)


def test_constant_and_empty_features_are_never_significant():
    only_one_level = np.where(LABELS == 0, NORMAL, np.nan)
    columns = np.column_stack([np.full(120, 0.1), np.full(120, np.nan), only_one_level])
    assert significance.p_values(columns, LABELS).tolist() == [1, 1, 1]


def test_of_two_correlated_features_the_weaker_goes():
    noise = np.random.default_rng(0).normal(size=(3, 120))
    strong = LABELS + 0.5 * noise[0]
    columns = np.column_stack([strong + noise[1], noise[2], strong, (LABELS == 1) + noise[2]])
    assert select(columns, LABELS).features.tolist() == [2, 3]


def test_when_no_feature_passes_it_says_so_and_falls_back():
    labels = np.arange(60) % 3
    selection = select(np.repeat(np.random.default_rng(0).random((20, 5)), 3, axis=0), labels)
    assert selection.fell_back
    assert len(selection.features) > 0


def test_the_selector_keeps_the_athlete_column():
    table = np.column_stack([np.arange(120) % 7, np.ones(120), LABELS + NORMAL])
    selector = FeatureSelector(athlete_column=0).fit(table, LABELS)
    assert selector.get_support().tolist() == [True, False, True]
