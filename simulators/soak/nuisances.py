"""Clients that misbehave. Each blocks briefly, and raises `OSError` if the broker is down."""

import socket
import time
from contextlib import ExitStack
from random import Random

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode

from simulators.soak.processes import HOST

_STORM = 100
_ANSWER_WITHIN_S = 10


def storm(port: int, token: str) -> None:
    """Connect many at once, in pairs that share a client id, and leave without a word."""
    clients = [_connected(port, token, f"storm-{number // 2}") for number in range(_STORM)]
    time.sleep(0.2)
    for client in clients:
        hang_up(client)


def stalled_subscriber(port: int, token: str, topics: str) -> Client:
    """A client that has subscribed, and will never read again."""
    client, subscribed = _connected(port, token, ""), []
    client.on_connect = lambda client, *_: client.subscribe(topics, qos=1)
    client.on_subscribe = lambda *_: subscribed.append(True)
    deadline = time.monotonic() + _ANSWER_WITHIN_S
    while not subscribed:
        if client.loop(0.1) != MQTTErrorCode.MQTT_ERR_SUCCESS or time.monotonic() > deadline:
            raise ConnectionError("the subscription got no answer")
    return client


def garbage(port: int, random: Random) -> None:
    """Noise, a browser, and packets with a length that is endless, huge or never filled."""
    starts = (b"", b"GET / HTTP/1.1\r\n\r\n", b"\x10\xff\xff\xff\xff", b"\x10\xff\xff\xff\x7f")
    with ExitStack() as stack:
        for start in (*starts, b"\x10\xff\x01\x00\x04MQTT\x04"):
            connection = socket.create_connection((HOST, port), _ANSWER_WITHIN_S)
            stack.enter_context(connection).sendall(start + random.randbytes(100))
        time.sleep(0.2)


def hang_up(client: Client) -> None:
    if connection := client.socket():
        connection.close()


def _connected(port: int, token: str, client_id: str) -> Client:
    client = Client(CallbackAPIVersion.VERSION2, client_id)
    client.username_pw_set(token.partition(".")[0], token)
    client.connect(HOST, port, keepalive=600)
    return client
