"""Colours, and lines of text in which users' words stay words."""

from collections.abc import Iterable, Mapping, Sequence

from textual.content import Content
from textual.style import Style
from textual.theme import Theme

from station.support.text import capitalised, printable

BACKGROUND = (21, 19, 28)
THEME = Theme(
    name="station",
    primary="#b7a2ff",  # haematoxylin
    accent="#f590bb",  # eosin
    success="#72d9ab",
    warning="#f3c369",
    error="#ff8585",
    foreground="#e6e2f0",
    background="#{:02x}{:02x}{:02x}".format(*BACKGROUND),
    surface="#211e2d",
    panel="#2e2a40",
    variables={"muted": "#9b95b3", "rule": "#453f5e"},
)
MUTED, RULE, KEY = "$muted", "$rule", "bold $accent"
GOOD, WARNING, BAD = "$success", "$warning", "$error"
SELECTED, BADGE = "$background on $primary", "$background on $warning"  # bold would turn black to grey
FLAG = "$background on $error"

Part = str | tuple[str, str] | Content | None
BLANK = Content("")


def line(*parts: Part) -> Content:
    """Each part is text or (text, style). Neither markup nor a control character is obeyed."""
    return Content.assemble(*(_part(part) for part in parts if part))


def _part(part: str | tuple[str, str] | Content) -> Content | tuple[str, str]:
    if isinstance(part, str):
        return Content(printable(part))
    return part if isinstance(part, Content) else (printable(part[0]), part[1])


def joined(parts: Iterable[Part], between: str = " · ") -> Content:
    return line((between, MUTED)).join(line(part) for part in parts if part)


def flowed(parts: Iterable[Part], width: int) -> list[Content]:
    """On as few lines as will hold them, with none split."""
    lines: list[Content] = []
    for part in map(line, parts):
        if lines and lines[-1].cell_length + 2 + part.cell_length <= width:
            lines[-1] = line(lines[-1], "  ", part)
        else:
            lines.append(part)
    return lines


def fitted(part: Part, width: int) -> Content:
    """Padded or cut to exactly that many cells."""
    return line(part).truncate(max(width, 1), ellipsis=True, pad=True)


def spread(left: Part, right: Part, width: int) -> Content:
    """`right` ends at the edge; `left` gives way to it."""
    end = line(right)
    return line(fitted(left, width - end.cell_length - 1), " ", end)


def clickable(part: Part, action: str) -> Content:
    """`action` is run by Textual, so it must never hold a user's text."""
    return line(part).stylize(Style.from_meta({"@click": action}))


def tab(title: str, on: bool, action: str) -> Content:
    """The one that is on is bracketed as well as coloured."""
    return clickable((f"[{title}]", SELECTED) if on else (f" {title} ", MUTED), action)


def swatch(label: str | None, colours: Mapping[str, str]) -> Content:
    """Goes before a class's name. The name itself stays plain, since some colours are too dark to read."""
    return line(("■ ", colours[label])) if label and label in colours else BLANK


def classed(label: str, colours: Mapping[str, str]) -> Content:
    return line(swatch(label, colours), label)


def warning(text: str) -> Content:
    return line((f"▲ {capitalised(text)}", WARNING))


def paragraphs(*sections: Sequence[Content]) -> list[Content]:
    """Those that have any lines, with a blank one between."""
    return [each for section in sections if section for each in (BLANK, *section)][1:]
