"""Everything that crosses a socket, and the table of topics."""

from typing import Any, Literal

import msgspec

TOPICS = {
    "field.captured": "a field is stored",
    "field.segmented": "its objects are outlined",
    "field.measured": "its objects are measured",
    "field.failed": "a stage gave up on it; `text` says why",
    "case.changed": "a command changed the case, or another case became current; `text` says how",
    "case.assessed": "the case's suggestion is up to date",
    "case.searched": "the likes of the chosen object are found",
    "handoff.changed": "a delivery to the laboratory system ended or failed",
    "capture.changed": "camera, objective, automatic capture or waiting pictures; `text` says how",
    "library.training": "progress: `text` is the step, `values` holds done and total",
    "library.trained": "training ended; `text` says how",
    "live.wanted": "a client renews its lease on live frames",
    "voice.heard": "`text` is what was heard",
    "voice.said": "`text` is the reply",
}


class Event(msgspec.Struct, omit_defaults=True):
    """A wake-up. It may be lost or repeated: the store is the truth."""

    topic: str
    case: str | None = None
    field: int | None = None
    text: str | None = None
    values: dict[str, Any] = {}


class Request(msgspec.Struct, omit_defaults=True):
    """A command from `station.bus.commands`. `Client.send` fills in the id, the times and the user."""

    name: str
    case: str | None = None  # the case it is meant for
    value: str | None = None  # the command's argument
    field: int | None = None  # with `object`, what was clicked; otherwise the case's chosen ones serve
    object: int | None = None
    objects: list[tuple[int, int]] = []  # field and object of each, where several are selected
    confirmed: bool = False  # the person has answered the command's question
    revision: int | None = None  # sign: the revision that the signer saw
    override: bool = False  # sign: although doubtful cells were not reviewed
    step: int | None = None  # undo, redo: the step that was offered
    new_class: bool = False  # the class is meant to be a new one
    reason: str | None = None  # for changing or deleting a signed case
    named: bool = False  # the person named the case, so it need not be the current one
    patient: str | None = None  # new_case
    workflow: str | None = None  # new_case, train
    picture: str | None = None  # capture, blank: a stored file, named by `value`, for the camera's view
    mpp: float | None = None  # capture: outranks the scale of the file or camera
    objective: str | None = None  # scale: another than the one in use
    width: int | None = None  # scale: of the pictures that it holds for
    id: str = ""
    user: str = ""  # the name that was typed, or else the login
    login: str = ""
    via: str = ""  # "voice", "dashboard", "browser" or "command line"
    moment: float = 0.0  # time.monotonic() of the asking
    deadline: float = 0.0  # time.monotonic() after which it is not applied


class Health(msgspec.Struct):
    name: str
    pid: int | None = None
    state: Literal["starting", "ready", "restarting"] = "starting"
    detail: str = ""  # for people; never names a case
    trouble: bool = False  # the detail is a fault, such as a missing camera
    restarts: int = 0
    values: dict[str, Any] = {}


class Status(msgspec.Struct):
    services: list[Health]
    pending: int  # fields not yet measured; with none, cases not yet assessed
    live_fps: float
    latency_ms: float | None  # from capture to assessment of the last field
    free_mb: int
    reserve_mb: int

    @property
    def ready(self) -> bool:
        return all(service.state == "ready" for service in self.services)

    def of(self, name: str) -> Health:
        return next(service for service in self.services if service.name == name)


class Reply(msgspec.Struct, omit_defaults=True):
    text: str = ""  # a short sentence, fit to show or to speak
    case: str | None = None
    field: int | None = None
    id: str = ""
    refused: bool = False
    busy: bool = False  # refused only for now, as when the queue is full
    status: Status | None = None
