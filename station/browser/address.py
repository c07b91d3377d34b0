"""Where the page is served, the secret that opens it, and how an open page finds the next secret.

Whenever the viewer is down, anyone on this computer may take its port, and be sent the token by an open page.
So a token ends with the process that listened. The page also holds a key, which it never sends. With that it
checks who is at the port now, and works out the new token.
"""

import errno
import hmac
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
    key: str  # lasts as long as the viewer finds its port free
    run: str  # new for each process, and no secret

    @property
    def token(self) -> str:
        return self._signed("token")

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}/?token={self.token}"

    def proof(self, challenge: str) -> str:
        """Shows a page that this is its station, and gives nothing away to anyone else."""
        return self._signed(f"proof {challenge}")

    def _signed(self, purpose: str) -> str:
        # With the port in it, what is said at one port is worthless at another.
        return hmac.digest(self.key.encode(), f"{self.port} {self.run} {purpose}".encode(), "sha256").hex()


def read_address(home: Home) -> Address | None:
    try:
        return msgspec.json.decode((home.run / _FILE).read_bytes(), type=Address)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def listen(home: Home, port: int) -> tuple[socket.socket, Address]:
    """Port 0 is the one of last time, where open pages will look, or else any free one."""
    earlier = read_address(home)
    if earlier and port in (0, earlier.port) and (listener := _bind(earlier.port)):
        key = earlier.key
    else:
        (home.run / _FILE).unlink(missing_ok=True)
        if (listener := _bind(port)) is None:
            raise StationError(f"port {port} is in use: free it, or set viewer.port to another or to 0")
        key = secrets.token_hex(32)
    address = Address(listener.getsockname()[1], key, secrets.token_hex(16))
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
