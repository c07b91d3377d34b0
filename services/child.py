"""One supervised process: starting it, hearing its pulse, and deciding when it may start again."""

import logging
import os
import signal
import subprocess
import sys
import time
from collections import deque
from typing import Literal

import msgspec

from services.pulse import Beat, Handover
from station.bus.messages import Health

START_BUDGET_S = 60.0
LONGEST_BACK_OFF_S = 30.0
STEADY_AFTER_S = 30.0


class Child:
    def __init__(self, handover: Handover) -> None:
        self.name = handover.name
        self.pipe: int | None = None
        self.due = 0.0  # when it is next expected to beat, or to be started
        self._handover = handover
        self._process: subprocess.Popen[bytes] | None = None
        self._beat = Beat()
        self._unread = b""
        self._started = 0.0
        self._restarts = self._failures = 0
        self._crashed_in: deque[str] = deque(maxlen=10)

    @property
    def health(self) -> Health:
        if self._process is None or self._process.poll() is not None:
            return Health(self.name, state="restarting", restarts=self._restarts)
        beat = self._beat
        state: Literal["ready", "starting"] = "ready" if beat.ready else "starting"
        return Health(
            self.name, self._process.pid, state, beat.detail, beat.trouble, self._restarts, beat.values
        )

    def mind(self) -> None:
        if self._process is None:
            if time.monotonic() >= self.due:
                self._start()
        elif not self._listen():
            self._bury(self._process)
        elif time.monotonic() > self.due:
            logging.error("%s has hung", self.name)
            self._bury(self._process)

    def ask_to_stop(self) -> None:
        if self._process:
            self._process.terminate()

    def wait_or_kill(self, until: float) -> None:
        if self._process:
            try:
                self._process.wait(max(until - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()

    def _start(self) -> None:
        self.pipe, far_end = os.pipe()
        os.set_blocking(self.pipe, False)
        handover = msgspec.structs.replace(
            self._handover, pulse_descriptor=far_end, crashed_in=list(self._crashed_in)
        )
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"services.{self.name}"],
            stdin=subprocess.DEVNULL,
            env=handover.environment(),
            pass_fds=[far_end],
            process_group=0,  # Ctrl+C is for the supervisor alone
        )
        os.close(far_end)
        self._beat, self._unread, self._started = Beat(), b"", time.monotonic()
        self.due = self._started + START_BUDGET_S

    def _listen(self) -> bool:
        """False once the process has ended."""
        assert self.pipe is not None and self._process is not None
        ended = self._process.poll() is not None
        while True:
            try:
                data = os.read(self.pipe, 1 << 16)
            except BlockingIOError:
                return not ended
            if not data:
                return False
            *lines, self._unread = (self._unread + data).split(b"\n")
            if lines:
                self._beat = msgspec.json.decode(lines[-1], type=Beat)
                budget_s = (
                    self._beat.budget_s if self._beat.ready else max(self._beat.budget_s, START_BUDGET_S)
                )
                self.due = time.monotonic() + budget_s

    def _bury(self, process: subprocess.Popen[bytes]) -> None:
        assert self.pipe is not None
        process.kill()
        code = process.wait()
        os.close(self.pipe)
        self._process = self.pipe = None
        self._crashed_in.append(self._beat.job)
        self._restarts += 1
        # A healthy service that was killed comes straight back; one that keeps failing waits ever longer.
        healthy = self._beat.ready and (
            code == -signal.SIGKILL or time.monotonic() - self._started > STEADY_AFTER_S
        )
        self._failures = 0 if healthy else min(self._failures + 1, 10)
        delay_s = 0 if healthy else min(0.125 * 2**self._failures, LONGEST_BACK_OFF_S)
        self.due = time.monotonic() + delay_s
        logging.warning("%s ended with status %d; restarting in %.2g s", self.name, code, delay_s)
