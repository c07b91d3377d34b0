"""The real audio loop: a private PulseAudio, the daemon, and a synthetic voice."""

import signal
import subprocess
import time
from contextlib import closing

import numpy as np
import psutil
import pytest

from benchmarks.speech.room import Room
from benchmarks.speech.voices import RATE_HZ, speak
from station.bus.sockets import Bus
from station.errors import StationError
from station.speech import checks
from station.speech.settings import VoiceSettings
from tests.running import STATION, Station, until
from tests.station.speech.whisper_model import whisper_model

POCKETSPHINX = "voice: {engine: pocketsphinx}"


@pytest.fixture
def room(program):
    for name in ("pulseaudio", "pacat", "espeak-ng", "flite"):
        program(name)
    with Room() as made:
        yield made


def health(station):
    return station.client.status().of("voice")


def is_well(station):
    return health(station).values.get("listening") and health(station).values["can_speak"]


def voiced_seconds(samples):
    return (np.abs(samples[: len(samples) // 160 * 160]).reshape(-1, 160).max(axis=1) > 0.02).sum() / 100


def test_a_whole_case_is_spoken_beside_a_loudspeaker(room, tmp_path):
    room.start().use_loudspeaker()
    config = f"voice: {{whisper_model: {whisper_model()}}}"
    with Station(tmp_path, config, **room.environment) as station, closing(Bus(station.home.run)) as bus:
        station.train_on_drawings().start("sim")
        events, heard = bus.events(["voice."]), []
        until(lambda: is_well(station))

        def say(text):
            began = time.monotonic()
            room.play(speak("flite:awb", text))
            while (event := until(events.take, 30)).topic == "voice.heard":
                heard.append(event.text)
            # The reply was really played: there is about as much speech on the tape as its text makes.
            expected_s = voiced_seconds(speak("espeak:en-us", event.text))
            until(lambda: voiced_seconds(room.speaker.since(began)) > 0.7 * expected_s, 30, 0.2)
            until(lambda: not room.speaker.sounds_since(time.monotonic() - 1), 30, 0.2)
            return event.text

        assert say("station new case bravo two three") == "Start case bravo two three?"
        assert say("yes") == "Case bravo two three."
        # The simulated stage moves and refocuses, so a view may be blurred.
        replies = (say("station capture") for _ in range(10))
        reply = next(reply for reply in replies if "left out" not in reply)
        view = station.record("B23")
        assert view.assessment.count > 0
        assert f"Field {len(view.fields)}, {view.assessment.count} nuclei." in reply
        label = view.assessment.label
        assert view.suggestion.text.lower() in say("station grade").lower()
        assert say("station find similar").startswith("Most similar: ")
        say("station diagnosis low grade")
        assert say("station sign").endswith("Sign case bravo two three as low grade?")
        assert station.store.cases.current().state == "open"
        assert say("yes") == "Signed as low grade."

        case = station.store.cases.named("B23")
        assert (case.state, case.diagnosis, case.suggestion) == ("signed", "low grade", label)
        assert len(heard) == 7 + len(view.fields) and events.take() is None  # nothing of its own voice
        assert "B23" not in station.log.read_text()


def test_missing_and_hung_devices_are_shown_and_recover(room, tmp_path):
    with Station(tmp_path, POCKETSPHINX, **room.environment) as station:
        station.start()
        until(lambda: health(station).trouble and "microphone: " in health(station).detail)
        assert station.send("help").text.startswith("Say my name")
        with pytest.raises(StationError, match="microphone"):
            station.send("listen")

        room.start()
        until(lambda: is_well(station) and health(station).detail == "pocketsphinx; listening")
        children = psutil.Process(station.pid("voice")).children()
        next(each for each in children if "station.speech.speaker" in each.cmdline()).send_signal(
            signal.SIGSTOP
        )
        until(lambda: "speaker: it stopped answering" in health(station).detail)
        until(lambda: is_well(station))

        station.send("listen")
        room.play(speak("espeak:en-us", "go to sleep"))
        until(lambda: health(station).values["asleep"])
        assert health(station).restarts == 0


def test_the_doctor_names_a_system_unit_as_the_cause(room, station, monkeypatch):
    for name, value in room.environment.items():
        monkeypatch.setenv(name, value)
    room.start()
    assert "silent" in checks.check_microphone(VoiceSettings(), station.home)
    assert "plays" in checks.check_speaker(VoiceSettings(), station.home)
    with pytest.raises(StationError, match="no voice nonesuch"):
        checks.check_speaker(VoiceSettings(synthesiser_voice="nonesuch"), station.home)
    monkeypatch.delenv("PULSE_SERVER")
    monkeypatch.delenv("XDG_RUNTIME_DIR", raising=False)
    with pytest.raises(StationError, match="system unit"):
        checks.check_microphone(VoiceSettings(microphone="unplugged headset"), station.home)


def test_the_live_test_shows_why_speech_was_refused(room, tmp_path):

    with Station(tmp_path, POCKETSPHINX, **room.start().environment) as station:
        command = [*STATION, "voice", "test"]
        with subprocess.Popen(command, env=station.environment, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert "pocketsphinx" in process.stdout.readline()
                room.play(np.pad(speak("espeak:en-us", "good morning"), RATE_HZ // 4))
                assert "dB  refused: it did not begin with the wake word" in process.stdout.readline()
            finally:
                process.kill()
