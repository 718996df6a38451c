"""How fast readings are stored, with twins, rules and trained models live."""

import asyncio
import subprocess
import time

from benchmarks.live import peers, wire
from benchmarks.live.fleet import metric
from tests.served import eventually

MESSAGES = 60_000


def _rate(fleet, port, count, each=1, receipts=False, finish=lambda: None):
    """Readings a second, from the first connection until `finish` returns."""
    packets = wire.encode(fleet.readings(count, each, receipts))
    started = time.perf_counter()
    asyncio.run(wire.flood(port, fleet.gateways, packets, receipts))
    finish()
    return count * each / (time.perf_counter() - started)


def embedded_rate(fleet, count=MESSAGES, each=1, receipts=False):
    with fleet.served() as server:
        rate = _rate(fleet, server.mqtt_port, count, each, receipts)
        assert metric(server, "twin_values_stored_total") == count * each
    return rate


def embedded(fleet, scratch):
    with peers.BareAmqtt(scratch / "amqtt") as amqtt:
        bare = _rate(fleet, amqtt.port, MESSAGES)
    yield "amqtt with no storage", f"{bare:,.0f} messages/s"
    single = embedded_rate(fleet)
    yield "Embedded broker", f"{single:,.0f} messages/s: {single / bare:.2f} of amqtt"
    answered = embedded_rate(fleet, receipts=True)
    yield "The same, with receipts", f"{answered:,.0f} messages/s: {answered / bare:.2f} of amqtt"
    batched = embedded_rate(fleet, MESSAGES // 5, each=25)
    yield "25 readings a message", f"{batched:,.0f} readings/s: {batched / single:.1f} times"


def through_mosquitto(fleet, scratch):
    with (
        peers.OpenMosquitto(scratch / "idle") as broker,
        subprocess.Popen(peers.idle_subscriber(MESSAGES, broker.port)) as subscriber,
    ):
        eventually(broker.has_subscriber)
        idle = _rate(fleet, broker.port, MESSAGES, finish=lambda: subscriber.wait(120))
    yield "A paho subscriber that does nothing", f"{idle:,.0f} messages/s"
    for name, receipts in [("Through Mosquitto", False), ("The same, with receipts", True)]:
        with (
            peers.OpenMosquitto(scratch / f"receipts-{receipts}") as broker,
            fleet.served(TWIN_BROKER=f"mqtt://127.0.0.1:{broker.port}") as server,
        ):

            def all_stored(server=server):
                eventually(lambda: metric(server, "twin_values_stored_total") == MESSAGES, 300)

            rate = _rate(fleet, broker.port, MESSAGES, receipts=receipts, finish=all_stored)
        yield name, f"{rate:,.0f} messages/s: {rate / idle:.2f} of the subscriber"
