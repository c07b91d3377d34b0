"""The training loop that all the tissue networks share."""

import time

import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

AVERAGE_EVERY = 10


def _as_matrix(kernels):
    """A view of channels-last convolution kernels, one a row."""
    return kernels.permute(0, 2, 3, 1).view(len(kernels), -1)


def train(network, examples, steps, rate, seed):
    """The running average of the weights. Muon trains the inner convolutions, and AdamW the rest."""
    rng = np.random.default_rng(seed)
    inner = [p for p in network.parameters() if p.ndim == 4 and p.shape[0] > 4 and p.shape[1] > 16]
    matrices = [_as_matrix(p.data) for p in inner]
    others = [p for p in network.parameters() if not any(p is q for q in inner)]
    optimisers = [torch.optim.AdamW(others, weight_decay=0.01, fused=True)]
    if matrices:
        optimisers.append(torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"))
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.95), use_buffers=True)
    losses = []
    for step in range(1, steps + 1):
        error = network.loss(examples, rng)
        network.zero_grad()
        error.backward()
        for matrix, kernels in zip(matrices, inner, strict=True):
            matrix.grad = _as_matrix(kernels.grad)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(step / 50, 1, (1 - (step - 1) / steps) / 0.7)
            optimiser.step()
        losses.append(error.item())
        if step % AVERAGE_EVERY == 0:
            average.update_parameters(network)
        if step % 250 == 0:
            print(
                f"step {step}, {time.process_time():.0f} CPU s, loss {np.mean(losses[-250:]):.4f}", flush=True
            )
    return average.module.eval()
