"""The gallery's cursor and selection.

The cursor is the case's chosen object, which voice and the browser share. It moves here at once, and the
daemon hears of it after.
"""

from collections.abc import Callable

from station.workflows.assessment import Query
from tui.dashboard.widgets.gallery_layout import Place

Cell = tuple[int, int]  # field and object


class Cursor:
    def __init__(self, choose: Callable[[int, int], None]) -> None:
        self._choose = choose
        self.reset()

    def reset(self) -> None:
        self.places: list[Place] = []
        self.place: Place | None = None
        self.selected: set[Cell] = set()
        self._chosen: tuple[int | None, int | None] = None, None
        self._unconfirmed: list[Cell] = []  # moves that the record has yet to show

    @property
    def targets(self) -> list[Place]:
        """What a command acts on."""
        if self.selected:
            return list({each.cell: each for each in self.places if each.cell in self.selected}.values())
        return [self.place] if self.place else []

    def follow(self, places: list[Place], query: Query) -> None:
        """Takes a new layout, and goes where another client has pointed."""
        earlier, chosen = self.place, (query.field, query.object)
        wanted = [earlier.cell] if earlier else []
        if chosen != self._chosen:
            self._chosen = chosen
            if chosen in self._unconfirmed:
                del self._unconfirmed[: self._unconfirmed.index(chosen) + 1]
            elif query.field and query.object:
                self._unconfirmed, wanted = [], [(query.field, query.object), *wanted]
        if self._unconfirmed[-1:] == [chosen]:  # there and back, unseen
            self._unconfirmed = []
        found = [each for cell in wanted for each in places if each.cell == cell]
        same = (each for each in found if earlier and each.spot == earlier.spot and each.cell == wanted[0])
        self.places, self.place = places, next(same, None) or next(iter(found or places), None)
        self.selected &= {each.cell for each in places}

    def at(self, row: int, column: int) -> Place | None:
        return next((each for each in self.places if (each.row, each.column) == (row, column)), None)

    def go_to(self, place: Place) -> None:
        self.place = place
        if place.cell != (self._unconfirmed[-1] if self._unconfirmed else self._chosen):
            self._unconfirmed.append(place.cell)
            self._choose(*place.cell)

    def step_across(self, steps: int) -> None:
        if self.place:
            self.go_to(self.places[min(max(self._index() + steps, 0), len(self.places) - 1)])

    def step_down(self, steps: int) -> None:
        if (here := self.place) and (row := [each for each in self.places if each.row == here.row + steps]):
            self.go_to(min(row, key=lambda each: abs(each.column - here.column)))

    def toggle(self) -> None:
        if self.place:
            self.selected ^= {self.place.cell}

    def select_section(self) -> None:
        if here := self.place:
            self.selected |= {each.cell for each in self.places if each.section is here.section}

    def pass_over(self, decided: set[Cell]) -> None:
        """On to the next object, since those just decided may leave for another class.

        From a doubtful one, that is the next doubtful one while any is left.
        """
        self.selected = set()
        if (here := self.place) and here.cell in decided:
            at = self._index()
            onward, earlier = (
                [each for each in part if each.cell not in decided]
                for part in (self.places[at:], self.places[:at])
            )
            doubtful = [each for each in onward + earlier if each.object.review and here.object.review]
            self.go_to(next(iter(doubtful + onward), here))

    def _index(self) -> int:
        return next(at for at, each in enumerate(self.places) if each is self.place)
