"""Other stains, cameras, scales and neighbours, made cheaply from the pictures at hand."""

import cv2
import numpy as np

from training.smear.sources import GLASS

_DENSITY = -np.log((np.arange(256, dtype=np.float32) + 8) / (GLASS + 8))
_NOISE = np.random.default_rng(0).standard_normal((512, 512, 3), np.float32)
_MOTTLES = [
    cv2.GaussianBlur(_NOISE[..., :1] + 0.25 * _NOISE, (0, 0), size) * (3.2 * size) for size in (1, 1.8, 3)
]


def log_uniform(random, low, high):
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def placement(random, centre, zoom, side, stretch=0.06):
    """A random turn, mirror and stretch that puts `centre` in the middle of a square."""
    angle, aspect = random.uniform(0, 2 * np.pi), np.exp(random.normal(0, stretch))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = zoom * np.diag([aspect if random.random() < 0.5 else -aspect, 1 / aspect]) @ turn
    return np.column_stack([linear, (side - 1) / 2 - linear @ centre])


def warp_picture(rgb, matrix, side, border=cv2.BORDER_CONSTANT):
    """Warps at a multiple of the size and then averages, so that shrinking does not alias."""
    factor = 2 if abs(np.linalg.det(matrix[:, :2])) < 0.4 else 1
    fine = matrix * factor + [0, 0, (factor - 1) / 2]
    warped = cv2.warpAffine(rgb, fine, (side * factor,) * 2, borderMode=border, borderValue=(GLASS,) * 3)
    return cv2.resize(warped, (side, side), interpolation=cv2.INTER_AREA)


def warp_mask(mask, matrix, side):
    return cv2.warpAffine(mask, matrix, (side, side), flags=cv2.INTER_NEAREST)


def density(rgb):
    return cv2.LUT(rgb, _DENSITY)


def soft(mask, sigma=0.6):
    return cv2.cvtColor(cv2.GaussianBlur(mask.astype(np.float32), (0, 0), sigma), cv2.COLOR_GRAY2RGB)


def patch_of(random, texture, side):
    x, y = random.integers(0, len(texture) - side, 2)
    return texture[y : y + side, x : x + side]


def tinted(random, stain, gain, spread):
    return cv2.transform(stain, np.diag(gain * np.exp(random.normal(0, spread, 3))))


def restain_parts(random, stain, parts):
    """Stains red cells, cytoplasm and nucleus each in its own way."""
    cell, nucleus = soft(parts > 0), soft(parts == 2)
    around = tinted(random, stain, log_uniform(random, 0.15, 3), 0.2)
    inside = tinted(random, stain, log_uniform(random, 0.7, 1.3), 0.12)
    if (parts == 2).any() and (parts == 1).any():
        dark, pale = (np.array(cv2.mean(inside, (parts == part).view(np.uint8))[:3]) for part in (2, 1))
        cytoplasm, gap = np.maximum(cell - nucleus, 0), np.maximum(dark - pale, 0)
        contrast = float(gap.mean())
        if (chance := random.random()) < 0.2:  # barely stained
            inside -= inside * cytoplasm * random.uniform(0.3, 0.75)
        elif chance < 0.4 and contrast > 0.35:  # eosin as dark as the nucleus, but redder
            deep = dark * random.uniform([0.45, 0.65, 0.9], [0.9, 1, 1.4])
            inside += cv2.transform(cytoplasm, np.diag(deep - pale))
        else:
            closing = random.uniform(0, 0.75 if contrast > 0.4 else 0.45) + random.normal(0, 0.12, 3)
            inside += cv2.transform(cytoplasm, np.diag(gap * np.minimum(closing, 1)))
        mottle = patch_of(random, _MOTTLES[random.integers(3)], len(stain))
        inside += cytoplasm * mottle * (random.uniform(0, 0.16) * contrast)
        if random.random() < 0.4:  # a thick film gives the cell a dark rim
            rim = (1 - soft(parts > 0, random.uniform(2, 4))) * (random.uniform(0.5, 3) * contrast)
            inside += tinted(random, rim * (1 + 0.4 * patch_of(random, _MOTTLES[2], len(stain))), 1, 0.25)
    return around + cell * (inside - around)


def with_other_cytoplasm(random, stain, parts):
    """Paler, or deeper towards the nucleus's hue, so that depth alone does not make an eosinophil."""
    cytoplasm = soft(parts == 1)
    if random.random() < 0.3:
        return stain - stain * cytoplasm * random.uniform(0.1, 0.45)
    dark, pale = (np.array(cv2.mean(stain, (parts == part).view(np.uint8))[:3]) for part in (2, 1))
    if random.random() < 0.35:  # a thick film rounds the cell, and darkens its rim
        cytoplasm *= 1 + 3 * (1 - soft(parts > 0, random.uniform(1.5, 3)))
    return stain + cv2.transform(cytoplasm, np.diag(np.maximum(dark - pale, 0) * random.uniform(0.05, 0.4)))


def _grid(side):
    return np.dstack(np.meshgrid(*[np.arange(side, dtype=np.float32)] * 2))


def dragged(random, side, knots, spread_px):
    """A map for `remapped` that bends a square smoothly."""
    drag = random.normal(0, spread_px, (knots, knots, 2)).astype(np.float32)
    return _grid(side) + cv2.resize(drag, (side, side), interpolation=cv2.INTER_CUBIC)


