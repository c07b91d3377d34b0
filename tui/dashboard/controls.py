"""From a key or a click to a request: what must be asked first, and which case is meant."""

from collections.abc import Callable, Mapping
from typing import Any

from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.worker import Worker

from station.bus.commands import COMMANDS
from station.bus.messages import Request
from station.errors import StationError
from station.support.text import counted
from station.workflows.assessment import UNIDENTIFIED
from tui.dashboard.case_state import Shown
from tui.dashboard.dialogs import Ask, Confirm, NewCase
from tui.dashboard.keys import key_of
from tui.dashboard.session import Session
from tui.dashboard.theme import BLANK, MUTED, line
from tui.dashboard.widgets.suggestion import verdict_lines

OBJECTIVES = ("4", "10", "20", "40", "60", "100")
_OF_CHOSEN = ("exclude", "include", "reclassify", "confirm", "similar")
_OF_WHOLE_CASE = ("amend", "promote", "delete")
_CONFIRMED = {
    "promote": ("It will guide later suggestions.", "add it"),
    "delete": ("Its pictures, and whatever it gave the library, go too. This cannot be undone.", "delete it"),
    "dismiss_waiting": ("The files stay in the folder, and no case will take them.", "dismiss them"),
    "blank": ("Later fields from this objective will be corrected by it.", "the glass is blank"),
}
_EXAMPLES = {
    "scale": "µm per pixel, such as 0.25",
    "region": "X,Y,W,H in pixels; empty for the whole field",
    "open_case": "the case id",
}


class Cancelled(Exception):
    pass


class Controls:
    """`aim` gives what the page that is showing adds to a command, such as the case under its cursor."""

    def __init__(self, owner: Widget, session: Session, aim: Callable[[str], Mapping[str, Any]]) -> None:
        self._owner, self._session, self._aim = owner, session, aim
        self._questions: Worker | None = None

    @property
    def asking(self) -> bool:
        return bool(self._questions and not self._questions.is_finished)

    def run(self, name: str, **given: Any) -> None:
        """The case, cell and revision are those on screen now, however long the questions take."""
        shown, command = self._session.shown, COMMANDS[name]
        try:
            request = Request(name, **{**_on_screen(name, shown), **self._aim(name), **given})
            _check(request, shown)
        except StationError as refusal:
            self._session.refuse(str(refusal))
            return
        if name in _CONFIRMED or (command.argument and not _answered(request)):
            self._questions = self._owner.run_worker(self._ask_then_send(request, shown))
        else:
            self._send(request)

    def cancel(self) -> None:
        if self._questions:
            self._questions.cancel()

    def _send(self, request: Request) -> None:
        if request.name in ("new_case", "open_case"):
            self._session.pick(None)
        self._session.send(request)

    async def _ask_then_send(self, request: Request, shown: Shown | None) -> None:
        try:
            await self._complete(request, shown)
        except Cancelled:
            return
        self._send(request)

    async def _complete(self, request: Request, shown: Shown | None) -> None:
        title, case = COMMANDS[request.name].title, request.case
        classes = shown.classes if shown else []
        about = [line(("Case ", MUTED), (case, "bold"))] if case else []
        match request.name:
            case "new_case":
                request.value, request.patient, request.workflow = await self._put(
                    NewCase(shown.view.case.workflow if shown else self._session.settings.workflow)
                )
            case "sign":
                assert shown
                await self._complete_signing(request, shown)
            case "amend":
                request.value = await self._put(Ask(title, about, "the new diagnosis", classes))
                about.append(line(("New diagnosis ", MUTED), (request.value or "", "bold")))
                request.reason = await self._put(Ask(title, about, "the reason, which is kept with the case"))
            case name if name in _CONFIRMED:
                consequence, verb = _CONFIRMED[name]
                await self._put(Confirm(title, [*about, line(consequence)], verb, dangerous=name == "delete"))
            case "objective":
                request.value = await self._put(Ask(title, [], "its magnification", OBJECTIVES))
            case "note":
                note = shown.view.case.note if shown else None
                request.value = await self._put(Ask(title, about, "the note", text=note or ""))
            case "diagnosis":
                request.value = await self._put(Ask(title, about, "a class, or your own words", classes))
            case "reclassify" | "confirm":
                choices = classes + [UNIDENTIFIED] * (request.name == "reclassify")
                about.append(line(("Cell ", MUTED), (str(request.object), "bold")))
                request.value = await self._put(Ask(title, about, "its class", choices))
            case name:
                ask = Ask(title, [], _EXAMPLES.get(name, "its number"), optional=COMMANDS[name].optional)
                request.value = await self._put(ask) or None

    async def _complete_signing(self, request: Request, shown: Shown) -> None:
        """The suggestion is shown and never preselected: the diagnosis is the person's own act."""
        view = shown.view
        counts = f" · {shown.counted(view.assessment.count)} in {counted(len(view.fields), 'field')}"
        about: list[Content] = [
            line(
                ("Case ", MUTED), (shown.name, "bold"), (counts, MUTED), view.case.simulated * " · SIMULATED"
            ),
            *verdict_lines(shown),
        ]
        request.value = await self._put(
            Ask(
                "Sign the case",
                about,
                "type your diagnosis, or choose one",
                shown.classes,
                text=view.case.draft or "",
            )
        )
        about += [BLANK, line("Your diagnosis: ", (request.value or "", "bold"))]
        about += [line(("A signed case changes only by an amendment.", MUTED))]
        await self._put(Confirm("Sign the case", about, "sign"))

    async def _put(self, question: ModalScreen[Any]) -> Any:
        if (answer := await self._owner.app.push_screen_wait(question)) is None:
            raise Cancelled
        return answer


def _on_screen(name: str, shown: Shown | None) -> dict[str, Any]:
    if shown is None or not (COMMANDS[name].of_case or name in _OF_WHOLE_CASE):
        return {}
    view, field = shown.view, shown.view.chosen_field
    aimed: dict[str, Any] = {"case": shown.name, "named": not shown.current}
    if name == "sign":
        aimed["revision"] = view.case.revision
    if field and name in (*_OF_CHOSEN, "region", "cell"):
        aimed["field"] = field.id
    if name in _OF_CHOSEN:
        aimed["object"] = view.case.query.object
    if name == "similar":
        aimed["value"] = ""
    return aimed


def _answered(request: Request) -> bool:
    """Whether a click or the screen has already said what a dialog would ask."""
    clicked = {"field": request.field, "cell": request.object}.get(request.name)
    return request.value is not None or clicked is not None or request.name in ("exclude", "include")


def _check(request: Request, shown: Shown | None) -> None:
    """Refuses what the daemon cannot know to be wrong, and what it would refuse only after the questions."""
    name, command = request.name, COMMANDS[request.name]
    if request.case is None and (command.of_case or name in _OF_WHOLE_CASE):
        raise StationError(f"no case is open: press {key_of('new_case')} or scan a barcode")
    if shown is None or shown.name != request.case:
        return
    if command.owner == "capture" and not shown.current:
        raise StationError(
            f"case {shown.name} is not at the microscope: press {key_of('open_case')} to open it"
        )
    if name in ("sign", "diagnosis", "note") and shown.view.signings:
        raise StationError(f"case {shown.name} is signed: press {key_of('amend')} to amend it")
    if name in ("amend", "promote") and not shown.view.signings:
        raise StationError(f"case {shown.name} is not signed yet")
    if name == "sign" and shown.view.updating:
        raise StationError("the case is still being assessed: sign when its suggestion is shown")
    if name in ("reclassify", "confirm") and request.object is None:
        raise StationError("choose a cell first")
