"""How amqtt sees a client: it reads only what the gate passes on, and cannot queue without end."""

import asyncio
import ssl

from amqtt.adapters import ReaderAdapter, WriterAdapter

_MAX_UNSENT_BYTES = 8 * 1024 * 1024


class PassedOn(ReaderAdapter):
    """Packets on their way from the gate to amqtt."""

    def __init__(self) -> None:
        self._stream = asyncio.StreamReader()
        self._unread = 0
        self._all_read = asyncio.Event()
        self._closed = False

    async def put(self, packet: bytes) -> None:
        """Hand over a packet, and wait until amqtt has taken it."""
        if not self._closed:
            self._unread += len(packet)
            self._all_read.clear()
            self._stream.feed_data(packet)
            await self._all_read.wait()

    async def read(self, n: int = -1) -> bytes:
        try:
            data = await self._stream.readexactly(n)
        except asyncio.IncompleteReadError:
            return b""
        self._unread -= len(data)
        if not self._unread:
            self._all_read.set()
        return data

    def feed_eof(self) -> None:
        self._closed = True
        self._stream.feed_eof()
        self._all_read.set()


class ToClient(WriterAdapter):
    """The socket's sending side. A client that stops reading is dropped, not waited for."""

    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self._writer = writer

    def write(self, data: bytes) -> None:
        if not self._writer.is_closing():
            self._writer.write(data)
            if self._writer.transport.get_write_buffer_size() > _MAX_UNSENT_BYTES:
                self.abort()

    async def drain(self) -> None:
        """Nothing to wait for: `write` bounds the buffer."""

    def get_peer_info(self) -> tuple[str, int]:
        host, port, *_ = self._writer.get_extra_info("peername") or ("", 0)
        return host, port

    def get_ssl_info(self) -> ssl.SSLObject | None:
        return None

    async def close(self) -> None:
        if self._writer.is_closing():
            return  # a TLS transport that has been closed twice answers nothing
        if self._writer.transport.get_write_buffer_size():
            self.abort()
        self._writer.close()

    def abort(self) -> None:
        self._writer.transport.abort()
