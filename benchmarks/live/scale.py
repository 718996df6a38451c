"""Many athletes, and long histories."""

import asyncio
import shutil
import time
from datetime import UTC, datetime

import psutil

from benchmarks.live import wire
from benchmarks.live.fleet import Fleet, metric, wait_for_first
from tests.served import Served, eventually


def _processes(server):
    process = psutil.Process(server.process.pid)
    return [process, *process.children(recursive=True)]


def _cost(fleet, server):
    """CPU microseconds for a reading, from the socket to its forecast, alerts and advice.

    The same 100 athletes send, so that as much is coalesced in a small fleet as in a large one.
    """

    def spent():
        return sum(sum(process.cpu_times()[:2]) for process in _processes(server))

    def round_of(readings):
        issued = metric(server, "twin_forecasts_total")
        asyncio.run(wire.flood(server.mqtt_port, fleet.gateways, wire.encode(readings)))
        eventually(lambda: metric(server, "twin_forecasts_total") >= issued + len(readings))
        time.sleep(2)  # for the advice

    everyone = len(fleet.members)
    wait_for_first("advice", server, everyone)
    readings = list(fleet.readings(6 * everyone))
    rounds = [readings[start : start + 100] for start in range(0, len(readings), everyone)]
    round_of(rounds[0])
    before = spent()
    for one in rounds[1:]:
        round_of(one)
    return (spent() - before) / 500 * 1e6


def growth(fleet, scratch):
    costs = []
    for one in (Fleet(scratch, 100, 90), fleet, Fleet(scratch, 100, 900)):
        with one.served() as server:
            costs.append(_cost(one, server))
    small, wide, long = costs
    yield "CPU for a reading with its refresh, 100 athletes × 90 days", f"{small / 1000:.1f} ms"
    yield "Ten times the athletes", f"{wide / small:.2f} times"
    yield "Ten times the history", f"{long / small:.2f} times"


def ten_thousand(_, scratch):
    fleet = Fleet(scratch, 10_000, 90)
    (team, athlete), today = fleet.members[-1], str(datetime.now(UTC).date())
    path, coach = f"{team}/athletes/{athlete}", fleet.coaches[team]
    with Served(fleet.folder) as server:
        wait_for_first("forecasts", server, 10_000)
        memory = sum(process.memory_info().rss for process in _processes(server))
        before = server.get(f"{path}/forecast", coach)
        server.kill()
        started = time.perf_counter()
        server.start()
        reading = {"source": "band", "day": today, "values": {"steps": 100_000}}
        assert server.http("POST", f"{path}/in/readings", coach, reading)[1]["stored"]
        storing = time.perf_counter() - started
        eventually(lambda: server.get(f"{path}/forecast", coach)["id"] != before["id"], 600)
        forecasting = time.perf_counter() - started
    size = sum(file.stat().st_size for file in fleet.folder.iterdir() if file.is_file())
    shutil.rmtree(fleet.folder)
    yield (
        "10,000 athletes × 90 days",
        f"{memory / 2**20:,.0f} MB of memory, {size / 2**30:.1f} GB on disk",
    )
    yield "After `kill -9`", f"stores in {storing:.1f} s, and forecasts in {forecasting:.1f} s"
