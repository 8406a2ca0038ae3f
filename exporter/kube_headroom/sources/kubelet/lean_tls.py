"""TLS connections that are cheap enough to keep one open to each of 5,000 kubelets.

A handshake costs five polls' worth of CPU, so connections have to stay open. asyncio's own TLS transport holds three
buffers for each, 500 KB in all. Here OpenSSL reads the socket itself, and an idle connection holds none.

This leans on private parts of aiohttp, which `private_parts.py` lists and checks.
"""

import asyncio
import socket
import ssl
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

import aiohappyeyeballs
import aiohttp
from aiohttp.client_proto import ResponseHandler

if TYPE_CHECKING:
    from aiohttp.client_reqrep import ConnectionKey
    from aiohttp.tracing import Trace

RECORD_BYTES = 16384  # a whole TLS record, so nothing is left inside OpenSSL where the selector cannot see it
RECORDS_PER_TURN = 64
NEXT_ADDRESS_SECONDS = 0.25  # as RFC 8305 advises


class LeanConnector(aiohttp.BaseConnector):
    """For https URLs with no proxy. A request with a new `ssl` context retires the one before it."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._context: ssl.SSLContext | None = None
        self._transports: WeakSet[_Transport] = WeakSet()

    async def _create_connection(
        self, req: aiohttp.ClientRequest, traces: list["Trace"], timeout: aiohttp.ClientTimeout
    ) -> ResponseHandler:
        assert isinstance(req.ssl, ssl.SSLContext)
        if req.ssl is not self._context:
            self._context = req.ssl
            self._close_idle()
        host, connection = req.url.raw_host or "", None
        try:
            connection = await _dial(host, req.port)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            name = (req.server_hostname or host).rstrip(".")
            connection = req.ssl.wrap_socket(connection, server_hostname=name, do_handshake_on_connect=False)
            await _shake_hands(connection)
        except BaseException as error:
            if connection:
                connection.close()
            if isinstance(error, ssl.SSLCertVerificationError):
                raise aiohttp.ClientConnectorCertificateError(req.connection_key, error) from error
            if isinstance(error, OSError):
                raise aiohttp.ClientConnectorError(req.connection_key, error) from error
            raise
        protocol = ResponseHandler(asyncio.get_running_loop())
        transport = _Transport(connection, protocol)
        self._transports.add(transport)
        protocol.connection_made(transport)
        return protocol

    def _close_idle(self) -> None:
        """Left to time out beside their successors, they would double the memory and the open files."""
        for transport in self._transports:
            if transport.idle:
                transport.abort()

    def _release(self, key: "ConnectionKey", protocol: ResponseHandler, *, should_close: bool = False) -> None:
        if isinstance(protocol.transport, _Transport):
            protocol.transport.idle = True
        super()._release(key, protocol, should_close=should_close)
        if protocol.is_connected():  # it is kept, and would keep the last reply's 4 KB of parser and buffers too
            protocol._parser = protocol._payload = None


async def _dial(host: str, port: int | None) -> socket.socket:
    try:  # an address needs no thread to look it up
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)
    except socket.gaierror:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return await aiohappyeyeballs.start_connection(found, happy_eyeballs_delay=NEXT_ADDRESS_SECONDS)


async def _shake_hands(connection: ssl.SSLSocket) -> None:
    loop = asyncio.get_running_loop()
    while True:
        try:
            return connection.do_handshake()
        except ssl.SSLWantReadError:
            watch, unwatch = loop.add_reader, loop.remove_reader
        except ssl.SSLWantWriteError:
            watch, unwatch = loop.add_writer, loop.remove_writer
        ready = asyncio.Event()
        watch(connection.fileno(), ready.set)
        try:
            await ready.wait()
        finally:
            unwatch(connection.fileno())


class _Transport(asyncio.Transport):
    __slots__ = ("__weakref__", "_connection", "_loop", "_protocol", "_reading", "_watching", "idle")

    def __init__(self, connection: ssl.SSLSocket, protocol: asyncio.Protocol) -> None:
        super().__init__()
        self._loop = asyncio.get_running_loop()
        self._connection = connection
        self._protocol = protocol
        self._reading = False
        self._watching = False
        self.idle = False
        self.resume_reading()

    def write(self, data: Any) -> None:
        """A request has no body and goes out on an idle connection, so it fits the socket's buffer at once."""
        self.idle = False
        try:
            self._connection.sendall(data)
        except OSError as error:
            self.abort(error)

    def pause_reading(self) -> None:
        """Every reply pauses after its first record and mostly resumes at once, so the selector is told later."""
        self._reading = False

    def resume_reading(self) -> None:
        if not self._reading and not self.is_closing():
            self._reading = True
            if not self._watching:
                self._watching = True
                self._loop.add_reader(self._connection.fileno(), self._read)

    def is_closing(self) -> bool:
        return self._connection.fileno() < 0

    def close(self) -> None:
        self.abort()

    def abort(self, error: OSError | None = None) -> None:
        if not self.is_closing():
            self._stop_watching()
            self._connection.close()
            self._loop.call_soon(self._protocol.connection_lost, error)

    def _stop_watching(self) -> None:
        self._reading = self._watching = False
        self._loop.remove_reader(self._connection.fileno())

    def _read(self) -> None:
        """Record by record, so that what the reader is not ready for stays in the socket."""
        if not self._reading:
            self._stop_watching()
            return
        for _ in range(RECORDS_PER_TURN):
            try:
                record = self._connection.recv(RECORD_BYTES)
            except (ssl.SSLWantReadError, ssl.SSLWantWriteError):
                return
            except OSError as error:
                self.abort(error)
                return
            if record and not self.idle:  # aiohttp would queue replies that nobody asked for, without limit
                self._protocol.data_received(record)
            else:
                self.abort()
            if not self._reading:
                return
