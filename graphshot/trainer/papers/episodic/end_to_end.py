"""Training Conv4 and the paper's GNN together, from pixels."""

import numpy as np
import torch
from torch import Tensor, nn

from graphshot.pipeline.networks.conv4 import WIDTH, Conv4
from graphshot.trainer.papers.episodic.episodes import Pool
from graphshot.trainer.papers.episodic.gnn import Budget, check_paper_size, tensor, training_pool
from graphshot.trainer.papers.episodic.loop import ResumeFile, mixed_precision, optimise, seeded
from graphshot.trainer.papers.episodic.losses import Objective
from graphshot.trainer.papers.episodic.networks import ShenGcn
from graphshot.trainer.papers.episodic.pixels import as_float
from graphshot.trainer.papers.episodic.pools import Benchmark

CLASSES_PER_STEP = 16
EXTRA_IMAGES = 2
EPISODES_PER_STEP = 400
DROPOUT = (0.5, 0.5)


def train_end_to_end(
    images: Tensor,
    benchmark: Benchmark,
    objective: Objective,
    epochs: int,
    device: str,
    checkpoint: ResumeFile | None = None,
) -> tuple[Conv4, ShenGcn]:
    """A step encodes a few images of each of some classes, and makes all its episodes of them.

    An epoch encodes as many images as the training classes have.
    """
    pool, ways, shots = training_pool(benchmark), benchmark.ways, benchmark.shots
    check_paper_size(ways, shots)
    pool.require(ways, shots)
    with seeded(0):
        encoder, network = Conv4(DROPOUT), ShenGcn(WIDTH, ways)
    model = nn.ModuleDict({"encoder": encoder, "network": network})
    model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    classes = min(max(CLASSES_PER_STEP, ways), len(pool.classes))
    steps = epochs * max(len(pool.rows) // (classes * (shots + EXTRA_IMAGES)), 1)

    def loss_at(step: int) -> Tensor:
        batch = pool.draw(1, classes, shots, step, EXTRA_IMAGES).tasks
        rows = np.append(batch.supports, batch.queries)
        with mixed_precision(torch.device(device)):
            vectors = encoder(as_float(images[rows].to(device))).float()
        within = Pool(pool.role, pool.names, pool.labels[rows], rows, np.arange(len(rows)))
        episodes = within.draw(EPISODES_PER_STEP, ways, shots, step, 1).thinned(1)
        tasks = episodes.tasks
        logits, adjacency = network(vectors[tasks.supports], vectors[tasks.queries])
        truth = (tensor(array, device) for array in (tasks.classes, episodes.answers))
        return objective(logits, adjacency, *truth)

    optimiser = Budget(steps, EPISODES_PER_STEP).adam(model)
    optimise(model, [optimiser], loss_at, steps, checkpoint=checkpoint, label="end to end")
    return encoder, network
