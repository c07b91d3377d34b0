"""What the live listener makes of voices, people and noises that tuning did not use."""

import functools
import itertools
import re
import time
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.speech import noises
from benchmarks.speech.script import NEAR_MISSES, REVIEWING, SPOKEN, laboratory_talk
from benchmarks.speech.voices import RATE_HZ, hear, in_room, speak
from station.home import Home
from station.settings import Settings
from station.speech.engines import open_recogniser
from station.speech.grammar import Grammar, Intent
from station.speech.listener import Listener
from station.speech.phrases import load_phrases
from station.speech.settings import VoiceSettings
from station.speech.terms import terms_of
from training.public_data import DATA, rows

# Tuning used espeak's en-us and en-gb-x-rp+m3, flite's kal16 and awb, and piper's john.
QUICK_VOICES = [
    *(f"espeak:{name}" for name in ("en-us+m2", "en-us+f4", "en-gb+f1", "en-gb-scotland")),
    *("flite:slt", "flite:rms"),
]
VOICES = [*QUICK_VOICES, "piper:en_US-ljspeech-medium", "piper:en_GB-cori-high"]
ROOMS = ("white", "pink", "babble", "fan", "recorded", "reverberant")
ANSWERS = ("yes", "no", "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
READ_ALOUD = Path("/usr/share/pocketsphinx/test/data/librivox")
TALK_S = 30 * 60


@functools.cache
def listener_for(engine, mode):
    phrases = load_phrases("en")
    recogniser = open_recogniser(VoiceSettings(engine=engine), phrases, Home.find())
    return Listener(recogniser, Grammar(phrases, terms_of(Settings())), lambda _: mode)


def meant(engine, mode, samples):
    return [heard for heard in hear(listener_for(engine, mode), samples) if heard.intent]


def in_noise(speech, room, seed):
    """At 10 dB. The reverberant room has pink noise too."""
    if room == "clean":
        return in_room(speech)
    if room == "reverberant":
        return in_room(noises.reverberant(speech, seed), 10, seed, noise=noises.pink)
    return in_room(speech, 10, seed, noise=getattr(noises, room))


def outcome(all_heard, intent):
    """A case id is always read back, so a wrong one is never carried out."""
    if any(
        each.intent != intent and not each.unclear and each.intent.name != "new_case" for each in all_heard
    ):
        return "wrong, carried out"
    if [each.intent for each in all_heard] != [intent]:
        return "wrong, asked" if all_heard else "refused"
    return "right, asked" if all_heard[0].unclear and intent.name != "new_case" else "right"


def _spoken(engine, mode, script, written, voices):
    figures = {}
    for name in ("clean", "10 dB"):
        outcomes, right, said, began = Counter(), Counter(), Counter(), time.process_time()
        for (order, voice), (number, text) in itertools.product(enumerate(voices), enumerate(script)):
            room = name if name == "clean" else ROOMS[(number // 2 + order) % len(ROOMS)]
            sound = in_noise(speak(voice, written(number, text)), room, 100 * order + number)
            outcomes[result := outcome(meant(engine, mode, sound), Intent(*script[text]))] += 1
            said.update(groups := [voice.partition(":")[0], room])
            right.update(groups * (result == "right"))
        figures[f"{mode}, {name}, of {outcomes.total()}"] = dict(sorted(outcomes.items()))
        figures[f"{mode}, {name}, right"] = {group: f"{right[group]}/{said[group]}" for group in sorted(said)}
        figures[f"{mode}, {name}, CPU ms each"] = round(
            1e3 * (time.process_time() - began) / outcomes.total()
        )
    return figures


def commands(engine):
    return _spoken(
        engine, "command", SPOKEN, lambda number, text: f"Station{',' * (number % 2)} {text}.", VOICES
    )


def review(engine):
    return _spoken(engine, "review", REVIEWING, lambda _, text: f"{text}.", VOICES[::2])


def _obeyed_or_asked(found):
    return dict(Counter("asked" if each.unclear else "carried out" for each in found))


def near_misses(engine):
    near = [in_room(speak(voice, text)) for voice in QUICK_VOICES for text in NEAR_MISSES]
    found = [each for sound in near for each in meant(engine, "command", sound)]
    return {f"near misses, of {len(near)}": _obeyed_or_asked(found)}


def people(engine):
    """Speakers whose name has an even checksum were used in tuning, and are left out."""
    right, false_yeses, others, found = {"clean": [], "10 dB": []}, [], 0, {"command": [], "review": []}
    for number, row in enumerate(rows("speech")):
        if row["kind"] != "sentence" and not zlib.crc32(row["speaker"].encode()) % 2:
            continue
        speech = soundfile.read(DATA / "speech" / row["path"], dtype="float32")[0]
        if row["text"] not in ANSWERS:
            others += 1
            for mode, each in found.items():
                each += meant(engine, mode, in_room(speech))
        for name, room in (("clean", "clean"), ("10 dB", ROOMS[number % len(ROOMS)])):
            if row["text"] in ANSWERS or name == "clean":
                said = " ".join(each.text for each in meant(engine, "answer", in_noise(speech, room, number)))
                right[name] += [said == row["text"]] * (row["text"] in ANSWERS)
                false_yeses += ["yes" in said] * (row["text"] != "yes")
    return {
        **{f"people's answers right, {name}, of {len(each)}": sum(each) for name, each in right.items()},
        f"other recordings taken for yes, of {len(false_yeses)}": sum(false_yeses),
        **{
            f"{mode}: people's other speech, of {others}": _obeyed_or_asked(each)
            for mode, each in found.items()
        },
    }


def talk(engine):
    seconds, cpu_s, found, sentences = 0, 0, [], laboratory_talk()
    for turn in itertools.count():
        voice = QUICK_VOICES[(turn + turn // len(sentences) + 4) % len(QUICK_VOICES)]
        speech = speak(voice, sentences[turn % len(sentences)])
        samples = in_room(speech, (None, 20, 10, 30, None)[turn % 5], turn, 0.35)
        began = time.process_time()
        found += meant(engine, "command", samples)
        cpu_s, seconds = cpu_s + time.process_time() - began, seconds + len(samples) / RATE_HZ
        if seconds >= TALK_S:
            break
    return {
        f"commands from {TALK_S // 60} minutes of talk": _obeyed_or_asked(found),
        "recognition during talk, % of a core": round(100 * cpu_s / seconds, 1),
    }


def noise(engine):
    """Five bursts of each kind, in a quiet room."""
    found = {"command": [], "review": [], "answer": []}
    for (mode, each), (seed, kind) in itertools.product(found.items(), enumerate(ROOMS[:-1] * 5)):
        burst = getattr(noises, kind)(RATE_HZ * (2 + seed % 4) // 3, np.random.default_rng(seed))
        each += meant(engine, mode, in_room((0.1 * burst / burst.std()).astype(np.float32), 30, seed))
    return {f"{mode}: bursts of noise, of 25": _obeyed_or_asked(each) for mode, each in found.items()}


def dictation(engine):
    """A synthetic voice says "Station, take a note", and a person goes on."""
    errors = Counter()
    for text, name in re.findall(r"<s> (.*) </s> \((.*)\)", (READ_ALOUD / "transcription").read_text()):
        speech = soundfile.read(READ_ALOUD / f"{name}.wav", dtype="float32")[0]
        for room in ("clean", "fan", "babble"):
            errors[room] += word_errors(text, note := dictated(engine, speech, room))
            errors[f"{room}, notes refused"] += not note
        errors["words"] += len(text.split())
    return {"dictation: words, and errors in each room": dict(errors)}


def dictated(engine, speech, room):
    opening = speak("flite:rms", "Station, take a note.")
    sound = [*(opening * speech.std() / opening.std()), *[0] * (RATE_HZ // 2), *speech]
    found = meant(engine, "command", in_noise(np.array(sound, np.float32), room, len(speech)))
    return " ".join(each.intent.value for each in found if each.intent.name == "dictate")


def word_errors(truth, text):
    """The least number of words to put in, take out or change."""
    truth, text = (re.findall(r"[a-z']+", each.lower().replace("mr.", "mister")) for each in (truth, text))
    row = range(len(text) + 1)
    for word in truth:
        above, row = row, [row[0] + 1]
        for at, other in enumerate(text):
            row.append(min(row[-1] + 1, above[at + 1] + 1, above[at] + (word != other)))
    return row[-1]


MEASURED = {
    "whisper": (commands, review, near_misses, people, noise, talk, dictation),
    "pocketsphinx": (commands, near_misses),
}
