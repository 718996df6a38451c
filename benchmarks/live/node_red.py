"""The runtime beside Node-RED, behind the same Mosquitto: speed, and the loss on one `kill -9`.

It needs `npm install node-red@4.1 node-red-contrib-influxdb`, and its `node_modules/.bin` on PATH.
Node-RED writes to a sink that only counts, which costs it less than a real InfluxDB would.
"""

import asyncio
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from aiohttp import web
from aiohttp.test_utils import RawTestServer

from benchmarks.live import peers, wire
from tests.served import eventually

MESSAGES = 60_000


@contextmanager
def _sink():
    """Yields its URL, and the set of distinct points written to it."""
    points = set()

    async def write(request):
        points.update(re.findall(rb"^\S+", await request.read(), re.MULTILINE))
        return web.Response(status=204)

    loop = asyncio.new_event_loop()
    server = RawTestServer(write)
    loop.run_until_complete(server.start_server())
    threading.Thread(target=loop.run_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.port}", points
    asyncio.run_coroutine_threadsafe(server.close(), loop).result()
    loop.call_soon_threadsafe(loop.stop)


def _send(fleet, broker, stored, killed=None):
    """(seconds until the last was stored, lost). `killed` is restarted in mid-stream."""
    packets = wire.encode(fleet.readings(MESSAGES))
    eventually(broker.has_subscriber)
    with ThreadPoolExecutor(1) as thread:
        started = moved = time.perf_counter()
        sending = thread.submit(asyncio.run, wire.flood(broker.port, fleet.gateways, packets))
        if killed:
            time.sleep(2)
            killed.kill()
            assert stored() < MESSAGES, "the kill came too late to show anything"
            killed.start()
        sending.result()
    count, moved = 0, time.perf_counter()
    while count < MESSAGES and time.perf_counter() - moved < 15:
        time.sleep(0.05)
        if (now := stored()) > count:
            count, moved = now, time.perf_counter()
    return moved - started, MESSAGES - count


def beside_node_red(fleet, scratch):
    for kill in (False, True):
        with (
            _sink() as (url, points),
            peers.OpenMosquitto(scratch / f"red-broker-{kill}") as broker,
            peers.NodeRed(scratch / f"red-{kill}", broker.port, url) as red,
        ):
            seconds, lost = _send(fleet, broker, points.__len__, red if kill else None)
        if kill:
            yield "Node-RED loses on one `kill -9`", f"{lost:,} of {MESSAGES:,}"
        else:
            yield "Node-RED", f"{(MESSAGES - lost) / seconds:,.0f} messages/s, {lost:,} lost"

    with (
        peers.OpenMosquitto(scratch / "own-broker") as broker,
        fleet.served(TWIN_BROKER=f"mqtt://127.0.0.1:{broker.port}") as server,
    ):

        def stored():
            with server.record.read() as db:
                return db.exec_driver_sql(_COUNT, (since,)).scalar()

        since = (int(time.time()) - 2 * 86_400) * 10**6
        _, lost = _send(fleet, broker, stored, server)
    yield "The runtime loses on one `kill -9`", f"{lost:,} of {MESSAGES:,}"


_COUNT = """SELECT count(*) FROM athletes CROSS JOIN readings
WHERE athlete = athletes.key AND stamp > ? AND timed"""
