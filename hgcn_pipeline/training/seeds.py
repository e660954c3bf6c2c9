"""Seeding every generator that training draws from."""

import random

import dgl
import numpy as np
import torch


def seed_everything(*position: int) -> None:
    """Seed from a position such as (run, phase, epoch), so that no generator's state needs storing."""
    seed = int(np.random.SeedSequence(position).generate_state(1)[0] >> 1)
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)
    dgl.seed(seed)
