"""The sockets for events, live frames and commands."""

import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
import zmq

from station.bus.messages import TOPICS, Event, Reply, Request
from station.support.packing import pack, unpack

T = TypeVar("T")
MAX_MESSAGE_BYTES = 1 << 20  # of commands and events
MAX_LIVE_BYTES = 64 << 20


class Bus:
    """A process's way to the sockets in `folder`. A socket belongs to one thread at a time."""

    def __init__(self, folder: Path) -> None:
        # Socket paths end at 107 bytes; going through a descriptor lets the folder's be of any length.
        self._folder = os.open(folder, os.O_PATH | os.O_DIRECTORY)
        self._context = zmq.Context()
        self._context.setsockopt(zmq.LINGER, 0)
        self._context.setsockopt(zmq.RECONNECT_IVL, 50)
        self._context.setsockopt(zmq.MAXMSGSIZE, MAX_MESSAGE_BYTES)

    def close(self) -> None:
        self._context.destroy()
        os.close(self._folder)

    def _socket(self, kind: int, name: str, bind: bool = False, **options: int) -> zmq.Socket:
        socket = self._context.socket(kind)
        for option, value in options.items():
            setattr(socket, option, value)
        (socket.bind if bind else socket.connect)(f"ipc:///proc/self/fd/{self._folder}/{name}.sock")
        return socket

    def relay_events(self) -> None:
        """Runs the proxy between publishers and subscribers until the process ends."""
        ends = self._socket(zmq.XSUB, "publish", bind=True), self._socket(zmq.XPUB, "events", bind=True)
        threading.Thread(target=zmq.proxy, args=ends, daemon=True).start()

    def publisher(self) -> "Publisher":
        return Publisher(self._socket(zmq.PUB, "publish"))

    def events(self, prefixes: Iterable[str] = ("",)) -> "Inbox[Event]":
        socket = self._socket(zmq.SUB, "events")
        for prefix in prefixes:
            socket.subscribe(prefix)
        return Inbox(socket, Event)

    def newest_out(self, name: str) -> "NewestOut":
        return NewestOut(self._socket(zmq.PUB, name, bind=True, conflate=1))

    def newest_in(self, name: str, kind: type[T]) -> "Inbox[T]":
        socket = self._socket(zmq.SUB, name, conflate=1, maxmsgsize=MAX_LIVE_BYTES)
        socket.subscribe("")
        return Inbox(socket, kind)

    def desk(self, service: str) -> "Desk":
        return Desk(self._socket(zmq.ROUTER, service, bind=True))

    def line(self, service: str) -> "Line":
        # IMMEDIATE: nothing is queued for a service that is not there, to be applied who knows when.
        return Line(self._socket(zmq.DEALER, service, immediate=1), Reply)


class End:
    def __init__(self, socket: zmq.Socket) -> None:
        self.socket = socket

    def close(self) -> None:
        self.socket.close()

    def _next(self, kind: type[T]) -> tuple[bytes, T] | None:
        """The first part and the decoded last part of the next well-formed message."""
        while True:
            try:
                parts = self.socket.recv_multipart(zmq.NOBLOCK)
            except zmq.Again:
                return None
            with suppress(msgspec.DecodeError, ValueError, RecursionError):
                return parts[0], unpack(parts[-1], kind)


class Publisher(End):
    def publish(self, event: Event) -> None:
        assert event.topic in TOPICS
        self.socket.send_multipart([event.topic.encode(), pack(event)])


class NewestOut(End):
    def send(self, message: msgspec.Struct) -> None:
        self.socket.send(pack(message), copy=False)


class Inbox(End, Generic[T]):
    def __init__(self, socket: zmq.Socket, kind: type[T]) -> None:
        super().__init__(socket)
        self._kind = kind

    def take(self, timeout_s: float = 0) -> T | None:
        if timeout_s:
            wait([self], timeout_s)
        message = self._next(self._kind)
        return message[1] if message else None


class Desk(End):
    """Where a service takes its commands."""

    def take(self) -> tuple[bytes, Request] | None:
        return self._next(Request)

    def answer(self, sender: bytes, reply: Reply) -> None:
        self.socket.send_multipart([sender, pack(reply)])


class Line(Inbox[Reply]):
    """A client's connection to one desk."""

    def put(self, request: Request, timeout_s: float) -> bool:
        """Whether the service was there to take it."""
        self.socket.sndtimeo = max(0, int(timeout_s * 1000))
        try:
            self.socket.send(pack(request))
        except zmq.Again:
            return False
        return True


def wait(sources: Iterable[End | int], timeout_s: float) -> None:
    """Until a socket or file descriptor has something to read, or the time is up."""
    polled = [(each if isinstance(each, int) else each.socket, zmq.POLLIN) for each in sources]
    zmq.zmq_poll(polled, max(0, int(timeout_s * 1000)))
