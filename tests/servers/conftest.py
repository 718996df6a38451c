from tests.servers.fixtures import influxdb, mosquitto, postgres, victoria  # noqa: F401
