"""What the descriptor is shown: cells, and things that are not cells, in any stain and on any film."""

from collections import defaultdict

import cv2
import numpy as np

from station.workflows.smear.cell_types import DAMAGED, NO_CELL, OUTPUTS, TISSUE
from station.workflows.smear.descriptor import FIELD_UM, SIDE
from training.smear import augment, loop
from training.smear.cells import cells_of, pasted, pick, red_cells, view_of, with_neighbour
from training.smear.sources import LABORATORIES, MPP

# How often each class is shown, against 1 for the rest. Platelets are learnt at once.
EFFORT = {"neutrophil": 1.6, "lymphocyte": 2, "monocyte": 1.8, "eosinophil": 1.2, "blast": 1.3}
EFFORT |= {"basophil": 0.8, "erythroblast": 0.6, "platelet": 0.3, DAMAGED: 0.3, NO_CELL: 0.6, TISSUE: 0.6}
TRUST = {"drawn": 0.5, "bccd": 0.7, "bcisc": 1.3}  # how often a source is shown likewise
_RED_CELL_UM = 7.2


def nucleus_density(cell):
    dark = (cell.parts == 2) if (cell.parts == 2).any() else cell.parts > 0
    return np.maximum(augment.density(np.uint8([[cv2.mean(cell.rgb, dark.view(np.uint8))[:3]]]))[0, 0], 0.15)


