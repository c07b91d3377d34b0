"""The one table of commands that voice, keys, mouse and the command line all use."""

from typing import Literal

import msgspec

COMMAND_TIMEOUT_S = 30.0  # how long a person is kept waiting for a reply
Argument = Literal["case", "class", "number", "attributes", "objective", "region", "text"]


class Command(msgspec.Struct, frozen=True):
    name: str
    owner: Literal["capture", "cases", "grading", "voice"]  # the service that carries it out
    title: str
    key: str  # in Textual's spelling
    argument: Argument | None = None  # what `Request.value` holds
    optional: bool = False  # whether the argument may be left out
    of_case: bool = True  # refused unless the case it names is the current one


# Values are text: attributes as "shape,texture", a region as "X,Y,W,H", an objective as "40".
_TABLE = (
    Command("capture", "capture", "Capture the field in view", "space"),
    Command("automatic_on", "capture", "Capture automatically", "a"),
    Command("automatic_off", "capture", "Stop capturing automatically", "A", of_case=False),
    Command("objective", "capture", "Change the objective", "o", "objective", of_case=False),
    Command("blank", "capture", "Take this view as blank glass", "B", of_case=False),
    Command("scale", "capture", "Set this objective's µm per pixel", "S", "text", of_case=False),
    Command("take_waiting", "capture", "Add the folder's waiting pictures to the case", "w"),
    Command("dismiss_waiting", "capture", "Dismiss the folder's waiting pictures", "W", of_case=False),
    Command("new_case", "cases", "Start a case", "n", "case", of_case=False),
    Command("open_case", "cases", "Open a case", "O", "case", of_case=False),
    Command("undo", "cases", "Undo the last capture or edit", "u"),
    Command("field", "cases", "Choose a field by number", "F", "number"),
    Command("cell", "cases", "Choose a cell or nucleus by number", "c", "number"),
    Command("next", "cases", "Next cell or field", "right_square_bracket"),
    Command("previous", "cases", "Previous cell or field", "left_square_bracket"),
    Command("similar", "cases", "Find similar", "f", "attributes", optional=True),
    Command("exclude", "cases", "Exclude the chosen cell, or else the field", "x", "number", optional=True),
    Command("include", "cases", "Include the chosen cell, or else the field", "i", "number", optional=True),
    Command("region", "cases", "Confine the field to a rectangle", "r", "region", optional=True),
    Command("reclassify", "cases", "Give the chosen cell a class", "k", "class"),
    Command("confirm", "cases", "Add the chosen cell to the library", "K", "class"),
    Command("retry", "cases", "Try the failed fields again", "R"),
    Command("note", "cases", "Write a note on the case", "N", "text"),
    Command("diagnosis", "cases", "State the diagnosis, ready to sign", "d", "class"),
    Command("sign", "cases", "Sign the case", "s", "class", optional=True),
    Command("amend", "cases", "Amend a signed case", "M", "class", of_case=False),
    Command("promote", "cases", "Add the signed case to the library", "P", of_case=False),
    Command("delete", "cases", "Delete the case and its pictures", "D", of_case=False),
    Command("train", "grading", "Train on the library", "T", of_case=False),
    Command("grade", "voice", "Say the suggestion", "g", of_case=False),
    Command("how_many", "voice", "Say the count", "h", of_case=False),
    Command("repeat", "voice", "Say the last reply again", "full_stop", of_case=False),
    Command("help", "voice", "Say what can be said", "H", of_case=False),
    Command("listen", "voice", "Listen without the wake word, once", "v", of_case=False),
    Command("sleep", "voice", "Stop listening", "z", of_case=False),
    Command("wake_up", "voice", "Listen again", "Z", of_case=False),
)
COMMANDS = {command.name: command for command in _TABLE}
