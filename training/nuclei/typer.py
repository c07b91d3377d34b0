"""The network that names nuclei's types. It reads each nucleus's traits, then hears its neighbours."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from station.workflows.tissue.features import EPITHELIAL, LYMPHOCYTE, TYPES
from training.nuclei import typed_fields
from training.nuclei.typed_fields import UNKNOWN

WIDTH, ROUNDS = 64, 3
FIELDS_A_STEP = 8
BREAST_SHARE = 0.6  # of the fields in a step: it has by far the most patients
VIEWS = {
    "breast": 700,
    "colon": 220,
    "organs": 450,
    "drawn": 60,
    "coarse colon": 150,
}  # varied crops, by source
TYPE_WEIGHTS = (0.55, 1.8, 1.3, 0.6)  # in the order of TYPES


class Views:
    def __init__(self, rng, limit=None):
        sources = {
            "breast": typed_fields.breast(False, limit),
            "colon": typed_fields.colon(False, limit),
            "organs": typed_fields.organs(limit),
            "drawn": typed_fields.drawn(limit or 40, rng),
        }
        sources["coarse colon"] = [typed_fields.coarse(field, rng) for field in 2 * sources["colon"]]
        views = (
            (source, typed_fields.varied(fields[number % len(fields)], rng))
            for source, (name, fields) in enumerate(sources.items())
            for number in range(limit or VIEWS[name])
        )
        self.sources, self.views = zip(*((source, view) for source, view in views if view), strict=True)


class Typer(nn.Module):
    def __init__(self, views):
        super().__init__()
        traits = torch.from_numpy(np.concatenate([view.traits for view in views.views[::3]]))
        self.centre, self.spread = nn.Buffer(traits.mean(0)), nn.Buffer(traits.std(0) + 1e-3)
        self.own = nn.Sequential(nn.Dropout(0.3), nn.Linear(traits.shape[1], WIDTH), nn.ReLU())
        self.rounds = nn.ModuleList(
            nn.Sequential(nn.Linear(2 * WIDTH, WIDTH), nn.ReLU()) for _ in range(ROUNDS)
        )
        self.last = nn.Linear(WIDTH, len(TYPES) + 1)

    def odds(self, traits, neighbours):
        state = self.own(((traits - self.centre) / self.spread).clamp(-5, 5))
        for hear in self.rounds:
            state = state + hear(torch.cat([state, functional.embedding(neighbours, state).mean(1)], 1))
        return self.last(state)

    def forward(self, traits, neighbours):
        odds = self.odds(traits, neighbours)
        return odds[:, :-1], odds[:, -1].sigmoid()

    def loss(self, views, rng):
        """The types are learnt near the true scale, and the likeness to a lymphocyte at any."""
        breast = np.array(views.sources) == 0
        shares = np.where(breast, BREAST_SHARE / breast.sum(), (1 - BREAST_SHARE) / (~breast).sum())
        drawn = rng.choice(len(shares), FIELDS_A_STEP, p=shares)
        chosen = [views.views[index] for index in drawn]
        sizes = [len(view.types) for view in chosen]
        starts = np.repeat(np.cumsum([0, *sizes[:-1]]), sizes)
        traits, neighbours, types = (np.concatenate(part) for part in list(zip(*chosen, strict=True))[:3])
        octaves, stretch = np.repeat([(abs(np.log2(v.zoom)), v.stretch) for v in chosen], sizes, 0).T
        known = (types != UNKNOWN) & ((stretch < 1.4) | (types != LYMPHOCYTE))
        near_scale = np.where((octaves < 0.35) | (types == EPITHELIAL), 1, 0.3)
        weights = np.stack([np.take(TYPE_WEIGHTS, types) * near_scale, np.where(octaves > 0.25, 2, 0.6)])
        weights, types = torch.from_numpy(weights * known).float(), torch.from_numpy(types.clip(0))
        odds = self.odds(torch.from_numpy(traits), torch.from_numpy(neighbours + starts[:, None]))
        named = functional.cross_entropy(odds[:, :-1], types, reduction="none", label_smoothing=0.03)
        likeness = functional.binary_cross_entropy_with_logits(
            odds[:, -1], (types == LYMPHOCYTE).float(), reduction="none"
        )
        return (weights * torch.stack([named, likeness])).sum() / (known.sum() + 1)
