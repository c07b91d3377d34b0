"""The microphone and the speaker, each in a process that is started again when it fails."""

import fcntl
import os
import subprocess
import sys
import time
from contextlib import suppress
from typing import Literal

import msgspec
import numpy as np

from station.speech.phrases import Phrases
from station.speech.settings import VoiceSettings
from station.speech.wire import News, Order

START_BUDGET_S = 10.0
SILENCE_S = 4.0  # without news for this long, it has hung
LONGEST_BACK_OFF_S = 5.0
PIPE_BYTES = 1 << 19  # ten seconds of sound


class Device:
    def __init__(
        self, name: Literal["microphone", "speaker"], settings: VoiceSettings, phrases: Phrases
    ) -> None:
        self.name = name
        self.problem: str | None = None  # the last one, until it works again
        self.working = False
        self.descriptor: int | None = None  # readable when there is news
        voice = settings.synthesiser_voice or phrases.synthesiser_voice
        self._settings = msgspec.json.encode(msgspec.structs.replace(settings, synthesiser_voice=voice))
        self._process: subprocess.Popen[bytes] | None = None
        self._unread = b""
        self._back_off_s = 0.0
        self._due = 0.0  # when there must next be news, or a new start
        self._start()

    def news(self) -> list[News]:
        """Never waits. Call it at least every second."""
        if self.descriptor is None:
            if time.monotonic() >= self._due:
                self._start()
            return []
        ended = False
        with suppress(BlockingIOError):
            while data := os.read(self.descriptor, PIPE_BYTES):
                self._unread += data
            ended = True
        *lines, self._unread = self._unread.split(b"\n")
        all_news = [msgspec.json.decode(line, type=News) for line in lines]
        for news in all_news:
            self._due, self.working = time.monotonic() + SILENCE_S, news.kind != "problem"
            self.problem = None if self.working else f"{self.name}: {news.text}"
            self._back_off_s *= not self.working
        if ended or time.monotonic() > self._due:
            self.problem = self.problem or f"{self.name}: it {'was lost' if ended else 'stopped answering'}"
            self.close()
            self._back_off_s = min(2 * self._back_off_s + 0.25, LONGEST_BACK_OFF_S)
            self._due = time.monotonic() + self._back_off_s
        return all_news

    def order(self, order: Order) -> None:
        """Lost if the process is not there to take it."""
        if self._process and self._process.stdin:
            with suppress(BlockingIOError, BrokenPipeError):
                os.write(self._process.stdin.fileno(), msgspec.json.encode(order) + b"\n")

    def close(self) -> None:
        if self._process:
            with self._process:
                self._process.kill()
        self._process, self.descriptor, self._unread, self.working = None, None, b"", False

    def _start(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"station.speech.{self.name}", str(os.getpid()), self._settings],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # ALSA lists every device that it does not find
            process_group=0,
        )
        assert self._process.stdin and self._process.stdout
        self.descriptor = self._process.stdout.fileno()
        fcntl.fcntl(self.descriptor, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        os.set_blocking(self.descriptor, False)
        os.set_blocking(self._process.stdin.fileno(), False)
        self._due = time.monotonic() + START_BUDGET_S


def samples_of(news: News) -> np.ndarray:
    return np.frombuffer(news.samples, np.int16) / np.float32(32768)
