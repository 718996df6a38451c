"""`twin serve`."""

import asyncio
from typing import Annotated

import typer

from twin_runtime.cli.console import messages
from twin_runtime.cli.data_folder import DEFAULT_DATA, Data, open_record

commands = typer.Typer()


@commands.command(rich_help_panel="Run")
def serve(
    host: Annotated[str | None, typer.Option(help="By default, 127.0.0.1.")] = None,
    mqtt_port: Annotated[int | None, typer.Option(help="By default, 1883.")] = None,
    http_port: Annotated[int | None, typer.Option(help="By default, 8080.")] = None,
    data: Data = DEFAULT_DATA,
) -> None:
    """Run the broker, the twins, the trainer and the web server until stopped."""
    from twin_runtime.cli.serving import read_settings, serving, start_logging, stop_signal

    settings = read_settings(data=data, host=host, mqtt_port=mqtt_port, http_port=http_port)
    start_logging()

    async def run() -> None:
        stop = stop_signal()
        async with serving(record, settings) as live:
            messages.print(f"Serving {live.mqtt_url} and {live.http_url}")
            await stop.wait()

    with open_record(data, create=True) as record:
        asyncio.run(run())
