"""Training a GNN on stored features, and scoring episodes with it."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from graphshot.errors import GraphshotError
from graphshot.trainer.papers.episodic.corrected import CorrectedMeans
from graphshot.trainer.papers.episodic.episodes import Episodes, Pool, Scorer, Tasks, accuracies
from graphshot.trainer.papers.episodic.loop import optimise, seeded
from graphshot.trainer.papers.episodic.losses import Objective
from graphshot.trainer.papers.episodic.networks import NETWORKS
from graphshot.trainer.papers.episodic.pools import Benchmark
from graphshot.trainer.papers.episodic.space import Space, standard_space, whitened_space

MAX_PAPER_SUPPORTS = 125
STRENGTHS = (1.0, 0.5, 0.25, 0.0)


@dataclass(frozen=True)
class Budget:
    steps: int
    episodes: int
    """In each step."""
    queries: int = 1
    """In each episode."""
    rate: float = 1e-3
    momentum: float = 0.5
    """Adam's β₁. This and the rate are the paper's (section 6.2)."""

    def adam(self, network: nn.Module) -> torch.optim.Adam:
        betas = self.momentum, 0.999
        return torch.optim.Adam(
            network.parameters(), self.rate, betas, weight_decay=1e-6, fused=True
        )


def budget_for(architecture: str, ways: int, shots: int) -> Budget:
    """``architecture`` is ``default``, or one of ``NETWORKS``."""
    if architecture == "default":
        return Budget(steps=300, episodes=32, queries=10, rate=2e-2, momentum=0.9)
    check_paper_size(ways, shots)
    edges = ways * shots * (ways * shots + 1) // 2
    return Budget(steps=300, episodes=min(max(6000 // edges, 2), 400))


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
    architecture: str
    network: nn.Module
    space: Space
    inputs: np.ndarray
    """Every item, in that space."""


def fit_gnn(
    vectors: np.ndarray,
    benchmark: Benchmark,
    architecture: str,
    objective: Objective,
    *,
    seed: int = 0,
    device: str = "cpu",
    budget: Budget | None = None,
) -> Gnn:
    """Learn from the training classes' rows of ``vectors``, in episodes like the benchmark's."""
    pool, ways, shots = training_pool(benchmark), benchmark.ways, benchmark.shots
    budget = budget or budget_for(architecture, ways, shots)
    default = architecture == "default"
    ways = min(ways, len(pool.classes)) if default else ways
    space = (
        whitened_space(vectors, pool, benchmark.tuning)
        if default
        else standard_space(vectors, pool)
    )
    inputs = space(vectors)
    network: nn.Module
    with seeded(seed):
        if default:
            network = CorrectedMeans(torch.from_numpy(pool.means(inputs)))
        else:
            network = NETWORKS[architecture](vectors.shape[1], ways)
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

    optimise(network, [budget.adam(network)], loss_at, budget.steps, seed=seed)
    if isinstance(network, CorrectedMeans) and benchmark.tuning:
        _temper(network, inputs, benchmark.tuning)
    return Gnn(architecture, network, space, inputs)


def _temper(network: CorrectedMeans, inputs: np.ndarray, validation: Episodes) -> None:
    """Keep as much of the correction as carries over to new classes."""

    def accuracy(strength: float) -> float:
        network.strength.fill_(strength)
        return accuracies(scorer(network, inputs), validation).mean()

    network.strength.fill_(max(STRENGTHS, key=accuracy))
