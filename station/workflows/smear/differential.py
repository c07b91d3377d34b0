"""The differential count: shares with their exact limits, nucleated red cells, and absolute counts."""

from collections import Counter
from collections.abc import Iterable

from station.support.text import capitalised, class_key
from station.workflows.assessment import UNIDENTIFIED, Quantity
from station.workflows.smear import cell_types as types
from station.workflows.smear.declaration import DECLARATION, WBC
from station.workflows.smear.roles import OUTSIDE, WHITE_CELL, role_of
from station.workflows.smear.settings import Intervals, SmearSettings

_ROWS = (*types.WHITE, UNIDENTIFIED)
_TITLES = {name: capitalised(f"{name}s") for name in (*types.WHITE, *OUTSIDE[:-1])}


class Count:
    """A case's cells by the laboratory's classes, and by their roles."""

    def __init__(self, labels: Iterable[str], settings: SmearSettings) -> None:
        self.classes = Counter(labels)
        known = {name: role_of(name, settings.roles) for name in sorted(self.classes)}
        self.unexplained = [name for name, role in known.items() if role is None]
        self.roles = {name: role or WHITE_CELL for name, role in known.items()}
        self.white = sum(self.classes[name] for name, role in self.roles.items() if role not in OUTSIDE)

    def of(self, *roles: str) -> int:
        return sum(self.classes[name] for name, role in self.roles.items() if role in roles)

    def rows(self) -> dict[str, int]:
        """The white cells, in the fixed order: the built-in types, the laboratory's own, the unidentified."""
        own = {name: self.classes[name] for name, role in self.roles.items() if role not in _ROWS + OUTSIDE}
        return {name: self.of(name) for name in types.WHITE} | own | {UNIDENTIFIED: self.of(UNIDENTIFIED)}


def exact_limits(count: int, total: int) -> tuple[float, float]:
    """The 95% limits of a share, by Clopper and Pearson's method: those of Rümke's table."""
    from scipy.special import betaincinv

    low = betaincinv(count, total - count + 1, 0.025) if count else 0
    return float(low), float(betaincinv(count + 1, total - count, 0.975) if count < total else 1)


def _interval(intervals: Intervals, name: str) -> tuple[float, float] | None:
    spellings = class_key(name), class_key(name) + "s"
    return next((each for key, each in intervals.items() if class_key(key) in spellings), None)


def _share(name: str, count: int, total: int, whole: float, unit: str, group: str, meaning: str) -> Quantity:
    title = _TITLES.get(name, capitalised(name))
    share = Quantity(
        title=title, value=None, unit=unit, count=count, meaning=meaning, group=group, of_class=name
    )
    if total:
        share.value = whole * count / total
        share.low, share.high = (whole * limit for limit in exact_limits(count, total))
    return share


def _key(name: str) -> str:
    """A laboratory's class never takes the key of another quantity."""
    return f"class {name}" if name not in _ROWS and name in DECLARATION.quantities else name


def _nucleated_red_cells(count: Count) -> Quantity:
    found = count.of(types.ERYTHROBLAST)
    ratio = Quantity(
        title="NRBC",
        value=None,
        unit="/100 WBC",
        count=found,
        meaning="Nucleated red cells for every 100 white cells",
        group="Outside the total",
        of_class=types.ERYTHROBLAST,
    )
    if count.white:
        ratio.value = 100 * found / count.white
        ratio.low, ratio.high = (
            100 * share / (1 - share) for share in exact_limits(found, found + count.white)
        )
    return ratio


def _absolute(count: Count, wbc: float, nrbc: float, settings: SmearSettings) -> dict[str, Quantity]:
    group, normal = "Absolute counts", _interval(settings.intervals_absolute, WBC.name)
    typed = Quantity(title=WBC.title, value=wbc, unit=WBC.unit, meaning="As typed in", group=group)
    found = {WBC.name: typed}
    if settings.wbc_includes_nrbc and nrbc and nrbc >= settings.correct_wbc_from_nrbc:
        wbc *= 100 / (100 + nrbc)
        meaning = "The WBC less its nucleated red cells: WBC × 100 / (100 + NRBC)"
        found["wbc_corrected"] = Quantity(
            title="Corrected WBC", value=wbc, unit=WBC.unit, normal=normal, meaning=meaning, group=group
        )
    else:
        typed.normal = normal
    for name, number in count.rows().items():
        if name != UNIDENTIFIED:
            row = _share(
                name, number, count.white, wbc, WBC.unit, group, "The share of the white cells × the WBC"
            )
            row.normal = _interval(settings.intervals_absolute, name)
            found[f"{_key(name)}_absolute"] = row
    return found


def quantities(count: Count, wbc: float | None, settings: SmearSettings) -> dict[str, Quantity]:
    total, meaning = count.white, "The share of the white cells counted"
    found = {
        "leukocytes": Quantity(
            title="Leukocytes",
            value=total,
            meaning="White cells counted, with the unidentified ones",
            group="Differential",
        )
    }
    for name, number in count.rows().items():
        found[_key(name)] = row = _share(name, number, total, 100, "%", "Differential", meaning)
        row.normal = _interval(settings.intervals_percent, name)
    for name, role in count.roles.items():
        if role in types.WHITE and name != role:
            within = f"Counted among the {role}s"
            found[_key(name)] = row = _share(name, count.classes[name], total, 100, "%", "Of which", within)
            row.normal = _interval(settings.intervals_percent, name)
    found["nrbc_per_100_wbc"] = nrbc = _nucleated_red_cells(count)
    if wbc:
        found |= _absolute(count, wbc, nrbc.value or 0, settings)
    return found
