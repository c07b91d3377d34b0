"""Where the page is served, and the secret that opens it."""

import errno
import os
import secrets
import socket

import msgspec

from station.errors import StationError
from station.home import Home
from station.support.files import write_whole

HOST = "127.0.0.1"
_FILE = "viewer.json"


class Address(msgspec.Struct, frozen=True):
    port: int
    token: str
    daemon_started: float

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}/?token={self.token}"


def read_address(home: Home) -> Address | None:
    try:
        return msgspec.json.decode((home.run / _FILE).read_bytes(), type=Address)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def listen(home: Home, port: int, daemon_started: float) -> tuple[socket.socket, Address]:
    """A restarted viewer takes its earlier address again. Port 0 is any free one.

    Whoever else has held the port may have been sent the token by an open page. So a token ends when
    its port is found taken, and with the daemon.
    """
    earlier = read_address(home)
    if earlier and earlier.daemon_started == daemon_started and (listener := _bind(earlier.port)):
        return listener, earlier
    (home.run / _FILE).unlink(missing_ok=True)
    if (listener := _bind(port)) is None:
        raise StationError(f"port {port} is in use: free it, or set viewer.port to another or to 0")
    address = Address(listener.getsockname()[1], secrets.token_urlsafe(32), daemon_started)
    try:
        write_whole(home.run / _FILE, msgspec.json.encode(address))
    except StationError:
        listener.close()
        raise
    return listener, address


def _bind(port: int) -> socket.socket | None:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            return None
        raise StationError(f"port {port} cannot be used: {os.strerror(error.errno or 0)}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small reply waits 40 ms
    return listener
