"""Random crops with their targets, varied as stains, scanners and cameras vary."""

import cv2
import numba
import numpy as np

from station.workflows.tissue.network_input import NETWORK_MPP, levelled, levelling
from training.nuclei.variation import STAINS, clouds, photographed, restained, turn

SIDE = 96
SHAPE = SIDE, SIDE
SHARES = (0.38, 0.2, 0.42)  # of the crops, by set


def batch(sets, size, rng):
    """Of each crop: two views (n, 2, SIDE, SIDE, 3), their `_targets`, the move between them, its set."""
    sources = rng.choice(len(sets), size, p=SHARES)
    return *map(np.stack, zip(*(_sample(sets[source], rng) for source in sources), strict=True)), sources


def _sample(fields, rng):
    field = _pick(fields, rng)
    placement, move = _placement(field, rng), _move(rng)
    second_placement = placement @ np.vstack([cv2.invertAffineTransform(move), (0, 0, 1)])
    crops = [_crop(field, each) for each in (placement, second_placement)]
    blank, surrounded, stained_alike = rng.random(3) < (0.04, 0.04, 0.6)
    stain_seeds = rng.integers(2**32, size=2)
    moves = np.eye(2, 3), move
    lit = np.ones((SIDE, SIDE), np.float32)
    if surrounded:  # the dark surround of an eyepiece's field
        cloud = clouds(2, SHAPE, rng)
        lit = np.clip((cloud - np.median(cloud)) / cloud.std() * rng.uniform(3, 30) + 0.5, 0, 1)
    empty = _without_nuclei(rng) if blank else None
    views, targets = [], []
    for (rgb, labels, depth, known), moved, seed in zip(crops, moves, stain_seeds, strict=True):
        if blank:
            rgb = cv2.warpAffine(empty, moved, lit.shape, borderMode=cv2.BORDER_REFLECT)
            labels[:], depth[:] = 0, 0
        light = restained(rgb, np.random.default_rng(stain_seeds[0] if stained_alike else seed), depth)
        if surrounded:
            shade = cv2.warpAffine(lit, moved, lit.shape, borderMode=cv2.BORDER_REPLICATE)
            light, depth = light * shade[..., None], depth * (shade > 0.3)
            labels *= cv2.resize(shade, labels.shape) > 0.3
        views.append(_present(light, rng))
        targets.append(_targets(labels, depth, known, field.single))
    return views, targets, move.astype(np.float32)


def _without_nuclei(rng):
    """Bare glass, or eosin alone, in clumps or fibres: keratin, fibrin, colloid, collagen."""
    grain = sum(rng.random() * clouds(cells, SHAPE, rng) for cells in (3, 8, 20, 48))
    grain = cv2.blur(grain, (1, int(rng.choice([1, 1, 5, 15]))))
    eosin = np.clip(rng.uniform(0, 1) + rng.uniform(0.2, 1.5) * grain / grain.std(), 0, rng.uniform(0.7, 2.5))
    stain = (STAINS[1] + rng.uniform(0, 0.35) * STAINS[0]) * rng.choice([0, 0.02, 0.3, 0.3, 0.6])
    return (240 * np.exp(-eosin[..., None] * stain)).astype(np.uint8)


def _move(rng):
    """A turn about the crop's middle, perhaps mirrored, and a shift."""
    linear, middle = turn(rng) * (1, rng.choice([-1, 1])), np.full(2, (SIDE - 1) / 2)
    return np.column_stack([linear, middle - linear @ middle + rng.uniform(-4, 4, 2)])


def scale_batch(sets, size, rng):
    """Pictures at any scale, and for each one log2 of its scale over the network's."""
    octaves = rng.uniform(-3, 2.7, size).astype(np.float32)
    pictures = []
    for mpp in NETWORK_MPP * 2**octaves:
        field = _pick(sets[rng.choice(len(sets), p=SHARES)], rng)
        side = round(SIDE * mpp / field.mpp)
        centre = field.centres[rng.integers(len(field.centres))] + rng.normal(0, side / 4, 2)
        left, top = np.clip(centre - side / 2, 0, max(len(field.rgb) - side, 0)).astype(int)
        rgb, depth = (
            np.rot90(_fill(plane[top : top + side, left : left + side], side), turns)
            for turns in [rng.integers(4)]
            for plane in (field.rgb, field.depth)
        )
        light = restained(rgb, rng, depth / np.float32(255))
        if rng.random() < 0.3:  # or bare glass would come to mean high magnification
            cloud = clouds(3, SHAPE, rng)
            tissue = np.clip((cloud - np.quantile(cloud, rng.uniform(0.2, 0.8))) * 15, 0, 1)[..., None]
            light = tissue * light + (1 - tissue) * np.float32(0.95)
        pictures.append(_present(light, rng))
    return np.stack(pictures), octaves


