"""The speaker's process: tones at once, and replies through pyttsx3."""

import array
import math
import os
import queue
import sys
import threading
import time
import wave
from types import ModuleType
from typing import Any

import msgspec

from station.errors import StationError
from station.speech.settings import VoiceSettings
from station.speech.wire import TONE_HZ, News, Order, Tell, serve

PLAY_RATE_HZ = 22050  # espeak's
BLOCK = 441  # samples: 20 ms
LATENCY_S = 0.05
BEAT_S = 1.0


def _beep(hertz: int, seconds: float) -> bytes:
    count = round(seconds * PLAY_RATE_HZ)
    swell = (min(1.0, 8 * math.sin(math.pi * n / count) ** 2) for n in range(count))
    wave_form = (
        6000 * gain * math.sin(2 * math.pi * hertz * n / PLAY_RATE_HZ) for n, gain in enumerate(swell)
    )
    return array.array("h", map(round, wave_form)).tobytes()


TONES = {
    "heard": _beep(TONE_HZ["heard"], 0.09),
    "refused": bytes(2 * BLOCK * 2).join([_beep(TONE_HZ["refused"], 0.09)] * 2),
}


class Synthesiser:
    def __init__(self, settings: VoiceSettings) -> None:
        import pyttsx3

        try:
            self._engine = pyttsx3.init("espeak")
        except (OSError, RuntimeError):
            raise StationError("replies need espeak: install espeak-ng") from None
        self._finished = threading.Event()
        self._faults: list[Exception] = []  # pyttsx3 raises nothing itself
        self._engine.connect("finished-utterance", lambda **_: self._finished.set())
        self._engine.connect("error", lambda exception, **_: self._faults.append(exception))
        self._engine.setProperty("voice", settings.synthesiser_voice)
        self._engine.setProperty("rate", settings.words_per_minute)
        # A reply names the case, so it stays off the disk.
        self._path = f"/proc/self/fd/{os.memfd_create('reply')}"
        self.samples(".")
        if self._faults:
            raise StationError(f"espeak has no voice {settings.synthesiser_voice}")

    def samples(self, text: str) -> bytes:
        self._finished.clear()
        self._engine.save_to_file(text, self._path)
        self._engine.runAndWait()
        self._finished.wait()  # runAndWait can return early
        with wave.open(self._path) as file:
            speech = file.readframes(file.getnframes())
        return speech[: (len(speech.rstrip(b"\0")) + 1) // 2 * 2]


class Player:
    """What is left to play: a tone, then a reply."""

    def __init__(self, tell: Tell) -> None:
        self.blocks_played = 0
        self._tell = tell
        self._lock = threading.Lock()
        self._tone = self._reply = memoryview(b"")
        self._wanted = self._playing = 0  # ids of orders; 0 is none

    def obey(self, order: Order) -> None:
        with self._lock:
            self._end_reply()
            self._wanted = order.id
            if order.tone:
                self._tone = memoryview(TONES[order.tone])

    def offer(self, order: Order, speech: bytes) -> None:
        with self._lock:
            if order.id == self._wanted:
                self._reply, self._playing = memoryview(speech), order.id
                self._tell(News("started", time.monotonic() + len(self._tone) / 2 / PLAY_RATE_HZ, order.id))

    def fill(self, block: Any, *_: object) -> None:
        with self._lock:
            size = len(block)
            if self._tone:
                sound, self._tone = self._tone[:size], self._tone[size:]
            else:
                sound, self._reply = self._reply[:size], self._reply[size:]
                if not self._reply:
                    self._end_reply()
            block[:] = bytes(sound).ljust(size, b"\0")
            self.blocks_played += 1

    def _end_reply(self) -> None:
        if self._playing:
            self._tell(News("finished", time.monotonic() + LATENCY_S, self._playing))
        self._reply, self._playing = memoryview(b""), 0


def speak(sounddevice: ModuleType, settings: VoiceSettings, tell: Tell) -> None:
    player, replies = Player(tell), queue.SimpleQueue[Order]()
    device = settings.speaker or None
    stream = sounddevice.RawOutputStream(
        PLAY_RATE_HZ, BLOCK, device, channels=1, dtype="int16", latency=LATENCY_S, callback=player.fill
    )
    stream.start()

    def take_orders() -> None:
        for line in sys.stdin.buffer:
            player.obey(order := msgspec.json.decode(line, type=Order))
            if order.text:
                replies.put(order)

    threading.Thread(target=take_orders, daemon=True).start()
    synthesiser, blocks_played = None, 0
    while stream.active:
        # Beats stop if either the synthesiser or the device hangs.
        try:
            synthesiser = synthesiser or Synthesiser(settings)
            beat = News("well")
        except StationError as error:
            beat = News("problem", text=str(error))
        if blocks_played != (blocks_played := player.blocks_played):
            tell(beat)
        try:
            order = replies.get(timeout=BEAT_S if blocks_played else 0.05)
        except queue.Empty:
            continue
        if synthesiser and replies.empty():
            player.offer(order, synthesiser.samples(order.text))


if __name__ == "__main__":
    serve(speak)
