"""Trains one smear network and exports it. docs/models.md lists the runs that made the shipped ones."""

import argparse
from pathlib import Path

import cv2
import torch

from station.workflows.smear import networks
from training.smear import descriptor, finder, outliner
from training.smear.sources import LABORATORIES, Sources

TRAINERS = {"finder": finder, "outliner": outliner, "descriptor": descriptor}


def main(arguments=None):
    parser = argparse.ArgumentParser("python -m training.smear", description=__doc__)
    parser.add_argument("network", choices=TRAINERS)
    parser.add_argument("work", type=Path, help="a folder for outlined pictures and checkpoints")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--rate", type=float, help="the peak learning rate")
    parser.add_argument("--start", type=Path, help="an earlier export, or for the descriptor a checkpoint")
    parser.add_argument("--without", nargs="+", default=[], choices=LABORATORIES, help="sets to leave out")
    parser.add_argument("--pictures", type=int, help="the most to take from each set, for a quick trial")
    parser.add_argument("--out", type=Path, help="where to export, if not over the shipped network")
    given = parser.parse_args(arguments)

    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    torch.manual_seed(0)
    given.work.mkdir(parents=True, exist_ok=True)
    trainer, sources = TRAINERS[given.network], Sources(given.work, tuple(given.without), given.pictures)
    out = given.out or networks.path(given.network)
    trainer.run(sources, given.steps or trainer.STEPS, given.rate or trainer.RATE, given.start, out)


if __name__ == "__main__":
    main()
