import json

import numpy as np
import soundfile
import soxr

from benchmarks.speech.voices import RATE_HZ, in_room, speak
from tests.station.speech.whisper_model import whisper_model


def record(path, rate_hz, *texts, channels=1):
    samples = np.concatenate([in_room(speak("espeak:en-us", text)) for text in texts])
    soundfile.write(path, np.tile(soxr.resample(samples, RATE_HZ, rate_hz)[:, None], channels), rate_hz)
    return path


def test_recordings_are_heard_with_no_daemon_and_a_bad_one_stops_no_other(station, tmp_path, program):
    program("espeak-ng")
    (broken := tmp_path / "broken.wav").write_text("not sound")
    several = record(
        tmp_path / "several.flac", 44100, "station capture", "the station is slow", "station undo", channels=2
    )
    usual = record(tmp_path / "é 1.WAV", 22050, "station diagnosis high grade")
    done = station.run("voice", "hear", broken, several, usual, "--json", check=False)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode and "not a WAV or FLAC" in lines[0]["error"] and len(done.stderr.splitlines()) == 1
    assert [(line["text"], line["commands"]) for line in lines[1:]] == [
        ("station capture station undo", ["capture", "undo"]),
        ("station diagnosis high grade", ["diagnosis"]),
    ]
    assert not station.home.database.exists()


def test_answers_need_no_wake_word(station, tmp_path, program):
    program("espeak-ng")
    heard = station.json("voice", "hear", record(tmp_path / "a.wav", 16000, "yes", "three"), "--no-wake-word")
    assert (heard["text"], heard["commands"]) == ("yes three", [])


def test_install_names_what_is_wrong_and_is_harmless_to_repeat(station, tmp_path):
    done = station.run("voice", "install", "--from", tmp_path, check=False)
    assert done.returncode and "tokenizer.json" in done.stderr and len(done.stderr.splitlines()) == 1
    (station.home.data / "speech-models/whisper-base.en").symlink_to(whisper_model())
    assert "there already" in station.run("voice", "install").stdout