def _fill(piece, side):
    """Resizes a square of `side` pixels to SIDE, mirroring `piece` where the field is too small for it."""
    length = round(SIDE * len(piece) / side)
    piece = cv2.resize(
        piece, (length, length), interpolation=cv2.INTER_AREA if side > SIDE else cv2.INTER_CUBIC
    )
    return cv2.copyMakeBorder(piece, 0, SIDE - length, 0, SIDE - length, cv2.BORDER_REFLECT)


def _pick(fields, rng):
    """The fuller of two fields: crowded nuclei are the hard ones."""
    return max((fields[index] for index in rng.integers(len(fields), size=2)), key=lambda f: len(f.centres))


def _present(light, rng):
    rgb = photographed(light, rng)
    transform = levelling(rgb)  # in use it comes from a whole field, which differs from its crop
    transform *= np.exp(rng.normal(0, 0.15))
    transform[:, 3] += rng.normal(0, 0.15) + rng.normal(0, 0.04, 3)
    return levelled(rgb, transform)


def _placement(field, rng):
    """The affine map from a crop's pixels to the field's."""
    zoom = np.exp(rng.normal(0.03, 0.25))
    stretch = np.exp(rng.normal(0, 0.13))
    nucleus = rng.integers(len(field.centres))
    if giant := rng.random() < 0.2:  # the sets hold few of the very large nuclei that decide a grade
        nucleus = max(rng.integers(len(field.centres), size=12), key=field.areas.__getitem__)
        zoom = np.clip(np.sqrt(rng.uniform(110, 300) / field.areas[nucleus]), 1, 2.2)
    step = NETWORK_MPP / field.mpp / zoom
    linear = turn(rng) @ np.diag([step * stretch, rng.choice([-1, 1]) * step / stretch]) @ turn(rng)
    size = np.array(field.labels.shape[::-1])
    centre = rng.random(2) * size
    if giant or rng.random() < 0.6:
        centre = field.centres[nucleus] + rng.normal(0, SIDE * step / (6 if giant else 4), 2)
    margin = np.minimum(SIDE * step / 2, size / 2)
    centre = np.clip(centre, margin, size - margin)
    return np.column_stack([linear, centre - linear @ (SIDE / 2, SIDE / 2)])


def _crop(field, placement):
    """The picture, depth and known area at the network's scale, and the labels at twice that."""
    matrix = placement @ [[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]]

    def warp(picture, interpolation, border=cv2.BORDER_CONSTANT):
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(picture, matrix, (2 * SIDE, 2 * SIDE), flags=flags, borderMode=border)

    def halve(picture):
        return cv2.resize(picture, (SIDE, SIDE), interpolation=cv2.INTER_AREA)

    return (
        halve(warp(field.rgb, cv2.INTER_LINEAR, cv2.BORDER_REFLECT)),
        warp(field.labels, cv2.INTER_NEAREST),
        halve(warp(field.depth, cv2.INTER_LINEAR)).astype(np.float32) / 255,
        halve(warp(np.ones_like(field.depth), cv2.INTER_NEAREST)),
    )


@numba.njit(cache=True)
def _targets(labels, depth, known, single):
    """Cover, depth, the offset (x, y) to the nucleus's centre, and the weights of those three."""
    area, centre = np.zeros(len(single)), np.zeros((len(single), 2))
    for y in range(2 * SIDE):
        for x in range(2 * SIDE):
            label = labels[y, x]
            area[label] += 0.25
            centre[label, 0] += (x - 0.5) / 8
            centre[label, 1] += (y - 0.5) / 8
    targets = np.zeros((7, SIDE, SIDE), np.float32)
    for y in range(SIDE):
        for x in range(SIDE):
            a, b = labels[2 * y, 2 * x], labels[2 * y + 1, 2 * x + 1]
            c, d = labels[2 * y, 2 * x + 1], labels[2 * y + 1, 2 * x]
            label = max(a, b, c, d)
            targets[0, y, x] = ((a > 0) + (b > 0) + (c > 0) + (d > 0)) / 4
            targets[1, y, x] = depth[y, x]
            targets[4, y, x] = known[y, x]
            targets[5, y, x] = known[y, x] * single[label]
            if label:
                targets[2, y, x] = centre[label, 0] / area[label] - x
                targets[3, y, x] = centre[label, 1] / area[label] - y
                own = ((a == label) + (b == label) + (c == label) + (d == label)) / 4
                targets[6, y, x] = own * targets[5, y, x] / np.sqrt(max(area[label], 16.0) / np.pi)
    return targets
