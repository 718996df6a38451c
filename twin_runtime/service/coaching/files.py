"""What the app asks of the device adapters, which it may not import, and a preview of a read."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import Any, Protocol, TextIO

from twin_runtime.domain.days import Day
from twin_runtime.domain.readings import Score
from twin_runtime.domain.team import Athlete, Team
from twin_runtime.service.admission import Content, admit_content
from twin_runtime.service.importing import Item
from twin_runtime.store.readings import Batch


@dataclass(frozen=True)
class Order:
    """Files to read for a team, and what the coach has said about them."""

    paths: Sequence[Path]
    team: Team
    members: Mapping[str, Athlete]
    athlete: str | None
    mapping: Mapping[str, Any]
    now: datetime


@dataclass(frozen=True)
class Read:
    """What the files hold, or else the `fault` that stopped the read."""

    items: Sequence[Item] = ()
    problems: Sequence[tuple[str, str]] = ()
    """The place and the cause of all that was left out."""
    fault: str = ""
    option: str = ""
    """The field of the mapping, or `athlete`, that would settle the fault."""


class FileFormats(Protocol):
    """It is sent to a worker process, so it can be pickled."""

    def read(self, order: Order, progress: Callable[[int, int], None]) -> Read: ...

    def write_table(self, athletes: Iterable[tuple[str, Mapping[date, Day]]], out: TextIO) -> None:
        """Write what `twin export` does."""


@dataclass
class Share:
    """What one athlete would gain."""

    days: set[date] = field(default_factory=set)
    metrics: set[str] = field(default_factory=set)
    values: int = 0
    scores: int = 0


@dataclass
class Preview:
    shares: dict[str, Share] = field(default_factory=dict)
    strangers: set[str] = field(default_factory=set)
    """Those in the files who are not on the roster."""
    rejected: Counter[str] = field(default_factory=Counter)
    """How often each cause occurred."""
    first_place: dict[str, str] = field(default_factory=dict)

    def reject(self, place: str, cause: str) -> None:
        self.rejected[cause] += 1
        self.first_place.setdefault(cause, place)


def preview(order: Order, read: Read) -> Preview:
    """Put every item through the checks of a real import, and store nothing."""
    found = Preview()
    for place, cause in read.problems:
        found.reject(place, cause)
    for name, item, place in read.items:
        if (athlete := order.members.get(name)) is None:
            found.strangers.add(name)
            continue
        valid, rejected = admit_content(Batch(order.now), order.team, athlete, "", Content.of(item))
        for rejection in rejected:
            found.reject(place, rejection.describe())
        if not valid:
            continue
        share = found.shares.setdefault(name, Share())
        share.days.update([item.day] if item.day else [])
        if isinstance(item, Score):
            share.scores += item.level is not None
        else:
            given = {metric for metric, value in item.values.items() if value is not None}
            kept = given - {rejection.metric for rejection in rejected}
            share.metrics |= kept
            share.values += len(kept)
    return found
