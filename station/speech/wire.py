"""What passes between the voice service and its two device processes: a line of JSON a message.

A sound driver or a synthesiser that hangs cannot be interrupted, and PortAudio lists devices only as it
starts. So each device has a small process, which is killed and started again.
"""

import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Literal, NoReturn

import msgspec

from station.errors import StationError
from station.speech.settings import VoiceSettings
from station.support.processes import die_with_parent

RATE_HZ = 16000
Tone = Literal["heard", "refused"]
TONE_HZ: dict[Tone, int] = {"heard": 1750, "refused": 1300}


class Order(msgspec.Struct, omit_defaults=True):
    """To the speaker. Either kind cuts off whatever is being said."""

    tone: Tone | None = None
    text: str = ""
    id: int = 0


class News(msgspec.Struct, omit_defaults=True):
    """From a device process."""

    kind: Literal["sound", "started", "finished", "well", "problem"]
    at: float = 0.0  # time.monotonic() at the device; for sound, of its end
    id: int = 0  # of the Order
    text: str = ""  # of a problem
    samples: bytes = b""  # 16-bit


Tell = Callable[[News], None]


def serve(work: Callable[[ModuleType, VoiceSettings, Tell], None]) -> NoReturn:
    """The main function of a device process; `work` is given the sounddevice module."""
    die_with_parent(int(sys.argv[1]))
    pipe = os.dup(1)
    os.dup2(2, 1)  # pyttsx3 prints
    os.environ["PA_ALSA_PLUGHW"] = "1"  # a named sound card then converts the rate, as the default does

    def tell(news: News) -> None:
        os.write(pipe, msgspec.json.encode(news) + b"\n")

    try:
        import sounddevice
    except OSError:
        tell(News("problem", text="PortAudio is not installed: install libportaudio2"))
    else:
        try:
            work(sounddevice, msgspec.json.decode(sys.argv[2], type=VoiceSettings), tell)
        except StationError as error:
            tell(News("problem", text=str(error)))
        except (sounddevice.PortAudioError, ValueError) as error:
            tell(News("problem", text=_explain(" ".join(str(error).split()))))
    os._exit(1)  # closing a stream whose device has gone can hang


def _explain(message: str) -> str:
    cause = (
        "none was found" if message.startswith("Error querying device") else message[0].lower() + message[1:]
    )
    if os.environ.keys() & {"XDG_RUNTIME_DIR", "PULSE_SERVER"}:
        return f"{cause}; plug it in, or name another in the configuration"
    return (
        f"{cause}; outside a login session, as under a system unit, the sound server is out of reach: "
        "use the user unit from `station service install`"
    )
