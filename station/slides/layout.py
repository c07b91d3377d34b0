"""Solves the places of all of a case's fields together, so that loops close."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from station.imaging.placement import Placement
from station.slides.pose import Lead, Place, Pose

LEAD_WEIGHT = 0.05  # against an overlap's 1, after one field width of travel
STAGE_WEIGHT = 0.2
# A stage's axes may run either way along the camera's, or across them.
_MOUNTINGS = [(turn, mirrored) for mirrored in (False, True) for turn in (1, -1, 1j, -1j)]


class Placeable(Protocol):
    id: int
    slide: int
    width: int
    height: int
    mpp: float | None
    stage_um: tuple[float, float] | None
    overlaps: list[tuple[int, Placement]]
    leads: list[Lead]


class _Link(NamedTuple):
    earlier: int  # rows of the fields
    later: int
    pose: Pose  # of the earlier field in the later one
    weight: float


def solve_places(fields: Sequence[Placeable]) -> dict[int, Place]:
    """Fields that nothing joins lie on separate islands. An island's first field has its corner at 0, 0."""
    links = list(_seen_links(fields))
    links += _stage_links(fields, links)
    islands, poses = _spread(fields, links)
    if len(links) > len(fields) - len(set(islands)):  # there is a loop
        poses = _relaxed(fields, links, islands, poses)
    return {
        field.id: Place(fields[root].id, pose)
        for field, root, pose in zip(fields, islands, poses, strict=True)
    }


def _seen_links(fields: Sequence[Placeable]) -> Iterator[_Link]:
    rows = {field.id: row for row, field in enumerate(fields)}
    for row, field in enumerate(fields):
        led = {lead.field: lead for lead in field.leads}
        for earlier, placement in field.overlaps:
            if earlier in rows and earlier not in led:
                yield _Link(rows[earlier], row, Pose.from_placement(placement), 1.0)
        # Further leads only repeat what the map said at the time.
        if lead := next((lead for lead in field.leads if lead.field in rows), None):
            yield _Link(rows[lead.field], row, lead.pose, LEAD_WEIGHT / max(lead.travelled, 1))


def _stage_links(fields: Sequence[Placeable], seen: list[_Link]) -> list[_Link]:
    """Between successive fields of one slide whose stage told its position."""
    stages = {row: complex(*each.stage_um) for row, each in enumerate(fields) if each.stage_um and each.mpp}

    def step(earlier: int, later: int, turn: complex, mirrored: bool) -> complex:
        """Where the earlier field's centre lies in the later one."""
        moved = stages[earlier] - stages[later]
        return _centre(fields[later]) + turn * (moved.conjugate() if mirrored else moved) / (
            fields[later].mpp or 1
        )

    known = [link for link in seen if link.earlier in stages and link.later in stages][:100]
    mounting = min(
        _MOUNTINGS,
        key=lambda way: sum(
            abs(link.pose(_centre(fields[link.earlier])) - step(link.earlier, link.later, *way))
            for link in known
        ),
    )
    links = []
    for earlier, later in pairwise(sorted(stages, key=lambda row: (fields[row].slide, row))):
        if fields[earlier].slide == fields[later].slide:
            zoom = (fields[earlier].mpp or 1) / (fields[later].mpp or 1)
            origin = step(earlier, later, *mounting) - _centre(fields[earlier]) * zoom
            links.append(_Link(earlier, later, Pose.of(origin, zoom), STAGE_WEIGHT))
    return links


def _spread(fields: Sequence[Placeable], links: list[_Link]) -> tuple[list[int], list[Pose]]:
    """Each field's island and a first pose, outwards from the island's first field."""
    beside: list[list[tuple[int, Pose]]] = [[] for _ in fields]
    for link in sorted(links, key=lambda link: -link.weight):
        beside[link.later].append((link.earlier, link.pose))
        beside[link.earlier].append((link.later, link.pose.inverse()))
    islands, poses = [-1] * len(fields), [Pose(zoom=field.mpp or 1.0) for field in fields]
    for root in range(len(fields)):
        if islands[root] < 0:
            islands[root], reached = root, [root]
            for row in reached:
                for other, pose in beside[row]:
                    if islands[other] < 0:
                        islands[other], poses[other] = root, poses[row].after(pose)
                        reached.append(other)
    return islands, poses


def _relaxed(
    fields: Sequence[Placeable], links: list[_Link], islands: list[int], poses: list[Pose]
) -> list[Pose]:
    """Weighted least squares on the positions. A link that disagrees with the rest then counts for less."""
    from scipy.sparse import coo_array, diags_array
    from scipy.sparse.linalg import spsolve

    earlier, later = np.array([link[:2] for link in links]).T
    weights = np.array([link.weight for link in links])
    centres = [_centre(fields[link.earlier]) for link in links]
    gaps = np.array(
        [
            poses[link.later](link.pose(at)) - poses[link.earlier](at)
            for link, at in zip(links, centres, strict=True)
        ]
    )
    pixels = np.array([poses[row].zoom * max(fields[row].width, fields[row].height) / 256 for row in later])
    rows = np.arange(len(links))
    moves = coo_array(
        (np.repeat([1.0, -1.0], len(links)), (np.tile(rows, 2), np.concatenate([earlier, later]))),
        (len(links), len(fields)),
    ).tocsr()
    pinned = diags_array((np.arange(len(fields)) == islands) * 1e3)
    trust = np.ones(len(links))
    for _ in range(3):
        weighted = moves.T @ diags_array(weights * trust)
        shifts = spsolve((weighted @ moves + pinned).tocsc().astype(complex), weighted @ gaps)
        trust = 1 / (1 + (np.abs(moves @ shifts - gaps) / (2 * pixels)) ** 2)
    return [Pose.of(pose.origin + shift, pose.factor) for pose, shift in zip(poses, shifts, strict=True)]


def _centre(field: Placeable) -> complex:
    return complex(field.width, field.height) / 2
