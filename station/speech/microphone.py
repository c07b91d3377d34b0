"""The microphone's process: it passes on each block of sound, and keeps none."""

import time
from types import ModuleType

from station.speech.settings import VoiceSettings
from station.speech.wire import RATE_HZ, News, Tell, serve

BLOCK = 640  # samples: 40 ms


def listen(sounddevice: ModuleType, settings: VoiceSettings, tell: Tell) -> None:
    device = settings.microphone or None
    stream = sounddevice.RawInputStream(RATE_HZ, BLOCK, device, channels=1, dtype="int16", latency=0.12)
    stream.start()
    while True:
        samples, _ = stream.read(BLOCK)
        tell(News("sound", time.monotonic() - stream.read_available / RATE_HZ, samples=bytes(samples)))


if __name__ == "__main__":
    serve(listen)
