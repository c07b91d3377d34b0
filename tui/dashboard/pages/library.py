"""The reference cases, the model trained on them, and how well it did on patients it had not seen."""

from collections.abc import Mapping
from typing import ClassVar

import msgspec
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, VerticalGroup
from textual.content import Content

from station.bus.commands import Command
from station.record.colours import class_colours
from station.record.reader import library_classes
from station.store.models import ModelRecord
from station.store.store import Store
from station.support.text import capitalised, counted, local_time
from station.workflows.learning.validation_result import Validation
from station.workflows.registry import NAMES, declaration_of
from tui.dashboard.charts import bar
from tui.dashboard.keys import key_of
from tui.dashboard.pages.page import ScrollingPage
from tui.dashboard.theme import (
    BAD,
    BADGE,
    BLANK,
    MUTED,
    WARNING,
    fitted,
    joined,
    line,
    spread,
    tab,
    warning,
)
from tui.dashboard.widgets.panel import Panel
from tui.dashboard.widgets.validation import confusion_lines, figure_lines


class Library(msgspec.Struct):
    workflow: str
    classes: list[str]
    colours: dict[str, str]
    cases: dict[str, int]
    scheme: str
    simulated: bool
    model: ModelRecord | None
    held: ModelRecord | None  # a newer one, which waits for a person
    validation: Validation | None
    changed: bool  # since the model was trained
    training: bool
    error: str | None


def read_library(store: Store, workflow: str, earlier: Library | None) -> Library:
    references, models, settings = store.references, store.models, store.settings.of(workflow)
    with store.db.snapshot():
        model, held = models.active(workflow, settings.method), models.waiting(workflow, settings.method)
        newest = held or model
        kept = earlier.validation if earlier and earlier.model == model else None
        return Library(
            workflow,
            store.classes(workflow),
            class_colours(declaration_of(workflow), library_classes(store, workflow)),
            references.classes(workflow),
            references.scheme(workflow),
            references.simulated,
            model,
            held,
            kept or (models.validation(model) if model else None),
            bool(newest and newest.library_revision != references.revision(workflow)),
            models.training_due(workflow),
            models.training_error(workflow),
        )


class LibraryPage(ScrollingPage):
    TITLE = "Library"
    HINTS = (("train", "train"), ("Tab", "workflow"), ("↑↓", "scroll"))
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "step(1)", "Next workflow's library")]

    def compose(self) -> ComposeResult:
        self._workflow: str = self.session.settings.workflow
        self._library: Library | None = None
        self._case_id: int | None = None
        yield Panel(self._heading, id="library-bar")
        with HorizontalGroup(id="library"):
            with VerticalGroup(id="holdings"):
                yield Panel(self._class_lines, "Reference cases")
                yield Panel(self._model, "Model")
            with VerticalGroup(id="validation"):
                yield Panel(lambda width: figure_lines(self._validation(), width), "Validation, by patient")
                yield Panel(lambda width: confusion_lines(self._validation(), width), "What was suggested")

    def enter(self) -> None:
        if (record := self.session.record) and record.case.id != self._case_id:
            self._case_id, self._workflow = record.case.id, record.case.workflow

    def aim(self, command: Command) -> Mapping[str, str]:
        return {"workflow": self._workflow} if command.name == "train" else super().aim(command)

    def action_step(self, step: int) -> None:
        self._workflow = NAMES[(NAMES.index(self._workflow) + step) % len(NAMES)]
        self.redraw()

    def redraw(self) -> None:
        workflow, earlier = self._workflow, self._library
        self.session.reading.run(lambda store: read_library(store, workflow, earlier), self._read)

    def _read(self, library: Library) -> None:
        self._library = library
        super().redraw()

    def _validation(self) -> Validation | None:
        return self._library.validation if self._library else None

    def _heading(self, width: int) -> list[Content]:
        if (library := self._library) is None:
            return []
        now = NAMES.index(library.workflow)
        tabs = line(*(tab(name, at == now, f"focused.step({at - now})") for at, name in enumerate(NAMES)))
        lines = [spread(tabs, (" SIMULATED LIBRARY ", BADGE) if library.simulated else None, width)]
        step = self.session.latest.get("library.training")
        if library.training and step and step.values["workflow"] == library.workflow:
            done, total = step.values["done"], step.values["total"]
            lines.append(
                line(
                    "Training ", bar(done / max(total, 1), 24, "$primary"), f" {step.text}, {done} of {total}"
                )
            )
        elif library.training:
            lines.append(line("Training is about to start…"))
        elif library.error:
            lines.append(line((f"✘ Training failed: {library.error}", BAD)))
        if held := library.held:
            lines.append(warning(f"model {held.id} is held back: {held.held}."))
            lines.append(line((f"`station library restore {held.id}` puts it in use all the same.", MUTED)))
        return lines

    def _class_lines(self, width: int) -> list[Content]:
        if not (library := self._library) or not library.cases:
            how = (
                f"Import a table with `station library import`, or add signed cases with {key_of('promote')}."
            )
            return [line("The library is empty."), line((how, MUTED))]
        names, most = min(max(map(len, library.classes)), width // 2) + 1, max(library.cases.values())
        lines = [joined([counted(sum(library.cases.values()), "case"), library.scheme]), BLANK]
        for name in library.classes:
            count = library.cases.get(name, 0)
            marks = bar(count / most, width - names - len(f" {most:,}"), library.colours.get(name, MUTED))
            lines.append(spread(line(fitted(name, names), marks), f"{count:,}", width))
        return lines

    def _model(self, _: int) -> list[Content]:
        if not (library := self._library) or (model := library.model) is None:
            return [line("No model yet."), line((f"Press {key_of('train')} to train one.", MUTED))]
        lines = [
            joined([(f"Model {model.id}", "bold"), f"{model.method} method", counted(model.cases, "case")]),
            line((f"Trained {local_time(model.trained)[:-3]}", MUTED)),
        ]
        if library.changed:
            lines.append(line((f"▲ The library has changed since: press {key_of('train')}", WARNING)))
        return lines + [each for note in model.notes for each in (BLANK, line((capitalised(note), MUTED)))]
