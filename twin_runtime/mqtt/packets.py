"""As much of MQTT 3.1.1's wire format as the gate needs. No I/O."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

_MAX_PUBLISH_HEADER = 2 + 1024 + 2
"""A topic of up to 1,024 bytes, with its length and a packet id."""


class Malformed(Exception):
    """The bytes break the protocol, so the connection must close."""


class Kind(IntEnum):
    CONNECT = 1
    PUBLISH = 3
    PUBACK = 4
    PUBREC = 5
    PUBREL = 6
    PUBCOMP = 7
    SUBSCRIBE = 8
    UNSUBSCRIBE = 10
    PINGREQ = 12
    DISCONNECT = 14


class Refused(IntEnum):
    """Return codes of a CONNACK."""

    PROTOCOL_VERSION = 1
    UNAVAILABLE = 3
    NOT_AUTHORISED = 5


class Packet(NamedTuple):
    kind: int
    flags: int
    body: bytes
    cut_short: bool = False
    """It was over the limit, and `body` is only its start."""

    def __bytes__(self) -> bytes:
        header, length = bytearray([self.kind << 4 | self.flags]), len(self.body)
        while length > 127:
            header.append(length & 127 | 128)
            length >>= 7
        return bytes([*header, length]) + self.body


class Splitter:
    """Cuts a stream into packets, and never holds much more than one limit's worth."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._buffer = bytearray()
        self._to_skip = 0

    def feed(self, data: bytes) -> Iterator[Packet]:
        skipped = min(self._to_skip, len(data))
        self._to_skip -= skipped
        self._buffer += data[skipped:]
        while header := self._header():
            start, length = header
            too_large = length > self.limit + _MAX_PUBLISH_HEADER
            kept = _MAX_PUBLISH_HEADER if too_large else length
            if len(self._buffer) < start + kept:
                return
            first, body = self._buffer[0], bytes(self._buffer[start : start + kept])
            self._to_skip = max(0, start + length - len(self._buffer))
            del self._buffer[: start + length]
            yield Packet(first >> 4, first & 15, body, too_large)

    def _header(self) -> tuple[int, int] | None:
        """Where the next packet's body starts, and its length."""
        length = 0
        for place, byte in enumerate(self._buffer[1:5]):
            length |= (byte & 127) << 7 * place
            if byte < 128:
                return place + 2, length
        if len(self._buffer) >= 5:
            raise Malformed("a length of over four bytes")
        return None


class _Fields:
    def __init__(self, body: bytes) -> None:
        self._body = body
        self.place = 0

    def take(self, count: int) -> bytes:
        self.place += count
        if self.place > len(self._body):
            raise Malformed("the packet ends too soon")
        return self._body[self.place - count : self.place]

    def binary(self) -> bytes:
        return self.take(int.from_bytes(self.take(2)))

    def text(self) -> str:
        try:
            return self.binary().decode()
        except UnicodeDecodeError:
            raise Malformed("text that is not UTF-8") from None


@dataclass(frozen=True, slots=True)
class Connect:
    version: int
    keep_alive: int = 0
    client_id: str = ""
    password: str = ""


class Publish(NamedTuple):
    topic: str
    qos: int
    packet_id: bytes
    payload: bytes


def read_connect(packet: Packet) -> Connect:
    """Read a CONNECT. Its will and user name are passed over."""
    if packet.kind != Kind.CONNECT or packet.cut_short:
        raise Malformed("the first packet must be a CONNECT")
    fields = _Fields(packet.body)
    fields.binary()
    version, flags = fields.take(2)
    if version not in (3, 4):
        return Connect(version)
    keep_alive, client_id = int.from_bytes(fields.take(2)), fields.text()
    for _ in range(2 * bool(flags & 0x04) + bool(flags & 0x80)):
        fields.binary()
    return Connect(version, keep_alive, client_id, fields.text() if flags & 0x40 else "")


def read_publish(packet: Packet) -> Publish:
    fields, qos = _Fields(packet.body), packet.flags >> 1 & 3
    if qos == 3:
        raise Malformed("there is no QoS 3")
    topic, packet_id = fields.text(), fields.take(2 if qos else 0)
    if fields.place > _MAX_PUBLISH_HEADER:
        raise Malformed("a topic of over 1,024 bytes")
    return Publish(topic, qos, packet_id, packet.body[fields.place :])


def read_filters(packet: Packet) -> list[str]:
    """The topic filters of a SUBSCRIBE or an UNSUBSCRIBE."""
    fields = _Fields(packet.body)
    filters: list[str] = []
    fields.take(2)
    while fields.place < len(packet.body) or not filters:
        filters.append(fields.text())
        if packet.kind == Kind.SUBSCRIBE and fields.take(1)[0] > 2:
            raise Malformed("there is no QoS above 2")
    return filters


def connect(client_id: str, username: str) -> bytes:
    """A CONNECT for a clean session with no will and no keep-alive."""
    texts = b"".join(len(text).to_bytes(2) + text.encode() for text in (client_id, username))
    return bytes(Packet(Kind.CONNECT, 0, b"\x00\x04MQTT\x04\x82\x00\x00" + texts))


def refusal(reason: Refused, version: int = 4) -> bytes:
    if version == 5:
        return b"\x20\x03\x00\x84\x00"  # MQTT 5's own "unsupported protocol version"
    return bytes([0x20, 2, 0, reason])


def acknowledgement(kind: Kind, packet_id: bytes) -> bytes:
    return bytes([kind << 4, 2]) + packet_id
