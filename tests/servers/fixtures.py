"""The servers as fixtures. A missing one skips its tests, except in CI, where it fails them."""

import os
from contextlib import contextmanager

import pytest

from tests.servers.influx import InfluxDB, VictoriaMetrics
from tests.servers.processes import Missing, Mosquitto, Postgres


@contextmanager
def running(kind, *args, **options):
    try:
        with kind(*args, **options) as server:
            yield server
    except Missing as missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(missing))


@pytest.fixture(scope="session")
def postgres():
    with running(Postgres) as server:
        yield server


@pytest.fixture(scope="session")
def influxdb(tmp_path_factory):
    with running(InfluxDB, tmp_path_factory.mktemp("influxdb")) as server:
        yield server


@pytest.fixture
def victoria(tmp_path):
    with running(VictoriaMetrics, tmp_path / "victoria") as server:
        yield server


@pytest.fixture
def mosquitto(tmp_path):
    with running(Mosquitto, tmp_path / "mosquitto") as server:
        yield server
