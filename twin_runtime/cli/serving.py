"""The whole runtime in one process: the service behind its two doors."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import ValidationError

from device_adapters.payloads import read_payload
from twin_runtime.domain.errors import InputError, explain
from twin_runtime.mqtt.embedded import EmbeddedBroker
from twin_runtime.service.runtime import Runtime, wall_clock
from twin_runtime.settings import Settings
from twin_runtime.store.record import Record
from twin_runtime.web import server


@dataclass(frozen=True)
class Serving:
    runtime: Runtime
    mqtt_url: str
    http_url: str


def read_settings(**options: Any) -> Settings:
    """Settings from the options that were given, and otherwise from the environment."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        raise InputError(explain(error)) from None


def start_logging(level: int = logging.INFO) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    logging.getLogger("twin_runtime").setLevel(level)
    # amqtt logs each ordinary disconnection as a warning, and packets with their payloads.
    logging.getLogger("amqtt").setLevel(logging.CRITICAL)


@asynccontextmanager
async def serving(
    record: Record, settings: Settings, clock: Callable[[], datetime] = wall_clock
) -> AsyncIterator[Serving]:
    """The doors close before the service does, so nothing is taken that cannot be stored."""
    runtime = Runtime(record, settings, read_payload, clock)
    broker = EmbeddedBroker(runtime)
    app = server.build_app(runtime)
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(runtime.running())
        try:
            mqtt_port = await stack.enter_async_context(broker.listening())
            http_port = await stack.enter_async_context(server.listening(runtime, app))
        except OSError as error:
            hint = "choose others with --host, --mqtt-port or --http-port"
            raise InputError(f"cannot listen on {host} ({error.strerror}); {hint}") from None
        http_url = f"http://{host}:{http_port}"
        runtime.public_url = (settings.public_url or http_url).rstrip("/")
        yield Serving(runtime, f"mqtt://{host}:{mqtt_port}", http_url)


def stop_signal() -> asyncio.Event:
    """An event that Ctrl-C or SIGTERM sets."""
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        with suppress(NotImplementedError):  # on Windows, Ctrl-C cancels the main task instead
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop
