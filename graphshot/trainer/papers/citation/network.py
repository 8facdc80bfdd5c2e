"""The weights of a two-layer network, and the choice of their best epoch."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from graphshot.trainer.papers.citation.graph import NodeGraph


def random_parameter(
    shape: tuple[int, ...], bound: float, generator: torch.Generator, device: str
) -> Tensor:
    values = torch.empty(shape).uniform_(-bound, bound, generator=generator)
    return values.to(device).requires_grad_()


class Weights(NamedTuple):
    first: Tensor
    first_bias: Tensor
    second: Tensor
    second_bias: Tensor

    def copy(self) -> "Weights":
        return Weights._make(tensor.detach().clone() for tensor in self)


def descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


@dataclass(frozen=True)
class EpochLogits:
    """A network at one epoch. Only the best one is asked for the logits of all nodes."""

    validation_logits: Tensor
    all_logits: Callable[[], Tensor]


def best_probabilities(epochs: Iterable[EpochLogits], graph: NodeGraph) -> Tensor:
    """(nodes, classes), from the epoch that does best on the validation nodes."""
    labels = graph.tensor(graph.validation.labels)

    def accuracy_then_loss(epoch: EpochLogits) -> tuple[int, float]:
        logits = epoch.validation_logits
        return int((logits.argmax(1) == labels).sum()), -float(cross_entropy(logits, labels))

    return max(epochs, key=accuracy_then_loss).all_logits().softmax(1)
