"""MQTT on a bare socket, for what no client library would send or leave unread."""

import socket

from twin_runtime.mqtt.packets import Kind, Packet, Splitter

PING = b"\xc0\x00"
CONNACK, SUBACK, PINGRESP = 2, 9, 13


def text(value):
    return len(value.encode()).to_bytes(2) + value.encode()


def connect(token, client_id=""):
    body = b"\x00\x04MQTT\x04\xc2\x00\x00" + text(client_id) + text("user") + text(token)
    return bytes(Packet(Kind.CONNECT, 0, body))


def publish(topic, payload, packet_id=1):
    return bytes(Packet(Kind.PUBLISH, 2, text(topic) + packet_id.to_bytes(2) + payload))


def subscribe(*filters, qos=1):
    body = b"\x00\x01" + b"".join(text(one) + bytes([qos]) for one in filters)
    return bytes(Packet(Kind.SUBSCRIBE, 2, body))


class Raw:
    """A connection to a server of the test's own. The timeout only keeps a failure from hanging."""

    def __init__(self, port, token=None):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=90)
        self.packets = self._read()
        if token:
            self.socket.sendall(connect(token))
            self.code = next(self.packets).body[1]

    def ask(self, data):
        """The next packet after sending, or None if the server closed the connection."""
        self.socket.sendall(data)
        return next(self.packets, None)

    def _read(self):
        splitter = Splitter(2**28)
        try:
            while data := self.socket.recv(65_536):
                yield from splitter.feed(data)
        except ConnectionResetError:
            return

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()
