"""The fields of one case as capture holds them, to find quickly which ones a new view shares tissue with."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from station.imaging.overlap import Signature, locate_all
from station.imaging.placement import Placement
from station.slides.layout import Placeable, solve_places
from station.slides.pose import Lead, Place, Pose

RECENT = 2  # fields tried first when nothing says where the view is
DRIFT = 0.05  # of the way travelled: a rolling shutter stretches a fast movement by about this much
TRUSTED_TRAVEL = 3.0  # field widths within which tracking alone may say that two fields overlap


class Sighting(NamedTuple):
    """What places a new view."""

    overlaps: list[tuple[int, Placement]]
    leads: list[Lead]  # the overlaps that only tracking vouches for are among these


class Atlas:
    def __init__(self, load_signature: Callable[[int], Signature | None]) -> None:
        self._load_signature = load_signature
        self._signatures: dict[int, Signature | None] = {}
        self.reset([])

    def reset(self, fields: Sequence[Placeable]) -> None:
        self.fields = {field.id: field for field in fields}
        self.places = solve_places(fields)
        self._signatures = {id_: each for id_, each in self._signatures.items() if id_ in self.fields}
        self._discs = np.array([self._disc(id_) for id_ in self.fields], complex).reshape(-1, 4)

    def add(self, field: Placeable) -> None:
        links = [(id_, Pose.from_placement(each)) for id_, each in field.overlaps]
        links += [(lead.field, lead.pose) for lead in field.leads]
        links = [link for link in links if link[0] in self.places]
        islands = {self.places[id_].island for id_, _ in links}
        if len(islands) > 1 or field.stage_um:
            self.reset([*self.fields.values(), field])
            return
        self.fields[field.id] = field
        self.places[field.id] = (
            self.place_by(*links[0]) if links else Place(field.id, Pose(zoom=field.mpp or 1))
        )
        self._discs = np.vstack([self._discs, self._disc(field.id)])

    def place_by(self, field_id: int, pose: Pose) -> Place:
        """Of a view in which that field lies so."""
        place = self.places[field_id]
        return Place(place.island, place.pose.after(pose.inverse()))

    def near(self, place: Place, size: tuple[int, int], slack: float = 0.0) -> list[int]:
        """The fields of its island that a view may touch, if it is out by `slack` of its size."""
        centre, reach = place.pose(complex(*size) / 2), abs(complex(*size)) * place.pose.zoom * (0.5 + slack)
        ids, islands, centres, radii = self._discs.T
        return (
            ids.real[(islands == place.island) & (np.abs(centres - centre) < radii.real + reach)]
            .astype(int)
            .tolist()
        )

    def sight(self, view: Signature, lead: Lead | None, islands_too: bool = True) -> Sighting:
        """Once the view has a place, only its neighbours and other islands are compared with it."""
        size = view.width, view.height
        found: dict[int, Placement] = {}
        tried: set[int] = set()

        def compare(ids: Sequence[int]) -> None:
            known = {id_: each for id_ in ids if id_ not in tried and (each := self._signature(id_))}
            tried.update(ids)
            placements = zip(known, locate_all(view, list(known.values())), strict=True)
            found.update((id_, placement) for id_, placement in placements if placement)

        lead = lead if lead and lead.field in self.fields else None
        place = self.place_by(lead.field, lead.pose) if lead else None
        compare(
            self.near(place, size, DRIFT * lead.travelled) if place and lead else list(self.fields)[-RECENT:]
        )
        if found:
            best = max(found, key=lambda id_: found[id_].share)
            place = self.place_by(best, Pose.from_placement(found[best]))
            compare(self.near(place, size, DRIFT))
        if islands_too or place is None:
            ids, islands = self._discs.real.T[:2]
            compare(ids[islands != (place.island if place else -1)].astype(int).tolist())
        leads = [] if lead is None or found else [lead]
        if place and lead and (found or lead.travelled <= TRUSTED_TRAVEL):
            # A rolling shutter shears a moving view, and a corner may be too small to recognise.
            for id_ in sorted({*self.near(place, size)} - found.keys()):
                pose, earlier = place.pose.inverse().after(self.places[id_].pose), self.fields[id_]
                if (placement := pose.placement((earlier.width, earlier.height), size)).share > 0:
                    found[id_] = placement
                    leads += [Lead(id_, pose, lead.travelled)] * (not leads or id_ != leads[0].field)
        return Sighting(sorted(found.items()), leads)

    def covered(self, place: Place, size: tuple[int, int], points: np.ndarray, margin: float) -> np.ndarray:
        """Which points of a view lie in some field, over `margin` of the view's pixels from its border."""
        on_map, inside = points * place.pose.factor + place.pose.origin, np.zeros(len(points), bool)
        for id_ in self.near(place, size):
            field, pose = self.fields[id_], self.places[id_].pose
            if pose.zoom < 1.5 * place.pose.zoom:  # an overview at a lower power has not measured it
                own, edge = (on_map - pose.origin) / pose.factor, margin * place.pose.zoom / pose.zoom
                across, down = np.abs(own.real - field.width / 2), np.abs(own.imag - field.height / 2)
                inside |= (across <= field.width / 2 - edge) & (down <= field.height / 2 - edge)
        return inside

    def _signature(self, field_id: int) -> Signature | None:
        if field_id not in self._signatures:
            self._signatures[field_id] = self._load_signature(field_id)
        return self._signatures[field_id]

    def _disc(self, field_id: int) -> tuple[complex, ...]:
        """Its id, its island, and the centre and radius of the circle round it."""
        field, place = self.fields[field_id], self.places[field_id]
        half = complex(field.width, field.height) / 2
        return field_id, place.island, place.pose(half), abs(half) * place.pose.zoom
