"""Programs that take messages and do nothing: `idle.py amqtt PORT`, `idle.py paho PORT COUNT`."""

import asyncio
import logging
import sys

IN_TOPICS = "twin/v1/+/+/in/#"


def _subscribe(port, count):
    from paho.mqtt.client import Client
    from paho.mqtt.enums import CallbackAPIVersion

    def counted(client, _, __):
        nonlocal count
        count -= 1
        if not count:
            client.disconnect()

    client = Client(CallbackAPIVersion.VERSION2)
    client.on_message = counted
    client.connect("127.0.0.1", port)
    client.subscribe(IN_TOPICS, qos=1)
    client.loop_forever()


async def _serve(port):
    from amqtt.broker import Broker

    logging.disable()
    anyone = {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}}
    listener = {"type": "tcp", "bind": f"127.0.0.1:{port}"}
    await Broker({"listeners": {"default": listener}, "plugins": anyone}).start()
    await asyncio.Event().wait()


if __name__ == "__main__":
    numbers = list(map(int, sys.argv[2:]))
    asyncio.run(_serve(*numbers)) if sys.argv[1] == "amqtt" else _subscribe(*numbers)
