"""Text that is drawn for the room there is."""

from collections.abc import Callable, Sequence

from textual.containers import Container
from textual.content import Content
from textual.events import Click
from textual.widget import Widget
from textual.widgets import Static

from tui.dashboard.theme import BLANK, Part, line


class Panel(Static):
    """`draw` gives the lines for a width. Lines that have not changed cost no repaint."""

    def __init__(
        self,
        draw: Callable[[int], Sequence[Content]],
        title: str = "",
        id: str | None = None,
        classes: str = "",
    ) -> None:
        super().__init__(id=id, classes=f"{classes} boxed" if title else classes)
        self.auto_links = False
        self.border_title = title or None
        self._draw, self.drawn, self._rows = draw, BLANK, 0

    def on_resize(self) -> None:
        self.redraw()

    def on_mount(self) -> None:
        self.redraw()

    def on_click(self, event: Click) -> None:
        """A double click acts once: by its second half, Undo may stand for another step."""
        if event.chain > 1 and "@click" in event.style.meta:
            event.prevent_default().stop()

    def redraw(self) -> None:
        width = self.size.width or self.app.size.width
        lines = self._draw(width)
        if not (content := Content("\n").join(lines)).is_same(self.drawn):
            # A new layout repaints every picture, so it is asked for only when the height may change.
            rows = len(lines) if all(each.cell_length <= width for each in lines) else -content.cell_length
            self.update(content, layout=self.styles.is_auto_height and rows != self._rows)
            self.drawn, self._rows = content, rows


class Box(Container):
    """A border with words in it."""

    def __init__(self, *children: Widget, id: str | None = None) -> None:
        super().__init__(*children, id=id, classes="boxed")
        self.auto_links = False
        self._words = BLANK, BLANK

    def entitle(self, title: Part, subtitle: Part = None) -> None:
        """Repaints only if the words have changed."""
        words = line(title), line(subtitle)
        if not all(map(Content.is_same, words, self._words)):
            self._words = words
            self.border_title, self.border_subtitle = (each or None for each in words)
