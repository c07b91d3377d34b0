"""A colour for each class: no two alike, and the same after any training."""

import colorsys
from collections.abc import Iterable, Iterator
from itertools import chain, count

from station.support.text import class_key
from station.workflows.declaration import Declaration

# From the palettes of Okabe and Ito, and of Paul Tol, which are made for colour-blind readers.
_PALETTE = (
    *("#77aadd", "#ee8866", "#eedd88", "#aa4499", "#44bb99", "#ffaabb", "#99ddff", "#bbcc33"),
    *("#0072b2", "#d55e00", "#cc79a7", "#117733", "#882255", "#aaaa00", "#332288", "#bbbbbb"),
)
_GOLDEN_TURN = 0.381966


def class_colours(declaration: Declaration, classes: Iterable[str]) -> dict[str, str]:
    """Types have their declared colours. `classes` take the others in order, so give the oldest first."""
    by_key = {class_key(each.name): each.colour for each in declaration.object_types}
    taken = set(by_key.values())
    free = (colour for colour in chain(_PALETTE, _further_hues()) if colour not in taken)
    colours = {}
    for name in (*declaration.type_names, *classes):
        if (key := class_key(name)) not in by_key:
            by_key[key] = next(free)
        colours[name] = by_key[key]
    return colours


def _further_hues() -> Iterator[str]:
    for index in count():
        rgb = colorsys.hls_to_rgb(index * _GOLDEN_TURN % 1, 0.45 + 0.15 * (index % 3), 0.7)
        yield "#" + bytes(round(255 * part) for part in rgb).hex()
