"""Five seeds of training on class graphs, against the same models in a plain PyTorch loop."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, leaky_relu, normalize

import graphshot
from benchmarks.measure import compare, require, sample_data, timed
from graphshot.api.training.experiment import Experiment
from graphshot.api.training.options import TrainOptions
from graphshot.trainer.papers.transfer import deep_gcn, kernel_gcn
from graphshot.trainer.papers.transfer.algorithm import train_network
from graphshot.trainer.papers.transfer.equations import TEMPERATURE
from graphshot.trainer.papers.transfer.problem import Problem
from graphshot.trainer.papers.transfer.recipes import DEFAULT, PAPER, TransferRecipe

SEEDS = 5
PAPER_EPOCHS = 35
"""Of 150, to keep this short. One update falls within them."""


def ranked(vectors: Tensor) -> tuple[Tensor, Tensor]:
    cosines = normalize(vectors) @ normalize(vectors).T
    return cosines, (cosines - 3 * torch.eye(len(cosines))).argsort(descending=True, stable=True)


def normalised(adjacency: Tensor) -> Tensor:
    scale = adjacency.sum(1).rsqrt()
    return scale[:, None] * adjacency * scale


def plain_loop(
    model: Callable[[list[Tensor]], tuple[Tensor, list[Tensor]]],
    weights: list[Tensor],
    problem: Problem,
    recipe: TransferRecipe,
    betas: tuple[float, float],
) -> float:
    """Algorithm 1 with dense matrices. ``model`` maps graphs to the loss and hidden vectors."""
    branches = problem.graph.branches
    graphs = [normalised(torch.from_numpy(branch.adjacency)) for branch in branches]
    orders = [ranked(torch.from_numpy(np.hstack(branch.views)))[1] for branch in branches]
    optimiser = torch.optim.Adam(weights, recipe.learning_rate, betas)
    for epoch in range(1, recipe.epochs + 1):
        (loss, outputs), triplets = model(graphs), []
        for number, (hidden, order) in enumerate(zip(map(normalize, outputs), orders, strict=True)):
            near = (hidden - hidden[order[:, :2]].mean(1)).norm(dim=1)
            far = (hidden - hidden[order[:, 8:14]].mean(1)).norm(dim=1)
            triplets.append((near - far + recipe.margin).relu().mean())
            if recipe.update_every and epoch % recipe.update_every == 0:
                cosines, nearest = ranked(hidden.detach())
                kept = torch.zeros_like(cosines).scatter_(1, nearest[:, :5], 1)
                edges = (cosines.relu() * kept.maximum(kept.T)).fill_diagonal_(1)
                graphs[number] = normalised(edges)
        loss = torch.lerp(loss, torch.stack(triplets).mean(), recipe.triplet_weight)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return loss.item()


def plain_default(problem: Problem, recipe: TransferRecipe, seed: int) -> float:
    """The default network as its equations read: on the vectors, with one solve an episode."""
    if len(problem.graph.nodes) > kernel_gcn.MAX_TRAINING_NODES:
        problem = problem.sample(kernel_gcn.MAX_TRAINING_NODES, seed)
    random, known = torch.Generator().manual_seed(seed), problem.known
    targets, views = torch.from_numpy(problem.targets), []
    for number, branch in enumerate(problem.graph.branches):
        for view in map(torch.from_numpy, branch.views):
            own = normalize(view - view.mean(0))
            views.append((number, own, normalised(torch.from_numpy(branch.adjacency)) @ own))
    view_logits = torch.zeros(len(views), requires_grad=True)
    shares = torch.full((len(views) + 1,), kernel_gcn.NEIGHBOUR_LOGIT, requires_grad=True)
    log_kernel = torch.tensor([kernel_gcn.KERNEL_GAMMA, kernel_gcn.RIDGE]).log().requires_grad_()

    def layer(own: Tensor, neighbours: Tensor, logit: Tensor) -> Tensor:
        return torch.hstack([(-logit).sigmoid().sqrt() * own, logit.sigmoid().sqrt() * neighbours])

    def model(graphs: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        scales, parts = view_logits.softmax(0).sqrt(), [[] for _ in graphs]
        for i, (number, *view) in enumerate(views):
            parts[number].append(scales[i] * layer(*view, shares[i]))
        hidden = [*map(torch.hstack, parts)]
        ends = [layer(h, graph @ h, shares[-1]) for h, graph in zip(hidden, graphs, strict=True)]
        output, (gamma, ridge) = normalize(torch.hstack(ends))[:known], log_kernel.exp()
        kernel = (gamma * (output @ output.T - 1)).exp()
        order, losses = torch.randperm(known, generator=random), []
        ways = min(kernel_gcn.WAYS, known // kernel_gcn.EPISODES)
        for held in order.split(ways)[: kernel_gcn.EPISODES]:
            rest = order[~torch.isin(order, held)]
            system = kernel[rest][:, rest] + ridge * torch.eye(len(rest))
            guess = normalize(torch.linalg.solve(system, kernel[rest][:, held]).T @ targets[rest])
            losses.append(cross_entropy(targets[held] @ guess.T / TEMPERATURE, torch.arange(ways)))
        return torch.stack(losses).mean(), hidden

    return plain_loop(model, [view_logits, shares, log_kernel], problem, recipe, (0.8, 0.99))


def plain_paper(problem: Problem, recipe: TransferRecipe, seed: int) -> float:
    random, branch = torch.Generator().manual_seed(seed), problem.graph.branches[0]
    vectors, targets = torch.from_numpy(np.hstack(branch.views)), torch.from_numpy(problem.targets)
    given = normalised(torch.from_numpy(branch.adjacency))
    weights = [
        torch.nn.init.xavier_uniform_(torch.empty(shape), generator=random).requires_grad_()
        for shape in pairwise((vectors.shape[1], *deep_gcn.WIDTHS, targets.shape[1]))
    ]

    def model(graphs: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        graph = graphs[0]
        hidden = values = leaky_relu(given @ vectors @ weights[0], deep_gcn.SLOPE)
        for layer in weights[1:-1]:
            values = leaky_relu(graph @ values @ layer, deep_gcn.SLOPE)
        outputs = normalize(graph @ values @ weights[-1])[: problem.known]
        return (outputs - targets).square().sum(1).mean(), [hidden]

    return plain_loop(model, weights, problem, recipe, (0.9, 0.999))


def our_default(problem: Problem, recipe: TransferRecipe, seed: int) -> float:
    return kernel_gcn.train_kernel_gcn(problem, recipe, seed).loss


def our_paper(problem: Problem, recipe: TransferRecipe, seed: int) -> float:
    return train_network(deep_gcn.DeepGcn(problem, recipe, seed)).loss


def race(work: str, options: TrainOptions, recipe: TransferRecipe) -> None:
    deep = recipe.network == "deep"
    plain, ours = (plain_paper, our_paper) if deep else (plain_default, our_default)
    seconds, losses = [], []
    for train in (plain, ours):
        train(Experiment.open(options).run(0).learner.problem, replace(recipe, epochs=1), 0)
        experiment = Experiment.open(options)
        problems = [experiment.run(seed).learner.problem for seed in range(SEEDS)]
        taken, final = timed(
            lambda t=train, p=problems: [*map(t, p, [recipe] * SEEDS, range(SEEDS))]
        )
        seconds.append(taken)
        losses.append(np.array(final))
    gap = np.abs(losses[1] / losses[0] - 1).max()
    require(gap < (0.05 if deep else 0.01), f"final losses {losses[0]} and {losses[1]}")
    compare(work, "a plain PyTorch loop", *seconds, f"final losses within {gap:.2%}")


def main() -> None:
    with tempfile.TemporaryDirectory() as store:
        reference = sample_data() / "reference/ucf101-i3d.npz"
        graphshot.import_features(reference, store=store, dataset="ucf101", backbone="i3d")
        options = TrainOptions(
            store=store, split=str(sample_data() / "splits/ucf101-sample-1.json")
        )
        for kg in ("v-kg", "a-kg", "a-kg+vn-kg"):
            race(f"Default recipe, {kg}", replace(options, kg=kg), DEFAULT)
        paper = replace(options, kg="a-kg", recipe="paper")
        race("Paper's recipe, a-kg", paper, replace(PAPER, epochs=PAPER_EPOCHS))
