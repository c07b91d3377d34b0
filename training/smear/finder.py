"""The finder: a small fully convolutional network that marks leukocytes, reads the scale and knows tissue."""

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from station.workflows.smear.finder import STRIDE, WORKING_MPP
from training.smear import augment, sources
from training.smear.cells import cells_of, pick, view_of
from training.smear.loop import Residual, convolution, doubled, export, stacked, train

FILM_MPP, FILM_SIDE = 0.2, 900


class Finder(nn.Module):
    def __init__(self):
        super().__init__()
        self.fine = nn.Sequential(convolution(3, 16, 2, kernel=4), convolution(16, 32, 2))
        self.middle = nn.Sequential(convolution(32, 48, 2), Residual(48))
        self.coarse = nn.Sequential(convolution(48, 64, 2), Residual(64))
        self.narrow_coarse, self.narrow_middle = nn.Conv2d(64, 48, 1), nn.Conv2d(48, 16, 1)
        self.merge = convolution(48, 48)
        self.narrow_fine = nn.Conv2d(32, 16, 1)
        self.centres = nn.Sequential(convolution(16, 16), nn.Conv2d(16, 1, 1))
        self.survey = nn.Sequential(nn.Conv2d(48, 64, 1), nn.ReLU(), nn.Conv2d(64, 3, 1))

    def forward(self, absorbed):
        """Logits of centres at a quarter of the size; and for the whole picture, the log of its
        µm/px over the working scale, the log of that reading's error, and the logit of tissue."""
        fine = self.fine(3 * absorbed - 0.5)
        middle = self.middle(fine)
        middle = self.merge(middle + doubled(self.narrow_coarse(self.coarse(middle))))
        centres = self.centres(self.narrow_fine(fine) + doubled(self.narrow_middle(middle)))
        scale, weight, tissue = self.survey(middle).float().flatten(2).unbind(1)
        survey = (scale * weight.softmax(1)).sum(1), -weight.exp().mean(1).log(), tissue.mean(1)
        return centres[:, 0].float(), torch.stack(survey, 1)


def heat_of(cell):
    """255 at the deepest point of a cell, falling to 0 at its edge."""
    depth = cv2.distanceTransform(np.pad(cell.astype(np.uint8), 1), cv2.DIST_L2, 5)[1:-1, 1:-1]
    return (255 * np.clip(1.15 * depth / max(depth.max(), 1), 0, 1) ** 1.5).astype(np.uint8)


def heat_map(picture):
    heat = np.zeros(picture.parts.shape, np.uint8)
    for cell in cells_of([picture]) if picture.label != "platelet" else []:
        heat |= heat_of(cell.parts > 0)
    return heat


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
                alone = np.where(mask[..., None], rgb, np.uint8(sources.GLASS))
                cutouts.append((alone, np.array([x + width / 2, y + height / 2])))
    return cutouts


def film(random, cutouts, cells):
    """A wide field composed of real cells, at any crowding: its picture and heat."""
    zoom, side = sources.MPP / FILM_MPP, FILM_SIDE + 112
    stain, heat = np.zeros((side, side, 3), np.float32), np.zeros((side, side), np.uint8)
    pitch, depth = random.uniform(31, 55), augment.log_uniform(random, 0.6, 2.5)
    for x, y in np.mgrid[20 : side - 70 : pitch, 20 : side - 70 : pitch].reshape(2, -1).T:
        rgb, centre = pick(random, cutouts)
        x, y = (int(value + random.uniform(-0.3, 0.3) * pitch) for value in (x, y))
        red_cell = augment.warp_picture(rgb, augment.placement(random, centre, zoom, 50), 50)
        stain[y : y + 50, x : x + 50] += depth * augment.density(red_cell)
    taken = np.zeros((side, side), bool)
    for x, y in random.integers(0, FILM_SIDE, (random.choice([8, 25, 60, 150]), 2)):
        cell, place = pick(random, cells), np.s_[y : y + 112, x : x + 112]
        size = random.uniform(0.5, 1) if cell.label == "platelet" else random.uniform(0.88, 1.12)
        own, parts = view_of(random, cell, zoom * size, 112, 0)
        if (taken[place] & (parts > 0)).sum() < 0.08 * (parts > 0).sum():
            stain[place] += augment.soft(parts > 0) * (own - stain[place])
            taken[place] |= parts > 0
            heat[place] = np.maximum(heat[place], heat_of(parts > 0) * (cell.label != "platelet"))
    rgb = np.clip((sources.GLASS + 8) * np.exp(-stain) - 8, 0, 255).astype(np.uint8)
    return rgb[56:-56, 56:-56].copy(), heat[56:-56, 56:-56].copy()


