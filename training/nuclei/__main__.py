"""python -m training.nuclei outliner|gauge|types|mitoses FOLDER: trains a network and writes what ships."""

import argparse
import copy
from pathlib import Path

import numpy as np
import torch

from station.workflows.tissue import mitosis, nucleus_types, scale_search, tiles
from training.nuclei import samples
from training.nuclei.export import ShippedOutliner, export_8_bit, export_float
from training.nuclei.fields import SETS, training_fields
from training.nuclei.mitoses import Crops, MitosisRanker
from training.nuclei.model import Gauge, Outliner
from training.nuclei.shipped import restore
from training.nuclei.train import train
from training.nuclei.typer import Typer, Views

CALIBRATING_BATCHES = 50
KEPT = 0.35  # of the weights that a run carried on from


def outliner(folder, fit, rng, limit, start_from):
    sets, network = [training_fields(name, limit) for name in SETS], Outliner()
    if start_from:
        restore(network, start_from, sets, rng)
    start, network = copy.deepcopy(network.state_dict()), fit(network, sets)
    if start_from:  # a short run is noisy, and a blend with where it started does better than either
        weights = network.state_dict()
        network.load_state_dict({name: KEPT * start[name] + (1 - KEPT) * weights[name] for name in weights})
    network = ShippedOutliner(network)
    pictures = [_stacked(samples.batch(sets, 4, rng)[0][:, 0]) for _ in range(limit or CALIBRATING_BATCHES)]
    export_8_bit(network, folder / tiles.WEIGHTS.name, "picture", pictures, ["cells", "activations"], (1, 2))


def gauge(folder, fit, rng, limit, _):
    sets = [training_fields(name, limit) for name in SETS]
    network = fit(Gauge(), sets)
    pictures = [_stacked(samples.scale_batch(sets, 4, rng)[0]) for _ in range(limit or CALIBRATING_BATCHES)]
    export_8_bit(network, folder / scale_search.WEIGHTS.name, "picture", pictures, ["octaves"], (1, 2))


def types(folder, fit, rng, limit, _):
    """It reads the shipped outliner's activations, so it is trained again whenever that is."""
    views = Views(rng, limit)
    inputs = {"traits": views.views[0].traits, "neighbours": views.views[0].neighbours}
    export_float(fit(Typer(views), views), folder / nucleus_types.WEIGHTS.name, inputs, ["odds", "likeness"])


def mitoses(folder, fit, rng, limit, _):
    crops = Crops(limit)
    network = fit(MitosisRanker(), crops)
    small, close, _ = zip(*(crops.draw(rng) for _ in range(limit or CALIBRATING_BATCHES)), strict=True)
    export_8_bit(network.glance, folder / mitosis.GLANCE_WEIGHTS.name, "crops", small, ["odds"])
    export_8_bit(network.close, folder / mitosis.CLOSE_WEIGHTS.name, "crops", close, ["odds"])


def _stacked(pictures):
    return np.concatenate(pictures)[None]


RECIPES = {  # with the steps and the peak learning rate
    "outliner": (outliner, 60_000, 0.004),
    "gauge": (gauge, 20_000, 0.004),
    "types": (types, 2_500, 0.003),
    "mitoses": (mitoses, 7_000, 0.004),
}


def main(words=None):
    parser = argparse.ArgumentParser(description="Train a tissue network on one core, and export it.")
    parser.add_argument("network", choices=RECIPES)
    parser.add_argument("folder", type=Path, help="station/workflows/tissue, to replace what ships")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--rate", type=float, help="the peak learning rate")
    parser.add_argument("--start-from", help="for the outliner: a shipped nuclei.onnx to carry on from")
    parser.add_argument("--limit", type=int, help="read only this many pictures of each set, for a trial")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args(words)
    recipe, steps, rate = RECIPES[arguments.network]
    torch.set_num_threads(1)
    torch.manual_seed(arguments.seed)

    def fit(network, examples):
        network = network.to(memory_format=torch.channels_last)
        return train(network, examples, arguments.steps or steps, arguments.rate or rate, arguments.seed)

    arguments.folder.mkdir(parents=True, exist_ok=True)
    recipe(
        arguments.folder, fit, np.random.default_rng(arguments.seed), arguments.limit, arguments.start_from
    )


if __name__ == "__main__":
    main()
