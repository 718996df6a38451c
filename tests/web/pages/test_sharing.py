import pytest

from twin_runtime.web.pages.sharing import reachable_broker


@pytest.mark.parametrize(
    ("listening", "shown"),
    [
        ("mqtt://0.0.0.0:1883", "mqtt://club.example.org:1883"),
        ("mqtts://[::]:8883", "mqtts://club.example.org:8883"),
        ("mqtt://broker.example.org:1883", "mqtt://broker.example.org:1883"),
    ],
)
def test_a_gateway_is_told_a_broker_address_that_it_can_reach(listening, shown):
    assert reachable_broker(listening, "https://club.example.org:8443") == shown
