"""`station voice`: recordings, a live test, and the speech model."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from station.errors import StationError
from station.speech.settings import EngineName
from tui.cli.shared import Json, progress_bars, read_settings, say, say_json

if TYPE_CHECKING:
    from station.speech.listener import Heard, Listener

app = typer.Typer(help="Try the recogniser, and install a model for it.", no_args_is_help=True)

Engine = Annotated[EngineName | None, typer.Option("--engine", help="Outranks the configuration.")]
NoWakeWord = Annotated[
    bool, typer.Option("--no-wake-word", help="Listen as for an answer: yes, no and digits.")
]
METER_WIDTH = 30


@app.command()
def hear(
    audio: Annotated[list[Path], typer.Argument(help="WAV or FLAC files, at any rate.")],
    engine: Engine = None,
    no_wake_word: NoWakeWord = False,
    as_json: Json = False,
) -> None:
    """Run the live recogniser on recordings. Nothing is carried out."""
    from station.bus.commands import COMMANDS
    from station.speech.recordings import hear_recording

    listener, errors = _listener(engine, no_wake_word), []
    for path in audio:
        try:
            all_heard = hear_recording(listener, path)
        except StationError as error:
            errors.append(error)
            if as_json:
                say_json({"path": str(path), "text": "", "commands": [], "error": str(error)})
            continue
        if as_json:
            intents = [heard.intent for heard in all_heard if heard.intent and not heard.unclear]
            text = " ".join(heard.text for heard in all_heard if heard.intent)
            commands = [intent.name for intent in intents if intent.name in COMMANDS]
            say_json(
                {
                    "path": str(path),
                    "text": text,
                    "commands": commands,
                    "utterances": list(map(_record, all_heard)),
                }
            )
        else:
            say(f"{path}:" if all_heard else f"{path}: no speech")
            for heard in all_heard:
                say(f"{max(heard.start, 0):8.1f} s  {_describe(heard)}")
    if errors:
        raise StationError(str(errors[0]) + (f" (and {len(errors) - 1} more)" if errors[1:] else ""))


@app.command()
def test(
    engine: Engine = None,
    no_wake_word: NoWakeWord = False,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long.")] = None,
) -> None:
    """Show the microphone's level, what was heard and why it was refused. Nothing is carried out."""
    from contextlib import closing, suppress

    from station.home import Home
    from station.speech.checks import follow_device
    from station.speech.devices import samples_of

    listener, began, loudest = _listener(engine, no_wake_word), None, 0.0
    clear_line = "\r\x1b[K" if sys.stdout.isatty() else ""
    with (
        suppress(KeyboardInterrupt),
        closing(follow_device("microphone", read_settings().voice, Home.find())) as blocks,
    ):
        for block in blocks:
            if began is None:
                began, wake_word = block.at, listener.grammar.phrases.wake_words[0]
                say(f'{listener.recogniser.name} is listening for "{wake_word}". Ctrl+C ends.')
            samples = samples_of(block)
            loudest = max(loudest, peak := float(abs(samples).max()))
            for heard in listener.feed(samples, block.at):
                if heard.final:
                    print(end=clear_line)
                    say(f"{_meter(loudest)}  {_describe(heard)}")
                    loudest = 0.0
            if clear_line:
                print(clear_line + _meter(peak), end="", flush=True)
            if seconds is not None and block.at - began >= seconds:
                break
    print(end=clear_line)


@app.command()
def install(
    engine: Annotated[
        Literal["whisper", "vosk"] | None, typer.Option(help="By default whisper for English, or else vosk.")
    ] = None,
    source: Annotated[
        Path | None,
        typer.Option("--from", help="A folder with Whisper's published files, in place of the hub."),
    ] = None,
    url: Annotated[
        str | None, typer.Option(help="A vosk model's zip file, in place of the makers' own.")
    ] = None,
) -> None:
    """Fetch a speech model, once. It is the only time that voice uses the network."""
    import msgspec

    from station.home import Home
    from station.speech.engines import engines_for, model_folder
    from station.speech.phrases import load_phrases

    home, settings = Home.find(), read_settings().voice
    named = {name for name in (engine, url and "vosk", source and "whisper") if name}
    if len(named) > 1:
        raise StationError("--from is for whisper, and --url for vosk")
    wanted = next(iter(named), "vosk" if settings.engine == "vosk" else "auto")
    chosen = engines_for(msgspec.structs.replace(settings, engine=wanted))[0]
    phrases = load_phrases(settings.language, home.config_folder)
    folder = model_folder(chosen, settings, phrases, home)
    if folder.exists():
        return say(f"{folder} is there already; remove it to install it again.")
    home.create()
    if chosen.name == "whisper":
        from station.speech.whisper_install import install_whisper

        install_whisper(folder, source)
    else:
        from station.speech.vosk_install import MAKERS, install_vosk

        with progress_bars() as show:
            address = url or f"{MAKERS}/{phrases.vosk_model}.zip"
            install_vosk(address, folder, lambda done, total: show("Megabytes", done >> 20, total >> 20))
    if settings.engine not in ("auto", chosen.name):
        return say(f"Installed in {folder}. To use it, set voice.engine to auto and restart the station.")
    return say(f"Installed in {folder}. Restart the station to use it.")


def _listener(engine: str | None, no_wake_word: bool) -> "Listener":
    import msgspec

    from station.home import Home
    from station.speech.engines import open_recogniser
    from station.speech.grammar import Grammar
    from station.speech.listener import Listener
    from station.speech.phrases import load_phrases
    from station.speech.terms import all_terms

    home, settings = Home.find(), read_settings().voice
    settings = msgspec.structs.replace(settings, engine=engine or settings.engine)
    phrases = load_phrases(settings.language, home.config_folder)
    recogniser, grammar = open_recogniser(settings, phrases, home), Grammar(phrases, all_terms(home))
    return Listener(recogniser, grammar, lambda _: "answer" if no_wake_word else "command")


def _record(heard: "Heard") -> dict[str, object]:
    times = {"start_s": round(max(heard.start, 0), 2), "end_s": round(heard.end, 2)}
    meaning = (
        {"name": heard.intent.name, "value": heard.intent.value, "asks": bool(heard.unclear)}
        if heard.intent
        else {"refused": heard.refusal}
    )
    return {**times, "text": heard.text, **meaning}


def _describe(heard: "Heard") -> str:
    words = f'"{heard.text}" ' if heard.text else ""
    if heard.intent is None:
        return f"{words}refused: {heard.refusal}"
    return f"{words}means {heard.intent.name} {heard.intent.value}".rstrip() + ", but it would ask" * bool(
        heard.unclear
    )


def _meter(peak: float) -> str:
    import math

    level_db = 20 * math.log10(max(peak, 1e-3))
    bar = "#" * round(METER_WIDTH * (1 + level_db / 60))
    return f"{bar:·<{METER_WIDTH}} {level_db:3.0f} dB" + (" too loud" if peak > 0.99 else "")
