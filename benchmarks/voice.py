"""The tone's delay, and the cost of listening, in the real audio loop.

Needs `station voice install`, and Debian's espeak-ng, flite and pulseaudio.
"""

import itertools
import statistics
import tempfile
import threading
import time

import numpy as np
import psutil

from benchmarks.speech import accuracy
from benchmarks.speech.room import Room
from benchmarks.speech.script import SPOKEN, laboratory_talk
from benchmarks.speech.voices import RATE_HZ, in_room, speak
from station.bus.messages import Event
from tests.running import Station, until


def run():
    with (
        Room() as room,
        tempfile.TemporaryDirectory() as home,
        Station(home, "voice: {engine: whisper}", **room.start().environment) as station,
    ):
        station.train_on_drawings().start("sim")
        until(
            lambda: all(
                station.client.status().of("voice").values[part] for part in ("listening", "can_speak")
            )
        )
        service = psutil.Process(station.pid("voice"))
        processes, events = [service, *service.children()], []

        def follow():
            for event in station.client.follow(live=True):  # as a dashboard does, so that live outlines run
                if isinstance(event, Event) and event.topic == "voice.heard":
                    events.append(event.values.get("command"))

        def percent_of_a_core(samples):
            before = sum(sum(each.cpu_times()[:2]) for each in processes)
            room.play(samples)
            used_s = sum(sum(each.cpu_times()[:2]) for each in processes) - before
            return round(100 * used_s * RATE_HZ / len(samples), 1)

        threading.Thread(target=follow, daemon=True).start()
        quiet = percent_of_a_core(0.002 * np.random.default_rng(0).standard_normal(10 * RATE_HZ))
        busy = percent_of_a_core(
            np.concatenate([in_room(speak("flite:rms", text), 30, 0, 0.35) for text in laboratory_talk()[:5]])
        )
        delays_ms, right = [], 0
        script = [item for item in SPOKEN.items() if item[0] != "sleep"]
        for voice, (text, (name, _)) in zip(itertools.cycle(accuracy.QUICK_VOICES), script):
            began, events[:] = time.monotonic(), []
            room.play(speak(voice, f"Station {text}."))
            time.sleep(1.5)
            right += events == [name]
            if tone := room.speaker.sounds_since(began):
                delays_ms.append(round(1000 * (tone[0] - room.microphone.sounds_since(began)[-1])))
            until(lambda: not room.speaker.sounds_since(time.monotonic() - 0.7))
        return {
            f"audio loop: commands right, of {len(script)}": right,
            "audio loop: tone after speech, ms, median and worst": (
                statistics.median(delays_ms),
                max(delays_ms),
            ),
            "audio loop: % of a core, quiet room and constant talk": (quiet, busy),
            "audio loop: proportional memory of the three processes, MB": sum(
                each.memory_full_info().pss for each in processes
            )
            >> 20,
        }
