"""Training a GNN on stored features, and scoring episodes with it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from graphshot.errors import GraphshotError
from graphshot.trainer.papers.episodic.corrected import CorrectedMeans
from graphshot.trainer.papers.episodic.episodes import Episodes, Pool, Scorer, Tasks, accuracies
from graphshot.trainer.papers.episodic.loop import optimise, seeded
from graphshot.trainer.papers.episodic.losses import Objective
from graphshot.trainer.papers.episodic.paper import LinearBaseline, PaperGnn
from graphshot.trainer.papers.episodic.pools import Benchmark
from graphshot.trainer.papers.episodic.space import (
    Space,
    mean_by_class,
    standard_space,
    whitened_space,
)

Architecture = Literal["default", "paper", "linear"]
MAX_PAPER_SUPPORTS = 125
STRENGTHS = (1.0, 0.5, 0.25, 0.0)


@dataclass(frozen=True)
class Budget:
    steps: int
    episodes: int
    """In each step."""
    queries: int
    """In each episode."""
    rate: float


def budget_for(architecture: Architecture, ways: int, shots: int) -> Budget:
    if architecture == "default":
        return Budget(steps=300, episodes=32, queries=10, rate=2e-2)
    check_paper_size(ways, shots)
    edges = ways * shots * (ways * shots + 1) // 2
    return Budget(steps=2500, episodes=min(max(2000 // edges, 2), 48), queries=1, rate=1e-3)


def check_paper_size(ways: int, shots: int) -> None:
    if ways * shots > MAX_PAPER_SUPPORTS:
        raise GraphshotError(
            f"The paper's network scores every pair of supports, and takes {MAX_PAPER_SUPPORTS} at "
            f"most, not {ways * shots}. Lower --ways or --shots, or use the default recipe."
        )


def training_pool(benchmark: Benchmark) -> Pool:
    if benchmark.training is None:
        raise GraphshotError(
            f"A GNN learns on classes other than the {len(benchmark.test.classes)} that it is "
            "tested on, and there are fewer than two. Lower --ways, add classes, or pass "
            "--method class-mean."
        )
    return benchmark.training


def tensor(array: np.ndarray, device: str | torch.device) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(array)).to(device)


def scorer(network: nn.Module, vectors: np.ndarray, shifts: np.ndarray | None = None) -> Scorer:
    """``shifts`` (classes, width) are added to the supports of each class."""
    device = next(network.parameters()).device

    @torch.inference_mode()
    def score(tasks: Tasks) -> np.ndarray:
        supports = vectors[tasks.supports]
        if shifts is not None:
            supports = supports + shifts[tasks.classes][:, :, None]
        logits, _ = network(tensor(supports, device), tensor(vectors[tasks.queries], device))
        return logits.cpu().numpy()

    return score


@dataclass(frozen=True)
class Gnn:
    architecture: Architecture
    network: nn.Module
    space: Space


def fit_gnn(
    vectors: np.ndarray,
    benchmark: Benchmark,
    architecture: Architecture,
    objective: Objective,
    *,
    seed: int = 0,
    device: str = "cpu",
    budget: Budget | None = None,
) -> Gnn:
    """Learn from the training classes' rows of ``vectors``, in episodes like the benchmark's."""
    pool, ways, shots = training_pool(benchmark), benchmark.ways, benchmark.shots
    budget = budget or budget_for(architecture, ways, shots)
    network: nn.Module
    with seeded(seed):
        if architecture == "default":
            ways = min(ways, len(pool.classes))
            space = whitened_space(vectors, pool, benchmark.tuning)
            inputs = space(vectors)
            network = CorrectedMeans(torch.from_numpy(mean_by_class(inputs, pool)))
        else:
            space = standard_space(vectors, pool)
            inputs = space(vectors)
            kind = PaperGnn if architecture == "paper" else LinearBaseline
            network = kind(vectors.shape[1], ways)
    network.to(device)
    size, per_class = budget.episodes, -(-budget.queries // ways)
    drawn = pool.draw(budget.steps * size, ways, shots, seed, per_class).thinned(budget.queries)

    def loss_at(step: int) -> Tensor:
        batch = slice(step * size, (step + 1) * size)
        tasks = drawn.tasks[batch]
        # A test class has no mean in the memory, so neither may the classes of this episode.
        own = (tasks.classes[..., None] == pool.classes).any(axis=1)
        given = (inputs[tasks.supports], inputs[tasks.queries], own)
        truth = (tasks.classes, drawn.answers[batch])
        answer = network(*(tensor(array, device) for array in given))
        return objective(*answer, *(tensor(array, device) for array in truth))

    optimiser = torch.optim.Adam(network.parameters(), budget.rate, weight_decay=1e-6, fused=True)
    optimise(network, [optimiser], loss_at, budget.steps, seed=seed)
    if isinstance(network, CorrectedMeans) and benchmark.tuning:
        _temper(network, inputs, benchmark.tuning)
    return Gnn(architecture, network, space)


def _temper(network: CorrectedMeans, inputs: np.ndarray, validation: Episodes) -> None:
    """Keep as much of the correction as carries over to new classes."""

    def accuracy(strength: float) -> float:
        network.strength.fill_(strength)
        return accuracies(scorer(network, inputs), validation).mean()

    network.strength.fill_(max(STRENGTHS, key=accuracy))