def widened(side, beyond_px, factor):
    """A map that stretches what lies farther than `beyond_px` from the middle."""
    offsets = _grid(side) - (side - 1) / 2
    radius = np.hypot(*offsets.transpose(2, 0, 1))[..., None]
    return np.float32(offsets * np.minimum(1, (beyond_px + (radius - beyond_px) / factor) / radius)) + (
        (side - 1) / 2
    )


def remapped(stain, parts, places):
    return (
        cv2.remap(stain, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT),
        cv2.remap(parts, places, None, cv2.INTER_NEAREST),
    )


def dented(random, stain, parts, radius_px, red_cell_px):
    """Red cells press into the cell from several sides, as in a thick film."""
    colour = log_uniform(random, 0.3, 1.3) * np.exp(random.normal([-0.3, 0, 0], 0.15))
    for angle in random.uniform(0, 2 * np.pi, random.integers(2, 7)):
        away = (radius_px * random.uniform(0.72, 1) + red_cell_px) * np.array([np.cos(angle), np.sin(angle)])
        centre = (len(parts) / 2 + away).astype(int).tolist()
        disc = cv2.circle(np.zeros_like(parts), centre, round(red_cell_px), 1, -1) * (parts != 2)
        stain = stain + soft(disc) * (np.float32(colour * random.uniform(0.85, 1.15)) - stain)
    return stain


def with_eosin(random, stain, parts):
    """A neutrophil's cytoplasm in a rapid stain: as orange as an eosinophil's, but without its granules."""
    eosin = random.uniform(0.15, 0.65) * np.exp(random.normal([-0.9, 0, -0.1], 0.2))
    return stain + soft(parts == 1) * (np.float32(eosin) + stain * random.uniform(0, 0.6))


def photograph(random, stain, strength, blur_px):
    """Optical density through a random stain and camera, as the (3, side, side) input of a network."""
    mixing = np.diag(np.exp(random.normal(0, 0.3 * strength, 3))) + random.normal(0, 0.13 * strength, (3, 3))
    mixing += (1 - mixing.sum(axis=1, keepdims=True)) * 0.17  # no channel loses all of its contrast
    mixing /= np.abs(mixing.trace() / 3) ** 0.5
    if random.random() < 0.3 * strength:  # from blue towards red, as with a rapid stain
        mixing += random.uniform(0, 0.8) * min(strength, 1) * (mixing[::-1] - mixing)
    light = cv2.exp(cv2.transform(stain, -mixing))
    light = cv2.pow(light, float(np.exp(random.normal(-0.1 * strength, 0.3 * strength))))
    if (chance := random.random()) < 0.6:
        light = cv2.GaussianBlur(light, (0, 0), 0.3 + blur_px * random.random() ** 1.5)
    elif chance < 0.75:
        amount = random.uniform(0, 1) * (0.6 + strength)
        light = cv2.addWeighted(light, 1 + amount, cv2.GaussianBlur(light, (0, 0), 1.2), -amount, 0)
    light = cv2.scaleAdd(patch_of(random, _NOISE, len(light)), 0.025 * random.random() ** 2, light)
    light = cv2.scaleAdd(
        patch_of(random, _MOTTLES[2], len(light)), 0.02 * strength * random.random() ** 2, light
    )
    light = tinted(random, light, 1 + random.normal(0, 0.03), 0.025 * strength)
    if random.random() < 0.15 * strength:  # overexposed
        light = np.minimum(light * random.uniform(1, 1.25), 1)
    return (1 - np.clip(light, 0, 1.2)).transpose(2, 0, 1)


def coarsened(random, absorbed, shrink):
    """A network's input as it is after a camera with `shrink` times fewer pixels across, and JPEG."""
    side = absorbed.shape[1]
    small = max(round(side / shrink), 8)
    light = cv2.convertScaleAbs(cv2.merge(list(1 - absorbed)), alpha=210)
    light = cv2.resize(light, (small, small), interpolation=cv2.INTER_AREA)
    quality = cv2.IMWRITE_JPEG_QUALITY, int(random.integers(55, 98))
    light = cv2.imdecode(cv2.imencode(".jpg", light, quality)[1], cv2.IMREAD_COLOR)
    return 1 - cv2.resize(light, (side, side)).transpose(2, 0, 1) / np.float32(210)


def precipitate(random, stain, centre, mpp):
    """Adds a cluster of dark grains of stain, or a speck of dirt, at (x, y)."""
    grains = np.zeros(stain.shape[:2], np.uint8)
    count, spread_um = int(log_uniform(random, 4, 90)), random.uniform(1, 4.5)
    grain_um = log_uniform(random, 0.2, 0.8)
    for place in centre + random.normal(0, spread_um / mpp, (count, 2)):
        radius = grain_um * random.uniform(0.5, 1.5) / mpp
        cv2.circle(grains, (16 * place).astype(int).tolist(), int(16 * radius), 255, -1, cv2.LINE_AA, 4)
    colour = random.uniform(0.8, 2.4) * np.array([1, random.uniform(1, 1.4), random.uniform(0.5, 1.1)])
    return stain + cv2.transform(soft(grains, random.uniform(0.4, 1)), np.diag(colour / 255))


def cut_off(random, margin):
    """The part of a square that lies beyond the edge of an imagined picture."""
    depth = random.integers(1, margin)
    return (np.s_[:depth], np.s_[-depth:], np.s_[:, :depth], np.s_[:, -depth:])[random.integers(4)]
