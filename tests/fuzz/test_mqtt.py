"""The wire format, and the gate of a real `twin serve`."""

import json
import socket
from contextlib import suppress
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import raw_mqtt as wire
from tests.fuzz.damage import damaged_bytes, damaged_json, fuzzing
from tests.fuzz.samples import PAYLOADS
from tests.raw_mqtt import Raw
from twin_runtime.mqtt import packets
from twin_runtime.mqtt.packets import Kind, Malformed, Packet, Splitter

TOPIC = "twin/v1/fuzzed/ana/in/readings"
GOOD = json.dumps({"source": "watch", "day": "2025-05-04", "values": {"steps": 1}}).encode()
SAMPLES = [wire.connect("id.secret"), wire.publish(TOPIC, GOOD), wire.subscribe("twin/#", "a/+")]

sizes = st.sampled_from([0, 1, 2, 127, 128, 1128, 1129, 16_383, 16_384])
bodies = st.binary(max_size=12) | sizes.map(bytes)
any_packet = st.builds(Packet, st.integers(0, 15), st.integers(0, 15), bodies, st.just(False))
levels = st.sampled_from(
    ["twin", "v1", "fuzzed", "ana", "in", "+", "#", "", "a#", "$SYS", "\0", "("]
)
names = st.lists(levels, max_size=7).map("/".join)
after_connect = st.one_of(
    any_packet.map(bytes),
    st.sampled_from(SAMPLES).flatmap(damaged_bytes),
    st.builds(wire.subscribe, names, qos=st.integers(0, 3)),
    names.map(lambda name: bytes(Packet(Kind.UNSUBSCRIBE, 2, b"\0\1" + wire.text(name)))),
    names.map(lambda name: wire.publish(f"twin/v1/fuzzed/{name}", GOOD)),
    st.binary(min_size=2, max_size=2).map(lambda id: packets.acknowledgement(Kind.PUBACK, id)),
    st.sampled_from([wire.PING, wire.subscribe("#"), wire.publish(f"{TOPIC}/r", GOOD)]),
)


@fuzzing
@given(st.lists(any_packet, max_size=5), st.lists(st.integers(0, 20_000), max_size=8))
def test_packets_come_out_as_they_went_in_wherever_the_stream_is_cut(sent, cuts):
    stream, splitter = b"".join(map(bytes, sent)), Splitter(limit=100)
    edges = [0, *sorted(cut % (len(stream) + 1) for cut in cuts), len(stream)]
    got = [one for start, end in pairwise(edges) for one in splitter.feed(stream[start:end])]
    # The limit is the payload's, so a packet may be longer by the longest topic and its id.
    assert got == [
        one if len(one.body) <= 1128 else one._replace(body=one.body[:1028], cut_short=True)
        for one in sent
    ]


@pytest.mark.parametrize("read", [packets.read_connect, packets.read_publish, packets.read_filters])
@fuzzing
@given(st.sampled_from(SAMPLES).flatmap(damaged_bytes) | any_packet.map(bytes))
def test_a_damaged_packet_is_read_or_called_malformed(read, stream):
    with suppress(Malformed):
        for packet in Splitter(limit=100).feed(stream):
            assert read(packet)


@pytest.fixture(scope="module")
def token(served):
    return served.add_team("fuzzed", ["ana"])


@pytest.fixture(scope="module")
def bystander(served, token):
    with Raw(served.mqtt_port, token) as client:
        yield client


@fuzzing
@given(st.lists(after_connect, min_size=1, max_size=4))
def test_no_stream_of_packets_hangs_its_connection_or_harms_another(served, token, bystander, sent):
    with Raw(served.mqtt_port, token) as client:
        with suppress(OSError):
            client.socket.sendall(b"".join(sent))
            client.socket.shutdown(socket.SHUT_WR)
        list(client.packets)  # ends only when the server closes its side
    assert bystander.ask(wire.publish(TOPIC, GOOD, 7)) == Packet(Kind.PUBACK, 0, b"\0\7")
    assert "Traceback" not in served.log.read_text()


@fuzzing
@given(damaged_json(PAYLOADS["readings"]))
def test_a_damaged_payload_is_acknowledged_and_keeps_its_connection(served, token, payload):
    with Raw(served.mqtt_port, token) as client:
        assert client.ask(wire.publish(TOPIC, payload)) == Packet(Kind.PUBACK, 0, b"\0\1")
