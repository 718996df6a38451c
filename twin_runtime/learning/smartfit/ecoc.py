"""Error-correcting output codes: many two-way questions that together name a level.

A code is (classes, questions). An entry is the side on which a class stands: +1, -1 or 0 (neither).
"""

from functools import cache
from itertools import combinations, product
from math import ceil, log2

import numpy as np

from twin_runtime.domain.history import Floats, Ints

DESIGNS = (
    "onevsone",
    "allpairs",
    "binarycomplete",
    "denserandom",
    "onevsall",
    "ordinal",
    "sparserandom",
    "ternarycomplete",
)
_RANDOM_DRAWS = 50


@cache
def code(design: str, classes: int) -> Ints:
    """A design's code. A question and its mirror image count as one, and start with +1."""
    each = np.eye(classes, dtype=np.int64)
    match design:
        case "onevsone" | "allpairs":
            return _distinct([each[a] - each[b] for a, b in combinations(range(classes), 2)])
        case "onevsall":
            return _distinct(list(2 * each - 1))
        case "ordinal":
            return _distinct(list(2 * np.cumsum(each, axis=0) - 1))
        case "binarycomplete":
            return _distinct([np.array(q) for q in product((1, -1), repeat=classes)])
        case "ternarycomplete":
            return _distinct([np.array(q) for q in product((1, 0, -1), repeat=classes)])
        case "denserandom":
            return _random_code((1, -1), classes, ceil(10 * log2(classes)))
        case "sparserandom":
            return _random_code((1, 0, 0, -1), classes, ceil(15 * log2(classes)))
    raise ValueError(f"the coding design is one of {', '.join(DESIGNS)}, not {design!r}")


def affordable_designs(classes: int) -> tuple[str, ...]:
    """The complete designs grow exponentially, so a search leaves them out past 50 questions."""
    most_classes = {"binarycomplete": 6, "ternarycomplete": 4}
    return tuple(design for design in DESIGNS if classes <= most_classes.get(design, classes))


def decode(answers: Floats, code: Ints) -> Floats:
    """(rows, classes): minus the mean hinge loss over the questions in which each class stands."""
    losses = np.maximum(0, 1 - answers[:, None, :] * code) / 2 * np.abs(code)
    return np.asarray(-losses.sum(axis=2) / np.abs(code).sum(axis=1))


def _distinct(questions: list[Ints]) -> Ints:
    two_sided = (q * q[np.flatnonzero(q)[0]] for q in questions if q.min() < 0 < q.max())
    distinct = list(dict.fromkeys(map(tuple, two_sided)))
    return np.array(distinct, dtype=np.int64).reshape(-1, len(questions[0])).T


def _random_code(entries: tuple[int, ...], classes: int, questions: int) -> Ints:
    """Of several draws, the one whose two closest classes differ in the most questions."""
    draws = np.random.default_rng(0).choice(entries, (_RANDOM_DRAWS, questions, classes))

    def separation(drawn: Ints) -> int:
        return min(int(np.count_nonzero(a * b < 0)) for a, b in combinations(drawn, 2))

    return max((_distinct(list(draw)) for draw in draws), key=separation)
