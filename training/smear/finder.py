"""The finder: a small fully convolutional network that marks leukocytes, reads the scale and knows tissue."""

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from station.workflows.smear import networks
from station.workflows.smear.finder import STRIDE, WORKING_MPP
from training.smear import augment, films
from training.smear.cells import pick
from training.smear.loop import Residual, convolution, doubled, export, read_back, stacked, train

STEPS, RATE = 4000, 2.5e-3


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


def scene(random, film, zoom, side):
    """A random view of a film, often of a leukocyte, with glass wherever it overhangs."""
    rgb, size = film.rgb, np.array(film.rgb.shape[1::-1])
    centre = size / 2 + random.uniform(-1, 1, 2) * np.maximum(size - side / zoom, 0.2 * size) / 2
    if len(film.places) and side / zoom < 0.7 * size.min() and random.random() < 0.6:
        centre = pick(random, film.places) + random.uniform(-0.35, 0.35, 2) * side / zoom
    if zoom < 0.25:
        rgb = cv2.blur(rgb, (round(0.5 / zoom),) * 2)
    matrix = augment.placement(random, centre, zoom, side, stretch=0.03)
    return augment.density(augment.warp_picture(rgb, matrix, side)), augment.warp_mask(
        film.heat, matrix, side
    )


def sample(random, kinds, sections, side):
    """(picture, heat, [log scale, whether the heat is known, whether it is tissue])."""
    log_scale = random.normal(0, 0.22) if random.random() < 0.6 else random.uniform(-1.7, 1.6)
    if tissue := random.random() < 0.16:
        film, log_scale = pick(random, sections), random.uniform(-1.3, 2)
    else:
        film = pick(random, pick(random, kinds))
    mpp = WORKING_MPP * np.exp(log_scale)
    while not tissue and not (film.mpp / 3 < mpp < 4 * len(film.rgb) * film.mpp / side):
        film = pick(random, pick(random, kinds))  # it was too coarse, or too small, for this view
    stain, heat = scene(random, film, film.mpp / mpp, side)
    if tissue:  # in the colours of any film, so that structure must tell them apart
        stain = augment.tinted(random, stain, augment.log_uniform(random, 0.5, 1.5), 0.2)
    elif film.marked and random.random() < 0.5:  # red cells from ghostly to dark
        around = augment.tinted(random, stain, augment.log_uniform(random, 0.12, film.deepest), 0.25)
        stain = around + augment.soft(heat > 0) * (stain - around)
    if random.random() < 0.12 and not heat[*(place := random.integers(0, side, 2))[::-1]]:
        stain = augment.precipitate(random, stain, place, mpp)
    for _ in range(random.choice(4, p=[0.6, 0.2, 0.1, 0.1])):
        beyond = augment.cut_off(random, side // 4)
        stain[beyond], heat[beyond] = 0, 0
    if random.random() < 0.3:  # glare and shadow, which the glass of the whole picture does not follow
        stain = stain + cv2.resize(np.float32(random.normal(0.05, 0.07, (2, 2, 3))), (side, side))
    picture = augment.photograph(random, stain, random.uniform(0.1, 1.1), 0.9)
    heat = cv2.resize(heat, (side // STRIDE,) * 2, interpolation=cv2.INTER_AREA) / np.float32(255)
    return picture, heat, np.float32([log_scale, abs(log_scale) < 0.6 and film.marked, tissue])


def loss(outputs, heat, truth):
    (centres, survey), (log_scale, known, tissue) = outputs, truth.T
    marking = functional.binary_cross_entropy_with_logits(
        centres, heat, known[:, None, None] * (1 + 2 * (heat > 0))
    )
    ruler = (survey[:, 0] - log_scale).abs() * (-survey[:, 1]).exp() + survey[:, 1]
    telling = functional.binary_cross_entropy_with_logits(survey[:, 2], tissue)
    return 12 * marking + 0.2 * (ruler * (1 - 0.7 * tissue)).mean() + telling


def run(sources, steps, rate, start, out):
    """Starts from the shipped weights, or from the export `start`."""
    random, network = np.random.default_rng(steps), Finder()
    kinds, sections = films.blood(random, sources), films.sections(sources)

    def batch(side, count):
        return stacked(sample(random, kinds, sections, side) for _ in range(count))

    def loss_of_batch():
        pictures, heat, truth = batch(*pick(random, [(48, 32), (64, 32), (64, 32), (96, 20), (128, 14)]))
        return loss(network(pictures), heat, truth)

    read_back(network, start or networks.path("finder"), batch(64, 128)[0])
    train(network, loss_of_batch, steps, rate)
    export(network, out, ["centres", "survey"], {0: "pictures", 2: "height", 3: "width"})
