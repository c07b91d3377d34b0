"""The outlines of a reference's picture, which the library does not keep.

A child process draws them, so that the networks never hold up the viewer, and their memory goes with it.
"""

import asyncio
import os
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import msgspec

from station.browser.encoding import encoded
from station.browser.references import stored_reference
from station.casework.frames import load_frame
from station.errors import StationError
from station.home import Home
from station.imaging.outlines import trace
from station.record.wording import quantity_line
from station.settings import Settings
from station.store.fields import Drawing
from station.store.store import Store
from station.support.processes import start_logging
from station.workflows.protocol import NUCLEUS, TYPE, Field, Specimen, Workflow
from station.workflows.registry import build_workflow

KEPT_S = 300.0


class Outliner:
    """The child is sent its home and then a picture's id a line, and answers each with a line of JSON."""

    def __init__(self, home: Home, settings: Settings) -> None:
        self._start = encoded([str(home.config_folder), str(home.data), settings])
        self._child: subprocess.Popen[bytes] | None = None
        self._turn = asyncio.Lock()
        self._used_at = 0.0

    async def outline(self, picture_id: int, is_unwanted: Callable[[], Awaitable[bool]]) -> bytes:
        """`is_unwanted` is asked when its turn comes, since a person leafs faster than this draws."""
        async with self._turn:
            answer = b"{}" if await is_unwanted() else await asyncio.to_thread(self._ask, picture_id)
            self._used_at = time.monotonic()
        if not answer.startswith(b"{"):
            raise StationError(
                msgspec.json.decode(answer) if answer else "the reference could not be outlined"
            )
        return answer

    def _ask(self, picture_id: int) -> bytes:
        lines = [b"%d\n" % picture_id]
        if self._child is None or self._child.poll() is not None:
            command = [sys.executable, "-P", "-m", __name__]
            self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            lines.insert(0, self._start + b"\n")
        assert self._child.stdin and self._child.stdout
        with suppress(BrokenPipeError):
            self._child.stdin.writelines(lines)
            self._child.stdin.flush()
        return self._child.stdout.readline()

    def end_if_idle(self) -> None:
        if self._child and not self._turn.locked() and time.monotonic() - self._used_at > KEPT_S:
            with self._child:
                self._child.kill()
            self._child = None


def _outline(store: Store, workflow: Workflow, picture_id: int) -> dict[str, Any]:
    """With the type of each object that counts, and the quantities of the whole reference case."""
    stored = stored_reference(store, picture_id)
    fields = [
        Field(each.id, found)
        for each in store.references.pictures(stored.reference_id)
        if (found := store.references.measurements(each.id, workflow.version)) and found.sound
    ]
    own = next((field.measurements for field in fields if field.id == picture_id), None)
    frame = load_frame(store.pictures, stored)
    objects = workflow.segment(frame, stored.selection.region, stored.selection.added)
    nuclei = None if objects.parts is None else trace(objects.labels * (objects.parts == NUCLEUS))
    quantities = workflow.assess(Specimen(fields), None).quantities
    return {
        "drawing": Drawing(trace(objects.labels), nuclei),
        "types": dict(zip(own.ids.tolist(), own.categories(TYPE), strict=True)) if own else {},
        "quantities": [quantity_line(*each) for each in quantities.items()],
    }


def main() -> None:
    """It ends when its input does, so it cannot outlast the viewer."""
    start_logging("viewer")
    os.nice(10)  # the case's own fields come first
    config_folder, data, settings = msgspec.json.decode(input(), type=tuple[str, str, Settings])
    workflows: dict[str, Workflow] = {}
    with closing(Store(Home(Path(config_folder), Path(data)), settings)) as store:
        for line in sys.stdin:
            try:
                if (case := store.cases.current()) is None:
                    raise StationError("no case is open")
                if case.workflow not in workflows:
                    workflows[case.workflow] = build_workflow(case.workflow, settings)
                answer: object = _outline(store, workflows[case.workflow], int(line))
            except StationError as error:
                answer = str(error)
            sys.stdout.buffer.write(encoded(answer) + b"\n")
            sys.stdout.flush()


if __name__ == "__main__":
    main()
