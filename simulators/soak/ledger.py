"""The soak's own account of every message, kept by the senders and apart from the runtime."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import NamedTuple

from simulators.soak.scripts import Message, Script
from twin_runtime.domain.readings import Reading, Score


class Entry(NamedTuple):
    message: Message
    sent: float | None
    """In seconds since the soak began, like `answered`. None if it never was."""
    answered: float | None
    receipt: tuple[int, int] | None = None
    """How many values were stored, and how many rejected. A PUBACK says neither."""


class Identity(NamedTuple):
    """What makes a value the same one, however often it is sent."""

    athlete: str
    source: str
    metric: str
    when: date | datetime


def score_identity(athlete: str, day: date) -> Identity:
    return Identity(athlete, "coach", "score", day)


def read_notes(script: Script, notes: Iterable[str], began: float) -> list[Entry]:
    """Join a gateway's notes to its script. An answer may be noted before its message is."""
    written = [json.loads(line) for line in notes if line.endswith("\n")]
    sent = [note for note in written if "sent" in note]
    answers = {note["answered"]: note for note in reversed(written) if "answered" in note}
    entries = []
    for message, note in zip(script.messages, sent, strict=False):
        answer = answers.get(note["sent"], {})
        answered = answer["time"] - began if answer else None
        receipt = (answer["stored"], answer["rejected"]) if "stored" in answer else None
        entries.append(Entry(message, note["time"] - began, answered, receipt))
    return entries + [Entry(message, None, None) for message in script.messages[len(sent) :]]


@dataclass
class Ledger:
    entries: list[Entry] = field(default_factory=list)

    def acknowledged(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.answered is not None]

    def allowed(self) -> dict[Identity, set[float | None]]:
        """What the record may hold for each identity, where None is nothing.

        That is the newest version that was acknowledged, or a newer one that got no answer.
        """
        versions = defaultdict(list)
        for message, sent, answered, _ in self.entries:
            if message.item and sent is not None:
                for identity, value in _values(message.athlete, message.item):
                    versions[identity].append((message.item.as_of, answered is not None, value))
        allowed: dict[Identity, set[float | None]] = {}
        for identity, own in versions.items():
            allowed[identity] = possible = set()
            for _, acknowledged, value in sorted(own, reverse=True):
                possible.add(value)
                if acknowledged:
                    break
            else:
                possible.add(None)
        return allowed

    def in_flight(self, second: float) -> int:
        """How many messages had been sent and not yet answered."""
        return sum(
            sent is not None and sent <= second and (answered is None or answered > second)
            for _, sent, answered, _ in self.entries
        )


def _values(athlete: str, item: Reading | Score) -> Iterator[tuple[Identity, float | None]]:
    if isinstance(item, Score):
        yield score_identity(athlete, item.day), item.level
    elif when := item.at or item.day:
        for metric, value in item.values.items():
            yield Identity(athlete, item.source, metric, when), value
