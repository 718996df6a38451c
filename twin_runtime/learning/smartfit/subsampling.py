"""Thinning the common levels, so that they do not outvote the rare one."""

import numpy as np

from twin_runtime.domain.history import Floats, Ints

SUBSAMPLINGS = ("nearestToMin", "farthestFromMin")
UNBALANCE = 3
"""The paper's unbF."""
_FEWEST = 5


def subsample(distances: Floats, labels: Ints, method: str, unbalance: int = UNBALANCE) -> Ints:
    """The rows to keep, in order: at most `unbalance` times the rarest level's, of each level.

    All are kept while a level has under five rows, since too few would be left.
    """
    if method not in SUBSAMPLINGS:
        raise ValueError(f"subsampling is one of {', '.join(SUBSAMPLINGS)}, not {method!r}")
    levels, sizes = np.unique(labels, return_counts=True)
    if sizes.min() < _FEWEST:
        return np.arange(len(labels))
    to_rarest = distances[:, labels == levels[sizes.argmin()]].min(axis=1)
    order = np.argsort(to_rarest if method == "nearestToMin" else -to_rarest, kind="stable")
    kept = [order[labels[order] == level][: unbalance * sizes.min()] for level in levels]
    return np.sort(np.concatenate(kept))
