"""python -m training.smear STEP WORK_FOLDER [MINUTES] [RATE]. The model cards list the runs."""

import argparse
from importlib import import_module
from pathlib import Path

import torch

from training.smear import sources

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("step", choices=["masks", "outliner", "redraw", "finder", "descriptor"])
parser.add_argument("work", type=Path, help="a folder for masks and checkpoints")
parser.add_argument("minutes", type=float, nargs="?", default=5, help="of CPU time")
parser.add_argument("rate", type=float, nargs="?", default=4e-3, help="the peak learning rate")
arguments = parser.parse_args()

torch.set_num_threads(1)
torch.manual_seed(0)
arguments.work.mkdir(parents=True, exist_ok=True)
if arguments.step == "masks":
    sources.prepare_pbc(arguments.work)
elif arguments.step == "redraw":
    import_module("training.smear.redraw").run(arguments.work)
else:
    import_module(f"training.smear.{arguments.step}").run(arguments.work, arguments.minutes, arguments.rate)
