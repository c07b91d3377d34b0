"""python -m training.nuclei.train outliner|gauge CHECKPOINT --minutes M"""

import argparse
import time

import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from training.nuclei.fields import SETS, training_fields
from training.nuclei.model import NETWORKS

AVERAGE_EVERY = 10


def _as_matrix(kernels):
    """A view of channels-last convolution kernels, one a row."""
    return kernels.permute(0, 2, 3, 1).view(len(kernels), -1)


def train(network, sets, path, minutes, rate, seed):
    """Muon for the inner convolutions, AdamW for the rest. The rate falls to zero by the clock."""
    rng = np.random.default_rng(seed)
    inner = [p for p in network.parameters() if p.ndim == 4 and p.shape[0] > 4 and p.shape[1] > 16]
    matrices = [_as_matrix(p.data) for p in inner]
    others = [p for p in network.parameters() if not any(p is q for q in inner)]
    optimisers = (
        torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, weight_decay=0.01, fused=True),
    )
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.95), use_buffers=True)
    start, step, losses = time.monotonic(), 0, []
    while (progress := (time.monotonic() - start) / 60 / minutes) < 1:
        step += 1
        error = network.loss(sets, rng)
        network.zero_grad()
        error.backward()
        for matrix, kernels in zip(matrices, inner, strict=True):
            matrix.grad = _as_matrix(kernels.grad)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(step / 50, 1, (1 - progress) / 0.7)
            optimiser.step()
        losses.append(error.item())
        if step % AVERAGE_EVERY == 0:
            average.update_parameters(network)
        if step % 250 == 0:
            print(
                f"step {step}, {time.process_time():.0f} CPU s, loss {np.mean(losses[-250:]):.4f}", flush=True
            )
            torch.save(average.module.state_dict(), path)
    torch.save(average.module.state_dict(), path)


def main():
    parser = argparse.ArgumentParser(description="Train a nucleus network on one core.")
    parser.add_argument("network", choices=NETWORKS)
    parser.add_argument("checkpoint")
    parser.add_argument("--minutes", type=float, default=45)
    parser.add_argument("--rate", type=float, default=0.004, help="the peak learning rate")
    parser.add_argument("--start-from", help="an earlier checkpoint")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(arguments.seed)
    network = NETWORKS[arguments.network]().to(memory_format=torch.channels_last)
    if arguments.start_from:
        network.load_state_dict(torch.load(arguments.start_from))
    sets = [training_fields(name) for name in SETS]
    train(network, sets, arguments.checkpoint, arguments.minutes, arguments.rate, arguments.seed)


if __name__ == "__main__":
    main()