class Scenes:
    """Cells on other laboratories' films and in their stains, so that neither can stand for a class."""

    def __init__(self, random, sources):
        self.random, self.fields, self.sections = random, sources.red_cells(), sources.tissue()
        self.groups = defaultdict(list)  # by class and laboratory
        for name in (*LABORATORIES, "drawn"):
            for cell in cells_of(sources.drawn_cells() if name == "drawn" else sources.laboratory(name)):
                if cell.label in OUTPUTS:
                    self.groups[cell.label, name].append(cell)
        self.lymphocytes = [cells for (label, _), cells in self.groups.items() if label == "lymphocyte"]
        self.stains = [
            nucleus_density(pick(random, cells))
            for (label, _), cells in self.groups.items()
            if label in ("lymphocyte", "monocyte", "neutrophil")
            for _ in range(30)
        ]
        # Within a class, a laboratory's share follows the square root of its cells.
        sizes = {key: len(cells) ** 0.5 * TRUST.get(key[1], 1) for key, cells in self.groups.items()}
        sizes |= {(NO_CELL, ""): 1, (TISSUE, ""): 1, (DAMAGED, "smudged"): 10}
        totals = {label: sum(size for key, size in sizes.items() if key[0] == label) for label in OUTPUTS}
        chances = np.array(
            [EFFORT.get(label, 1) * size / totals[label] for (label, _), size in sizes.items()]
        )
        self.keys, self.chances = list(sizes), chances / chances.sum()

    def zoom(self, spread=0.11):
        return SIDE * MPP / FIELD_UM * np.exp(self.random.normal(0, spread))

    def reshaped(self, cell, stain, parts, radius_px):
        """Cells bend round their neighbours, and a reactive lymphocyte spreads its cytoplasm."""
        random = self.random
        if cell.label == "lymphocyte" and random.random() < 0.25:
            places = augment.widened(SIDE, 0.85 * radius_px, random.uniform(1.5, 3.5))
            stain, parts = augment.remapped(stain, parts, places)
        if random.random() < 0.35:
            stain, parts = augment.remapped(stain, parts, augment.dragged(random, SIDE, 6, 1.8))
        if random.random() < 0.2:
            stain = augment.dented(random, stain, parts, radius_px, _RED_CELL_UM / 2 * SIDE / FIELD_UM)
        if cell.label == "neutrophil" and random.random() < 0.2:
            stain = augment.with_eosin(random, stain, parts)
        if random.random() < 0.3:
            stain = stain * augment.log_uniform(random, 0.45, 1.8)
        if random.random() < 0.15:  # faded towards grey
            stain = cv2.transform(stain, np.eye(3) + random.uniform(0.2, 0.7) * (1 / 3 - np.eye(3)))
        return stain, parts

    def of_cell(self, cell, crowded, zoom, reshape=False):
        random = self.random
        stain, parts = view_of(random, cell, zoom, SIDE, random.normal(0, 1.5, 2), stretch=0.03)
        if reshape:
            stain, parts = self.reshaped(cell, stain, parts, cell.diameter_px * zoom / 2)
        if random.random() < 0.4 and (parts == 1).any() and (parts == 2).any():
            stain = augment.with_other_cytoplasm(random, stain, parts)
        if random.random() < 0.6:  # towards another laboratory's stain
            own = (
                pick(random, self.stains) if cell.label in ("basophil", "platelet") else nucleus_density(cell)
            )
            gain = np.clip(pick(random, self.stains) / own, 0.3, 2.5) ** random.uniform(0.4, 1)
            stain = cv2.transform(stain, np.diag(gain))
        if (chance := random.random()) < (0.75 if crowded else 0.4):
            stain = pasted(red_cells(random, self.fields, zoom, SIDE), stain, parts > 0)
        if 0.2 < chance < 0.65:
            around = augment.tinted(random, stain, augment.log_uniform(random, 0.1, 3), 0.15)
            stain = pasted(around, stain, parts > 0)
        if random.random() < 0.15:
            other = pick(random, pick(random, list(self.groups.values())))
            stain = with_neighbour(random, stain, parts, cell.diameter_px * zoom / 2, other, zoom)
        return stain

    def of_smudge(self):
        """A bare nucleus, spread thin and dragged out of shape."""
        random, zoom = self.random, self.zoom()
        cell = pick(random, pick(random, self.lymphocytes))
        stain, parts = view_of(random, cell, zoom * random.uniform(1.3, 1.9), SIDE, 0, stretch=0.2)
        bare = stain * augment.soft(parts == 2, random.uniform(1, 3)) * random.uniform(0.35, 0.7)
        bare = cv2.remap(bare, augment.dragged(random, SIDE, 9, 4), None, cv2.INTER_LINEAR)
        return np.maximum(bare, red_cells(random, self.fields, zoom, SIDE) * (bare[..., 1:2] < 0.1))

    def of_no_cell(self):
        random = self.random
        stain = red_cells(random, self.fields, self.zoom(0.2), SIDE)
        stain = augment.tinted(random, stain, augment.log_uniform(random, 0.7, 5), 0.25)
        return (
            augment.precipitate(random, stain, SIDE / 2, FIELD_UM / SIDE) if random.random() < 0.4 else stain
        )

    def of_tissue(self):
        """The darkest of a few places in a section, which is what the finder would pick."""
        rgb, mpp = pick(self.random, self.sections)
        places = self.random.uniform(0.12, 0.88, (12, 2)) * rgb.shape[1::-1]
        centre = min(places, key=lambda place: rgb[int(place[1]), int(place[0]), 0])
        zoom = self.zoom(0.35) * mpp / MPP
        if self.random.random() < 0.4:  # from afar, a gland can pass for one cell
            zoom = SIDE / len(rgb) * augment.log_uniform(self.random, 0.5, 3)
            rgb = cv2.blur(rgb, (max(round(0.5 / zoom), 1),) * 2)
        matrix = augment.placement(self.random, centre, zoom, SIDE)
        return augment.density(augment.warp_picture(rgb, matrix, SIDE, cv2.BORDER_REFLECT))

    def photographed(self, stain, strength):
        random = self.random
        if random.random() < 0.08:
            stain[augment.cut_off(random, 28)] = 0
        picture = augment.photograph(random, stain, 0.12 + 0.8 * strength, 0.1 + 1.2 * strength)
        if random.random() < 0.3 * strength + 0.1:
            picture = augment.coarsened(random, picture, augment.log_uniform(random, 1, 2.4))
        return picture

    def sample(self):
        label, name = key = self.keys[self.random.choice(len(self.keys), p=self.chances)]
        if key in self.groups:
            # The lymphoblasts of blood are smaller than these blasts of the marrow.
            zoom = self.zoom() * (self.random.uniform(0.8, 1) if label == "blast" else 1)
            # Large lymphocytes are the rarer and the harder, so often the larger of two is shown.
            count = self.random.integers(1, 3) if label == "lymphocyte" else 1
            drawn = [pick(self.random, self.groups[key]) for _ in range(count)]
            cell = max(drawn, key=lambda cell: cell.diameter_px)
            stain = self.of_cell(cell, name == "marrow", zoom, reshape=label != "platelet")
        else:
            stain = {DAMAGED: self.of_smudge, NO_CELL: self.of_no_cell, TISSUE: self.of_tissue}[label]()
        return self.photographed(stain, max(self.random.uniform(-0.4, 1), 0)), OUTPUTS.index(label)

    def batch(self, count=32):
        return loop.stacked(self.sample() for _ in range(count))
