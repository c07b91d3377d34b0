"""The real `station dashboard` on a pseudo-terminal, for tests and benchmarks."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time
from contextlib import suppress

from tests.running import STATION

ENVIRONMENT = {"TERM": "xterm-256color", "COLORTERM": "truecolor"}


class Terminal:
    """`controlling` says whether the kernel sends SIGHUP when the terminal goes."""

    def __init__(self, station, columns=120, rows=36, controlling=True):
        self._master, slave = os.openpty()
        size = struct.pack("HHHH", rows, columns, 10 * columns, 20 * rows)
        fcntl.ioctl(slave, termios.TIOCSWINSZ, size)
        self.process = subprocess.Popen(
            ["setsid", *["--ctty"] * controlling, *STATION, "dashboard"],
            env=station.environment | ENVIRONMENT,
            stdin=slave,
            stdout=slave,
            stderr=slave,
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.hang_up()

    def hang_up(self):
        with suppress(OSError):
            os.close(self._master)
        self._master = -1

    def type(self, text):
        os.write(self._master, text.encode())

    def read(self, seconds, until=None):
        """What the dashboard writes in that time, or up to the text `until`, which must then come."""
        output, end = bytearray(), time.monotonic() + seconds
        while (left_s := end - time.monotonic()) > 0:
            if select.select([self._master], [], [], left_s)[0]:
                start = max(len(output) - 200, 0)
                output += os.read(self._master, 1 << 16)
                if until and output.find(until.encode(), start) >= 0:
                    return bytes(output)
        assert until is None, f"{until!r} was never shown"
        return bytes(output)
