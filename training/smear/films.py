"""Fields for the finder, each with a map of its leukocytes: real ones, and some composed of real cells."""

from typing import NamedTuple

import cv2
import numpy as np

from station.workflows.smear import finder
from training.public_data import read
from training.smear import augment
from training.smear.cells import cells_of, pick, view_of
from training.smear.sources import GLASS, LABORATORIES, MPP, SCALES, balanced, centres_of, outlined

FILM_MPP = 0.2


class Film(NamedTuple):
    rgb: np.ndarray
    heat: np.ndarray
    mpp: float
    marked: bool = True  # whether `heat` shows all of its leukocytes
    deepest: float = 3  # the most that its red cells can be darkened, and still let light through
    places: np.ndarray = np.zeros((0, 2))  # of the leukocytes, and of what is mistaken for them


def film_of(rgb, heat, mpp):
    deepest = np.clip(1.9 / max(np.quantile(augment.density(rgb[::4, ::4, 1].copy()), 0.75), 0.1), 1.2, 5)
    places = cv2.connectedComponentsWithStats((heat > 200).view(np.uint8))[3][1:]
    return Film(rgb, heat, mpp, True, float(deepest), places)


def heat_of(cell):
    """255 at the deepest point of a cell, falling to 0 at its edge."""
    depth = cv2.distanceTransform(np.pad(cell.astype(np.uint8), 1), cv2.DIST_L2, 5)[1:-1, 1:-1]
    return (255 * np.clip(1.15 * depth / max(depth.max(), 1), 0, 1) ** 1.5).astype(np.uint8)


def halved(picture):
    heat = np.zeros(picture.parts.shape, np.uint8)
    for cell in cells_of([picture]) if picture.label != "platelet" else []:
        heat |= heat_of(cell.parts > 0)
    zoom = MPP / FILM_MPP
    pair = (
        cv2.resize(one, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA) for one in (picture.rgb, heat)
    )
    return film_of(*pair, FILM_MPP)


def through_eyepiece(row):
    """Its leukocytes are given as points, and taken as discs."""
    rgb = balanced(read("blood/eyepiece", row))
    heat = np.zeros(rgb.shape[:2], np.uint8)
    for centre in centres_of(row).round().astype(int).tolist():
        heat |= heat_of(cv2.circle(np.zeros_like(heat), centre, 11, 1, -1))
    return film_of(rgb, heat, SCALES["eyepiece"])


def red_cell_cutouts(pictures):
    """The optical density of the red cells that lie whole and alone in pbc's pictures."""
    cutouts = []
    for rgb, parts, _ in pictures:
        stained = ((rgb[..., 1] < 220) & (parts == 0)).view(np.uint8)
        for outline in cv2.findContours(stained, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            x, y, width, height = cv2.boundingRect(outline)
            mask = cv2.drawContours(np.zeros_like(parts), [outline], -1, 1, -1)
            whole = min(x, y) > 0 and max(x + width, y + height) < 224 and not parts[mask > 0].any()
            if whole and min(width, height) > 52 and max(width, height) < 92 and mask.mean() > 0.045:
                alone = np.where(mask[..., None], rgb, np.uint8(GLASS))
                cutouts.append((alone, np.array([x + width / 2, y + height / 2])))
    return cutouts


def spread(random, cutouts, side=800):
    """A film of real red cells at any crowding: from lone ones to a thick film in which they overlap."""
    stain, pitch = np.zeros((side + 100, side + 100, 3), np.float32), augment.log_uniform(random, 26, 90)
    for x, y in np.mgrid[20 : side + 30 : pitch, 20 : side + 30 : pitch].reshape(2, -1).T:
        rgb, centre = pick(random, cutouts)
        x, y = (int(value + random.uniform(-0.3, 0.3) * min(pitch, 60)) for value in (x, y))
        red_cell = augment.warp_picture(rgb, augment.placement(random, centre, MPP / FILM_MPP, 50), 50)
        stain[y : y + 50, x : x + 50] += augment.density(red_cell)
    return Film(lit(stain[50:-50, 50:-50]), np.zeros((side, side), np.uint8), FILM_MPP)


def lit(stain):
    return np.clip((GLASS + 8) * np.exp(-stain) - 8, 0, 255).astype(np.uint8)


def seeded(random, film, groups):
    """A film in another depth of stain, with real leukocytes and platelets of any laboratory laid on it."""
    depth = augment.log_uniform(random, 0.6, film.deepest)
    stain, heat = augment.tinted(random, augment.density(film.rgb), depth, 0.15), film.heat.copy()
    side, taken = round(22 / film.mpp), heat > 0
    stain[taken] = augment.density(film.rgb)[taken]
    count = random.choice([2, 6, 15, 40]) * heat.size * film.mpp**2 / 100**2
    for y, x in random.integers(0, np.array(heat.shape) - side, (round(count), 2)):
        cell, place = pick(random, pick(random, groups)), np.s_[y : y + side, x : x + side]
        size = random.uniform(0.4, 0.9) if cell.label == "platelet" else random.uniform(0.85, 1.12)
        own, parts = view_of(random, cell, size * MPP / film.mpp, side, 0)
        if (taken[place] & (parts > 0)).sum() < 0.08 * (parts > 0).sum():
            stain[place] += augment.soft(parts > 0) * (own * max(depth, 1) ** 0.3 - stain[place])
            taken[place] |= parts > 0
            heat[place] = np.maximum(heat[place], heat_of(parts > 0) * (cell.label != "platelet"))
    return film_of(lit(stain), heat, film.mpp)


def with_mistakes(film):
    """Draws attention to the places where the shipped finder sees a leukocyte and there is none."""
    finds = finder.centres(film.rgb, np.full(3, GLASS), film.mpp, least_heat=0.3)[:, :2]
    wrong = finds[film.heat[finds[:, 1].astype(int), finds[:, 0].astype(int)] == 0]
    return film._replace(places=np.vstack([film.places[:6], wrong[:12]]))


def blood(random, sources):
    """Lists of films, each repeated by its share of training."""
    pictures = {name: sources.laboratory(name) for name in (*LABORATORIES, "bcisc-fields")}
    real = {name: [halved(one) for one in each] for name, each in pictures.items()}
    real["marrow"] = [one._replace(marked=False) for one in real["marrow"]]  # its other cells have no labels
    groups = [cells for name in (*LABORATORIES, "pbc") if (cells := cells_of(outlined(pictures[name])))]
    bare = [halved(one) for one in sources.red_cells() if not one.parts.any()]
    eyepiece = [through_eyepiece(row) for row in sources.rows("eyepiece")]
    cutouts = red_cell_cutouts(pictures["pbc"][::3])
    thick = [spread(random, cutouts) for _ in range(sources.most or 30)] if cutouts else []
    shares = [
        *((real[name], 1 if name in ("marrow", "bcisc") else 2) for name in real),
        ([with_mistakes(one) for one in bare], 2),
        ([with_mistakes(one) for one in eyepiece], 5),
        ([with_mistakes(seeded(random, one, groups)) for one in bare * 2], 5),
        ([with_mistakes(seeded(random, one, groups)) for one in eyepiece], 1),
        ([with_mistakes(seeded(random, one, groups)) for one in thick], 2),
        ([halved(one) for one in sources.drawn_fields()], 1),
    ]
    return [each for each, share in shares if each for _ in range(share)]


def sections(sources):
    return [Film(rgb, np.zeros(rgb.shape[:2], np.uint8), mpp, False) for rgb, mpp in sources.tissue()]
