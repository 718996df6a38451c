import numpy as np
import pytest

from simulators.cohort import TARGET, simulate_cohort
from twin_runtime.learning.flms.panel import make_panel


def test_the_cohort_has_the_papers_shape():
    panel = make_panel(simulate_cohort(), TARGET, change=True)
    assert (panel.summary.people, panel.features.shape, len(panel.sensors)) == (45, (507, 61), 6)
    assert panel.summary.sparsity == pytest.approx(0.35, abs=0.01)


@pytest.mark.parametrize(("causes", "share"), [(("location", "screen"), 0.2), ((), 0)])
def test_the_causes_explain_the_stated_share_of_the_changes(causes, share):
    table = simulate_cohort(causes=causes, rows=8000, missing=0)
    change = table.groupby("athlete")[TARGET].diff().dropna()
    x = np.log1p(table.filter(regex=r"\.f0[12]").loc[change.index]).assign(one=1)
    left = np.linalg.lstsq(x, change)[1][0] / len(change)
    assert 1 - left / change.var() == pytest.approx(share, abs=0.025)