def scene(random, rgb, heat, zoom, side):
    """A random view of a picture, with glass wherever it overhangs."""
    size = np.array(rgb.shape[1::-1])
    centre = size / 2 + random.uniform(-1, 1, 2) * np.maximum(size - side / zoom, 0.2 * size) / 2
    if zoom < 0.25:
        rgb = cv2.blur(rgb, (round(0.5 / zoom),) * 2)
    matrix = augment.placement(random, centre, zoom, side, stretch=0.03)
    stain = augment.density(augment.warp_picture(rgb, matrix, side))
    return stain, augment.warp_mask(heat, matrix, side)


def sample(random, kinds, sections, side):
    """(picture, heat, log scale, whether heat and scale are known, whether it is tissue)."""
    usual = random.random() < 0.6
    log_scale = random.normal(0, 0.22) if usual else random.uniform(-1.7, 1.6)
    mpp = WORKING_MPP * np.exp(log_scale)
    if tissue := random.random() < 0.14:
        log_scale = random.uniform(-1, 1.3)
        rgb, mpp = pick(random, sections), WORKING_MPP * np.exp(log_scale)
        stain, heat = scene(random, rgb, np.zeros(rgb.shape[:2], np.uint8), 0.25 / mpp, side)
    else:
        (rgb, heat), source_mpp = pick(random, (kind := pick(random, kinds))[0]), kind[1]
        while len(rgb) * source_mpp / mpp < side / 4:  # too small a picture for so wide a view
            (rgb, heat), source_mpp = pick(random, kinds[0][0]), kinds[0][1]
        stain, heat = scene(random, rgb, heat, source_mpp / mpp, side)
        if random.random() < 0.5:  # red cells from ghostly to dark
            around = augment.tinted(random, stain, augment.log_uniform(random, 0.1, 2.6), 0.2)
            stain = around + augment.soft(heat > 0) * (stain - around)
    for _ in range(random.choice(4, p=[0.6, 0.2, 0.1, 0.1])):
        beyond = augment.cut_off(random, side // 4)
        stain[beyond], heat[beyond] = 0, 0
    picture = augment.photograph(random, stain, random.uniform(0.2, 1.1), 0.9)
    heat = cv2.resize(heat, (side // STRIDE,) * 2, interpolation=cv2.INTER_AREA) / np.float32(255)
    return picture, heat, np.float32([log_scale, abs(log_scale) < 0.6 and not tissue, tissue])


def loss(outputs, heat, truth):
    (centres, survey), (log_scale, near, tissue) = outputs, truth.T
    weight = near[:, None, None] * (1 + 2 * (heat > 0))
    marking = functional.binary_cross_entropy_with_logits(centres, heat, weight)
    ruler = (survey[:, 0] - log_scale).abs() * (-survey[:, 1]).exp() + survey[:, 1]
    return (
        12 * marking + 0.2 * ruler.mean() + functional.binary_cross_entropy_with_logits(survey[:, 2], tissue)
    )


def run(work, minutes, rate):
    random, network = np.random.default_rng(round(minutes * 60)), Finder()
    pbc = [picture for picture in sources.pbc(work) if picture.parts is not None]
    bccd, sections = sources.bccd(), sources.tissue()
    cutouts, cells = red_cell_cutouts(pbc), cells_of(pbc) + cells_of(bccd)

    def halved(pictures):
        pairs = [(picture.rgb, heat_map(picture)) for picture in pictures]
        return [
            [cv2.resize(one, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for one in pair]
            for pair in pairs
        ]

    films = [film(random, cutouts, cells) for _ in range(50)]
    shares = (films, 4), (halved(pbc), 4), (halved(bccd), 4), (halved(sources.drawn()), 1)
    kinds = [(pictures, FILM_MPP) for pictures, share in shares for _ in range(share)]

    def loss_of_batch():
        side, count = pick(random, [(48, 32), (64, 32), (64, 32), (96, 20), (128, 14)])
        pictures, heat, truth = stacked(sample(random, kinds, sections, side) for _ in range(count))
        return loss(network(pictures), heat, truth)

    train(network, loss_of_batch, minutes, work / "finder.pt", rate)
    export(network, "finder", ["centres", "survey"], {0: "pictures", 2: "height", 3: "width"})
