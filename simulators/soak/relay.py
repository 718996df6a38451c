"""The network between the clients and the broker, where connections can be cut."""

import asyncio
from contextlib import suppress

from simulators.soak.processes import HOST

_REDIAL_EVERY_S = 0.1


class Relay:
    def __init__(self, broker_port: int) -> None:
        self.port = 0
        self._broker_port = broker_port
        self._connections: set[asyncio.Task[None]] = set()
        self._carried = 0
        self._losing_answers = False
        self._message, self._receipt = asyncio.Event(), asyncio.Event()

    async def __aenter__(self) -> "Relay":
        self._server = await asyncio.start_server(self._accept, HOST)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        await self._cut()

    async def mid_stream(self, seconds: float) -> None:
        """Wait for a receipt, which shows that the runtime is at work, and then for a message."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                for passing in (self._receipt, self._message):
                    passing.clear()
                    await passing.wait()

    async def drop_connections(self, after_s: float) -> bool:
        """Lose the broker's answers for a while, and then cut. False if nobody was connected."""
        self._losing_answers = True
        await asyncio.sleep(after_s)
        carried = self._carried
        await self._cut()
        self._losing_answers = False
        return carried > 0

    async def _cut(self) -> None:
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = asyncio.create_task(self._carry(reader, writer))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)
        connection.add_done_callback(lambda _: writer.transport.abort())

    async def _carry(self, client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        broker, to_broker = await self._dial()
        self._carried += 1
        both = [self._send(client, to_broker), self._answer(broker, to_client)]
        directions = [asyncio.create_task(one) for one in both]
        try:
            await asyncio.wait(directions, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._carried -= 1
            to_broker.transport.abort()
            for direction in directions:
                direction.cancel()

    async def _dial(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """Clients wait here for a broker that is down. Backing off, they would miss its return."""
        while True:
            with suppress(OSError):
                return await asyncio.open_connection(HOST, self._broker_port)
            await asyncio.sleep(_REDIAL_EVERY_S)

    async def _send(self, client: asyncio.StreamReader, to_broker: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            while data := await client.read(65_536):
                to_broker.write(data)
                if b"/in/" in data:
                    self._message.set()
                await to_broker.drain()

    async def _answer(self, broker: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            # Once some are lost, the connection must never carry another.
            while (data := await broker.read(65_536)) and not self._losing_answers:
                to_client.write(data)
                if b"/out/receipt" in data:
                    self._receipt.set()
                await to_client.drain()
            if data:
                await asyncio.Event().wait()
