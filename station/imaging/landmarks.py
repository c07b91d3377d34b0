"""Proposes how an earlier thumbnail lies in a new one when the slide or the camera has been turned.

Landmarks are small dark or light spots, each described by rings of samples that begin at its darker side,
so that turning does not change the description. Points are complex numbers, x + iy.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

LANDMARKS = 128
RADII, SPOKES = np.array([2.5, 5, 8]), 12  # thumbnail pixels; samples in a ring
BEST_MATCHES = 10  # of each pair of thumbnails
FEWEST_AGREEING = 3
SLACK, ANGLE_SLACK = 1.5, 0.35  # pixels; radians


class Landmarks(NamedTuple):
    """Always LANDMARKS rows; those that were not found have a description of zeros."""

    points: np.ndarray
    directions: np.ndarray  # of length one
    descriptions: np.ndarray  # of length one


def find_landmarks(log_grey: np.ndarray) -> Landmarks:
    spots = cv2.GaussianBlur(log_grey, (0, 0), 1.3) - cv2.GaussianBlur(log_grey, (0, 0), 3)
    strength = np.abs(spots)
    rows, columns = np.nonzero((strength == cv2.dilate(strength, np.ones((5, 5))))[4:-4, 4:-4])
    rows, columns = rows + 4, columns + 4
    # Against the surroundings, so that faint parts have landmarks too.
    around = cv2.blur(strength, (31, 31))[rows, columns] + strength.mean() + 1e-6
    best = np.argsort(-strength[rows, columns] / around)[:LANDMARKS]
    rows, columns = rows[best], columns[best]
    found = Landmarks(
        np.zeros(LANDMARKS, np.complex64),
        np.ones(LANDMARKS, np.complex64),
        np.zeros((LANDMARKS, len(RADII) * SPOKES), np.float32),
    )
    if count := len(best):
        across = summit(*(strength[rows, columns + step] for step in (-1, 0, 1)))
        down = summit(*(strength[rows + step, columns] for step in (-1, 0, 1)))
        points = columns + across + 1j * (rows + down)
        ring = (RADII[:, None] * np.exp(2j * np.pi * np.arange(SPOKES) / SPOKES)).ravel()
        directions = np.exp(1j * np.angle(_sample(log_grey, points, ring, 2.0) @ (ring / np.abs(ring))))
        described = _sample(spots, points, directions[:, None] * ring)
        described /= np.linalg.norm(described, axis=1, keepdims=True) + 1e-9
        found.points[:count], found.directions[:count], found.descriptions[:count] = (
            points,
            directions,
            described,
        )
    return found


def _sample(picture: np.ndarray, points: np.ndarray, offsets: np.ndarray, blur: float = 0) -> np.ndarray:
    places = (points[:, None] + offsets).astype(np.complex64)
    smooth = cv2.GaussianBlur(picture, (0, 0), blur) if blur else picture
    columns, rows = np.ascontiguousarray(places.real), np.ascontiguousarray(places.imag)
    return cv2.remap(smooth, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def summit(before: np.ndarray, at: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Where the parabola through three neighbouring values peaks."""
    return np.clip((after - before) / (2 * np.maximum(2 * at - before - after, 1e-6)), -1, 1)


def propose_turns(new: Landmarks, earlier: Sequence[Landmarks]) -> Iterator[tuple[int, complex, complex]]:
    """Index, turn and shift for each likely one: its point p lies at p × turn + shift in the new one."""
    partners, likeness = (np.empty((len(earlier), LANDMARKS), kind) for kind in (np.intp, np.float32))
    for index, each in enumerate(earlier):
        alike = new.descriptions @ each.descriptions.T
        partners[index] = alike.argmax(axis=1)
        likeness[index] = alike[np.arange(LANDMARKS), partners[index]]
    own = np.argpartition(-likeness, BEST_MATCHES, axis=1)[:, :BEST_MATCHES]
    theirs = np.arange(len(earlier))[:, None], np.take_along_axis(partners, own, 1)
    here, there = new.points[own], np.array([each.points for each in earlier])[theirs]
    turns = new.directions[own] / np.array([each.directions for each in earlier])[theirs]
    # Two matches agree if they are as far apart in both, and the line between them turns as they do.
    span_here, span_there = here[:, :, None] - here[:, None], there[:, :, None] - there[:, None]
    as_turned = np.abs(np.angle(span_here * np.conj(span_there * turns[:, :, None]))) < ANGLE_SLACK
    as_far = (np.abs(np.abs(span_here) - np.abs(span_there)) < SLACK) & (np.abs(span_there) > 2 * SLACK)
    agree = as_far & as_turned & as_turned.swapaxes(1, 2)
    for index in np.flatnonzero(agree.sum(axis=2).max(axis=1) >= FEWEST_AGREEING - 1).tolist():
        chosen = agree[index, first := agree[index].sum(axis=1).argmax()].copy()
        chosen[first] = True
        targets, sources = here[index, chosen], there[index, chosen]
        turn = np.exp(1j * np.angle(np.vdot(sources - sources.mean(), targets - targets.mean())))
        yield index, complex(turn), complex(targets.mean() - turn * sources.mean())
