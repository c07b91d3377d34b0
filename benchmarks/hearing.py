"""Recognition on voices that it was not tuned to.

Needs `station voice install`, piper-tts, and Debian's espeak-ng, flite and pocketsphinx-testdata.
"""

from benchmarks.speech.accuracy import MEASURED


def run():
    return {
        f"{engine}: {name}": value
        for engine, parts in MEASURED.items()
        for part in parts
        for name, value in part(engine).items()
    }
