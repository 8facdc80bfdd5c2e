"""An epoch (a training step and a validation pass) against torch-geometric's GCNConv."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from operator import attrgetter

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, dropout
from torch_geometric.data import Data
from torch_geometric.nn import GCNConv
from torch_geometric.utils import to_torch_csr_tensor

from benchmarks.measure import compare, require, sample_data, timed
from graphshot.trainer.papers.citation.gcn import (
    GcnRecipe,
    initial_weights,
    train_adaptive,
    train_plain,
)
from graphshot.trainer.papers.citation.graph import NodeGraph
from graphshot.trainer.papers.citation.planetoid import NETWORKS, read_planetoid
from graphshot.trainer.papers.citation.task import read_task

RECIPE = GcnRecipe()
# With no dropout, SoftTriple or share for the learned graph, all must take the same steps.
SAME_STEPS = replace(RECIPE, dropout=0, triple_weight=0, update_weight=0, update_every=1, epochs=3)


def peer_epochs(data: Data, edges: Tensor, graph: NodeGraph, recipe: GcnRecipe) -> Iterator[Tensor]:
    """The usual loop, from our first weights. Yields the validation logits."""
    first = GCNConv(data.num_features, recipe.width, cached=True)
    second = GCNConv(recipe.width, graph.class_count, cached=True)
    start = initial_weights(graph, recipe.width, torch.Generator().manual_seed(0))
    first.load_state_dict({"lin.weight": start.first.T, "bias": start.first_bias})
    second.load_state_dict({"lin.weight": start.second.T, "bias": start.second_bias})
    parameters = [*first.parameters(), *second.parameters()]
    optimiser = torch.optim.Adam(parameters, recipe.rate, weight_decay=recipe.decay, fused=True)
    for _ in range(recipe.epochs):
        optimiser.zero_grad()
        logits = second(dropout(first(data.x, edges).relu(), recipe.dropout), edges)
        cross_entropy(logits[data.train_mask], data.y[data.train_mask]).backward()
        optimiser.step()
        with torch.no_grad():
            logits = second(first(data.x, edges).relu(), edges)
        yield logits[data.val_mask]


def seconds_an_epoch(epochs: Iterator[object], count: int) -> float:
    next(epochs)
    return timed(lambda: list(islice(epochs, count)), repeats=3)[0] / count


def main() -> None:
    warnings.filterwarnings("ignore", "Sparse")
    for name in ("cora", "pubmed"):
        data = read_planetoid(name, sample_data() / "planetoid")
        graph = read_task(data).graph
        forms = {"edge list": data.edge_index, "CSR": to_torch_csr_tensor(data.edge_index)}
        peers = {
            form: seconds_an_epoch(peer_epochs(data, edges, graph, RECIPE), 3)
            for form, edges in forms.items()
        }
        form = min(peers, key=peers.__getitem__)
        *_, expected = peer_epochs(data, forms[form], graph, SAME_STEPS)
        for method, train in (("gcn", train_plain), ("adaptive-gcn", train_adaptive)):
            *_, logits = map(attrgetter("validation_logits"), train(graph, SAME_STEPS, 0))
            error = float((logits - expected).norm() / expected.norm())
            require(error < 1e-3, f"the logits on {name} differ by {error:.1e}")
            compare(
                f"An epoch of {method} on {NETWORKS[name].title}",
                f"GCNConv ({form})",
                peers[form],
                seconds_an_epoch(train(graph, RECIPE, 0), RECIPE.update_every),
                f"logits within {error:.0e} after {SAME_STEPS.epochs} equal steps",
            )
