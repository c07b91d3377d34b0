"""A private PulseAudio server with a virtual microphone and speaker."""

import os
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

from benchmarks.speech.voices import RATE_HZ
from tests.running import until

RAW = ["--raw", "--format=float32le", f"--rate={RATE_HZ}", "--channels=1"]


class Room:
    """Use it in a `with`. Programs reach it through `environment`."""

    def __init__(self):
        self._folder = tempfile.TemporaryDirectory(prefix="room")  # short, for the socket's sake
        folder = Path(self._folder.name)
        (folder / "asound.conf").write_text("pcm.!default { type pulse }\nctl.!default { type pulse }\n")
        (folder / "client.conf").write_text("autospawn = no\n")
        self.environment = {
            "PULSE_SERVER": f"unix:{folder}/socket",
            "PULSE_SINK": "speaker",
            "PULSE_SOURCE": "microphone.monitor",
            "PULSE_CLIENTCONFIG": str(folder / "client.conf"),
            "ALSA_CONFIG_PATH": str(folder / "asound.conf"),
        }
        self._private = os.environ | self.environment | {"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)}
        self._processes = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self._folder.cleanup()

    def start(self):
        modules = [f"module-native-protocol-unix socket={self._folder.name}/socket auth-anonymous=1"] + [
            f"module-null-sink sink_name={name} norewinds=1 rate={RATE_HZ} channels=1"
            for name in ("microphone", "speaker")
        ]
        options = ["-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no"]
        self._spawn("pulseaudio", *options, *(f"--load={module}" for module in modules))
        until(lambda: b"speaker" in self._run("pactl", "list", "short", "sinks").stdout)
        self.microphone, self.speaker = (
            Tape(
                self._spawn(
                    "parec", "-d", f"{name}.monitor", "--latency-msec=10", *RAW, stdout=subprocess.PIPE
                ).stdout
            )
            for name in ("microphone", "speaker")
        )
        until(lambda: self.microphone.blocks and self.speaker.blocks)
        return self

    def stop(self):
        while self._processes:
            process = self._processes.pop()
            process.kill()
            process.wait()

    def play(self, samples):
        """Into the microphone; returns at the end."""
        done = self._run(
            "pacat",
            "-d",
            "microphone",
            "--latency-msec=300",
            *RAW,
            input=samples.astype(np.float32).tobytes(),
        )
        assert done.returncode == 0, done.stderr

    def use_loudspeaker(self):
        """From now on the microphone hears the speaker."""
        route = ["source=speaker.monitor", "sink=microphone", "latency_msec=40", "adjust_time=0"]
        assert self._run("pactl", "load-module", "module-loopback", *route).returncode == 0

    def _run(self, *command, **options):
        return subprocess.run(command, env=self._private, capture_output=True, **options)

    def _spawn(self, *command, stdout=subprocess.DEVNULL):
        self._processes.append(
            subprocess.Popen(command, env=self._private, stdout=stdout, stderr=subprocess.DEVNULL)
        )
        return self._processes[-1]


class Tape:
    """Everything that a device has carried, in blocks of 10 ms with their times."""

    def __init__(self, pipe):
        self.blocks = []
        threading.Thread(target=self._record, args=[pipe], daemon=True).start()

    def _record(self, pipe):
        with pipe:
            while len(data := pipe.read(4 * RATE_HZ // 100)) == 4 * RATE_HZ // 100:
                self.blocks.append((time.monotonic(), np.frombuffer(data, np.float32)))

    def since(self, moment):
        return np.concatenate([np.zeros(1), *(block for at, block in self.blocks[:] if at >= moment)])

    def sounds_since(self, moment):
        """The time of each block that was not silent."""
        return [at for at, block in self.blocks[:] if at >= moment and np.abs(block).max() > 0.005]
