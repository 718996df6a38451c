"""The live runtime's figures: `python -m benchmarks.live [PART...]`, on a quiet machine."""

import sys
import tempfile
from pathlib import Path

from benchmarks.live import intake, latency, node_red, scale
from benchmarks.live.fleet import Fleet
from tests.servers.processes import Missing

PARTS = {
    "embedded": intake.embedded,
    "mosquitto": intake.through_mosquitto,
    "node-red": node_red.beside_node_red,
    "latency": latency.latency,
    "growth": scale.growth,
    "ten-thousand": scale.ten_thousand,
}

if unknown := set(sys.argv[1:]) - PARTS.keys():
    sys.exit(f"{min(unknown)} is not one of {', '.join(PARTS)}")
with tempfile.TemporaryDirectory(prefix="twin-benchmark-") as scratch:
    fleet = Fleet(Path(scratch), 1000, 90)
    for name in sys.argv[1:] or PARTS:
        try:
            for measure, figure in PARTS[name](fleet, Path(scratch)):
                print(f"| {measure} | {figure} |", flush=True)
        except Missing as missing:
            print(f"| {name} | not measured: {missing} |", flush=True)
