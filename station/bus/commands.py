"""The one table of commands that voice, keys, mouse and the command line all use, with each one's policy."""

from typing import Literal

import msgspec

COMMAND_TIMEOUT_S = 30.0  # how long a person is kept waiting for a reply
Argument = Literal["case", "class", "number", "attributes", "objective", "region", "text", "name=value"]
Target = Literal[
    "station",
    "named case",  # any case, by its id
    "case",  # refused unless the case that it names is the current one, or a person named it
    "field",  # of such a case: the one clicked, or else the one chosen
    "object",  # of such a field. With none clicked or chosen it is refused, and never falls to the field
]
NEVER = "never"


class Command(msgspec.Struct, frozen=True):
    name: str
    owner: Literal["capture", "cases", "grading", "voice", "handoff"]  # the service that carries it out
    title: str
    key: str  # in Textual's spelling; empty for none
    target: Target
    argument: Argument | None = None  # what `Request.value` holds
    optional: bool = False  # whether the argument may be left out
    state: Literal["open", "signed"] | None = None  # that the case must be in
    undone_by: str | None = None  # a command's name, or NEVER. None where it changes nothing that is kept
    question: str = ""  # its consequence. Every client shows this and asks, or the daemon refuses

    @property
    def of_case(self) -> bool:
        return self.target in ("case", "field", "object")


def _edit(
    name: str, title: str, key: str, target: Target, argument: Argument | None = None, optional: bool = False
) -> Command:
    return Command(name, "cases", title, key, target, argument, optional, "open", "undo")


def _look(
    name: str, title: str, key: str, target: Target, argument: Argument | None = None, optional: bool = False
) -> Command:
    return Command(name, "cases", title, key, target, argument, optional)


# Values are text: attributes as "shape,texture", a region as "X,Y,W,H", an objective as "40".
# fmt: off
_TABLE = (
    Command("capture", "capture", "Capture the field in view", "space", "case", state="open",
            undone_by="undo"),
    Command("automatic_on", "capture", "Capture automatically", "a", "case", state="open",
            undone_by="automatic_off"),
    Command("automatic_off", "capture", "Stop capturing automatically", "A", "station",
            undone_by="automatic_on"),
    Command("survey_on", "capture", "Survey: keep all new tissue as the stage moves", "C", "case",
            state="open", undone_by="survey_off"),
    Command("survey_off", "capture", "End the survey", "Q", "station", undone_by="survey_on"),
    Command("worst_area", "capture", "Show the worst area, and the way to it", "Y", "case"),
    Command("move", "capture", "Move the virtual microscope: left, right, up, down or X,Y", "", "station",
            "text"),
    Command("objective", "capture", "Change the objective", "o", "station", "objective",
            undone_by="objective"),
    Command("blank", "capture", "Take this view as blank glass", "B", "station", undone_by=NEVER,
            question="Later fields from this objective will be corrected by it."),
    Command("scale", "capture", "Set this objective's µm per pixel", "S", "station", "text",
            undone_by="scale"),
    Command("take_waiting", "capture", "Add one waiting picture to the case", "w", "case", "number", True,
            "open", "undo"),
    Command("dismiss_waiting", "capture", "Dismiss a waiting picture, or all of them", "W", "station",
            "number", True, undone_by=NEVER,
            question="The files stay in the folder, and no case will take them."),
    Command("check_folder", "capture", "Look for pictures still arriving in the folder", "", "station"),
    Command("new_case", "cases", "Start a case", "n", "station", "case", undone_by="delete"),
    Command("open_case", "cases", "Open a case", "O", "station", "case", undone_by="open_case"),
    Command("undo", "cases", "Undo the last capture or edit", "u", "case", state="open", undone_by="redo"),
    Command("redo", "cases", "Put back what undo took", "U", "case", state="open", undone_by="undo"),
    _edit("restore", "Bring back a removed field", "b", "case"),
    _look("field", "Choose a field by number", "F", "case", "number"),
    _look("cell", "Choose a cell or nucleus by number", "c", "field", "number"),
    _look("next", "Next cell or field", "right_square_bracket", "case"),
    _look("previous", "Previous cell or field", "left_square_bracket", "case"),
    _look("next_doubtful", "Next cell that needs a look", "j", "case"),
    _look("next_marked", "Next candidate to say yes or no to", "J", "case", "text", True),
    _look("similar", "Find similar", "f", "field", "attributes", True),
    _edit("exclude", "Exclude the chosen cell or nucleus", "x", "object", "number", True),
    _edit("include", "Include the chosen cell or nucleus", "i", "object", "number", True),
    _edit("exclude_field", "Exclude the whole field", "X", "field"),
    _edit("include_field", "Include the whole field", "I", "field"),
    _edit("region", "Draw a rectangle: it confines a tissue field, or adds a cell", "r", "field", "region",
          True),
    _edit("reclassify", "Give the chosen cell or nucleus a class", "k", "object", "class"),
    _edit("accept", "Accept the chosen cell's class, or a whole class", "y", "object", "class", True),
    _edit("mark", "Say yes to the chosen candidate", "m", "object", "text", True),
    _edit("unmark", "Say no to the chosen candidate", "comma", "object", "text", True),
    Command("confirm", "cases", "Add the chosen cell to the library", "K", "object", "class",
            undone_by="undo"),
    Command("retry", "cases", "Try the failed fields again", "R", "case", state="open"),
    _edit("slide", "Say which of the case's slides is on the stage", "", "case", "number"),
    _edit("note", "Write a note on the case", "N", "case", "text"),
    _edit("dictate", "Add dictated words to the note", "", "case", "text"),
    _edit("note_seen", "Mark the dictated note as read", "V", "case"),
    _edit("enter", "Type in a value, such as the WBC", "E", "case", "name=value"),
    _edit("item", "Fill in an item of the report", "e", "case", "name=value"),
    Command("patient", "cases", "Add or correct the patient id", "p", "named case", "text",
            undone_by="patient"),
    _edit("diagnosis", "State the diagnosis, ready to sign", "d", "case", "class"),
    Command("sign", "cases", "Sign the case", "s", "case", "class", True, "open", NEVER,
            "A signed case changes only by an amendment."),
    Command("amend", "cases", "Amend a signed case", "M", "named case", "class", False, "signed", "amend"),
    Command("promote", "cases", "Add the signed case to the library", "P", "named case", "class", True,
            "signed", NEVER, "It will guide later suggestions."),
    Command("delete", "cases", "Delete the case and its pictures", "D", "named case", undone_by=NEVER,
            question="Its pictures, and whatever it gave the library, go too. This cannot be undone."),
    Command("send_again", "handoff", "Send the signed case to the laboratory system again", "L", "named case",
            state="signed", undone_by=NEVER, question="The laboratory system will get the result again."),
    Command("train", "grading", "Train on the library", "T", "station"),
    Command("grade", "voice", "Say the suggestion", "g", "station"),
    Command("measurements", "voice", "Say the measurements or the differential", "G", "station"),
    Command("how_many", "voice", "Say the count", "h", "station"),
    Command("repeat", "voice", "Say the last reply again", "full_stop", "station"),
    Command("help", "voice", "Say what can be said", "H", "station"),
    Command("listen", "voice", "Listen without the wake word, once", "v", "station"),
    Command("sleep", "voice", "Stop listening", "z", "station"),
    Command("wake_up", "voice", "Listen again", "Z", "station"),
)
# fmt: on
COMMANDS = {command.name: command for command in _TABLE}
