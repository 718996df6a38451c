"""The topic filters in use, as a tree. amqtt would try every one of them on every message."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from paho.mqtt.matcher import MQTTMatcher


class Filters:
    def __init__(self) -> None:
        self._tree: Any = MQTTMatcher()  # type: ignore[no-untyped-call]
        self._holders: Counter[str] = Counter()

    def hold(self, filters: Iterable[str]) -> None:
        for one in filters:
            self._holders[one] += 1
            self._tree[one] = one

    def release(self, filters: Iterable[str]) -> None:
        for one in filters:
            self._holders[one] -= 1
            if not self._holders[one]:
                del self._holders[one], self._tree[one]

    def matching(self, topic: str) -> Iterator[str]:
        return self._tree.iter_match(topic) if self._holders else iter(())
