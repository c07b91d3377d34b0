"""Recognition on voices that it was not tuned to, then the tone's delay and the cost in the real audio loop.

Needs espeak-ng, flite and pulseaudio. With piper-tts installed and PIPER_VOICES naming a folder of its
voices, two of those speak as well.
"""

import itertools
import os
import statistics
import tempfile
import threading
import time
import zlib
from collections import Counter

import numpy as np
import psutil

from benchmarks.speech.room import Room
from benchmarks.speech.script import NEAR_MISSES, SPOKEN, laboratory_talk
from benchmarks.speech.voices import RATE_HZ, hear, in_room, speak
from station.speech.grammar import Grammar, Intent
from station.speech.listener import Listener
from station.speech.phrases import load_phrases
from station.speech.recordings import hear_recording
from station.speech.sphinx_engine import Pocketsphinx
from tests.running import Station, until
from training.public_data import DATA, rows

# Tuning used espeak's en-us, en-gb, en-us+f3 and en-gb-x-rp+m3, flite's kal16 and awb, and piper's john.
QUICK_VOICES = [
    "espeak:en-us+m2",
    "espeak:en-us+f4",
    "espeak:en-gb+f1",
    "espeak:en-gb-scotland",
    "flite:slt",
    "flite:rms",
]
VOICES = QUICK_VOICES + ["piper:en_US-ljspeech-medium", "piper:en_GB-cori-high"] * (
    "PIPER_VOICES" in os.environ
)
ANSWERS = ("yes", "no", "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
TALK_S = 30 * 60


def run():
    grammar = Grammar(load_phrases("en"), [])
    listener = Listener(Pocketsphinx(), grammar, lambda _: "command")
    return commands(listener) | people(listener) | talk(listener) | audio_loop()


def intents(all_heard):
    return [heard.intent for heard in all_heard if heard.intent]


def commands(listener, voices=VOICES):
    figures = {}
    for name, snr_db in (("clean", None), ("10 dB", 10)):
        outcomes = Counter()
        for (order, voice), (number, (text, meant)) in itertools.product(
            enumerate(voices), enumerate(SPOKEN.items())
        ):
            speech = speak(voice, f"Station{',' * (number % 2)} {text}.")
            found = intents(hear(listener, in_room(speech, snr_db, number // 2 + order)))
            if found == [Intent(*meant)]:
                outcomes["right"] += 1
                outcomes[f"right, {voice.partition(':')[0]}"] += 1
            elif found:
                outcomes["wrong argument" if found[0].name == meant[0] else "another command"] += 1
        figures[f"commands, {name}, of {len(voices) * len(SPOKEN)}"] = dict(sorted(outcomes.items()))
    near = [speak(voice, text) for voice in QUICK_VOICES for text in NEAR_MISSES]
    taken = sum(bool(intents(hear(listener, in_room(speech)))) for speech in near)
    return figures | {f"near misses taken as commands, of {len(near)}": taken}


def people(listener):
    """Speakers whose name has an even checksum were used in tuning."""
    answering = Listener(Pocketsphinx(), listener.grammar, lambda _: "answer")
    right, false_commands, false_yeses = {"tuning": [], "other": []}, [], []
    for row in rows("speech"):
        path = DATA / "speech" / row["path"]
        said = " ".join(heard.text for heard in hear_recording(answering, path) if heard.intent)
        if row["text"] in ANSWERS:
            right["other" if zlib.crc32(row["speaker"].encode()) % 2 else "tuning"].append(
                said == row["text"]
            )
        else:
            false_commands.append(len(intents(hear_recording(listener, path))))
        if row["text"] != "yes":
            false_yeses.append("yes" in said)
    return {
        **{f"answers right, {half} speakers, of {len(each)}": sum(each) for half, each in right.items()},
        f"commands from people's other speech and noise, of {len(false_commands)}": sum(false_commands),
        f"other recordings taken for yes, of {len(false_yeses)}": sum(false_yeses),
    }


def talk(listener):
    seconds = cpu_s = found = 0
    sentences = laboratory_talk()
    for turn in itertools.count():
        voice = QUICK_VOICES[(turn + turn // len(sentences) + 4) % len(QUICK_VOICES)]
        samples = in_room(
            speak(voice, sentences[turn % len(sentences)]), (None, 20, 10, 30, None)[turn % 5], turn, 0.35
        )
        began = time.process_time()
        found += len(intents(hear(listener, samples)))
        cpu_s, seconds = cpu_s + time.process_time() - began, seconds + len(samples) / RATE_HZ
        if seconds >= TALK_S:
            break
    return {
        "commands from 30 minutes of talk": found,
        "recognition during talk, % of a core": round(100 * cpu_s / seconds, 1),
    }


def audio_loop():
    with (
        Room() as room,
        tempfile.TemporaryDirectory() as home,
        Station(home, "", **room.start().environment) as station,
    ):
        station.start()
        until(
            lambda: all(
                station.client.status().of("voice").values[part] for part in ("listening", "can_speak")
            )
        )
        service = psutil.Process(station.pid("voice"))
        processes, events = [service, *service.children()], []

        def follow():
            for event in station.client.follow():
                if event and event.topic == "voice.heard":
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
        for voice, (text, (name, _)) in zip(itertools.cycle(QUICK_VOICES), script):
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
